"""The one way to train: cases in, a model out."""

from collections.abc import Sequence
from datetime import date
from importlib import import_module

from .. import __version__
from ..cases import Case, Progress
from ..doubts import Refusal
from ..io.model_file import Card, Model
from ..options import check_choices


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
        raise Refusal("There are no cases to train on: add at least one scan with its label.")
    if texture is not None and method != "aam":
        raise Refusal("Only the aam method has a choice of texture: leave out --texture.")
    trained_on = f"{len(cases)} {source} scans of {len({case.patient for case in cases})} patients"
    if not from_scratch:
        trained_on += ", starting from the bundled model, which has seen simulated scans only"
    card = Card(name, trained_on, date.today().isoformat(), __version__)
    extra = {} if texture is None else {"texture": texture}
    trainer = import_module(f"{__package__}.{'image' if method == 'aam' else 'volume'}.train")
    model: Model = trainer.train(
        cases, card, from_scratch=from_scratch, preset=preset, effort=effort, progress=progress, **extra
    )
    return model
