"""One camera under some lights: its weights, and the scale and labels of what it sees."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import xarray as xr

from ..arrays.checks import choose, is_lazy
from ..arrays.pixels import map_pixels, relabel
from ..arrays.types import Array
from ..kernels.recovery.weighing import on_all_bands, weigh
from ..version import __version__
from .cameras import CAMERAS, CameraLike, is_fitted
from .cameras import camera as one_camera
from .illuminants import (
    Illuminants,
    extended,
    illuminant_set,
    is_named,
    is_one_illuminant,
    one_curve,
)
from .provenance import record
from .spaces import CAMERA, D65, XYZ, Space, adaptation, color_space
from .weights import weights


@dataclass(frozen=True)
class View:
    """One camera under some lights, for spectra on one grid."""

    weights: np.ndarray  # (illuminant, channel, band), for `bands` only.
    bands: slice  # Those that the camera sees: a gap elsewhere must not spoil the color.
    space: Space
    channels: list[str]
    labels: list[str]
    many: bool
    camera: str
    normalize: str
    white_balance: bool
    curves: dict[str, str]  # Attributes with the lights and the camera that have no name.

    @staticmethod
    def of(
        lights: Illuminants, camera: CameraLike, grid: np.ndarray, normalize: str, balance: bool
    ) -> "View":
        choose("normalize", normalize, dict.fromkeys(["white", "max"]))
        if len(grid) < 2:
            raise ValueError(f"cube has {len(grid)} usable band; rendering needs two or more.")
        if isinstance(lights, str) and isinstance(camera, str):
            return _named_view(lights, camera, tuple(grid), normalize, balance)
        return _view(lights, camera, tuple(grid), normalize, balance)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.labels), len(self.channels)

    def see(self, spectra: np.ndarray, light: int, out: np.ndarray, scale: float = 1.0) -> None:
        """Fill `out` with colors: encoded, unless Eq. 6 must scale them first."""
        is_encoded = self.space.curve and self.normalize == "white"
        linear = np.empty_like(out) if is_encoded else out
        weigh(spectra, on_all_bands(self.weights[light] * scale, spectra.dtype), linear)
        if is_encoded:
            self.space.encode_into(linear, out)

    def each_light(self, spectra: np.ndarray) -> Iterator[np.ndarray]:
        """(spectrum, channel) under each light in turn. Each overwrites the last."""
        spectra = np.ascontiguousarray(spectra[:, self.bands])
        seen = np.empty((len(spectra), len(self.channels)), spectra.dtype)
        for light in range(len(self.labels)):
            self.see(spectra, light, seen)
            yield seen

    def finish(
        self,
        source: xr.DataArray,
        data: Array,
        provenance: Mapping[str, object],
        workers: int | None,
    ) -> xr.DataArray:
        if self.normalize == "max":
            spatial = [1 + source.dims.index(dim) for dim in ("y", "x") if dim in source.dims]
            if not spatial and len(set(source.dims[:-1]) - {"sample", "illuminant"}) > 1:
                raise ValueError(
                    f'normalize="max" scales each image, but {source.dims} has no y and x. '
                    "Name them with .rename()."
                )
            data = scale_to_peak(data, (*spatial, data.ndim - 1))
            if self.space.curve:
                data = map_pixels(self._encode, data, (1, 3), data.dtype, 2**18, workers)[0]
        attrs = dict(provenance) | {
            "space": self.space.name,
            "camera": self.camera,
            "illuminant": ", ".join(self.labels),
            **self.curves,
            "normalize": self.normalize,
            "white_balance": int(self.white_balance),
            "lbpspectral_version": __version__,
        }
        if "illuminant" in source.coords and "illuminant" not in source.dims:
            source = source.drop_vars("illuminant")  # It named the light of an earlier rendering.
        image = relabel(source, data[0], "channel", self.channels, name="image", attrs=attrs)
        if not self.many:
            return image
        if "illuminant" in image.dims:
            raise ValueError("The input already has an 'illuminant' dimension; rename it.")
        coords = {**image.coords.variables, "illuminant": self.labels}
        return xr.DataArray(data, coords, ("illuminant", *image.dims), "image", attrs)

    def _encode(self, colors: np.ndarray, out: np.ndarray) -> None:
        self.space.encode_into(colors, out[0])


def scale_to_peak(data: Array, axes: tuple[int, ...]) -> Array:
    """Eq. 6: divide each image by its largest value, in place if eager. Black stays black."""
    if data.size == 0:
        return data
    if is_lazy(data):
        peak = np.where(np.isnan(data), 0, data).max(axes, keepdims=True)
        return data / np.where(peak > 0, peak, 1)
    peak = np.fmax.reduce(data, axes, keepdims=True, initial=0)
    return np.divide(data, np.where(peak > 0, peak, 1), out=data)


def _view(
    lights: Illuminants, camera: CameraLike, bands: tuple, normalize: str, balance: bool
) -> View:
    grid, curves = np.array(bands), illuminant_set(lights)
    space, sensor = output_of(camera)
    layers = []
    for curve in curves.values():
        if is_fitted(sensor) and not is_named("E", curve):
            raise ValueError('A camera from fit_camera includes its lamp. Pass illuminant="E".')
        layer = white_scaled_response(curve, sensor, space, grid)
        if balance and not (layer.sum(1) > 1e-9).all():
            raise ValueError("white_balance needs a light that reaches every channel.")
        if space.balanced:
            source = layer.sum(1) if balance else integrated_white(space)
            layer = np.linalg.solve(space.matrix, adaptation(source, space.white) @ layer)
        elif balance:
            layer /= layer.sum(1, keepdims=True)
        layers.append(layer)
    seen = np.flatnonzero(np.any(layers, axis=(0, 1)))
    used = slice(int(seen[0]), int(seen[-1]) + 1)
    channels = list("RGB") if space.balanced else sensor["channel"].values.tolist()
    name = camera if isinstance(camera, str) else str(sensor.name or "custom")
    many = not is_one_illuminant(lights)
    return View(
        np.array(layers)[..., used],
        used,
        space,
        channels,
        list(curves),
        many,
        name,
        normalize,
        balance,
        record(curves, None if isinstance(camera, str) else sensor),
    )


_named_view = lru_cache(64)(_view)


def response(light: xr.DataArray, sensor: xr.DataArray, grid: np.ndarray) -> np.ndarray:
    """(channel, band): what each band of a reflectance gives the sensor under the light."""
    low, high = sensor["wavelength"].values[[0, -1]]
    return weights(extended(light, low, high), sensor, grid)


def white_scaled_response(
    light: xr.DataArray, sensor: xr.DataArray, space: Space, grid: np.ndarray
) -> np.ndarray:
    """`response`, such that a perfect white has Y = 1, or a largest camera channel of 1."""
    layer = response(light, sensor, grid)
    return layer / (layer.sum(1).max() if space == CAMERA else layer[1].sum())


def output_of(camera: CameraLike) -> tuple[Space, xr.DataArray]:
    """The space of what `camera` gives, and the curves that it sees with."""
    if isinstance(camera, str) and camera.lower() not in CAMERAS:
        try:
            space = color_space(camera)
        except ValueError:
            space = CAMERA
        if not space.balanced:
            raise ValueError(
                f"Unknown camera {camera!r}. Choose from: {', '.join(CAMERAS)}, "
                "or an RGB space such as srgb, linear-srgb or 'Display P3'."
            )
        return space, one_camera("xyz")
    sensor = one_camera(camera)
    labels = [str(label).upper().removesuffix("_BAR") for label in sensor["channel"].values]
    return (XYZ if labels == ["X", "Y", "Z"] else CAMERA), sensor


def integrated_white(space: Space) -> np.ndarray:
    """A space's white as integrated here: the standards round that of D65 to four digits."""
    if not np.allclose(space.white[:2] / space.white.sum(), D65, atol=1e-6):
        return space.white
    white = weights(one_curve("D65"), one_camera("xyz"), np.array([360.0, 830.0])).sum(1)
    return white / white[1]
