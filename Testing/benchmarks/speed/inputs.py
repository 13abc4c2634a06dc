"""Simulated inputs, written in each format into a folder of their own."""

import json

import numpy as np
import SimpleITK as sitk
from PIL import Image
from scipy import ndimage

from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.cohort.case import Listing
from ProstateSegmentationLib.io.write import write_labelled
from ProstateSegmentationLib.scan import Scan
from ProstateSegmentationLib.simulation import simulate_cine, simulate_frame, simulate_volume
from Testing.io.dicom_samples import save_series, slices

from .tasks import CINE_FILE, CINE_FRAMES, DICOM_FILE, INPUTS, PLAIN_FILE, SAGITTAL_FILE, VOLUMES, files_of

_GLAND = {"geometry": "side-fire", "volume_ml": 42.0, "clear": True}
_DISTINCT_FRAMES = {"small frame": 16, "large frame": 4}  # a cine sweeps through these and back
_LEVEL_STEP = 0.04  # about 1 mm a frame


def write_input(name, folder, seed, cine):
    """The scan in each format, its label, and its clicks."""
    size, _, step_mm, _ = INPUTS[name].split()
    size, step_mm = tuple(map(int, size.split("x"))), float(step_mm)
    if name in VOLUMES:
        labelled = simulate_volume(seed, spacing_mm=(step_mm,) * 3, size=size, **_GLAND)
    else:
        labelled = simulate_frame(seed, pixel_mm=step_mm, size=size, **_GLAND)
        sagittal = simulate_frame(seed, plane="sagittal", pixel_mm=step_mm, size=size, **_GLAND)
        write_labelled(sagittal, folder / SAGITTAL_FILE, folder / "sagittal-label.nrrd")
    write_labelled(labelled, folder / "written.nrrd", folder / "label.nrrd")
    image = sitk.ReadImage(folder / "written.nrrd")
    for file in files_of(name).values():
        if file == DICOM_FILE:
            planes = labelled.scan.pixels.reshape(-1, size[1], size[0])
            save_series(slices(planes, labelled.scan.index_to_lps), folder / file)
        elif file.endswith(".png"):
            Image.fromarray(labelled.scan.pixels).save(folder / file)
        else:
            sitk.WriteImage(image, folder / file)
    if cine and name in CINE_FRAMES:
        count = _DISTINCT_FRAMES[name]
        sweep = simulate_cine(seed, _LEVEL_STEP * np.arange(count), pixel_mm=step_mm, size=size, **_GLAND)
        order = np.resize([*range(count), *range(count - 2, 0, -1)], CINE_FRAMES[name])
        played = LabelledScan(
            Scan(sweep.scan.pixels[order], sweep.scan.index_to_lps, "cine"), sweep.mask[order]
        )
        write_labelled(played, folder / CINE_FILE, folder / "cine-label.nrrd")
    clicks = {"center": labelled.center_lps.tolist(), "boundary": _boundary(labelled), "step_mm": step_mm}
    (folder / "clicks.json").write_text(json.dumps(clicks))


def read_input(folder):
    """The scan with its true gland."""
    return Listing(folder.name, image=folder / PLAIN_FILE, labels=(folder / "label.nrrd",)).load()


def write_cohort(folder, seeds):
    """Volumes as they come, for batch and training."""
    for seed in seeds:
        write_labelled(
            simulate_volume(seed), *(folder / part / f"case{seed}.nrrd" for part in ("images", "labels"))
        )


def _boundary(labelled):
    """The true gland's leftmost, rightmost, foremost and hindmost points."""
    mask = labelled.mask
    rim = np.argwhere((mask & ~ndimage.binary_erosion(mask)).reshape(-1, *mask.shape[-2:]))
    lps = labelled.scan.lps(rim[:, ::-1])
    return lps[[*lps[:, :2].argmin(axis=0), *lps[:, :2].argmax(axis=0)]].tolist()
