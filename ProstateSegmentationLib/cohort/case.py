"""A case whose scan and label are files."""

import hashlib
import os
import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..cases import LabelledScan
from ..doubts import Doubt, Refusal
from ..io.intake import scan_from_raster
from ..io.raster import Raster
from ..io.read import read_raster
from ..pipeline.screen import ScreenView
from ..scan import Scan
from .labels import read_label

OF_FOLDER = "folder-"


@dataclass(frozen=True)
class Listing:
    """One row of a cases table, or one pair of files in a folder. No pixel has been read yet.

    patient: empty where the list does not say.
    labels: every file that could be its label; only one can be used.
    spacing_mm: three numbers, two for the pixels alone, or a table's one, which may mean either.
    true_axes: the header's axes are known to be the patient's.
    gland: the label values or structure names that make up the gland, joined by +, where a label has several.
    problems: what is wrong with the row itself. notes, label_notes: what listing it had to decide.
    series_uid: which DICOM series in the image's folder, where there may be several.
    scan_digests: of the files that the label was made on, where that is known.
    """

    name: str
    patient: str = ""
    image: Path | None = None
    labels: tuple[Path, ...] = ()
    center_lps: tuple[float, ...] | None = None
    spacing_mm: tuple[float, ...] | None = None
    orientation: str | None = None
    true_axes: bool = False
    gland: str = ""
    problems: tuple[Doubt, ...] = ()
    notes: tuple[Doubt, ...] = ()
    label_notes: tuple[Doubt, ...] = ()
    slice_step_mm: float | None = None
    psa_ng_ml: float | None = None
    series_uid: str | None = None
    scan_digests: frozenset[str] = frozenset()

    def read_raster(self) -> Raster:
        """The image's file as it is, or a refusal."""
        if self.problems or self.image is None:
            *others, last = self.problems
            raise Refusal(last.code, " ".join([*map(str, others), last.cause]), last.remedy)
        raster = read_raster(self.image, self.series_uid)
        if self.scan_digests and self.scan_digests != set(map(digest, raster.sources)):
            raise Refusal(
                "other-scan",
                f"{self.image} has changed since {self.name} was segmented",
                "put the scan back, or run its batch again",
            )
        return raster

    def read_scan(self) -> Scan:
        """The scan alone, or a refusal."""
        return self._scan(self.read_raster())

    def read_pair(self) -> LabelledScan:
        """The scan with its label on the same grid, or a refusal."""
        raster = self.read_raster()
        scan = self._scan(raster)
        if not self.labels:
            raise Refusal("no-label", "It has no label", "add one, or remove the case")
        if len(self.labels) > 1:
            names = " and ".join(path.name for path in self.labels)
            raise Refusal("several-labels", f"It has the labels {names}", "keep one")
        return LabelledScan(scan, read_label(self.labels[0], scan, raster.index_to_lps, self.gland))

    def load(self) -> LabelledScan:
        """As ``read_pair``; but of a screen with several views, the labelled one, at its own scale."""
        pair = self.read_pair()
        if not pair.scan.regions:
            return pair
        whole = replace(pair.scan, regions=())
        ijk = whole.ijk(LabelledScan(whole, pair.mask).center_lps)
        screen = pair.scan.region_at(ijk)
        view = ScreenView.clicked(screen, screen.lps(ijk))
        return LabelledScan(view.scan, pair.mask[..., *view.screen.regions[0].window])

    def _scan(self, raster: Raster) -> Scan:
        lone = self.spacing_mm is not None and len(self.spacing_mm) == 1
        spacing_mm = self.spacing_mm * 2 if self.spacing_mm and lone else self.spacing_mm
        scan = scan_from_raster(raster, spacing_mm, self.orientation, self.slice_step_mm)
        if spacing_mm and lone and scan.kind == "volume" and self.slice_step_mm is None:
            file_mm = np.linalg.norm(raster.index_to_lps[:3, :3], axis=0)
            if not np.isclose(file_mm, spacing_mm[0], rtol=0.01).any():
                raise Refusal(
                    "one-spacing",
                    f"The table's one spacing of {spacing_mm[0]:g} mm may or may not hold between slices",
                    "give spacing_x, spacing_y and spacing_z, or add a slice_step column",
                )
        scan = replace(scan, notes=(*scan.notes, *self.notes))
        return replace(scan, to_patient=np.eye(3)) if self.true_axes else scan


def stem(path: Path) -> str:
    """A file's name less its ending, which may be double; a folder's whole name."""
    ending = r"(\.seg\.nrrd|\.rtstruct\.dcm|\.nii\.gz|\.[a-z]+)$"
    return path.name if os.path.isdir(path) else re.sub(ending, "", path.name, flags=re.IGNORECASE)


def digest(path: Path) -> str:
    """Of a file's bytes or a folder's names; dates and sizes can stay the same when a scan changes."""
    try:
        if path.is_dir():
            return OF_FOLDER + hashlib.sha256(repr(sorted(map(str, path.rglob("*")))).encode()).hexdigest()
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def folded(name: str) -> str:
    """The same for names that differ only in letter case, in spaces, or in how their accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
