"""The nearest point of a polytope in six dimensions, by Goldfarb and Idnani's dual method."""

import math
from typing import Generic, NamedTuple

import numpy as np
from numba import types

from ...jit import helper
from ...simd import Lanes, Values, Variable, concatenate, loop, returning, vectorized, where
from ...simd.vectors import argmin, combine, zeros

SIZE = 6
_LANES = 8  # Of a vector in memory.


class Projection(NamedTuple, Generic[Values]):
    """A point, the walls around it, and room to move it. The active walls' normals are QR."""

    point: Values  # Its six coordinates, and then 1.
    walls: Values  # (7, wall): the inside is where `point @ walls >= 0`.
    slack: Values  # That product.
    active: Values  # The walls that the point lies on.
    multipliers: Values  # Theirs.
    rates: Values  # How fast those fall as the point moves.
    basis: Values  # (active, coordinate): Q.
    triangle: Values  # (row, column): R. The column after its last is that of a new normal.
    direction: Values  # The part of that normal outside Q.


def projection(walls: int) -> Projection:
    return Projection(
        point=zeros(_LANES),
        walls=zeros(SIZE + 1, walls),
        slack=zeros(walls),
        active=np.zeros(SIZE, np.int64),
        multipliers=zeros(SIZE),
        rates=zeros(SIZE),
        basis=zeros(SIZE, _LANES),
        triangle=zeros(SIZE, _LANES),
        direction=zeros(_LANES),
    )


def place(work: Projection, coordinates: list[Lanes]) -> None:
    """Put the point at its start. Coordinates beyond those given are 0."""
    work.point[0] = coordinates[0].constant([0] * SIZE + [1, 0])
    for axis, coordinate in enumerate(coordinates):
        work.point[axis] = coordinate


def set_bounds(
    work: Projection, start: Lanes, lower: list[Lanes], row: int, top: Lanes | float
) -> None:
    """For the bands from `start` on: the `lower` walls, and opposite ones with `top` in a `row`."""
    bands = work.walls.shape[1] >> 1
    for own, values in enumerate(lower):
        work.walls.row(own)[start] = values
        work.walls.row(own)[bands + start] = top - values if own == row else values * -1


@helper
def project(work: Projection, price: float, floor: float) -> None:
    """Move the point as little as possible to the inside.

    Crossing a wall is allowed at `price` a unit, against half the squared move. A wall whose
    multiplier reaches that price is turned around, since max(0, -g) = max(0, g) - g. The search
    ends early once the point's squared length is under `floor`; for a cone it only ever falls.
    """
    multipliers, rates, triangle = work.multipliers, work.rates, work.triangle
    count = 0
    for _ in range(100 + 2 * len(work.slack)):
        combine(work.walls, work.point, work.slack)
        wall = argmin(work.slack)
        gap = work.slack[wall]
        if not gap < -1e-10:
            return
        multiplier = 0.0
        while True:
            length2 = _orthogonalize(work, wall, count)
            full = -gap / length2 if length2 > 0 else math.inf
            step = min(full, price - multiplier)
            leaving = -1
            for i in range(count - 1, -1, -1):
                rate = triangle[i, count]
                for j in range(i + 1, count):
                    rate -= triangle[i, j] * rates[j]
                rates[i] = rate = rate / triangle[i, i]
                room = multipliers[i] if rate > 0 else price - multipliers[i]
                if room < step * abs(rate):
                    step = room / abs(rate)
                    leaving = i
            if not step < math.inf or _advance(work, step, count) < floor:
                return
            gap += step * length2
            multiplier += step
            if leaving < 0:
                break
            if rates[leaving] < 0:
                _turn_around(work, work.active[leaving])
            count -= 1
            _leave(work, leaving, count)
        if step == full:
            _enter(work, count, wall, multiplier, length2)
            count += 1
        else:
            _turn_around(work, wall)


@returning(types.float64)
def _orthogonalize(work: Projection, wall: Lanes, count: Lanes) -> Lanes:
    """Split a normal into its parts along the first `count` of Q, and the direction that is left.

    Returns that one's squared length.
    """
    given = (work.walls + wall).gather(SIZE, work.walls.strides[0] * work.walls.dtype.itemsize)
    normal = concatenate([given, given.constant(0)])[[*range(_LANES)]]
    left = Variable(normal)
    for i in loop(count):
        axis = work.basis.row(i).load(_LANES)
        along = (axis * left.value).reduce()
        left.value -= axis * along
        work.triangle.row(i)[count] = along
    length2 = (left.value * left.value).reduce()
    is_new = (count < SIZE) & (length2 > 1e-20 * (normal * normal).reduce())
    work.direction.store(where(is_new, left.value, 0))
    return where(is_new, length2, 0)


@returning(types.float64)
def _advance(work: Projection, step: Lanes, count: Lanes) -> Lanes:
    """Move along the direction. Returns the point's squared length."""
    point = work.direction.load(_LANES).multiply_add(step, work.point.load(_LANES))
    work.point.store(point)
    for i in loop(count):
        work.multipliers[i] -= step * work.rates[i]
    return (point * point * step.constant([1] * SIZE + [0, 0])).reduce()


@vectorized
def _enter(work: Projection, slot: Lanes, wall: Lanes, multiplier: Lanes, length2: Lanes) -> None:
    """Make active the wall that was last orthogonalized."""
    length = length2.call("sqrt")
    work.active[slot] = wall
    work.multipliers[slot] = multiplier
    work.triangle.row(slot)[slot] = length
    work.basis.row(slot).store(work.direction.load(_LANES) * (1 / length))


@vectorized
def _leave(work: Projection, slot: Lanes, count: Lanes) -> None:
    """Close up the active walls over `slot`, which leaves `count` of them."""
    for offset in loop(count - slot):
        i = slot + offset
        wall = work.active[i + 1]
        _enter.emit(work, i, wall, work.multipliers[i + 1], _orthogonalize.emit(work, wall, i))


@vectorized
def _turn_around(work: Projection, wall: Lanes) -> None:
    for row in loop(work.walls.shape[0]):
        work.walls.row(row)[wall] *= -1
