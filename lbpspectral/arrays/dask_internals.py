"""The only user of dask's inner names. None is looked up on import."""

import sys

import numpy as np


def has_masked_chunks(array: object) -> bool:
    return isinstance(getattr(array, "_meta", None), np.ma.MaskedArray)


def chunk_numbers(counts: tuple[int, ...]) -> object:
    """An argument of `blockwise` that gives each task its chunk's position, at no cost."""
    from dask.layers import ArrayBlockIdDep

    return ArrayBlockIdDep(tuple((1,) * count for count in counts))


def is_in_worker_task() -> bool:
    """Whether this thread is running a task of a dask.distributed worker."""
    return hasattr(getattr(sys.modules.get("distributed.worker"), "thread_state", None), "key")
