"""Agreement of measured and true sizes, after Bland and Altman."""

from html import escape
from typing import NamedTuple

import numpy as np

from ..arrays import Array

_WIDTH, _HEIGHT = 400, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 54, 322, 12, 246  # of the axes' box


class Agreement(NamedTuple):
    """The mean difference, and the limits that hold 95 % of differences; NaN for a single case."""

    bias: float
    low: float
    high: float


def agreement(found: Array, true: Array) -> Agreement:
    """Of found less true."""
    differences = found - true
    bias = float(differences.mean())
    reach = 1.96 * float(differences.std(ddof=1)) if len(differences) > 1 else np.nan
    return Agreement(bias, bias - reach, bias + reach)


def plots(sizes: dict[str, tuple[Array, Array]], names: list[str], unit: str) -> dict[str, str]:
    """An SVG of each model's found and true sizes, all on the same axes. Pointing at a dot names its case."""
    limits = {model: agreement(*pair) for model, pair in sizes.items()}
    x_ticks = _ticks(np.concatenate([(found + true) / 2 for found, true in sizes.values()]))
    y_ticks = _ticks(
        np.concatenate([[0], *limits.values(), *(found - true for found, true in sizes.values())])
    )

    def x(value: float) -> float:
        return round(float(np.interp(value, x_ticks[[0, -1]], [_LEFT, _RIGHT])), 1)

    def y(value: float) -> float:
        return round(float(np.interp(value, y_ticks[[0, -1]], [_BOTTOM, _TOP])), 1)

    def rule(value: float, style: str) -> str:
        return f'<path class="{style}" d="M{_LEFT} {y(value)}H{_RIGHT}"/>'

    def text(left: float, down: float, words: str, anchor: str = "middle", more: str = "") -> str:
        return f'<text x="{left}" y="{down}" dy=".35em" text-anchor="{anchor}"{more}>{words}</text>'

    axes = [
        rule(tick, "grid" if tick else "zero") + text(_LEFT - 6, y(tick), f"{tick:g}", "end")
        for tick in y_ticks
    ]
    axes += [text(x(tick), _BOTTOM + 13, f"{tick:g}") for tick in x_ticks]
    axes.append(text((_LEFT + _RIGHT) / 2, _HEIGHT - 10, f"Mean of found and true ({unit})"))
    axes.append(text(-(_TOP + _BOTTOM) / 2, 9, f"Found less true ({unit})", more=' transform="rotate(-90)"'))
    drawn = {}
    for model, (found, true) in sizes.items():
        bias, low, high = limits[model]
        marks = [rule(bias, "bias"), text(_RIGHT + 5, y(bias), f"bias {bias:+.1f}", "start")]
        for limit, away in ((low, 12), (high, -12)) if np.isfinite(low) else ():
            clear = y(limit) if abs(y(limit) - y(bias)) > 12 else y(bias) + away
            marks += [rule(limit, "limit"), text(_RIGHT + 5, clear, f"{limit:+.1f}", "start")]
        marks += [
            f'<circle cx="{x((a + b) / 2)}" cy="{y(a - b)}" r="4"><title>{escape(name)}</title></circle>'
            for a, b, name in zip(found, true, names, strict=True)
        ]
        drawn[model] = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}">{"".join(axes + marks)}</svg>'
    return drawn


def _ticks(values: Array) -> Array:
    """Round numbers that enclose the values."""
    low, high = np.nanmin(values), np.nanmax(values)
    rough = max(high - low, 1.0) / 6
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough))
    step = steps[np.argmax(steps >= rough)]
    return np.arange(np.floor(low / step - 0.1), np.ceil(high / step + 0.1) + 1) * step + 0.0
