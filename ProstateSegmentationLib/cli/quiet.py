"""Keeping the libraries' chatter out of the command's output."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Let through only what Python code prints: no warnings, no logging, nothing from ITK's or VTK's C++."""
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        stack.enter_context(_python_only("stdout", 1))
        stack.enter_context(_python_only("stderr", 2))
        yield


@contextmanager
def _python_only(name: str, descriptor: int) -> Iterator[None]:
    """Point the descriptor at nothing, and the Python stream at where the descriptor went."""
    stream = getattr(sys, name)
    stream.flush()
    kept = os.dup(descriptor)
    with open(kept, "w", buffering=1, encoding=stream.encoding, errors="backslashreplace") as direct:
        with open(os.devnull, "wb") as nothing:
            os.dup2(nothing.fileno(), descriptor)
        if stream is getattr(sys, f"__{name}__"):  # any other was put there by our caller
            setattr(sys, name, direct)
        try:
            yield
        finally:
            setattr(sys, name, stream)
            os.dup2(kept, descriptor)
