"""DICOM datasets as scanners write them, built with pydicom alone."""

import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

from ProstateSegmentationLib.arrays import transform, unit

PATIENT_NAME = "Testpatient^Secret"
PATIENT_ID = "ID-73519"


def item(**attributes):
    made = Dataset()
    made.update(attributes)
    return made


def decimals(values):
    """A decimal string holds 16 characters."""
    return [f"{value:.6f}" for value in values]


def dataset(pixels, photometric="MONOCHROME2", bits=None, **attributes):
    """One frame or several, with no scale unless the attributes give one. None leaves one out."""
    several = pixels.ndim - (photometric in ("RGB", "YBR_FULL")) == 3
    made = item(
        SOPClassUID=uid.UltrasoundMultiFrameImageStorage if several else uid.UltrasoundImageStorage,
        StudyInstanceUID="2.25.1",
        SeriesInstanceUID="2.25.2",
        Modality="US",
        PatientName=PATIENT_NAME,
        PatientID=PATIENT_ID,
    )
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    made.set_pixel_data(np.ascontiguousarray(pixels), photometric, bits or 8 * pixels.itemsize)
    made.update({name: value for name, value in attributes.items() if value is not None})
    return made


def save(made, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    made.save_as(path, enforce_file_format=True)
    return path


def region(shape, pixel_mm, left=0, top=0, **attributes):
    """An ultrasound region of that (rows, columns) shape."""
    x_mm, y_mm = np.broadcast_to(pixel_mm, 2)
    usual = {
        "RegionSpatialFormat": 1,
        "RegionDataType": 1,
        "RegionLocationMinX0": left,
        "RegionLocationMinY0": top,
        "RegionLocationMaxX1": left + shape[1] - 1,
        "RegionLocationMaxY1": top + shape[0] - 1,
        "PhysicalUnitsXDirection": 3,
        "PhysicalUnitsYDirection": 3,
        "PhysicalDeltaX": float(x_mm) / 10,
        "PhysicalDeltaY": float(y_mm) / 10,
    }
    return item(**usual | attributes)


def _plane(index_to_lps):
    across, down = index_to_lps[:3, :2].T
    return decimals([*unit(across), *unit(down)]), decimals(np.linalg.norm([down, across], axis=1))


def slices(pixels, index_to_lps, **attributes):
    """One dataset for each slice. Their instance numbers run against their positions."""
    cosines, spacing = _plane(index_to_lps)
    return [
        dataset(
            plane,
            **{
                "FrameOfReferenceUID": "2.25.3",
                "ImageOrientationPatient": cosines,
                "ImagePositionPatient": decimals(transform(index_to_lps, [0, 0, k])),
                "PixelSpacing": spacing,
                "InstanceNumber": len(pixels) - k,
            }
            | attributes,
        )
        for k, plane in enumerate(pixels)
    ]


def save_series(datasets, folder):
    """Under names without an ending, and in no useful order."""
    for made, number in zip(datasets, np.random.default_rng(0).permutation(len(datasets)), strict=True):
        save(made, folder / f"IM{number}")
    return folder


def enhanced(pixels, index_to_lps, order=None, frame="Patient"):
    """An Enhanced US Volume, placed in the "Patient" or the "Volume" frame, its slices in that order."""
    order = range(len(pixels)) if order is None else order
    cosines, spacing = _plane(index_to_lps)
    infix, numbers = ("", list) if frame == "Patient" else ("Volume", lambda texts: list(map(float, texts)))
    shared = {
        "PixelMeasuresSequence": [item(PixelSpacing=spacing)],
        f"PlaneOrientation{infix}Sequence": [item(**{f"ImageOrientation{frame}": numbers(cosines)})],
    }
    positions = [numbers(decimals(transform(index_to_lps, [0, 0, k]))) for k in order]
    return dataset(
        pixels[list(order)],
        SOPClassUID=uid.EnhancedUSVolumeStorage,
        FrameOfReferenceUID="2.25.3",
        SharedFunctionalGroupsSequence=[item(**shared)],
        PerFrameFunctionalGroupsSequence=[
            item(**{f"PlanePosition{infix}Sequence": [item(**{f"ImagePosition{frame}": position})]})
            for position in positions
        ],
    )


def artemis(pixels, aspect_um=None, private_mm=None, creator="Eigen, Inc", vr="DS"):
    """A volume stored as a cine, with its voxel size in the aspect ratio, a private tag, or both."""
    made = dataset(
        pixels,
        Manufacturer="Eigen",
        ManufacturerModelName="Artemis",
        FrameTime=33,
        PixelAspectRatio=aspect_um and [aspect_um, aspect_um],
    )
    if private_mm:
        made.private_block(0x1129, "Another maker", create=True).add_new(0x16, "DS", "9")
        made.private_block(0x1129, creator, create=True).add_new(0x16, vr, private_mm)
    return made


def palette(pixels, **attributes):
    """Grey pixels as shuffled indices into a palette."""
    levels = np.random.default_rng(0).permutation(256)
    made = dataset(np.argsort(levels).astype(np.uint8)[pixels], "PALETTE COLOR", **attributes)
    for name in ("Red", "Green", "Blue"):
        made.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        made.add_new(f"{name}PaletteColorLookupTableData", "OW", (levels * 257).astype("<u2").tobytes())
    return made
