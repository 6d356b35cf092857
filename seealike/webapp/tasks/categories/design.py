"""From the settings and files to a layout, and from the layout to one participant's trials."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from seealike.errors import InputError
from seealike.stimuli import conditions
from seealike.webapp.study.rules import Quality
from seealike.webapp.tasks.base import Json, Layout
from seealike.webapp.tasks.categories import schedule
from seealike.webapp.tasks.categories.materials import Materials
from seealike.webapp.tasks.categories.settings import MAX_TRIALS

GENERATED_MASKS = 32
PIXELS_PER_DEGREE = 45
"""CSS pixels, on a typical screen at arm's length. It only bounds the size of what is sent."""


class Trial(NamedTuple):
    """One step of a plan, where it is stored as a list."""

    role: Literal["practice", "main", "catch", "repeat"]
    image: int
    condition: int
    image_ms: float | None
    """None if the study is untimed or the staircase decides."""
    mask: int | None


def fixed_settings(materials: Materials) -> Json:
    paths = {"images", "hierarchy", "folders", "practice_images", "catch_images"}
    free: dict[str, Any] = dict.fromkeys([*paths, "labels"], True) | {"flash": {"mask_images"}}
    return materials.settings.model_dump(mode="json", exclude=free) | {"choices": materials.choices}


def counts(materials: Materials, quality: Quality) -> dict[str, int]:
    """How many trials of each role a run has."""
    settings = materials.settings
    extra = {"practice": settings.practice_trials, "catch": quality.catch_trials}
    own = {"practice": settings.practice_images, "catch": settings.catch_images}
    problems = [
        f"There are {count} {role} trials, but {role}_images has {available} pictures."
        for role, count in extra.items()
        if own[role] and (available := len(getattr(materials, role))) < count
    ]
    if extra["catch"] and not settings.flash and not own["catch"]:
        problems.append("Without a flash to lengthen, catch trials need easy catch_images.")
    borrowed = sum(count for role, count in extra.items() if not own[role])
    most = min(len(materials.images) - borrowed, MAX_TRIALS)
    main = settings.trials or most
    if not 0 < main <= most:
        problems.append(
            f"Nobody sees a picture twice, so {len(materials.images):,} pictures, less {borrowed} "
            f"for practice and catch trials, allow {max(most, 0):,} trials"
            + (f", not {main:,}." if settings.trials else ".")
        )
    elif quality.repeated_trials > main:
        problems.append(f"Of {main} trials, {quality.repeated_trials} cannot be repeated.")
    if problems:
        raise InputError(*problems)
    return extra | {"main": main, "repeat": quality.repeated_trials}


def lay_out(materials: Materials, quality: Quality, seed: int) -> Layout:
    settings, flash = materials.settings, materials.settings.flash
    rng = np.random.default_rng(seed)
    trials = counts(materials, quality)
    sets = {"images": materials.images, "practice": materials.practice, "catch": materials.catch}
    sets = {at: schedule.spread(rows, rng).assign(at=at) for at, rows in sets.items() if len(rows)}
    images = pd.concat(sets.values(), ignore_index=True)
    names = list(settings.conditions)
    if trials["catch"] and conditions.ORIGINAL not in names:
        names.append(conditions.ORIGINAL)
    zooms = [conditions.magnification(materials.steps[name][1]) for name in names]
    side = round((settings.size_degrees or 0) * PIXELS_PER_DEGREE) or settings.size_px
    pictures = []
    for at, stimulus in images[["at", "stimulus"]].values:
        for name, zoom in zip(names, zooms, strict=True):
            folder, steps = materials.steps[name]
            source = f"folders/{folder}" if folder and at == "images" else at
            longest = round(2 * side * zoom)  # Enough for a screen of double density.
            pictures.append({"source": f"{source}/{stimulus}", "steps": steps, "longest": longest})
    masks = _mask_recipes(materials, side, rng)
    exposures = flash.image_ms if flash and not flash.staircase else [None]
    variants = [[index, ms] for ms in exposures for index in range(len(settings.conditions))]
    key_orders = len(materials.choices) if settings.keys and settings.counterbalance else 1
    numbers = {choice["name"]: number for number, choice in enumerate(materials.choices)}
    details = {
        "settings": fixed_settings(materials),
        "trials": trials,
        "stimuli": images["stimulus"].tolist(),
        "truths": images["truth"].map(numbers).tolist(),
        "groups": images["group"].tolist(),
        "turns": sets["images"]["turn"].tolist(),
        "apart": {at: images.index[images["at"] == at].tolist() for at in ("practice", "catch")},
        "conditions": names,
        "zooms": zooms,
        "variants": variants,
        "key_orders": key_orders,
        "masks": len(masks),
    }
    units = schedule.places(len(materials.images), len(variants), trials["main"], key_orders)
    return Layout(["all"], units, [*pictures, *masks], details)


def _mask_recipes(materials: Materials, side: int, rng: np.random.Generator) -> list[Json]:
    flash = materials.settings.flash
    if not flash or not flash.mask_ms:
        return []
    if materials.masks:
        return [
            {"source": f"masks/{at}", "steps": "", "longest": 2 * side} for at in materials.masks
        ]
    seeds = rng.integers(2**31, size=GENERATED_MASKS).tolist()
    if flash.mask == "noise":
        return [{"noise": seed, "longest": side} for seed in seeds]
    # A mask is never tied to its trial's image, whose spectrum would hint at the class.
    like = rng.choice(materials.images["stimulus"].to_numpy(), GENERATED_MASKS)
    steps = materials.settings.prepare
    return [
        {"source": f"images/{stimulus}", "steps": steps, "longest": 2 * side, "scramble": seed}
        for stimulus, seed in zip(like, seeds, strict=True)
    ]


def cycle(layout: Layout) -> int:
    details = layout.details
    return schedule.cycle(
        len(details["turns"]), len(details["variants"]), details["trials"]["main"]
    )


def picture_of(layout: Layout, trial: Trial) -> int:
    return trial.image * len(layout.details["conditions"]) + trial.condition


def plan(layout: Layout, seen: Sequence[int], rng: np.random.Generator) -> Json:
    """The trials of the first place that has the fewest runs."""
    details = layout.details
    count, variants, flash = details["trials"], details["variants"], details["settings"]["flash"]
    place = int(np.argmin(seen))
    position = place * count["main"]
    drawn = {}
    # Practice and catch trials borrow the images that come next, which belong to someone else.
    for role in ("main", "practice", "catch"):
        if apart := details["apart"].get(role):
            spots = [
                (image, turn % len(variants)) for turn, image in enumerate(apart[: count[role]])
            ]
        else:
            spots = schedule.stretch(details["turns"], len(variants), position, count[role])
            position += count[role]
        drawn[role] = [(spots[i][0], *variants[spots[i][1]]) for i in rng.permutation(len(spots))]

    def trial(role: Any, image: int, condition: int, image_ms: float | None) -> Trial:
        mask = int(rng.integers(details["masks"])) if details["masks"] else None
        return Trial(role, image, condition, image_ms, mask)

    steps = [trial("main", *spot) for spot in drawn["main"]]
    steps += [trial("repeat", *spot) for spot in drawn["main"][: count["repeat"]]]
    # One catch trial falls at random in each equal part of the run.
    parts = (np.arange(count["catch"]) + rng.random(count["catch"])) / max(count["catch"], 1)
    for at, (image, _, _) in zip(parts[::-1] * len(steps), drawn["catch"], strict=True):
        plain = details["conditions"].index(conditions.ORIGINAL)
        steps.insert(int(at), trial("catch", image, plain, flash and flash["easy_ms"]))
    practice = [
        trial("practice", image, condition, ms)
        for (image, condition, _), ms in zip(
            drawn["practice"], _practice_exposures(flash, count["practice"]), strict=True
        )
    ]
    return {
        "steps": [list(step) for step in (*practice, *steps)],
        "units": [place],
        "key_order": schedule.key_order(place, cycle(layout), details["key_orders"]),
    }


def _practice_exposures(flash: Json | None, count: int) -> list[float | None]:
    """From an easy exposure down to the study's longest, which the last third has."""
    if not flash:
        return [None] * count
    longest = flash["image_ms"][-1]
    ramp = np.geomspace(max(flash["easy_ms"], longest), longest, count * 2 // 3, endpoint=False)
    return [*np.rint(ramp).tolist(), *[longest] * (count - len(ramp))]
