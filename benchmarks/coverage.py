"""How often the 95% intervals of a test set, and of cross-validation, hold the true value."""

import numpy as np
from scipy.special import expit, ndtr, ndtri

from benchmarks.harness import table
from cohortsplit.classifiers import CompoundCovariate, ShrunkenCentroids
from cohortsplit.evaluation.cross_validation import nested_cv
from cohortsplit.outcomes.binary.auc import auc_interval
from cohortsplit.outcomes.binary.kind import Binary, TwoClasses
from cohortsplit.outcomes.target import Predicted
from cohortsplit.outcomes.truth import Truth
from cohortsplit.parallel import run_tasks
from cohortsplit.results import METRICS, Estimate

TARGET = 0.93
AUCS = (0.7, 0.8, 0.9, 0.95, 0.99)
N_TEST_SETS, N_COHORTS = 4000, 400
# Positive patients, negative patients, samples a patient, correlation of a patient's scores.
SINGLE = [(*sizes, 1, 0.0) for sizes in [(15, 15), (6, 24), (25, 25), (15, 35), (50, 50), (25, 75), (10, 90)]]
CLUSTERED = [(8, 7, 2, 0.5), (15, 15, 2, 0.9), (8, 22, 3, 0.6), (25, 25, 2, 0.5), (10, 10, 5, 0.6)]
# Classifier, positive patients, negative patients, samples a patient, effect of each of 10 genes in 500.
COHORTS = [
    ("ccp", 30, 30, 1, 0.0),
    ("ccp", 30, 30, 1, 0.6),
    ("ccp", 30, 30, 1, 1.0),
    ("ccp", 25, 75, 1, 0.6),
    ("ccp", 100, 100, 1, 0.4),
    ("ccp", 20, 20, 2, 0.8),
    ("nsc", 30, 30, 1, 0.0),
    ("nsc", 30, 30, 1, 0.7),
]


def holds(interval: Estimate, truth: float) -> float:
    """1 or 0, or NaN if either is undefined."""
    return np.nan if np.isnan(interval.low + truth) else float(interval.low <= truth <= interval.high)


def cover_test_sets(n_sets: int, task: tuple) -> np.ndarray:
    """Each metric's coverage, for normal scores cut midway between the classes."""
    seed, (n_positive, n_negative, n_each, correlation), auc = task
    rng, shift = np.random.default_rng(seed), np.sqrt(2) * ndtri(auc)
    patients = np.repeat(np.arange(n_positive + n_negative), n_each)
    y, right = (patients < n_positive).astype(int), ndtr(shift / 2)
    share = y.mean()
    truth = dict.fromkeys(METRICS, right) | {
        "auc": auc,
        "ppv": share * right / (share * right + (1 - share) * (1 - right)),
        "npv": (1 - share) * right / ((1 - share) * right + share * (1 - right)),
    }
    covered = []
    for _ in range(n_sets):
        own = np.sqrt(correlation) * rng.normal(size=patients[-1] + 1)[patients]
        scores = shift * (y - 0.5) + own + np.sqrt(1 - correlation) * rng.normal(size=len(y))
        metrics = Truth(TwoClasses(), Binary.of(y), patients).estimates(
            Predicted(expit(scores), 1 * (scores > 0))
        )
        covered.append([holds(metrics[metric], truth[metric]) for metric in METRICS])
    return np.nanmean(covered, axis=0)


def cover_cross_validation(n_cohorts: int, task: tuple) -> np.ndarray:
    """A row for each cohort: the final model's true AUC, the interval's width, and what was covered."""
    seed, (name, n_positive, n_negative, n_each, effect) = task
    rng = np.random.default_rng(seed)
    classifier = CompoundCovariate(alpha=0.01) if name == "ccp" else ShrunkenCentroids(n_inner_folds=5)
    patients = np.repeat(np.arange(n_positive + n_negative), n_each)
    y, groups = (patients < n_positive).astype(int), patients if n_each > 1 else None
    means, rows = effect * (np.arange(500) < 10), []
    for _ in range(n_cohorts):
        noise = np.sqrt(0.7) * rng.normal(size=(patients[-1] + 1, 500))[patients]
        X = y[:, None] * means + noise + np.sqrt(0.3) * rng.normal(size=noise.shape)
        result = nested_cv(X, y, classifier=classifier, groups=groups, rng=rng)
        truth = true_metrics(classifier.fit(X, y, groups), means, y.mean())
        covered = [holds(getattr(result, metric), truth[metric]) for metric in METRICS]
        rows.append([truth["auc"], result.auc.high - result.auc.low, *covered])
    return np.array(rows)


def true_metrics(model, means: np.ndarray, share: float) -> dict[str, float]:
    """A linear classifier's exact performance on independent unit-normal genes."""
    at_zero, *at_units = model.decision_function(np.eye(len(means) + 1, len(means), k=-1))
    weights = np.array(at_units) - at_zero
    spread = max(np.linalg.norm(weights), 1e-12)
    cut = at_zero if weights.any() else 1.0 if at_zero > 0 else -1.0
    sensitivity, specificity = ndtr((cut + weights @ means) / spread), ndtr(-cut / spread)
    tp, tn = share * sensitivity, (1 - share) * specificity
    fn, fp = share - tp, 1 - share - tn
    return {
        "auc": ndtr(weights @ means / spread / np.sqrt(2)),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "accuracy": tp + tn,
        "ppv": tp / (tp + fp) if tp + fp else np.nan,
        "npv": tn / (tn + fn) if tn + fn else np.nan,
    }


def test_set_table(n_sets: int, n_jobs: int) -> str:
    designs = [*SINGLE, *CLUSTERED]
    tasks = [((i, j), design, auc) for i, design in enumerate(designs) for j, auc in enumerate(AUCS)]
    covered = run_tasks(cover_test_sets, n_sets, tasks, label="Test sets", n_jobs=n_jobs)
    rows = [
        [
            f"{positive}, {negative}",
            f"{each} ({correlation})" if each > 1 else 1,
            f"{shares[:, 1:].min():.1%}",
            "met" if shares[:, 1:].min() >= TARGET else "**missed**",
        ]
        for (positive, negative, each, correlation), shares in zip(
            designs, np.reshape(covered, (len(designs), len(AUCS), -1)), strict=True
        )
    ]
    header = ["Patients (+, −)", "Samples each (correlation)", "Lowest coverage", f"Target: {TARGET:.0%}"]
    return table(header, rows)


def largest_rise(n_positive: int, n_negative: int, rng: np.random.Generator) -> float:
    """The most that the AUC's lower limit rises as a perfect ranking is spoilt, pair by pair, to chance."""
    y, order = np.repeat([0, 1], [n_negative, n_positive]), np.arange(n_negative + n_positive)
    lows, last, focus = [], n_negative, rng.integers(4)
    for _ in range(n_positive * n_negative // 2):
        lows.append(auc_interval(y, order.astype(float), order).low)
        # Swaps near the last one pile the errors on a few samples, which is the hardest case.
        right = np.flatnonzero(y[:-1] < y[1:])
        weights = np.exp(-focus * np.abs(right - last)) + 1e-3
        last = rng.choice(right, p=weights / weights.sum())
        y[last : last + 2] = 1, 0
    return float(np.max(lows - np.minimum.accumulate(lows)))


def order_table(n_rankings: int = 20) -> str:
    rng, sizes = np.random.default_rng(0), [(5, 5), (10, 10), (16, 17), (6, 24), (25, 25)]
    rises = [max(largest_rise(*size, rng) for _ in range(n_rankings)) for size in sizes]
    header = ["Patients (+, −)", *(f"{positive}, {negative}" for positive, negative in sizes)]
    return table(header, [["Largest rise", *(f"{rise:.3f}" for rise in rises)]])


def cross_validation_table(n_cohorts: int, n_jobs: int) -> str:
    results = run_tasks(
        cover_cross_validation, n_cohorts, list(enumerate(COHORTS)), label="Cohorts", n_jobs=n_jobs
    )
    rows = []
    for (name, positive, negative, each, effect), result in zip(COHORTS, results, strict=True):
        auc, width, *shares = np.nanmean(result, axis=0)
        sizes = f"{positive}, {negative}" + (f" ({each} samples each)" if each > 1 else "")
        rows.append(
            [name, sizes, effect, f"{auc:.2f}", f"{width:.2f}", *(f"{share:.1%}" for share in shares)]
        )
    return table(
        ["Classifier", "Patients (+, −)", "Effect", "True AUC", "AUC interval's width", *METRICS.values()],
        rows,
    )


def standard_error(n_trials: int) -> str:
    return f"A coverage's standard error is about {100 * np.sqrt(0.05 * 0.95 / n_trials):.1f} points."


def measure(n_sets: int = N_TEST_SETS, n_cohorts: int = N_COHORTS, n_jobs: int = -1) -> str:
    return f"""## Coverage of the 95% intervals

### Test sets

Scores are normal with equal variance in the two classes, and are cut midway between them. The table gives the
lowest coverage of sensitivity, specificity, accuracy, PPV and NPV, in {n_sets:,} simulated test sets at each
of five AUCs from 0.7 to 0.99. [The AUC's own interval](intervals.md) has a page.
{standard_error(n_sets)}

{test_set_table(n_sets, n_jobs)}

### Worse results and lower limits

No result has a higher lower limit than a perfect one. Below that the limit also depends on how the errors are
spread. This is the most that it rose above any earlier value while 20 perfect
rankings of each size were spoilt, one pair at a time, down to chance.

{order_table()}

### Cross-validation

Each row is {n_cohorts} simulated cohorts of 500 independent genes, 10 of them shifted by the effect, under
one repeat of 5 folds. The true value is the exact performance of the model fitted to that whole cohort.
`ccp` has alpha 0.01, and `nsc` tunes its threshold on 5 inner folds. Two samples of a patient have a
correlation of 0.7. The true AUC and the width are means. These intervals are approximate, and have no target.
{standard_error(n_cohorts)}

{cross_validation_table(n_cohorts, n_jobs)}
"""
