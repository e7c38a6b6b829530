"""Histograms of sliding windows, at a cost that does not depend on their size.

Each column keeps a histogram of the rows in the current windows, to which entering rows are added
and from which leaving rows are taken. A window is then the difference of two running sums over the
columns. All sums are integers, so nothing is left behind by rounding.
"""

import math

import numpy as np

from ..jit import In, Out, Strided, StridedOut, inlined, kernel
from ..simd import Lanes, Memory, Variable, loop, maximum, vectorized, when

_LANES = 16
_AHEAD = 512  # Values of the result that are asked for before their turn.


def add_up_windows(
    labels: np.ndarray,
    weights: np.ndarray | None,
    rows: np.ndarray,
    columns: np.ndarray,
    factor: float,
    normalize: bool,
    out: np.ndarray,
) -> None:
    """Fill `out`, (image, row, column, bin), from `labels` and `weights`, (image, layer, y, x).

    `rows` and `columns` list each window's (start, stop), ascending. A label beyond the bins does
    not count. Sums are multiplied by `factor`, or with `normalize` scaled to add up to 1, which
    needs `weights` to be None.
    """
    # Adjacent columns that no window tells apart share a histogram.
    edges = np.unique(np.append(columns, (0, labels.shape[3])))
    group_of_column = np.repeat(np.arange(len(edges) - 1, dtype=np.uint32), np.diff(edges))
    groups = np.searchsorted(edges, columns)
    bins = out.shape[3]
    width = (bins // _LANES + 1) * _LANES
    most = labels.shape[1] * max(np.ptp(rows, 1).max(), 1) * max(np.ptp(columns, 1).max(), 1)
    work = np.empty(
        (2, len(edges), width), np.int32 if weights is None and most < 2**31 else np.int64
    )
    for image in range(len(labels)):
        if weights is None:
            own_weights, quantum = np.empty((0, 0, 0)), 1.0
        else:
            own_weights = weights[image]
            largest = max(own_weights.max(initial=0), -own_weights.min(initial=0), 1e-200)
            quantum = 2.0 ** (math.frexp(largest * most)[1] - 61)
        _slide(
            labels[image],
            own_weights,
            quantum,
            group_of_column,
            rows,
            groups,
            columns[:, 1] - columns[:, 0],
            factor,
            normalize,
            work,
            out[image],
        )


@kernel
def _slide(
    labels: Strided,
    weights: Strided,
    quantum: float,
    group_of_column: In,
    rows: In,
    groups: In,
    widths: In,
    factor: float,
    normalize: bool,
    work: Out,
    out: StridedOut,
) -> None:
    histograms, running = work[0], work[1]
    histograms[:] = 0
    bins = out.shape[2]
    top = bottom = 0
    for row in range(len(rows)):
        start, stop = rows[row, 0], rows[row, 1]
        for y in range(top, min(start, bottom)):
            _add_row(labels, weights, y, -1, quantum, group_of_column, bins, histograms)
        for y in range(max(bottom, start), stop):
            _add_row(labels, weights, y, 1, quantum, group_of_column, bins, histograms)
        top, bottom = start, stop
        _accumulate(histograms, running)
        depth = (stop - start) * labels.shape[0]  # The labels in one column of a window.
        _differences(running, groups, widths, depth, factor * quantum, normalize, out[row])


@inlined
def _add_row(
    labels: np.ndarray,
    weights: np.ndarray,
    y: int,
    sign: int,
    quantum: float,
    group_of_column: np.ndarray,
    bins: int,
    histograms: np.ndarray,
) -> None:
    spare = np.uint32(bins)
    for layer in range(labels.shape[0]):
        if weights.size == 0:
            for x in range(labels.shape[2]):
                histograms[group_of_column[x], min(np.uint32(labels[layer, y, x]), spare)] += sign
        else:
            per_quantum = 1 / quantum
            for x in range(labels.shape[2]):
                quanta = np.int64(np.ceil(weights[layer, y, x] * per_quantum))
                histograms[group_of_column[x], min(np.uint32(labels[layer, y, x]), spare)] += (
                    sign * quanta
                )


@vectorized
def _accumulate(histograms: Memory, running: Memory) -> None:
    """`running[i]` is the sum of the histograms before i. Differences survive its overflow."""
    count, width = running.shape
    wide = 4 * _LANES  # Adjacent cache lines are read faster than scattered ones.
    for lanes, first, stop in (
        (wide, 0, width & -wide),
        (_LANES, width & -wide, width & (wide - 1)),
    ):
        for start in loop(stop, lanes):
            so_far = Variable(width.constant([0] * lanes, running.dtype))
            for group in loop(count):
                running[group * width + first + start] = so_far.value
                so_far.value += (histograms + group * width + first + start).load(lanes)


@vectorized
def _differences(
    running: Memory,
    groups: Memory,
    widths: Memory,
    depth: Lanes,
    scale: Lanes,
    normalize: Lanes,
    out: Memory,
) -> None:
    count, bins = out.shape
    width = running.shape[1]
    whole = bins & -_LANES
    is_rest = bins.constant([*range(_LANES)], np.int32) < (bins - whole).astype(np.int32)
    for column in loop(count):
        before, after = (running + groups[column * 2 + side] * width for side in range(2))

        def sums(start: Lanes, before: Memory = before, after: Memory = after) -> Lanes:
            return ((after + start).load(_LANES) - (before + start).load(_LANES)).astype(out.dtype)

        factor = Variable(scale.astype(out.dtype))
        with when(normalize):  # The bin after the last holds the labels that do not count.
            counted = widths[column] * depth - (after[bins] - before[bins]).astype(np.int64)
            factor.value = 1 / maximum(counted, 1).astype(out.dtype)
        target = out + column * out.strides[0]
        (target + _AHEAD).prefetch()
        for start in loop(whole, _LANES):
            (target + start + _LANES + _AHEAD).prefetch()
            target[start] = sums(start) * factor.value
        (target + whole).store(sums(whole) * factor.value, is_rest)
