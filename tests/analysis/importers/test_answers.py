"""What is an answer, and what it means."""

import json

import pytest

from seealike.analysis.importers import Question
from seealike.errors import InputError

PETS = [(f"{name}{n}.png", name) for n in range(4) for name in ("cat", "dog")]
KEY = {"cat": "f", "dog": "j"}
NAMES = {"f": "cat", "j": "dog"}


def sheet(header, *rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def screens(*rows):
    base = {"trial_type": "image-keyboard-response"}
    return json.dumps([base | row | {"trial_index": index} for index, row in enumerate(rows)])


def score(imported):
    table = imported.table
    return len(table), table["truth"].eq(table["response"]).sum(), table["response"].eq("").sum()


def asked(read, content, **options):
    with pytest.raises(Question) as question:
        read(content, **options)
    return question.value.option, question.value.key


@pytest.mark.parametrize(
    ("column", "practice", "main"),
    [
        ("is_practice", "TRUE", "FALSE"),
        ("BlockName", "warm-up", "post_practice"),
        ("list", "PracList", "MainList"),
        ("x", "training", "test"),
    ],
)
def test_practice_is_left_out_wherever_a_column_says_so(read, column, practice, main):
    rows = [(*pet, "cat", practice if place < 2 else main) for place, pet in enumerate(PETS)]
    text = sheet(f"image,truth,response,{column}", *rows)
    assert len(read(text, values={"observer": "ann"}).table) == 6
    assert len(read(text, values={"observer": "ann"}, keep_practice=True).table) == 8


def test_a_train_and_a_group_that_practised_are_not_practice(read):
    rows = [
        (who, group, f"{name}.png", name, name, split)
        for who, group in (("ann", "practice"), ("bob", "control"))
        for name, split in (("train", "train"), ("car", "test"))
    ]
    assert score(read(sheet("subject,arm,image,truth,response,split", *rows))) == (4, 4, 0)


def test_flashes_in_a_plain_sheet_are_not_timeouts(read):
    rows = [(*pet, answer) for pet in PETS for answer in ("", pet[1])]
    assert score(read(sheet("image,truth,response", *rows))) == (8, 8, 0)


def test_a_screen_that_ends_before_anyone_could_answer_is_no_timeout(read):
    flashes = [{"stimulus": name, "time_elapsed": 100 * n} for n, (name, _) in enumerate(PETS)]
    answers = [
        {"stimulus": name, "time_elapsed": 2000 * n, "response": "y", "rt": 500}
        for n, (name, _) in enumerate(PETS[:3], 1)
    ]
    missed = {"stimulus": "dog3.png", "time_elapsed": 9000}
    text = screens({"trial_type": "preload", "time_elapsed": 0}, *flashes, *answers, missed)
    assert score(read(text, values={"truth": "y"})) == (4, 3, 1)


def test_an_answer_may_come_during_the_picture_or_after_it(read):
    rows = []
    for place, (name, truth) in enumerate(PETS):
        early = place % 3 == 0
        rows.append({"stimulus": name, "category": truth, "response": truth if early else None})
        rows.append({"stimulus": "mask.png", "response": None if early else truth})
    assert score(read(screens(*rows))) == (8, 8, 0)


def test_of_two_pictures_before_an_answer_the_user_picks_one(read):
    rows = []
    for place, (name, truth) in enumerate(PETS):
        rows.append({"stimulus": name, "step": "target", "category": truth})
        rows.append({"stimulus": f"scrambled{place}.png", "step": "after", "response": truth})
    assert asked(read, screens(*rows)) == ("picture", "")
    table = read(screens(*rows), picture=1).table
    assert list(zip(table["stimulus"], table["truth"], strict=True)) == PETS


def test_a_rating_of_confidence_is_not_an_answer(read):
    def text(classes):
        rows = [
            (name, classes[truth], step, answer)
            for place, (name, truth) in enumerate(PETS)
            for step, answer in (("what", classes[truth]), ("sure", place % 3 + 1))
        ]
        return sheet("image,truth,task,response", *rows)

    assert score(read(text({"cat": "cat", "dog": "dog"}))) == (8, 8, 0)
    numbered = text({"cat": 1, "dog": 2})
    assert asked(read, numbered) == ("where", "task")
    assert score(read(numbered, where={"task": "what"})) == (8, 8, 0)


def test_many_timeouts_stop_the_import_unless_accepted(read):
    rows = [(*pet, "" if place in (0, 1, 2, 5) else pet[1]) for place, pet in enumerate(PETS)]
    text = sheet("image,truth,response", *rows)
    assert asked(read, text) == ("accept", "timeouts")
    assert score(read(text, accept="timeouts")) == (8, 4, 4)


def test_go_no_go_from_times_alone(read):
    times = [310, "n/a", 320, "n/a", 330, 340, "n/a", "n/a"]
    rows = [(place, *pet, time) for place, (pet, time) in enumerate(zip(PETS, times, strict=True))]
    text = sheet("onset,stim_file,trial_type,response_time", *rows).replace(",", "\t")
    options = {"columns": {"truth": "trial_type"}}
    with pytest.raises(Question, match="no_response"):
        read({"events.tsv": text}, **options)
    table = read({"events.tsv": text}, no_response="dog", **options).table
    assert list(table["response"]) == ["cat", "dog", "cat", "dog", "cat", "cat", "dog", "dog"]
    assert table["rt_ms"].median() == 325


def test_go_no_go_with_the_space_bar(read):
    rows = [
        {"stimulus": name, "category": truth, "task": "go" if truth == "cat" else "nogo"}
        | ({"response": " ", "rt": 400} if truth == "cat" and name != "cat3.png" else {})
        for name, truth in PETS * 2
    ]
    assert asked(read, screens(*rows)) == ("no_response", "")
    assert score(read(screens(*rows), no_response="dog")) == (16, 14, 0)


@pytest.mark.parametrize("no_go", ["None", ""])
def test_go_no_go_by_the_files_own_scores(read, no_go):
    rows = [
        (name, "space" if truth == "cat" else no_go, place, key, int(right))
        for place, (name, truth) in enumerate(PETS)
        for right in [place != 1]
        for key in ["space" if (truth == "cat") == right else "None"]
    ]
    assert score(read(sheet("image,corrAns,trials.thisN,k.keys,k.corr", *rows))) == (8, 7, 0)


def counterbalanced(*extra):
    """Bob's keys are the other way round, and both are always right."""
    rows = []
    for who, keys in (("ann", KEY), ("bob", {"cat": "j", "dog": "f"})):
        for name, truth in PETS:
            more = {
                "correct_response": keys[truth],
                "correct": 1,
                "category": truth,
                "hand": who[0],
            }
            rows.append((who, f"{truth}/{name}", keys[truth], *(more[column] for column in extra)))
    return sheet(",".join(["subject,image,response", *extra]), *rows)


@pytest.mark.parametrize("evidence", ["correct_response", "correct"])
def test_the_files_own_right_answers_overrule_a_renaming(read, images, evidence):
    imported = read(counterbalanced("category", evidence), rename=NAMES)
    assert score(imported) == (16, 16, 0) and "contradict" in str(imported)
    folder = images(*(f"{truth}/{name}" for name, truth in PETS))
    assert set(read(counterbalanced(evidence), images=folder).table["response"]) == {"cat", "dog"}


def test_keys_that_differ_between_people_are_never_pooled(read, tmp_path):
    with pytest.raises(InputError, match="counterbalanced"):
        read(counterbalanced("correct_response"))
    text = counterbalanced("category", "hand")
    assert asked(read, text) == ("rename", "response:f")
    assert asked(read, text, rename=NAMES) == ("accept", "accuracy")
    keys = tmp_path / "keys.csv"
    keys.write_text("hand,key,class\na,f,cat\na,j,dog\nb,F,dog\nb,J,cat\n")
    assert score(read(text, keys=keys)) == (16, 16, 0)
    keys.write_text("observer,key,class\nann,f,cat\nann,j,dog\n")
    with pytest.raises(InputError, match="no row for bob j"):
        read(text, keys=keys)


def test_a_reading_that_the_files_scores_dispute_stops(read):
    rows = [(name, truth, "cat", 1) for name, truth in PETS]
    text = sheet("image,truth,response,correct", *rows)
    assert asked(read, text) == ("accept", "scores")
    merged = sheet(
        "image,truth,response,correct", *((*pet, "cat", int(pet[1] == "cat")) for pet in PETS)
    )
    assert score(read(merged, rename={"cat": "pet", "dog": "pet"})) == (8, 8, 0)


def test_right_answers_follow_from_scores(read):
    rows = [(name, truth, "cat", int(truth == "cat")) for name, truth in PETS]
    rows[-1] = ("dog3.png", "dog", "dog", 1)
    assert score(read(sheet("image,animal,response,hit", *rows))) == (8, 5, 0)
    text = sheet("image,response,hit", *((row[0], *row[2:]) for row in rows))
    assert asked(read, text) == ("columns", "truth")
    assert list(read(text, columns={"scored": "hit"}).table["truth"]) == [pet[1] for pet in PETS]


@pytest.mark.parametrize(
    ("right", "options"),
    [
        ({"cat": "f", "dog": "ArrowLeft"}, {}),
        ({"cat": 70, "dog": 37}, {}),
        ({"cat": "cat", "dog": "dog"}, {"rename": {"70": "cat", "37": "dog"}}),
    ],
)
def test_key_codes_are_keys(read, right, options):
    codes = {"cat": 70, "dog": 37}
    rows = [
        {"stimulus": name, "key_press": codes[truth], "correct_response": right[truth]}
        for name, truth in PETS
    ]
    missed = {"stimulus": "cat0.png", "key_press": -1, "rt": -1, "correct_response": right["cat"]}
    assert score(read(screens(*rows, missed), **options)) == (9, 8, 1)


def test_a_picture_is_never_swapped_for_another(read, images):
    folder = images("dog/1.png", "cat/2.png", "dog/2.png")
    header = "image,truth,response"
    for name in ("cat/1.png", "1.png", "img/cat/1.png"):
        with pytest.raises(InputError, match=r"no picture called .*cat/1\.png"):
            read(sheet(header, (name, "cat", "cat")), images=folder)
    text = sheet(header, ("img/1.png", "dog", "dog"), ("img/2.png", "cat", "dog"))
    assert list(read(text, images=folder).table["stimulus"]) == ["dog/1.png", "cat/2.png"]
    links = [(f"https://example.org/get.php?id={n}", "cat", "cat") for n in (1, 2)]
    assert read(sheet(header, *links)).table["stimulus"].nunique() == 2


def test_blocks_with_keyboards_of_their_own_are_joined_on_request(read):
    rows = [
        (name, KEY[truth], *((place, KEY[truth], 0.5, "", "", "") * 2)[3 * (place > 3) :][:6])
        for place, (name, truth) in enumerate(PETS)
    ]
    text = sheet("image,corrAns,a.thisN,one.keys,one.rt,b.thisN,two.keys,two.rt", *rows)
    with pytest.raises(Question) as question:
        read(text)
    imported = read(text, columns={"response": question.value.choices[-1]})
    assert score(imported) == (8, 8, 0) and set(imported.table["rt_ms"]) == {500}


def test_unlabelled_feedback_and_a_study_phase_are_not_answers(read):
    study = [{"stimulus": name, "category": truth, "phase": "study"} for name, truth in PETS]
    test = [
        {"stimulus": name, "category": truth, "phase": "test", "response": key, "rt": 400}
        for name, truth in PETS
        for key in (truth, " ")
    ]
    assert score(read(screens(*study, *test))) == (8, 8, 0)


def test_a_code_that_never_has_a_time_is_a_timeout(read):
    rows = [(*pet, pet[1], 640) for pet in PETS] + [("cat0.png", "cat", 0, 0)]
    imported = read(sheet("image,truth,response,rt", *rows, ("cat1.png", "cat", "cat", "1.107")))
    assert score(imported) == (10, 9, 1) and imported.table["rt_ms"].max() == 1107


def test_a_column_called_answer_may_be_the_right_one(read):
    text = sheet("image,category,answer,key", *((*pet, pet[1], "cat") for pet in PETS))
    assert asked(read, text) == ("columns", "response")


def test_with_two_classes_scores_tell_the_responses(read):
    text = sheet("image,truth,acc", *((*pet, int(pet[1] == "cat")) for pet in PETS))
    assert set(read(text, columns={"scored": "acc"}).table["response"]) == {"cat"}


def test_a_masked_picture_is_not_a_mask(read):
    rows = []
    for name, truth in PETS:
        rows.append({"stimulus": f"masked_{name}", "task": "masked_image", "category": truth})
        rows.append({"stimulus": "mask1.png", "task": "mask", "response": truth})
    assert list(read(screens(*rows)).table["stimulus"]) == [f"masked_{name}" for name, _ in PETS]
