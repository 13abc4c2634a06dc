"""The 2D model adapted to half the real patients, and scored on the other half."""

from collections import defaultdict

from ProstateSegmentationLib.doubts import WRONG_AXES
from ProstateSegmentationLib.evaluation.folds import patient_folds
from ProstateSegmentationLib.training import train

from ..markdown import header, line
from ..samples import column, real_cases, score
from .samples import REGIONS, slices_of

if __name__ == "__main__":
    rows = defaultdict(list)
    for fold in patient_folds(real_cases(), 2):
        for name, model in {
            "bundled": None,
            "adapted": train(fold.training, "aam", preset="default"),
        }.items():
            for region in REGIONS:
                rows[name, region] += [score(each, model=model) for each in slices_of(fold.testing, region)]
    header("model", *REGIONS, "said not to have the probe behind")
    for name in ("bundled", "adapted"):
        turned = sum(WRONG_AXES.code in row["codes"] for region in REGIONS for row in rows[name, region])
        line(name, *(column(rows[name, region]).mean() for region in REGIONS), turned)
