"""True error curves, from cohorts drawn out of a larger one. Only the model's fit is the planner's code."""

import zlib

import numpy as np
import pandas as pd

from benchmarks.harness import remembered
from benchmarks.real_genes.tasks import Task
from cohortsplit.jit import compiled
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.planning.resampled.cox_sums import cox_scores
from cohortsplit.planning.resampled.running_sums import compound_scores

ALPHA, N_FOLDS, BATCH = 0.001, 10, 20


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
def concordance(scores: np.ndarray, events: np.ndarray, times: np.ndarray) -> float:
    """Harrell's C. If all times are equal, it is the AUC."""
    wins, pairs = 0, 0
    for i in np.flatnonzero(events):
        score, time = scores[i], times[i]
        for j in range(len(scores)):
            outlives = (times[j] > time) | ((times[j] == time) & (events[j] == 0))
            pairs += outlives
            wins += outlives * ((score > scores[j]) + (score >= scores[j]))
    return wins / (2 * pairs) if pairs else 0.5


class Judge:
    """Fits the default model on rows of a task's cohort, and measures it on others."""

    def __init__(self, task: Task) -> None:
        self.X, self.labels, self.times = task.load()
        self.metrics = ("accuracy", "auc") if self.times is None else ("c_index",)

    def cohort(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | pd.DataFrame]:
        """X and y, as a user would give them."""
        if self.times is None:
            return self.X[rows], self.labels[rows]
        return self.X[rows], pd.DataFrame({"event": self.labels[rows], "time": self.times[rows]})

    def scores(self, sets: list[list[np.ndarray]], *, nested: bool) -> np.ndarray:
        train = np.zeros((len(sets), len(sets[0]), len(self.labels)), dtype=np.int8)
        for i, j in np.ndindex(train.shape[:2]):
            train[i, j, sets[i][j]] = 1
        if self.times is not None:
            return cox_scores(self.X, Times(self.labels == 1, self.times), train == 1, ALPHA)
        return compound_scores(self.X, self.labels, train, ALPHA, nested=nested)

    def measure(self, scores: np.ndarray, rows: np.ndarray) -> tuple[float, ...]:
        scores, labels = scores[rows], self.labels[rows]
        if self.times is not None:
            return (concordance(scores, labels, self.times[rows]),)
        return np.count_nonzero((scores > 0) == labels) / len(rows), concordance(
            scores, labels, np.zeros(len(rows))
        )

    def on_the_rest(self, scores: np.ndarray, rows: np.ndarray) -> tuple[float, ...]:
        return self.measure(scores, np.delete(np.arange(len(self.labels)), rows))

    def cross_validated(self, rows: np.ndarray) -> np.ndarray:
        """The mean over ten stratified folds."""
        rows = rows[np.argsort(self.labels[rows], kind="stable")]
        fold = np.arange(len(rows)) % N_FOLDS
        scores = self.scores([[rows[fold != k] for k in range(N_FOLDS)]], nested=False)[0]
        return np.mean([self.measure(scores[k], rows[fold == k]) for k in range(N_FOLDS)], axis=0)


@remembered
def true_curves(task: Task, n: int, n_draws: int, n_cv_draws: int) -> dict[str, dict[str, np.ndarray]]:
    """For each metric, the RMSE of a test set, and of cross-validation, against the model fitted on all n."""
    judge, rng = Judge(task), generator(task, n)
    sizes = np.arange(10, n - 9, 5 if n < 100 else 10)
    cohorts = [draw(judge.labels, n, rng) for _ in range(n_draws)]
    tested, targets = [], []
    for start in range(0, n_draws, BATCH):
        batch = cohorts[start : start + BATCH]
        fitted = judge.scores([[rows[:size] for size in (*sizes, n)] for rows in batch], nested=True)
        for rows, scores in zip(batch, fitted, strict=True):
            tested.append([judge.measure(scores[k], rows[size:]) for k, size in enumerate(sizes)])
            targets.append(judge.on_the_rest(scores[-1], rows))
    misses = np.array(tested) - np.array(targets)[:, None]
    cv_misses = (
        np.array([judge.cross_validated(rows) for rows in cohorts[:n_cv_draws]]) - targets[:n_cv_draws]
    )
    return {
        metric: {
            "n_train": sizes,
            "rmse": np.sqrt(np.mean(misses[..., m] ** 2, axis=0)),
            "bias": misses[..., m].mean(axis=0),
            "cv_rmse": np.sqrt(np.mean(cv_misses[:, m] ** 2)),
            "full": np.mean(targets, axis=0)[m],
        }
        for m, metric in enumerate(judge.metrics)
    }


@remembered
def true_performance(task: Task, n_train: int, n_draws: int) -> np.ndarray:
    """The headline metric, on everyone else, of models fitted on so many patients."""
    judge, rng = Judge(task), generator(task, n_train, 2)
    cohorts = [draw(judge.labels, n_train, rng) for _ in range(n_draws)]
    fitted = judge.scores([cohorts], nested=False)[0]
    return np.array([judge.on_the_rest(*pair)[-1] for pair in zip(fitted, cohorts, strict=True)])
