"""Invented experiments with known answers, written as each tool would log them."""

import csv
import json
from dataclasses import dataclass

import numpy as np

KEY_CODES = {"f": 70, "j": 74, "k": 75}


@dataclass
class Trial:
    picture: str
    truth: str
    answer: str  # A class, or "" for a timeout.
    key: str
    right_key: str
    rt: int
    block: int
    practice: bool


@dataclass
class Experiment:
    people: dict[str, list[Trial]]
    screens: str  # Where the picture is, and where the answer.
    labelled: bool  # Whether a column names each screen's step.
    named: bool  # Whether a column names the participant.

    def answers(self):
        return [
            [
                (t.picture, t.truth, t.answer, t.rt if t.answer else -1)
                for t in run
                if not t.practice
            ]
            for run in self.people.values()
        ]


def experiment(seed):
    random = np.random.default_rng(seed)
    classes = ["cat", "dog", "fox"][: random.integers(2, 4)]
    pictures = [(f"{name}/{name}{n}.png", name) for name in classes for n in range(4)]
    swapped = random.choice(["never", "by person", "by block"])
    people = {}
    for number in range(random.integers(1, 4)):
        trials = []
        for block in range(random.integers(0, 2), 3):
            turn = {"never": 0, "by person": number, "by block": number + block}[swapped]
            keys = dict(
                zip(classes, np.roll(list("fjk"[: len(classes)]), turn).tolist(), strict=True)
            )
            for place in random.permutation(len(pictures))[: None if block else 3]:
                picture, truth = pictures[place]
                answer = truth if random.random() < 0.8 else str(random.choice([*classes, ""]))
                rt = int(random.integers(350, 1200))
                key = keys.get(answer, "")
                trials.append(Trial(picture, truth, answer, key, keys[truth], rt, block, not block))
        people[f"s{number}"] = trials
    screens = random.choice(["picture", "picture, prompt", "picture, mask", "picture, same"])
    return Experiment(people, str(screens), random.random() < 0.5, random.random() < 0.7)


def write_rows(path, rows, delimiter=",", missing=""):
    names = list(dict.fromkeys(name for row in rows for name in row))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, names, restval=missing, delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def screens_of(study, trial):
    """Each screen's step, what it shows, and whether it takes the answer."""
    second = {"prompt": "<p>Which?</p>", "mask": "img/noise.png", "same": trial.picture}
    ask = study.screens.partition(", ")[2]
    flash = [("flash", trial.picture, False), (ask, second[ask], True)] if ask else None
    return [("cross", "<p>+</p>", False), *(flash or [("flash", trial.picture, True)])]


def jspsych_run(study, person, version=7):
    response = "response" if version > 6 else "key_press"
    welcome = {"stimulus": "Hello <img src='cat/cat0.png'><img src='dog/dog0.png'>", "rt": 2000}
    rows = [
        welcome | {"trial_type": "html-keyboard-response", response: " " if version > 6 else 32}
    ]
    for trial in study.people[person]:
        for step, shown, asks in screens_of(study, trial):
            kind = "image" if shown.endswith(".png") else "html"
            key = trial.key if version > 6 else KEY_CODES.get(trial.key)
            row = {"trial_type": f"{kind}-keyboard-response", "stimulus": shown}
            row |= {response: (asks and key) or None, "rt": trial.rt if asks and key else None}
            row |= {"block": trial.block, "is_practice": trial.practice}
            if study.labelled:
                row["step"] = step
            if step == "flash":
                row["category"] = trial.truth
            if asks:
                row["correct_response"] = trial.right_key
            rows.append(row)
    subject = {"subject": person} if study.named else {}
    return [row | subject | {"trial_index": index} for index, row in enumerate(rows)]


def jspsych(study, folder, version=7):
    rows = [row for person in study.people for row in jspsych_run(study, person, version)]
    nulls = [{k: "null" if v is None else v for k, v in row.items()} for row in rows]
    write_rows(folder / "data.csv", nulls)


def jspsych6(study, folder):
    jspsych(study, folder, version=6)


def jatos(study, folder):
    for number, person in enumerate(study.people):
        results = folder / f"study_result_{number}"
        for component, data in enumerate([{"age": 30}, jspsych_run(study, person)]):
            (results / f"comp-result_{component}").mkdir(parents=True)
            (results / f"comp-result_{component}" / "data.txt").write_text(json.dumps(data))
    (folder / "metadata.json").write_text('{"data": [{"studyId": 1}]}')


def labjs(study, folder):
    lines = []
    for person, trials in study.people.items():
        rows = [{"sender": "Welcome", "sender_type": "html.Page", "sender_id": "0"}]
        rows[0] |= {"ended_on": "response", "response": "go on"}
        rows[0] |= {"url": {"participant": person}} if study.named else {}
        for number, trial in enumerate(trials):
            # Every screen inherits the loop's parameters, and so does the sequence around them.
            shared = {"image": trial.picture, "category": trial.truth, "block": trial.block}
            shared["phase"] = "practice" if trial.practice else "task"
            for step, _, asks in [*screens_of(study, trial), ("pause", "", False)]:
                row = {"sender": step, "sender_type": "canvas.Screen", "sender_id": f"1_{number}"}
                row |= {"ended_on": "timeout", "duration": 1500}
                if asks:
                    row["correctResponse"] = trial.right_key
                if asks and trial.key:
                    row |= {"ended_on": "response", "duration": trial.rt, "response": trial.key}
                rows.append(shared | row)
            sequence = {"sender": "Trial", "sender_type": "flow.Sequence", "ended_on": "completion"}
            rows.append(shared | sequence)
        lines.append(json.dumps(rows))
    (folder / "jatos_results_1.txt").write_text("\n".join(lines))


def gorilla(study, folder, builder=1):
    rows = []
    own = "" if builder == 1 else "Spreadsheet: "
    kind, screen = ("Zone Type", "Screen Name") if builder == 1 else ("Response Type", "Screen")
    events = {
        1: ("content_image", "timelimit_screen", "response_keyboard"),
        2: ("info", "timedOut", "response"),
    }[builder]
    for person, trials in enumerate(study.people.values(), 4001):
        rows.append({"Participant Private ID": person, "Trial Number": "BEGIN TASK"})
        for number, trial in enumerate(trials, 1):
            shared = {"Participant Private ID": person, "Trial Number": number}
            shared["display" if builder == 1 else "Display"] = ["Practice", "A", "B"][trial.block]
            shared |= {f"{own}ANSWER": trial.right_key, f"{own}photo": trial.picture}
            shared |= {f"{own}category": trial.truth, f"{own}block": trial.block, "Correct": 0}
            for place, (_, _, asks) in enumerate(screens_of(study, trial), 1):
                row = shared | {screen: f"Screen {place}", "Reaction Time": 1500}
                rows.append(row | {kind: events[0], "Response": "LOADED"})
                if asks and trial.key:
                    answer = {kind: events[2], "Response": trial.key, "Reaction Time": trial.rt}
                    rows.append(row | answer | {"Correct": int(trial.answer == trial.truth)})
                    rows.append(row | {kind: events[2], "Response": "f"})
                rows.append(row | {kind: events[1]})
    write_rows(folder / "task.csv", [*rows, {"Trial Number": "END OF FILE"}])


def gorilla2(study, folder):
    gorilla(study, folder, builder=2)


def psychopy(study, folder):
    for person, trials in study.people.items():
        about = {"participant": person if study.named else "", "psychopyVersion": "2026.1.0"}
        rows = [{"ready.keys": "space", "ready.rt": 3.0}]
        for number, trial in enumerate(trials):
            loop = "prac_loop" if trial.practice else "trials"
            keyboard = {"keys": trial.key or "None", "corr": int(trial.answer == trial.truth)}
            keyboard["rt"] = trial.rt / 1000 if trial.key else ""
            row = {"image": trial.picture, "category": trial.truth, "corrAns": trial.right_key}
            row |= {"thisN": number, f"{loop}.thisN": number, "blocks.thisN": trial.block}
            for prefix in ("", f"{loop}."):
                row |= {f"{prefix}key_resp.{name}": cell for name, cell in keyboard.items()}
            if study.labelled:
                row |= {"sure.response": number % 4 + 1, "sure.rt": 1.0}
            rows.append(row)
        write_rows(folder / f"{person}.csv", [row | about for row in rows])
    (folder / "given_up.csv").write_text("ready.keys,participant,psychopyVersion\n,s9,2026.1.0\n")
    (folder / "notes.txt").write_text("Room 2 was noisy.")


def opensesame(study, folder):
    for number, trials in enumerate(study.people.values()):
        rows = [
            {"subject_nr": number, "opensesame_version": "4.0.5", "block": trial.block}
            | {"practice": "yes" if trial.practice else "no", "pic": trial.picture}
            | {"category": trial.truth, "correct": int(trial.answer == trial.truth)}
            | {"response": trial.key or "None", "response_time": trial.rt if trial.key else 2000}
            | {"response_welcome": "space", "response_time_welcome": 900}
            for trial in trials
        ]
        write_rows(folder / f"subject-{number}.csv", rows)


def _slide(trial):
    slide = {"Photo": trial.picture, "Category": trial.truth, "Slide.RESP": trial.key}
    slide |= {"Slide.CRESP": trial.right_key, "Slide.ACC": int(trial.answer == trial.truth)}
    return slide | {"Slide.RT": trial.rt if trial.key else 0}


def eprime_table(study, folder):
    rows = [
        {
            "ExperimentName": "pets",
            "Subject": person,
            "Session": 1,
            "Group": 1,
            "Block": trial.block,
        }
        | {"Hello.RESP": "{SPACE}", "Hello.RT": 800, "Spare": "NULL", **_slide(trial)}
        | {"Procedure[Block]": "PracProc" if trial.practice else "BlockProc"}
        for person, trials in study.people.items()
        for trial in trials
    ]
    write_rows(folder / "merged.txt", rows, "\t")
    text = "C:\\pets.emrg2\n" + (folder / "merged.txt").read_text()
    (folder / "merged.txt").write_text(text, encoding="utf-16")


def eprime_log(study, folder):
    def frame(level, fields):
        lines = [f"Level: {level}", "*** LogFrame Start ***"]
        lines += [*(f"{name}: {cell}" for name, cell in fields.items()), "*** LogFrame End ***"]
        return ["\t" * (level - 1) + line for line in lines]

    for person, trials in study.people.items():
        lines = ["*** Header Start ***", "Experiment: pets", f"Subject: {person}"]
        lines.append("*** Header End ***")
        for block in sorted({trial.block for trial in trials}):
            for trial in filter(lambda trial: trial.block == block, trials):
                lines += frame(3, {"Procedure": "TrialProc", **_slide(trial)})
            lines += frame(
                2, {"Procedure": "BlockProc" if block else "PracProc", "BlockList": block}
            )
        lines += frame(1, {"Experiment": "pets", "Subject": person})
        (folder / f"pets-{person}-1.txt").write_text("\r\n".join(lines), encoding="utf-16")


def bids(study, folder):
    for person, trials in study.people.items():
        for block in (1, 2):
            rows = []
            for trial in filter(lambda trial: trial.block == block, trials):
                row = {"onset": len(rows), "duration": 0.1}
                shown = {"trial_type": "stimulus", "stim_file": trial.picture}
                rows.append(row | shown | {"category": trial.truth})
                if trial.answer:  # A missed answer leaves no event.
                    pressed = {"response": trial.answer, "response_time": trial.rt / 1000}
                    rows.append(row | {"trial_type": "press"} | pressed)
            name = f"sub-{person}/beh/sub-{person}_task-pets_run-{block}_events.tsv"
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_rows(folder / name, rows, "\t", "n/a")
    (folder / "participants.tsv").write_text("participant_id\tage\nsub-s0\t30\n")


def psiturk(study, folder):
    with (folder / "trialdata.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [f"W{person}:A1", index, 1600000000000, json.dumps(row)]
            for person in study.people
            for index, row in enumerate(jspsych_run(study, person))
        )


WRITERS = [
    *(jspsych, jspsych6, jatos, labjs, gorilla, gorilla2, psychopy, opensesame),
    *(eprime_table, eprime_log, bids, psiturk),
]
