import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from seealike.analysis.statistics import detection
from seealike.errors import InputError


def sample(seed, targets=40, others=120, apart=1.5):
    truth = np.arange(targets + others) < targets
    return truth, np.random.default_rng(seed).normal(apart * truth)


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_area_and_curve_match_scikit_learn_with_ties(decimals):
    truth, scores = sample(decimals)
    scores = scores.round(decimals)
    curve = detection.roc(truth, scores)
    area = np.trapezoid(curve["hit_rate"], curve["false_positive_rate"])
    assert [detection.auc(truth, scores), area] == pytest.approx([roc_auc_score(truth, scores)] * 2)
    assert curve["hit_rate"].between(curve["low"], curve["high"]).all()


@pytest.mark.parametrize(
    ("targets", "others", "accuracy"),
    [
        ([3, 4], [1, 2], 1),
        ([1, 2], [3, 4], 0),
        ([1, 1], [1] * 5, 0.5),
        ([2, 5, 6, 7], [0, 1, 3, 8], 0.75),
        ([1, 9, 9, 9], [0] * 9 + [5], 0.9),
    ],
)
def test_equal_error_accuracy_by_hand(targets, others, accuracy):
    truth = [True] * len(targets) + [False] * len(others)
    assert detection.eer_accuracy(truth, targets + others) == pytest.approx(accuracy)


def test_intervals_cover_the_true_values(monkeypatch):
    monkeypatch.setattr(detection, "DRAWS", 60)
    true = np.array([norm.cdf(3 / 2), norm.cdf(3 / np.sqrt(2))])
    tables = [detection.summary(*sample(seed, 15, 40, apart=3)) for seed in range(60)]
    covered = np.mean([(each["low"] <= true) & (true <= each["high"]) for each in tables], axis=0)
    assert covered.min() >= 0.9


def test_a_clean_split_of_few_pictures_is_not_certain():
    table = detection.summary(*sample(0, 5, 5, apart=50))
    assert (table["value"] == 1).all()
    assert (table["low"] < 0.8).all()


def test_copies_do_not_narrow_the_interval():
    truth, scores = sample(1)
    copies = np.repeat(np.arange(len(truth)), 5)
    once = detection.summary(truth, scores)[["low", "high"]]
    repeated = detection.summary(truth[copies], scores[copies], copies)[["low", "high"]]
    np.testing.assert_allclose(repeated, once)


def test_threshold_accepts_no_more_than_its_share():
    assert (np.arange(100) > detection.threshold_at(np.arange(100), 0.2)).sum() == 20
    assert detection.threshold_at([1, 1, 1, 0, 0], 0.2) == 1


@pytest.mark.parametrize(
    ("truth", "scores"), [([1, 1], [0, 1]), ([0, 1], [0, np.nan]), ([0, 1], [0])]
)
def test_what_cannot_be_measured_is_refused(truth, scores):
    with pytest.raises(InputError, match="Detection needs"):
        detection.auc(truth, scores)
