"""Matplotlib figures in the reports' style. Only this module loads the plotting library."""

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib import ticker
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from seealike.analysis.report.style import PALETTE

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
    "pdf.fonttype": 42,  # Journals refuse the default Type 3 fonts.
    "svg.fonttype": "none",  # Text stays editable, and the viewer's fonts draw any script.
    "svg.hashsalt": "seealike",  # The same figure gives the same bytes.
    "text.parse_math": False,  # A dollar sign in a class name is only a dollar sign.
    "text.usetex": False,
}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}, "png": {}}
_drawing = threading.RLock()  # Matplotlib's settings belong to the whole process.


@contextmanager
def _styled() -> Iterator[None]:
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        yield


class ReportFigure(Figure):
    """A Matplotlib figure that keeps its style whenever it is saved or shown."""

    def draw(self, renderer: RendererBase) -> None:
        with _styled():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _styled():
            super().savefig(*arguments, **options)

    def content(self, file_format: str) -> bytes:
        """The figure as a file, the same for the same figure."""
        file = io.BytesIO()
        self.savefig(file, format=file_format, dpi=300, metadata=_UNDATED[file_format])
        if file_format != "svg":
            return file.getvalue()
        return re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b"", file.getvalue())  # Not allowed in XML.

    def _repr_svg_(self) -> str:
        return self.content("svg").decode()


def drawn(draw: Callable[[Figure], object], size: tuple[float, float], stamp: str) -> ReportFigure:
    """A new figure, `size` in inches, after `draw`, with `stamp` printed above it."""
    with _styled():
        figure = ReportFigure(size, layout="constrained")
        draw(figure)
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            # The default labels of a logarithmic axis are mathematics, which is turned off.
            if isinstance(axis.get_major_formatter(), ticker.LogFormatter):
                axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
            if isinstance(axis.get_minor_formatter(), ticker.LogFormatter):
                axis.set_minor_formatter(ticker.NullFormatter())
        if stamp:
            margin = 0.2 / figure.get_figheight()
            figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - margin))
            figure.text(0.995, 1 - margin / 2, stamp, ha="right", va="center", color="#a33a00")
    return figure
