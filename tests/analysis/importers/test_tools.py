import pytest

from seealike.analysis.importers import import_files
from tests.analysis.importers import logs


def answers(table):
    table = table.fillna({"rt_ms": -1})[["observer", "stimulus", "truth", "response", "rt_ms"]]
    return [[row[1:] for row in rows.itertuples(False)] for _, rows in table.groupby("observer")]


@pytest.mark.parametrize("tool", logs.WRITERS, ids=lambda tool: tool.__name__)
@pytest.mark.parametrize("design", range(3))
def test_a_random_experiment_comes_back_from_each_tools_log(tmp_path, tool, design):
    study = logs.experiment([design, logs.WRITERS.index(tool)])
    tool(study, tmp_path)
    assert answers(import_files(tmp_path).table) == study.answers()
