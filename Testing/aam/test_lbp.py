import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from ProstateSegmentationLib import Refusal
from ProstateSegmentationLib.aam.textures import TEXTURES, Texture, parse_texture
from ProstateSegmentationLib.features import lbp

IMAGE = np.random.default_rng(0).uniform(size=(40, 46))


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize(("neighbours", "radius"), [(8, 1), (16, 2), (16, 8), (7, 2.5)])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(lbp.code, "default"), (lbp.rotation_invariant, "ror"), (lbp.riu2, "uniform"), (lbp.u2, "nri_uniform")],
)
def test_codes_are_scikit_images(ours, theirs, neighbours, radius):
    inner = np.s_[9:-9, 9:-9]
    expected = local_binary_pattern(IMAGE, neighbours, radius, theirs)
    assert np.array_equal(ours(lbp.signs(IMAGE, neighbours, radius))[inner], expected[inner])


def test_transitions_are_none_on_a_flat_patch_two_on_a_slope_and_most_on_a_chequerboard():
    y, x = np.indices((9, 9))
    images = [np.full((9, 9), 0.3), x + 0.1 * y, (x + y + 1) % 2 * 1.0 - (x == 4) * (y == 4) * 0.6]
    assert [lbp.transitions(lbp.signs(image, 8, 1))[4, 4] for image in images] == [0, 2, 8]


@pytest.mark.parametrize("name", TEXTURES[1:])
def test_codes_ignore_gain_and_stay_between_zero_and_one(name):
    codes = Texture(name, 24, 2.0).codes(IMAGE, 0.8)
    assert np.array_equal(codes, Texture(name, 24, 2.0).codes(4 * IMAGE + 8, 0.8))
    assert 0 <= codes.min() < codes.max() <= 1


def test_a_texture_takes_any_neighbours_and_radius():
    assert parse_texture("RIU2:12:2.5") == Texture("riu2", 12, 2.5)


@pytest.mark.parametrize("text", ["gabor", "lbp:8", "lbp:8:x", "lbp:99:1", "lbp:8:0", "lbp:8:nan"])
def test_a_bad_texture_is_refused(text):
    with pytest.raises(Refusal, match="texture"):
        parse_texture(text)
