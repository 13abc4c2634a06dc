"""Files behind volume nodes. Slicer's own readers take any spacing on trust, and time for space."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import slicer
from slicer.i18n import tr as _

from ProstateSegmentationLib.arrays import Array, Point
from ProstateSegmentationLib.doubts import Doubt, Refusal, Remedy
from ProstateSegmentationLib.io.intake import scan_from_raster
from ProstateSegmentationLib.io.itk_file import quiet_itk
from ProstateSegmentationLib.io.raster import Raster, ending_of
from ProstateSegmentationLib.io.read import SCAN_ENDINGS, read_raster, read_scan
from ProstateSegmentationLib.scan import Scan

from . import scans
from .calibration import setSteps
from .case import SceneCase
from .geometry import Node, Placement

_STAND_IN_EXTENT_MM = 100.0  # one that the library takes, so that an image without a scale can be read


@dataclass(frozen=True)
class Reading:
    """A file's scan. Reading touches no node, so it can run beside the window.

    unscaled: why the scale is unknown, if it is; the scan then has a stand-in, only to be looked at.
    stated: whether the scale is the user's.
    naiveSteps: the spacing that ITK, and so Slicer, takes from the header.
    """

    path: Path
    scan: Scan
    unscaled: str | None = None
    kindKnown: bool = True
    stated: bool = False
    naiveSteps: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        return self.path.name[: len(self.path.name) - len(ending_of(self.path, SCAN_ENDINGS) or "")]


def read(path: str | Path, spacing: Point | None = None, cine: bool = False) -> Reading:
    """As ``read_scan``, but a file without a scale is read too, so that a line can be drawn on it."""
    path = Path(path)
    try:
        return Reading(path, read_scan(path, spacing, cine=cine), stated=spacing is not None)
    except Refusal as refusal:
        if refusal.doubt.code not in ("no-scale", "no-step") or spacing is not None:
            raise
        raster = replace(read_raster(path), kind="cine") if cine else read_raster(path)
        scan = scan_from_raster(raster, _standInSteps(raster), None)
        return Reading(path, scan, refusal.doubt.cause, raster.kind is not None)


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
    if reading.unscaled:  # 1 mm is refused in a cropped, cloned or saved copy too
        steps = steps[: 2 if scans.isFlat(volume) else 3]
        setSteps(case, steps / steps.min())
        _noteScale(case, reading)
    return volume


def _noteScale(case: SceneCase, reading: Reading) -> None:
    steps = scans.stepsMm(case.volume)
    case.unscaled = {"cause": reading.unscaled, "steps": steps, "kindKnown": reading.kindKnown}


def sourcePath(case: SceneCase) -> Path | None:
    """The file, or the folder of the DICOM series, that the volume came from, if it is still there."""
    volume = case.volume
    files = list(case.sources)
    if not files and (uids := volume.GetAttribute("DICOM.instanceUIDs")):
        database = getattr(slicer, "dicomDatabase", None)  # absent until the DICOM module has started
        files = [database.fileForInstance(uid) for uid in uids.split()] if database else []
    if not files and (storage := (scans.browserOf(volume)[1] or volume).GetStorageNode()):
        files = [storage.GetFileName(), *map(storage.GetNthFileName, range(storage.GetNumberOfFileNames()))]
    if not files or not files[0] or not Path(files[0]).is_file():
        return None
    first = Path(files[0])
    series = len(set(files)) > 1 and ending_of(first, SCAN_ENDINGS) in (None, ".dcm")
    return first.parent if series else first


def readSource(path: Path | None) -> Reading | None:
    """None where there is nothing to check against: no file, or a format that only Slicer reads."""
    if path is None:
        return None
    try:
        reading = read(path)
        with quiet_itk() as sitk:
            header = sitk.ImageFileReader()
            header.SetFileName(str(reading.scan.sources[0]))
            header.ReadImageInformation()
    except (Refusal, RuntimeError):
        return None
    return replace(reading, naiveSteps=header.GetSpacing()[: 2 if path.is_dir() else 3])


def check(case: SceneCase) -> None:
    """Check a node that Slicer loaded against its file, once."""
    if not case.checked:
        compare(case, readSource(sourcePath(case)))


def compare(case: SceneCase, reading: Reading | None) -> None:
    """Give the node what its file really says, or mark why it cannot be used."""
    case.checked = True
    volume = case.volume
    if reading is None or not volume.GetImageData():
        return
    scan, shape, frames = reading.scan, scans.voxelsOf(volume).shape[:3], scans.frameCount(volume)
    if scan.kind == "cine" and shape == scan.pixels.shape and reading.kindKnown:
        case.misread = _("Slicer loaded this cine as a volume, with time for depth")
    elif scan.kind == "volume" and (frames, *shape) == (len(scan.pixels), 1, *scan.pixels.shape[1:]):
        case.misread = _("Slicer loaded this volume as a sequence of frames")
    elif shape in (tuple(scan.size[::-1]), scan.pixels.shape):
        scans.remember(case, scan)
        _compareScale(case, reading)
    elif reading.unscaled:  # cropped, or stacked from pictures, and no better calibrated for that
        _compareScale(case, reading)


def _compareScale(case: SceneCase, reading: Reading) -> None:
    volume, count = case.volume, 2 if scans.isFlat(case.volume) else 3
    shown, true = np.array(volume.GetSpacing()[:count]), reading.scan.spacing_mm[:count]
    naive = reading.naiveSteps[:count]
    # Slicer's DICOM module leaves a frame that it cannot calibrate at 1 mm.
    asLoaded = np.allclose(shown[: len(naive)], naive, rtol=1e-4) or np.allclose(shown, 1)
    sizes = {"scene": _steps(shown), "file": _steps(true)}
    if Placement.of(volume).scales:  # a calibration, as live set-ups have
        case.notes = []
    elif reading.unscaled:
        if asLoaded:
            _noteScale(case, reading)
    elif np.allclose(shown, true, rtol=2e-3):
        pass
    elif asLoaded:
        setSteps(case, true)
        cause = _("Slicer had read the pixel size as {scene} mm. It is now {file} mm, as the file says")
        scans.setNotes(case, [*scans.notesOf(case), Doubt("scale-from-file", cause.format(**sizes))])
    else:
        cause = _("The scene's pixel size of {scene} mm was used, though the file says {file} mm")
        scans.setNotes(case, [Doubt("two-scales", cause.format(**sizes), Remedy.SPACING)])


def _steps(stepsMm: Array) -> str:
    return " x ".join(f"{step:.3g}" for step in stepsMm)
