"""A camera's curves, from a photograph of a color chart."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import real_array
from ..arrays.pixels import in_channel_order
from .illuminants import illuminant
from .reflectances import ReflectancesLike, reflectances
from .wavelengths import axis
from .weights import weights

_STEP = 10.0  # In nm.
_MOST_BANDS = 200
_FEWEST_PATCHES = 12
_STIFFNESSES = np.logspace(-5, 3, 17)  # Tried in turn, against the patches' own scale.
_WORST_MISS = 0.15  # Of a patch that was left out of the fit, as a share of the mean value.


def fit_camera(patches: ArrayLike, chart: ReflectancesLike = "colorchecker") -> xr.DataArray:
    """Estimate what a camera sees from a photographed chart, when its curves are unknown.

    Pass the result as `camera=` to `recover_reflectance`, with photographs that were taken under
    the chart's lamp and at its exposure. The lamp need not be known: it is part of the result.

    Parameters
    ----------
    patches
        The linear raw values of each patch, less the black level, in the photographs' own units:
        (patch, channel), or (row, column, channel) as the chart is read.
    chart
        The patches' reflectances; see `reflectances`. The classic ColorChecker has 24, from dark
        skin at the top left to black at the bottom right.

    Returns
    -------
    DataArray
        (wavelength, channel): the smoothest curves, nowhere negative, that predict the patches.
        The coordinate `white` has the raw values of a perfect white.

    Examples
    --------
    >>> patches = 4000 * ls.render(ls.reflectances("colorchecker"), "A", "nikon-d5100").values
    >>> fitted = ls.fit_camera(patches)
    >>> ls.recover_reflectance(patches, camera=fitted).sizes
    Frozen({'sample': 24, 'wavelength': 31})
    """
    spectra = reflectances(chart)
    values, labels = _patch_values(patches, len(spectra))
    own = spectra["wavelength"].values
    grid = np.linspace(own[0], own[-1], min(round((own[-1] - own[0]) / _STEP) + 1, _MOST_BANDS))
    one_band_each = xr.DataArray(np.eye(len(grid)), {"wavelength": grid}, ("wavelength", "channel"))
    seen_by_band = weights(_even_light(grid), one_band_each, own)
    design = spectra.values @ seen_by_band.T
    curves = np.column_stack([_smooth_fit(design, channel) for channel in values.T])
    coords = {"wavelength": axis(grid), "white": ("channel", seen_by_band.sum(1) @ curves)}
    return xr.DataArray(curves, coords | labels, ("wavelength", "channel"), "fitted")


def _even_light(grid: np.ndarray) -> xr.DataArray:
    fine = np.union1d(grid, np.arange(grid[0], grid[-1], _STEP / 2))
    return illuminant((fine, np.ones(len(fine))))


def _patch_values(patches: ArrayLike, count: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    labels = {}
    if isinstance(patches, xr.DataArray) and "channel" in patches.dims:
        patches = in_channel_order(patches).transpose(..., "channel")
        labels = {"channel": patches["channel"].values}
    values = np.asarray(real_array("patches", patches), float)
    if values.ndim < 2 or np.prod(values.shape[:-1]) != count:
        raise ValueError(
            f"patches has shape {values.shape}, but the chart has {count} patches. "
            "Pass one row of channels for each."
        )
    if count < _FEWEST_PATCHES:
        raise ValueError(f"chart has {count} patches; a fit needs {_FEWEST_PATCHES} or more.")
    values = values.reshape(count, -1)
    if not (np.isfinite(values).all() and (values.mean(0) > 0).all()):
        raise ValueError("patches has NaN or infinite values, or a channel that saw nothing.")
    return values, labels


def _smooth_fit(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Least squares with a price on curvature, at the price that best predicts each left-out
    patch."""
    from scipy.optimize import nnls

    bands = design.shape[1]
    ending_at_zero = np.pad(np.eye(bands), ((1, 1), (0, 0)))
    curvature = np.diff(ending_at_zero, 2, axis=0) * np.linalg.norm(design) / bands**0.5

    def miss(stiffness: float) -> float:
        normal = design.T @ design + stiffness * curvature.T @ curvature
        hat = design @ np.linalg.solve(normal, design.T)
        left_out = (values - hat @ values) / (1 - hat.diagonal())
        return float(np.sqrt(np.mean(left_out**2)) / values.mean())

    stiffness = min(_STIFFNESSES, key=miss)
    system = np.vstack([design, stiffness**0.5 * curvature])
    curve = nnls(system, np.pad(values, (0, bands)), maxiter=100 * bands)[0]
    worst = max(miss(stiffness), np.sqrt(np.mean((design @ curve - values) ** 2)) / values.mean())
    if worst > _WORST_MISS:
        raise ValueError(
            f"No camera predicts these patches within {worst:.0%}. Check that they are in the "
            "chart's order, linear (not gamma-encoded), evenly lit and not clipped."
        )
    return curve
