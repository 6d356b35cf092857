"""What participants read and type."""

import json

import pytest

from tests.browser.participant import taking_part
from tests.webapp.categories.studies import FLASH, write_study

CLASSES = {
    "Plants": ["Carrot", "Cactus", "Leaf", "Tomato"],
    "Animals": ["Elephant", "Anteater", "Ant", "Sea lion", "Lion", "Butterfly", "Mouse", "猫科"],
    "Clothes": ["Pants", "T-shirt", "Shirt", "Glasses", "Men's shoe"],
    "Things": ["Glass", "Bush", "Bus", "Knife", "Hot-dog", "Café", "Bench"],
    "Others": ["Person sitting", "Child"],
}
CHOSEN = {
    **{"ants": "Ant", "ant": "Ant", "ante": "Anteater", "lions": "Lion", "sea lions": "Sea lion"},
    **{"tshirt": "T-shirt", "t shirts": "T-shirt", "shirts": "Shirt", "hotdogs": "Hot-dog"},
    **{"butterflies": "Butterfly", "fly": "Butterfly", "mice": "Mouse", "leaves": "Leaf"},
    **{"knives": "Knife", "tomatoes": "Tomato", "benches": "Bench", "buses": "Bus", "bus": "Bus"},
    **{"glass": "Glass", "glasses": "Glasses", "CAFE": "Café", "mens shoe": "Men's shoe"},
    **{"科": "猫科", "plants car": "Carrot", "lion sea": "Sea lion"},
    **{"people": "Person sitting", "children": "Child"},
    **{"plants": None, "zebra": None, " - ": None},
}


@pytest.fixture(scope="module")
def person(browser, tmp_path_factory):
    with taking_part(browser, write_study(tmp_path_factory.mktemp("words"), FLASH)) as person:
        person.page.goto(person.address)
        yield person


def test_search_finds_what_was_meant(person):
    choices = [
        {"label": label, "places": [[heading]]}
        for heading, labels in CLASSES.items()
        for label in labels
    ]
    found = person.page.evaluate(
        """async (sent) => {
            const [choices, queries] = JSON.parse(sent);
            const { entriesOf, find } = await import("./static/tasks/categories/search.js");
            return queries.map((query) => find(entriesOf(choices), query));
        }""",
        json.dumps([choices, list(CHOSEN)]),
    )
    found = dict(zip(CHOSEN, found, strict=True))
    assert {query: (each["best"] or {}).get("label") for query, each in found.items()} == CHOSEN
    listed = {query: [entry["label"] for entry in each["matches"]] for query, each in found.items()}
    assert listed["ants"] == ["Ant", "Pants"]
    assert listed["lions"] == ["Lion", "Sea lion"]
    assert listed["plants"] == CLASSES["Plants"]


@pytest.mark.parametrize(
    ("language", "forms", "expected"),
    [
        ("en-GB", "sp", "psppp"),
        ("fr", "sp", "ssppp"),
        ("ru", "ofm", "mofmo"),
        ("ar", "zotfmx", "zotfm"),
    ],
)
def test_plurals_follow_the_language(person, language, forms, expected):
    chosen = person.page.evaluate(
        """async ([forms, language]) => {
            const { pluralForm } = await import("./static/texts.js");
            return [0, 1, 2, 5, 21].map((count) => pluralForm(count, [...forms], language));
        }""",
        [forms, language],
    )
    assert "".join(chosen) == expected
