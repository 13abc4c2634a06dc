"""Folders of cases: which image goes with which label."""

import json
import re
from collections import defaultdict
from pathlib import Path

from ..doubts import Doubt, Refusal
from ..io.gland_names import is_gland_name
from ..io.raster import ending_of
from ..io.read import SCAN_ENDINGS
from .case import Listing, folded, stem

_SUBFOLDERS = {"images": ("labels", "masks"), "imagestr": ("labelstr",), "us_images": ("us_labels",)}
_SPLITS = ("train", "val", "test")  # as µ-RegPro is published
_LABEL_ENDINGS = (*SCAN_ENDINGS, ".stl")
_OTHER_ENDINGS = (".raw", ".zraw", ".raw.gz", ".txt", ".csv", ".json", ".md", ".db", ".ini", ".xml", ".html",
                  ".npz", ".xlsx", ".pdf", ".zip", ".py", ".log", ".img", ".img.gz")  # fmt: skip
_OUR_OUTPUT = (".batch", "report.html")  # what marks a folder that batch or evaluate wrote
_IMAGE_ROLE = r"[-_ .](0000|us_images?|images?|img)$"
_LABEL_ROLE = r"[-_ .](us_labels?|labels?|mask|gt|seg|segmentation)$"


def read_folder(folder: Path) -> list[Listing]:
    """The cases of whichever layout the folder has; none if it has no scans."""
    inside = {entry.name.casefold(): entry for entry in _entries(folder) if entry.is_dir()}
    for images, labels in _SUBFOLDERS.items():
        if images in inside:
            label_files = next((_entries(inside[name]) for name in labels if name in inside), [])
            return _cases(inside[images], _entries(inside[images]), label_files, _declared_gland(folder))
    if splits := [inside[name] for name in _SPLITS if name in inside]:
        return [listing for split in splits for listing in read_folder(split)]
    entries = [entry for entry in _entries(folder) if not re.search("_mr_(images|labels)$", stem(entry))]
    label_files = [entry for entry in entries if _is_label(entry)]
    return _cases(folder, sorted({*entries} - {*label_files}), label_files, "")


def patient_in_name(name: str) -> str:
    """The start of a name such as patient07_scan2 or sub-07_ses-2; any other name is its own patient."""
    prefix = re.match(r"(patient|pat|subject|sub)[-_ ]?[a-z]*\d[a-z\d]*(?=[-_ .])", name, re.IGNORECASE)
    return prefix[0] if prefix else name


def _entries(folder: Path) -> list[Path]:
    """Less what operating systems leave behind, notes, results, and the data halves of two-file formats."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise Refusal("no-file", f"Cannot read {folder} ({error.strerror})", "check the path") from error
    return [
        entry
        for entry in entries
        if not entry.name.startswith((".", "__MACOSX"))
        and not entry.name.lower().endswith(_OTHER_ENDINGS)
        and not any((entry / mark).exists() for mark in _OUR_OUTPUT)
    ]


def _is_label(path: Path) -> bool:
    return path.name.lower().endswith((".seg.nrrd", ".stl")) or bool(re.search(_LABEL_ROLE, stem(path), re.I))


def _cases(folder: Path, images: list[Path], labels: list[Path], gland: str) -> list[Listing]:
    """Where no label is paired by its name, DICOM structure sets may say which series they belong to."""
    plain = [image for image in images if image.is_file() and ending_of(image, {*SCAN_ENDINGS} - {".dcm"})]
    if not labels and len(plain) < len(images):
        from .exports import read_exports

        if exports := read_exports(folder):
            return exports + _paired(plain, [], gland)
    return _paired(images, labels, gland)


def _paired(images: list[Path], labels: list[Path], gland: str) -> list[Listing]:
    labels_of: dict[str, list[Path]] = defaultdict(list)
    for label in labels:
        if label.name.lower().endswith(_LABEL_ENDINGS):
            labels_of[folded(re.sub(_LABEL_ROLE, "", stem(label), flags=re.I))].append(label)
    listings, used = [], set()
    for image in images:
        name = stem(image)
        if folded(name) not in labels_of:
            name = re.sub(_IMAGE_ROLE, "", name, flags=re.I)
        used.add(folded(name))
        # One result saved twice, as a labelmap and as its surface, is one label.
        found = labels_of.get(folded(name), [])
        found = [path for path in found if path.suffix.lower() != ".stl"] or found
        listings.append(Listing(name, image=image, labels=tuple(found), gland=gland))
    for key in sorted(labels_of.keys() - used):
        problem = Doubt(
            "no-image", f"The label {labels_of[key][0].name} has no image", "give both files the same name"
        )
        listings.append(Listing(stem(labels_of[key][0]), problems=(problem,)))
    return listings


def _declared_gland(folder: Path) -> str:
    """The prostate's values in nnU-Net's dataset.json, which maps names to values or, in v1, the reverse."""
    path = folder / "dataset.json"
    if not path.is_file():
        return ""
    try:
        labels = json.loads(path.read_text(encoding="utf-8-sig")).get("labels", {}).items()
    except (OSError, ValueError, AttributeError) as error:
        raise Refusal("corrupt", f"{path} cannot be read ({error})", "mend or remove it") from error
    for name, values in (pair[::-1] if pair[0].isdigit() else pair for pair in labels):
        if is_gland_name(name):
            return "+".join(map(str, values if isinstance(values, list) else [values]))
    return ""
