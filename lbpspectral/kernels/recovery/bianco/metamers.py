"""The metamer within Eq. 4's span that best fits a training spectrum.

The metamers and their multiples span four dimensions: the color's lift, and the three blacks. A
training spectrum's best GFC is the length of its projection on those.
"""

import math
from typing import Generic, NamedTuple

import numpy as np
from numba import types

from ...jit import helper
from ...simd import Lanes, Memory, Values, loop, maximum, returning, vectorized, where
from ...simd.vectors import BLOCK, argmin, combine, dot, inner, overshoot, zeros
from .model import BLACKS, LIFT, Model, Span
from .projection import SIZE, Projection, place, project, set_bounds

_DIMENSIONS = 4
_LEAST_FIT = 1e-6


class Targets(NamedTuple, Generic[Values]):
    """The training spectra, as seen from one color."""

    base: Values  # The color's lift.
    along: Values  # Each one's part along that.
    limits: Values  # Minus the square of the best GFC that each one can still give.


def targets(model: Model) -> Targets:
    count = model.units.shape[1]
    return Targets(zeros(model.lift.shape[1]), zeros(count), zeros(count))


@returning(types.boolean)
def free_metamer(color: Memory, span: Span, targets: Targets) -> Lanes:
    """Find the metamer with the largest GFC, and tell if it lies within [0, 1].

    ΔE94 is a norm and far outweighs the GFC term, so such a metamer is Eq. 5's optimum.
    """
    length = _rank.emit(color, span, targets)
    point = _projected(span, targets, argmin.emit(targets.limits), 1)
    _assemble(point, length, span, targets)
    return (point[0] > 0) & (overshoot.emit(span.optimum) == 0)


@helper
def bounded_metamer(
    color: np.ndarray, price: float, span: Span, targets: Targets, projection: Projection
) -> bool:
    """Find the metamer within [0, 1] with the largest GFC, and tell if there is one.

    The bounds cut a cone out of the metamers' multiples. The training spectra are projected on it
    from the highest limit down, until none can win. `price` is the penalty for leaving [0, 1],
    for a spectrum scaled to unit length.
    """
    length = _rank(color, span, targets)
    best = _LEAST_FIT
    while True:
        target = argmin(targets.limits)
        if not -targets.limits[target] > best:
            return best > _LEAST_FIT
        if best == _LEAST_FIT or price < math.inf:  # A finite price turns walls around.
            _set_walls(length, span, targets, projection)
        _aim(target, span, targets, projection)
        project(projection, price, best)
        fit = _fit(projection.point)
        if fit > best:
            best = fit
            _keep(projection.point, length, span, targets)
        elif best == _LEAST_FIT:
            return False
        if price == math.inf:
            _tighten(target, projection.point, span, targets)
        targets.limits[target] = 0.0


def _projected(span: Span, targets: Targets, first: Lanes, count: int) -> list[Lanes]:
    """The four coordinates of so many training spectra."""
    return [(targets.along + first).load(count), *span.overlaps.column(BLACKS, first, count)]


@returning(types.float64)
def _rank(color: Memory, span: Span, targets: Targets) -> Lanes:
    """Fill `targets`, bounds aside. Returns the length of the base."""
    combine.emit(span.spectra, color, targets.base)
    length = dot.emit(targets.base, targets.base).call("sqrt")
    weights = [color[row] / length for row in LIFT]
    for start in loop(targets.limits.shape[0], BLOCK):
        targets.along[start] = inner(span.overlaps.column(LIFT, start, BLOCK), weights)
        point = _projected(span, targets, start, BLOCK)
        targets.limits[start] = where(point[0] > 0, inner(point, point) * -1, 0)
    return length


def _assemble(point: list[Lanes], length: Lanes, span: Span, targets: Targets) -> None:
    """Make the optimum the metamer of which `point` is a multiple."""
    along, *weights = point
    for start in loop(span.optimum.shape[0], BLOCK):
        black = inner(span.spectra.column(BLACKS, start, BLOCK), weights)
        span.optimum[start] = black.multiply_add(length / along, (targets.base + start).load(BLOCK))


@vectorized
def _keep(point: Memory, length: Lanes, span: Span, targets: Targets) -> None:
    _assemble(point.scalars(_DIMENSIONS), length, span, targets)


@vectorized
def _aim(target: Lanes, span: Span, targets: Targets, projection: Projection) -> None:
    place(projection, _projected(span, targets, target, 1))


@returning(types.float64)
def _fit(point: Memory) -> Lanes:
    """The squared GFC at the end of a projection; 0 if that is no positive multiple."""
    coordinates = point.scalars(_DIMENSIONS)
    return where(coordinates[0] > 0, inner(coordinates, coordinates), 0)


@vectorized
def _tighten(target: Lanes, point: Memory, span: Span, targets: Targets) -> None:
    """A target's move to `point` is the normal of a plane that has the whole cone behind it.

    Take from each limit the part of its spectrum that lies in front of that plane.
    """
    ends = zip(_projected(span, targets, target, 1), point.scalars(_DIMENSIONS))
    normal = [before - after for before, after in ends]
    moved = inner(normal, normal)
    scale = where(moved > 1e-20, 1 / moved, 0)
    for start in loop(targets.limits.shape[0], BLOCK):
        others = _projected(span, targets, start, BLOCK)
        front = maximum(inner(others, normal), 0)
        limit = front * front * scale - inner(others, others)
        targets.limits[start] = maximum(limit, (targets.limits + start).load(BLOCK))


@vectorized
def _set_walls(length: Lanes, span: Span, targets: Targets, projection: Projection) -> None:
    """0 ≤ r ≤ 1 for r = base + z @ blacks, in coordinates (s, s z / length)."""
    for start in loop(targets.base.shape[0], BLOCK):
        base = (targets.base + start).load(BLOCK) * (1 / length)
        unused = [base.constant(0)] * (SIZE + 1 - _DIMENSIONS)
        lower = [base, *span.spectra.column(BLACKS, start, BLOCK), *unused]
        set_bounds(projection, start, lower, 0, 1 / length)
