"""The program that applies one pattern to one tile: compare, label, then write or count.

Only this part is compiled for each pattern. The loop over images in `scan` calls it by address.
"""

from functools import cache, partial

import numpy as np

from ..jit import Callback, callback
from ..simd import (
    Lanes,
    Memory,
    vectorized,
)
from .comparing import compare
from .counting import add_up
from .labeling import write
from .pattern import Pattern
from .staging import Staging
from .tile import (
    Action,
    Tile,
)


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
    codes = compare(pattern, staging, tile)
    if action == "count":
        add_up(pattern, tile, codes)
    else:
        write(pattern, action, tile, codes)
