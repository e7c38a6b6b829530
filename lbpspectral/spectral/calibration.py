"""From a camera's raw counts to reflectance."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import real_array
from ..arrays.pixels import label_pixels
from .curves import resample
from .reflectances import HIGHEST, reflectance_values
from .wavelengths import are_same_bands, nanometers, with_wavelengths


def to_reflectance(
    cube: xr.DataArray,
    white: ArrayLike,
    dark: ArrayLike = 0.0,
    *,
    white_reflectance: ArrayLike = 1.0,
) -> xr.DataArray:
    """Calibrate raw counts: (cube − dark) / (white − dark), times the white's own reflectance.

    Parameters
    ----------
    cube
        Counts or radiance, with a `wavelength` dimension.
    white, dark
        References at the cube's exposure: a number, one spectrum, or a cube. A reference is
        averaged along each dimension whose size differs from the cube's, as a line scanner's few
        reference lines are, or a small patch of white.
    white_reflectance
        That of the white target: a number or a spectrum, as a fraction.

    Returns
    -------
    DataArray
        float32; NaN where the white is no brighter than the dark.

    Examples
    --------
    >>> counts = xr.DataArray([60, 110], {"wavelength": [500, 600]})
    >>> ls.to_reflectance(counts, white=[110, 210], dark=10).values
    array([0.5, 0.5], dtype=float32)
    """
    given = label_pixels("cube", cube, "wavelength")
    cube = with_wavelengths(given, "cube")
    top, floor = _reference("white", white, given), _reference("dark", dark, given)
    if isinstance(white_reflectance, xr.DataArray):
        curve = with_wavelengths(white_reflectance, "white_reflectance")
        scale = reflectance_values(curve, "white_reflectance")[1]
        values = resample(curve, cube.wavelength.values) * scale
        target = xr.Variable("wavelength", values.astype(np.float32))
    else:
        target = _reference("white_reflectance", white_reflectance, given)
    if target.max() > HIGHEST:
        raise ValueError(
            f"white_reflectance reaches {float(target.max()):g}; give it as a fraction."
        )
    gain = target / (top - floor).where(top > floor)
    result = ((cube.variable.astype(np.float32) - floor) * gain).transpose(*cube.dims)
    attrs = cube.attrs | {"long_name": "reflectance", "units": "1"}
    return xr.DataArray(result.data, cube.coords, cube.dims, "reflectance", attrs)


def _reference(argument: str, value: ArrayLike, cube: xr.DataArray) -> xr.Variable:
    """In ascending wavelengths. Unlabeled axes line up with the cube's last ones, as stored."""
    if np.ndim(value) == 0:
        return xr.Variable((), np.asarray(value, np.float32))
    if not isinstance(value, xr.DataArray):
        value = xr.DataArray(real_array(argument, value), dims=cube.dims[-np.ndim(value) :])
    own = None if "wavelength" in value.coords else cube.wavelength
    reference = with_wavelengths(label_pixels(argument, value, "wavelength"), argument, own)
    grid = np.sort(nanometers(cube.wavelength))
    if not are_same_bands(reference["wavelength"].values, grid):
        raise ValueError(f"{argument} must have the same wavelengths as the cube.")
    spare = [dim for dim, size in reference.sizes.items() if cube.sizes.get(dim) != size]
    if "x" in spare and "x" in cube.dims and reference.sizes["x"] > cube.sizes["x"]:
        raise ValueError(
            f"{argument} is {reference.sizes['x']} pixels wide and the cube {cube.sizes['x']}. "
            f"Crop both alike, or pass {argument}.mean('x')."
        )
    return (reference.variable.mean(spare) if spare else reference.variable).astype(np.float32)
