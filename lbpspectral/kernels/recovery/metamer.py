"""The nearest spectrum within [0, 1] that a sensor cannot tell from a given one."""

from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..simd import Lanes, Memory, Variable, loop, vectorized, where
from ..simd.vectors import clip, combine, dot, mix, zeros

STIFF = 1e-10  # The softness of an exact value. It is not 0, so an impossible one has an answer.


class Bounding(NamedTuple):
    """What a sensor sees of a spectrum, and one thread's room to keep that while bounding it."""

    axes: np.ndarray  # (axis, padded band), orthonormal.
    softness: np.ndarray  # How far each coordinate may give way, for a unit of force.
    goal: np.ndarray
    seen: np.ndarray
    multipliers: np.ndarray
    gradient: np.ndarray
    step: np.ndarray
    hessian: np.ndarray
    shift: np.ndarray
    line: np.ndarray


def bounding(axes: np.ndarray, softness: np.ndarray) -> Bounding:
    count, bands = axes.shape
    return Bounding(
        axes,
        softness,
        goal=np.zeros(count),
        seen=np.zeros(count),
        multipliers=np.zeros(count),
        gradient=np.zeros(count),
        step=np.zeros(count),
        hessian=np.zeros((count, count)),
        shift=zeros(bands),
        line=np.zeros(2),
    )


@helper
def bound_metamer(spectrum: np.ndarray, work: Bounding) -> bool:
    """Shift `spectrum` so that clipping it restores its coordinates on the axes; tell if it does.

    The nearest such spectrum is clip(spectrum + λ axes), and the multipliers λ maximize a concave,
    piecewise quadratic dual: Newton's method with an exact line search ends in a few steps.
    """
    count = len(work.axes)
    for i in range(count):
        work.goal[i] = dot(work.axes[i], spectrum)
        work.multipliers[i] = 0.0
    miss = 0.0
    for _ in range(60):
        _moments(spectrum, work.axes, work.seen, work.hessian)
        steepness = miss = 0.0
        for i in range(count):
            gap = work.goal[i] - work.seen[i]
            work.gradient[i] = gap - work.softness[i] * work.multipliers[i]
            steepness += work.gradient[i] ** 2
            miss += gap**2
        if not steepness > 1e-16:
            break
        _newton_step(work.hessian, work.softness, work.gradient, work.step)
        combine(work.axes, work.step, work.shift)
        slope = seen = soft = 0.0
        for i in range(count):
            slope += work.gradient[i] * work.step[i]
            seen += work.seen[i] * work.step[i]
            soft += work.softness[i] * work.step[i] ** 2
        length = _line_search(spectrum, work.shift, slope + seen, slope, soft, work.line)
        mix(1.0, spectrum, length, work.shift, spectrum)
        for i in range(count):
            work.multipliers[i] += length * work.step[i]
    return miss < 1e-12


@helper
def _newton_step(
    hessian: np.ndarray, softness: np.ndarray, gradient: np.ndarray, step: np.ndarray
) -> None:
    """Solve by elimination, in the lower triangle. It may be singular but for the softness."""
    count = len(step)
    for i in range(count):
        step[i] = gradient[i]
    for pivot in range(count):
        size = max(hessian[pivot, pivot] + softness[pivot], softness[pivot])
        hessian[pivot, pivot] = size
        for row in range(pivot + 1, count):
            factor = hessian[row, pivot] / size
            step[row] -= factor * step[pivot]
            for column in range(pivot + 1, row + 1):
                hessian[row, column] -= factor * hessian[column, pivot]
    for pivot in range(count - 1, -1, -1):
        for row in range(pivot + 1, count):
            step[pivot] -= hessian[row, pivot] * step[row]
        step[pivot] /= hessian[pivot, pivot]


@helper
def _line_search(
    spectrum: np.ndarray, shift: np.ndarray, goal: float, start: float, soft: float, out: np.ndarray
) -> float:
    """Where the dual's slope, `start` at length 0, has nearly vanished; at most the full step."""
    low, high, length = 0.0, 1.0, 1.0
    for _ in range(50):
        _along(spectrum, shift, length, out)
        slope = goal - out[0] - soft * length
        if abs(slope) < 0.05 * start or (slope > 0 and length == 1):
            break
        low, high = (length, high) if slope > 0 else (low, length)
        length += slope / (out[1] + soft)
        if not low < length < high:
            length = np.sqrt(low * high) if low > 0 else high / 16
    return length


@vectorized
def _moments(spectrum: Memory, axes: Memory, seen: Memory, gram: Memory) -> None:
    """The clipped spectrum's coordinates, and the lower triangle of the free bands' Gram matrix."""
    count, length = axes.shape
    zeros = length.constant([0] * 8, np.float64)
    for i in loop(count):
        total = Variable(zeros)
        for start in loop(length, 8):
            axis = (axes + length * i + start).load(8)
            total.value = axis.multiply_add(clip((spectrum + start).load(8)), total.value)
        seen[i] = total.value.reduce()
        for j in loop(i + 1):
            total.value = zeros
            for start in loop(length, 8):
                values = (spectrum + start).load(8)
                free = where(values == clip(values), (axes + length * i + start).load(8), 0)
                total.value = free.multiply_add((axes + length * j + start).load(8), total.value)
            gram[count * i + j] = total.value.reduce()


@vectorized
def _along(spectrum: Memory, shift: Memory, length: Lanes, out: Memory) -> None:
    """`shift · clip(spectrum + length shift)`, and its derivative."""
    value, derivative = (Variable(length.constant([0] * 8)) for _ in range(2))
    for start in loop(spectrum.shape[0], 8):
        step = (shift + start).load(8)
        moved = step.multiply_add(length, (spectrum + start).load(8))
        value.value += step * clip(moved)
        derivative.value += where(moved == clip(moved), step * step, 0)
    out[0], out[1] = value.value.reduce(), derivative.value.reduce()
