"""How well the bundled shape model, which has seen simulated glands only, reproduces real ones."""

from dataclasses import replace

import numpy as np
import SimpleITK as sitk

from ProstateSegmentationLib.deformable.model import DeformableModel
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.frame import Frame
from ProstateSegmentationLib.io.model_file import load_model
from ProstateSegmentationLib.shape.raster import rasterize
from ProstateSegmentationLib.shape.star import Star, cast_rays

from ..markdown import header, line
from ..samples import DATA


def reproduced_dice(shape, image):
    """Of the model's nearest gland to a mask in LPS axes, with the mask."""
    mask, spacing = sitk.GetArrayFromImage(image) > 0, np.array(image.GetSpacing())
    frame = Frame(mask.astype(np.uint8), np.diag([*1 / spacing, 1]))
    star = cast_rays(lambda points: frame.sample(points)[1], np.argwhere(mask).mean(axis=0)[::-1] * spacing)
    nearest = Star(star.center, np.exp(shape.instance(shape.weights(np.log(star.radii)))))
    return dice(rasterize(nearest.vertices / spacing, star.sphere.triangles, mask.shape), mask)


if __name__ == "__main__":
    images = [sitk.ReadImage(path) for path in sorted((DATA / "shapes").glob("*.nrrd"))]
    shape = load_model(DeformableModel).prior.shape
    header("modes", f"mean Dice, {len(images)} real glands", "worst")
    for count in (0, 10, 25, len(shape.modes)):
        scores = [reproduced_dice(replace(shape, modes=shape.modes[:count]), image) for image in images]
        line(count, np.mean(scores), min(scores))
