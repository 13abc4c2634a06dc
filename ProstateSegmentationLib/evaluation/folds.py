"""Cross-validation's split. It is by patient, since two scans of one gland are nearly the same case."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..cases import Case
from ..doubts import Refusal


class Fold(NamedTuple):
    """Cases to learn from, and cases of other patients to score."""

    training: list[Case]
    testing: list[Case]


def patient_folds(cases: Sequence[Case], most: int) -> list[Fold]:
    """Up to ``most`` folds of about equal size; with no more patients than that, one for each."""
    scans = Counter(case.patient for case in cases)
    if len(scans) < 2:
        raise Refusal(
            "one-patient", "Cross-validation needs at least two patients", "add cases, or score a fixed model"
        )
    if most < 2:
        raise Refusal("one-fold", "Cross-validation needs at least two folds", "ask for 2 or more")
    groups: list[set[str]] = [set() for _ in range(min(most, len(scans)))]
    for patient in sorted(scans, key=lambda patient: (-scans[patient], patient)):
        min(groups, key=lambda group: sum(scans[member] for member in group)).add(patient)
    return [
        Fold(
            [case for case in cases if case.patient not in group],
            [case for case in cases if case.patient in group],
        )
        for group in groups
    ]
