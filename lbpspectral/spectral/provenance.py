"""What an image from `render` says of how it was made, so that recovery can undo exactly that."""

import json
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
import xarray as xr

from .cameras import CameraLike
from .illuminants import IlluminantLike, Illuminants, is_named
from .spaces import CAMERA, XYZ, Space, color_space

LIGHTS_KEY, CAMERA_KEY = "illuminant_curves", "camera_curves"


class Rendering(NamedTuple):
    """How colors in a space came about, beyond what the space itself says."""

    observer: CameraLike = "xyz"  # Also recorded curves, as text.
    white_balance: bool | None = None  # None for what is usual in the space.

    @property
    def camera(self) -> CameraLike:
        own = self.observer
        return _curves(own) if isinstance(own, str) and own.startswith("[[") else own


def record(lights: Mapping[str, xr.DataArray], camera: xr.DataArray | None) -> dict[str, str]:
    """Attributes with the curves that no name stands for."""
    unnamed = {label: _lists(own) for label, own in lights.items() if not is_named(label, own)}
    attrs = {LIGHTS_KEY: json.dumps(unnamed)} if unnamed else {}
    return attrs if camera is None else attrs | {CAMERA_KEY: json.dumps(_lists(camera))}


def rendering_of(image: object, space: Space | None) -> Rendering:
    """What `image` records, unless the user has said that it is in another `space`."""
    attrs = _attributes(image)
    if not is_rendered(image) or space not in (None, color_space(None, image)):
        return Rendering()
    observer = attrs.get(CAMERA_KEY, attrs.get("camera", "xyz")) if space == XYZ else "xyz"
    return Rendering(str(observer), bool(attrs["white_balance"]))


def is_rendered(image: object) -> bool:
    return "white_balance" in _attributes(image)


def camera_of(image: object) -> CameraLike | None:
    """The camera that `image` was rendered through, if it records one."""
    attrs = _attributes(image)
    if not is_rendered(image) or color_space(None, image) != CAMERA:
        return None
    return Rendering(str(attrs.get(CAMERA_KEY, attrs.get("camera")))).camera


def lights_of(image: object) -> Illuminants:
    """The light that `image` was rendered under, or those along its `illuminant` dimension."""
    if not is_rendered(image) or getattr(image, "sizes", {}).get("illuminant", 1) == 1:
        return light_of(image)
    assert isinstance(image, xr.DataArray)
    return {
        str(own["illuminant"].item()): light_of(own) for own in image.transpose("illuminant", ...)
    }


def light_label(image: object) -> str:
    """The label of the light that `image` was rendered under; D65 for any other image."""
    attrs = _attributes(image)
    has_light = is_rendered(image) or str(attrs.get("space")) == "xyz"
    if not (has_light and isinstance(image, xr.DataArray)):
        return "D65"
    labels = np.unique(image.coords.get("illuminant", attrs.get("illuminant", "D65")))
    if len(labels) > 1:
        raise ValueError("image was rendered under several lights. Select one, or name the light.")
    return str(labels[0])


def light_of(image: object) -> IlluminantLike:
    label = light_label(image)
    recorded = json.loads(str(_attributes(image).get(LIGHTS_KEY, "{}")))
    if label not in recorded:
        return label
    grid, power = recorded[label]
    return xr.DataArray(power, {"wavelength": grid}, name=label)


def check_exposure(image: object) -> None:
    if _attributes(image).get("normalize") == "max":
        raise ValueError(
            'image was rendered with normalize="max", which loses how bright its reflectances '
            'are. Render it with normalize="white", or pass image.values as a photograph.'
        )


def _attributes(image: object) -> Mapping[Hashable, object]:
    return image.attrs if isinstance(image, xr.DataArray) else {}


def _lists(curves: xr.DataArray) -> list[list[float]]:
    return [curves["wavelength"].values.tolist(), curves.values.tolist()]


def _curves(text: str) -> tuple[np.ndarray, np.ndarray]:
    grid, values = json.loads(text)
    return np.array(grid), np.array(values)
