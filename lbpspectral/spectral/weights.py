"""The color formation equation (Eq. 2) as one weight for each band and channel."""

import numpy as np
import xarray as xr

from .curves import resample

LARGEST_GAP = 0.1  # The share of a channel that may lie beyond the ends of a spectrum.


def weights(light: xr.DataArray, camera: xr.DataArray, grid: np.ndarray) -> np.ndarray:
    """(channel, band), such that `weights @ reflectance` is what the camera sees.

    The integral runs over every wavelength that any of the three curves has, so that a lamp's
    lines count however coarse the reflectance is. The reflectance is linear between its bands
    and constant beyond them.
    """
    lamp = light.coords.variables["wavelength"].values
    fine, sensitivity = sampled(camera, lamp, grid)
    response = sensitivity * resample(light, fine)
    if not response.sum(1).max() > 0:
        raise ValueError(f"The illuminant has no power from {fine[0]:g} to {fine[-1]:g} nm.")
    check_coverage("The spectra", grid, fine, sensitivity)
    check_coverage("The illuminant's values", lamp, fine, response.sum(0, keepdims=True))

    position = np.interp(fine, grid, np.arange(len(grid)))
    lower = np.minimum(position.astype(int), len(grid) - 2)
    bands, shares = np.stack([lower, lower + 1]), np.stack([lower + 1 - position, position - lower])
    return np.array(
        [np.bincount(bands.ravel(), (row * shares).ravel(), len(grid)) for row in response]
    )


def sampled(camera: xr.DataArray, *grids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The camera's wavelengths and those of `grids` among them, and each one's part of its
    (channel, wavelength) sensitivity."""
    own = camera.coords.variables["wavelength"].values
    fine = np.unique(np.concatenate([own, *grids]))
    fine = fine[(fine >= own[0]) & (fine <= own[-1])]
    edges = np.concatenate([fine[:1], (fine[1:] + fine[:-1]) / 2, fine[-1:]])
    return fine, resample(camera.transpose(), fine) * np.diff(edges)


def missed_share(grid: np.ndarray, fine: np.ndarray, response: np.ndarray) -> float:
    """The most that any channel has beyond the ends of `grid`."""
    outside = (fine < grid[0]) | (fine > grid[-1])
    return float((abs(response[:, outside]).sum(1) / abs(response).sum(1)).max())


def check_coverage(subject: str, grid: np.ndarray, fine: np.ndarray, response: np.ndarray) -> None:
    missed = missed_share(grid, fine, response)
    if missed > LARGEST_GAP:
        raise ValueError(
            f"{subject} cover wavelengths from {grid[0]:g} to {grid[-1]:g} nm, and so miss "
            f"{missed:.0%} of the camera's response; at most {LARGEST_GAP:.0%} may be missing. "
            "Use curves whose ranges match."
        )
