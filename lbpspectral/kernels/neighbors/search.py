"""Exact nearest neighbors under χ², L1 and L2: a float32 screen, then float64 for the few left."""

import numpy as np

from ..jit import In, Out, inlined, kernel
from ..simd.vectors import lowest_bit
from .arranging import LONG_STAGE, arrange_block
from .formulas import SQUARES, exact_distance
from .screen import Screen, lanes_within, run


@kernel
def search(
    queries: In, references: In, first: int, screen: Screen, index: Out, distance: Out
) -> None:
    """Merge references, numbered from `first`, into each query's sorted `index` and `distance`."""
    plan, block = screen.plan, len(screen.limits)
    has_long_stages = queries.shape[1] > LONG_STAGE
    for start in range(0, len(queries), block):
        arrange_block(queries, start, plan, screen.columns, screen.queries, 0, has_long_stages)
        _recall(distance, start, screen)
        for position in range(run(screen, len(references))):
            reference = screen.finished[position]
            lanes = lanes_within(screen.estimates, position, screen.limits)
            while lanes:
                query = start + lowest_bit(lanes)
                lanes &= lanes - 1
                if query < len(queries):
                    exact = exact_distance(queries[query], references[reference], plan.formula)
                    _insert(exact, first + reference, distance[query], index[query])


@kernel
def distances(queries: In, references: In, formula: int, first: int, out: Out) -> None:
    """Fill the columns of `out`, (query, reference), from `first` on."""
    for query in range(len(queries)):
        for reference in range(len(references)):
            out[query, first + reference] = exact_distance(
                queries[query], references[reference], formula
            )


@inlined
def _recall(distance: np.ndarray, start: int, screen: Screen) -> None:
    """Give the screen the distances to earlier references, in its own scale."""
    scale = screen.plan.scale
    second_scale = scale if screen.plan.formula == SQUARES else 1.0
    for lane in range(len(screen.limits)):
        query = min(start + lane, len(distance) - 1)
        for rank in range(len(screen.nearest)):
            screen.nearest[rank, lane] = distance[query, rank] * scale * second_scale


@inlined
def _insert(value: float, reference: int, distance: np.ndarray, index: np.ndarray) -> None:
    """Keep the lists sorted by distance, then index."""
    for rank in range(len(distance) - 1, -1, -1):
        if value > distance[rank] or (value == distance[rank] and reference > index[rank]):
            return
        if rank + 1 < len(distance):
            distance[rank + 1], index[rank + 1] = distance[rank], index[rank]
        distance[rank], index[rank] = value, reference
