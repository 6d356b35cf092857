"""The five tests as runs (what trains and what is tested) and as views (what each test shows)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from seealike.analysis.battery.datasets import Data, versions
from seealike.analysis.battery.settings import TITLES, BatteryFile
from seealike.analysis.choices.pictures import Viewing
from seealike.analysis.protocols import Folds, Halves, PerClass, Protocol
from seealike.errors import first_few
from seealike.stimuli.conditions import ORIGINAL

TESTS = {
    1: "Scenes",
    2: "Line drawings and edges",
    3: "Invariance",
    4: "Jumbled images",
    5: "Objects and sketches",
}
INVERTED = ("upside_down", "negative")
SCALES = ("scale0.5", "scale0.25")
ROTATIONS = ("rotate90", "rotate180")
JUMBLED = ("jumbled_outdoor", "jumbled_indoor", "jumbled_objects")
CURVES = {"sun": 1, "caltech256": 5, "sketches": 5}
SUN_TEST_IMAGES = 50


@dataclass(frozen=True)
class Run:
    """One training set and protocol, with every condition that it is tested in.

    `main` is the condition that stands for the target as a whole, or empty if this run lacks it.
    """

    target: str
    protocol: Protocol
    images: pd.DataFrame
    tests: pd.DataFrame
    main: str = ORIGINAL
    human: pd.DataFrame | None = None


@dataclass(frozen=True)
class View:
    """Results that a test shows side by side: a target and condition for each label."""

    test: int
    name: str
    title: str
    cells: dict[str, tuple[str, str]]
    baseline: str | None = None  # A target whose main result is drawn first, and not ranked.


def runs(settings: BatteryFile, data: dict[str, Data], missing: list[str]) -> Iterator[Run]:
    """Every run that the data allow. What they do not allow is added to `missing`."""
    folds = Folds(settings.folds)
    yield from _photographs_and_drawings(settings, data, missing)
    if animals := data.get("animals"):
        tests = _shown(animals, [ORIGINAL, *(ROTATIONS if 3 in settings.tests else ())])
        halves = Halves(settings.animal_repeats)
        yield Run("animals", halves, _shown(animals), tests, human=animals.human)
        # The signal class, as for d′.
        targets = _shown(animals).loc[lambda rows: rows["truth"].eq(rows["truth"].min())]
        if 1 in settings.tests and targets["group"].nunique() > 1:
            targets = targets.assign(truth=targets["group"], group="")
            yield Run("animal_distance", halves, targets, targets)
        elif 1 in settings.tests:
            missing.append("The four-way animal task needs a subfolder for each distance.")
    for name, each in data.items():
        if name in CURVES:
            yield from _curve(name, each, settings, missing)
        elif name not in ("six_cat", "line_drawings", "animals"):
            yield Run(name, folds, _shown(each), _shown(each), human=each.human)


def views(settings: BatteryFile) -> list[View]:
    def whole(*targets: str) -> dict[str, tuple[str, str]]:
        return {TITLES.get(target, target): (target, "") for target in targets}

    def under(target: str, conditions: Sequence[str]) -> dict[str, tuple[str, str]]:
        return {condition: (target, condition) for condition in conditions}

    edges = settings.edge_detectors
    scenes = whole("six_cat", "eight_cat", "fifteen_cat", "animals", "animal_distance", "sun")
    transfer = under("six_cat", ["drawings", *INVERTED])
    every = [
        View(1, "scenes", "Scenes and animals", scenes),
        View(2, "drawings", "Trained and tested on line drawings", whole("line_drawings")),
        View(
            2,
            "transfer",
            "Trained on photographs, tested on drawings or inverted",
            transfer,
            "six_cat",
        ),
        View(
            2,
            "photographs_to_edges",
            "Trained on photographs, tested on edge maps",
            under("six_cat", edges),
        ),
        View(
            2,
            "drawings_to_edges",
            "Trained on drawings, tested on edge maps",
            under("line_drawings", edges),
        ),
        View(
            2,
            "within_edges",
            "Trained and tested on each detector's edge maps",
            under("edge_maps", edges),
        ),
        View(
            3,
            "scaling",
            "Trained on full-size photographs, tested on smaller ones",
            under("six_cat", SCALES),
            "six_cat",
        ),
        View(
            3,
            "rotation",
            "Trained on upright animals, tested on rotated ones",
            under("animals", [ORIGINAL, *ROTATIONS]),
        ),
        View(4, "jumbled", "Trained and tested on jumbled images", whole(*JUMBLED)),
        View(
            5,
            "objects",
            "Objects and sketches, with the most training images",
            whole("caltech256", "sketches"),
        ),
    ]
    every += [
        View(extra.test, f"extra_{number}", extra.name, whole(extra.name))
        for number, extra in enumerate(settings.extra, 1)
    ]
    return [view for view in every if view.test in settings.tests]


def _photographs_and_drawings(
    settings: BatteryFile, data: dict[str, Data], missing: list[str]
) -> Iterator[Run]:
    photos, drawings = data.get("six_cat"), data.get("line_drawings")
    folds, edges = Folds(settings.folds), settings.edge_detectors if 2 in settings.tests else []
    alike = False
    if photos and drawings:
        differing = set(photos.images["truth"]) ^ set(drawings.images["truth"])
        alike = not differing
        if differing:
            missing.append(
                "Transfer between photographs and drawings needs the same classes in both, but "
                f"these are in only one: {first_few(sorted(differing), 12)}. Rename them with "
                "`classes`."
            )
    if photos:
        names = [
            ORIGINAL,
            *edges,
            *INVERTED * (2 in settings.tests),
            *SCALES * (3 in settings.tests),
        ]
        tests = _shown(photos, names)
        if drawings and alike:
            drawn = _shown(drawings).assign(source=versions(drawings.images, photos.images))
            tests = pd.concat([tests, drawn.assign(condition="drawings")])
        yield Run("six_cat", folds, _shown(photos), tests, human=photos.human)
        for detector in edges:
            maps = _shown(photos, [detector])
            yield Run("edge_maps", folds, maps, maps, main="")
    if drawings:
        tests = _shown(drawings)
        if photos and alike:
            sources = versions(photos.images, drawings.images)
            tests = pd.concat([tests, *(_shown(photos, [e]).assign(source=sources) for e in edges)])
        yield Run("line_drawings", folds, _shown(drawings), tests, human=drawings.human)


def _curve(name: str, data: Data, settings: BatteryFile, missing: list[str]) -> Iterator[Run]:
    smallest = int(data.images["truth"].value_counts().min())
    sizes = sorted({size for size in settings.curve_sizes if size < smallest})
    if skipped := sorted(set(settings.curve_sizes) - set(sizes)):
        missing.append(
            f"{TITLES[name]}: training on {first_few(skipped)} images a class was skipped, since "
            "the "
            f"smallest class has {smallest}."
        )
    for size in sizes:
        label, most = f"train{size}", SUN_TEST_IMAGES if name == "sun" else None
        images, last = _shown(data).assign(condition=label, group=""), size == sizes[-1]
        protocol = PerClass(size, settings.curve_repeats, most)
        yield Run(
            name, protocol, images, images, label if last else "", data.human if last else None
        )


def _shown(data: Data, conditions: Sequence[str] = (ORIGINAL,)) -> pd.DataFrame:
    viewing = Viewing(data.prepare)
    return pd.concat(
        data.images.assign(
            condition=name, transform=viewing.transform(name), source=data.images["path"]
        )
        for name in conditions
    )
