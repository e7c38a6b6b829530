"""What every pattern declares."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..simd import Lanes
from .sampling import Circle, Surroundings

Histograms = dict[str, tuple[int, ...]]


@dataclass(frozen=True)
class Pattern:
    """A rule from a pixel's surroundings to a label in each of some histograms.

    A subclass gives `reach`, `histograms` and `compare`. Its methods run once, when it is
    compiled, on `Lanes` that stand for a few adjacent pixels. Reading beyond `reach`, `planes` or
    `thresholds` is an error then, and a label beyond its histogram is an error when it runs.
    """

    is_weighted = False  # Whether a pixel counts by its `weights`, and not once.

    @property
    def reach(self) -> int:
        """How many pixels from the center it reads, along y and x."""
        raise NotImplementedError

    @property
    def histograms(self) -> Histograms:
        """The name of each histogram, and the shape of its bins. Labels run through it by rows."""
        raise NotImplementedError

    @property
    def planes(self) -> int:
        """How many planes it reads."""
        return 1

    @property
    def thresholds(self) -> int:
        """How many numbers it takes for each image."""
        return 0

    def compare(self, around: Surroundings) -> list[Lanes]:
        """The raw codes."""
        raise NotImplementedError

    def label(self, codes: list[Lanes]) -> list[Lanes]:
        """Their labels. Apart from `compare`, since many more small integers fit a register."""
        return codes

    def weights(self, codes: list[Lanes]) -> list[Lanes]:
        """What a pixel adds to its bin of each histogram, if the pattern `is_weighted`."""
        raise NotImplementedError

    @property
    def shares(self) -> int:
        """How many adjacent labels share a pixel's count in one histogram."""
        return 1

    @cached_property
    def table(self) -> np.ndarray | None:
        """The bins that share each label's count equally, (label, share), if not its own."""
        return None

    @cached_property
    def sizes(self) -> list[int]:
        """The number of bins in each histogram."""
        return [math.prod(shape) for shape in self.histograms.values()]

    @cached_property
    def bins(self) -> int:
        return sum(self.sizes)

    @cached_property
    def outputs(self) -> int:
        """How many labels a pixel gets."""
        return len(self.sizes) * self.shares

    @cached_property
    def labels(self) -> int:
        """One more than the largest label. It stands for a pixel that does not count."""
        return max(self.sizes) if self.table is None else len(self.table)

    @property
    def only_circle(self) -> Circle | None:
        """Its circle, if it only compares that with pixels. Then it may be done in float32."""
        return None

    @property
    def is_built_in(self) -> bool:
        return type(self).__module__.startswith(f"{__package__}.")


@dataclass(frozen=True)
class Measure(Pattern):
    """A pattern whose codes are values to add up, each in a histogram of one bin."""

    is_weighted = True

    @property
    def names(self) -> tuple[str, ...]:
        raise NotImplementedError

    @property
    def histograms(self) -> Histograms:
        return dict.fromkeys(self.names, ())

    def label(self, codes: list[Lanes]) -> list[Lanes]:
        return [code.constant(0, np.uint8) for code in codes]

    def weights(self, codes: list[Lanes]) -> list[Lanes]:
        return codes
