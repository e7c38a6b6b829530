"""Spectra as another instrument's bands would measure them."""

from functools import partial

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import native, real_array
from ..arrays.pixels import label_pixels, map_pixels, relabel
from ..kernels.recovery.weighing import BandWeights, on_weighted_bands, weigh
from .wavelengths import axis, nanometers, with_wavelengths

_SIGMA_PER_FWHM = 1 / np.sqrt(8 * np.log(2))
_LEAST_WEIGHT = 1e-5  # An old band with less cannot spoil a new one by being missing.
_BLOCK_VALUES = 2**21


def resample(
    cube: xr.DataArray,
    wavelengths: ArrayLike,
    fwhm: ArrayLike | None = None,
    *,
    workers: int | None = None,
) -> xr.DataArray:
    """Move spectra to other bands. They are taken as linear between their own, and flat beyond.

    Parameters
    ----------
    cube
        Any spectra with a `wavelength` dimension.
    wavelengths
        The new centers in nm, within the cube's range.
    fwhm
        The full width at half maximum of their Gaussian responses in nm: one, or one for each. By
        default the `fwhm` coordinate of `wavelengths`, as in `other_cube.wavelength`. Without any,
        the spectra are interpolated.
    workers
        Threads to use; by default all cores.

    Returns
    -------
    DataArray
        (..., wavelength), ascending. A new band is NaN, or not a `good_band`, only where it draws
        on an old one that is.

    Examples
    --------
    >>> ramp = xr.DataArray([0.0, 1.0], {"wavelength": [400, 700]}, "wavelength")
    >>> ls.resample(ramp, [550, 640], fwhm=20).values.round(3).tolist()
    [0.5, 0.8]
    """
    if not isinstance(cube, xr.DataArray):
        raise TypeError("cube must be a DataArray with a wavelength coordinate.")
    cube = with_wavelengths(label_pixels("cube", cube, "wavelength"), "cube")
    old = cube.coords.variables["wavelength"].values
    centers = nanometers(wavelengths)
    if len(old) < 2 or centers.min() < old[0] or centers.max() > old[-1]:
        raise ValueError(
            f"wavelengths run from {centers.min():g} to {centers.max():g} nm, but the spectra to "
            f"resample cover only {old[0]:g} to {old[-1]:g} nm. Select wavelengths within that."
        )
    if fwhm is None and isinstance(wavelengths, xr.DataArray):
        fwhm = wavelengths.coords.get("fwhm")
    order = np.argsort(centers)
    widths = np.zeros(len(centers)) if fwhm is None else _widths(fwhm, len(centers))[order]
    weights = band_weights(old, centers[order], widths)
    dtype = np.result_type(cube.dtype, np.float32)
    task = partial(_resample_block, on_weighted_bands(weights, dtype))
    data = map_pixels(task, cube.data, (1, len(centers)), dtype, _BLOCK_VALUES // len(old), workers)
    more = {}
    if fwhm is not None:
        more["fwhm"] = xr.Variable("wavelength", widths, {"units": "nm"})
    if "good_band" in cube.coords:
        is_bad = ~cube["good_band"].values.astype(bool)
        more["good_band"] = xr.Variable("wavelength", ~weights[:, is_bad].any(1))
    result = relabel(cube, data[0], "wavelength", axis(centers[order]), "", cube.attrs, **more)
    result.name = cube.name
    return result


def band_weights(old: np.ndarray, centers: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """(new, old). A linear spectrum is a sum of ramps, whose means under a Gaussian are known."""
    from scipy.special import ndtr

    sigmas = np.maximum(widths * _SIGMA_PER_FWHM, 1e-12)[:, None]
    beyond = centers[:, None] - old
    density = np.exp(-0.5 * (beyond / sigmas) ** 2) / np.sqrt(2 * np.pi)
    ramps = beyond * ndtr(beyond / sigmas) + sigmas * density  # The mean of max(λ − old, 0).
    risen = -np.diff(ramps) / np.diff(old)  # How much of the step to the next band is taken.
    weights = -np.diff(risen, prepend=1, append=0)
    weights[weights < _LEAST_WEIGHT * weights.max(1, keepdims=True)] = 0
    return weights / weights.sum(1, keepdims=True)


def _widths(fwhm: ArrayLike, count: int) -> np.ndarray:
    widths = np.asarray(real_array("fwhm", fwhm), float)
    if widths.shape not in ((), (count,)) or not (np.isfinite(widths) & (widths >= 0)).all():
        raise ValueError(f"fwhm must be one width in nm, or {count} of them, not {fwhm!r}.")
    return np.broadcast_to(widths, count)


def _resample_block(weights: BandWeights, spectra: np.ndarray, out: np.ndarray) -> None:
    weigh(native(spectra), weights, out[0])
