"""Pixelwise color conversions on planes, (image, channel, pixel), as formulas on lanes."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..jit import In, Out, kernel
from ..simd import Lanes, Memory, loop, maximum, minimum, vectorized, when, where

_LANES = 32
_KNEE = (6 / 29) ** 3  # Below this, CIELAB's cube root gives way to a line.

Formula = Callable[[list[Lanes], list[Lanes]], list[Lanes]]


def convert(
    formula: Formula, planes: np.ndarray, count: int, dtype: DTypeLike, parameters: ArrayLike = ()
) -> np.ndarray:
    """Apply `formula` to every pixel of (image, channel, ...), giving `count` channels.

    `parameters` is one row for all images, or one for each.
    """
    images, _, *size = planes.shape
    out = np.empty((images, count, *size), dtype)
    numbers = np.array(parameters, dtype, ndmin=2, order="C")
    convert_into(formula, planes, numbers, out)
    return out


def convert_into(
    formula: Formula, planes: np.ndarray, numbers: np.ndarray, out: np.ndarray
) -> None:
    """`convert`, into a contiguous array that does not overlap `planes`."""
    images, channels = planes.shape[:2]
    source = np.ascontiguousarray(planes).reshape(images, channels, -1)
    _compiled(formula, channels, numbers.shape[1])(source, numbers, out.reshape(*out.shape[:2], -1))


@cache
def _compiled(formula: Formula, channels: int, parameters: int) -> Callable[..., None]:
    body = vectorized(partial(_emit, formula, channels, parameters))
    return kernel(_convert, (formula.__name__, channels, parameters), _body=body)


def _body(planes: In, parameters: In, out: Out) -> None:
    """Each compiled copy of `_convert` has its own."""


def _convert(planes: In, parameters: In, out: Out) -> None:
    _body(planes, parameters, out)


def _emit(
    formula: Formula, channels: int, count: int, planes: Memory, parameters: Memory, out: Memory
) -> None:
    images, _, pixels = planes.shape

    def apply(image: Lanes, start: Lanes, lanes: int, constants: list[Lanes]) -> None:
        source = planes + image * channels * pixels + start
        values = [(source + pixels * c).load(lanes).astype(out.dtype) for c in range(channels)]
        for channel, result in enumerate(formula(values, constants)):
            out[(image * out.shape[1] + channel) * pixels + start] = result

    for image in loop(images):
        own = parameters + minimum(image, parameters.shape[0] - 1) * count
        constants = [own[index] for index in range(count)]
        with when(pixels >= _LANES):
            for start in loop(pixels, _LANES):
                apply(image, minimum(start, pixels - _LANES), _LANES, constants)
        with when(pixels < _LANES):
            for start in loop(pixels):
                apply(image, start, 1, constants)


def cube_root(x: Lanes) -> Lanes:
    """For positive `x`, to a few units in the last place, without a division.

    A third of the exponent's bits starts Newton's iteration on the inverse root within 4%.
    """
    bits = x.astype(np.float32).view(np.int32).astype(np.float32)
    root = bits.multiply_add(-1 / 3, 0x54A21D2A).astype(np.int32).view(np.float32).astype(x.dtype)
    third = x * (-1 / 3)
    for _ in range(3 if x.dtype == np.float32 else 5):
        root = root.multiply_add((third * root).multiply_add(root * root, 1 / 3), root)
    return x * root * root


def logarithm(x: Lanes) -> Lanes:
    """For positive `x`, to float32's precision: the exponent, and a series for the rest."""
    bits = x.astype(np.float32).view(np.int32) + (0x3F800000 - 0x3F3504F3)  # Center on √½ to √2.
    rest = ((bits & 0x7FFFFF) + 0x3F3504F3).view(np.float32).astype(x.dtype)
    ratio, series = (rest - 1) / (rest + 1), x.constant(0)
    for order in (9, 7, 5, 3, 1):
        series = series.multiply_add(ratio * ratio, 2 / order)
    return ((bits >> 23) - 127).astype(x.dtype).multiply_add(math.log(2), ratio * series)


def logarithms(rgb: list[Lanes], gains: list[Lanes]) -> list[Lanes]:
    """Of each channel times its gain. A floor of 0.02 tames the shadows, and NaN stays NaN."""
    return [
        logarithm(maximum(v, 0).multiply_add(gain, 0.02)) + v * 0 for v, gain in zip(rgb, gains)
    ]


def _floored_logarithm(value: Lanes, scale: list[Lanes]) -> Lanes:
    """Of a value over the image's mean. The floor is about what sRGB's curve has taken off."""
    black, gain = scale
    return logarithm(maximum(value - black, 0).multiply_add(gain, 0.12)) + value * 0


def log_luminance(planes: list[Lanes], scale: list[Lanes]) -> list[Lanes]:
    """Of gray, or of (R + 2G + B) / 4."""
    if len(planes) == 3:
        planes = weighted(planes, [planes[0].constant(share) for share in (0.25, 0.5, 0.25)])
    return [_floored_logarithm(planes[0], scale)]


def log_colors(planes: list[Lanes], scale: list[Lanes]) -> list[Lanes]:
    """Of the luminance, of red over green and of blue over green."""
    red, green, blue = (_floored_logarithm(own, scale) for own in planes * (3 // len(planes)))
    return [*log_luminance(planes, scale), red - green, blue - green]


def repair_impulses(pair: list[Lanes], extremes: list[Lanes]) -> list[Lanes]:
    """A pixel, or its median if it is the image's darkest or brightest, on a scale of 0 to 1."""
    value, median = pair
    low, high = extremes
    repaired = where((value <= low) | (value >= high), median, value)
    return [(repaired - low) / where(high > low, high - low, 1)]


def standardize_scales(scales: list[Lanes], numbers: list[Lanes]) -> list[Lanes]:
    """Three smoothings of an image, standardized, with a share of the finest band kept."""
    _, fine, middle, coarse = scales
    mean, gain, kept = numbers
    return [
        (own - mean) * gain for own in ((fine - middle).multiply_add(kept, middle), middle, coarse)
    ]


def encode_srgb(linear: list[Lanes], _: list[Lanes]) -> list[Lanes]:
    """IEC 61966-2-1. The power 1/2.4 is 1/3 + 1/12."""
    root = cube_root(linear[0])
    curve = (root * root.call("sqrt").call("sqrt")).multiply_add(1.055, -0.055)
    return [where(linear[0] > 0.0031308, curve, linear[0] * 12.92)]


def weighted(rgb: list[Lanes], weights: list[Lanes]) -> list[Lanes]:
    """A mean with `weights` that sum to 1, written so that a gray gives itself exactly."""
    red, green, blue = rgb
    return [(red - green).multiply_add(weights[0], (blue - green).multiply_add(weights[2], green))]


def lab(rgb: list[Lanes], matrix: list[Lanes]) -> list[Lanes]:
    """CIELAB of linear RGB. The matrix gives XYZ as shares of the white's."""
    return lab_of_shares([weighted(rgb, matrix[row : row + 3])[0] for row in (0, 3, 6)])


def lab_of_shares(shares: list[Lanes]) -> list[Lanes]:
    """CIELAB of X, Y and Z as shares of the white's."""
    fx, fy, fz = (where(t > _KNEE, cube_root(t), t.multiply_add(841 / 108, 4 / 29)) for t in shares)
    return [fy.multiply_add(116, -16), (fx - fy) * 500, (fy - fz) * 200]


def hsv(rgb: list[Lanes], _: list[Lanes]) -> list[Lanes]:
    """Hue in [0, 1) comes from a single division, so that equal hues of integer colors tie."""
    red, green, blue = rgb
    value = maximum(maximum(red, green), blue)
    spread = value - minimum(minimum(red, green), blue)
    sixths = where(
        value == red,
        green - blue + where(green < blue, spread * 6, 0),
        where(value == green, blue - red + spread * 2, red - green + spread * 4),
    )
    missing = (red + green + blue) * 0  # NaN in any channel reaches all three.
    hue, saturation = (
        where(spread > 0, sixths / (spread * 6), 0),
        where(value > 0, spread / value, 0),
    )
    return [hue + missing, saturation + missing, value + missing]


def ohta(rgb: list[Lanes], offset: list[Lanes]) -> list[Lanes]:
    """I1, I2 and I3, without their divisors 3, 2 and 4, which no pattern can see."""
    red, green, blue = rgb
    return [red + green + blue, red - blue + offset[0], (green - red) + (green - blue) + offset[0]]


def norm(rgb: list[Lanes], _: list[Lanes]) -> list[Lanes]:
    red, green, blue = rgb
    return [(red * red + green * green + blue * blue).call("sqrt")]


def mixed(color: list[Lanes], matrix: list[Lanes]) -> list[Lanes]:
    """A 3×3 matrix times the color."""
    return [
        color[0].multiply_add(
            matrix[i], color[1].multiply_add(matrix[i + 1], color[2] * matrix[i + 2])
        )
        for i in (0, 3, 6)
    ]
