"""The last step of a tile's program: adding its pixels to the histograms."""

import numpy as np

from ..simd import (
    Lanes,
    Memory,
    Variable,
    loop,
    minimum,
    pinned,
    register_bytes,
    total,
    when,
    where,
)
from .labeling import kept, own_labels, store_labels
from .pattern import Measure, Pattern
from .tile import (
    COPIES,
    FEW_LABELS,
    LANES,
    MANY_LABELS,
    Tile,
    tally_stride,
)


def add_up(pattern: Pattern, tile: Tile, codes: list[Memory]) -> None:
    if isinstance(pattern, Measure):
        _sum(tile, codes)
    elif pattern.is_weighted:
        _count_weighted(pattern, tile, codes)
    else:
        is_few, is_many = pattern.labels <= FEW_LABELS, pattern.labels > MANY_LABELS
        count = _count_few if is_few else _count_many if is_many else _count_some
        for output, labels in enumerate(store_labels(pattern, "count", tile, codes)):
            count(pattern, tile, output, labels)


def _sum(tile: Tile, codes: list[Memory]) -> None:
    """Four vectors a turn hide the latency of the additions."""
    count = 4 * LANES if len(codes) <= 3 else 2 * LANES
    totals = [Variable(tile.rows.constant([0] * count, np.float64)) for _ in codes]
    for position in loop(tile.rows * tile.width, count):
        for own, code in zip(totals, codes):
            own.value += where(kept(tile, position, count), (code + position).load(count), 0)
    for output, own in enumerate(totals):
        Memory.at(tile.out, np.float64)[output] += own.value.reduce()


def _credit(pattern: Pattern, tile: Tile, output: int, label: Lanes, count: Lanes) -> None:
    """Add `count` to the label's bin, or share it among the bins that the table names."""
    out = Memory.at(tile.out, np.float64) + sum(pattern.sizes[: output // pattern.shares])
    if pattern.table is None:
        out[label] += count.astype(np.float64) * (1 / pattern.shares)
        return
    shares = pattern.table.shape[1]
    for share in range(shares):
        shared = Memory.at(tile.table, np.int32)[label.astype(np.int64) * shares + share]
        out[shared] += count.astype(np.float64) * (1 / shares / pattern.shares)


def _count_weighted(pattern: Pattern, tile: Tile, codes: list[Memory]) -> None:
    """All outputs and two distant pixels a turn, so that a run of one label seldom waits."""
    buffers = store_labels(pattern, "count", tile, codes)
    half = (tile.rows * tile.width) >> 1
    for step in loop(half):
        for position in (step, step + half):
            with when(Memory.at(tile.keep, np.uint8)[position] > 0):
                weights = pattern.weights([code[position] for code in codes])
                for output, (labels, weight) in enumerate(zip(buffers, weights)):
                    label = labels[position]
                    if not pattern.is_built_in:  # It may have been found beyond its histogram.
                        label = where(label < pattern.labels, label, 0)
                    _credit(pattern, tile, output, label, weight)


def _count_few(pattern: Pattern, tile: Tile, output: int, labels: Memory) -> None:
    """Comparing a register of pixels with each label in turn beats one increment a pixel."""
    lanes = register_bytes()
    spare_registers = 13 if lanes == 64 else 7
    stretch = 255 * lanes  # No byte can overflow within it.
    pixels = tile.rows * tile.width
    ones = pinned(pixels.constant([1] * lanes, np.uint8))
    every_label = range(own_labels(pattern, output))
    for start in loop(pixels, stretch):
        for first in every_label[::spare_registers]:
            group = every_label[first : first + spare_registers]
            counts = {label: Variable(start.constant([0] * lanes, np.uint8)) for label in group}
            for position in loop(minimum(pixels - start, stretch), lanes):
                run = (labels + start + position).load(lanes)
                for label, count in counts.items():
                    count.value = _plus_one_where(run == label, count.value, ones)
            for label, count in counts.items():
                _credit(
                    pattern, tile, output, start.constant(label), count.value.astype(np.int32).sum()
                )


def _plus_one_where(condition: Lanes, count: Lanes, ones: Lanes) -> Lanes:
    """AVX-512 has a masked addition, which LLVM uses only while it cannot see what is added."""
    if register_bytes() == 64:
        return where(condition, count + ones, count)
    return count + condition.astype(np.uint8)


def _count_some(pattern: Pattern, tile: Tile, output: int, labels: Memory) -> None:
    stride = tally_stride(pattern)
    start = Memory.at(tile.scratch, np.int32) + output * COPIES * stride
    tallies = [start + copy * stride for copy in range(COPIES)]
    for position in loop(tile.rows * tile.width, LANES):
        for lane in range(LANES):
            tallies[lane % COPIES][labels[position + lane]] += 1
    with when(tile.is_last > 0):
        for label in loop(tile.rows.constant(own_labels(pattern, output))):
            _credit(pattern, tile, output, label, total(tally[label] for tally in tallies))
        for label in loop(tile.rows.constant(COPIES * stride), 16):
            start[label] = label.constant([0] * 16)


def _count_many(pattern: Pattern, tile: Tile, output: int, labels: Memory) -> None:
    """Emptying tallies would cost more than they save."""
    for position in loop(tile.rows * tile.width):
        with when(labels[position] < pattern.labels):
            _credit(pattern, tile, output, labels[position], tile.rows.constant(1))
