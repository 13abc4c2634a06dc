"""A folder tree of a planning system's exports: DICOM series, each with the structure set drawn on it."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from pydicom import Dataset

from ..doubts import Doubt, Refusal
from ..io.rtstruct_label import identifiers, read_structure_set, references
from .case import Listing, stem
from .record import PRIVATE

_NO_SCANS = ("SEG", "RTDOSE", "RTIMAGE", "SR", "REG")


@dataclass
class _Series:
    first: Path
    header: Dataset
    images: set[str] = field(default_factory=set)
    structure_sets: list[tuple[tuple[bool, str, str], Path]] = field(default_factory=list)


def read_exports(folder: Path) -> list[Listing]:
    """A case for each series, of the patient that its PatientID names; none without any structure set.

    Where some with a structure set are ultrasound, the others, such as a CT after the implant, are left out.
    """
    series: dict[str, _Series] = {}
    structure_sets: dict[str, Path] = {}
    for path in _files(folder):
        header = identifiers(path)
        modality, instance = header.get("Modality"), str(header.get("SOPInstanceUID") or path)
        if modality == "RTSTRUCT":
            structure_sets.setdefault(instance, path)
        elif "Rows" in header and "SeriesInstanceUID" in header and modality not in _NO_SCANS:
            series.setdefault(header.SeriesInstanceUID, _Series(path, header)).images.add(instance)
    by_image = {image: each for each in series.values() for image in each.images}
    strays = []
    for path in structure_sets.values():
        try:
            _attach(path, series, by_image)
        except Refusal as refusal:
            strays.append(
                Listing(
                    "_".join([*path.relative_to(folder).parent.parts, stem(path)]), problems=(refusal.doubt,)
                )
            )
    if not structure_sets:
        return []
    scans = [each for each in series.values() if each.header.get("Modality") == "US"]
    scans = scans if any(each.structure_sets for each in scans) else list(series.values())
    return [_listing(*named, folder) for named in zip(scans, _names(scans, folder), strict=True)] + strays


def _files(folder: Path) -> list[Path]:
    """Less what is hidden, and a batch's results: our own outlines are no labels until they are reviewed."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and not os.path.isdir(Path(parent, name, PRIVATE))
        )
        found += [Path(parent, name) for name in sorted(names) if name[0] != "."]
    return found


def _attach(path: Path, series: dict[str, _Series], by_image: dict[str, _Series]) -> None:
    dataset = read_structure_set(path)
    uids, images, frames = references(dataset)
    owners = [series[uid] for uid in sorted(uids) if uid in series]
    owners = owners or [by_image[uid] for uid in sorted(images) if uid in by_image][:1]
    if not uids and not images:
        owners = [each for each in series.values() if each.header.get("FrameOfReferenceUID") in frames]
    if len(owners) > 1:
        owners = [each for each in owners if each.header.get("Modality") == "US"]
    if len(owners) != 1:
        raise Refusal(
            "other-series",
            f"The structure set {path.name} belongs to no one series that is here",
            "export its images too, or remove it",
        )
    made = (str(dataset.get(name) or "") for name in ("StructureSetDate", "StructureSetTime"))
    owners[0].structure_sets.append(
        ((dataset.get("ApprovalStatus") == "APPROVED", next(made), next(made)), path)
    )


def _listing(series: _Series, name: str, folder: Path) -> Listing:
    """Of several structure sets, the approved one counts, or else the newest."""
    best = max((rank for rank, _ in series.structure_sets), default=(False, "", ""))
    labels = tuple(path for rank, path in series.structure_sets if rank == best)
    names = " and ".join(path.name for path in labels)
    which = "newest approved" if best[0] else "newest"
    cause = f"Of its {len(series.structure_sets)} structure sets the {which}, {names}, is used"
    return Listing(
        name,
        patient=str(series.header.get("PatientID") or "").strip()
        or series.first.relative_to(folder).parts[0],
        image=series.first if len(series.images) == 1 else series.first.parent,
        labels=labels,
        label_notes=(Doubt("several-labels", cause),) if len(labels) < len(series.structure_sets) else (),
        series_uid=series.header.SeriesInstanceUID,
    )


def _names(scans: list[_Series], folder: Path) -> list[str]:
    """As much of each one's path as tells it from the others, and then the end of its UID."""
    paths = [
        (
            *(each.first.parent.relative_to(folder).parts or [folder.name]),
            each.header.SeriesInstanceUID[-8:].strip("."),
        )
        for each in scans
    ]
    uses = Counter(path[:n] for path in paths for n in range(1, len(path) + 1))
    return [
        "_".join(next((path[:n] for n in range(1, len(path)) if uses[path[:n]] == 1), path)) for path in paths
    ]
