"""The boosted models' part in a ranking study. Each training is cached by its pictures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from seealike.analysis.rankings.panel import Panel
from seealike.analysis.statistics.rank_data import Mask
from seealike.analysis.statistics.results import Floats
from seealike.files import file_hash
from seealike.models import boosting
from seealike.models.boosting.features import KINDS, VERSION
from seealike.models.features import cache
from seealike.stimuli import duplicates
from seealike.stimuli.duplicates import Groups
from seealike.work import progress

ON_TARGETS, ON_LOOKALIKES, ON_RANDOM = "", "trained_on_target_like", "trained_on_random"

Objects = Sequence[boosting.ObjectFeatures]


@dataclass(frozen=True)
class Detector:
    """Scores for real targets and for negatives that the model was not trained on."""

    truth: Mask
    scores: Floats
    groups: Groups


@dataclass
class Boosted:
    scores: dict[str, Floats] = field(default_factory=dict)
    """By model, a decision value for each row of the agreement table."""
    detectors: dict[tuple[str, str, str], Detector | str] = field(default_factory=dict)
    """By target, model and what it was trained on: a detector, or why there is none."""
    votes: dict[tuple[str, str], dict[str, float]] = field(default_factory=dict)
    """By target and model, the share of the vote that each kind of feature carries."""


def copies(paths: Sequence[Path]) -> Groups:
    """Groups of duplicates, even with other margins, from the features that boosting needs."""
    return _remembered(_copies, [boosting.describe(paths)])[0]


def boost(
    names: list[str],
    panel: Panel,
    examples: Mapping[str, Sequence[Path]],
    negative_paths: Sequence[Path],
    seed: int,
) -> Boosted:
    stimuli = panel.objects["stimulus"].unique()
    features = boosting.describe([panel.pictures[name] for name in stimuli])
    described = dict(zip(stimuli, features, strict=True))
    negatives = boosting.describe(negative_paths)
    found = Boosted({name: np.zeros(len(panel.objects)) for name in names})
    for target in progress(panel.targets, "Training the boosted models"):
        own = panel.objects["target"].eq(target).to_numpy()
        objects = [described[name] for name in panel.objects["stimulus"][own]]
        positives = boosting.describe(examples[target])
        tested = [*positives, *negatives]
        groups, scores, held_out, votes = _remembered(
            _on_targets, [positives, negatives, objects], names, seed
        )
        detector = partial(Detector, np.arange(len(tested)) < len(positives), groups=groups)
        for row, name in enumerate(names):
            found.scores[name][own] = scores[row]
            found.votes[target, name] = dict(zip(KINDS, votes[row], strict=True))
            found.detectors[target, name, ON_TARGETS] = (
                detector(held_out[row]) if len(held_out) else "too few pictures to hold some out"
            )

        rng = np.random.default_rng(seed)
        alike = panel.objects["likeness"][own].eq("most").to_numpy()
        for way, chosen in ((ON_LOOKALIKES, alike), (ON_RANDOM, rng.permutation(alike))):
            others = rng.permutation(np.flatnonzero(~chosen))[: max(len(negatives), chosen.sum())]
            sides = [
                [objects[index] for index in side] for side in (np.flatnonzero(chosen), others)
            ]
            found.detectors[target, names[0], way] = (
                detector(_remembered(_on_others, [*sides, tested], names[0], seed)[0])
                if min(map(len, sides)) > 1
                else "fewer than two objects pass as most target-like"
            )
    return found


def _copies(objects: Objects) -> cache.Arrays:
    return (boosting.duplicate_groups(objects),)


def _on_targets(
    positives: Objects, negatives: Objects, objects: Objects, names: list[str], seed: int
) -> cache.Arrays:
    """Duplicate groups, and by model the objects' scores, held-out scores and shares of votes."""
    training = boosting.Training(positives, negatives, seed)
    models = [training.fit(name) for name in names]
    distinct = min(len(set(training.groups[side])) for side in (training.truth, ~training.truth))
    votes = [model.chosen_features().groupby("feature")["vote"].sum() for model in models]
    return (
        training.groups,
        np.array([model.decision_function(objects) for model in models]),
        np.array([training.held_out_scores(name) for name in names if distinct > 2]),
        np.array([(own / own.sum()).reindex(list(KINDS), fill_value=0) for own in votes], float),
    )


def _on_others(
    positives: Objects, negatives: Objects, tested: Objects, name: str, seed: int
) -> cache.Arrays:
    return (boosting.Training(positives, negatives, seed).fit(name).decision_function(tested),)


def _remembered(
    compute: Callable[..., cache.Arrays], sides: Sequence[Objects], *settings: object
) -> cache.Arrays:
    """`compute(*sides, *settings)`, kept on disk until a picture or the model's code changes."""
    code = sorted(Path(boosting.__file__).parent.glob("*.py"))
    code += [Path(__file__), Path(duplicates.__file__)]
    pictures = (np.array([each.digest for each in side]) for side in sides)
    key = cache.key(
        compute.__name__, [file_hash(path) for path in code], VERSION, *pictures, *settings
    )
    if key not in (stored := cache.load([key])):
        stored[key] = compute(*sides, *settings)
        cache.store(stored)
    return stored[key]
