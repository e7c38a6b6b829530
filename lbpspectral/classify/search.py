"""The exact search behind `nearest_neighbors`, on plain arrays."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, get_args

import numpy as np

from ..arrays.checks import allocate
from ..arrays.threads import slices, spread
from ..arrays.types import Metric
from ..kernels.filters.values import are_finite
from ..kernels.neighbors import search as neighbors
from ..kernels.neighbors.formulas import CHI2, L1, SQUARES

METRICS: tuple[Metric, ...] = get_args(Metric)

_TILE = 1024  # References screened together, so that they stay in cache.
_JOB = 2**24  # Pairs times bins.
_MOST_SCREENED = 128  # The screen keeps its best in order, so for a larger k sorting is quicker.
_SORTED_DISTANCES = 2**21  # Held by one job.


class _Measure(NamedTuple):
    """A metric as one of the kernel's formulas between converted vectors."""

    convert: Callable[[np.ndarray], np.ndarray]
    formula: int
    largest: float  # Of the converted features' magnitudes.
    finish: Callable[[np.ndarray], np.ndarray] = np.asarray  # From the formula to the metric.


def search(
    references: np.ndarray, metric: Metric, k: int, workers: int | None, queries: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The index and the distance of the `k` nearest of (reference, feature): (..., k) each."""
    shape = (*queries.shape[:-1], k)
    queries = queries.reshape(-1, queries.shape[-1])
    is_missing = np.zeros(len(queries), bool)
    if metric in ("angle", "euclidean") and queries.dtype.kind == "f" and not are_finite(queries):
        is_missing = ~np.isfinite(queries).all(1)  # A cube's masked pixels.
        queries = np.where(is_missing[:, None], 0, queries)
    largest = max(_largest("queries", queries, metric), _largest("references", references, metric))
    is_counted = references.any(1)
    are_histograms = _are_histograms(references, metric)
    kept = np.flatnonzero(is_counted | (not are_histograms))
    known = references if len(kept) == len(references) else references[kept]

    index = allocate((len(queries), k), np.int64)
    distance = allocate((len(queries), k), np.float64)
    index[:] = len(known)
    distance[:] = np.inf
    if len(known):
        measure = _measure(metric, queries, known, largest)
        find = _by_screening if k <= _MOST_SCREENED else _by_sorting
        find(measure, queries, known, index, distance, workers)
        distance = measure.finish(distance)
    if known is not references:
        index = np.append(kept, len(references))[index]
    if are_histograms:
        is_missing |= ~queries.any(1)
    index[is_missing] = len(references)
    distance[is_missing] = np.inf
    return index.reshape(shape), distance.reshape(shape)


def _are_histograms(references: np.ndarray, metric: Metric) -> bool:
    """Whether a vector of zeros has counted nothing. Otherwise it is a point like any other."""
    if metric in ("chi2", "intersection", "angle"):
        return True
    if references.min() < 0:
        return False
    totals = references.sum(1, dtype=float)
    return metric == "scaled-l1" or bool(totals.any() and abs(totals[totals > 0] - 1).max() <= 1e-5)


def _measure(
    metric: Metric, queries: np.ndarray, references: np.ndarray, largest: float
) -> _Measure:
    if metric == "intersection":  # Between vectors that sum to 1, it is half the L1 distance.
        return _Measure(_shares, L1, 1, lambda distance: distance / 2)
    if metric == "angle":
        return _Measure(_directions, SQUARES, 1, _degrees)
    if metric == "euclidean":  # Scaled by a power of two, so that no square overflows.
        unit = 2.0 ** max(math.frexp(largest)[1] - 1, -1000)
        convert = partial(np.multiply, np.float64(1 / unit), order="C")
        return _Measure(convert, SQUARES, 2, lambda squares: np.sqrt(squares) * unit)
    if metric == "scaled-l1":
        deviations = references.std(0, dtype=float)
        # A feature that is constant but for rounding cannot tell references apart.
        weights = 1 / np.where(deviations > 1e-14 * abs(references[0]), deviations, np.inf)
        extremes = [
            np.maximum(own.max(0, initial=0), -1.0 * own.min(0, initial=0)) * weights
            for own in (queries, references)
        ]
        return _Measure(partial(np.multiply, weights, order="C"), L1, float(np.max(extremes)))
    dtype = np.float32 if queries.dtype == references.dtype == np.float32 else np.float64
    formula = CHI2 if metric == "chi2" else L1
    return _Measure(partial(np.ascontiguousarray, dtype=dtype), formula, largest)


def _by_screening(
    measure: _Measure,
    queries: np.ndarray,
    references: np.ndarray,
    index: np.ndarray,
    distance: np.ndarray,
    workers: int | None,
) -> None:
    scale = 2.0 ** -max(math.frexp(measure.largest)[1], -1000)

    def merge(known: np.ndarray, first: int, screen: neighbors.Screen, part: slice) -> None:
        own = measure.convert(queries[part])
        neighbors.search(
            own, known, first, screen, scale, measure.formula, index[part], distance[part]
        )

    for tile in slices(len(references), _TILE):
        known = measure.convert(references[tile])
        screen = neighbors.screen(known, scale, measure.formula)
        parts = slices(len(queries), min(max(_JOB // known.size, 64), 4096))
        spread(partial(merge, known, tile.start, screen), parts, workers)


def _by_sorting(
    measure: _Measure,
    queries: np.ndarray,
    references: np.ndarray,
    index: np.ndarray,
    distance: np.ndarray,
    workers: int | None,
) -> None:
    count = min(index.shape[1], len(references))

    def sort(part: slice) -> None:
        own = measure.convert(queries[part])
        rows = np.empty((len(own), len(references)))
        for tile in slices(len(references), _TILE):
            known = measure.convert(references[tile])
            neighbors.distances(own, known, measure.formula, tile.start, rows)
        for query, row in enumerate(rows, part.start):
            near = np.flatnonzero(row <= np.partition(row, count - 1)[count - 1])
            nearest = near[np.argsort(row[near], kind="stable")[:count]]
            index[query, :count] = nearest
            distance[query, :count] = row[nearest]

    spread(sort, slices(len(queries), min(_SORTED_DISTANCES // len(references), 256)), workers)


def _largest(argument: str, features: np.ndarray, metric: Metric) -> float:
    """The largest magnitude, of features that the metric can compare."""
    low, high = float(features.min(initial=0)), float(features.max(initial=0))
    if not math.isfinite(low) or not math.isfinite(high):
        row = np.flatnonzero(~np.isfinite(features).all(1))[0]
        raise ValueError(f"{argument} has NaN or infinite features, first in row {row}.")
    if low < 0 and metric in ("chi2", "intersection"):
        raise ValueError(
            f"{argument} has negative features, down to {low:.3g}, which {metric} cannot compare. "
            'Use metric="l1".'
        )
    return max(-low, high)


def _shares(features: np.ndarray) -> np.ndarray:
    totals = np.ascontiguousarray(features).sum(1, dtype=float, keepdims=True)
    return np.divide(features, np.where(totals > 0, totals, 1), order="C")


def _directions(features: np.ndarray) -> np.ndarray:
    """At unit length. The largest magnitude goes first, so that no square overflows."""
    values = np.ascontiguousarray(features, float)
    peaks = abs(values).max(1, keepdims=True)
    values = values / np.where(peaks > 0, peaks, 1)
    return values / np.sqrt(np.einsum("ij,ij->i", values, values)).clip(1)[:, None]


def _degrees(squared_chords: np.ndarray) -> np.ndarray:
    """Unlike the arc cosine of a dot product, this keeps the digits of a small angle."""
    angles = np.degrees(2 * np.arcsin(np.sqrt(squared_chords).clip(max=2) / 2))
    return np.where(np.isinf(squared_chords), np.inf, angles)
