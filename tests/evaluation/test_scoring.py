import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from sklearn.calibration import calibration_curve

from cohortsplit import InputError, score_predictions

RNG = np.random.default_rng(0)
Y = pd.Series(RNG.random(90) < 0.4, [f"S{i}" for i in range(90)]).astype(int)
PROBABILITY = expit(1.5 * Y - 1 + RNG.normal(size=90)).round(2)


def test_every_figure_is_what_scikit_learn_and_scipy_give():
    score = score_predictions(Y, PROBABILITY)
    tn, fp, fn, tp = metrics.confusion_matrix(Y, PROBABILITY > 0.5).ravel().tolist()
    counts = {
        "sensitivity": (tp, fn),
        "specificity": (tn, fp),
        "accuracy": (tp + tn, fp + fn),
        "ppv": (tp, fp),
        "npv": (tn, fn),
    }

    assert score.to_dict()["confusion"] == {"tp": tp, "fp": fp, "tn": tn, "fn": fn}
    for name, (right, wrong) in counts.items():
        exact = stats.binomtest(right, right + wrong)
        assert score.to_frame().loc[name].tolist() == pytest.approx([exact.statistic, *exact.proportion_ci()])
    assert score.auc.estimate == pytest.approx(metrics.roc_auc_score(Y, PROBABILITY))
    assert score.brier == pytest.approx(metrics.brier_score_loss(Y, PROBABILITY))
    assert score.brier_of_prevalence == pytest.approx(metrics.brier_score_loss(Y, np.full(90, Y.mean())))
    np.testing.assert_allclose(
        [score.calibration.observed, score.calibration.predicted],
        calibration_curve(Y, PROBABILITY, n_bins=6, strategy="quantile"),
    )


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 2, 0, 1]])
@pytest.mark.parametrize(("positive", "negative"), [("R", "N"), ("A", "Z"), (0, 1)])
def test_the_named_class_is_positive_in_any_row_and_level_order(order, positive, negative):
    truth, called = ([positive if row < n else negative for row in order] for n in (3, 2))
    probability = np.array([0.9, 0.8, 0.3, 0.1])[order]
    score = score_predictions(truth, probability, predicted=called, positive=positive)

    assert (score.sensitivity.estimate, score.specificity.estimate, score.auc.estimate) == (2 / 3, 1, 1)


def test_series_are_matched_by_id_and_row_order_changes_no_bit():
    patients = pd.Series(np.arange(90) // 3, Y.index)
    shuffled = [column.sample(frac=1, random_state=i) for i, column in enumerate([Y, PROBABILITY, patients])]

    assert (
        score_predictions(*shuffled[:2], groups=shuffled[2]).to_dict()
        == score_predictions(Y, PROBABILITY, groups=patients).to_dict()
    )


def test_scores_worse_than_chance_are_never_flipped():
    forwards, backwards = (score_predictions(Y, p).auc for p in (PROBABILITY, 1 - PROBABILITY))

    assert backwards.estimate == pytest.approx(1 - forwards.estimate)
    assert backwards.high == pytest.approx(1 - forwards.low)
    assert backwards.high < 0.5


def test_a_probability_of_one_half_is_a_negative_call():
    assert score_predictions([0, 1], [0.5, 0.5]).confusion.fn == 1


@pytest.mark.parametrize("prevalence", [0.01, 0.3, 0.9])
def test_predictive_values_follow_bayes_rule_at_a_prevalence(prevalence):
    score = score_predictions(Y, PROBABILITY, prevalence=prevalence)
    hit, rejection, at = score.sensitivity.estimate, score.specificity.estimate, score.at_prevalence
    tp, tn = prevalence * hit, (1 - prevalence) * rejection

    assert at.ppv.estimate == pytest.approx(tp / (tp + 1 - prevalence - tn))
    assert at.npv.estimate == pytest.approx(tn / (tn + prevalence - tp))
    assert 0 < at.ppv.low < at.ppv.estimate < at.ppv.high < 1
    assert 0 < at.npv.low < at.npv.estimate < at.npv.high < 1


@pytest.mark.slow
def test_predictive_values_at_a_prevalence_cover_the_truth():
    rng, y = np.random.default_rng(0), np.repeat([1, 0], 20)
    ppv, npv = 0.1 * 0.8 / (0.1 * 0.8 + 0.9 * 0.1), 0.9 * 0.9 / (0.9 * 0.9 + 0.1 * 0.2)
    calls = rng.random((150, 40)) < np.where(y, 0.8, 0.1)
    results = [score_predictions(y, called, prevalence=0.1).at_prevalence for called in calls]

    assert np.mean([at.ppv.low <= ppv <= at.ppv.high for at in results]) >= 0.93
    assert np.mean([at.npv.low <= npv <= at.npv.high for at in results]) >= 0.93


@pytest.mark.parametrize(
    ("y", "probability", "codes", "undefined"),
    [
        ([1] * 12, np.linspace(0, 1, 12), ["one_class"], ["auc", "specificity"]),
        (Y, np.full(90, 0.4), ["constant_probability"], ["ppv"]),
        (Y, 0.6 + PROBABILITY / 4, ["one_call"], ["npv"]),
        (["no", "yes"], [0.2, 0.7], ["positive_assumed", "few_test_samples"], []),
    ],
)
def test_what_is_undefined_is_null_and_explained(y, probability, codes, undefined):
    score = score_predictions(y, probability, prevalence=0.1)
    record = json.loads(json.dumps(score.to_dict(), allow_nan=False))

    assert [warning.code for warning in score.warnings] == codes
    assert [name for name in score.to_frame().index if record[name]["estimate"] is None] == undefined


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"probability": [0.2, 70, 0.4]},
            "probability is not between 0 and 1 for row 1.\n"
            "Give the positive class's probability, not a percentage or a raw score.",
        ),
        (
            {"probability": np.full((3, 2), 0.5)},
            "probability has shape (3, 2), for 3 samples.\n"
            "Give one value for each sample. Of predict_proba's two columns, pass [:, 1].",
        ),
        ({"probability": [0.2, None, 0.4]}, "probability is missing for row 1.\nGive one for every sample."),
        (
            {"probability": [0.2, "high", 0.4]},
            "probability is not a finite number for row 1.\nGive one for every sample.",
        ),
        (
            {"y": ["a", "b", "c"]},
            "y has 3 classes: a, b, c.\nPass a column of probabilities for each, or y == level for two.",
        ),
        (
            {"y": ["no", "yes", "no"], "positive": "Yes"},
            "The positive class is not known: y holds 'no', 'yes'.\nName it with positive=.",
        ),
        ({"predicted": ["R", "N", "R"]}, "predicted holds N, R, but y holds 0, 1.\nUse y's classes."),
        (
            {"y": pd.Series([0, 1, 0], list("abc")), "probability": pd.Series(0.5, list("abd"))},
            "The index of probability lacks 1 sample: c.\n"
            "Index both by the same sample ids, or pass probability.to_numpy() if the rows are already in "
            "order.",
        ),
        (
            {"prevalence": 5},
            "The prevalence is 5.\nGive --prevalence a share between 0 and 1, such as 0.05 for 5%.",
        ),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError) as error:
        score_predictions(**{"y": [0, 1, 0], "probability": [0.2, 0.7, 0.4], **arguments})

    assert str(error.value) == message
