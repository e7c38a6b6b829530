"""Exact nearest neighbors under χ², L1 and L2: a float32 screen, then float64 for the few left.

A sum over some bins is a lower bound of a distance. With the most telling bins first, 16 of them
rule out most references.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import types

from ..jit import In, Out, inlined, kernel
from ..simd import (
    Lanes,
    Memory,
    Variable,
    loop,
    popcount,
    returning,
    vectorized,
    where,
)
from ..simd.vectors import BLOCK, argmin, lowest_bit
from .dense import MOST_BINS, most_bins, query_lanes, two_nearest
from .formulas import CHI2, GROUP, L1, SQUARES, LessShared, exact_distance, for_formula

CHUNK = 16  # Bins a step of the screen, and float32 lanes a vector.
STEP = 4 * CHUNK  # Bins that share one division.
DEEPEST = 128  # Beyond this many bins, references are followed one at a time.
_TINY = 1e-8  # Added to each bin, so that four reciprocals multiply without overflow.
_WIDER = 1 + 1e-4  # The part of an estimate's error that grows with it.
_SPARE_ROWS = 5  # After the queries' bins, for what `_clear_winners` notes of each.


class Screen(NamedTuple):
    """References in float32, with bins in `order` and values scaled to at most 1."""

    order: np.ndarray
    rows: np.ndarray  # (reference, bin): values, or their reciprocals for χ².
    masses: np.ndarray  # (reference, chunk): the sum of the values, or squares, before each chunk.
    columns: np.ndarray  # (chunk, reference block, 1 + bin, reference): the chunk's sum, then rows.


class Work(NamedTuple):
    """One thread's room."""

    row: np.ndarray  # A query, and its `mass`, arranged as a `Screen`'s references are.
    mass: np.ndarray
    bounds: np.ndarray  # Each reference's sum so far.
    pending: np.ndarray  # The references that were followed to the end, and their `kept` estimates.
    kept: np.ndarray
    nearest: np.ndarray  # The k least estimates.


def screen(references: np.ndarray, scale: float, formula: int) -> Screen:
    count, bins = references.shape
    sample = references[:: max(count // 48, 1)] * scale
    spread = sample.var(0)
    order = np.argsort(-(spread / (sample.mean(0) + _TINY) if formula == CHI2 else spread)).astype(
        np.uint32
    )
    chunks, blocks = -(-bins // CHUNK), -(-count // BLOCK)
    rows = np.empty((count, (chunks + 3) * CHUNK), np.float32)
    masses = np.empty((count, chunks + 4), np.float32)
    columns = np.ones((min(chunks, DEEPEST // CHUNK), blocks, 1 + CHUNK, BLOCK), np.float32)
    columns[:, :, 0] = np.inf
    _fill(references, scale, formula, order, rows, masses, columns)
    return Screen(order, rows, masses, columns)


@kernel
def _fill(
    references: In, scale: float, formula: int, order: In, rows: Out, masses: Out, columns: Out
) -> None:
    for index in range(len(references)):
        _arrange(references[index], order, scale, formula, rows[index], masses[index])
        block, lane = index // BLOCK, index % BLOCK
        for chunk in range(len(columns)):
            columns[chunk, block, 0, lane] = masses[index, chunk + 1] - masses[index, chunk]
            for offset in range(CHUNK):
                columns[chunk, block, 1 + offset, lane] = rows[index, chunk * CHUNK + offset]


@vectorized
def _arrange(
    vector: Memory, order: Memory, scale: Lanes, formula: Lanes, row: Memory, masses: Memory
) -> None:
    bins = vector.shape[0]
    for start in loop(row.shape[0] - (bins & -CHUNK), CHUNK):
        row[(bins & -CHUNK) + start] = scale.constant([0] * CHUNK, np.float32)
    for position in loop(bins):
        row[position] = vector[order[position]].astype(np.float64) * scale
    mass = Variable(scale.constant(0))
    masses[0] = mass.value
    for start in loop(row.shape[0], CHUNK):
        values = (row + start).load(CHUNK) + _TINY
        mass.value += where(formula == SQUARES, values * values, values).reduce().astype(np.float64)
        masses[(start >> 4) + 1] = mass.value
        row[start] = where(formula == CHI2, 1 / values, values)


def search(
    queries: np.ndarray,
    references: np.ndarray,
    first: int,
    prepared: Screen,
    scale: float,
    formula: int,
    index: np.ndarray,
    distance: np.ndarray,
) -> None:
    """Merge references, numbered from `first`, into each query's sorted `index` and `distance`."""
    padded_count = prepared.columns.shape[1] * BLOCK
    work = Work(
        row=np.empty_like(prepared.rows[0]),
        mass=np.empty_like(prepared.masses[0]),
        bounds=np.empty(padded_count, np.float32),
        pending=np.empty(padded_count, np.int64),
        kept=np.empty(padded_count),
        nearest=np.empty(index.shape[1]),
    )
    clear = np.full(len(queries), -1, np.int32)
    if index.shape[1] == 1 and queries.shape[1] <= most_bins():
        lanes = np.ones((MOST_BINS + _SPARE_ROWS, query_lanes()), np.float32)
        _clear_winners(queries, prepared, scale, formula, work, lanes, clear)
    _search(queries, references, first, prepared, scale, formula, work, clear, index, distance)


@kernel
def _clear_winners(
    queries: In, prepared: Screen, scale: float, formula: int, work: Work, lanes: Out, clear: Out
) -> None:
    """Note each query's nearest reference, if no other's estimate is within rounding of it."""
    bins = queries.shape[1]
    estimates = lanes[MOST_BINS:]
    least, second, winners, masses, slacks = (
        estimates[0],
        estimates[1],
        estimates[2],
        estimates[3],
        estimates[4],
    )
    for start in range(0, len(queries), lanes.shape[1]):
        count = min(lanes.shape[1], len(queries) - start)
        for lane in range(count):
            _arrange(queries[start + lane], prepared.order, scale, formula, work.row, work.mass)
            for position in range((bins + GROUP - 1) & -GROUP):
                lanes[position, lane] = work.row[position]
            masses[lane] = work.mass[-1]
            slacks[lane] = _slack(work, formula)
        two_nearest(lanes, prepared.rows, prepared.masses, bins, formula, estimates, winners)
        for lane in range(count):
            limit = (np.float64(least[lane]) + masses[lane]) * _WIDER + slacks[lane]
            if np.float64(second[lane]) + masses[lane] > limit:
                clear[start + lane] = winners[lane]


@kernel
def _search(
    queries: In,
    references: In,
    first: int,
    prepared: Screen,
    scale: float,
    formula: int,
    work: Work,
    clear: In,
    index: Out,
    distance: Out,
) -> None:
    for query in range(len(queries)):
        vector = queries[query]
        found = 1
        work.pending[0] = clear[query]
        if clear[query] < 0:
            found = _shortlist(vector, prepared, scale, formula, work, distance[query])
        for reference in work.pending[:found]:
            exact = exact_distance(vector, references[reference], formula)
            _insert(exact, first + reference, distance[query], index[query])


@kernel
def distances(queries: In, references: In, formula: int, first: int, out: Out) -> None:
    """Fill the columns of `out`, (query, reference), from `first` on."""
    for query in range(len(queries)):
        for reference in range(len(references)):
            out[query, first + reference] = exact_distance(
                queries[query], references[reference], formula
            )


@inlined
def _shortlist(
    vector: np.ndarray, prepared: Screen, scale: float, formula: int, work: Work, known: np.ndarray
) -> int:
    """List the references whose estimate is within rounding of the k nearest; return how many."""
    row, mass, bounds, pending, kept, nearest = work
    _arrange(vector, prepared.order, scale, formula, row, mass)
    k, count, chunks = len(known), len(prepared.rows), -(-len(vector) // CHUNK)
    for rank in range(k):
        nearest[rank] = known[rank] * scale * (scale if formula == SQUARES else 1)
    slack = _slack(work, formula)
    found = depth = 0
    limit = math.inf
    while True:
        _deepen(prepared.columns[depth], row, mass, depth, formula, bounds)
        depth += 1
        # The references that look nearest so far set a limit for the others.
        for _ in range(k if depth == 1 else 1):
            reference = argmin(bounds)
            if bounds[reference] < limit:
                kept[found] = _follow(
                    prepared, reference, row, mass, depth, chunks, formula, bounds, limit
                )
                pending[found], found = reference, found + 1
                limit = _lower(kept[found - 1], nearest) * _WIDER + slack
        if depth == len(prepared.columns) or 8 * _survivors(bounds, limit) < count:
            break
    for start in range(0, len(bounds), BLOCK):
        alive = _alive(bounds, start, limit)
        while alive:
            reference = start + lowest_bit(alive)
            alive &= alive - 1
            estimate = _follow(
                prepared, reference, row, mass, depth, chunks, formula, bounds, limit
            )
            if estimate < limit:
                kept[found], pending[found], found = estimate, reference, found + 1
                limit = _lower(estimate, nearest) * _WIDER + slack
    close = 0
    for position in range(found):
        pending[close] = pending[position]
        close += kept[position] < limit
    return close


@inlined
def _slack(work: Work, formula: int) -> float:
    """Twice a generous bound on the estimates' error: rounding, and the effect of _TINY."""
    size = _magnitude(work.row) if formula == L1 else work.mass[-1]
    return 8 * _TINY * len(work.row) + 8e-6 * size


@inlined
def _follow(
    prepared: Screen,
    reference: int,
    row: np.ndarray,
    mass: np.ndarray,
    depth: int,
    chunks: int,
    formula: int,
    bounds: np.ndarray,
    limit: float,
) -> float:
    """Take one reference out of the screen and finish its sum, or stop once it passes `limit`."""
    total = np.float64(bounds[reference])
    bounds[reference] = math.inf
    while depth < chunks and total < limit:
        stop = depth + min(8, (chunks - depth + 3) & -4)
        total += mass[stop] - mass[depth]
        total += prepared.masses[reference, stop] - prepared.masses[reference, depth]
        total += _less_shared_along(
            row, prepared.rows, reference, depth * CHUNK, stop * CHUNK, formula
        )
        depth = stop
    return total


@inlined
def _lower(value: float, ascending: np.ndarray) -> float:
    """Insert `value` and drop the largest; return the new largest."""
    rank = len(ascending) - 1
    if value < ascending[rank]:
        while rank > 0 and value < ascending[rank - 1]:
            ascending[rank] = ascending[rank - 1]
            rank -= 1
        ascending[rank] = value
    return ascending[-1]


@inlined
def _insert(value: float, reference: int, distance: np.ndarray, index: np.ndarray) -> None:
    """Keep the lists sorted by distance, then index."""
    for rank in range(len(distance) - 1, -1, -1):
        if value > distance[rank] or (value == distance[rank] and reference > index[rank]):
            return
        if rank + 1 < len(distance):
            distance[rank + 1], index[rank + 1] = distance[rank], index[rank]
        distance[rank], index[rank] = value, reference


@vectorized
def _deepen(
    columns: Memory, row: Memory, mass: Memory, chunk: Lanes, formula: Lanes, bounds: Memory
) -> None:
    """Add one chunk of bins to every reference's bound."""

    def body(less_shared: LessShared) -> None:
        values = [row[chunk * CHUNK + offset] for offset in range(CHUNK)]
        own = mass[chunk + 1] - mass[chunk]
        for start in loop(bounds.shape[0], CHUNK):
            block = columns + (start & -BLOCK) * (1 + CHUNK) + (start & CHUNK)
            pairs = [
                (value, (block + (1 + i) * BLOCK).load(CHUNK)) for i, value in enumerate(values)
            ]
            before = where(chunk > 0, (bounds + start).load(CHUNK), 0) + block.load(CHUNK) + own
            for first in range(0, CHUNK, GROUP):
                before = less_shared(before, pairs[first : first + GROUP])
            bounds[start] = before

    for_formula(formula, body)


@returning(types.float32)
def _less_shared_along(
    row: Memory, rows: Memory, reference: Lanes, start: Lanes, stop: Lanes, formula: Lanes
) -> Lanes:
    total = Variable(start.constant([0] * CHUNK, np.float32))
    mine, theirs = row + start, rows + reference * rows.shape[1] + start

    def body(less_shared: LessShared) -> None:
        for step in loop(stop - start, STEP):
            places = [step + offset for offset in range(0, STEP, CHUNK)]
            pairs = [((mine + at).load(CHUNK), (theirs + at).load(CHUNK)) for at in places]
            total.value = less_shared(total.value, pairs)

    for_formula(formula, body)
    return total.value.reduce()


@returning(types.float32)
def _magnitude(row: Memory) -> Lanes:
    total = Variable(row.shape[0].constant([0] * CHUNK, np.float32))
    for start in loop(row.shape[0], CHUNK):
        total.value += abs((row + start).load(CHUNK))
    return total.value.reduce()


def _below(bounds: Memory, start: Lanes, limit: Lanes) -> Lanes:
    below = (bounds + start).load(BLOCK) < limit.astype(np.float32)
    return below.view(np.uint32).astype(np.int64)


_alive = vectorized(_below, types.int64)


@returning(types.int64)
def _survivors(bounds: Memory, limit: Lanes) -> Lanes:
    count = Variable(bounds.shape[0].constant(0))
    for start in loop(bounds.shape[0], BLOCK):
        count.value += popcount(_below(bounds, start, limit))
    return count.value
