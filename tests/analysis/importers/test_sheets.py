"""Sheets that people lay out themselves: matrices, counts, grids of labels, ranks and pairs."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from seealike.analysis.importers import Question, import_files
from seealike.errors import InputError
from seealike.tables.writing import write_workbook


def totals(imported):
    """How many answers there are, and how many are right."""
    table = imported.table
    return table["weight"].sum(), table["weight"][table["truth"] == table["response"]].sum()


def orders(imported):
    """Each ranking's objects, the best first."""
    table = imported.table.sort_values("rank", ascending=False)
    return list(table.groupby(["observer", "trial"])["stimulus"].agg(" ".join))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",a,b,c,hits,recall\na,8,1,1,8,.8\nb,2,7,3,7,.58\nc,0,1,9,9,.9", (32, 24)),
        (",a,b,c,N,% right\na,8,1,1,10,80\nb,2,7,1,10,70\nc,0,1,9,10,90", (30, 24)),
        (",a,b,c,recall\na,8,1,1,.8\nb,2,7,1,.7\nc,0,1,9,.9\nprecision,.8,.78,.82,", (30, 24)),
        (",a,b,c,other\na,8,1,1,0\nb,2,5,1,2\nc,0,1,8,1", (30, 21)),
        (",a,b,d'\na,.75,.25,1.3\nb,.5,.5,0.9", (2, 1.25)),
        ("8,1,1\n2,7,1\n0,1,9", (30, 24)),
        ("image,truth,M,N\nx.png,M,7,2\ny.png,N,1,4", (14, 11)),
        ("image,truth,a,b,entropy\nx.png,a,7,2,.8\ny.png,b,1,4,.7", (14, 11)),
        ("image,truth,a,b,agreement\nx.png,a,.75,.25,.75\ny.png,b,.75,.25,.75", (2, 1)),
        ("image,truth,a,b,unsure\nx.png,a,7,2,1\ny.png,b,1,9,0\nz.png,b,0,8,2", (30, 24)),
    ],
)
def test_figures_beside_counts_are_not_answers(read, text, expected):
    assert totals(read(text, truth_in="rows")) == pytest.approx(expected)


def test_a_column_that_may_count_answers_is_asked_about(read):
    text = "image,truth,a,b,unsure,slowest\nx.png,a,7,2,1,900\ny.png,b,1,4,0,800"
    with pytest.raises(Question, match="unsure, slowest") as asked:
        read(text)
    assert asked.value.option == "ignore"
    assert totals(read(text, ignore=["Slowest"])) == (15, 11)
    with pytest.raises(InputError, match="no column slow to ignore"):
        read(text, ignore="slow")


def test_a_row_of_a_matrix_can_be_ignored(read):
    text = "true,a,b,c\na,8,1,1\nb,2,7,1\nc,0,1,9\nprecision,80,78,82"
    with pytest.raises(InputError, match="ignore='precision'"):
        read(text)
    assert totals(read(text, ignore=["precision"])) == (30, 24)


def test_scores_of_single_answers_are_not_shares(read):
    text = "trial_index,image,truth,correct\n1,x.png,a,True\n2,y.png,b,False"
    with pytest.raises(Question, match="follows from the scores"):
        read(text)


def test_a_grid_of_labels_has_only_people_as_observers(read):
    text = (
        "image,truth,ann,bob,cy,fullAgree_score,best\n"
        "x.png,1,1,1.0,-1,1,1\ny.png,2,1,,-1,,2\nz.png,3,3,3.0,2,,3"
    )
    found = read(text, ignore=["best"])
    assert found.observers.set_index("observer")["answers"].to_dict() == {
        "ann": 3,
        "bob": 2,
        "cy": 1,
    }
    assert totals(found) == (6, 4)
    assert totals(read("image,truth,ann,bob\nx.png,-1,-1,1\ny.png,1,1,1")) == (4, 3)


@pytest.mark.parametrize(
    "text",
    [
        "2,3,1\n1,3,2",
        "2.0,3.0,1.0\n1.0,3.0,2.0",
        "ann,2,3,1\nbob,1,3,2",
        "101,2,3,1\n102,1,3,2",
        "judge,1,2,3\nann,2,3,1\nbob,1,3,2",
    ],
)
def test_numbers_under_no_names_may_be_ranks_or_objects(read, text):
    with pytest.raises(Question, match="ranks of objects"):
        read(text, best="lowest")
    assert orders(read(text, best="lowest", numbers="ranks")) == ["3 1 2", "1 3 2"]
    assert orders(read(text, best="lowest", numbers="objects")) == ["2 3 1", "1 3 2"]


@pytest.mark.parametrize("header", ["Rank 1,Rank 2,Rank 3", "first,second,third", "1st,2nd,3rd"])
def test_places_are_not_objects(read, header):
    text = f"judge,{header}\nann,2,3,1"
    with pytest.raises(Question, match="ranks of objects"):
        read(text, best="lowest")
    assert orders(read(text, best="lowest", numbers="objects")) == ["2 3 1"]


def test_ranks_with_a_column_for_each_judge(read):
    found = read("image,ann,bob\nx.png,2,1\ny.png,3,3\nz.png,1,2", best="lowest")
    assert orders(found) == ["z.png x.png y.png", "x.png z.png y.png"]


@pytest.mark.parametrize(
    "text",
    [
        "judge,candidate_chosen,candidate_not_chosen\nann,x,y\nbob,z,x",
        "judge,left,right,winner\nann,x,y,x\nbob,x,z,z",
        "judge,left,right,winner\nann,x,y,Left\nbob,x,z,right\ncy,x,y,tie",
        "winner,left,right,judge\nleft,x,y,ann\nright,x,z,bob",
        "judge,image1,image2,preferred\nann,x,y,1\nbob,x,z,2",
        "judge,method_A,method_B,is_A_selected\nann,x,y,1\nbob,x,z,0",
    ],
)
def test_pairs_however_the_winner_is_written(read, text):
    assert orders(read(text)) == ["x y", "z x"]


def test_a_nameless_crowd_is_not_one_judge(read):
    text = "winner,loser\nx,y\ny,x"
    with pytest.raises(Question, match="row_number"):
        read(text)
    assert orders(read(text, columns={"observer": "row_number"})) == ["x y", "y x"]


def test_pairs_with_a_right_answer_are_not_preferences(read):
    with pytest.raises(Question):
        read("subject,left,right,chosen,correct\nann,x,y,x,1")


def test_no_sheet_of_answers_is_passed_over_in_silence(tmp_path):
    path = tmp_path / "book.xlsx"
    answers = pd.DataFrame({"image": ["x.png"], "truth": ["a"], "response": ["a"]})
    write_workbook({"ann": answers, "bob": answers.assign(response="b")}, path)
    with pytest.raises(InputError, match="sheets ann, bob"):
        import_files(path)
    notes, ages = pd.DataFrame({"Notes": ["May"]}), pd.DataFrame({"who": ["ann"], "age": [30]})
    write_workbook({"notes": notes, "trials": answers, "ages": ages}, path)
    assert "only trials was read" in str(import_files(path))


def test_matlab_trials_are_found_among_other_variables(tmp_path):
    def block(name, response):
        return {"id": name, "image": [1, 2, 3], "truth": [1, 1, 2], "response": response}

    others = {"grid": np.ones((20, 20)), "frames": np.arange(50.0)}
    practice = {"image": [4, 5], "truth": [1, 2], "response": [2, 1]}
    people = [block("ann", [1, 1, 2]), block("bob", [1, 2, 2])]
    savemat(tmp_path / "s.mat", others | {"practice": practice, "people": people})
    with pytest.raises(Question, match="observer"):
        import_files(tmp_path / "s.mat")
    found = import_files(tmp_path / "s.mat", columns={"observer": "id"})
    assert list(found.observers["accuracy"]) == pytest.approx([1, 2 / 3])

    savemat(tmp_path / "s.mat", others | {"results": [[1, 1, 1], [2, 1, 2], [3, 2, 2], [4, 2, 2]]})
    named = {"stimulus": "results1", "truth": "results2", "response": "results3"}
    assert totals(import_files(tmp_path / "s.mat", columns=named)) == (4, 3)


def test_a_matlab_trace_in_each_trial_does_not_multiply_the_answers(tmp_path):
    trials = [
        {"image": n, "truth": n, "response": n, "x": np.ones(9), "y": np.ones(9)} for n in (1, 2)
    ]
    savemat(tmp_path / "s.mat", {"trials": trials})
    assert totals(import_files(tmp_path / "s.mat")) == (2, 2)
