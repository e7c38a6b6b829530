"""Exact nearest neighbors under χ², L1 and L2: a float32 screen, then float64 for the few left.

These distances are sums of non-negative terms, so a sum over some bins is a lower bound. With the
most telling bins first, 16 of them rule out most references. Each term is written as a + b minus
a shared part, 4 / (1/a + 1/b) or 2 min(a, b), or as a² + b² minus 2ab, which takes the fewest
operations.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import types

from ..jit import In, Out, inlined, kernel
from ..simd import (
    Lanes,
    Memory,
    Variable,
    loop,
    minimum,
    popcount,
    returning,
    vectorized,
    when,
    where,
)
from ..simd.vectors import BLOCK, argmin, lowest_bit

CHI2, L1, SQUARES = range(3)  # The formulas.
CHUNK = 16  # Bins a step of the screen, and float32 lanes a vector.
STEP = 4 * CHUNK  # Bins that share one division.
DEEPEST = 128  # Beyond this many bins, references are followed one at a time.
_TINY = 1e-8  # Added to each bin, so that four reciprocals multiply without overflow.


class Screen(NamedTuple):
    """References in float32, with bins in `order` and values scaled to at most 1."""

    order: np.ndarray
    rows: np.ndarray  # (reference, bin): values, or their reciprocals for χ².
    masses: np.ndarray  # (reference, chunk): the sum of the values, or squares, before each chunk.
    columns: np.ndarray  # (chunk, reference block, 1 + bin, reference): the chunk's sum, then rows.


def screen(references: np.ndarray, scale: float, formula: int) -> Screen:
    count, bins = references.shape
    sample = references[:: max(count // 48, 1)] * scale
    spread = sample.var(0)
    order = np.argsort(-(spread / (sample.mean(0) + _TINY) if formula == CHI2 else spread)).astype(
        np.uint32
    )
    chunks, blocks = -(-bins // CHUNK), -(-count // BLOCK)
    rows = np.empty((count, (chunks + 3) * CHUNK), np.float32)
    masses = np.empty((count, chunks + 4), np.float32)
    columns = np.ones((min(chunks, DEEPEST // CHUNK), blocks, 1 + CHUNK, BLOCK), np.float32)
    columns[:, :, 0] = np.inf
    _fill(references, scale, formula, order, rows, masses, columns)
    return Screen(order, rows, masses, columns)


@kernel
def _fill(
    references: In, scale: float, formula: int, order: In, rows: Out, masses: Out, columns: Out
) -> None:
    for index in range(len(references)):
        _arrange(references[index], order, scale, formula, rows[index], masses[index])
        block, lane = index // BLOCK, index % BLOCK
        for chunk in range(len(columns)):
            columns[chunk, block, 0, lane] = masses[index, chunk + 1] - masses[index, chunk]
            for offset in range(CHUNK):
                columns[chunk, block, 1 + offset, lane] = rows[index, chunk * CHUNK + offset]


@vectorized
def _arrange(
    vector: Memory, order: Memory, scale: Lanes, formula: Lanes, row: Memory, masses: Memory
) -> None:
    bins = vector.shape[0]
    for start in loop(row.shape[0] - (bins & -CHUNK), CHUNK):
        row[(bins & -CHUNK) + start] = scale.constant([0] * CHUNK, np.float32)
    for position in loop(bins):
        row[position] = vector[order[position]].astype(np.float64) * scale
    mass = Variable(scale.constant(0))
    masses[0] = mass.value
    for start in loop(row.shape[0], CHUNK):
        values = (row + start).load(CHUNK) + _TINY
        mass.value += where(formula == SQUARES, values * values, values).reduce().astype(np.float64)
        masses[(start >> 4) + 1] = mass.value
        row[start] = where(formula == CHI2, 1 / values, values)


def search(
    queries: np.ndarray,
    references: np.ndarray,
    first: int,
    prepared: Screen,
    scale: float,
    formula: int,
    index: np.ndarray,
    distance: np.ndarray,
) -> None:
    """Merge references, numbered from `first`, into each query's sorted `index` and `distance`."""
    row, mass = np.empty_like(prepared.rows[0]), np.empty_like(prepared.masses[0])
    bounds = np.empty(prepared.columns.shape[1] * BLOCK, np.float32)
    pending, estimates = (
        np.empty(len(bounds), np.int64),
        np.empty((2, len(bounds) + index.shape[1])),
    )
    work = row, mass, bounds, pending, estimates
    _search(queries, references, first, prepared, scale, formula, work, index, distance)


@kernel
def _search(
    queries: In,
    references: In,
    first: int,
    prepared: Screen,
    scale: float,
    formula: int,
    work: tuple,
    index: Out,
    distance: Out,
) -> None:
    for query in range(len(queries)):
        vector = queries[query]
        found = _shortlist(vector, prepared, scale, formula, work, distance[query])
        for reference in work[3][:found]:
            exact = _distance(vector, references[reference], formula)
            _insert(exact, first + reference, distance[query], index[query])


@kernel
def distances(queries: In, references: In, formula: int, first: int, out: Out) -> None:
    """Fill the columns of `out`, (query, reference), from `first` on."""
    for query in range(len(queries)):
        for reference in range(len(references)):
            out[query, first + reference] = _distance(
                queries[query], references[reference], formula
            )


@inlined
def _shortlist(
    vector: np.ndarray, prepared: Screen, scale: float, formula: int, work: tuple, known: np.ndarray
) -> int:
    """List the references whose estimate is within rounding of the k nearest; return how many."""
    row, mass, bounds, pending, estimates = work
    _arrange(vector, prepared.order, scale, formula, row, mass)
    k, count, chunks = len(known), len(prepared.rows), -(-len(vector) // CHUNK)
    nearest, kept = estimates[0, :k], estimates[1]
    for rank in range(k):
        nearest[rank] = known[rank] * scale * (scale if formula == SQUARES else 1)
    # Twice a generous bound on the estimates' error: rounding, and the effect of _TINY.
    slack = 8 * _TINY * len(row) + 8e-6 * (_magnitude(row) if formula == L1 else mass[-1])
    found = depth = 0
    limit = math.inf
    while True:
        _deepen(prepared.columns[depth], row, mass, depth, formula, bounds)
        depth += 1
        # The references that look nearest so far set a limit for the others.
        for _ in range(k if depth == 1 else 1):
            reference = argmin(bounds)
            if bounds[reference] < limit:
                kept[found] = _follow(
                    prepared, reference, row, mass, depth, chunks, formula, bounds, limit
                )
                pending[found], found = reference, found + 1
                limit = _lower(kept[found - 1], nearest) * (1 + 1e-4) + slack
        if depth == len(prepared.columns) or 8 * _survivors(bounds, limit) < count:
            break
    for start in range(0, len(bounds), BLOCK):
        alive = _alive(bounds, start, limit)
        while alive:
            reference = start + lowest_bit(alive)
            alive &= alive - 1
            estimate = _follow(
                prepared, reference, row, mass, depth, chunks, formula, bounds, limit
            )
            if estimate < limit:
                kept[found], pending[found], found = estimate, reference, found + 1
                limit = _lower(estimate, nearest) * (1 + 1e-4) + slack
    close = 0
    for position in range(found):
        pending[close] = pending[position]
        close += kept[position] < limit
    return close


@inlined
def _follow(
    prepared: Screen,
    reference: int,
    row: np.ndarray,
    mass: np.ndarray,
    depth: int,
    chunks: int,
    formula: int,
    bounds: np.ndarray,
    limit: float,
) -> float:
    """Take one reference out of the screen and finish its sum, or stop once it passes `limit`."""
    total = np.float64(bounds[reference])
    bounds[reference] = math.inf
    while depth < chunks and total < limit:
        stop = depth + min(8, (chunks - depth + 3) & -4)
        total += mass[stop] - mass[depth]
        total += prepared.masses[reference, stop] - prepared.masses[reference, depth]
        total -= _shared_along(row, prepared.rows, reference, depth * CHUNK, stop * CHUNK, formula)
        depth = stop
    return total


@inlined
def _lower(value: float, ascending: np.ndarray) -> float:
    """Insert `value` and drop the largest; return the new largest."""
    rank = len(ascending) - 1
    if value < ascending[rank]:
        while rank > 0 and value < ascending[rank - 1]:
            ascending[rank] = ascending[rank - 1]
            rank -= 1
        ascending[rank] = value
    return ascending[-1]


@inlined
def _insert(value: float, reference: int, distance: np.ndarray, index: np.ndarray) -> None:
    """Keep the lists sorted by distance, then index."""
    for rank in range(len(distance) - 1, -1, -1):
        if value > distance[rank] or (value == distance[rank] and reference > index[rank]):
            return
        if rank + 1 < len(distance):
            distance[rank + 1], index[rank + 1] = distance[rank], index[rank]
        distance[rank], index[rank] = value, reference


def _shared_chi2(pairs: list[tuple[Lanes, Lanes]]) -> Lanes:
    """Σ 1 / (u + v), as one fraction."""
    first, second, *rest = (u + v for u, v in pairs)
    numerator, denominator = first + second, first * second
    for term in rest:
        numerator, denominator = numerator.multiply_add(term, denominator), denominator * term
    return numerator / denominator


def _shared_l1(pairs: list[tuple[Lanes, Lanes]]) -> Lanes:
    a, b, c, d = (minimum(v, u) for u, v in pairs)
    return (a + b) + (c + d)


def _shared_squares(pairs: list[tuple[Lanes, Lanes]]) -> Lanes:
    (u, v), *rest = pairs
    product = u * v
    for u, v in rest:
        product = u.multiply_add(v, product)
    return product


def _for_metric(formula: Lanes, body: Callable[[Callable[..., Lanes], int], None]) -> None:
    with when(formula == CHI2):
        body(_shared_chi2, 4)
    with when(formula == L1):
        body(_shared_l1, 2)
    with when(formula == SQUARES):
        body(_shared_squares, 2)


@vectorized
def _deepen(
    columns: Memory, row: Memory, mass: Memory, chunk: Lanes, formula: Lanes, bounds: Memory
) -> None:
    """Add one chunk of bins to every reference's bound."""

    def body(shared: Callable[..., Lanes], factor: int) -> None:
        values = [row[chunk * CHUNK + offset] for offset in range(CHUNK)]
        own = mass[chunk + 1] - mass[chunk]
        for start in loop(bounds.shape[0], CHUNK):
            block = columns + (start & -BLOCK) * (1 + CHUNK) + (start & CHUNK)
            pairs = [
                (value, (block + (1 + i) * BLOCK).load(CHUNK)) for i, value in enumerate(values)
            ]
            a, b, c, d = (shared(pairs[i : i + 4]) for i in range(0, CHUNK, 4))
            before = where(chunk > 0, (bounds + start).load(CHUNK), 0) + block.load(CHUNK) + own
            bounds[start] = ((a + b) + (c + d)).multiply_add(-factor, before)

    _for_metric(formula, body)


@returning(types.float32)
def _shared_along(
    row: Memory, rows: Memory, reference: Lanes, start: Lanes, stop: Lanes, formula: Lanes
) -> Lanes:
    total = Variable(start.constant([0] * CHUNK, np.float32))
    mine, theirs = row + start, rows + reference * rows.shape[1] + start

    def body(shared: Callable[..., Lanes], factor: int) -> None:
        for step in loop(stop - start, STEP):
            places = [step + offset for offset in range(0, STEP, CHUNK)]
            pairs = [((mine + at).load(CHUNK), (theirs + at).load(CHUNK)) for at in places]
            total.value = shared(pairs).multiply_add(factor, total.value)

    _for_metric(formula, body)
    return total.value.reduce()


@returning(types.float32)
def _magnitude(row: Memory) -> Lanes:
    total = Variable(row.shape[0].constant([0] * CHUNK, np.float32))
    for start in loop(row.shape[0], CHUNK):
        total.value += abs((row + start).load(CHUNK))
    return total.value.reduce()


def _below(bounds: Memory, start: Lanes, limit: Lanes) -> Lanes:
    below = (bounds + start).load(BLOCK) < limit.astype(np.float32)
    return below.view(np.uint32).astype(np.int64)


_alive = vectorized(_below, types.int64)


@returning(types.int64)
def _survivors(bounds: Memory, limit: Lanes) -> Lanes:
    count = Variable(bounds.shape[0].constant(0))
    for start in loop(bounds.shape[0], BLOCK):
        count.value += popcount(_below(bounds, start, limit))
    return count.value


@returning(types.float64)
def _distance(a: Memory, b: Memory, formula: Lanes) -> Lanes:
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
