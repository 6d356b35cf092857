"""Time and peak memory of every command, at the usual size or at ten times that (Linux).

    SEEALIKE_DATA=... python -m benchmarks.commands [--scale 10] [--keep DIR] [LABEL ...]

The usual size is 142 simulated participants, 2,000 objects and 2,000 images. Larger sets are made
by joining halves of the research pictures. The cache starts empty; loops are compiled already.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import Image

from seealike.stimuli.sets import find_images

RANKING = """\
name = "ranking"
title = "Likeness"
[ranking]
objects = "objects"
trials = {trials}
targets = [{{name = "teddy", examples = "teddy"}}, {{name = "butterfly", examples = "butterfly"}}]
"""
CATEGORIES = """\
name = "categories"
title = "Scenes"
[categories]
images = "scenes"
trials = 100
flash = {{image_ms = 33, mask_ms = 80}}
"""
STEPS = {
    "--help": "--help",
    "models": "models",
    "new": "new ranking new",
    "check, ranking": "check ranking.toml",
    "simulate, ranking": "simulate ranking.toml --participants {people}",
    "export, ranking": "export ranking.toml --simulated --out export",
    "backup": "backup ranking.toml --out backups",
    "import": "import export/rankings.csv --out imported.csv",
    "agreement, rankings": "agreement export/rankings.csv --out report",
    "compare, boosted models": "compare ranking.toml --simulated --out ranking-report",
    "compare, boosted models, again": "compare ranking.toml --simulated --out ranking-report",
    "similarity": "similarity --targets teddy --negatives butterfly --score objects --out likeness",
    "check, categories": "check categories.toml",
    "simulate, categories": "simulate categories.toml --participants {people}",
    "export, categories": "export categories.toml --simulated --out choices",
    "features, hog_pyr": "features scenes --model hog_pyr --out hog.npz",
    "evaluate, gist and hog_pyr": "evaluate scenes --models gist,hog_pyr --out evaluation",
    "compare, categories, gist": "compare categories.toml --simulated --models gist --out report",
}


def extend(source, folder, count):
    """The source's pictures, and then as many more as it takes: halves of two, joined."""
    paths = list(find_images(source).values())
    folder.mkdir(parents=True)
    for path in paths[:count]:
        shutil.copy(path, folder)
    pictures = [Image.open(path).copy() for path in paths] if count > len(paths) else []
    for number in range(count - len(paths)):
        first, second = (
            pictures[n % len(paths)] for n in (number, 7 * (number // len(paths)) + number + 1)
        )
        joined, (width, height) = first.convert("RGB"), first.size
        other = second.resize(first.size).transpose(number % 2)
        joined.paste(other.crop((0, 0, width // 2 + number % 40, height)))
        joined.convert(first.mode).save(folder / f"joined{number}.jpg", quality=90)


def prepare(home, scale):
    data = Path(os.environ["SEEALIKE_DATA"])
    extend(data / "objects/other", home / "objects", 2000 * scale + 399)
    for name in ("teddy", "butterfly"):
        shutil.copytree(data / "objects" / name, home / name)
    for source in sorted((data / "scenes").iterdir()):
        extend(source, home / "scenes" / source.name, 134 * scale)
    for name, text in {"ranking": RANKING, "categories": CATEGORIES}.items():
        (home / f"{name}.toml").write_text(text.format(trials=400 * scale))


def measure(label, arguments, home):
    command = [sys.executable, "-m", "seealike", *arguments.split()]
    environment, start = os.environ | {"SEEALIKE_CACHE": "cache"}, time.perf_counter()
    with subprocess.Popen(command, cwd=home, stdout=subprocess.DEVNULL, env=environment) as run:
        _, status, used = os.wait4(run.pid, 0)
    seconds, cpu = time.perf_counter() - start, used.ru_utime + used.ru_stime
    figures = f"{seconds:6.1f} s {cpu:6.1f} s CPU {used.ru_maxrss / 1024:6.0f} MB"
    print(f"{label:32}", "failed" if status else figures, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", nargs="*", default=list(STEPS))
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="work in this folder, and reuse what is there")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = given.keep or Path(scratch)
        if not (home / "categories.toml").exists():
            with ProcessPoolExecutor(1) as pool:  # A command's peak would include this one's.
                pool.submit(prepare, home, given.scale).result()
        for label in given.labels:
            measure(label, STEPS[label].format(people=142 * given.scale), home)


if __name__ == "__main__":
    main()
