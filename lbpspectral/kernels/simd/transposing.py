"""Turn a square of numbers that is held in registers."""

import numpy as np

from .lanes import Lanes, concatenate
from .memory import Memory

_SHUFFLE_BYTES = 16  # Within so many bytes, two registers interleave in one quick instruction.


def transpose(rows: list[Lanes]) -> list[Lanes]:
    """The columns of as many vectors as each has lanes, a power of two.

    Each step interleaves pairs of vectors: first single lanes, within their parts of a register,
    and then whole parts.
    """
    side = len(rows)
    part = min(_SHUFFLE_BYTES // rows[0].dtype.itemsize, side)
    lanes = np.arange(2 * side).reshape(2, -1, 2, part // 2)
    squares = [
        _interleaved(rows[first : first + part], lanes.transpose(2, 1, 3, 0))
        for first in range(0, side, part)
    ]
    if part == side:
        return squares[0]
    parts = np.arange(2 * side).reshape(2, 2, -1, part).transpose(1, 2, 0, 3)
    columns = [_interleaved(list(own), parts) for own in zip(*squares)]
    return [column for own in zip(*columns) for column in own]


def copy_transposed(
    source: Memory, source_step: Lanes | int, target: Memory, target_step: Lanes | int, side: int
) -> None:
    """Copy and convert a square, so that its columns become rows. Steps lead to the next row."""
    rows = [(source + source_step * row).load(side).astype(target.dtype) for row in range(side)]
    for row, values in enumerate(transpose(rows)):
        target[target_step * row] = values


def _interleaved(rows: list[Lanes], orders: np.ndarray) -> list[Lanes]:
    """Shuffle the first half of the rows with the second, as often as their count can be halved."""
    half = len(rows) // 2
    for _ in range(half.bit_length()):
        pairs = [concatenate([first, second]) for first, second in zip(rows, rows[half:])]
        rows = [pair[order.ravel().tolist()] for pair in pairs for order in orders]
    return rows
