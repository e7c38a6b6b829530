"""The only user of Numba's inner modules.

Each is imported when first needed, so that a rename there cannot break `import lbpspectral`.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from types import ModuleType

import numba
import numpy as np


def code_generation() -> ModuleType:
    """Numba's helpers for emitting LLVM: loops, stack slots, declarations and tuples."""
    from numba.core import cgutils

    return cgutils


def numpy_type(kind: numba.types.Type) -> np.dtype:
    from numba.np.numpy_support import as_dtype

    return as_dtype(numba.types.unliteral(kind))


def processor() -> tuple[str, ...]:
    """The platform, the name and the features of the processor that code is compiled for."""
    from numba.core.registry import cpu_target

    return cpu_target.target_context.codegen().magic_tuple()


def forget_cached(function: Callable[..., object]) -> None:
    from numba.core.caching import FunctionCache

    FunctionCache(function).flush()


def compiler_lock() -> AbstractContextManager[None]:
    from numba.core.compiler_lock import global_compiler_lock

    return global_compiler_lock


def has_feature(name: str) -> bool:
    """Whether code is compiled for a processor with this LLVM feature, such as "avx512f"."""
    return f"+{name}" in processor()[-1].split(",")


def is_arm64() -> bool:
    """Such a processor has NEON, whether or not its features say so."""
    return processor()[0].startswith(("aarch64", "arm64"))
