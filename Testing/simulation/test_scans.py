"""The simulator is seeded, covers the scanners and glands it claims, and obeys the physics it claims."""

import numpy as np
import pytest
from scipy import ndimage

from ProstateSegmentationLib import Refusal
from ProstateSegmentationLib.measure import volume_ml
from ProstateSegmentationLib.simulation import GEOMETRIES, simulate_cine, simulate_frame, simulate_volume
from ProstateSegmentationLib.simulation.gland import Gland
from ProstateSegmentationLib.simulation.noise import _speckle_db
from ProstateSegmentationLib.simulation.probe import Probe

SEED = 100_000


def test_a_seed_gives_the_same_scan_and_another_seed_another():
    first, other, again = (simulate_volume(seed, size=(40, 40, 10)) for seed in (SEED, SEED + 1, SEED))
    assert np.array_equal(first.scan.pixels, again.scan.pixels)
    assert np.array_equal(first.mask, again.mask)
    assert np.mean(first.scan.pixels != other.scan.pixels) > 0.9


@pytest.mark.parametrize(
    ("geometry", "spacing", "size_ml"),
    [("side-fire", (0.8, 0.8, 0.8), 15), ("end-fire", (0.8, 0.8, 0.8), 60), ("stepper", (0.5, 0.5, 5), 200)],
)
def test_the_label_is_one_gland_of_the_size_asked_for(geometry, spacing, size_ml):
    labelled = simulate_volume(SEED, geometry=geometry, spacing_mm=spacing, volume_ml=size_ml, clear=True)
    assert labelled.scan.spacing_mm == pytest.approx(spacing)
    assert volume_ml(labelled.mask, labelled.scan.index_to_lps) == pytest.approx(size_ml, rel=0.04)
    assert ndimage.label(labelled.mask)[1] == 1


def test_glands_span_what_clinics_see_and_none_reaches_round_the_rectum():
    glands = [Gland.random(n, pressed_by=[None, "side"][n % 3 == 0]) for n in range(60)]
    behind = np.array([[0, 10, 20], [15, 15, 15], [0, 0, 0]], np.float32)
    assert not any(gland.contains(behind).any() for gland in glands)
    volumes = [gland.volume_ml for gland in glands]
    assert 14 < min(volumes) < 25
    assert 100 < max(volumes) < 205


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_beam_coordinates_are_the_inverse_of_positions(geometry):
    gland = Gland.random(SEED)
    probe = Probe.random(np.random.default_rng(0), gland, geometry, plane=None, whole=True)
    beams = probe.beam_coordinates(gland.cloud_lps.T)
    np.testing.assert_allclose(probe.points(*beams).T, gland.cloud_lps, atol=1e-3)
    assert probe.sees(beams).mean() > 0.99


def test_speckle_is_fully_developed():
    envelope = 10 ** (_speckle_db() / 20)
    assert envelope.mean() / envelope.std() == pytest.approx(1.91, rel=0.03)  # Rayleigh's


def test_fine_pixels_show_the_same_gland_with_sharper_speckle():
    fine, coarse = (simulate_frame(SEED, pixel_mm=mm, clear=True) for mm in (0.1, 0.8))
    assert fine.mask.sum() / 64 == pytest.approx(coarse.mask.sum(), rel=0.02)

    def grain(labelled, pixel_mm):
        pixels = labelled.scan.pixels.astype(float)
        return (pixels - ndimage.uniform_filter(pixels, round(4 / pixel_mm)))[labelled.mask].std()

    assert grain(fine, 0.1) > 1.1 * grain(coarse, 0.8)


def test_a_cine_renews_its_speckle_and_runs_out_of_gland_beyond_the_base():
    cine = simulate_cine(SEED, [0, 0, 0.8, 1.3], pixel_mm=0.5)
    areas = cine.mask.sum(axis=(1, 2))
    assert areas[0] == areas[1] > areas[2] > areas[3] == 0
    assert np.mean((cine.scan.pixels[0] != cine.scan.pixels[1])[cine.mask[0]]) > 0.7


@pytest.mark.parametrize("options", [{"geometry": "linear"}, {"plane": "coronal"}])
def test_an_unknown_choice_is_refused(options):
    with pytest.raises(Refusal, match="choose"):
        simulate_frame(SEED, **options)
