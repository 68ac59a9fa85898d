"""The blend beside the best of six, cv.glmnet and each other model, in cohorts that are new to it."""

import os
import shutil
import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks.blend import peers
from benchmarks.blend.tasks import CONTINUOUS, N_TRAIN, REPORTED, SEVERAL, SPARSE, SURVIVAL, TWO, draws
from benchmarks.harness import Skipped, real_data, remembered, table
from cohortsplit.models.catalogue import FAMILIES
from cohortsplit.outcomes.survival.concordance import harrell_c
from cohortsplit.outcomes.survival.cox import fit_cox
from cohortsplit.outcomes.survival.times import as_times

N_DRAWS, N_SLOW_DRAWS = 4, 3
MODELS = {
    kind: family.models
    for kind, family in zip((TWO, SEVERAL, SURVIVAL, CONTINUOUS), FAMILIES.values(), strict=True)
}
METRICS = {SEVERAL: "balanced accuracy", SURVIVAL: "C", CONTINUOUS: "R²"}


def judged(task, name: str, n_draws: int) -> list[tuple[float, float]]:
    """For each draw, the model's headline metric and calibration slope in everyone left out."""
    X, y, times = task.load()
    outcome = pd.Series(y) if times is None else pd.DataFrame({"event": y > 0, "time": times})
    rows = []
    for draw, (train, test) in enumerate(draws(task, y, n_draws)):
        model = MODELS[task.kind][name].estimator(random_state=draw).fit(X[train], outcome.iloc[train])
        score = getattr(model, "decision_function", model.predict)(X[test])
        if task.kind == SEVERAL:
            rows.append((balanced_accuracy_score(y[test], score.argmax(axis=1)), np.nan))
            continue
        unit = score[:, None] / (spread := score.std() or 1.0)
        if task.kind == TWO:
            metric, fit = roc_auc_score(y[test], score), LogisticRegression(C=1e6).fit(unit, y[test]).coef_
        elif task.kind == SURVIVAL:
            held = as_times(outcome.iloc[test], len(test), None)
            metric, fit = harrell_c(held, score), fit_cox(held, unit).coef if name == "blend" else np.nan
        else:
            metric = 1 - np.mean((y[test] - score) ** 2) / np.mean((y[test] - y[train].mean()) ** 2)
            fit = LinearRegression().fit(unit, y[test]).coef_
        rows.append((metric, np.ravel(fit)[0] / spread))
    return rows


def beside_others(task) -> dict[str, float]:
    """The mean metric of each model that a study trains unasked."""
    names = [n for n, entry in MODELS[task.kind].items() if entry.by_default and not entry.needs_gene_sets]
    runs = {name: (judged if name == "blend" else remembered(judged))(task, name, N_DRAWS) for name in names}
    return {name: np.mean(rows, axis=0)[0] for name, rows in runs.items()}


def beside_peers(task, rscript: str) -> dict[str, float]:
    six = pd.DataFrame([peers.best_of_six(task, draw) for draw in range(N_SLOW_DRAWS)])
    blend = np.mean(judged(task, "blend", N_SLOW_DRAWS), axis=0)[0]
    return {"blend": blend, **six.mean(), **pd.DataFrame(peers.glmnet(task, N_SLOW_DRAWS, rscript)).mean()}


def leads(results: pd.DataFrame) -> str:
    ahead = results.rsub(results["blend"], axis=0).drop(columns="blend")
    rows = [
        [
            name,
            f"{results[name].mean():.3f}",
            f"{by.mean():+.4f} ({by.sem():.4f})",
            f"{(by > 0).sum()} of {len(by)}",
        ]
        for name, by in ahead.items()
    ]
    header = ["Model", "Mean", "The blend's lead (standard error)", "Tasks that the blend wins"]
    return table(header, [["blend", f"**{results['blend'].mean():.3f}**", "", ""], *rows])


def by_task(results: pd.DataFrame) -> str:
    return table(
        ["Task", *results], [[title, *row.map("{:.3f}".format)] for title, row in results.iterrows()]
    )


def calibration() -> str:
    rows = []
    for kind in (TWO, SURVIVAL, CONTINUOUS):
        slopes = [s for task in REPORTED if task.kind == kind for _, s in judged(task, "blend", N_DRAWS)]
        rows.append([kind, len(slopes), *map("{:.2f}".format, np.quantile(slopes, [0.5, 0.25, 0.75]))])
    return table(["Outcome", "Fits", "Median", "Lower quartile", "Upper quartile"], rows)


def measure() -> str:
    real_data()
    if not (rscript := shutil.which(os.environ.get("RSCRIPT", "Rscript"))):
        raise Skipped("R is absent; put Rscript on the path, or set RSCRIPT")
    warnings.simplefilter("ignore")

    def results(tasks, measured=beside_others) -> pd.DataFrame:
        return pd.DataFrame({task.title: measured(task) for task in tasks}).T

    two = results([task for task in REPORTED if task.kind == TWO], lambda task: beside_peers(task, rscript))
    sparse = results(SPARSE)
    others = "\n\n".join(
        f"### {kind.capitalize()}: {metric}\n\n{leads(results([t for t in REPORTED if t.kind == kind]))}"
        for kind, metric in METRICS.items()
    )
    return f"""
## The blend

Each model is trained on {N_TRAIN} samples and judged on the rest of the cohort. The tasks were fixed first.
The blend was designed on metabric, scanb, dlbcl_chop, yeoh_all and simulations, and none of those is here.
Tasks of one cohort share patients, so the standard errors, which are over tasks, are a little small.
These tasks have been scored twice. The first time, the lead over the best of six was 0.0095. The members'
prior weights were then tuned further, on the cohorts of the design alone.

### Two classes: AUC

The mean of {N_SLOW_DRAWS} draws. The best of six is what `--primary best` takes without the blend.
`cv.glmnet` is at `lambda.min`. The targets are leads of 0.01 over the best of six, and 0.02 over `cv.glmnet`.

{leads(two)}

{by_task(two[["blend", "best of six", "cv.glmnet, alpha 0.5"]].sort_values("best of six"))}

### Sparse simulated signals: AUC

A few of 5,000 correlated genes set the log odds. From here on there are {N_DRAWS} draws. The target is to be
within 0.015 of the best single model, and for the other outcomes to be level with it.

{leads(sparse)}

{by_task(sparse)}

{others}

### Calibration slope

The slope of the outcome on the blend's score, in the samples left out. The target is a median of 0.8 to 1.25.
Where the signal is weak, {N_TRAIN} samples tell little of the slope, and single fits vary widely.

{calibration()}
"""
