"""One plane's fit: which way is up, where the gland is, its contour, and the verdict on it."""

from dataclasses import dataclass, replace

import numpy as np

from .. import doubts
from ..aam.learned.detector import Detector
from ..aam.learned.quality import Content, Verdict
from ..aam.model import AamModel, Search
from ..aam.picture import Picture
from ..arrays import Array
from ..learning.network import softmax
from ..shape.contour import overlap, radius
from .planes import Planes
from .request import Request

_AROUND_MM = np.array([0, 5, -5, 5j, -5j])  # one look can fall on a cyst or a shadow
_UPSIDE_DOWN, _SIDEWAYS = -1.0, -4.0  # log-odds before looking: the first is ordinary, the second is not
_WORTH_A_FIT = 0.01  # chance of a way up, below which it is not tried
_CLEAR_ODDS = 5.0  # by which one way up must beat another
_CONVINCING = 0.8  # merit at which no other place is tried
_CERTAIN = 0.9  # merit at which no smaller gland is looked for
_SAME = 0.85  # Dice of two contours that are one answer
_LEAN_MM = 5.0  # the most by which a found centre is moved across
_SPREAD_OF_LOSS = 0.85  # mean spread, in radii, for each unit of Dice that the verdict expects to lose
_WORST_LOSS = 0.4  # beyond which a wider range says no more
_SURVEY_MM = 6.0  # between the slices searched for a gland


@dataclass(frozen=True, eq=False)
class PlaneFit:
    """Landmarks in one of the planes. ``click`` is the user's, if there was one in this plane."""

    planes: Planes
    number: int
    picture: Picture
    contour: Array
    verdict: Verdict
    click: complex | None = None

    @property
    def plane(self) -> str:
        """Either "axial" or "sagittal". A volume is only ever cut axially."""
        views = self.verdict.views
        sagittal = self.planes.scan.kind != "volume" and views[Content.SAGITTAL] > views[Content.AXIAL]
        return "sagittal" if sagittal else "axial"

    @property
    def base_left(self) -> bool | None:
        """Whether the base lies where positions across are low. None unless sagittal, and known."""
        return None if self.plane == "axial" or self.verdict.axial_only else self.verdict.base_left > 0.5

    @property
    def spreads_mm(self) -> Array:
        """For each landmark, the standard deviation of the true boundary along its normal.

        They are widened where the verdict on the whole contour is worse than they are.
        """
        spreads_mm = self.verdict.spreads_mm
        least_mm = _SPREAD_OF_LOSS * min(1 - self.verdict.merit, _WORST_LOSS) * radius(self.contour)
        return spreads_mm * max(least_mm / spreads_mm.mean(), 1)


@dataclass(frozen=True, eq=False)
class Fitter:
    """A model with one of its presets chosen, and the plane if the user has named it."""

    model: AamModel
    preset: str
    search: Search
    plane: str | None = None

    @classmethod
    def of(cls, request: Request) -> "Fitter":
        """The one that was asked for. A model that holds only the paper's preset runs that."""
        model = request.model_of(AamModel)
        if request.preset == "paper" or model.default is None:
            return cls(model, "paper", model.paper_search(), request.plane)
        return cls(model, "default", model.default.search, request.plane)

    def verdict(self, picture: Picture, contour: Array) -> Verdict:
        """The model's verdict on any (LANDMARKS,) contour, in the plane that the user has named."""
        verdict = self.model.verdict(picture, contour)
        return verdict if self.plane is None else verdict.in_plane(Content[self.plane.upper()])

    def first(self, planes: Planes, number: int, click_lps: Array | None, upright: bool) -> PlaneFit | None:
        """A fit with nothing to go on but perhaps a click; None if the picture is blank.

        Unless the planes are known to be ``upright``, the fit's own may be turned.
        """
        picture, starts = self._starts(planes, number, click_lps)
        if not len(starts):
            return None
        chances = np.eye(4)[0] if upright else ways_up(self.model.detector, planes, picture, starts[0])
        ways = []
        for quarters in np.flatnonzero(chances > _WORTH_A_FIT):
            turned = planes.turned(int(quarters))
            places = turned.locate(planes.lps(starts, number))[0]
            view = turned.picture(number, None if click_lps is None else places[0]) if quarters else picture
            fit = self._best(turned, number, view, places, click_lps is not None)
            # The verdict has seen the whole contour, so its odds against a turned picture count for more.
            odds = fit.verdict.gland / (fit.verdict.views[Content.TURNED] + 1e-9)
            ways.append((odds * chances[quarters] ** 0.5, fit))
        best, fit = max(ways, key=lambda pair: pair[0])
        rivals = [other for odds, other in ways if other is not fit and odds > best / _CLEAR_ODDS]
        return _doubted_by(self._reconsidered(fit), rivals)

    def following(self, last: PlaneFit, planes: Planes, number: int) -> PlaneFit:
        """A fit that starts from a neighbouring frame's or slice's."""
        picture = planes.picture(number, complex(last.contour.mean()))
        contour = self.search.from_contour(picture, last.contour)
        return PlaneFit(planes, number, picture, contour, self.verdict(picture, contour))

    def asked_for(self, planes: Planes, click_lps: Array | None) -> PlaneFit:
        """The fit of an image, or of a volume's slice: the one clicked, or the one most like mid-gland."""
        volume = planes.scan.kind == "volume"
        if click_lps is not None or not volume:
            number = 0 if click_lps is None else int(planes.locate(click_lps)[1])
            fit = self.first(planes, number, click_lps, volume or planes.scan.to_patient is not None)
        else:
            stride = max(round(_SURVEY_MM / planes.spacing_mm[2]), 1)
            numbers = range((len(planes) - 1) % stride // 2, len(planes), stride)
            fits = [fit for number in numbers if (fit := self.first(planes, number, None, True))]
            # The middle one of those that look like gland: the widest may be the bladder's wall.
            weights = np.cumsum([fit.verdict.merit**4 for fit in fits])
            fit = fits[np.searchsorted(weights, weights[-1] / 2)] if fits else None
        if fit is None:
            raise doubts.BLANK.refusal()
        return fit

    def rejudged(self, fit: PlaneFit, contour: Array) -> PlaneFit:
        """The fit with other landmarks."""
        return replace(fit, contour=contour, verdict=self.verdict(fit.picture, contour))

    def _best(self, planes: Planes, number: int, picture: Picture, places: Array, clicked: bool) -> PlaneFit:
        fits = []
        if not clicked:  # the detector leans towards the probe, but the operator keeps the gland mid-picture
            middle = picture.frame.seen_points_mm(2)[:, 0].mean()
            places = places + np.clip(middle - places.real, -_LEAN_MM, _LEAN_MM)
        for place in places:
            contour = self.search.from_click(picture, place)
            if not clicked:  # a fit knows the centre better than the detector
                contour = self.search.from_click(picture, contour.mean())
            verdict = self.verdict(picture, contour)
            fits.append(
                PlaneFit(planes, number, picture, contour, verdict, complex(place) if clicked else None)
            )
            if verdict.merit > _CONVINCING:
                break
        return max(fits, key=lambda fit: fit.verdict.gland * fit.verdict.dice)

    def _reconsidered(self, fit: PlaneFit) -> PlaneFit:
        """The fit or, if its verdict is better, a smaller one within: a bladder has a gland's outline."""
        if not self.search.smaller or fit.verdict.merit > _CERTAIN:
            return fit
        centre = complex(fit.contour.mean()) if fit.click is None else fit.click
        contour = self.search.from_within(fit.picture, centre)
        if overlap(contour, fit.contour) > _SAME:
            return fit
        inner = replace(fit, contour=contour, verdict=self.verdict(fit.picture, contour))
        worse, better = sorted([inner, fit], key=lambda each: each.verdict.merit)
        return _doubted_by(better, [worse])

    def _starts(self, planes: Planes, number: int, click_lps: Array | None) -> tuple[Picture, Array]:
        click = None if click_lps is None else complex(planes.locate(click_lps)[0])
        picture = planes.picture(number, click)
        if not picture.frame.levels[::2, ::2].any():
            return picture, np.empty(0)
        if click is None:
            return picture, self.model.detector.find(picture)
        if not picture.sample(click + np.outer([0.5, 1], _AROUND_MM))[1].any():
            raise doubts.OUTSIDE_FAN.refusal()
        return picture, np.array([click])


def _doubted_by(fit: PlaneFit, rivals: list[PlaneFit]) -> PlaneFit:
    """A fit that has rivals is only as good as their contours agree with it."""
    others = (fit.planes.locate(rival.planes.lps(rival.contour, rival.number))[0] for rival in rivals)
    dice = min([fit.verdict.dice, *(overlap(fit.contour, other) for other in others)])
    return replace(fit, verdict=fit.verdict._replace(dice=dice))


def ways_up(detector: Detector, planes: Planes, picture: Picture, near: complex) -> Array:
    """The chance that the planes are upright after 0, 1, 2 or 3 quarter turns."""
    quarter = _UPSIDE_DOWN if planes.axes[0] == 1 else _SIDEWAYS  # a header may turn an upright picture
    before = np.array([0, quarter, _UPSIDE_DOWN, quarter])
    return softmax(detector.look(picture, near + _AROUND_MM).down.mean(axis=0) + before)
