"""A case whose scan and label are files."""

import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..cases import LabelledScan
from ..doubts import Refusal
from ..io.intake import scan_from_raster
from ..io.read import read_raster
from ..pipeline.screen import ScreenView
from ..scan import Scan
from .labels import read_label


@dataclass(frozen=True)
class Listing:
    """One row of a cases table, or one pair of files in a folder. Nothing has been opened yet.

    patient: empty where the list does not say.
    labels: every file that could be its label; only one can be used.
    true_axes: the header's axes are known to be the patient's.
    gland: the label values or segment names that make up the gland, joined by +, where a label has several.
    problems: what is wrong with the row itself.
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
    problems: tuple[str, ...] = ()

    def read_scan(self) -> Scan:
        """The scan alone, or a refusal."""
        return self._read()[0]

    def load(self) -> LabelledScan:
        """The scan with its label on the same grid, or a refusal."""
        scan, header_to_lps = self._read()
        if not self.labels:
            raise Refusal("It has no label: add one, or remove the case.")
        if len(self.labels) > 1:
            raise Refusal(f"It has the labels {' and '.join(path.name for path in self.labels)}: keep one.")
        parts = (re.sub(r"^(\d+)[.,]0+$", r"\1", part.strip()) for part in self.gland.split("+"))  # 2.0 is 2
        gland = [part for part in parts if part]
        mask = read_label(self.labels[0], scan, header_to_lps, gland)
        if not scan.regions:
            return LabelledScan(scan, mask)
        # Of a screen with several views, the labelled one, at its own scale.
        whole = replace(scan, regions=())
        ijk = whole.ijk(LabelledScan(whole, mask).center_lps)
        screen = scan.region_at(ijk)
        view = ScreenView.clicked(screen, screen.lps(ijk))
        return LabelledScan(view.scan, mask[..., *view.screen.regions[0].window])

    def _read(self) -> tuple[Scan, Array]:
        if self.problems or self.image is None:
            raise Refusal(" ".join(self.problems))
        raster = read_raster(self.image)
        scan = scan_from_raster(raster, self.spacing_mm, self.orientation)
        return replace(scan, to_patient=np.eye(3)) if self.true_axes else scan, raster.index_to_lps


def stem(path: Path) -> str:
    """A file's name less its ending, which may be double; a folder's whole name."""
    ending = r"(\.seg\.nrrd|\.nii\.gz|\.[a-z]+)$"
    return path.name if path.is_dir() else re.sub(ending, "", path.name, flags=re.IGNORECASE)


def folded(name: str) -> str:
    """The same for names that differ only in letter case, in spaces, or in how their accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
