"""Write simulated volumes with their labels, as a cohort to try the other commands on."""

import argparse
import csv
from pathlib import Path

from ..doubts import Refusal
from .arguments import positive_int

FIRST_UNSEEN_SEED = 100_000  # the bundled models are trained on lower ones
_PREFIX = "simulated"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """One seed is one patient."""
    parser.add_argument("-n", type=positive_int, required=True, metavar="N", help="how many patients")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="for images/, labels/ and cases.csv"
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=FIRST_UNSEEN_SEED,
        help="the first patient's seed (default: %(default)s; the bundled models have seen lower ones)",
    )
    parser.add_argument("--geometry", help="side-fire, end-fire or stepper (default: a mix)")
    parser.add_argument("--clear", action="store_true", help="good images only, with the whole gland in view")


def run(args: argparse.Namespace) -> None:
    """The list of cases is written last, so it never names a file that is not there."""
    from ..io.outputs import check_outputs
    from ..io.table import write_csv
    from ..io.write import write_labelled
    from ..simulation import simulate_volume

    table = args.output / "cases.csv"
    if args.seed < 0:
        raise Refusal("bad-option", "A seed cannot be negative", "give --seed a whole number from 0")
    check_outputs([table], [])
    lines = table.read_text(encoding="utf-8-sig", errors="replace").splitlines() if table.is_file() else []
    rows = {row.get("case") or "": row for row in csv.DictReader(lines)}  # earlier cases stay listed
    if not all(name.startswith(_PREFIX) for name in rows):
        raise Refusal(
            "not-a-result", f"{table} lists other cases, and is never replaced", "choose another folder"
        )
    for seed in range(args.seed, args.seed + args.n):
        name = f"{_PREFIX}{seed}"
        image, label = f"images/{name}.nrrd", f"labels/{name}.nrrd"
        labelled = simulate_volume(seed, geometry=args.geometry, clear=args.clear)
        write_labelled(labelled, args.output / image, args.output / label)
        center = zip(("center_l", "center_p", "center_s"), labelled.center_lps.round(1).tolist(), strict=True)
        rows[name] = {"case": name, "patient": name, "image": image, "label": label, **dict(center)}
    write_csv(table, list(rows.values()))
    print(f"Wrote {args.n} simulated {'case' if args.n == 1 else 'cases'}, listed in {table}")
