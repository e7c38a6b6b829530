"""The nearest spectrum within [0, 1] that a sensor cannot tell from a given one."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Generic, NamedTuple

import numpy as np
from numba import types

from ..jit import helper
from ..simd import Lanes, Memory, Values, Variable, loop, maximum, returning, vectorized, where
from ..simd.vectors import clip, combine, dot, mix, zeros

STIFF = 1e-10  # The softness of an exact value. It is not 0, so an impossible one has an answer.
_LANES = 8


class Bounding(NamedTuple, Generic[Values]):
    """What a sensor sees of a spectrum, and one thread's room to keep that while bounding it."""

    axes: Values  # (axis, padded band), orthonormal.
    softness: Values  # How far each coordinate may give way, for a unit of force.
    goal: Values  # The coordinates to keep.
    gap: Values  # How far those of the clipped spectrum fall short.
    multipliers: Values
    gradient: Values  # Of the dual, like the next.
    hessian: Values
    step: Values  # Of the multipliers,
    shift: Values  # and what it adds to the spectrum.


def bounding(axes: np.ndarray, softness: np.ndarray) -> Bounding:
    count, bands = axes.shape
    return Bounding(
        axes,
        softness,
        goal=np.zeros(count),
        gap=np.zeros(count),
        multipliers=np.zeros(count),
        gradient=np.zeros(count),
        step=np.zeros(count),
        hessian=np.zeros((count, count)),
        shift=zeros(bands),
    )


@helper
def bound_metamer(spectrum: np.ndarray, work: Bounding) -> bool:
    """Shift `spectrum` so that clipping it restores its coordinates on the axes; tell if it does.

    The nearest such spectrum is clip(spectrum + λ axes), and the multipliers λ maximize a concave,
    piecewise quadratic dual: Newton's method with an exact line search ends in a few steps.
    """
    _begin(spectrum, work)
    for _ in range(60):
        if not _differentiate(spectrum, work) > 1e-16:
            break
        _newton_step(work)
        start = _inner(work.gradient, work.step)
        low, high, length = 0.0, 1.0, 1.0
        for _ in range(50):  # To where the slope has nearly vanished; at most the full step.
            slope = _slope(spectrum, length, work)
            if abs(slope) < 0.05 * start or (slope > 0 and length == 1):
                break
            low, high = (length, high) if slope > 0 else (low, length)
            length += slope / _curvature(spectrum, length, work)
            if not low < length < high:
                length = math.sqrt(low * high) if low > 0 else high / 16
        _advance(spectrum, length, work)
    return _inner(work.gap, work.gap) < 1e-12


def _sum(count: Lanes, term: Callable[[Lanes], Lanes], lanes: int = 1) -> Lanes:
    """Of `term(start)`, which gives so many lanes, up to `count`."""
    total = Variable(count.constant([0] * lanes, np.float64))
    for start in loop(count, lanes):
        total.value += term(start)
    return total.value.reduce() if lanes > 1 else total.value


@returning(types.float64)
def _inner(first: Memory, second: Memory) -> Lanes:
    return _sum(first.shape[0], lambda i: first[i] * second[i])


@vectorized
def _begin(spectrum: Memory, work: Bounding) -> None:
    for i in loop(work.axes.shape[0]):
        work.goal[i] = dot.emit(work.axes.row(i), spectrum)
        work.multipliers[i] = i.constant(0)


@returning(types.float64)
def _differentiate(spectrum: Memory, work: Bounding) -> Lanes:
    """Set the gradient and the Hessian's lower triangle. Returns the gradient's squared length."""
    count, bands = work.axes.shape

    def seen(axis: Memory, start: Lanes) -> Lanes:
        return (axis + start).load(_LANES) * clip((spectrum + start).load(_LANES))

    def shared(first: Memory, second: Memory, start: Lanes) -> Lanes:
        product = (first + start).load(_LANES) * (second + start).load(_LANES)
        return _if_free((spectrum + start).load(_LANES), product)

    for i in loop(count):
        axis = work.axes.row(i)
        work.gap[i] = work.goal[i] - _sum(bands, partial(seen, axis), _LANES)
        work.gradient[i] = work.gap[i] - work.softness[i] * work.multipliers[i]
        for j in loop(i + 1):
            work.hessian.row(i)[j] = _sum(bands, partial(shared, axis, work.axes.row(j)), _LANES)
    return _inner.emit(work.gradient, work.gradient)


def _if_free(spectrum: Lanes, values: Lanes) -> Lanes:
    """0 for the bands that are clipped."""
    return where(spectrum == clip(spectrum), values, 0)


@vectorized
def _newton_step(work: Bounding) -> None:
    """Solve by elimination, in the lower triangle. It may be singular but for the softness."""
    step, row_of = work.step, work.hessian.row
    count = step.shape[0]

    def after(pivot: Lanes, stop: Lanes) -> Iterator[Lanes]:
        for offset in loop(stop - pivot - 1):
            yield pivot + 1 + offset

    for i in loop(count):
        step[i] = work.gradient[i]
    for pivot in loop(count):
        size = maximum(row_of(pivot)[pivot] + work.softness[pivot], work.softness[pivot])
        row_of(pivot)[pivot] = size
        for row in after(pivot, count):
            factor = row_of(row)[pivot] / size
            step[row] -= factor * step[pivot]
            for column in after(pivot, row + 1):
                row_of(row)[column] -= factor * row_of(column)[pivot]
    for turn in loop(count):
        pivot = count - 1 - turn
        for row in after(pivot, count):
            step[pivot] -= row_of(row)[pivot] * step[row]
        step[pivot] /= row_of(pivot)[pivot]
    combine.emit(work.axes, step, work.shift)


@returning(types.float64)
def _slope(spectrum: Memory, length: Lanes, work: Bounding) -> Lanes:
    """Of the dual, `length` steps on."""

    def wanted(i: Lanes) -> Lanes:
        force = work.multipliers[i] + length * work.step[i]
        return (work.goal[i] - work.softness[i] * force) * work.step[i]

    def seen(start: Lanes) -> Lanes:
        shift = (work.shift + start).load(_LANES)
        return shift * clip(shift.multiply_add(length, (spectrum + start).load(_LANES)))

    return _sum(work.step.shape[0], wanted) - _sum(spectrum.shape[0], seen, _LANES)


@returning(types.float64)
def _curvature(spectrum: Memory, length: Lanes, work: Bounding) -> Lanes:
    """How fast `_slope` falls."""

    def free(start: Lanes) -> Lanes:
        shift = (work.shift + start).load(_LANES)
        return _if_free(shift.multiply_add(length, (spectrum + start).load(_LANES)), shift * shift)

    soft = _sum(work.step.shape[0], lambda i: work.softness[i] * work.step[i] * work.step[i])
    return soft + _sum(spectrum.shape[0], free, _LANES)


@vectorized
def _advance(spectrum: Memory, length: Lanes, work: Bounding) -> None:
    mix.emit(1, spectrum, length, work.shift, spectrum)
    for i in loop(work.step.shape[0]):
        work.multipliers[i] += length * work.step[i]
