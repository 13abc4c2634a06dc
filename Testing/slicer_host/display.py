"""A private X display, and a real mouse and keyboard on it."""

import os
import subprocess
from contextlib import contextmanager


@contextmanager
def virtual_display():
    """The environment for a process whose host is to open windows."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            number = server.stdout.readline().strip()
            assert number, "Xvfb did not start"
            yield {
                **os.environ,
                "DISPLAY": f":{number}",
                "SLICER_HOST_PLATFORM": "xcb",
                "LP_NUM_THREADS": "1",
            }
        finally:
            server.terminate()


def xdotool(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True)
