"""Bring the bands of each pixel together, which NumPy does one value at a time."""

import numpy as np

from ..jit import Out, Strided, kernel
from ..simd import Lanes, Memory, copy_transposed, lanes_of, loop, minimum, vectorized

_MOST_LANES = 16
_MOST_AXES = 4
_AHEAD = 256  # Bytes. The processor does not follow as many streams as there are bands.


def interleaved(values: np.ndarray) -> np.ndarray:
    """`np.ascontiguousarray` of (..., pixel, band), quick if a band's pixels are adjacent."""
    is_planar = 2 <= values.ndim <= _MOST_AXES and values.strides[-2] == values.itemsize
    is_word = values.dtype.kind in "iuf" and values.itemsize <= 8 and values.flags.aligned
    if not (is_planar and is_word and min(values.shape[-2:]) >= _MOST_LANES):
        return np.ascontiguousarray(values)
    out = np.empty(values.shape, values.dtype)
    more_axes = (None,) * (_MOST_AXES - values.ndim)
    _interleave(*(own.view(f"u{own.itemsize}")[more_axes] for own in (values, out)))
    return out


@kernel
def _interleave(values: Strided, out: Out) -> None:
    for image in range(values.shape[0]):
        for row in range(values.shape[1]):
            _one_row(values, image, row, out)


@vectorized
def _one_row(values: Memory, image: Lanes, row: Lanes, out: Memory) -> None:
    *_, pixels, bands = values.shape
    source, target = (own + image * own.strides[0] + row * own.strides[1] for own in (values, out))
    band_step = values.strides[-1]
    lanes = min(lanes_of(values.dtype), _MOST_LANES)
    for pixel_position in loop(pixels, lanes):
        for band_position in loop(bands, lanes):
            pixel = minimum(pixel_position, pixels - lanes)
            band = minimum(band_position, bands - lanes)
            corner = source + band * band_step + pixel
            for offset in range(lanes):
                ((corner + band_step * offset).view(np.uint8) + _AHEAD).prefetch()
            copy_transposed(corner, band_step, target + pixel * bands + band, bands, lanes)
