import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from seealike.analysis import plans
from seealike.analysis.protocols import Folds, Halves, PerClass, Whole
from seealike.errors import InputError
from seealike.stimuli.sets import read_image_set
from tests.image_sets import blotches, tinted_set


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """20 a class, of which `NN-copy` repeats the picture `NN`."""
    folder = tinted_set(tmp_path_factory.mktemp("set"), per_class=16)
    for path in sorted(folder.glob("*/0[0-3].png")):
        Image.open(path).resize((60, 60)).save(path.with_name(f"{path.stem}-copy.jpg"), quality=90)
    return read_image_set(folder)


def pictures(views):
    return {(view.path.parent.name, view.path.stem[:2]) for view in views}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "protocol", [Folds(2), Folds(3), Folds(), Halves(3), PerClass(1, 2), PerClass(12, 3, test=2)]
)
def test_nothing_is_fitted_on_a_tested_picture(images, protocol, seed):
    tests = pd.concat([images, images.assign(condition="rotate90")])
    plan = plans.plan(images, tests, protocol, seed)
    for fit in plan.fits:
        met = [plan.views[row] for row in fit.train] + plan.samples[fit.vocabulary]
        assert not pictures(met) & pictures(plan.views[row] for row in fit.test)
    for split in set(plan.splits):
        own = [index for index, number in enumerate(plan.splits) if number == split]
        trained = pictures(plan.views[row] for row in plan.fits[own[0]].train)
        answered = np.concatenate([plan.tested[index] for index in own])
        untrained = [view for view in plan.views[:60] if not pictures([view]) & trained]
        if not getattr(protocol, "test", None):
            assert len(set(answered)) == len(answered) == 2 * len(untrained)
    assert len(plan.duplicates) == 12


def test_folds_answer_every_image_once_and_are_even(images):
    plan = plans.plan(images, images, Folds(5))
    assert sorted(np.concatenate(plan.tested)) == list(range(60))
    assert [images["truth"][rows].value_counts().tolist() for rows in plan.tested] == [[4] * 3] * 5


def test_training_sets_have_the_size_asked_for_and_differ(images):
    plan = plans.plan(images, images, PerClass(5, repeats=4))
    assert all(np.bincount(fit.classes).tolist() == [5] * 3 for fit in plan.fits)
    assert len({tuple(fit.train) for fit in plan.fits}) == 4


def test_protocols_share_their_vocabularies(images):
    assert (
        plans.plan(images, images, Folds()).samples == plans.plan(images, images, Halves()).samples
    )


def test_a_variant_is_held_out_with_its_source(images, tmp_path):
    drawings = read_image_set(tinted_set(tmp_path, per_class=1, first_seed=500))
    (fit,) = plans.plan(images, drawings, Whole()).fits
    assert len(fit.train) == 60
    drawings["source"] = images["path"][[10, 30, 50]].to_numpy()
    (fit,) = plans.plan(images, drawings, Whole()).fits
    assert set(range(60)) - set(fit.train) == {10, 30, 50}


def test_a_separate_vocabulary_loses_its_tested_pictures(images, tmp_path):
    shutil.copy(images["path"][0], tmp_path / "tested.jpg")
    with pytest.raises(InputError, match="all tested"):
        plans.plan(images, images, Folds(), vocabulary=tmp_path)
    Image.fromarray(blotches(999)).save(tmp_path / "other.png")
    (sample,) = plans.plan(images, images, Folds(), vocabulary=tmp_path).samples
    assert [view.path.name for view in sample] == ["other.png"]


def test_a_class_of_lookalikes_is_still_split_and_says_so(tmp_path):
    for seed, name in enumerate("ab"):
        (tmp_path / name).mkdir()
        for index in range(8):
            Image.fromarray(blotches(seed) + index).save(tmp_path / name / f"{index}.png")
    images = read_image_set(tmp_path)
    plan = plans.plan(images, images, Folds(4))
    assert len(plan.fits) == 4
    assert "8 of the images of a are nearly identical" in " ".join(plan.notes)


@pytest.mark.parametrize(
    ("rows", "protocol", "message"),
    [
        (slice(20), Folds(), "at least two classes"),
        (slice(22), Folds(), "Too few different pictures of green"),
        (slice(45), PerClass(5), "needs 6 images in each: red has 5"),
        (slice(60), Whole(), "none is left"),
    ],
)
def test_impossible_designs_are_refused(images, rows, protocol, message):
    with pytest.raises(InputError, match=message):
        plans.plan(images[rows], images[rows], protocol)


@pytest.mark.parametrize("protocol", [Folds(3), Halves(3), PerClass(4, 3)])
def test_views_of_one_object_stay_on_one_side(tmp_path, protocol):
    listed = read_image_set(tinted_set(tmp_path))[["stimulus", "truth"]]
    listed["object"] = [f"thing{row // 3}" if row < 30 else "" for row in range(36)]
    listed.to_csv(tmp_path / "list.csv", index=False)
    images = read_image_set(tmp_path / "list.csv")
    plan = plans.plan(images, images, protocol)
    for fit, tested in zip(plan.fits, plan.tested, strict=True):
        assert set(images["object"][fit.train]) & set(images["object"][tested]) <= {""}
    assert plan.duplicates == []


def test_a_mirror_image_is_held_out_with_its_original(tmp_path):
    tinted_set(tmp_path, per_class=3)
    Image.fromarray(np.array(Image.open(tmp_path / "red/00.png"))[:, ::-1]).save(
        tmp_path / "red/m.jpg"
    )
    images = read_image_set(tmp_path)
    assert plans.plan(images, images, Folds(2)).duplicates == [["red/00.png", "red/m.jpg"]]


def test_a_separate_vocabulary_is_changed_as_the_training_images_are(images, tmp_path):
    Image.fromarray(blotches(999)).save(tmp_path / "other.png")
    grey = images.assign(transform="grey")
    (sample,) = plans.plan(grey, grey, Folds(), vocabulary=tmp_path).samples
    assert [view.condition for view in sample] == ["grey"]
