"""Vectors of numbers in registers, with the operators of NumPy arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
from llvmlite import ir
from numpy.typing import DTypeLike

from ..numba_internals import code_generation, has_feature

_INDEX = ir.IntType(32)


def register_bytes() -> int:
    """The width to keep a value within, where many are alive. NEON's are 16, but twice as many."""
    return 64 if has_feature("avx512f") else 32


def lanes_of(dtype: DTypeLike) -> int:
    """How many of this type fill `register_bytes`."""
    return register_bytes() // np.dtype(dtype).itemsize


def ir_type(dtype: np.dtype, count: int = 1) -> ir.Type:
    if dtype.kind == "f":
        element = ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    else:
        element = ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize)
    return element if count == 1 else ir.VectorType(element, count)


def declare(
    builder: ir.IRBuilder, name: str, returns: ir.Type, values: list[ir.Value]
) -> ir.Function:
    """The LLVM intrinsic `llvm.<name>`, for these arguments."""
    signature = ir.FunctionType(returns, [value.type for value in values])
    return code_generation().get_or_insert_function(builder.module, signature, f"llvm.{name}")


def _arithmetic(integer: str, real: str = "", swap: bool = False) -> Callable[..., Lanes]:
    def operate(self: Lanes, other: Lanes | float) -> Lanes:
        a, b = self._align(other)[:: -1 if swap else 1]
        return a.like(getattr(a.builder, real if a.dtype.kind == "f" else integer)(a.ir, b.ir))

    return operate


def _comparison(symbol: str) -> Callable[..., Lanes]:
    def compare(self: Lanes, other: Lanes | float) -> Lanes:
        a, b = self._align(other)
        emit = {"f": "fcmp_ordered", "i": "icmp_signed"}.get(a.dtype.kind, "icmp_unsigned")
        return a.like(getattr(a.builder, emit)(symbol, a.ir, b.ir), bool)

    return compare


class Lanes:
    """A vector of numbers in registers. One with a single lane is a scalar, and broadcasts."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value, dtype: DTypeLike) -> None:
        self.builder = builder
        self.ir = value
        self.dtype = np.dtype(dtype)
        self.count: int = getattr(value.type, "count", 1)

    __add__ = __radd__ = _arithmetic("add", "fadd")
    __sub__, __rsub__ = _arithmetic("sub", "fsub"), _arithmetic("sub", "fsub", swap=True)
    __mul__ = __rmul__ = _arithmetic("mul", "fmul")
    __truediv__, __rtruediv__ = _arithmetic("", "fdiv"), _arithmetic("", "fdiv", swap=True)
    __and__, __or__, __xor__ = _arithmetic("and_"), _arithmetic("or_"), _arithmetic("xor")
    __lshift__, __rshift__ = _arithmetic("shl"), _arithmetic("lshr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__ = _comparison("==")  # type: ignore[assignment]

    def __bool__(self) -> bool:
        raise TypeError("Lanes have no value until the kernel runs. Use where() or when(), not if.")

    def __invert__(self) -> Lanes:
        return self.like(self.builder.not_(self.ir))

    def __abs__(self) -> Lanes:
        return self.call("fabs")

    def __getitem__(self, lanes: list[int]) -> Lanes:
        """Pick lanes by position."""
        order = ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes)
        return self.like(self.builder.shuffle_vector(self.ir, self.ir, order))

    def constant(
        self, value: float | list[int] | list[float], dtype: DTypeLike | None = None
    ) -> Lanes:
        """A Python number in every lane, or a list with one number a lane."""
        dtype = np.dtype(dtype or self.dtype)
        numbers = value if isinstance(value, list) else [value] * self.count
        values = [float(own) if dtype.kind == "f" else int(own) for own in numbers]
        kind = ir_type(dtype, len(values))
        return self.like(ir.Constant(kind, values if len(values) > 1 else values[0]), dtype)

    def broadcast(self, count: int) -> Lanes:
        if self.count == count:
            return self
        blank = ir.Constant(ir_type(self.dtype, count), None)
        return self.like(self.builder.insert_element(blank, self.ir, _INDEX(0)))[[0] * count]

    def astype(self, dtype: DTypeLike) -> Lanes:
        old, new = self.dtype, np.dtype(dtype)
        if old == new:
            return self
        if old.kind in "iu" and new.kind in "iu" and old.itemsize == new.itemsize:
            return self.like(self.ir, new)
        wider = old.kind == "b" or new.itemsize > old.itemsize
        if old.kind == "f":
            emit = "fptosi" if new.kind != "f" else "fpext" if wider else "fptrunc"
        elif new.kind == "f":
            emit = "sitofp" if old.kind == "i" else "uitofp"
        else:
            emit = "trunc" if not wider else "sext" if old.kind == "i" else "zext"
        return self.like(getattr(self.builder, emit)(self.ir, ir_type(new, self.count)), new)

    def view(self, dtype: DTypeLike) -> Lanes:
        """The same bits as another type; a truth value is one bit."""
        new = np.dtype(dtype)
        bits = self.count * (1 if self.dtype.kind == "b" else 8 * self.dtype.itemsize)
        kind = ir_type(new, bits // (8 * new.itemsize))
        return self.like(self.builder.bitcast(self.ir, kind), new)

    @property
    def suffix(self) -> str:
        """How LLVM's intrinsics name this type."""
        element = f"{'f' if self.dtype.kind == 'f' else 'i'}{8 * self.dtype.itemsize}"
        return f"v{self.count}{element}" if self.count > 1 else element

    def call(self, name: str, *others: Lanes | float) -> Lanes:
        """Apply the LLVM intrinsic `llvm.<name>` lane by lane."""
        first, *rest = self._align(*others)
        values = [first.ir] + [other.ir for other in rest]
        function = declare(self.builder, f"{name}.{first.suffix}", first.ir.type, values)
        return first.like(self.builder.call(function, values))

    def multiply_add(self, factor: Lanes | float, term: Lanes | float) -> Lanes:
        return self.call("fmuladd", factor, term)

    def reduce(self, combine: Callable[[Lanes, Lanes], Lanes] = __add__) -> Lanes:
        """Fold the lanes into a scalar, by halves: the same order on every processor."""
        if self.count == 2:
            low, high = (self.builder.extract_element(self.ir, _INDEX(i)) for i in (0, 1))
            return combine(self.like(low), self.like(high))
        half = self.count // 2
        return combine(self[[*range(half)]], self[[*range(half, self.count)]]).reduce(combine)

    def sum(self) -> Lanes:
        """Of integer lanes, in whatever order is fastest."""
        name = f"vector.reduce.add.{self.suffix}"
        function = declare(self.builder, name, ir_type(self.dtype), [self.ir])
        return self.like(self.builder.call(function, [self.ir]))

    def any(self) -> Lanes:
        """Whether any of these truth values holds."""
        bits = self.builder.bitcast(self.ir, ir.IntType(self.count))
        return self.like(self.builder.icmp_unsigned("!=", bits, bits.type(0)))

    def like(self, value: ir.Value, dtype: DTypeLike | None = None) -> Lanes:
        """Lanes for another LLVM value, by default of this type."""
        return Lanes(self.builder, value, dtype or self.dtype)

    def _align(self, *others: Lanes | float) -> list[Lanes]:
        operands = [self, *(x if isinstance(x, Lanes) else self.constant(x) for x in others)]
        count = max(operand.count for operand in operands)
        return [operand.broadcast(count) for operand in operands]


# Mappings of codes run on lanes, and on NumPy arrays to make their tables.
Numbers = TypeVar("Numbers", Lanes, np.ndarray)


def where(condition: Numbers, yes: Numbers | float, no: Numbers | float) -> Numbers:
    """`np.where`, for lanes too. One of `yes` and `no` must not be a plain number."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, yes, no)
    typed = yes if isinstance(yes, Lanes) else no
    assert isinstance(typed, Lanes), "where() cannot tell the type of two plain numbers."
    _, _, first, second = typed._align(condition, yes, no)
    return first.like(condition.builder.select(condition.ir, first.ir, second.ir))


def concatenate(parts: list[Lanes]) -> Lanes:
    """Join a power of two of equal vectors. No instruction comes of it: LLVM splits them again."""
    if len(parts) == 1:
        return parts[0]
    low, high = concatenate(parts[: len(parts) // 2]), concatenate(parts[len(parts) // 2 :])
    order = ir.Constant(ir.VectorType(_INDEX, 2 * low.count), [*range(2 * low.count)])
    return low.like(low.builder.shuffle_vector(low.ir, high.ir, order))


def registers(values: Lanes) -> list[Lanes]:
    """The parts that fill one register each."""
    lanes = min(lanes_of(values.dtype), values.count)
    return [values[own] for own in np.arange(values.count).reshape(-1, lanes).tolist()]


def pinned(values: Lanes) -> Lanes:
    """The same values, which x86 code then computes here and in full.

    LLVM would put off a long chain of steps until it has all their inputs, and spill those.
    """
    if not has_feature("avx2"):
        return values

    def pin(own: Lanes) -> Lanes:
        signature = ir.FunctionType(own.ir.type, [own.ir.type])
        return own.like(own.builder.asm(signature, "", "=v,0", [own.ir], side_effect=True))

    return concatenate([pin(own) for own in registers(values)])


def minimum(a: Numbers, b: Numbers | float) -> Numbers:
    return where(a < b, a, b)


def maximum(a: Numbers, b: Numbers | float) -> Numbers:
    return where(a > b, a, b)


def first_lanes(count: int, length: Lanes) -> Lanes:
    """`count` truth values, of which the first `length` hold."""
    return length.constant([*range(count)], np.int32) < minimum(length, count).astype(np.int32)


def total(terms: Iterable[Lanes]) -> Lanes:
    """`sum`, from left to right."""
    first, *rest = terms
    return sum(rest, first)


def popcount(x: Numbers) -> Numbers:
    """The number of set bits, in the type of `x`."""
    return x.call("ctpop") if isinstance(x, Lanes) else np.bitwise_count(x).astype(x.dtype)
