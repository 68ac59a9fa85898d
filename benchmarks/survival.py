"""Survival: the cost of a whole study and of the C-index, and models carried to other cohorts."""

import json
import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import command, cpu_seconds, real_data, table
from cohortsplit.models.catalogue import SURVIVAL
from cohortsplit.outcomes.survival.concordance import harrell_interval
from cohortsplit.outcomes.survival.times import Times

# The training cohort, its event and time, and the cohorts to validate on.
JOURNEYS = [
    ("dlbcl_chop", "os_event", "os_years", ["dlbcl_rchop"], "none"),
    ("metabric", "dss_event", "os_months", ["breast_bild", "breast_sorlie"], "genes"),
]
MODELS = [name for name, entry in SURVIVAL.items() if entry.by_default]


def measure() -> str:
    real_data()
    with tempfile.TemporaryDirectory() as scratch:
        return "\n\n".join(["## Survival", journeys(Path(scratch)), costs(Path(scratch))])


def inputs(name):
    folder = real_data() / "cohorts" / name
    return ["--samples", folder / "samples.csv", "--expression", folder / "expression.csv.gz"]


def journeys(scratch: Path) -> str:
    rows, run = [], partial(command, watch_memory=False)
    for name, event, time, others, align in JOURNEYS:
        out, shared = ["--out", scratch / name, "--jobs", 1], [inputs(other)[-1] for other in others]
        outcome = ["--outcome", event, "--positive", 1, "--time", time]
        run("train", *inputs(name), *outcome, "--genes-in", *shared, "--cv-repeats", 1, *out)
        for other in others:
            run("validate", "--name", other, *inputs(other), "--outcome", "os_event", "--align", align, *out)
            scores = json.loads((scratch / name / "validation" / other / "score.json").read_bytes())
            figures = (scores["classifiers"][model]["c_index"] for model in MODELS)
            shown = ("{estimate:.3f} ({low:.2f} to {high:.2f})".format(**one) for one in figures)
            rows.append((name, other, f"`{align}`", *shown))
    return (
        "### In other cohorts\n\n"
        "Harrell's C with its 95% interval, by `train --genes-in` and `validate`. METABRIC's event is death "
        "from the cancer, and the other cohorts' is any death.\n\n"
        + table(["Trained on", "Validated on", "`--align`", *(f"`{model}`" for model in MODELS)], rows)
    )


def costs(scratch: Path) -> str:
    def whole_study(*outcome):
        before = os.times()
        command(
            "run", *inputs("scanb"), *outcome, "--jobs", 1, "--out", scratch / outcome[1], watch_memory=False
        )
        return sum(os.times()[2:4]) - sum(before[2:4])

    def concordance(n_samples):
        rng = np.random.default_rng(0)
        times = Times(rng.random(n_samples) < 0.6, rng.exponential(size=n_samples))
        return cpu_seconds(partial(harrell_interval, times, rng.normal(size=n_samples), np.arange(n_samples)))

    classes = whole_study("--outcome", "er_status", "--positive", "negative")
    survival = whole_study(
        "--outcome", "overall_survival_event", "--positive", 1, "--time", "overall_survival_days"
    )
    small, large = concordance(20_000), concordance(200_000)
    return (
        "### Cost\n\n"
        f"A default `run` on scanb (400 × 10,000) takes {survival:.0f} CPU seconds for survival and "
        f"{classes:.0f} for ER status, a ratio of **{survival / classes:.2f}** (target: at most 1).\n\n"
        f"Harrell's C with its interval takes {small:.3f} seconds for 20,000 samples, and "
        f"**{large / small:.0f} times** as long for ten times as many. n log n would give 12, and n² 100."
    )
