"""The pieces from which to build a descriptor of your own. The docs have a recipe."""

from .kernels.patterns.mappings import joint, level, riu2, u2
from .kernels.patterns.pattern import Measure, Pattern
from .kernels.patterns.sampling import Circle, Surroundings, pack
from .kernels.simd import Lanes, maximum, minimum, where
from .texture.descriptor import Descriptor, WholeImage
from .texture.filters import median
from .texture.parts import Part
from .texture.planes import GRAY, LAB, LINEAR, RGB, joined, plane
from .texture.recipes import PIXELS, Recipe, pointwise
from .texture.statistics import average, mean

__all__ = [
    "GRAY",
    "LAB",
    "LINEAR",
    "PIXELS",
    "RGB",
    "Circle",
    "Descriptor",
    "Lanes",
    "Measure",
    "Part",
    "Pattern",
    "Recipe",
    "Surroundings",
    "WholeImage",
    "average",
    "joined",
    "joint",
    "level",
    "maximum",
    "mean",
    "median",
    "minimum",
    "pack",
    "plane",
    "pointwise",
    "riu2",
    "u2",
    "where",
]
