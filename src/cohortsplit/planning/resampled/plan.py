"""The resampling method: the best training size for one cohort and one model."""

from numbers import Real
from typing import Any

from cohortsplit.arrays import Ints
from cohortsplit.errors import InputError, counted, require_count
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.parallel import Seed, child_seeds, count_workers, one_blas_thread
from cohortsplit.planning.advice import half_curves, is_settled, monte_carlo
from cohortsplit.planning.resampled.bootstrap_rule import BootstrapRule
from cohortsplit.planning.resampled.experiment import Resamples
from cohortsplit.planning.resampled.inputs import Inputs, describe
from cohortsplit.planning.resampled.scaling import classical_scaling
from cohortsplit.planning.resampled.stability import Stability
from cohortsplit.planning.resampled.stability_rule import StabilityRule
from cohortsplit.planning.results import Plan

MOST_SPLITS = 1000
RULES = {"stability": StabilityRule, "bootstrap": BootstrapRule}


def plan_split(
    X: Any,
    y: Any,
    *,
    classifier: Any = None,
    groups: Any = None,
    batches: Any = None,
    metric: str | None = None,
    n_splits: int | None = None,
    variance: str = "stability",
    df: float | None = None,
    kind: OutcomeKind | None = None,
    preprocess: Any = None,
    rng: Seed = 0,
    n_jobs: int | None = 1,
) -> Plan:
    """Find the training size whose test set best estimates how good a model trained on everyone is.

    Parameters
    ----------
    X : array or DataFrame of shape (n_samples, n_genes)
        Expression on a log scale. Without ``preprocess`` it is used as given.
    y : array, Series or DataFrame of n_samples rows
        Two or more classes; or for survival the columns ``event`` and ``time``, or a structured array.
    classifier : estimator or str, optional
        Any scikit-learn estimator or pipeline, or a built-in one's name. The default is the compound
        covariate at an alpha of 0.001, which takes a second, and for several classes ``"nsc"``. ``"blend"``
        and ``"ridge"`` are planned by a quicker form of them. Others are fitted anew for every split and
        size. For survival, ``predict`` must give a risk score.
    groups : array or Series of shape (n_samples,), optional
        Each sample's patient. Patients stay whole, and sizes still count samples.
    batches : array or Series of shape (n_samples,), optional
        Each sample's batch. Every figure then compares samples only within batches.
    metric : str, optional
        Any that the outcome is scored by, such as ``"auc"`` or ``"brier"``.
        By default accuracy for two classes, balanced accuracy for more, and Harrell's C for survival.
    n_splits : int, optional
        Stratified random splits at each training size. By default ``"stability"`` draws until the
        recommendation is settled, up to 1,000, and ``"bootstrap"`` draws 1,000.
    variance : {"stability", "bootstrap"}
        ``"stability"`` judges what more samples would add by how far models from different splits
        disagree. ``"bootstrap"`` is the paper's method, for the accuracy of two classes.
    df : float, optional
        Degrees of freedom of the learning curve's spline. If given, the bias is read off that curve alone.
    kind : OutcomeKind, optional
        The kind of outcome, as ``Cohort.kind`` gives it, if ``y`` alone does not show it.
    preprocess : transformer, optional
        Steps that learn from other samples, such as imputing. They are fitted on training samples alone.
    rng : int, Generator or None
        The seed. One seed gives one plan, for any ``n_jobs``.
    n_jobs : int
        Workers; -1 for all cores.

    Returns
    -------
    Plan

    Notes
    -----
    The mean squared error at training size t is A + V + B: the variance of the true accuracy over training
    sets, the binomial variance of a test set of n - t, and the squared gap to the accuracy at n.

    References
    ----------
    Dobbin and Simon (2011), BMC Medical Genomics 4:31, the nonparametric method.

    Examples
    --------
    >>> import numpy as np
    >>> y = np.arange(120) % 2
    >>> X = np.random.default_rng(0).normal(size=(120, 500))
    >>> X[:, :10] += y[:, None]
    >>> plan = plan_split(X, y)
    >>> plan.verdict, 60 <= plan.recommended_n_train <= 100
    ('split', True)
    """
    if n_splits is not None:
        n_splits = require_count(n_splits, "The number of splits (--n-splits)", 2)
    if variance not in RULES:
        raise InputError(f"There is no variance estimator {variance!r}. Choose from {', '.join(RULES)}.")
    n_workers, (*seeds, half_seed) = count_workers(n_jobs), child_seeds(rng, 3)
    inputs = Inputs.of(X, y, groups, classifier, batches, kind, preprocess)
    planned, strata = inputs.truth.kind.planned, inputs.truth.target.stratification
    chosen, bootstrap = inputs.metric(metric, planned[0]), variance == "bootstrap"
    if bootstrap:
        if chosen.key != "accuracy" or len(strata.names) != 2:
            raise InputError(
                f"The variance estimator {variance!r} is for the accuracy of two classes alone.\n"
                "Use --variance stability, the default."
            )
        n_splits = n_splits or MOST_SPLITS
    _check_df(df, inputs.sizes)
    experiment, notices = inputs.experiment(
        (chosen, *planned), seeds, n_workers, n_splits and n_splits * (1 + bootstrap), bootstrap=bootstrap
    )
    _check_df(df, experiment.sizes)

    resamples = experiment.run(range(n_splits or experiment.learner.least_splits), n_jobs)
    while True:
        with one_blas_thread:
            rule = RULES[variance](Stability(resamples, experiment), chosen, df)
            halves = half_curves(rule.curve_of, len(resamples), half_seed)
        settled = len(resamples) > 2 and is_settled(rule.curve, halves, rule.usable, rule.splits.unit(chosen))
        if n_splits or settled or len(resamples) >= MOST_SPLITS:
            break
        more = range(len(resamples), min(2 * len(resamples), MOST_SPLITS))
        resamples = Resamples.joined([resamples, experiment.run(more, n_jobs)])

    with one_blas_thread:
        fields, scaling = rule.fields(), classical_scaling(inputs.pictured, strata.codes)
    fields["warnings"] += tuple(notices)
    return Plan(
        **fields,
        monte_carlo=monte_carlo(rule.curve, halves, len(resamples)),
        classifier=describe(inputs.classifier, by_stand_in=experiment.learner.stands_in),
        by_stand_in=experiment.learner.stands_in,
        classes=strata.names,
        n_splits=len(resamples),
        variance=variance,
        scaling=scaling,
        metric=chosen.key,
        settled=settled,
    )


def _check_df(df: float | None, sizes: Ints) -> None:
    if df is not None and not (isinstance(df, Real) and 2 <= df <= len(sizes)):
        raise InputError(
            f"The spline's degrees of freedom (--df) are {df}, and the curve has "
            f"{counted(len(sizes), 'point')}.\n"
            "Give at least 2 and no more than there are points, or leave it out."
        )
