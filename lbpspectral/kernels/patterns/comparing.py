"""The first step of a tile's program: each pixel's codes, left in buffers."""

from collections.abc import Iterator

import numpy as np

from ..simd import (
    Lanes,
    Memory,
    loop,
    register_bytes,
    total,
    when,
    where,
)
from .narrow import NarrowSurroundings, is_certain, mark_flat_squares
from .pattern import Pattern
from .sampling import ROWS, Block, Circle, Surroundings
from .tile import (
    MOST_CODES,
    Tile,
    buffer_of,
    tile_shape,
)


def compare(pattern: Pattern, tile: Tile) -> list[Memory]:
    levels = Memory.at(tile.levels, np.float64)
    for block, position in _blocks(pattern, tile, np.float64):
        buffers = _store_codes(pattern, tile, Surroundings(pattern, block, levels), position)
    return [buffer_of(pattern, tile, index, dtype) for index, dtype in enumerate(buffers)]


def compare_narrow(pattern: Pattern, circle: Circle, tile: Tile) -> list[Memory]:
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
    return [buffer_of(pattern, tile, index, dtype) for index, dtype in enumerate(buffers)]


def drop_missing(pattern: Pattern, tile: Tile) -> None:
    """The sum of all that a pattern reads is finite only if every term is."""
    for block, position in _blocks(pattern, tile, np.float64):
        around = Surroundings(pattern, block, Memory.at(tile.levels, np.float64))
        pattern.compare(around)
        read = total(around.pixel(*tap) for tap in sorted(around.footprint))
        for row in range(ROWS):
            keep = Memory.at(tile.keep, np.uint8) + position + tile.width * row
            keep.store(where(_row(read - read, row) == 0, keep.load(block.lanes), 0))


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


def _store_codes(
    pattern: Pattern, tile: Tile, around: Surroundings, position: Lanes
) -> list[np.dtype]:
    codes = [own.astype(np.uint8) if own.dtype == bool else own for own in pattern.compare(around)]
    if len(codes) > MOST_CODES:
        raise ValueError(f"{pattern} gives {len(codes)} codes; at most {MOST_CODES} fit.")
    for index, code in enumerate(codes):
        buffer = buffer_of(pattern, tile, index, code.dtype) + position
        for row in range(ROWS):
            buffer[tile.width * row] = _row(code, row)
    return [code.dtype for code in codes]


def _row(block: Lanes, row: int) -> Lanes:
    lanes = block.count // ROWS
    return block[[*range(row * lanes, (row + 1) * lanes)]]
