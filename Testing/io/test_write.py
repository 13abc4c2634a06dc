"""Every output is read back by a reader other than the one that wrote it."""

import csv
import json
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from scipy.spatial.transform import Rotation
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkFeatureEdges
from vtkmodules.vtkIOGeometry import vtkSTLReader
from vtkmodules.vtkIOImage import vtkMetaImageReader

from ProstateSegmentationLib import Doubt, Refusal, read_scan
from ProstateSegmentationLib.arrays import homogeneous
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.io.table import as_text, write_csv
from ProstateSegmentationLib.io.write import write_labelled, write_result
from ProstateSegmentationLib.structures import Structure
from Testing.io.samples import (
    PIXEL_MM,
    centroid_lps,
    cine,
    drawn,
    image,
    itk_geometry,
    saved,
    saved_sample,
    volume,
)

# Oblique, mirrored, unequal and far from the origin, so that no slip cancels out.
GRID = homogeneous(Rotation.from_rotvec([0.2, -0.1, 0.3]).as_matrix() * [0.7, -0.8, 0.9], [-100, 20, 300])
LPS_TO_RAS = np.diag([-1, -1, 1, 1])


@pytest.fixture(scope="module")
def scan():
    return replace(volume().scan, index_to_lps=GRID)


@pytest.fixture(scope="module")
def result(scan):
    return drawn(scan, volume().mask)


def by_pynrrd(path):
    array, header = nrrd.read(str(path), index_order="C")
    assert header["space"] == "left-posterior-superior"
    return array, homogeneous(header["space directions"].T, header["space origin"])


def by_nibabel(path):
    nifti = nibabel.load(path)
    np.testing.assert_allclose(nifti.get_qform(), nifti.get_sform(), atol=1e-4)
    return np.asarray(nifti.dataobj).T, LPS_TO_RAS @ nifti.affine


def by_vtk(path):
    reader = vtkMetaImageReader()
    reader.SetFileName(str(path))
    reader.Update()
    made = reader.GetOutput()
    line = next(line for line in path.read_bytes().splitlines() if line.startswith(b"TransformMatrix"))
    directions = np.array(line.split()[2:], float).reshape(3, 3).T  # which VTK's reader leaves out
    array = vtk_to_numpy(made.GetPointData().GetScalars()).reshape(made.GetDimensions()[::-1])
    return array, homogeneous(directions * made.GetSpacing(), made.GetOrigin())


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        ("Größe 1.nrrd", by_pynrrd),
        ("a.NRRD", by_pynrrd),
        ("a.nhdr", by_pynrrd),
        ("a.seg.nrrd", by_pynrrd),
        ("a.nii", by_nibabel),
        ("A.NII.GZ", by_nibabel),
        ("a.mha", by_vtk),
        ("a.mhd", by_vtk),
    ],
)
def test_a_labelmap_keeps_every_voxel_in_its_place(tmp_path, scan, result, name, reader):
    write_result(result, scan, [tmp_path / "new folder" / name])
    array, grid = reader(tmp_path / "new folder" / name)
    np.testing.assert_array_equal(array, result.mask, strict=True)
    np.testing.assert_allclose(grid, GRID, atol=1e-4)


_IN_SLICER = """
import json, sys, slicer, vtk
from vtk.util.numpy_support import vtk_to_numpy
scene, node = slicer.vtkMRMLScene(), slicer.vtkMRMLSegmentationNode()
storage, model = slicer.vtkMRMLSegmentationStorageNode(), slicer.vtkMRMLModelNode()
mesh_storage = slicer.vtkMRMLModelStorageNode()
mesh_storage.SetCoordinateSystem(slicer.vtkMRMLStorageNode.CoordinateSystemRAS)  # the file must overrule this
for target, reader, path in ((node, storage, sys.argv[1]), (model, mesh_storage, sys.argv[2])):
    scene.AddNode(target), scene.AddNode(reader)
    reader.SetFileName(path)
    assert reader.ReadData(target)
segment, other = map(node.GetSegmentation().GetNthSegment, (0, 1))
labels = slicer.vtkOrientedImageData()
node.GetBinaryLabelmapRepresentation("Segment_1", labels)
count = int(vtk_to_numpy(labels.GetPointData().GetScalars()).sum())
print(json.dumps({
    "other": [other.GetName(), other.GetTerminology(), count],
    "name": segment.GetName(), "terminology": segment.GetTerminology(),
    "segment": node.GetSegmentCenterRAS("Prostate"), "model": model.GetPolyData().GetCenter(),
}))
"""


@pytest.mark.skipif(not find_spec("slicer"), reason="slicer-core is not installed")
def test_slicer_reads_the_segmentation_and_the_surface_into_one_place(tmp_path, scan, result):
    paths = [tmp_path / "a.seg.nrrd", tmp_path / "a.stl"]
    overlapping = np.roll(result.mask, 5, axis=1)
    overlapping[:40] = 0
    (note,) = write_result(replace(result, structures=(Structure("Lesion 1", overlapping),)), scan, paths)
    assert note.cause.startswith("Left out of a.stl: Lesion 1.")
    ran = subprocess.run([sys.executable, "-c", _IN_SLICER, *paths], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    seen = json.loads(ran.stdout.splitlines()[-1])
    assert seen["name"] == "Prostate"
    name, terminology, count = seen["other"]
    assert (name, count) == ("Lesion 1", overlapping.sum())
    assert "SCT^4147007^Mass" in terminology
    assert "SCT^41216001^Prostate" in seen["terminology"]
    ras = result.surface.vertices * [-1, -1, 1]
    np.testing.assert_allclose(seen["model"], (ras.min(axis=0) + ras.max(axis=0)) / 2, atol=1e-3)
    np.testing.assert_allclose(seen["segment"], seen["model"], atol=4)  # one is the middle of an oblique box


def test_the_stl_is_closed_faces_outward_and_keeps_volume_and_position(tmp_path, scan, result):
    write_result(result, scan, tmp_path / "a.stl")
    assert b"SPACE=LPS" in (tmp_path / "a.stl").read_bytes()[:80]
    reader, edges = vtkSTLReader(), vtkFeatureEdges()
    reader.SetFileName(str(tmp_path / "a.stl"))
    edges.SetInputConnection(reader.GetOutputPort())
    edges.FeatureEdgesOff()
    edges.Update()
    assert edges.GetOutput().GetNumberOfCells() == 0
    mesh = reader.GetOutput()
    points = vtk_to_numpy(mesh.GetPoints().GetData()).astype(float)
    corners = points[vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)]
    signed_ml = np.linalg.det(corners) / 6000
    assert signed_ml.sum() == pytest.approx(result.volume_ml, rel=0.02)
    centroid = np.average(corners.sum(axis=1) / 4, axis=0, weights=signed_ml)
    np.testing.assert_allclose(centroid, centroid_lps(result.mask, GRID), atol=0.1)


def test_a_png_labelmap_keeps_its_pixels_and_states_their_size(tmp_path):
    write_result(drawn(image().scan, image().mask), image().scan, tmp_path / "a.png")
    theirs = sitk.ReadImage(str(tmp_path / "a.png"))
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), 255 * image().mask)
    np.testing.assert_allclose(theirs.GetSpacing(), PIXEL_MM, rtol=1e-3)


@pytest.mark.parametrize(
    "stored", [lambda a: a, lambda a: a[None], lambda a: a[..., None], lambda a: a[:, None]]
)
def test_a_plane_is_written_with_the_very_axes_of_its_file(tmp_path, stored):
    pixels = stored(image().scan.pixels)
    grid = GRID * [0.4, 0.4, 0.4, 1] if pixels.ndim == 3 else np.diag([0.3, 0.4, 1, 1])
    scan = read_scan(saved(tmp_path / "scan.nrrd", pixels, grid))
    write_result(drawn(scan, image().mask), scan, tmp_path / "a.nrrd")
    theirs = sitk.ReadImage(str(tmp_path / "a.nrrd"))
    np.testing.assert_array_equal(sitk.GetArrayFromImage(theirs), stored(image().mask))
    np.testing.assert_allclose(itk_geometry(theirs), grid, atol=1e-9)


def test_outputs_carry_the_users_spacing(tmp_path):
    scan = read_scan(saved(tmp_path / "scan.nrrd", volume().scan.pixels, np.eye(4)), spacing=(0.6, 0.7, 0.8))
    write_result(drawn(scan, volume().mask), scan, tmp_path / "a.nii")
    np.testing.assert_allclose(nibabel.load(tmp_path / "a.nii").header.get_zooms(), [0.6, 0.7, 0.8])


@pytest.mark.parametrize("ending", [".nrrd", ".nii.gz", ".mha"])
def test_a_written_cine_is_read_back_as_a_cine(tmp_path, ending):
    write_labelled(cine(), tmp_path / f"image{ending}", tmp_path / f"label{ending}")
    for name, array in (("image", cine().scan.pixels), ("label", cine().mask)):
        again = read_scan(tmp_path / f"{name}{ending}")
        assert again.kind == "cine"
        np.testing.assert_array_equal(again.pixels, array)


@pytest.mark.parametrize("kind", ["i1", "u2", ">i2", "i4", "i8", "f4", "f8"])
def test_a_scan_of_any_type_is_written_as_it_is(tmp_path, kind):
    pixels = (image().scan.pixels // 2).astype(kind)
    labelled = LabelledScan(replace(image().scan, pixels=pixels), image().mask)
    write_labelled(labelled, tmp_path / "a.nrrd", tmp_path / "label.nrrd")
    np.testing.assert_array_equal(sitk.GetArrayFromImage(sitk.ReadImage(str(tmp_path / "a.nrrd"))), pixels)


def table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_json_and_csv_give_the_sizes_of_a_known_box(tmp_path, scan):
    mask = np.zeros_like(volume().mask)
    mask[10:60, 10:50, 10:70] = True
    scan = replace(scan, index_to_lps=np.diag([0.5, 0.5, 1, 1]))
    write_result(
        drawn(scan, mask, doubts=(Doubt("a", "One"), Doubt("b", "Two"))),
        scan,
        [tmp_path / "a.json", tmp_path / "a.csv"],
    )
    figures, (row,) = json.loads((tmp_path / "a.json").read_text()), table(tmp_path / "a.csv")
    assert figures["volume_ml"] == float(row["volume_ml"]) == 30
    assert figures["diameters_mm"] == [float(row[f"{name}_mm"]) for name in ("width", "height", "length")]
    assert figures["diameters_mm"] == pytest.approx([30, 20, 50], rel=0.02)
    assert figures["ellipsoid_volume_ml"] == pytest.approx(30 * np.pi / 6, rel=0.06)
    assert (figures["area_mm2"], row["area_mm2"]) == (None, "")
    assert (figures["warnings"], row["warnings"]) == (["One.", "Two."], "One. Two.")


def test_a_cine_is_measured_frame_by_frame_and_has_no_volume(tmp_path):
    mask = np.zeros_like(cine().mask)
    mask[0, :100, :200] = mask[2, :50, :100] = True
    write_result(drawn(cine().scan, mask), cine().scan, [tmp_path / "a.json", tmp_path / "a.csv"])
    figures = json.loads((tmp_path / "a.json").read_text())
    assert figures["volume_ml"] is None
    assert figures["frames"][2] == {"frame": 2, "area_mm2": 450, "width_mm": 30, "height_mm": 15}
    assert [float(row["area_mm2"]) for row in table(tmp_path / "a.csv")] == [1800, 0, 450, 0]


def test_the_slices_of_a_stack_add_up_to_its_volume(tmp_path, scan, result):
    write_result(replace(result, stack=True), scan, tmp_path / "a.csv")
    gland, *slices = table(tmp_path / "a.csv")
    assert [int(row["slice"]) for row in slices] == np.flatnonzero(result.mask.any(axis=(1, 2))).tolist()
    assert sum(float(row["area_mm2"]) for row in slices) * 0.9 / 1000 == pytest.approx(
        float(gland["volume_ml"]), rel=1e-4
    )


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_text_that_a_spreadsheet_would_run_stays_text(tmp_path, text):
    write_csv(tmp_path / "a.csv", [{"case": text, "error": -1.5}, {"case": 'Müller, "B"', text: None}])
    assert table(tmp_path / "a.csv") == [
        {"case": f"'{text}", "error": "-1.5", as_text(text): ""},
        {"case": 'Müller, "B"', "error": "", as_text(text): ""},
    ]


@pytest.mark.parametrize(
    ("sample", "name", "cause"),
    [
        (volume, "a.xyz", "no output format"),
        (volume, "a.png", "one plane"),
        (image, "a.rtstruct.dcm", "slices of a volume"),
        (cine, "a.dcm", "have no position"),
        (image, "a.stl", "no surface"),
        (cine, "a.seg.nrrd", "frames for slices"),
    ],
)
def test_one_refused_output_leaves_every_file_as_it_was(tmp_path, sample, name, cause):
    (tmp_path / "old.json").write_text(old := '{"format_version": 1}')
    paths = [tmp_path / each for each in ("old.json", "new/new.mhd", name, "new.csv")]
    with pytest.raises(Refusal, match=cause):
        write_result(drawn(sample().scan, sample().mask), sample().scan, paths)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.json", old)]


def test_sheared_axes_are_kept_in_nrrd_and_refused_for_nifti(tmp_path, scan):
    sheared = replace(scan, index_to_lps=GRID + np.diag([0, 0.3, 0], 1))
    result = drawn(sheared, volume().mask)
    write_result(result, sheared, tmp_path / "a.nrrd")
    np.testing.assert_allclose(by_pynrrd(tmp_path / "a.nrrd")[1], sheared.index_to_lps)
    with pytest.raises(Refusal, match="sheared"):
        write_result(result, sheared, tmp_path / "a.nii")


def test_an_input_is_never_replaced_under_any_of_its_names(tmp_path):
    path = saved_sample(image, tmp_path / "scan.nrrd")
    (tmp_path / "link.nrrd").hardlink_to(path)
    (tmp_path / "folder").mkdir()
    scan, before = read_scan(path), path.read_bytes()
    for name in ("scan.nrrd", "folder/../scan.nrrd", "link.nrrd"):
        with pytest.raises(Refusal, match="is an input"):
            write_result(drawn(scan, image().mask), scan, tmp_path / name)
    with pytest.raises(Refusal, match="is an input"):
        write_labelled(LabelledScan(scan, image().mask), path, tmp_path / "label.nrrd")
    assert path.read_bytes() == before


def test_the_data_file_of_an_output_never_replaces_that_of_the_input(tmp_path):
    header = saved(tmp_path / "a.mhd", image().scan.pixels, image().scan.index_to_lps, compressed=True)
    scan = read_scan(header.rename(tmp_path / "scan.mhd"))
    with pytest.raises(Refusal, match=r"a\.zraw is an input"):
        write_result(drawn(scan, image().mask), scan, tmp_path / "a.mhd")
    np.testing.assert_array_equal(read_scan(tmp_path / "scan.mhd").pixels, scan.pixels)


def test_an_output_that_is_locked_stops_the_others_too(tmp_path, scan, result, monkeypatch):
    def open_unless_locked(path, mode="r", *others, **options):
        if path == tmp_path / "in Excel.csv":
            raise PermissionError(13, "Permission denied")
        return open(path, mode, *others, **options)

    (tmp_path / "in Excel.csv").touch()
    monkeypatch.setattr(type(tmp_path), "open", open_unless_locked)
    with pytest.raises(Refusal, match=r"in Excel\.csv \(Permission denied"):
        write_result(result, scan, [tmp_path / "in Excel.csv", tmp_path / "a.nrrd"])
    assert not (tmp_path / "a.nrrd").exists()


def test_a_place_that_cannot_be_written_is_refused(tmp_path, scan, result):
    (tmp_path / "file").touch()
    (tmp_path / "folder.json").mkdir()
    for name, cause in (
        ("file/a.json", "Cannot write"),
        ("folder.json", "folder"),
        ("a" * 300 + ".json", "Cannot"),
    ):
        with pytest.raises(Refusal, match=cause):
            write_result(result, scan, [tmp_path / "good.json", tmp_path / name])
        assert not (tmp_path / "good.json").exists()
