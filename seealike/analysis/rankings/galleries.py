"""The objects on which people and models agree and differ: the paper's figures 6 and 7."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from seealike.analysis.rankings.panel import Panel
from seealike.analysis.report.document import Report
from seealike.analysis.statistics.rank_data import Integers
from seealike.analysis.statistics.results import Floats

_ROW = 8


def add_galleries(
    report: Report,
    panel: Panel,
    ranks: Mapping[str, Integers],
    scores: Mapping[str, Floats],
    examples: Mapping[str, Sequence[Path]],
    featured: str,
) -> None:
    """`ranks` lists the best model first."""
    objects = {name: _by_object(panel, name, own, scores.get(name)) for name, own in ranks.items()}
    report.table("objects_by_model", pd.concat(objects.values(), ignore_index=True))
    report.section("Where they agree and differ")
    report.text(
        "Each object is labelled with people's mean rank and the model's (the paper's figures 6 "
        "and 7). objects_by_model.csv has all objects and models."
        + ("" if panel.pictures else " Give --images to see the pictures.")
    )
    variants = sorted(name for name in ranks if name.startswith("boost_"))
    middle = (panel.top_rank + 1) / 2
    for target in panel.targets:
        report.heading(target)
        if own_examples := examples.get(target):
            some = own_examples[:: max(len(own_examples) // _ROW, 1)][:_ROW]
            report.gallery(f"Examples of {target}.", [(path, path.name) for path in some])
        for name in dict.fromkeys([featured, next(iter(ranks)), *variants]):
            own = objects[name][objects[name]["target"] == target]
            own = own.sort_values(["model_rank", "score", "people_rank"], ascending=False)
            most, least = (own[own["likeness"] == end] for end in ("most", "least"))
            rows = {
                f"Most like {target} for both people and {name}.": most[
                    most["model_rank"] > panel.top_rank - 0.5
                ]
            }
            if name not in variants or name == featured:
                rows |= {
                    f"Least like {target} for both people and {name}.": least[
                        least["model_rank"] < 1.5
                    ][::-1],
                    f"Most like {target} for people, but ranked low by {name}.": most[
                        most["model_rank"] < middle
                    ][::-1],
                    f"Least like {target} for people, but ranked high by {name}.": least[
                        least["model_rank"] > middle
                    ],
                }
            for caption, found in rows.items():
                cards = found.head(_ROW)[["stimulus", "people_rank", "model_rank"]].to_numpy()
                report.gallery(
                    caption + (f" The clearest {_ROW} of {len(found):,}." * (len(found) > _ROW)),
                    [
                        (
                            panel.pictures.get(stimulus),
                            f"people {theirs:.1f}\nmodel {its:.3g}\n{stimulus}",
                        )
                        for stimulus, theirs, its in cards
                    ],
                )


def _by_object(panel: Panel, name: str, ranks: Integers, scores: Floats | None) -> pd.DataFrame:
    given = ranks[panel.people.trial]
    counts = panel.people.object_totals(given > 0)
    return (
        pd.DataFrame({"observer": name}, panel.objects.index)
        .join(panel.people.objects)
        .assign(
            likeness=panel.objects["likeness"],
            people_rank=panel.objects["mean_rank"],
            model_rank=panel.people.object_totals(given) / np.where(counts > 0, counts, np.nan),
            score=np.nan if scores is None else scores,
        )
    )
