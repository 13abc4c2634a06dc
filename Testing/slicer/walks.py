"""The users' jobs, step by step. Each starts in an empty scene, and takes the manual's screenshots."""

import sys
import unittest
from unittest import mock

import numpy as np
import pydicom
import slicer
from ProstateSegmentationSlicer.geometry import ijkToWorld
from ProstateSegmentationSlicer.logic import sample
from ProstateSegmentationSlicer.points import readPoints

import ProstateSegmentationLib as psl
from ProstateSegmentationLib import simulation
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.io import wording
from Testing.cohort import samples as cohorts
from Testing.io import dicom_samples
from Testing.slicer import scenes, stills


def self_test(mouse, folder):
    tests = unittest.defaultTestLoader.loadTestsFromTestCase(
        sys.modules["ProstateSegmentation"].ProstateSegmentationTest
    )
    outcome = unittest.TextTestRunner(sys.stdout).run(tests)
    assert outcome.testsRun and outcome.wasSuccessful()


def volume(mouse, folder):
    _segment_and_correct(mouse, sample("volume"), folder, "panel-3d.png")


def frame(mouse, folder):
    slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpRedSliceView)
    _segment_and_correct(mouse, sample("image"), folder, "panel-2d.png")


def _segment_and_correct(mouse, labelled, folder, picture):
    panel, ui = mouse.panel, mouse.ui
    width = panel.form.width
    mouse.press(ui.loadButton, scenes.written(labelled, folder / "Simulated scan.nrrd"))
    image, center = panel.case.volume, scenes.center(labelled)
    _slice_through(center)

    def mask():
        return scenes.mask_of(panel.case.node("segmentation"), image)

    def distance_mm(ras):
        """From the segment's edge, in the clicked slice."""
        ijk = labelled.scan.ijk(ras * scenes.RAS)
        plane = mask()[round(ijk[2])]
        nearest = [np.linalg.norm(np.argwhere(side) - ijk[1::-1], axis=1).min() for side in (plane, ~plane)]
        return max(nearest) * labelled.scan.spacing_mm[0]

    mouse.click(mouse.at(center))
    assert dice(mask().reshape(labelled.mask.shape), labelled.mask) > 0.85
    fitted = mouse.reads(ui.sizeLabel)

    mouse.drag(mouse.at(center), mouse.at(center + np.array([2.5, 0, 0])))
    moved = slicer.util.arrayFromMarkupsControlPoints(panel.case.node("center"))
    assert np.allclose(moved - center, [2.5, 0, 0], atol=0.6), moved - center
    mouse.press(ui.undoButton)
    assert mouse.reads(ui.sizeLabel) == fitted

    k = round(labelled.scan.ijk(labelled.center_lps)[2])
    inside = labelled.scan.lps(np.insert(np.argwhere(mask()[k])[:, ::-1], 2, k, axis=1)) * scenes.RAS
    edge = inside[(inside @ [1, 0.7, 0]).argmax()]
    beyond = edge + np.array([3.5, 2.5, 0])
    mouse.press(ui.boundaryButton)
    assert distance_mm(beyond) > 2
    mouse.click(mouse.at(beyond))
    assert distance_mm(beyond) < 1.3
    mouse.press(ui.boundaryButton)
    mouse.drag(mouse.at(beyond), mouse.at(edge))
    assert distance_mm(edge) < 1.3 and distance_mm(beyond) > 2

    if ui.psaEdit.visible:
        mouse.type(ui.psaEdit, "6.4")
        assert panel.measured.psaDensity == 6.4 / panel.measured.volumeMl
    mouse.photograph(picture)
    assert panel.form.width <= width, "the panel has widened"

    mouse.click(mouse.at(edge))
    mouse.key("Delete", lambda: mouse.reads(ui.sizeLabel) == fitted)


def two_pictures(mouse, folder):
    panel, ui = mouse.panel, mouse.ui
    paths = stills.dicom_pair(folder)
    mouse.press(ui.loadButton, " ".join(f'"{path}"' for path in paths))
    expected = psl.combine_views(*(psl.segment(psl.read_scan(path)) for path in paths))
    assert mouse.actions == 2 and mouse.reads(ui.sizeLabel) == wording.volume_text(expected)

    def beyond(case, side):
        """Just outside the outline's end on that side."""
        curve = slicer.util.arrayFromMarkupsCurvePoints(case.node("contour"), world=True)
        return curve[(side * curve[:, 0]).argmax()] + (3 * side, 0, 0)

    def counts():
        return [len(readPoints(case).boundary) for case in (axial, sagittal)]

    axial, sagittal = panel.pictures.pair.cases
    sizes = [panel.pictures.gland.volume_ml]
    mouse.press(ui.boundaryButton)
    for case, view in ((axial, "Red"), (sagittal, "Yellow")):
        mouse.click(mouse.at(beyond(case, 1), view))
        sizes.append(panel.pictures.gland.volume_ml)
    assert counts() == [1, 1] and sizes[0] < sizes[1] < sizes[2], (counts(), sizes)
    mouse.move(mouse.at(beyond(axial, -1)))  # the way back to the panel leads across the other picture
    mouse.press(ui.undoButton)
    assert counts() == [1, 0] and np.isclose(panel.pictures.gland.volume_ml, sizes[1], rtol=0.01)
    mouse.press(ui.boundaryButton)
    (point,) = slicer.util.arrayFromMarkupsControlPoints(axial.node("boundary"))
    mouse.drag(mouse.at(point), mouse.at(point - (3, 0, 0)))
    assert counts() == [1, 0] and panel.pictures.gland.volume_ml < sizes[1] - 0.3

    mouse.type(ui.psaEdit, "6.4")
    mouse.photograph("two-pictures.png")
    mouse.press(ui.copyButton)
    gland = panel.pictures.gland
    assert gland.psa_ng_ml == 6.4
    assert slicer.app.clipboard().text().splitlines() == wording.note_lines(gland)


def brachytherapy(mouse, folder):
    """A stepper study of DICOM slices 5 mm apart, to a structure set on those slices."""
    panel, ui = mouse.panel, mouse.ui
    study = simulation.simulate_volume(scenes.SEED, geometry="stepper", spacing_mm=(0.4, 0.4, 5), clear=True)
    slices = dicom_samples.slices(study.scan.pixels, study.scan.index_to_lps)
    mouse.press(ui.loadFolderButton, dicom_samples.save_series(slices, folder / "Stepper study"))
    center = scenes.center(study)
    _slice_through(center)
    mouse.click(mouse.at(center))
    assert dice(scenes.mask_of(panel.case.node("segmentation"), panel.case.volume), study.mask) > 0.85

    mouse.press(ui.moreButton)
    mouse.type(ui.marginEdit, "3")
    mouse.type(ui.posteriorEdit, "0")
    mouse.press(ui.urethraButton)
    for along_mm in (-12, 12):
        mouse.click(mouse.at(center + np.array([0, 2, along_mm]), "Yellow"))
    mouse.press(ui.urethraButton)
    mouse.press(ui.moreButton)
    mouse.reach(ui.rtstructButton)
    mouse.photograph("panel-brachytherapy.png")
    mouse.press(ui.rtstructButton, folder / "plan.rtstruct.dcm")

    made = pydicom.dcmread(folder / "plan.rtstruct.dcm")
    assert [roi.ROIName for roi in made.StructureSetROISequence] == ["Prostate", "PTV", "Urethra"]
    assert made.PatientID == dicom_samples.PATIENT_ID
    contours = [contour for roi in made.ROIContourSequence for contour in roi.ContourSequence]
    heights = {each.SOPInstanceUID: each.ImagePositionPatient[2] for each in slices}
    for contour in contours:
        (image,) = contour.ContourImageSequence
        assert np.allclose(contour.ContourData[2::3], heights[image.ReferencedSOPInstanceUID], atol=0.01)


def review(mouse, folder):
    """A batch of five: three accepted, one corrected and one rejected, and a model trained on the four."""
    panel, ui, out = mouse.panel, mouse.ui, folder / "results"
    cohorts.run(cohorts.write_cohort(folder, list(map(cohorts.volume, range(5)))), out, formats=["seg.nrrd"])
    mouse.press(ui.moreButton)
    mouse.press(ui.reviewFolderButton, out)
    mouse.press(ui.moreButton)
    names = list(panel.review.review.decisions)
    for _ in range(2):
        mouse.press(ui.acceptButton)

    before, (center,) = panel.measured.volumeMl, readPoints(panel.case).center
    mask = scenes.mask_of(panel.case.node("segmentation"), panel.case.volume)
    edge = np.flatnonzero(mask[round(center[2]), round(center[1])])[-1]
    mouse.press(ui.correctButton)
    mouse.click(mouse.at(ijkToWorld(panel.case.volume, [(edge + 4, *center[1:])])[0]))
    corrected = panel.measured.volumeMl
    assert corrected > before
    mouse.photograph("review.png")
    for button in (ui.acceptButton, ui.rejectButton, ui.acceptButton):
        mouse.press(button)
    rows = {row["case"]: row for row in cohorts.read_rows(out / "results.csv")}
    decisions = ["accepted", "accepted", "corrected", "rejected", "accepted"]
    assert [rows[name]["review"] for name in names] == decisions
    assert np.isclose(float(rows[names[2]]["volume_ml"]), corrected, atol=0.01)

    train = panel.logic.train
    with mock.patch.object(panel.logic, "train", lambda *given: train(*given, "--effort", "0.01")):
        mouse.press(ui.trainReviewedButton)
    mouse.until(lambda: not panel.training.running, seconds=900)
    assert "Trained on 4 site scans" in mouse.reads(ui.trainingResultLabel)
    mouse.press(ui.useTrainedButton)
    assert not ui.useTrainedButton.visible
    mouse.press(ui.loadButton, folder / "images" / "case0.nrrd")
    mouse.press(ui.findButton)
    assert "Site model" in panel.current.boxed.model, panel.current.boxed.model
    mouse.press(ui.moreButton)
    mouse.press(ui.bundledModelButton)


def _slice_through(ras):
    """In place of the user's scrolling."""
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        view.JumpSliceByOffsetting(*ras)
