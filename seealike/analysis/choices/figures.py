"""Figures of choices. Each draws rows of results.csv, or confusion matrices."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colors, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seealike.analysis.report import style
from seealike.analysis.statistics.results import HUMANS, Estimate

TITLES = {
    "accuracy": "Accuracy",
    "d_prime": "d′",
    "criterion": "Criterion",
    "error_consistency": "Error consistency",
    "error_consistency_max": "Most that accuracies allow",
    "confusion_r": "Confusion r",
    "item_r": "Image r",
    "item_r_within": "Image r within classes",
    "rt_ms": "All answers",
    "rt_correct_ms": "Right answers",
    "rt_error_ms": "Wrong answers",
}
FAINT = "#b9d3e6"
_LABEL_SIZE = 7.0
_DISTANCES = ("head", "close", "medium", "far")


def estimates_of(rows: pd.DataFrame, by: str = "observer") -> dict[Any, Estimate]:
    columns = rows[[by, "value", "low", "high", "n"]]
    return {key: Estimate(*numbers) for key, *numbers in columns.itertuples(index=False)}


def short(name: str, most: int = 26) -> str:
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-most // 2 :]}"


def grid(count: int, most_columns: int) -> tuple[int, int]:
    """Rows and columns for `count` panels, with the rows evenly filled."""
    rows = math.ceil(count / most_columns)
    return rows, math.ceil(count / rows)


def percent(share: float, _position: object = None) -> str:
    return f"{round(100 * share, 1):g}%"


def dot_panels(
    figure: Figure, columns: Mapping[str, dict[str, Estimate]], one_scale: bool = False
) -> dict[str, Axes]:
    """A titled panel for each column, with a line for each observer and people as a grey band."""
    panels = figure.subplots(1, len(columns), sharex=one_scale, sharey=True, squeeze=False)[0]
    for axes, (title, column) in zip(panels, columns.items(), strict=True):
        style.dot_plot(axes, column)
        style.mark_people(axes, column.get(HUMANS, Estimate.undefined("")))
        axes.set_yticks(range(len(column)), [short(name) for name in column])
        axes.set_title(textwrap.fill(title, 60 // len(columns)), fontsize=8.5)
        axes.locator_params(axis="x", nbins=4 if len(columns) < 4 else 3)
        axes.tick_params(axis="x", labelsize=7.5)
    return dict(zip(columns, panels, strict=True))


def accuracy_against(axes: Axes, rows: pd.DataFrame, metric: str) -> None:
    """Each model's accuracy against its likeness to people, whose own values are grey bands."""
    across, up = (estimates_of(rows[rows["metric"].eq(m)]) for m in ("accuracy", metric))
    models = [name for name in up if name != HUMANS and up[name].defined]
    (x, x_reach), (y, y_reach) = (
        style.error_bars([side[name] for name in models]) for side in (across, up)
    )
    bars = {"ecolor": FAINT, "elinewidth": 0.7}
    axes.errorbar(x, y, y_reach, x_reach, fmt="o", color=style.PALETTE[0], **bars)  # type: ignore[arg-type]
    band: dict[str, Any] = {"color": style.MUTED, "alpha": 0.18, "linewidth": 0, "zorder": 0}
    for people, line, span in (
        (across[HUMANS], axes.axvline, axes.axvspan),
        (up[HUMANS], axes.axhline, axes.axhspan),
    ):
        if people.defined:
            line(people.value, color=style.MUTED, linewidth=0.8, zorder=0)
        if not math.isnan(people.low):
            span(people.low, people.high, **band)
    place = across[HUMANS].value
    axes.text(place, 1, "people", transform=axes.get_xaxis_transform(), ha="center", va="bottom")
    if up[HUMANS].defined:
        where = axes.get_yaxis_transform()
        axes.text(0.01, up[HUMANS].value, "human ceiling", transform=where, va="bottom")
    axes.set(xlabel="Accuracy", ylabel=TITLES[metric])
    axes.margins(0.08)
    _percentages(axes.xaxis, "accuracy")
    label_points(axes, np.c_[x, y], [short(name) for name in models])


def profiles(figure: Figure, rows: pd.DataFrame, metric: str, observers: Sequence[str]) -> None:
    """A panel for each observer, across groups or conditions, with people behind each model."""
    rows = rows[rows["metric"].eq(metric)]
    groups, conditions = (rows[key][rows[key].ne("")].nunique() for key in ("group", "condition"))
    across, lines = ("group", "condition") if groups > 1 else ("condition", "group")
    several = groups > 1 and 1 < conditions <= len(style.PALETTE)
    rows = rows[rows[across].ne("") & (rows[lines].ne("") == several)]
    places = sorted(rows[across].unique(), key=natural_order)
    rows = rows.assign(place=rows[across].map({name: i for i, name in enumerate(places)}))
    levels = sorted(rows[lines].unique(), key=natural_order)
    panels = _panels(figure, len(observers), 5)
    for axes, name in zip(panels, observers, strict=True):
        for number, level in enumerate(levels):
            line = rows[rows[lines].eq(level)].sort_values("place")
            line = line.assign(place=line["place"] + (number - (len(levels) - 1) / 2) * 0.06)
            own, people = (line[line["observer"].eq(who)] for who in (name, HUMANS))
            colour = style.PEOPLE if name == HUMANS and not several else style.PALETTE[number]
            if name != HUMANS:
                faint = colour if several else style.MUTED
                axes.plot(people["place"], people["value"], "--", color=faint, linewidth=0.8)
            _line(axes, own, "place", color=colour, label=level, markersize=3, linewidth=1)
        axes.set_title(short(name, 20), fontsize=8)
        slanted = sum(map(len, places)) > 55 / min(len(observers), 5)
        labels = [short(place, 16) for place in places]
        axes.set_xticks(range(len(places)), labels, rotation=90 * slanted, fontsize=7.5)
        axes.set_xlim(-0.4, len(places) - 0.6)
        axes.grid(axis="y")
        _percentages(axes.yaxis, metric)
    figure.supylabel(TITLES[metric], fontsize=8.5)
    if several:
        handles: Any = panels[-1].containers
        figure.legend(handles, levels, loc="outside lower center", ncols=min(len(levels), 4))


def confusions(figure: Figure, matrices: Mapping[str, pd.DataFrame], most_columns: int) -> None:
    """Matrices with the same rows and columns. A root scale keeps rare confusions visible."""
    panels = _panels(figure, len(matrices), most_columns)
    inches = figure.get_figwidth() * 0.75 / grid(len(matrices), most_columns)[1]
    for axes, (name, matrix) in zip(panels, matrices.items(), strict=True):
        shares = matrix.to_numpy()
        picture = axes.imshow(shares, norm=colors.PowerNorm(0.5, 0, 1), interpolation="none")
        axes.set_title(short(name, round(inches * 16)), fontsize=7.5)
        points = min(72 * inches / shares.shape[1], 24)
        for axis, labels in ((axes.xaxis, matrix.columns), (axes.yaxis, matrix.index)):
            shown = [short(label, 16) for label in labels] if points >= 4.5 else []
            axis.set_ticks(range(len(shown)), shown, fontsize=min(points * 0.85, 7.5))
        axes.tick_params(length=0)
        axes.tick_params(axis="x", labelrotation=90)
        axes.spines[:].set_visible(False)
        for (row, column), share in np.ndenumerate(shares) if points >= 14 else ():
            if share >= 0.005:
                ink = "white" if share > 0.35 else style.PEOPLE
                text = f"{100 * share:.0f}"
                axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=7)
    figure.supxlabel("Response", fontsize=8.5)
    figure.supylabel("True class", fontsize=8.5)
    scale: dict[str, Any] = {"ticks": [0, 0.05, 0.25, 0.5, 1], "format": ticker.PercentFormatter(1)}
    figure.colorbar(picture, ax=panels, shrink=min(1.5 / figure.get_figheight(), 0.7), **scale)


def curves(axes: Axes, rows: pd.DataFrame, across: str, lines: str) -> Axes:
    """Accuracy against a number, with a line for each value of the column `lines`."""
    for name, line in rows.groupby(lines, sort=False):
        _line(axes, line, across, label=short(str(name)))
    if rows[lines].nunique() > 1:
        axes.legend(axes.containers, [short(name) for name in rows[lines].unique()])
    axes.grid(axis="y")
    _percentages(axes.yaxis, "accuracy")
    return axes


def response_times(axes: Axes, times: "pd.Series[float]", right: "pd.Series[bool]") -> None:
    edges = np.histogram_bin_edges(np.r_[min(times.min(), 0), times.quantile(0.99)], 50)
    for label, rows in {"Right": right, "Wrong": ~right}.items():
        axes.stairs(np.histogram(times[rows], edges)[0], edges, label=label, fill=True, alpha=0.6)
    axes.set(xlabel="Response time (ms)", ylabel="Answers")
    axes.legend()


def natural_order(name: str) -> list[tuple[str, float]]:
    """A sort key with the original first, 90 before 180, and animals from near to far."""
    if name in _DISTANCES:
        return [("", _DISTANCES.index(name))]
    head = name.rstrip("0123456789.")
    tail = name[len(head) :]
    number = float(tail) if tail.count(".") < 2 and tail.strip(".") else 0
    return [] if name == "original" else [(head, number)]


def _line(axes: Axes, rows: pd.DataFrame, across: str, **look: Any) -> None:
    values, reach = style.error_bars(list(estimates_of(rows, across).values()))
    axes.errorbar(rows[across], values, reach, fmt="o-", elinewidth=0.7, **look)


def _panels(figure: Figure, count: int, most_columns: int) -> list[Axes]:
    rows, columns = grid(count, most_columns)
    panels = list(figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat)
    for place in range(count, len(panels)):
        panels[place].remove()
        panels[place - columns].tick_params(labelbottom=True)
    return panels[:count]


def _percentages(axis: Any, metric: str) -> None:
    if metric == "accuracy":
        axis.set_major_formatter(percent)


def label_points(axes: Axes, points: np.ndarray, labels: Sequence[str]) -> None:
    """Put each label in the nearest place that covers no point and no other label."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    frame = (figure.get_size_inches() - 0.65) * 72
    axes.autoscale_view()
    spots = (axes.transScale + axes.transLimits).transform(points) * frame
    taken = [(*spot, 6.0, 6.0) for spot in spots]  # Centre, width and height, in points.
    turns = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 68, 112, 248, 292])
    for index in np.argsort(-points[:, 1]):
        size = np.array([0.58 * len(labels[index]), 1.15]) * _LABEL_SIZE
        ways = np.c_[np.cos(turns), np.sin(turns)]
        reach = ways / np.abs(ways).max(axis=1, keepdims=True) * size / 2
        offsets = np.concatenate([reach + ways * gap for gap in (4, 12, 22, 34, 48, 64)])
        centres, boxes = spots[index] + offsets, np.array(taken)
        overlap = (size + boxes[:, 2:]) / 2 - np.abs(centres[:, None] - boxes[:, :2])
        outside = (np.abs(centres - frame / 2) + size / 2 > frame / 2).any(axis=1)
        best = np.argmin(overlap.clip(0).prod(axis=2).sum(axis=1) + 1000 * outside)
        taken.append((*centres[best], *size))
        leader = {"arrowstyle": "-", "linewidth": 0.4, "color": style.MUTED, "shrinkA": 0}
        axes.annotate(
            labels[index],
            points[index],
            offsets[best],
            textcoords="offset points",
            fontsize=_LABEL_SIZE,
            ha="center",
            va="center",
            bbox={"pad": 0, "visible": False},
            arrowprops=leader if best >= len(turns) else None,
        )
