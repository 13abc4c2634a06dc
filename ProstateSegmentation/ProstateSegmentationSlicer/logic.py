"""The module's logic: what the panel does, one call at a time, for the Python console and other modules."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import Array, Point
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.doubts import Remedy
from ProstateSegmentationLib.planning import URETHRA_MM

from . import calibration, edits, outlines, outputs, planning, saving, scans, source, training
from .attachment import setScanValue, stickToVolume
from .case import Options, SceneCase
from .cine import Following, SequenceFit
from .fit import Correction, SceneFit
from .geometry import Node, gridOf, worldToIjk
from .labelmap import Labelmap
from .measurements import Measurements
from .outputs import Current, Outputs
from .points import Points, placedPositions, recordedPoints, writePoints
from .record import Given, rangeShares

_SAMPLE_SEED = 100_000  # a patient that the bundled models were not trained on


class ProstateSegmentationLogic(ScriptedLoadableModuleLogic):
    """Positions are world RAS in mm, or a markups node. Input that cannot be used raises ``psl.Refusal``."""

    _lastFit: SceneFit | None = None

    def load(
        self,
        path: str | Path,
        spacing: Point | None = None,
        orientation: str | None = None,
        *,
        cine: bool = False,
        sliceStepMm: float | None = None,
    ) -> Node:
        """Read a file or a DICOM folder with ``psl.read_scan``. A cine becomes a sequence."""
        scan = psl.read_scan(path, spacing, orientation, cine=cine, slice_step_mm=sliceStepMm)
        return source.addReading(source.Reading(Path(path), scan, stated=spacing is not None))

    def addScan(self, scan: psl.Scan, name: str = "Scan") -> Node:
        """Put a scan of the library's into the scene."""
        return scans.addScan(scan, name)

    def loadSample(self, kind: str = "volume") -> Node:
        """Simulate a "volume", an "image" or a "cine". Nothing is downloaded."""
        return self.addScan(sample(kind).scan, _("Simulated sample"))

    def segment(
        self,
        volumeNode: Node,
        centerRAS: Any = None,
        method: str | None = None,
        *,
        boundaryRAS: Any = None,
        model: str | Path | None = None,
        preset: str | None = None,
        stack: bool = False,
        plane: str | None = None,
    ) -> Outputs:
        """Segment as ``psl.segment`` does, and give the segmentation node, the model node and the result.

        A volume keeps its nodes from one call to the next. The user's edits, and work on an earlier image in
        the node, are first set aside in a hidden node, which a warning names.
        """
        case = SceneCase.of(volumeNode)
        points = Points(_centerIjk(volumeNode, centerRAS), _ijk(volumeNode, boundaryRAS))
        options = _options(method, model, preset, stack, plane)
        fit = self._lastFit = SceneFit(case, points, options, previous=self._lastFit)
        return _carryOut(fit)

    def correct(self, volumeNode: Node, boundaryRAS: Any) -> Outputs:
        """Make the outline as it now is, fitted, painted or given, pass through these points."""
        case = SceneCase.of(volumeNode)
        if not (current := Current.of(case)):
            raise psl.Refusal("not-segmented", _("This image has not been segmented"), Remedy.CLICK)
        points = Points.of(current.record.centerIjk, _ijk(volumeNode, boundaryRAS))
        if given := current.given():
            return _carryOut(Correction(current, given, points))
        self._lastFit = SceneFit(case, points, case.options, previous=self._lastFit)
        return _carryOut(self._lastFit)

    def showResult(self, volumeNode: Node, result: psl.Result) -> Outputs:
        """Make any result on the volume's grid, in any frame, its outline. Boundary points then act on it.

        Edits that it would replace are set aside, as ``segment`` does.
        """
        case = _checkedCase(volumeNode)
        stickToVolume(case)
        result, image = outputs.inOwnFrame(case, result), scans.imageFingerprint(volumeNode)
        kept = edits.makeRoom(case, image)
        given = Given(Labelmap.cut(result.mask, gridOf(volumeNode)), rangeShares(result))
        shown = outputs.show(case, result, image, given)
        _finish(case)
        return shown.noting(kept)

    def openOutline(self, volumeNode: Node, outline: Node | str | Path, gland: str = "") -> Outputs:
        """Make a label file, a segmentation or a label map the volume's outline.

        gland: the segments or label values that make it up, where that is not clear.
        """
        case = SceneCase.of(volumeNode)
        result = outlines.opener(case, outline, gland)()
        shown = self.showResult(volumeNode, result)
        outlines.addStructures(case, result)
        return shown

    def follow(
        self,
        volumeNode: Node,
        centerRAS: Any = None,
        *,
        model: str | Path | None = None,
        preset: str | None = None,
    ) -> Following:
        """An object whose ``step()`` segments the node's newest frame, starting from the last result."""
        center = _centerIjk(volumeNode, centerRAS)
        return Following(SceneCase.of(volumeNode), center, _options(None, model, preset))

    def segmentSequence(
        self,
        volumeNode: Node,
        centerRAS: Any = None,
        *,
        model: str | Path | None = None,
        preset: str | None = None,
    ) -> Node:
        """Segment every frame behind a sequence's proxy node, into a sequence that plays along with it."""
        points = Points.of(_centerIjk(volumeNode, centerRAS))
        fit = SequenceFit(SceneCase.of(volumeNode), points, _options(None, model, preset))
        return fit.show(fit.run())

    def measure(self, volumeNode: Node) -> Measurements | None:
        """The figures of the segment as it is now. Its surface, diameters and table are updated too."""
        current = Current.of(SceneCase.of(volumeNode))
        return Measurements.of(current.boxed) if current else None

    def setPsa(self, volumeNode: Node, ngPerMl: float | None) -> None:
        """The serum PSA for the PSA density of the scan that is now in the node."""
        if ngPerMl is not None and not 0 <= ngPerMl < np.inf:
            raise psl.Refusal("bad-psa", _("That is not a PSA"), _("give a number in ng/mL"))
        setScanValue(SceneCase.of(volumeNode), "psa", None if ngPerMl is None else float(ngPerMl))

    def setLabel(self, volumeNode: Node, label: str) -> None:
        """What a report calls the scan that is now in the node. No name is taken from the scan itself."""
        setScanValue(SceneCase.of(volumeNode), "label", label.strip())

    def setScale(self, volumeNode: Node, spacingMm: Point) -> None:
        """Set the true pixel size along i, j and, in a volume, k."""
        calibration.setScale(_checkedCase(volumeNode), spacingMm)

    def setScaleFromLine(self, volumeNode: Node, endsRAS: Any, lengthMm: float) -> None:
        """Set the scale from two points, or a line node, whose true distance is known."""
        ends = _ijk(volumeNode, endsRAS)
        calibration.setScaleFromLine(_checkedCase(volumeNode), ends, lengthMm)

    def setOrientation(self, volumeNode: Node, code: str | None) -> None:
        """Say in which of the patient's directions i, j and k run, such as "LPS". None trusts the header."""
        calibration.setOrientation(_checkedCase(volumeNode), code)

    def setMargin(self, volumeNode: Node, mm: float | None, posteriorMm: float | None = None) -> None:
        """Keep a target volume that far round the gland, or with None no longer."""
        planning.setMargin(SceneCase.of(volumeNode), mm, posteriorMm)

    def setUrethra(self, volumeNode: Node, pointsRAS: Any, diameterMm: float = URETHRA_MM) -> None:
        """Keep a urethra of that width through the points."""
        planning.setUrethra(SceneCase.of(volumeNode), _ijk(volumeNode, pointsRAS), diameterMm)

    def export(self, volumeNode: Node, *paths: str | Path) -> list[str]:
        """Write the result, edits included, in the format of each path's ending and the file's own frame.

        It gives notes on the files, such as what a format had to leave out.
        """
        return list(map(str, saving.writer(SceneCase.of(volumeNode))(*paths)))

    def addToTrainingSet(self, volumeNode: Node, folder: str | Path, patient: str | None = None) -> str:
        """Store the image and its segment, and give the case's name. A DICOM source tells the patient."""
        return saving.addLabelled(folder, saving.labelledScan(SceneCase.of(volumeNode)), patient)

    def train(
        self, folder: str | Path, method: str = "deformable", preset: str | None = None, *arguments: str
    ) -> training.Training:
        """Start adapting the bundled model to a training set. ``arguments`` go to ``prostate-seg train``."""
        training.ensurePackages(preset)
        return training.Training(Path(folder).absolute(), method, preset, arguments)


def sample(kind: str) -> LabelledScan:
    """A simulated scan with its true gland."""
    from ProstateSegmentationLib import simulation

    if kind == "volume":
        return simulation.simulate_volume(
            _SAMPLE_SEED, geometry="side-fire", spacing_mm=(0.6,) * 3, clear=True
        )
    if kind == "image":
        return simulation.simulate_frame(_SAMPLE_SEED, geometry="side-fire", pixel_mm=0.25, clear=True)
    if kind == "cine":
        levels = 0.5 * np.sin(np.linspace(0, 2 * np.pi, 24, endpoint=False))
        return simulation.simulate_cine(_SAMPLE_SEED, levels, geometry="side-fire", pixel_mm=0.3, clear=True)
    raise psl.Refusal("unknown-sample", _("There is no such sample"), _("choose volume, image or cine"))


def _carryOut(fit: SceneFit | Correction) -> Outputs:
    result = fit.run()
    kept = fit.makeRoom()
    shown = fit.show(result)
    _finish(fit.case)
    return shown.noting(kept)


def _finish(case: SceneCase) -> None:
    """Move the points to where the result has them, and fill the table."""
    Current.of(case)
    writePoints(case, recordedPoints(case))


def _checkedCase(volume: Node) -> SceneCase:
    """Checked first, so that the file never overrules what the user says."""
    case = SceneCase.of(volume)
    source.check(case)
    return case


def _options(
    method: str | None,
    model: str | Path | None,
    preset: str | None,
    stack: bool = False,
    plane: str | None = None,
) -> Options:
    return Options(method, None if model is None else str(model), preset, stack, plane)


def _centerIjk(volume: Node, centerRAS: Any) -> Array:
    single = centerRAS is not None and not isinstance(centerRAS, slicer.vtkMRMLMarkupsNode)
    return _ijk(volume, [centerRAS] if single else centerRAS)[-1:]


def _ijk(volume: Node, positions: Sequence[Point] | Node | None) -> Array:
    SceneCase.of(volume)  # refuses what is no image
    if isinstance(positions, slicer.vtkMRMLMarkupsNode):
        markups, world = positions, np.zeros(placedPositions(positions).shape)
        for local, target in zip(placedPositions(markups), world, strict=True):
            markups.TransformPointToWorld(local, target)
        return worldToIjk(volume, world)
    try:
        world = np.array(
            [[float(value) for value in point] for point in ([] if positions is None else positions)]
        )
    except (TypeError, ValueError):
        world = np.full((1, 1), np.nan)
    if len(world) and (world.shape[1:] != (3,) or not np.isfinite(world).all()):
        raise psl.Refusal(
            "bad-point", _("That is not a position: three numbers, world RAS in mm"), Remedy.CLICK
        )
    return worldToIjk(volume, world)
