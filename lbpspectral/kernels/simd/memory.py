"""Typed addresses, from which lanes are loaded and to which they are stored."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from llvmlite import ir
from numpy.typing import DTypeLike

from .lanes import Lanes, declare, first_lanes, ir_type

CACHE_LINE = 64


def aligned(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
    """An empty array that starts a cache line, so that no whole register of it lies across two."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % CACHE_LINE)


class Memory:
    """A typed address. Adding to it moves it by whole elements. Nothing checks its bounds."""

    # Of an array that is passed to a vectorized function. Strides are in elements.
    shape: list[Lanes]
    strides: list[Lanes]

    def __init__(self, builder: ir.IRBuilder, pointer: ir.Value, dtype: DTypeLike) -> None:
        self.builder = builder
        self.dtype = np.dtype(dtype)
        self.ir = builder.bitcast(pointer, ir_type(self.dtype).as_pointer())

    @classmethod
    def at(cls, address: Lanes, dtype: DTypeLike) -> Memory:
        pointer = address.builder.inttoptr(address.ir, ir.IntType(8).as_pointer())
        return cls(address.builder, pointer, dtype)

    def __add__(self, offset: Lanes | int) -> Memory:
        index = offset.astype(np.int64).ir if isinstance(offset, Lanes) else ir.IntType(64)(offset)
        return Memory(self.builder, self.builder.gep(self.ir, [index]), self.dtype)

    def __getitem__(self, index: Lanes | int) -> Lanes:
        return (self + index).load(1)

    def __setitem__(self, index: Lanes | int, value: Lanes) -> None:
        (self + index).store(value)

    def row(self, index: Lanes | int) -> Memory:
        """`array[index]`, of an array with more than one axis."""
        row = self + self.strides[0] * index
        row.shape = self.shape[1:]
        row.strides = self.strides[1:]
        return row

    def column(self, rows: Iterable[int], start: Lanes | int, count: int) -> list[Lanes]:
        """`count` elements of each of some rows, from `start` on."""
        return [(self.row(row) + start).load(count) for row in rows]

    def scalars(self, count: int) -> list[Lanes]:
        """The first so many elements, each by itself."""
        return [self[index] for index in range(count)]

    def view(self, dtype: DTypeLike) -> Memory:
        return Memory(self.builder, self.ir, dtype)

    def load(self, count: int, where: Lanes | None = None) -> Lanes:
        """`count` elements. Lanes that are false in `where` touch no memory, and give 0."""
        if where is None:
            value = self.builder.load(self._vector(count), align=1)
        else:
            zeros = where.constant(0, self.dtype)
            arguments = [self._vector(count), ir.IntType(32)(1), where.ir, zeros.ir]
            name = f"masked.load.{zeros.suffix}.p0"
            value = self.builder.call(
                declare(self.builder, name, zeros.ir.type, arguments), arguments
            )
        return Lanes(self.builder, value, self.dtype)

    def load_up_to(self, count: int, available: Lanes) -> Lanes:
        """`count` lanes, of which those beyond the `available` elements are 0."""
        return self.load(count, first_lanes(count, available))

    def gather(self, count: int, step: Lanes) -> Lanes:
        """`count` elements that lie `step` bytes apart."""
        vector = ir.Constant(ir_type(self.dtype, count), None)
        for lane in range(count):
            element = (self.view(np.uint8) + step * lane).view(self.dtype)[0]
            vector = self.builder.insert_element(vector, element.ir, ir.IntType(32)(lane))
        return Lanes(self.builder, vector, self.dtype)

    def store(self, value: Lanes, where: Lanes | None = None) -> None:
        """Convert and store the lanes, or only those that are true in `where`."""
        value = value.astype(self.dtype)
        if where is None:
            self.builder.store(value.ir, self._vector(value.count), align=1)
        else:
            arguments = [value.ir, self._vector(value.count), ir.IntType(32)(1), where.ir]
            name = f"masked.store.{value.suffix}.p0"
            self.builder.call(declare(self.builder, name, ir.VoidType(), arguments), arguments)

    def prefetch(self) -> None:
        """Ask for this address's cache line ahead of its use. Any address is allowed."""
        is_write, locality, is_data = (ir.IntType(32)(own) for own in (0, 3, 1))
        arguments = [self.view(np.uint8).ir, is_write, locality, is_data]
        self.builder.call(declare(self.builder, "prefetch.p0", ir.VoidType(), arguments), arguments)

    def _vector(self, count: int) -> ir.Value:
        return self.builder.bitcast(self.ir, ir_type(self.dtype, count).as_pointer())


# The fields of a named tuple are arrays and numbers in a kernel, and otherwise when vectorized.
Values = TypeVar("Values", np.ndarray, Memory)
Number = TypeVar("Number", float, Lanes)
