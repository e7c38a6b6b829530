"""Narrow two registers of 32-bit integers to one of 16-bit ones, in a single instruction."""

import numpy as np
from numpy.typing import DTypeLike

from ..numba_internals import has_feature, is_arm64
from .lanes import Lanes, concatenate, declare, ir_type, maximum, minimum, register_bytes, registers

_GROUP = 4  # x86 takes so many lanes from each register in turn.


def pack_order(count: int) -> np.ndarray:
    """The lane that each result of `saturated` comes from."""
    return np.arange(count).reshape(2, -1, _GROUP).swapaxes(0, 1).ravel()


def saturated(values: Lanes, dtype: type[np.int16 | np.uint16]) -> Lanes:
    """The nearest numbers of a 16-bit type, in `pack_order`.

    The instructions are named, since LLVM does not find them by itself.
    """
    instruction = "packssdw" if dtype == np.int16 else "packusdw"
    if has_feature("avx512bw"):
        return _narrowed(f"x86.avx512.{instruction}.512", registers(values), dtype)
    if has_feature("avx2") and register_bytes() == 32:
        return _narrowed(f"x86.avx2.{instruction}", registers(values), dtype)
    groups = [values[own] for own in pack_order(values.count).reshape(-1, _GROUP).tolist()]
    if is_arm64():
        name = f"aarch64.neon.{'sqxtn' if dtype == np.int16 else 'sqxtun'}.v4i16"
        return concatenate([_narrowed(name, [own], dtype) for own in groups])
    limits = np.iinfo(dtype)
    return minimum(maximum(concatenate(groups), limits.min), limits.max).astype(dtype)


def _narrowed(intrinsic: str, parts: list[Lanes], dtype: DTypeLike) -> Lanes:
    first, arguments = parts[0], [own.ir for own in parts]
    returns = ir_type(np.dtype(dtype), first.count * len(parts))
    function = declare(first.builder, intrinsic, returns, arguments)
    return first.like(first.builder.call(function, arguments), dtype)
