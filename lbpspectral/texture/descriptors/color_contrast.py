"""LBP with local color contrast."""

from dataclasses import dataclass

from ...arrays.checks import number, whole_number
from ...kernels.patterns.binary import Signs
from ...kernels.patterns.color import ColorContrast
from ..descriptor import Circular, Shares
from ..parts import Part
from ..planes import GRAY, RGB


@dataclass(frozen=True)
class LocalColorContrast(Circular):
    """Color texture, by gray LBP and how colors differ from those nearby (Cusano et al. 2014).

    The contrast is the angle between a pixel's RGB and the mean of its neighbors', in `steps`
    from 0 to 45°. `weight` is its histogram's share.
    """

    points: int = 16
    radius: float = 2
    steps: int = 256
    weight: float = 0.5

    needs_color = True

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("steps", self.steps, 2, 1024)
        number("weight", self.weight, 0, 1)

    def parts(self) -> list[Part]:
        return [
            Part(Signs(self.circle, "u2"), GRAY),
            Part(ColorContrast(self.circle, self.steps), RGB),
        ]

    def shares(self) -> Shares:
        return [(self.length - self.steps, 1 - self.weight), (self.steps, self.weight)]
