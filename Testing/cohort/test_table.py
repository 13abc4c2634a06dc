import os

import pytest

from ProstateSegmentationLib import Refusal
from ProstateSegmentationLib.cohort.read import list_cases

CLEAN = """case,patient,image,label,center_l,center_p,center_s
007,Müller,images/a.nrrd,labels/a.nrrd,44.5,-37.25,28
b 2,B,images/b.nrrd,labels/b.nrrd,,,
"""
GERMAN = CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25")
HEADER, BODY = CLEAN.split("\n", 1)
SAVED = {
    "byte order mark": "\ufeff" + CLEAN,
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "mac lines": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": GERMAN,
    "separator hint": "sep=;\n" + GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "quoted decimal commas": CLEAN.replace("44.5", '"44,5"'),
    "letter case": HEADER.upper() + "\n" + BODY,
    "other titles": "Case ID, Patient ID, Image, Mask, Centre L (mm), Centre P (mm), Centre S (mm)\n" + BODY,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,,,\n\n"),
    "title above": "Our cohort, 2026\n\n" + CLEAN,
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "backslashes and capitals": CLEAN.replace("images/a", "Images\\A"),
    "RAS": CLEAN.replace("center_l,center_p", "center_r,center_a").replace("44.5,-", "-44.5,"),
    "not available": CLEAN.replace(",,,", ",NA,NA,NA"),
}


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images" / "a.nrrd").touch()

    def read(text, **options):
        (tmp_path / "cases.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return list_cases(tmp_path / "cases.csv", **options)

    return read


def test_a_clean_table_gives_names_patients_files_and_clicks(listed, tmp_path):
    first, second = listed(CLEAN)
    assert (first.name, first.patient, first.center_lps) == ("007", "Müller", (44.5, -37.25, 28))
    assert (first.image, first.labels) == (tmp_path / "images/a.nrrd", (tmp_path / "labels/a.nrrd",))
    assert (second.center_lps, second.problems) == (None, ())


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_spreadsheets_save_it_reads_like_a_clean_one(listed, form):
    assert listed(SAVED[form]) == listed(CLEAN)


def test_only_the_image_column_is_needed(listed):
    assert [each.name for each in listed("image\nx/one.nii.gz\ntwo.PNG\n")] == ["one", "two"]


def test_images_of_one_name_are_told_apart_by_their_folders(listed):
    assert [each.name for each in listed("image\np1/us.nii\np2/us.nii\nb.png\n")] == ["p1_us", "p2_us", "b"]


def test_a_rows_own_spacing_and_orientation_come_before_the_options(listed):
    table = "image,spacing_x,spacing_y,orientation\na.png,0.2,0.3,LA\nb.png,,,\n"
    own, other = listed(table, spacing=(0.5, 0.5), orientation="LP")
    assert (own.spacing_mm, own.orientation, other.spacing_mm, other.orientation) == (
        (0.2, 0.3),
        "LA",
        (0.5, 0.5),
        "LP",
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("44.5", "44,5", "Line 2 has more cells"),
        ("44.5", "44.5.1", "center_l is '44.5.1'"),
        ("44.5", "inf", "center_l is 'inf'"),
        ("44.5", "", "center_l has no number"),
        ("images/a.nrrd", "", "names no image"),
    ],
)
def test_a_bad_row_names_its_cause_and_spares_the_others(listed, old, new, cause):
    bad, good = listed(CLEAN.replace(old, new))
    assert cause in " ".join(map(str, bad.problems))
    assert not good.problems


def test_two_cases_of_one_name_are_both_flagged(listed):
    assert all("same name" in each.problems[0].cause for each in listed(CLEAN.replace("007", "B 2")))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        (BODY, "no 'image' column"),
        ("", "no 'image' column"),
        (HEADER, "no cases"),
        (CLEAN.replace("center_l", "center_x"), "known frame"),
        (CLEAN.replace("patient", "mask"), "more than one 'label'"),
    ],
)
def test_a_table_that_cannot_be_understood_is_refused(listed, text, cause):
    with pytest.raises(Refusal, match=cause):
        listed(text)


@pytest.mark.parametrize(
    ("titles", "cells", "spacing_mm", "step_mm"),
    [
        ("spacing", "0.3", (0.3,), None),
        ("pixel_size", '"0,3"', (0.3,), None),
        ("Pixel size (mm)", "0.3 mm", (0.3,), None),
        ("mm/px", "0.3", (0.3,), None),
        ("mm_per_pixel", "0.3", (0.3,), None),
        ("PixelSpacing,SpacingBetweenSlices", "0.3\\0.3,5", (0.3, 0.3), 5),
        ("spacing", '"(0.3, 0.4, 2.0)"', (0.3, 0.4, 2), None),
        ("Spacing [mm]", '"0,3 x 0,4 x 2"', (0.3, 0.4, 2), None),
        ("voxel_size", "0.8", (0.8, 0.8, 0.8), None),
        ("SpacingX,SpacingY,SpacingZ", "0.3,0.4,2", (0.3, 0.4, 2), None),
        ("y_spacing_mm,x_spacing_mm,SliceThickness,Slice step", "0.4,0.3,1,5", (0.3, 0.4), 5),
        ("pixdim1,pixdim2,pixdim3", "0.3,0.4,2", (0.3, 0.4, 2), None),
        ("spacing_z", "5", None, 5),
        ("size_x,gleason_scale,dx", "256,7,cancer", None, None),
    ],
)
def test_a_scale_is_used_whatever_its_columns_are_called(listed, titles, cells, spacing_mm, step_mm):
    (case,) = listed(f"image,{titles}\na.png,{cells}\n")
    assert (case.spacing_mm, case.slice_step_mm, case.problems) == (spacing_mm, step_mm, ())


@pytest.mark.parametrize(
    "title", ["spacing_cm", "Pixel size (µm)", "resolution", "px per mm", "SliceThickness"]
)
def test_a_column_that_may_hold_the_scale_is_never_passed_over(listed, title):
    with pytest.raises(Refusal, match="may give the scans' scale"):
        listed(f"image,{title}\na.png,3\n")


@pytest.mark.parametrize(
    ("titles", "cells"),
    [("PixelSpacing", "0.3\\0.4"), ("spacing", '"1,1"'), ("spacing,voxel_size", "0.3,0.4")],
)
def test_an_ambiguous_scale_fails_its_case(listed, titles, cells):
    assert listed(f"image,{titles}\na.png,{cells}\n")[0].problems


@pytest.mark.parametrize(
    ("title", "cell", "psa"),
    [("PSA", "6.5", 6.5), ("tPSA (ng/mL)", '"6,5"', 6.5), ("PSA µg/L", "6.5 µg/L", 6.5),
     ("psa", "<0.1", None), ("psa", '"1,234"', None)],
)  # fmt: skip
def test_a_psa_is_read_or_else_remarked_on(listed, title, cell, psa):
    (case,) = listed(f"image,{title},psa_density\na.png,{cell},0.2\n")
    assert (case.psa_ng_ml, case.problems, len(case.notes)) == (psa, (), psa is None)


def test_missing_paths_cost_one_listing_of_their_folder(listed, monkeypatch):
    listdir, asked = os.listdir, []
    monkeypatch.setattr(os, "listdir", lambda folder: asked.append(folder) or listdir(folder))
    assert len(listed("image\n" + "".join(f"images/{n}.nrrd\n" for n in range(200)))) == 200
    assert len(asked) == 1
