import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from ProstateSegmentationLib import Refusal
from ProstateSegmentationLib.cohort.read import check_cases, list_cases, read_cases
from ProstateSegmentationLib.evaluation.slices import long_axis
from Testing.cohort.samples import as_image, frame, save, volume, write_cohort


def test_cases_load_as_they_were_written_in_any_process(tmp_path):
    (case,) = read_cases(write_cohort(tmp_path, [volume(0)]))
    loaded = pickle.loads(pickle.dumps(case)).load()
    assert np.array_equal(loaded.scan.pixels, volume(0).scan.pixels)
    assert np.array_equal(loaded.mask, volume(0).mask)
    assert case.center_lps == pytest.approx(volume(0).center_lps, abs=0.06)


def test_every_problem_is_listed_in_one_line(tmp_path):
    table = write_cohort(tmp_path, [frame(0)] * 8, patients=[*"ABCDEF", "", "H"])
    (tmp_path / "images/case1.nrrd").unlink()
    (tmp_path / "labels/case1.nrrd").unlink()
    (tmp_path / "labels/case2.nrrd").unlink()
    (tmp_path / "images/case3.nrrd").write_bytes(b"NRRD0004\nbroken")
    save(as_image(frame(0).mask & False, frame(0)), tmp_path / "labels/case4.nrrd")
    table.write_text(table.read_text().replace("labels/case5.nrrd,", "labels/case5.nrrd,9"))
    with pytest.raises(Refusal) as refusal:
        read_cases(table)
    heading, *problems = str(refusal.value).split(" [")
    assert heading == "6 of 8 cases cannot be used."
    causes = [
        "no label file",
        "no label file",
        "case3.nrrd",
        "is empty",
        "outside the image",
        "patient is not given",
    ]
    for n, (problem, cause) in enumerate(zip(problems, causes, strict=True), 1):
        assert problem.startswith(f"case{n}]") and cause in problem


def test_the_3d_method_refuses_flat_cases_and_the_2d_one_takes_just_the_drawn_slice(tmp_path):
    one_slice = volume(0).mask.copy()
    middle = np.argmax(one_slice.sum(axis=(1, 2)))
    one_slice[np.arange(len(one_slice)) != middle] = False
    table = write_cohort(tmp_path, [frame(0), replace(volume(0), mask=one_slice)])
    with pytest.raises(Refusal, match=r"case0.*needs a volume.*case1.*one slice only"):
        read_cases(table, "deformable")
    assert np.array_equal(read_cases(table, "aam")[1].load().scan.pixels, volume(0).scan.pixels[middle])


def test_one_patient_is_recognised_despite_letter_case_or_a_copied_scan(tmp_path):
    table = write_cohort(tmp_path, [frame(0), frame(1), frame(1), frame(2)], patients=["ab", "AB", "C", "D"])
    assert [case.patient for case in read_cases(table)] == ["ab", "ab", "ab", "D"]


def test_one_patient_is_recognised_however_the_accents_and_spaces_are_stored(tmp_path):
    table = write_cohort(tmp_path, [frame(0), frame(1)], patients=["M\u00fcller 2", "Mu\u0308ller\u00a0 2"])
    assert len({case.patient for case in read_cases(table)}) == 1


def test_a_label_in_place_of_the_scan_and_a_lesion_in_place_of_the_gland_are_refused(tmp_path):
    lesion = np.zeros_like(volume(0).mask)
    lesion[20:28, 40:50, 40:50] = True
    table = write_cohort(tmp_path, [volume(0), replace(volume(0), mask=lesion)])
    shutil.copy(tmp_path / "labels/case0.nrrd", tmp_path / "images/case0.nrrd")
    with pytest.raises(Refusal, match=r"case0.*is a label.*case1.*only 0.78 mL"):
        read_cases(table)


def test_a_folder_says_how_it_grouped_its_patients(tmp_path):
    write_cohort(tmp_path, [frame(0), frame(1), frame(2)])
    for part in ("images", "labels"):
        for n in (0, 1):
            shutil.move(tmp_path / part / f"case{n}.nrrd", tmp_path / part / f"patient7_visit{n}.nrrd")
    notes = []
    assert [case.patient for case in check_cases(list_cases(tmp_path), note=notes.append)] == [
        "case2",
        "patient7",
        "patient7",
    ]
    assert "3 scans count as 2 patients" in notes[0]


def test_a_header_that_lies_is_put_right_before_training(tmp_path):
    for part, array in (("images", volume(0).scan.pixels), ("labels", volume(0).mask)):
        image = sitk.PermuteAxes(as_image(array, volume(0)), [2, 0, 1])
        image.SetDirection(np.eye(3).ravel())
        save(image, tmp_path / part / "case.nrrd")
    notes = []
    (case,) = check_cases(list_cases(tmp_path), note=notes.append)
    assert long_axis(case.load().scan) == (0, True)
    assert "[case] The probe is not where the header says" in notes[0]


def test_the_published_challenge_case_is_the_same_gland_as_its_clean_copy(real_data):
    (published,) = (case.load() for case in read_cases(real_data / "as-published"))
    clean = next(each for each in list_cases(real_data / "trus") if each.name == "case68")
    assert clean.patient == "C"
    assert published.mask.sum() == clean.load().mask.sum()
    assert long_axis(published.scan) == (0, True)
