"""A module for each format, with `recognises(source)` and `read(source)`."""

from seealike.analysis.importers.formats import (
    bids,
    confusion,
    eprime,
    gorilla,
    jatos,
    jspsych,
    labjs,
    long,
    matlab,
    model_vs_human,
    mturk,
    opensesame,
    preflib,
    psiturk,
    psychopy,
    qualtrics,
    shares,
    wide_labels,
    wide_ranks,
)
from seealike.analysis.importers.source import NoAnswers, Source
from seealike.errors import InputError

_TOOLS = {
    "matlab": matlab,
    "preflib": preflib,
    "eprime": eprime,
    "jatos": jatos,
    "gorilla": gorilla,
    "labjs": labjs,
    "opensesame": opensesame,
    "jspsych": jspsych,
    "qualtrics": qualtrics,
    "psiturk": psiturk,
    "model-vs-human": model_vs_human,
    "mturk": mturk,
    "psychopy": psychopy,
    "bids": bids,
}
FORMATS = _TOOLS | {
    "confusion": confusion,
    "wide-labels": wide_labels,
    "wide-ranks": wide_ranks,
    "shares": shares,
    "csv": long,
}
"""The first that recognises a file reads it."""


def recognise(source: Source, tools_only: bool) -> str:
    """The file's format. With `tools_only`, it is passed over unless a known tool wrote it."""
    if tools_only:
        try:
            is_known = any(module.recognises(source) for module in _TOOLS.values())
        except InputError:
            is_known = False
        if not is_known:
            raise NoAnswers(f"{source.path} holds no answers.")
    return source.options.format or next(n for n in FORMATS if FORMATS[n].recognises(source))
