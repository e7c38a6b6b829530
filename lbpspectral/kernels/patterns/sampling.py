"""Neighborhoods and their bilinear sampling, shared by every local pattern."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from ..simd import Lanes, Memory, concatenate, negative_bits, total

ROWS = 2  # Rows compared together, which share their loads and horizontal interpolation.
TIE = 1e-9  # A sample of integers that comes this close to a level equals it.


@dataclass(frozen=True)
class Circle:
    """`points` neighbors at `radius`, from east, counterclockwise; or moved out to a square."""

    points: int
    radius: float
    square: bool = False

    def __str__(self) -> str:
        return f"({self.points}, {self.radius:g}{', square' * self.square})"

    @property
    def reach(self) -> int:
        return math.ceil(self.radius)

    @property
    def offsets(self) -> list[tuple[float, float]]:
        """Each neighbor's (dy, dx), with y pointing down."""
        offsets = []
        for point in range(self.points):
            turn = Fraction(point, self.points)
            dy, dx = _cosine(turn + Fraction(1, 4)), _cosine(turn)
            reach = max(abs(dy), abs(dx)) if self.square else 1
            offsets.append((self.radius * (dy / reach), self.radius * (dx / reach)))
        return offsets


def _cosine(turn: Fraction) -> float:
    """cos(2π turn), with mirrored angles equal to the last bit and the rational values exact."""
    turn = min(turn % 1, -turn % 1)
    if turn > Fraction(1, 4):
        return -_cosine(Fraction(1, 2) - turn)
    return {Fraction(1, 4): 0.0, Fraction(1, 6): 0.5}.get(turn, math.cos(2 * math.pi * turn))


class Sample(NamedTuple):
    """An interpolated value, `total * gain`.

    Dividing the weights by the largest leaves one multiply-add an axis. The gain moves to the
    other side of the comparison, where mirrored neighbors share it.
    """

    total: Lanes
    gain: float

    @property
    def value(self) -> Lanes:
        return self.total * self.gain

    def distance(self, level: Lanes) -> Lanes:
        return abs(self.total.multiply_add(self.gain, level * -1))

    def over(self, level: Lanes) -> Lanes:
        """A number with the sign of `value - level`."""
        return self.total - level * (1 / self.gain)

    def under(self, level: Lanes) -> Lanes:
        """A number with the sign of `level - value`."""
        return level * (1 / self.gain) - self.total


class Limits(Protocol):
    """What a pattern has declared that it reads."""

    @property
    def reach(self) -> int: ...
    @property
    def planes(self) -> int: ...
    @property
    def thresholds(self) -> int: ...


class Block(NamedTuple):
    """Where `ROWS` by `lanes` pixels lie in the staged planes."""

    corner: Memory
    plane_stride: int
    row_stride: int
    lanes: int
    convert: Callable[[Lanes], Lanes]  # From the planes' values to those that are compared.


class Surroundings:
    """What a pattern sees of a block of pixels."""

    def __init__(self, limits: Limits, block: Block, levels: Memory) -> None:
        self.limits = limits
        self._block = block
        self._levels = levels  # The two `tolerances`, then the pattern's thresholds.
        self._loaded: dict[int, Lanes] = {}
        self.footprint: set[tuple[int, int, int]] = set()  # Each (plane, dy, dx) that was read.

    def pixel(self, plane: int, dy: int = 0, dx: int = 0) -> Lanes:
        """The pixel `dy` down and `dx` to the right."""
        self._note(plane, dy, dx)
        return self.block(plane, dy, dx)

    def block(self, plane: int, dy: int, dx: int) -> Lanes:
        """`pixel`, with no check that the pattern has declared it."""
        return concatenate([self._load(plane, dy + row, dx) for row in range(ROWS)])

    def sample(self, plane: int, dy: float, dx: float) -> Sample:
        """Interpolate along x, then y, so that the block's rows share the first step."""
        rows, columns = taps(dy), taps(dx)
        blended = _blend(rows, lambda y: _blend(columns, lambda x: self.pixel(plane, y, x)))
        return Sample(blended, columns[0].weight * rows[0].weight)

    def excess(self, plane: int, dy: float, dx: float, level: Lanes) -> Lanes:
        """A `sample` less `level`, which is taken off with the farther term of the second step.

        For an offset under one pixel, that term lies on the center's own row or column, and the
        mirrored neighbor shares it. So an axis with such an offset is interpolated last.
        """
        is_x_last = abs(dx) < 1 < abs(dy)
        first, last = (taps(dy), taps(dx)) if is_x_last else (taps(dx), taps(dy))

        def pixel(along_last: int, along_first: int) -> Lanes:
            y, x = (along_first, along_last) if is_x_last else (along_last, along_first)
            return self.pixel(plane, y, x)

        excess = level * -1
        for offset, weight in reversed(last):
            line = _blend(first, partial(pixel, offset))
            excess = line.multiply_add(weight * first[0].weight, excess)
        return excess

    def mean(self, plane: int, circle: Circle) -> Lanes:
        """Of the neighbors on a circle."""
        values = (self.sample(plane, *offset).value for offset in circle.offsets)
        return total(values) * (1 / circle.points)

    def threshold(self, index: int) -> Lanes:
        """One of the numbers that the pattern takes for each image."""
        if not 0 <= index < self.limits.thresholds:
            raise ValueError(
                f"{self.limits} reads threshold {index}, but declares {self.limits.thresholds}."
            )
        return self._levels[len(Tolerances._fields) + index]

    def slack(self, value: Lanes) -> Lanes:
        """How far rounding can move a sample whose true value equals `value`."""
        relative, absolute = self._levels[0], self._levels[1]
        return abs(value).multiply_add(relative, absolute)

    def least_difference(self, center: Lanes, threshold: Lanes) -> Lanes:
        """`threshold`, less what rounding can take from a difference that equals it."""
        return threshold - self.slack(abs(center) + threshold)

    def reaches(self, value: Lanes, level: Lanes) -> Lanes:
        """1 where `value` is at least `level`, else 0."""
        return (value >= level - self.slack(level)).astype(np.uint8)

    def code(self, plane: int, circle: Circle, level: Lanes) -> Lanes:
        """Eq. 1 of both papers: bit p is set where neighbor p reaches `level`."""
        level = level - self.slack(level)
        return pack(lambda dy, dx: self.sample(plane, dy, dx).over(level), circle.offsets)

    def _note(self, plane: int, dy: int, dx: int) -> None:
        limits = self.limits
        if max(abs(dy), abs(dx)) > limits.reach or not 0 <= plane < limits.planes:
            raise ValueError(
                f"{limits} reads plane {plane} at ({dy}, {dx}), but declares a reach of "
                f"{limits.reach} and {limits.planes} plane(s)."
            )
        self.footprint.add((plane, dy, dx))

    def _load(self, plane: int, dy: int, dx: int) -> Lanes:
        block = self._block
        offset = plane * block.plane_stride + dy * block.row_stride + dx
        if offset not in self._loaded:
            self._loaded[offset] = block.convert((block.corner + offset).load(block.lanes))
        return self._loaded[offset]


def rows_of(block: Lanes) -> list[Lanes]:
    return [block[own] for own in np.arange(block.count).reshape(ROWS, -1).tolist()]


def contrast(sample: Callable[[int, int], Lanes], distance: float) -> Lanes:
    """The mean absolute difference between `sample(0, 0)` and its four neighbors."""
    step = round(distance)
    steps = ((0, step), (step, 0), (0, -step), (-step, 0))
    east, south, west, north = (abs(sample(*own) - sample(0, 0)) for own in steps)
    return ((east + south) + (west + north)) * 0.25


class Tolerances(NamedTuple):
    relative: float
    absolute: float


def tolerances(dtype: np.dtype) -> Tolerances:
    """The tolerances within which a sample ties.

    Float64 interpolation of 16-bit integers errs by about 1e-11. The tolerance of floats follows
    their scale, so that multiplying an image by a power of two changes nothing; its absolute part
    only makes -0 equal to 0.
    """
    if dtype.kind == "f":
        return Tolerances(2.0**-48, 2.0**-1000)
    return Tolerances(0.0 if dtype.itemsize <= 2 else 2.0**-48, TIE)


def pack(excess: Callable[..., Lanes], offsets: Sequence[tuple[float, float]]) -> Lanes:
    """The code whose bit p is set where `excess(dy, dx)` of offset p is not negative."""
    return ~negative_bits([partial(excess, *own) for own in offsets]) & (2 ** len(offsets) - 1)


class Tap(NamedTuple):
    offset: int
    weight: float


def taps(offset: float) -> list[Tap]:
    """The one or two pixels that linear interpolation reads, the nearer first."""
    near = round(offset)
    distance = abs(offset - near)
    if distance < 1e-12:
        return [Tap(near, 1)]
    return [Tap(near, 1 - distance), Tap(near + (1 if offset > near else -1), distance)]


def _blend(pixels: list[Tap], read: Callable[[int], Lanes]) -> Lanes:
    """The interpolated value, divided by the nearer pixel's weight."""
    near, *far = pixels
    if not far:
        return read(near.offset)
    return read(far[0].offset).multiply_add(far[0].weight / near.weight, read(near.offset))
