import json

import numpy as np
import pandas as pd
import pytest

import seealike
from seealike import tables
from seealike.errors import InputError


def test_a_third_kind_needs_only_its_own_file_and_a_registry_line(monkeypatch, run, tmp_path):
    monkeypatch.setattr(tables, "SCHEMAS", [*tables.SCHEMAS, "tests.analysis.toy_ratings:Ratings"])
    rng = np.random.default_rng(0)
    pleasant, names = rng.normal(size=80), [f"{k}.png" for k in range(80)]

    def ratings(name, signal, kind="human"):
        rating = signal * pleasant + rng.normal(size=80)
        return pd.DataFrame({"observer": name, "kind": kind, "stimulus": names, "rating": rating})

    people = pd.concat([ratings(f"p{k}", 2) for k in range(8)])
    tables.write(pd.concat([people, ratings("blind", 0, "model")]), tmp_path / "t.csv")
    ratings("", 3)[["stimulus", "rating"]].to_csv(tmp_path / "good.csv", index=False)
    good = str(tmp_path / "good.csv")

    said = run("compare", tmp_path / "t.csv", "--models", good, "--out", tmp_path / "report")
    assert said.startswith("good is the most like people") and "8 people rated 80" in said
    verdict = json.loads((tmp_path / "report/verdict.json").read_text())
    assert verdict == {"metric": "same_side", "above_chance": ["good"], "best": ["good"]}
    assert {"verdict.svg", "tests.csv", "methods.md"} <= {
        p.name for p in (tmp_path / "report").iterdir()
    }
    assert len(seealike.agreement(people).tables["agreement"]) == 80
    assert (
        seealike.compare(tmp_path / "t.csv", midpoint=-99).results.get("blind", "same_side").value
        == 1
    )
    with pytest.raises(InputError, match="rating is empty"):
        tables.check(people.assign(rating=""))
