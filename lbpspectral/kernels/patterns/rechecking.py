"""Compare a tile in float32, and again in float64 wherever that leaves a doubt."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..simd import Lanes, Memory, Variable, first_lanes, loop, maximum, minimum, when, where
from .comparing import blocks, compare_row, row_of, store_codes
from .narrow import (
    ByteSurroundings,
    FloatSurroundings,
    is_certain,
    least_error,
    mark_flat_squares,
)
from .pattern import Pattern
from .sampling import ROWS, Block, Tolerances
from .staging import BYTE_SCALE
from .tile import LANES, Tile, tile_shape, widened_planes

Look = Callable[[Block, Memory], ByteSurroundings | FloatSurroundings]


class _Try(NamedTuple):
    """What came of a row of blocks in float32."""

    kinds: list[np.dtype]  # Of the codes.
    start: Lanes  # The columns from its first doubt to its last.
    stop: Lanes


def compare_floats(pattern: Pattern, tile: Tile) -> list[np.dtype]:
    """Returns the types of the codes."""
    tolerance = Memory.at(tile.levels, np.float64)[Tolerances._fields.index("absolute")]
    look = partial(FloatSurroundings, pattern, least_error(tile.opposed, tolerance))
    return _with_rechecks(pattern, tile, look, tile.rows.constant(0), 1)


def compare_bytes(pattern: Pattern, tile: Tile) -> list[np.dtype]:
    """Returns the types of the codes.

    Flat patches raise doubts unless they are marked. Many tiles of a texture have none, so the
    marks wait for the first doubt.
    """
    assert pattern.only_circle is not None
    done = Variable(tile.rows.constant(0))
    for y in loop(tile.rows, ROWS):
        with when(done.value == y):
            found = _try(pattern, tile, partial(ByteSurroundings, pattern, False), y)
            done.value = where(found.start < found.stop, y, y + ROWS)
    if not all(is_certain(*own) for own in pattern.only_circle.offsets):
        with when(done.value < tile.rows):
            _mark_flat_squares(pattern, tile, done.value)
            look = partial(ByteSurroundings, pattern, True)
            _with_rechecks(pattern, tile, look, done.value, BYTE_SCALE)
    return found.kinds


def _with_rechecks(
    pattern: Pattern, tile: Tile, look: Look, top: Lanes, scale: float
) -> list[np.dtype]:
    """From the row `top` on. Once most pixels have been in doubt, the rest skip float32."""
    doubted_columns = Variable(top.constant(0))
    widened_rows = Variable(top)  # Those above are there in full, or are not needed.
    for offset in loop(tile.rows - top, ROWS):
        y = top + offset
        start, stop = Variable(y.constant(0)), Variable(tile.columns)
        is_worth_trying = doubted_columns.value * (2 * ROWS) <= offset * tile.columns
        with when(is_worth_trying & (tile.has_extremes == 0)):
            kinds, start.value, stop.value = _try(pattern, tile, look, y)
        with when(start.value < stop.value):
            doubted_columns.value += stop.value - start.value
            bottom = y + ROWS + 2 * pattern.reach
            rows = maximum(widened_rows.value, y), bottom
            _widen(pattern, tile, rows, (start.value, stop.value + 2 * pattern.reach), scale)
            is_whole = (start.value == 0) & (stop.value == tile.columns)
            widened_rows.value = where(is_whole, bottom, widened_rows.value)
            compare_row(pattern, tile, widened_planes(pattern, tile), y, start.value, stop.value)
    return kinds


def _try(pattern: Pattern, tile: Tile, look: Look, y: Lanes) -> _Try:
    planes, levels = Memory.at(tile.planes, np.float32), Memory.at(tile.levels, np.float64)
    start, stop = Variable(tile.columns), Variable(y.constant(0))
    for x, block in blocks(pattern, planes, y, y.constant(0), tile.columns):
        around = look(block, levels)
        kinds = store_codes(pattern, tile, around, y, x)
        if (doubts := around.doubts()) is None:
            continue
        with when(doubts.any()):  # They may lie beyond the tile's edges.
            is_doubted = row_of(doubts, 0)
            for row in range(1, ROWS):
                is_doubted |= row_of(doubts, row) & (y + row < tile.rows)
            with when((is_doubted & first_lanes(block.lanes, tile.columns - x)).any()):
                start.value = minimum(start.value, x)
                stop.value = minimum(x + block.lanes, tile.columns)
    return _Try(kinds, start.value, stop.value)


def _mark_flat_squares(pattern: Pattern, tile: Tile, top: Lanes) -> None:
    shape = tile_shape(pattern)
    rows, columns = (size + 2 * pattern.reach for size in (tile.rows - top, tile.columns))
    for plane in loop(rows.constant(pattern.planes)):
        pixels = Memory.at(tile.planes, np.float32) + plane * shape.plane_stride
        pixels += top * shape.row_stride
        marks = pixels + pattern.planes * shape.plane_stride
        mark_flat_squares(pixels, marks, rows, columns, shape.row_stride)


def _widen(
    pattern: Pattern,
    tile: Tile,
    rows: tuple[Lanes, Lanes],
    columns: tuple[Lanes, Lanes],
    scale: float,
) -> None:
    """Copy a part of each plane to the widened ones, without the `scale` that it was staged at."""
    shape = tile_shape(pattern)
    (top, bottom), (left, right) = rows, columns
    narrow, wide = Memory.at(tile.planes, np.float32), widened_planes(pattern, tile)
    for plane in loop(top.constant(pattern.planes)):
        for y in loop(bottom - top):
            first = plane * shape.plane_stride + (top + y) * shape.row_stride + left
            for x in loop(right - left, LANES):
                wide[first + x] = (narrow + first + x).load(LANES) * (1 / scale)
