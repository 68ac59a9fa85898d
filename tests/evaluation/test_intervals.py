from dataclasses import astuple
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from benchmarks.coverage import cover_test_sets
from cohortsplit import score_predictions
from cohortsplit.comparison.paired import contrast, signed_rank
from cohortsplit.outcomes.binary.auc import (
    auc_interval,
    auc_p_value,
    placement_variance,
    placements,
)
from cohortsplit.outcomes.binary.kind import Binary, TwoClasses
from cohortsplit.outcomes.continuous.kind import Continuous
from cohortsplit.outcomes.intervals import proportion
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.outcomes.target import Predicted
from cohortsplit.outcomes.truth import Truth
from cohortsplit.report.blocks import Interval
from cohortsplit.results import Estimate
from tests.support import reference

R = reference("stats")
LABELS = np.array(R["delong"]["label"])
EACH_ALONE = np.arange(len(LABELS))


def compare_auc(y, first, second):
    scores = (Predicted(np.asarray(values, dtype=float)) for values in (first, second))
    return TwoClasses().headline.compared(Binary.of(y), *scores, np.arange(len(y)))


def scores_of(case):
    return np.array(R["delong"][case]["score"], dtype=float)


@pytest.mark.parametrize("case", ["continuous", "tied", "near_one", "perfect", "reversed"])
def test_auc_and_its_variance_match_proc(case):
    scores, expected = scores_of(case), R["delong"][case]

    assert auc_interval(LABELS, scores, EACH_ALONE).estimate == pytest.approx(expected["auc"], abs=1e-10)
    variance = placement_variance(LABELS, placements(LABELS, scores), EACH_ALONE)
    assert variance == pytest.approx(expected["var"], abs=1e-10)


@pytest.mark.parametrize("case", ["continuous", "tied", "near_one", "perfect", "reversed"])
def test_the_aucs_limits_solve_the_score_equation_with_procs_variance(case):
    (auc, variance), (n, m) = (R["delong"][case][key] for key in ("auc", "var")), np.bincount(LABELS)
    interval = auc_interval(LABELS, scores_of(case), EACH_ALONE)

    def hanley_mcneil(t):
        q1, q2, others = t / (2 - t), 2 * t**2 / (1 + t), (m + n) / 2 - 1
        return (t * (1 - t) + others * (q1 + q2 - 2 * t**2)) / (m * n)

    seen = stats.t.ppf(0.975, min(m, n) - 1) ** 2 * variance / hanley_mcneil(auc) if variance else 0
    for t in (interval.low, interval.high):
        assert (auc - t) ** 2 == pytest.approx(
            max(stats.chi2.ppf(0.95, 1), seen) * hanley_mcneil(t), abs=1e-9
        )
    assert interval.low < auc <= interval.high


@pytest.mark.parametrize(
    ("n_negative", "n_positive", "n_each"), [(17, 16, 1), (5, 5, 1), (60, 8, 1), (30, 30, 2)]
)
def test_no_lower_limit_is_above_a_perfect_results_and_reversed_scores_mirror_it(
    n_negative, n_positive, n_each
):
    rng, patients = np.random.default_rng(0), np.arange(n_negative + n_positive).repeat(n_each)
    y = (patients >= n_negative).astype(int)
    draws = [rng.uniform(0, 6) * y + rng.standard_t(4, len(y)).round(1) for _ in range(100)]
    auc, low, high = np.transpose([astuple(auc_interval(y, scores, patients)) for scores in draws])
    mirrored = [auc_interval(y, -scores, patients).high for scores in draws]

    assert low.max() <= auc_interval(y, y.astype(float), patients).low < 1
    assert np.all((low < auc) & (auc <= high))
    np.testing.assert_allclose(mirrored, 1 - low)


@pytest.mark.parametrize("batches", [None, np.arange(8) % 2])
@pytest.mark.parametrize("n_cases", [1, 2])
def test_no_interval_rests_on_one_patient(batches, n_cases):
    y, scores = (np.arange(8) > 5).astype(int), np.linspace(0.1, 0.58, 8)
    truth = Truth(TwoClasses(), Binary.of(y), np.minimum(np.arange(8), 5 + n_cases), batches)
    found = truth.estimates(Predicted(scores, y))

    assert all(one.estimate == 1 for one in found.values())
    lacking = {key for key, one in found.items() if np.isnan([one.low, one.high]).all()}
    assert lacking == ({"auc", "sensitivity", "ppv"} if n_cases == 1 else set())


def test_three_patients_give_a_correlation_no_interval_and_rounding_error_shows_none():
    y, predicted = np.array([1.0, 2.0, 4.0, 3.0]), Predicted(np.array([1.1, 2.0, 3.9, 3.4]))
    truth, metrics = truth_of(y, y, kind=Continuous()), {m.key: m for m in Continuous().metrics}
    three, four = (
        truth.take(rows).tested(metrics["correlation"], predicted.take(rows))
        for rows in map(np.arange, (3, 4))
    )

    assert three.estimate > 0.99 and np.isnan(three.low) and four.high - four.low > 0.01
    assert str(Interval(Estimate(0.0, -2e-9, 2e-9))) == "0.00"


def test_one_discordant_pair_has_a_limit_just_below_a_perfect_results():
    y, order = np.repeat([0, 1], 33), np.arange(66)
    perfect = auc_interval(y, order, order)
    y[32:34] = 1, 0

    assert perfect.low - 0.01 < auc_interval(y, order, order).low < perfect.low


@pytest.mark.parametrize("seed", range(6))
def test_the_rank_test_equals_a_count_of_all_relabellings_also_with_ties(seed):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], [3 + seed, 5])
    scores = (y + rng.normal(size=len(y))).round(seed % 2)
    ranks = stats.rankdata(scores)
    sums, seen = np.sum(list(combinations(ranks, 5)), axis=1), ranks[y == 1].sum()
    expected = min(2 * np.mean(sums >= seen), 2 * np.mean(sums <= seen), 1)

    assert auc_p_value(y, scores, np.arange(len(y))) == pytest.approx(expected)


def test_ten_of_ten_beats_chance_and_copies_add_no_evidence():
    y, each = np.repeat([0, 1], 5), np.arange(10)

    assert auc_p_value(y, each, each) == pytest.approx(2 / 252)
    assert auc_p_value(y.repeat(3), each.repeat(3), each.repeat(3)) == pytest.approx(2 / 252)
    assert auc_p_value(y, each, each % 5) == pytest.approx(2 / 2**5)  # Five pairs: the sign test.
    assert auc_p_value(y, np.zeros(10), each) == 1
    assert np.isnan(auc_p_value(0 * y, each, each))


def test_the_rank_test_of_a_large_sample_matches_scipy_and_fisher():
    y, each = np.tile([0, 1], 300), np.arange(600)
    scores, rare = 0.2 * y + np.random.default_rng(0).normal(size=600), np.isin(each, [1, 3, 5, 7]) * 1.0

    assert auc_p_value(y, scores, each) == pytest.approx(stats.mannwhitneyu(scores[::2], scores[1::2]).pvalue)
    fisher = stats.fisher_exact([[4, 296], [0, 300]]).pvalue
    assert auc_p_value(y, rare, each) == pytest.approx(fisher, abs=0.01)  # Three Monte Carlo errors.


@pytest.mark.slow
def test_the_rank_test_keeps_its_size_with_patients_of_one_class_and_of_both():
    rng, patients = np.random.default_rng(0), np.arange(20).repeat(3)
    y = np.where(patients < 6, np.arange(60) % 2, patients % 2)
    p_values = [
        auc_p_value(y, 2 * rng.normal(size=20)[patients] + rng.normal(size=60), patients) for _ in range(400)
    ]

    assert 0.02 < np.mean(np.less(p_values, 0.05)) < 0.07


def test_paired_delong_matches_proc():
    result = compare_auc(LABELS, scores_of("continuous"), scores_of("tied"))
    expected = R["delong"]["paired_continuous_vs_tied"]

    assert (result.z, result.p_value) == pytest.approx((expected["z"], expected["p"]), abs=1e-10)
    assert result.difference.estimate == pytest.approx(0.776666666666667 - 0.7275)


def test_a_difference_with_no_variance_gets_no_interval():
    same = compare_auc(LABELS, scores_of("tied"), 2 * scores_of("tied"))
    perfect_against_blind = compare_auc(LABELS, LABELS, np.zeros(50))

    assert (same.difference.estimate, same.p_value) == (0, 1)
    assert perfect_against_blind.to_dict() == {
        "difference": {"estimate": 0.5, "low": None, "high": None},
        "z": None,
        "p_value": None,
    }


@pytest.mark.parametrize("case", [case for case in R["clopper_pearson"] if case["level"] == 0.95])
def test_clopper_pearson_matches_r(case):
    interval = proportion(np.arange(case["n"]) < case["x"], np.arange(case["n"]))

    assert [interval.low, interval.high] == pytest.approx(case["ci"], abs=1e-9)


@pytest.mark.parametrize("case", R["wilcoxon"])
def test_wilcoxon_matches_r(case):
    result = signed_rank(np.array(case["diff"]) / 100 + 0.6 - 0.6)

    assert (result.statistic, result.p_value) == pytest.approx((case["V"], case["p"]), abs=1e-10)
    assert result.exact == ("exact" in case["method"])


def test_wilcoxon_of_no_difference_has_no_p_value():
    assert np.isnan(signed_rank([0, 0, np.nan]).p_value)


def test_contrast_is_a_paired_t_interval_on_each_pairs_mean():
    random, balanced = np.random.default_rng(0).random((2, 12, 3))
    random[4, 1] = np.nan
    differences = np.nanmean(balanced - random, axis=1)
    result = contrast(random, balanced)

    assert (result.difference.estimate, result.n_undefined) == (pytest.approx(differences.mean()), 1)
    limits = stats.ttest_1samp(differences, 0).confidence_interval()
    assert (result.difference.low, result.difference.high) == pytest.approx(tuple(limits))


def test_copies_of_a_patients_sample_never_narrow_an_interval():
    probability = expit(scores_of("continuous"))
    once = score_predictions(LABELS, probability).to_frame()
    thrice = score_predictions(*np.repeat([LABELS, probability], 3, axis=1), groups=EACH_ALONE.repeat(3))

    np.testing.assert_allclose(thrice.to_frame(), once)
    assert (thrice.n_samples, thrice.n_patients) == (150, 50)


def test_variance_for_patients_of_both_classes_agrees_with_the_jackknife():
    rng, patients = np.random.default_rng(0), np.arange(120).repeat(2)
    y = np.tile([0, 1], 120)
    scores = y + 2 * rng.normal(size=120)[patients] + rng.normal(size=240)
    without = [placements(y[patients != p], scores[patients != p]).mean() for p in range(120)]
    variance = placement_variance(y, placements(y, scores), patients)

    assert variance == pytest.approx(119 * np.var(without), rel=0.05)  # They differ by terms of order 1/n.
    assert variance < 0.5 * placement_variance(y, placements(y, scores), np.arange(240))


@pytest.mark.slow
@pytest.mark.parametrize("auc", [0.7, 0.95, 0.99])
@pytest.mark.parametrize("design", [(15, 15, 1, 0.0), (50, 50, 1, 0.0), (10, 90, 1, 0.0), (15, 15, 2, 0.9)])
def test_intervals_cover_93_percent(design, auc):
    assert cover_test_sets(3000, (0, design, auc)).min() >= 0.93
