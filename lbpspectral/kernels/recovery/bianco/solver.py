"""Eq. 5, color by color: an exact metamer if there is one, and else the nearest color."""

import math
from typing import NamedTuple

import numpy as np

from ...jit import In, Out, kernel, pasted
from ...simd.vectors import dot, overshoot, prefetch_row, store_clipped, zeros
from ..metamer import STIFF, Bounding, bound_metamer, bounding
from .basis import Basis, adapt, basis
from .metamers import Targets, bounded_metamer, free_metamer, targets
from .model import Model, Span, plain_span
from .nearest import Search, nearest_color, search
from .projection import Projection, projection

PENALTY = 100.0  # β and γ; α and δ are 1.
VISIBLE = 1.0  # A color difference, in ΔE94.
_AHEAD = 4  # Colors that are asked for before their turn, since they lie anywhere.


class Work(NamedTuple):
    """One thread's room."""

    spans: tuple[Span, Span]  # That of the adaptive basis V₁, and that of V₀.
    basis: Basis
    targets: Targets
    search: Search
    projection: Projection
    bounding: Bounding
    black: np.ndarray


def workspace(model: Model, axes: np.ndarray) -> Work:
    """`axes` is an orthonormal basis of the model's weights."""
    bands = model.lift.shape[1]
    return Work(
        (plain_span(model), plain_span(model)),
        basis(model),
        targets(model),
        search(model),
        projection(2 * bands),
        bounding(axes, np.full(len(axes), STIFF)),
        zeros(bands),
    )


@kernel
def solve(
    xyz: In, order: In, groups: In, selections: In, model: Model, work: Work, out: Out
) -> None:
    """Recover the colors that `order` lists. `groups` goes with it, and comes in runs."""
    adapted = work.spans[0]
    group = -1
    for position in range(len(order)):
        later = order[min(position + _AHEAD, len(order) - 1)]
        prefetch_row(xyz, later)
        prefetch_row(out, later)
        if groups[position] != group:
            group = groups[position]
            adapt(selections[group], model, work.basis, adapted)
        color = xyz[order[position]]
        spectrum = adapted.optimum
        if color[0] == color[1] == color[2] == 0:
            spectrum = work.black
        elif not free_metamer(color, adapted, work.targets):
            # A basis from few spectra can miss a color by far. It is then no better conditioned
            # than one that is too large, and V₀ gets its turn.
            least = math.inf
            for span in work.spans:
                value = _minimize(color, model.white, span, work)
                if value < least - VISIBLE:
                    least = value
                    spectrum = span.optimum
                if not value > VISIBLE:
                    break
        store_clipped(spectrum, out[order[position]])


@pasted
def _minimize(color: np.ndarray, white: np.ndarray, span: Span, work: Work) -> float:
    """Find the span's optimum. Returns its objective, or 0 for an exact metamer."""
    value = 0.0
    if not bounded_metamer(color, math.inf, span, work.targets, work.projection):
        value = nearest_color(color, PENALTY, white, span, work.search, work.projection)
    else:
        price = PENALTY * math.sqrt(dot(span.optimum, span.optimum))
        if price < 30:  # So near black, a better shape can be worth a penalty.
            bounded_metamer(color, price, span, work.targets, work.projection)
    # The penalties are finite, so the optimum can lie a little outside [0, 1]. Clipping would
    # change its color; move to its nearest metamer inside, if it has one.
    if overshoot(span.optimum) > 1e-7 and not bound_metamer(span.optimum, work.bounding):
        value = nearest_color(color, math.inf, white, span, work.search, work.projection)
    return value
