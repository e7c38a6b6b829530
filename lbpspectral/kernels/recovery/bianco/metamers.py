"""The metamer within Eq. 4's span that best fits a training spectrum."""

import math

import numpy as np

from ...jit import helper, inlined
from ...simd import Lanes, Memory, loop, maximum, vectorized, where
from ...simd.vectors import BLOCK, argmin, combine, dot, mix, overshoot
from .model import Model, Work
from .projection import project


@inlined
def _rank_targets(color: np.ndarray, work: Work) -> float:
    """Find the color's part outside the blacks and each training spectrum's limit of GFC.

    The metamers and their multiples span four dimensions, and a training spectrum's best GFC is
    the length of its projection on those. Returns the length of that part.
    """
    base, x = work.spectra[1], work.vectors[0]
    combine(work.span[:3], color, base)
    length = math.sqrt(dot(base, base))
    for i in range(3):
        x[i] = color[i] / length
    _limits(x, work.overlaps, work.targets, work.scores[0])
    return length


@inlined
def _aim(target: int, work: Work, x: np.ndarray) -> None:
    """Set `x` to a training spectrum's projection on the metamers and their multiples."""
    x[0], x[4], x[5], x[6] = work.targets[0, target], 0.0, 0.0, 1.0
    for i in range(3):
        x[1 + i] = work.overlaps[3 + i, target]


@inlined
def free_metamer(color: np.ndarray, model: Model, work: Work) -> bool:
    """Find the metamer with the largest GFC, and tell if it lies within [0, 1].

    ΔE94 is a norm and far outweighs the GFC term, so such a metamer is Eq. 5's optimum.
    """
    length, x = _rank_targets(color, work), work.vectors[0]
    _aim(argmin(work.scores[0]), work, x)
    _assemble(work.spectra[1], length, x, model, work.spectra[0])
    return x[0] > 0 and overshoot(work.spectra[0]) == 0


@helper
def bounded_metamer(color: np.ndarray, price: float, model: Model, work: Work) -> bool:
    """Find the metamer within [0, 1] with the largest GFC, and tell if there is one.

    The bounds cut a cone out of the metamers' multiples. The training spectra are projected on it
    from the highest limit down, until none can win. `price` is the penalty for leaving [0, 1],
    for a spectrum scaled to unit length.
    """
    spectrum, base, limits, normal = (
        work.spectra[0],
        work.spectra[1],
        work.scores[0],
        work.vectors[1],
    )
    length, x, best = _rank_targets(color, work), work.vectors[0], 1e-6
    while True:
        target = argmin(limits)
        if not -limits[target] > best:
            return best > 1e-6
        _aim(target, work, x)
        if best == 1e-6 or price < math.inf:  # A finite price turns walls around.
            _cone_walls(base, 1 / length, model.blacks, work.walls)
        for i in range(4):
            normal[i] = x[i]
        project(work.walls, x, price, best, work.slack, work.projection)
        fit = x[0] ** 2 + x[1] ** 2 + x[2] ** 2 + x[3] ** 2
        if fit > best and x[0] > 0:
            best = fit
            _assemble(base, length, x, model, spectrum)
        elif best == 1e-6:
            return False
        # The move just made is the normal of a plane that has the whole cone behind it.
        moved = 0.0
        for i in range(4):
            normal[i] -= x[i]
            moved += normal[i] ** 2
        if moved > 1e-20 and price == math.inf:
            _tighten(work.targets, work.overlaps, normal, 1 / moved, limits)
        limits[target] = 0.0


@inlined
def _assemble(
    base: np.ndarray, length: float, x: np.ndarray, model: Model, out: np.ndarray
) -> None:
    combine(model.blacks, x[1:], out)
    mix(1.0, base, length / x[0], out, out)


def _target_rows(targets: Memory, overlaps: Memory, start: Lanes) -> list[Lanes]:
    blacks = [(overlaps + overlaps.shape[1] * row + start).load(BLOCK) for row in (3, 4, 5)]
    return [(targets + start).load(BLOCK), *blacks]


def _inner(a: list[Lanes], b: list[Lanes]) -> Lanes:
    total = a[0] * b[0]
    for x, y in zip(a[1:], b[1:]):
        total = x.multiply_add(y, total)
    return total


@vectorized
def _limits(color: Memory, overlaps: Memory, targets: Memory, out: Memory) -> None:
    """Fill `targets`, and `out` with minus the square of each one's best GFC, bounds aside."""
    weights = [color[row] for row in range(3)]
    for start in loop(out.shape[0], BLOCK):
        lifts = [(overlaps + overlaps.shape[1] * row + start).load(BLOCK) for row in range(3)]
        targets[start] = _inner(lifts, weights)
        rows = _target_rows(targets, overlaps, start)
        out[start] = where(rows[0] > 0, _inner(rows, rows) * -1, 0)


@vectorized
def _tighten(targets: Memory, overlaps: Memory, normal: Memory, scale: Lanes, out: Memory) -> None:
    """Take from each limit the part of its spectrum that lies in front of a plane."""
    for start in loop(out.shape[0], BLOCK):
        rows = _target_rows(targets, overlaps, start)
        front = maximum(_inner(rows, [normal[i] for i in range(4)]), 0)
        out[start] = maximum(front * front * scale - _inner(rows, rows), (out + start).load(BLOCK))


@vectorized
def _cone_walls(base: Memory, scale: Lanes, blacks: Memory, walls: Memory) -> None:
    """0 ≤ r ≤ 1 for r = base + z @ blacks, in coordinates (s, s z scale)."""
    width = base.shape[0]
    for start in loop(width, BLOCK):
        first = (base + start).load(BLOCK) * scale
        lower = [first, *((blacks + width * i + start).load(BLOCK) for i in range(3))]
        lower += [first.constant(0)] * 3
        for row, values in enumerate(lower):
            walls[width * (2 * row) + start] = values
            walls[width * (2 * row + 1) + start] = scale - values if row == 0 else values * -1
