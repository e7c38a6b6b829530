"""Estimates of the distances from a block of queries, one in each lane, to every reference.

A sum over some bins is a lower bound of a distance. So a reference leaves the screen once its sum
has passed, in every lane, that of the lane's k-th nearest so far.
"""

from typing import Generic, NamedTuple

import numpy as np
from numba import types

from ..jit import inlined
from ..simd import (
    Lanes,
    Memory,
    Number,
    Values,
    Variable,
    aligned,
    loop,
    maximum,
    minimum,
    popcount,
    returning,
    returning_pair,
    vectorized,
    where,
)
from ..simd.vectors import lowest_bit
from .arranging import (
    LONG_STAGE,
    SHORT_STAGES,
    TINY,
    Arranged,
    Arrangement,
    block_size,
    room_for,
)
from .formulas import GROUP, LessShared, for_formula

MOST_REFERENCES = 2**10  # At once. Their numbers fit in the last bits of a sum.
_TOGETHER = 4  # References that share the loads of the queries.
_FIRST_LONG = len(SHORT_STAGES)
_SPARSE = 4  # With under one lane in so many left to a reference, its pairs go on one by one.
# An estimate's error, relative to the query's size. Each bin of a stage rounds both masses and,
# twice as much, their difference from the shared part. Half as much again covers the conversions.
_ROUNDING = 1.5 * 4 * LONG_STAGE * 2.0**-24


class Screen(NamedTuple, Generic[Values, Number]):
    """The references, and one thread's room to screen them."""

    plan: Arrangement[Values, Number]
    references: Arranged[Values]
    queries: Arranged[Values]  # One block of them.
    columns: Values  # (place, lane): the block again.
    sums: Values  # (reference, lane): over the stages so far.
    live: Values  # The references that are still in the screen.
    promising: Values  # The live reference with the least sum in each lane.
    finished: Values  # The references that were followed to the end.
    estimates: Values  # (finished, lane): their sums. One beyond its limit may be unfinished.
    nearest: Values  # (k, lane): the least estimates, in order.
    limits: Values  # The last of those, widened by what rounding could hide.


def screen_of(references: Arranged, plan: Arrangement, k: int) -> Screen:
    count, lanes = len(references.rows), block_size()
    return Screen(
        plan,
        references,
        queries=room_for(lanes, plan),
        columns=aligned((len(plan.places), lanes)),
        sums=aligned((count, lanes)),
        live=np.empty(count, np.int32),
        promising=np.empty(lanes, np.int32),
        finished=np.empty(count, np.int32),
        estimates=aligned((count, lanes)),
        nearest=aligned((k, lanes)),
        limits=np.empty(lanes, np.float32),
    )


@inlined
def run(screen: Screen, count: int) -> int:
    """Screen the first `count` references. Returns how many are `finished`."""
    _begin(screen, count)
    finished = 0
    for stage in range(len(screen.queries.masses)):
        _deepen(screen, count, stage)
        # The references that look nearest set the limits for the others.
        for _ in range(len(screen.nearest) if stage == 0 else 1):
            _note_promising(screen, count)
            finished = _finish(screen, screen.promising, stage + 1, finished)
        count, pairs = _prune(screen, count)
        if stage + 1 >= _FIRST_LONG and _SPARSE * pairs < count * len(screen.limits):
            return _finish(screen, screen.live[:count], stage + 1, finished)
        if count == 0:
            break
    return _finish(screen, screen.live[:count], len(screen.queries.masses), finished)


@inlined
def _finish(screen: Screen, references: np.ndarray, first_stage: int, finished: int) -> int:
    """Take references out of the screen, and complete their sums in the lanes that need them."""
    stages = len(screen.queries.masses)
    for reference in references:
        stage = first_stage
        lanes = lanes_within(screen.sums, reference, screen.limits)
        while lanes and stage < stages:
            if stage >= _FIRST_LONG and _SPARSE * _count(lanes) < len(screen.limits):
                _follow_pairs(screen, reference, lanes, stage)
                stage = stages
            else:
                _deepen_one(screen, reference, stage)
                stage += 1
            lanes = lanes_within(screen.sums, reference, screen.limits)
        if lanes:
            _record(screen, reference, finished)
            finished += 1
        _dismiss(screen, reference)
    return finished


@inlined
def _follow_pairs(screen: Screen, reference: int, lanes: int, first_stage: int) -> None:
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        total = screen.sums[reference, lane]
        for stage in range(first_stage, len(screen.queries.masses)):
            total += _stage_of_pair(screen, reference, lane, stage)
            if not total < screen.limits[lane]:
                break
        screen.sums[reference, lane] = total


def _row(table: Memory, index: Lanes | int) -> Memory:
    return table + index * block_size()


@returning(types.int64)
def lanes_within(table: Memory, row: Lanes, limits: Memory) -> Lanes:
    """A bit for each lane of a row that is below its limit."""
    is_within = _row(table, row).load(block_size()) < limits.load(block_size())
    return is_within.view(f"u{block_size() // 8}").astype(np.int64)


_count = vectorized(popcount, types.int64)


def _set_limits(screen: Screen, farthest: Lanes) -> None:
    """Add twice the bound on an estimate's error: rounding, and the effect of `TINY`."""
    places = screen.columns.shape[0].astype(np.float32)
    widening = places.multiply_add(2.0**-22 / LONG_STAGE, 1 + 1e-4)
    slack = screen.queries.sizes.load(block_size()).multiply_add(2 * _ROUNDING, places * (8 * TINY))
    screen.limits.store(farthest.multiply_add(widening, slack))


@vectorized
def _begin(screen: Screen, count: Lanes) -> None:
    """`nearest` holds the distances to earlier references."""
    for reference in loop(count):
        screen.live[reference] = reference
    _set_limits(screen, _row(screen.nearest, screen.nearest.shape[0] - 1).load(block_size()))


def _add_stage(
    screen: Screen, references: list[Lanes], stage: Lanes, less_shared: LessShared
) -> None:
    """Add a stage to the sums of some references, which may repeat."""
    lanes, known = block_size(), screen.references
    start = screen.plan.edges[stage]
    masses = known.masses + stage * known.masses.shape[1]
    query_masses = _row(screen.queries.masses, stage).load(lanes)
    totals = [Variable(query_masses + masses[reference]) for reference in references]
    rows = [known.rows + reference * known.rows.shape[1] + start for reference in references]
    for place in loop(screen.plan.edges[stage + 1] - start, GROUP):
        queries = [_row(screen.columns, start + place + i).load(lanes) for i in range(GROUP)]
        for row, total in zip(rows, totals):
            pairs = [(query, row[place + i]) for i, query in enumerate(queries)]
            total.value = less_shared(total.value, pairs)
    sums = [_row(screen.sums, reference) for reference in references]
    has_earlier = (stage > 0).broadcast(lanes)
    earlier = [where(has_earlier, own.load(lanes), 0) for own in sums]
    for own, before, total in zip(sums, earlier, totals):
        own.store(before + total.value)


@vectorized
def _deepen(screen: Screen, count: Lanes, stage: Lanes) -> None:
    def body(less_shared: LessShared) -> None:
        for first in loop(count, _TOGETHER):
            positions = (minimum(first + offset, count - 1) for offset in range(_TOGETHER))
            references = [screen.live[own].astype(np.int64) for own in positions]
            _add_stage(screen, references, stage, less_shared)

    for_formula(screen.plan.formula, body)


@vectorized
def _deepen_one(screen: Screen, reference: Lanes, stage: Lanes) -> None:
    references = [reference.astype(np.int64)]
    for_formula(screen.plan.formula, lambda own: _add_stage(screen, references, stage, own))


@returning(types.float32)
def _stage_of_pair(screen: Screen, reference: Lanes, lane: Lanes, stage: Lanes) -> Lanes:
    """With the bins of a long stage in the lanes."""
    lanes, known, queries = LONG_STAGE // GROUP, screen.references, screen.queries
    reference = reference.astype(np.int64)
    start = screen.plan.edges[stage]
    rows = (
        queries.rows + lane * queries.rows.shape[1] + start,
        known.rows + reference * known.rows.shape[1] + start,
    )
    pairs = [
        ((rows[0] + at).load(lanes), (rows[1] + at).load(lanes))
        for at in range(0, LONG_STAGE, lanes)
    ]
    total = Variable(stage.constant([0] * lanes, np.float32))

    def body(less_shared: LessShared) -> None:
        total.value = less_shared(total.value, pairs)

    for_formula(screen.plan.formula, body)
    mass = (
        _row(queries.masses, stage)[lane] + known.masses[stage * known.masses.shape[1] + reference]
    )
    return mass + total.value.reduce()


@vectorized
def _note_promising(screen: Screen, count: Lanes) -> None:
    """Sums are compared by their bits, whose last make way for the reference.

    That misorders those that were rounded to below 0, any of which will do.
    """
    least = Variable(count.constant([2**31 - 1] * block_size(), np.int32))
    for position in loop(count):
        reference = screen.live[position]
        bits = _row(screen.sums, reference).load(block_size()).view(np.int32)
        least.value = minimum(least.value, (bits & -MOST_REFERENCES) | reference)
    screen.promising.store(least.value & (MOST_REFERENCES - 1))


@returning_pair
def _prune(screen: Screen, count: Lanes) -> tuple[Lanes, Lanes]:
    """Keep the references that are within a limit. Returns their count, and that of such pairs."""
    kept, pairs = Variable(count.constant(0)), Variable(count.constant(0))
    for position in loop(count):
        reference = screen.live[position]
        lanes = lanes_within.emit(screen.sums, reference, screen.limits)
        screen.live[kept.value] = reference
        kept.value += (lanes > 0).astype(np.int64)
        pairs.value += popcount(lanes)
    return kept.value, pairs.value


@vectorized
def _record(screen: Screen, reference: Lanes, position: Lanes) -> None:
    """Keep a finished reference's estimates, and sort them into the nearest."""
    estimates = _row(screen.sums, reference).load(block_size())
    screen.finished[position] = reference
    _row(screen.estimates, position).store(estimates)
    displaced, farthest = Variable(estimates), Variable(estimates)
    for rank in loop(screen.nearest.shape[0]):
        held = _row(screen.nearest, rank).load(block_size())
        farthest.value = minimum(displaced.value, held)
        displaced.value = maximum(displaced.value, held)
        _row(screen.nearest, rank).store(farthest.value)
    _set_limits(screen, farthest.value)


@vectorized
def _dismiss(screen: Screen, reference: Lanes) -> None:
    _row(screen.sums, reference).store(reference.constant([np.inf] * block_size(), np.float32))
