"""The objects on which people and models agree and differ: the paper's figures 6 and 7."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from seealike.analysis.rankings.raters import Raters
from seealike.analysis.report.document import Report
from seealike.errors import option

_ROW = 8


def add(
    report: Report,
    raters: Raters,
    models: Sequence[str],
    examples: Mapping[str, Sequence[Path]],
    featured: str,
) -> None:
    """`models` lists the best first."""
    objects = report.tables["objects_by_model"]
    objects = objects.sort_values(["model_rank", "score", "people_rank"], ascending=False)
    report.section("Where they agree and differ")
    report.text(
        "Each object is labelled with people's mean rank and the model's (the paper's figures 6 "
        "and 7). objects_by_model.csv has all objects and models."
        + ("" if raters.pictures else f" Give {option('images')} to see the pictures.")
    )
    variants = sorted(name for name in models if name.startswith("boost_"))
    for target in raters.targets:
        report.heading(target)
        if own_examples := examples.get(target):
            spread = own_examples[:: max(len(own_examples) // _ROW, 1)][:_ROW]
            report.gallery(f"Examples of {target}.", [(path, path.name) for path in spread])
        for name in dict.fromkeys([featured, models[0], *variants]):
            own = objects[objects["observer"].eq(name) & objects["target"].eq(target)]
            rows = list(_rows(own, target, report.label(name), raters.top_rank).items())
            for caption, found in rows if name in (featured, models[0]) else rows[:1]:
                shown = found.head(_ROW)[["stimulus", "people_rank", "model_rank"]].to_numpy()
                part = f" The clearest {_ROW} of {len(found):,}." if len(found) > _ROW else ""
                cards = [
                    (raters.pictures.get(each), f"people {theirs:.1f}\nmodel {its:.3g}\n{each}")
                    for each, theirs, its in shown
                ]
                report.gallery(caption + part, cards)


def _rows(objects: pd.DataFrame, target: str, model: str, top: int) -> dict[str, pd.DataFrame]:
    """The objects of each gallery by its caption, the clearest first."""
    most, least = (objects[objects["likeness"] == end] for end in ("most", "least"))
    middle, for_people = (top + 1) / 2, f"like {target} for people, but ranked"
    for_both = f"like {target} for both people and {model}."
    return {
        f"Most {for_both}": most[most["model_rank"] > top - 0.5],
        f"Least {for_both}": least[least["model_rank"] < 1.5][::-1],
        f"Most {for_people} low by {model}.": most[most["model_rank"] < middle][::-1],
        f"Least {for_people} high by {model}.": least[least["model_rank"] > middle],
    }
