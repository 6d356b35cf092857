import pandas as pd
import pytest

from seealike.models.features.cache import duplicate_groups
from seealike.stimuli.decoding import decode
from seealike.stimuli.drawings import draw_collection, draw_scenes
from seealike.stimuli.drawings.collection import KINDS
from seealike.stimuli.sets import find_images, read_image_set


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawings")
    return folder, draw_collection(folder, 3, examples=10, objects=len(KINDS), negatives=10)


def test_every_kind_is_drawn_whole_and_no_two_alike(drawn):
    folder, likeness = drawn
    names = list(find_images(folder / "objects"))
    assert len({name.split("-")[0] for name in names}) == len(KINDS) > 20
    assert likeness.groupby("target")["stimulus"].agg(list).to_dict() == {
        "butterfly": names,
        "teddy": names,
    }
    pictures = [decode(path) for path in find_images(folder).values()]
    assert len(pictures) == 30 + len(KINDS)
    assert min(min(each[[0, -1]].min(), each[:, [0, -1]].min()) for each in pictures) > 220
    assert len(set(duplicate_groups(pictures))) == len(pictures)


def test_likeness_follows_what_was_drawn(drawn):
    likeness = drawn[1].assign(kind=drawn[1]["stimulus"].str.split("-").str[0])
    value = likeness.set_index(["target", "kind"])["likeness"]
    assert value.between(0, 1).all()
    assert value["teddy", "monkey"] > value["teddy", "coconut"] > value["teddy", "key"]
    assert value["butterfly", "bow"] > value["butterfly", "fish"] > value["butterfly", "sheep"]


def test_the_seed_alone_decides_the_pictures(tmp_path):
    def draw(name, seed):
        table = draw_collection(tmp_path / name, seed, examples=1, objects=3, negatives=1)
        return table, [path.read_bytes() for path in find_images(tmp_path / name).values()]

    first, again, other = draw("a", 1), draw("b", 1), draw("c", 2)
    pd.testing.assert_frame_equal(first[0], again[0])
    assert first[1] == again[1]
    assert not set(first[1]) & set(other[1])


def test_scenes_are_an_image_set_in_which_near_is_easier(tmp_path):
    ease = draw_scenes(tmp_path, 0, per_class=6)
    images = read_image_set(tmp_path).merge(ease, validate="1:1")
    assert images.value_counts(["truth", "group"]).tolist() == [3] * 4
    assert decode(images["path"][0]).shape == (256, 256, 3)
    assert images["ease"].between(0, 1).all()
    assert images.groupby("group")["ease"].mean().idxmax() == "near"
