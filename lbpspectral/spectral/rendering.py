"""From reflectance spectra to colors, under any light and camera."""

from functools import partial
from typing import Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, DTypeLike

from ..arrays.checks import float_type
from ..arrays.pixels import map_pixels
from .cameras import CameraLike
from .illuminants import Illuminants
from .origin import trace
from .recovery import DEFAULT_METHOD, Method, Recovery, prepare
from .reflectances import ReflectancesLike, good_bands, reflectance_cube, reflectance_values
from .spaces import SpaceLike
from .view import View

_BLOCK_VALUES = 2**21


def render(
    cube: ArrayLike,
    illuminant: Illuminants = "D65",
    camera: CameraLike = "srgb",
    *,
    normalize: Literal["white", "max"] = "white",
    white_balance: bool = False,
    wavelengths: ArrayLike | None = None,
    dtype: DTypeLike = np.float32,
    workers: int | None = None,
) -> xr.DataArray:
    """Work out what a camera sees of reflectances under a light. Nothing is clipped.

    Parameters
    ----------
    cube
        Reflectances with a `wavelength` dimension, or `(..., band)` with `wavelengths`.
    illuminant
        One light (see `illuminant`), or many: a list, a dict by label, or a 2-D DataArray.
    camera
        An RGB space such as "srgb" gives encoded values; "xyz" and any `camera` give linear ones.
    normalize
        "white" gives a perfect white Y = 1, or a largest camera channel of 1. "max" gives each
        image a largest value of 1 (Eq. 6 of Bianco et al. 2013).
    white_balance
        Whether a perfect white comes out with equal channels under every light.
    wavelengths
        The bands in nm, if `cube` does not carry them.
    dtype
        float32 or float64.
    workers
        Threads to use; by default all cores.

    Returns
    -------
    DataArray
        (..., channel), after a leading `illuminant` for many lights. The `space` attribute says
        what it holds.

    Examples
    --------
    >>> cube = ls.recover_reflectance(np.full((4, 6, 3), 0.5))
    >>> ls.render(cube, ["A", "D65"], camera="nikon-d5100").sizes
    Frozen({'illuminant': 2, 'y': 4, 'x': 6, 'channel': 3})
    """
    cube = good_bands(reflectance_cube("cube", cube, wavelengths))
    grid = cube.coords.variables["wavelength"].values
    view = View.of(illuminant, camera, grid, normalize, white_balance)
    if view.bands != slice(0, len(grid)):
        cube = cube.isel(wavelength=view.bands)
    values, scale = reflectance_values(cube, "cube")
    task = partial(_render_block, view, scale)
    block = _BLOCK_VALUES // cube.shape[-1]
    data = map_pixels(task, values, view.shape, float_type(dtype), block, workers)
    kept = ("method", "source_space", "source_illuminant", "source_camera", "training")
    return view.finish(cube, data, {k: cube.attrs[k] for k in kept if k in cube.attrs}, workers)


def relight(
    image: ArrayLike,
    illuminant: Illuminants,
    camera: CameraLike = "srgb",
    *,
    space: SpaceLike | None = None,
    source_illuminant: Illuminants | None = None,
    source_camera: CameraLike | None = None,
    source_white: ArrayLike | None = None,
    noise: ArrayLike | None = None,
    method: Method = DEFAULT_METHOD,
    training: ReflectancesLike | None = None,
    wavelengths: ArrayLike | None = None,
    normalize: Literal["white", "max"] = "white",
    white_balance: bool = False,
    dtype: DTypeLike = np.float32,
    workers: int | None = None,
) -> xr.DataArray:
    """Show how an image would look under another light, or through another camera.

    This gives `render(recover_reflectance(image))`, but never holds the cube in memory.
    `illuminant` and `camera` are the new ones. `source_illuminant`, `source_camera` and
    `source_white` say how the image was taken; an image from `render` records them.
    The other parameters are those of `recover_reflectance` and `render`.

    Examples
    --------
    >>> warm = ls.relight(np.array([0.5, 0.5, 0.5]), "A")
    >>> bool(warm.sel(channel="R") > warm.sel(channel="B"))
    True
    """
    colors, origin = trace(image, space, source_illuminant, source_camera, source_white, noise)
    recovery = prepare(origin, method, training, wavelengths)
    view = View.of(illuminant, camera, recovery.grid, normalize, white_balance)
    task = partial(_relight_block, recovery, view)
    data = map_pixels(task, colors.data, view.shape, float_type(dtype), recovery.block, workers)
    return view.finish(colors, data, recovery.provenance, workers)


def _render_block(view: View, scale: float, spectra: np.ndarray, out: np.ndarray) -> None:
    for light, layer in enumerate(out):
        view.see(spectra, light, layer, scale)


def _relight_block(recovery: Recovery, view: View, colors: np.ndarray, out: np.ndarray) -> None:
    spectra, index = recovery.palette(colors, out.dtype)
    for layer, seen in zip(out, view.each_light(spectra)):
        seen.take(index, 0, layer, "clip")
