"""Several classes: the balanced accuracy's interval and test, and every classifier on noise."""

import warnings

import numpy as np

import cohortsplit as cs
from benchmarks.harness import table
from cohortsplit.models.catalogue import SEVERAL_CLASSES
from cohortsplit.outcomes.classes import Classes
from cohortsplit.outcomes.multiclass.kind import SeveralClasses
from cohortsplit.outcomes.multiclass.metrics import shuffled_p_value
from cohortsplit.outcomes.target import Predicted

N_TEST_SETS, N_COHORTS = 1000, 12
# The patients of each class, the samples of each patient, and how far each class stands from the rest.
TEST_SETS = [
    ((5, 5, 5), 1, (1.5, 1.5, 1.5)),
    ((5, 8, 15, 30, 40), 1, (0, 0, 0, 0, 0)),
    ((5, 8, 15, 30, 40), 1, (1, 4, 4, 4, 4)),
    ((5, 8, 15, 30, 40), 1, (3.5, 3.5, 3.5, 3.5, 3.5)),
    ((30, 30, 30), 1, (1.5, 1.5, 1.5)),
    ((5, 10, 20), 3, (0, 0, 0)),
    ((5, 10, 20), 3, (2, 2, 2)),
]


def measure() -> str:
    return "\n\n".join(["## Several classes", coverage(), noise()])


def drawn(rng, sizes, n_each, effects):
    """A patient's samples share most of their noise."""
    patients = np.arange(sum(sizes)).repeat(n_each)
    codes = np.repeat(np.arange(len(sizes)), sizes)[patients]
    scores = 0.9 * rng.normal(size=(sum(sizes), len(sizes)))[patients] + np.diag(effects)[codes]
    scores += 0.44 * rng.normal(size=scores.shape)
    scores = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    return Classes(codes, np.arange(len(sizes))), Predicted(scores, scores.argmax(axis=1), scores), patients


def coverage() -> str:
    rows, rng = [], np.random.default_rng(0)
    for sizes, n_each, effects in TEST_SETS:
        balanced, _, auc, _ = SeveralClasses(tuple(map(str, range(len(sizes))))).metrics
        population, row = drawn(rng, [20000] * len(sizes), 1, effects)[:2], []
        sets = [drawn(rng, sizes, n_each, effects) for _ in range(N_TEST_SETS)]
        for metric in (balanced, auc):
            true, found = metric.value(*population), [metric.tested(*one) for one in sets]
            row += [f"{true:.2f}", f"{np.mean([one.low <= true <= one.high for one in found]):.1%}"]
        shown = np.mean([shuffled_p_value(*one) <= 0.05 for one in sets[:400]])
        rows.append((", ".join(map(str, sizes)), n_each, row[0], f"**{row[1]}**", *row[2:], f"{shown:.1%}"))
    header = [
        "Patients by class",
        "Samples each",
        "Balanced accuracy",
        "Covered",
        "AUC",
        "Covered",
        "Beats chance",
    ]
    return (
        "### Test-set intervals\n\n"
        f"{N_TEST_SETS:,} simulated test sets for each row. A 95% interval should cover at least 93% of the "
        "time. The last column is the test against chance in 400 of them: without signal it should be near "
        "2.5%.\n\n" + table(header, rows)
    )


def noise() -> str:
    rows, sizes = [], (8, 12, 18, 27, 45)
    for name in SEVERAL_CLASSES:
        row = [f"`{name}`"]
        for n_each in (1, 2):
            figures = []
            for seed in range(N_COHORTS):
                rng, patients = np.random.default_rng(seed), np.arange(sum(sizes)).repeat(n_each)
                X = rng.normal(size=(sum(sizes), 300))[patients] + 0.3 * rng.normal(size=(len(patients), 300))
                y = np.repeat(range(5), sizes)[patients]
                with warnings.catch_warnings(action="ignore", category=cs.CohortWarning):
                    result = cs.nested_cv(X, y, classifier=name, groups=patients, rng=seed)
                figures.append(result.balanced_accuracy.estimate)
            row.append(f"{np.mean(figures):.3f} ± {np.std(figures, ddof=1) / np.sqrt(N_COHORTS):.3f}")
        rows.append(row)
    return (
        "### Noise\n\n"
        f"The balanced accuracy in nested cross-validation, as its mean and standard error over {N_COHORTS} "
        f"cohorts of 300 random genes and classes of {', '.join(map(str, sizes))} patients. Chance is "
        "0.200.\n\n" + table(["Classifier", "One sample each", "Two near copies each"], rows)
    )
