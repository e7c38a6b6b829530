"""Copy and convert rows and blocks, whatever their length and their steps."""

from collections.abc import Callable, Iterator

import numpy as np

from .control import loop, when
from .lanes import Lanes, concatenate
from .memory import Memory

Convert = Callable[[Lanes], Lanes]

_LANES = 16
_CHANNELS = 3


def _unchanged(values: Lanes) -> Lanes:
    return values


def copy_row(source: Memory, target: Memory, count: Lanes, lanes: int) -> None:
    with when(count >= lanes):
        for x in _starts(count, lanes):
            target[x] = (source + x).load(lanes)
    with when(count < lanes):
        for x in _starts(count, 1):
            target[x] = source[x]


def copy_block(
    source: Memory,
    steps: tuple[Lanes, Lanes],
    size: tuple[Lanes, Lanes],
    target: Memory,
    stride: Lanes,
    convert: Convert = _unchanged,
) -> None:
    """Copy a block whose rows and values lie `steps` bytes apart, to rows `stride` values apart.

    `convert` may see a value twice.
    """
    (row_step, step), (rows, columns) = steps, size
    start, itemsize = source.view(np.uint8), source.dtype.itemsize

    def copy(lanes: int, load: Callable[[Memory], Lanes], step: Lanes | int) -> None:
        for y in loop(rows):
            row = start + y * row_step
            for x in _starts(columns, lanes):
                target[y * stride + x] = convert(load((row + x * step).view(source.dtype)))

    is_long = columns >= _LANES
    is_adjacent, is_channel = step == itemsize, step == _CHANNELS * itemsize
    with when(is_long & is_adjacent):
        copy(_LANES, lambda first: first.load(_LANES), itemsize)
    with when(is_long & is_channel):
        copy(_LANES, _one_channel, _CHANNELS * itemsize)
    with when(is_long & ~is_adjacent & ~is_channel):
        copy(_LANES, lambda first: first.gather(_LANES, step), step)
    with when(~is_long):
        copy(1, lambda first: first[0], step)


def _starts(count: Lanes, lanes: int) -> Iterator[Lanes]:
    """Of vectors that cover `count` values. The last overlaps the one before it."""
    yield from loop(count - lanes if lanes > 1 else count, lanes)
    if lanes > 1:
        yield count - lanes


def _one_channel(first: Memory) -> Lanes:
    """Every third value. The last load is moved back, so as to end with the last of them."""
    wanted = _CHANNELS * np.arange(_LANES)
    overlap = _CHANNELS - 1
    parts = [(first + at).load(_LANES) for at in (0, _LANES, 2 * _LANES - overlap)]
    lanes = np.where(wanted < 2 * _LANES, wanted, wanted + overlap)
    return concatenate([*parts, parts[-1]])[lanes.tolist()]
