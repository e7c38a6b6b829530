"""The first step of a tile's program: each pixel's codes, left in buffers."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..simd import Lanes, Memory, lanes_of, loop, total, where
from .pattern import Pattern
from .sampling import ROWS, Block, Surroundings, rows_of
from .staging import BYTE_SCALE, Staging
from .tile import MOST_CODES, Tile, buffer_of, tile_shape


def compare(pattern: Pattern, tile: Tile) -> list[np.dtype]:
    """In float64. Returns the types of the codes."""
    for y, x in _wide_corners(tile):
        kinds = compare_block(pattern, tile, Staging.WIDE, y, x)
    return kinds


def compare_block(
    pattern: Pattern, tile: Tile, staging: Staging, y: Lanes, x: Lanes
) -> list[np.dtype]:
    """`compare`, for the block whose top left is at (y, x)."""
    return store_codes(pattern, tile, _wide_surroundings(pattern, tile, staging, y, x), y, x)


def drop_missing(pattern: Pattern, tile: Tile, staging: Staging) -> None:
    """The sum of all that a pattern reads is finite only if every term is."""
    for y, x in _wide_corners(tile):
        around = _wide_surroundings(pattern, tile, staging, y, x)
        pattern.compare(around)
        read = total(around.pixel(*tap) for tap in sorted(around.footprint))
        for row, difference in enumerate(rows_of(read - read)):
            keep = Memory.at(tile.keep, np.uint8) + (y + row) * tile.width + x
            keep.store(where(difference == 0, keep.load(difference.count), 0))


def block_at(pattern: Pattern, planes: Memory, y: Lanes, x: Lanes) -> Block:
    """In the planes' own type."""
    shape = tile_shape(pattern)
    corner = planes + pattern.reach * (shape.row_stride + 1) + y * shape.row_stride + x
    lanes = lanes_of(planes.dtype)
    return Block(corner, shape.plane_stride, shape.row_stride, lanes, lambda values: values)


def _wide_corners(tile: Tile) -> Iterator[tuple[Lanes, Lanes]]:
    for y in loop(tile.rows, ROWS):
        for x in loop(tile.columns, lanes_of(np.float64)):
            yield y, x


def _wide_surroundings(
    pattern: Pattern, tile: Tile, staging: Staging, y: Lanes, x: Lanes
) -> Surroundings:
    def widened(values: Lanes) -> Lanes:
        wide = values.astype(np.float64)
        return wide * (1 / BYTE_SCALE) if staging == Staging.BYTES else wide

    planes = Memory.at(tile.planes, np.float64 if staging == Staging.WIDE else np.float32)
    block = block_at(pattern, planes, y, x)._replace(lanes=lanes_of(np.float64), convert=widened)
    return Surroundings(pattern, block, Memory.at(tile.levels, np.float64))


def store_codes(
    pattern: Pattern, tile: Tile, around: Surroundings, y: Lanes, x: Lanes
) -> list[np.dtype]:
    _ask_for_later_pixels(pattern, tile, y, x)
    codes = [own.astype(np.uint8) if own.dtype == bool else own for own in pattern.compare(around)]
    if len(codes) > MOST_CODES:
        raise ValueError(f"{pattern} gives {len(codes)} codes; at most {MOST_CODES} fit.")
    for index, code in enumerate(codes):
        buffer = buffer_of(pattern, tile, index, code.dtype) + y * tile.width + x
        for row, own in enumerate(rows_of(code)):
            buffer[tile.width * row] = own
    return [code.dtype for code in codes]


def _ask_for_later_pixels(pattern: Pattern, tile: Tile, y: Lanes, x: Lanes) -> None:
    """They then come from memory while this tile is worked on."""
    later = Memory.at(tile.later, np.uint8) + y * tile.later_row_step + x * tile.later_pixel_step
    for plane, row in product(range(pattern.planes), range(ROWS)):
        (later + tile.later_plane_step * plane + tile.later_row_step * row).prefetch()
