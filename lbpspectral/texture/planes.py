"""Recipes for the planes that descriptors look at."""

import numpy as np

from ..arrays.checks import number, white_level
from ..kernels.filters import color
from ..kernels.filters.values import are_finite
from ..spectral.spaces import SRGB, XYZ, Space
from .recipes import PIXELS, SPACE, Recipe, pointwise
from .statistics import Extremes

_DIM_16_BITS = 2**14  # A uint16 image that stays below this may have fewer bits.


def plane(planes: Recipe, index: int) -> Recipe:
    """One of a recipe's planes."""
    return pointwise(_select, planes, index, index + 1)


def first_planes(planes: Recipe, count: int) -> Recipe:
    return pointwise(_select, planes, 0, count)


def joined(*recipes: Recipe) -> Recipe:
    """The planes, or the numbers, of several recipes."""
    return pointwise(_join, *recipes)


def filled(planes: Recipe) -> Recipe:
    """With each missing pixel within two of a valid one filled in from its neighbors.

    A filter would spread it over its whole window. Larger holes stay missing.
    """
    return Recipe(_fill, (planes, pointwise(has_missing, planes)), reach=2)


def white(stated: float | None) -> Recipe:
    """(image, 1): the stored value of white, which uint16 alone does not settle."""
    if stated is not None:
        return pointwise(np.full, (1, 1), number("white", stated, 1e-300))
    return pointwise(_checked_white, TYPE_WHITE, Extremes(PIXELS, (np.uint16,)))


def convert(
    formula: color.Formula,
    planes: np.ndarray,
    count: int,
    values: np.ndarray | tuple[float, ...] = (),
) -> np.ndarray:
    """`count` planes of floats that are wide enough for `planes`."""
    return color.convert(formula, planes, count, np.result_type(planes.dtype, np.float32), values)


def has_missing(planes: np.ndarray) -> bool:
    return planes.dtype.kind == "f" and not are_finite(planes)


def _select(planes: np.ndarray, start: int, stop: int) -> np.ndarray:
    return planes[:, start:stop]


def _join(*arrays: np.ndarray) -> np.ndarray:
    return np.concatenate(arrays, 1)


def _fill(planes: np.ndarray, any_missing: bool) -> np.ndarray:
    if not any_missing:
        return planes
    padded = np.pad(planes, ((0, 0), (0, 0), (1, 1), (1, 1)), constant_values=np.nan)
    padded[np.isinf(padded)] = np.nan
    inside, flat, width = padded[..., 1:-1, 1:-1], padded.reshape(-1), padded.shape[-1]
    is_hole = np.zeros(padded.shape, bool)
    is_hole[..., 1:-1, 1:-1] = np.isnan(inside)
    holes = np.flatnonzero(is_hole)
    for _ in range(2):
        totals, counts = np.zeros(len(holes)), np.zeros(len(holes))
        for offset in np.add.outer([-width, 0, width], [-1, 0, 1]).flat:
            neighbors = flat[holes + offset]
            totals += np.nan_to_num(neighbors)
            counts += ~np.isnan(neighbors)
        flat[holes] = totals / np.where(counts > 0, counts, np.nan)
        holes = holes[counts == 0]
    return inside


def _type_white(pixels: np.ndarray) -> np.ndarray:
    return np.array([[white_level(pixels.dtype, "images")]])


def _checked_white(level: np.ndarray, extremes: np.ndarray | None) -> np.ndarray:
    peaks = np.zeros(0) if extremes is None else extremes[:, 1]
    if len(dim := peaks[(peaks > 0) & (peaks < _DIM_16_BITS)]):
        raise ValueError(
            f"An image is uint16 but reaches only {dim[0]:.0f}, so its white may be 1023, 4095, "
            "16383 or 65535. Say which, as in ls.descriptor(name, white=4095)."
        )
    return level


def _to_white_shares(space: Space) -> np.ndarray:
    """From linear RGB to X, Y and Z as shares of those of (1, 1, 1)."""
    matrix = SRGB.matrix if space == XYZ else space.matrix
    return matrix / matrix.sum(1, keepdims=True)


def _rgb(pixels: np.ndarray, space: Space) -> np.ndarray:
    if pixels.shape[1] == 1:
        return pixels
    if space == XYZ:
        return convert(color.mixed, pixels, 3, np.linalg.inv(SRGB.matrix).ravel())
    return np.ascontiguousarray(pixels)


def _weighted(rgb: np.ndarray, space: Space) -> np.ndarray:
    return rgb if rgb.shape[1] == 1 else convert(color.weighted, rgb, 1, _to_white_shares(space)[1])


def _linear(rgb: np.ndarray, space: Space) -> np.ndarray:
    return space.decode(rgb, np.result_type(rgb.dtype, np.float32))


def _luminance(rgb: np.ndarray, space: Space) -> np.ndarray:
    return rgb if rgb.shape[1] == 1 else _weighted(_linear(rgb, space), space)


def _lab(linear: np.ndarray, space: Space) -> np.ndarray:
    return convert(color.lab, linear, 3, _to_white_shares(space).ravel())


def _ohta(rgb: np.ndarray) -> np.ndarray:
    """Integers get an offset, since the tolerance of a float's tie vanishes at 0."""
    return convert(color.ohta, rgb, 3, (2**17 * (rgb.dtype.kind != "f"),))


RGB = pointwise(_rgb, PIXELS, SPACE)  # As stored; a gray image stays one plane.
GRAY = pointwise(_weighted, RGB, SPACE)  # The luminance weights, on the values as stored.
LINEAR = pointwise(_linear, RGB, SPACE)
LUMINANCE = pointwise(_luminance, RGB, SPACE)
LAB = pointwise(_lab, LINEAR, SPACE)
HSV = pointwise(convert, color.hsv, RGB, 3)
OHTA = pointwise(_ohta, RGB)
NORM = pointwise(convert, color.norm, RGB, 1)
TYPE_WHITE = pointwise(_type_white, PIXELS)
