"""Eq. 5, color by color: an exact metamer if there is one, and else the nearest color."""

import math

import numpy as np

from ...jit import In, Out, helper, kernel
from ...simd.vectors import combine, dot, mix, overshoot, prefetch_row, store_clipped
from ..metamer import Bounding, bound_metamer
from .basis import invert, main_axes, update_gram
from .metamers import bounded_metamer, free_metamer
from .model import Model, Work
from .nearest import nearest_color

PENALTY = 100.0  # β and γ; α and δ are 1.
VISIBLE = 1.0  # A color difference, in ΔE94.
_AHEAD = 4  # Colors that are asked for before their turn, since they lie anywhere.


@kernel
def solve(
    xyz: In,
    order: In,
    groups: In,
    selections: In,
    model: Model,
    work: Work,
    plain: Work,
    bounding: Bounding,
    out: Out,
) -> None:
    """Recover the colors that `order` lists. `groups` goes with it, and comes in runs."""
    group = -1
    for position in range(len(order)):
        index, later = order[position], order[min(position + _AHEAD, len(order) - 1)]
        prefetch_row(xyz, later)
        prefetch_row(out, later)
        if groups[position] != group:
            group = groups[position]
            _adapt(selections[group], model, work)
        color, spectrum = xyz[index], work.spectra[0]
        if color[0] == color[1] == color[2] == 0:
            mix(0.0, model.lift[0], 0.0, model.lift[0], spectrum)
        elif not free_metamer(color, model, work):
            # A basis from few spectra can miss a color by far. It is then no better conditioned
            # than one that is too large, and V₀ gets its turn.
            value = _minimize(color, model, work, bounding)
            if value > VISIBLE and _minimize(color, model, plain, bounding) < value - VISIBLE:
                spectrum = plain.spectra[0]
        store_clipped(spectrum, out[index])


@helper
def _minimize(color: np.ndarray, model: Model, work: Work, bounding: Bounding) -> float:
    """Leave the optimum in `work.spectra[0]`. Returns its objective, or 0 for an exact metamer."""
    spectrum = work.spectra[0]
    value = 0.0
    if not bounded_metamer(color, math.inf, model, work):
        value = nearest_color(color, PENALTY, model, work)
    else:
        price = PENALTY * math.sqrt(dot(spectrum, spectrum))
        if price < 30:  # So near black, a better shape can be worth a penalty.
            bounded_metamer(color, price, model, work)
    # The penalties are finite, so the optimum can lie a little outside [0, 1]. Clipping would
    # change its color; move to its nearest metamer inside, if it has one.
    if overshoot(spectrum) > 1e-7 and not bound_metamer(spectrum, bounding):
        value = nearest_color(color, math.inf, model, work)
    return value


@helper
def _adapt(selection: np.ndarray, model: Model, work: Work) -> None:
    """Fill the span's first half from V₁, or from V₀ where V₁ is missing or ill-conditioned."""
    basis, colors, inverse = work.spectra[:3], work.vectors[:3], work.vectors[3:6]
    size = math.inf
    update_gram(selection, work.held, model.coordinates, work.gram)
    if main_axes(work.gram, work.rest, work.iteration):
        for i in range(3):
            combine(model.components, work.iteration[i], basis[i])
            for j in range(3):
                colors[i, j] = dot(basis[i], model.weights[j])
        invert(colors, inverse)
        size = 0.0
        for i in range(3):
            combine(basis, inverse[i], work.span[i])
            size += dot(work.span[i], work.span[i])
    for i in range(3):
        lift = work.span[i]
        if not size <= model.largest_lift:
            mix(1.0, model.lift[i], 0.0, model.lift[i], lift)
        for j in range(3):
            mix(1.0, lift, -dot(lift, model.blacks[j]), model.blacks[j], lift)
        combine(model.units, lift, work.overlaps[i])
