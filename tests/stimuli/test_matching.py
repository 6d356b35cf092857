import random
import unicodedata

import pytest

from seealike.errors import InputError
from seealike.stimuli.matching import match

FILES = ["cat/1.png", "cat/2.png", "dog/1.png", "dog/rex.v2.jpg", "3.png", "é/a b.png"]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("C:\\study\\Cat\\1.PNG", "cat/1.png"),
        ("./2.png", "cat/2.png"),
        ("rex.v2", "dog/rex.v2.jpg"),
        ("stimuli/dog/1", "dog/1.png"),
        ("stimuli/3.png", "3.png"),
        ("https://example.org/%C3%A9/a%20b.png?v=2", "é/a b.png"),
        (unicodedata.normalize("NFD", "é/a b.png"), "é/a b.png"),
    ],
)
def test_other_tools_spellings_are_found(name, file):
    assert match([name], FILES).found == {name: file}


@pytest.mark.parametrize("name", ["dog/2.png", "bird/2.png", "cat/3.png", "cat/1.jpg", "rex", ""])
def test_another_picture_never_stands_in(name):
    assert match([name], FILES) == ({}, [name], [])


def test_files_with_names_that_no_table_can_hold_are_found():
    files = {"mug 1.jpg": " mug 1.jpg", "a/b.jpg": "a\\b.jpg", "café.jpg": "caf\udce9.jpg"}
    assert match(files, files.values()).found == files


def test_doubt_is_named():
    names = ["1.png", "3.png", "inverted/3.png", "photo/cat/2.png", "drawing/cat/2.png", "x.png"]
    matches = match(names, FILES)
    assert matches.found == {"3.png": "3.png"}
    with pytest.raises(InputError, match=r"(?s)no picture called x\.png.*no single.* 1\.png, inv"):
        matches.require("pics")


@pytest.mark.parametrize("seed", range(20))
def test_with_any_files_missing_each_name_gets_its_own_file_or_none(seed):
    rng = random.Random(seed)
    pictures = [f"{folder}{n}.png" for folder in ("a/", "b/", "a/b/", "b/c/") for n in range(4)]
    files = rng.sample(pictures, rng.randint(1, len(pictures)))
    prefix = rng.choice(["", "stimuli/", "https://example.org/x/"])
    found = match([prefix + name for name in pictures], files).found
    assert all(name == prefix + file for name, file in found.items())
    assert prefix or len(found) == len(files)
