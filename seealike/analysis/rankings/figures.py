"""The figures of a ranking study. They draw numbers that were worked out elsewhere."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from seealike.analysis.report import style
from seealike.analysis.report.document import Report
from seealike.analysis.statistics.results import Estimate

END_COLOURS = {"least": style.PALETTE[0], "most": style.PALETTE[1]}
END_MARKERS = {"least": "v", "most": "^"}


@contextmanager
def panels(
    report: Report,
    name: str,
    caption: str,
    titles: Sequence[str],
    *,
    height: float = 2.4,
    columns: int = 2,
    legend_title: str | None = None,
    share_y: bool = True,
) -> Iterator[list[Axes]]:
    """A figure with a titled panel for each of `titles`, and one legend below them all."""
    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    size = (style.WIDTH if columns > 1 else 0.72 * style.WIDTH, rows * height + 0.35)
    with report.figure(name, caption, size) as figure:
        grid = list(figure.subplots(rows, columns, squeeze=False, sharey=share_y).flat)
        for axes, title in zip(grid, titles, strict=False):
            axes.set_title(title if len(title) < 44 else f"{title[:20]}…{title[-22:]}")
        yield grid[: len(titles)]
        for axes in grid[len(titles) :]:
            axes.remove()
        entries: dict[str, Artist] = {}
        for axes in figure.axes:
            axes.tick_params(labelbottom=True)
            handles, labels = axes.get_legend_handles_labels()
            entries |= dict(zip(labels, handles, strict=True))
        if entries:
            figure.legend(
                entries.values(),
                entries,
                loc="outside lower center",
                ncols=min(len(entries), 8),
                title=legend_title,
                columnspacing=1.2,
            )


def height_for(rows: int) -> float:
    """Inches for a panel with a row for each observer."""
    return 0.9 + 0.19 * rows


def agreement_bars(axes: Axes, counts: pd.DataFrame) -> None:
    """Objects by modal rank, a bar for each threshold. The part within chance is hollow."""
    levels = counts.groupby("threshold")
    shades = matplotlib.colormaps["Blues"](np.linspace(0.35, 1, len(levels)))
    width = 0.84 / len(levels)
    for place, (_, level) in enumerate(levels):
        x = level["rank"] - 0.42 + (place + 0.5) * width
        edge = {"edgecolor": shades[place], "linewidth": 0.6}
        axes.bar(x, level["objects"], 0.85 * width, facecolor="white", **edge)
        label = f"{100 * level['threshold'].iloc[0]:g}%"
        axes.bar(
            x, level["beyond_chance"], 0.85 * width, facecolor=shades[place], label=label, **edge
        )
    _rank_axis(axes, int(counts["rank"].max()))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    _label_y(axes, "Objects")


def end_dots(
    axes: Axes, observers: Sequence[str], ends: Mapping[str, Sequence[Estimate]], chance: float
) -> None:
    """A row for each observer, with an estimate for the least and the most target-like."""
    rows = np.arange(len(observers))
    for shift, (end, estimates) in zip((-0.14, 0.14), ends.items(), strict=True):
        values, reach = style.error_bars(estimates)
        axes.errorbar(
            values,
            rows + shift,
            xerr=reach,
            fmt=END_MARKERS[end],
            color=END_COLOURS[end],
            label=f"{end.capitalize()} target-like",
        )
    axes.axvline(chance, color=style.MUTED, linestyle="--", linewidth=0.8, label="Chance")
    axes.set_yticks(rows, observers)
    axes.set_ylim(len(observers) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")
    _say_if_empty(axes, [estimate for estimates in ends.values() for estimate in estimates])


def rank_bars(axes: Axes, ends: Mapping[str, Sequence[Estimate]]) -> None:
    """The share of each rank, for the least and the most target-like objects."""
    for shift, (end, estimates) in zip((-0.19, 0.19), ends.items(), strict=True):
        values, reach = style.error_bars(estimates)
        axes.bar(
            np.arange(len(values)) + 1 + shift,
            np.nan_to_num(values),
            0.36,
            yerr=reach,
            color=END_COLOURS[end],
            error_kw={"linewidth": 0.8},
            label=f"{end.capitalize()} target-like",
        )
    _rank_axis(axes, len(values))
    _share_axis(axes, "Share of ranks")
    _say_if_empty(axes, [estimate for estimates in ends.values() for estimate in estimates])


def false_positive_lines(
    axes: Axes, levels: Sequence[float], ends: Mapping[str, Sequence[Estimate]], rate: float
) -> None:
    for end, estimates in ends.items():
        values, reach = style.error_bars(estimates)
        axes.errorbar(
            levels,
            values,
            yerr=reach,
            marker=END_MARKERS[end],
            color=END_COLOURS[end],
            elinewidth=0.8,
            label=f"{end.capitalize()} target-like",
        )
    axes.axhline(rate, color=style.MUTED, linestyle="--", linewidth=0.8, label="All ranked objects")
    axes.set(xlabel="Agreement among raters, at least", xlim=(levels[0] - 0.04, levels[-1] + 0.04))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    _share_axis(axes, "Taken for the target")
    _say_if_empty(axes, [estimate for estimates in ends.values() for estimate in estimates])


def roc_curve(axes: Axes, curve: pd.DataFrame, label: str, colour: str) -> None:
    rate = curve["false_positive_rate"]
    axes.plot(rate, curve["hit_rate"], color=colour, label=label, clip_on=False)
    axes.fill_between(rate, curve["low"], curve["high"], color=colour, alpha=0.18, linewidth=0)


def roc_frame(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=style.MUTED, linestyle="--", linewidth=0.8)
    axes.set(xlabel="False positives", xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    _share_axis(axes, "Targets found")


def _rank_axis(axes: Axes, top: int) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(10, integer=True))
    axes.set(xlim=(0.45, top + 0.55), xlabel=f"Rank ({top} is most like the target)")


def _share_axis(axes: Axes, label: str) -> None:
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    _label_y(axes, label)


def _label_y(axes: Axes, label: str) -> None:
    place = axes.get_subplotspec()
    if place is None or place.is_first_col():
        axes.set_ylabel(label)


def _say_if_empty(axes: Axes, estimates: Sequence[Estimate]) -> None:
    if not any(estimate.defined for estimate in estimates):
        box = {"facecolor": "white", "edgecolor": "none"}
        axes.text(0.5, 0.5, "No object qualifies", transform=axes.transAxes, ha="center", bbox=box)
