import shutil
import subprocess
from copy import deepcopy

import numpy as np
import pydicom
import pytest
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, RTStructureSetStorage, generate_uid
from scipy.spatial.transform import Rotation
from skimage.measure import find_contours

from ProstateSegmentationLib import Refusal
from ProstateSegmentationLib.arrays import homogeneous, transform
from ProstateSegmentationLib.cohort.case import Listing
from ProstateSegmentationLib.cohort.read import check_cases, list_cases
from ProstateSegmentationLib.evaluation.metrics import dice
from Testing.cohort.samples import as_image, command, read_rows, run, save, volume
from Testing.io.dicom_samples import slices

OBLIQUE = homogeneous(Rotation.from_euler("xyz", [8, -5, 12], degrees=True).as_matrix(), (-30, 12, 7.5))


def item(**values):
    dataset = Dataset()
    dataset.update(values)
    return dataset


class Study:
    """Every fourth slice of a simulated volume, as an oblique DICOM series."""

    def __init__(self, folder, n=0, patient="P1", **values):
        self.folder, self.mask = folder, volume(n).mask[::4]
        self.grid = OBLIQUE @ volume(n).scan.index_to_lps @ np.diag([1, 1, 4, 1])
        self.images = slices(volume(n).scan.pixels[::4], self.grid)
        shared = {
            "PatientID": patient,
            "SeriesInstanceUID": generate_uid(),
            "FrameOfReferenceUID": generate_uid(),
        }
        for image in self.images:
            image.update(shared | values)
        folder.mkdir(parents=True, exist_ok=True)
        for image in self.images:
            image.save_as(folder / f"US{image.SOPInstanceUID[-12:]}", enforce_file_format=True)

    def structure_set(self, masks=None, kind="CLOSED_PLANAR"):
        first, masks = self.images[0], masks or {"Rectum": np.roll(self.mask, 9, 1), "Prostate": self.mask}
        series = item(SeriesInstanceUID=first.SeriesInstanceUID)
        frame = item(RTReferencedStudySequence=[item(RTReferencedSeriesSequence=[series])])
        dataset = item(
            SOPClassUID=RTStructureSetStorage, SOPInstanceUID=generate_uid(), Modality="RTSTRUCT",
            PatientID=first.PatientID, SeriesInstanceUID=generate_uid(), StructureSetROISequence=[],
            ReferencedFrameOfReferenceSequence=[frame], ROIContourSequence=[],
        )  # fmt: skip
        for number, (name, mask) in enumerate(masks.items(), 1):
            outlines = [
                transform(self.grid, np.c_[line[:-1, ::-1] - 1, np.full(len(line) - 1, k)]).round(3)
                for k, plane in enumerate(mask)
                for line in find_contours(np.pad(plane, 1), 0.5)
            ]
            contours = [
                item(
                    ContourGeometricType=kind,
                    NumberOfContourPoints=len(each),
                    ContourData=each.ravel().tolist(),
                )
                for each in outlines
            ]
            dataset.StructureSetROISequence.append(
                item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=first.FrameOfReferenceUID)
            )
            dataset.ROIContourSequence.insert(0, item(ReferencedROINumber=number, ContourSequence=contours))
        return dataset

    def save(self, dataset, path=None):
        path = path or self.folder.parent / "RS.dcm"
        path.parent.mkdir(parents=True, exist_ok=True)
        dataset.file_meta = FileMetaDataset(item(TransferSyntaxUID=ExplicitVRLittleEndian))
        dataset.save_as(path, enforce_file_format=True)
        return path

    def read(self, label, **listed):
        path = self.save(label) if isinstance(label, Dataset) else label
        return Listing("case", image=self.folder, labels=(path,), **listed).load().mask


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study(tmp_path_factory.mktemp("study") / "US")


def gland_contours(dataset):
    return dataset.ROIContourSequence[0].ContourSequence


def test_the_prostate_is_read_to_the_voxel_also_under_a_truer_spacing(study):
    assert np.array_equal(study.read(study.structure_set()), study.mask)
    assert np.array_equal(study.read(study.structure_set(), spacing_mm=(0.8, 0.8, 5)), study.mask)


@pytest.mark.parametrize("kind", ["CLOSED_PLANAR", "CLOSEDPLANAR_XOR"])
def test_holes_islands_and_separate_pieces_are_kept(study, kind):
    mask = study.mask.copy()
    k, j, i = np.argwhere(mask).mean(axis=0).astype(int)
    mask[k, j - 5 : j + 6, i - 5 : i + 6] = False
    mask[k, j - 1 : j + 2, i - 1 : i + 2] = mask[k, 3:9, 3:9] = True
    assert np.array_equal(study.read(study.structure_set({"Prostate": mask}, kind)), mask)


def test_contours_that_repeat_or_overlap_do_not_cancel(study):
    dataset, shifted = study.structure_set(), np.roll(study.mask, 12, 2)
    gland_contours(dataset).extend(deepcopy(list(gland_contours(dataset))))
    gland_contours(dataset).extend(gland_contours(study.structure_set({"Other half": shifted})))
    assert np.array_equal(study.read(dataset), study.mask | shifted)


@pytest.mark.parametrize("name", ["PROSTATE", "Próstata", "Prostate_US", "US prostate"])
def test_the_usual_names_settle_which_is_the_gland(study, name):
    masks = {"Prostate+3mm": np.roll(study.mask, 5, 2), name: study.mask}
    assert np.array_equal(study.read(study.structure_set(masks)), study.mask)


def test_other_names_need_the_gland_to_be_chosen(study):
    other = np.roll(study.mask, 5, 2)
    dataset = study.structure_set({"CTV 1": study.mask, "CTV+3mm": other})
    for gland in ("", "CTV 2"):
        with pytest.raises(Refusal, match=r"holds 'CTV 1', 'CTV\+3mm'"):
            study.read(dataset, gland=gland)
    for gland, mask in (("ctv 1", study.mask), ("2", other), ("CTV+3mm", other), ("1+2", study.mask | other)):
        assert np.array_equal(study.read(dataset, gland=gland), mask)
    code = item(CodeValue="41216001")
    dataset.RTROIObservationsSequence = [item(ReferencedROINumber=1, RTROIIdentificationCodeSequence=[code])]
    assert np.array_equal(study.read(dataset), study.mask)
    with pytest.raises(Refusal, match="holds 'Rectum'"):
        study.read(study.structure_set({"Rectum": other}))


def referenced_series(dataset):
    return (
        dataset.ReferencedFrameOfReferenceSequence[0]
        .RTReferencedStudySequence[0]
        .RTReferencedSeriesSequence[0]
    )


def of_another_frame(dataset):
    del dataset.ReferencedFrameOfReferenceSequence
    for roi in dataset.StructureSetROISequence:
        roi.ReferencedFrameOfReferenceUID = "1.2.3"


def moved(dataset, affine):
    for contour in gland_contours(dataset):
        contour.ContourData = (
            transform(affine, np.reshape(contour.ContourData, (-1, 3))).round(3).ravel().tolist()
        )


FAULTS = {
    "another series": lambda dataset: referenced_series(dataset).update({"SeriesInstanceUID": "1.2.3"}),
    "belongs to another series": of_another_frame,
    "another patient": lambda dataset: dataset.update({"PatientID": "P2"}),
    "open contour": lambda dataset: gland_contours(dataset)[2].update(
        {"ContourGeometricType": "OPEN_PLANAR"}
    ),
    "no contour on 1 of": lambda dataset: gland_contours(dataset).pop(3),
    "has no contours": lambda dataset: dataset.ROIContourSequence[0].pop("ContourSequence"),
    "truncated or corrupt": lambda dataset: gland_contours(dataset)[2].update({"NumberOfContourPoints": 999}),
    "do not lie in this scan's slices": lambda dataset: moved(dataset, np.linalg.inv(OBLIQUE)),
    "mostly outside": lambda dataset: moved(dataset, homogeneous(np.eye(3), 70 * OBLIQUE[:3, 0])),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_structure_set_is_refused_with_its_cause(study, cause):
    dataset = study.structure_set()
    FAULTS[cause](dataset)
    with pytest.raises(Refusal, match=cause):
        study.read(dataset)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("undefined", [False, True])
def test_a_cut_file_is_never_read_as_a_shorter_gland(study, undefined):
    dataset = study.structure_set({"Prostate": study.mask})
    for element in dataset.iterall():
        element.is_undefined_length = undefined and element.VR == "SQ"
    path = study.save(dataset)
    whole = path.read_bytes()
    last_contour = whole.rindex(b"\xfe\xff\x00\xe0")
    for length in (len(whole) // 2, last_contour, last_contour + 2, last_contour + 300):
        path.write_bytes(whole[:length])
        with pytest.raises(Refusal, match="truncated"):
            study.read(path)


@pytest.mark.skipif(not shutil.which("plastimatch"), reason="needs plastimatch")
def test_an_export_that_plastimatch_wrote_is_read(tmp_path):
    mask = volume(0).mask.copy()
    k, j, i = np.argwhere(mask).mean(axis=0).astype(int)
    mask[k - 3 : k + 3, j - 3 : j + 3, i - 3 : i + 3] = False
    save(as_image(volume(0).scan.pixels, volume(0)), tmp_path / "scan.nrrd")
    save(as_image(mask, volume(0)), tmp_path / "structures/Prostate.nrrd")
    options = "--input scan.nrrd --input-prefix structures --patient-id P7 --output-dicom exports/one"
    subprocess.run(
        ["plastimatch", "convert", *options.split()], cwd=tmp_path, check=True, capture_output=True
    )
    (listing,) = list_cases(tmp_path / "exports")
    found = listing.load().mask
    assert (listing.name, listing.patient) == ("one", "P7")
    assert dice(found, mask) > 0.995 and not found[k, j, i]


@pytest.fixture
def tree(tmp_path):
    """Two studies of one patient, two series in one folder, and what else such exports hold."""
    places = {"2019/smith/plan/US": "A", "2019/smith/live/US": "A", "dump": "B", "dump/.": "C"}
    studies = [
        Study(tmp_path / "site" / place, n, patient) for n, (place, patient) in enumerate(places.items())
    ]
    for n, study in enumerate(studies):
        study.save(study.structure_set(), study.folder / ("../RT" if n < 2 else "") / f"RS{n}")
    older = studies[0].structure_set({"Prostate": np.roll(studies[0].mask, 5, 2)})
    studies[0].save(older, tmp_path / "site/old.dcm")
    newer = pydicom.dcmread(tmp_path / "site/2019/smith/plan/RT/RS0")
    newer.StructureSetDate = "20190502"
    newer.save_as(tmp_path / "site/2019/smith/plan/RT/RS0")
    ct = Study(tmp_path / "site/2019/smith/CT", 0, "A", Modality="CT")
    ct.save(ct.structure_set(), ct.folder / "RS.dcm")
    Study(tmp_path / "site/never contoured")
    (tmp_path / "site/notes.txt").write_text("Exported on Monday")
    return tmp_path / "site", studies


def test_a_tree_of_exports_is_a_cohort_grouped_by_patient_id(tree):
    folder, studies = tree
    notes = []
    cases = check_cases(list_cases(folder), note=notes.append)
    assert sorted(case.patient for case in cases) == ["A", "A", "B", "C"]
    assert [case.name for case in cases[:2]] == ["2019_smith_live", "2019_smith_plan"]
    masks = [case.load().mask for case in cases]
    assert all(any(np.array_equal(mask, study.mask) for mask in masks) for study in studies)
    assert any("Of its 2 structure sets the newest, RS0, is used" in note for note in notes)


def test_a_structure_set_without_its_images_is_a_problem_not_an_omission(tree):
    shutil.rmtree(tree[0] / "2019/smith/live/US")
    with pytest.raises(Refusal, match=r"1 of 4 cases.*RS1 belongs to no one series"):
        check_cases(list_cases(tree[0]))


def test_evaluate_takes_the_gland_that_is_named_and_batch_every_series(tmp_path, capsys):
    study = Study(tmp_path / "site/a")
    study.save(
        study.structure_set({"CTV": study.mask, "PTV": np.roll(study.mask, 20, 2)}), study.folder / "RS"
    )
    assert command("evaluate", tmp_path / "site", "-o", tmp_path / "scores") == 2
    assert "'CTV', 'PTV'" in (error := capsys.readouterr().err) and "--gland" in error
    assert command("evaluate", tmp_path / "site", "-o", tmp_path / "scores", "--gland", "CTV") == 0
    assert float(read_rows(tmp_path / "scores/scores.csv")[0]["dice"]) > 0.85
    Study(tmp_path / "site/b", 1)
    assert [(each.row["case"], each.failed) for each in run(tmp_path / "site", tmp_path / "out")] == [
        ("a", False),
        ("b", False),
    ]
