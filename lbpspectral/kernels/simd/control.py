"""Loops and branches at run time, and the bridge from Numba to vectorized functions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..numba_internals import code_generation, numpy_type
from .lanes import Lanes, register_bytes
from .memory import Memory


class Variable:
    """Lanes that keep their `value` from one turn of a `loop` to the next."""

    def __init__(self, initial: Lanes) -> None:
        self._like = initial
        self._slot = code_generation().alloca_once(initial.builder, initial.ir.type)
        self.value = initial

    @property
    def value(self) -> Lanes:
        return self._like.like(self._like.builder.load(self._slot))

    @value.setter
    def value(self, value: Lanes) -> None:
        self._like.builder.store(value.ir, self._slot)


def loop(stop: Lanes, step: int = 1) -> Iterator[Lanes]:
    """`range(0, stop, step)` at run time: the body is emitted once.

    LLVM is told not to unroll it, which would cost the short loops here more than it gains.
    """
    builder, start, stride = stop.builder, stop.constant(0).ir, stop.constant(step).ir
    with code_generation().for_range_slice(builder, start, stop.ir, stride) as (index, _):
        yield stop.like(index)
        last = builder.block
    last.terminator.set_metadata("llvm.loop", _without_unrolling(builder.module))


def _without_unrolling(module: ir.Module) -> ir.MDValue:
    """A loop's options are a node of its own, whose first item is that node itself."""
    option = module.add_metadata(["llvm.loop.unroll.disable"])
    node = module.add_metadata([f"loop {len(module.metadata)}"])
    node.operands = (node, option)
    return node


def when(condition: Lanes) -> AbstractContextManager[object]:
    """`if` at run time."""
    return condition.builder.if_then(condition.ir)


def call_address(function: Lanes, fields: Sequence[Lanes]) -> None:
    """Call the C function at an address with the address of `fields`, as 64-bit integers."""
    builder, word = function.builder, function.ir.type
    slot = code_generation().alloca_once(builder, word, size=len(fields))
    for position, field in enumerate(fields):
        Memory(builder, slot, np.int64)[position] = field
    pointer = builder.inttoptr(function.ir, ir.FunctionType(ir.VoidType(), [word]).as_pointer())
    builder.call(pointer, [builder.ptrtoint(slot, word)])


def as_tuple(scalars: Sequence[Lanes]) -> Lanes:
    """Scalars of one type, to return to Numba as a tuple."""
    first = scalars[0]
    return first.like(code_generation().pack_array(first.builder, [own.ir for own in scalars]))


class Intrinsic(Protocol):
    """A vectorized function as kernels see it: it takes arrays, numbers and tuples of them."""

    emit: Callable[..., Lanes]  # The function itself, for other vectorized functions to call.

    def __call__(self, *arguments: object) -> int: ...


class PairIntrinsic(Protocol):
    def __call__(self, *arguments: object) -> tuple[int, int]: ...


def vectorized(
    function: Callable[..., Lanes | None], returns: types.Type = types.none
) -> Intrinsic:
    """Make `function` callable from Numba.

    Arrays reach it as `Memory`, numbers as `Lanes`, and a named tuple as one that holds those.
    """

    def generate(context, builder, signature, values):  # type: ignore[no-untyped-def]
        def wrap(kind: types.Type, value: ir.Value) -> object:
            if isinstance(kind, types.BaseTuple):
                items = list(map(wrap, kind, unpack(builder, value)))
                return getattr(kind, "instance_class", lambda *own: own)(*items)
            if not isinstance(kind, types.Array):
                return Lanes(builder, value, numpy_type(kind))
            array = context.make_array(kind)(context, builder, value)
            memory = Memory(builder, array.data, numpy_type(kind.dtype))
            memory.shape = [Lanes(builder, size, np.int64) for size in unpack(builder, array.shape)]
            memory.strides = [
                Lanes(builder, builder.sdiv(stride, array.itemsize), np.int64)
                for stride in unpack(builder, array.strides)
            ]
            return memory

        # Otherwise a spilled register may lie across two cache lines.
        builder.function.attributes.alignstack = register_bytes()
        builder.function.attributes.add("nounwind")  # llvmlite omits the alignment if it is alone.
        unpack = code_generation().unpack_tuple
        result = function(*map(wrap, signature.args[0], unpack(builder, values[0])))
        return context.get_dummy_value() if result is None else result.ir

    def typer(context: object, *arguments: types.Type) -> tuple[object, object]:
        return returns(types.StarArgTuple.from_types(arguments)), generate

    callable_from_numba = intrinsic(typer)
    callable_from_numba.emit = function
    return callable_from_numba


def returning(returns: types.Type) -> Callable[[Callable[..., Lanes]], Intrinsic]:
    """`vectorized`, for a function whose result is a scalar of the Numba type `returns`."""
    return lambda function: vectorized(function, returns)


def returning_pair(function: Callable[..., tuple[Lanes, Lanes]]) -> PairIntrinsic:
    """`vectorized`, for a function whose result is two 64-bit integers."""
    paired = vectorized(lambda *own: as_tuple(function(*own)), types.UniTuple(types.int64, 2))
    return cast("PairIntrinsic", paired)
