"""Training in a process of its own, so that Slicer stays usable and Cancel is immediate."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

import ProstateSegmentationLib as psl

# Slicer's Python knows nothing of a module's folder until it is told.
_COMMAND = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); "
    "from ProstateSegmentationLib.cli.main import main; sys.exit(main())"
)
_REFUSED = 2


def ensurePackages(preset: str | None) -> None:
    """Adapting the default models needs only what Slicer has. For more, Slicer asks the user first."""
    if preset != "paper":
        return
    import slicer.packaging

    try:
        slicer.packaging.pip_ensure(["scikit-learn>=1.5"], requester="ProstateSegmentation")
    except (RuntimeError, subprocess.CalledProcessError) as error:
        raise psl.Refusal(
            "no-package",
            _("Training the published method needs scikit-learn"),
            _("allow it to be installed, or train a recommended model, which needs nothing"),
        ) from error


class Training:
    """A running ``prostate-seg train``. ``poll`` updates ``share`` and ``task``, and never waits."""

    def __init__(self, folder: Path, method: str, preset: str | None, arguments: Sequence[str] = ()) -> None:
        now = datetime.now()
        self.method, self.share, self.task = method, 0.0, _("Starting")
        self.modelPath = folder / "models" / f"{method}-{now:%Y%m%d-%H%M%S}.npz"
        self._scratch = tempfile.TemporaryDirectory(prefix="prostate-training-", ignore_cleanup_errors=True)
        self._events, self._errors = (Path(self._scratch.name, name) for name in ("events", "errors"))
        command = [sys.executable, "-c", _COMMAND, str(Path(psl.__file__).parents[1]), "train", str(folder)]
        command += ["-o", str(self.modelPath), "--method", method, "--preset", preset or "default"]
        command += ["--name", f"Site model {now:%Y-%m-%d %H:%M}", "--cross-validate", "--json", *arguments]
        # Files and not pipes: a pipe that nobody reads while Slicer is busy would stop the training.
        with self._events.open("wb") as events, self._errors.open("wb") as errors:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=events,
                stderr=errors,
                env={**os.environ, "PYTHONIOENCODING": "utf-8"},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    def poll(self) -> dict[str, Any] | None:
        """None while it runs, then the command's last event: the model, its card and its scores."""
        status = self.process.poll()
        *lines, _unfinished = self._events.read_text("utf-8", errors="replace").split("\n")
        events = [json.loads(line) for line in lines if line.startswith('{"')]
        if progress := [event for event in events if event["event"] == "progress"]:
            self.share, self.task = progress[-1]["share"], progress[-1]["task"]
        if status is None:
            return None
        if status == 0:
            return events[-1]
        errors = self._errors.read_text("utf-8", errors="replace").strip()
        if events and events[-1]["event"] == "refused":
            raise psl.Refusal(*(events[-1][field] for field in ("code", "cause", "remedy")))
        if status == _REFUSED and errors:  # of its arguments
            raise psl.Refusal("usage", errors.splitlines()[-1].removesuffix("."))
        raise RuntimeError(f"Training ended with status {status}\n{errors}")

    def wait(self) -> dict[str, Any] | None:
        self.process.wait()
        return self.poll()

    def cancel(self) -> None:
        """End the whole process tree: Slicer's Python is a launcher, and the work is done by its child."""
        if self.process.poll() is not None:
            return
        if sys.platform == "win32":
            command = ["taskkill", "/T", "/F", "/PID", str(self.process.pid)]
            subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
        else:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
