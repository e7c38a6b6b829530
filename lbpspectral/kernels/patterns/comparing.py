"""The first step of a tile's program: each pixel's codes, left in buffers."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..simd import Lanes, Memory, loop, register_bytes, total, where
from .pattern import Pattern
from .sampling import ROWS, Block, Surroundings
from .tile import MOST_CODES, Tile, buffer_of, tile_shape


def compare(pattern: Pattern, tile: Tile) -> list[np.dtype]:
    """In float64. Returns the types of the codes."""
    planes = Memory.at(tile.planes, np.float64)
    for y in loop(tile.rows, ROWS):
        kinds = compare_row(pattern, tile, planes, y, y.constant(0), tile.columns)
    return kinds


def compare_row(
    pattern: Pattern, tile: Tile, planes: Memory, y: Lanes, start: Lanes, stop: Lanes
) -> list[np.dtype]:
    """`compare`, for some columns of one row of blocks."""
    levels = Memory.at(tile.levels, np.float64)
    for x, block in blocks(pattern, planes, y, start, stop):
        kinds = store_codes(pattern, tile, Surroundings(pattern, block, levels), y, x)
    return kinds


def drop_missing(pattern: Pattern, tile: Tile, planes: Memory) -> None:
    """The sum of all that a pattern reads is finite only if every term is."""
    for y in loop(tile.rows, ROWS):
        for x, block in blocks(pattern, planes, y, y.constant(0), tile.columns):
            around = Surroundings(pattern, block, Memory.at(tile.levels, np.float64))
            pattern.compare(around)
            read = total(around.pixel(*tap) for tap in sorted(around.footprint))
            for row in range(ROWS):
                keep = Memory.at(tile.keep, np.uint8) + (y + row) * tile.width + x
                keep.store(where(row_of(read - read, row) == 0, keep.load(block.lanes), 0))


def blocks(
    pattern: Pattern, planes: Memory, y: Lanes, start: Lanes, stop: Lanes
) -> Iterator[tuple[Lanes, Block]]:
    """Each block of pixels along a row, and its first column."""
    shape = tile_shape(pattern)
    lanes = register_bytes() // planes.dtype.itemsize
    first = planes + pattern.reach * (shape.row_stride + 1) + y * shape.row_stride + start
    for offset in loop(stop - start, lanes):
        yield start + offset, Block(first + offset, shape.plane_stride, shape.row_stride, lanes)


def store_codes(
    pattern: Pattern, tile: Tile, around: Surroundings, y: Lanes, x: Lanes
) -> list[np.dtype]:
    _ask_for_later_pixels(pattern, tile, y, x)
    codes = [own.astype(np.uint8) if own.dtype == bool else own for own in pattern.compare(around)]
    if len(codes) > MOST_CODES:
        raise ValueError(f"{pattern} gives {len(codes)} codes; at most {MOST_CODES} fit.")
    for index, code in enumerate(codes):
        buffer = buffer_of(pattern, tile, index, code.dtype) + y * tile.width + x
        for row in range(ROWS):
            buffer[tile.width * row] = row_of(code, row)
    return [code.dtype for code in codes]


def _ask_for_later_pixels(pattern: Pattern, tile: Tile, y: Lanes, x: Lanes) -> None:
    """They then come from memory while this tile is worked on."""
    later = Memory.at(tile.later, np.uint8) + y * tile.later_row_step + x * tile.later_pixel_step
    for plane, row in product(range(pattern.planes), range(ROWS)):
        (later + tile.later_plane_step * plane + tile.later_row_step * row).prefetch()


def row_of(block: Lanes, row: int) -> Lanes:
    lanes = block.count // ROWS
    return block[[*range(row * lanes, (row + 1) * lanes)]]
