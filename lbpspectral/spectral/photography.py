"""The steps from a surface to its photograph, in the order in which they happen."""

import math
from functools import lru_cache

import numpy as np

from ..arrays.layout import channels_last
from ..kernels.filters import color
from ..kernels.filters.blur import gaussian_weights, smooth
from .changes import Conditions
from .scenes import Exposure
from .spaces import SRGB

_RED_PER_BLUE = -0.58  # In stops, along the colors of daylight and tungsten.


def photograph(
    exposure: Exposure, conditions: Conditions, random: np.random.Generator
) -> np.ndarray:
    """Encoded sRGB or gray from 0 to 1, (plane, y, x)."""
    tilt_axis, shading_axis = random.uniform(0, 2 * math.pi, 2)
    light = _warped(exposure.light, conditions, tilt_axis)
    light = _through_lens(light, conditions, shading_axis)
    raw = _sensed(light, conditions, random)
    image = _developed(exposure._replace(light=raw), conditions)
    return image if conditions.jpeg is None else _compressed(image, round(conditions.jpeg))


def _turn(angle: float) -> np.ndarray:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def _warped(planes: np.ndarray, conditions: Conditions, tilt_axis: float) -> np.ndarray:
    """Seen turned, from another distance and at a slant. Its edges are mirrored."""
    from PIL import Image

    if not (conditions.rotation or conditions.zoom or conditions.tilt):
        return planes
    slant = (
        _turn(tilt_axis)
        @ np.diag([1 / math.cos(math.radians(conditions.tilt)), 1])
        @ _turn(-tilt_axis)
    )
    to_source = _turn(math.radians(conditions.rotation)) @ slant * 2**-conditions.zoom  # On (x, y).
    if (shrinking := np.linalg.norm(to_source, 2)) > 1.5:  # Finer detail would alias.
        planes = smooth(planes, gaussian_weights(0.4 * math.sqrt(shrinking**2 - 1)))
    size = np.array(planes.shape[:0:-1])
    margins = np.ceil(np.maximum(abs(to_source) @ size - size, 0) / 2).astype(int) + 2
    padded = np.pad(planes, [(0, 0), (margins[1],) * 2, (margins[0],) * 2], "symmetric")
    shift = margins + size / 2 - to_source @ size / 2
    matrix = np.column_stack([to_source, shift]).ravel().tolist()
    return np.array(
        [
            Image.fromarray(plane).transform(
                tuple(size.tolist()), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC
            )
            for plane in padded
        ]
    )


def _through_lens(light: np.ndarray, conditions: Conditions, shading_axis: float) -> np.ndarray:
    gain = 2**conditions.exposure
    if conditions.shading:
        slopes = _turn(shading_axis)[0] * conditions.shading
        y, x = (
            np.exp2(np.linspace(-slope / 2, slope / 2, size, dtype=np.float32))
            for slope, size in zip(slopes, light.shape[1:])
        )
        light = light * np.outer(y * np.float32(gain), x)
    else:
        light = light * np.float32(gain)
    if conditions.blur > 0.2:  # Less would hardly reach the next pixel.
        light = smooth(light, gaussian_weights(conditions.blur, 3))
    if conditions.flare:
        light += conditions.flare * _finite_mean(light)
    return light


def _finite_mean(light: np.ndarray) -> float:
    mean = float(light.mean())
    return mean if math.isfinite(mean) else float(np.nan_to_num(light, posinf=0, neginf=0).mean())


def _sensed(light: np.ndarray, conditions: Conditions, random: np.random.Generator) -> np.ndarray:
    """Noise is drawn from the normal distribution with the variance of shot and read noise."""
    filters = (
        _bayer_filters(light.shape[1:])
        if conditions.bayer and len(light) == 3 and min(light.shape[1:]) > 1
        else None
    )
    raw = np.maximum(light if filters is None else (light * filters).sum(0, keepdims=True), 0)
    if conditions.electrons is not None:
        variance = raw / conditions.electrons + (conditions.read_noise / conditions.electrons) ** 2
        raw += np.sqrt(variance) * random.standard_normal(raw.shape, np.float32)
    np.minimum(raw, 1, out=raw)
    if filters is None:
        return raw
    tent = np.array([1.0, 2, 1])
    interpolated = smooth(raw * filters, tent) / smooth(filters, tent)
    return np.where(filters > 0, raw, interpolated)


@lru_cache(4)
def _bayer_filters(size: tuple[int, int]) -> np.ndarray:
    """1 where each of red, green and blue is sampled, in the order RGGB."""
    y, x = np.indices(size) % 2
    return np.stack([y + x == plane for plane in range(3)]).astype(np.float32)


def _developed(exposure: Exposure, conditions: Conditions) -> np.ndarray:
    """White balance, color matrix, tone curve and sharpening, as in a camera's processor."""
    raw, white, to_srgb = exposure
    if white is not None:  # Clipped again, or highlights would take on a color.
        raw = np.minimum(raw / white.astype(np.float32)[:, None, None], 1)
    if len(raw) == 3:
        gains = np.exp2([_RED_PER_BLUE * conditions.cast, conditions.tint, conditions.cast])
        gray = np.tile(SRGB.matrix[1], (3, 1))
        matrix = gains[:, None] * (gray + 2**conditions.saturation * (np.eye(3) - gray))
        matrix = matrix if to_srgb is None else matrix @ to_srgb
        raw = color.convert(color.mixed, raw[None], 3, np.float32, matrix.ravel())[0]
    image = SRGB.encode(raw.clip(0, 1, out=raw))
    if conditions.tone:
        image **= 2**conditions.tone
    if conditions.sharpening:
        image += conditions.sharpening * (image - smooth(image, gaussian_weights(1, 3)))
    return image.clip(0, 1, out=image)


def _compressed(image: np.ndarray, quality: int) -> np.ndarray:
    import imagecodecs

    pixels = channels_last((np.fmax(image, 0) * 255 + 0.5).astype(np.uint8)).copy()
    decoded = imagecodecs.jpeg8_decode(imagecodecs.jpeg8_encode(pixels, level=quality))
    missing = image * 0  # NaN where the image is.
    return missing + np.atleast_3d(decoded).transpose(2, 0, 1) / np.float32(255)
