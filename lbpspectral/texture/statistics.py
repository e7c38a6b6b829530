"""Statistics of whole images, for recipes to build on."""

from dataclasses import dataclass

import numpy as np

from ..kernels.patterns.values import Moments
from .parts import Part
from .pools import WHOLE
from .recipes import Recipe, Statistic, Workspace, pointwise


@dataclass(frozen=True, eq=False)
class Total(Statistic):
    """A part's sums over the pixels of the mask, or over all if not `masked`."""

    source: Part
    masked: bool = True

    @property
    def length(self) -> int:
        return self.source.bins

    def measure(self, work: Workspace) -> np.ndarray:
        slots = [(self.source, slice(None))]
        return WHOLE.add_up(work, slots, self.length, self.masked).values[:, 0]


@dataclass(frozen=True, eq=False)
class Extremes(Statistic):
    """The largest finite value of some planes' negatives, then of the planes themselves."""

    source: Recipe

    is_maximum = True
    length = 2

    def measure(self, work: Workspace) -> np.ndarray:
        values = work.piece.owned(work[self.source], self.source.spacing)
        if values.size == 0:
            return np.full((len(values), self.length), -np.inf)
        extremes = np.column_stack([-values.min((1, 2, 3)).astype(float), values.max((1, 2, 3))])
        if np.isfinite(extremes).all():
            return extremes
        is_finite = np.isfinite(values)
        sides = (-values, values)
        return np.column_stack(
            [own.max((1, 2, 3), where=is_finite, initial=-np.inf) for own in sides]
        )


def average(part: Part, masked: bool = True) -> Recipe:
    """The mean of each value of a `Measure` whose first is its count; 0 if nothing counts."""
    return pointwise(per_count, Total(part, masked=masked))


def mean(plane: Recipe, masked: bool = True) -> Recipe:
    """The mean of a plane over each whole image, as (image, 1)."""
    return average(Part(Moments(), plane), masked)


def per_count(sums: np.ndarray) -> np.ndarray:
    return sums[..., 1:] / sums[..., :1].clip(1)
