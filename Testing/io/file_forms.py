"""Forms of research files and pictures: formats, pixel types, axes, and what is round the fan."""

from functools import partial

import nibabel
import nrrd
import numpy as np
import SimpleITK as sitk
from PIL import Image, ImageDraw
from scipy.spatial.transform import Rotation

from ProstateSegmentationLib.arrays import homogeneous, transform
from ProstateSegmentationLib.simulation.annotations import annotation_mask
from Testing.io.form import FORMS, Form, form, parts, surround, tinted
from Testing.io.samples import (
    PIXEL_MM,
    VOXEL_MM,
    cine,
    image,
    itk_image,
    rearranged,
    resampled,
    saved,
    volume,
)


@form(volume, ".nrrd", ".nhdr", ".nii", ".nii.gz", ".mha", ".mhd")
def file(folder, variant):
    return Form(saved(folder / f"scan{variant}", *parts(volume)))


@form(volume, ".NRRD", ".NII.GZ", ".Nii", ".MHA")
def umlauts_spaces_and(folder, variant):
    (folder / "Ärzte und Ärztinnen").mkdir()
    path = saved(folder / f"scan{variant.lower()}", *parts(volume))
    return Form(path.rename(folder / "Ärzte und Ärztinnen" / f"Größe 1.5 µ{variant}"))


@form(volume, "uint16", "int8", "int16", "float32", "float64")
def pixels_of_type(folder, variant):
    pixels, grid = parts(volume)
    gain, offset = {"uint16": (257, 0), "int8": (1, -128), "int16": (16, -2000)}.get(variant, (1 / 4, -60))
    return Form(saved(folder / "scan.nrrd", (pixels.astype(float) * gain + offset).astype(variant), grid))


@form(volume)
def not_a_number_outside_the_fan(folder):
    pixels, grid = parts(volume)
    return Form(saved(folder / "scan.nrrd", np.where(surround(pixels), np.nan, pixels / 255), grid))


@form(image)
def padding_value_outside_the_fan(folder):
    pixels, grid = parts(image)
    return Form(saved(folder / "scan.nrrd", np.where(surround(pixels), np.int16(-32768), pixels), grid))


@form(volume)
def rgb(folder):
    pixels, grid = parts(volume)
    return Form(saved(folder / "scan.mha", tinted(pixels), grid, colour=True))


@form(volume)
def trailing_axis(folder):
    pixels, grid = parts(volume)
    nibabel.Nifti1Image(pixels.T[..., None], np.diag([-1, -1, 1, 1]) @ grid).to_filename(folder / "scan.nii")
    return Form(folder / "scan.nii")


@form(volume)
def other_axis_order_with_flips(folder):
    return Form(saved(folder / "scan.nii", *rearranged(*parts(volume), (2, 0, 1), (True, False, True))))


@form(volume)
def oblique_grid(folder):
    pixels, grid = parts(volume)
    shape = np.add(pixels.shape, 40)
    linear = Rotation.from_euler("xyz", [15, -10, 25], degrees=True).as_matrix() * VOXEL_MM
    oblique = homogeneous(
        linear, transform(grid, np.array(pixels.shape[::-1]) / 2) - linear @ shape[::-1] / 2
    )
    return Form(saved(folder / "scan.nrrd", resampled(pixels, grid, oblique, tuple(shape)), oblique))


@form(volume)
def oblique_header(folder):
    pixels, grid = parts(volume)
    moved = homogeneous(Rotation.from_euler("xyz", [8, -5, 6], degrees=True).as_matrix(), [-300, 20, 1000])
    return Form(saved(folder / "scan.nrrd", pixels, moved @ grid), moved)


@form(volume, 3, 5)
def slice_step_in_mm(folder, variant):
    pixels, grid = parts(volume)
    thick = np.diag([VOXEL_MM, VOXEL_MM, variant, 1])
    shape = (int((len(pixels) - 1) * VOXEL_MM / variant) + 1, *pixels.shape[1:])
    return Form(saved(folder / "scan.nrrd", resampled(pixels, grid, thick, shape), thick), least_dice=0.93)


@form(volume, "found from the image", "given by the user")
def wrong_axes(folder, variant):
    pixels, true_grid = rearranged(*parts(volume), (2, 0, 1), (False, False, False))
    grid = volume().scan.index_to_lps
    options = {"orientation": "SLP"} if "user" in variant else {}
    return Form(saved(folder / "scan.nrrd", pixels, grid), grid @ np.linalg.inv(true_grid), options)


def burned_in(sample, folder):
    pixels, grid = parts(sample)
    middle = sample().mask[len(pixels) // 2] if pixels.ndim == 3 else sample().mask
    marks = annotation_mask(np.random.default_rng(0), middle, grid[0, 0])
    if pixels.ndim == 2:
        sheet, inside = Image.fromarray(marks), np.argwhere(middle)[:, ::-1]
        for end in inside[[*inside.argmin(axis=0), *inside.argmax(axis=0)]]:
            for arm in ([6, 0], [0, 6]):
                ImageDraw.Draw(sheet).line([*(end - arm), *(end + arm)], fill=1)
        marks = np.asarray(sheet)
    pixels[..., marks] = 255
    return Form(saved(folder / "scan.nrrd", pixels, grid))


def padded(sample, folder, variant):
    pixels, grid = parts(sample)
    level, margin = {"grey": 60, "light grey": 128}.get(variant, 0), round(15 / grid[0, 0])
    pixels[surround(pixels)] = 12 if variant == "black round grey" else level
    moved = homogeneous(np.eye(3), grid[:3, : pixels.ndim].sum(axis=1) * margin)
    return Form(saved(folder / "scan.nrrd", np.pad(pixels, margin, constant_values=level), grid), moved)


for each in (volume, image):
    FORMS[f"{each.__name__}: burned-in text, ruler and calipers"] = each, partial(burned_in, each)
    for shade in ("black", "grey", "light grey", "black round grey"):
        FORMS[f"{each.__name__}: {shade} surround"] = each, partial(padded, each, variant=shade)


@form(volume)
def tiff_pages(folder):
    first, *others = map(Image.fromarray, volume().scan.pixels)
    first.save(folder / "scan.tif", save_all=True, append_images=others)
    return Form(folder / "scan.tif", options={"spacing": (VOXEL_MM,) * 3})


@form(image, ".png", ".jpg", ".JPEG", ".tif", ".TIFF", ".bmp")
def picture(folder, variant):
    Image.fromarray(image().scan.pixels).save(folder / f"Bild ü{variant}", dpi=(96, 96), quality=90)
    return Form(folder / f"Bild ü{variant}", options={"spacing": (PIXEL_MM, PIXEL_MM)})


@form(image, "RGB", "RGBA", "P", "I;16")
def png_of_mode(folder, variant):
    pixels = image().scan.pixels
    made = Image.fromarray(pixels * np.uint16(257) if variant == "I;16" else tinted(pixels))
    made.convert(variant, palette=Image.Palette.ADAPTIVE).save(folder / "scan.png")
    return Form(folder / "scan.png", options={"spacing": (PIXEL_MM, PIXEL_MM)})


@form(image, "last in the file", "last in numpy")
def axis_of_one(folder, variant):
    pixels, grid = parts(image)
    if variant == "last in the file":
        return Form(saved(folder / "scan.nrrd", pixels[None], grid))
    return Form(saved(folder / "scan.nrrd", pixels[..., None], grid[:, [2, 0, 1, 3]]))


@form(image)
def probe_at_the_top(folder):
    pixels, true_grid = rearranged(*parts(image), (0, 1), (False, True))
    grid = image().scan.index_to_lps
    return Form(saved(folder / "scan.nrrd", pixels, grid), grid @ np.linalg.inv(true_grid))


@form(cine)
def plus_sequence(folder):
    made = itk_image(*parts(cine))
    for frame in range(made.GetDepth()):
        made.SetMetaData(f"Seq_Frame{frame:04}_Timestamp", str(frame / 10))
    sitk.WriteImage(made, str(folder / "scan.igs.mha"))
    return Form(folder / "scan.igs.mha")


@form(cine)
def slicer_sequence(folder):
    pixels, grid = parts(cine)
    header = {
        "kinds": ["list", "domain", "domain", "domain"],
        "space": "left-posterior-superior",
        "space directions": [[np.nan] * 3, *grid[:3, :3].T],
    }
    nrrd.write(
        str(folder / "scan.seq.nrrd"), pixels.transpose(0, 2, 1)[..., None], header, compression_level=1
    )
    return Form(folder / "scan.seq.nrrd")


@form(cine)
def nifti_time_series(folder):
    pixels, grid = parts(cine)
    nibabel.Nifti1Image(pixels.T[:, :, None], np.diag([-1, -1, 1, 1]) @ grid).to_filename(folder / "scan.nii")
    return Form(folder / "scan.nii")
