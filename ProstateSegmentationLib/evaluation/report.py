"""An evaluation on disk: two CSV tables, and one HTML page that needs no other file and no network."""

from base64 import b64encode
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import date
from html import escape
from pathlib import Path

import numpy as np

from .. import __version__
from ..io.atomic import atomic_path, writing
from ..io.earlier import not_a_result
from ..io.outputs import check_outputs
from ..io.table import write_csv
from . import bland_altman, summary
from .evaluate import BASELINE, Evaluation, Row
from .overlays import COLOURS, Gallery
from .style import STYLE
from .summary import MEASURES, MODEL_TITLES

# Each with what an earlier one has near its start.
FILES = {
    "scores.csv": b"case,patient,fold,",
    "summary.csv": b"region,model,n,",
    "report.html": b"segmentation: evaluation",
}
_DEFINITIONS = (
    "Mean ± standard deviation. Distances join boundary voxels, pooled over both directions. Overlap error "
    "is 1 less intersection over union. Specificity and accuracy count the whole image. A fit that gave no "
    "gland has a Dice of 0 and no distances. "
)
_REGIONS = {
    "deformable": "Base, mid-gland and apex are thirds of the true gland's length.",
    "aam": "In a volume, mid-gland is the centroid's slice and those 4 mm either side; base and apex are "
    "the middle slice of the upper and the lower third. Each slice is clicked at its own centroid.",
}


def check_folder(folder: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse, before any work, a folder in which ``FILES`` cannot be written or would replace other files."""
    check_outputs([folder / name for name in FILES], inputs)
    for name, mark in FILES.items():
        if (path := folder / name).is_file():
            with writing(path), path.open("rb") as file:
                if (start := file.read(300)) and mark not in start:
                    raise not_a_result(path)


def write_report(
    evaluation: Evaluation, gallery: Gallery, folder: str | Path, notes: Sequence[str] = ()
) -> None:
    """Write ``FILES`` into the folder, all or none."""
    check_folder(Path(folder))
    html = "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>Prostate segmentation: evaluation</title><style>{STYLE}</style>",
            _heading(evaluation, notes),
            _table(evaluation),
            _agreement(evaluation),
            _cases(evaluation, gallery),
            f"<footer>ProstateSegmentation {__version__}, {date.today()}. "
            "Research software, not a medical device. This page shows patients' scans.</footer></html>",
        ]
    )
    with ExitStack() as drafts:
        scores, means, page = (drafts.enter_context(atomic_path(Path(folder, name))) for name in FILES)
        page.write_text(html, encoding="utf-8", errors="replace")
        write_csv(scores, summary.case_table(evaluation))
        write_csv(means, summary.summary_table(evaluation))


def _heading(evaluation: Evaluation, notes: Sequence[str]) -> str:
    cases, patients, folds = (
        len({getattr(row, key) for row in evaluation.rows}) for key in ("case", "patient", "fold")
    )
    how = f"Cases: {cases}. Patients: {patients}. Method {evaluation.method}, preset {evaluation.preset}, "
    how += "from one click. " if evaluation.click else "with no click. "
    if "trained" in evaluation.models:
        how += f"Cross-validated in {folds} folds: no patient is scored by a model trained on them. "
    how += "The baseline is the mean gland placed at the click; it never looks at the image."
    sliced = any(row.region == "mid-gland" for row in evaluation.select(BASELINE))
    measure = "mid-gland Dice" if sliced else "Dice"
    scores = [
        f'<div class="score">{MODEL_TITLES[model]}<b>{dice:.3f}</b><small>mean {measure}, worst '
        f"{min(row.scores.dice for row in evaluation.select(model)):.3f}<br>"
        f"{'' if model == BASELINE else _warned(evaluation.select(model))}</small></div>"
        for model, dice in evaluation.mean_dice().items()
    ]
    remarks = "".join(f"<p>{line}</p>" for line in summary.coverage_lines(evaluation))
    remarks += "".join(f'<p class="note">{escape(note)}</p>' for note in notes)
    return f'<h1>Evaluation</h1><p>{how}</p><div class="row">{"".join(scores)}</div>{remarks}'


def _warned(rows: list[Row]) -> str:
    """How far a result without a warning can be trusted."""
    quiet = [row.scores.dice for row in rows if not row.warnings]
    rest = f"; worst of the rest {min(quiet):.3f}" if 0 < len(quiet) < len(rows) else ""
    return f"{len(rows) - len(quiet)} of {len(rows)} with a warning{rest}"


def _table(evaluation: Evaluation) -> str:
    titles = ["Region", "Model", "n", *(summary.title(evaluation, measure) for measure in MEASURES)]
    lines = ["<tr>" + "".join(f"<th>{title}</th>" for title in titles) + "</tr>"]
    for region, model, rows in summary.groups(evaluation):
        first = model == evaluation.models[0]
        cells = [region.capitalize() if first else "", MODEL_TITLES[model], summary.count(rows)]
        for measure in MEASURES:
            mean, sd = (summary.shown(value, measure) for value in summary.mean_and_sd(rows, measure))
            cells.append(mean if sd == "-" else f"{mean} <small>±{sd}</small>")
        lines.append(
            ('<tr class="first">' if first else "<tr>")
            + "".join(f"<td>{cell}</td>" for cell in cells)
            + "</tr>"
        )
    return (
        f'<h2>Measures</h2><div class="scroll"><table>{"".join(lines)}</table></div>'
        f'<p class="note">{_DEFINITIONS}{_REGIONS[evaluation.method]}</p>'
    )


def _agreement(evaluation: Evaluation) -> str:
    what, unit = _size_words(evaluation)
    sizes = {}
    for model in evaluation.models:
        found, true = np.transpose([(row.found_size, row.true_size) for row in evaluation.select(model)])
        sizes[model] = found, true
    plots = bland_altman.plots(sizes, [row.case for row in evaluation.select(BASELINE)], unit)
    figures = [
        f"<figure><figcaption><b>{MODEL_TITLES[model]}</b></figcaption>{svg}</figure>"
        for model, svg in plots.items()
    ]
    return (
        f'<h2>Agreement in {what} (Bland-Altman)</h2><div class="row plots">{"".join(figures)}</div>'
        '<p class="note">The dashed lines lie 1.96 standard deviations from the bias.</p>'
    )


def _cases(evaluation: Evaluation, gallery: Gallery) -> str:
    titles = {
        "truth": "Label",
        "subject": MODEL_TITLES[evaluation.models[0]],
        BASELINE: MODEL_TITLES[BASELINE],
    }
    key = "".join(
        f'<span class="key" style="background:rgb{COLOURS[name]}"></span>{title}'
        for name, title in titles.items()
    )
    figures = [
        f'<figure><img alt="Outlines on the scan" src="data:image/jpeg;base64,{b64encode(jpeg).decode()}">'
        f"<figcaption>{_caption(evaluation, row)}</figcaption></figure>"
        for row, jpeg in gallery.worst_first()
    ]
    which = "Worst first." if len(figures) == gallery.seen else f"The worst {len(figures)} of {gallery.seen}."
    which += "" if evaluation.method == "aam" else " Axial, sagittal and coronal."
    style = "row cases flat" if evaluation.method == "aam" else "row cases"
    return f'<h2>Cases</h2><p>{which}{key}</p><div class="{style}">{"".join(figures)}</div>'


def _caption(evaluation: Evaluation, row: Row) -> str:
    where = "" if row.region == "whole" else f", {row.region}"
    whose = "" if row.patient == row.case else f" <small>(patient {escape(row.patient)})</small>"
    distance = summary.shown(row.scores.mean_distance_mm, "mean_distance_mm")
    return (
        f"<b>{escape(row.case)}</b>{where}{whose}<br>"
        f"Dice {row.scores.dice:.3f}, mean distance {distance} mm, "
        f"{row.found_size:.1f} {_size_words(evaluation)[1]} (label {row.true_size:.1f})"
        + "".join(f'<br><span class="warning">{escape(warning)}</span>' for warning in row.warnings)
    )


def _size_words(evaluation: Evaluation) -> tuple[str, str]:
    return ("area", "mm²") if evaluation.method == "aam" else ("volume", "mL")
