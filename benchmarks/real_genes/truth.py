"""True error curves, from cohorts drawn out of a larger one. Only the model's fit is the planner's code."""

import zlib

import numpy as np
import pandas as pd
from scipy.interpolate import pchip_interpolate

from benchmarks.harness import remembered
from benchmarks.real_genes.tasks import Task
from cohortsplit.jit import compiled
from cohortsplit.models.catalogue import FAMILIES
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.planning.resampled.cox_sums import cox_scores
from cohortsplit.planning.resampled.running_sums import compound_scores

ALPHA, N_FOLDS, MOST_JUDGES = 0.001, 10, 500
SHARES = np.array([0.2, 0.35, 0.5, 0.65, 0.8, 1])
GRID = np.linspace(0.2, 0.9, 29)
# Draws in a batch, and batches.
DRAWS = {"blend": (16, 2), "ccp": (200, 1)}


def generator(task: Task, *numbers: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(f"{task.cohort} {task.title}".encode()), *numbers])


def draw(labels: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of n patients, in a random order whose every start has the cohort's share of positives."""
    positive = np.diff(np.round(np.arange(n + 1) * labels.mean())) == 1
    rows = np.empty(n, dtype=int)
    for label, places in ((1, positive), (0, ~positive)):
        rows[places] = rng.choice(np.flatnonzero(labels == label), places.sum(), replace=False)
    return rows


@compiled
def concordance(scores: np.ndarray, events: np.ndarray, times: np.ndarray) -> tuple[float, np.ndarray]:
    """Harrell's C, and each patient's influence on it. If all times are equal, it is the AUC."""
    wins, pairs = np.zeros(len(scores)), np.zeros(len(scores))
    for i in np.flatnonzero(events):
        score, time, own_wins, own_pairs = scores[i], times[i], 0, 0
        for j in range(len(scores)):
            outlives = (times[j] > time) | ((times[j] == time) & (events[j] == 0))
            won = outlives * ((score > scores[j]) + (score >= scores[j]))
            wins[j], pairs[j] = wins[j] + won, pairs[j] + 2 * outlives
            own_wins, own_pairs = own_wins + won, own_pairs + 2 * outlives
        wins[i], pairs[i] = wins[i] + own_wins, pairs[i] + own_pairs
    if not pairs.sum():
        return 0.5, wins
    value = wins.sum() / pairs.sum()
    return value, (wins - value * pairs) / (pairs.sum() / 2)


class Judge:
    """Fits a model on rows of a task's cohort, and measures it on others."""

    def __init__(self, task: Task, model: str) -> None:
        self.X, self.labels, self.times = task.load()
        self.model = model

    def cohort(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | pd.DataFrame]:
        """X and y, as a user would give them."""
        if self.times is None:
            return self.X[rows], self.labels[rows]
        return self.X[rows], pd.DataFrame({"event": self.labels[rows], "time": self.times[rows]})

    def scores(self, sets: list[np.ndarray]) -> np.ndarray:
        """Everyone's score under the model of each training set."""
        if self.model != "ccp":
            entry = FAMILIES["two_classes" if self.times is None else "survival"].models[self.model]
            fits = [entry.estimator(random_state=0).fit(*self.cohort(rows)) for rows in sets]
            return np.array(
                [(one.decision_function if self.times is None else one.predict)(self.X) for one in fits]
            )
        train = np.zeros((1, len(sets), len(self.labels)), dtype=np.int8)
        for k, rows in enumerate(sets):
            train[0, k, rows] = 1
        if self.times is not None:
            return cox_scores(self.X, Times(self.labels == 1, self.times), train == 1, ALPHA)[0]
        return compound_scores(self.X, self.labels, train, ALPHA, nested=False)[0]

    def measure(self, scores: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each metric, and the patients' influences on it. Those are within classes, like the draws."""
        scores, labels = scores[rows], self.labels[rows]
        found = [concordance(scores, labels, np.zeros(len(rows)) if self.times is None else self.times[rows])]
        if self.times is None:
            right = (scores > 0) == labels
            found.insert(0, (right.mean(), right / len(rows)))
        values, parts = map(np.array, zip(*found, strict=True))
        classes = np.eye(2)[labels]
        return values, parts - (parts @ classes / np.maximum(classes.sum(axis=0), 1))[:, labels]

    def others(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(np.delete(np.arange(len(self.labels)), rows))[:MOST_JUDGES]

    def cross_validated(self, rows: np.ndarray) -> np.ndarray:
        """The mean over ten stratified folds."""
        rows = rows[np.argsort(self.labels[rows], kind="stable")]
        fold = np.arange(len(rows)) % N_FOLDS
        scores = self.scores([rows[fold != k] for k in range(N_FOLDS)])
        return np.mean([self.measure(scores[k], rows[fold == k])[0] for k in range(N_FOLDS)], axis=0)


@remembered
def one_batch(task: Task, model: str, n: int, n_draws: int, number: int) -> dict[str, np.ndarray]:
    """By draw, share and metric: the true value, its noise and its gap's to the last, and the test result."""
    judge, rng, sizes = Judge(task, model), generator(task, n, 0, number), np.round(SHARES * n).astype(int)
    cohorts = [draw(judge.labels, n, rng) for _ in range(n_draws)]
    fitted = judge.scores([rows[:size] for rows in cohorts for size in sizes]).reshape(
        n_draws, len(sizes), -1
    )
    found = []
    for rows, scores in zip(cohorts, fitted, strict=True):
        rest = judge.others(rows, rng)
        values, parts = map(np.array, zip(*(judge.measure(one, rest) for one in scores), strict=True))
        tested = [judge.measure(one, rows[size:])[0] for one, size in zip(scores[:-1], sizes, strict=False)]
        noises = (np.square(one).sum(axis=2) for one in (parts, parts - parts[-1]))
        found.append((values, *noises, np.array([*tested, values[-1]])))
    names = ("value", "variance", "gap_variance", "tested")
    return dict(zip(names, map(np.array, zip(*found, strict=True)), strict=True)) | {"n_judges": len(rest)}


@remembered
def true_performance(task: Task, model: str, n_train: int, n_draws: int) -> np.ndarray:
    """The headline metric, on other patients, of models fitted on so many."""
    judge, rng = Judge(task, model), generator(task, n_train, 2)
    cohorts = [draw(judge.labels, n_train, rng) for _ in range(n_draws)]
    fitted = zip(judge.scores(cohorts), cohorts, strict=True)
    return np.array([judge.measure(scores, judge.others(rows, rng))[0][-1] for scores, rows in fitted])


def true_curves(task: Task, model: str, n: int) -> dict[str, np.ndarray]:
    """For each metric, the RMSE at each of ``GRID`` of a test set about the model fitted on all n.

    It is the squared gap between the two models, less its own noise, plus the test set's variance. Both are
    measured on the patients left out, which needs far fewer draws than the test results themselves would.
    """
    n_draws, n_batches = DRAWS[model]
    batches = [one_batch(task, model, n, n_draws, number) for number in range(n_batches)]
    value, variance, noise = (
        np.concatenate([one[key] for one in batches]) for key in ("value", "variance", "gap_variance")
    )
    gap, shares = value - value[:, -1:], np.round(SHARES * n) / n
    squares = np.maximum((gap**2).mean(axis=0) - noise.mean(axis=0), gap.mean(axis=0) ** 2)
    of_one = variance.mean(axis=0) * batches[0]["n_judges"]
    return {
        metric: np.sqrt(
            pchip_interpolate(shares, squares[:, m], GRID)
            + np.interp(GRID, shares, of_one[:, m]) / (n - n * GRID)
        )
        for m, metric in enumerate(task.metrics)
    }
