"""From labelled scans to the upright 2D pictures that training learns from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...aam.learned.quality import Content
from ...aam.model import AamModel
from ...aam.picture import Picture
from ...aam.shapes import LANDMARKS
from ...arrays import Array
from ...cases import Case, LabelledScan, Progress
from ...frame import Frame
from ...io.model_file import load_model
from ...pipeline.plane_fit import ways_up
from ...pipeline.planes import Planes
from ...shape.contour import landmarks, outline

_WANTED = 3000  # slices from all cases together, which bounds time and memory
_PER_CASE = (14, 48)  # more slices of one gland are all but copies
_SMALLEST_MM2 = 60.0  # the last sliver of a gland has no shape to learn
_BEYOND_MM = (2.0, 14.0)  # slices this far past the gland's ends show its absence
_FINE_MM = 1.5  # a cut across thicker slices looks like no sagittal frame
_MID_GLAND = 0.8  # of the largest section
_WHOLE_MM = 15.0  # a shorter label is a few slices that someone drew, not a whole gland


@dataclass(frozen=True, eq=False)
class Example:
    """A picture, what it shows, and the gland's landmarks; if there is no gland, those of one nearby.

    base_left: of a sagittal picture, the chance that the base is on its left.
    mid_gland: whether the section is nearly as large as its case's largest.
    """

    frame: Frame
    view: Content
    contour: Array
    base_left: float = 0.5
    mid_gland: bool = True


def gather(cases: Sequence[Case], rng: np.random.Generator, progress: Progress) -> list[Example]:
    """Examples of every case, loading one at a time."""
    count = int(np.clip(_WANTED // len(cases), *_PER_CASE))
    examples: list[Example] = []
    for done, case in enumerate(cases):
        progress(done / len(cases), f"Reading case {done + 1} of {len(cases)}")
        examples.extend(examples_of(case.load(), count, rng))
    return examples


def examples_of(labelled: LabelledScan, count: int, rng: np.random.Generator) -> Iterator[Example]:
    """About so many axial slices with the gland and, from a volume, a few without it and a few sagittal.

    Of a picture whose ``to_patient`` is not known, the bundled model tells the way up and the plane.
    """
    scan = labelled.scan
    if not labelled.mask.any():
        return
    planes, view, base_left = _seen(labelled)
    masks = planes.arranged(labelled.mask)
    areas = masks.sum(axis=(1, 2)) * planes.spacing_mm[:2].prod()
    shown = [
        (number, _example(planes, masks, number, view, base_left))
        for number in _drawn(np.sqrt(areas) * (areas >= _SMALLEST_MM2), count, rng)
    ]
    yield from (example for _, example in shown if example.frame.levels.any())
    if not shown:
        return
    for number in _drawn(_without_gland(planes, areas), max(count // 3, 1), rng):
        contour = min(shown, key=lambda pair: abs(pair[0] - number))[1].contour
        yield Example(planes.picture(number, contour.mean()).frame, Content.NO_GLAND, contour)
    if scan.kind == "volume" and planes.spacing_mm[2] <= _FINE_MM and _is_whole(planes, areas):
        side = Planes(scan, planes.axes[::-1], planes.flips)
        masks = side.arranged(labelled.mask)
        sizes = masks.sum(axis=(1, 2))
        for number in _drawn((sizes / sizes.max()) ** 4, count // 3, rng):
            yield _example(side, masks, number, Content.SAGITTAL, _base_left(side))


def _is_whole(planes: Planes, areas: Array) -> bool:
    """Whether the gland is labelled wherever it shows, rather than in a few slices or frames."""
    if planes.scan.kind == "volume":
        return bool(np.count_nonzero(areas) * planes.spacing_mm[2] >= _WHOLE_MM)
    return bool(np.count_nonzero(areas) > len(areas) / 2)


def _without_gland(planes: Planes, areas: Array) -> Array:
    """Which planes are known to show none."""
    empty = (areas == 0) & _is_whole(planes, areas)
    if planes.scan.kind != "volume":
        return empty
    first, last = np.flatnonzero(areas)[[0, -1]]
    beyond_mm = np.maximum(first - np.arange(len(areas)), np.arange(len(areas)) - last) * planes.spacing_mm[2]
    return empty & (beyond_mm >= _BEYOND_MM[0]) & (beyond_mm <= _BEYOND_MM[1])


def _seen(labelled: LabelledScan) -> tuple[Planes, Content, float]:
    """The upright planes, their view, and the chance that the base is on the left."""
    scan = labelled.scan
    planes = Planes.of(scan)
    if scan.to_patient is not None and abs(scan.to_patient[0] @ planes.to_patient[2]) > 0.9:
        return planes, Content.SAGITTAL, _base_left(planes)
    if scan.to_patient is not None or scan.kind == "volume":
        return planes, Content.AXIAL, 0.5
    model, masks = load_model(AamModel), planes.arranged(labelled.mask)
    number = int(masks.sum(axis=(1, 2)).argmax())
    centre = complex(outline(masks[number], planes.spacing_mm[:2]).mean())
    planes = planes.turned(
        int(ways_up(model.detector, planes, planes.picture(number, centre), centre).argmax())
    )
    example = _example(planes, planes.arranged(labelled.mask), number, Content.AXIAL, 0.5)
    verdict = model.quality(Picture(example.frame), example.contour)
    return planes, Content(int(verdict.views[:2].argmax())), verdict.base_left


def _base_left(sagittal: Planes) -> float:
    to_patient = sagittal.scan.to_patient
    return float((np.eye(3) if to_patient is None else to_patient)[2] @ sagittal.to_patient[0] < 0)


def _drawn(weights: Array, count: int, rng: np.random.Generator) -> list[int]:
    """Up to so many different indices, spread evenly through the weights."""
    total = np.cumsum(weights)
    if not count or not total[-1]:
        return []
    return np.unique(
        np.searchsorted(total, (np.arange(count) + rng.uniform(0.01, 1)) / count * total[-1])
    ).tolist()


def _example(planes: Planes, masks: Array, number: int, view: Content, base_left: float) -> Example:
    contour = landmarks(outline(masks[number], planes.spacing_mm[:2]), LANDMARKS)
    sizes = np.count_nonzero(masks, axis=(1, 2))
    return Example(
        planes.picture(number, contour.mean()).frame,
        view,
        contour,
        base_left,
        bool(sizes[number] >= _MID_GLAND * sizes.max()),
    )
