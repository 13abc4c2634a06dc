"""What the files or the folder that a user has chosen hold: one scan, or two pictures. It touches no node."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from slicer.i18n import tr as _

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.doubts import Refusal

from . import source
from .pair import checkOnePatient
from .source import Reading

_MOST_FILES = 60  # more than one examination's stills


def read(paths: list[Path], model: str | None = None) -> tuple[list[Reading], int]:
    """One reading, or the two of a pair; and among how many stills those were chosen.

    paths: several files, or one folder.
    """
    folder = paths[0] if paths[0].is_dir() else paths[0].parent
    files = _filesIn(folder) if paths[0].is_dir() else paths
    if len(paths) == 2:
        return _twoStills([source.read(path) for path in paths]), 2
    if len(files) == 2 and len(stills := _stills(files)) == 2:
        return _twoStills(stills), 2
    try:
        whole = source.read(folder)
        if paths == [folder] or set(whole.scan.sources) == set(paths):
            return [whole], 0
    except Refusal:
        if paths == [folder] and (len(files) > _MOST_FILES or len(_stills(files)) < 2):
            raise
    stills = _stills(files[:_MOST_FILES])
    checkOnePatient([still.scan.patient_id for still in stills])
    return _clearestPair(stills, model), len(stills)


def _filesIn(folder: Path) -> list[Path]:
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and path.name != "DICOMDIR")
    return sorted(islice(files, _MOST_FILES + 1))


def _stills(files: list[Path]) -> list[Reading]:
    readings = []
    for file in files:
        with suppress(Refusal):  # a report, or a viewer's own file
            readings.append(source.read(file))
    return [reading for reading in readings if reading.scan.kind == "image"]


def _twoStills(readings: list[Reading]) -> list[Reading]:
    for reading in readings:
        if reading.scan.kind != "image":
            cause = _("{name} is not a single picture").format(name=reading.path.name)
            raise Refusal("not-a-picture", cause, _("choose one scan, or an axial and a sagittal still"))
    checkOnePatient([reading.scan.patient_id for reading in readings])
    return readings


def _clearestPair(stills: list[Reading], model: str | None) -> list[Reading]:
    """Of each plane, the largest section that raises no doubt: that one passes through the middle."""
    found = []
    for still in stills:
        with suppress(Refusal):
            if not still.unscaled and not (result := psl.segment(still.scan, model=model)).doubts:
                found.append((result.area_mm2 or 0.0, result.plane, still))
    largest = {plane: still for _area, plane, still in sorted(found, key=lambda each: each[0])}
    if len(largest) < 2:
        cause = _("Among these files there is no clear pair of an axial and a sagittal picture with a scale")
        raise Refusal("no-pair", cause, _("choose the two yourself, with Load file"))
    return [largest["axial"], largest["sagittal"]]
