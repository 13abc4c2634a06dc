import json
import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ProstateSegmentationLib import Refusal
from ProstateSegmentationLib.arrays import homogeneous
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.cohort.read import read_cases
from ProstateSegmentationLib.cohort.training_set import add_case, count_cases
from Testing.cohort.samples import assert_refused_on_a_full_disk, frame, volume, write_cohort


def test_a_case_comes_back_in_the_patients_axes(tmp_path):
    turn = Rotation.from_euler("xyz", [80, 20, -30], degrees=True).as_matrix()
    scan = volume(0).scan
    askew = replace(scan, index_to_lps=homogeneous(turn) @ scan.index_to_lps, to_patient=turn.T)
    add_case(tmp_path, LabelledScan(askew, volume(0).mask.astype(np.uint8)))
    loaded = read_cases(tmp_path)[0].load()
    assert np.array_equal(loaded.scan.pixels, scan.pixels) and np.array_equal(loaded.mask, volume(0).mask)
    assert homogeneous(loaded.scan.to_patient) @ loaded.scan.index_to_lps == pytest.approx(
        scan.index_to_lps, abs=1e-6
    )


def test_adding_a_scan_again_replaces_its_label_and_keeps_its_patient(tmp_path):
    add_case(tmp_path, frame(0), "123")
    add_case(tmp_path, frame(1), "123")
    corrected = np.roll(frame(0).mask, 3)
    add_case(tmp_path, replace(frame(0), mask=corrected))
    assert count_cases(tmp_path, "aam") == (2, 1)
    assert np.array_equal(read_cases(tmp_path)[0].load().mask, corrected)


def test_nothing_of_the_patient_or_the_source_is_stored(tmp_path):
    named = replace(frame(0).scan, sources=(tmp_path / "Doe Jane.dcm",), notes=("Doe",))
    for folder in (tmp_path / "one", tmp_path / "two"):
        add_case(folder, replace(frame(0), scan=named), "Doe^Jane")
    assert not any(
        "Doe" in str(path) or (path.is_file() and b"Doe" in path.read_bytes()[:2000])
        for path in tmp_path.rglob("*")
    )
    assert read_cases(tmp_path / "one")[0].patient != read_cases(tmp_path / "two")[0].patient


def test_only_what_was_drawn_is_kept_and_each_method_gets_what_suits_it(tmp_path):
    assert count_cases(tmp_path / "set", "aam") == (0, 0)
    one_slice = (
        volume(0).mask
        & (np.arange(len(volume(0).mask)) == np.argmax(volume(0).mask.sum(axis=(1, 2))))[:, None, None]
    )
    cine = replace(
        frame(0).scan, pixels=np.stack([frame(0).scan.pixels // n for n in (1, 2, 3)]), kind="cine"
    )
    for labelled in (
        volume(0),
        replace(volume(0), mask=one_slice),
        LabelledScan(cine, np.multiply.outer([True, False, True], frame(0).mask)),
        LabelledScan(cine, np.multiply.outer([False, True, False], frame(0).mask)),
    ):
        add_case(tmp_path / "set", labelled)
    assert (count_cases(tmp_path / "set", "deformable"), count_cases(tmp_path / "set", "aam")) == (
        (1, 1),
        (4, 2),
    )
    cases = read_cases(tmp_path / "set", "aam")
    assert [case.kind for case in cases] == ["volume", "image", "cine", "image"]
    assert len(cases[2].load().mask) == 2


def test_deleting_an_image_removes_its_case(tmp_path):
    name = add_case(tmp_path, frame(0))
    add_case(tmp_path, frame(1))
    (tmp_path / "images" / f"{name}.nrrd").unlink()
    assert len(read_cases(tmp_path)) == 1


@pytest.mark.parametrize(
    ("change", "cause"), [({"format_version": 99}, "newer release"), ({"cases": []}, "damaged")]
)
def test_a_newer_or_damaged_set_is_refused_and_left_alone(tmp_path, change, cause):
    add_case(tmp_path, frame(0))
    index = tmp_path / "training-set.json"
    index.write_text(text := json.dumps(json.loads(index.read_text()) | change))
    with pytest.raises(Refusal, match=cause):
        add_case(tmp_path, frame(1))
    assert index.read_text() == text


def test_an_empty_label_and_a_folder_of_other_cases_are_refused(tmp_path):
    with pytest.raises(Refusal, match="empty"):
        add_case(tmp_path, replace(frame(0), mask=frame(0).mask & False))
    write_cohort(tmp_path, [frame(0)])
    with pytest.raises(Refusal, match="already holds"):
        add_case(tmp_path, frame(1))


def test_a_full_disk_leaves_the_set_as_it_was(tmp_path):
    add_case(tmp_path / "set", frame(0))
    (tmp_path / "case").write_bytes(pickle.dumps(replace(frame(0), mask=np.roll(frame(0).mask, 3))))
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    script = (
        "import pickle, sys; from ProstateSegmentationLib.cohort.training_set import add_case; "
        "add_case(sys.argv[1], pickle.load(open(sys.argv[2], 'rb')))"
    )
    assert_refused_on_a_full_disk(sys.executable, "-c", script, tmp_path / "set", tmp_path / "case")
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before
