"""From contours in planes to a ``Result`` on the scan's own grid."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from .. import measure
from ..arrays import Array
from ..result import Result, Surface
from ..scan import Scan
from ..shape.contour import smooth_curve
from ..shape.loft import loft
from .plane_doubts import ABSENT, TURNED, plane_doubts
from .plane_fit import Fitter, PlaneFit
from .planes import Planes

_BETWEEN = 6  # vertices for each landmark: under 1 mm apart
_NO_POINTS = np.empty((0, 3))
_NO_TRIANGLES = np.empty((0, 3), int)


def curve_of(contour: Array) -> Array:
    """The smooth outline through the landmarks."""
    return smooth_curve(contour, _BETWEEN)


def landmarks_of(curve: Array) -> Array:
    """The inverse of ``curve_of``."""
    return curve[..., ::_BETWEEN]


@dataclass(frozen=True, eq=False)
class Reporter:
    """Writes the results of one request."""

    fitter: Fitter
    center_lps: Array | None
    boundary_lps: Array

    def of_curves(
        self, planes: Planes, curves: Mapping[int, Array], confidence: float, warnings: list[str]
    ) -> Result:
        """A mask with every plane's curve, and the contour and measurements of the first."""
        scan, mask = planes.scan, np.zeros(planes.scan.pixels.shape, np.uint8)
        for number, curve in curves.items():
            planes.arranged(mask)[number] = planes.fill(curve)
        vertices, area_mm2, calipers, centre = _NO_POINTS, 0.0, None, scan.lps((scan.size - 1) / 2)
        if curves:
            number, curve = next(iter(curves.items()))
            vertices = planes.lps(planes.within(np.append(curve, curve[0])), number)
            pixel_mm2 = measure.pixel_area_mm2(scan.index_to_lps, planes.axes[2])
            area_mm2 = np.count_nonzero(planes.arranged(mask)[number]) * pixel_mm2
            calipers, centre = measure.calipers(vertices, planes.to_patient, 2), vertices[:-1].mean(axis=0)
        turned = planes.axes[1] not in (1, Planes.of(scan).axes[1])
        return Result(
            mask=mask,
            surface=Surface(vertices, _NO_TRIANGLES),
            index_to_lps=scan.index_to_lps,
            to_patient=planes.to_patient,
            volume_ml=None,
            area_mm2=float(area_mm2),
            calipers_lps=calipers,
            confidence=confidence,
            doubts=tuple(dict.fromkeys([*scan.notes, *[TURNED] * turned, *warnings])),
            center_lps=centre if self.center_lps is None else self.center_lps,
            boundary_lps=self.boundary_lps,
            method=self.fitter.model.method,
            preset=self.fitter.preset,
            model=self.fitter.model.card.name,
        )

    def of_frame(self, planes: Planes, number: int, fit: PlaneFit | None) -> Result:
        """One frame of a cine or slice of a volume, as an image of its own. Without a fit it is empty."""
        alone = _alone(planes if fit is None else fit.planes, number)
        if fit is None:
            return self.of_curves(alone, {}, 0.0, [ABSENT])
        reporter = self if fit.click is not None else replace(self, center_lps=None)
        return reporter.of_curves(alone, {0: curve_of(fit.contour)}, fit.verdict.merit, plane_doubts(fit))

    def of_stack(
        self, planes: Planes, curves: Mapping[int, Array], confidence: float, warnings: list[str]
    ) -> Result:
        """Consecutive slices as a solid. Each is as thick as the step between them, as in step planimetry."""
        result = self.of_curves(planes, curves, confidence, warnings)
        numbers, rings = np.array(list(curves)), planes.within(np.stack(list(curves.values())))
        depths = np.array([numbers[0] - 0.5, *numbers, numbers[-1] + 0.5])
        surface = Surface(*loft(planes.lps(rings[[0, *range(len(rings)), -1]], depths[:, None])))
        calipers = measure.calipers(surface.vertices, planes.to_patient, 3)
        return replace(
            result,
            surface=surface,
            volume_ml=measure.volume_ml(result.mask, result.index_to_lps),
            area_mm2=None,
            calipers_lps=calipers,
            center_lps=calipers[0].mean(axis=0) if self.center_lps is None else self.center_lps,
        )


def _alone(planes: Planes, number: int) -> Planes:
    """One of the planes as a 2D scan that lies where it did, indexed as a slice of the scan's pixels."""
    scan, (across, down, through) = planes.scan, planes.axes
    if scan.kind == "image":
        return planes
    index_to_lps = scan.index_to_lps[:, [*sorted((across, down)), through, 3]]
    if scan.kind == "volume":
        index_to_lps[:, 3] += number * index_to_lps[:, 2]
    pixels = np.moveaxis(scan.pixels, 2 - through, 0)[number]
    image = Scan(pixels, index_to_lps, "image", scan.to_patient, scan.notes)
    return Planes(image, (0, 1, 2) if across < down else (1, 0, 2), planes.flips)
