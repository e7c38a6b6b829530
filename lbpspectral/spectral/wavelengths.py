"""Wavelength axes: always nanometers, ascending, without repeats."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import real_array

DEFAULT_GRID = np.arange(400.0, 701.0, 10.0)
ATTRIBUTES = {"units": "nm", "standard_name": "radiation_wavelength", "long_name": "wavelength"}
SHORTEST, LONGEST = 100.0, 30_000.0  # Narrower than a factor of 1000, so a unit can be inferred.

_UNITS = {
    spelling + plural: factor
    for factor, spellings in {
        0.1: ["angstrom", "ångström", "å"],
        1.0: ["nm", "nanometer", "nanometre"],
        1e3: ["um", "µm", "μm", "micrometer", "micrometre", "micron"],
        1e6: ["mm", "millimeter", "millimetre"],
        1e9: ["m", "meter", "metre"],
    }.items()
    for spelling in spellings
    for plural in ("", "s")
}


def unit_factor(values: np.ndarray) -> float | None:
    """What turns bare numbers into nm, if they can be wavelengths in nm, µm or m."""
    if len(values) == 0 or (values.max() < SHORTEST and np.all(values == np.round(values))):
        return None  # Band numbers.
    for factor in (1.0, 1e3, 1e9):
        if values.min() * factor >= SHORTEST and values.max() * factor <= LONGEST:
            return factor
    return None


def nanometers(
    values: ArrayLike, units: str | None = None, argument: str = "wavelengths"
) -> np.ndarray:
    """The values in nm, in the order given. Without `units`, their size tells the unit."""
    units = units or getattr(values, "attrs", {}).get("units")
    given = np.asarray(real_array(argument, values))
    if given.ndim != 1 or len(given) == 0 or not np.isfinite(given).all():
        raise ValueError(f"{argument} must be a list of finite numbers, not {given!r}.")
    # Through text, 0.41 in float32 becomes 410 nm and not 409.99999642.
    given = given.astype(str).astype(float) if given.dtype == np.float32 else given.astype(float)
    label = str(units or "").strip().lower()
    if label in ("", "unknown", "none", "<unspecified>"):
        factor = unit_factor(given)
    elif (factor := _UNITS.get(label)) is None:
        raise ValueError(
            f"{argument} are in {units!r}, not a unit of length. Pass wavelengths= in nm."
        )
    if factor is None or given.min() * factor < SHORTEST or given.max() * factor > LONGEST:
        raise ValueError(
            f"{argument} run from {given.min():g} to {given.max():g} {units or 'with no unit'}, "
            f"which is not within {SHORTEST:g} to {LONGEST:g} nm. Pass wavelengths= in nm."
        )
    result = given if factor == 1 else np.round(given * factor, 9)
    ordered = np.sort(result)
    if len(repeats := ordered[1:][ordered[1:] == ordered[:-1]]):
        raise ValueError(f"Duplicate wavelengths in {argument}: {repeats[0]:g} nm comes twice.")
    return result


def are_same_bands(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two grids in nm differ by no more than a file's two decimals or six digits."""
    return first.shape == second.shape and np.allclose(first, second, rtol=1e-5, atol=0.01)


def axis(grid: np.ndarray) -> xr.Variable:
    return xr.Variable("wavelength", grid, ATTRIBUTES)


def with_wavelengths(
    array: xr.DataArray, argument: str, wavelengths: ArrayLike | None = None
) -> xr.DataArray:
    """The array with its own `wavelength` axis, or the one given, in ascending nm."""
    if wavelengths is None:
        if "wavelength" not in array.coords:
            raise ValueError(f"{argument} has no wavelength coordinate. Pass wavelengths= in nm.")
        own = array.coords.variables["wavelength"]
        grid = nanometers(own.values, own.attrs.get("units"), f"the wavelengths of {argument}")
        unchanged = own.attrs == ATTRIBUTES and np.array_equal(grid, own.values)
    else:
        grid, unchanged = nanometers(wavelengths), False
        if len(grid) != array.sizes["wavelength"]:
            raise ValueError(
                f"{argument} has {array.sizes['wavelength']} bands, but {len(grid)} wavelengths."
            )
    if not unchanged:
        array = array.assign_coords(wavelength=axis(grid))
    if np.all(np.diff(grid) > 0):
        return array
    descending = np.all(np.diff(grid) < 0)
    return array.isel(wavelength=slice(None, None, -1) if descending else np.argsort(grid))


def standardized(array: xr.DataArray, argument: str) -> xr.DataArray:
    """`with_wavelengths`, but an array that needs no change comes back with its own attributes."""
    if "wavelength" not in array.dims:
        return array
    result = with_wavelengths(array, argument)
    return array if np.array_equal(result["wavelength"], array["wavelength"]) else result
