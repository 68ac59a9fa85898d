"""With a batch column, samples are compared only within batches."""

import html
import itertools
import re

import numpy as np
import pandas as pd
import pytest

from cohortsplit.outcomes.binary.kind import Binary, TwoClasses
from cohortsplit.outcomes.held_out_sets import HeldOutSets
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.outcomes.survival.cox import fit_cox
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.outcomes.target import HeldOut, Predicted
from cohortsplit.outcomes.truth import Truth
from cohortsplit.planning.resampled.inputs import Inputs
from tests.studies import DEATHS, SUBTYPES, codes, command, files, record, small_cohort
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures")
RELAPSE = ["--outcome", "relapse", "--positive", "yes", "--classifier", "ccp"]
KINDS = {
    "two": (RELAPSE, "auc", 0.5),
    "several": ([*SUBTYPES, "--classifier", "nsc"], "balanced_accuracy", 1 / 3),
    "survival": ([*DEATHS, "--classifier", "ccp"], "c_index", 0.5),
}
FAST = ["--cv-folds", "3", "--cv-repeats", "1", "--batch", "plate"]


def outcomes(kind, n, rng, agreement=0.9):
    """An outcome, its level or log hazard, and a batch that goes with it."""
    n_levels = 3 if kind == "several" else 2
    level = np.arange(n) % n_levels
    # Of several classes, each batch lacks one.
    batch = np.where(np.arange(n) // n_levels < agreement * n / n_levels, level, (level + 1) % n_levels)
    if kind != "survival":
        return level, level, batch
    level = rng.normal(size=n)
    death, left = rng.exponential(np.exp(-3.0 * batch - level)), rng.uniform(0.5, 4, n)
    return pd.DataFrame({"event": death <= left, "time": np.minimum(death, left)}), level, batch


def batched_cohort(kind, n=150, *, effect=0.0, seed=0):
    """Each plate raises ten genes of its own. Five others follow the outcome, by ``effect``."""
    sheet, X = small_cohort(n, 60, effect=0, seed=seed)
    y, level, batch = outcomes(kind, n, np.random.default_rng(seed))
    X.iloc[:, 20:50] += 1.5 * (batch[:, None] == np.arange(30) // 10)
    if kind == "several":
        X.iloc[:, :15] += effect * (level[:, None] == np.arange(15) // 5)
        outcome = {"subtype": np.array(["lumA", "basal", "her2"])[y]}
    else:
        X.iloc[:, :5] += effect * level[:, None]
        outcome = (
            {"relapse": np.where(y, "yes", "no")}
            if kind == "two"
            else {"dead": 1 + y["event"].to_numpy(), "months": (30 * y["time"].to_numpy()).round(3) + 0.01}
        )
    return sheet.drop(columns="relapse").assign(**outcome, plate=np.array(list("ABC"))[batch]), X.round(3)


def predictions(kind, strength):
    """Scores and calls from a column for each class, or from one risk."""
    if kind == "several":
        probability = np.exp(strength) / np.exp(strength).sum(axis=1, keepdims=True)
        return Predicted(probability, strength.argmax(axis=1), probability)
    probability = 1 / (1 + np.exp(strength[:, 0] - strength[:, 1]))
    return Predicted(probability, (probability > 0.5).astype(np.intp), probability)


def truth_in(y, batch, groups=None):
    return truth_of(batch, y, groups).within(pd.Series(batch))


def text_of(folder):
    page = (folder / "report.html").read_text()
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_that_knows_only_the_batch_is_exactly_at_chance(kind):
    y, _, batch = outcomes(kind, 90, np.random.default_rng(0))
    truth = truth_in(y, batch)
    score = truth.score(predictions(kind, np.eye(3)[batch]))

    for metric in truth.kind.metrics:
        if metric.chance:
            assert score[metric.key].estimate == pytest.approx(metric.chance)
            assert score.pooled[metric.key].estimate > 0.7
    assert score.p_value > 0.8
    if kind == "several":
        assert score.accuracy.estimate == pytest.approx(1 / 3)
    else:
        assert score.sensitivity.estimate + score.specificity.estimate == pytest.approx(1)


def test_the_auc_and_its_curve_count_the_pairs_of_one_batch():
    rng = np.random.default_rng(1)
    y, batch = rng.integers(2, size=70), rng.integers(4, size=70)
    y[batch == 3], scores = 1, (rng.random(70) / 2 + y / 4).round(1)
    pairs = [(i, j) for i, j in itertools.permutations(range(70), 2) if y[i] > y[j] and batch[i] == batch[j]]
    auc = np.mean([(1 + np.sign(scores[i] - scores[j])) / 2 for i, j in pairs])
    score = truth_in(y, batch).score(Predicted(scores, (scores > 0.4).astype(int), scores))

    assert score.auc.estimate == pytest.approx(auc)
    assert np.trapezoid(score.roc.true_positive_rate, score.roc.false_positive_rate) == pytest.approx(auc)
    assert score.sensitivity.estimate == pytest.approx(np.mean([scores[i] > 0.4 for i, _ in pairs]))


@pytest.mark.parametrize("kind", KINDS)
def test_two_copies_of_one_batch_give_its_own_figures(kind):
    rng = np.random.default_rng(2)
    y, rows = outcomes(kind, 61, rng)[0], np.tile(np.arange(61), 2)
    one, predicted = truth_of(np.empty(61), y), predictions(kind, rng.normal(size=(61, 3)))
    both = one.take(rows).within(pd.Series(np.arange(122) // 61)).estimates(predicted.take(rows))

    for key, expected in one.estimates(predicted).items():
        assert both[key].estimate == pytest.approx(expected.estimate)


def test_perfect_calls_score_one_although_classes_are_missing_and_unpaired_classes_are_named():
    y, batch = np.repeat([0, 1, 1, 2, 3], [9, 3, 5, 7, 4]), np.repeat([0, 1, 2], [12, 12, 4])
    score = truth_in(y, batch).score(predictions("several", 9 * np.eye(4)[y]))

    assert (score.balanced_accuracy.estimate, score.accuracy.estimate) == (1, 1)
    assert "telling 0 from 2, 0 from 3, 1 from 3, 2 from 3." in score.warnings[-1].message


def test_the_stratified_cox_fit_is_that_of_batches_which_never_meet():
    rng = np.random.default_rng(3)
    values, batch = rng.normal(size=80), np.arange(80) % 3
    times = Times((rng.random(80) < 0.7) & (batch < 2), rng.exponential(np.exp(-values - batch)).round(1))
    fit = fit_cox(times, values, batches=batch)

    def likelihood(coef):
        parts = ((times.take(batch == b), values[batch == b]) for b in range(2))
        return sum(fit_cox(own, 0 * x, offset=coef * x).likelihood.value for own, x in parts)

    below, at, above = (likelihood(fit.coef[0] + step) for step in (-1e-3, 0, 1e-3))
    assert at == pytest.approx(fit.likelihood.value)
    assert above - below == pytest.approx(0, abs=1e-7)
    assert (2 * at - above - below) / 1e-6 == pytest.approx(1 / fit.covariance[0, 0], rel=1e-4)


def test_labels_are_permuted_within_batches_and_between_whole_patients():
    rng = np.random.default_rng(4)
    patients = np.arange(120) // 2
    y, batch = rng.integers(2, size=60)[patients], rng.integers(3, size=120)
    permuted = Binary.of(y).permuted(patients, rng, batch).codes

    assert (permuted != y).any() and (permuted[::2] == permuted[1::2]).all()
    assert np.array_equal(np.bincount(batch, permuted), np.bincount(batch, y))


def test_a_fold_without_a_pair_adds_nothing():
    y, batch = np.array([0, 1, 0, 1]), np.array([0, 0, 0, 1])
    truth = Truth(TwoClasses(), Binary.of(y), None, batch)
    folds = [
        HeldOut(np.array([0, 1]), Predicted(np.r_[0.0, 1])),
        HeldOut(np.array([2, 3]), Predicted(np.r_[1.0, 0])),
    ]

    assert truth.over_folds(folds) == 1
    assert np.isnan(truth.by_fold(folds)).tolist() == [False, True]


@pytest.mark.slow
@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_the_interval_holds_chance_although_few_pairs_are_informative(kind, copies):
    rng, covered = np.random.default_rng(5), []
    rows = np.arange(60).repeat(copies)
    for _ in range(200):
        y, _, batch = outcomes(kind, 60, rng)
        truth = truth_in(y, batch, np.arange(60)).take(rows)
        seen = np.eye(3)[batch] + np.eye(3)[batch - 1]  # It guesses between the classes that the batch has.
        predicted = predictions(kind, 2 * seen + rng.normal(size=(60, 3))).take(rows)
        figure = truth.tested(truth.kind.headline, predicted)
        covered.append(figure.low < KINDS[kind][2] < figure.high)

    assert np.mean(covered) >= 0.93  # 0.95 less 1.3 standard errors


@pytest.mark.extended
@pytest.mark.parametrize("kind", quick_only(KINDS, 0))
def test_a_study_gives_a_batch_no_credit(kind, tmp_path):
    (outcome, key, chance), out = KINDS[kind], tmp_path / "study"
    inputs = [
        *files(tmp_path, *batched_cohort(kind)),
        *outcome,
        *FAST,
    ]
    command("run", *inputs, "--train", "1/2", "--clinical", "age", "--permutations", "19", "--out", out)
    score, train, text = record(out, "score"), record(out, "train"), text_of(out)
    tested, trained = (one["classifiers"][score["primary"]] for one in (score, train))

    # One study misses chance once in twenty, so this allows 3.3 standard errors. The slow test counts misses.
    for within, pooled in ((tested, tested["pooled"]), (trained["cv"], trained["pooled"])):
        reach = 3.3 / 3.92 * (within[key]["high"] - within[key]["low"])
        assert abs(within[key]["estimate"] - chance) < reach
        assert abs(pooled[key]["estimate"] - chance) < 0.15  # The models never saw the offsets.
    assert min(tested["p_value"], score["added_value"]["p_value"]) > 0.001
    assert abs(train["permutation"]["observed"] - chance) < reach
    assert (score["batch"], train["batch"]) == ("plate", "plate")
    assert ("compared within batches (plate), the evidence is weak" in text) == (tested["p_value"] > 0.05)
    assert f"which also counts what tells batches apart, is {tested['pooled'][key]['estimate']:.2f}" in text
    assert "It called" not in text and "Of two patients" not in text
    if kind == "survival":
        assert min(tested["pooled"]["log_rank_p"], tested["log_rank_p"]) > 0.001


@pytest.mark.extended
@pytest.mark.parametrize("kind", quick_only(KINDS, 2))
@pytest.mark.usefixtures("with_figures")
def test_a_real_signal_shows_within_batches(kind, tmp_path):
    outcome, key, chance = KINDS[kind]
    inputs = [*files(tmp_path, *batched_cohort(kind, 240, effect=2.5)), *outcome, *FAST]
    command("run", *inputs, "--train", "1/2", "--clinical", "age", "--out", tmp_path / "s")
    score = record(tmp_path / "s", "score")

    assert score["classifiers"][score["primary"]][key]["low"] > chance
    assert score["added_value"]["p_value"] < 0.05


def test_a_test_set_without_a_pair_has_no_figure_and_says_why(tmp_path):
    sheet, X = batched_cohort("two", 90)
    pure = (sheet["plate"] == "B") == (sheet["relapse"] == "yes")
    sheet["wave"] = np.where(pure & (np.arange(90) < 40), "late", "early")
    command(
        "run",
        *files(tmp_path, sheet, X),
        *RELAPSE,
        *FAST,
        "--hold-out",
        "wave=late",
        "--clinical",
        "age",
        "--out",
        tmp_path / "s",
    )
    score = record(tmp_path / "s", "score")

    assert score["classifiers"]["ccp"]["auc"]["estimate"] is None
    assert "not_comparable" in codes(score)
    assert "the AUC is undefined, because no batch has two samples to compare" in text_of(tmp_path / "s")


@pytest.mark.parametrize("kind", KINDS)
def test_a_plan_sees_no_signal_in_a_batch_but_sees_a_real_one(kind, tmp_path):
    (outcome, key, chance), plans = KINDS[kind], []
    for effect in (0, 2.5):
        inputs, out = files(tmp_path, *batched_cohort(kind, effect=effect)), tmp_path / f"study{effect}"
        command(
            "plan",
            *inputs,
            *outcome[:-2],
            "--batch",
            "plate",
            "--metric",
            key,
            "--n-splits",
            "10",
            "--out",
            out,
        )
        plans.append(record(out, "plan"))

    assert [plan["verdict"] for plan in plans] == ["no_signal", "split"]
    assert plans[0]["performance"][key]["full"] < chance + 0.15
    assert "only within batches (plate)" in text_of(out)


@pytest.mark.parametrize("kind", KINDS)
def test_a_plan_measures_what_scoring_does(kind):
    rng = np.random.default_rng(6)
    y, _, batch = outcomes(kind, 90, rng, agreement=0.7)
    inputs, truth = Inputs.of(rng.normal(size=(90, 5)), y, None, None, batch), truth_in(y, batch)
    predicted, test = predictions(kind, rng.normal(size=(90, 3))), rng.random((1, 2, 90)) < 0.6
    everywhere, own = predicted.take(np.resize(np.arange(90), test.shape)), inputs.truth
    sets, rows = (
        HeldOutSets(own.target, own.patients, own.batches, test, everywhere),
        np.flatnonzero(test[0, 1]),
    )
    expected = truth.take(rows).estimates(predicted.take(rows))

    for metric in truth.kind.metrics:
        assert metric.on_sets(sets)[0][0, 1] == pytest.approx(expected[metric.key].estimate, nan_ok=True)


@pytest.mark.extended
def test_every_other_figure_is_within_batches_too(tmp_path):
    sheet, X = batched_cohort("two")
    inputs = [*files(tmp_path, sheet, X), *RELAPSE, *FAST]
    more = ["--site", "er", "--max-genes", "5", "--balance", "er", "--train", "1/2", "--cutoff", "youden"]
    command("run", *inputs, *more, "--out", tmp_path / "s")
    command("compare", *inputs, "--balance", "er", "--out", tmp_path / "c")
    command("recruit", *inputs[:-8], "--batch", "plate", "--out", tmp_path / "r")
    train, compared = record(tmp_path / "s", "train"), record(tmp_path / "c", "comparison")["performance"]
    figures = [
        *(one["auc"] for one in record(tmp_path / "s", "score")["subgroups"]),
        *(one["auc"] for one in train["classifiers"]["ccp"]["sites"].values()),
        *(one["headline"] for one in train["panel_sizes"]),
        *(one["ccp"][side]["auc"] for one in compared.values() for side in ("predicted", "actual")),
    ]

    assert max(figure["low"] for figure in figures) < 0.6  # Pooled, each is about 0.9 and surely above 0.7.
    assert record(tmp_path / "r", "recruit")["n_train"] is None


@pytest.mark.slow
def test_a_plan_by_the_bootstrap_is_within_batches_too(tmp_path):
    inputs = [*files(tmp_path, *batched_cohort("two")), *RELAPSE[:-2], "--batch", "plate"]
    command("plan", *inputs, "--variance", "bootstrap", "--n-splits", "25", "--out", tmp_path / "p")

    assert record(tmp_path / "p", "plan")["full_accuracy"] < 0.65


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_the_headline_holds_chance_in_nine_studies_of_ten(kind, tmp_path):
    (outcome, key, chance), held = KINDS[kind], []
    for seed in range(20):
        inputs, out = files(tmp_path / str(seed), *batched_cohort(kind, seed=seed)), tmp_path / f"study{seed}"
        command("run", *inputs, *outcome, *FAST, "--train", "2/3", "--out", out)
        score = record(out, "score")
        figure = score["classifiers"][score["primary"]][key]
        held.append(figure["low"] < chance < figure["high"])

    assert sum(held) >= 18
