"""Distinct rows, so that whatever is a function of color is worked out once a color."""

from collections.abc import Iterator

import numpy as np

from ..jit import In, Out, kernel
from ..simd import Lanes, Memory, Variable, first_lanes, loop, maximum, transpose, vectorized, where
from ..simd.vectors import prefetch_row

_LANES = 32
_AHEAD = 16
_CHANNELS = 3
_SQUARE = 4


def distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in order of appearance, and each row's position among them."""
    bits = np.ascontiguousarray(rows).view(f"u{rows.itemsize}")
    slots = np.full(2 ** (2 * len(rows)).bit_length(), -1, np.int32)
    found, index = np.empty_like(bits), np.empty(len(rows), np.int32)
    return found[: _distinct(bits, slots, found, index)].view(rows.dtype), index


@kernel
def _distinct(rows: In, slots: Out, found: Out, index: Out) -> int:
    """`index` first holds each row's slot, so that this can be asked for ahead."""
    count, last = 0, len(slots) - 1
    for row in range(len(rows)):
        key = np.uint64(0)
        for column in range(rows.shape[1]):
            key = (key ^ np.uint64(rows[row, column])) * np.uint64(0x9E3779B97F4A7C15)
            key ^= key >> np.uint64(32)
        index[row] = np.int64(key) & last
    for row in range(len(rows)):
        prefetch_row(slots, index[min(row + _AHEAD, len(rows) - 1)])
        slot = np.int64(index[row])
        while slots[slot] >= 0:
            same = True
            for column in range(rows.shape[1]):
                same &= found[slots[slot], column] == rows[row, column]
            if same:
                break
            slot = (slot + 1) & last
        if slots[slot] < 0:
            slots[slot] = count
            for column in range(rows.shape[1]):
                found[count, column] = rows[row, column]
            count += 1
        index[row] = slots[slot]
    return count


@kernel
def paint(colors: In, index: In, to_peak: bool, out: Out) -> None:
    """Look up `index`, (image, pixel), in three-channel `colors`: (image, channel, pixel).

    `to_peak` divides each image by its largest value (Eq. 6), while it is still in the cache.
    """
    for image in range(index.shape[0]):
        _paint_image(colors, index[image], out[image])
        if to_peak:
            _divide_by_peak(out[image])


@vectorized
def _paint_image(colors: Memory, index: Memory, planes: Memory) -> None:
    """Four colors at a time are turned into a run of each plane."""
    count = index.shape[0]
    whole = count & -_SQUARE

    def color(pixel: Lanes) -> Memory:
        return colors + index[pixel].astype(np.int64) * _CHANNELS

    for start in loop(whole, _SQUARE):
        rows = [
            color(start + offset).load_up_to(_SQUARE, count.constant(_CHANNELS))
            for offset in range(_SQUARE)
        ]
        for channel, run in enumerate(transpose(rows)[:_CHANNELS]):
            planes[channel * count + start] = run
    for offset in loop(count - whole):
        for channel in range(_CHANNELS):
            planes[channel * count + whole + offset] = color(whole + offset)[channel]


@vectorized
def _divide_by_peak(planes: Memory) -> None:
    """NaN is passed over, and black stays black."""
    count = planes.shape[0] * planes.shape[1]

    def runs() -> Iterator[tuple[Memory, Lanes]]:
        for start in loop(count, _LANES):
            yield planes + start, first_lanes(_LANES, count - start)

    peaks = Variable(count.constant([0] * _LANES, planes.dtype))
    for run, is_inside in runs():
        peaks.value = maximum(run.load(_LANES, is_inside), peaks.value)
    peak = peaks.value.reduce(maximum)
    for run, is_inside in runs():
        run.store(run.load(_LANES, is_inside) / where(peak > 0, peak, 1), is_inside)
