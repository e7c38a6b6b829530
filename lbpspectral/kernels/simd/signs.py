"""Collect the signs of many vectors as the bits of one, in about one instruction a register."""

from collections.abc import Callable, Sequence

import numpy as np

from .lanes import Lanes, concatenate, pinned, register_bytes, registers, total, where

Later = Callable[[], Lanes]  # Computed only when its turn comes, so that few registers are held.


def negative_bits(values: Sequence[Later]) -> Lanes:
    """The smallest unsigned integers whose bit p is set where the floats `values[p]()` are below 0.

    For -0 and NaN the bit depends on the processor.
    """
    dtype = np.min_scalar_type(2 ** len(values) - 1)
    collect, size = (_by_shifts, 32) if register_bytes() == 64 else (_by_averages, 16)
    words = [
        collect(values[first : first + size]).astype(dtype) << first
        for first in range(0, len(values), size)
    ]
    return total(words)[np.argsort(_order(values[0]())).tolist()]


def _order(values: Lanes) -> np.ndarray:
    """Of the lanes in `_high_words`: whatever a single shuffle of two registers gives."""
    lanes = np.arange(values.count)
    return lanes if values.dtype.itemsize == 4 else lanes.reshape(2, -1, 2).swapaxes(0, 1).ravel()


def _high_words(values: Lanes) -> Lanes:
    """The 32 bits that hold each sign. Twice as many fit a register as doubles do."""
    words = values.view(np.uint32)
    return words if values.dtype.itemsize == 4 else words[(2 * _order(values) + 1).tolist()]


def _by_shifts(values: Sequence[Later]) -> Lanes:
    """AVX-512 moves a sign into a word with one funnel shift."""
    word = _high_words(values[-1]()) >> 31
    for value in reversed(values[:-1]):
        word = pinned(word.call("fshl", _high_words(value()), 1))
    return word


def _by_averages(values: Sequence[Later]) -> Lanes:
    """AVX2 and NEON have no funnel shift. But the average of a 16-bit word and a mask, rounded up,
    shifts the word right and sets its top bit as the mask says, so long as its low bit is clear."""
    word = None
    for value in values:
        own = value()
        mask = _high_words(where(own < 0, own.constant(-1, f"i{own.dtype.itemsize}"), 0))
        halves = mask.view(np.uint16)
        word = pinned(_average(halves.constant(0) if word is None else word, halves))
    assert word is not None
    return word.view(np.uint32) >> (32 - len(values))


def _average(first: Lanes, second: Lanes) -> Lanes:
    """A register at a time, or LLVM does not see the one instruction that does it."""
    pairs = zip(registers(first), registers(second))
    sums = (a.astype(np.uint32) + b.astype(np.uint32) for a, b in pairs)
    return concatenate([((own + 1) >> 1).astype(np.uint16) for own in sums])
