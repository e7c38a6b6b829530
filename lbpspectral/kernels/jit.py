"""How kernels are compiled and cached: the only place with JIT options.

Every specialization gets a cache file of its own, named after its types and the text of this
whole folder. Numba's shared index would miss an edit to a helper in another file, and would let
two processes that compile different types at once write the same numbered entry. Code from outside
this folder is not cached, since no name could tell when it has been edited.
"""

import gc
import hashlib
import os
import pickle
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache, partial, wraps
from pathlib import Path
from types import FunctionType
from typing import Annotated, Protocol, TypeVar

import numba
import numpy as np

from .numba_internals import compiler_lock, forget_cached, processor

# A kernel's annotations are its signature, so layout and write flags never cause a recompile.
In = Annotated[np.ndarray, "C", True]
Strided = Annotated[np.ndarray, "A", True]
Out = Annotated[np.ndarray, "C", False]
StridedOut = Annotated[np.ndarray, "A", False]

Result = TypeVar("Result")
Compiled = TypeVar("Compiled")
Function = TypeVar("Function", bound=Callable[..., object])

_ARRAYS = (In, Strided, Out, StridedOut)
_OPTIONS = {"error_model": "numpy"}
_lock = threading.RLock()
_held_for_fork = ExitStack()


class Callback(Protocol):
    address: int


def _wait_for_compilers() -> None:
    """A child that is forked while another thread compiles would wait for that thread forever."""
    _lock.acquire()
    _held_for_fork.enter_context(compiler_lock())


def _release_compilers() -> None:
    _held_for_fork.close()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_wait_for_compilers,
        after_in_parent=_release_compilers,
        after_in_child=_release_compilers,
    )


def helper(function: Function, inline: bool = False) -> Function:
    """Compile a function that kernels call. It allocates nothing, so it counts no references."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": inline}
    return numba.njit(_nrt=False, no_rewrites=True, **options, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A `helper` for hot calls, where passing its arrays would cost more than its work."""
    return helper(function, inline=True)


def pasted(function: Function) -> Function:
    """A `helper` with one caller, that calls large ones. Numba would optimize those once more."""
    return numba.njit(inline="always")(function)


def kernel(
    function: Callable[..., Result], label: object = None, allocates: bool = False, **names: object
) -> Callable[..., Result]:
    """Compile `function` on first use, once for each combination of array types.

    `names` replace its globals, and `repr(label)` must tell those replacements apart. Only a
    kernel that `allocates` counts references, which would cost two atomic operations a slice.
    """
    kinds = [kind for name, kind in function.__annotations__.items() if name != "return"]
    arrays = [position for position, kind in enumerate(kinds) if kind in _ARRAYS]
    is_here = function.__module__.startswith(f"{__package__}.")
    versions: dict[tuple[np.dtype, ...], Callable[..., Result]] = {}

    @wraps(function)
    def call(*arguments: np.ndarray) -> Result:
        key = tuple([arguments[position].dtype for position in arrays])
        version = versions.get(key)
        if version is None:
            signature = tuple(map(_numba_type, kinds, arguments))
            compiler = partial(
                numba.njit, signature, nogil=True, no_cfunc_wrapper=True, _nrt=allocates, **_OPTIONS
            )
            with _lock:
                if key not in versions:
                    identity = (signature, label) if is_here else None
                    versions[key] = _compile(compiler, function, identity, names)
            version = versions[key]
        return version(*arguments)

    return call


def callback(function: Callable[[int], None], label: object, **names: object) -> Callback:
    """Compile a C function of one address, with `label` and `names` as in `kernel`.

    With a `label` of None it is not cached.
    """
    compiler = partial(numba.cfunc, numba.void(numba.int64), **_OPTIONS)
    with _lock:
        return _compile(compiler, function, label, names)


def _numba_type(kind: type, value: np.ndarray) -> numba.types.Type:
    if kind in _ARRAYS:
        layout, readonly = vars(kind)["__metadata__"]
        return numba.types.Array(numba.from_dtype(value.dtype), value.ndim, layout, readonly)
    return numba.typeof(kind(value) if kind in (int, float, bool) else value)


def _compile(
    compiler: Callable[..., Callable[[FunctionType], Compiled]],
    function: Callable[..., object],
    label: object,
    names: Mapping[str, object],
) -> Compiled:
    twin = FunctionType(function.__code__, {**function.__globals__, **names}, function.__name__)
    identity = repr((_source_digest(), processor(), label)).encode()
    twin.__qualname__ = f"{function.__name__}_{hashlib.sha256(identity).hexdigest()[:16]}"
    was_collecting = gc.isenabled()
    gc.disable()  # Compiling makes millions of objects, which the collector would scan repeatedly.
    try:
        try:
            return compiler(cache=label is not None)(twin)
        except (EOFError, pickle.UnpicklingError):  # A cache file was cut short.
            forget_cached(twin)
            return compiler(cache=True)(twin)
    except (RuntimeError, OSError):  # Nowhere to write a cache, or a full disk.
        return compiler(cache=False)(twin)
    finally:
        if was_collecting:
            gc.enable()


@cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
