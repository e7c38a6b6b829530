"""Vectors as the screen reads them: in float32, at most 1, and with the most telling bins first.

Bins are summed in stages. The first are short, since they rule out most references.
"""

from functools import cache
from typing import Generic, NamedTuple

import numpy as np

from ..jit import In, Out, kernel
from ..simd import (
    Lanes,
    Memory,
    Number,
    Values,
    Variable,
    aligned,
    copy_transposed,
    loop,
    minimum,
    register_bytes,
    transpose,
    vectorized,
    when,
    where,
)
from .formulas import CHI2, GROUP, SQUARES

SHORT_STAGES = (0, 8, 16, 32)  # Where they start.
LONG_STAGE = 64
TINY = 1e-8  # Added to each bin, so that four reciprocals multiply without overflow.
_SAMPLE = 48  # So many references tell which bins vary most.
_SQUARE = 16  # The most bins that are transposed at once.


@cache
def block_size() -> int:
    """How many vectors are worked on side by side: two registers of float32."""
    return register_bytes() // 2


class Arrangement(NamedTuple, Generic[Values, Number]):
    places: Values  # Where each bin goes. Empty bins fill up the last stage.
    edges: Values  # Stage s has the places from `edges[s]` up to `edges[s + 1]`.
    scale: Number
    formula: Number


class Arranged(NamedTuple, Generic[Values]):
    rows: Values  # (vector, place): values, or their reciprocals for χ².
    masses: Values  # (stage, vector): the sum of a stage's values, or of their squares.
    sizes: Values  # The sum of all the values' magnitudes, or of their squares.


def arrangement(references: np.ndarray, scale: float, formula: int) -> Arrangement:
    count, bins = references.shape
    sample = references[:: max(count // _SAMPLE, 1)] * np.float64(scale)
    mean = sample.sum(0) / len(sample)
    spread = np.square(sample - mean).sum(0)
    if formula == CHI2:
        spread /= mean + TINY
    width = _rounded_up(bins, GROUP if bins <= LONG_STAGE else LONG_STAGE)
    places = np.arange(_rounded_up(width, _SQUARE))
    places[np.argsort(-spread)] = np.arange(bins)
    starts = [*SHORT_STAGES, *range(LONG_STAGE, width, LONG_STAGE)]
    edges = np.array([*(own for own in starts if own < width), width])
    return Arrangement(places, edges, scale, formula)


def room_for(count: int, plan: Arrangement) -> Arranged:
    """Rows are a little longer than they need be, or they might all compete for one cache set."""
    count = _rounded_up(count, block_size())
    return Arranged(
        rows=aligned((count, len(plan.places) | _SQUARE)),
        masses=aligned((len(plan.edges) - 1, count)),
        sizes=np.empty(count, np.float32),
    )


def arranged(vectors: np.ndarray, plan: Arrangement) -> Arranged:
    out = room_for(len(vectors), plan)
    _arrange(vectors, plan, aligned((len(plan.places), block_size())), out)
    return out


def _rounded_up(count: int, step: int) -> int:
    return -(-count // step) * step


@vectorized
def arrange_block(
    vectors: Memory,
    first: Lanes,
    plan: Arrangement,
    columns: Memory,
    out: Arranged,
    at: Lanes,
    with_rows: Lanes,
) -> None:
    """Arrange a block of vectors, from `first` on, as (place, vector) `columns` and from `at` on
    in `out`. The last vector fills what is left of a block."""
    _scatter_bins(vectors, first, plan, columns)
    _weigh(plan, columns, out, at)
    with when(with_rows):
        _fill_rows(columns, out.rows + at * out.rows.shape[1], out.rows.shape[1])


def _scatter_bins(vectors: Memory, first: Lanes, plan: Arrangement, columns: Memory) -> None:
    count, bins = vectors.shape
    side = block_size() // 2
    for lane in loop(first.constant(block_size()), side):
        rows = [vectors + minimum(first + lane + row, count - 1) * bins for row in range(side)]
        for start in loop(plan.places.shape[0], side):
            for row in rows:
                (row + block_size() * bins + start).prefetch()
            values = [(row + start).load_up_to(side, bins - start) for row in rows]
            scaled = [own.astype(np.float64) * plan.scale for own in values]
            square = transpose([own.astype(np.float32) for own in scaled])
            for offset, column in enumerate(square):
                columns[plan.places[start + offset] * block_size() + lane] = column


def _weigh(plan: Arrangement, columns: Memory, out: Arranged, at: Lanes) -> None:
    """Note the masses and sizes, and leave the values as the formula takes them."""
    zeros = at.constant([0] * block_size(), np.float32)
    size = Variable(zeros)
    for stage in loop(out.masses.shape[0]):
        mass = Variable(zeros)
        for offset in loop(plan.edges[stage + 1] - plan.edges[stage]):
            column = columns + (plan.edges[stage] + offset) * block_size()
            values = column.load(block_size()) + TINY
            terms = where(plan.formula == SQUARES, values * values, values)
            mass.value += terms
            size.value += abs(terms)
            column.store(values)
            with when(plan.formula == CHI2):
                column.store(1 / values)
        out.masses[stage * out.masses.shape[1] + at] = mass.value
    out.sizes[at] = size.value


def _fill_rows(columns: Memory, rows: Memory, stride: Lanes) -> None:
    side = block_size() // 2
    for lane in loop(stride.constant(block_size()), side):
        for start in loop(columns.shape[0], side):
            corner = columns + start * block_size() + lane
            copy_transposed(corner, block_size(), rows + lane * stride + start, stride, side)


@kernel
def _arrange(vectors: In, plan: Arrangement, columns: Out, out: Arranged) -> None:
    for first in range(0, len(vectors), columns.shape[1]):
        arrange_block(vectors, first, plan, columns, out, first, True)
