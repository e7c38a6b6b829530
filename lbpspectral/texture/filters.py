"""Filters that go in front of a descriptor. All mirror the image at its edges."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal, get_args, overload

import numpy as np
import xarray as xr

from ..arrays.checks import native, number, one_of, whole_number
from ..arrays.layout import Axes, check_fits, find_planes
from ..arrays.mapper import Raster, fill
from ..arrays.pieces import PIECE, Piece, Planes
from ..arrays.threads import worker_count
from ..arrays.types import Array, Data, Unlabeled
from ..kernels.filters import median as networks
from ..kernels.filters.blur import gaussian_weights, smooth
from ..spectral.spaces import SRGB
from .passes import Passes
from .planes import filled, has_missing
from .recipes import PIXELS, Recipe, Statistic, Workspace, pointwise

FilterKind = Literal["median", "wiener", "gaussian"]
_KINDS = get_args(FilterKind)


@overload
def prefilter(
    images: xr.DataArray,
    kind: FilterKind,
    size: int = 3,
    sigma: float = 1.0,
    *,
    axes: Axes | None = None,
    workers: int | None = None,
) -> xr.DataArray: ...
@overload
def prefilter(
    images: Unlabeled,
    kind: FilterKind,
    size: int = 3,
    sigma: float = 1.0,
    *,
    axes: Axes | None = None,
    workers: int | None = None,
) -> np.ndarray: ...
def prefilter(
    images: Data,
    kind: FilterKind,
    size: int = 3,
    sigma: float = 1.0,
    *,
    axes: Axes | None = None,
    workers: int | None = None,
) -> Array | xr.DataArray:
    """Filter each channel of each image. `descriptors.Filtered` does it in front of a descriptor.

    A missing pixel stays missing, and does not spread to its neighbors.

    Parameters
    ----------
    images
        As for `describe`, but not a list.
    kind
        "median", "wiener" or "gaussian". The result keeps the images' type, rounded if need be.
    size
        The odd side of the median's or the Wiener filter's window, up to 11.
    sigma
        The Gaussian's deviation in pixels.
    axes
        Which axes of a NumPy array are y and x, if not the usual ones.
    workers
        Threads to use; by default all cores.

    Examples
    --------
    >>> ls.prefilter(np.diag([0, 9, 0]).astype(np.uint8), "median").max()
    np.uint8(0)
    """
    check_filter(kind, size, sigma)
    layout = find_planes(images, axes)
    check_fits(layout.size, 0)
    recipe, passes = _prepared(kind, size, float(sigma))
    planes = Planes(layout.pixels[..., None, :, :])  # Each channel is an image of its own.
    if type(planes.pixels) is np.ndarray and 0 < planes.pixels.size <= PIECE:
        worker_count(workers)
        return layout.like_input(_at_once(recipe, layout.pixels))
    cutting = passes.cutting(planes)
    planes = passes.surveyed(planes, SRGB, cutting, workers)
    raster = Raster(layout.pixels.dtype, range(layout.size[0]), range(layout.size[1]))
    return layout.like_input(
        fill(partial(_write, passes, recipe), planes, cutting, raster, workers)
    )


def check_filter(kind: FilterKind, size: int, sigma: float) -> None:
    one_of("filter", kind, _KINDS)
    number("sigma", sigma, 0.01, 100)
    if whole_number("size", size, 3, networks.LARGEST) % 2 == 0:
        raise ValueError(f"size must be odd, not {size}.")


def filtered(source: Recipe, kind: FilterKind, size: int, sigma: float) -> Recipe:
    """What `prefilter` gives."""
    if kind == "median":
        result = median(filled(source), size)
    elif kind == "gaussian":
        weights = gaussian_weights(sigma)
        result = Recipe(smooth, (filled(source), tuple(weights)), reach=len(weights) // 2)
    else:
        result = _wiener(filled(source), size)
    return pointwise(_like, result, source, pointwise(has_missing, source))


def median(source: Recipe, size: int) -> Recipe:
    """The planes under a median filter of odd side `size`."""
    return Recipe(_median, (source, size), reach=size // 2)


@lru_cache(16)
def _prepared(kind: FilterKind, size: int, sigma: float) -> tuple[Recipe, Passes]:
    recipe = filtered(PIXELS, kind, size, sigma)
    return recipe, Passes([recipe])


def _at_once(recipe: Recipe, pixels: np.ndarray) -> np.ndarray:
    """For pixels that fit one piece, whose result the mapper would only copy."""
    planes = Planes(native(pixels.reshape(-1, 1, *pixels.shape[-2:])))
    result = Workspace(Piece.whole(planes), SRGB)[recipe]
    return np.ascontiguousarray(result, pixels.dtype).reshape(pixels.shape)


def _write(passes: Passes, recipe: Recipe, piece: Piece, out: np.ndarray) -> None:
    out[:] = piece.owned(passes.workspace(piece, SRGB)[recipe])[:, 0]


def _median(planes: np.ndarray, size: int) -> np.ndarray:
    return networks.median(planes.reshape(-1, *planes.shape[-2:]), size).reshape(planes.shape)


def _wiener(source: Recipe, size: int) -> Recipe:
    """Lee's adaptive filter, with each channel's mean local variance as its noise's."""
    values = pointwise(np.asarray, source, np.float64)
    local_mean = Recipe(smooth, (values, (1.0,) * size), reach=size // 2)
    squares = Recipe(smooth, (pointwise(np.square, values), (1.0,) * size), reach=size // 2)
    variance = pointwise(_variance, squares, local_mean)
    return pointwise(_shrink_to_mean, values, local_mean, variance, _ChannelMeans(variance))


def _variance(squares: np.ndarray, local_mean: np.ndarray) -> np.ndarray:
    variance = np.square(local_mean)
    np.subtract(squares, variance, out=variance)
    return np.maximum(variance, 1e-300, out=variance)


@dataclass(frozen=True, eq=False)
class _ChannelMeans(Statistic):
    """The sum and the count of the valid values in each of up to three planes."""

    length = 6

    def measure(self, work: Workspace) -> np.ndarray:
        values = work.piece.owned(work[self.source])
        is_valid = np.isfinite(values)
        found = np.zeros((len(values), 3, 2))
        is_complete = is_valid.all()
        sums = (values if is_complete else np.where(is_valid, values, 0)).sum((2, 3))
        found[:, : values.shape[1], 0] = sums
        found[:, : values.shape[1], 1] = values[0, 0].size if is_complete else is_valid.sum((2, 3))
        return found.reshape(len(values), -1)


def _shrink_to_mean(
    values: np.ndarray, local_mean: np.ndarray, variance: np.ndarray, totals: np.ndarray
) -> np.ndarray:
    sums, counts = totals.reshape(-1, 3, 2)[:, : values.shape[1]].transpose(2, 0, 1)
    noise = (sums / counts.clip(1))[..., None, None]
    return local_mean + (1 - noise / np.maximum(variance, noise)) * (values - local_mean)


def _like(result: np.ndarray, source: np.ndarray, any_missing: bool) -> np.ndarray:
    """In the source's type, and missing where that is."""
    if source.dtype.kind != "f":
        return result if result.dtype == source.dtype else np.rint(result).astype(source.dtype)
    result = result.astype(source.dtype, copy=False)
    return np.where(np.isfinite(source), result, np.nan) if any_missing else result
