"""Short dense vector operations. Lengths are padded with zeros to a multiple of `BLOCK`."""

import numpy as np
from numba import types

from .control import Variable, loop, returning, vectorized
from .lanes import Lanes, minimum, where
from .memory import CACHE_LINE, Memory, aligned

BLOCK = 32


def zeros(*shape: int) -> np.ndarray:
    """Of float64, and `aligned`."""
    array = aligned(shape, np.float64)
    array[...] = 0
    return array


def padded(array: np.ndarray) -> np.ndarray:
    """An `aligned` copy whose last axis is a whole number of blocks."""
    length = array.shape[-1]
    copy = aligned((*array.shape[:-1], length + -length % BLOCK), array.dtype)
    copy[..., :length] = array
    copy[..., length:] = 0
    return copy


@vectorized
def combine(rows: Memory, weights: Memory, out: Memory) -> None:
    """`out = weights @ rows`, over as many as there are of both."""
    count = minimum(rows.shape[0], weights.shape[0])
    length = rows.shape[1]
    for start in loop(length, BLOCK):
        total = Variable(start.constant([0] * BLOCK, rows.dtype))
        for row in loop(count):
            values = (rows + row * length + start).load(BLOCK)
            total.value = values.multiply_add(weights[row].astype(rows.dtype), total.value)
        out[start] = total.value


def inner(first: list[Lanes], second: list[Lanes]) -> Lanes:
    """The sum of the products of two lists, lane by lane."""
    total = first[0] * second[0]
    for a, b in zip(first[1:], second[1:], strict=True):
        total = a.multiply_add(b, total)
    return total


@vectorized
def copy(source: Memory, out: Memory) -> None:
    for start in loop(out.shape[0], BLOCK):
        out[start] = (source + start).load(BLOCK)


@vectorized
def prefetch_row(array: Memory, row: Lanes) -> None:
    """Ask for `array[row]` ahead of its use."""
    length = array.strides[0]
    first = array + row.astype(np.int64) * length
    for start in loop(length, CACHE_LINE // array.dtype.itemsize):
        (first + start).prefetch()
    (first + (length - 1)).prefetch()


@vectorized
def mix(a: Lanes, x: Memory, b: Lanes, y: Memory, out: Memory) -> None:
    """`out = a x + b y`."""
    for start in loop(out.shape[0], BLOCK):
        out[start] = (x + start).load(BLOCK).multiply_add(a, (y + start).load(BLOCK) * b)


@returning(types.float64)
def dot(x: Memory, y: Memory) -> Lanes:
    total = Variable(x.shape[0].constant([0] * BLOCK, np.float64))
    for start in loop(x.shape[0], BLOCK):
        total.value = (x + start).load(BLOCK).multiply_add((y + start).load(BLOCK), total.value)
    return total.value.reduce()


@returning(types.int64)
def argmin(values: Memory) -> Lanes:
    """The first position of the smallest value; any valid position if there is a NaN."""
    length = values.shape[0]
    smallest = Variable(values.load(BLOCK))
    for start in loop(length, BLOCK):
        smallest.value = minimum((values + start).load(BLOCK), smallest.value)
    least, first = smallest.value.reduce(minimum), Variable(length - 1)
    for start in loop(length, BLOCK):
        hits = ((values + start).load(BLOCK) == least).view(np.uint32)
        position = start + lowest_bit.emit(hits)
        first.value = where(hits == 0, first.value, minimum(position, first.value))
    return first.value


@returning(types.int64)
def lowest_bit(bits: Lanes) -> Lanes:
    return (~bits & (bits - 1)).call("ctpop").astype(np.int64)


@returning(types.float64)
def overshoot(spectrum: Memory) -> Lanes:
    """The summed excess above 1 and below 0: u₊ + u₋ of Bianco's Eq. 5."""
    total = Variable(spectrum.shape[0].constant([0] * BLOCK, np.float64))
    for start in loop(spectrum.shape[0], BLOCK):
        values = (spectrum + start).load(BLOCK)
        total.value += abs(values - clip(values))
    return total.value.reduce()


@vectorized
def store_clipped(spectrum: Memory, out: Memory) -> None:
    """Write the first `len(out)` values, clipped to [0, 1]."""
    length = out.shape[0]
    whole = length & -8
    for start in loop(whole, 8):
        out[start] = clip((spectrum + start).load(8))
    for band in loop(length - whole):
        out[whole + band] = clip(spectrum[whole + band])


def clip(values: Lanes) -> Lanes:
    """To [0, 1], with NaN as 0."""
    return minimum(where(values > 0, values, 0), 1)
