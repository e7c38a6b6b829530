"""The exact search behind `nearest_neighbors`, on plain arrays."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, get_args

import numpy as np

from ..arrays.checks import allocate
from ..arrays.threads import slices, spread, worker_count
from ..arrays.types import Metric
from ..kernels.filters.values import note_peaks
from ..kernels.neighbors import search as neighbors
from ..kernels.neighbors.arranging import Arranged, arranged, arrangement, block_size
from ..kernels.neighbors.formulas import CHI2, L1, SQUARES
from ..kernels.neighbors.screen import MOST_REFERENCES, screen_of

METRICS: tuple[Metric, ...] = get_args(Metric)

_CHECKED_VALUES = 2**20  # By one job.
_SMALLEST_JOB, _LARGEST_JOB = 2**25, 2**30  # Pairs times bins.
_JOBS_A_THREAD = 8
_MOST_QUERIES = 2**13  # Converted by one job.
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
    query_peaks = _peaks("queries", queries, metric, workers)
    reference_peaks = _peaks("references", references, metric, workers)
    is_asked = np.isfinite(query_peaks)
    is_known = np.ones(len(references), bool)
    if not (query_peaks.all() and reference_peaks.all()) and _are_histograms(references, metric):
        is_asked &= query_peaks > 0
        is_known = reference_peaks > 0
    asked = queries if is_asked.all() else queries[is_asked]
    known = references if is_known.all() else references[is_known]

    index, distance = _no_neighbors(len(asked), k, len(known))
    if len(known):
        largest = max(query_peaks.max(initial=0, where=is_asked), reference_peaks.max())
        measure = _measure(metric, asked, known, largest)
        find = _by_screening if k <= _MOST_SCREENED else _by_sorting
        find(measure, asked, known, index, distance, workers)
        distance = measure.finish(distance)
    if known is not references:
        index = np.append(np.flatnonzero(is_known), len(references))[index]
    if asked is not queries:
        found = index, distance
        index, distance = _no_neighbors(len(queries), k, len(references))
        index[is_asked], distance[is_asked] = found
    return index.reshape(shape), distance.reshape(shape)


def _no_neighbors(count: int, k: int, missing: int) -> tuple[np.ndarray, np.ndarray]:
    index = allocate((count, k), np.int64)
    distance = allocate((count, k), np.float64)
    index[:] = missing
    distance[:] = np.inf
    return index, distance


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
    dtype = _float_type(queries, references)
    as_floats = partial(np.ascontiguousarray, dtype=dtype)
    if metric == "euclidean" and dtype is np.float32:
        return _Measure(as_floats, SQUARES, largest, np.sqrt)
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
    return _Measure(as_floats, CHI2 if metric == "chi2" else L1, largest)


def _by_screening(
    measure: _Measure,
    queries: np.ndarray,
    references: np.ndarray,
    index: np.ndarray,
    distance: np.ndarray,
    workers: int | None,
) -> None:
    scale = 2.0 ** -max(math.frexp(measure.largest)[1], -1000)

    def merge(known: np.ndarray, first: int, prepared: Arranged, part: slice) -> None:
        screen = screen_of(prepared, plan, index.shape[1])
        own = measure.convert(queries[part])
        neighbors.search(own, known, first, screen, index[part], distance[part])

    for tile in slices(len(references), MOST_REFERENCES):
        known = measure.convert(references[tile])
        plan = arrangement(known, scale, measure.formula)
        parts = _jobs(len(queries), known.size, workers)
        spread(partial(merge, known, tile.start, arranged(known, plan)), parts, workers)


def _jobs(queries: int, values: int, workers: int | None) -> list[slice]:
    """Runs of queries: a few for each thread, but each long enough to repay its start."""
    even = -(-queries // (_JOBS_A_THREAD * worker_count(workers)))
    size = min(max(even, _SMALLEST_JOB // values), _LARGEST_JOB // values, _MOST_QUERIES)
    size = -(-max(size, 1) // block_size()) * block_size()
    return [slice(start, start + size) for start in range(0, queries, size)]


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
        for tile in slices(len(references), MOST_REFERENCES):
            known = measure.convert(references[tile])
            neighbors.distances(own, known, measure.formula, tile.start, rows)
        for query, row in enumerate(rows, part.start):
            near = np.flatnonzero(row <= np.partition(row, count - 1)[count - 1])
            nearest = near[np.argsort(row[near], kind="stable")[:count]]
            index[query, :count] = nearest
            distance[query, :count] = row[nearest]

    spread(sort, slices(len(queries), min(_SORTED_DISTANCES // len(references), 256)), workers)


def _peaks(argument: str, features: np.ndarray, metric: Metric, workers: int | None) -> np.ndarray:
    """Each vector's largest magnitude. Refuses features that the metric cannot compare."""
    peaks = np.empty(len(features))

    def note(part: slice) -> float:
        return note_peaks(np.ascontiguousarray(features[part], _float_type(features)), peaks[part])

    parts = slices(len(features), _CHECKED_VALUES // features.shape[1])
    least = min(spread(note, parts, workers), default=0)
    may_be_masked = argument == "queries" and metric in ("angle", "euclidean")
    if not may_be_masked and not math.isfinite(peaks.max(initial=0)):
        row = np.flatnonzero(~np.isfinite(peaks))[0]
        raise ValueError(f"{argument} has NaN or infinite features, first in row {row}.")
    if least < 0 and metric in ("chi2", "intersection"):
        raise ValueError(
            f"{argument} has negative features, down to {least:.3g}, which {metric} cannot "
            'compare. Use metric="l1".'
        )
    return peaks


def _float_type(*features: np.ndarray) -> type:
    return np.float32 if all(own.dtype == np.float32 for own in features) else np.float64


def _shares(features: np.ndarray) -> np.ndarray:
    totals = np.ascontiguousarray(features).sum(1, dtype=float, keepdims=True)
    return np.divide(features, totals, order="C")


def _directions(features: np.ndarray) -> np.ndarray:
    """At unit length. The largest magnitude goes first, so that no square overflows."""
    values = np.array(features, float, order="C")
    peaks = np.empty(len(values))
    note_peaks(values, peaks)
    values /= peaks[:, None]
    values /= np.sqrt(np.einsum("ij,ij->i", values, values))[:, None]
    return values


def _degrees(squared_chords: np.ndarray) -> np.ndarray:
    """Unlike the arc cosine of a dot product, this keeps the digits of a small angle."""
    angles = np.degrees(2 * np.arcsin(np.sqrt(squared_chords).clip(max=2) / 2))
    return np.where(np.isinf(squared_chords), np.inf, angles)
