"""Running jobs on an executor so that none, however it ends, takes the others with it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from ..messages import Refusal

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

    A dying worker fails its innocent neighbours too, so a job is blamed only when it fails alone. If
    ``executor`` cannot survive that, or is None, local processes do the rest.
    """
    workers = min(workers or min(_cores(), _MOST_WORKERS), len(jobs))
    waiting, suspects = dict(enumerate(jobs)), 0
    while waiting:
        with ExitStack() as stack:
            pool = executor or stack.enter_context(local_pool(workers))
            broken = False
            while waiting and not broken:
                alone = suspects > 0
                suspects -= alone
                futures, failed = {}, 0
                try:
                    for n in [min(waiting)] if alone else list(waiting):
                        futures[pool.submit(work, waiting[n])] = n
                except BrokenExecutor:
                    broken = True
                try:
                    for future in as_completed(futures):
                        error = future.exception()
                        broken |= isinstance(error, BrokenExecutor)
                        failed += error is not None
                        if error is None or alone:
                            del waiting[futures[future]]
                            yield futures[future], None if error else future.result()
                finally:
                    for future in futures:
                        future.cancel()
                if not alone:
                    # A broken pool fails everything, but jobs start in order, so only the first had begun.
                    suspects = min(failed, workers) if broken else failed
        executor = None


@contextmanager
def local_pool(workers: int) -> Iterator[Executor]:
    """Fresh processes with one BLAS thread each, which end when this process does."""
    before = {name: os.environ.get(name) for name in ONE_THREAD}
    os.environ.update(ONE_THREAD)  # a worker may import numpy before any code of ours runs in it
    try:
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker) as pool:
            if pool.submit(int).exception():
                raise Refusal(
                    "Worker processes cannot start: in a script, put the call under "
                    "'if __name__ == \"__main__\":', or pass an executor."
                )
            yield pool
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
