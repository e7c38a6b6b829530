"""Patterns of the signs of differences: LBP and its closest relatives."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ..simd import Lanes, total
from .mappings import MAPPINGS, Code, bin_count, joint, revisions, ri, riu2, u2
from .pattern import Histograms, Pattern
from .sampling import TIE, Circle, Surroundings, pack, taps

WORD = 2.0**32  # `Signs.is_wide` takes 64-bit integers as two planes of this base.


@dataclass(frozen=True)
class OnCircle(Pattern):
    circle: Circle

    @property
    def reach(self) -> int:
        return self.circle.reach


@dataclass(frozen=True)
class Signs(OnCircle):
    """LBP, with one histogram for each (plane of the center, plane of the neighbors)."""

    mapping: str
    pairs: tuple[tuple[int, int], ...] = ((0, 0),)
    is_wide: bool = False  # Whether each plane comes as two: its high words, then its low ones.

    @property
    def only_circle(self) -> Circle:
        return self.circle

    @property
    def planes(self) -> int:
        return (1 + max(map(max, self.pairs))) * (1 + self.is_wide)

    @property
    def histograms(self) -> Histograms:
        name = f"{self.mapping}{self.circle}"
        names = [name] if len(self.pairs) == 1 else [f"{c}/{a} {name}" for c, a in self.pairs]
        return dict.fromkeys(names, (bin_count(self.mapping, self.circle.points),))

    @cached_property
    def table(self) -> np.ndarray | None:
        if self.mapping != "ri":
            return None
        codes = np.arange(2**self.circle.points, dtype=np.uint32)
        is_smallest = ri(codes, self.circle.points) == codes
        return (np.cumsum(is_smallest, dtype=np.int32) - 1)[:, None]

    @cached_property
    def labels(self) -> int:
        return 2**self.circle.points if self.mapping == "ri" else max(self.sizes)

    def compare(self, around: Surroundings) -> list[Lanes]:
        if self.is_wide:
            return [self._wide_code(around, *pair) for pair in self.pairs]
        return [around.code(ring, self.circle, around.pixel(center)) for center, ring in self.pairs]

    def label(self, codes: list[Code]) -> list[Code]:
        return [MAPPINGS[self.mapping](code, self.circle.points) for code in codes]

    def _wide_code(self, around: Surroundings, center: int, ring: int) -> Lanes:
        """float64 cannot hold the pixels, but it holds every difference that could tie."""

        def excess(dy: float, dx: float) -> Lanes:
            terms = []
            for (y, y_weight), (x, x_weight) in product(taps(dy), taps(dx)):
                high = around.pixel(2 * ring, y, x) - around.pixel(2 * center)
                low = around.pixel(2 * ring + 1, y, x) - around.pixel(2 * center + 1)
                terms.append(high.multiply_add(WORD, low) * (y_weight * x_weight))
            return total(terms) + total(map(abs, terms)).multiply_add(2.0**-50, TIE)

        return pack(excess, self.circle.offsets)


@dataclass(frozen=True)
class RobustSigns(Signs):
    """RLBP. Up to 8 points, raw codes are counted and then shared out by a table, at no cost a
    pixel. Beyond that each of the two revisions is a label of its own."""

    @property
    def shares(self) -> int:
        return 1 if self.circle.points <= 8 else 2

    @cached_property
    def labels(self) -> int:
        return max(self.sizes) if self.table is None else len(self.table)

    @cached_property
    def table(self) -> np.ndarray | None:
        if self.shares > 1:
            return None
        codes = np.arange(2**self.circle.points, dtype=np.uint8)
        return np.stack(self._revised([codes]), 1, dtype=np.int32)

    def label(self, codes: list[Code]) -> list[Code]:
        return self._revised(codes) if self.table is None else codes

    def _revised(self, codes: list[Code]) -> list[Code]:
        return super().label([own for code in codes for own in revisions(code, self.circle.points)])


@dataclass(frozen=True)
class JointSigns(OnCircle):
    """Color Indexing: the riu2 labels of three planes as one joint label."""

    @property
    def only_circle(self) -> Circle:
        return self.circle

    @property
    def planes(self) -> int:
        return 3

    @property
    def histograms(self) -> Histograms:
        return {f"riu2{self.circle}": (self.circle.points + 2,) * 3}

    def compare(self, around: Surroundings) -> list[Lanes]:
        return [around.code(plane, self.circle, around.pixel(plane)) for plane in range(3)]

    def label(self, codes: list[Lanes]) -> list[Lanes]:
        return [
            joint([riu2(code, self.circle.points) for code in codes], *self.histograms.values())
        ]


@dataclass(frozen=True)
class Ternary(OnCircle):
    """LTP: the u2 labels of the upper and the lower code."""

    @property
    def thresholds(self) -> int:
        return 1

    @property
    def histograms(self) -> Histograms:
        names = [f"{side} u2{self.circle}" for side in ("upper", "lower")]
        return dict.fromkeys(names, (bin_count("u2", self.circle.points),))

    def compare(self, around: Surroundings) -> list[Lanes]:
        center = around.pixel(0)
        least = around.least_difference(center, around.threshold(0))
        upper, lower = center + least, center - least
        return [
            pack(lambda dy, dx: around.sample(0, dy, dx).over(upper), self.circle.offsets),
            pack(lambda dy, dx: around.sample(0, dy, dx).under(lower), self.circle.offsets),
        ]

    def label(self, codes: list[Lanes]) -> list[Lanes]:
        return [u2(code, self.circle.points) for code in codes]


@dataclass(frozen=True)
class Orthogonal(Pattern):
    """LBP-TOP: codes on ellipses in the xy, xt and yt planes. Its planes are adjacent frames."""

    points: int
    radii: tuple[float, float, float]  # Along time, y and x.
    mapping: str

    @property
    def reach(self) -> int:
        return math.ceil(max(self.radii[1:]))

    @property
    def planes(self) -> int:
        return 2 * math.ceil(self.radii[0]) + 1

    @property
    def histograms(self) -> Histograms:
        names = [f"{plane} {self.mapping}({self.points})" for plane in ("xy", "xt", "yt")]
        return dict.fromkeys(names, (bin_count(self.mapping, self.points),))

    def compare(self, around: Surroundings) -> list[Lanes]:
        now = self.planes // 2
        center = around.pixel(now)
        level = center - around.slack(center)
        along_t, along_y, along_x = self.radii

        def excess(dt: float, dy: float, dx: float) -> Lanes:
            frames = [around.sample(now + t, dy, dx).value * weight for t, weight in taps(dt)]
            return total(frames) - level

        unit = Circle(self.points, 1).offsets
        return [
            pack(lambda down, right: excess(0, down * along_y, right * along_x), unit),
            pack(lambda down, right: excess(down * along_t, 0, right * along_x), unit),
            pack(lambda down, right: excess(down * along_t, right * along_y, 0), unit),
        ]

    def label(self, codes: list[Lanes]) -> list[Lanes]:
        return [MAPPINGS[self.mapping](code, self.points) for code in codes]
