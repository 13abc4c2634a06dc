from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from scipy import ndimage
from skimage.measure import marching_cubes

from ProstateSegmentationLib import Refusal, read_scan, write_result
from ProstateSegmentationLib.arrays import bounding_box
from ProstateSegmentationLib.cohort.case import Listing
from ProstateSegmentationLib.cohort.labels import open_outline
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.structures import Structure
from Testing.cohort.samples import as_image, frame, save, volume
from Testing.io import dicom_samples
from Testing.io.dicom_samples import save_series, slices
from Testing.io.samples import drawn

TERMINOLOGY = "TerminologyEntry:List~SCT^123037004^Anatomical Structure~SCT^41216001^Prostate~^^~Codes~^^~^^|"


@pytest.fixture
def load(tmp_path):
    """The mask that a label gives on the first sample volume."""
    scan = save(as_image(volume(0).scan.pixels, volume(0)), tmp_path / "scan.nrrd")

    def read(label, name="label.nrrd", **listed):
        path = label if not isinstance(label, sitk.Image) else save(label, tmp_path / name)
        return Listing("case", image=scan, labels=(path,), **listed).load().mask

    return read


def labelmap(values=None):
    return as_image(volume(0).mask if values is None else values, volume(0))


def cropped(image):
    return image[bounding_box(volume(0).mask)[::-1]]


def segmentation(layers, *segments):
    image = cropped(
        sitk.Compose([labelmap(layer) for layer in layers]) if layers[1:] else labelmap(layers[0])
    )
    for n, fields in enumerate(segments):
        for key, value in {"ID": n, **fields}.items():
            image.SetMetaData(f"Segment{n}_{key}", str(value))
    return image


def write_stl(path, header="", flip=(1, 1, 1), keep=slice(None), scale=1.0):
    vertices, triangles, *_ = marching_cubes(np.pad(volume(0).mask.T, 1).astype(float), 0.5)
    corners = ((vertices - 1) * volume(0).scan.spacing_mm * flip * scale)[triangles[keep]]
    facets = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])
    facets["corners"] = corners
    path.write_bytes(header.encode().ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes())
    return path


def zones():
    values = volume(0).mask.astype(np.uint8)
    values[:, values.shape[1] // 2 :] *= 2
    return values


FORMS = {
    "nifti": lambda: (labelmap(), "label.nii.gz"),
    "metaimage of 255": lambda: (labelmap() * 255, "label.mha"),
    "float": lambda: (sitk.Cast(labelmap(), sitk.sitkFloat32), "label.nrrd"),
    "no geometry": lambda: (sitk.GetImageFromArray(volume(0).mask.astype(np.uint8)), "label.nrrd"),
    "cropped": lambda: (cropped(labelmap()), "label.nrrd"),
    "flipped": lambda: (sitk.Flip(labelmap(), [True, True, False]), "label.nii"),
    "other axis order": lambda: (sitk.PermuteAxes(labelmap(), [2, 0, 1]), "label.nrrd"),
    "first of several channels": lambda: (
        sitk.JoinSeries([labelmap() * 255, 1 - labelmap()]),
        "label.nii.gz",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_labelmap_gives_the_very_same_mask(load, form):
    assert np.array_equal(load(*FORMS[form]()), volume(0).mask)


def test_finer_and_blurred_labels_give_the_same_gland(load):
    assert np.array_equal(load(sitk.Expand(labelmap(), [3, 3, 1], sitk.sitkNearestNeighbor)), volume(0).mask)
    assert dice(load(labelmap(ndimage.gaussian_filter(volume(0).mask * 1.0, 1))), volume(0).mask) > 0.99


@pytest.mark.parametrize("cut", [cropped, lambda image: image])
def test_a_label_follows_its_scan_when_the_spacing_is_overridden(load, cut):
    assert np.array_equal(load(cut(labelmap()), spacing_mm=(0.7, 0.7, 1.0)), volume(0).mask)


def test_several_values_need_the_glands_to_be_named(load):
    with pytest.raises(Refusal, match=r"values 1, 2.*make up the gland"):
        load(labelmap(zones()))
    assert np.array_equal(load(labelmap(zones()), gland="1+2"), volume(0).mask)
    assert np.array_equal(load(labelmap(zones()), gland="2"), zones() == 2)
    assert np.array_equal(load(labelmap(zones()), gland="2.0"), zones() == 2)


@pytest.mark.parametrize("gland", [{"Name": "PROSTATE"}, {"Name": "Prostata", "Tags": TERMINOLOGY}])
def test_the_prostate_is_picked_from_a_layered_segmentation_by_name_or_code(load, gland):
    layers = [zones() == 1, volume(0).mask * np.uint8(3)]
    image = segmentation(
        layers, {"Name": "Lesion", "Layer": 0, "LabelValue": 1}, gland | {"Layer": 1, "LabelValue": 3}
    )
    assert np.array_equal(load(image, "label.seg.nrrd"), volume(0).mask)


def test_a_lone_segment_is_the_gland_and_zones_must_be_named(load):
    lone = segmentation([volume(0).mask], {"Name": "Segment_1"})
    assert np.array_equal(load(lone, "label.seg.nrrd"), volume(0).mask)
    image = segmentation(
        [zones()], *({"Name": name, "Layer": 0, "LabelValue": n + 1} for n, name in enumerate(["TZ", "PZ"]))
    )
    with pytest.raises(Refusal, match="'TZ', 'PZ'"):
        load(image, "label.seg.nrrd")
    assert np.array_equal(load(image, "label.seg.nrrd", gland="tz + pz"), volume(0).mask)
    with pytest.raises(Refusal, match="'TZ', 'PZ'"):
        load(image, "label.seg.nrrd", gland="TZ+PX")


@pytest.mark.parametrize(
    ("header", "flip"), [("SPACE=LPS", 1), ("3D Slicer output. SPACE=RAS", -1), ("", 1), ("", -1)]
)
def test_a_surface_is_filled_in_its_own_frame(load, tmp_path, header, flip):
    assert dice(load(write_stl(tmp_path / "label.STL", header, (flip, flip, 1))), volume(0).mask) > 0.995


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"keep": slice(200, None)}, "has holes"),
        ({"keep": slice(0)}, "empty or damaged"),
        ({"header": "SPACE=RAS"}, "mostly outside"),
        ({"scale": 0.001}, "in mm"),
        ({"scale": 0.1}, "in mm"),
    ],
)
def test_a_faulty_surface_is_refused(load, tmp_path, fault, cause):
    with pytest.raises(Refusal, match=cause):
        load(write_stl(tmp_path / "label.stl", **fault))


def moved(image, origin):
    image.SetOrigin(origin)
    return image


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: labelmap() * 0, "is empty"),
        (lambda: 1 - labelmap(), "corners as gland"),
        (lambda: labelmap(volume(0).scan.pixels), "grey levels"),
        (lambda: moved(labelmap(), (5, 0, 0)), "another spacing, origin or direction"),
        (lambda: moved(cropped(labelmap()), (500, 0, 0)), "mostly outside"),
        (lambda: sitk.GetImageFromArray(volume(0).mask[3:].astype(np.uint8)), "and its image is"),
    ],
)
def test_a_faulty_labelmap_is_refused(load, make, cause):
    with pytest.raises(Refusal, match=cause):
        load(make())


@pytest.mark.parametrize("colour", [255, (255, 0, 0), (0, 0, 1)])
def test_a_picture_labels_a_picture(tmp_path, colour):
    Image.fromarray(frame(0).scan.pixels).save(tmp_path / "scan.png")
    Image.fromarray(np.multiply.outer(frame(0).mask, colour).astype(np.uint8)).save(tmp_path / "label.png")
    listing = Listing(
        "case", image=tmp_path / "scan.png", labels=(tmp_path / "label.png",), spacing_mm=(0.5, 0.5)
    )
    assert np.array_equal(listing.load().mask, frame(0).mask)


def test_a_cropped_one_slice_segmentation_labels_a_2d_image(tmp_path):
    box = bounding_box(frame(0).mask)[::-1]
    label = save(
        sitk.JoinSeries([as_image(frame(0).mask, frame(0))[box]], 0, 2.5), tmp_path / "label.seg.nrrd"
    )
    scan = save(as_image(frame(0).scan.pixels, frame(0)), tmp_path / "scan.nrrd")
    assert np.array_equal(Listing("case", image=scan, labels=(label,)).load().mask, frame(0).mask)


def test_of_a_screen_with_two_views_the_labelled_one_is_taken_at_its_own_scale(tmp_path):
    pixels, mask = frame(0).scan.pixels, frame(0).mask
    views = [dicom_samples.region(mask.shape, 0.3), dicom_samples.region(mask.shape, 0.5, left=mask.shape[1])]
    screen = dicom_samples.dataset(np.hstack([pixels // 2, pixels]), SequenceOfUltrasoundRegions=views)
    Image.fromarray(np.hstack([mask & False, mask])).save(tmp_path / "label.png")
    loaded = Listing(
        "case", image=dicom_samples.save(screen, tmp_path / "scan.dcm"), labels=(tmp_path / "label.png",)
    ).load()
    assert np.array_equal(loaded.scan.pixels, pixels) and np.array_equal(loaded.mask, mask)
    assert loaded.scan.spacing_mm[:2] == pytest.approx(0.5)


def test_a_dicom_seg_labels_its_series(tmp_path):
    series = save_series(slices(volume(0).scan.pixels, volume(0).scan.index_to_lps), tmp_path / "series")
    scan = read_scan(series)
    write_result(drawn(scan, volume(0).mask), scan, tmp_path / "a.dcm")
    assert np.array_equal(
        Listing("a", image=series, labels=(tmp_path / "a.dcm",)).load().mask, volume(0).mask
    )


@pytest.mark.parametrize("name", ["a.dcm", "a.seg.nrrd", "a.rtstruct.dcm"])
def test_the_gland_is_found_among_the_structures_that_we_saved(tmp_path, name):
    series = save_series(slices(volume(0).scan.pixels, volume(0).scan.index_to_lps), tmp_path / "series")
    scan, rectum = read_scan(series), np.roll(volume(0).mask, 9, 1).view(np.uint8)
    result = replace(drawn(scan, volume(0).mask), structures=(Structure("Rectum", rectum),))
    write_result(result, scan, tmp_path / name)
    assert dice(open_outline(tmp_path / name, scan).mask, volume(0).mask) > 0.99
    assert dice(open_outline(tmp_path / name, scan, gland="rectum").mask, rectum) > 0.99


def test_a_dicom_seg_labels_its_still(tmp_path):
    views = [dicom_samples.region(frame(0).mask.shape, 0.5)]
    still = dicom_samples.dataset(frame(0).scan.pixels, SequenceOfUltrasoundRegions=views)
    scan = read_scan(dicom_samples.save(still, tmp_path / "scan.dcm"))
    write_result(drawn(scan, frame(0).mask), scan, tmp_path / "a.dcm")
    assert np.array_equal(open_outline(tmp_path / "a.dcm", scan).mask, frame(0).mask)
