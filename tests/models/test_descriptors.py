"""What holds for every built-in model."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from seealike import models
from seealike.errors import InputError
from seealike.models.descriptors.base import LearnedDescriptor, fit_together, transform_together
from seealike.models.descriptors.picture import Picture
from tests.models.pictures import scene

PAPER = {
    "siagian_itti": 714, "hmax": 4096, "dense_sift": 300, "dense_sift_pyr": 6300,
    "geo_color": 3920, "geo_map": 256, "geo_texton": 2560, "gist": 512, "gist_padding": 512,
    "hog": 300, "hog_pyr": 6300, "lbp": 59, "lbp_pyr": 1239, "lbphf": 38, "lbphf_pyr": 798,
    "line_hist": 230, "sparse_sift": 2000, "ssim": 300, "ssim_pyr": 6300, "texton": 512,
    "texton_pyr": 10752, "tiny_image": 3072, "shog": 500,
}  # fmt: skip
TRAINING = [scene(colour=seed % 2, seed=seed) for seed in range(3)]
UNSEEN = [scene(seed=10), scene(colour=True, seed=11)]


@pytest.fixture(scope="module")
def fitted():
    every = [models.get(name) for name in models.NAMES]
    fit_together(every, TRAINING)
    return every


@pytest.fixture(scope="module")
def features(fitted):
    return dict(zip(models.NAMES, transform_together(fitted, UNSEEN), strict=True))


def test_features_have_the_papers_dimensions_and_tell_images_apart(features):
    assert {name: table.shape[1] for name, table in features.items()} == PAPER
    assert [name for name, table in features.items() if np.allclose(*table)] == []


def test_a_plain_model_is_the_first_level_of_its_pyramid(features):
    for name in (name for name in PAPER if name.endswith("_pyr")):
        plain = features[name.removesuffix("_pyr")]
        np.testing.assert_allclose(plain, features[name][:, : plain.shape[1]], atol=1e-7)


def test_sharing_work_changes_nothing(fitted, features):
    for model in fitted:
        alone = model.describe(Picture(UNSEEN[1]))
        np.testing.assert_allclose(alone, features[model.name][1], atol=1e-5, err_msg=model.name)


@pytest.mark.parametrize(
    "shape",
    [(1, 1), (1, 1, 3), (2, 2), (3, 3), (5, 7, 3), (1, 900), (900, 2, 3), (19, 28), (25, 25, 3),
     (30, 700), (86, 85), (1500, 1100, 3)],
    ids=str,
)  # fmt: skip
def test_any_size_gives_features_that_the_kernel_accepts(fitted, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for model, table in zip(fitted, transform_together(fitted, [noise]), strict=True):
        assert np.isfinite(table).all(), model.name
        assert model.kernel in ("rbf", "linear") or table.min() >= 0, model.name


@pytest.mark.parametrize("level", [0, 77, 255])
def test_blank_images_have_no_structure(fitted, level):
    picture = Picture(np.full((100, 700), level, np.uint8))
    found = {model.name: model.describe(picture) for model in fitted}
    assert all(np.isfinite(vector).all() for vector in found.values())
    for name in ["gist", "gist_padding", "sparse_sift", "shog", "ssim"]:
        assert not found[name].any(), name
    for name in ["hog", "dense_sift", "lbp"]:
        assert found[name].max() == pytest.approx(1), name
    np.testing.assert_allclose(found["tiny_image"], level / 255, atol=1e-6)


def test_learning_from_nothing_but_a_blank_dot_still_works():
    every = [models.get(name) for name in models.NAMES]
    fit_together(every, [np.zeros((1, 1), np.uint8)])
    assert all(np.isfinite(table).all() for table in transform_together(every, UNSEEN[:1]))


def test_the_form_of_an_image_does_not_matter(fitted, features, tmp_path):
    grey = UNSEEN[0]
    Image.fromarray(grey).save(tmp_path / "grey.png")
    locked = grey.copy()
    locked.flags.writeable = False
    forms = [tmp_path / "grey.png", np.dstack([grey] * 3), np.asfortranarray(grey), locked]
    for model, table in zip(fitted, transform_together(fitted, forms), strict=True):
        assert (table == features[model.name][0]).all(), model.name


@pytest.mark.parametrize("name", ["hog_pyr", "sparse_sift", "shog"])
def test_a_model_learns_the_same_alone_and_otherwise_with_another_seed(features, name):
    assert (models.get(name).fit(TRAINING).transform(UNSEEN) == features[name]).all()
    assert (models.get(name, seed=1).fit(TRAINING).transform(UNSEEN) != features[name]).any()


def test_fitted_models_survive_pickling_and_export(fitted, features):
    copies = pickle.loads(pickle.dumps(fitted))
    copies += [clone(m).load(m.state_) for m in fitted if isinstance(m, LearnedDescriptor)]
    for model, table in zip(copies, transform_together(copies, UNSEEN), strict=True):
        assert (table == features[model.name]).all(), model.name


def test_a_model_works_in_a_scikit_learn_pipeline():
    stripes = [np.repeat(scene(1, 40, seed=seed), 40, axis=0) for seed in range(20)]
    images = [image.T if index % 2 else image for index, image in enumerate(stripes)]
    pipeline = make_pipeline(models.get("lbp"), SVC()).fit(images[:10], [0, 1] * 5)
    assert pipeline.predict(np.array(images[10:])).tolist() == [0, 1] * 5


def test_mistakes_are_named():
    with pytest.raises(InputError, match="Did you mean 'hog_pyr'"):
        models.get("HOG-pyr")
    with pytest.raises(InputError, match="HeterogeneousBoost"):
        models.get("boost_shape")
    with pytest.raises(InputError, match="no setting 'sed'"):
        models.get("hog", sed=1)
    with pytest.raises(NotFittedError, match="call fit"):
        models.get("hog").transform(UNSEEN)
    with pytest.raises(InputError, match="at least one image"):
        models.get("hog").fit([])
    with pytest.raises(InputError, match=r"gone\.png cannot be read"):
        models.get("lbp").transform([UNSEEN[0], "gone.png"])
    for single in ["one.png", *UNSEEN]:
        with pytest.raises(InputError, match="list of images"):
            models.get("lbp").transform(single)


def test_names_expand_in_order_without_repeats():
    assert models.expand("hog, gist,,hog") == ["hog", "gist"]
    assert models.expand(["shog", "all"]) == ["shog", *models.NAMES[:-1]]


def test_the_names_load_no_compiler():
    code = "import sys, seealike.models; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_command_and_the_manual_list_every_model(run, fitted):
    listing = " ".join(run("models").split())
    manual = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
    for model in fitted:
        assert f"{model.name} {model.dimension} {model.kernel}" in listing
        assert all(sentence in listing for sentence in model.departures)
        assert f"`{model.name}`" in manual
    assert listing.count("(approximate)") == 3
    assert "Did you mean 'gist'" in run("models", "gits", fails=True)
