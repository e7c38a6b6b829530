"""What all steps of the solver share. Last axes are padded."""

from typing import Generic, NamedTuple

import numpy as np

from ...simd import Number, Values
from ...simd.vectors import padded, zeros

LIFT = range(3)  # The rows of a span that give a spectrum its color,
BLACKS = range(3, 6)  # and those that change only its shape.


class Model(NamedTuple, Generic[Values, Number]):
    """What follows from the training set and the light."""

    weights: Values  # (3, band): XYZ of a spectrum.
    white: Values
    lift: Values  # (3, band): from V₀.
    largest_lift: Number  # The squared size beyond which an adaptive basis is ill-conditioned.
    blacks: Values  # (3, band): B.
    units: Values  # (band, training): the training spectra at unit length.
    components: Values  # (rank, band): their principal axes.
    coordinates: Values  # (training, rank): the training spectra on those axes.


class Span(NamedTuple, Generic[Values]):
    """The six spectra that Eq. 4 combines."""

    spectra: Values  # (6, band): the lift, less its part along the blacks, and then the blacks.
    overlaps: Values  # (6, training): spectra @ units.
    optimum: Values  # The best combination that has been found for a color.


def plain_span(model: Model) -> Span:
    """That of V₀."""
    lift = model.lift - model.lift @ model.blacks.T @ model.blacks
    spectra = np.vstack([lift, model.blacks])
    overlaps = spectra[:, : len(model.units)] @ model.units
    return Span(padded(spectra), padded(overlaps), zeros(spectra.shape[1]))
