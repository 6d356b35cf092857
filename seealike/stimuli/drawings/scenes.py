"""Cluttered landscapes that hold either an animal or something else."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from seealike.files import StrPath
from seealike.stimuli.drawings import animals, things, wings
from seealike.stimuli.drawings.canvas import (
    MATTE,
    ROUGH,
    SIDE,
    Canvas,
    Colour,
    Finish,
    darker,
    lighter,
    rgb,
)
from seealike.stimuli.drawings.collection import Drawer, save
from seealike.stimuli.drawings.shapes import limb, oval, polygon
from seealike.work import parallel_map

_SUBJECTS: dict[str, tuple[Drawer, ...]] = {
    "animal": (
        *(animals.deer, animals.fox, animals.sheep, animals.elephant, animals.tortoise),
        *(animals.bird, animals.owl, animals.cat, animals.penguin),
    ),
    "distractor": (
        *(things.car, things.house, things.mushroom, things.cactus, things.chair),
        *(things.umbrella, things.boot, things.guitar, wings.flower),
    ),
}
_SIZES = {"near": (0.5, 0.75), "far": (0.17, 0.3)}
_FOLIAGE = Finish(grain=0.12, tufts=0.7)


def draw_scenes(folder: StrPath, seed: int = 0, per_class: int = 60) -> pd.DataFrame:
    """Draw `animal/` and `distractor/` in `folder`, each with the groups `near/` and `far/`.

    Returns `stimulus, ease`. Ease (0 to 1) grows with the subject's size, and falls with clutter,
    haze and distance from the centre, all as they were drawn.
    """
    jobs = [(truth, index) for truth in _SUBJECTS for index in range(per_class)]
    rows = parallel_map(lambda job: _draw(Path(folder), seed, *job), jobs, "Drawing scenes")
    table = pd.DataFrame(list(rows), columns=["stimulus", "ease"])
    return table.sort_values("stimulus", ignore_index=True)


def _draw(folder: Path, seed: int, truth: str, index: int) -> tuple[str, float]:
    c = Canvas(np.random.default_rng([seed, list(_SUBJECTS).index(truth), index, SIDE]))
    group, subjects = list(_SIZES)[index % 2], _SUBJECTS[truth]
    subject = subjects[index // 2 % len(subjects)]
    size, clutter, haze = c.between(*_SIZES[group]), c.between(0, 1), c.between(0, 1)
    horizon, aside = c.between(32, 52), c.between(-1, 1)
    foot = min(96, horizon + 12 + 62 * size + c.between(0, 10))
    land = c.near(c.pick((95, 0.5, 0.62), (75, 0.5, 0.66), (44, 0.48, 0.78), (120, 0.42, 0.52)))
    _horizon(c, horizon, land)
    depths = np.sort(c.rng.uniform(horizon + 2, 100, round(7 + 14 * clutter)))
    for y in depths[depths < foot]:
        _plant_or_rock(c, complex(c.between(0, 100), y), 5 + 0.5 * (y - horizon), land)

    behind, x = c.pixels.copy(), 0.5 + aside * (0.44 - size / 2)
    c.place(complex(x, foot / 100 - 0.42 * size), size, c.between(-5, 5), c.pick(-1, 1))
    subject(c)
    c.pixels[:] = cv2.addWeighted(c.pixels, 1 - 0.25 * haze, behind, 0.25 * haze, 0)
    c.place()
    for y in depths[depths >= foot]:
        # What grows in front stays below the subject's middle, so that the answer is plain.
        _plant_or_rock(
            c, complex(c.between(0, 100), y), min(25, (y - foot + 25 * size) / 1.6), land
        )
    for _ in range(round(15 + 45 * clutter)):
        root = complex(c.between(0, 100), c.between(foot - 3, 102))
        tips = root + c.rng.uniform(-3, 3, 3) - 1j * c.rng.uniform(2, 7, 3)
        c.flat(
            [polygon(root - 0.3, tip, root + 0.3) for tip in tips],
            darker(land, c.between(0.6, 1.2)),
        )

    stimulus = f"{truth}/{group}/{subject.__name__}-{index + 1:03}.jpg"
    save(c, folder / stimulus)
    return stimulus, 0.6 * size / 0.75 + 0.4 - 0.2 * clutter - 0.1 * haze - 0.1 * abs(aside)


def _horizon(c: Canvas, horizon: float, land: Colour) -> None:
    sky = c.near(c.pick((208, 0.5, 0.92), (215, 0.2, 0.8), (200, 0.38, 0.95)))
    glow = c.pick(lighter(sky, 0.8), (35, 0.3, 0.98))
    fade = np.minimum(1, np.linspace(0, 100 / horizon, SIDE))[:, None, None]
    c.pixels[:] = (1 - fade) * rgb(sky) + fade * rgb(glow)
    for _ in range(c.pick(0, 2, 4)):
        middle = complex(c.between(0, 100), c.between(4, horizon - 14))
        c.flat([oval(point, 6, 2.6) for point in c.scatter(6, middle, 9, 2.5)], lighter(sky, 0.85))
    c.pixels[:] = cv2.GaussianBlur(c.pixels, (0, 0), 2)
    x = np.linspace(-10, 110, 25)
    layers = (
        (c.between(6, 24), (218, 0.25, 0.68), MATTE),
        (7, lighter(land, 0.15), ROUGH),
        (1, land, ROUGH),
    )
    for rise, colour, finish in layers:
        waves = sum(np.sin(x / c.between(4, 7) / k + c.between(0, 7)) * k for k in (1, 2, 4)) / 7
        ridge = x + 1j * (horizon - rise * (0.6 + 0.6 * waves))
        base = 110 if colour is land else horizon + 12
        c.part(polygon(*ridge, 110 + base * 1j, -10 + base * 1j), colour, finish._replace(depth=4))


def _plant_or_rock(c: Canvas, foot: complex, size: float, land: Colour) -> None:
    leaves = c.near((c.pick(land[0], 100, 125, 35), 0.62, c.between(0.35, 0.6)))
    match c.pick("tree", "fir", "bush", "rock"):
        case "tree":
            c.part(limb(foot, foot - 1j * size, 0.07 * size), darker(c.brown(), 0.55), ROUGH)
            crown = c.scatter(7, foot - 1.1j * size, 0.35 * size, 0.3 * size)
            c.part([oval(point, 0.26 * size) for point in crown], leaves, _FOLIAGE)
        case "fir":
            tier = polygon(-0.42, -0.7j, 0.42)
            tiers = [foot + size * (tier * (1 - 0.22 * k) - 0.36j * k) for k in range(4)]
            c.part(tiers, c.near((140, 0.55, 0.38)), _FOLIAGE)
        case "bush":
            clumps = c.scatter(5, foot - 0.2j * size, 0.35 * size, 0.1 * size)
            c.part([oval(point, 0.2 * size) for point in clumps], leaves, _FOLIAGE)
        case _:
            corners = oval(foot - 0.1j * size, 0.35 * size, 0.2 * size)[::6]
            c.part(
                corners + 0.05 * size * c.rng.normal(size=8) * (1 + 1j),
                c.near((35, 0.15, 0.6)),
                ROUGH,
            )
