"""Histograms of local binary patterns."""

from dataclasses import dataclass
from functools import lru_cache
from typing import overload

import numpy as np
import xarray as xr

from ..arrays.layout import Axes, single_planes
from ..arrays.types import Array, Data, Unlabeled
from ..kernels.patterns.scan import Scan
from .circles import Mapping, Sampling, circle, countable
from .descriptor import Descriptor
from .inputs import Request, of_layout
from .lbp import Border, bordered_part, is_small
from .parts import Part


@overload
def lbp_histogram(
    image: xr.DataArray,
    points: int = 8,
    radius: float = 1,
    mapping: Mapping = "u2",
    mask: Data | None = None,
    grid: tuple[int, int] | int | None = None,
    normalize: bool = True,
    *,
    regions: Data | None = None,
    window: int | None = None,
    step: int | None = None,
    robust: bool = False,
    missing: float | None = None,
    sampling: Sampling = "circular",
    border: Border | None = None,
    axes: Axes | None = None,
    workers: int | None = None,
) -> xr.DataArray: ...
@overload
def lbp_histogram(
    image: Unlabeled,
    points: int = 8,
    radius: float = 1,
    mapping: Mapping = "u2",
    mask: Data | None = None,
    grid: tuple[int, int] | int | None = None,
    normalize: bool = True,
    *,
    regions: Data | None = None,
    window: int | None = None,
    step: int | None = None,
    robust: bool = False,
    missing: float | None = None,
    sampling: Sampling = "circular",
    border: Border | None = None,
    axes: Axes | None = None,
    workers: int | None = None,
) -> np.ndarray: ...
def lbp_histogram(
    image: Data,
    points: int = 8,
    radius: float = 1,
    mapping: Mapping = "u2",
    mask: Data | None = None,
    grid: tuple[int, int] | int | None = None,
    normalize: bool = True,
    *,
    regions: Data | None = None,
    window: int | None = None,
    step: int | None = None,
    robust: bool = False,
    missing: float | None = None,
    sampling: Sampling = "circular",
    border: Border | None = None,
    axes: Axes | None = None,
    workers: int | None = None,
) -> Array | xr.DataArray:
    """Describe a texture by how often each local binary pattern occurs in it.

    The codes are counted as they are found, so they are never held in memory. Parameters that are
    not listed here are those of `lbp`.

    Parameters
    ----------
    mask, grid, regions, window, step
        Which codes count together, as for `describe`.
    normalize
        Whether the whole vector sums to 1. With nothing to count it is all zeros.
    robust
        Use RLBP (Chen et al. 2013), with "u2" or "riu2": a non-uniform code's count is shared
        among its revisions.
    missing
        A value that marks invalid pixels, such as 0 in a depth image. As for NaN, no
        neighborhood that touches one counts.

    Returns
    -------
    ndarray or DataArray
        Shaped as by `describe`: float64, int64 for plain counts, or float32 for windows.
        "riu2" has `points + 2` bins, "u2"
        `points * (points - 1) + 3`, "raw" one a code, and "ri" one a smallest rotation, ascending.

    Examples
    --------
    >>> ls.lbp_histogram(np.zeros((5, 20, 20)), mapping="riu2", axes=(1, 2)).shape
    (5, 10)
    """
    arguments = points, radius, mapping, sampling, robust, border, missing, bool(normalize)
    try:
        histogram = _cached_histogram(*arguments)
    except TypeError:  # An argument with no hash goes on to the checks.
        histogram = _histogram(*arguments)
    is_plain = mask is grid is regions is window is step is missing is border is axes is None
    found: Array | xr.DataArray
    if is_plain and is_small(image, histogram.part.margin, workers):
        found = histogram.of_one(image)
    else:
        request = Request(None, mask, grid, regions, window, step, axes, workers)
        (found,) = of_layout(
            single_planes("lbp_histogram", image, axes), [histogram], request, "histogram"
        )
    return found if normalize or robust or window else found.astype(np.int64)


@dataclass(frozen=True)
class _Shares(Descriptor):
    part: Part

    def parts(self) -> list[Part]:
        return [self.part]

    def of_one(self, image: np.ndarray) -> np.ndarray:
        """For an image that `is_small`."""
        pattern = self.part.pattern
        height, width = image.shape
        box = np.array([[0, height - 2 * pattern.reach, 0, width - 2 * pattern.reach]])
        sums = np.zeros((1, 1, pattern.bins))
        Scan(pattern, image[None, None]).add_counts(box, sums)
        return self.finish(sums)[0, 0]


@dataclass(frozen=True)
class _Counts(_Shares):
    def finish(self, sums: np.ndarray) -> np.ndarray:
        return sums


def _histogram(
    points: int,
    radius: float,
    mapping: Mapping,
    sampling: Sampling,
    robust: bool,
    border: Border | None,
    missing: float | None,
    normalize: bool,
) -> _Shares:
    part = bordered_part(
        countable(circle(points, radius, sampling), mapping, robust), border, missing
    )
    return _Shares(part) if normalize else _Counts(part)


_cached_histogram = lru_cache(256, typed=True)(_histogram)
