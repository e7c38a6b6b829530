"""Illuminants: CIE tables, blackbodies, daylights and users' own."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import TypeGuard, cast

import numpy as np
import xarray as xr

from ..arrays.checks import number
from .cameras import camera
from .colour_science import colour_science
from .curves import CurveLike, as_curves, is_curve_pair, resample
from .wavelengths import axis
from .weights import weights

IlluminantLike = str | CurveLike
Illuminants = IlluminantLike | Sequence[IlluminantLike] | Mapping[str, IlluminantLike] | np.ndarray

STUDY_NAMES = (
    *(f"{kelvin}K" for kelvin in range(3000, 10001, 1000)),
    *(f"D{hundreds}" for hundreds in range(40, 121, 10)),
    *"ABCE",
    *(f"F{index}" for index in range(1, 13)),
)
_GRID = np.arange(360.0, 831.0, 5.0)  # The observer's range, at the step of the CIE's tables.
_A_TEMPERATURE = 2848 * 1.4388 / 1.435  # The CIE defines A with an older value of Planck's c₂.
_KELVIN = re.compile(r"(\d+\.?\d*) ?K")
_OUTEX = {"INCA": "A", "HORIZON": "2300K", "TL84": "F11"}


def illuminant(source: IlluminantLike) -> xr.DataArray:
    """One illuminant's relative spectral power.

    Parameters
    ----------
    source
        A CIE name ("A", "D65", "F11" or "FL11", "LED-B3"), a daylight from "D40" to "D250", a
        blackbody such as "3000K", or your own curve on any grid: a DataArray, a colour-science
        distribution, a pandas Series or `(wavelengths, values)`.

    Returns
    -------
    DataArray
        (wavelength,). Its correlated color temperature in K is the coordinate `cct`, which is NaN
        for a curve that lacks the visible range. "A", "E" and blackbodies cover the visible range
        here; rendering follows their formulas beyond it.

    Examples
    --------
    >>> round(float(ls.illuminant("A").cct))
    2856
    """
    if isinstance(source, str):
        return _named(source).copy()
    curve = one_curve(source)
    return curve.assign_coords(cct=correlated_temperature(curve))


def one_curve(source: IlluminantLike) -> xr.DataArray:
    """`illuminant`, without working out a color temperature. The result must not be changed."""
    if isinstance(source, str):
        return _named(source)
    curve = as_curves("illuminant", source, "illuminant")
    if curve.size != curve.sizes["wavelength"]:
        raise ValueError(
            f"illuminant has dimensions {dict(curve.sizes)}, but one curve is needed here. "
            f"Pick one with .isel({curve.dims[0]}=0)."
        )
    return curve.squeeze()


def blackbody(temperature: float) -> xr.DataArray:
    """A Planckian radiator at `temperature` kelvin, scaled to 100 at 560 nm."""
    number("temperature", temperature, 500, 1e6)
    curve = as_curves("illuminant", (_GRID, 100 * _planck(temperature, _GRID)))
    return curve.rename(f"{temperature:.10g}K").assign_coords(cct=float(temperature))


def _planck(temperature: float, grid: np.ndarray) -> np.ndarray:
    """Relative to the power at 560 nm."""
    with colour_science() as colour:
        power = colour.colorimetry.planck_law(np.append(grid, 560) * 1e-9, temperature)
    return power[:-1] / power[-1]


def extended(curve: xr.DataArray, low: float, high: float) -> xr.DataArray:
    """A light that a formula defines, continued to cover `low` to `high` nm; any other as it is."""
    own = curve["wavelength"].values
    label = _own_label(curve)
    key = _key(label)
    kelvin = _KELVIN.fullmatch(key)
    if (own[0] <= low and high <= own[-1]) or not (kelvin or key in ("A", "E")):
        return curve
    if not is_named(label, curve):
        return curve
    grid = np.union1d(own, np.arange(low // 5 * 5, high + 5, 5))
    temperature = float(kelvin[1]) if kelvin else _A_TEMPERATURE
    shape = np.ones(len(grid)) if key == "E" else _planck(temperature, grid)
    power = shape * np.interp(560, own, curve.values)
    power[np.isin(grid, own)] = curve.values
    return xr.DataArray(power, {"wavelength": axis(grid)}, name=label)


def daylight(temperature: float) -> xr.DataArray:
    """CIE daylight with a correlated color temperature from 4000 to 25000 kelvin."""
    number("a daylight's temperature", temperature, 4000, 25000)
    with colour_science() as colour:
        power = colour.sd_CIE_illuminant_D_series(colour.temperature.CCT_to_xy_CIE_D(temperature))
    curve = as_curves("illuminant", power)
    return curve.rename(f"daylight {temperature:g}K").assign_coords(cct=float(temperature))


def study_illuminants() -> xr.DataArray:
    """The 33 illuminants of Bianco et al. 2013: (illuminant, wavelength), with a `cct` coordinate.

    Examples
    --------
    >>> ls.study_illuminants().sizes
    Frozen({'illuminant': 33, 'wavelength': 95})
    """
    curves = [_named(name) for name in STUDY_NAMES]
    coords = {
        "illuminant": list(STUDY_NAMES),
        "wavelength": axis(_GRID),
        "cct": ("illuminant", [float(curve.cct) for curve in curves], {"units": "K"}),
    }
    power = [resample(extended(curve, _GRID[0], _GRID[-1]), _GRID) for curve in curves]
    return xr.DataArray(power, coords, ("illuminant", "wavelength"), "power")


def is_one_illuminant(source: Illuminants) -> TypeGuard[IlluminantLike]:
    if isinstance(source, (list, tuple, dict, np.ndarray)):
        return is_curve_pair(source)
    return isinstance(source, str) or np.ndim(getattr(source, "values", 0)) < 2


def illuminant_set(source: Illuminants) -> dict[str, xr.DataArray]:
    """One or many illuminants by label. Each keeps its own grid."""
    if isinstance(source, Mapping):
        items = [(str(label), one_curve(value)) for label, value in source.items()]
    elif is_one_illuminant(source) or isinstance(source, (list, tuple, np.ndarray)):
        sources = (
            [source] if is_one_illuminant(source) else list(cast("list[IlluminantLike]", source))
        )
        curves = list(map(one_curve, sources))
        items = [(s if isinstance(s, str) else label_of(c), c) for s, c in zip(sources, curves)]
    else:
        stack = as_curves("illuminant", cast("CurveLike", source), "illuminant")
        if stack.ndim != 2:
            raise ValueError(f"illuminant has dimensions {stack.dims}; expected two at most.")
        items = list(zip(map(str, stack[stack.dims[0]].values), stack))
    if not items:
        raise ValueError("No illuminant was given.")
    labels = [label for label, _ in items]
    return {
        str(label) if labels.count(label) == 1 else f"{label} ({position})": curve
        for position, (label, curve) in enumerate(items)
    }


def label_of(curve: xr.DataArray) -> str:
    """The curve's label, unless that is the name of another light: xarray keeps names."""
    label = _own_label(curve)
    return f"modified {label}" if is_name(label) and not is_named(label, curve) else label


def is_name(label: str) -> bool:
    try:
        _named(label)
    except ValueError:
        return False
    return True


def is_named(label: str, curve: xr.DataArray) -> bool:
    """Whether `curve` is the light that `label` names, but for its brightness."""
    if not is_name(label):
        return False
    named = _named(label)
    if curve is named:
        return True
    own, grid = curve["wavelength"].values, named["wavelength"].values
    shared = np.union1d(own, grid)
    shared = shared[
        (shared >= max(grid[0], min(own[0], 380))) & (shared <= min(grid[-1], max(own[-1], 780)))
    ]
    found, expected = resample(curve, shared), resample(named, shared)
    return bool(
        abs(found * expected.sum() - expected * found.sum()).max()
        < 1e-6 * found.sum() * expected.max()
    )


def _own_label(curve: xr.DataArray) -> str:
    if "illuminant" in curve.coords:
        return str(curve["illuminant"].item())
    return str(curve.name or "custom")


def correlated_temperature(curve: xr.DataArray) -> float:
    """In kelvin, by Robertson's method; or the curve's own `cct`, if that still agrees."""
    try:
        x, y, z = weights(curve, camera("xyz"), _GRID).sum(1)
    except ValueError:  # It has no power in the visible range, or lacks much of it.
        return np.nan
    with colour_science() as colour:
        uv = np.array([4 * x, 6 * y]) / (x + 15 * y + 3 * z)
        found = float(colour.temperature.uv_to_CCT_Robertson1968(uv)[0])
    own = float(curve.coords.get("cct", found))
    # Robertson's table ends at 1667 K.
    return own if abs(max(own, 1667) / found - 1) < 0.003 else found


def _key(name: str) -> str:
    key = name.strip().upper()
    return re.sub(r"^F(?=\d)", "FL", _OUTEX.get(key, key))


@lru_cache(256)
def _named(name: str) -> xr.DataArray:
    key = _key(name)
    if key in _tables():
        curve = as_curves("illuminant", _tables()[key])
        curve = curve.assign_coords(cct=correlated_temperature(curve))
    elif kelvin := _KELVIN.fullmatch(key):
        curve = blackbody(float(kelvin[1]))
    elif hundreds := re.fullmatch(r"D(\d{2,3})", key):
        # The CIE names daylights by their temperature before Planck's c₂ was revised.
        nominal = number(f"The temperature of {name}", 100 * int(hundreds[1]), 4000, 25000)
        curve = daylight(min(nominal * 1.4388 / 1.4380, 25000))
    else:
        raise ValueError(
            f"Unknown illuminant {name!r}. Choose a blackbody such as '3000K', a daylight from "
            f"'D40' to 'D250', or one of: {', '.join(_tables()).replace('FL', 'F')}."
        )
    return curve.rename(name)


@cache
def _tables() -> dict[str, CurveLike]:
    with colour_science() as colour:
        # D60 is left to the daylight formula, like the study's other daylights.
        return {k: v for k, v in colour.SDS_ILLUMINANTS.items() if " " not in k and k != "D60"}
