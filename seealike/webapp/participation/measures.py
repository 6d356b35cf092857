"""The numbers that the quality rules judge a run by."""

import statistics

from seealike.webapp.storage.tables import Run
from seealike.webapp.study.site import Site
from seealike.webapp.tasks.base import Json, Record

Measures = dict[str, float]

MEANINGS = {
    "answers": "Answers stored, with any from practice, catch trials and repeats.",
    "median_rt_ms": "Median response time.",
    "interruptions": "Times that the page was reloaded or opened again.",
    "catch_accuracy": "Share of catch trials answered rightly.",
    "repeat_agreement": "Agreement with their own answers on repeated trials, from 0 to 1.",
    "accuracy": "Share of trials answered rightly; with a hierarchy, at its first level.",
    "fast_share": "Share of answers given too fast.",
    "same_answer_share": "Share of answers in screen order, or with the commonest response.",
    "unfocused_share": "Share of trials during which the page lost focus.",
    "mistimed_share": "Share of trials not shown for the planned frames.",
    "automation": "1 if the browser was remotely controlled or its input scripted.",
}


def measure(site: Site, device: Json, record: Record) -> Measures:
    """Those of MEANINGS that apply, and the limit that `fast_share` was taken with."""
    answers, too_fast_ms = list(record.answers.values()), _too_fast_ms(site)
    scripted = device.get("webdriver") or any(answer.get("untrusted") for answer in answers)
    measures: Measures = {
        "too_fast_ms": too_fast_ms,
        "answers": len(answers),
        "interruptions": sum(event["what"] == "resumed" for event in record.events),
        "automation": int(bool(scripted)),
    }
    if times := [answer["rt_ms"] for answer in answers if answer.get("rt_ms") is not None]:
        measures["median_rt_ms"] = statistics.median(times)
        measures["fast_share"] = statistics.fmean(time < too_fast_ms for time in times)
    if answers:
        measures["unfocused_share"] = statistics.fmean(bool(a.get("unfocused")) for a in answers)
        measures |= site.task.measures(site.layout, record)
    return measures


def has_current_measures(site: Site, run: Run) -> bool:
    """Measures are stored when a run finishes, and hold until the study file's limit is edited."""
    return run.measures.get("too_fast_ms") == _too_fast_ms(site)


def _too_fast_ms(site: Site) -> float:
    limit = site.settings.quality.too_fast_ms
    return site.task.too_fast_ms if limit is None else limit
