"""Running jobs on an executor so that none, however it ends, takes the others with it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from ..doubts import Refusal

J = TypeVar("J")
R = TypeVar("R")

ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS",
     "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS", "VTK_SMP_MAX_THREADS"),
    "1",
)  # fmt: skip
_MOST_WORKERS = 8  # by default: beyond this the disk is the limit, and each holds a scan in memory


def run_all(
    work: Callable[[J], R], jobs: Sequence[J], executor: Executor | None = None, workers: int | None = None
) -> Generator[tuple[int, R | None], None, None]:
    """Each job's index and result as it ends; the result is None if the job killed its worker.

    If ``executor`` cannot survive that, or is None, local processes do the rest.
    """
    waiting = dict(enumerate(jobs))
    if executor is not None:
        yield from _on_executor(work, waiting, list(waiting), executor)
        for n in list(waiting):  # a dying worker fails its neighbours too, so each has a second try alone
            yield from _on_executor(work, waiting, [n], executor)
    yield from _locally(work, waiting, workers or min(_cores(), _MOST_WORKERS))


def _on_executor(
    work: Callable[[J], R], waiting: dict[int, J], chosen: list[int], executor: Executor
) -> Iterator[tuple[int, R | None]]:
    """Runs the chosen jobs, and takes those out of ``waiting`` that succeed or can only be to blame."""
    futures = {}
    try:
        with suppress(BrokenExecutor, OSError):  # the latter, from a process pool that breaks as it grows
            for n in chosen:
                futures[executor.submit(work, waiting[n])] = n
        for future in as_completed(futures):
            error = future.exception()
            if error is None or (len(chosen) == 1 and not isinstance(error, BrokenExecutor)):
                del waiting[futures[future]]
                yield futures[future], None if error else future.result()
    finally:
        for future in futures:
            future.cancel()


def _locally(work: Callable[[J], R], waiting: dict[int, J], workers: int) -> Iterator[tuple[int, R | None]]:
    """Each worker is a pool of its own with one job at a time, so that its death touches nothing else."""
    with ExitStack() as stack:
        idle = [stack.enter_context(worker_process()) for _ in range(min(workers, len(waiting)))]
        if any(started.exception() for started in [worker.submit(int) for worker in idle]):
            raise Refusal(
                "Worker processes cannot start: in a script, put the call under "
                "'if __name__ == \"__main__\":', or pass an executor."
            )
        running: dict[Future[R], tuple[int, Executor]] = {}
        while waiting or running:
            while waiting and idle:
                n, worker = next(iter(waiting)), idle.pop()
                try:
                    running[worker.submit(work, waiting[n])] = n, worker
                    del waiting[n]
                except BrokenExecutor:
                    worker.shutdown()
                    idle.append(stack.enter_context(worker_process()))
            future = next(as_completed(running))
            n, worker = running.pop(future)
            idle.append(worker)
            yield n, None if future.exception() else future.result()


@contextmanager
def worker_process() -> Iterator[Executor]:
    """A fresh process with one BLAS thread, which ends when this process does."""
    before = {name: os.environ.get(name) for name in ONE_THREAD}
    os.environ.update(ONE_THREAD)  # a worker may import numpy before any code of ours runs in it
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker) as worker:
            yield worker
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def _start_worker() -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    threading.Thread(target=end_with_parent, daemon=True).start()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
