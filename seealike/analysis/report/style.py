"""The look that all figures share, and their way to SVG."""

import io
import re
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from seealike.analysis.statistics.results import HUMANS, Estimate

# After Okabe and Ito: told apart with any kind of colour vision.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5195", "#8c6d31"]
PEOPLE = "#222222"
MUTED = "#8a8f98"
WIDTH = 7.0
"""Inches across two columns of a journal page."""

_STYLE: Any = {
    "font.size": 8.5,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "figure.constrained_layout.wspace": 0.06,
    "figure.constrained_layout.hspace": 0.06,
    "grid.color": "#e4e6ea",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "image.cmap": "Blues",
    "svg.fonttype": "none",  # Text stays editable, and the viewer's fonts draw any script.
    "svg.hashsalt": "seealike",  # The same figure gives the same bytes.
    "text.parse_math": False,  # A dollar sign in a class name is only a dollar sign.
    "text.usetex": False,
}
_drawing = threading.RLock()  # Matplotlib's settings belong to the whole process.


@contextmanager
def styled_figure(size: tuple[float, float]) -> Iterator[Figure]:
    """A figure to draw on, and to pass to `to_svg`, within the block."""
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        yield Figure(size, layout="constrained")


def to_svg(figure: Figure, stamp: str = "") -> str:
    """The figure as SVG, with `stamp` printed above it."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            # The default labels of a logarithmic axis are mathematics, which is turned off.
            if isinstance(axis.get_major_formatter(), ticker.LogFormatter):
                axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
            if isinstance(axis.get_minor_formatter(), ticker.LogFormatter):
                axis.set_minor_formatter(ticker.NullFormatter())
    if stamp:
        margin = 0.2 / figure.get_figheight()
        figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - margin))
        figure.text(0.995, 1 - margin / 2, stamp, ha="right", va="center", color="#a33a00")
    text = io.StringIO()
    figure.savefig(text, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "", text.getvalue())  # Not allowed in XML.


def colours(observers: Iterable[str]) -> dict[str, str]:
    """A colour for each observer: people in black, the others in turn."""
    models = [name for name in observers if name != HUMANS]
    return {HUMANS: PEOPLE} | {name: PALETTE[i % len(PALETTE)] for i, name in enumerate(models)}


def error_bars(estimates: Sequence[Estimate]) -> tuple[Any, Any]:
    """The values and the `xerr` or `yerr` that Matplotlib takes."""
    value, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).reshape(-1, 3).T
    return value, np.nan_to_num([value - low, high - value]).clip(min=0)


def dot_plot(axes: Axes, estimates: dict[str, Estimate], ceiling: Estimate | None = None) -> None:
    """One row for each name, from the top: a dot with its interval. `ceiling` is a grey band."""
    for row, (name, estimate) in enumerate(estimates.items()):
        value, reach = error_bars([estimate])
        colour = PEOPLE if name == HUMANS else PALETTE[0]
        axes.errorbar(value, [row], xerr=reach, fmt="o", color=colour)
    if ceiling is not None and ceiling.defined:
        axes.axvline(ceiling.value, color=MUTED, linewidth=0.8, zorder=0)
        if not np.isnan(ceiling.low):
            axes.axvspan(ceiling.low, ceiling.high, color=MUTED, alpha=0.18, linewidth=0, zorder=0)
    axes.set_yticks(range(len(estimates)), list(estimates))
    axes.set_ylim(len(estimates) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")
