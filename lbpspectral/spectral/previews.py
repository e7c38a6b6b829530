"""A picture of a cube, for looking at."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from ..arrays.checks import real_array
from ..arrays.pixels import label_pixels, relabel
from .reflectances import good_bands
from .rendering import render
from .spaces import SRGB
from .wavelengths import with_wavelengths

_VISIBLE = (430, 660)  # A cube that reaches these has nearly all that the eye sees.
_EYE = (380, 780)
_BLACK, _WHITE = 1, 99  # Percentiles.
_SAMPLED_SIDE = 512


def preview(cube: xr.DataArray, bands: Sequence[float] | None = None) -> xr.DataArray:
    """A picture of a cube of reflectance, radiance or counts, in true or false color.

    It is exposed for looking at, not for measuring: use `render` for that.

    Parameters
    ----------
    cube
        With a `wavelength` dimension, on any scale.
    bands
        For false color, the wavelengths in nm to show as red, green and blue, each stretched by
        itself. By default the color is true: the spectra are taken as light, so reflectances look
        as under a white lamp. A cube that lacks the visible range gets three bands from across it.

    Returns
    -------
    DataArray
        (..., channel), uint8 sRGB. Missing pixels are black.

    Examples
    --------
    >>> cube = ls.recover_reflectance(np.random.default_rng(0).random((4, 6, 3)))
    >>> ls.preview(cube, bands=(700, 600, 500)).sizes
    Frozen({'y': 4, 'x': 6, 'channel': 3})
    """
    cube = good_bands(with_wavelengths(label_pixels("cube", cube, "wavelength"), "cube"))
    grid = cube["wavelength"].values
    if bands is None and grid[0] <= _VISIBLE[0] and grid[-1] >= _VISIBLE[1]:
        shares = _true_color(cube)
    else:
        shares = _false_color(cube, np.quantile(grid, [0.8, 0.5, 0.2]) if bands is None else bands)
    values = np.rint(255 * np.nan_to_num(shares).clip(0, 1)).astype(np.uint8)
    return relabel(cube, values, "channel", list("RGB"), "preview", {"space": SRGB.name})


def _true_color(cube: xr.DataArray) -> np.ndarray:
    """`render` takes reflectances, so its weights are applied to values of any size here."""
    grid = cube["wavelength"].values
    one_band_each = np.pad(np.eye(len(grid)), ((0, 0), (1, 1)), "edge")  # The ends are held.
    grid = np.hstack([min(_EYE[0], grid[0] - 1), grid, max(_EYE[1], grid[-1] + 1)])
    weights = render(one_band_each, "E", "linear-srgb", white_balance=True, wavelengths=grid).values
    seen = np.flatnonzero(weights.any(1))
    linear = np.asarray(cube.isel(wavelength=seen).data @ weights[seen], np.float32)
    (white,) = _percentiles(linear.max(-1), [_WHITE])
    return SRGB.encode(linear / np.float32(white if white > 0 else 1))


def _false_color(cube: xr.DataArray, bands: Sequence[float] | np.ndarray) -> np.ndarray:
    grid = cube["wavelength"].values
    wanted = np.asarray(real_array("bands", bands))
    margin = np.diff(grid).max(initial=0) / 2
    if (
        wanted.shape != (3,)
        or not ((wanted >= grid[0] - margin) & (wanted <= grid[-1] + margin)).all()
    ):
        raise ValueError(
            f"bands must be three wavelengths from {grid[0]:g} to {grid[-1]:g} nm, not {bands!r}."
        )
    values = cube.sel(wavelength=wanted, method="nearest").values.astype(np.float32)
    black, white = np.transpose(
        [_percentiles(own, [_BLACK, _WHITE]) for own in np.moveaxis(values, -1, 0)]
    )
    return (values - black) / np.where(white > black, white - black, 1)


def _percentiles(values: np.ndarray, levels: list[int]) -> np.ndarray:
    sample = values.ravel()[:: max(values.size // _SAMPLED_SIDE**2, 1) | 1]
    sample = sample[np.isfinite(sample)]
    return np.percentile(sample, levels) if sample.size else np.zeros(len(levels))
