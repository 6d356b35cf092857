"""Models as observers of a ranking study: each learns the targets, then ranks people's trials."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seealike.analysis import observers
from seealike.analysis.rankings.panel import Panel, Pictures
from seealike.analysis.report.document import Report
from seealike.analysis.statistics.rank_data import Mask
from seealike.analysis.statistics.results import Floats
from seealike.errors import InputError, some
from seealike.models import boosting, cache
from seealike.stimuli.duplicates import Groups
from seealike.stimuli.sets import find_images
from seealike.work import progress

ON_TARGETS, ON_LOOKALIKES, ON_RANDOM = "", "trained_on_target_like", "trained_on_random"
_MOST_NEGATIVES = 800  # As in the paper.


@dataclass(frozen=True)
class Lessons:
    """What models learn from. None of it is a ranked object or a copy of one."""

    examples: dict[str, list[Path]]
    negatives: list[Path]


@dataclass(frozen=True)
class Detector:
    """Scores for real targets and for negatives that the model was not trained on."""

    truth: Mask
    scores: Floats
    groups: Groups


@dataclass
class Trained:
    scores: dict[str, Floats] = field(default_factory=dict)
    """By model, a decision value for each row of the agreement table."""
    detectors: dict[tuple[str, str, str], Detector | str] = field(default_factory=dict)
    """By target, boosted model and what it was trained on: a detector, or why there is none."""
    features: list[pd.DataFrame] = field(default_factory=list)
    examples: dict[str, list[Path]] = field(default_factory=dict)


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
            f"The table has rankings by {some(twice)} already. Leave that out of the models."
        )
    report.record(settings={"models": names, **options})
    trained = Trained()
    if not names:
        return trained
    copies = _framed_copies if wanted else cache.duplicate_groups
    lessons = _gather(report, panel, targets, negatives, copies, seed)
    trained.examples = lessons.examples
    if wanted:
        _boost(trained, wanted, panel, lessons, seed)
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
    copies: Callable[[list[Path]], Groups],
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
                f"The negatives are {len(pool):,} pictures of {panel.folder.name} that nobody "
                "ranked."
            )
    else:
        pool = _paths(negatives)

    paths = [*ranked, *pool, *(path for own in examples.values() for path in own)]
    group = dict(zip(paths, copies(paths), strict=True))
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
                f"{len(left)}. "
                "Give other folders with --target and --negatives."
            )
        if dropped := sorted(path.name for path in set(offered) - set(left)):
            report.note(
                f"Left out of training: {len(dropped):,} {side} that are ranked objects"
                f"{' or examples' * (side == 'negatives')}, or copies of them ({some(dropped)})."
            )
        report.record(inputs={side: left})
    report.record(
        settings={"training_pictures": {side: len(left) for side, (_, left) in sides.items()}}
    )
    return lessons


def _framed_copies(paths: list[Path]) -> Groups:
    """Also finds a copy with other margins, at no cost where boosting needs the features anyway."""
    return boosting.duplicate_groups(boosting.describe(paths))


def _paths(pictures: Pictures) -> list[Path]:
    if isinstance(pictures, str | os.PathLike):
        return list(find_images(pictures).values())
    return [Path(path) for path in pictures]


def _boost(trained: Trained, names: list[str], panel: Panel, lessons: Lessons, seed: int) -> None:
    stimuli = panel.objects["stimulus"].unique()
    features = boosting.describe([panel.pictures[name] for name in stimuli])
    described = dict(zip(stimuli, features, strict=True))
    negatives = boosting.describe(lessons.negatives)
    for target in progress(panel.targets, "Training the boosted models"):
        own = panel.objects["target"].eq(target).to_numpy()
        objects = [described[name] for name in panel.objects["stimulus"][own]]
        training = boosting.Training(boosting.describe(lessons.examples[target]), negatives, seed)
        truth, groups = training.truth, training.groups
        for name in names:
            model = training.fit(name)
            scores = trained.scores.setdefault(name, np.zeros(len(own)))
            scores[own] = model.decision_function(objects)
            trained.features.append(model.chosen_features().assign(observer=name, target=target))
            trained.detectors[target, name, ON_TARGETS] = (
                Detector(truth, training.held_out_scores(name), groups)
                if min(len(set(groups[truth])), len(set(groups[~truth]))) > 2
                else "too few pictures to hold some out"
            )
        tested = training.objects
        del training  # Its distances are the largest thing in memory.

        rng = np.random.default_rng(seed)
        alike = panel.objects["likeness"][own].eq("most").to_numpy()
        for way, chosen in ((ON_LOOKALIKES, alike), (ON_RANDOM, rng.permutation(alike))):
            positives = [objects[index] for index in np.flatnonzero(chosen)]
            others = rng.permutation(np.flatnonzero(~chosen))[: max(len(negatives), len(positives))]
            found: Detector | str = "fewer than two objects pass as most target-like"
            if min(len(positives), len(others)) > 1:
                rest = [objects[index] for index in others]
                model = boosting.Training(positives, rest, seed).fit(names[0])
                found = Detector(truth, model.decision_function(tested), groups)
            trained.detectors[target, names[0], way] = found
