"""An axial and a sagittal picture of one simulated gland, saved as a scanner saves them."""

from functools import cache

import numpy as np
from PIL import Image

from ProstateSegmentationLib import simulation
from Testing.io import dicom_samples

SEED = 100_000
PLANES = ("axial", "sagittal")


@cache
def picture(plane, pixel_mm=0.3, level=0.0, patient=0):
    return simulation.simulate_frame(
        SEED + patient, level, plane=plane, geometry="side-fire", pixel_mm=pixel_mm, clear=True
    )


def dicom(path, *pictures, **attributes):
    """Several pictures make a split screen."""
    size = np.max([each.mask.shape for each in pictures], axis=0)
    parts, regions = [], []
    for place, scan in enumerate(each.scan for each in pictures):
        rows, columns = size - scan.pixels.shape
        regions.append(dicom_samples.region(size.tolist(), scan.spacing_mm[0], place * int(size[1])))
        parts.append(np.pad(scan.pixels, ((0, rows), (columns // 2, columns - columns // 2))))
    made = dicom_samples.dataset(np.hstack(parts), SequenceOfUltrasoundRegions=regions, **attributes)
    return dicom_samples.save(made, path)


def dicom_pair(folder, patient=0, **attributes):
    """At two depths, and with the sagittal picture first."""
    return [
        dicom(folder / "IM1.dcm", picture("sagittal", 0.26, patient=patient), **attributes),
        dicom(folder / "IM2.dcm", picture("axial", patient=patient), **attributes),
    ]


def png(path, plane):
    Image.fromarray(picture(plane).scan.pixels).save(path)
    return path
