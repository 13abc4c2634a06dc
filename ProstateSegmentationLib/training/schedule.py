"""How long every network learns, how it adapts to a site, and the loop that teaches it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..cases import Progress
from ..learning.network import Network
from ..learning.optimizer import LossGradient, Optimizer

Batch = tuple[Array, LossGradient]
"""A network's inputs, and what gives the gradient of their loss."""

_FULL_PATIENTS = 400  # fewer are learned by heart sooner, and so for less long
_USUAL_SITE_PATIENTS = 5  # more are adapted to for longer
_ADAPTING_RATE = 1e-3  # gently: a site has few patients
_BUNDLED_WORTH = 2.0  # as many site patients as this move the weights half way from the bundled ones
_REHEARSAL_WORTH = 3.0  # as many site patients as this are drawn as often as simulated ones


@dataclass(frozen=True)
class Schedule:
    """One network's training: its steps, its highest learning rate, and the share of the change to keep.

    Adapting keeps only part of the change, which holds what a site's patients have in common and little of
    their quirks.
    """

    steps: int
    rate: float
    kept: float = 1.0

    def optimizer(self, start: Network) -> Optimizer:
        return Optimizer(start, self.steps, self.rate)

    def run(self, progress: Progress, task: str) -> Iterator[int]:
        """Counts the steps, and reports each hundredth of them."""
        for step in range(self.steps):
            if step % max(self.steps // 100, 1) == 0:
                progress(step / self.steps, task)
            yield step

    def finish(self, start: Network, optimizer: Optimizer) -> Network:
        """The trained network, in half precision."""
        pairs = zip(start.parameters, optimizer.network.parameters, strict=True)
        return start.with_parameters([old + self.kept * (new - old) for old, new in pairs], np.float16)

    def teach(
        self, start: Network, batch: Callable[[], Batch], means: Array, progress: Progress, task: str
    ) -> Network:
        """Train a network on a fresh batch at each step. ``means`` are its vertices' neighbourhoods."""
        optimizer = self.optimizer(start)
        for _ in self.run(progress, task):
            optimizer.step(*batch(), means)
        return self.finish(start, optimizer)


@dataclass(frozen=True)
class Course:
    """What a training run has to learn from, which sets every network's schedule."""

    patients: int
    adapting: bool  # from the bundled model, rather than from scratch
    effort: float = 1.0

    def schedule(self, full: Schedule, adapting_steps: int) -> Schedule:
        """For a network whose bundled weights took ``full``, and a usual site so many steps more."""
        if not self.adapting:
            return replace(full, steps=self.count(full.steps * min(self.patients / _FULL_PATIENTS, 1) ** 0.5))
        steps = self.count(adapting_steps * max(self.patients / _USUAL_SITE_PATIENTS, 1) ** 0.5)
        return Schedule(steps, _ADAPTING_RATE, self.patients / (self.patients + _BUNDLED_WORTH))

    @property
    def rehearsal(self) -> float:
        """Simulated scans drawn for each of the site's, so that adapting forgets no other kind of gland."""
        return _REHEARSAL_WORTH / self.patients if self.adapting else 0.0

    def count(self, usual: float, least: int = 2) -> int:
        """So many steps or samples, scaled by the effort."""
        return max(round(usual * self.effort), least)


def part(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    """For a task that takes that stretch of the whole."""
    return lambda share, task: progress(start + share * (end - start), prefix + task)
