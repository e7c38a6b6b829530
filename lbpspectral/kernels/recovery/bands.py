"""Sums over the bands of each spectrum."""

import math
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from numba import types

from ..jit import In, Out, kernel
from ..simd import (
    Lanes,
    Memory,
    Variable,
    as_tuple,
    loop,
    minimum,
    register_bytes,
    vectorized,
    where,
)

_LANES = 16  # New bands at a time.
_AHEAD = 512  # Values. The processor does not foresee reads that hop between pixels.


class BandWeights(NamedTuple):
    """Weights from old bands to new ones, in groups of new ones."""

    groups: np.ndarray  # (group, old band, new band)
    reaches: np.ndarray  # (group, 2): the start and the stop of the old bands that it draws on.

    @classmethod
    def of(cls, weights: np.ndarray, dtype: np.dtype) -> "BandWeights":
        """From (new, old)."""
        padded = np.pad(weights, ((0, -len(weights) % _LANES), (0, 0)))
        groups = padded.reshape(-1, _LANES, weights.shape[1]).transpose(0, 2, 1)
        used = [np.flatnonzero(own.any(1)) for own in groups]
        return cls(groups.astype(dtype, "C"), np.array([(own[0], own[-1] + 1) for own in used]))


@kernel
def weigh_bands(spectra: In, weights: BandWeights, out: Out) -> None:
    """A missing old band spoils only the new ones that give it a weight."""
    _weigh_bands(spectra, weights, out)


@vectorized
def _weigh_bands(spectra: Memory, weights: BandWeights, out: Memory) -> None:
    count, bands = spectra.shape
    new_bands = out.shape[1]
    groups, reaches = cast("tuple[Memory, Memory]", weights)
    together = register_bytes() // 8  # Pixels, which hide the latency of each other's sums.
    for first in loop(count, together):
        for offset in loop(bands * together, 64 // spectra.dtype.itemsize):
            (spectra + (first + together) * bands + offset + _AHEAD).prefetch()
        pixels = [minimum(first + offset, count - 1) for offset in range(together)]
        for group in loop(groups.shape[0]):
            start = reaches[2 * group]
            totals = [Variable(first.constant([0] * _LANES, out.dtype)) for _ in pixels]
            for step in loop(reaches[2 * group + 1] - start):
                factors = (groups + (group * bands + start + step) * _LANES).load(_LANES)
                for pixel, total in zip(pixels, totals):
                    value = spectra[pixel * bands + start + step].astype(out.dtype)
                    added = factors.multiply_add(value, total.value)
                    total.value = where(factors > 0, added, total.value)
            is_inside = first.constant([*range(_LANES)], np.int32) < (
                new_bands - group * _LANES
            ).astype(np.int32)
            for pixel, total in zip(pixels, totals):
                (out + pixel * new_bands + group * _LANES).store(total.value, is_inside)


@kernel
def spectral_errors(spectra: In, truths: In, out: Out) -> None:
    """(pixel, 3): the root mean square error, the angle in degrees, and the cosine's magnitude."""
    for pixel in range(len(spectra)):
        error, product, ours, theirs = _products(spectra, truths, pixel)
        cosine = product / math.sqrt(ours * theirs) if ours * theirs > 0 else math.nan
        cosine = math.copysign(1.0, cosine) if abs(cosine) > 1 else cosine
        out[pixel, 0] = math.sqrt(error / spectra.shape[1])
        out[pixel, 1] = math.degrees(math.acos(cosine))
        out[pixel, 2] = abs(cosine)


def _emit_products(spectra: Memory, truths: Memory, pixel: Lanes) -> Lanes:
    """Of the difference with itself, of the two with each other, and of each with itself."""
    bands, lanes = spectra.shape[1], 8
    totals = [Variable(pixel.constant([0] * lanes, np.float64)) for _ in range(4)]
    for start in loop(bands, lanes):
        is_inside = start.constant([*range(lanes)]) < bands - start
        value, truth = (
            (own + pixel * bands + start).load(lanes, is_inside).astype(np.float64)
            for own in (spectra, truths)
        )
        pairs = [(value - truth, value - truth), (value, truth), (value, value), (truth, truth)]
        for total, (a, b) in zip(totals, pairs):
            total.value = a.multiply_add(b, total.value)
    return as_tuple([total.value.reduce() for total in totals])


_products = cast(
    "Callable[..., tuple[float, float, float, float]]",
    vectorized(_emit_products, types.UniTuple(types.float64, 4)),
)
