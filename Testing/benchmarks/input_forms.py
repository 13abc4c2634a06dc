"""How well each form of a scan agrees with the clean result, over several simulated patients.

python -m Testing.benchmarks.input_forms [PATIENTS]
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from ProstateSegmentationLib import Refusal
from Testing.benchmarks.markdown import header, line
from Testing.io import samples
from Testing.io.forms import FORMS, segmented


def main(patients):
    dice, added = defaultdict(list), defaultdict(int)
    for seed in range(samples.SEED, samples.SEED + patients):
        samples.SEED = seed
        for cached in (samples.volume, samples.image, samples.cine, samples.clean_result):
            cached.cache_clear()
        for name, (sample, _) in FORMS.items():
            clean = samples.clean_result(sample)
            with tempfile.TemporaryDirectory() as folder:
                try:
                    made, result = segmented(name, Path(folder))
                except Refusal as refusal:
                    print(f"Patient {seed}, {name}: {refusal}", file=sys.stderr)
                    continue
            dice[name].append(samples.agreement(result, clean, made.moved))
            added[name] += len(result.warnings) > len(clean.warnings)
    header("form", "mean Dice", "worst", "refused", "newly warned")
    alike = [
        name for name in FORMS if len(dice[name]) == patients and min(dice[name]) >= 0.99 and not added[name]
    ]
    for name in FORMS:
        if name not in alike:
            each, refused = dice[name] or [np.nan], patients - len(dice[name])
            line(name, np.mean(each), min(each), refused, added[name])
    others = [value for name in alike for value in dice[name]]
    line(f"the other {len(alike)} forms", np.mean(others), min(others), 0, 0)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 8)
