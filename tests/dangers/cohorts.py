"""Cohorts in which no gene knows the outcome, each with a fault that makes a model look good."""

import numpy as np
import pandas as pd

from tests.studies import files

TWO_CLASSES = ["--outcome", "relapse", "--positive", "yes"]
SURVIVAL = [*TWO_CLASSES, "--time", "months"]
KINDS = {"two classes": TWO_CLASSES, "survival": SURVIVAL}
N_GENES = 150


def honest(kind, seed=0, n=120, n_genes=N_GENES):
    rng = np.random.default_rng([seed, 1])
    ids = pd.Index([f"kqz{i:03d}wv" for i in range(n)], name="sample_id")
    sheet = pd.DataFrame({"age": rng.normal(60, 10, n).round(1)}, ids)
    if kind == "survival":
        death, left = rng.exponential(50, n), rng.uniform(20, 160, n)
        sheet["relapse"], sheet["months"] = (
            np.where(death <= left, "yes", "no"),
            np.minimum(death, left).round(2),
        )
    else:
        sheet["relapse"] = rng.permutation(np.resize(["yes", "no"], n))
    values = rng.normal(size=(n, n_genes)) + rng.uniform(6, 11, n_genes)
    return sheet, pd.DataFrame(values, ids, [f"G{j}" for j in range(n_genes)])


def worse(sheet):
    """The half of the patients with the worse outcome."""
    if "months" not in sheet:
        return (sheet["relapse"] == "yes").to_numpy()
    return ((sheet["relapse"] == "yes") & (sheet["months"] < sheet["months"].quantile(0.6))).to_numpy()


def repeated(kind, seed, n, times, noise):
    rng, (sheet, X) = np.random.default_rng([seed, 2]), honest(kind, seed, n)
    rows = rng.permutation(np.repeat(np.arange(n), times))
    ids = pd.Index([f"kqz{i:03d}wv" for i in range(len(rows))], name="sample_id")
    X = X.iloc[rows].set_axis(ids) + noise * rng.normal(size=(len(rows), X.shape[1]))
    return sheet.iloc[rows].set_axis(ids), X, rows


def repeated_patients(kind, seed=0, column="patient_id"):
    sheet, X, rows = repeated(kind, seed, 60, 3, noise=0.8)
    return sheet.assign(**{column: 5000 + 7 * rows}), X


def copied_specimens(kind, seed=0, n=80, times=2):
    return repeated(kind, seed, n, times, noise=0.1)[:2]


def follow_up_among_genes(kind, seed=0):
    sheet, X = honest(kind, seed)
    times = sheet["months"] if kind == "survival" else np.where(worse(sheet), 10, 90) + sheet["age"] / 10
    return sheet, X.assign(recurred=(sheet["relapse"] == "yes").astype(int), futime=30 * times)


def unequal_depth(kind, seed=0):
    rng, (sheet, X) = np.random.default_rng([seed, 3]), honest(kind, seed)
    depth = np.where(worse(sheet), 2.0, 1.0) * rng.lognormal(0, 0.2, len(X))
    return sheet, pd.DataFrame(rng.poisson(2 ** (X - 6) * depth[:, None]), X.index, X.columns)


def confounded_batch(kind, seed=0, column="batch", levels=("one", "two")):
    rng, (sheet, X) = np.random.default_rng([seed, 4]), honest(kind, seed, 200)
    second = worse(sheet) ^ (rng.permutation(len(X)) < 0.1 * len(X))
    return sheet.assign(**{column: np.array(levels)[second * 1]}), X + np.outer(
        second, rng.normal(size=N_GENES)
    )


def late_recruits(kind, seed=0):
    rng, (sheet, X) = np.random.default_rng([seed, 5]), honest(kind, seed)
    late = rng.permutation(len(X)) < len(X) / 2
    death, left = rng.exponential(50, len(X)), np.where(late, 8, 150) * rng.uniform(0.5, 1, len(X))
    sheet["relapse"] = np.where(death <= left, "yes", "no")
    return sheet.assign(follow_up=np.minimum(death, left).round(2)), X + np.outer(
        late, rng.normal(size=N_GENES)
    )


def normal_tissue(kind, seed=0, column="tissue", levels=("Tumor", "Normal")):
    rng, (sheet, X) = np.random.default_rng([seed, 6]), honest(kind, seed)
    normal = worse(sheet) & (rng.random(len(X)) < 0.6)
    return sheet.assign(**{column: np.array(levels)[normal * 1]}), X + np.outer(
        normal, rng.normal(size=N_GENES)
    )


# Each fault, its answer and code, and the kinds of outcome that it applies to.
NO_SIGNAL = {
    (fault.__name__, kind): (fault, answer, code)
    for fault, answer, code, kinds in [
        (repeated_patients, "mend", "repeated_patients", KINDS),
        (copied_specimens, "mend", "near_duplicates", KINDS),
        (follow_up_among_genes, "mend", "clinical_in_matrix", KINDS),
        (unequal_depth, "stop", "looks_unlogged", KINDS),
        (confounded_batch, "mend", "confounded_with_outcome", KINDS),
        (late_recruits, "stop", "censored_as_negative", ["two classes"]),
        (normal_tissue, "stop", "mixed_sample_types", KINDS),
    ]
    for kind in kinds
}
FAST = ["--classifier", "ccp", "--cv-folds", "3", "--cv-repeats", "1"]


def inputs(folder, sheet, X, kind="two classes"):
    """Save both files, and return the options that name them, the outcome and the study."""
    return [*files(folder, sheet, X.round(3)), *KINDS.get(kind, []), "--out", folder / "study"]


def answers(stored):
    """The answer to each danger that a stored result met, by code."""
    return {one["code"]: one["answer"] for one in stored["warnings"] if "answer" in one}


def headline(figures):
    return figures.get("c_index") or figures["auc"]


def holds_chance(figures):
    return headline(figures)["low"] <= 0.5 <= headline(figures)["high"]
