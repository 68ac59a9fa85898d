"""How much error the rule for the training size adds, on real cohorts that did not choose its constants."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import table
from benchmarks.real_genes.readings import N_SPLITS, one_reading
from benchmarks.real_genes.tasks import SURVIVAL, TWO_CLASSES, Task
from benchmarks.real_genes.truth import DRAWS, GRID, true_curves
from cohortsplit.planning.resampled.error_model import GatedGain, Reading, SteadyGain, error_model

N_PLANS = 6
FIXED = [f"{share}%" for share in range(30, 81, 5)]
NOUNS = {"auc": "AUC", "c_index": "C", "accuracy": "Accuracy"}
TARGETS = {"AUC": 0.75, "C": 0.85, "Accuracy": ""}
TRIED = {
    GatedGain: list(product((0, 0.15, 0.3, 0.5), (2, 3, 4, 5, 6, 8), range(1, 6), (1.5, 3))),
    SteadyGain: list(product((0, 0.1, 0.2, 0.3, 0.4, 0.5), (0, 0.01, 0.02, 0.03, 0.04))),
}


def recommended(seen: dict[str, Any], own: GatedGain | SteadyGain) -> tuple[np.ndarray, np.ndarray]:
    """For ``own`` and each of ``TRIED``, the share to train on, and the RMSE that the plan states for it."""
    reading = Reading(**{name: seen[name] for name in Reading.__dataclass_fields__})
    parts = type(own)(*np.array([own, *TRIED[type(own)]]).T[..., None]).parts(reading)
    rmse = np.where(seen["usable"], np.sqrt(sum(parts)), np.inf)
    best = rmse.min(axis=1, keepdims=True)
    # Of the sizes that are nearly as good, a plan prefers one whose test set can show the signal.
    preferred = seen["shows"] & (rmse <= best + np.maximum(0.05 * best, 0.001)) & (reading.signal > 2)
    places = (rmse - preferred).argmin(axis=1)
    return reading.sizes[places] / reading.n_samples, rmse[np.arange(len(rmse)), places]


def try_rules(tasks: list[Task]) -> pd.DataFrame:
    """A row for each plan, with its regret and those of the fixed shares."""
    rows, regrets = [], []
    for model, task in product(DRAWS, tasks):
        for n in task.sizes:
            for (metric, truth), number in product(true_curves(task, model, n).items(), range(N_PLANS)):
                shares, stated = recommended(one_reading(task, model, n, number)[metric], error_model(metric))
                regrets.append(np.interp(shares, GRID, truth) - truth.min())
                fixed = np.interp([float(name[:-1]) / 100 for name in FIXED], GRID, truth) - truth.min()
                rows.append(
                    {"model": model, "metric": NOUNS[metric], "source": task.source, "own": regrets[-1][0]}
                    | {"stated": stated[0] / np.interp(shares[0], GRID, truth)}
                    | dict(zip(FIXED, fixed, strict=True))
                )
    plans = pd.DataFrame(rows)
    return plans.assign(left_out=left_out(plans, np.array(regrets)[:, 1:]))


def left_out(plans: pd.DataFrame, regrets: np.ndarray) -> np.ndarray:
    """Each plan's regret under the constants that are best in the other cohorts, over models and metrics."""
    found = np.empty(len(plans))
    for own in plans.groupby("source").indices.values():
        others = plans.drop(own).groupby(["model", "metric"])
        ratios = [regrets[part.index].mean(axis=0) / part[FIXED].mean().min() for _, part in others]
        found[own] = regrets[own, np.argmin(np.sum(ratios, axis=0))]
    return found


def ratio(plans: pd.DataFrame, other: str) -> str:
    """With a 95% interval from resampling cohorts."""
    sums = plans.groupby("source")[["left_out", other]].sum().to_numpy()
    drawn = np.random.default_rng(0).choice(sums, size=(2000, len(sums))).sum(axis=1)
    low, high = np.quantile(drawn[:, 0] / drawn[:, 1], [0.025, 0.975])
    return f"{np.divide(*sums.sum(axis=0)):.2f} ({low:.2f} to {high:.2f})"


def measure() -> str:
    plans = pd.concat([try_rules(TWO_CLASSES), try_rules(SURVIVAL)], ignore_index=True)
    results, others = [], []
    for (model, noun), part in plans.groupby(["model", "metric"]):
        mean, best = part.mean(numeric_only=True), part[FIXED].mean().idxmin()
        names = [f"`{model}`", noun]
        results.append(
            [
                *names,
                f"{mean['left_out']:.4f}",
                f"{mean[best]:.4f} at {best}",
                ratio(part, best),
                TARGETS[noun],
            ]
        )
        stated = "{1:.2f} ({0:.2f} to {2:.2f})".format(*part["stated"].quantile([0.1, 0.5, 0.9]))
        others.append([*names, f"{mean['own'] / mean[best]:.2f}", stated])
    by_cohort = []
    for source, part in plans.query("model == 'blend'").groupby("source"):
        means = part.groupby("metric")[["left_out", "50%"]].mean().reindex(["AUC", "C"]).to_numpy()
        by_cohort.append([source, *(f"{one:.4f}".replace("nan", "") for one in means.ravel())])
    sizes, draws = (
        [n for task in TWO_CLASSES + SURVIVAL for n in task.sizes],
        {key: np.prod(one) for key, one in DRAWS.items()},
    )
    return f"""## Planning on real genes

A cohort of {min(sizes)} to {max(sizes)} patients is drawn from a larger one. The target is how well the model
fitted on all of them does on those left out. The true RMSE of a test set at each training size comes from
{draws["blend"]} such draws for `blend` itself, and {draws["ccp"]} for `ccp`. A rule's regret is the true RMSE
at its size, less the least true RMSE.

There are {len(TWO_CLASSES)} two-class and {len(SURVIVAL)} survival tasks from {plans["source"].nunique()}
sources, with {N_PLANS} plans of {N_SPLITS} splits for each size. Each source is planned with the
constants that are best in all the others. The formulas were not chosen in that way. That for two classes was
shaped on METABRIC, SCAN-B, NKI, Wang, Yeoh and two of the lymphoma cohorts. That for C is the best of about
twenty that were tried on these very tasks, so expect a little less of it elsewhere.

{
        table(
            ["Model", "Metric", "Mean regret", "The best fixed share's", "Ratio (95% interval)", "Target"],
            results,
        )
    }

The same ratio under the product's own constants, and the RMSE that a plan states over the true one, as the
median with the 10th and 90th percentiles:

{table(["Model", "Metric", "Ratio", "Stated over true RMSE"], others)}

The mean regret for `blend` in each source, when it is left out:

{table(["Source", "AUC", "Always half", "C", "Always half"], by_cohort)}
"""
