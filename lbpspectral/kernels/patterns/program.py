"""The program that applies one pattern to one tile: compare, label, then write or count.

Only this part is compiled for each pattern. The loop over images in `scan` calls it by address.
"""

from functools import cache, partial

import numpy as np

from ..jit import Callback, callback
from ..simd import Lanes, Memory, vectorized, when
from .comparing import compare, drop_missing
from .counting import add_up
from .labeling import write
from .pattern import Pattern
from .rechecking import compare_bytes, compare_floats
from .staging import Staging
from .tile import Action, Tile, buffer_of

_COMPARISONS = {Staging.WIDE: compare, Staging.BYTES: compare_bytes, Staging.NARROW: compare_floats}


@cache
def compile_program(pattern: Pattern, action: Action, staging: Staging) -> Callback:
    """A C function that takes the address of a `Tile`'s fields, as 64-bit integers."""
    body = vectorized(partial(_emit, pattern, action, staging))
    return callback(
        _program, (pattern, action, staging) if pattern.is_built_in else None, _body=body
    )


def _body(arguments: int) -> None:
    """Each compiled copy of `_program` has its own."""


def _program(arguments: int) -> None:
    _body(arguments)


def _emit(pattern: Pattern, action: Action, staging: Staging, arguments: Lanes) -> None:
    tile = Tile(*(Memory.at(arguments, np.int64)[i] for i in range(len(Tile._fields))))
    kinds = _COMPARISONS[staging](pattern, tile)
    if staging != Staging.BYTES:
        with when(tile.has_extremes > 0):
            drop_missing(pattern, tile, staging)
    codes = [buffer_of(pattern, tile, index, dtype) for index, dtype in enumerate(kinds)]
    if action == "count":
        add_up(pattern, tile, codes)
    else:
        write(pattern, action, tile, codes)
