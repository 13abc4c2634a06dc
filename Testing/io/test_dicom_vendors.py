"""Volumes that Eigen, Philips and GE store as clips or stills, against SlicerHeart's conventions."""

import numpy as np
import pytest
from pydicom import uid

from ProstateSegmentationLib import Refusal, read_scan
from Testing.io.dicom_samples import artemis, dataset, item, region, save

PIXELS = np.random.default_rng(0).integers(0, 256, (50, 60, 80), np.uint8)
SYNTAXES = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]


@pytest.fixture
def read(tmp_path):
    def save_and_read(made, *options, syntax=uid.ExplicitVRLittleEndian):
        made.file_meta.TransferSyntaxUID = syntax
        return read_scan(save(made, tmp_path / "a.dcm"), *options)

    return save_and_read


def slicer_hearts_grid(step_mm):
    """It sets spacing and origin on Slicer's reading of a clip, in RAS, and then cycles the three axes."""
    frames, rows, columns = PIXELS.shape
    to_ras = np.diag([-step_mm, -step_mm, step_mm, 1])
    to_ras[:3, 3] = np.array([rows, columns, -frames]) * step_mm / 2
    return np.diag([-1, -1, 1, 1]) @ to_ras[[1, 2, 0, 3]]


@pytest.mark.parametrize(("creator", "vr"), [("Eigen, Inc", "DS"), ("Eigen Artemis", "FD")])
@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize("size_mm", [0.45, [0.45] * 3])
def test_an_artemis_volume_lies_where_slicerheart_puts_it(read, creator, vr, syntax, size_mm):
    scan = read(artemis(PIXELS, private_mm=size_mm, creator=creator, vr=vr), syntax=syntax)
    assert (scan.kind, scan.notes) == ("volume", ())
    np.testing.assert_array_equal(scan.pixels, PIXELS)
    np.testing.assert_allclose(scan.index_to_lps, slicer_hearts_grid(0.45), atol=1e-6)
    np.testing.assert_allclose(scan.to_patient, np.eye(3), atol=1e-12)


def test_an_artemis_volume_stays_centred_at_the_users_scale(read):
    np.testing.assert_allclose(read(artemis(PIXELS), (0.6,) * 3).index_to_lps, slicer_hearts_grid(0.6))


def test_artemis_aspect_ratio_comes_first_and_a_disagreement_is_said(read):
    assert read(artemis(PIXELS, 450, 0.4502)).notes == ()
    for private_mm in (0.6, [0.45, 0.45, 0.6]):
        scan = read(artemis(PIXELS, 450, private_mm))
        np.testing.assert_allclose(scan.spacing_mm, 0.45)
        assert "two voxel sizes" in scan.notes[0].cause


def test_the_users_orientation_beats_the_vendors(read):
    scan = read(artemis(PIXELS, 450), None, "LPS")
    np.testing.assert_allclose(scan.to_patient @ scan.index_to_lps[:3, :3], np.eye(3) * 0.45, atol=1e-12)


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_a_philips_volume_has_its_private_spacing(read, syntax):
    made = dataset(PIXELS, FrameTime=33)
    made.private_block(0x200D, "Philips US Imaging DD 033", create=True).add_new(0x03, "DS", [9, 9, 9])
    made.private_block(0x200D, "Philips US Imaging DD 036", create=True).add_new(0x03, "DS", [0.5, 0.6, 0.7])
    scan = read(made, syntax=syntax)
    assert scan.kind == "volume"
    np.testing.assert_allclose(scan.spacing_mm, [0.5, 0.6, 0.7])


def kretz(**attributes):
    made = dataset(PIXELS[0], **attributes)
    made.private_block(0x7FE1, "Another maker", create=True)
    made.private_block(0x7FE1, "KRETZ_US", create=True).add_new(0x01, "OB", b"KRETZFILE 1.0   ")
    return made


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_a_kretz_volume_says_that_only_its_screenshot_was_read(read, syntax):
    scan = read(kretz(SequenceOfUltrasoundRegions=[region((60, 80), 0.5)]), syntax=syntax)
    assert [note.code for note in scan.notes] == ["screenshot-only"]
    with pytest.raises(Refusal, match=r"screenshot.*no pixel size"):
        read(kretz(), syntax=syntax)


@pytest.mark.parametrize(("kind", "notes"), [("Trace+3D", 1), ("2D", 0)])
def test_a_ge_movie_group_is_said_only_if_it_holds_a_volume(read, kind, notes):
    made, group = dataset(PIXELS[0], PixelSpacing=[0.5, 0.5]), item()
    group.private_block(0x7FE1, "GEMS_Ultrasound_MovieGroup_001", create=True).add_new(0x02, "LO", kind)
    made.private_block(0x7FE1, "GEMS_Ultrasound_MovieGroup_001", create=True).add_new(0x01, "SQ", [group])
    assert len(read(made).notes) == notes
