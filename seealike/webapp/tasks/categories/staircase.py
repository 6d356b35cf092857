"""The staircase, which runs on the server because the page must not learn what was right.

It moves one exposure down or up after each block of trials, so all that the page can infer is
whether a block reached the pass mark.
"""

from collections.abc import Mapping

from seealike.webapp.tasks.base import Json
from seealike.webapp.tasks.categories.layout import (
    CategoriesLayout,
    trial_of,
)


def blocks(layout: CategoriesLayout, plan: Json) -> list[list[int]]:
    """The steps of each whole block; none without a staircase."""
    flash = layout.details.settings.flash
    if not flash or not flash.staircase:
        return []
    main = [number for number, (role, *_) in enumerate(plan["steps"]) if role == "main"]
    size = flash.staircase.every
    return [main[start : start + size] for start in range(0, len(main) - size + 1, size)]


def exposure(layout: CategoriesLayout, plan: Json, answers: Mapping[int, Json]) -> float:
    """The exposure that follows the last block with all its answers in."""
    for block in reversed(blocks(layout, plan)):
        if all(step in answers for step in block):
            truths = (layout.details.truths[trial_of(plan, step).image] for step in block)
            right = sum(answers[s]["response"] == t for s, t in zip(block, truths, strict=True))
            return moved(layout, answers[block[-1]]["flash"]["image_ms"], right)
    return _levels(layout)[-1]


def moved(layout: CategoriesLayout, image_ms: float, right: int) -> float:
    flash, levels = layout.details.settings.flash, _levels(layout)
    assert flash and flash.staircase
    step = -1 if right >= flash.staircase.pass_mark else 1
    return levels[min(max(levels.index(image_ms) + step, 0), len(levels) - 1)]


def _levels(layout: CategoriesLayout) -> list[float]:
    flash = layout.details.settings.flash
    return flash.image_ms if flash else []
