"""Follow, and whole sequences."""

from typing import Any

from slicer.i18n import tr as _

import ProstateSegmentationLib as psl

from .. import edits, scans
from ..attachment import currentRecord, isStale
from ..cine import Following, SequenceFit, doubtfulFrames
from ..fit import SceneFit
from ..points import readPoints
from .models import optionsOf
from .section import PanelSection
from .words import Notice, noticeOf

_FRAMES_NAMED = 8


class CineSection(PanelSection):
    _lastImage: int | None = None  # the fingerprint of the frame that was last taken up
    _following: Following | None = None
    _offered = False  # whether the section has been opened for this image

    def setup(self) -> None:
        self.onClick(self.ui.followCheck, self._onFollow)
        self.onClick(self.ui.sequenceButton, self._segmentSequence)
        self.onClick(self.ui.asCineButton, lambda: self.panel.image.reload(cine=True))
        self.onClick(self.ui.sampleCineButton, lambda: self.panel.image.loadSample("cine"))

    def caseChanged(self) -> None:
        self._offered = False
        self.stopFollowing()

    def jobCancelled(self) -> None:
        self.stopFollowing()

    def stopFollowing(self) -> None:
        self.ui.followCheck.checked = self.panel.following = False
        self.restart()

    def restart(self) -> None:
        """The next frame starts from the centre point, with the options as they are then."""
        self._following = None

    def keepUp(self) -> None:
        """Segment the frame that the node holds now, however many have passed since the last."""
        case = self.case
        if not self.panel.following or self.panel.jobs.busy:  # a job's end brings another look
            return
        image = scans.imageFingerprint(case.volume)
        if image in (0, self._lastImage) or currentRecord(case):  # it may have been corrected
            return
        self._lastImage = image
        if self._following is None:
            self._following = Following(case, readPoints(case).center, optionsOf(self.case))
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

    def _show(self, following: Following, fit: SceneFit, result: psl.Result) -> None:
        self.panel.dropNotice("click")
        if kept := fit.makeRoom():
            self.panel.notice = noticeOf(kept, calm=True)
        following.show(fit, result)
        self.panel.gland.adoptPoints()
        self.panel.resultChanged()

    def update(self) -> None:
        case = self.panel.case
        self.ui.followCheck.enabled = bool(case)
        self.ui.sequenceButton.enabled = plays = bool(case and scans.frameCount(case.volume) > 1)
        self.ui.asCineButton.enabled = bool(case and case.sources and not scans.isFlat(case.volume))
        if case and not self._offered and (plays or isStale(case)):
            self._offered, self.ui.cineSection.collapsed = True, False

    def _onFollow(self) -> None:
        self.panel.following = self.ui.followCheck.checked
        self.restart()
        self._lastImage = None
        self.panel.stopPlacing()

    def _segmentSequence(self) -> None:
        self.stopFollowing()
        self.panel.stopPlacing()
        fit = SequenceFit(self.case, readPoints(self.case), optionsOf(self.case))
        self.panel.jobs.start(_("Segmenting"), fit.run, lambda found: self._showSequence(fit, found))

    def _showSequence(self, fit: SequenceFit, found: Any) -> None:
        lines = [_("All {count} frames are segmented.").format(count=len(found))]
        lines += map(str, edits.makeRoomForSequence(self.case))
        if doubtful := doubtfulFrames(fit.show(found)):
            numbers = [*map(str, doubtful[:_FRAMES_NAMED]), *["…"] * (len(doubtful) > _FRAMES_NAMED)]
            text = _("{count} have a warning. Counted from 0: {numbers}")
            lines.append(text.format(count=len(doubtful), numbers=", ".join(numbers)))
        self.case.pointsFor = None  # the frame shown has a new record to take its points from
        self.panel.notice = Notice("\n".join(lines), calm=not doubtful)
