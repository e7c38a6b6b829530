"""The three distances that the search knows, each a sum of non-negative terms.

For estimates, a term is written as a + b minus a shared part, 4 / (1/a + 1/b) or 2 min(a, b), or as
a² + b² minus 2ab, which takes the fewest operations.
"""

from collections.abc import Callable

import numpy as np
from numba import types

from ..simd import Lanes, Memory, Variable, loop, minimum, returning, when, where

CHI2, L1, SQUARES = range(3)
GROUP = 4  # The pairs of values that a shared part takes at once.


Pairs = list[tuple[Lanes, Lanes]]
LessShared = Callable[[Lanes, Pairs], Lanes]  # A total, less the shared parts of a group of pairs.


def _less_shared_chi2(total: Lanes, pairs: Pairs) -> Lanes:
    """The pairs hold reciprocals. Their parts are summed as one fraction."""
    first, second, *rest = (u + v for u, v in pairs)
    numerator, denominator = first + second, first * second
    for term in rest:
        numerator, denominator = numerator.multiply_add(term, denominator), denominator * term
    return (numerator / denominator).multiply_add(-4, total)


def _less_shared_l1(total: Lanes, pairs: Pairs) -> Lanes:
    """Minima and plain sums would compete for the same units of the processor."""
    for u, v in pairs:
        total = minimum(v, u).multiply_add(-2, total)
    return total


def _less_shared_squares(total: Lanes, pairs: Pairs) -> Lanes:
    (u, v), *rest = pairs
    product = u * v
    for u, v in rest:
        product = u.multiply_add(v, product)
    return product.multiply_add(-2, total)


def for_formula(formula: Lanes, body: Callable[[LessShared], None]) -> None:
    """Emit `body` for each formula, and run the one that is asked for."""
    choices = {CHI2: _less_shared_chi2, L1: _less_shared_l1, SQUARES: _less_shared_squares}
    for own, less_shared in choices.items():
        with when(formula == own):
            body(less_shared)


@returning(types.float64)
def exact_distance(a: Memory, b: Memory, formula: Lanes) -> Lanes:
    """The definition, in float64."""
    bins = a.shape[0]
    totals = {lanes: Variable(bins.constant([0] * lanes, np.float64)) for lanes in (8, 1)}
    for lanes, first, stop in ((8, 0, bins & -8), (1, bins & -8, bins & 7)):
        for start in loop(stop, lanes):
            x, y = ((vector + first + start).load(lanes).astype(np.float64) for vector in (a, b))
            with when(formula == CHI2):
                totals[lanes].value += where(x + y > 0, (x - y) / (x + y) * (x - y), 0)
            with when(formula == L1):
                totals[lanes].value += abs(x - y)
            with when(formula == SQUARES):
                totals[lanes].value += (x - y) * (x - y)
    return totals[8].value.reduce() + totals[1].value
