"""The program that applies one pattern to one tile: compare, label, then write or count.

Only this part is compiled for each pattern. The loop over images in `scan` calls it by address.
"""

from collections.abc import Iterator
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from ..jit import Callback, callback
from ..simd import (
    Lanes,
    Memory,
    Variable,
    copy_row,
    loop,
    minimum,
    register_bytes,
    total,
    vectorized,
    when,
    where,
)
from .narrow import NarrowSurroundings, is_certain, mark_flat_squares
from .pattern import Measure, Pattern
from .sampling import ROWS, Block, Circle, Surroundings

# "count" adds to histograms. "label" writes every label and weight, with `Pattern.labels` for a
# pixel that does not count. "code" writes the first label in the smallest type, with 0 for such.
Action = Literal["count", "label", "code"]

LANES = 8  # Of float64 weights, added in the same order on every processor.
ALIGNMENT = 16  # A tile's rows hold a multiple of so many pixels.
RUN = 64  # Pixels labeled at once.
COPIES = 4  # Tallies kept side by side, so that a run of one label does not wait on itself.
FEW_LABELS, MANY_LABELS = 34, 2048
MOST_CODES = 12


class Shape(NamedTuple):
    """A tile's largest size in pixels, and the strides of its planes, surroundings included."""

    rows: int
    columns: int
    plane_stride: int
    row_stride: int

    @property
    def buffer_bytes(self) -> int:
        return 8 * self.rows * self.columns


def tile_shape(pattern: Pattern) -> Shape:
    """Small enough for the first-level cache, unless the surroundings would outweigh the tile."""
    rows = max(16, 4 * pattern.reach)
    columns = max(128, 16 * -(-pattern.reach // 2))  # Together, a whole number of runs.
    row_stride = columns + -(-2 * pattern.reach // ALIGNMENT) * ALIGNMENT
    return Shape(rows, columns, (rows + 2 * pattern.reach) * row_stride, row_stride)


class Tile(NamedTuple):
    """The program's arguments: addresses, then numbers."""

    planes: Lanes
    levels: Lanes
    keep: Lanes  # One byte a pixel, zero where it must not count; rows are `width` apart.
    fault: Lanes  # One byte, set if a label lies beyond its histogram.
    scratch: Lanes  # Zeroed tallies, then room for the codes and the labels.
    table: Lanes
    out: Lanes  # The histograms, or the tile's first label.
    weights: Lanes  # The tile's first weight.
    rows: Lanes
    columns: Lanes
    width: Lanes  # `columns`, rounded up to the `ALIGNMENT`.
    out_row_step: Lanes  # In elements, like the next.
    out_plane_step: Lanes
    has_missing: Lanes
    is_last: Lanes  # Of its box.


def tally_bytes(pattern: Pattern) -> int:
    if not FEW_LABELS < pattern.labels <= MANY_LABELS:
        return 0
    return pattern.outputs * COPIES * _tally_stride(pattern) * 4


def _tally_stride(pattern: Pattern) -> int:
    """One tally beyond the labels takes the pixels that do not count."""
    return (pattern.labels // 16 + 1) * 16


def label_type(pattern: Pattern, action: Action) -> np.dtype:
    return np.min_scalar_type(pattern.labels - (action == "code"))


def compile_program(pattern: Pattern, action: Action, is_narrow: bool) -> Callback:
    """A C function that takes the address of a `Tile`'s fields, as 64-bit integers."""
    body = vectorized(partial(_emit, pattern, action, is_narrow))
    return callback(
        _program, (pattern, action, is_narrow) if pattern.is_built_in else None, _body=body
    )


def _body(arguments: int) -> None:
    """Each compiled copy of `_program` has its own."""


def _program(arguments: int) -> None:
    _body(arguments)


def _emit(pattern: Pattern, action: Action, is_narrow: bool, arguments: Lanes) -> None:
    tile = Tile(*(Memory.at(arguments, np.int64)[i] for i in range(len(Tile._fields))))
    if is_narrow and pattern.only_circle:
        codes = _compare_narrow(pattern, pattern.only_circle, tile)
    else:
        with when(tile.has_missing > 0):
            _drop_missing(pattern, tile)
        codes = _compare(pattern, tile)
    if action != "count":
        _write(pattern, action, tile, codes)
    elif isinstance(pattern, Measure):
        _sum(tile, codes)
    elif pattern.is_weighted:
        _count_weighted(pattern, tile, codes)
    else:
        is_few, is_many = pattern.labels <= FEW_LABELS, pattern.labels > MANY_LABELS
        count = _count_few if is_few else _count_many if is_many else _count_some
        for output, labels in enumerate(_label(pattern, action, tile, codes)):
            count(pattern, tile, output, labels)


def _blocks(pattern: Pattern, tile: Tile, dtype: type) -> Iterator[tuple[Block, Lanes]]:
    """Each block of pixels, and its position in the buffers."""
    shape = tile_shape(pattern)
    lanes = register_bytes() // np.dtype(dtype).itemsize
    origin = Memory.at(tile.planes, dtype) + pattern.reach * (shape.row_stride + 1)
    for y in loop(tile.rows, ROWS):
        for x in loop(tile.columns, lanes):
            corner = origin + y * shape.row_stride + x
            yield (
                Block(corner, shape.plane_stride, shape.row_stride, lanes, dtype),
                y * tile.width + x,
            )


def _buffer(pattern: Pattern, tile: Tile, index: int, dtype: np.dtype) -> Memory:
    offset = tally_bytes(pattern) + index * tile_shape(pattern).buffer_bytes
    return Memory.at(tile.scratch + offset, dtype)


def _row(block: Lanes, row: int) -> Lanes:
    lanes = block.count // ROWS
    return block[[*range(row * lanes, (row + 1) * lanes)]]


def _drop_missing(pattern: Pattern, tile: Tile) -> None:
    """The sum of all that a pattern reads is finite only if every term is."""
    for block, position in _blocks(pattern, tile, np.float64):
        around = Surroundings(pattern, block, Memory.at(tile.levels, np.float64))
        pattern.compare(around)
        read = total(around.pixel(*tap) for tap in sorted(around.footprint))
        for row in range(ROWS):
            keep = Memory.at(tile.keep, np.uint8) + position + tile.width * row
            keep.store(where(_row(read - read, row) == 0, keep.load(block.lanes), 0))


def _compare(pattern: Pattern, tile: Tile) -> list[Memory]:
    levels = Memory.at(tile.levels, np.float64)
    for block, position in _blocks(pattern, tile, np.float64):
        buffers = _store_codes(pattern, tile, Surroundings(pattern, block, levels), position)
    return [_buffer(pattern, tile, index, dtype) for index, dtype in enumerate(buffers)]


def _compare_narrow(pattern: Pattern, circle: Circle, tile: Tile) -> list[Memory]:
    shape = tile_shape(pattern)
    levels = Memory.at(tile.levels, np.float64)
    if not all(is_certain(*own) for own in circle.offsets):
        for plane in range(pattern.planes):
            pixels = Memory.at(tile.planes, np.float32) + plane * shape.plane_stride
            marks = pixels + pattern.planes * shape.plane_stride
            rows, columns = (size + 2 * pattern.reach for size in (tile.rows, tile.columns))
            mark_flat_squares(pixels, marks, rows, columns, shape.row_stride)
    for block, position in _blocks(pattern, tile, np.float32):
        around = NarrowSurroundings(pattern, block, levels)
        buffers = _store_codes(pattern, tile, around, position)
        if (doubt := around.doubt()) is None:
            continue
        with when(doubt):
            half = block.lanes // 2
            for x in loop(position.constant(block.lanes), half):
                wide = block._replace(corner=block.corner + x, lanes=half, dtype=np.float64)
                _store_codes(pattern, tile, Surroundings(pattern, wide, levels), position + x)
    return [_buffer(pattern, tile, index, dtype) for index, dtype in enumerate(buffers)]


def _store_codes(
    pattern: Pattern, tile: Tile, around: Surroundings, position: Lanes
) -> list[np.dtype]:
    codes = [own.astype(np.uint8) if own.dtype == bool else own for own in pattern.compare(around)]
    if len(codes) > MOST_CODES:
        raise ValueError(f"{pattern} gives {len(codes)} codes; at most {MOST_CODES} fit.")
    for index, code in enumerate(codes):
        buffer = _buffer(pattern, tile, index, code.dtype) + position
        for row in range(ROWS):
            buffer[tile.width * row] = _row(code, row)
    return [code.dtype for code in codes]


def _kept(tile: Tile, position: Lanes, count: int) -> Lanes:
    return (Memory.at(tile.keep, np.uint8) + position).load(count) > 0


def _label(pattern: Pattern, action: Action, tile: Tile, codes: list[Memory]) -> list[Memory]:
    """Store each output's labels, a run at a time."""
    dtype = label_type(pattern, action)
    uncounted = 0 if action == "code" else pattern.labels
    buffers = [_buffer(pattern, tile, MOST_CODES + i, dtype) for i in range(pattern.outputs)]
    for position in loop(tile.rows * tile.width, RUN):
        labels = pattern.label([(code + position).load(RUN) for code in codes])
        if len(labels) != pattern.outputs:
            raise ValueError(
                f"{pattern} gives {len(labels)} labels for {pattern.outputs} histograms."
            )
        for output, (buffer, label) in enumerate(zip(buffers, labels)):
            keep = _kept(tile, position, RUN)
            if not pattern.is_built_in:
                keep = _within_histogram(pattern, tile, output, label, keep)
            buffer[position] = where(keep, label.astype(dtype), uncounted)
    return buffers


def _within_histogram(
    pattern: Pattern, tile: Tile, output: int, label: Lanes, keep: Lanes
) -> Lanes:
    value = label.astype(np.float64)
    fits = (value >= 0) & (value < _own_labels(pattern, output))
    with when((keep & ~fits).view(np.uint64) > 0):
        Memory.at(tile.fault, np.uint8)[0] = tile.rows.constant(1)
    return keep & fits


def _write(pattern: Pattern, action: Action, tile: Tile, codes: list[Memory]) -> None:
    for output, labels in enumerate(_label(pattern, action, tile, codes)):
        out = Memory.at(tile.out, labels.dtype) + tile.out_plane_step * output
        for y in loop(tile.rows):
            copy_row(labels + y * tile.width, out + y * tile.out_row_step, tile.columns, 32)
    if not pattern.is_weighted:
        return
    for y in loop(tile.rows):
        for x in loop(tile.columns, LANES):
            position = y * tile.width + x
            keep = _kept(tile, position, LANES)
            is_inside = x.constant([*range(LANES)]) < tile.columns - x
            out = Memory.at(tile.weights, np.float64) + y * tile.out_row_step + x
            weights = pattern.weights([(code + position).load(LANES) for code in codes])
            for output, weight in enumerate(weights):
                (out + tile.out_plane_step * output).store(where(keep, weight, 0), is_inside)


def _sum(tile: Tile, codes: list[Memory]) -> None:
    """Four vectors a turn hide the latency of the additions."""
    count = 4 * LANES if len(codes) <= 3 else 2 * LANES
    totals = [Variable(tile.rows.constant([0] * count, np.float64)) for _ in codes]
    for position in loop(tile.rows * tile.width, count):
        for own, code in zip(totals, codes):
            own.value += where(_kept(tile, position, count), (code + position).load(count), 0)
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


def _own_labels(pattern: Pattern, output: int) -> int:
    return pattern.sizes[output // pattern.shares] if pattern.table is None else pattern.labels


def _count_weighted(pattern: Pattern, tile: Tile, codes: list[Memory]) -> None:
    """All outputs and two distant pixels a turn, so that a run of one label seldom waits."""
    buffers = _label(pattern, "count", tile, codes)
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
    every_label = range(_own_labels(pattern, output))
    for start in loop(pixels, stretch):
        for first in every_label[::spare_registers]:
            group = every_label[first : first + spare_registers]
            counts = {label: Variable(start.constant([0] * lanes, np.uint8)) for label in group}
            for position in loop(minimum(pixels - start, stretch), lanes):
                run = (labels + start + position).load(lanes)
                for label, count in counts.items():
                    count.value += (run == label).astype(np.uint8)
            for label, count in counts.items():
                _credit(
                    pattern, tile, output, start.constant(label), count.value.astype(np.int32).sum()
                )


def _count_some(pattern: Pattern, tile: Tile, output: int, labels: Memory) -> None:
    stride = _tally_stride(pattern)
    start = Memory.at(tile.scratch, np.int32) + output * COPIES * stride
    tallies = [start + copy * stride for copy in range(COPIES)]
    for position in loop(tile.rows * tile.width, LANES):
        for lane in range(LANES):
            tallies[lane % COPIES][labels[position + lane]] += 1
    with when(tile.is_last > 0):
        for label in loop(tile.rows.constant(_own_labels(pattern, output))):
            _credit(pattern, tile, output, label, total(tally[label] for tally in tallies))
        for label in loop(tile.rows.constant(COPIES * stride), 16):
            start[label] = label.constant([0] * 16)


def _count_many(pattern: Pattern, tile: Tile, output: int, labels: Memory) -> None:
    """Emptying tallies would cost more than they save."""
    for position in loop(tile.rows * tile.width):
        with when(labels[position] < pattern.labels):
            _credit(pattern, tile, output, labels[position], tile.rows.constant(1))
