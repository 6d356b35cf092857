"""Ranking objects by their likeness to a target class (Zhang, Samaras and Zelinsky 2008)."""

import itertools
import statistics
import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from seealike.errors import InputError, first_few
from seealike.stimuli import transforms
from seealike.stimuli.decoding import Pixels, decode
from seealike.stimuli.sets import find_images
from seealike.webapp.tasks.base import Address, Findings, Json, Layout, Record, Response, Task
from seealike.webapp.tasks.ranking.plans import plan_run
from seealike.webapp.tasks.ranking.settings import PRESET, TEXTS, RankingSettings

if TYPE_CHECKING:
    import pandas as pd


class RankingAnswer(Response):
    key: str
    ranks: list[int]
    """For each picture in screen order."""


class Ranking(Task[RankingSettings]):
    name = "ranking"
    table = "rankings"
    Settings = RankingSettings
    texts = TEXTS
    presets: ClassVar = {"paper": PRESET}
    stages = ("instructions", "examples", "practice", "trials", "debrief")
    trial_column = "order"
    picture_format = "jpg"
    too_fast_ms = 1500
    columns: ClassVar = {
        "target": "The class that the objects were compared with.",
        "trial": "The set of objects.",
        "stimulus": "The object's file, below the pool's folder.",
        "rank": "1 is least like the target; the highest is most like it.",
        "position": "The object's place on the screen, in reading order from 1.",
        "order": "The trial's place in the participant's run, from 1.",
        "rt_ms": "Time from the trial's appearance to the answer, in milliseconds.",
        "flags": "unfocused, untrusted (scripted input), interrupted, catch or repeat.",
    }

    def inspect(self) -> Findings:
        from seealike.webapp.tasks.image_checks import check_images

        folders = {"ranking.objects": self.settings.objects} | {
            f"ranking.targets[{number}].examples": target.examples
            for number, target in enumerate(self.settings.targets, 1)
        }
        if self._own_negatives:
            folders["ranking.negatives"] = self._own_negatives
        problems, images = [], {}
        for key, folder in folders.items():
            try:
                images[key] = self._images(folder)
            except InputError as error:
                problems.append(f"{key}: {error}")
        problems += [
            f"{key} is, or lies inside, the folder of {other}. Give each a folder of its own."
            for key, other in itertools.permutations(images, 2)
            if folders[key].resolve().is_relative_to(folders[other].resolve())
            and (key > other or folders[key].resolve() != folders[other].resolve())
        ]
        problems += self._count_problems({key: len(found) for key, found in images.items()})
        paths = {path.resolve(): path for found in images.values() for path in found.values()}
        found = check_images({str(path): path for path in paths.values()})
        return Findings(problems + found.problems, found.notes)

    def sources(self) -> dict[str, Path]:
        return self._sources

    def fixed_settings(self) -> Json:
        fixed = self.settings.model_dump(exclude={"objects", "negatives", "skip", "targets"})
        return fixed | {"targets": sorted(target.name for target in self.settings.targets)}

    def lay_out(self) -> Layout:
        from seealike.webapp.tasks.ranking import design as ranking_design

        settings, rng = self.settings, np.random.default_rng(self.seed)
        pool = list(self._images(settings.objects))
        shape = settings.trials, settings.objects_per_trial
        if settings.design == "fixed":
            trials = ranking_design.fixed_trials(len(pool), *shape, rng)
        else:
            trials = ranking_design.connected_trials(
                len(pool), self._ranked(len(pool)), *shape, rng
            )
        places: dict[str, int] = {}

        def place(folder: str, names: Sequence[str]) -> list[int]:
            return [places.setdefault(f"{folder}/{name}", len(places)) for name in names]

        details: Json = {"trials": [place("objects", [pool[i] for i in trial]) for trial in trials]}
        leftovers = [name for name in pool if f"objects/{name}" not in places]
        details["objects"] = [source.removeprefix("objects/") for source in places]
        details["spare"] = place("objects", leftovers[: settings.objects_per_trial])
        details["examples"], details["catches"] = {}, {}
        for target in sorted(settings.targets, key=lambda target: target.name):
            names = rng.permutation(list(self._images(target.examples))).tolist()
            catches = self.quality.catch_trials
            shown = names[catches : catches + settings.examples_shown]
            details["catches"][target.name] = place(f"examples of {target.name}", names[:catches])
            details["examples"][target.name] = place(f"examples of {target.name}", shown)
        details["per_participant"] = settings.trials_per_participant
        details["repeats"] = self.quality.repeated_trials
        pictures = [{"source": source} for source in places]
        return Layout(list(details["examples"]), len(trials), pictures, details)

    def render(self, recipe: Json) -> Pixels:
        pixels = decode(self._sources[recipe["source"]])
        return transforms.shrink(pixels, self.settings.picture_size)

    def describe(self, layout: Layout, participants: int | None) -> list[str]:
        details, size = layout.details, self.settings.objects_per_trial
        objects, people = len(details["objects"]), participants or 142
        each = details["per_participant"] * size / objects
        raters = people / len(layout.arms) * min(each, 1)
        negatives = len(self._negatives(layout))
        examples = [
            f"{arm} ({len(shown):,} examples)" for arm, shown in details["examples"].items()
        ]
        lines = [
            f"Targets: {first_few(examples, 10)}.",
            f"Design: {objects:,} objects in {layout.units:,} {self.settings.design} trials of "
            f"{size}; each participant ranks {details['per_participant']:,} trials.",
            f"Raters per object and target: about {raters:.1f} with {people:,} participants"
            + ("." if participants else " (the paper's number; set recruiting.places to yours)."),
            f"Negatives for the models: {negatives:,}.",
        ]
        if negatives < 20:
            lines.append("Comparing with models will need more: set ranking.negatives.")
        return lines

    def minutes(self, layout: Layout) -> float:
        details = layout.details
        checks = details["repeats"] + len(details["catches"][layout.arms[0]])
        seconds_each = 2 * len(details["trials"][0])
        return 3 + float(details["per_participant"] + checks) * seconds_each / 60

    def plan(self, layout: Layout, arm: str, seen: Sequence[int], rng: np.random.Generator) -> Json:
        return plan_run(layout.details, arm, seen, rng)

    def present(self, layout: Layout, record: Record, address: Address) -> Json:
        def trial(step: Json) -> Json:
            return {"key": step["key"], "pictures": [address(i) for i in step["pictures"]]}

        labels = {target.name: target.label for target in self.settings.targets}
        return {
            "target": labels.get(record.arm) or record.arm,
            "examples": [address(i) for i in layout.details["examples"][record.arm]],
            "practice": trial(record.plan["practice"]),
            "trials": [trial(step) for step in record.plan["steps"]],
        }

    def accept(self, layout: Layout, plan: Json, step: int, answer: object) -> Json:
        given, assigned = RankingAnswer.model_validate(answer), plan["steps"][step]
        if given.key != assigned["key"]:
            raise ValueError("this is not the trial that was assigned")
        if sorted(given.ranks) != list(range(1, len(assigned["pictures"]) + 1)):
            raise ValueError("each picture needs a rank of its own")
        return given.model_dump(exclude={"key"}, exclude_defaults=True)

    def rows(self, layout: Layout, record: Record) -> list[Json]:
        interrupted = {event["step"] for event in record.events if event["what"] == "resumed"}
        digits, rows = len(str(layout.units)), []
        for number, answer in record.answers.items():
            step = record.plan["steps"][number]
            flags = [flag for flag in ("unfocused", "untrusted") if answer.get(flag)]
            flags += ["interrupted"] * (number in interrupted) + step.get("flags", [])
            trial = f"t{step['trial'] + 1:0{digits}}" if "trial" in step else f"catch{number + 1}"
            common = {"target": record.arm, "trial": trial, "order": number + 1}
            common |= {"rt_ms": answer["rt_ms"], "flags": " ".join(flags)}
            for position, (picture, rank) in enumerate(_ranks(step, answer).items(), 1):
                stimulus = layout.pictures[picture]["source"].removeprefix("objects/")
                rows.append({**common, "stimulus": stimulus, "rank": rank, "position": position})
        return rows

    def measures(self, layout: Layout, record: Record) -> dict[str, float]:
        values: dict[str, list[bool]] = {"catch_accuracy": [], "repeat_agreement": []}
        earlier: dict[int, dict[int, int]] = {}
        in_order = []
        for number, answer in sorted(record.answers.items()):
            step = record.plan["steps"][number]
            ranks = _ranks(step, answer)
            in_order.append(sorted(answer["ranks"]) in (answer["ranks"], answer["ranks"][::-1]))
            if "catch" in step:
                values["catch_accuracy"].append(ranks[step["catch"]] == len(ranks))
            elif (first := earlier.setdefault(step["trial"], ranks)) is not ranks:
                values["repeat_agreement"] += [
                    (first[one] > first[other]) == (ranks[one] > ranks[other])
                    for one, other in itertools.combinations(ranks, 2)
                ]
        values["same_answer_share"] = in_order
        return {name: statistics.fmean(found) for name, found in values.items() if found}

    def comparison_inputs(self, layout: Layout) -> Json:
        targets = {t.name: list(self._images(t.examples).values()) for t in self.settings.targets}
        negatives = self._negatives(layout)
        return {"images": self.settings.objects, "targets": targets, "negatives": negatives}

    def simulate(
        self,
        layout: Layout,
        shown: Json,
        picture_at: Mapping[str, int],
        traits: "pd.DataFrame | None",
        rng: np.random.Generator,
    ) -> list[Json]:
        """Each object's likeness, from `traits` or else drawn from the seed, plus noise."""
        labels = {target.label or target.name: target.name for target in self.settings.targets}
        arm, objects = labels[shown["target"]], layout.details["objects"]
        if traits is None:
            arbitrary = np.random.default_rng([self.seed, zlib.crc32(arm.encode())])
            likeness = arbitrary.normal(size=len(objects))
        else:
            given = traits[traits["target"] == arm].set_index("stimulus")["likeness"]
            likeness = given.loc[objects].to_numpy(float)
        noise = likeness.std() * rng.uniform(0.5, 1.1)
        # All other pictures in trials are the real targets of catch trials.
        likeness = np.append(likeness, likeness.max() + 4 * likeness.std())
        answers = []
        for trial in shown["trials"]:
            pictures = np.minimum([picture_at[at] for at in trial["pictures"]], len(objects))
            felt = likeness[pictures] + rng.normal(0, noise, len(pictures))
            ranks = (felt.argsort().argsort() + 1).tolist()
            rt_ms = round(1600 * len(ranks) * rng.lognormal(0, 0.3))
            answers.append({"key": trial["key"], "ranks": ranks, "rt_ms": rt_ms})
        return answers

    @cached_property
    def _sources(self) -> dict[str, Path]:
        folders = {f"examples of {t.name}": t.examples for t in self.settings.targets}
        return {
            f"{role}/{name}": path
            for role, folder in ({"objects": self.settings.objects} | folders).items()
            for name, path in self._images(folder).items()
        }

    @property
    def _own_negatives(self) -> Path | None:
        folder = self.settings.negatives
        return None if not folder or folder.resolve() == self.settings.objects.resolve() else folder

    def _negatives(self, layout: Layout) -> list[Path]:
        if self._own_negatives:
            return list(self._images(self._own_negatives).values())
        ranked = set(layout.details["objects"])
        pool = self._images(self.settings.objects)
        return [path for name, path in pool.items() if name not in ranked]

    def _images(self, folder: Path) -> dict[str, Path]:
        skipped = {path.resolve() for path in self.settings.skip}
        found = find_images(folder).items()
        return {name: path for name, path in found if not skipped or path.resolve() not in skipped}

    def _ranked(self, pool: int) -> int:
        """How many objects a connected design uses."""
        slots = self.settings.trials * self.settings.objects_per_trial
        return min(pool, slots // self.settings.appearances)

    def _count_problems(self, counts: Mapping[str, int]) -> list[str]:
        from seealike.webapp.tasks.ranking.design import fewest_connected

        settings, quality = self.settings, self.quality
        trials, size, each = (
            settings.trials,
            settings.objects_per_trial,
            settings.trials_per_participant,
        )
        needed = trials * size if settings.design == "fixed" else fewest_connected(trials, size)
        pool = counts.get("ranking.objects", needed)
        names = [target.name for target in settings.targets]
        labels = [target.label or target.name for target in settings.targets]
        faults = {
            f"ranking.objects: too few objects: {trials:,} {settings.design} trials of {size} need "
            f"{needed:,}, and there are {pool:,}. Add some, or lower ranking.trials.": pool
            < needed,
            f"ranking.appearances: {trials:,} trials are too few to show each object so often.": (
                settings.design == "connected" and self._ranked(needed) < needed
            ),
            f"ranking.trials_per_participant: {each:,} is more than the {trials:,} trials.": (
                each > trials
            ),
            "quality.repeated_trials: at most half of a participant's trials can be repeated.": (
                quality.repeated_trials > each // 2
            ),
            "ranking.targets: each needs a name and a label of its own.": (
                min(len(set(names)), len(set(labels))) < len(names)
            ),
        }
        problems = [fault for fault, found in faults.items() if found]
        problems += [
            f"{key}: {count} examples are too few; each catch trial takes one that is not shown."
            for key, count in counts.items()
            if key.endswith("examples") and count <= quality.catch_trials
        ]
        return problems + [
            f"ranking.skip: there is no file {path}."
            for path in settings.skip
            if not path.is_file()
        ]


def _ranks(step: Json, answer: Json) -> dict[int, int]:
    return dict(zip(step["pictures"], answer["ranks"], strict=True))
