"""Going through a batch's results, with one case in the scene at a time."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Refusal

from .. import saving
from ..case import SceneCase
from ..geometry import relativeTo
from ..labelmap import readLabelmap
from ..points import pointsNode
from . import views
from .section import PanelSection, remember, setting
from .words import Notice

if TYPE_CHECKING:
    from ProstateSegmentationLib.cohort.review import Opened, Review

_DECISIONS = {"accepted": _("accepted"), "corrected": _("corrected"), "rejected": _("rejected")}


class ReviewSection(PanelSection):
    review: "Review | None" = None
    name: str | None = None  # of the case that was last asked for, even if it could not be opened

    def setup(self) -> None:
        ui = self.ui
        self._opened: Opened | None = None
        self._shown: SceneCase | None = None
        self._saved: Any = None  # the state of its segments that is on disk
        self._leave = lambda: None  # what an unsaved correction has held up
        self.onClick(ui.reviewFolderButton, self._askForFolder)
        self.onClick(ui.acceptButton, partial(self._decide, accept=True))
        self.onClick(ui.rejectButton, partial(self._decide, accept=False))
        self.onClick(
            ui.correctButton, lambda: views.startPlacing(pointsNode(self.case, "boundary"), several=True)
        )
        self.onClick(ui.nextCaseButton, lambda: self._unlessUnsaved(self._next))
        self.onClick(ui.trainReviewedButton, self._train)
        self.panel.connect(ui.reviewCaseBox, "activated(int)", self._onPicked)
        self.offer("unsaved-correction", _("Go on without it"), lambda: self._leave())

    def start(self, folder: str | Path) -> None:
        from ProstateSegmentationLib.cohort.review import Review

        def begin(review: Review) -> None:
            self.review, self.name, self.ui.reviewSection.collapsed = review, None, False
            self.ui.reviewCaseBox.clear()
            for name in review.decisions:
                self.ui.reviewCaseBox.addItem(self._title(name))
            self._open(review.next_case() or next(iter(review.decisions)))

        self.panel.jobs.start(_("Reading the results"), lambda _progress: Review(folder), begin)

    def update(self) -> None:
        ui, review, free = self.ui, self.review, not self.panel.jobs.busy
        ui.reviewControls.visible = review is not None
        if review is None:
            return
        counts = Counter[str](review.decisions.values())
        text = _("{done} of {all} decided: {accepted} accepted, {corrected} corrected, {rejected} rejected.")
        ui.reviewLabel.text = text.format(
            done=counts.total() - counts[""],
            all=counts.total(),
            **{each: counts[each] for each in _DECISIONS},
        )
        ui.reviewCaseBox.currentIndex = list(review.decisions).index(self.name) if self.name else -1
        inView = bool(self._shown and self.panel.case and self._shown.state is self.case.state)
        ui.acceptButton.enabled = ui.correctButton.enabled = free and inView and bool(self.panel.current)
        ui.rejectButton.enabled = free and inView
        ui.acceptButton.text = _("Save correction") if self._unsaved() else _("Accept")
        ui.nextCaseButton.enabled = free and review.next_case(self.name) not in (None, self.name)
        ui.reviewCaseBox.enabled = ui.reviewFolderButton.enabled = free
        usable = counts["accepted"] + counts["corrected"]
        ui.trainReviewedButton.enabled = usable > 0 and not self.panel.training.running

    def _title(self, name: str) -> str:
        assert self.review
        return f"{name} ({_DECISIONS[decision]})" if (decision := self.review.decisions[name]) else name

    def _open(self, name: str) -> None:
        review, self.name = self.review, name
        assert review

        self._clear()  # at once, so that no picture stands under another case's name
        self.panel.jobs.start(_("Loading"), lambda _progress: review.open(name), self._show)

    def _show(self, opened: "Opened") -> None:
        self._shown = SceneCase.of(
            self.panel.outline.showBatchCase(opened.record, opened.scan, opened.result)
        )
        self._opened, self._saved = opened, self._segments()

    def _clear(self) -> None:
        shown, self._shown, self._opened = self._shown, None, None
        if shown and shown.state.GetScene():
            if self.panel.case and self.case.state is shown.state:
                self.panel.image.choose(None)
            _remove(shown)

    def _segments(self) -> Any:
        """Changes with every correction to the case that is under review."""
        node = self._shown.node("segmentation") if self._shown and self._shown.state.GetScene() else None
        if not (node and self._shown and self._shown.volume):
            return []
        labelmaps = (readLabelmap(node, each) for each in node.GetSegmentation().GetSegmentIDs())
        toVolume = relativeTo(node, self._shown.volume)
        return [(each.fingerprint, (toVolume @ each.grid).round(4).tolist()) for each in labelmaps if each]

    def _unsaved(self) -> bool:
        return bool(self._opened) and self._segments() not in ([], self._saved)

    def _unlessUnsaved(self, leave: Any) -> None:
        self._leave = leave
        if self._unsaved():
            cause = _("Your correction of {name} is not saved").format(name=self.name)
            raise Refusal("unsaved-correction", cause, _("press Save correction"))
        leave()

    def _decide(self, accept: bool) -> None:
        review, opened, name = self.review, self._opened, self.name
        if not (review and opened and name) or self.panel.jobs.busy:
            return
        result = saving.snapshot(self.case)[0] if accept and self._unsaved() else None

        def save(_progress: Any) -> str:
            return review.accept(opened, result) if accept else review.reject(opened)

        def saved(_decision: str) -> None:
            self.ui.reviewCaseBox.setItemText(list(review.decisions).index(name), self._title(name))
            if review is self.review and not self._next():
                self._clear()
                self.name, self.panel.notice = None, Notice(_("Every case has been decided."), calm=True)

        self.panel.stopPlacing()
        self.panel.jobs.start(_("Saving the decision"), save, saved, writes=True)

    def _next(self) -> str | None:
        if name := self.review.next_case(self.name) if self.review else None:
            self._open(name)
        return name

    def _onPicked(self) -> None:
        assert self.review
        self._unlessUnsaved(
            partial(self._open, list(self.review.decisions)[self.ui.reviewCaseBox.currentIndex])
        )

    def _train(self) -> None:
        assert self.review
        self.panel.training.train(self.review.results.folder, self.review.method())

    def _askForFolder(self) -> None:
        title = _("A batch's results folder")
        if folder := qt.QFileDialog.getExistingDirectory(self.panel.form, title, setting("results") or ""):
            remember("results", folder)
            self._unlessUnsaved(partial(self.start, folder))


def _remove(case: SceneCase) -> None:
    """Every node of the case, and its folder in the hierarchy, so that the scene does not grow."""
    scene, state = slicer.mrmlScene, case.state
    tree = scene.GetSubjectHierarchyNode()
    roles = map(state.GetNthNodeReferenceRole, range(state.GetNumberOfNodeReferenceRoles()))
    nodes = case.nodes(*(role for role in roles if role != "parent"))
    folders = {tree.GetItemParent(item) for item in map(tree.GetItemByDataNode, nodes) if item}
    for node in [*nodes, state]:
        parts = [node.GetStorageNode()] if node.IsA("vtkMRMLStorableNode") else []
        if node.IsA("vtkMRMLDisplayableNode"):
            parts += map(node.GetNthDisplayNode, range(node.GetNumberOfDisplayNodes()))
        for each in filter(None, [node, *parts]):
            if each.GetScene():
                scene.RemoveNode(each)
    for folder in folders - {tree.GetSceneItemID()}:
        if not tree.GetNumberOfItemChildren(folder):
            tree.RemoveItem(folder)
