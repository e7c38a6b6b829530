"""Eq. 5 for colors that have no metamer within Eq. 4's span and [0, 1]."""

import math
from typing import Generic, NamedTuple

import numpy as np
from numba import types

from ...jit import helper
from ...simd import Lanes, Memory, Values, loop, maximum, minimum, returning, vectorized, where
from ...simd.vectors import BLOCK, argmin, combine, copy, dot, inner, overshoot, zeros
from ..difference import chroma, delta_e94, to_lab, tolerances, xyz_step
from .model import BLACKS, LIFT, Model, Span
from .projection import SIZE, Projection, place, project, set_bounds

_SHORTENING = 0.35  # What is left of a step that went too far.


class Search(NamedTuple, Generic[Values]):
    """Points have Eq. 5's six unknowns: XYZ, and the weights of the blacks."""

    reference: Values  # The color to come near to, in CIELAB.
    now: Values  # The best point so far.
    goal: Values  # Where a round leads.
    trial: Values  # A point between the two,
    spectrum: Values  # and its spectrum.
    frame: Values  # (axis, XYZ): one unit of ΔE94 along lightness, chroma and hue.
    misfits: Values  # Minus a spectrum's inner product with each unit training spectrum.


def search(model: Model) -> Search:
    return Search(
        reference=zeros(3),
        now=zeros(SIZE),
        goal=zeros(SIZE),
        trial=zeros(SIZE),
        spectrum=zeros(model.lift.shape[1]),
        frame=zeros(3, 3),
        misfits=zeros(model.units.shape[1]),
    )


@helper
def nearest_color(
    color: np.ndarray,
    penalty: float,
    white: np.ndarray,
    span: Span,
    work: Search,
    projection: Projection,
) -> float:
    """Minimize Eq. 5 over all six unknowns, for a color with no metamer within [0, 1].

    Each round replaces ΔE by the parabola that touches it from above, linearizes CIELAB, and
    takes the GFC term as a pull toward the best-fitting training spectrum. What remains is a
    projection with priced walls.
    """
    _begin(color, white, span, work)
    value = math.inf
    error = 1 + _error(work.now, white, work)
    last_error = last_reached = 0.0
    for _ in range(40):
        _linearize(white, work)
        reach = _pull(span, work) / math.sqrt(error)
        # With the goal as the origin, ΔE and the pull together are the point's squared length.
        _set_walls(reach, span, work, projection)
        project(projection, penalty * error, -1.0)
        _move_goal(projection.point, reach, work)

        share = 1.0
        while True:
            _try(share, span, work)
            reached = _error(work.trial, white, work)
            found = reached + min(penalty, 1e6) * overshoot(work.spectrum) + _misfit(span, work)
            if found < value + 1e-4 or share < 0.01:
                break
            share *= _SHORTENING
        gain = value - found
        if gain > 0:
            _accept(span, work)
            value = found
        is_settled = abs(reached - error) < 0.02 * error or reached < 1e-3
        if is_settled and not gain > 1e-3:
            break
        last_error, error = error, _next_error(error, reached, last_error, last_reached)
        last_reached = reached
    return value


@vectorized
def _begin(color: Memory, white: Memory, span: Span, work: Search) -> None:
    """From the color, clipped to black and white."""
    for axis, value in enumerate(to_lab(color, white)):
        work.reference[axis] = value
        work.now[axis] = minimum(maximum(color[axis], 0), white[axis])
    for axis in BLACKS:
        work.now[axis] = color[0].constant(0)
    combine.emit(span.spectra, work.now, span.optimum)


@returning(types.float64)
def _error(point: Memory, white: Memory, work: Search) -> Lanes:
    return delta_e94(work.reference.scalars(3), to_lab(point, white))


@vectorized
def _linearize(white: Memory, work: Search) -> None:
    """Set the frame, and the goal's XYZ to where ΔE would be 0 if CIELAB were linear."""
    reference, lab = work.reference.scalars(3), to_lab(work.now, white)
    s_c, s_h = tolerances(reference)
    radius = chroma(lab)
    cos, sin = where(radius > 0, lab[1] / radius, 1), where(radius > 0, lab[2] / radius, 0)
    zero, one = radius.constant(0), radius.constant(1)
    steps = [[one, zero, zero], [zero, s_c * cos, s_c * sin], [zero, s_h * sin * -1, s_h * cos]]
    frame = [xyz_step(lab, step, white) for step in steps]

    dl, da, db = (own - wanted for own, wanted in zip(lab, reference))
    hue_weight, chroma_weight = 1 / (s_h * s_h), 1 / (s_c * s_c)
    radial = (da * cos + db * sin) * hue_weight
    radial -= (radius - chroma(reference)) * (hue_weight - chroma_weight)
    residual = [dl, radial * s_c, (db * cos - da * sin) / s_h]
    for channel in range(3):
        along = [step[channel] for step in frame]
        work.goal[channel] = work.now[channel] - inner(residual, along)
        for axis, value in enumerate(along):
            work.frame.row(axis)[channel] = value


def _best_fit(point: Memory, span: Span, work: Search) -> tuple[Lanes, Lanes]:
    """The unit training spectrum with the largest inner product with a point's, and that."""
    weights = [own * -1 for own in point.scalars(SIZE)]
    for start in loop(work.misfits.shape[0], BLOCK):
        work.misfits[start] = inner(span.overlaps.column(range(SIZE), start, BLOCK), weights)
    target = argmin.emit(work.misfits)
    return target, work.misfits[target] * -1


@returning(types.float64)
def _pull(span: Span, work: Search) -> Lanes:
    """Set the goal's blacks, such that 1 − GFC is about |z − goal|² / 2|r|² and a constant.

    Returns |r|.
    """
    target, fit = _best_fit(work.now, span, work)
    length = (dot.emit(span.optimum, span.optimum) + 1e-12).call("sqrt")
    for row in BLACKS:
        now = work.now[row]
        work.goal[row] = now + length * span.overlaps.row(row)[target] - fit * now / length
    return length


@vectorized
def _set_walls(reach: Lanes, span: Span, work: Search, projection: Projection) -> None:
    """0 ≤ r ≤ 1, in coordinates along the frame and `reach` times the blacks, from the goal."""
    place(projection, [reach.constant(0)])
    for start in loop(span.optimum.shape[0], BLOCK):
        spectra = span.spectra.column(range(SIZE), start, BLOCK)
        lift = [spectra[row] for row in LIFT]
        lower = [inner(lift, work.frame.row(axis).scalars(3)) for axis in range(3)]
        lower += [spectra[row] * reach for row in BLACKS]
        lower.append(inner(spectra, work.goal.scalars(SIZE)))
        set_bounds(projection, start, lower, SIZE, 1)


@vectorized
def _move_goal(point: Memory, reach: Lanes, work: Search) -> None:
    """To a point in the coordinates of `_set_walls`."""
    for channel in range(3):
        work.goal[channel] += inner(point.scalars(3), work.frame.column(range(3), channel, 1))
    for row in BLACKS:
        work.goal[row] += reach * point[row]


@vectorized
def _try(share: Lanes, span: Span, work: Search) -> None:
    """Go a share of the way to the goal."""
    now = work.now.load(SIZE)
    work.trial.store(now + share * (work.goal.load(SIZE) - now))
    combine.emit(span.spectra, work.trial, work.spectrum)


@returning(types.float64)
def _misfit(span: Span, work: Search) -> Lanes:
    """1 − GFC of the trial."""
    length = (dot.emit(work.spectrum, work.spectrum) + 1e-300).call("sqrt")
    return 1 - _best_fit(work.trial, span, work)[1] / length


@vectorized
def _accept(span: Span, work: Search) -> None:
    work.now.store(work.trial.load(SIZE))
    copy.emit(work.spectrum, span.optimum)


@returning(types.float64)
def _next_error(assumed: Lanes, reached: Lanes, last_assumed: Lanes, last_reached: Lanes) -> Lanes:
    """The ΔE at which the next parabola touches.

    While the same walls hold, reached² is linear in assumed², so a secant finds where they meet.
    """
    slope = reached * reached - last_reached * last_reached
    slope /= assumed * assumed - last_assumed * last_assumed
    square = maximum(reached * reached - slope * assumed * assumed, 0) / (1 - slope)
    has_secant = (last_assumed > 0) & (slope > 0) & (slope < 1)
    meeting = where(has_secant, square.call("sqrt"), reached)
    return maximum(maximum(minimum(meeting, 10 * reached), 0.1 * reached), 1e-4)
