"""How far spectra are from the true ones."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np
from numba import types

from ..jit import In, Out, kernel
from ..simd import Lanes, Memory, Variable, as_tuple, loop, vectorized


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
        value, truth = (
            (own + pixel * bands + start).load_up_to(lanes, bands - start).astype(np.float64)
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
