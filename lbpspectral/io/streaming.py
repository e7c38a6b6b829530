"""Copy a cube into a file a part at a time, so that it is never held whole."""

import math
from collections.abc import Hashable, Mapping
from itertools import product
from pathlib import Path
from typing import Protocol

import numpy as np
import xarray as xr

from ..arrays.checks import is_lazy
from ..arrays.cluster import store
from .source import Key

_CHUNK_BYTES, _SLAB_BYTES = 2**19, 2**24


class Target(Protocol):
    """An array in a file. It is closed after each part, so that processes can take turns."""

    path: Path

    def __setitem__(self, key: Key, values: np.ndarray) -> None: ...


def stored_type(cube: xr.DataArray) -> np.dtype:
    return np.dtype(np.float32 if cube.dtype == np.float16 else cube.dtype).newbyteorder("=")


def file_chunks(sizes: Mapping[Hashable, int], dtype: np.dtype) -> list[int]:
    """Whole spectra, in squares of pixels."""
    limit = _CHUNK_BYTES // dtype.itemsize
    chunks = {}
    first = [dim for dim in ("wavelength", "channel", "x", "y") if dim in sizes]
    for dim in first + [dim for dim in reversed(list(sizes)) if dim not in first]:
        room = math.isqrt(limit) if dim == "x" else limit
        # Powers of two fit into the chunks that people give dask.
        chunks[dim] = sizes[dim] if sizes[dim] <= room else 2 ** int(math.log2(room))
        limit //= chunks[dim]
    return [chunks[dim] for dim in sizes]


def stream(cube: xr.DataArray, target: Target, chunks: list[int]) -> None:
    """Write whole file chunks at a time, so that none is compressed twice."""
    if is_lazy(cube):
        sizes = [max(max(own) // size, 1) * size for own, size in zip(cube.data.chunks, chunks)]
        return store(cube.data.rechunk(sizes), target, target.path.name)
    steps = list(chunks)
    for axis in reversed(range(cube.ndim)):
        steps[axis] *= max(_SLAB_BYTES // (math.prod(steps) * cube.dtype.itemsize), 1)
        steps[axis] = min(steps[axis], cube.shape[axis])
    for corner in product(*(range(0, size, step) for size, step in zip(cube.shape, steps))):
        key = tuple(slice(a, min(a + b, size)) for a, b, size in zip(corner, steps, cube.shape))
        target[key] = cube.variable[key].values
