"""Copy a tile's pixels to planes of floats, and note what its program must know of them."""

import operator
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..simd import (
    Lanes,
    Memory,
    Variable,
    copy_block,
    first_lanes,
    loop,
    maximum,
    minimum,
    returning_pair,
    vectorized,
    when,
    where,
)
from .tile import ALIGNMENT, RUN

MIDDLE_GRAY = 128  # Bytes are staged less this, which halves their size and so their rounding.
BYTE_SCALE = 2**14  # And times this; see `ByteSurroundings`.
_LARGEST_NARROW = 2.0**120  # Beyond this, interpolating in float32 could overflow.


class Staging(IntEnum):
    """How pixels are staged."""

    WIDE = 0  # As float64.
    BYTES = 1  # As float32, centered and scaled.
    NARROW = 2  # As float32.


def narrowest(dtype: np.dtype) -> Staging:
    if dtype == np.uint8:
        return Staging.BYTES
    return Staging.NARROW if np.can_cast(dtype, np.float32) else Staging.WIDE


class Source(NamedTuple):
    """A tile's pixels, surroundings included. Steps are in bytes."""

    address: Lanes
    plane_step: Lanes
    row_step: Lanes
    pixel_step: Lanes
    planes: Lanes
    rows: Lanes
    columns: Lanes


@returning_pair
def stage(
    images: Memory,
    source: Source,
    target: Lanes,
    strides: tuple[Lanes, Lanes],
    staging: Lanes,
    missing: Lanes,
) -> tuple[Lanes, Lanes]:
    """Fill the planes at `target`. Returns a `Tile`'s `has_extremes` and `opposed`.

    Only wide planes can take a `missing` value, which becomes NaN.
    """
    has_extremes, opposed = Variable(target.constant(0)), Variable(target.constant(0))

    def copy(dtype: type, convert: Callable[[Lanes], Lanes]) -> None:
        plane_stride, row_stride = strides
        for plane in loop(source.planes):
            copy_block(
                Memory.at(source.address + plane * source.plane_step, images.dtype),
                (source.row_step, source.pixel_step),
                (source.rows, source.columns),
                Memory.at(target, dtype) + plane * plane_stride,
                row_stride,
                convert,
            )

    with when(staging == Staging.WIDE):
        has_extremes.value = _stage_wide(copy, missing, images.dtype.kind == "f")
    if narrowest(images.dtype) == Staging.BYTES:
        with when(staging == Staging.BYTES):
            copy(np.float32, _centered)
    if narrowest(images.dtype) == Staging.NARROW:
        with when(staging == Staging.NARROW):
            has_extremes.value, opposed.value = _stage_narrow(copy, target)
    return has_extremes.value, opposed.value


Copy = Callable[[type, Callable[[Lanes], Lanes]], None]


def _centered(pixels: Lanes) -> Lanes:
    values = pixels.astype(np.int32).astype(np.float32)
    return values.multiply_add(BYTE_SCALE, -MIDDLE_GRAY * BYTE_SCALE)


def _stage_wide(copy: Copy, missing: Lanes, are_floats: bool) -> Lanes:
    """Returns 1 unless all is finite. Only then is a value less itself not 0."""
    differences = Variable(missing.constant([0] * ALIGNMENT, np.uint64))

    def checked(pixels: Lanes) -> Lanes:
        values = pixels.astype(np.float64)
        values = where(values == missing, np.nan, values)
        differences.value |= (values - values).view(np.uint64)
        return values

    if are_floats:
        copy(np.float64, checked)
    else:
        with when(missing == missing):
            copy(np.float64, checked)
        with when(~(missing == missing)):
            copy(np.float64, lambda pixels: pixels)
    return (differences.value.reduce(operator.or_) > 0).astype(np.int64)


def _stage_narrow(copy: Copy, like: Lanes) -> tuple[Lanes, Lanes]:
    """Returns 1 if a value is NaN or too large, and the bits of `opposed`.

    As signed integers, the largest bits are those of the largest float. As unsigned ones they are
    those of the most negative, if there is one. NaN lies beyond either.
    """
    sign = 2**31
    most_signed = Variable(like.constant([0] * ALIGNMENT, np.int32))
    most_unsigned = Variable(like.constant([sign] * ALIGNMENT, np.uint32))

    def measured(pixels: Lanes) -> Lanes:
        values = pixels.astype(np.float32)
        most_signed.value = maximum(most_signed.value, values.view(np.int32))
        most_unsigned.value = maximum(most_unsigned.value, values.view(np.uint32))
        return values

    copy(np.float32, measured)
    above = most_signed.value.reduce(maximum).astype(np.int64)
    below = most_unsigned.value.reduce(maximum).astype(np.int64) - sign
    is_too_large = maximum(above, below) > int(np.float32(_LARGEST_NARROW).view(np.int32))
    return is_too_large.astype(np.int64), minimum(above, below)


@vectorized
def mark(
    mask: Lanes,
    steps: tuple[Lanes, Lanes],
    size: tuple[Lanes, Lanes],
    width: Lanes,
    target: Lanes,
) -> None:
    """Mark the pixels that count: those inside the tile, and inside the mask if there is one."""
    rows, columns = size
    keep = Memory.at(target, np.uint8)
    edge = first_lanes(ALIGNMENT, columns - (width - ALIGNMENT)).astype(np.uint8)
    for position in loop(rows * width, RUN):
        keep[position] = rows.constant([1] * RUN, np.uint8)
    for y in loop(rows):
        keep[(y + 1) * width - ALIGNMENT] = edge
    keep[rows * width] = rows.constant([0] * RUN, np.uint8)
    with when(mask > 0):
        copy_block(Memory.at(mask, np.uint8), steps, size, keep, width)
