"""Models as observers of a ranking study: each learns the targets, then ranks people's trials."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from seealike.analysis import observers
from seealike.analysis.rankings.boosted import Boosted, boost, copies
from seealike.analysis.rankings.panel import Panel, Pictures
from seealike.analysis.report.document import Report
from seealike.analysis.statistics.results import Floats
from seealike.errors import InputError, first_few
from seealike.models import boosting
from seealike.models.features import cache
from seealike.stimuli.duplicates import Groups
from seealike.stimuli.sets import find_images

_MOST_NEGATIVES = 800  # As in the paper.


@dataclass(frozen=True)
class Lessons:
    """What models learn from. None of it is a ranked object or a copy of one."""

    examples: dict[str, list[Path]]
    negatives: list[Path]


@dataclass
class Trained:
    scores: dict[str, Floats] = field(default_factory=dict)
    """By model, a decision value for each row of the agreement table."""
    examples: dict[str, list[Path]] = field(default_factory=dict)
    boosted: Boosted = field(default_factory=Boosted)


def train(
    report: Report,
    panel: Panel,
    models: Sequence[Any] | None,
    targets: Mapping[str, Pictures] | None,
    negatives: Pictures | None,
    in_table: Sequence[str],
    seed: int,
    options: Mapping[str, Any],
) -> Trained:
    """Run the models named, or else the boosted ones that the table lacks."""
    if models is None:
        models = [name for name in boosting.VARIANTS if name not in in_table]
    wanted = [
        name
        for name in boosting.VARIANTS
        if name in models or ("all" in models and name not in in_table)
    ]
    others = [model for model in models if model not in wanted]
    names = wanted + (observers.names(others) if others else [])
    if twice := [name for name in names if name in in_table]:
        raise InputError(
            f"The table has rankings by {first_few(twice)} already. Leave that out of the models."
        )
    report.record(settings={"models": names, **options})
    trained = Trained()
    if not names:
        return trained
    grouping = copies if wanted else cache.duplicate_groups
    lessons = _gather(report, panel, targets, negatives, grouping, seed)
    trained.examples = lessons.examples
    if wanted:
        trained.boosted = boost(wanted, panel, lessons.examples, lessons.negatives, seed)
        trained.scores |= trained.boosted.scores
    for target in panel.targets if others else ():
        own = panel.objects["target"].eq(target).to_numpy()
        objects = [panel.pictures[name] for name in panel.objects["stimulus"][own]]
        values = observers.decision_values(
            others,
            lessons.examples[target],
            lessons.negatives,
            objects,
            seed=seed,
            **options,
        )
        for name in values:
            trained.scores.setdefault(str(name), np.zeros(len(own)))[own] = values[name]
    return trained


def _gather(
    report: Report,
    panel: Panel,
    targets: Mapping[str, Pictures] | None,
    negatives: Pictures | None,
    grouping: Callable[[list[Path]], Groups],
    seed: int,
) -> Lessons:
    if panel.folder is None:
        raise InputError("To run models, give the folder of the ranked objects (--images).")
    given = {name: (targets or {}).get(name, panel.folder / name) for name in panel.targets}
    if lacking := [
        name for name, own in given.items() if isinstance(own, Path) and not own.is_dir()
    ]:
        raise InputError(
            *(
                f"Models need examples of '{name}', and {given[name]} is no folder. Give one with "
                f"--target {name}=DIR."
                for name in lacking
            )
        )
    examples = {name: _paths(own) for name, own in given.items()}
    ranked = [panel.pictures[name] for name in panel.objects["stimulus"].unique()]
    if negatives is None:
        used = {path.resolve() for paths in (ranked, *examples.values()) for path in paths}
        spare = [path for path in panel.pictures.values() if path.resolve() not in used]
        drawn = np.random.default_rng(seed).permutation(len(spare))[:_MOST_NEGATIVES]
        pool = [spare[index] for index in sorted(drawn)]
        if pool:
            report.note(
                f"The negatives are {len(pool):,} pictures in the folder '{panel.folder.name}' "
                "that nobody ranked."
            )
    else:
        pool = _paths(negatives)

    paths = [*ranked, *pool, *(path for own in examples.values() for path in own)]
    group = dict(zip(paths, grouping(paths), strict=True))
    taken = {group[path] for path in ranked}
    kept = {
        name: [path for path in own if group[path] not in taken] for name, own in examples.items()
    }
    taken |= {group[path] for own in examples.values() for path in own}
    lessons = Lessons(kept, [path for path in pool if group[path] not in taken])

    sides = {f"examples of {name}": (examples[name], kept[name]) for name in kept}
    sides["negatives"] = (pool, lessons.negatives)
    for side, (offered, left) in sides.items():
        if len(left) < 2:
            raise InputError(
                f"Models need at least 2 {side} that are not ranked objects, but there are "
                f"{len(left)}. Give other folders with --target and --negatives."
            )
        if dropped := sorted(path.name for path in set(offered) - set(left)):
            report.note(
                f"Left out of training: {len(dropped):,} of the {side}, as ranked objects"
                f"{' or examples' * (side == 'negatives')}, or copies of them "
                f"({first_few(dropped)})."
            )
        report.record(inputs={side: left})
    report.record(
        settings={"training_pictures": {side: len(left) for side, (_, left) in sides.items()}}
    )
    return lessons


def _paths(pictures: Pictures) -> list[Path]:
    if isinstance(pictures, str | os.PathLike):
        return list(find_images(pictures).values())
    return [Path(path) for path in pictures]
