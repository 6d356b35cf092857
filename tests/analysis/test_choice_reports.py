import numpy as np
import pandas as pd
import pytest

from seealike import tables
from seealike.analysis.agreement import agreement
from seealike.analysis.choices import alignment, pictures
from seealike.analysis.compare import compare
from seealike.analysis.findings import Findings
from seealike.errors import InputError
from seealike.stimuli.sets import read_image_set
from tests.analysis.choice_worlds import World
from tests.image_sets import mean_colour, tinted_set

KEYS = ["observer", "metric", "condition", "group"]


def values(folder):
    results = pd.read_csv(folder / "results.csv", dtype=dict.fromkeys(KEYS, str))
    return results.fillna(dict.fromkeys(KEYS, "")).set_index(KEYS)["value"].sort_index()


@pytest.fixture
def published(data, run, tmp_path):
    """Import a published source, and give the values of a command on it."""

    def analyse(command, source, *options):
        run("import", data / "human/as-published" / source, *options, "--out", tmp_path / "t.csv")
        run(command, tmp_path / "t.csv", "--out", tmp_path / "report")
        return values(tmp_path / "report")

    return analyse


def test_known_values_of_the_edge_pictures(published):
    found = published("compare", "edges").xs(("", ""), level=[2, 3])
    assert found["humans", "error_consistency"] == pytest.approx(0.31844, abs=5e-6)
    assert found["resnet50", "error_consistency"] == pytest.approx(0.03626, abs=5e-6)
    assert found["humans", "accuracy"] == pytest.approx(0.87125)
    assert found["resnet50", "accuracy"] == pytest.approx(0.1375)
    assert found["resnet50", "confusion_r"] == pytest.approx(0.0629, abs=5e-5)


def test_known_values_of_the_animals(published, data):
    options = ["--observers", "people,serre2007", "--models", "serre2007", "--share-of", "animal"]
    found = published("compare", "animalness.csv", "--images", data / "animals", *options)
    groups = ["head", "close", "medium", "far"]
    item_r, d_prime = found["serre2007", "item_r", ""], found["humans", "d_prime", ""]
    assert list(item_r[groups]) == pytest.approx([0.706, 0.843, 0.713, 0.600], abs=5e-4)
    assert list(d_prime[groups]) == pytest.approx([1.933, 2.039, 1.800, 1.340], abs=5e-4)
    assert found["humans", "accuracy", "", ""] == pytest.approx(0.7961, abs=1e-4)


def test_known_values_of_the_rotations(published):
    found = published("agreement", "rotation")["humans", "accuracy"].xs("", level=1)
    expected = [0.8906, 0.8414, 0.8023, 0.8461]
    assert list(found[["0", "90", "180", "270"]]) == pytest.approx(expected, abs=5e-5)


def flashed_study():
    table = World(2, 40, 5).study(0).query("kind == 'human'").reset_index(drop=True)
    row = np.arange(len(table))
    late = row % 10 == 0
    exposure = np.where(row % 4 < 2, 17.0, 50.0)
    return table.replace({"class0": "=1+1", "class1": "<b>NA"}).assign(
        flags=np.select(
            [late, row == 1, row == 2], ["resized mistimed", "unfocused", "resized"], ""
        ),
        rt_ms=400.0 + row,
        refresh_hz=60.0,
        dropped_frames=late * 1,
        image_requested_ms=exposure,
        image_planned_ms=exposure,
        image_ms=exposure + 17 * late,
    )


def test_agreement_leaves_out_spoiled_trials_and_reports_timing(run, tmp_path):
    table = flashed_study()
    tables.write(table, tmp_path / "choices.csv")
    run("agreement", tmp_path / "choices.csv", "--threshold", 0.8, "--out", tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text()
    assert "Of 200 trials, the analysis left out 21 (20 mistimed" in page
    assert "<b>NA" not in page

    kept = table[table["flags"].isin(["", "resized"])]
    found = values(tmp_path / "out")["humans"].xs(("", ""), level=[1, 2])
    recalls = kept["truth"].eq(kept["response"]).groupby(kept["truth"]).mean()
    assert found["accuracy"] == pytest.approx(recalls.mean())
    assert found["rt_ms"] == kept["rt_ms"].median()

    sheets = pd.read_excel(tmp_path / "out/agreement.xlsx", sheet_name=None)
    timing = sheets["timing"].set_index("requested_ms")
    assert timing.loc[17, ["trials", "mistimed", "median_ms", "longest_ms"]].tolist() == [
        100,
        10,
        17,
        34,
    ]
    assert set(sheets["exposures"]["exposure_ms"]) == {17, 50}
    assert set(sheets["agreement"]["truth"]) == {"=1+1", "<b>NA"}
    assert sheets["agreement"].query("passes_threshold")["modal_share"].min() == 0.8
    assert list(sheets["observers"]["mistimed"]) == [4] * 5


def test_flagged_trials_can_be_kept_and_cannot_all_vanish():
    table = tables.check(flashed_study())
    assert "gave 200 answers" in agreement(table, keep_flagged=True).summary_text
    with pytest.raises(InputError, match="`keep_flagged=True`"):
        agreement(table.assign(flags="mistimed"))


def test_whatever_does_not_match_is_named():
    table = (
        World(3, 12, 2)
        .study(0)
        .assign(group=lambda rows: rows["kind"].map({"human": "g", "model": ""}))
    )
    near = table["observer"].eq("near")
    table.loc[near & table["stimulus"].eq("i0"), ["stimulus", "truth"]] = ["other", "tiger"]
    table.loc[near & table["stimulus"].eq("i1"), "response"] = "unsure"
    findings = Findings()
    rows, notes, named = alignment.matched(table, findings), findings.notes, findings.tables
    assert set(named["mismatches"]["observer"]) == {"near"}
    assert set(named["mismatches"]["name"]) == {"other", "i0", "tiger", "unsure"}
    assert len(notes) == 4
    assert len(rows) == len(table) - 1
    assert set(rows["group"]) == {"g"}


def test_stimuli_are_found_by_the_end_of_their_path_unless_that_is_ambiguous():
    names = ["cat/1.jpg", "dog/1.jpg", "dog/Rex.jpg"]
    images = pd.DataFrame({"stimulus": names, "path": names})
    wanted = ["1.jpg", "rex.jpg", "img\\cat\\1.jpg", "cat/Rex.jpg"]
    assert pictures.locate(wanted, images) == {"rex.jpg": names[2], "img\\cat\\1.jpg": names[0]}


@pytest.fixture
def viewed(tmp_path):
    """Tinted images, and two people who saw two of the classes as they are and as negatives."""
    folder = tinted_set(tmp_path / "images")
    images = read_image_set(folder).query("truth != 'blue'").drop(columns="path")
    seen = pd.concat(
        images.assign(observer=who, condition=condition, response=images["truth"])
        for who in "pq"
        for condition in ("", "inv")
    ).reset_index(drop=True)
    seen.loc[::7, "response"] = "red"
    return folder, tables.check(seen)


def test_models_see_what_people_saw(viewed, tmp_path):
    folder, people = viewed
    lost = people.head(1).assign(stimulus="red/lost.png", truth="red")
    report = compare(
        pd.concat([people, lost]),
        images=folder,
        models=[mean_colour],
        folds=3,
        meanings={"inv": "negative"},
    )
    page = report.write(tmp_path / "out").read_text()
    accuracy = values(tmp_path / "out")["mean_colour", "accuracy"].xs("", level=1)
    assert (accuracy["original"], accuracy["inv"]) == (1, 0)
    assert set(tables.read(tmp_path / "out/model_choices.csv")["response"]) == {"red", "green"}
    assert "had no file: red/lost.png" in page
    assert "People do better than mean_colour" in page
    assert "data:image/jpeg" in page


def test_a_preparation_applies_to_training_and_a_matrix_needs_no_images_named(viewed):
    folder, people = viewed
    matrix = people.query("condition == ''").assign(stimulus="")
    report = compare(matrix, images=folder, models=[mean_colour], condition="negative", folds=3)
    assert len(report.tables["model_choices"]) == 24
    assert report.results.get("mean_colour", "accuracy").value == 1


def test_compare_says_what_it_needs(viewed):
    folder, people = viewed
    model = people.query("observer == 'p'").assign(observer="gist", kind="model")
    for table, options, message in [
        (people, {}, "no models"),
        (people, {"models": "gist"}, "`images`"),
        (people, {"models": "gist", "images": folder}, "unknown: inv"),
        (
            people,
            {"models": "gist", "images": folder / "blue", "condition": "grey+x"},
            "no condition",
        ),
        (
            people.assign(stimulus="x" + people["stimulus"] + "x"),
            {"models": "gist", "images": folder},
            "None of",
        ),
        (pd.concat([people, model]), {"models": "gist", "images": folder}, "already has"),
    ]:
        with pytest.raises(InputError, match=message):
            compare(table, **options)
