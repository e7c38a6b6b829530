"""The arrays that the solver reads, and those that it works in."""

from typing import NamedTuple

import numpy as np

from ...simd.vectors import BLOCK, padded, zeros
from . import projection


class Model(NamedTuple):
    """What follows from the training set and the light. Last axes are padded."""

    weights: np.ndarray  # (3, band): XYZ of a spectrum.
    white: np.ndarray
    axes: np.ndarray  # (3, band): an orthonormal basis of the weights.
    lift: np.ndarray  # (3, band): from V₀.
    largest_lift: float  # The squared size beyond which an adaptive basis is ill-conditioned.
    blacks: np.ndarray  # (3, band): B.
    units: np.ndarray  # (band, training): the training spectra at unit length.
    components: np.ndarray  # (rank, band): their principal axes.
    coordinates: np.ndarray  # (training, rank): the training spectra on those axes.


class Work(NamedTuple):
    span: np.ndarray  # (6, band): lift, then blacks.
    overlaps: np.ndarray  # (6, training): span @ units.
    targets: np.ndarray  # (1, training): the units along one color's part outside the blacks.
    scores: np.ndarray  # (2, training)
    spectra: np.ndarray  # (4, band)
    walls: np.ndarray  # (7, 2 band): the lower bounds, then the upper.
    slack: np.ndarray
    vectors: np.ndarray  # (8, 8)
    gram: np.ndarray  # Of the spectra that `held` selects.
    rest: np.ndarray
    iteration: np.ndarray
    projection: np.ndarray
    held: np.ndarray


def workspace(model: Model) -> Work:
    """Room for one thread, with the span of V₀."""
    bands, training = model.lift.shape[1], model.units.shape[1]
    rank, width = len(model.components), model.coordinates.shape[1]
    span = np.vstack([model.lift - model.lift @ model.blacks.T @ model.blacks, model.blacks])
    return Work(
        span=padded(span),
        overlaps=padded(span[:, : len(model.units)] @ model.units),
        targets=zeros(1, training),
        scores=zeros(2, training),
        spectra=zeros(4, bands),
        walls=zeros(7, 2 * bands),
        slack=zeros(2 * bands),
        vectors=zeros(8, 8),
        gram=zeros(rank, width),
        rest=zeros(rank, width),
        iteration=zeros(4, width),
        projection=zeros(*projection.WORK_SHAPE),
        held=np.zeros(training // BLOCK, np.uint32),
    )
