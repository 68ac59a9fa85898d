"""What a plan says."""

import json

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.feature_selection import SelectKBest
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import cohortsplit as cs
from tests.support import quick_only, simulate

X, Y = simulate(120, 300)


@pytest.fixture(scope="module")
def plan():
    return cs.plan_split(X, Y, n_splits=200)


def codes(result):
    return [warning.code for warning in result.warnings]


def test_the_advice_follows_from_the_curve(plan):
    curve = plan.to_frame().set_index("n_train")
    assert np.allclose(
        curve["mse"], curve[["accuracy_variance", "binomial_variance", "squared_bias"]].sum(axis=1)
    )
    assert plan.optimal_n_train == curve["mse"].idxmin()
    assert plan.near_optimal[0] <= plan.recommended_n_train <= plan.near_optimal[1]
    costs = np.sqrt(curve["mse"]) - plan.rmse
    assert plan.excess_rmse == pytest.approx({"1/2": costs[60], "2/3": costs[80]})
    n_test = 120 - plan.recommended_n_train
    low, high = binomtest(round(n_test * (1 - curve["error"][120 - n_test])), n_test).proportion_ci()
    assert plan.interval_width == pytest.approx(high - low)
    assert (plan.verdict, codes(plan)) == ("split", [])
    json.dumps(plan.to_dict(), allow_nan=False)


@pytest.mark.extended
@pytest.mark.parametrize("n_train", quick_only([30, 60, 90, 110], 1))
def test_the_two_methods_agree_on_simulated_cohorts(n_train):
    """At the same alpha and averaged over 12 cohorts: the error to 0.02, and the RMSE to a fifth."""
    model = cs.simulate_split(120, n_informative=10, effect=1.0, n_genes=300, n_replicates=300).curve
    at = list(model.n_train).index(n_train)
    classifier = cs.classifiers.CompoundCovariate(alpha=model.alpha[at])
    plans = [
        cs.plan_split(*simulate(120, 300, seed=s), classifier=classifier, n_splits=50) for s in range(12)
    ]
    assert np.mean([p.curve.error[at] for p in plans]) == pytest.approx(model.error[at], abs=0.02)
    assert np.mean([p.curve.rmse[at] for p in plans]) == pytest.approx(model.rmse[at], rel=0.2)


@pytest.mark.slow
def test_the_stated_monte_carlo_error_is_that_between_seeds():
    plans = [cs.plan_split(X, Y, n_splits=50, rng=seed) for seed in range(12)]
    at = np.argmin(plans[0].curve.mse)
    ratio = np.mean([p.monte_carlo.rmse_se for p in plans]) / np.std(
        [p.curve.rmse[at] for p in plans], ddof=1
    )
    assert 0.5 < ratio < 2


def test_a_cohort_without_errors_still_gets_a_test_set_that_has_variance():
    curve = cs.plan_split(X.add(10 * Y, axis=0), Y, n_splits=20).curve
    assert not curve.raw_error.any()
    assert curve.binomial_variance == pytest.approx(1 / 120 / (120 - curve.n_train))


def test_a_given_df_leaves_the_bias_unshrunk():
    plan = cs.plan_split(X, Y, n_splits=50, df=4)
    assert plan.curve.squared_bias == pytest.approx((plan.curve.error - 1 + plan.full_accuracy) ** 2)


def test_the_bootstrap_counts_test_noise_twice():
    plan, bootstrap = (cs.plan_split(X, Y, n_splits=200, variance=v) for v in ("stability", "bootstrap"))
    assert bootstrap.curve.raw_error == pytest.approx(plan.curve.raw_error, abs=1e-12)
    assert bootstrap.curve.accuracy_variance[-1] > 0.5 * bootstrap.curve.binomial_variance[-1]
    assert np.allclose(
        bootstrap.curve.squared_bias, (bootstrap.curve.error - 1 + bootstrap.full_accuracy) ** 2
    )


@pytest.mark.parametrize("classifier", ["ccp", "nsc", DecisionTreeClassifier(max_features=3)])
def test_one_seed_gives_one_plan_for_any_workers(classifier):
    options = {"classifier": classifier, "n_splits": 60 if classifier == "ccp" else 3}
    one, two = (cs.plan_split(X[:60], Y[:60], **options, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert one.to_dict() == two.to_dict()


@pytest.mark.extended
def test_a_pipeline_is_planned_on_text_labels():
    pipeline = make_pipeline(SelectKBest(k=10), NearestCentroid())
    plan = cs.plan_split(X, Y.map({0: "no", 1: "yes"}), classifier=pipeline, n_splits=4)
    assert (plan.verdict, plan.classes) == ("split", ("no", "yes"))
    assert plan.full_accuracy > 0.85


def test_sizes_that_the_classifier_refuses_are_left_out_and_named():
    plan = cs.plan_split(X.iloc[:, :10], Y, classifier=KNeighborsClassifier(15), n_splits=3)
    assert (plan.curve.n_train[0], codes(plan)) == (20, ["sizes_skipped"])


def test_fifty_samples_are_too_few():
    plan = cs.plan_split(X[:50], Y[:50], n_splits=50)
    assert (plan.verdict, plan.recommended_n_train) == ("too_small", 33)
    assert plan.advice.endswith("Use nested cross-validation on all samples instead.")


def test_signal_is_not_judged_by_accuracy():
    weak = cs.plan_split(*simulate(300, 100, n_informative=5, effect=0.6, share=0.15), n_splits=50)
    assert (weak.verdict, codes(weak)) == ("split", [])
    assert weak.full_accuracy < 0.85


@pytest.mark.extended
def test_noise_seldom_shows_signal():
    verdicts = [cs.plan_split(*simulate(80, 200, effect=0, seed=s), n_splits=25).verdict for s in range(20)]
    assert verdicts.count("no_signal") >= 17


def test_twins_look_like_signal_unless_patients_are_named():
    noise, y = simulate(60, 200, effect=0)
    twins = np.repeat(np.arange(60), 2)
    data = noise.to_numpy()[twins], y.to_numpy()[twins]
    leaked, whole = (cs.plan_split(*data, groups=groups, n_splits=50) for groups in (None, twins))
    assert leaked.auc > whole.auc + 0.1
    assert whole.design_effect == pytest.approx(2)


def test_the_plots_show_the_plans_numbers(plan):
    assert plan.plot().axes[0].lines[0].get_ydata().tolist() == plan.curve.mse.tolist()
    assert list(plan.plot("learning_curve").axes[0].lines[0].get_ydata()) == plan.curve.raw_error.tolist()
    assert [len(points.get_offsets()) for points in plan.plot("scaling").axes[0].collections] == [60, 60]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": np.arange(120) == 0}, "1 sample"),
        ({"groups": Y}, "1 patient"),
        (
            {"variance": "exact"},
            "There is no variance estimator 'exact'. Choose from stability, bootstrap.",
        ),
        ({"df": 12}, r"\(--df\) are 12, and the curve has 11 points"),
        ({"n_splits": 1}, "Give a whole number from 2 up"),
    ],
)
def test_impossible_settings_are_refused(options, message):
    with pytest.raises(cs.InputError, match=message):
        cs.plan_split(**{"X": X, "y": Y, **options})


def read(real_data, name, outcome, positive):
    folder = real_data / "cohorts" / name
    return cs.read_cohort(
        folder / "samples.csv", folder / "expression.csv.gz", outcome=outcome, positive=positive
    )


@pytest.mark.slow
def test_golub_gives_the_papers_row_of_table_2(real_data):
    cohort = read(real_data, "golub", "class", "AML")
    logged = cs.ExpressionTransformer("log2", floor=10, median_center=True).fit_transform(cohort.X)
    plan = cs.plan_split(logged, cohort.y, variance="bootstrap")
    assert 30 <= plan.optimal_n_train <= 50
    assert max(plan.excess_rmse.values()) < 0.008
    assert plan.full_accuracy == pytest.approx(0.95, abs=0.03)


@pytest.mark.slow
def test_nki_has_signal(real_data):
    cohort = read(real_data, "nki", "metastasis", "metastasis")
    assert cs.plan_split(cohort.X, cohort.y, n_splits=100).verdict == "split"
