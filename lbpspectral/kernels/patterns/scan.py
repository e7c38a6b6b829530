"""Walk over images tile by tile, stage each tile as floats, and run a pattern's program on it."""

import math
import operator
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np
from numba import types

from ..jit import Callback, In, Strided, helper, kernel
from ..simd import (
    Lanes,
    Memory,
    Variable,
    as_tuple,
    call_address,
    copy_row,
    loop,
    returning,
    vectorized,
    when,
    where,
)
from .narrow import MIDDLE_GRAY
from .pattern import Pattern
from .program import compile_program
from .sampling import Tolerances, tolerances
from .tile import (
    ALIGNMENT,
    LANES,
    MOST_CODES,
    RUN,
    Action,
    Tile,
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
    is_narrow: int  # 1 if planes are staged as float32.


# A `Tile` of the numbers that its lanes will stand for.
_Arguments: Callable[..., Tile] = Tile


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
        is_bytes = images.dtype.char == "B" and math.isnan(missing)
        plan, _, planes, level_count = _plan(pattern, action, is_bytes)
        if (images.shape[1], levels.shape[1]) != (planes, level_count):
            raise ValueError(
                f"{pattern} declares {planes} plane(s) and {pattern.thresholds} threshold(s), "
                f"but is given {images.shape[1]} and {levels.size // len(levels) - _TOLERANCES}."
            )
        mask = _NOTHING if mask is None else mask.view(np.uint8)
        if _scan(images, mask, boxes, levels, plan, missing, out, weights, step):
            raise ValueError(f"{pattern} gave a label beyond its histograms, {pattern.histograms}.")


def _whole(out: np.ndarray) -> np.ndarray:
    return np.array([[0, out.shape[-2], 0, out.shape[-1]]])


@cache
def _tolerances(dtype: np.dtype) -> np.ndarray:
    return np.array([tolerances(dtype)])


@lru_cache(None)
def _plan(
    pattern: Pattern, action: Action, is_bytes: bool
) -> tuple[np.ndarray, Callback, int, int]:
    """The plan, the program that must outlive it, and how many planes and levels it reads.

    The cache also keeps the pattern alive, and with it the table whose address the plan holds.
    """
    is_narrow = is_bytes and pattern.is_built_in and pattern.only_circle is not None
    program = compile_program(pattern, action, is_narrow)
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
        buffer_bytes=(MOST_CODES + pattern.outputs) * shape.buffer_bytes,
        label_bytes=0 if action == "count" else label_type(pattern, action).itemsize,
        is_narrow=is_narrow,
    )
    level_count = _TOLERANCES + pattern.thresholds
    return np.array(plan, np.int64), program, pattern.planes, level_count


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
                    has_missing = 0
                    for plane in range(plan.planes):
                        has_missing |= _stage(
                            images,
                            _address(images, image, plane, y) + x * images.strides[3],
                            images.strides[2],
                            images.strides[3],
                            rows + 2 * plan.reach,
                            columns + 2 * plan.reach,
                            planes + (4 if plan.is_narrow else 8) * plane * plan.plane_stride,
                            plan.row_stride,
                            missing,
                            plan.is_narrow,
                        )
                    source = _address(mask, image, y, x) if mask.size else 0
                    _mark(source, mask.strides[1], mask.strides[2], rows, columns, width, keep)
                    tile = _Arguments(
                        planes=planes,
                        levels=_start(levels) + image % len(levels) * levels.strides[0],
                        keep=keep,
                        fault=fault,
                        scratch=fault + RUN,
                        table=plan.table,
                        out=_address(
                            out, image, y if plan.label_bytes else box, x * plan.label_bytes
                        ),
                        weights=_address(weights, image, y, 8 * x),
                        rows=rows,
                        columns=columns,
                        width=width,
                        out_row_step=out.strides[1] // max(plan.label_bytes, 1),
                        out_plane_step=plane_step,
                        has_missing=has_missing,
                        is_last=np.int64(y + rows == bottom and x + columns == right),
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


def _centered(pixels: Lanes) -> Lanes:
    return pixels.astype(np.int32) - MIDDLE_GRAY


def _copy_rows(
    source: Memory,
    steps: tuple[Lanes, Lanes],
    size: tuple[Lanes, Lanes],
    target: Memory,
    stride: Lanes,
    convert: Callable[[Lanes], Lanes] = lambda values: values,
) -> None:
    """Copy and convert a block whose rows and pixels lie `steps` bytes apart."""
    dtype, start = source.dtype, source.view(np.uint8)
    with when(steps[1] == dtype.itemsize):
        for y in loop(size[0]):
            copy_row((start + y * steps[0]).view(dtype), target + y * stride, size[1], 16, convert)
    with when(~(steps[1] == dtype.itemsize)):
        for y in loop(size[0]):
            for x in loop(size[1]):
                target[y * stride + x] = convert(
                    (start + y * steps[0] + x * steps[1]).view(dtype)[0]
                )


@returning(types.int64)
def _stage(
    images: Memory,
    source: Lanes,
    row_step: Lanes,
    pixel_step: Lanes,
    rows: Lanes,
    columns: Lanes,
    target: Lanes,
    stride: Lanes,
    missing: Lanes,
    is_narrow: Lanes,
) -> Lanes:
    """Convert a block to floats, with NaN for `missing`. Returns 1 unless all is finite."""
    plane, size = Memory.at(target, np.float64), (rows, columns)
    pixels, steps = Memory.at(source, images.dtype), (row_step, pixel_step)
    with when(is_narrow == 0):
        _copy_rows(pixels, steps, size, plane, stride)
    if images.dtype == np.uint8:
        with when(is_narrow > 0):
            _copy_rows(pixels, steps, size, plane.view(np.float32), stride, _centered)
    total = Variable(missing.constant([0] * LANES, np.uint64))
    with when(missing == missing):
        for y in loop(rows):
            for x in loop(columns, LANES):
                values = (plane + y * stride + x).load(LANES)
                plane[y * stride + x] = where(values == missing, np.nan, values)
    with when((missing == missing) | (images.dtype.kind == "f")):
        for x in loop(columns, LANES):
            for y in loop(rows):  # Adding 1 to a full exponent carries into the sign.
                bits = (plane + y * stride + x).load(LANES).view(np.uint64)
                total.value |= (bits & (0x7FF << 52)) + (1 << 52)
    # Stale values beyond the block's edge can raise a false alarm, which only costs time.
    return (total.value.reduce(operator.or_) >> 63).view(np.int64)


@vectorized
def _mark(
    mask: Lanes,
    row_step: Lanes,
    pixel_step: Lanes,
    rows: Lanes,
    columns: Lanes,
    width: Lanes,
    target: Lanes,
) -> None:
    """Mark the pixels that count: those inside the tile, and inside the mask if there is one."""
    keep = Memory.at(target, np.uint8)
    lane = rows.constant([*range(ALIGNMENT)])
    edge = (lane < columns - (width - ALIGNMENT)).astype(np.uint8)
    for position in loop(rows * width, RUN):
        keep[position] = rows.constant([1] * RUN, np.uint8)
    for y in loop(rows):
        keep[(y + 1) * width - ALIGNMENT] = edge
    keep[rows * width] = rows.constant([0] * RUN, np.uint8)
    with when(mask > 0):
        _copy_rows(Memory.at(mask, np.uint8), (row_step, pixel_step), (rows, columns), keep, width)


@vectorized
def _run(program: Lanes, tile: Tile) -> None:
    call_address(program, tile)
