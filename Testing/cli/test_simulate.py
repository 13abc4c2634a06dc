"""prostate-seg simulate."""

import csv

import numpy as np
import SimpleITK as sitk

from Testing.io.samples import centroid_lps, itk_geometry


def test_the_cohort_is_listed_with_each_glands_centroid_and_can_be_made_again(command, tmp_path):
    assert command("simulate", "-n", 2, "-o", "cases").status == 0
    with open("cases/cases.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["case", "patient", "image", "label", "center_l", "center_p", "center_s"]
    assert len({row["patient"] for row in rows}) == 2
    for row in rows:
        image, label = (sitk.ReadImage(f"cases/{row[column]}") for column in ("image", "label"))
        assert (row["image"][:7], row["label"][:7]) == ("images/", "labels/")
        assert image.IsSameImageGeometryAs(label)
        centroid = centroid_lps(sitk.GetArrayFromImage(label), itk_geometry(label))
        np.testing.assert_allclose([float(row[f"center_{axis}"]) for axis in "lps"], centroid, atol=0.06)

    first = (tmp_path / "cases" / rows[0]["image"]).read_bytes()
    listed = (tmp_path / "cases" / "cases.csv").read_bytes()
    assert command("simulate", "-n", 1, "-o", "cases").status == 0
    assert (tmp_path / "cases" / "cases.csv").read_bytes() == listed
    assert (tmp_path / "cases" / rows[0]["image"]).read_bytes() == first


def test_a_list_of_real_cases_is_never_replaced(command, tmp_path):
    (tmp_path / "cases.csv").write_text("case,image\ncase1,a.nrrd\n")
    ran = command("simulate", "-n", 1, "-o", ".")
    assert ran.status == 2
    assert "never replaced" in ran.err
    assert [path.name for path in tmp_path.iterdir()] == ["cases.csv"]
