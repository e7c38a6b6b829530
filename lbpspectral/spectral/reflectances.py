"""Sets of measured reflectances, for training a recovery."""

import re
from functools import cache
from importlib.resources import files

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import choose
from ..arrays.pixels import image_axes, label_pixels
from ..arrays.scale import Scale
from ..arrays.types import Array
from .colour_science import colour_science
from .curves import CurveLike, as_curves, resample
from .wavelengths import with_wavelengths

ReflectancesLike = str | CurveLike

HIGHEST = 2.0  # Fluorescence and gloss can pass 1; beyond this the values are on another scale.
CALIBRATE = (
    "Reflectances run from 0 to 1: pass scale= to open_cube or read_spectra (0.01 for percent), "
    "or apply white and dark references with to_reflectance()."
)
_STATED = Scale(10, 10, CALIBRATE)
_UNSTATED = Scale(HIGHEST, HIGHEST, CALIBRATE)
# xarray keeps attributes through arithmetic, so a unit may be out of date.
_PERCENT = Scale(
    1000,
    1000,
    "It is marked as percent. If it is already divided by 100, set attrs['units'] = '1'.",
    least_peak=1,
)


def reflectances(source: ReflectancesLike = "vhrel") -> xr.DataArray:
    """A set of reflectances, as fractions.

    Parameters
    ----------
    source
        "vhrel", the 170 objects of Vhrel, Gershon and Iwan 1994; "aces", the 190 patches of
        rawtoaces that colour-science ships; "vhrel+aces"; "colorchecker", BabelColor's averages
        of the classic chart's 24 patches; or your own curves on any grid. Those whose `units`
        attribute is "%" are divided by 100.

    Returns
    -------
    DataArray
        (sample, wavelength).

    Examples
    --------
    >>> ls.reflectances("vhrel").sizes
    Frozen({'sample': 170, 'wavelength': 171})
    """
    if isinstance(source, str):
        return _built_in(source).copy()
    curves = as_curves("training", source)
    values, scale = reflectance_values(curves, "training")
    values = _UNSTATED.checked("training", values.reshape(-1, curves.shape[-1]) * scale, (0, 1))
    coords = curves.coords if curves.dims[:-1] == ("sample",) else {"wavelength": curves.wavelength}
    return xr.DataArray(values, coords, ("sample", "wavelength"), curves.name, {"units": "1"})


def reflectance_cube(
    argument: str, cube: ArrayLike, wavelengths: ArrayLike | None = None
) -> xr.DataArray:
    """Floats, with ascending wavelengths last. Raw counts are refused."""
    labeled = with_wavelengths(label_pixels(argument, cube, "wavelength"), argument, wavelengths)
    if labeled.dtype.kind != "f":
        raise TypeError(f"{argument} holds raw counts of type {labeled.dtype}. {CALIBRATE}")
    return labeled


def good_bands(cube: xr.DataArray) -> xr.DataArray:
    return cube.isel(wavelength=good_in_all(cube)) if "good_band" in cube.coords else cube


def good_in_all(*cubes: xr.DataArray) -> np.ndarray | slice:
    """An index of the bands that none of some cubes on one grid marks as bad."""
    flags = [own["good_band"].values for own in cubes if "good_band" in own.coords]
    return slice(None) if np.all(flags) else np.all(flags, axis=0)


def as_fractions(argument: str, cube: xr.DataArray) -> xr.DataArray:
    """The cube with its values checked, and divided by 100 if they are in percent."""
    values, scale = reflectance_values(cube, argument)
    return cube.copy(deep=False, data=values if scale == 1 else values * scale)


def reflectance_values(array: xr.DataArray, argument: str) -> tuple[Array, float]:
    """The values, checked against their `units`, and the factor that makes them fractions."""
    units = str(array.attrs.get("units", "1")).strip().lower()
    if re.search(r"(?<![a-z])(sr|[mµun]?w|watts?)(?![a-z])", units):
        raise ValueError(
            f"{argument} is in {array.attrs['units']!r}, which is not a reflectance. "
            "Divide it by a white reference with to_reflectance()."
        )
    if units in ("%", "percent"):
        return _PERCENT.checked(argument, array.data, image_axes(array)), 0.01
    scale = _UNSTATED if units in ("unknown", "counts", "dn") else _STATED
    return scale.checked(argument, array.data, image_axes(array)), 1.0


def _vhrel() -> CurveLike:
    text = (files(__package__) / "data/vhrel.csv").read_text("utf-8")
    table = np.loadtxt(text.splitlines(), delimiter=",")
    return table[0], table[1:].T


def _aces() -> CurveLike:
    with colour_science() as colour:
        return colour.characterisation.read_training_data_rawtoaces_v1()


def _colorchecker() -> CurveLike:
    with colour_science() as colour:
        return colour.MultiSpectralDistributions(
            list(colour.SDS_COLOURCHECKERS["BabelColor Average"].values())
        )


def _both() -> CurveLike:
    grid = _built_in("vhrel").wavelength.values
    return grid, np.vstack([resample(_built_in(name), grid) for name in ("vhrel", "aces")]).T


@cache
def _built_in(name: str) -> xr.DataArray:
    sets = {"vhrel": _vhrel, "aces": _aces, "vhrel+aces": _both, "colorchecker": _colorchecker}
    load = choose("reflectance set", name, sets)
    return reflectances(load()).rename(name)
