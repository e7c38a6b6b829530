"""Checks of arguments, with errors that name the argument, what came and what was expected."""

import math
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from .dask_internals import has_masked_chunks
from .types import Array

if TYPE_CHECKING:
    import dask.array

Choice = TypeVar("Choice")
Value = TypeVar("Value")


def choose(argument: str, name: str, choices: Mapping[str, Choice]) -> Choice:
    return choices[one_of(argument, name, tuple(choices))]


def one_of(argument: str, value: Choice, choices: Sequence[Choice]) -> Choice:
    if not isinstance(value, Hashable) or value not in choices:
        listed = ", ".join(str(choice) for choice in choices if choice is not None)
        raise ValueError(f"Unknown {argument} {value!r}. Choose from: {listed}.")
    return value


def whole_number(argument: str, value: object, low: int, high: float = math.inf) -> int:
    if type(value) is int and low <= value <= high:
        return value
    if isinstance(value, bool) or not isinstance(value, (int, Integral)):
        raise TypeError(f"{argument} must be an integer, not {value!r}.")
    return int(number(argument, value, low, high))


def number(argument: str, value: object, low: float, high: float = math.inf) -> float:
    value = value[()] if isinstance(value, np.ndarray) else value
    if isinstance(value, bool) or not isinstance(value, (int, float, Real)):
        raise TypeError(f"{argument} must be a number, not {value!r}.")
    if not (low <= float(value) <= high and math.isfinite(value)):
        expected = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{argument} must be {expected}, not {value!r}.")
    return float(value)


def pair(argument: str, value: int | Sequence[int]) -> tuple[int, int]:
    """Two positive integers, (rows, columns), given as such or as one for both."""
    values = list(value) if isinstance(value, Sequence | np.ndarray) else [value] * 2
    if len(values) != 2:
        raise ValueError(f"{argument} must be (rows, columns), not {value!r}.")
    return whole_number(argument, values[0], 1), whole_number(argument, values[1], 1)


def is_lazy(array: object) -> bool:
    graph = getattr(array, "__dask_graph__", None)
    return graph is not None and graph() is not None


def real_array(argument: str, value: object) -> Array:
    """A NumPy or dask array of real numbers. Masked values become NaN."""
    array = _joined(value)
    if is_lazy(array):
        array = cast("dask.array.Array", array)
        if has_masked_chunks(array):
            meta = np.empty((0,) * array.ndim, np.result_type(array.dtype, np.float32))
            array = array.map_blocks(partial(real_array, argument), meta=meta)
    elif isinstance(array, np.ma.MaskedArray) and array.dtype.kind in "buif":
        array = np.ma.filled(array.astype(np.result_type(array, np.float32)), np.nan)
    elif type(array) is not np.ndarray:
        try:
            array = np.asarray(array)
        except ValueError as error:
            raise ValueError(f"{argument} is not a regular array: {error}") from None
    if array.dtype.kind not in "buif":
        raise TypeError(f"{argument} must be an array of real numbers, not of {array.dtype}.")
    return array


def unit_masked(value: Value) -> Value | Array:
    """Masked uint8 and uint16 with white at 1, since they become floats."""
    array = cast("Array", _joined(value))
    is_masked = isinstance(array, np.ma.MaskedArray) or has_masked_chunks(array)
    return (
        array / white_level(array.dtype)
        if is_masked and array.dtype.str[1:] in ("u1", "u2")
        else value
    )


def _joined(value: object) -> object:
    """A list that holds masked arrays as one, since `np.asarray` would drop their masks."""
    if not isinstance(value, list | tuple) or not value or np.isscalar(value[0]):
        return value
    items = [_joined(item) for item in value]
    return (
        np.ma.stack(cast("list[np.ndarray]", items))
        if any(isinstance(own, np.ma.MaskedArray) for own in items)
        else value
    )


def native(array: np.ndarray) -> np.ndarray:
    """The array in a type that kernels take, copied only if need be."""
    dtype = array.dtype
    if dtype.kind == "b":
        return array * np.uint8(255)
    if dtype.kind == "f" and dtype.itemsize not in (4, 8):
        return array.astype(np.float32 if dtype.itemsize < 4 else np.float64)
    if dtype.isnative and array.flags.aligned:
        return array
    return array.astype(dtype.newbyteorder("="))


def float_type(dtype: DTypeLike) -> np.dtype:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64, not {np.dtype(dtype)}.")
    return np.dtype(dtype)


def white_level(dtype: np.dtype, argument: str = "image") -> float:
    """The value that stands for white: the top of uint8 and uint16, and 1 for floats."""
    if dtype.kind in "fb":
        return 1.0
    if dtype.kind != "u" or dtype.itemsize > 2:
        raise TypeError(
            f"{argument} has type {dtype}, whose white is unknown. "
            "Pass uint8, uint16, or floats with white at 1."
        )
    return float(np.iinfo(dtype).max)


def free_memory() -> int:
    import psutil

    return psutil.virtual_memory().available


def check_memory(shape: tuple[int, ...], dtype: DTypeLike, remedy: str) -> None:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size > 2**28 and size > (free := free_memory()):
        raise MemoryError(
            f"An array of shape {shape} needs {size / 1e9:.1f} GB of memory, "
            f"and {free / 1e9:.1f} GB is free. {remedy}"
        )


def allocate(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    check_memory(shape, dtype, "Work in pieces: pass a chunked DataArray, as from .chunk().")
    return np.empty(shape, dtype)
