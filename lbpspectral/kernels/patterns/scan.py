"""Walk over images tile by tile, stage each tile as floats, and run a pattern's program on it."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numba import types

from ..jit import Callback, In, Strided, helper, kernel
from ..simd import Lanes, Memory, as_tuple, call_address, loop, returning, vectorized
from .pattern import Pattern
from .program import compile_program
from .sampling import Tolerances, tolerances
from .staging import Source, Staging, mark, narrowest, stage
from .tile import (
    ALIGNMENT,
    RUN,
    Action,
    Tile,
    buffers_bytes,
    label_type,
    tally_bytes,
    tile_shape,
)

_TOLERANCES = len(Tolerances._fields)
_NOTHING = np.zeros((0, 0, 0), np.uint8)


class Plan(NamedTuple):
    """What `_scan` needs to know of a pattern and an action. It travels as an array."""

    program: int
    table: int
    reach: int
    planes: int
    tile_rows: int
    tile_columns: int
    plane_stride: int
    row_stride: int
    tally_bytes: int
    buffer_bytes: int
    label_bytes: int  # 0 if it counts.
    staging: int


# Tuples of the numbers that their lanes will stand for.
_Arguments: Callable[..., Tile] = Tile
_Source: Callable[..., Source] = Source


class Scan(NamedTuple):
    """A pattern on images. Positions count from the first pixel whose surroundings fit."""

    pattern: Pattern
    images: np.ndarray  # (image, plane, y, x)
    mask: np.ndarray | None = None  # (image, y, x): the positions that count.
    thresholds: np.ndarray | None = None  # One row for all images, or one for each.
    missing: float = np.nan  # A value that stands for NaN.

    def add_counts(self, boxes: np.ndarray, out: np.ndarray) -> None:
        """Add to `out`, (image, box, bin). `boxes` has rows of (top, bottom, left, right)."""
        self._run("count", boxes, out.view(np.uint8), _NOTHING, 0)

    def write_codes(self, out: np.ndarray) -> None:
        """Fill (image, y, x) with the first label, or 0 where it does not count."""
        self._run("code", _whole(out), out.view(np.uint8), _NOTHING, 0)

    def labels(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Each output's labels, and weights if there are any: (image, output, y, x)."""
        pattern = self.pattern
        size = (side - 2 * pattern.reach for side in self.images.shape[2:])
        labels = np.empty((len(self.images), pattern.outputs, *size), label_type(pattern, "label"))
        weights = np.empty(labels.shape) if pattern.is_weighted else None
        if labels.size:
            first_weights = _NOTHING if weights is None else weights[:, 0].view(np.uint8)
            self._run(
                "label",
                _whole(labels),
                labels[:, 0].view(np.uint8),
                first_weights,
                labels[0, 0].size,
            )
        return labels, weights

    def _run(
        self, action: Action, boxes: np.ndarray, out: np.ndarray, weights: np.ndarray, step: int
    ) -> None:
        pattern, images, mask, thresholds, missing = self
        levels = _tolerances(images.dtype)
        if thresholds is not None:
            levels = np.hstack([levels.repeat(len(thresholds), 0), thresholds], dtype=float)
        prepared = _prepare(pattern, action, images.dtype, math.isnan(missing))
        if (images.shape[1], levels.shape[1]) != (prepared.planes, prepared.levels):
            raise ValueError(
                f"{pattern} declares {pattern.planes} plane(s) and {pattern.thresholds} "
                f"threshold(s), but is given {images.shape[1]} and {levels.shape[1] - _TOLERANCES}."
            )
        mask = _NOTHING if mask is None else mask.view(np.uint8)
        if _scan(images, mask, boxes, levels, prepared.plan, missing, out, weights, step):
            raise ValueError(f"{pattern} gave a label beyond its histograms, {pattern.histograms}.")


def _whole(out: np.ndarray) -> np.ndarray:
    return np.array([[0, out.shape[-2], 0, out.shape[-1]]])


@cache
def _tolerances(dtype: np.dtype) -> np.ndarray:
    return np.array([tolerances(dtype)])


class _Prepared(NamedTuple):
    """A plan, with what its addresses point to: whoever holds it keeps those alive."""

    plan: np.ndarray
    program: Callback
    table: np.ndarray | None
    planes: int  # How many it reads, like the next.
    levels: int


@cache
def _prepare(pattern: Pattern, action: Action, dtype: np.dtype, is_unmarked: bool) -> _Prepared:
    may_be_narrow = is_unmarked and pattern.is_built_in and pattern.only_circle is not None
    staging = narrowest(dtype) if may_be_narrow else Staging.WIDE
    program = compile_program(pattern, action, staging)
    shape = tile_shape(pattern)
    table = pattern.table if action == "count" else None
    plan = Plan(
        program=program.address,
        table=0 if table is None else table.ctypes.data,
        reach=pattern.reach,
        planes=pattern.planes,
        tile_rows=shape.rows,
        tile_columns=shape.columns,
        plane_stride=shape.plane_stride,
        row_stride=shape.row_stride,
        tally_bytes=tally_bytes(pattern),
        buffer_bytes=buffers_bytes(pattern),
        label_bytes=0 if action == "count" else label_type(pattern, action).itemsize,
        staging=staging,
    )
    levels = _TOLERANCES + pattern.thresholds
    return _Prepared(np.array(plan, np.int64), program, table, pattern.planes, levels)


@partial(kernel, allocates=True)
def _scan(
    images: Strided,
    mask: Strided,
    boxes: In,
    levels: In,
    packed_plan: In,
    missing: float,
    out: Strided,
    weights: Strided,
    plane_step: int,
) -> bool:
    """Whether a label lay beyond its histogram. `out` and `weights` are written as bytes."""
    plan = Plan(*_unpack(packed_plan))  # type: ignore[misc]
    plane_bytes = 8 * plan.plane_stride * plan.planes
    keep_bytes = plan.tile_rows * plan.tile_columns + RUN
    cleared_bytes = plane_bytes + keep_bytes + RUN + plan.tally_bytes
    memory = np.empty(64 + cleared_bytes + plan.buffer_bytes, np.uint8)
    planes = (_start(memory) + 63) & -64
    keep = planes + plane_bytes
    fault = keep + keep_bytes
    _clear(planes, cleared_bytes)
    for image in range(images.shape[0]):
        for box in range(boxes.shape[0]):
            top, bottom, left, right = boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3]
            for y in range(top, bottom, plan.tile_rows):
                rows = min(plan.tile_rows, bottom - y)
                for x in range(left, right, plan.tile_columns):
                    columns = min(plan.tile_columns, right - x)
                    width = (columns + ALIGNMENT - 1) & -ALIGNMENT
                    source = _Source(
                        address=_address(images, image, 0, y) + x * images.strides[3],
                        plane_step=images.strides[1],
                        row_step=images.strides[2],
                        pixel_step=images.strides[3],
                        planes=plan.planes,
                        rows=rows + 2 * plan.reach,
                        columns=columns + 2 * plan.reach,
                    )
                    strides = plan.plane_stride, plan.row_stride
                    has_extremes, opposed = stage(
                        images, source, planes, strides, plan.staging, missing
                    )
                    own_mask = _address(mask, image, y, x) if mask.size else 0
                    mark(own_mask, mask.strides[1:], (rows, columns), width, keep)
                    out_row = y if plan.label_bytes else box
                    is_last = y + rows == bottom and x + columns == right
                    later = _address(images, image, 0, y + rows + 2 * plan.reach)
                    if y + rows == bottom:
                        later = _address(images, image + 1, 0, top)
                    tile = _Arguments(
                        planes=planes,
                        levels=_start(levels) + image % len(levels) * levels.strides[0],
                        keep=keep,
                        fault=fault,
                        scratch=fault + RUN,
                        table=plan.table,
                        out=_address(out, image, out_row, x * plan.label_bytes),
                        weights=_address(weights, image, y, 8 * x),
                        rows=rows,
                        columns=columns,
                        width=width,
                        out_row_step=out.strides[1] // max(plan.label_bytes, 1),
                        out_plane_step=plane_step,
                        has_extremes=has_extremes,
                        opposed=opposed,
                        is_last=np.int64(is_last),
                        later=later + x * source.pixel_step,
                        later_plane_step=source.plane_step,
                        later_row_step=source.row_step,
                        later_pixel_step=source.pixel_step,
                    )
                    _run(plan.program, tile)
    return memory[fault - _start(memory)] > 0


@helper
def _start(array: np.ndarray) -> np.int64:
    return np.int64(array.ctypes.data)


@helper
def _address(array: np.ndarray, i: int, j: int, k: int) -> np.int64:
    strides = array.strides
    return _start(array) + i * strides[0] + j * strides[1] + k * strides[2]


@returning(types.UniTuple(types.int64, len(Plan._fields)))
def _unpack(plan: Memory) -> Lanes:
    return as_tuple([plan[index] for index in range(len(Plan._fields))])


@vectorized
def _clear(address: Lanes, size: Lanes) -> None:
    for offset in loop(size, RUN):
        Memory.at(address, np.uint8)[offset] = size.constant([0] * RUN, np.uint8)


@vectorized
def _run(program: Lanes, tile: Tile) -> None:
    call_address(program, tile)
