"""Spectra times weights. Unlike BLAS, a pixel's result never depends on its place in a batch.

A block of spectra is turned so that each lane holds a pixel. No sum then runs across lanes, and
bands without a weight cost nothing.
"""

from typing import Generic, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ..jit import In, Out, kernel
from ..simd import (
    Lanes,
    Memory,
    Values,
    Variable,
    aligned,
    copy_transposed,
    lanes_of,
    loop,
    maximum,
    minimum,
    vectorized,
)

_REGISTERS = 4  # Of pixels in a block. They hide the latency of each other's sums.
_MOST_LANES = 16
_MOST_PIXELS = _REGISTERS * _MOST_LANES


class BandWeights(NamedTuple, Generic[Values]):
    """Weights from old bands to new ones, as the rows of a sparse matrix."""

    weights: Values  # In the type to compute in.
    bands: Values  # The old band of each weight.
    starts: Values  # Where each new band's weights start, and the last one's end.


def on_all_bands(weights: np.ndarray, dtype: DTypeLike) -> BandWeights:
    """From (new, old). A missing old band spoils every new one."""
    return _sparse(weights, np.ones(weights.shape, bool), dtype)


def on_weighted_bands(weights: np.ndarray, dtype: DTypeLike) -> BandWeights:
    """From (new, old). A missing old band spoils only the new ones that give it a weight."""
    return _sparse(weights, weights != 0, dtype)


def _sparse(weights: np.ndarray, is_used: np.ndarray, dtype: DTypeLike) -> BandWeights:
    new, old = is_used.nonzero()
    starts = new.searchsorted(np.arange(len(weights) + 1))
    return BandWeights(weights[is_used].astype(dtype), old.copy(), starts)


def weigh(spectra: np.ndarray, weights: BandWeights, out: np.ndarray) -> None:
    """`out = spectra @ weights.T`, for (pixel, band) spectra."""
    count, bands = spectra.shape
    if count < _MOST_PIXELS or bands < _MOST_LANES:
        padded = np.zeros((max(count, _MOST_PIXELS), max(bands, _MOST_LANES)), spectra.dtype)
        padded[:count, :bands] = spectra
        longer = np.empty((len(padded), out.shape[1]), out.dtype)
        weigh(padded, weights, longer)
        out[:] = longer[:count]
        return
    shape = 3, max(bands, out.shape[1] + 1), _MOST_PIXELS
    _weigh(spectra, weights, aligned(shape, weights.weights.dtype), out)


@kernel
def _weigh(spectra: In, weights: BandWeights, room: Out, out: Out) -> None:
    _weigh_blocks(spectra, weights, room, out)


@vectorized
def _weigh_blocks(spectra: Memory, weights: BandWeights, room: Memory, out: Memory) -> None:
    count, new_bands = out.shape
    old, new, pixels = (room + room.strides[0] * part for part in range(3))
    lanes = lanes_of(room.dtype)
    block = _REGISTERS * lanes
    for position in loop(count, block):
        first = minimum(position, count - block)
        _turn_in(spectra + first * spectra.shape[1], spectra.shape[1], lanes, old)
        _add_up(old, weights, block, new)
        _turn_out(new, new_bands, lanes, pixels)
        for offset in loop(new_bands * block, lanes):
            (out + (first + block) * new_bands + offset).prefetch()
            out[first * new_bands + offset] = (pixels + offset).load(lanes)


def _turn_in(spectra: Memory, bands: Lanes, lanes: int, columns: Memory) -> None:
    """From (pixel, band) to (band, pixel)."""
    block = _REGISTERS * lanes
    for lane in loop(bands.constant(block), lanes):
        corner = spectra + lane * bands
        for position in loop(bands, lanes):
            for row in range(lanes):  # As much as is read here, of the next block.
                (corner + block * bands + (position + row) * lanes).prefetch()
            start = minimum(position, bands - lanes)
            copy_transposed(corner + start, bands, columns + start * block + lane, block, lanes)


def _add_up(old: Memory, weights: BandWeights, block: int, new: Memory) -> None:
    for band in loop(weights.starts.shape[0] - 1):
        start = weights.starts[band]
        total = Variable(band.constant([0] * block, new.dtype))
        for step in loop(weights.starts[band + 1] - start):
            values = (old + weights.bands[start + step] * block).load(block)
            total.value = values.multiply_add(weights.weights[start + step], total.value)
        new[band * block] = total.value


def _turn_out(columns: Memory, bands: Lanes, lanes: int, pixels: Memory) -> None:
    """From (band, pixel) to (pixel, band). What a short pixel overruns, the next one rewrites."""
    block = _REGISTERS * lanes
    for lane in loop(bands.constant(block), lanes):
        for position in loop(bands, lanes):
            start = maximum(minimum(position, bands - lanes), 0)
            corner = columns + start * block + lane
            copy_transposed(corner, block, pixels + lane * bands + start, bands, lanes)
