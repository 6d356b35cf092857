import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy import stats

from seealike.analysis.report.document import Report
from seealike.analysis.report.methods import Methods
from seealike.analysis.statistics import results
from seealike.analysis.statistics.results import Estimate
from seealike.errors import InputError
from seealike.models.catalogue import catalogue

HOSTILE = "=<script>alert(1)</script> $\\oops{$ 熊"


def small_report(figure="chart", **options):
    report = Report(HOSTILE, **options)
    report.record(seed=3, settings={"folds": np.int64(10)})
    report.summary(HOSTILE)
    report.section(HOSTILE)
    report.results.add(HOSTILE, "accuracy", Estimate(0.5, 0.4, 0.6, 10), group="far")
    report.results.add("humans", "confusion_r", Estimate.undefined("there are two classes"))
    report.table(f"{figure}_table", pd.DataFrame({HOSTILE: [HOSTILE]}), HOSTILE)
    report.gallery(HOSTILE, [(np.zeros((8, 8), np.uint8), HOSTILE)])
    report.plot(figure, HOSTILE, lambda f: f.subplots().set(title=HOSTILE + "\x01", xscale="log"))
    report.methods.add("Statistics", f"{HOSTILE} [a](b) by Holm's method (Holm, 1979).")
    return report


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_report_is_whole_repeatable_and_keeps_text_as_text(tmp_path):
    page = small_report(simulated=True).write(tmp_path / "a").read_text(encoding="utf-8")
    small_report(simulated=True).write(tmp_path / "b")
    files = contents(tmp_path / "a")
    assert files == contents(tmp_path / "b")

    assert "<script" not in page and "&lt;script&gt;" in page
    assert all(re.match("data:|#", to) for to in re.findall('(?:src|href)="([^"]*)', page))
    assert "there are two classes" in page
    drawn = list(ElementTree.fromstring(files["chart.svg"]).itertext())
    assert HOSTILE in drawn and "Simulated participants" in drawn
    assert not any("mathdefault" in text for text in drawn)
    assert files["results.csv"].decode().splitlines() == [
        "observer,metric,target,condition,group,value,low,high,n",
        f"'{HOSTILE},accuracy,,,far,0.5,0.4,0.6,10",
        "humans,confusion_r,,,,,,,0",
    ]
    methods = MarkdownIt().render(files["methods.md"].decode())
    assert "<script" not in methods and "<a" not in methods and "Holm, S. (1979)" in methods
    run = json.loads(files["run.json"])
    assert (run["seed"], run["settings"]) == (3, {"folds": 10})
    assert run["versions"]["numpy"] == np.__version__


def test_a_new_report_replaces_the_old_one_whole_and_nothing_else(tmp_path):
    (tmp_path / "mine.svg").write_text("mine")
    small_report("old").write(tmp_path)
    before = contents(tmp_path)

    def interrupt(path):
        raise KeyboardInterrupt

    broken = small_report("new")
    broken.attach("more.xlsx", interrupt)
    with pytest.raises(KeyboardInterrupt):
        broken.write(tmp_path)
    assert contents(tmp_path) == before

    report = Report("Next")
    report.record(inputs={"table": tmp_path / "old_table.csv"})
    report.write(tmp_path)
    assert set(before) - set(contents(tmp_path)) == {"old.svg", "undefined.csv"}

    report.table("old_table", pd.DataFrame())
    with pytest.raises(InputError, match="is an input"):
        report.write(tmp_path)
    assert (tmp_path / "old_table.csv").read_bytes() == before["old_table.csv"]


def test_corrections_and_intervals_match_their_definitions():
    p_values = np.array([0.01, np.nan, 0.04, 0.03, 0.005])
    assert results.holm(p_values) == pytest.approx([0.03, np.nan, 0.06, 0.06, 0.02], nan_ok=True)
    tested = ~np.isnan(p_values)
    expected = stats.false_discovery_control(p_values[tested])
    assert results.fdr(p_values)[tested] == pytest.approx(expected)
    share = results.share_estimate(7 / 20, 20)
    wilson = stats.binomtest(7, 20).proportion_ci(method="wilson")
    assert (share.low, share.high) == pytest.approx(tuple(wilson))


def test_methods_list_the_works_that_they_cite_and_every_models_source():
    citations = sorted({each for cited in catalogue()["citation"] for each in cited.split("; ")})
    for citation in citations:
        methods = Methods()
        methods.add("Models", f"A model ({citation}) & others.")
        (reference,) = methods.sections["References"]
        assert reference.startswith(citation.split()[0].rstrip(",")) and "\\" not in str(methods)
