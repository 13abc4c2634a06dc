"""What training does to a volume keeps its label true."""

import numpy as np
import pytest

from ProstateSegmentationLib.frame import Frame
from ProstateSegmentationLib.shape.star import cast_rays
from ProstateSegmentationLib.training.volume.augment import Bent, Distorted, rescanned
from ProstateSegmentationLib.training.volume.examples import Example

ORIGIN = np.zeros(3)


@pytest.fixture(scope="module", params=[(0, 1, 2), (2, 1, 0)], ids=["axial slices", "sagittal slices"])
def ball(request):
    """A bright, grainy ball of radius 18 mm."""
    to_index = np.eye(4)[[*request.param, 3]]
    to_index[:3, 3] = 30
    gland = np.linalg.norm(np.indices((61,) * 3) - 30, axis=0) < 18
    levels = 60 + 130 * gland + np.random.default_rng(0).integers(-15, 16, gland.shape)
    return Example(Frame(levels.astype(np.uint8), to_index), Frame(gland.astype(np.uint8), to_index))


def test_a_bent_image_and_its_label_bend_together(ball):
    rng, moved = np.random.default_rng(0), []
    for bent in (Bent(ball, rng) for _ in range(8)):
        shown = cast_rays(lambda points, bent=bent: bent.sample(points)[0] > 0.5, ORIGIN, 2).radii
        assert abs(shown - bent.truth(ORIGIN, 2).radii).max() < 0.7
        moved.append(abs(shown - 18).max())
    assert 1.5 < max(moved) < 9


def test_a_distortion_is_the_same_at_each_look_and_keeps_bright_brighter(ball):
    rng, points = np.random.default_rng(0), np.array([[[0, 15, 0], [0, 21, 0]]], np.float32)
    views = [Distorted(ball.frame, rng) for _ in range(30)]
    echoes = np.array([view.sample(points)[0][0] for view in views])
    assert np.array_equal(echoes, [view.sample(points)[0][0] for view in views])
    assert (echoes[:, 0] > echoes[:, 1]).all()
    assert echoes[:, 0].std() > 0.08


def test_rescans_sharpen_blur_and_thin_the_slices_and_end_the_study_along_the_probe(ball):
    rng, steps = np.random.default_rng(0), np.arange(-8, 9)[:, None]
    frames = [rescanned(ball, rng).frame for _ in range(25)]

    def grain(frame, axis):
        return np.diff(frame.sample(steps * np.eye(3)[axis])[0], 2).std()

    across, along = (
        np.array([grain(frame, axis) / grain(ball.frame, axis) for frame in frames]) for axis in (0, 2)
    )
    assert across.min() < 0.6 and across.max() > 1.6
    assert (along / across).min() < 0.4
    seen = np.array([frame.sample(26 * np.eye(3))[1] for frame in frames])
    assert seen[:, :2].all() and 0 < seen[:, 2].mean() < 1
