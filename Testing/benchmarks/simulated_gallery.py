"""Draw the manual's picture of simulated scans: python -m Testing.benchmarks.simulated_gallery FILE"""

import sys

import numpy as np
from matplotlib.figure import Figure

from ProstateSegmentationLib.simulation import GEOMETRIES, simulate_volume

from .samples import UNSEEN

if __name__ == "__main__":
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    for n, column in enumerate(figure.subplots(2, 6).T):
        labelled = simulate_volume(UNSEEN + 20 + n, geometry=GEOMETRIES[n // 2], spacing_mm=(0.5, 0.5, 0.5))
        i, _, k = np.rint(labelled.scan.ijk(labelled.center_lps)).astype(int)
        both = np.stack([labelled.scan.pixels, labelled.mask])
        for axes, (pixels, mask) in zip(column, (both[:, k], both[..., i].swapaxes(1, 2)), strict=True):
            axes.imshow(pixels, cmap="gray", vmin=0, vmax=255)
            axes.contour(mask, [0.5], colors="tab:orange", linewidths=0.6)
            axes.set_axis_off()
        column[0].set_title(GEOMETRIES[n // 2], fontsize=10)
    figure.savefig(sys.argv[1], dpi=110)
