"""Spectra times weights. Unlike BLAS, a pixel's result never depends on its place in a batch."""

import numpy as np

from ..jit import In, Out, kernel
from ..simd import Lanes, Memory, Variable, concatenate, loop, minimum, vectorized

_LANES = 16
_AHEAD = 1024  # Values that are asked for before their turn.


def integrate(spectra: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """`out = spectra @ weights.T`, for (pixel, band) spectra and (channel, band) weights."""
    if spectra.shape[1] < _LANES:
        widths = ((0, 0), (0, _LANES - spectra.shape[1]))
        spectra, weights = np.pad(spectra, widths), np.pad(weights, widths)
    channels, bands = weights.shape
    # The last vector of a spectrum overlaps the one before; the repeated bands get no weight.
    whole = (bands - 1) // _LANES * _LANES
    arranged = np.zeros((-(-channels // 3) * 3, whole + _LANES), spectra.dtype)
    arranged[:channels, :whole] = weights[:, :whole]
    arranged[:channels, whole - bands :] = weights[:, whole:]
    if channels % 3 == 0:
        _integrate(spectra, arranged, out)
    else:
        wider = np.empty((len(out), len(arranged)), out.dtype)
        _integrate(spectra, arranged, wider)
        out[:] = wider[:, :channels]


@kernel
def _integrate(spectra: In, weights: In, out: Out) -> None:
    for pixel in range(len(spectra)):
        for channel in range(0, len(weights), 3):
            _three_channels(spectra, weights, out, pixel, channel)


@vectorized
def _three_channels(
    spectra: Memory, weights: Memory, out: Memory, pixel: Lanes, channel: Lanes
) -> None:
    bands, stride = spectra.shape[1], weights.shape[1]
    totals = [Variable(pixel.constant([0] * _LANES, spectra.dtype)) for _ in range(3)]
    for start in loop(bands, _LANES):
        (spectra + pixel * bands + start + _AHEAD).prefetch()
        values = (spectra + pixel * bands + minimum(start, bands - _LANES)).load(_LANES)
        for row, total in enumerate(totals):
            factors = (weights + (channel + row) * stride + start).load(_LANES)
            total.value = values.multiply_add(factors, total.value)
    # Halve all three sums together, which takes a third of the shuffles.
    sums = concatenate([total.value for total in (*totals, totals[2])])
    while sums.count > 4:
        halves = np.arange(sums.count).reshape(4, 2, -1)
        sums = sums[halves[:, 0].ravel().tolist()] + sums[halves[:, 1].ravel().tolist()]
    out[pixel * out.shape[1] + channel] = sums[[0, 1, 2]]
