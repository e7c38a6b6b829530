"""How far some spectra are from others."""

from functools import partial

import numpy as np
import xarray as xr

from ..arrays.checks import is_lazy
from ..arrays.threads import slices, spread
from ..kernels.filters.interleaving import interleaved
from ..kernels.recovery.difference import differences
from ..kernels.recovery.errors import spectral_errors
from .illuminants import IlluminantLike, is_one_illuminant
from .reflectances import as_fractions, good_in_all, reflectance_cube
from .view import View
from .wavelengths import are_same_bands

_MEASURES = {
    "rmse": {"long_name": "root mean square error"},
    "spectral_angle": {"long_name": "spectral angle", "units": "degree"},
    "gfc": {"long_name": "goodness-of-fit coefficient"},
    "delta_e": {"long_name": "CIE 1994 color difference"},
}
_BLOCK_VALUES = 2**19


def compare(
    cube: xr.DataArray,
    truth: xr.DataArray,
    illuminant: IlluminantLike | None = "D65",
    *,
    workers: int | None = None,
) -> xr.Dataset:
    """Each pixel's error against the true reflectances.

    Parameters
    ----------
    cube, truth
        Reflectances on the same bands; see `resample`. Other dimensions are broadcast by name, so
        `truth` may be one spectrum. Bands that are not a `good_band` of both are left out.
    illuminant
        The light for the color difference; None leaves that out, as for infrared spectra.
    workers
        Threads to use; by default all cores.

    Returns
    -------
    Dataset
        `rmse`; `spectral_angle` in degrees; `gfc`, the magnitude of that angle's cosine; and
        `delta_e`, the ΔE94 from the truth. A black spectrum has no angle, and gets NaN.

    Examples
    --------
    >>> truth = ls.reflectances("vhrel")
    >>> round(float(ls.compare(truth + 0.02, truth)["rmse"].mean()), 3)
    0.02
    """
    cube = as_fractions("cube", reflectance_cube("cube", cube))
    truth = as_fractions("truth", reflectance_cube("truth", truth))
    cube, truth = _shared_bands(cube, truth)
    if illuminant is not None and not is_one_illuminant(illuminant):
        raise ValueError("compare takes one illuminant.")
    grid = cube["wavelength"].values
    view = None if illuminant is None else View.of(illuminant, "xyz", grid, "white", False)
    names = list(_MEASURES)[: 3 if view is None else None]
    errors = xr.apply_ufunc(
        partial(_measure, view, 1 if is_lazy(cube.data) or is_lazy(truth.data) else workers),
        cube,
        truth,
        input_core_dims=[["wavelength"]] * 2,
        output_core_dims=[["measure"]],
        dask="parallelized",
        output_dtypes=[np.float32],
        dask_gufunc_kwargs={"allow_rechunk": True, "output_sizes": {"measure": len(_MEASURES)}},
        keep_attrs=True,  # Those of the coordinates hold the place on the map.
    ).drop_attrs(deep=False)
    each = [errors.isel(measure=index) for index in range(len(names))]
    return xr.Dataset({name: own.assign_attrs(_MEASURES[name]) for name, own in zip(names, each)})


def _shared_bands(cube: xr.DataArray, truth: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    if not are_same_bands(cube["wavelength"].values, truth["wavelength"].values):
        raise ValueError(
            "cube and truth have different bands. Use ls.resample(truth, cube.wavelength) first."
        )
    truth = truth.assign_coords(wavelength=cube["wavelength"].variable)
    bands = good_in_all(cube, truth)
    if cube["wavelength"][bands].size == 0:
        raise ValueError("cube and truth have no good band in common.")
    return cube.isel(wavelength=bands), truth.isel(wavelength=bands)


def _measure(
    view: View | None, workers: int | None, cube: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    shape = np.broadcast_shapes(cube.shape, truth.shape)
    dtype = np.result_type(cube, truth, np.float32)
    sides = [np.broadcast_to(own, shape).reshape(-1, shape[-1]) for own in (cube, truth)]
    out = np.empty((len(sides[0]), len(_MEASURES)), np.float32)

    def measure(rows: slice) -> None:
        ours, theirs = (interleaved(own[rows]).astype(dtype, copy=False) for own in sides)
        spectral_errors(ours, theirs, out[rows])
        if view is not None:
            colors = np.empty((2, len(ours), 3), dtype)
            for spectra, own in zip((theirs, ours), colors):
                view.see(np.ascontiguousarray(spectra[:, view.bands]), 0, own)
            delta_e = np.empty(len(ours), np.float32)
            references, seen = colors.astype(float)
            differences(references, seen, view.weights[0].sum(1), delta_e)
            out[rows, -1] = delta_e

    spread(measure, slices(len(out), _BLOCK_VALUES // shape[-1]), workers)
    return out.reshape(*shape[:-1], len(_MEASURES))
