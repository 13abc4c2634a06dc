"""From CASES, a table or a folder, to cases that are known to be usable."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import scipy

from ..arrays import Array, Point
from ..cases import Case, LabelledScan, Progress
from ..doubts import Refusal
from ..evaluation.slices import single_slice
from ..measure import volume_ml
from ..pipeline.request import checked_point
from . import training_set
from .case import Listing, folded
from .labels import MOST_STRUCTURES
from .layouts import patient_in_name, read_folder
from .table import read_table

_SMALLEST_ML = 3.0  # a lesion, the urethra or a landmark, saved in place of the gland


def list_cases(
    path: str | Path,
    method: str | None = None,
    *,
    spacing: Point | None = None,
    orientation: str | None = None,
    gland: str = "",
) -> list[Listing]:
    """What a table or a folder lists, without opening any scan.

    method: a training set may hold both 2D and 3D cases, and gives those that suit this.
    spacing, orientation, gland: for each case that does not have its own.
    """
    path = Path(path).absolute()
    if training_set.is_training_set(path):
        listings = training_set.listings(path, method)
    else:
        listings = _in_folder(path) if path.is_dir() else read_table(path)
        listings = [
            replace(
                each,
                spacing_mm=each.spacing_mm or (None if spacing is None else tuple(map(float, spacing))),
                orientation=each.orientation or orientation,
                gland=each.gland or gland,
            )
            for each in listings
        ]
    if not listings:
        raise Refusal(
            f"There are no cases in {path}: give a CSV with a row for each, or a folder with images/ "
            "and labels/."
        )
    uses = Counter(folded(each.name) for each in listings)
    twice = "Another case has the same name: rename one, or give each a name in a 'case' column."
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
) -> list[Case]:
    """Open every pair of scan and label, one at a time, and refuse once with all that is wrong.

    method: also check that this method can use each case.
    note: told what reading had to decide, such as how scans were grouped into patients.
    """
    some_patient = any(each.patient for each in listings)
    problems, fingerprints, cases = [], [], []
    noted: dict[str, list[str]] = {}
    for n, listing in enumerate(listings):
        progress(n / len(listings), "Checking the cases")
        found = []
        try:
            labelled = _usable(listing, method)
            load = partial(_load, listing, labelled.scan.to_patient)
            cases.append(Case(listing.name, "", load, listing.center_lps, labelled.scan.kind))
            for sentence in labelled.scan.notes:
                noted.setdefault(sentence, []).append(listing.name)
            fingerprints.append(training_set.fingerprint(labelled.scan.pixels))
        except Refusal as refusal:
            found.append(str(refusal))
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
        raise Refusal(f"{len(problems)} of {len(listings)} cases cannot be used. {' '.join(problems)}")
    for sentence, names in noted.items():
        note(f"[{', '.join(names)}] {sentence}")
    patients = _patients(listings, fingerprints)
    if not some_patient and len(listings) > 1:
        note(
            f"No patients are given, so the {len(listings)} scans count as {len(set(patients))} patients, "
            "going by their names. If a patient has several scans, say so in a 'patient' column."
        )
    return [replace(case, patient=patient) for case, patient in zip(cases, patients, strict=True)]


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
        replace(row, labels=row.labels or each.labels, gland=row.gland or each.gland) if row else each
        for each, row in zip(listings, matches, strict=True)
    ]


def _usable(listing: Listing, method: str | None) -> LabelledScan:
    """The case with a volume's true axes settled, as they would be for segmenting it, or a refusal."""
    labelled = listing.load()
    scan = labelled.scan
    if len(np.unique(scan.pixels[..., ::4, ::4])) <= MOST_STRUCTURES:
        raise Refusal("Its image is blank or is a label, with hardly any grey levels: check the pair.")
    if listing.center_lps is not None:
        checked_point(scan, listing.center_lps, "centre")
    if method == "deformable" and scan.kind != "volume":
        raise Refusal(f"The deformable method needs a volume, not this 2D {scan.kind}: use --method aam.")
    if method == "deformable" and single_slice(labelled):
        raise Refusal("Its label covers one slice only: label the whole gland, or use --method aam.")
    size_ml = volume_ml(labelled.mask, scan.index_to_lps)
    if scan.kind == "volume" and size_ml < _SMALLEST_ML and not single_slice(labelled):
        raise Refusal(f"Its label holds only {size_ml:.2g} mL, too little for a prostate: check the pair.")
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
