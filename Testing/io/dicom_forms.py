"""Forms of DICOM."""

import io

import numpy as np
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space
from scipy import ndimage

from ProstateSegmentationLib.arrays import homogeneous
from Testing.io import dicom_samples as dicom
from Testing.io.form import Form, form, parts, tinted
from Testing.io.samples import (
    PIXEL_MM,
    VOXEL_MM,
    cine,
    image,
    rearranged,
    resampled,
    volume,
)


def regions(pixels):
    return {"SequenceOfUltrasoundRegions": [dicom.region(pixels.shape[-2:], PIXEL_MM)]}


@form(volume)
def dicom_series(folder):
    return Form(dicom.save_series(dicom.slices(*parts(volume)), folder / "Sérié 1"))


@form(volume)
def dicom_series_of_screens(folder):
    pixels, grid = parts(volume)
    menus = np.random.default_rng(0).choice(np.uint8([40, 230]), np.add(pixels.shape[1:], 40))
    screens = np.stack([menus] * len(pixels))
    screens[:, 30:-10, 20:-20] = pixels
    view = dicom.region(pixels.shape[1:], VOXEL_MM, left=20, top=30)
    grid = grid @ homogeneous(np.eye(3), [-20, -30, 0])
    series = dicom.slices(screens, grid, PixelSpacing=None, SequenceOfUltrasoundRegions=[view])
    return Form(dicom.save_series(series, folder))


@form(volume, "Patient", "Volume")
def dicom_enhanced_placed_in(folder, variant):
    stored = rearranged(*parts(volume), (1, 2, 0), (False, False, True))
    return Form(dicom.save(dicom.enhanced(*stored, frame=variant), folder / "scan.dcm"))


@form(volume, "aspect ratio", "private tag")
def dicom_artemis(folder, variant):
    pixels, true_grid = rearranged(*parts(volume), (2, 0, 1), (True, False, True))
    scale = {"aspect_um": round(1000 * VOXEL_MM)} if variant == "aspect ratio" else {"private_mm": VOXEL_MM}
    centred = homogeneous(true_grid[:3, :3], -true_grid[:3, :3] @ np.roll(pixels.shape, -1) / 2)
    moved = centred @ np.linalg.inv(true_grid)
    return Form(dicom.save(dicom.artemis(pixels, **scale), folder / "scan.dcm"), moved)


@form(image)
def dicom_pixel_spacing_of_oblong_pixels(folder):
    pixels, grid = parts(image)
    oblong = resampled(pixels, grid, grid @ np.diag([0.5, 1, 1, 1]), (len(pixels), 2 * pixels.shape[1] - 1))
    return Form(dicom.save(dicom.dataset(oblong, PixelSpacing=[PIXEL_MM, PIXEL_MM / 2]), folder / "SCAN.DCM"))


@form(image, "MONOCHROME2", "MONOCHROME1", "RGB", "YBR_FULL", "PALETTE COLOR")
def dicom_region(folder, variant):
    pixels = image().scan.pixels
    if variant == "PALETTE COLOR":
        return Form(dicom.save(dicom.palette(pixels, **regions(pixels)), folder / "IM0"))
    stored = {
        "MONOCHROME1": 255 - pixels,
        "RGB": tinted(pixels),
        "YBR_FULL": convert_color_space(tinted(pixels), "RGB", "YBR_FULL"),
    }.get(variant, pixels)
    return Form(dicom.save(dicom.dataset(stored, variant, **regions(pixels)), folder / "IM0"))


@form(image)
def dicom_second_region_of_a_split_screen(folder):
    pixels = image().scan.pixels
    rows, columns = pixels.shape
    screen = np.hstack([ndimage.zoom(pixels, (1, 1.1))[::-1], pixels])
    left = screen.shape[1] - columns
    views = [dicom.region((rows, left), 0.15), dicom.region(pixels.shape, PIXEL_MM, left=left)]
    path = dicom.save(dicom.dataset(screen, SequenceOfUltrasoundRegions=views), folder / "scan.dcm")
    return Form(path, homogeneous(np.eye(3), [left * PIXEL_MM, 0, 0]))


@form(cine, "uncompressed", "JPEG")
def dicom_multi_frame(folder, variant):
    pixels = cine().scan.pixels
    made = dicom.dataset(tinted(pixels), "RGB", FrameTime=40, **regions(pixels))
    if variant == "JPEG":
        streams = [io.BytesIO() for _ in pixels]
        for frame, stream in zip(pixels, streams, strict=True):
            Image.fromarray(tinted(frame)).save(stream, "JPEG", quality=90, subsampling="4:2:2")
        made.PixelData = encapsulate([stream.getvalue() for stream in streams])
        made["PixelData"].is_undefined_length = True
        made.PhotometricInterpretation = "YBR_FULL_422"
        made.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    return Form(dicom.save(made, folder / "scan.dcm"))
