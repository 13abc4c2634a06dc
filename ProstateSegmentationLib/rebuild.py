"""Train the bundled models again, from the simulator alone: ``python -m ProstateSegmentationLib.rebuild``."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from .aam.model import AamModel
from .cli.progress import progress_bar
from .deformable.model import DeformableModel
from .io.model_file import BUNDLED_FOLDER, load_model, save_model
from .simulation import simulated_cases
from .training import train
from .training.image.bundled import simulated_2d_cases

# Each method's kind of model, its name, its simulated patients and how many of them it learns from.
_RECIPES: dict[str, Any] = {
    "deformable": (DeformableModel, "Bundled 3D model", lambda count: simulated_cases(range(count)), 2000),
    "aam": (AamModel, "Bundled 2D model", simulated_2d_cases, 3000),
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m ProstateSegmentationLib.rebuild", description=__doc__)
    parser.add_argument("method", choices=_RECIPES)
    parser.add_argument(
        "--preset", choices=["default", "paper"], help="rebuild only this, and keep the other"
    )
    parser.add_argument("-o", "--output", type=Path, help="the model file; by default, the bundled one")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the scans and the training")
    args = parser.parse_args(arguments)
    kind, name, simulate, patients = _RECIPES[args.method]
    with progress_bar() as progress:
        model: Any = train(
            simulate(max(round(patients * args.effort), 8)), args.method, from_scratch=True,
            preset=args.preset, name=name, source="simulated", effort=args.effort, progress=progress,
        )  # fmt: skip
    present = load_model(kind)
    if args.preset == "paper":
        model = replace(present, paper=model.paper)
    elif args.preset == "default":
        model = replace(model, paper=present.paper)
    # A quick trial has too few scans to teach a detector.
    model = replace(model, detector=model.detector or present.detector)
    path = args.output or BUNDLED_FOLDER / f"{args.method}.npz"
    save_model(model, path)
    print(f"Wrote {path}, {path.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
