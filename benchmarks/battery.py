"""Time the whole battery from a cold cache, and print its last table as Markdown.

SEEALIKE_DATA=DIR python benchmarks/battery.py OUT

The cache is OUT/cache, so a second run with the same OUT resumes, and times a warm cache.
"""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

ACCURACIES = {"caltech256": "Caltech", "sketches": "Sketches", "animals": "Animal or not"}
RANKS = {"similarity_rank": "Similarity rank", "accuracy_rank": "Accuracy rank"}


def markdown(table):
    """Our figure in each cell, with the paper's in brackets."""
    lines = [["Model", *ACCURACIES.values(), *RANKS.values()], ["---"] * 6]
    for row in table.sort_values("accuracy_rank").to_dict("records"):
        cells = [f"`{row['model']}`"]
        for column in (*ACCURACIES, *RANKS):
            unit, theirs = 100 if column in ACCURACIES else 1, row.get(f"{column}_published")
            paper = "" if pd.isna(theirs) else f" ({unit * theirs:.1f})"
            cells.append(f"{unit * row[column]:.1f}{paper}")
        lines.append(cells)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def main(out):
    out.mkdir(parents=True, exist_ok=True)
    data = Path(os.environ["SEEALIKE_DATA"]).resolve().as_posix()
    text = Path(__file__).with_suffix(".toml").read_text().replace('"data/', f'"{data}/')
    (out / "battery.toml").write_text(text)
    command = [sys.executable, "-m", "seealike", "battery", "battery.toml", "--out", "report"]
    start = time.perf_counter()
    subprocess.run(command, cwd=out, env=os.environ | {"SEEALIKE_CACHE": "cache"}, check=True)
    seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(markdown(pd.read_csv(out / "report" / "table2.csv")))
    print(
        f"{seconds / 60:.1f} minutes, {used.ru_utime + used.ru_stime:,.0f} processor seconds, "
        f"{used.ru_maxrss / 2**20:.1f} GB at the peak"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
