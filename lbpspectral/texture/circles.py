"""Check the geometry and the mapping that a user asks for, and make their pattern."""

from typing import Literal, get_args

from ..arrays.checks import number, one_of, whole_number
from ..kernels.patterns.binary import RobustSigns, Signs
from ..kernels.patterns.sampling import Circle

Mapping = Literal["raw", "ri", "u2", "riu2"]
Sampling = Literal["circular", "square"]

MOST_POINTS, MOST_TABLED_POINTS, LARGEST_RADIUS = 64, 24, 1000
_MAPPINGS = get_args(Mapping)
_SAMPLINGS = get_args(Sampling)


def circle(points: int, radius: float, sampling: Sampling = "circular") -> Circle:
    return Circle(
        whole_number("points", points, 1, MOST_POINTS),
        number("radius", radius, 1e-3, LARGEST_RADIUS),
        one_of("sampling", sampling, _SAMPLINGS) == "square",
    )


def signs(neighbors: Circle, mapping: Mapping) -> Signs:
    return Signs(neighbors, one_of("mapping", mapping, _MAPPINGS))


def countable(neighbors: Circle, mapping: Mapping, robust: bool = False) -> Signs:
    """The pattern of a histogram."""
    pattern = signs(neighbors, mapping)
    if mapping in ("raw", "ri") and (robust or neighbors.points > MOST_TABLED_POINTS):
        subject = "RLBP" if robust else f"A histogram of more than {MOST_TABLED_POINTS} points"
        raise ValueError(f"{subject} needs mapping 'u2' or 'riu2', not {mapping!r}.")
    return RobustSigns(neighbors, mapping) if robust else pattern
