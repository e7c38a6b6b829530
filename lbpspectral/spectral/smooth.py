"""The default recovery: the smoothest spectrum, corrected toward measured ones.

1. Three broad channels give the smoothest spectrum, after Burns 2020, "Numerical methods for
   smoothest reflectance reconstruction".
2. What that misses on the training set is a metameric black, which a Gaussian process over
   chromaticity and lightness predicts for new colors.
3. Any further channels correct it linearly, by how the training set's remaining errors covary.
4. The sum is brought within [0, 1], with no change that the sensor could see.
"""

import numpy as np

from ..arrays.threads import slices, spread
from ..kernels.recovery import smooth
from ..kernels.recovery.metamer import STIFF
from ..kernels.simd.vectors import padded
from .sensor import Sensor

SCALES = (3.3, 0.8, 2.5)  # Of the kernel: red to green, yellow to blue, and lightness.
NOISE = 1.0  # The variance of a training spectrum of average brightness, against the kernel's 1.
TRUST = 0.5  # Sets of materials differ more than a set's members do, so half the black is added.
LEAST_NOISE = 3e-5  # A grid of bands matches no real sensor more closely.
_CENTERS, _JOB = 96, 2**19
_LEVELS = 9  # Of brightness, each with its own gains.
_ERROR = 0.03  # The usual size of a recovered band's error.
_ROUGHNESS = 0.003  # That of the part that a band shares with no other.
_LARGE_ERROR = 0.2  # So far may a band move for each deviation of a broad channel's noise.


class Smooth:
    """The method, prepared for a sensor and `training`, (sample, band)."""

    default_training = "vhrel+aces"

    def __init__(self, sensor: Sensor, training: np.ndarray, grid: np.ndarray) -> None:
        mixtures = sensor.broad_channels()
        broad = mixtures @ sensor.weights
        white = broad.sum(1)
        steps = np.diff(grid, prepend=grid[0]) / 300
        self._to_shares = mixtures / white[:, None]
        exact_gains = np.linalg.pinv(broad) @ mixtures
        axes = np.linalg.qr(broad.T)[0].T
        noise = sensor.noise if sensor.is_xyz else np.maximum(sensor.noise, LEAST_NOISE)
        leeway = np.linalg.norm(axes @ exact_gains * noise, axis=1)
        self._model = smooth.Model(
            shares=np.column_stack([broad.T / white, steps]).astype(np.float32, "C"),
            centers=np.zeros((0, 3 + smooth.RANK), np.float32),
            blacks=np.zeros((len(grid), smooth.RANK), np.float32),
            weights=padded(sensor.weights),
            gains=padded(exact_gains.T[None]),
            axes=padded(axes),
            softness=np.maximum((leeway / _LARGE_ERROR) ** 2, STIFF),
        )
        self._learn_blacks(sensor.weights, training)
        if len(sensor.weights) > 3:
            self._learn_details(sensor, broad, exact_gains, training, grid)

    def __call__(self, measured: np.ndarray, out: np.ndarray) -> None:
        """Recover finite values, (color, measurement), into `out`, (color, band)."""

        def solve(part: slice) -> None:
            values = measured[part]
            shares = smooth.broad_shares(values, self._to_shares)
            smooth.solve(values, shares, _places(shares), self._model, out[part])

        spread(solve, slices(len(measured), _JOB // out.shape[1]))

    def _errors(self, weights: np.ndarray, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the steps so far miss of some spectra, and those spectra's broad shares."""
        measured = spectra @ weights.T
        found = np.empty_like(spectra)
        self(measured, found)
        return spectra - found, measured @ self._to_shares.T

    def _learn_blacks(self, weights: np.ndarray, training: np.ndarray) -> None:
        # Flat spectra, held almost exactly, keep grays flat.
        grays = np.linspace(0.02, 1, 12)[:, None] ** 2 * np.ones(training.shape[1])
        errors, shares = self._errors(weights, np.vstack([grays, training]))
        brightness = shares.mean(1, keepdims=True).clip(1e-6)
        residuals = errors / brightness
        precision = brightness / brightness[len(grays) :].mean() / NOISE
        precision[: len(grays)] = 1e4 * max(len(training) / 300, 1)

        directions = np.linalg.svd(residuals * np.sqrt(precision), full_matrices=False)[2]
        blacks = directions[: smooth.RANK]
        blacks = np.pad(blacks, ((0, smooth.RANK - len(blacks)), (0, 0)))
        places = _places(shares.T).T
        centers = _spread_out(places, len(grays))
        near = _kernel(places, centers)
        system = (
            near.T @ (near * precision) + _kernel(centers, centers) + 1e-6 * np.eye(len(centers))
        )
        amounts = TRUST * np.linalg.solve(system, near.T @ (residuals * precision) @ blacks.T)
        self._model = self._model._replace(
            centers=np.hstack([centers, amounts]).astype(np.float32, "C"),
            blacks=blacks.T.astype(np.float32, "C"),
        )

    def _learn_details(
        self,
        sensor: Sensor,
        broad: np.ndarray,
        exact_gains: np.ndarray,
        training: np.ndarray,
        grid: np.ndarray,
    ) -> None:
        """The Wiener gains from the measurements' errors to a spectrum's, and how sure they are."""
        weights = sensor.weights
        errors, shares = self._errors(weights, training)
        brightness = shares.mean(1, keepdims=True).clip(1e-6)
        covariance = errors.T @ (errors * brightness) / brightness.sum()
        covariance += _unforeseen(training, grid)
        # Errors that the broad channels would have seen are gone, and their noise is taken in.
        typical = covariance + training.T @ training / len(training)
        response = np.linalg.solve(broad @ typical @ broad.T, broad @ typical).T @ broad
        blind = np.eye(len(grid)) - response
        covariance = blind @ covariance @ blind.T
        noise = np.maximum(sensor.noise, LEAST_NOISE)
        taken_in = response @ exact_gains * noise
        left = np.diag(noise) - weights @ taken_in

        def gains(scale: float) -> np.ndarray:
            of_errors = scale * weights @ covariance @ weights.T + left @ left.T
            with_spectra = scale * covariance @ weights.T - taken_in @ left.T
            found = with_spectra @ np.linalg.pinv(of_errors, 1e-13, hermitian=True)
            found = (np.eye(len(grid)) - exact_gains @ weights) @ found
            return exact_gains + found @ (np.eye(len(weights)) - weights @ exact_gains)

        # The errors' variance grows with brightness, which matters only against real noise.
        usual = (brightness**2).sum() / brightness.sum()
        scales = np.linspace(0, 1, _LEVELS).clip(0.03) ** 2 / usual if sensor.noise.any() else [1]

        exact = self._model.axes[:, : len(grid)]
        sharp = weights / noise[:, None]
        _, strengths, others = np.linalg.svd(sharp - sharp @ exact.T @ exact, full_matrices=False)
        softness = 1 / np.maximum(strengths * _ERROR, 1e-3) ** 2
        is_kept = softness < 10
        self._model = self._model._replace(
            gains=padded(np.array([gains(own).T for own in scales])),
            axes=padded(np.vstack([exact, others[is_kept]])),
            softness=np.append(self._model.softness, softness[is_kept]),
        )


def _unforeseen(training: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The covariance of errors that a training set cannot show.

    A little is broad and a little is each band's own. Where the set was never measured, and so
    holds its end values, much more grows with the distance from those ends.
    """

    def matern(length: float) -> np.ndarray:
        distance = 3**0.5 * abs(grid[:, None] - grid) / length
        return (1 + distance) * np.exp(-distance)

    changes = np.flatnonzero(np.diff(training, axis=1).any(0))
    measured = (grid[changes[0]], grid[changes[-1] + 1]) if len(changes) else (0, 0)
    beyond = np.minimum(abs(grid - grid.clip(*measured)) / 1000, 0.15)
    return (
        _ERROR**2 * matern(200)
        + _ROUGHNESS**2 * np.eye(len(grid))
        + np.outer(beyond, beyond) * matern(60)
    )


def _places(shares: np.ndarray) -> np.ndarray:
    """Where colors, (3, color) as shares of white, lie in the space that the kernel measures."""
    shares = np.maximum(shares, 1e-20)
    brightness = (shares[0] + shares[1] + shares[2]) / 3
    x, y, z = 2 * np.sqrt(shares / brightness)
    return np.stack([SCALES[0] * (x - y), SCALES[1] * (y - z), SCALES[2] * np.sqrt(brightness)])


def _kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return 1 / (1 + ((a[:, None] - b) ** 2).sum(2))


def _spread_out(places: np.ndarray, kept: int) -> np.ndarray:
    """The first places, then each time the one farthest from those chosen.

    The process is fitted on these few centers, so its cost does not grow with the training set.
    """
    chosen, nearness = list(range(kept)), _kernel(places, places[:kept]).max(1)
    while len(chosen) < _CENTERS and nearness.min() < 0.999:
        chosen.append(int(nearness.argmin()))
        nearness = np.maximum(nearness, _kernel(places, places[chosen[-1:]])[:, 0])
    return places[chosen]
