"""The command in a process of its own, where what C++ prints and what gets imported can be seen."""

import subprocess
import sys

_MAIN = "import sys; from ProstateSegmentationLib.cli.main import main; sys.exit(main())"


def run_python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def run_command(*arguments, **options):
    return run_python(_MAIN, *arguments, **options)
