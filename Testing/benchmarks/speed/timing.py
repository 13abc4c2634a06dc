"""Wall time and peak memory of a call or a command."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from ProstateSegmentationLib.cli.quiet import quiet_libraries
from ProstateSegmentationLib.cohort.pool import worker_process

COMMAND = (sys.executable, "-m", "ProstateSegmentationLib.cli.main")
_MOST_RUNS = 15
_BUDGET_S = 0.6
_ONCE_S = 3.0  # anything slower is run once: beside it, imports and caches are nothing


class Timing(NamedTuple):
    """The median of the runs after the first, and the process's peak resident memory where it is known."""

    seconds: float
    megabytes: float | None = None

    def per(self, count):
        return self._replace(seconds=self.seconds / count)


def time_call(call):
    """The timing, and what the call last returned."""
    status = Path("/proc/self/status")
    if status.exists():
        Path("/proc/self/clear_refs").write_text("5")  # Linux's way to restart this process's peak
    seconds, value = _median(call)
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return Timing(seconds, int(peak[1]) / 1024 if peak else None), value


def time_command(arguments, once=False, statuses=(0,)):
    """From the process's start to its end. If it starts others, memory is that of the largest."""

    def run():
        with tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in statuses:
                errors.seek(0)
                raise RuntimeError(f"exit status {process.returncode}: {errors.read().decode()[-300:]}")
        return usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)

    return Timing(*_median(run, once_s=0 if once else _BUDGET_S))


def in_fresh_process(function, *arguments):
    """Call "module.function" of this package, so that nothing inherits another's imports and memory."""
    with worker_process() as pool:
        return pool.submit(_call, function, *arguments).result()


def _call(function, *arguments):
    module, name = function.split(".")
    with quiet_libraries():
        return getattr(import_module(f"{__package__}.{module}"), name)(*arguments)


def _median(call, once_s=_ONCE_S):
    times = []
    while not times or (times[0] < once_s and sum(times[1:]) < _BUDGET_S and len(times) <= _MOST_RUNS):
        value = None  # or two results would be in memory at once
        start = time.perf_counter()
        value = call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:] or times), value
