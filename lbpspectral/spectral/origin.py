"""How an image's values came from reflectances: what the user says, or else what it records."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import real_array, unit_masked, white_level
from ..arrays.pixels import image_axes, in_channel_order, label_pixels
from ..arrays.scale import COLORS, Scale
from ..arrays.types import Array
from .cameras import CameraLike, is_fitted
from .illuminants import (
    IlluminantLike,
    Illuminants,
    illuminant_set,
    is_name,
    is_one_illuminant,
    one_curve,
)
from .provenance import Rendering, camera_of, check_exposure, is_rendered, lights_of, rendering_of
from .spaces import CAMERA, Space, SpaceLike, color_space
from .view import output_of, response

MOST_CHANNELS = 512  # Under all lights together.
_FEW_COLORS = 16  # So few absolute colors may be meant, however bright.
_LEAST_COUNTS = 200  # Beside a white this large, values up to 1 are on another scale.
_LAMPS = (
    *(f"{kelvin}K" for kelvin in (2300, 2550, 2850, 3150, 3500, 4000)),
    *(f"D{hundreds}" for hundreds in (45, 50, 55, 65, 75, 95, 130)),
)
_LAMP_TOLERANCE = 0.12  # The deviation of the channels' log ratios.


@dataclass(frozen=True)
class Origin:
    """A pixel holds each channel under the first light, then each under the next."""

    space: Space
    lights: tuple[IlluminantLike, ...]
    rendering: Rendering  # For `CAMERA`, its observer is the camera.
    white: tuple[float, ...] | None = None  # A perfect white's values, with the type's top at 1.
    noise: tuple[float, ...] | None = None  # Each value's deviation, on the same scale.

    @property
    def is_named(self) -> bool:
        """Whether names stand for all its curves, so that it has a hash."""
        return all(isinstance(own, str) for own in (*self.lights, self.rendering.observer))


def trace(
    image: ArrayLike,
    space: SpaceLike | None,
    illuminant: Illuminants | None,
    camera: CameraLike | None = None,
    white: ArrayLike | None = None,
    noise: ArrayLike | None = None,
) -> tuple[xr.DataArray, Origin]:
    """The image with all of a pixel's values last, as `channel`, and where they came from."""
    check_exposure(image)
    found, rendering, curves = _sensor(image, space, camera)
    if curves is not None and is_fitted(curves):
        if illuminant is not None and str(illuminant) != "E":
            raise ValueError("A camera from fit_camera includes its lamp. Leave out illuminant=.")
        illuminant = "E"
        if white is None and not is_rendered(image):
            white = curves["white"].values
    listed = lights_of(image) if illuminant is None else illuminant
    pixels, lights = _under_lights(unit_masked(image), listed, curves)
    white, noise = (_lined_up(own, listed, curves) for own in (white, noise))

    top = white_level(getattr(image, "dtype", pixels.dtype))
    count = pixels.shape[-1]
    whites = None
    if white is not None:
        stored_whites = _each_value("white", white, len(lights), count)
        _check_white(stored_whites, np.size(white), len(lights), top)
        whites = stored_whites / top
    if noise is not None:
        deviations = _each_value("noise", noise, len(lights), count) / top
    else:  # Integers are at least rounded.
        deviations = np.full(count, 12**-0.5 / top) if top > 1 and count > 3 else None
    if whites is not None and curves is not None and illuminant is None and not is_rendered(image):
        lights = (_likely_lamp(curves, whites),)
    origin = Origin(found, lights, rendering, _numbers(whites), _numbers(deviations))
    return pixels.copy(deep=False, data=_checked_values(pixels, origin)), origin


def _checked_values(pixels: xr.DataArray, origin: Origin) -> Array:
    """The values, refused if their white is not where it should be."""
    white_level(pixels.dtype)
    if origin.white is not None:
        white = max(origin.white)
        remedy = f"But a perfect white has {white:.4g}. Give both in the same units."
        least_peak = 1 if white > _LEAST_COUNTS else 0
        scale = Scale(COLORS.usual * white, COLORS.peak * white, remedy, least_peak)
        return scale.checked("image", pixels.data, image_axes(pixels))
    if not origin.space.balanced and pixels.size <= pixels.shape[-1] * _FEW_COLORS:
        return pixels.data
    luminance = abs(float(origin.space.white[1]))  # A user's matrix may take any scale.
    scale = replace(COLORS, usual=COLORS.usual / luminance, peak=COLORS.peak / luminance)
    return scale.checked("image", pixels.data, image_axes(pixels))


def _sensor(
    image: object, space: SpaceLike | None, camera: CameraLike | None
) -> tuple[Space, Rendering, xr.DataArray | None]:
    """The space and the rendering, with the curves if they are a camera's."""
    if camera is None:
        found = color_space(space, image)
        if found != CAMERA:
            return found, rendering_of(image, found), None
        if (camera := camera_of(image)) is None:
            raise ValueError(
                "image holds a camera's raw values. Pass its curves as camera=, or its 3×3 "
                "matrix to XYZ as space=."
            )
    elif space is not None and color_space(space) != CAMERA:
        raise ValueError("space= and camera= both say what the channels are. Pass one of them.")
    found, curves = output_of(camera)
    observer = "xyz" if found.balanced else camera if isinstance(camera, str) else curves
    rendering = Rendering(observer, bool(rendering_of(image, None).white_balance))
    return found, rendering, curves if found == CAMERA else None


def _likely_lamp(curves: xr.DataArray, white: np.ndarray) -> str:
    """The blackbody or daylight under which the camera would see that white.

    If none comes close, the values were balanced before, and say nothing of the lamp.
    """
    whole_range = curves["wavelength"].values[[0, -1]]
    misses = {}
    for name in _LAMPS:
        with suppress(ValueError):  # Daylight's table ends before a camera of the infrared does.
            expected = response(one_curve(name), curves, whole_range).sum(1)
            misses[name] = np.log(white / expected).std()
    best = min(misses, key=misses.__getitem__)
    return best if misses[best] < _LAMP_TOLERANCE or "D65" not in misses else "D65"


def _under_lights(
    image: ArrayLike, given: Illuminants, curves: xr.DataArray | None
) -> tuple[xr.DataArray, tuple[IlluminantLike, ...]]:
    channels = 3 if curves is None else curves.sizes["channel"]
    if is_one_illuminant(given):
        pixels = _in_order(label_pixels("image", image, "channel"), curves)
        if curves is not None and pixels.sizes.get("illuminant", 1) > 1:
            raise ValueError(
                f"image holds {pixels.sizes['illuminant']} lights, but illuminant names one. "
                "List them all, or select one with .sel(illuminant=...)."
            )
        lights: tuple[IlluminantLike, ...] = (given,)
    else:
        by_label = illuminant_set(given)
        pixels = _lights_last(image, by_label, curves, channels)
        is_listed = isinstance(given, list | tuple)
        lights = tuple(given if is_listed else by_label.values())  # type: ignore[arg-type]
    if pixels.shape[-1] != channels * len(lights):
        needs = "colors need 3 channels" if curves is None else f"camera has {channels} channels"
        advice = " For raw values pass camera=, or source_camera= to relight." * (curves is None)
        raise ValueError(f"image has shape {np.shape(image)}, but {needs}, last.{advice}")
    if not 3 <= pixels.shape[-1] <= MOST_CHANNELS:
        raise ValueError(
            f"Recovery takes 3 to {MOST_CHANNELS} channels under all lights together, "
            f"not {pixels.shape[-1]}."
        )
    return pixels, lights


def _lights_last(
    image: ArrayLike, lights: Mapping[str, object], curves: xr.DataArray | None, channels: int
) -> xr.DataArray:
    """Join the lights' channels, unless that is how they come."""
    values = image if isinstance(image, xr.DataArray) else real_array("image", image)
    if not isinstance(values, xr.DataArray):
        has_light_axis = len(lights) > 1 or (values.ndim > 1 and len(values) == 1)
        if values.shape[-1:] == (channels,) and has_light_axis:
            _check_light_count(len(values) if values.ndim > 1 else 1, len(lights), "first axis")
            values = np.concatenate(list(values), -1)
        return label_pixels("image", values, "channel")
    pixels = label_pixels("image", values, "channel")
    if "illuminant" not in pixels.dims:
        if pixels.shape[-1] == channels:
            _check_light_count(1, len(lights), "'illuminant' dimension")
        return pixels
    _check_light_count(pixels.sizes["illuminant"], len(lights), "'illuminant' dimension")
    own = [str(label) for label in pixels["illuminant"].values]
    if sorted(own) == sorted(lights):
        pixels = pixels.isel(illuminant=[own.index(label) for label in lights])
    elif all(map(is_name, [*own, *lights])):
        raise ValueError(f"image was taken under {own}, but illuminant lists {list(lights)}.")
    pixels = _in_order(pixels, curves).transpose(..., "illuminant", "channel")
    size = pixels.shape[-2] * pixels.shape[-1]
    kept = pixels.isel(illuminant=0, channel=0, drop=True).coords
    data = pixels.data.reshape(*pixels.shape[:-2], size)
    return xr.DataArray(data, kept, (*pixels.dims[:-2], "channel"), attrs=pixels.attrs)


def _check_light_count(found: int, listed: int, place: str) -> None:
    if found != listed:
        raise ValueError(
            f"illuminant lists {listed} lights, but image holds {found}. "
            f"It needs one exposure a light along its {place}."
        )


def _in_order(pixels: xr.DataArray, curves: xr.DataArray | None) -> xr.DataArray:
    """With its channels in the camera's order, if both bear the same labels."""
    if curves is None or "channel" not in pixels.coords or "channel" not in curves.coords:
        return in_channel_order(pixels)
    own, wanted = ([str(label) for label in a["channel"].values] for a in (pixels, curves))
    if own == wanted or sorted(own) != sorted(wanted):
        return in_channel_order(pixels)
    return pixels.isel(channel=[own.index(label) for label in wanted])


def _lined_up(
    given: ArrayLike | None, lights: Illuminants, curves: xr.DataArray | None
) -> ArrayLike | None:
    """Labeled values for each channel, in the order of a pixel's."""
    if not isinstance(given, xr.DataArray) or "channel" not in given.dims:
        return given
    if "illuminant" not in given.dims:
        return _in_order(given, curves).values
    return _under_lights(given, lights, curves)[0].values


def _check_white(whites: np.ndarray, given: int, lights: int, top: float) -> None:
    if not (whites > 0).all():
        raise ValueError(f"white must be above 0 in every channel, not {whites.tolist()}.")
    if lights > 1 and 1 < given < len(whites):
        raise ValueError(f"white needs a row for each of the {lights} lights, as (light, channel).")
    if top > 1 and whites.max() < 2:
        raise ValueError(
            f"white reaches {whites.max():.3g}, but the image holds integers up to {top:g}. "
            "Give it in the image's own units."
        )


def _each_value(argument: str, given: ArrayLike, lights: int, count: int) -> np.ndarray:
    """A number for each of a pixel's values, from one for all, one a channel, or one each."""
    values = np.asarray(real_array(argument, given), float)
    if values.size not in (1, count // lights, count) or not (values >= 0).all():
        raise ValueError(
            f"{argument} must be one number or {count // lights} for the channels, none negative "
            f"or NaN, not {given!r}."
        )
    return np.resize(values, count)


def _numbers(values: np.ndarray | None) -> tuple[float, ...] | None:
    return None if values is None else tuple(values.tolist())
