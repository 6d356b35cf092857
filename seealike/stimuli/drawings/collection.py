"""A whole ranking study's pictures: two target classes, objects to rank, and negatives."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from seealike.files import StrPath, atomic
from seealike.stimuli.drawings import animals, plush, things, wings
from seealike.stimuli.drawings.canvas import Canvas, Part
from seealike.work import parallel_map

Drawer = Callable[[Canvas], None]


class Kind(NamedTuple):
    """A kind of object, with how far its build is that of a bear and of a butterfly (0 to 1)."""

    draw: Drawer
    teddy: float
    butterfly: float
    tilt: float = 8
    """The most that it leans, in degrees."""


TARGETS = (Kind(plush.teddy, 1, 0.1, 6), Kind(wings.butterfly, 0.05, 1, 10))
KINDS = (
    Kind(plush.rabbit, 0.85, 0.15),
    Kind(plush.monkey, 0.9, 0.1),
    Kind(plush.gingerbread, 0.7, 0.2, 15),
    Kind(plush.snowman, 0.55, 0.05),
    Kind(plush.robot, 0.5, 0.1),
    Kind(animals.cat, 0.65, 0.05),
    Kind(animals.owl, 0.55, 0.2),
    Kind(animals.penguin, 0.5, 0.15),
    Kind(animals.bird, 0.2, 0.35, 15),
    Kind(animals.fox, 0.3, 0.1),
    Kind(animals.sheep, 0.3, 0.05),
    Kind(animals.elephant, 0.3, 0.1),
    Kind(animals.tortoise, 0.15, 0.1),
    Kind(wings.dragonfly, 0.05, 0.8, 25),
    Kind(wings.bow, 0.1, 0.9, 15),
    Kind(wings.mask, 0.1, 0.75, 15),
    Kind(wings.fan, 0, 0.55, 20),
    Kind(wings.kite, 0, 0.45, 30),
    Kind(wings.flower, 0.1, 0.45, 20),
    Kind(wings.leaf, 0, 0.35, 70),
    Kind(wings.ladybird, 0.15, 0.45, 40),
    Kind(wings.fish, 0.05, 0.4, 20),
    Kind(things.mug, 0.1, 0.05),
    Kind(things.bottle, 0.05, 0, 20),
    Kind(things.fruit, 0.2, 0.1, 20),
    Kind(things.coconut, 0.2, 0),
    Kind(things.muffin, 0.15, 0.1),
    Kind(things.ice_cream, 0.1, 0.05, 25),
    Kind(things.mushroom, 0.15, 0.25, 15),
    Kind(things.cactus, 0.3, 0.1),
    Kind(things.car, 0, 0.05),
    Kind(things.house, 0.05, 0, 4),
    Kind(things.clock, 0.3, 0.05, 12),
    Kind(things.umbrella, 0, 0.3, 35),
    Kind(things.key, 0, 0.05, 80),
    Kind(things.hammer, 0, 0.05, 70),
    Kind(things.guitar, 0.15, 0.05, 50),
    Kind(things.lamp, 0.1, 0.05),
    Kind(things.boat, 0, 0.25),
    Kind(things.chair, 0.1, 0),
    Kind(things.boot, 0.1, 0, 12),
)


def draw_collection(
    folder: StrPath, seed: int = 0, examples: int = 40, objects: int = 100, negatives: int = 120
) -> pd.DataFrame:
    """Draw `teddy/` and `butterfly/` (`examples` each), `objects/` and `negatives/` in `folder`.

    Returns `stimulus, target, likeness` for the objects. Likeness (0 to 1) comes from what was
    drawn (build, colours, fur, patterns), never from the pixels or from a model.

    Parameters
    ----------
    folder : where to draw.
    seed : decides every picture.
    examples, objects, negatives : how many pictures each folder gets.

    Examples
    --------
    >>> likeness = draw_collection("drawn/", seed=1)
    """
    plan = [(kind.draw.__name__, [kind], examples) for kind in TARGETS]
    jobs = [
        (Path(folder, name), (seed, part, index), kinds)
        for part, (name, kinds, count) in enumerate(
            [*plan, ("objects", KINDS, objects), ("negatives", KINDS, negatives)]
        )
        for index in range(count)
    ]
    drawn = parallel_map(lambda job: _draw(*job), jobs, "Drawing objects")
    rows = [
        (stimulus, target, likeness)
        for (stimulus, likenesses), (place, _, _) in zip(drawn, jobs, strict=True)
        for target, likeness in likenesses.items()
        if place.name == "objects"
    ]
    table = pd.DataFrame(rows, columns=["stimulus", "target", "likeness"])
    return table.sort_values(["target", "stimulus"], ignore_index=True)


def _draw(
    folder: Path, seeds: tuple[int, int, int], kinds: Sequence[Kind]
) -> tuple[str, dict[str, float]]:
    kind = kinds[np.random.default_rng(seeds[:2]).permutation(len(kinds))[seeds[2] % len(kinds)]]
    canvas = Canvas(np.random.default_rng(seeds))
    widen = canvas.pick(-1, 1) * canvas.between(0.88, 1.06)
    canvas.place(
        size=canvas.between(0.8, 0.88), tilt=canvas.between(-1, 1) * kind.tilt, widen=widen
    )
    kind.draw(canvas)
    name = f"{kind.draw.__name__}-{seeds[2] + 1:03}.jpg"
    save(canvas, folder / name)
    return name, _likeness(kind, canvas.parts)


def save(canvas: Canvas, path: Path) -> None:
    with atomic(path) as scratch:
        Image.fromarray(canvas.pixels).save(scratch, quality=92, subsampling=0)


def _likeness(kind: Kind, parts: list[Part]) -> dict[str, float]:
    weights = np.array([part.area for part in parts]) / sum(part.area for part in parts)
    hue, saturation, value = np.array([part.colour for part in parts]).T
    tawny = np.exp(-((((hue + 152) % 360 - 180) / 20) ** 2)) * np.minimum(1, saturation / 0.35)
    fur = weights @ [part.furry for part in parts]
    vivid = weights @ np.minimum(1, saturation * value / 0.6)
    patterned = weights @ [min(1, part.marks / 15) for part in parts]
    return {
        "teddy": float(0.6 * kind.teddy + 0.22 * fur + 0.18 * weights @ tawny),
        "butterfly": float(0.65 * kind.butterfly + 0.2 * patterned + 0.15 * vivid),
    }
