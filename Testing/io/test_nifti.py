"""NIfTI's pairs of files, and its two ways of placing an image."""

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from ProstateSegmentationLib import Refusal, read_scan
from ProstateSegmentationLib.arrays import homogeneous
from Testing.io import dicom_samples as dicom
from Testing.io.samples import itk_geometry

PIXELS = np.random.default_rng(0).integers(0, 256, (30, 40, 50), np.uint8)
TO_RAS = homogeneous(Rotation.from_rotvec([0.2, -0.3, 0.1]).as_matrix() * [0.7, 0.8, -0.9], [10, -20, 30])


@pytest.mark.parametrize("kind", [nibabel.Nifti1Pair, nibabel.AnalyzeImage])
@pytest.mark.parametrize("packed", ["", ".gz"])
def test_a_pair_is_read_by_either_name(tmp_path, kind, packed):
    header, data = tmp_path / f"a.hdr{packed}", tmp_path / f"a.img{packed}"
    kind(PIXELS.T.astype(np.float32), TO_RAS).to_filename(header)
    for path in (header, data):
        scan = read_scan(path)
        np.testing.assert_array_equal(scan.pixels, PIXELS)
        np.testing.assert_allclose(scan.index_to_lps, itk_geometry(sitk.ReadImage(header)), atol=1e-5)
        assert (scan.sources, scan.notes) == ((header, data), ())
    data.write_bytes(data.read_bytes()[:-100])
    with pytest.raises(Refusal, match=r"a\.img.*truncated"):
        read_scan(header)
    data.unlink()
    with pytest.raises(Refusal, match=r"no file.*a\.img"):
        read_scan(header)


def test_an_img_without_a_header_may_be_dicom(tmp_path):
    path = dicom.save(dicom.dataset(PIXELS[0], PixelSpacing=[0.6, 0.6]), tmp_path / "a.img")
    np.testing.assert_array_equal(read_scan(path).pixels, PIXELS[0])


@pytest.mark.parametrize("change", [np.diag([-1, 1, 1, 1]), homogeneous(np.eye(3), [0, 5, 0])])
@pytest.mark.parametrize("code", [1, 2])
def test_a_qform_and_an_sform_that_differ_are_said(tmp_path, change, code):
    nifti = nibabel.Nifti1Image(PIXELS.T, TO_RAS)
    nifti.set_qform(TO_RAS, 1)
    nifti.to_filename(tmp_path / "a.nii")
    assert read_scan(tmp_path / "a.nii").notes == ()
    forms = {"qform": TO_RAS, "sform": change @ TO_RAS}
    nifti.set_sform(forms["sform"], code)
    nifti.to_filename(tmp_path / "a.nii")
    scan = read_scan(tmp_path / "a.nii")
    (used,) = [name for name in forms if f"the {name} was used" in scan.notes[0].cause]
    np.testing.assert_allclose(scan.index_to_lps, np.diag([-1, -1, 1, 1]) @ forms[used], atol=1e-4)
