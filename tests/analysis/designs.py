"""Designs drawn at random, and simulated studies of them, for the tests and the verdict benchmark.

In every study, `like` and `twin` are drawn like the people, and every other model is an impostor.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

REAL = ("like", "twin")
IMPOSTORS = ("random", "strata", "biased", "constant", "flawless")
MOST_PICTURES, MOST_TRIALS = 1500, 12_000
EXPOSURES = np.array([17.0, 33.0, 50.0, 67.0, 87.0])


def log_uniform(rng, low, high):
    return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))


def some_models(rng, kinds):
    """1 to 25 names: mostly with one or both of the real ones, and the rest impostors."""
    count = log_uniform(rng, 1, 25)
    real = list(REAL[: min(rng.choice([0, 1, 2], p=[0.3, 0.2, 0.5]), count)])
    first = rng.integers(len(kinds))
    return (*real, *(f"{kinds[(first + k) % len(kinds)]}{k}" for k in range(count - len(real))))


def band(value, *edges):
    """The name of the range that holds a count, where each edge starts one."""
    low = max(edge for edge in edges if edge <= value)
    high = min((edge - 1 for edge in edges if edge > value), default=None)
    return f"{low} or more" if high is None else str(low) if high == low else f"{low} to {high}"


@dataclass(frozen=True)
class ChoiceDesign:
    """An answer is right if the sum of normal effects, and of noise, is above a level.

    The effects of classes, conditions and exposures are fixed by `seed`. Pictures, people and
    models are drawn anew for each study.
    """

    classes: int = 4
    per_class: int = 30
    balanced: bool = True
    people: int = 12
    seen: float = 1.0  # The share of the pictures that each person sees.
    accuracy: float = 0.75
    difficulty: float = 0.8  # How much pictures differ. With 0, no model can be like people.
    variety: float = 0.3  # How much people differ, in skill and in bias.
    conditions: int = 1
    between_people: bool = False
    exposures: str = "one"  # Or "within" pictures, or "fixed" for each picture.
    missing: float = 0.0  # The share of trials lost in the hardest conditions and exposures.
    views: int = 1
    models: tuple[str, ...] = (*REAL, *IMPOSTORS)
    partial: bool = False  # Every second model answers only part of the trials.
    seed: int = 0

    @classmethod
    def drawn(cls, seed):
        rng = np.random.default_rng([seed, 1])
        classes = 2 if rng.random() < 0.2 else log_uniform(rng, 2, 200)
        per_class = log_uniform(rng, 1, min(200, MOST_PICTURES // classes))
        people, conditions = log_uniform(rng, 1, 200), int(rng.choice([1, 1, 2, 4]))
        seen = 1.0 if rng.random() < 0.5 else rng.uniform(0.05, 0.6)
        return cls(
            classes,
            per_class,
            balanced=rng.random() < 0.6,
            people=people,
            seen=min(seen, MOST_TRIALS / (people * classes * per_class)),
            accuracy=rng.choice(
                [rng.uniform(1 / classes, 0.9), rng.uniform(0.9, 0.99)], p=[0.75, 0.25]
            ),
            difficulty=rng.choice([0, rng.uniform(0.4, 1.4)], p=[0.15, 0.85]),
            variety=rng.uniform(0.1, 0.6),
            conditions=conditions,
            between_people=conditions > 1 and rng.random() < 0.4,
            exposures=rng.choice(["one", "within", "fixed"], p=[0.6, 0.2, 0.2]),
            missing=rng.choice([0, 0.3]),
            views=min(rng.choice([1, rng.integers(2, 11)], p=[0.75, 0.25]), per_class),
            models=some_models(rng, IMPOSTORS),
            partial=rng.random() < 0.25,
            seed=seed,
        )

    @property
    def regions(self):
        conditions = "between people" if self.between_people else "within people"
        accuracy = np.searchsorted([0.5, 0.9], self.accuracy)
        return {
            "classes": band(self.classes, 2, 3, 20),
            "pictures a class": band(self.per_class, 1, 2, 4, 20),
            "class sizes": "equal" if self.balanced else "unequal",
            "people": band(self.people, 1, 2, 5, 30),
            "design": "dense" if self.seen == 1 else "sparse",
            "accuracy": ["under 50%", "50 to 90%", "over 90%"][accuracy],
            "conditions": "one" if self.conditions == 1 else conditions,
            "exposures": self.exposures,
            "trials missing": "unevenly" if self.missing else "none",
            "views": "several" if self.views > 1 else "one",
            "models": band(len(self.models), 1, 3, 10),
            "models' trials": "part" if self.partial else "all",
        }

    @property
    def has_likeness(self):
        return self.difficulty > 0

    def study(self, seed):
        fixed, rng = np.random.default_rng([self.seed, 2]), np.random.default_rng([self.seed, seed])
        spread = np.exp(fixed.normal(0, 0 if self.balanced else 0.6, self.classes))
        sizes = np.maximum(np.round(self.per_class * spread / spread.mean()), 1).astype(int)
        truth = np.repeat(np.arange(self.classes), sizes)
        place = np.arange(len(truth)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        shown = pd.factorize(truth * len(truth) + place // self.views)[0]
        of_class = fixed.normal(0, 0.5, self.classes)
        of_condition = np.linspace(0.4, -0.4, self.conditions) * (self.conditions > 1)
        of_exposure = np.linspace(-0.7, 0.7, 5) * (self.exposures != "one")
        lure = (
            np.arange(self.classes) + fixed.integers(1, self.classes, self.classes)
        ) % self.classes
        of_picture = self.difficulty * (
            0.85 * rng.normal(size=(shown.max() + 1, 1))[shown]
            + 0.35 * rng.normal(size=(len(truth), 1))
            + 0.4 * rng.normal(size=(len(truth), self.conditions))
        )
        variances = [of_class.var(), of_condition.var(), of_exposure.var(), self.difficulty**2]
        level = ndtri(self.accuracy) * np.sqrt(1 + sum(variances) + 2 * self.variety**2)

        def rows(name, picture, condition, ease):
            right = ease + rng.normal(size=len(picture)) > 0
            guess = (truth[picture] + rng.integers(1, self.classes, len(picture))) % self.classes
            wrong = np.where(rng.random(len(picture)) < 0.4, lure[truth[picture]], guess)
            columns = {"observer": name, "picture": picture, "condition": condition}
            return pd.DataFrame(columns | {"response": np.where(right, truth[picture], wrong)})

        each = max(round(self.seen * len(truth)), min(len(truth), 4))
        person = np.repeat(np.arange(self.people), each)
        picture = np.concatenate([rng.permutation(len(truth))[:each] for _ in range(self.people)])
        condition = (person if self.between_people else person + place[picture]) % self.conditions
        exposure = place[picture] // self.conditions + truth[picture]
        exposure = (exposure + (person // self.conditions if self.exposures == "within" else 0)) % 5
        context = of_condition[condition] + of_exposure[exposure]
        own = rng.normal(0, self.variety, (self.people, 1))
        own = own + rng.normal(0, self.variety, (self.people, self.classes))
        ease = level + of_class[truth[picture]] + context + of_picture[picture, condition]
        people = rows(person.astype(str), picture, condition, ease + own[person, truth[picture]])
        people = people.assign(kind="human", image_requested_ms=EXPOSURES[exposure])
        if self.exposures == "one":
            people["image_requested_ms"] = 50.0
        people = people[(context >= 0) | (rng.random(len(people)) >= self.missing)]

        picture, condition = (a.ravel() for a in np.indices((len(truth), self.conditions)))
        exposure = (place[picture] // self.conditions + truth[picture]) % 5
        strata = level + of_class[truth[picture]] + of_condition[condition]
        strata = strata + of_exposure[exposure] * (self.exposures == "fixed")
        parts = [people]
        for number, name in enumerate(self.models):
            rate = ndtri(fixed.uniform(0.03, 0.99))
            ease = {
                "like": strata + of_picture[picture, condition],
                "twin": strata + of_picture[picture, condition],
                "random": rate,
                "strata": 3 * strata - 2 * level,
                "biased": level + of_class[truth[picture]],
                "constant": np.where(truth[picture] == of_class.argmax(), 99, -99),
                "flawless": 99,
            }[name.rstrip("0123456789")]
            model = rows(name, picture, condition, ease).assign(kind="model")
            if name.startswith("constant"):
                model["response"] = of_class.argmax()
            if self.partial and number % 2:
                easy = (condition == 0) if self.conditions > 1 else place[picture] % 3 < 2
                model = model[easy]
            parts.append(model)
        table = pd.concat(parts, ignore_index=True)
        labels, picture = pd.Index([f"c{k}" for k in range(self.classes)]), table.pop("picture")
        names = pd.Index([f"i{k}" for k in range(len(truth))])
        conditions = pd.Index(
            [f"v{k}" if self.conditions > 1 else "" for k in range(self.conditions)]
        )
        if self.views > 1:
            table["object"] = names[shown[picture]]
        return table.assign(
            stimulus=names[picture],
            truth=labels[truth[picture]],
            response=labels[table["response"]],
            condition=conditions[table["condition"]],
            group="",
            weight=1.0,
            flags="",
        )


@dataclass(frozen=True)
class RankingDesign:
    """Each object has a likeness to each target, which people and real models see through noise."""

    trials: int = 40
    objects: int = 200
    size: int = 5
    targets: int = 1
    people: int = 12
    seen: float = 1.0
    noise: float = 1.0
    variety: float = 0.4  # How much people differ, in their noise and in what they go by.
    views: int = 1
    models: tuple[str, ...] = (*REAL, "random0", "careless1")
    partial: bool = False
    seed: int = 0

    @classmethod
    def drawn(cls, seed):
        rng = np.random.default_rng([seed, 3])
        trials, people = log_uniform(rng, 1, 400), log_uniform(rng, 1, 200)
        size = int(rng.choice([3, 4, 5, 5, 5, 8]))
        objects = max(trials * size, 8) if rng.random() < 0.4 else log_uniform(rng, 8, 2000)
        seen = 1.0 if rng.random() < 0.5 else rng.uniform(0.1, 0.6)
        return cls(
            trials,
            min(objects, 2000),
            size,
            targets=int(rng.choice([1, 1, 2])),
            people=people,
            seen=min(seen, MOST_TRIALS / (people * trials * size)),
            noise=np.exp(rng.uniform(np.log(0.3), np.log(3))),
            variety=rng.uniform(0.1, 0.6),
            views=rng.choice([1, rng.integers(2, 6)], p=[0.8, 0.2]),
            models=some_models(rng, ("random", "careless")),
            partial=rng.random() < 0.25,
            seed=seed,
        )

    @property
    def regions(self):
        return {
            "trials": band(self.trials, 1, 2, 5, 30),
            "objects": band(min(self.objects, self.trials * self.size), 1, 20, 100),
            "objects in trials": "once" if self.objects >= self.trials * self.size else "shared",
            "targets": str(self.targets),
            "people": band(self.people, 1, 2, 5, 30),
            "design": "dense" if self.seen == 1 else "sparse",
            "views": "several" if self.views > 1 else "one",
            "models": band(len(self.models), 1, 3, 10),
            "models' trials": "part" if self.partial else "all",
        }

    has_likeness = True

    def study(self, seed):
        fixed, rng = np.random.default_rng([self.seed, 4]), np.random.default_rng([self.seed, seed])
        if self.objects >= self.trials * self.size:
            members = fixed.permutation(self.trials * self.size).reshape(-1, self.size)
        else:
            members = np.array(
                [fixed.permutation(self.objects)[: self.size] for _ in range(self.trials)]
            )
            members = np.unique(np.sort(members), axis=0)
        count = members.max() + 1
        shown = np.arange(count) // self.views

        def scores():
            """Targets x pictures, alike across targets and across the views of an object."""
            shared = 0.6 * rng.normal(size=count) + 0.8 * rng.normal(size=(self.targets, count))
            return 0.9 * shared[:, shown] + 0.44 * rng.normal(size=(self.targets, count))

        def rows(name, kind, target, trial, seen):
            ranks = seen.argsort().argsort() + 1
            columns = {"observer": name, "target": target, "trial": trial}
            columns = {
                key: np.repeat(np.broadcast_to(v, len(trial)), self.size)
                for key, v in columns.items()
            }
            ranked = {"picture": members[trial].ravel(), "rank": ranks.ravel(), "kind": kind}
            return pd.DataFrame(columns | ranked)

        likeness, other = scores(), scores()
        each = max(round(self.seen * len(members)), 1)
        person = np.repeat(np.arange(self.people), each)
        trial = np.concatenate([rng.permutation(len(members))[:each] for _ in range(self.people)])
        target = person % self.targets
        blur = self.noise * np.exp(rng.normal(0, self.variety, (self.people, 1)))
        taste = rng.normal(0, self.variety, (self.people, 1))
        at = target[:, None], members[trial]
        seen = likeness[at] + taste[person] * other[at]
        seen += blur[person] * rng.normal(size=seen.shape)
        parts = [rows(person.astype(str), "human", target, trial, seen)]

        target, trial = np.unique([target, trial], axis=1)
        at = target[:, None], members[trial]
        for number, name in enumerate(self.models):
            seen = scores()[at]
            if name in REAL:
                seen = likeness[at] + self.noise * seen
            elif name.startswith("careless"):  # It ranks each trial anew.
                seen = rng.normal(size=seen.shape)
            kept = target == target[0] if self.targets > 1 else np.arange(len(trial)) % 3 < 2
            kept = kept if self.partial and number % 2 else slice(None)
            parts.append(rows(name, "model", target[kept], trial[kept], seen[kept]))
        table = pd.concat(parts, ignore_index=True)
        names, picture = pd.Index([f"i{k}" for k in range(count)]), table.pop("picture")
        if self.views > 1:
            table["object"] = names[shown[picture]]
        targets = pd.Index(["bear", "moth"])[table["target"]]
        return table.assign(stimulus=names[picture], target=targets, flags="").astype(
            {"trial": str}
        )
