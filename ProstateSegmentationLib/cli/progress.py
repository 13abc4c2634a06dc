"""Showing how far a long command has got."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_WIDTH = 24
_LOG_STEPS = 10


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """A bar in a terminal, gone when the work ends; in a log, a line on stdout for each tenth.

    Either way, stderr is left holding nothing but a refusal.
    """
    start, logged = time.monotonic(), 0
    terminal = sys.stderr.isatty()
    columns = shutil.get_terminal_size().columns - 1

    def show(share: float, task: str) -> None:
        nonlocal logged
        filled = round(share * _WIDTH)
        line = f"[{'#' * filled:-<{_WIDTH}}] {share:4.0%}  {task}"
        elapsed = time.monotonic() - start
        if elapsed > 5 and 0.05 < share < 1:
            minutes, seconds = divmod(round(elapsed * (1 - share) / share), 60)
            line += f", about {minutes}:{seconds:02d} left"
        if terminal:
            print(f"\r{line:<{columns}.{columns}}", end="", file=sys.stderr, flush=True)
        elif int(share * _LOG_STEPS) > logged:
            logged = int(share * _LOG_STEPS)
            print(line, flush=True)

    try:
        yield show
    finally:
        if terminal:
            print(f"\r{'':{columns}}\r", end="", file=sys.stderr, flush=True)
