"""The local binary pattern and the local variance of each pixel."""

from functools import lru_cache, partial
from typing import Literal, TypeGuard, get_args, overload

import numpy as np
import xarray as xr

from ..arrays.checks import one_of
from ..arrays.layout import Axes, Layout, check_fits, single_planes
from ..arrays.mapper import Raster, Writer, fill
from ..arrays.pieces import PIECE, WHOLE_IMAGE, Cutting, Piece, Planes
from ..arrays.threads import worker_count
from ..arrays.types import Array, Data, Unlabeled
from ..kernels.patterns.magnitudes import Variance
from ..kernels.patterns.pattern import Pattern
from ..kernels.patterns.scan import Scan
from ..kernels.patterns.tile import label_type
from ..spectral.spaces import SRGB
from .circles import Mapping, Sampling, circle, signs
from .parts import Part
from .recipes import PIXELS, Recipe, Workspace

Border = Literal["reflect", "symmetric", "edge", "wrap", "constant"]

_BORDERS = (None, *get_args(Border))
_DIRECT_TYPES = frozenset(map(np.dtype, ["u1", "u2", "i2", "i4", "f4", "f8"]))


@overload
def lbp(
    image: xr.DataArray,
    points: int = 8,
    radius: float = 1,
    mapping: Mapping = "raw",
    *,
    sampling: Sampling = "circular",
    border: Border | None = None,
    axes: Axes | None = None,
    workers: int | None = None,
) -> xr.DataArray: ...
@overload
def lbp(
    image: Unlabeled,
    points: int = 8,
    radius: float = 1,
    mapping: Mapping = "raw",
    *,
    sampling: Sampling = "circular",
    border: Border | None = None,
    axes: Axes | None = None,
    workers: int | None = None,
) -> np.ndarray: ...
def lbp(
    image: Data,
    points: int = 8,
    radius: float = 1,
    mapping: Mapping = "raw",
    *,
    sampling: Sampling = "circular",
    border: Border | None = None,
    axes: Axes | None = None,
    workers: int | None = None,
) -> Array | xr.DataArray:
    """Give each pixel a code for how it compares with its neighbors: its local binary pattern.

    The neighbors lie on a circle, and are interpolated bilinearly. Bit p is 1 where neighbor p is
    at least as bright as the center. Bit 0 is east, and bits run counterclockwise. Ties are exact.
    A neighborhood with a NaN gives 0. To describe a texture, count the codes with `lbp_histogram`.

    Parameters
    ----------
    image
        Real numbers: 2-D, or a DataArray with `y` and `x`, or any array with `axes`.
    points, radius
        Up to 64 neighbors, at any distance in pixels.
    mapping
        "raw" codes; "ri", the smallest rotation; "u2", one label a uniform code and one for the
        rest; "riu2", the number of ones in a uniform code and `points + 1` for the rest. A
        code is uniform if its ones form a single run.
    sampling
        "circular", or "square" to move the neighbors out onto a square, so that (8, 1) is 3×3.
    border
        By default only pixels whose circle fits get a code. "reflect", "symmetric", "edge",
        "wrap" or "constant" (zeros) pads the image first, as `numpy.pad` does.
    axes
        Which axes of a NumPy array are y and x. The others are batch axes.
    workers
        Threads to use; by default all cores.

    Returns
    -------
    ndarray or DataArray
        In the input's order of axes, and the smallest unsigned type that fits.

    References
    ----------
    Ojala, Pietikäinen and Mäenpää 2002, IEEE TPAMI 24(7).

    Examples
    --------
    >>> ls.lbp(np.arange(12).reshape(3, 4))
    array([[225, 225]], dtype=uint8)
    """
    part = bordered_part(signs(circle(points, radius, sampling), mapping), border)
    dtype = label_type(part.pattern, "code")
    if border is axes is None and is_small(image, part.margin, workers):
        height, width = image.shape
        out = np.empty((1, height - 2 * part.margin, width - 2 * part.margin), dtype)
        Scan(part.pattern, image[None, None]).write_codes(out)
        return out[0]
    layout = single_planes("lbp", image, axes)
    codes = _for_each_pixel(partial(_write_codes, part), part, layout, dtype, workers)
    return _labeled(
        codes, layout, part, "lbp", {"points": points, "radius": radius, "mapping": mapping}
    )


@overload
def local_variance(
    image: xr.DataArray,
    points: int = 8,
    radius: float = 1,
    *,
    border: Border | None = None,
    axes: Axes | None = None,
    workers: int | None = None,
) -> xr.DataArray: ...
@overload
def local_variance(
    image: Unlabeled,
    points: int = 8,
    radius: float = 1,
    *,
    border: Border | None = None,
    axes: Axes | None = None,
    workers: int | None = None,
) -> np.ndarray: ...
def local_variance(
    image: Data,
    points: int = 8,
    radius: float = 1,
    *,
    border: Border | None = None,
    axes: Axes | None = None,
    workers: int | None = None,
) -> Array | xr.DataArray:
    """How much contrast there is around each pixel: the variance of its neighbors on a circle.

    It complements `lbp`, which ignores contrast, and takes the same parameters.

    Returns
    -------
    ndarray or DataArray
        float64, in the image's units squared. A flat patch gives 0, and a missing value NaN.

    Examples
    --------
    >>> ls.local_variance(np.arange(9).reshape(3, 3), points=4)
    array([[5.]])
    """
    part = bordered_part(Variance(circle(points, radius)), border)
    layout = single_planes("local_variance", image, axes)
    variances = _for_each_pixel(
        partial(_write_variances, part), part, layout, np.dtype(float), workers
    )
    return _labeled(variances, layout, part, "variance", {"points": points, "radius": radius})


def is_small(image: object, margin: int, workers: int | None) -> TypeGuard[np.ndarray]:
    """Whether a kernel can take it as it is. The mapper would take longer than the work."""
    if workers is not None:
        worker_count(workers)
    if type(image) is not np.ndarray or image.ndim != 2:
        return False
    is_one_piece = image.size <= PIECE and min(image.shape) > 2 * margin
    return is_one_piece and image.dtype in _DIRECT_TYPES and image.flags.aligned


@lru_cache(256)
def bordered_part(pattern: Pattern, border: Border | None, missing: float | None = None) -> Part:
    """The pattern on the pixels as given. A border pads them, so that every one has a label."""
    if one_of("border", border, _BORDERS) is None:
        return Part(pattern, PIXELS, missing=missing)
    reach = WHOLE_IMAGE if border == "wrap" else 0  # The others copy pixels within the pattern's.
    padded = Recipe(_pad, (PIXELS, pattern.reach, border), reach, padding=pattern.reach)
    return Part(pattern, padded, missing=missing)


def _pad(planes: np.ndarray, width: int, border: Border) -> np.ndarray:
    return np.pad(planes, [(0, 0), (0, 0), (width, width), (width, width)], border)


def _for_each_pixel(
    write: Writer, part: Part, layout: Layout, dtype: np.dtype, workers: int | None
) -> Array:
    """A value for each pixel that has a label, in the input's order of axes."""
    check_fits(layout.size, part.margin)
    rows, columns = (range(part.margin, size - part.margin) for size in layout.size)
    values = fill(
        write, Planes(layout.pixels), Cutting(part.halo), Raster(dtype, rows, columns), workers
    )
    return layout.axes_restored(values)


def _labeled(
    values: Array, layout: Layout, part: Part, name: str, attrs: dict[str, object]
) -> Array | xr.DataArray:
    if layout.source is None:
        return values
    inner = slice(part.margin, -part.margin or None)
    coords = layout.source.isel(y=inner, x=inner).coords
    return xr.DataArray(values, coords, layout.source.dims, name, attrs)


def _write_codes(part: Part, piece: Piece, out: np.ndarray) -> None:
    part.write_codes(Workspace(piece, SRGB), out)


def _write_variances(part: Part, piece: Piece, out: np.ndarray) -> None:
    count, variance = (
        own.weights for own in part.labels(Workspace(piece, SRGB), piece.rows, piece.columns)
    )
    assert count is not None and variance is not None
    with np.errstate(invalid="ignore"):
        np.divide(variance[:, 0], count[:, 0], out=out)
