"""Leave one patient out on the real scans."""

from collections import defaultdict
from itertools import product

from ProstateSegmentationLib.evaluation.folds import patient_folds
from ProstateSegmentationLib.options import PRESETS
from ProstateSegmentationLib.training import train

from ..markdown import header, line
from ..samples import MEASURES, column, real_cases, score
from .samples import REGIONS, eight_measures, slices_of


def left_out(name, from_scratch):
    rows = defaultdict(list)
    for fold in patient_folds(real_cases(), len(real_cases())):
        model = None if from_scratch is None else train(fold.training, "aam", from_scratch=from_scratch)
        for preset, region in product(PRESETS, REGIONS):
            slices = slices_of(fold.testing, region)
            rows[preset, region] += [score(each, model=model, preset=preset) for each in slices]
    for preset in PRESETS:
        middle, *ends = (rows[preset, region] for region in REGIONS)
        line(f"{preset}, {name}", *eight_measures(middle), *(column(end).mean() for end in ends))


if __name__ == "__main__":
    header("mid-gland", *(name for name, _ in MEASURES.values()), "base Dice", "apex Dice")
    for name, from_scratch in {"bundled": None, "adapted": False, "from scratch": True}.items():
        left_out(name, from_scratch)
