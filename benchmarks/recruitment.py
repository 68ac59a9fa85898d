"""What pilots of 100 say about a training set of 400, beside what such a set gives."""

import numpy as np
import pandas as pd

from benchmarks.harness import table
from benchmarks.real_genes.tasks import SURVIVAL, TWO_CLASSES, Task, subtypes
from benchmarks.real_genes.truth import Judge, draw, generator, true_performance
from cohortsplit.outcomes.binary.auc import auc_interval
from cohortsplit.outcomes.survival.concordance import harrell_interval
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.planning import Recruitment, plan_recruitment

N_PILOT, N_LARGER, N_PILOTS, N_DRAWS, N_STUDIES = 100, 400, 20, 20, 2
MODEL = "blend"
TASKS = [
    Task("metabric", "HER2", "her2_status == 'Positive'"),
    subtypes("claudin-low", "LumB"),
    *(task for task in TWO_CLASSES + SURVIVAL if task.cohort == "metabric"),
]


def half_width(judge: Judge, advice: Recruitment, rng: np.random.Generator) -> float:
    """The mean half-width of the test interval in studies of the advised sizes, if the cohort holds one."""
    if advice.n_total is None or advice.n_total > len(judge.labels):
        return np.nan
    widths = []
    for _ in range(N_STUDIES):
        train, test = np.split(draw(judge.labels, advice.n_total, rng), [advice.n_train])
        scores, labels = judge.scores([train])[0, test], judge.labels[test]
        if judge.times is None:
            interval = auc_interval(labels, scores, np.arange(len(test)))
        else:
            interval = harrell_interval(Times(labels == 1, judge.times[test]), scores, np.arange(len(test)))
        widths.append((interval.high - interval.low) / 2)
    return float(np.mean(widths))


def try_pilots(task: Task) -> list[dict[str, object]]:
    judge, larger, rows = Judge(task, MODEL), true_performance(task, MODEL, N_LARGER, N_DRAWS), []
    truth = larger.mean()
    for number in range(N_PILOTS):
        rng = generator(task, N_PILOT, 3, number)
        pilot = draw(judge.labels, N_PILOT, rng)
        advice = plan_recruitment(*judge.cohort(pilot), classifier=MODEL, sizes=[N_LARGER], rng=number)
        low, estimate, high = (advice.curve[name][0] for name in ("low", "estimate", "high"))
        rows.append(
            {"task": task.title, "metric": advice.metric, "truth": truth, "covered": low <= truth <= high}
            | {"width": high - low, "error": abs(estimate - truth)}
            | {
                "carried": abs(judge.cross_validated(pilot)[-1] - truth),
                "cannot_tell": advice.n_train is None,
            }
            | {"half_width": half_width(judge, advice, rng) / advice.half_width}
        )
    return rows


def summary(pilots: pd.DataFrame) -> list[str]:
    mean, widths = pilots.mean(numeric_only=True), pilots["half_width"].dropna()
    return [
        f"{mean['covered']:.0%}",
        *(f"{mean[name]:.3f}" for name in ("width", "error", "carried")),
        f"{mean['cannot_tell']:.0%}",
        f"{widths.median():.2f}" if len(widths) else "",
    ]


def measure() -> str:
    pilots = pd.DataFrame([row for task in TASKS for row in try_pilots(task)])
    aucs = pilots.query("metric == 'auc'")
    rows = [
        [name, f"{part['truth'].mean():.2f}", *summary(part)]
        for name, part in pilots.groupby("task", sort=False)
    ]
    rows += [
        ["**All for the AUC**", "", *summary(aucs)],
        ["**All for C**", "", *summary(pilots.drop(aucs.index))],
    ]
    rows.append(
        ["Target", "", "85% or more", "0.22 or less", "no more than the next", "", "", "0.85 to 1.15"]
    )
    header = [
        "Task",
        "Truth",
        "Covered",
        "Width",
        "Error",
        "Error, carried forward",
        "Cannot tell",
        "Half-width",
    ]
    widths = aucs["half_width"].dropna()
    return f"""## Recruitment

{N_PILOTS} pilots of {N_PILOT} patients are drawn from METABRIC for each task, and forecast the AUC or C of
`{MODEL}` trained on {N_LARGER}. The truth is the mean over {N_DRAWS} such training sets, on
everyone else. The forecast was tuned for the compound covariate on other outcomes, mostly of the same
patients.

"Covered" and "Width" are for the 90% interval. The errors are mean absolute ones: the forecast's, and that of
the pilot's own ten-fold cross-validation. "Half-width" is what studies of the advised sizes gave, over the
0.05 that was asked, at the median.

{table(header, rows)}

A single pilot's test size carries that pilot's luck. For the AUC, {widths.between(0.85, 1.15).mean():.0%}
of the {len(widths)} advised sizes gave the half-width to within 15%, and four in five gave
{widths.quantile(0.1):.2f} to {widths.quantile(0.9):.2f} of it.
"""
