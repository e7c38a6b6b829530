"""Codes of 8-bit images in float32, which fits twice as many pixels in a register, and stays exact.

Rounding moves a sample by a known bound. At most offsets no 8-bit pixels can bring a sample
that close to the center without a true tie, so its sign is certain. At the others a close call
raises a doubt, and the block is compared again in float64.
"""

import math
from functools import cache
from itertools import product

import numpy as np

from ..simd import Lanes, Memory, Variable, loop, minimum, register_bytes, where
from .sampling import TIE, Circle, Surroundings, pack, taps

MIDDLE_GRAY = 128  # Planes are staged less this, which halves their size and so their rounding.
_ROUNDING = MIDDLE_GRAY * 2.0**-24 * 1.001  # The most that one operation can move a sample.


class NarrowSurroundings(Surroundings):
    """Surroundings in float32. After its planes lie as many that `mark_flat_squares` has filled."""

    _closest: Lanes | None = None
    _margin = 0.0

    def code(self, plane: int, circle: Circle, level: Lanes) -> Lanes:
        def excess(dy: float, dx: float) -> Lanes:
            sample = self.sample(plane, dy, dx)
            lowered = level.multiply_add(1 / sample.gain, -_error(dy, dx) / sample.gain)
            found = sample.total - lowered
            if not is_certain(dy, dx):
                top, left = (min(math.floor(own), circle.reach - 1) for own in (dy, dx))
                is_flat = self.block(self.limits.planes + plane, top, left)
                bits = found.view(np.uint32) | is_flat.view(np.uint32)
                self._closest = bits if self._closest is None else minimum(self._closest, bits)
                self._margin = max(self._margin, 2 * _error(dy, dx) / sample.gain)
            return found

        return pack(excess, circle.offsets)

    def doubt(self) -> Lanes | None:
        """Whether any code so far may be wrong; None if none can be.

        As unsigned integers, the bits of negative floats lie above those of all positive ones.
        """
        if self._closest is None:
            return None
        limit = np.float32(self._margin).view(np.uint32)
        return (self._closest <= int(limit)).any()


def mark_flat_squares(
    plane: Memory, marks: Memory, rows: Lanes, columns: Lanes, stride: int
) -> None:
    """Set every bit at the top left of 2×2 equal pixels.

    Their sample is a whole number, so its sign is certain. Without this, each flat patch would
    raise a doubt.
    """
    lanes = register_bytes() // plane.dtype.itemsize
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
    return _gap(tuple(weights)) > 2 * _error(dy, dx)


def _error(dy: float, dx: float) -> float:
    """A bound on the rounding of a sample less its level, with fused multiply-adds or without.

    The level's weight, product and sum are rounded, and so are those along each axis, where the
    first two touch only the share of the farther pixel.
    """
    farther = [1 - taps(offset)[0].weight for offset in (dy, dx)]
    return _ROUNDING * (3 + sum(1 + 2 * share for share in farther))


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
