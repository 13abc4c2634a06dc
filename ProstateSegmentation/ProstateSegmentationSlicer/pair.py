"""Two pictures of one gland, an axial and a sagittal, and the volume that they give together.

Each picture is a case of its own, with its own points, outline and scale. A pair only ties the two.
"""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from slicer.i18n import tr as _

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.doubts import Doubt, Refusal, Remedy

from . import calibration, scans, source
from .attachment import currentRecord, labelOf, psaOf, scanValue, setScanValue
from .case import SceneCase
from .geometry import Node
from .outputs import Current

TYPED = ("psa", "label")  # what the user says of the patient, and so of both pictures


@dataclass(frozen=True)
class Pair:
    """``cases`` has the axial picture first, once the planes are known and differ."""

    cases: tuple[SceneCase, SceneCase]

    @classmethod
    def of(cls, case: SceneCase | None) -> "Pair | None":
        """None too once either node is deleted or holds another image, which may be another patient's."""
        tie, partner = (_tie(case), case.node("partner")) if case and case.volume else (None, None)
        if not (case and tie and partner):
            return None
        other = SceneCase.of(partner)
        if _tie(other) != (tie[0], 1 - tie[1]):
            return None
        first, second = (other, case) if tie[1] else (case, other)
        swapped = (planeOf(first), planeOf(second)) == ("sagittal", "axial")
        return cls((second, first) if swapped else (first, second))

    @classmethod
    def join(cls, first: Node, second: Node) -> "Pair":
        """Make two volume nodes, of one picture each, a pair. Any earlier pair of either ends."""
        cases = SceneCase.of(first), SceneCase.of(second)
        for case in cases:
            source.check(case)
            if not isStill(case.volume):
                cause = _("{name} is not a single picture").format(name=case.volume.GetName())
                raise Refusal("not-a-picture", cause, _("choose an axial and a sagittal still"))
        if scans.imageFingerprint(first) == scans.imageFingerprint(second) and (
            cases[0].regions == cases[1].regions
        ):
            raise Refusal("same-picture", _("That is the same picture twice"), _("choose the other plane's"))
        checkOnePatient([case.stored("patientHash") for case in cases])
        token = uuid.uuid4().hex
        for place, case in enumerate(cases):
            setScanValue(case, "pair", (token, place))
            case.state.SetNodeReferenceID("partner", cases[1 - place].volume.GetID())
        pair = cls(cases)
        for name in TYPED:  # of two that disagree, neither can be trusted
            given = {scanValue(case, name) for case in cases} - {None, ""}
            pair.setValue(name, given.pop() if len(given) == 1 else None)
        return pair

    def separate(self) -> None:
        """What was typed goes too, since the reason may be that the pictures are not one patient's."""
        for name in ("pair", *TYPED):
            self.setValue(name, None)

    def setValue(self, name: str, value: object) -> None:
        for case in self.cases:
            setScanValue(case, name, value)

    @property
    def volumes(self) -> list[Node]:
        return [case.volume for case in self.cases]

    @property
    def unscaled(self) -> list[SceneCase]:
        return list(filter(scans.lacksScale, self.cases))

    def shareScale(self) -> None:
        """Give the picture that lacks a scale the other's. That is right if depth and zoom were the same."""
        (lacking,) = self.unscaled
        (scaled,) = (volume for volume in self.volumes if volume is not lacking.volume)
        calibration.setScale(lacking, scans.stepsMm(scaled)[:2])

    def outlines(self) -> list[Current]:
        """Of both pictures, edits included; or a refusal that names the one that has none."""
        found = []
        for case in self.cases:
            scans.checkUsable(case)
            if not (current := Current.of(case)):
                cause = _("No prostate is outlined in {name}").format(name=case.volume.GetName())
                raise Refusal("no-gland", cause, Remedy.CLICK)
            found.append(current)
        return found

    def gland(self) -> psl.Result:
        """``psl.combine_views`` of the outlines as they are now, with the PSA."""
        gland = psl.combine_views(*(current.whole() for current in self.outlines()))
        given = set(map(psaOf, self.cases)) - {None}
        return replace(gland, psa_ng_ml=given.pop() if len(given) == 1 else None)

    def writer(self) -> Callable[..., list[Doubt]]:
        """Writes the gland as it is now to the paths given. It touches no node."""
        from ProstateSegmentationLib.io.write import write_result

        gland, label, pictures = self.gland(), labelOf(self.cases[0]), []
        for case in self.cases:
            scan = scans.scanOf(case)
            pictures.append(replace(scan, pixels=scan.pixels.copy(), sources=tuple(map(Path, case.sources))))
        return lambda *paths: write_result(gland, pictures, paths, label=label)


def _tie(case: SceneCase) -> tuple[str, int] | None:
    """The pair's name and the picture's place in it."""
    tie = scanValue(case, "pair")
    return (tie[0], tie[1]) if tie else None


def isStill(volume: Node) -> bool:
    return scans.isFlat(volume) and scans.frameCount(volume) < 2


def planeOf(case: SceneCase) -> str | None:
    record = currentRecord(case)
    return record.plane if record else None


def checkOnePatient(identities: list[str | None]) -> None:
    if len(set(filter(None, identities))) > 1:
        cause = _("The pictures' files are of different patients")
        raise Refusal("two-patients", cause, _("choose one patient's"))


def ofFrames(cine: SceneCase, numbers: tuple[int, int]) -> Pair:
    """Two frames of a cine, counted from 0, as stills."""
    frames = scans.itemsOf(cine.volume)
    names = [_("frame {number}").format(number=number + 1) for number in numbers]
    return _ofParts(cine, [scans.scanOf(cine, frames[number]) for number in numbers], names)


def ofSplitScreen(screen: SceneCase, halves: list[psl.Scan]) -> Pair:
    """``halves``: the screen with only its axial region, and with only its sagittal one."""
    return _ofParts(screen, halves, [_("axial"), _("sagittal")])


def _ofParts(whole: SceneCase, parts: list[psl.Scan], names: list[str]) -> Pair:
    volumes = [scans.addScan(part, whole.named(name)) for part, name in zip(parts, names, strict=True)]
    for volume in volumes:
        SceneCase.of(volume).statedSteps = whole.statedSteps
    pair = Pair.join(*volumes)
    for name in TYPED:
        pair.setValue(name, scanValue(whole, name))
    return pair
