"""The clicked view of a scanner's screen. Methods see only that, at its own scale."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Point, homogeneous
from ..doubts import Refusal, Remedy
from ..result import Result
from ..scan import Scan
from .request import point_ijk


@dataclass(frozen=True, eq=False)
class ScreenView:
    """``scan`` is cut out of ``screen``, in the same frame. A scan without regions is its own view."""

    screen: Scan
    scan: Scan

    @classmethod
    def clicked(cls, scan: Scan, center_lps: Point | None) -> "ScreenView":
        """The view that holds the centre, where each view's positions are at its own scale."""
        screens = [replace(scan, index_to_lps=r.index_to_lps, regions=(r,)) for r in scan.regions]
        one_scale = all(np.allclose(screen.index_to_lps, scan.index_to_lps) for screen in screens)
        if center_lps is not None:
            screens = [s for s in screens if s.regions[0].holds(point_ijk(s, center_lps, "centre"))]
            if scan.regions and not screens:
                raise Refusal(
                    "outside-picture", "The centre is outside the screen's ultrasound picture", Remedy.CLICK
                )
        if len(screens) > 1 and not one_scale:
            raise Refusal(
                "which-picture",
                f"The screen shows {len(scan.regions)} ultrasound regions at different scales, and it is "
                "not clear which is meant",
                Remedy.CLICK,
            )
        if len(screens) != 1:
            return cls(scan, replace(scan, regions=()) if scan.regions else scan)
        (screen,) = screens
        (region,) = screen.regions
        shift = homogeneous(np.eye(3), [region.columns.start, region.rows.start, 0])
        pixels = scan.pixels[..., *region.window]
        return cls(screen, replace(scan, pixels=pixels, index_to_lps=region.index_to_lps @ shift, regions=()))

    def on_screen(self, result: Result) -> Result:
        """The view's result, on the grid of the whole screen."""
        if len(self.screen.regions) != 1:
            return result
        if result.mask.shape[-2:] != self.scan.pixels.shape[-2:]:
            raise Refusal(
                "across-screens", "This volume's axial slices cut across its screens", "segment it whole"
            )
        mask = np.zeros((*result.mask.shape[:-2], *self.screen.pixels.shape[-2:]), result.mask.dtype)
        mask[..., *self.screen.regions[0].window] = result.mask
        screen_to_view = np.linalg.solve(self.scan.index_to_lps, self.screen.index_to_lps)
        return replace(result, mask=mask, index_to_lps=result.index_to_lps @ screen_to_view)
