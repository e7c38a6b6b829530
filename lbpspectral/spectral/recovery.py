"""From colors to reflectance spectra."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, DTypeLike

from ..arrays.checks import choose, float_type, native
from ..arrays.pixels import label_pixels, map_pixels, relabel
from ..arrays.threads import slices, spread
from ..kernels.recovery.difference import differences
from ..kernels.recovery.palette import distinct
from ..version import __version__
from .bianco2010 import Bianco2010
from .cameras import CameraLike
from .curves import resample
from .illuminants import Illuminants, is_name, label_of, one_curve
from .origin import Origin, trace
from .provenance import Rendering, is_rendered
from .reflectances import ReflectancesLike, reflectances
from .sensor import Sensor, default_grid
from .smooth import Smooth
from .spaces import CAMERA, XYZ, SpaceLike
from .wavelengths import axis, nanometers, with_wavelengths

Method = Literal["smooth", "bianco2010"]

METHODS: dict[str, type[Smooth | Bianco2010]] = {"smooth": Smooth, "bianco2010": Bianco2010}
DEFAULT_METHOD: Method = "smooth"
MOST_BANDS, MOST_TRAINING = 2001, 20_000
BLOCK = 2**20  # Pixels whose distinct colors are found together.


def recover_reflectance(
    image: ArrayLike,
    space: SpaceLike | None = None,
    illuminant: Illuminants | None = None,
    *,
    camera: CameraLike | None = None,
    white: ArrayLike | None = None,
    noise: ArrayLike | None = None,
    method: Method = DEFAULT_METHOD,
    training: ReflectancesLike | None = None,
    wavelengths: ArrayLike | None = None,
    dtype: DTypeLike = np.float32,
    workers: int | None = None,
) -> xr.DataArray:
    """Estimate the reflectance spectrum behind each color, or behind a camera's raw values.

    Parameters
    ----------
    image
        `(..., channel)` or a DataArray with a `channel` dimension: uint8, uint16, or floats with
        white at 1. NaN gives a NaN spectrum. An image from `render` records its lights, camera
        and white balance, and is inverted with those unless you name others.
    space
        An RGB space ("srgb", "linear-srgb", "Adobe RGB (1998)", ...), whose white stands for a
        perfect white under `illuminant`; "xyz", where that white has Y = 1; or a 3×3 matrix from
        linear camera RGB to such XYZ. By default the image's `space` attribute, or else sRGB.
    illuminant
        The light that the colors were seen under; see `illuminant`. By default D65. With a list,
        `image` has one exposure a light along its first axis or `illuminant` dimension, and each
        pixel gets one spectrum from all of them.
    camera
        In place of `space`: the camera whose linear raw values these are, with any number of
        channels; see `camera` and `fit_camera`. As from `render`, a perfect white has 1, or the
        top of an integer type, in its largest channel under each light, unless you pass `white`.
    white
        The values that a perfect white has in this image, in the image's own units, with a
        row for each light if there are several. They set the exposure and the white balance. With
        `camera` and no `illuminant`, they also choose the closest blackbody or daylight.
    noise
        The standard deviation of the image's values, in its own units: one number, or one a
        channel. With more than three channels, it keeps noise from showing as ripples.
    method
        "smooth" takes the smoothest spectrum and corrects it toward the training set; it is
        continuous in color, and exact for any possible one. "bianco2010" is the color paper's,
        for XYZ under one light.
    training
        Measured reflectances that the estimates should resemble; see `reflectances`. By default
        "vhrel+aces" for "smooth", and "vhrel" for "bianco2010".
    wavelengths
        The result's bands in nm; by default 400 to 700 at 10 nm, and as much further as `camera`
        sees.
    dtype
        float32 or float64.
    workers
        Threads to use; by default all cores.

    Returns
    -------
    DataArray
        (..., wavelength), within [0, 1]. `recovery_error` tells where a color was out of reach.

    References
    ----------
    Bianco, Cusano, Napoletano and Schettini 2013, "On the Robustness of Color Texture
    Descriptors across Illuminants", section 3.1.

    Examples
    --------
    >>> ls.recover_reflectance(np.full((4, 6, 3), 128, np.uint8)).sizes
    Frozen({'y': 4, 'x': 6, 'wavelength': 31})
    >>> raw = ls.render(ls.reflectances("colorchecker"), ["A", "LED-B5"], "nikon-d5100")
    >>> ls.recover_reflectance(raw, camera="nikon-d5100", illuminant=["A", "LED-B5"]).sizes
    Frozen({'sample': 24, 'wavelength': 31})
    """
    colors, origin = trace(image, space, illuminant, camera, white, noise)
    recovery = prepare(origin, method, training, wavelengths)
    shape = (1, len(recovery.grid))
    data = map_pixels(
        recovery.fill, colors.data, shape, float_type(dtype), recovery.block, workers
    )[0]
    attrs = {"long_name": "reflectance", "units": "1"} | recovery.provenance
    return relabel(colors, data, "wavelength", axis(recovery.grid), name="reflectance", attrs=attrs)


def recovery_error(
    image: ArrayLike,
    cube: xr.DataArray,
    space: SpaceLike | None = None,
    illuminant: Illuminants | None = None,
    *,
    camera: CameraLike | None = None,
    white: ArrayLike | None = None,
) -> xr.DataArray:
    """Check a recovery: how far each spectrum's color is from the pixel that it came from.

    The result is the color difference ΔE94 under the same light, where 1 is just visible.
    The other arguments are as they were for `recover_reflectance`. The error is near zero unless
    no reflectance within the method's reach has that color. For a camera or several lights, it is
    the color difference under D65 that the mismatch of the raw values stands for.

    Examples
    --------
    >>> laser = np.array([0.7, 0.3, 0.0])
    >>> bool(ls.recovery_error(laser, ls.recover_reflectance(laser, "xyz"), "xyz") > 1)
    True
    """
    if not isinstance(cube, xr.DataArray):
        raise TypeError("cube must be the DataArray that recover_reflectance returned.")
    cube = with_wavelengths(label_pixels("cube", cube, "wavelength"), "cube")
    if camera is not None and illuminant is None and white is None and not is_rendered(image):
        illuminant = _recorded_lights(cube)
    colors, origin = trace(image, space, illuminant, camera, white)
    sensor = Sensor.of(origin, cube.wavelength.values)
    observer, to_xyz = _as_color(sensor, cube.wavelength.values)

    def measure(colors: np.ndarray, spectra: np.ndarray) -> np.ndarray:
        out = np.empty(np.broadcast_shapes(colors.shape[:-1], spectra.shape[:-1]), np.float32)
        colors, spectra = (np.broadcast_to(a, (*out.shape, a.shape[-1])) for a in (colors, spectra))
        spectra = spectra.reshape(-1, spectra.shape[-1])
        wanted = sensor.measure(native(colors).reshape(-1, colors.shape[-1]))
        seen = spectra @ observer.T
        if to_xyz is not None:
            wanted = seen + (wanted - spectra @ sensor.weights.T) @ to_xyz.T
        differences(wanted, seen, observer.sum(1), out.reshape(-1))
        return out

    errors = xr.apply_ufunc(
        measure,
        colors,
        cube,
        input_core_dims=[["channel"], ["wavelength"]],
        dask="parallelized",
        output_dtypes=[np.float32],
        dask_gufunc_kwargs={"allow_rechunk": True},
        keep_attrs=True,  # Those of the coordinates hold the place on the map.
    )
    return errors.drop_attrs(deep=False).rename("delta_e")


def _recorded_lights(cube: xr.DataArray) -> Illuminants | None:
    """Those that `cube` was recovered under, if names stand for them."""
    labels = str(cube.attrs.get("source_illuminant")).split(", ")
    if not all(map(is_name, labels)):
        return None
    return labels if len(labels) > 1 else labels[0]


def _as_color(sensor: Sensor, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """An observer's weights, and the matrix that best takes measurements to its XYZ, if needed."""
    if sensor.is_xyz:
        return sensor.weights, None
    observer = Sensor.of(Origin(XYZ, ("D65",), Rendering()), grid).weights
    training = resample(reflectances(Smooth.default_training), grid)
    return observer, observer @ training.T @ np.linalg.pinv(sensor.weights @ training.T, 1e-3)


@dataclass(frozen=True)
class Recovery:
    """A method made ready for one sensor and one grid."""

    sensor: Sensor
    grid: np.ndarray
    solve: Smooth | Bianco2010
    provenance: dict[str, str]

    @property
    def block(self) -> int:
        return BLOCK * 32 // max(len(self.grid), 4 * len(self.sensor.weights), 32)

    def palette(self, colors: np.ndarray, dtype: DTypeLike) -> tuple[np.ndarray, np.ndarray]:
        """The spectra of the distinct colors, and each pixel's position among them."""
        found, index = distinct(colors)
        measured = self.sensor.measure(found)
        missing = ~np.isfinite(found.sum(1, dtype=float)) if found.dtype.kind == "f" else []
        measured[missing] = 0
        # Nothing changes this far beyond white, and squares stay finite.
        np.clip(np.nan_to_num(measured, copy=False), -1e6, 1e6, out=measured)
        spectra = np.empty((len(measured), len(self.grid)), dtype)
        self.solve(measured, spectra)
        spectra[missing] = np.nan
        return spectra, index

    def fill(self, colors: np.ndarray, out: np.ndarray) -> None:
        spectra, index = self.palette(colors, out.dtype)
        parts = slices(len(index), 2**16)
        spread(lambda part: spectra.take(index[part], 0, out[0, part], "clip"), parts)


def prepare(
    origin: Origin, method: str, training: ReflectancesLike | None, wavelengths: ArrayLike | None
) -> Recovery:
    kind = choose("method", method, METHODS)
    bands = None if wavelengths is None else tuple(np.sort(nanometers(wavelengths)))
    training = kind.default_training if training is None else training
    if origin.is_named and isinstance(training, str):
        return _prepare_named(origin, method, training, bands)
    return _prepare(origin, method, training, bands)


def _prepare(
    origin: Origin, method: str, samples: ReflectancesLike, bands: tuple[float, ...] | None
) -> Recovery:
    grid = default_grid(origin) if bands is None else np.array(bands)
    if not 6 <= len(grid) <= MOST_BANDS:
        raise ValueError(f"wavelengths has {len(grid)} bands; recovery takes 6 to {MOST_BANDS}.")
    training = reflectances(samples)
    sensor = Sensor.of(origin, grid)
    sensor.check_sight(grid)
    own = training.wavelength.values
    low, high = max(grid[0], 430), min(grid[-1], 650)
    if low < high and (own[0] > low or own[-1] < high):
        raise ValueError(
            f"training covers {own[0]:g} to {own[-1]:g} nm, but must cover at least "
            f"{low:g} to {high:g} nm."
        )
    spectra = resample(training, grid)
    spectra = spectra[spectra.max(1) > 0]
    if not 6 <= len(spectra) <= MOST_TRAINING:
        raise ValueError(f"training has {len(spectra)} spectra; it needs 6 to {MOST_TRAINING}.")
    provenance = {
        "method": method,
        "source_space": origin.space.name,
        "source_illuminant": ", ".join(label_of(one_curve(own)) for own in origin.lights),
        "training": str(training.name or "custom"),
        "lbpspectral_version": __version__,
    }
    if origin.space == CAMERA:
        camera = origin.rendering.observer
        name = camera if isinstance(camera, str) else getattr(camera, "name", None)
        provenance["source_camera"] = str(name or "custom")
    return Recovery(sensor, grid, METHODS[method](sensor, spectra, grid), provenance)


_prepare_named = lru_cache(16)(_prepare)
