"""menpofit's patch AAM. It runs in a Python 3.8 of its own, so it is a script that shares no code with us.

Usage: python menpofit_aam.py FRAMES.npz OUT.npz
"""

import sys
import time

import numpy as np
from menpo.image import Image
from menpo.shape import PointCloud
from menpofit.aam import LucasKanadeAAMFitter, PatchAAM, WibergInverseCompositional


def main(source, target):
    data = np.load(source)
    images = [Image(pixels / 255.0) for pixels in data["training"]]
    for number, image in enumerate(images):
        image.landmarks["gland"] = PointCloud(data["landmarks"][number])
    model = PatchAAM(
        images, group="gland", patch_shape=(27, 27), diagonal=150, scales=(0.5, 1.0),
        max_shape_components=20, max_appearance_components=30,
    )  # fmt: skip
    fitter = LucasKanadeAAMFitter(model, lk_algorithm_cls=WibergInverseCompositional, n_shape=[3, 10])
    contours, seconds = [], []
    for number, pixels in enumerate(data["testing"]):
        start = time.perf_counter()
        result = fitter.fit_from_shape(
            Image(pixels / 255.0), PointCloud(data["starts"][number]), max_iters=20
        )
        seconds.append(time.perf_counter() - start)
        contours.append(result.final_shape.points)
    np.savez(target, contours=contours, seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
