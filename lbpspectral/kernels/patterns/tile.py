"""A tile: its size, what its program is told, and where that keeps its work."""

from typing import Literal, NamedTuple

import numpy as np

from ..simd import Lanes, Memory
from .pattern import Pattern

# "count" adds to histograms. "label" writes every label and weight, with `Pattern.labels` for a
# pixel that does not count. "code" writes the first label in the smallest type, with 0 for such.
Action = Literal["count", "label", "code"]

LANES = 8  # Of float64 weights, added in the same order on every processor.
ALIGNMENT = 16  # A tile's rows hold a multiple of so many pixels.
RUN = 64  # The most pixels that are labeled at once.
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
    """About the size of a first-level cache, unless the surroundings would outweigh the tile."""
    rows = max(32, 4 * pattern.reach)
    columns = max(128, 16 * -(-pattern.reach // 2))  # Together, a whole number of runs.
    row_stride = columns + -(-2 * pattern.reach // ALIGNMENT) * ALIGNMENT
    return Shape(rows, columns, (rows + 2 * pattern.reach) * row_stride, row_stride)


class Tile(NamedTuple):
    """The program's arguments: addresses, then numbers."""

    planes: Lanes
    levels: Lanes
    keep: Lanes  # One byte a pixel, zero where it must not count; rows are `width` apart.
    fault: Lanes  # One byte, set if a label lies beyond its histogram.
    scratch: Lanes  # Zeroed tallies, then the buffers.
    table: Lanes
    out: Lanes  # The histograms, or the tile's first label.
    weights: Lanes  # The tile's first weight.
    rows: Lanes
    columns: Lanes
    width: Lanes  # `columns`, rounded up to the `ALIGNMENT`.
    out_row_step: Lanes  # In elements, like the next.
    out_plane_step: Lanes
    has_extremes: Lanes  # 1 if a pixel is not finite, or too large for the type of the planes.
    opposed: Lanes  # A float32's bits: the lesser of how far pixels reach above 0 and below it.
    is_last: Lanes  # Of its box.
    later: Lanes  # The address of pixels that a later tile will stage, which may not exist.
    later_plane_step: Lanes  # In bytes, like the next two.
    later_row_step: Lanes
    later_pixel_step: Lanes


def tally_bytes(pattern: Pattern) -> int:
    if not FEW_LABELS < pattern.labels <= MANY_LABELS:
        return 0
    return pattern.outputs * COPIES * tally_stride(pattern) * 4


def tally_stride(pattern: Pattern) -> int:
    """One tally beyond the labels takes the pixels that do not count."""
    return (pattern.labels // 16 + 1) * 16


def label_type(pattern: Pattern, action: Action) -> np.dtype:
    return np.min_scalar_type(pattern.labels - (action == "code"))


def buffer_of(pattern: Pattern, tile: Tile, index: int, dtype: np.dtype) -> Memory:
    offset = tally_bytes(pattern) + index * tile_shape(pattern).buffer_bytes
    return Memory.at(tile.scratch + offset, dtype)


def doubt_buffer(pattern: Pattern, tile: Tile) -> Memory:
    return buffer_of(pattern, tile, MOST_CODES + pattern.outputs, np.dtype(np.int32))


def buffers_bytes(pattern: Pattern) -> int:
    """For the codes, the labels and the doubts."""
    return (MOST_CODES + pattern.outputs + 1) * tile_shape(pattern).buffer_bytes
