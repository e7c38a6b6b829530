"""Codes in float32, which fits twice as many pixels in a register, and that are exact all the same.

Rounding moves a sample by a known bound, so the level is lowered by as much. A sample below that is
surely below the level, and one that is twice the bound above it is surely above. One in between
raises a doubt, and is compared again in float64.
"""

import math
import operator
from functools import cache, partial, reduce
from itertools import product

import numpy as np

from ..simd import (
    Lanes,
    Memory,
    Variable,
    lanes_of,
    loop,
    minimum,
    pinned,
    positive_bits,
    where,
)
from .sampling import TIE, Block, Circle, Limits, Surroundings, rows_of, taps
from .staging import BYTE_SCALE, MIDDLE_GRAY

_UNIT = 2.0**-24  # The most that one operation can move a number, relative to its size.
# An excess is rounded seven times, unless multiply-adds are fused: the weight, product and sum of
# the first step, the same of the second, and the level. The very last sum cannot change a sign.
_FLOAT_ROUNDINGS = 8  # With one to spare.
# Those seven touch at most ½, ½, 1, 1, 1, 1½ and 1 times the largest byte.
_BYTE_ERROR = 6.51 * MIDDLE_GRAY * _UNIT
_AT_LEAST_2 = 1 << 30  # The top bit of a float32's exponent.
assert 2 * _BYTE_ERROR * BYTE_SCALE < 2, "A doubtful excess must lack that bit."
_SMALLEST_ERROR = 2.0**-100  # Well above what underflow can lose.


def least_error(opposed: Lanes, tolerance: Lanes) -> Lanes:
    """The part of the bound for floats that is the same for a whole tile.

    Terms that cancel leave their rounding behind in a small sample, so it grows with a `Tile`'s
    `opposed`. It also covers the absolute `tolerance` of a tie.
    """
    cancelled = 2 * opposed.astype(np.int32).view(np.float32)
    floor = (2 * tolerance + _SMALLEST_ERROR).astype(np.float32)
    return cancelled.multiply_add(_FLOAT_ROUNDINGS * _UNIT, floor)


class FloatSurroundings(Surroundings):
    """Pixels of any size and sign.

    An excess is tested by its bits, among which negative floats lie above all positive ones.
    """

    def __init__(self, limits: Limits, least_error: Lanes, block: Block, levels: Memory) -> None:
        super().__init__(limits, block, levels)
        self._least_error = least_error
        self._doubts: Lanes | None = None

    def code(self, plane: int, circle: Circle, level: Lanes) -> Lanes:
        error = abs(level).multiply_add(_FLOAT_ROUNDINGS * _UNIT, self._least_error)
        lowered = level - error
        closest = level.constant(2**32 - 1, np.uint32)

        def compared(dy: float, dx: float) -> Lanes:
            nonlocal closest
            if len(taps(dy)) == len(taps(dx)) == 1:  # It is a pixel, and has no rounding.
                return self.pixel(plane, round(dy), round(dx)) >= level
            found = self.excess(plane, dy, dx, lowered)
            closest = pinned(minimum(closest, found.view(np.uint32)))
            return found

        code = positive_bits([partial(compared, *own) for own in circle.offsets])
        doubts = reduce(operator.or_, rows_of(closest <= (2 * error).view(np.uint32)))
        self._doubts = doubts if self._doubts is None else doubts | self._doubts
        return code

    def doubts(self) -> Lanes | None:
        """The columns whose codes so far may be wrong."""
        return self._doubts


class ByteSurroundings(Surroundings):
    """8-bit pixels. With `has_marks`, as many planes from `mark_flat_squares` follow theirs.

    At most offsets no pixels can bring a sample within rounding of a level without a true tie, so
    its sign is certain. At the others, `BYTE_SCALE` brings every doubtful excess below 2, which one
    bit of a float tells.
    """

    def __init__(self, limits: Limits, has_marks: bool, block: Block, levels: Memory) -> None:
        super().__init__(limits, block, levels)
        self._has_marks = has_marks
        self._common: Lanes | None = None  # The bits that all of a column's excesses so far have.

    def code(self, plane: int, circle: Circle, level: Lanes) -> Lanes:
        lowered = level - BYTE_SCALE * _BYTE_ERROR

        def compared(dy: float, dx: float) -> Lanes:
            found = self.excess(plane, dy, dx, lowered)
            if not is_certain(dy, dx):
                self._note_bits(found, plane, circle, dy, dx)
            return found

        return positive_bits([partial(compared, *own) for own in circle.offsets])

    def doubts(self) -> Lanes | None:
        """The columns whose codes so far may be wrong; None if none can be."""
        return None if self._common is None else self._common & _AT_LEAST_2 == 0

    def _note_bits(self, excess: Lanes, plane: int, circle: Circle, dy: float, dx: float) -> None:
        bits = excess.view(np.uint32)
        if self._has_marks:
            top, left = (min(math.floor(own), circle.reach - 1) for own in (dy, dx))
            bits |= self.block(self.limits.planes + plane, top, left).view(np.uint32)
        earlier = [] if self._common is None else [self._common]
        self._common = pinned(reduce(operator.and_, [*earlier, *rows_of(bits)]))


def mark_flat_squares(
    plane: Memory, marks: Memory, rows: Lanes, columns: Lanes, stride: int
) -> None:
    """Set every bit at the top left of 2×2 equal pixels.

    Their sample is a whole number, so its sign is certain. Without this, each flat patch would
    raise a doubt.
    """
    lanes = lanes_of(plane.dtype)
    for x in loop(columns - 1, lanes):
        pixels = (plane + x).view(np.uint32)
        above = Variable(pixels.load(lanes))
        change_above = Variable(above.value ^ (pixels + 1).load(lanes))
        for y in loop(rows - 1):
            row = pixels + (y + 1) * stride
            left = row.load(lanes)
            change = left ^ (row + 1).load(lanes)
            is_flat = (change | change_above.value | (left ^ above.value)) == 0
            marks.view(np.int32)[y * stride + x] = where(is_flat, left.constant(-1, np.int32), 0)
            above.value = left
            change_above.value = change


def is_certain(dy: float, dx: float) -> bool:
    weights = sorted(row.weight * column.weight for row, column in product(taps(dy), taps(dx)))
    return _gap(tuple(weights)) > 2 * _BYTE_ERROR


@cache
def _gap(weights: tuple[float, ...]) -> float:
    """How close a weighted mean of 8-bit pixels can come to a whole number without tying with it.

    All 256⁴ cases are covered by sorting what two of the pixels add, and searching for the rest.
    """
    terms = np.outer([*weights, 0, 0, 0][:4], np.arange(256))
    first, second = (np.unique(np.add.outer(*pair) % 1) for pair in (terms[:2], terms[2:]))
    needed = -first % 1
    candidates = np.concatenate([second, second + 1, second + 2])
    nearest_above = candidates[np.searchsorted(candidates, needed + TIE / 2)]
    return float((nearest_above - needed).min())
