"""The first step of a tile's program: each pixel's codes, left in buffers."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..simd import (
    Lanes,
    Memory,
    Variable,
    first_lanes,
    loop,
    minimum,
    register_bytes,
    total,
    when,
    where,
)
from .narrow import ByteSurroundings, FloatSurroundings, is_certain, least_error, mark_flat_squares
from .pattern import Pattern
from .sampling import ROWS, Block, Surroundings, Tolerances
from .staging import BYTE_SCALE, Staging
from .tile import ALIGNMENT, MOST_CODES, Tile, buffer_of, tile_shape, widened_planes


def compare(pattern: Pattern, staging: Staging, tile: Tile) -> list[Memory]:
    if staging == Staging.WIDE:
        planes = Memory.at(tile.planes, np.float64)
        for y in loop(tile.rows, ROWS):
            kinds = _compare_wide(pattern, tile, planes, y, y.constant(0), tile.columns)
    else:
        planes = widened_planes(pattern, tile)
        kinds = _compare_narrow(pattern, staging, tile)
    if staging != Staging.BYTES:
        with when(tile.has_missing > 0):
            _drop_missing(pattern, tile, planes)
    return [buffer_of(pattern, tile, index, dtype) for index, dtype in enumerate(kinds)]


def _compare_wide(
    pattern: Pattern, tile: Tile, planes: Memory, y: Lanes, start: Lanes, stop: Lanes
) -> list[np.dtype]:
    """Some columns of one row of blocks. Returns the types of the codes."""
    levels = Memory.at(tile.levels, np.float64)
    for x, block in _blocks(pattern, planes, y, start, stop):
        kinds = _store_codes(pattern, tile, Surroundings(pattern, block, levels), y, x)
    return kinds


def _compare_narrow(pattern: Pattern, staging: Staging, tile: Tile) -> list[np.dtype]:
    """In float32, and again in float64 from a row's first doubt to its last.

    Once most of a tile has been in doubt, as where floats tie, its other rows skip float32.
    """
    assert pattern.only_circle is not None
    planes, zero = Memory.at(tile.planes, np.float32), tile.rows.constant(0)
    if staging == Staging.BYTES and all(is_certain(*own) for own in pattern.only_circle.offsets):
        for y in loop(tile.rows, ROWS):
            kinds, _, _ = _first_try(pattern, staging, tile, y)
        return kinds
    if staging == Staging.BYTES:
        _mark_flat_squares(pattern, tile, planes)
    doubts = Variable(zero)
    widened_rows = Variable(zero)  # So many from the top are there in full.
    for y in loop(tile.rows, ROWS):
        start, stop = Variable(zero), Variable(tile.columns)
        with when((tile.has_missing == 0) & (doubts.value * (2 * ROWS) <= y * tile.columns)):
            _, start.value, stop.value = _first_try(pattern, staging, tile, y)
        with when(start.value < stop.value):
            doubts.value += stop.value - start.value
            rows = (
                where(widened_rows.value > y, widened_rows.value, y),
                y + ROWS + 2 * pattern.reach,
            )
            _widen(pattern, staging, tile, rows, (start.value, stop.value + 2 * pattern.reach))
            is_whole = (start.value == 0) & (stop.value >= tile.columns)
            widened_rows.value = where(is_whole, rows[1], widened_rows.value)
            wide = widened_planes(pattern, tile)
            kinds = _compare_wide(pattern, tile, wide, y, start.value, stop.value)
    return kinds


def _first_try(
    pattern: Pattern, staging: Staging, tile: Tile, y: Lanes
) -> tuple[list[np.dtype], Lanes, Lanes]:
    """One row of blocks in float32: the types of the codes, and where doubts start and stop."""
    planes, levels = Memory.at(tile.planes, np.float32), Memory.at(tile.levels, np.float64)
    least = least_error(tile.opposed, levels[Tolerances._fields.index("absolute")])
    start, stop = Variable(tile.columns), Variable(y.constant(0))
    for x, block in _blocks(pattern, planes, y, y.constant(0), tile.columns):
        around: ByteSurroundings | FloatSurroundings
        if staging == Staging.BYTES:
            around = ByteSurroundings(pattern, block, levels)
        else:
            around = FloatSurroundings(pattern, block, levels, least)
        kinds = _store_codes(pattern, tile, around, y, x)
        if (doubts := around.doubts()) is None:
            continue
        with when(doubts.any()):
            is_doubted = _row(doubts, 0)
            for row in range(1, ROWS):
                is_doubted |= _row(doubts, row) & (y + row < tile.rows)
            with when((is_doubted & first_lanes(block.lanes, tile.columns - x)).any()):
                start.value = minimum(start.value, x)
                stop.value = minimum(x + block.lanes, tile.columns)
    return kinds, start.value, stop.value


def _mark_flat_squares(pattern: Pattern, tile: Tile, planes: Memory) -> None:
    shape = tile_shape(pattern)
    rows, columns = (size + 2 * pattern.reach for size in (tile.rows, tile.columns))
    for plane in loop(rows.constant(pattern.planes)):
        pixels = planes + plane * shape.plane_stride
        marks = pixels + pattern.planes * shape.plane_stride
        mark_flat_squares(pixels, marks, rows, columns, shape.row_stride)


def _widen(
    pattern: Pattern,
    staging: Staging,
    tile: Tile,
    rows: tuple[Lanes, Lanes],
    columns: tuple[Lanes, Lanes],
) -> None:
    """Copy a part of each plane to the widened ones."""
    shape, lanes = tile_shape(pattern), ALIGNMENT // 2
    scale = BYTE_SCALE if staging == Staging.BYTES else 1
    narrow, wide = Memory.at(tile.planes, np.float32), widened_planes(pattern, tile)
    for plane in loop(tile.rows.constant(pattern.planes)):
        for y in loop(rows[1] - rows[0]):
            first = plane * shape.plane_stride + (rows[0] + y) * shape.row_stride + columns[0]
            for x in loop(columns[1] - columns[0], lanes):
                wide[first + x] = (narrow + first + x).load(lanes) * (1 / scale)


def _drop_missing(pattern: Pattern, tile: Tile, planes: Memory) -> None:
    """The sum of all that a pattern reads is finite only if every term is."""
    for y in loop(tile.rows, ROWS):
        for x, block in _blocks(pattern, planes, y, y.constant(0), tile.columns):
            around = Surroundings(pattern, block, Memory.at(tile.levels, np.float64))
            pattern.compare(around)
            read = total(around.pixel(*tap) for tap in sorted(around.footprint))
            for row in range(ROWS):
                keep = Memory.at(tile.keep, np.uint8) + (y + row) * tile.width + x
                keep.store(where(_row(read - read, row) == 0, keep.load(block.lanes), 0))


def _blocks(
    pattern: Pattern, planes: Memory, y: Lanes, start: Lanes, stop: Lanes
) -> Iterator[tuple[Lanes, Block]]:
    """Each block of pixels along a row, and its first column."""
    shape = tile_shape(pattern)
    lanes = register_bytes() // planes.dtype.itemsize
    first = planes + pattern.reach * (shape.row_stride + 1) + y * shape.row_stride + start
    for offset in loop(stop - start, lanes):
        yield start + offset, Block(first + offset, shape.plane_stride, shape.row_stride, lanes)


def _store_codes(
    pattern: Pattern, tile: Tile, around: Surroundings, y: Lanes, x: Lanes
) -> list[np.dtype]:
    _ask_for_later_pixels(pattern, tile, y, x)
    codes = [own.astype(np.uint8) if own.dtype == bool else own for own in pattern.compare(around)]
    if len(codes) > MOST_CODES:
        raise ValueError(f"{pattern} gives {len(codes)} codes; at most {MOST_CODES} fit.")
    for index, code in enumerate(codes):
        buffer = buffer_of(pattern, tile, index, code.dtype) + y * tile.width + x
        for row in range(ROWS):
            buffer[tile.width * row] = _row(code, row)
    return [code.dtype for code in codes]


def _ask_for_later_pixels(pattern: Pattern, tile: Tile, y: Lanes, x: Lanes) -> None:
    """They then come from memory while this tile is worked on."""
    later = Memory.at(tile.later, np.uint8) + y * tile.later_row_step + x * tile.later_pixel_step
    for plane, row in product(range(pattern.planes), range(ROWS)):
        (later + tile.later_plane_step * plane + tile.later_row_step * row).prefetch()


def _row(block: Lanes, row: int) -> Lanes:
    lanes = block.count // ROWS
    return block[[*range(row * lanes, (row + 1) * lanes)]]
