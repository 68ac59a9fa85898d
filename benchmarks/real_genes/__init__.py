"""How much error each rule for the training size adds, on cohorts drawn from larger real ones."""

import numpy as np
import pandas as pd

import cohortsplit as cs
from benchmarks.harness import remembered, table
from benchmarks.real_genes.tasks import REPORTED, REPORTED_SURVIVAL, SIZES, TUNING, TUNING_SURVIVAL, Task
from benchmarks.real_genes.truth import Judge, draw, generator, true_curves

N_DRAWS, N_CV_DRAWS, N_PLANS = 2000, 300, 20
SHARES = {"1/3": 1 / 3, "2/5": 2 / 5, "1/2": 1 / 2, "2/3": 2 / 3, "4/5": 4 / 5}
NOUNS = {"accuracy": "Accuracy", "auc": "AUC", "c_index": "C"}


def cohorts(task: Task, n: int) -> list[tuple]:
    judge = Judge(task)
    return [judge.cohort(draw(judge.labels, n, generator(task, n, 1, number))) for number in range(N_PLANS)]


@remembered
def bootstrap_sizes(task: Task, n: int) -> list[tuple[int, int]]:
    """The paper's method's recommended and optimal size for each cohort."""
    plans = [cs.plan_split(*data, variance="bootstrap", rng=k) for k, data in enumerate(cohorts(task, n))]
    return [(plan.recommended_n_train, plan.optimal_n_train) for plan in plans]


def try_rules(task: Task, n: int) -> list[dict[str, object]]:
    """For each metric and cohort: each rule's regret, and the stated RMSEs over the true ones."""
    rows = []
    for metric, truth in true_curves(task, n, N_DRAWS, N_CV_DRAWS).items():
        papers = bootstrap_sizes(task, n) if metric == "accuracy" else None
        for k, data in enumerate(cohorts(task, n)):
            plan = cs.plan_split(*data, metric=metric, rng=k)
            sizes = {name: share * n for name, share in SHARES.items()}
            sizes |= {"recommended": plan.recommended_n_train, "optimum": plan.optimal_n_train}
            if papers:
                sizes["bootstrap"], sizes["bootstrap_optimum"] = papers[k]
            rmse = {name: np.interp(size, truth["n_train"], truth["rmse"]) for name, size in sizes.items()}
            rows.append(
                {"task": f"{task.cohort}: {task.title}", "cohort": task.cohort, "metric": metric}
                | {"full": truth["full"]}
                | {name: value - truth["rmse"].min() for name, value in rmse.items()}
                | {"stated": plan.rmse / rmse["optimum"], "stated_cv": plan.cv_rmse / truth["cv_rmse"]}
                | {"price": truth["cv_rmse"] / truth["rmse"].min(), "n_splits": plan.n_splits}
            )
    return rows


def ratio(plans: pd.DataFrame, other: str) -> str:
    """The recommended size's mean regret over another rule's, with a 95% interval from resampling tasks."""
    sums = plans.groupby("task")[["recommended", other]].sum().to_numpy()
    drawn = np.random.default_rng(0).choice(sums, size=(2000, len(sums))).sum(axis=1)
    low, high = np.quantile(drawn[:, 0] / drawn[:, 1], [0.025, 0.975])
    return f"{np.divide(*sums.sum(axis=0)):.2f} ({low:.2f} to {high:.2f})"


def spread(values: pd.Series) -> str:
    return "{1:.2f} ({0:.2f} to {2:.2f})".format(*values.quantile([0.1, 0.5, 0.9]))


def measure() -> str:
    cells = [(task, n) for task in REPORTED + REPORTED_SURVIVAL for n in SIZES[task.cohort]]
    plans = pd.DataFrame([row for cell in cells for row in try_rules(*cell)])
    by_metric = {NOUNS[key]: part for key, part in plans.groupby("metric")}
    rules = {"The recommended size": "recommended", "The optimum": "optimum"}
    rules |= {"`bootstrap`'s recommended size": "bootstrap", "`bootstrap`'s optimum": "bootstrap_optimum"}
    rules |= {f"Always {name}": name for name in SHARES}
    regrets = [
        [title, *(f"{part[rule].mean():.4f}".replace("nan", "") for part in by_metric.values())]
        for title, rule in rules.items()
    ]
    ratios, stated = [], []
    for noun, part in by_metric.items():
        best = part[list(SHARES)].mean().idxmin()
        ratios.append(
            [noun, f"The best fixed share, {best}", ratio(part, best), 0.75 if noun == "Accuracy" else 0.8]
        )
        if best != "1/2":
            ratios.append([noun, "Always 1/2", ratio(part, "1/2"), ""])
        if part["bootstrap"].notna().all():
            ratios.append([noun, "`bootstrap`'s recommended size", ratio(part, "bootstrap"), 0.8])
            ratios.append([noun, "`bootstrap`'s optimum", ratio(part, "bootstrap_optimum"), 0.8])
        stated.append([noun, *(spread(part[name]) for name in ("stated", "stated_cv", "price"))])
    by_cohort = [
        [name, *(f"{part[rule].mean():.4f}" for rule in ("recommended", "bootstrap", *SHARES))]
        for name, part in by_metric["Accuracy"].groupby("cohort", sort=False)
    ]
    shown = ["full", "recommended", "1/2", "2/3"]
    means = plans.query("metric != 'auc'").groupby("task", sort=False)[shown].mean()
    by_task = [
        [task, f"{full:.2f}", *(f"{one:.4f}" for one in rest)] for task, full, *rest in means.itertuples()
    ]
    return f"""## Planning on real genes

A cohort of 80 to 240 patients is drawn from a larger one, in its class shares. The target is how well the
model fitted on all of them does on everyone left out. The true RMSE of a test set at each training size comes
from {N_DRAWS:,} such draws. A rule's regret is the true RMSE at its size, less the least true RMSE.

There are {len(REPORTED)} two-class and {len(REPORTED_SURVIVAL)} survival tasks, each at two or three sizes,
with {N_PLANS} default plans for each size and metric. The model is the compound covariate. The rule was tuned
on {len(TUNING)} other two-class tasks and {len(TUNING_SURVIVAL)} for survival. They mostly share their
patients with these, and those for survival are mostly subgroups of METABRIC with the same outcomes. Rosenwald
was not among them. `run` uses the recommended size.

{table(["Mean regret", *by_metric], regrets)}

{table(["Metric", "The recommended size over", "Ratio (95% interval over tasks)", "Target"], ratios)}

What a plan states over the truth, as the median with the 10th and 90th percentiles. The target for the
medians is 0.75 to 1.25. The last column is the price of holding out, from the true curves.

{table(["Metric", "`rmse`", "`cv_rmse`", "Ten-fold CV's RMSE over the best split's"], stated)}

Mean regret by cohort, for accuracy:

{table(["Cohort", "Recommended", "`bootstrap`", *SHARES], by_cohort)}

Mean regret by task, for accuracy or C:

{table(["Task", "Accuracy or C", "Recommended", "Always 1/2", "Always 2/3"], by_task)}
"""
