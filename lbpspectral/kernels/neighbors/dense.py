"""The two nearest references of many short queries at once, from estimates of all distances.

With a query in each lane there is no branch and no sum across lanes. For few bins that is faster
than ruling references out.
"""

from functools import cache

import numpy as np

from ..simd import (
    Lanes,
    Memory,
    Variable,
    loop,
    maximum,
    minimum,
    register_bytes,
    vectorized,
    where,
)
from .formulas import GROUP, LessShared, for_formula

MOST_BINS = 64
_REFERENCES = 4  # At a time. They share the loads of the queries.


@cache
def query_lanes() -> int:
    """Two registers of float32."""
    return register_bytes() // 2


def most_bins() -> int:
    """Narrower registers lose to the screen sooner."""
    return MOST_BINS * query_lanes() // 32


@vectorized
def two_nearest(
    columns: Memory,
    rows: Memory,
    masses: Memory,
    bins: Lanes,
    formula: Lanes,
    estimates: Memory,
    nearest: Memory,
) -> None:
    """`columns` is (bin, query), and `rows` and `masses` are a `Screen`'s.

    Fills `nearest`, and `estimates` with the least and the next distance, less the query's mass.
    """
    count, width = rows.shape
    lanes = query_lanes()

    def body(less_shared: LessShared) -> None:
        least, second = (Variable(count.constant([np.inf] * lanes, np.float32)) for _ in range(2))
        winner = Variable(count.constant([0] * lanes, np.int32))
        for first in loop(count, _REFERENCES):
            references = [minimum(first + offset, count - 1) for offset in range(_REFERENCES)]
            totals = [Variable(least.value.constant(0)) for _ in references]
            for start in loop(bins, GROUP):
                queries = [(columns + (start + i) * lanes).load(lanes) for i in range(GROUP)]
                for reference, total in zip(references, totals):
                    values = [rows[reference * width + start + i] for i in range(GROUP)]
                    total.value = less_shared(total.value, list(zip(queries, values)))
            for offset, (reference, total) in enumerate(zip(references, totals)):
                mass = masses[(reference + 1) * masses.shape[1] - 1]
                mass = where(first + offset < count, mass, np.inf)
                estimate = total.value + mass
                winner.value = where(
                    estimate < least.value, reference.astype(np.int32), winner.value
                )
                second.value = minimum(second.value, maximum(least.value, estimate))
                least.value = minimum(least.value, estimate)
        estimates[0] = least.value
        estimates[lanes] = second.value
        nearest[0] = winner.value

    for_formula(formula, body)
