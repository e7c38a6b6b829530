"""Narrow two registers of 32-bit integers to one of 16-bit ones, in a single instruction."""

import numpy as np

from ..numba_internals import has_feature
from .lanes import Lanes, declare, ir_type, maximum, minimum, register_bytes, registers

_GROUP = 4  # x86 takes so many lanes from each register in turn.


def pack_order(count: int) -> np.ndarray:
    """The lane that each result of `saturated` comes from."""
    return np.arange(count).reshape(2, -1, _GROUP).swapaxes(0, 1).ravel()


def saturated(values: Lanes, dtype: type[np.int16 | np.uint16]) -> Lanes:
    """The nearest numbers of a 16-bit type, in `pack_order`.

    On x86 the instruction is named, since LLVM finds it only for lanes that keep their order.
    """
    is_wide = register_bytes() == 64
    if not has_feature("avx512bw" if is_wide else "avx2"):
        limits = np.iinfo(dtype)
        ordered = values[pack_order(values.count).tolist()]
        return minimum(maximum(ordered, limits.min), limits.max).astype(dtype)
    instruction = "packssdw" if dtype == np.int16 else "packusdw"
    name = f"x86.avx512.{instruction}.512" if is_wide else f"x86.avx2.{instruction}"
    halves = [own.ir for own in registers(values)]
    function = declare(values.builder, name, ir_type(np.dtype(dtype), values.count), halves)
    return values.like(values.builder.call(function, halves), dtype)
