"""The margin and the urethra, against shapes whose sizes are known."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from ProstateSegmentationLib import Refusal, scan_from_array, write_result
from ProstateSegmentationLib.arrays import homogeneous, transform
from ProstateSegmentationLib.planning import margin, urethra
from ProstateSegmentationLib.structures import PROSTATE, TISSUE, term_of
from Testing.io.samples import drawn, rearranged

RADIUS_MM = 15


def ball(steps_mm, turn=None, side_mm=56):
    """A gland round the origin: its result, and the LPS position of each voxel."""
    size = np.round(side_mm / np.array(steps_mm)).astype(int)
    linear = (np.eye(3) if turn is None else turn) * steps_mm
    grid = homogeneous(linear, -linear @ (size // 2 + [0.3, 0.2, 0]))
    lps = transform(grid, np.indices(size).T)
    scan = scan_from_array(np.zeros(size[::-1], np.uint8), grid)
    return drawn(scan, np.linalg.norm(lps, axis=-1) <= RADIUS_MM), lps


@pytest.mark.parametrize("steps_mm", [(0.5, 0.5, 1), (0.37, 0.45, 5), (0.8, 0.8, 0.8)])
@pytest.mark.parametrize(("distance_mm", "posterior_mm"), [(3, 0), (5, 2), (3.3, None), (0, 0), (2, 4)])
def test_the_margins_extent_is_right_within_half_a_voxel(steps_mm, distance_mm, posterior_mm):
    result, lps = ball(steps_mm)
    gland, grown = lps[result.mask > 0], lps[margin(result, distance_mm, posterior_mm).mask > 0]
    behind_mm = distance_mm if posterior_mm is None else posterior_mm
    slack = np.array(steps_mm) / 2 + 1e-9
    assert (abs(gland.min(axis=0) - grown.min(axis=0) - distance_mm) <= slack).all()
    assert (abs(grown.max(axis=0) - gland.max(axis=0) - [distance_mm, behind_mm, distance_mm]) <= slack).all()


@pytest.mark.parametrize("distance_mm", [2, 3.2, 4.3, 5])
def test_the_margin_is_right_within_half_a_pixel_along_every_ray(distance_mm):
    result, _ = ball((0.5, 0.5, 1))
    radii = np.arange(10, 25, 0.02)[:, None]
    rays = radii * np.exp(1j * np.linspace(0, 2 * np.pi, 48, endpoint=False))
    kji = transform(
        np.linalg.inv(result.index_to_lps), np.stack([rays.real, rays.imag, 0 * rays.real], -1)
    ).T[::-1]

    def reach_mm(mask):
        smooth = ndimage.gaussian_filter(mask.astype(float), (0, 1.5, 1.5))
        return 0.02 * (ndimage.map_coordinates(smooth, kji, order=1) > 0.5).sum(axis=1)

    errors_mm = reach_mm(margin(result, distance_mm).mask) - reach_mm(result.mask) - distance_mm
    assert abs(errors_mm).max() <= 0.25


def test_posterior_is_the_patients_however_the_file_lies():
    result, lps = ball((0.5, 0.5, 0.5), Rotation.from_rotvec([1.2, 0.3, 2]).as_matrix())
    grown = lps[margin(result, 4, 0).mask > 0]
    np.testing.assert_allclose([*grown.min(axis=0), *grown.max(axis=0)], [-19] * 3 + [19, 15, 19], atol=0.25)


def test_a_margin_that_the_scans_edge_cuts_is_said_to_be(tmp_path):
    for side_mm, codes in ((56, []), (36, ["margin-cut"])):
        result, _ = ball((1.2, 1.2, 1.2), side_mm=side_mm)
        scan = scan_from_array(result.mask, result.index_to_lps)
        grown = margin(result, 5)
        assert (grown.mask >= result.mask).all()
        notes = write_result(drawn(scan, result.mask, structures=(grown,)), scan, tmp_path / "a.seg.nrrd")
        assert [note.code for note in notes] == codes


@pytest.mark.parametrize("diameter_mm", [4, 6])
def test_two_points_give_a_straight_tube_of_that_diameter_from_apex_to_base(diameter_mm):
    result, lps = ball((0.4, 0.4, 1))
    along = np.array([1, -2, 4]) / np.sqrt(21)
    tube = urethra(result, [8 * along, -5 * along], diameter_mm).mask > 0
    expected = (np.linalg.norm(np.cross(lps, along), axis=-1) <= diameter_mm / 2) & result.mask.any(
        axis=(1, 2)
    )[:, None, None]
    assert np.count_nonzero(tube != expected) <= 2


def test_a_bent_tube_passes_through_its_points_however_the_file_is_stored():
    result, lps = ball((0.5, 0.5, 1))
    points = np.array([[0, 5, 0], [1, -4, 18], [0, 0, -12]])
    tube = urethra(result, points).mask
    for point in points:
        np.testing.assert_allclose(lps[(tube > 0) & (lps[..., 2] == point[2])].mean(axis=0), point, atol=0.2)
    centres = np.array([lps[k][tube[k] > 0].mean(axis=0) for k in np.flatnonzero(tube.any(axis=(1, 2)))])
    assert abs(np.diff(centres, 2, axis=0)).max() < 0.35
    stored = (2, 0, 1), (True, False, True)
    mask, grid = rearranged(result.mask, result.index_to_lps, *stored)
    other = urethra(drawn(scan_from_array(mask, grid), mask), points).mask
    assert np.count_nonzero(other != rearranged(tube, grid, *stored)[0]) <= 2


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda result: margin(result, -1), "out of range"),
        (lambda result: margin(result, 3, np.nan), "out of range"),
        (lambda result: urethra(result, [(0, 0, 0)]), "two or more"),
        (lambda result: urethra(result, [(0, 0, 0), (3, 3, 0)]), "one axial slice"),
        (lambda result: urethra(result, [(0, 0, 0), (0, 0, 90)]), "outside the image"),
        (lambda result: urethra(result, [(0, 0, 0), (0, 0, 9)], 0), "thinner"),
    ],
)
def test_what_cannot_be_made_is_refused(make, cause):
    with pytest.raises(Refusal, match=cause):
        make(ball((2, 2, 2))[0])


def test_a_name_tells_the_code_only_where_it_is_plain():
    assert term_of("Seminal_vesicles").type.value == "64739004"
    assert (term_of("PROSTATE 2"), term_of("Prostate cyst"), term_of("Segment_3")) == (
        PROSTATE,
        TISSUE,
        TISSUE,
    )
