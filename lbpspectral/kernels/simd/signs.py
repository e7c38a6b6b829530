"""Collect the signs of many vectors as the bits of one, in about one instruction a register."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .lanes import Lanes, concatenate, pinned, register_bytes, registers, total, where
from .packing import pack_order, saturated

Later = Callable[[], Lanes]  # Computed only when its turn comes, so that few registers are held.

_WORD_BITS = 16


def negative_bits(values: Sequence[Later]) -> Lanes:
    """The smallest unsigned integers whose bit p is set where the floats `values[p]()` are below 0.

    For -0 and NaN the bit depends on the processor.
    """
    dtype = np.min_scalar_type(2 ** len(values) - 1)
    collect, size = (_by_shifts, 32) if register_bytes() == 64 else (_by_averages, _WORD_BITS)
    words = [
        collect(values[first : first + size]).astype(dtype) << first
        for first in range(0, len(values), size)
    ]
    return total(words)[np.argsort(_order(values[0]())).tolist()]


def positive_bits(values: Sequence[Later]) -> Lanes:
    """Like `negative_bits`, but set where a float32 is above 0, or where a truth value holds.

    Each of the `values` has the lanes of two registers. As an integer, a positive float lies above
    65535 and a negative one below 0, so saturating them gives one register of 16-bit masks. Only a
    positive float below 2⁻¹³³ is too small for that, and spoils its own lane's result.
    """
    dtype = np.min_scalar_type(2 ** len(values) - 1)
    words = []
    for first in range(0, len(values), _WORD_BITS):
        own = values[first : first + _WORD_BITS]
        words.append(_averaged(map(_mask, own), len(own)).astype(dtype) << first)
    return total(words)[np.argsort(pack_order(words[0].count)).tolist()]


def _mask(value: Later) -> Lanes:
    own = value()
    if own.dtype == bool:
        return saturated(where(own, own.constant(-1, np.int32), 0), np.int16).view(np.uint16)
    return saturated(own.view(np.int32), np.uint16)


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
    """AVX2 and NEON have no funnel shift."""

    def mask(value: Later) -> Lanes:
        own = value()
        ones = own.constant(-1, f"i{own.dtype.itemsize}")
        return _high_words(where(own < 0, ones, 0)).view(np.uint16)

    return _averaged(map(mask, values), _WORD_BITS).view(np.uint32) >> (32 - len(values))


def _averaged(masks: Iterator[Lanes], bits: int) -> Lanes:
    """Words of so many bits, of which the last mask gives the highest.

    The average of a 16-bit word and a mask, rounded up, shifts the word right and sets its top bit
    as the mask says, so long as its low bit is clear.
    """
    word = next(masks) & (1 << (_WORD_BITS - 1))
    for mask in masks:
        word = pinned(_average(word, mask))
    return word >> (_WORD_BITS - bits)


def _average(first: Lanes, second: Lanes) -> Lanes:
    """A register at a time, or LLVM does not see the one instruction that does it."""
    pairs = zip(registers(first), registers(second))
    sums = (a.astype(np.uint32) + b.astype(np.uint32) for a, b in pairs)
    return concatenate([((own + 1) >> 1).astype(np.uint16) for own in sums])
