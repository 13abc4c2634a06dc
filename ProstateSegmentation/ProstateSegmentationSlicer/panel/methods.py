"""What the Model box offers, and what each choice truly is."""

from typing import NamedTuple

from slicer.i18n import tr as _

from ..case import Options


class Method(NamedTuple):
    name: str
    description: str
    method: str
    preset: str | None = None
    stack: bool = False

    def isThatOf(self, options: Options) -> bool:
        asked = options.method, options.preset == "paper", options.stack
        return asked == (self.method, self.preset == "paper", self.stack)


_METHODS = (
    Method(
        _("3D, with learned cues (recommended)"),
        _("The whole gland, by Zhan and Shen's search. Learned cues replace their texture and edges."),
        "deformable",
    ),
    Method(
        _("2D, learned shape model (recommended)"),
        _("One picture or axial slice, by a learned active shape model."),
        "aam",
    ),
    Method(
        _("Each slice, cut from the 3D fit"),
        _("For a stepper volume: the recommended 3D fit, cut at each acquired slice."),
        "deformable",
        stack=True,
    ),
    Method(
        _("3D, Zhan and Shen 2004"),
        _("The published deformable model, with Gabor texture, SVMs and Zernike edges. Less accurate."),
        "deformable",
        "paper",
    ),
    Method(
        _("2D, Ghose et al. 2011"),
        _("The published active appearance model with local binary patterns. Less accurate."),
        "aam",
        "paper",
    ),
    Method(
        _("Each slice, Ghose et al. 2011"),
        _("The published 2D search alone, from the clicked slice to apex and base. Less accurate."),
        "aam",
        "paper",
        stack=True,
    ),
)


def methodsFor(options: Options, flat: bool) -> list[Method]:
    """Those that suit the image, and the one in use if a program or an older scene chose another."""
    suited = [each for each in _METHODS if not flat or (each.method == "aam" and not each.stack)]
    if any(each.isThatOf(options) for each in suited):
        return suited
    description = _("Each acquired slice, by the model and preset that were chosen outside the panel.")
    return [
        *suited,
        Method(_("Each slice, as it was set"), description, options.method or "", options.preset, True),
    ]
