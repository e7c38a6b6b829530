"""The second step of a tile's program: from codes to labels, and their way out."""

import numpy as np

from ..simd import (
    Lanes,
    Memory,
    copy_row,
    first_lanes,
    loop,
    register_bytes,
    when,
    where,
)
from .pattern import Pattern
from .tile import (
    LANES,
    MOST_CODES,
    Action,
    Tile,
    buffer_of,
    label_type,
)


def store_labels(pattern: Pattern, action: Action, tile: Tile, codes: list[Memory]) -> list[Memory]:
    """Store each output's labels, a register of bytes at a time."""
    dtype = label_type(pattern, action)
    uncounted = 0 if action == "code" else pattern.labels
    buffers = [buffer_of(pattern, tile, MOST_CODES + i, dtype) for i in range(pattern.outputs)]
    lanes = register_bytes()
    for position in loop(tile.rows * tile.width, lanes):
        labels = pattern.label([(code + position).load(lanes) for code in codes])
        if len(labels) != pattern.outputs:
            raise ValueError(
                f"{pattern} gives {len(labels)} labels for {pattern.outputs} histograms."
            )
        for output, (buffer, label) in enumerate(zip(buffers, labels)):
            keep = kept(tile, position, lanes)
            if not pattern.is_built_in:
                keep = _within_histogram(pattern, tile, output, label, keep)
            buffer[position] = where(keep, label.astype(dtype), uncounted)
    return buffers


def write(pattern: Pattern, action: Action, tile: Tile, codes: list[Memory]) -> None:
    for output, labels in enumerate(store_labels(pattern, action, tile, codes)):
        out = Memory.at(tile.out, labels.dtype) + tile.out_plane_step * output
        for y in loop(tile.rows):
            copy_row(labels + y * tile.width, out + y * tile.out_row_step, tile.columns, 32)
    if not pattern.is_weighted:
        return
    for y in loop(tile.rows):
        for x in loop(tile.columns, LANES):
            position = y * tile.width + x
            keep = kept(tile, position, LANES)
            is_inside = first_lanes(LANES, tile.columns - x)
            out = Memory.at(tile.weights, np.float64) + y * tile.out_row_step + x
            weights = pattern.weights([(code + position).load(LANES) for code in codes])
            for output, weight in enumerate(weights):
                (out + tile.out_plane_step * output).store(where(keep, weight, 0), is_inside)


def kept(tile: Tile, position: Lanes, count: int) -> Lanes:
    return (Memory.at(tile.keep, np.uint8) + position).load(count) > 0


def own_labels(pattern: Pattern, output: int) -> int:
    return pattern.sizes[output // pattern.shares] if pattern.table is None else pattern.labels


def _within_histogram(
    pattern: Pattern, tile: Tile, output: int, label: Lanes, keep: Lanes
) -> Lanes:
    value = label.astype(np.float64)
    fits = (value >= 0) & (value < own_labels(pattern, output))
    with when((keep & ~fits).any()):
        Memory.at(tile.fault, np.uint8)[0] = tile.rows.constant(1)
    return keep & fits
