"""A site's own training set: a folder that grows by one corrected case at a time.

It has ``images/`` and ``labels/``, which any viewer opens, and ``training-set.json``, which holds the
format's version and each case's kind and patient. Only pixels and geometry are copied from a scan.
"""

import hashlib
import json
import secrets
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array, homogeneous
from ..cases import LabelledScan, single_slice, take_frame
from ..doubts import Refusal
from ..io.atomic import atomic_path
from ..scan import Scan
from .case import Listing

FORMAT_VERSION = 1
_INDEX = "training-set.json"


def add_case(folder: str | Path, labelled: LabelledScan, patient: str | None = None) -> str:
    """Store a labelled scan, in place of any earlier label of the same scan, and return the case's name.

    patient: whatever tells patients apart, such as a DICOM Patient ID. Only a salted hash is kept.
    Where the label covers one slice of a volume, or some frames of a cine, only those are stored.
    """
    from ..io.write import write_labelled

    folder = Path(folder)
    if labelled.mask.shape != labelled.scan.pixels.shape:
        raise Refusal("label-grid", "The label is not on its scan's grid", "segment this scan again")
    if not labelled.mask.any():
        raise Refusal("empty-label", "The label is empty", "segment the gland before adding the case")
    index = _read_index(folder)
    kept = _in_patient_axes(_labelled_part(labelled))
    name = f"scan-{fingerprint(kept.scan.pixels)}"
    if patient:
        # Stretched, because IDs are short enough to try them all.
        key = hashlib.pbkdf2_hmac("sha256", patient.encode(), index["salt"].encode(), 100_000).hex()[:12]
    else:
        key = index["cases"].get(name, {}).get("patient", fingerprint(labelled.scan.pixels))
    write_labelled(kept, *_files(folder, name))
    index["cases"][name] = {
        "patient": key,
        "kind": kept.scan.kind,
        "spacing_mm": kept.scan.spacing_mm[: 3 if kept.scan.kind == "volume" else 2].tolist(),
        "true_axes": kept.scan.to_patient is not None,
    }
    with atomic_path(folder / _INDEX) as draft:
        draft.write_text(json.dumps(index, indent=1), encoding="utf-8")
    return name


def count_cases(folder: str | Path, method: str) -> tuple[int, int]:
    """How many cases the method can learn from, and of how many patients."""
    usable = listings(Path(folder), method)
    return len(usable), len({each.patient for each in usable})


def is_training_set(path: Path) -> bool:
    """Whether ``add_case`` made this folder."""
    return (path / _INDEX).is_file()


def listings(folder: Path, method: str | None) -> list[Listing]:
    """The cases that suit the method. Deleting a case's image takes it out of the set."""
    found = []
    for name, case in _read_index(folder)["cases"].items():
        image, label = _files(folder, name)
        if image.is_file() and (method != "deformable" or case["kind"] == "volume"):
            spacing_mm = tuple(case["spacing_mm"])
            found.append(
                Listing(name, case["patient"], image, (label,), None, spacing_mm, None, case["true_axes"])
            )
    return found


def fingerprint(pixels: Array) -> str:
    """The same for the same pixels, and it tells nothing of them."""
    return hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()[:12]


def _files(folder: Path, name: str) -> tuple[Path, Path]:
    return folder / "images" / f"{name}.nrrd", folder / "labels" / f"{name}.nrrd"


def _read_index(folder: Path) -> dict[str, Any]:
    path = folder / _INDEX
    if not path.is_file():
        if (folder / "images").is_dir() and any(
            not p.name.startswith(("scan-", ".")) for p in (folder / "images").iterdir()
        ):
            raise Refusal(
                "folder-taken",
                f"{folder} already holds other scans",
                "choose an empty folder for the training set",
            )
        return {"format_version": FORMAT_VERSION, "salt": secrets.token_hex(16), "cases": {}}
    try:
        index: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        if index["format_version"] > FORMAT_VERSION:
            raise Refusal(
                "newer-format",
                f"The training set in {folder} is from a newer release",
                "update ProstateSegmentation",
            )
        fields = {"patient", "kind", "spacing_mm", "true_axes"}
        if not index["salt"] or not all(fields <= case.keys() for case in index["cases"].values()):
            raise ValueError("incomplete")
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise Refusal(
            "corrupt", f"{path} is damaged", "restore it, or move it away to use the folder as plain cases"
        ) from error
    return index


def _labelled_part(labelled: LabelledScan) -> LabelledScan:
    """Where nobody has drawn, the gland is not known to be absent."""
    scan, mask = labelled.scan, labelled.mask != 0
    if scan.kind == "cine":
        drawn = np.flatnonzero(mask.any(axis=(1, 2)))
        if len(drawn) == 1:
            return take_frame(LabelledScan(scan, mask), drawn[0])
        return LabelledScan(replace(scan, pixels=scan.pixels[drawn]), mask[drawn])
    return single_slice(LabelledScan(scan, mask)) or LabelledScan(scan, mask)


def _in_patient_axes(labelled: LabelledScan) -> LabelledScan:
    """With a header that tells the truth, and nothing of the source but pixels."""
    scan = labelled.scan
    if scan.to_patient is None:
        return LabelledScan(Scan(scan.pixels, scan.index_to_lps, scan.kind), labelled.mask)
    index_to_lps = homogeneous(scan.to_patient) @ scan.index_to_lps
    return LabelledScan(Scan(scan.pixels, index_to_lps, scan.kind, np.eye(3)), labelled.mask)
