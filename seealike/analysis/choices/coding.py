"""A choices table as integer arrays, which is how its statistics read it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from seealike.analysis.statistics.results import HUMANS, Floats
from seealike.analysis.statistics.sampling import Codes, Sample, Statistic, ratio, totals

Mask = NDArray[np.bool_]

TIMEOUT = -1
MOST_SPLITS = 50
NEEDS_INDIVIDUALS = "needs each observer's own answers, but the table has only aggregates"
NEEDS_IMAGES = "needs answers for each image, but the table has only a confusion matrix"
NEEDS_PEOPLE = "needs at least two people"
NOTHING_SHARED = "too few images were answered by both"

_COLUMNS = (
    "person",
    "image",
    "item",
    "cell",
    "condition",
    "truth",
    "response",
    "weight",
    "own",
    "split",
)


@dataclass(frozen=True)
class Answers:
    """The rows of one model, or of all people. An item is one image in one condition."""

    sample: Sample
    items: int
    classes: int
    are_people: bool
    person: Codes
    image: Codes
    item: Codes  # -1 in a published confusion matrix.
    cell: Codes
    condition: Codes
    truth: Codes
    response: Codes
    weight: Floats
    own: Mask  # One observer's answer, as against part of a published aggregate.
    split: Codes  # Which training of a model gave the answer.

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Mask | Codes) -> "Answers":
        if rows.dtype == bool and rows.all():
            return self
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    @cached_property
    def correct(self) -> Floats:
        return np.asarray(self.truth == self.response, float)

    @cached_property
    def in_time(self) -> "Answers":
        return self.take(self.response != TIMEOUT)

    @cached_property
    def individuals(self) -> "Answers":
        return self.take(self.own)

    @cached_property
    def with_images(self) -> "Answers":
        return self.take(self.item >= 0)

    @cached_property
    def by_condition(self) -> dict[int, "Answers"]:
        return {int(code): self.take(self.condition == code) for code in np.unique(self.condition)}

    @cached_property
    def once_each(self) -> tuple["Answers", Floats]:
        """One row for each person and item, and the share correct among its repeats."""
        pairs = self.person * self.items + self.item
        _, first, pair = np.unique(pairs, return_index=True, return_inverse=True)
        return self.take(first), totals(pair, self.correct, 0) / totals(pair, None, 0)

    def item_means(self, values: Floats) -> tuple[Floats, Floats]:
        """The weighted mean of `values` on each item, and each item's total weight."""
        weights = totals(self.item, self.weight, self.items)
        return ratio(totals(self.item, self.weight * values, self.items), weights), weights

    def halves(self, rng: np.random.Generator) -> Iterator[tuple["Answers", "Answers"]]:
        """Random splits of the people. Large studies need fewer, as each split varies less."""
        present = np.unique(self.person)
        splits = 1 if len(present) == 2 else int(np.clip(1_000_000 // len(self), 4, MOST_SPLITS))
        side = np.zeros(self.sample.people, dtype=bool)
        for _ in range(splits):
            side[present] = rng.permutation(len(present)) % 2
            left = side[self.person]
            yield self.take(np.flatnonzero(left)), self.take(np.flatnonzero(~left))

    def statistic(self, value: float, n: float, influence: Floats) -> Statistic:
        """A statistic of these rows, given the influence of each one."""
        images = totals(self.image, influence, len(self.sample.image_class))
        if not self.are_people:
            return Statistic(
                value, n, images, unseen_variance=self._from_training(influence, images)
            )
        if self.sample.people < 2:
            return Statistic(value, n, images)
        people = totals(self.person, influence, self.sample.people)
        cells = totals(self.cell, influence, len(self.sample.cell_image))
        return Statistic(value, n, images, people, cells)

    def _from_training(self, influence: Floats, images: Floats) -> float:
        """The variance that the luck of a model's training sets adds, beyond that of its images."""
        splits = np.count_nonzero(totals(self.split, None, 0))
        if splits < 2:
            return 0.0
        by_split = totals(self.split, influence, 0)
        noise = influence @ influence - images @ images / splits
        return max(float(by_split @ by_split - noise), 0) * splits / (splits - 1)


@dataclass(frozen=True)
class Panel:
    """Everyone's answers in one part of a table. People together are the observer `humans`."""

    sample: Sample
    observers: dict[str, Answers]


class CodedTable:
    """A checked choices table, coded once so that its parts are quick to cut out."""

    def __init__(self, table: pd.DataFrame) -> None:
        observer, names = pd.factorize(table["observer"], sort=True)
        is_model = table["kind"].eq("model").to_numpy()
        label, labels = pd.factorize(pd.concat([table["truth"], table["response"]]), sort=True)
        truth, response = np.split(label, 2)
        if "" in labels:
            response = np.where(response == labels.get_loc(""), TIMEOUT, response)
        stimulus, stimuli = pd.factorize(table["stimulus"], sort=True)
        named = np.asarray(stimuli != "")[stimulus]
        weight = table["weight"].to_numpy(float)
        condition, _ = pd.factorize(table["condition"], sort=True)
        source = observer * 2 + is_model
        aggregate = totals(source, ~named | (weight != 1), 0)[source] > 0

        self.length, self._labels = len(table), len(labels)
        judged = ~is_model if not is_model.all() else is_model
        self.classes: Codes = np.unique(truth[judged])
        self.options: Codes = np.union1d(self.classes, response[judged & (response != TIMEOUT)])
        self._names = [*names, HUMANS]
        self._rows = {
            "owner": np.where(is_model, observer, len(names)),
            "person": observer,
            "image": np.where(named, stimulus * len(labels) + truth, -1 - np.arange(len(table))),
            "condition": condition,
            "truth": truth,
            "response": response,
            "weight": weight,
            "own": ~aggregate,
            "split": pd.factorize(table["split"])[0] + 1 if "split" in table else 0 * observer,
            "count": _answer_counts(table, named),
        }

    def panel(self, positions: Codes) -> Panel:
        """The observers of the rows at these positions, people first."""
        rows = {name: column[positions] for name, column in self._rows.items()}
        owner, count, named = rows.pop("owner"), rows.pop("count"), rows["image"] >= 0
        human = owner == len(self._names) - 1
        rows["image"], images = _dense(rows["image"])
        rows["item"], items = _dense(rows["condition"] * len(images) + rows["image"], named)
        rows["person"], people = _dense(rows["person"], human)
        rows["cell"], cells = _dense(rows["person"] * len(images) + rows["image"], human)
        image_class, image_count = np.empty(len(images), np.intp), np.empty(len(images))
        image_class[rows["image"]] = np.where(named, rows["truth"], -1)
        image_count[rows["image"]] = count
        cell_person, cell_image = np.divmod(cells, len(images))
        sample = Sample(image_class, image_count, len(people), cell_image, cell_person)
        rows["person"] = rows["person"].clip(0)
        everyone = Answers(sample, len(items), self._labels, False, **rows)
        owned = pd.Series(owner).groupby(owner).indices
        observers = {
            self._names[code]: everyone.take(np.asarray(owned[code]))
            for code in np.unique(owner[~human])
        }
        if human.any():
            observers = {HUMANS: replace(everyone.take(human), are_people=True)} | observers
        return Panel(sample, observers)


def _dense(keys: Codes, used: Mask | None = None) -> tuple[Codes, Codes]:
    """Codes from 0 in the keys' order (-1 where not `used`), and the distinct keys."""
    codes, chosen = np.full(len(keys), -1), slice(None) if used is None else used
    codes[chosen], distinct = pd.factorize(keys[chosen], sort=True)
    return codes, distinct


def _answer_counts(table: pd.DataFrame, named: Mask) -> Floats:
    """1 for a row that names its image; in a confusion matrix, its count, or 0 if it has shares."""
    counts = named.astype(float)
    for _, matrix in table.reset_index(drop=True)[~named].groupby("observer"):
        rows = matrix.groupby(["condition", "group", "truth"])["weight"].sum()
        # Rounded percentages miss 100 by a little; counts of exactly 100 a class are as likely.
        percentages = rows.between(97, 103).all() and not rows.eq(100).all()
        if matrix["weight"].mod(1).eq(0).all() and not percentages:
            counts[matrix.index] = matrix["weight"]
    return counts
