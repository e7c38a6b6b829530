"""Explicit SIMD for Numba, written with ordinary operators. The docs teach it.

A function marked `@vectorized` runs once, at compile time, and each operation on its `Lanes`
emits one LLVM vector instruction. So its Python loops unroll, and its Python numbers become
constants. LLVM maps the vectors onto whatever the processor has: AVX-512, AVX2 or NEON.
"""

from .control import (
    Variable,
    as_tuple,
    call_address,
    loop,
    returning,
    returning_pair,
    vectorized,
    when,
)
from .copying import copy_block, copy_row
from .lanes import (
    Lanes,
    concatenate,
    first_lanes,
    lanes_of,
    maximum,
    minimum,
    pinned,
    popcount,
    register_bytes,
    total,
    where,
)
from .memory import Memory, Number, Values, aligned
from .signs import negative_bits, positive_bits
from .sorting import sort
from .transposing import copy_transposed, transpose

__all__ = [
    "Lanes",
    "Memory",
    "Number",
    "Values",
    "Variable",
    "aligned",
    "as_tuple",
    "call_address",
    "concatenate",
    "copy_block",
    "copy_row",
    "copy_transposed",
    "first_lanes",
    "lanes_of",
    "loop",
    "maximum",
    "minimum",
    "negative_bits",
    "pinned",
    "popcount",
    "positive_bits",
    "register_bytes",
    "returning",
    "returning_pair",
    "sort",
    "total",
    "transpose",
    "vectorized",
    "when",
    "where",
]
