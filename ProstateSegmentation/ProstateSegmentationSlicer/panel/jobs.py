"""Library calls beside the window, with progress and Cancel.

Slicer holds Python's lock while it idles, so a thread advances only while the main one waits for it. A timer
does that waiting in slices short enough for the window to stay alive.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

import qt

from ProstateSegmentationLib.cases import Progress

_AT_ONCE_S = 0.15  # a job this short ends within the click that began it
_SLICE_S = 0.02
_PROGRESS_AFTER_S = 0.5  # sooner, the bar would flicker at each refit


class _Cancelled(Exception):
    pass


class Task(threading.Thread):
    def __init__(
        self, task: str, work: Callable[[Progress], Any], done: Callable[[Any], None], writes: bool
    ) -> None:
        super().__init__(daemon=True)
        self.task, self.work, self.done, self.began = task, work, done, time.monotonic()
        self.share: float | None = None
        self.cancelled, self.writes = False, writes
        self.value = None
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            self.value = self.work(self._progress)
        except Exception as error:  # raised again in the main thread
            self.error = error

    def _progress(self, share: float, task: str) -> None:
        if self.cancelled:
            raise _Cancelled
        self.share, self.task = share, task


class Jobs:
    """One job counts at a time. A cancelled one ends unseen, at its next report or by itself."""

    def __init__(self, ui: Any, guarded: Callable[[Callable[[], None]], Callable[[], None]]) -> None:
        self.ui = ui
        self._jobs: list[Task] = []
        self._finish = guarded(self._deliver)
        self._timer = qt.QTimer()
        self._timer.connect("timeout()", self._advance)

    @property
    def busy(self) -> bool:
        return any(not job.cancelled for job in self._jobs)

    @property
    def due(self) -> bool:
        """Whether a job has ended, and is about to be delivered."""
        return self.busy and not self._jobs[-1].is_alive()

    @property
    def running(self) -> bool:
        """Also while a cancelled job comes to its end."""
        return bool(self._jobs)

    def start(
        self, task: str, work: Callable[[Progress], Any], done: Callable[[Any], None], writes: bool = False
    ) -> Task:
        """``work`` must touch no node. ``done`` gets its value, in the main thread.

        A job that ``writes`` files is never abandoned, so that its failure is never missed.
        """
        self.cancel()
        job = Task(task, work, done, writes)
        self._jobs.append(job)
        job.start()
        job.join(_AT_ONCE_S)
        self._timer.start(0)
        return job

    def cancel(self) -> None:
        for job in self._jobs:
            job.cancelled = not job.writes
        self.ui.progressRow.visible = False

    def stop(self) -> None:
        """Slicer may be about to quit, so a file that is being written is finished first."""
        self.cancel()
        self._timer.stop()
        for job in self._jobs:
            if job.writes:
                job.join()

    def _advance(self) -> None:
        if not self.running:
            self._timer.stop()
            return
        job = self._jobs[-1]
        job.join(_SLICE_S)
        if job.is_alive():
            self._showProgress(job)
        elif job.cancelled:
            self._jobs.pop()
        else:
            self._finish()

    def _deliver(self) -> None:
        job = self._jobs.pop()
        self.ui.progressRow.visible = False
        if job.error:
            raise job.error
        job.done(job.value)

    def _showProgress(self, job: Task) -> None:
        if job.cancelled or time.monotonic() - job.began < _PROGRESS_AFTER_S:
            return
        self.ui.taskLabel.text = job.task
        self.ui.cancelButton.enabled = not job.writes
        self.ui.progressBar.maximum = 0 if job.share is None else 100
        self.ui.progressBar.value = round(100 * (job.share or 0))
        self.ui.progressRow.visible = True
