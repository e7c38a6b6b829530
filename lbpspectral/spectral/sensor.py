"""The matrix from bands to a pixel's values, which recovery inverts."""

from dataclasses import dataclass

import numpy as np

from ..kernels.filters.color import convert, mixed
from .cameras import camera
from .illuminants import IlluminantLike, one_curve
from .origin import Origin
from .spaces import CAMERA, Space, adaptation
from .view import integrated_white, white_scaled_response
from .wavelengths import DEFAULT_GRID
from .weights import LARGEST_GAP, missed_share, sampled

_TAIL = 0.01  # The share of a channel's response, at either end, that counts as blind.


@dataclass(frozen=True)
class Sensor:
    """`measure(pixels)` equals `spectra @ weights.T`: a camera's linear values, or else XYZ."""

    space: Space
    matrix: np.ndarray  # From linear values to measurements.
    weights: np.ndarray  # (measurement, band), scaled as by `render` (Eq. 3).
    noise: np.ndarray  # Each measurement's deviation.

    @classmethod
    def of(cls, origin: Origin, grid: np.ndarray) -> "Sensor":
        from scipy.linalg import block_diag

        matrices, weights = zip(*(_under(light, origin, grid) for light in origin.lights))
        matrix = block_diag(*matrices)
        if origin.white is not None:
            matrix /= origin.space.decode(np.array(origin.white))
        noise = np.linalg.norm(matrix * (origin.noise or 0), axis=1)
        return cls(origin.space, matrix, np.vstack(weights), noise)

    @property
    def is_xyz(self) -> bool:
        return self.space != CAMERA and len(self.weights) == 3

    def measure(self, pixels: np.ndarray) -> np.ndarray:
        """(pixel, measurement) in float64, from stored values."""
        if len(self.matrix) > 3:
            linear = self.space.decode(pixels)
            return (
                linear * self.matrix.diagonal() if self.space == CAMERA else linear @ self.matrix.T
            )
        planes = self.space.decode(pixels.T)[None]
        return np.ascontiguousarray(convert(mixed, planes, 3, np.float64, self.matrix.ravel())[0].T)

    def broad_channels(self) -> np.ndarray:
        """(3, measurement): mixtures that see long, middle and short waves, as X, Y and Z do."""
        if self.is_xyz:
            return np.eye(3)
        white = self.weights.sum(1)
        lit = np.flatnonzero(white > 1e-6 * white.max())
        centers = self.weights[lit] @ np.arange(self.weights.shape[1]) / white[lit]
        mixtures = np.zeros((3, len(white)))
        for mixture, group in zip(mixtures, np.array_split(lit[np.argsort(-centers)], 3)):
            mixture[group] = white[group] / np.linalg.norm(white[group])
        return mixtures

    def check_sight(self, grid: np.ndarray) -> None:
        """Refuse a sensor from which most of a spectrum would be a guess."""
        broad = self.broad_channels() @ self.weights
        if np.linalg.cond(broad / broad.sum(1, keepdims=True).clip(1e-12)) > 1e6:
            subject = "illuminant is" if self.is_xyz else "camera and the illuminant are"
            raise ValueError(f"The {subject} too narrow to show three dimensions of color.")
        if self.space != CAMERA:
            return
        low, high = _span(abs(self.weights), grid)
        if high - low < (grid[-1] - grid[0]) / 2:
            raise ValueError(
                f"camera sees only {low:.0f} to {high:.0f} nm under this light, so it is blind to "
                f"most of the bands from {grid[0]:g} to {grid[-1]:g} nm. Pass wavelengths= within "
                "its range."
            )


def default_grid(origin: Origin) -> np.ndarray:
    """400 to 700 nm, continued at the same step as far as a camera needs."""
    if origin.space != CAMERA:
        return DEFAULT_GRID
    lamps = [one_curve(own)["wavelength"].values for own in origin.lights]
    fine, sensitivity = sampled(camera(origin.rendering.camera), DEFAULT_GRID, *lamps)
    if missed_share(DEFAULT_GRID, fine, sensitivity) <= LARGEST_GAP:
        return DEFAULT_GRID
    low, high = _span(abs(sensitivity), fine)
    first, second, *_, last = DEFAULT_GRID
    step = second - first
    return np.arange(min(low // step * step, first), max(high, last) + step, step)


def _span(responses: np.ndarray, grid: np.ndarray) -> tuple[float, float]:
    """The wavelengths beyond which every channel is blind."""
    responses = responses[responses.sum(1) > 0]
    so_far = responses.cumsum(1) / responses.sum(1, keepdims=True)
    return grid[(so_far > _TAIL).argmax(1).min()], grid[(so_far >= 1 - _TAIL).argmax(1).max()]


def _under(
    light: IlluminantLike, origin: Origin, grid: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The matrix from linear values to measurements, and the weights, under one light."""
    space = origin.space
    is_balanced = True if origin.white else origin.rendering.white_balance
    weights = white_scaled_response(one_curve(light), camera(origin.rendering.camera), space, grid)
    white = weights.sum(1)
    if space.balanced:
        target = integrated_white(space) if is_balanced is False else white
        return adaptation(space.white, target) @ space.matrix, weights
    matrix = np.eye(len(white)) if space == CAMERA else space.matrix
    if origin.white:  # Its values become ones, which the matrix need not take to white.
        return np.diag(white / matrix.sum(1)) @ matrix, weights
    return (np.diag(white) @ matrix if is_balanced else matrix), weights
