"""The 2D method's range and warnings on real pictures, and the numbers of ``uncertainty.CONTOUR``."""

import numpy as np
from scipy import stats

from ProstateSegmentationLib.doubts import UNCLEAR
from ProstateSegmentationLib.pipeline.uncertainty import CONTOUR, Z_90

from ..markdown import header, line
from ..samples import column, real_cases, score, warned
from .samples import beside_the_gland, beyond_the_ends, half_in_view, real_pictures, real_samples, rescaled

POOR, GOOD = 0.82, 0.92  # Dice


def calibration():
    """Each patient is scored with the scale, the lean and the widest clean range that the others give."""
    kinds = ("mid-gland", "end-fire", "sagittal")
    samples = [sample for kind in kinds for sample in real_samples(kind)]
    of_kind = np.repeat(kinds, [len(real_samples(kind)) for kind in kinds])
    rows, patients = [score(each.picture) for each in samples], np.array([each.patient for each in samples])
    ranges = np.log([np.divide(row["result"].area_range_mm2, row["result"].area_mm2) for row in rows])
    dice, spreads = column(rows), np.ptp(ranges, axis=1) / (2 * Z_90)
    errors = -np.log1p(column(rows, "volume_error")) / spreads
    otherwise = np.array([bool(row["codes"] - {UNCLEAR.code}) for row in rows])

    def fitted(on):
        low, high = np.percentile(errors[on], [5, 95])
        return low, high, np.percentile(spreads[on & (dice > GOOD)], 95)

    low, high, widest = np.transpose([fitted(patients != patient) for patient in patients])
    holds, doubted = (low < errors) & (errors < high), otherwise | (spreads > widest)
    header(
        "left out",
        "range holds",
        f"under {POOR}, unwarned",
        f"above {GOOD}, warned",
        "half-width",
        "its rank correlation",
    )
    for name, on in {kind: of_kind == kind for kind in kinds}.items():
        counts = ((holds, on), (~doubted, on & (dice < POOR)), (doubted, on & (dice > GOOD)))
        line(
            name, *(f"{np.sum(these & among)} of {np.sum(among)}" for these, among in counts),
            f"{np.median((spreads * (high - low) / 2)[on]):.0%}",
            stats.spearmanr(spreads[on], dice[on]).statistic,
        )  # fmt: skip
    low, high, widest = fitted(np.ones(len(rows), bool))
    factor = (high - low) / (2 * Z_90)
    print(
        f"\nAll patients give scale={CONTOUR.scale * factor:.2f}, lean={(low + high) / 2 / factor:.2f}, "
        f"widest={np.ptp(np.exp(widest * np.array([low, high]))) / 2:.2f}; in use is {CONTOUR}."
    )


def should_warn():
    header("real pictures", "warned or refused")
    middle = real_pictures()
    ends = [score(each) for kind in ("base", "apex") for each in real_pictures(kind)]
    beyond = [result for case in real_cases() for result in beyond_the_ends(case.load())]
    for name, rows in {
        f"base and apex, under {POOR}": [row for row in ends if row["dice"] < POOR],
        "click 5 mm outside the gland": [score(each, beside_the_gland(each)) for each in middle],
        "half the gland cut off": [score(half_in_view(each)) for each in middle],
        "pixel size doubled": [score(rescaled(each, 2)) for each in middle],
        "pixel size halved": [score(rescaled(each, 0.5)) for each in middle],
        "tracked 4 mm or more beyond an end": [{"warnings": result.warnings} for result in beyond],
    }.items():
        line(name, warned(rows))


if __name__ == "__main__":
    calibration()
    should_warn()
