"""The texture of a whole cube."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from ...arrays.types import Array
from ...kernels.patterns.binary import Signs
from ...kernels.patterns.color import BandPair
from ...kernels.patterns.sampling import Circle
from ...kernels.recovery.weighing import on_all_bands, weigh
from ..descriptor import Descriptor, Shares
from ..parts import Part
from ..planes import has_missing, plane
from ..recipes import PIXELS, Statistic, Workspace, pointwise

_GROUPS = 16
_PAIRS = [(low, low + lag) for lag in (1, 2, 4, 8) for low in range(_GROUPS - lag)]
_PATTERN_SHARE = 0.2  # Of the opponent patterns, and of the mean band's, beside the ratios' 1.


@dataclass(frozen=True)
class SpectralLBP(Descriptor):
    """One vector for a cube of any number of bands, from how its bands relate.

    The bands are averaged into 16 groups of equal count, passing over missing values. For groups
    1, 2, 4 and 8 apart, it counts the ratio of the two at each pixel, and their opponent LBP. The
    u2 LBP of the mean of all bands comes last.

    With `invariant`, each band is first divided by its mean magnitude. A gain for each band then
    changes nothing, so radiance under any light will do. That gives up the mean color.
    """

    invariant: bool = False
    bands: int = field(default=1, repr=False, compare=False)  # Set for each cube.

    plane_kind = "band"

    def parts(self) -> list[Part]:
        magnitudes = _BandMagnitudes(PIXELS, bands=self.bands) if self.invariant else None
        groups = pointwise(_grouped, PIXELS, magnitudes)
        return [
            *(
                Part(BandPair(), pointwise(_pair, groups, *pair), name="groups {}/{}".format(*pair))
                for pair in _PAIRS
            ),
            Part(Signs(Circle(8, 1), "u2"), plane(groups, _GROUPS), name="mean"),
        ]

    def shares(self) -> Shares:
        pair = list(zip(BandPair().sizes, (1, _PATTERN_SHARE)))
        return [*pair * len(_PAIRS), (self.parts()[-1].bins, _PATTERN_SHARE * len(_PAIRS))]

    def ready(self, pixels: Array) -> "SpectralLBP":
        if pixels.shape[-3] == 0:
            raise ValueError("images has no bands.")
        return _invariant_for(pixels.shape[-3]) if self.invariant else self


@lru_cache(8)
def _invariant_for(bands: int) -> SpectralLBP:
    return SpectralLBP(True, bands)


@dataclass(frozen=True, eq=False)
class _BandMagnitudes(Statistic):
    """Each band's sum of absolute values, then its count of them, within the mask."""

    bands: int = 1

    @property
    def length(self) -> int:
        return 2 * self.bands

    def measure(self, work: Workspace) -> np.ndarray:
        values, mask = (
            abs(work.piece.owned(work[self.source]).astype(float)),
            work.piece.planes.mask,
        )
        is_counted = np.isfinite(values)
        if mask is not None:
            is_counted &= work.piece.owned(mask)[:, None]
        return np.hstack([values.sum((2, 3), where=is_counted), is_counted.sum((2, 3))])


def _grouped(cubes: np.ndarray, magnitudes: np.ndarray | None) -> np.ndarray:
    """The mean of each group of bands, then that of all."""
    count, bands, height, width = cubes.shape
    edges = np.linspace(0, bands, _GROUPS + 1)[:, None]
    overlaps = np.minimum(edges[1:], np.arange(bands) + 1) - np.maximum(
        edges[:-1], np.arange(bands)
    )
    weights = np.vstack([overlaps.clip(0), np.ones(bands)])
    weights /= weights.sum(1, keepdims=True)
    gains = np.ones((count, bands))
    if magnitudes is not None:
        sums, counts = np.split(magnitudes, 2, 1)
        gains = counts / np.where(sums > 0, sums, np.inf)
    dtype = np.result_type(cubes.dtype, np.float32)
    out = np.empty((count, len(weights), height * width), dtype)
    for cube, gain, groups in zip(cubes, gains, out):
        spectra = np.ascontiguousarray(np.moveaxis(cube, 0, -1), dtype).reshape(-1, bands)
        if not has_missing(spectra):
            groups[:] = _product(spectra, weights * gain)
            continue
        is_valid = np.isfinite(spectra)
        covered = np.where(is_valid.all(1), 1, _product(is_valid.astype(dtype), weights))
        groups[:] = _product(np.where(is_valid, spectra, 0), weights * gain) / np.where(
            covered > 0, covered, np.nan
        )
    return out.reshape(count, -1, height, width)


def _product(spectra: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(group, pixel), the same for equal spectra wherever they lie."""
    out = np.empty((len(spectra), len(weights)), spectra.dtype)
    weigh(spectra, on_all_bands(weights, spectra.dtype), out)
    return out.T


def _pair(groups: np.ndarray, low: int, high: int) -> np.ndarray:
    return groups[:, low : high + 1 : high - low]
