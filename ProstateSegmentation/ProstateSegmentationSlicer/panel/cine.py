"""Follow, and whole sequences."""

from typing import Any

from slicer.i18n import tr as _

import ProstateSegmentationLib as psl

from .. import scans
from ..cine import Following, SequenceFit, doubtfulFrames
from ..fit import Fit
from ..points import readPoints
from .section import Section
from .words import Notice

_FRAMES_NAMED = 8


class CineSection(Section):
    _lastImage: int | None = None  # the fingerprint of the frame that was last taken up
    _following: Following | None = None

    def setup(self) -> None:
        self.onClick(self.ui.followCheck, self._onFollow)
        self.onClick(self.ui.sequenceButton, self._segmentSequence)
        self.onClick(self.ui.sampleCineButton, lambda: self.panel.image.loadSample("cine"))

    def caseChanged(self) -> None:
        self.stopFollowing()

    def stopFollowing(self) -> None:
        self.ui.followCheck.checked = False
        self.restart()

    def restart(self) -> None:
        """The next frame starts from the centre point, with the options as they are then."""
        self._following = None

    def keepUp(self) -> None:
        """Segment the frame that the node holds now, however many have passed since the last."""
        case = self.case
        if not self.ui.followCheck.checked or self.panel.jobs.busy:  # a job's end brings another look
            return
        image = scans.imageFingerprint(case.volume)
        if image in (0, self._lastImage):
            return
        self._lastImage = image
        if self._following is None:
            self._following = Following(case, readPoints(case).center, self.panel.image.options())
        following = self._following
        try:
            fit = following.gather(detached=True)
        except psl.Refusal:
            self.stopFollowing()
            raise
        if fit.scan.kind == "image":  # quicker than a change of thread
            self._show(following, fit, following.run(fit))
        else:
            self.panel.jobs.start(
                _("Segmenting"),
                lambda _p: following.run(fit),
                lambda result: self._show(following, fit, result),
            )

    def _show(self, following: Following, fit: Fit, result: psl.Result) -> None:
        if self.panel.notice and self.panel.notice.remedy == "click":
            self.panel.notice = None
        self.panel.announceKept()
        following.show(fit, result)
        self.panel.gland.adoptPoints()
        self.panel.resultChanged()

    def update(self) -> None:
        case = self.panel.case
        self.ui.followCheck.enabled = bool(case)
        self.ui.sequenceButton.enabled = bool(case) and scans.browserOf(self.case.volume)[0] is not None

    def _onFollow(self) -> None:
        self.restart()
        self._lastImage = scans.imageFingerprint(self.case.volume) if self.panel.measured else None
        self.panel.stopPlacing()

    def _segmentSequence(self) -> None:
        self.stopFollowing()
        self.panel.stopPlacing()
        fit = SequenceFit(self.case, readPoints(self.case).center, self.panel.image.options())
        self.panel.jobs.start(_("Segmenting"), fit.run, lambda found: self._showSequence(fit, found))

    def _showSequence(self, fit: SequenceFit, found: Any) -> None:
        doubtful = doubtfulFrames(fit.show(found))
        text = _("All {count} frames are segmented.").format(count=len(found))
        if doubtful:
            numbers = ", ".join(map(str, doubtful[:_FRAMES_NAMED])) + (
                "…" if len(doubtful) > _FRAMES_NAMED else ""
            )
            text += " " + _("{count} have a warning. Counted from 0: {numbers}").format(
                count=len(doubtful), numbers=numbers
            )
        self.panel.notice = Notice(text, calm=not doubtful)
