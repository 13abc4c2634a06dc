"""The one way to train: cases in, a model out."""

from collections.abc import Sequence
from datetime import date

from .. import __version__
from ..card import Card, Model
from ..cases import Case, Progress
from ..doubts import Refusal
from ..options import check_choices
from .image.train import train as train_image
from .schedule import Course
from .volume.train import train as train_volume


def train(
    cases: Sequence[Case],
    method: str = "deformable",
    *,
    from_scratch: bool = False,
    preset: str | None = None,
    texture: str | None = None,
    name: str = "Site model",
    source: str = "site",
    effort: float = 1.0,
    progress: Progress = lambda share, task: None,
) -> Model:
    """Adapt the bundled model to the cases or, ``from_scratch``, learn from them alone.

    preset: "paper" or "default" trains only that one; None trains both.
    texture: for the AAM, the texture transform.
    name, source: for the card; ``source`` says what kind of cases these are.
    effort: scales the length of training.
    """
    check_choices(method, preset or "default")
    if not cases:
        raise Refusal("no-cases", "There are no cases to train on", "add at least one scan with its label")
    if texture is not None and method != "aam":
        raise Refusal("no-texture", "Only the aam method has a choice of texture", "leave the texture out")
    course = Course(len({case.patient for case in cases}), not from_scratch, effort)
    trained_on = f"{len(cases)} {source} scans of {course.patients} patients"
    if not from_scratch:
        trained_on += ", starting from the bundled model, which has seen simulated scans only"
    card = Card(name, trained_on, date.today().isoformat(), __version__)
    if method == "aam":
        return train_image(cases, card, course, preset, progress, texture)
    return train_volume(cases, card, course, preset, progress)
