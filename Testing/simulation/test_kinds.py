"""Each kind of scan that misleads a fit turns up, and none of them in a clear scan."""

from functools import cache

import numpy as np
import pytest

from ProstateSegmentationLib.simulation import simulate_frame, simulate_volume
from ProstateSegmentationLib.simulation.canvas import Canvas, Setting
from ProstateSegmentationLib.simulation.gland import Gland
from ProstateSegmentationLib.simulation.imaging import Scanner, _blurred
from ProstateSegmentationLib.simulation.interior import implants

SEEDS = range(100_000, 100_030)


@cache
def stepper_frames(clear):
    return [simulate_frame(seed, geometry="stepper", pixel_mm=1.0, clear=clear) for seed in SEEDS]


def rim(pixels):
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


KINDS = {
    "saturated": lambda pixels, mask: np.mean(pixels[mask] > 200) > 0.3,
    "dim": lambda pixels, mask: np.median(pixels[mask]) < 45,
    "no fan edge": lambda pixels, mask: np.bincount(rim(pixels)).max() < 0.12 * len(rim(pixels)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_of_picture_is_neither_missing_nor_the_rule(kind):
    hard, clear = (sum(KINDS[kind](f.scan.pixels, f.mask) for f in stepper_frames(c)) for c in (False, True))
    assert clear == 0 < hard < len(SEEDS) / 2


def test_a_stand_off_wraps_the_gland_round_the_rectum():
    def sag(gland):
        """How far behind its middle the gland's sides lie, over its depth."""
        left, back, _ = (gland.cloud_lps - gland.center_lps).T
        return np.corrcoef(left**2, back)[0, 1]

    pressed = [g for seed in SEEDS if (g := Gland.random(seed, pressed_by="side")).pressure.flattening > 0.5]
    assert min(gland.lumen_mm for gland in pressed) > 14
    assert np.mean([sag(gland) - sag(Gland.random(gland.seed)) for gland in pressed]) > 0.07


def test_a_tip_pushes_the_gland_aside():
    offsets_mm = [Gland.random(seed, pressed_by="tip").center_lps[0] for seed in SEEDS]
    assert min(offsets_mm) < -7 and max(offsets_mm) > 7


def test_a_sagittal_end_fire_frame_is_shown_along_the_probe_which_lifts_the_base():
    def tilt(seed):
        """Of the gland in the picture, beyond its tilt in the patient."""
        mask = simulate_frame(seed, plane="sagittal", geometry="end-fire", pixel_mm=2).mask
        cloud = Gland.random(seed, pressed_by="tip").cloud_lps
        middle = cloud[abs(cloud[:, 0] - cloud[:, 0].mean()) < 3]
        return np.corrcoef(np.nonzero(mask))[0, 1] - np.corrcoef(middle[:, 1], -middle[:, 2])[0, 1]

    assert np.mean([tilt(seed) for seed in SEEDS[:12]]) > 0.06


def test_some_studies_are_padded_with_blank_slices():
    scans = (simulate_volume(seed, spacing_mm=(4, 4, 40)).scan.pixels for seed in SEEDS[:10])
    assert 0 < sum(not pixels[[0, -1]].any() for pixels in scans) < 5


def canvas(seed, generous=True):
    """Beams that run forward through the middle of a gland."""
    gland = Gland.random(seed)
    x, y = np.mgrid[-35:35:0.5, -10:-70:-0.5]
    points = np.stack([x, y, 0 * x]).astype(np.float32)
    return Canvas(gland, Setting(1.0, True, True, True, generous), points, 0.5), gland.place(points)


def test_labels_lie_outside_the_visible_edge_and_most_at_the_flanks():
    margins = []
    for painted, place in map(canvas, SEEDS[:12]):
        margin, on_label = painted.distance - place.distance_mm, abs(place.distance_mm) < 0.5
        margins.append(
            [margin[on_label & part].mean() for part in (abs(place.left) > 0.8, place.front > 0.7)]
        )
    flanks, front = np.mean(margins, axis=0)
    assert flanks > front + 0.4 > 1


def test_a_comet_tail_fades_behind_its_source_and_never_shows_in_front():
    painted, _ = canvas(SEEDS[0])
    source = np.zeros_like(painted.echo)
    source[:, 40] = 1
    painted.ring(source, 10, length_mm=10)
    front, near, far, beyond = (part.mean() for part in np.split(painted.echo[0], [40, 50, 60]))
    assert near > far > 1
    assert front == beyond == pytest.approx(0, abs=1e-4)


def test_needles_echo_and_cast_shadows():
    painted, _ = canvas(SEEDS[0])
    implants(painted)
    assert painted.echo.max() > 6 and painted.loss.max() > 0
    assert np.mean(painted.echo > 3) < 0.3


def test_only_a_sharp_scanner_overshoots_an_edge():
    edge = np.zeros((1, 9, 40), np.float32)
    edge[..., 20:] = 10
    scanners = [Scanner(seed, "stepper", False) for seed in SEEDS]
    overshoots = [_blurred(edge, scanner, np.full(3, 0.6)).max() > 10.1 for scanner in scanners]
    assert overshoots == [scanner.sharpness > 0 for scanner in scanners]
    assert 0 < sum(overshoots) < len(SEEDS)
