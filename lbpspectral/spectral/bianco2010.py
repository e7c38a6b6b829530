"""Adaptive estimation with metameric shape correction (Bianco 2010; Bianco et al. 2013, §3.1)."""

import numpy as np

from ..arrays.threads import slices, spread
from ..kernels.recovery.bianco import solver
from ..kernels.recovery.bianco.basis import exact_coordinates
from ..kernels.recovery.bianco.model import Model
from ..kernels.recovery.bianco.selection import select
from ..kernels.recovery.palette import distinct
from ..kernels.simd.vectors import BLOCK, padded, zeros
from .sensor import Sensor

THRESHOLD = 0.8  # On the min-max normalized likelihood.
CONDITION = 10.0  # How many times more than V₀ an adaptive basis may amplify a color.
_JOB = 2**20  # Colors times bands.


class Bianco2010:
    """The method, prepared for a sensor of XYZ and `training`, (sample, band)."""

    default_training = "vhrel"

    def __init__(self, sensor: Sensor, training: np.ndarray, grid: np.ndarray) -> None:
        if not sensor.is_xyz:
            raise ValueError(
                "bianco2010 is defined on XYZ under one light. For a camera's raw values or "
                'several lights use method="smooth", or pass a 3×3 matrix to XYZ as space=.'
            )
        weights = sensor.weights
        components = np.linalg.svd(training, full_matrices=False)[2]
        lift = np.linalg.solve(components[:3] @ weights.T, components[:3])  # XYZ to V₀'s span.
        residuals = training - training @ weights.T @ lift
        _, strengths, blacks = np.linalg.svd(residuals, full_matrices=False)
        if len(strengths) < 3 or strengths[2] < 1e-9 * np.linalg.norm(training):
            raise ValueError("training spans fewer than the 6 dimensions that bianco2010 needs.")
        units = training / np.linalg.norm(training, axis=1, keepdims=True)
        spare = -len(training) % BLOCK
        self._likelihoods = padded(np.pad(lift @ units.T, ((0, 0), (0, spare)), "edge"))
        self._axes = padded(np.linalg.qr(weights.T)[0].T)
        self._model = Model(
            weights=padded(weights),
            white=weights.sum(1),
            lift=padded(lift),
            largest_lift=float(CONDITION**2 * (lift**2).sum()),
            blacks=padded(blacks[:3]),
            units=padded(units.T),
            components=padded(components),
            coordinates=padded(exact_coordinates(training @ components.T)),
        )

    def __call__(self, xyz: np.ndarray, out: np.ndarray) -> None:
        """Recover finite colors, (color, 3), into `out`, (color, band)."""
        row = zeros(self._likelihoods.shape[1])
        selected = np.empty((len(xyz), len(row) // BLOCK), np.uint32)
        select(xyz, self._likelihoods, THRESHOLD, row, selected)
        # An adaptive basis depends only on the selection, so it is derived once a group.
        selections, groups = distinct(selected)
        places = np.argsort(np.lexsort(selections.T)).astype(np.min_scalar_type(len(selections)))
        order = np.argsort(places[groups], kind="stable")

        def solve(part: slice) -> None:
            work = solver.workspace(self._model, self._axes)
            solver.solve(xyz, order[part], groups[order[part]], selections, self._model, work, out)

        spread(solve, slices(len(xyz), _JOB // max(out.shape[1], 64)))
