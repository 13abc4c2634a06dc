"""From CASES, a table or a folder, to cases that are known to be usable."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import scipy

from ..arrays import Array, Point
from ..cases import Case, LabelledScan, Progress, single_slice
from ..doubts import PLAIN_WORDS, Doubt, Refusal, Remedy, Words
from ..io.orientation import to_patient_of
from ..io.scale import checked_spacing, checked_step
from ..measure import volume_ml
from ..pipeline.request import checked_point
from . import training_set
from .case import Listing, folded
from .labels import is_mask
from .layouts import patient_in_name, read_folder
from .record import USABLE
from .results import Results
from .table import read_table

_SMALLEST_ML = 3.0  # a lesion, the urethra or a landmark, saved in place of the gland
_ACCEPTED = Doubt("accepted", "An accepted outline is a model's own, so any score on it flatters that model")
_MOST_NAMED = 5
_FROM_FILES = ("labels", "gland", "patient", "series_uid")


def list_cases(
    path: str | Path,
    method: str | None = None,
    *,
    spacing: Point | None = None,
    orientation: str | None = None,
    slice_step_mm: float | None = None,
    gland: str = "",
) -> list[Listing]:
    """What a table or a folder lists, without reading any scan. A batch's folder lists its reviewed cases.

    method: a training set may hold both 2D and 3D cases, and gives those that suit this.
    spacing, orientation, slice_step_mm, gland: for each case that does not have its own.
    """
    _check_options(spacing, orientation, slice_step_mm)
    path = Path(path).absolute()
    if training_set.is_training_set(path):
        listings = training_set.listings(path, method)
    elif not (listings := _reviewed(path)):
        listings = _in_folder(path) if path.is_dir() else read_table(path)
        listings = [
            replace(
                each,
                spacing_mm=each.spacing_mm or (None if spacing is None else tuple(map(float, spacing))),
                orientation=each.orientation or orientation,
                slice_step_mm=each.slice_step_mm
                or (None if len(each.spacing_mm or ()) == 3 else slice_step_mm),
                gland=each.gland or gland,
            )
            for each in listings
        ]
    if not listings:
        raise Refusal(
            "no-cases",
            f"There are no cases in {path}",
            "give a CSV with a row for each, or a folder with images/ and labels/",
        )
    uses = Counter(folded(each.name) for each in listings)
    twice = Doubt(
        "name-twice", "Another case has the same name", "rename one, or give each a name in a 'case' column"
    )
    return [
        replace(each, problems=(*each.problems, twice)) if uses[folded(each.name)] > 1 else each
        for each in listings
    ]


def read_cases(path: str | Path, method: str | None = None) -> list[Case]:
    """The checked cases of a table or a folder."""
    return check_cases(list_cases(path, method), method)


def check_cases(
    listings: Sequence[Listing],
    method: str | None = None,
    *,
    progress: Progress = lambda share, task: None,
    note: Callable[[str], None] = lambda sentence: None,
    words: Words = PLAIN_WORDS,
) -> list[Case]:
    """Open every pair of scan and label, one at a time, and refuse once with all that is wrong.

    method: also check that this method can use each case.
    note: told what reading had to decide, such as how scans were grouped into patients.
    words: the caller's own for the remedies.
    """
    bare = [each.name for each in listings if each.series_uid and not each.labels]
    if 0 < len(bare) < len(listings):
        note(f"[{_some(bare)}] No structure set belongs to this series, so it is left out.")
        listings = [each for each in listings if each.labels or not each.series_uid]
    some_patient = any(each.patient for each in listings)
    problems, fingerprints, cases = [], [], []
    noted: dict[str, list[str]] = {}
    for n, listing in enumerate(listings):
        progress(n / len(listings), "Checking the cases")
        found = []
        try:
            labelled = _usable(listing, method)
            load = partial(_load, listing, labelled.scan.to_patient)
            cases.append(
                Case(
                    listing.name,
                    "",
                    load,
                    listing.center_lps,
                    labelled.scan.kind,
                    _ACCEPTED in listing.label_notes,
                )
            )
            for doubt in (*labelled.scan.notes, *listing.label_notes):
                noted.setdefault(doubt.worded(words), []).append(listing.name)
            fingerprints.append(training_set.fingerprint(labelled.scan.pixels))
        except Refusal as refusal:
            found.append(refusal.doubt.worded(words))
            found += [
                f"There is no label file {label} either."
                for label in listing.labels
                if not label.exists() and str(label) not in found[0]
            ]
        if some_patient and not listing.patient and listing.image:
            found.append("Its patient is not given, though others are: fill it in.")
        if found:
            problems.append(f"[{listing.name}] {' '.join(found)}")
    if problems:
        raise Refusal(
            "bad-cases", f"{len(problems)} of {len(listings)} cases cannot be used. {' '.join(problems)[:-1]}"
        )
    for sentence, names in noted.items():
        note(f"[{_some(names)}] {sentence}")
    patients = _patients(listings, fingerprints)
    if not some_patient and len(listings) > 1:
        note(
            f"No patients are given, so the {len(listings)} scans count as {len(set(patients))} patients, "
            "going by their names. If a patient has several scans, say so in a 'patient' column."
        )
    return [replace(case, patient=patient) for case, patient in zip(cases, patients, strict=True)]


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _check_options(spacing: Point | None, orientation: str | None, slice_step_mm: float | None) -> None:
    if spacing is not None:
        checked_spacing(spacing)
    if slice_step_mm is not None:
        checked_step(slice_step_mm)
    if orientation is not None:
        to_patient_of(orientation, np.eye(4), (0, 1, 2), flat=len(orientation.strip()) == 2)


def _reviewed(folder: Path) -> list[Listing]:
    """Of a batch's folder, the cases that were accepted or corrected. None if it also holds their scans."""
    listings, finished = [], 0
    for record in Results(folder).records():
        case = record.labelled(folder)
        if case.image is None or case.image.is_relative_to(folder):
            return []
        finished += 1
        if record.decision in USABLE:
            listings.append(
                replace(
                    case, center_lps=None, label_notes=(_ACCEPTED,) if record.decision == "accepted" else ()
                )
            )
    if finished and not listings:
        raise Refusal(
            "not-reviewed", f"No case in {folder} has been accepted or corrected", "review the batch first"
        )
    return listings


def _in_folder(folder: Path) -> list[Listing]:
    """The files decide which cases there are; a cases.csv among them adds what it knows of each."""
    table = folder / "cases.csv"
    rows = read_table(table) if table.is_file() else []
    listings = read_folder(folder)
    row_of = {row.image.resolve(): row for row in rows if row.image}
    matches = [row_of.get(each.image.resolve()) if each.image else None for each in listings]
    if rows and not any(matches):
        return rows
    return [
        replace(row, **{name: getattr(row, name) or getattr(each, name) for name in _FROM_FILES})
        if row
        else each
        for each, row in zip(listings, matches, strict=True)
    ]


def _usable(listing: Listing, method: str | None) -> LabelledScan:
    """The case with a volume's true axes settled, as they would be for segmenting it, or a refusal."""
    labelled = listing.load()
    scan = labelled.scan
    if is_mask(scan.pixels):
        raise Refusal(
            "blank", "Its image is blank or is a label, with hardly any grey levels", "check the pair"
        )
    if listing.center_lps is not None:
        checked_point(scan, listing.center_lps, "centre")
    if method == "deformable" and scan.kind != "volume":
        raise Refusal(
            "needs-volume", f"The 3D method needs a volume, not this 2D {scan.kind}", Remedy.METHOD_2D
        )
    if method == "deformable" and single_slice(labelled):
        raise Refusal("one-slice", "Its label covers one slice only", Remedy.METHOD_2D)
    size_ml = volume_ml(labelled.mask, scan.index_to_lps)
    if scan.kind == "volume" and size_ml < _SMALLEST_ML and not single_slice(labelled):
        raise Refusal(
            "small-label",
            f"Its label holds only {size_ml:.2g} mL, too little for a prostate",
            "check the pair",
        )
    if scan.kind == "volume" and scan.to_patient is None:
        from ..pipeline.orientation import patient_axes

        to_patient, notes = patient_axes(scan, labelled.center_lps)
        labelled = replace(labelled, scan=replace(scan, to_patient=to_patient, notes=(*scan.notes, *notes)))
    return single_slice(labelled) or labelled


def _load(listing: Listing, to_patient: Array | None) -> LabelledScan:
    labelled = listing.load()
    labelled = replace(labelled, scan=replace(labelled.scan, to_patient=to_patient))
    return single_slice(labelled) or labelled


def _patients(listings: Sequence[Listing], fingerprints: Sequence[str]) -> list[str]:
    """Names that read alike are one patient, and so are two with the very same scan."""
    given = [each.patient or patient_in_name(each.name) for each in listings]
    groups = scipy.cluster.hierarchy.DisjointSet(range(len(given)))
    for keys in ([folded(name) for name in given], fingerprints):
        first: dict[str, int] = {}
        for n, key in enumerate(keys):
            groups.merge(n, first.setdefault(key, n))
    return [given[min(groups.subset(n))] for n in range(len(given))]
