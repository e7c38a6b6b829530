"""Compare a tile in float32, and again in float64 each block that this leaves in doubt."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..simd import Lanes, Memory, Variable, first_lanes, lanes_of, loop, when
from .comparing import block_at, compare_block, store_codes
from .narrow import (
    ByteSurroundings,
    FloatSurroundings,
    is_certain,
    least_error,
    mark_flat_squares,
)
from .pattern import Pattern
from .sampling import ROWS, Block, Tolerances
from .staging import Staging
from .tile import Tile, doubt_buffer, tile_shape

Look = Callable[[Block, Memory], ByteSurroundings | FloatSurroundings]

_DOUBTS_BEFORE_MARKING = 2  # So few cost less than the marks would.


class _Doubts:
    """A list of the blocks to compare in float64, by their top left pixels."""

    def __init__(self, pattern: Pattern, tile: Tile) -> None:
        self._pairs = doubt_buffer(pattern, tile)
        self.count = Variable(tile.rows.constant(0))

    def add(self, y: Lanes, x: Lanes, count: Lanes | int = 1) -> None:
        """A `count` of 0 or 1 does the work of a branch, which would be hard to predict."""
        pair = self._pairs + 2 * self.count.value
        pair[0] = y
        pair[1] = x
        self.count.value += count

    def __getitem__(self, index: Lanes) -> tuple[Lanes, Lanes]:
        pair = self._pairs + 2 * index
        return pair[0].astype(np.int64), pair[1].astype(np.int64)


def compare_floats(pattern: Pattern, tile: Tile) -> list[np.dtype]:
    """Returns the types of the codes.

    Float32 is skipped in a tile with extremes, and while most blocks so far have been in doubt.
    """
    tolerance = Memory.at(tile.levels, np.float64)[Tolerances._fields.index("absolute")]
    look = partial(FloatSurroundings, pattern, least_error(tile.opposed, tolerance))
    doubts = _Doubts(pattern, tile)
    lanes = lanes_of(np.float64)
    for y in loop(tile.rows, ROWS):
        doubted_pixels = doubts.count.value * (ROWS * lanes)
        is_worth_trying = (2 * doubted_pixels <= y * tile.width) & (tile.has_extremes == 0)
        with when(is_worth_trying):
            kinds = _try(pattern, tile, look, y, doubts)
        with when(~is_worth_trying):
            for x in loop(tile.columns, lanes):
                doubts.add(y, x)
    _recheck(pattern, tile, Staging.NARROW, doubts)
    return kinds


def compare_bytes(pattern: Pattern, tile: Tile) -> list[np.dtype]:
    """Returns the types of the codes.

    Flat patches raise doubts unless they are marked. Many tiles of a texture have none, so the
    marks wait for the first few doubts, and the row with those is then done again.
    """
    assert pattern.only_circle is not None
    unmarked, marked = (partial(ByteSurroundings, pattern, own) for own in (False, True))
    doubts = _Doubts(pattern, tile)
    if all(is_certain(*own) for own in pattern.only_circle.offsets):
        for y in loop(tile.rows, ROWS):
            kinds = _try(pattern, tile, unmarked, y, doubts)
        return kinds
    has_marks = Variable(tile.rows.constant(0))
    for y in loop(tile.rows, ROWS):
        with when(has_marks.value == 0):
            earlier = doubts.count.value
            kinds = _try(pattern, tile, unmarked, y, doubts)
            with when(doubts.count.value > _DOUBTS_BEFORE_MARKING):
                _mark_flat_squares(pattern, tile, y)
                has_marks.value = y.constant(1)
                doubts.count.value = earlier
        with when(has_marks.value > 0):
            _try(pattern, tile, marked, y, doubts)
    _recheck(pattern, tile, Staging.BYTES, doubts)
    return kinds


def _try(pattern: Pattern, tile: Tile, look: Look, y: Lanes, doubts: _Doubts) -> list[np.dtype]:
    """A row of blocks in float32."""
    planes, levels = Memory.at(tile.planes, np.float32), Memory.at(tile.levels, np.float64)
    for x in loop(tile.columns, lanes_of(np.float32)):
        block = block_at(pattern, planes, y, x)
        around = look(block, levels)
        kinds = store_codes(pattern, tile, around, y, x)
        if (is_doubted := around.doubts()) is None:
            continue
        with when(is_doubted.any()):
            is_inside = first_lanes(block.lanes, tile.columns - x)
            for half in np.arange(block.lanes).reshape(-1, lanes_of(np.float64)).tolist():
                doubts.add(y, x + half[0], (is_doubted & is_inside)[half].any().astype(np.int64))
    return kinds


def _recheck(pattern: Pattern, tile: Tile, staging: Staging, doubts: _Doubts) -> None:
    for index in loop(doubts.count.value):
        compare_block(pattern, tile, staging, *doubts[index])


def _mark_flat_squares(pattern: Pattern, tile: Tile, top: Lanes) -> None:
    shape = tile_shape(pattern)
    rows, columns = (size + 2 * pattern.reach for size in (tile.rows - top, tile.columns))
    for plane in loop(rows.constant(pattern.planes)):
        pixels = Memory.at(tile.planes, np.float32) + plane * shape.plane_stride
        pixels += top * shape.row_stride
        marks = pixels + pattern.planes * shape.plane_stride
        mark_flat_squares(pixels, marks, rows, columns, shape.row_stride)
