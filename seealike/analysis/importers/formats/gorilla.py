"""Gorilla's task data in long form, from Task Builder 1 and 2: a row for each event on a screen."""

import pandas as pd

from seealike.analysis.importers import columns, trials
from seealike.analysis.importers.formats import jspsych
from seealike.analysis.importers.screens import Screens
from seealike.analysis.importers.source import NoAnswers, Source

_IDS = ["participant_private_id", "participant_public_id"]
_SCREEN = ["display", "screen_name", "screen", "screen_number"]


def recognises(source: Source) -> bool:
    return any(
        source.has_columns(name) or source.has_columns(name.replace("_", ".")) for name in _IDS
    )


def read(source: Source) -> pd.DataFrame:
    rows = source.sheet()
    if "participant.private.id" in rows or "participant.public.id" in rows:  # Saved again by R.
        rows = rows.rename(columns=lambda name: name.replace("..", ":_").replace(".", "_"))
        rows = rows.replace("NA", "")
    ids = [name for name in _IDS if name in rows]
    if not ids or ({"question_key", "question"} & set(rows) and "trial_number" not in rows):
        raise NoAnswers(f"{source.path} holds a questionnaire, not a task.")
    rows = source.drop(rows, rows[ids].eq("").all(axis=1), "the end of the file")
    if "response" not in rows and not source.options.gives("response") and rows[ids[0]].is_unique:
        raise NoAnswers(
            f"{source.path} has one row for each participant, as Gorilla's short form does. "
            "Download the task's data in long form."
        )
    if "participant_status" in rows:
        rejected = rows["participant_status"].str.lower().str.contains("reject")
        rows = source.drop(rows, rejected, "a rejected participant")
    source.ids = "platform"
    if "trial_type" in rows and "trial_index" in rows:  # jsPsych, hosted on Gorilla.
        return jspsych.to_table(source, rows, observer=ids)
    if "response" in rows and {"zone_type", "response_type"} & set(rows):
        rows = _a_row_for_each_screen(source, rows, ids[0])
    known = {
        "observer": ids,
        "response": ["response"],
        "rt_ms": ["reaction_time"],
        "experiment": ["task_name"],
    }
    if answers := [name for name in rows.columns if columns.bare(name) == "answer"]:
        known["right_key"] = answers  # Gorilla's own name for the right answer.
    screens = Screens([*_SCREEN, "answered_in"])
    return trials.to_table(source, rows, trials.Layout(known, "ms", True, screens))


def _a_row_for_each_screen(source: Source, rows: pd.DataFrame, person: str) -> pd.DataFrame:
    """The first answer on each screen; where there is none, its last event without a response."""
    if "response_type" not in rows or ("zone_type" in rows and rows["zone_type"].ne("").any()):
        kind = rows["zone_type"]
        is_answer = kind.str.startswith("response_")
    else:
        kind = rows.get("component_name", rows["response_type"])
        is_answer = rows["response_type"].str.lower() == "response"
    is_answer &= rows["response"] != ""
    place = rows[[n for n in (person, "trial_number", "screen_counter", *_SCREEN) if n in rows]]
    screen = (place.ne(place.shift()).any(axis=1) | ("trial_number" not in rows)).cumsum()
    answered = is_answer.groupby(screen).transform("any")
    again = pd.DataFrame({"screen": screen, "kind": kind, "answer": is_answer}).duplicated()
    rows = rows.assign(response=rows["response"].where(is_answer, ""))
    source.drop(rows, is_answer & again, "a second attempt")
    events = ~is_answer & (answered | screen.duplicated(keep="last"))
    source.drop(rows, events, "an event that is no answer")
    kept = ~events & ~(is_answer & again)
    if screen[kept].duplicated().any():  # Two questions on one screen.
        rows["answered_in"] = kind
    return rows[kept]
