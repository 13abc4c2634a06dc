"""What a mask cannot say of itself, kept in attributes of its segmentation node.

So each frame of a sequence has its own, and nothing is ever read back from the lines and surfaces that are
drawn: Slicer saves those to files of their own, and any module can change them.
"""

import base64
import io
import json
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, fields
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ProstateSegmentationLib import __version__
from ProstateSegmentationLib.arrays import Array, handedness, transform
from ProstateSegmentationLib.doubts import Doubt
from ProstateSegmentationLib.result import Result

from .geometry import Node, axesOf, ijkToWorld
from .labelmap import Labelmap
from .scans import doubtOfSentence, patientHash

_RECORD, _OUTLINE, _GIVEN = (f"ProstateSegmentation.{name}" for name in ("Record", "Outline", "GivenMask"))
_recent: deque[tuple[str, dict[str, Array]]] = deque(maxlen=3)  # so that a drag need not decode what it wrote


@dataclass(frozen=True)
class Record:
    """How a segmentation was made. Scenes of format 1 lack the fields that have a default."""

    version: str
    method: str
    preset: str
    model: str
    centerRAS: list[float]  # world, at the time
    boundaryRAS: list[list[float]]
    centerIjk: list[float]
    boundaryIjk: list[list[float]]
    patientAxes: list[list[float]]  # the patient's directions of i, j and k, as columns
    solid: bool  # a whole gland, and not one plane of it
    confidence: float
    warnings: list[str]
    image: int  # fingerprints of what was segmented, and of the mask as it was put into the segment
    mask: int
    coded: list[Any] | None = None  # the code, cause and remedy of each warning
    rangeShares: Sequence[float] | None = None  # the size's range over the size, which no rescaling changes
    patient: str | None = None  # hashed
    plane: str | None = None
    stack: bool = False
    edited: bool = False
    given: bool = False  # boundary points act on an outline that was given or painted, and not on a fit
    asked: list[Any] | None = None  # the case's ``request`` when it was fitted

    @classmethod
    def of(cls, segmentationNode: Node) -> "Record | None":
        text = segmentationNode.GetAttribute(_RECORD) if segmentationNode else None
        if not text:
            return None
        stored = json.loads(text)
        return cls(**{field.name: stored[field.name] for field in fields(cls) if field.name in stored})

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        if self.coded is None:
            return tuple(map(doubtOfSentence, self.warnings))
        return tuple(Doubt(*doubt) for doubt in self.coded)


class Outline(NamedTuple):
    """A result's geometry, as indices of its mask's grid, which no transform changes."""

    vertices: Array
    triangles: Array
    calipers: Array | None = None
    unsure: Array | None = None
    nextCheck: Array | None = None


class Given(NamedTuple):
    """An outline that was given or painted, and its range, before any boundary point acted on it."""

    labelmap: Labelmap
    rangeShares: Sequence[float] | None


def rangeShares(result: Result) -> tuple[float, ...] | None:
    size, limits = result.volume_ml or result.area_mm2, result.volume_range_ml or result.area_range_mm2
    return tuple(float(limit / size) for limit in limits) if limits and size else None


def writeRecord(
    segmentationNode: Node,
    volume: Node,
    result: Result,
    labelmap: Labelmap,
    image: int,
    given: Given | None = None,
    asked: list[Any] | None = None,
) -> None:
    """For a result in any frame, whose mask is ``labelmap``, of the image with that fingerprint."""
    toIjk = np.linalg.inv(result.index_to_lps)
    clicks = transform(toIjk, np.vstack([result.center_lps, result.boundary_lps]))
    world = ijkToWorld(volume, clicks)
    record = Record(
        version=__version__,
        method=result.method,
        preset=result.preset,
        model=result.model,
        centerRAS=world[0].tolist(),
        boundaryRAS=world[1:].tolist(),
        centerIjk=clicks[0].tolist(),
        boundaryIjk=clicks[1:].tolist(),
        patientAxes=(result.to_patient @ axesOf(result.index_to_lps)).tolist(),
        solid=result.volume_ml is not None,
        confidence=float(result.confidence),
        warnings=result.warnings,
        image=image,
        mask=labelmap.fingerprint,
        coded=list(map(astuple, result.doubts)),
        rangeShares=rangeShares(result),
        patient=patientHash(result.patient_id),
        plane=result.plane,
        stack=result.stack,
        edited=result.edited,
        given=given is not None,
        asked=asked,
    )

    def indices(lps: Array | None) -> Array | None:
        return None if lps is None else transform(toIjk, lps)

    vertices, triangles = result.surface
    outline = Outline(
        transform(toIjk, vertices).astype(np.float32),
        triangles[:, :: handedness(toIjk)].astype(np.min_scalar_type(len(vertices))),
        indices(result.calipers_lps),
        result.unsure,
        indices(result.next_check_lps),
    )
    segmentationNode.SetAttribute(_OUTLINE, _packed(**outline._asdict()))
    segmentationNode.SetAttribute(_GIVEN, _packedGiven(given) if given else "")
    segmentationNode.SetAttribute(_RECORD, json.dumps(asdict(record)))


def readOutline(segmentationNode: Node) -> Outline | None:
    """That of the record's mask. Scenes of format 1 have none."""
    text = segmentationNode.GetAttribute(_OUTLINE)
    return Outline(**_unpacked(text)) if text else None


def readGiven(segmentationNode: Node, grid: Array) -> Given:
    """Where the record says that there is one."""
    return _unpackedGiven(segmentationNode.GetAttribute(_GIVEN), tuple(grid.ravel()))


@lru_cache(1)  # it stays the same while a point is dragged
def _packedGiven(given: Given) -> str:
    mask, corner = given.labelmap.mask, given.labelmap.corner
    return _packed(bits=np.packbits(mask), shape=mask.shape, corner=corner, shares=given.rangeShares)


@lru_cache(1)
def _unpackedGiven(text: str, grid: tuple[float, ...]) -> Given:
    stored = _unpacked(text)
    mask = np.unpackbits(stored["bits"], count=stored["shape"].prod()).reshape(stored["shape"])
    shares = tuple(stored["shares"].tolist()) if "shares" in stored else None
    return Given(Labelmap(mask, stored["corner"], np.reshape(grid, (4, 4))), shares)


def _packed(**given: Any) -> str:
    arrays = {name: np.asarray(array) for name, array in given.items() if array is not None}
    file, save = io.BytesIO(), np.savez_compressed if "bits" in arrays else np.savez
    save(file, **arrays)  # type: ignore[arg-type]
    _recent.append((base64.b64encode(file.getvalue()).decode(), arrays))
    return _recent[-1][0]


def _unpacked(text: str) -> dict[str, Array]:
    if known := [arrays for each, arrays in _recent if each == text]:
        return known[0]
    _recent.append((text, dict(np.load(io.BytesIO(base64.b64decode(text))))))
    return _recent[-1][1]
