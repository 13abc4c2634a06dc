"""Between volume nodes and the library's scans."""

import hashlib
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData

from ProstateSegmentationLib.arrays import Array
from ProstateSegmentationLib.doubts import WRONG_AXES, Doubt, Refusal, Remedy
from ProstateSegmentationLib.io.intake import scan_from_array
from ProstateSegmentationLib.io.scale import scale_refusal
from ProstateSegmentationLib.scan import Region, Scan

from .case import SceneCase
from .geometry import FLIP, Node, Placement, axesOf, gridOf, vtkMatrix

_FINGERPRINT_SAMPLES = 20_000  # speckle makes any two frames differ nearly everywhere
_SETTLED_BY_A_SCALE = ("scale-from-file", "unused-step")
_HASHED = "sha256:"


def voxelsOf(volume: Node) -> Array:
    """A view (k, j, i, channels) of the node's own memory."""
    image = volume.GetImageData()
    scalars = image.GetPointData().GetScalars() if image else None
    if not scalars or not scalars.GetNumberOfTuples():
        raise Refusal(
            "no-image", _("The volume has no image yet"), _("load one, or wait for the stream's first frame")
        )
    return vtk_to_numpy(scalars).reshape(*image.GetDimensions()[::-1], -1)


def isFlat(volume: Node) -> bool:
    image = volume.GetImageData()
    return bool(image) and min(image.GetDimensions()) == 1


def imageFingerprint(volume: Node) -> int:
    """Tells cheaply whether the node still holds the image that was segmented."""
    if not volume.GetImageData() or not volume.GetImageData().GetPointData().GetScalars():
        return 0
    values = voxelsOf(volume).ravel()
    stride = values.size // _FINGERPRINT_SAMPLES + 1
    while math.gcd(stride, values.size) > 1:  # or every sample might lie in one black column
        stride += 1
    return zlib.crc32(values[::stride].tobytes())


def twinsOf(volume: Node) -> list[Node]:
    """The other nodes that hold the same pixels: it is a clone of one, or was made from its array."""

    def shape(node: Node) -> object:
        return node.GetImageData() and node.GetImageData().GetDimensions()

    image, nodes = imageFingerprint(volume), slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
    alike = [node for node in nodes if node is not volume and shape(node) == shape(volume)]
    return [node for node in alike if image and imageFingerprint(node) == image]


def acquisitionOf(volume: Node) -> int:
    """The same for all frames of a recording. Any other new image in the node may be another patient's."""
    image = imageFingerprint(volume)
    if not frameCount(volume):
        return image
    sequence = browserOf(volume)[1]
    recorded = image == imageFingerprint(sequence.GetNthDataNode(shownNumber(volume)))
    return imageFingerprint(sequence.GetNthDataNode(0)) if recorded else image


def indexToOwn(volume: Node) -> Array:
    return Placement.of(volume).localToOwn @ gridOf(volume)


def stepsMm(volume: Node) -> Array:
    """The true size of a voxel along i, j and k."""
    return np.linalg.norm(indexToOwn(volume)[:3, :3], axis=0)


def browserOf(proxy: Node) -> tuple[Node, Node]:
    """The browser that plays through this node, and the sequence that it plays; or two Nones."""
    for browser in slicer.util.getNodesByClass("vtkMRMLSequenceBrowserNode"):
        if proxy and browser.IsProxyNodeID(proxy.GetID()):
            return browser, browser.GetSequenceNode(proxy)
    return None, None


def itemsOf(proxy: Node) -> list[Node]:
    """The nodes of the sequence behind this one, if there is any."""
    sequence = browserOf(proxy)[1]
    return [sequence.GetNthDataNode(n) for n in range(sequence.GetNumberOfDataNodes())] if sequence else []


def frameCount(proxy: Node) -> int:
    sequence = browserOf(proxy)[1]
    return sequence.GetNumberOfDataNodes() if sequence else 0


def shownNumber(proxy: Node) -> int:
    """Which item of the sequence behind this node its browser is at."""
    browser, sequence = browserOf(proxy)
    moment = browser.GetMasterSequenceNode().GetNthIndexValue(max(browser.GetSelectedItemNumber(), 0))
    return max(sequence.GetItemNumberFromIndexValue(moment, False), 0)


def lacksScale(case: SceneCase) -> bool:
    """Whether the volume still has the stand-in for a scale that its file does not give."""
    return bool(case.unscaled) and np.allclose(stepsMm(case.volume), case.unscaled["steps"], rtol=1e-4)


def checkUsable(case: SceneCase) -> None:
    """Refuse what the source file has shown to be wrong, unless the user has mended it since."""
    if isinstance(case.misread, str):  # in format 1, a sentence with its remedy
        raise misread(case.misread.partition(": ")[0]).refusal()
    if case.misread:
        raise Refusal(*case.misread)
    if lacksScale(case):
        cause = case.unscaled["cause"]
        raise Refusal("no-step", cause, Remedy.SLICE_STEP) if lacksOnlyStep(case) else scale_refusal(cause)


def lacksOnlyStep(case: SceneCase) -> bool:
    return lacksScale(case) and case.unscaled.get("onlyStep", False)


def misread(cause: str) -> Doubt:
    """For a node that is not what its file holds."""
    return Doubt("misread", cause, _("load its file again here"))


def notesOf(case: SceneCase) -> tuple[Doubt, ...]:
    """What reading the volume had to decide."""
    return tuple(doubtOfSentence(note) if isinstance(note, str) else Doubt(*note) for note in case.notes)


def doubtOfSentence(sentence: str) -> Doubt:
    """Scenes of format 1 hold sentences, whose remedy may be an option of the command."""
    if "--spacing" in sentence:
        return Doubt("doubtful-scale", sentence.rpartition(": ")[0], Remedy.SPACING)
    if sentence.startswith("The probe does not seem to lie behind"):
        return WRONG_AXES
    if "--orientation" in sentence:
        cause = "The probe is not where the file says, so the scan was turned"
        return Doubt("turned", cause, Remedy.ORIENTATION)
    return Doubt("note", sentence.removesuffix("."))


def setNotes(case: SceneCase, notes: Sequence[Doubt]) -> None:
    case.notes = [astuple(note) for note in notes]


def setScaleNotes(case: SceneCase, notes: Sequence[Doubt] = ()) -> None:
    """Replace the notes about the scale. Others, such as of a series that is incomplete, stay."""
    others = [note for note in notesOf(case) if note.remedy not in (Remedy.SPACING, Remedy.SLICE_STEP)]
    setNotes(case, [*(note for note in others if note.code not in _SETTLED_BY_A_SCALE), *notes])


def patientHash(patientId: str | None) -> str | None:
    """What a scene keeps in place of a PatientID."""
    if not patientId or patientId.startswith(_HASHED):
        return patientId or None
    return _HASHED + hashlib.sha256(patientId.encode()).hexdigest()


def scanOf(case: SceneCase, frame: Node = None) -> Scan:
    """The case's volume, or one item of its sequence, in the own frame. It shares the node's pixels."""
    return scanMaker(case, frame)()


def scanMaker(case: SceneCase, frame: Node = None) -> Callable[[], Scan]:
    """``scanOf`` for later: what is left, such as turning colour into grey, touches no node."""
    checkUsable(case)
    frame = frame or case.volume
    voxels, toOwn = voxelsOf(frame), Placement.of(case.volume).localToOwn @ gridOf(frame)
    if len(voxels) > 1 and isFlat(frame):
        raise misread(_("This single frame is stored on its side")).refusal()
    steps = np.linalg.norm(toOwn[:3, : 2 if len(voxels) == 1 else 3], axis=0)
    stated = case.statedSteps is not None and np.allclose(steps, case.statedSteps[: len(steps)], rtol=1e-4)
    spacing = steps if stated else None
    stepMm = steps[2] if len(steps) == 3 and np.isclose(steps[2], case.stored("statedStep") or 0) else None
    unchanged = case.sourced is not None and case.sourced == acquisitionOf(case.volume)
    known: dict[str, Any] = {
        "to_patient": None if case.patientAxes is None else case.patientAxes @ axesOf(toOwn).T,
        "patient_id": case.stored("patientHash") if unchanged else None,
        "sources": tuple(map(Path, case.sources)) if unchanged else (),
        "regions": tuple(Region(range(*x), range(*y), toOwn @ toGrid) for x, y, toGrid in case.regions),
        "file_axes": None if case.fileAxes is None else tuple(case.fileAxes),
    }
    notes = notesOf(case)

    def make() -> Scan:
        scan = scan_from_array(voxels, toOwn, colour=True, spacing=spacing, slice_step_mm=stepMm)
        return replace(scan, notes=tuple(dict.fromkeys([*notes, *scan.notes])), **known)

    return make


def remember(case: SceneCase, scan: Scan) -> None:
    """Keep what a scan knows and a volume node cannot hold."""
    case.sources, case.fileAxes = list(map(str, scan.sources)), scan.file_axes
    case.store("patientHash", patientHash(scan.patient_id))
    case.store("statedStep", float(scan.spacing_mm[2]) if scan.step_stated else None)
    setNotes(case, [note for note in scan.notes if note.code != "placeholder-scale"])  # which each use finds
    if scan.to_patient is not None:
        case.patientAxes = scan.to_patient @ axesOf(scan.index_to_lps)
    rememberRegions(case, scan.regions, scan.index_to_lps)
    case.checked, case.sourced = True, acquisitionOf(case.volume)


def rememberRegions(case: SceneCase, regions: Sequence[Region], indexToLps: Array) -> None:
    toGrid = np.linalg.inv(indexToLps)
    case.regions = [
        ((r.columns.start, r.columns.stop), (r.rows.start, r.rows.stop), toGrid @ r.index_to_lps)
        for r in regions
    ]


def addScan(scan: Scan, name: str) -> Node:
    """A volume node of the scan; of a cine, the node through which a new sequence plays."""
    scene = slicer.mrmlScene
    name = scene.GenerateUniqueName(name)
    volume = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", name)
    _fill(volume, scan.pixels[0] if scan.kind == "cine" else scan.pixels, scan)
    volume.CreateDefaultDisplayNodes()
    if scan.kind == "cine":
        sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode", _("{name} frames").format(name=name))
        sequence.SetIndexName("frame")
        sequence.SetIndexUnit("")
        frame = slicer.vtkMRMLScalarVolumeNode()
        for number, pixels in enumerate(scan.pixels):
            _fill(frame, pixels, scan)
            sequence.SetDataNodeAtValue(frame, str(number))
        browser = scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode", _("{name} player").format(name=name))
        browser.AddProxyNode(volume, sequence, False)
        browser.SetSelectedItemNumber(0)
    remember(SceneCase.of(volume), scan)
    return volume


def _fill(volume: Node, pixels: Array, scan: Scan) -> None:
    image = vtkImageData()
    image.SetDimensions(scan.size.tolist())
    kind = np.float32 if pixels.dtype == np.float16 else pixels.dtype.newbyteorder("=")  # as VTK needs
    image.GetPointData().SetScalars(numpy_to_vtk(pixels.astype(kind, copy=False).ravel(), deep=True))
    volume.SetIJKToRASMatrix(vtkMatrix(FLIP @ scan.index_to_lps))
    volume.SetAndObserveImageData(image)
