"""The same tasks on this machine's processes or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any, TypeVar

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.processes import process_pool

T = TypeVar("T")
CRASHED = "The process that was measuring it ended. Did it run out of memory?"


def in_parallel(
    work: Callable[..., T], tasks: Sequence[tuple[Any, ...]], workers: int | str
) -> Iterator[tuple[int, T | str]]:
    """Yield each task's index and result as it finishes. If its process dies, the result is the text `CRASHED`."""
    if isinstance(workers, str):
        return _on_cluster(work, tasks, workers)
    if workers == 1 or len(tasks) == 1:
        return ((index, work(*task)) for index, task in enumerate(tasks))
    return _on_processes(work, tasks, workers)


def _run_task(work: Callable[..., T], index: int, task: tuple[Any, ...]) -> tuple[int, T]:
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)  # the other cores have tasks of their own
    return index, work(*task)


def _on_processes(
    work: Callable[..., T], tasks: Sequence[tuple[Any, ...]], count: int
) -> Iterator[tuple[int, T | str]]:
    from joblib import delayed

    def run(indices: Sequence[int]) -> Iterator[tuple[int, T]]:
        parallel = process_pool(count, "generator_unordered")
        return parallel(delayed(_run_task)(work, index, tasks[index]) for index in indices)

    waiting = dict.fromkeys(range(len(tasks)))
    while waiting:
        try:
            for index, result in run(list(waiting)):
                del waiting[index]
                yield index, result
        except BrokenExecutor:
            # Which of those under way it was is not known, so each of them gets a run to itself.
            for index in list(waiting)[: 2 * count]:
                del waiting[index]
                try:
                    yield from run([index])
                except BrokenExecutor:
                    yield index, CRASHED


def _on_cluster(
    work: Callable[..., T], tasks: Sequence[tuple[Any, ...]], address: str
) -> Iterator[tuple[int, T | str]]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask. Install this package with its extra: pip install '.[cluster]'"
        ) from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        futures = {client.submit(_run_task, work, index, task, pure=False): index for index, task in enumerate(tasks)}
        for future in as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except KilledWorker:
                yield futures[future], CRASHED
            future.release()
