"""Files behind volume nodes. Slicer's own readers take any spacing on trust, and time for space."""

from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np
import slicer
from slicer.i18n import tr as _

from ProstateSegmentationLib.arrays import Array, Point
from ProstateSegmentationLib.doubts import Doubt, Refusal, Remedy
from ProstateSegmentationLib.io.intake import scan_from_raster
from ProstateSegmentationLib.io.itk_file import quiet_itk
from ProstateSegmentationLib.io.raster import Raster, ending_of
from ProstateSegmentationLib.io.read import SCAN_ENDINGS, read_raster
from ProstateSegmentationLib.scan import Scan

from . import scans
from .calibration import setSteps
from .case import SceneCase
from .geometry import Node, Placement

_STAND_IN_EXTENT_MM = 100.0  # one that the library takes, so that an image without a scale can be read
_FAULTS = ("two-patients", "corrupt", "missing-slices", "changing-scale", "not-parallel")  # that Slicer loads
_INHERITED = (
    "notes", "regions", "unscaled", "misread", "statedSteps", "statedStep", "patientHash", "sources",
    "sourced", "fileAxes", "patientAxes",
)  # fmt: skip


@dataclass(frozen=True)
class SeriesOf:
    """The DICOM series that a file belongs to, whatever else its folder holds."""

    file: Path


Source = str | Path | SeriesOf


@dataclass(frozen=True)
class Reading:
    """A file's scan. Reading touches no node, so it can run beside the window.

    unscaled: why the scale is unknown, if it is; the scan then has a stand-in, only to be looked at.
    stated: whether the pixel size is the user's.
    naiveSteps: the spacing that ITK, and so Slicer, takes from the header.
    """

    path: Path
    scan: Scan
    unscaled: Doubt | None = None
    kindKnown: bool = True
    stated: bool = False
    naiveSteps: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        return self.path.name[: len(self.path.name) - len(ending_of(self.path, SCAN_ENDINGS) or "")]


def read(
    source: Source, spacing: Point | None = None, cine: bool = False, sliceStepMm: float | None = None
) -> Reading:
    """As ``read_scan``, but a file without a scale is read too, so that a line can be drawn on it."""
    path, raster = rasterOf(source)
    raster = replace(raster, kind="cine") if cine else raster
    try:
        scan = scan_from_raster(raster, spacing, None, sliceStepMm)
        return Reading(path, scan, stated=spacing is not None)
    except Refusal as refusal:
        doubt = refusal.doubt
        if doubt.code not in ("no-scale", "no-step") or spacing is not None or sliceStepMm is not None:
            raise
    if doubt.code == "no-step" and raster.kind is None:  # each frame can be measured meanwhile
        scan = scan_from_raster(replace(raster, kind="cine", notes=(*raster.notes, doubt)), None, None)
        return Reading(path, scan, kindKnown=False)
    if doubt.code == "no-step":
        stepMm = _STAND_IN_EXTENT_MM / len(raster.array)
        return Reading(path, replace(scan_from_raster(raster, None, None, stepMm), step_stated=False), doubt)
    scan = replace(scan_from_raster(raster, _standInSteps(raster), None), step_stated=False)
    return Reading(path, scan, doubt, raster.kind is not None)


def rasterOf(source: Source) -> tuple[Path, Raster]:
    """The file or the series' folder, and what it holds."""
    if isinstance(source, SeriesOf):
        from ProstateSegmentationLib.io.dicom_header import read_header

        folder = source.file.parent
        return folder, read_raster(folder, read_header(source.file).get("SeriesInstanceUID"))
    path = Path(source)
    raster = read_raster(path)
    if len(raster.array) == 1 and ending_of(path, SCAN_ENDINGS) in (None, ".dcm") and path.is_file():
        from ProstateSegmentationLib.io.dicom_folder import slices_with

        if count := slices_with(path):
            cause = _("This is one slice of a series of {count}, so it has no volume").format(count=count)
            note = Doubt("one-of-series", cause, _("load the whole series"))
            raster = replace(raster, notes=(*raster.notes, note))
    return path, raster


def _standInSteps(raster: Raster) -> Array:
    counts = np.array(raster.array.shape[2::-1])
    solid = raster.kind == "volume" and counts[2] > 1
    steps = np.linalg.norm(raster.index_to_lps[:3, : 3 if solid else 2], axis=0)
    extents = steps * counts[: len(steps)]
    return steps * _STAND_IN_EXTENT_MM / np.sort(extents)[-2]


def addReading(reading: Reading) -> Node:
    volume = scans.addScan(reading.scan, reading.name)
    case, steps = SceneCase.of(volume), scans.stepsMm(volume)
    case.statedSteps = steps if reading.stated else None
    if reading.unscaled:  # 1 mm is doubted in a cropped or saved copy too
        steps = steps[: 2 if scans.isFlat(volume) else 3]
        setSteps(case, np.append(steps[:2], 1) if reading.unscaled.code == "no-step" else steps / steps.min())
        _noteScale(case, reading.unscaled)
    return volume


def _noteScale(case: SceneCase, doubt: Doubt) -> None:
    steps = scans.stepsMm(case.volume)
    case.unscaled = {"cause": doubt.cause, "steps": steps, "onlyStep": doubt.code == "no-step"}


def sourcePath(case: SceneCase) -> Path | SeriesOf | None:
    """The file or the DICOM series that the volume came from, or its original did, if it is still there."""
    files = _filesOf(case.volume) or next(filter(None, map(_filesOf, scans.twinsOf(case.volume))), [])
    if not files:
        return None
    series = len(set(files)) > 1 and ending_of(files[0], (*SCAN_ENDINGS, ".hdr.gz")) in (None, ".dcm")
    return SeriesOf(files[0]) if series else files[0]


def seriesOf(case: SceneCase) -> SeriesOf:
    """The series of which the case is one slice."""
    source = sourcePath(case)
    if source is None:
        raise Refusal("no-file", _("The image's file has been moved"), _("find its folder with Load DICOM"))
    return source if isinstance(source, SeriesOf) else SeriesOf(source)


def _caseOf(volume: Node) -> SceneCase | None:
    return next((case for case in SceneCase.all() if case.volume is volume), None)


def _filesOf(volume: Node) -> list[Path]:
    files = list(case.sources) if (case := _caseOf(volume)) else []
    if not files and (uids := volume.GetAttribute("DICOM.instanceUIDs")):
        database = getattr(slicer, "dicomDatabase", None)  # absent until the DICOM module has started
        files = [database.fileForInstance(uid) for uid in uids.split()] if database else []
    if not files and (storage := (scans.browserOf(volume)[1] or volume).GetStorageNode()):
        files = [storage.GetFileName(), *map(storage.GetNthFileName, range(storage.GetNumberOfFileNames()))]
    return list(map(Path, files)) if files and files[0] and Path(files[0]).is_file() else []


def readSource(source: Source | None) -> Reading | Doubt | None:
    """A doubt where the files are faulty. None where there are none, or only Slicer reads their format."""
    if source is None:
        return None
    try:
        reading = read(source)
    except Refusal as refusal:
        return refusal.doubt if refusal.doubt.code in _FAULTS else None
    with quiet_itk() as sitk:
        header = sitk.ImageFileReader()
        header.SetFileName(str(reading.scan.sources[0]))
        try:
            header.ReadImageInformation()
        except RuntimeError:
            return reading
    return replace(reading, naiveSteps=header.GetSpacing()[: 2 if reading.path.is_dir() else 3])


def check(case: SceneCase) -> None:
    """Check a node that Slicer loaded against its file, once."""
    if not case.checked:
        compare(case, readSource(sourcePath(case)))


def compare(case: SceneCase, reading: Reading | Doubt | None) -> None:
    """Give the node what its file really says, or mark why it cannot be used."""
    case.checked = True
    volume = case.volume
    if not volume.GetImageData() or (not _filesOf(volume) and _inherit(case)) or reading is None:
        return
    if isinstance(reading, Doubt):
        case.misread = astuple(reading) if reading.code == "two-patients" else None
        scans.setNotes(case, [reading])
        return
    scan, shape, frames = reading.scan, scans.voxelsOf(volume).shape[:3], scans.frameCount(volume)
    fault = None
    if scan.kind == "cine" and shape == scan.pixels.shape and reading.kindKnown:
        fault = scans.misread(_("Slicer loaded this cine as a volume, with time for depth"))
    elif scan.kind == "volume" and (frames, *shape) == (len(scan.pixels), 1, *scan.pixels.shape[1:]):
        fault = scans.misread(_("Slicer loaded this volume as a sequence of frames"))
    elif scan.kind == "cine" and shape == scan.pixels.shape and not reading.unscaled:
        scans.remember(case, replace(scan, notes=()))  # stacked at a step that is Slicer's own guess
        _noteScale(case, next(note for note in scan.notes if note.code == "no-step"))
    elif shape in (tuple(scan.size[::-1]), scan.pixels.shape):
        scans.remember(case, scan)
        _compareScale(case, reading)
        if frames:  # Slicer's DICOM module makes a sequence of each slice, whatever the user chose
            fault = next((note for note in scan.notes if note.code == "one-of-series"), None)
    elif reading.unscaled:  # cropped, or stacked from pictures, and no better calibrated for that
        _compareScale(case, reading)
    case.misread = fault and astuple(fault)


def _inherit(case: SceneCase) -> bool:
    """A copy at its original's scale is doubted and refused as that is."""
    for original in filter(None, map(_caseOf, scans.twinsOf(case.volume))):
        if original.checked and np.allclose(scans.stepsMm(original.volume), scans.stepsMm(case.volume)):
            for name in _INHERITED:
                case.state.SetParameter(name, original.state.GetParameter(name))
            return True
    return False


def _compareScale(case: SceneCase, reading: Reading) -> None:
    volume, count = case.volume, 2 if scans.isFlat(case.volume) else 3
    shown, true = np.array(volume.GetSpacing()[:count]), reading.scan.spacing_mm[:count]
    naive = reading.naiveSteps[:count]
    # Slicer's DICOM module leaves a frame that it cannot calibrate at 1 mm. To a sequence it may give the
    # pixel size of another picture of the series.
    guessed = np.allclose(shown, 1) or (
        volume.GetAttribute("DICOM.instanceUIDs") and scans.frameCount(volume)
    )
    asLoaded = guessed or (naive and np.allclose(shown[: len(naive)], naive, rtol=1e-4))
    sizes = {"scene": _steps(shown), "file": _steps(true)}
    if Placement.of(volume).scales:  # a calibration, as live set-ups have
        scans.setScaleNotes(case)
    elif reading.unscaled:
        if asLoaded:
            _noteScale(case, reading.unscaled)
    elif np.allclose(shown, true, rtol=2e-3):
        pass
    elif asLoaded:
        setSteps(case, true)
        cause = _("Slicer had read the pixel size as {scene} mm. It is now {file} mm, as the file says")
        scans.setNotes(case, [*scans.notesOf(case), Doubt("scale-from-file", cause.format(**sizes))])
    else:
        cause = _("The scene's pixel size of {scene} mm was used, though the file says {file} mm")
        scans.setScaleNotes(case, [Doubt("two-scales", cause.format(**sizes), Remedy.SPACING)])


def _steps(stepsMm: Array) -> str:
    return " x ".join(f"{step:.3g}" for step in stepsMm)
