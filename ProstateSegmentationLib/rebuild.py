"""Train the bundled models again, from the simulator alone: ``python -m ProstateSegmentationLib.rebuild``."""

import argparse
from importlib import import_module
from pathlib import Path

from .cli.progress import progress_bar
from .io.model_file import BUNDLED_FOLDER, save_model
from .options import METHODS


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m ProstateSegmentationLib.rebuild", description=__doc__)
    parser.add_argument("method", choices=METHODS)
    parser.add_argument("-o", "--output", type=Path, help="the model file; by default, the bundled one")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the scans and the training")
    args = parser.parse_args(arguments)
    path = args.output or BUNDLED_FOLDER / f"{args.method}.npz"
    with progress_bar() as progress:
        model = import_module(
            f"{__package__}.training.{'image' if args.method == 'aam' else 'volume'}.bundled"
        ).build(args.effort, progress)
    save_model(model, path)
    print(f"Wrote {path}, {path.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
