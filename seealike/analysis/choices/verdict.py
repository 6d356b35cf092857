"""The plain summary of a comparison: which model sees most like people, and is the lead real?"""

import pandas as pd

from seealike.analysis.choices.figures import estimates_of
from seealike.analysis.choices.sections import overall, ranked, shown, tests_of
from seealike.analysis.report.document import p_text
from seealike.analysis.statistics.choices import Scores
from seealike.analysis.statistics.results import ALPHA, HUMANS, Estimate
from seealike.errors import first_few

LIKENESS = {
    "error_consistency": "error consistency (erring on the same images, beyond chance)",
    "confusion_r": "the correlation of confusions",
    "item_r": "the correlation of answers over images",
    "item_r_within": "the image correlation within classes (where being right earns nothing)",
}
"""The measures of likeness to people, in the order in which they lead a report."""


def on_accuracy(scores: Scores) -> str:
    best, values = _best(scores, "accuracy")
    one = "The most accurate model is" if len(values) > 2 else "The one model is"
    sentence = f"{one} {best}, at {shown('accuracy', values[best])}"
    test = tests_of(scores, "accuracy", best).query("other == @HUMANS")
    if test.empty or test["p_holm"].isna().all():
        return f"{sentence}."
    gap, p = test.iloc[0][["difference", "p_holm"]]
    side = "not reliably different from" if p >= ALPHA else "above" if gap > 0 else "below"
    return f"{sentence}: {side} people ({_p(p)})."


def on_likeness(scores: Scores, metric: str) -> str:
    best, values = _best(scores, metric)
    top, ceiling = values[best], values.pop(HUMANS, None)
    if len(values) == 1:
        sentences = [f"By {LIKENESS[metric]}, {best}'s likeness to people is {top}."]
    else:
        sentences = [f"By {LIKENESS[metric]}, {best} is the most like people, at {top}."]
    if top.low <= 0 <= top.high:
        sentences.append("That cannot be told from no likeness at all.")
    tests = tests_of(scores, metric, best)
    sentences += _on_lead(tests[tests["other"].ne(HUMANS)], values)
    if ceiling is None:
        sentences.append("These data give no human ceiling.")
    else:
        against = tests[tests["other"].eq(HUMANS)]
        short = (against["p_holm"].lt(ALPHA) & against["difference"].lt(0)).any()
        sentences.append(
            f"The human ceiling is {ceiling}" + (", reliably higher." if short else ".")
        )
    return " ".join(sentences)


def _on_lead(tests: pd.DataFrame, values: dict[str, Estimate]) -> list[str]:
    if tests.empty:
        return []
    other, gap, low, high, p = tests.iloc[0][["other", "difference", "low", "high", "p_holm"]]
    tied = tests["other"][~tests["p_holm"].lt(ALPHA)]
    lead = f"Its lead over {other} ({Estimate(values[other].value)})"
    real = "is real" if p < ALPHA else "could be chance"
    sentences = [f"{lead} {real}: {Estimate(gap, low, high)}, {_p(p)}."]
    if len(tests) > 1:
        beaten = f"{len(tests) - len(tied)} of the" if len(tied) else "all"
        rest = f", but not of {first_few(tied)}" if len(tied) else ""
        sentences.append(
            f"It is reliably ahead of {beaten} {len(tests)} other models{rest}."
            if len(tied) < len(tests)
            else f"It is not reliably ahead of any of the {len(tests)} other models."
        )
    return sentences


def _best(scores: Scores, metric: str) -> tuple[str, dict[str, Estimate]]:
    rows = overall(scores.results[scores.results["metric"].eq(metric)]).dropna(subset="value")
    return next(name for name in ranked(rows, metric) if name != HUMANS), estimates_of(rows)


def _p(corrected: float) -> str:
    text = p_text(corrected)
    return f"corrected p {text}" if text[0] in "<u" else f"corrected p = {text}"
