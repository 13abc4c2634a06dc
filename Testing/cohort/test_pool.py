import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from ProstateSegmentationLib.cohort.pool import run_all

# Workers import what they run, so the jobs are expressions for the built-in eval.
DIES = "__import__('os')._exit(9)"
JOBS = ["1", "2", DIES, "4", "5", "6", "7", DIES, "9"]
EXPECTED = {n: None if job == DIES else int(job) for n, job in enumerate(JOBS)}


def test_a_job_that_kills_its_worker_is_the_only_one_lost():
    assert dict(run_all(eval, JOBS, workers=2)) == EXPECTED


def test_a_worker_may_die_while_another_is_still_starting(monkeypatch):
    start = multiprocessing.context.SpawnProcess.start

    def start_late(process):
        time.sleep(0.3)
        start(process)

    monkeypatch.setattr(multiprocessing.context.SpawnProcess, "start", start_late)
    assert dict(run_all(eval, [DIES, "1", "2"], workers=2)) == {0: None, 1: 1, 2: 2}


def test_a_dying_worker_does_not_interrupt_its_neighbour(tmp_path):
    log = tmp_path / "starts"
    slow = f"open({str(log)!r}, 'a', 1).write('started\\n') and __import__('time').sleep(0.5) or 1"
    assert dict(run_all(eval, [slow, DIES], workers=2)) == {0: 1, 1: None}
    assert log.read_text() == "started\n"


def test_the_rest_go_on_locally_when_the_callers_pool_cannot_grow():
    class Closing(ThreadPoolExecutor):
        def submit(self, work, job):
            if job != "0":
                raise OSError("handle is closed")
            return super().submit(work, job)

    with Closing(1) as pool:
        assert dict(run_all(eval, ["0", "1", "2"], pool)) == {0: 0, 1: 1, 2: 2}


def test_the_rest_go_on_locally_when_the_callers_pool_breaks():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert dict(run_all(eval, JOBS, pool)) == EXPECTED


def test_a_job_that_fails_only_in_company_is_not_blamed():
    attempts = []

    def work(job):
        attempts.append(job)
        if job == "bad" or (job == "neighbour" and attempts.count(job) == 1):
            raise RuntimeError("the worker was lost")
        return job

    with ThreadPoolExecutor(2) as pool:
        assert dict(run_all(work, ["good", "bad", "neighbour"], pool)) == {0: "good", 1: None, 2: "neighbour"}


def test_a_dask_client_is_asked_for_its_executor():
    class Client:
        def get_executor(self, pure):
            assert not pure  # or Dask would answer a second run from its memory of the first
            return pool

    with ThreadPoolExecutor(1) as pool:
        assert dict(run_all(lambda job: os.getpid(), "ab", Client())) == {0: os.getpid(), 1: os.getpid()}


def test_workers_have_one_blas_thread_and_the_caller_keeps_its_own(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "6")
    assert list(run_all(os.getenv, ["OPENBLAS_NUM_THREADS"])) == [(0, "1")]
    assert os.environ["OPENBLAS_NUM_THREADS"] == "6"


def test_an_executor_that_was_shut_down_is_the_callers_error():
    pool = ThreadPoolExecutor(1)
    pool.shutdown()
    with pytest.raises(RuntimeError, match="shutdown"):
        list(run_all(str, [1], pool))
