"""Passes over all of an array's values, for which NumPy is several times slower."""

import numpy as np
from numba import types

from ..jit import In, Out, kernel
from ..simd import Lanes, Memory, Variable, loop, maximum, minimum, returning

_LANES = 64
_ROW_LANES = 16


def look_up(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """`table[indices]`, for a table with an entry for every value of their unsigned type."""
    out = np.empty(indices.shape, table.dtype)
    _look_up(table, np.ascontiguousarray(indices).reshape(-1), out.reshape(-1))
    return out


@kernel
def _look_up(table: In, indices: In, out: Out) -> None:
    for position in range(len(indices)):
        out[position] = table[indices[position]]


def are_finite(values: np.ndarray) -> bool:
    if not values.flags.c_contiguous or values.dtype not in (np.float32, np.float64):
        return bool(np.isfinite(values).all())
    return _are_finite(values.reshape(-1))


@kernel
def _are_finite(values: In) -> bool:
    return _times_zero(values) == 0


@returning(types.float64)
def _times_zero(values: Memory) -> Lanes:
    """Their sum, which only NaN and infinity keep from being 0."""
    count = values.shape[0]
    whole = count & -_LANES
    totals = Variable(count.constant([0] * _LANES, values.dtype))
    for start in loop(whole, _LANES):
        totals.value = (values + start).load(_LANES).multiply_add(0, totals.value)
    total = Variable(totals.value.reduce())
    for position in loop(count - whole):
        total.value += values[whole + position] * 0
    return total.value.astype(np.float64)


@kernel
def note_peaks(rows: In, out: Out) -> float:
    """Fill `out` with the largest magnitude in each row of floats, or NaN if it has one.

    Returns the least value of all, or 0 if none is less.
    """
    return _note_peaks(rows, out)


@returning(types.float64)
def _note_peaks(rows: Memory, out: Memory) -> Lanes:
    """Magnitudes are in the order of their bits, with NaN last."""
    count, length = rows.shape
    zeros = count.constant([0] * _ROW_LANES, rows.dtype)
    bits = f"i{rows.dtype.itemsize}"
    least = Variable(zeros)
    for row in loop(count):
        peaks = Variable(zeros.view(bits))
        for start in loop(length, _ROW_LANES):
            values = (rows + row * length + start).load_up_to(_ROW_LANES, length - start)
            least.value = minimum(values, least.value)
            peaks.value = maximum(abs(values).view(bits), peaks.value)
        out[row] = peaks.value.reduce(maximum).view(rows.dtype)
    return least.value.reduce(minimum).astype(np.float64)
