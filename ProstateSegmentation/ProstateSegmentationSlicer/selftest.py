"""The checks of ``ProstateSegmentationTest``. Slicer imports this at start, so they import what they need."""

from typing import Any
from unittest import TestCase

import slicer


def checkVolume(test: TestCase) -> None:
    from vtkmodules.vtkFiltersCore import vtkFeatureEdges, vtkMassProperties

    truth, (_segmentation, model, result) = _segmentSample(test, "volume")
    trueMl = truth.mask.sum() * truth.scan.spacing_mm.prod() / 1000
    test.assertAlmostEqual(result.volume_ml, trueMl, delta=0.2 * trueMl)

    edges, mass = vtkFeatureEdges(), vtkMassProperties()
    edges.FeatureEdgesOff()  # what is left are open and non-manifold edges
    edges.SetInputData(model.GetPolyData())
    edges.Update()
    test.assertEqual(edges.GetOutput().GetNumberOfCells(), 0, "the surface is not closed")
    mass.SetInputData(model.GetPolyData())
    test.assertAlmostEqual(mass.GetVolume() / 1000, result.volume_ml, delta=0.02 * result.volume_ml)


def checkFrame(test: TestCase) -> None:
    import numpy as np

    _truth, (_segmentation, curve, result) = _segmentSample(test, "image")
    test.assertTrue(curve.GetCurveClosed())
    points = slicer.util.arrayFromMarkupsCurvePoints(curve, world=True)
    areaMm2 = np.linalg.norm(np.cross(points, np.roll(points, 1, axis=0)).sum(axis=0)) / 2
    test.assertAlmostEqual(areaMm2, result.area_mm2, delta=0.02 * result.area_mm2)


def _segmentSample(test: TestCase, kind: str) -> tuple[Any, Any]:
    """Segment from the true centre, and check the accuracy and that the nodes are in the right place."""
    import numpy as np

    from ProstateSegmentationLib.evaluation.metrics import dice

    from .labelmap import SEGMENT_ID
    from .logic import ProstateSegmentationLogic, sample

    logic, truth = ProstateSegmentationLogic(), sample(kind)
    volume = logic.addScan(truth.scan, "Self test")
    segmentation, outline, result = outputs = logic.segment(volume, truth.center_lps * (-1, -1, 1))
    test.assertEqual(result.warnings, [])

    mask = slicer.util.arrayFromSegmentBinaryLabelmap(segmentation, SEGMENT_ID, volume).reshape(
        truth.mask.shape
    )
    test.assertTrue(np.array_equal(mask > 0, result.mask > 0), "the segment is not the result's mask")
    test.assertGreater(dice(mask, truth.mask), 0.87)
    test.assertIn("SCT^41216001", segmentation.GetSegmentation().GetSegment(SEGMENT_ID).GetTerminology())

    bounds = np.zeros(6)
    outline.GetRASBounds(bounds)
    voxels = truth.scan.lps(np.argwhere(mask.reshape(truth.scan.size[::-1]))[:, ::-1]) * (-1, -1, 1)
    expected = np.transpose([voxels.min(axis=0), voxels.max(axis=0)]).ravel()
    test.assertLess(abs(bounds - expected).max(), 1.5, "the outline does not lie on the segment")
    return truth, outputs
