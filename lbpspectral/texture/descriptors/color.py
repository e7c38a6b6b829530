"""The color descriptors of Bianco et al. 2013, section 2.1."""

from dataclasses import dataclass
from typing import Literal

from ...arrays.checks import choose
from ...kernels.patterns.binary import JointSigns, Signs
from ..circles import Mapping, countable
from ..descriptor import Circular
from ..parts import Part
from ..planes import HSV, LAB, LUMINANCE, NORM, OHTA, RGB, plane

_PLANES = {
    "y": (LUMINANCE, ["Y"]),
    "rgb": (RGB, ["R", "G", "B"]),
    "hsv": (HSV, ["H", "S", "V"]),
    "lab": (LAB, ["L", "a", "b"]),
    "ohta": (OHTA, ["I1", "I2", "I3"]),
    "norm": (NORM, ["norm"]),
}
OPPONENT_PAIRS = ((0, 1), (0, 2), (1, 2))


@dataclass(frozen=True)
class ColorLBP(Circular):
    """Color texture, by the LBP histogram of each plane of a color space.

    `planes` is "y" (CIE luminance), "rgb", "hsv", "lab", "ohta", or "norm", which orders colors
    by their Euclidean norm (Porebski, Vandenbroucke and Macaire 2008).
    """

    points: int = 16
    radius: float = 2
    planes: Literal["y", "rgb", "hsv", "lab", "ohta", "norm"] = "rgb"
    mapping: Mapping = "riu2"

    def __post_init__(self) -> None:
        self.parts()

    @property
    def needs_color(self) -> bool:  # type: ignore[override]
        return self.planes != "y"

    def parts(self) -> list[Part]:
        recipe, names = choose("planes", self.planes, _PLANES)
        pattern = countable(self.circle, self.mapping)
        return [Part(pattern, plane(recipe, index), name=name) for index, name in enumerate(names)]


@dataclass(frozen=True)
class OCLBP(Circular):
    """Opponent color LBP, for color textures under a light that never changes.

    It joins the riu2 histograms of R, G and B with those of R/G, R/B and G/B, where the center
    comes from the first channel and the neighbors from the second. Comparing channels makes it the
    most accurate of the color paper's descriptors under one light, and the least across two.
    """

    points: int = 16
    radius: float = 2

    needs_color = True

    def parts(self) -> list[Part]:
        opponent = Part(Signs(self.circle, "riu2", OPPONENT_PAIRS), RGB, name="channels")
        return [*ColorLBP(self.points, self.radius).parts(), opponent]


@dataclass(frozen=True)
class ColorIndexing(Circular):
    """Color texture, by which patterns occur together in R, G and B (Connah and Finlayson 2006)."""

    needs_color = True
    most_points = 32

    def parts(self) -> list[Part]:
        return [Part(JointSigns(self.circle), RGB, name="R, G, B")]
