"""The report that every analysis writes: one web page, with its figures and tables as files."""

import base64
import io
import json
import math
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from seealike.analysis.report import provenance, style
from seealike.analysis.statistics.results import COLUMNS, Estimate, Results
from seealike.errors import InputError
from seealike.files import StrPath
from seealike.stimuli.decoding import ImageLike, decode
from seealike.tables.sheets import write_csv

THUMBNAIL_PIXELS = 160
SIMULATED = "Simulated participants"

_pages = jinja2.Environment(
    loader=jinja2.PackageLoader("seealike", "templates/report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Report:
    """An analysis: its estimates in `results`, its DataFrames in `tables`, and its page.

    Blocks appear in the order of the calls that add them. All text is plain text, never markup.
    """

    def __init__(self, title: str, *, simulated: bool = False) -> None:
        self.title = title
        self.simulated = simulated
        self.results = Results()
        self.tables: dict[str, pd.DataFrame] = {}
        self.figures: dict[str, str] = {}
        self.run: dict[str, Any] = {"seed": None, "settings": {}, "inputs": {}}
        self._summary: list[str] = []
        self._blocks: list[dict[str, Any]] = []
        self._attachments: dict[str, Callable[[Path], object]] = {}
        self._input_files: set[Path] = set()

    def record(
        self,
        *,
        seed: int | None = None,
        settings: Mapping[str, object] | None = None,
        inputs: Mapping[str, provenance.Input | None] | None = None,
    ) -> None:
        """Add to run.json. Inputs are hashed, and `write` never replaces one."""
        if seed is not None:
            self.run["seed"] = seed
        self.run["settings"] |= settings or {}
        for name, source in (inputs or {}).items():
            if source is not None:
                self.run["inputs"][name] = provenance.input_hash(source)
            if isinstance(source, str | os.PathLike):
                self._input_files.add(Path(source).resolve())

    def summary(self, text: str) -> None:
        """Add a paragraph to the plain summary that opens the page."""
        self._summary.append(text)

    @property
    def summary_text(self) -> str:
        return "\n".join([f"{SIMULATED}, not people."] * self.simulated + self._summary)

    def section(self, title: str) -> None:
        self._blocks.append({"kind": "section", "text": title})

    def heading(self, title: str) -> None:
        """A heading within a section."""
        self._blocks.append({"kind": "heading", "text": title})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def note(self, text: str) -> None:
        """A paragraph that must not be missed, such as what was left out and why."""
        self._blocks.append({"kind": "note", "text": text})

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str | None = None,
        *,
        shown: pd.DataFrame | None = None,
        rows: int = 40,
    ) -> None:
        """Save `frame` as NAME.csv. With a caption, show the first rows of `shown` or `frame`.

        Cells of `shown` may be `Estimate`s. Neither frame's index is kept.
        """
        self.tables[name] = frame
        if caption is None:
            return
        shown = frame if shown is None else shown
        cells = [[_cell(x) for x in row] for row in shown.head(rows).itertuples(index=False)]
        numeric = [any(row[i][1] for row in cells) for i in range(shown.shape[1])]
        block = {"kind": "table", "file": f"{name}.csv", "text": caption, "total": len(shown)}
        self._blocks.append(block | {"columns": list(shown), "numeric": numeric, "rows": cells})

    @contextmanager
    def figure(
        self, name: str, caption: str, size: tuple[float, float] = (style.WIDTH, 3.0)
    ) -> Iterator[Figure]:
        """Yield an empty figure, `size` in inches, which becomes NAME.svg when the block ends."""
        with style.styled_figure(size) as figure:
            yield figure
            svg = self.figures[name] = style.to_svg(figure, SIMULATED * self.simulated)
        block = {"kind": "figure", "file": f"{name}.svg", "text": caption, "inches": size[0]}
        self._blocks.append(block | {"source": _data_url("image/svg+xml", svg.encode())})

    def gallery(self, caption: str, pictures: Iterable[tuple[ImageLike | None, str]]) -> None:
        """Thumbnails, each with a label that may have several lines. None shows the label alone."""
        cards = [
            {"source": "" if image is None else _thumbnail(image), "label": label}
            for image, label in pictures
        ]
        self._blocks.append({"kind": "gallery", "text": caption, "cards": cards})

    def attach(self, file_name: str, save: Callable[[Path], object]) -> None:
        """Have `write` call `save(path)` for one more file, which no later report removes."""
        self._attachments[file_name] = save

    def write(self, out: StrPath) -> Path:
        """Write every file into the folder `out`, and return the page's path.

        The files are made aside and then moved in, so a failure leaves an earlier report whole.
        """
        folder = Path(out)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".report-", dir=folder) as scratch:
            self._save(Path(scratch))
            names = {path.name for path in Path(scratch).iterdir()}
            for name in sorted(names):
                if (folder / name).resolve() in self._input_files:
                    raise InputError(f"{folder / name} is an input. Write to another folder.")
            earlier = _earlier_files(folder) - names
            for path in list(folder.iterdir()):
                if path.name in earlier and path.resolve() not in self._input_files:
                    path.unlink()
            for name in sorted(names, key=lambda name: name == "report.html"):
                Path(scratch, name).replace(folder / name)
        return folder / "report.html"

    def _save(self, folder: Path) -> None:
        results = self.results.frame()
        undefined = results.loc[results["reason"] != "", [*COLUMNS[:5], "reason"]]
        tables = self.tables | {"results": results[COLUMNS]}
        if len(undefined):
            tables["undefined"] = undefined
        for name, frame in tables.items():
            write_csv(frame, folder / f"{name}.csv")
        for file_name, save in self._attachments.items():
            save(folder / file_name)
        files = [f"{name}.csv" for name in tables] + [f"{name}.svg" for name in self.figures]
        run = {"title": self.title, "simulated": self.simulated, "versions": provenance.versions()}
        run |= self.run | {"files": sorted(files)}
        run_text = json.dumps(run, indent=2, ensure_ascii=False, default=_plain)
        page = _pages.get_template("report.html").render(
            title=self.title,
            simulated=self.simulated,
            summary=self._summary,
            blocks=self._blocks,
            undefined=undefined.groupby("reason")["metric"].agg(["unique", "size"]).itertuples(),
            any_undefined=len(undefined) > 0,
            files=sorted([*files, *self._attachments, "run.json"]),
            run=run_text,
        )
        texts = {f"{name}.svg": svg for name, svg in self.figures.items()}
        for name, text in (texts | {"run.json": run_text + "\n", "report.html": page}).items():
            (folder / name).write_text(text, encoding="utf-8", errors="replace", newline="\n")


def p_text(p_value: float) -> str:
    """A p value as journals print it."""
    if math.isnan(p_value):
        return "undefined"
    return "< .001" if p_value < 0.001 else f"{p_value:.3f}".removeprefix("0")


def _cell(value: object) -> tuple[str, bool]:
    """A table cell's text, and whether it is a number."""
    if isinstance(value, Estimate):
        return format(value), True
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no", False
    if isinstance(value, int | np.integer):
        return f"{value:,}", True
    if isinstance(value, float | np.floating):
        return "–" if math.isnan(value) else f"{value:.3f}".replace("-", "−"), True
    return "" if value is None or value is pd.NA else str(value), False


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _thumbnail(image: ImageLike) -> str:
    picture = Image.fromarray(decode(image))
    picture.thumbnail((THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=85)
    return _data_url("image/jpeg", content.getvalue())


def _earlier_files(folder: Path) -> set[str]:
    """The tables and figures of the report that is in the folder already."""
    try:
        return set(json.loads((folder / "run.json").read_bytes())["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
