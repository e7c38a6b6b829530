"""Spread serial kernels over threads.

Helper threads are kept between calls, since starting one takes as long as a small call's work. The
calling thread takes jobs too, and jobs are short, so Ctrl-C is seen promptly.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from typing import TypeVar

from .checks import whole_number
from .dask_internals import is_in_worker_task

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_HELPERS = 1024


class _State(threading.local):
    """What the `spread` that this thread works for, if any, asks of it."""

    stop: threading.Event | None = None
    workers: int | None = None


_state = _State()


@cache
def _helpers() -> ThreadPoolExecutor:
    """It starts a thread only when none is idle."""
    return ThreadPoolExecutor(_MOST_HELPERS, "lbpspectral")


if hasattr(os, "register_at_fork"):  # A child has none of its parent's threads.
    os.register_at_fork(after_in_child=_helpers.cache_clear)


def worker_count(workers: int | None) -> int:
    """`workers`, or by default the cores this process may use; one inside a dask task."""
    if workers is not None:
        return whole_number("workers", workers, 1)
    if _state.workers is not None:
        return _state.workers
    if is_in_worker_task():
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(
    task: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None = None
) -> list[Result]:
    """`[task(job) for job in jobs]`, on up to `workers` threads.

    Calls within a task share that limit: a lone job may use it all, any other job one thread.
    """
    if len(jobs) == 1 and workers is None and not (_state.stop and _state.stop.is_set()):
        return [task(jobs[0])]
    allowed = worker_count(workers)
    count = min(allowed, len(jobs))
    results: dict[int, Result] = {}
    queue, outer, stop = iter(range(len(jobs))), _state.stop, threading.Event()

    def drain() -> None:
        before = _state.stop, _state.workers
        _state.stop, _state.workers = stop, allowed if len(jobs) == 1 else 1
        try:
            for position in queue:
                if outer is not None and outer.is_set():
                    raise CancelledError
                if stop.is_set():
                    return
                results[position] = task(jobs[position])
        except CancelledError:
            if not stop.is_set():  # Otherwise another thread reports the cause.
                stop.set()
                raise
        except BaseException:
            stop.set()
            raise
        finally:
            _state.stop, _state.workers = before

    if count <= 1:
        drain()
        return list(results.values())
    others = []
    try:
        with suppress(RuntimeError):  # No thread starts while the interpreter shuts down.
            for _ in range(count - 1):
                others.append(_helpers().submit(drain))
        drain()
        for other in others:
            if not other.cancel():
                other.result()
    finally:
        stop.set()
        wait([other for other in others if not other.cancel()])
    return [results[position] for position in range(len(jobs))]


def slices(length: int, step: int) -> list[slice]:
    """`range(length)` in nearly equal slices of at most `step`."""
    count = -(-length // max(step, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
