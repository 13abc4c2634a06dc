"""Small simulated scans, made once, and what the tests do to nodes."""

from functools import cache

import numpy as np
import slicer
from scipy.spatial.transform import Rotation
from vtkmodules.util.numpy_support import numpy_to_vtk

from ProstateSegmentationLib import simulation
from ProstateSegmentationLib.arrays import homogeneous
from ProstateSegmentationLib.io.write import write_labelled

RAS = np.array([-1, -1, 1])
SEED = 100_000


@cache
def volume_case(patient=0):
    return simulation.simulate_volume(SEED + patient, geometry="side-fire", spacing_mm=(0.8,) * 3, clear=True)


@cache
def frame_case():
    return simulation.simulate_frame(SEED, geometry="side-fire", pixel_mm=0.3, clear=True)


@cache
def cine_case():
    levels = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5]
    return simulation.simulate_cine(SEED, levels, geometry="side-fire", pixel_mm=0.4, clear=True)


def center(labelled):
    return labelled.center_lps * RAS


def written(labelled, path):
    write_labelled(labelled, path, path.with_name("label.nrrd"))
    return path


def loaded_by_slicer(path):
    return slicer.modules.volumes.logic().AddArchetypeVolume(str(path), path.stem)


def mask_of(segmentation, volume):
    return slicer.util.arrayFromSegmentBinaryLabelmap(segmentation, "Prostate", volume) > 0


def paint(segmentation, volume, mask, segment="Prostate"):
    slicer.util.updateSegmentBinaryLabelmapFromArray(mask.astype(np.uint8), segmentation, segment, volume)


def erase_a_side(segmentation, volume, settle=lambda: None):
    """The third of the gland with the lowest i goes, by the call that Segment Editor's effects end in."""
    mask = mask_of(segmentation, volume)
    settle()
    columns = np.flatnonzero(mask.any(axis=(0, 1)))
    mask[..., : columns[len(columns) // 3]] = False
    stroke, logic = slicer.vtkOrientedImageData(), slicer.vtkSlicerSegmentationsModuleLogic
    stroke.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(grid_of(volume)))
    stroke.SetDimensions(mask.shape[::-1])
    stroke.GetPointData().SetScalars(numpy_to_vtk(mask.astype(np.uint8).ravel(), deep=True))
    assert logic.SetBinaryLabelmapToSegment(stroke, segmentation, "Prostate", logic.MODE_MERGE_MIN)
    return mask


def turn(*degrees, scale=1.0, shift=0.0):
    return homogeneous(Rotation.from_euler("xyz", degrees, degrees=True).as_matrix() * scale, shift)


def grid_of(volume):
    from ProstateSegmentationSlicer.geometry import gridOf

    return gridOf(volume)


def regrid(volume, change):
    volume.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(change @ grid_of(volume)))


def put_under(node, matrix):
    parent = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    parent.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix))
    node.SetAndObserveTransformNodeID(parent.GetID())
    return parent


def nodes(kind):
    return slicer.util.getNodesByClass(f"vtkMRML{kind}Node")


def beyond_the_surface(user, mm=4.0):
    """World RAS of a point beyond the rightmost vertex of the surface that the panel shows."""
    points = slicer.util.arrayFromModelPoints(user.node("surface"))
    return points[points[:, 0].argmax()] + (mm, 0, 0)


def just_outside(result, side=0, mm=3.0):
    """World RAS of a point beyond the outline's leftmost (0) or rearmost (1) vertex."""
    vertices = result.surface.vertices
    return (vertices[vertices[:, side].argmax()] + np.eye(3)[side] * mm) * RAS
