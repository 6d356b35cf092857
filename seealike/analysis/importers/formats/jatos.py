"""JATOS's results: what jsPsych, lab.js, OSWeb or the lab's own code sent, for each participant."""

import re

import pandas as pd

from seealike.analysis.importers.formats import jspsych, labjs, opensesame
from seealike.analysis.importers.source import NoAnswers, Source

_RESULT = re.compile(r"study_result_(\d+)")


def recognises(source: Source) -> bool:
    return bool(_RESULT.search(source.path.as_posix())) or source.path.name.startswith("jatos_res")


def read(source: Source) -> pd.DataFrame:
    # A study result is one person's way through all of the study's components.
    if found := _RESULT.search(source.path.as_posix()):
        source.person = f"result{found[1]}"
    for name, module in {"labjs": labjs, "opensesame": opensesame, "jspsych": jspsych}.items():
        if module.recognises(source):
            source.notes.append(f"The results are those of {name}.")
            return module.read(source)  # type: ignore[no-any-return]
    if len(rows := source.sheet()) < 2:
        raise NoAnswers(f"{source.path} holds no trials.")
    return jspsych.to_table(source, rows)
