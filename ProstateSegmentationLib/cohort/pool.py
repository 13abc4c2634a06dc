"""Running jobs on an executor so that none, however it ends, takes the others with it."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue
from typing import Any, TypeVar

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
    work: Callable[[J], R], jobs: Sequence[J], executor: Any = None, workers: int | None = None
) -> Generator[tuple[int, R | None], None, None]:
    """Each job's index and result as it ends; the result is None if the job killed its worker.

    executor: a ``concurrent.futures`` executor or a Dask client. Without one, or once it has broken, each
        of ``workers`` local processes takes one job at a time, so that its death touches no other.
    """
    shared = executor.get_executor(pure=False) if hasattr(executor, "get_executor") else executor
    most = workers or min(_cores(), _MOST_WORKERS)
    waiting, suspects, idle = deque(range(len(jobs))), deque[int](), list[Executor]()
    running: dict[Future[R], tuple[int, Executor, bool]] = {}  # job, worker, and whether an error is its own
    ended: SimpleQueue[Future[R]] = SimpleQueue()
    with ExitStack() as stack:
        try:
            while waiting or running or suspects:
                # On a shared executor a dying worker fails its neighbours too, so each is tried again alone.
                alone = not (waiting or running)
                if alone:
                    waiting.append(suspects.popleft())
                while waiting and (shared or len(running) < most):
                    worker = shared or (idle.pop() if idle else stack.enter_context(worker_process()))
                    try:
                        future = worker.submit(work, jobs[waiting[0]])
                    except (BrokenExecutor, OSError):  # the latter, from a pool that breaks as it grows
                        shared = None
                        continue
                    running[future] = waiting.popleft(), worker, alone or not shared
                    future.add_done_callback(ended.put)
                future = ended.get()
                n, worker, to_blame = running.pop(future)
                failed = future.cancelled() or future.exception()
                if to_blame and worker is not shared and not failed:
                    idle.append(worker)
                if failed and not to_blame:
                    (waiting if isinstance(failed, BrokenExecutor) else suspects).append(n)
                else:
                    yield n, None if failed else future.result()
        finally:
            for future in running:
                future.cancel()


@contextmanager
def worker_process() -> Iterator[Executor]:
    """A fresh process with one BLAS thread, which ends when this process does."""
    before = {name: os.environ.get(name) for name in ONE_THREAD}
    os.environ.update(ONE_THREAD)  # a worker may import numpy before any code of ours runs in it
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker) as worker:
            if worker.submit(int).exception():
                raise Refusal(
                    "no-workers",
                    "Worker processes cannot start",
                    "in a script, put the call under 'if __name__ == \"__main__\":', or pass an executor",
                )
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
