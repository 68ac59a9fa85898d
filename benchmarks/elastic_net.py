"""The elastic net beside cv.glmnet and skglm: speed and accuracy, then compile time, memory and nested CV."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, log_loss
from threadpoolctl import threadpool_limits

from benchmarks import continuous
from benchmarks.harness import Skipped, cpu_seconds, real_data, table
from cohortsplit.classifiers import PenalizedLogistic
from cohortsplit.models.linear import Binomial, Cox, Gaussian, Multinomial, elastic_net
from cohortsplit.models.linear.descent import loss
from cohortsplit.models.regression.base import Training
from cohortsplit.regression import PenalizedLinear
from cohortsplit.resampling.folds import inner_folds, stratified_folds

# Cohort, outcome, time column, l1_ratio.
TASKS = [
    ("rosenwald", "class", None, 0.5),
    ("rosenwald", "class", None, 1.0),
    ("scanb", "er_status", None, 0.5),
    ("nki", "metastasis", None, 0.5),
    ("rosenwald", "subgroup", None, 0.5),
    ("scanb", "pam50_subtype", None, 0.5),
    ("yeoh_all", "subtype", None, 0.5),
    ("bhattacharjee_lung", "histology", None, 0.5),
    ("rosenwald", "dead", "followup_years", 0.5),
    ("metabric", "dss_event", "os_months", 0.5),
]
# A side is run again, up to three times, until it has used this many seconds. skglm is stopped at the limit.
BUDGET, LIMIT = 5, 45
SEEDS = range(100, 105)


@dataclass
class Problem:
    X: np.ndarray
    y: np.ndarray
    time: np.ndarray | None
    l1_ratio: float

    def __post_init__(self):
        self.folds = inner_folds(self.y, None, 10, 1)
        self.family = "cox" if self.time is not None else "multinomial" if self.y.max() > 1 else "binomial"

    def likelihood(self):
        if self.family == "cox":
            return Cox(self.time, self.y)
        return (Binomial if self.family == "binomial" else Multinomial)(self.y)

    def tune(self, stop_early):
        options = {"l1_ratio": self.l1_ratio, "folds": self.folds, "stop_early": stop_early}
        return elastic_net(self.X, self.likelihood(), **options)


def measure() -> str:
    real_data()
    if not (rscript := shutil.which(os.environ.get("RSCRIPT", "Rscript"))):
        raise Skipped("R is absent; put Rscript on the path, or set RSCRIPT")
    needs = "stopifnot(packageVersion('glmnet') >= '5.0', requireNamespace('jsonlite'))"
    if subprocess.run([rscript, "-e", needs], capture_output=True).returncode:
        raise Skipped(f"{rscript} lacks glmnet 5.0 or jsonlite")
    with threadpool_limits(1):
        return "\n\n".join(
            ["## The elastic net", speed(rscript), least_squares(rscript), costs(), several_classes()]
        )


def read(name, outcome, time_column=None):
    """The samples that have this outcome."""
    folder = real_data() / "cohorts" / name
    sheet = pd.read_csv(folder / "samples.csv", index_col="sample_id").dropna(subset=outcome)
    X = pd.read_csv(folder / "expression.csv.gz", index_col="sample_id").loc[sheet.index]
    times = sheet[time_column].to_numpy() if time_column else None
    return np.ascontiguousarray(X, dtype=float), pd.factorize(sheet[outcome], sort=True)[0], times


def least_seconds(work):
    times = []
    while len(times) < 3 and sum(times) < BUDGET:
        times.append(cpu_seconds(work, 1))
    return min(times)


def speed(rscript) -> str:
    times, errors = [], []
    for name, outcome, time_column, l1_ratio in TASKS:
        problem = Problem(*read(name, outcome, time_column), l1_ratio)
        whole, early = problem.tune(False), problem.tune(True)
        with mock.patch("cohortsplit.models.linear.path.PATH_TOLERANCE", 1e-9):
            exact = problem.tune(False).deviance
        ours, ours_early = (least_seconds(partial(problem.tune, stop)) for stop in (False, True))
        glmnet = run_glmnet(rscript, problem, whole.penalties)
        skglm_seconds, skglm_deviance = run_skglm(problem, whole.penalties)
        kind = "Cox" if time_column else f"{problem.y.max() + 1} classes"
        label = f"{name}, {kind}" + (", lasso" if l1_ratio == 1 else "")
        size, slow = "{:,} × {:,}".format(*problem.X.shape), glmnet["seconds"]
        ratios = f"**{slow / ours:.0f}**", f"{ours_early:.2f}", f"{slow / ours_early:.0f}"
        times.append((label, size, f"{slow:.1f}", skglm_seconds, f"{ours:.2f}", *ratios))
        curves = [whole.deviance, glmnet["deviance"], skglm_deviance]
        gaps = ["-" if c is None else f"{np.abs(c / exact[: len(c)] - 1).max():.2%}" for c in curves]
        steps = [np.argmin(c) + 1 for c in (exact, whole.deviance, early.deviance, glmnet["deviance"])]
        errors.append((label, *gaps, ", ".join(map(str, steps))))
        print(times[-1], errors[-1], file=sys.stderr, flush=True)
    header = ["Task", "Size", "cv.glmnet", "skglm", "cohortsplit", "Times faster than glmnet"]
    return (
        "### Speed\n\n"
        "CPU seconds on one thread to standardise, and to fit the same 100 penalties on all samples and in "
        "the same ten folds (six for the lung cohort, whose least class has six samples). `l1_ratio` is 0.5 "
        "but for the lasso, and Cox ties are Breslow's on every side. Each side is warmed up, and then has "
        f"its least time of three runs, or of fewer once it has used {BUDGET} seconds. "
        f"glmnet {glmnet['version']} and skglm {version('skglm')} (`ProxNewton`, warm starts; it has no "
        "multinomial model) run at their default tolerances. The target is 4 times glmnet. The last two "
        "columns are what the estimators do: they leave the path once the deviance has clearly turned. The "
        "solver was not tuned on nki, the lung cohort or the lasso.\n\n"
        f"{table([*header, 'Stopping early', 'Times faster'], times)}\n\n"
        "### Accuracy at that speed\n\n"
        "The largest error in the cross-validated deviance along the path, against our solver at a "
        "thousandth of its usual tolerance. glmnet also clips held-out probabilities at 0.00001, which "
        "counts here as error. The last column is the penalty chosen, by its place in the path.\n\n"
        + table(["Task", "cohortsplit", "cv.glmnet", "skglm", "Exact, ours, stopping early, glmnet"], errors)
    )


def least_squares(rscript) -> str:
    rows = []
    for name, outcome, _ in continuous.COHORTS:
        X, y = (np.ascontiguousarray(part, dtype=float) for part in continuous.read(name, outcome))
        folds = Training.of(X, y, None, 10, np.random.default_rng(0)).folds
        whole_path = partial(elastic_net, X, Gaussian(y), l1_ratio=0.5, folds=folds, stop_early=False)
        fit = partial(PenalizedLinear(random_state=0).fit, X, y)
        whole, chosen = whole_path(), fit().tuning_["penalty"]
        problem = SimpleNamespace(X=X, y=y, time=None, l1_ratio=0.5, folds=folds, family="gaussian")
        glmnet = run_glmnet(rscript, problem, None)
        slow, seconds = glmnet["seconds"], [least_seconds(work) for work in (fit, whole_path)]
        steps = np.argmin(np.abs(whole.penalties - chosen)) + 1, np.argmin(glmnet["deviance"]) + 1
        rows.append(
            (
                name,
                "{:,} × {:,}".format(*X.shape),
                f"{slow:.2f}",
                f"{seconds[0]:.3f}",
                f"**{slow / seconds[0]:.0f}**",
                f"{seconds[1]:.3f}",
                f"{slow / seconds[1]:.0f}",
                "{}, {}".format(*steps),
            )
        )
    header = [
        "Cohort",
        "Size",
        "cv.glmnet",
        "`PenalizedLinear`",
        "Times faster",
        "Whole path",
        "Times faster",
    ]
    return (
        "### A continuous outcome\n\n"
        "CPU seconds for a tuned fit in the same ten folds, timed as above, beside glmnet "
        f"{glmnet['version']} with its own default path. The target is 10 times glmnet. The estimator stops "
        "early and takes long strides; the whole path is all 100 penalties in every fold.\n\n"
        + table([*header, "Penalty chosen: ours, glmnet's"], rows)
    )


def run_glmnet(rscript, problem, penalties):
    fold = np.empty(len(problem.y), int)
    for k, (_, held_out) in enumerate(problem.folds):
        fold[held_out] = k
    task = {"shape": problem.X.shape, "family": problem.family, "alpha": problem.l1_ratio, "budget": BUDGET}
    task |= {"y": problem.y, "time": problem.time, "fold": fold, "penalties": penalties}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        problem.X.tofile(folder / "x.bin")
        (folder / "task.json").write_text(json.dumps(task, default=np.ndarray.tolist))
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run([rscript, Path(__file__).with_suffix(".R"), folder], check=True, env=one_thread)
        return json.loads((folder / "result.json").read_text())


def run_skglm(problem, penalties):
    """Its seconds, as text, and its cross-validated deviance."""
    if problem.family == "multinomial":
        return "-", None
    everyone, scores = np.arange(len(problem.y)), []
    skglm_path(problem, everyone, penalties[:3], np.inf)

    def work():
        stop = time.process_time() + LIMIT
        parts = [*(train for train, _ in problem.folds), everyone]
        scores[:] = [skglm_path(problem, rows, penalties, stop) for rows in parts]

    try:
        seconds = least_seconds(work)
    except TimeoutError:
        return f"over {LIMIT}", None
    likelihood, spare = problem.likelihood(), np.zeros((3, len(everyone)))

    def deviance(eta, rows):
        weights = np.isin(likelihood.order, rows).astype(float)
        value = loss(
            likelihood.family,
            likelihood.targets,
            likelihood.risk_sets,
            weights,
            eta[None, likelihood.order],
            spare,
        )
        return 2 * (value - likelihood.least_loss(weights)) / len(everyone)

    gaps = [
        [deviance(eta, everyone) - deviance(eta, train) for eta in path]
        for (train, _), path in zip(problem.folds, scores[:-1], strict=True)
    ]
    return f"{seconds:.1f}", np.sum(gaps, axis=0)


def skglm_path(problem, rows, penalties, stop):
    from skglm import datafits
    from skglm.penalties import L1_plus_L2
    from skglm.solvers import ProxNewton

    cox = problem.family == "cox"
    Z = (problem.X - problem.X[rows].mean(axis=0)) / problem.X[rows].std(axis=0)
    train = np.asfortranarray(Z[rows])
    y = np.column_stack([problem.time, problem.y])[rows] if cox else 2.0 * problem.y[rows] - 1
    solver, datafit = ProxNewton(fit_intercept=not cox), datafits.Cox() if cox else datafits.Logistic()
    w, fitted, path = np.zeros(Z.shape[1] + (not cox)), np.zeros(len(rows)), []
    for penalty in penalties:
        if time.process_time() > stop:
            raise TimeoutError
        w = solver.solve(train, y, datafit, L1_plus_L2(penalty, problem.l1_ratio), w, fitted)[0]
        path.append(w.copy())
    path = np.array(path)
    return path @ Z.T if cox else path[:, :-1] @ Z.T + path[:, -1:]


FIRST_CALL = """
import time
from cohortsplit.models.linear import Binomial, elastic_net
start = time.process_time()
elastic_net([[0.0], [1.0], [2.0], [3.0]], Binomial([0, 1, 0, 1]), l1_ratio=0.5, folds=[([0, 1], [2, 3])])
print(time.process_time() - start)
"""


def costs() -> str:
    with tempfile.TemporaryDirectory() as cache:
        run = partial(subprocess.check_output, env=os.environ | {"NUMBA_CACHE_DIR": cache})
        first, later = (float(run([sys.executable, "-c", FIRST_CALL])) for _ in range(2))
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2400, 22000))
    X += rng.normal(size=(2400, 1))
    noisy = X[:, :100].reshape(2400, 5, 20).sum(axis=2) / 3 + rng.gumbel(size=(2400, 5))
    rows = []
    for label, y in [("2 classes", noisy[:, 0] > noisy[:, 1]), ("5 classes", noisy.argmax(axis=1))]:
        tracemalloc.start()
        seconds = cpu_seconds(partial(PenalizedLogistic(random_state=0).fit, X, y), 1)
        rows.append((label, f"{seconds:.0f}", f"{1 + tracemalloc.get_traced_memory()[1] / X.nbytes:.2f}"))
        tracemalloc.stop()
    return (
        "### Compile time and memory\n\n"
        f"The first call after installing takes {first:.1f} CPU seconds to compile, for all four models at "
        f"once. A later process loads that code in {later:.1f}.\n\n"
        f"A tuned `PenalizedLogistic` on 2,400 × 22,000 simulated values ({X.nbytes / 1e6:.0f} MB). Memory "
        "is the matrix plus the peak that `tracemalloc` sees, and tracing slows the fit.\n\n"
        + table(["Outcome", "CPU seconds", "Peak memory over the matrix's size (target: 3)"], rows)
    )


def several_classes() -> str:
    rows = []
    for name, outcome, target in [("yeoh_all", "subtype", 0.80), ("bhattacharjee_lung", "histology", 0.88)]:
        X, y, _ = read(name, outcome)
        for priors in ("auto", "training"):
            accuracies, losses = [], []
            for seed in SEEDS:
                held = np.empty((len(y), y.max() + 1))
                for train, test in stratified_folds(y, None, 5, seed):
                    model = PenalizedLogistic(priors=priors, random_state=seed).fit(X[train], y[train])
                    held[test] = model.predict_proba(X[test])
                accuracies.append(balanced_accuracy_score(y, held.argmax(axis=1)))
                losses.append(log_loss(y, held))
            spread = f"{np.mean(accuracies):.3f} ({min(accuracies):.3f} to {max(accuracies):.3f})"
            rows.append((name, f"`{priors}`", spread, f"{target:.2f}", f"{np.mean(losses):.3f}"))
    return (
        "### Several unequal classes\n\n"
        f"Five-fold nested cross-validation of `PenalizedLogistic`: the mean and range over {len(SEEDS)} "
        "seeds. `auto`, the default, takes the classes as equally common.\n\n"
        + table(["Cohort", "`priors`", "Balanced accuracy", "Target", "Log loss"], rows)
    )
