"""Run a study's jobs on threads, or on the dask.distributed cluster that the user has started."""

import sys
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from .progress import progress_bar
from .threads import spread, worker_count

if TYPE_CHECKING:
    import dask.array
    from distributed import Client

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")


def current_client() -> "Client | None":
    if "distributed" not in sys.modules:
        return None
    try:
        return sys.modules["distributed"].default_client()
    except ValueError:
        return None


def parallelism(workers: int | None) -> int:
    client = None if workers else current_client()
    return max(sum(client.nthreads().values()), 1) if client else worker_count(workers)


def run_jobs(
    task: Callable[[Shared, Job], Result],
    shared: Shared,
    jobs: Sequence[Job],
    workers: int | None,
    progress: bool,
    title: str,
    collect: Callable[[int, Result], None] | None = None,
    serial: bool = False,
) -> list[Result]:
    """`[task(shared, job) for job in jobs]`, or each result handed to `collect` as it comes.

    An explicit `workers` keeps the work in this process. There, `serial` jobs take turns, and
    each has all the threads.
    """
    results: dict[int, Result] = {}
    lock = threading.Lock()
    with progress_bar(len(jobs), title, progress, "job") as bar:

        def done(position: int, result: Result) -> None:
            (collect or results.__setitem__)(position, result)
            with lock:
                bar.update()

        if client := None if workers else current_client():
            _on_cluster(client, task, shared, jobs, done)
        else:
            turns = [[i] for i in range(len(jobs))] if serial else [list(range(len(jobs)))]
            for turn in turns:
                spread(lambda i: done(i, task(shared, jobs[i])), turn, workers)
    return [results[position] for position in sorted(results)]


def store(array: "dask.array.Array", target: object, lock_name: str) -> None:
    """Compute `array` into `target`, whose writes take turns within one process."""
    import dask

    if current_client():
        from distributed import Lock

        array.store(target, lock=Lock(lock_name))
    else:  # The workers of dask's plain process pool would share no lock.
        in_processes = dask.config.get("scheduler", None) in ("processes", "multiprocessing")
        array.store(target, lock=False, scheduler="threads" if in_processes else None)


def _on_cluster(
    client: "Client",
    task: Callable[[Shared, Job], Result],
    shared: Shared,
    jobs: Sequence[Job],
    done: Callable[[int, Result], None],
) -> None:
    """Inputs travel in the graph and not by scatter, so that a lost worker's jobs can rerun."""
    from distributed import as_completed

    common = client.submit(partial(_identity, shared), pure=False)
    futures = {
        client.submit(partial(_run, task, job), common, pure=False): i for i, job in enumerate(jobs)
    }
    try:
        for future in as_completed(list(futures), loop=client.loop):
            done(futures.pop(future), future.result())
            future.release()
    finally:
        client.cancel([*futures, common])


def _identity(value: Shared) -> Shared:
    return value


def _run(task: Callable[[Shared, Job], Result], job: Job, shared: Shared) -> Result:
    return task(shared, job)
