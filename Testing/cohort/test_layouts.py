import json

import pytest

from ProstateSegmentationLib import Refusal
from ProstateSegmentationLib.cohort.layouts import patient_in_name
from ProstateSegmentationLib.cohort.read import list_cases

LAYOUTS = {
    "plain": ("images/{}.nrrd", "labels/{}.nrrd"),
    "other endings and capitals": ("Images/{}.MHA", "Labels/{}.seg.nrrd"),
    "masks": ("images/{}.png", "masks/{}_gt.png"),
    "surfaces": ("images/{}.nii.gz", "labels/{}.stl"),
    "DICOM folders": ("images/{}/IM0001", "labels/{}_mask.nii"),
    "nnU-Net": ("imagesTr/{}_0000.nii.gz", "labelsTr/{}.nii.gz"),
    "µ-RegPro": ("val/us_images/{}.nii.gz", "val/us_labels/{}.nii.gz"),
    "µ-RegPro in one folder": ("{}_us_images.nii.gz", "{}_us_labels.nii.gz"),
    "side by side": ("{}.nrrd", "{}.seg.nrrd"),
}


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_pairs_its_images_and_labels(tmp_path, layout):
    image, label = LAYOUTS[layout]
    names = ["a.1", "b_0000"]
    touch(tmp_path, *(pattern.format(name) for pattern in (image, label) for name in names))
    for clutter in (
        ".DS_Store",
        "Thumbs.db",
        "._a.nrrd",
        "notes.txt",
        "a.1.raw",
        "a.1.img",
        "site.npz",
        "scores/report.html",
    ):
        touch(tmp_path / image.split("{}")[0], clutter)
    found = list_cases(tmp_path)
    assert [each.name for each in found] == names
    for each in found:
        assert (each.labels, each.problems) == ((tmp_path / label.format(each.name),), ())
        assert (tmp_path / image.format(each.name)).is_relative_to(each.image)


def test_a_label_without_an_image_is_a_problem_not_an_omission(tmp_path):
    touch(tmp_path, "images/a.nrrd", "labels/b.nrrd")
    image, label = list_cases(tmp_path)
    assert image.labels == ()
    assert "b.nrrd has no image" in str(label.problems[0])


@pytest.mark.parametrize(
    "labels",
    [{"background": 0, "rectum": 1, "Prostate": 2}, {"0": "background", "1": "rectum", "2": "prostate"}],
)
def test_nnunets_dataset_json_says_which_value_is_the_gland(tmp_path, labels):
    touch(tmp_path, "imagesTr/a_0000.nii.gz", "labelsTr/a.nii.gz")
    (tmp_path / "dataset.json").write_text(json.dumps({"labels": labels}))
    assert list_cases(tmp_path)[0].gland == "2"


def test_a_table_in_the_folder_adds_patients_but_hides_no_scan(tmp_path):
    touch(tmp_path, "images/a.nrrd", "labels/a.nrrd", "images/new.nrrd", "labels/new.nrrd")
    (tmp_path / "cases.csv").write_text("image,patient\nimages/a.nrrd,X\n")
    assert [(each.name, each.patient, len(each.labels)) for each in list_cases(tmp_path)] == [
        ("a", "X", 1),
        ("new", "", 1),
    ]


@pytest.mark.parametrize(
    ("name", "patient"),
    [
        ("patient07_scan2", "patient07"),
        ("sub-07_ses-2", "sub-07"),
        ("patient_7", "patient_7"),
        ("case_001", "case_001"),
    ],
)
def test_a_patient_is_read_from_a_name_only_where_it_says_so(name, patient):
    assert patient_in_name(name) == patient


def test_an_empty_or_missing_place_is_refused(tmp_path):
    with pytest.raises(Refusal, match="no cases"):
        list_cases(tmp_path)
    with pytest.raises(Refusal, match="check the path"):
        list_cases(tmp_path / "absent")
