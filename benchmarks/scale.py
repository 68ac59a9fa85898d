"""A plan's gain from a second core, and growth with samples and genes."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np
import pandas as pd

import cohortsplit as cs
from benchmarks.harness import command, table

TWO = ["--classifier", "ccp,nsc"]


def write_cohort(folder: Path, n_samples: int, n_genes: int) -> list[object]:
    """Normal genes of which 30 differ by half a standard deviation. Returns the options that name them."""
    folder = folder / f"{n_samples}x{n_genes}"
    folder.mkdir()
    rng = np.random.default_rng(0)
    ids, y = [f"S{i}" for i in range(n_samples)], np.arange(n_samples) % 5 < 2
    sheet = {"relapse": np.where(y, "yes", "no"), "er": rng.choice(["pos", "neg"], n_samples)}
    sheet["age"] = rng.normal(60, 10, n_samples).round()
    pd.DataFrame(sheet, pd.Index(ids, name="sample_id")).to_csv(folder / "samples.csv")
    means, cells = rng.uniform(6, 10, n_genes), np.array([f"{k / 1000:.3f}" for k in range(20_000)], object)
    with (folder / "expression.csv").open("w") as matrix:
        print("sample_id", *(f"g{j}" for j in range(n_genes)), sep=",", file=matrix)
        for sample, positive in zip(ids, y, strict=True):
            values = rng.normal(means + 0.5 * positive * (np.arange(n_genes) < 30))
            print(sample, ",".join(cells[(1000 * values).astype(int)]), sep=",", file=matrix)
    files = ["--samples", folder / "samples.csv", "--expression", folder / "expression.csv"]
    return [*files, "--outcome", "relapse", "--positive", "yes", "--balance", "er,age"]


def growth(cohorts: dict[tuple[int, int], list[object]], out: list[object]) -> str:
    runs = {shape: command("run", *inputs, *TWO, "--jobs", 1, *out) for shape, inputs in cohorts.items()}
    base = runs[240, 22_000].seconds
    targets = {(2_400, 22_000): "at most 15, under 4 GB"}
    rows = [
        [
            f"{n:,} × {p:,}",
            f"{run.seconds:.1f}",
            f"{run.seconds / base:.2f}",
            f"{run.gigabytes:.2f}",
            targets.get((n, p), ""),
        ]
        for (n, p), run in runs.items()
    ]
    return table(["Samples × genes", "Seconds", "Ratio", "Peak GB", "Target"], rows)


def best_of_two(work: Callable[[int], object]) -> list[str]:
    """Seconds on one core and on two, and their ratio. Turns alternate, as a machine's speed drifts."""
    turns = [[timeit(partial(work, n_jobs), "gc.enable()", number=1) for n_jobs in (1, 2)] for _ in range(2)]
    one, two = np.min(turns, axis=0)
    return [f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}"]


def second_core(cohorts: dict[tuple[int, int], list[object]], folder: Path) -> str:
    plan = partial(cs.plan_split, classifier="blend", metric="auc")  # the command's defaults
    jobs = [
        ("plan", 2_400, plan),
        ("plan --variance bootstrap", 240, partial(cs.plan_split, variance="bootstrap")),
        ("plan --classifier nsc --n-splits 25", 240, partial(plan, classifier="nsc", n_splits=25)),
    ]
    rows = []
    for number, (words, n_samples, function) in enumerate(jobs):
        # Each job has its own folder, or it would inherit the options of the one before.
        inputs, out = cohorts[n_samples, 22_000], ["--out", folder / f"job-{number}", "--force"]
        cohort = cs.read_cohort(inputs[1], inputs[3], outcome="relapse", positive="yes")
        call, start = partial(function, cohort.X, cohort.y), partial(command, *words.split(), *inputs, *out)
        work = best_of_two(lambda n_jobs, call=call: call(n_jobs=n_jobs))
        whole = best_of_two(lambda n_jobs, start=start: start("--jobs", n_jobs, watch_memory=False))
        rows.append([f"`{words}`", f"{n_samples:,}", *work, *whole])
    columns = ["one core, s", "two cores, s", "speed-up"]
    return table(["Job", "Samples", *(f"{part}: {c}" for part in ("Work", "Command") for c in columns)], rows)


def measure() -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        out: list[object] = ["--out", folder / "study", "--force"]
        command("demo", "--out", folder / "demo")  # Compiles the inner loops, once for each installation.
        shapes = [(240, 2_200), (240, 22_000), (2_400, 22_000)]
        cohorts = {shape: write_cohort(folder, *shape) for shape in shapes}
        return f"""
## Scale

Whole commands by the clock, from start-up to the report, on simulated cohorts in plain CSV files.

### Ten times the genes, and ten times the samples

`run --classifier ccp,nsc --jobs 1`. The ratio is to the middle row.

{growth(cohorts, out)}

### Planning on a second core

22,000 genes, best of 2. The work is the Python call, with the matrix in memory. The command also starts up,
reads the file and draws the report, which one core does. The target for the work is a speed-up of 1.6.

{second_core(cohorts, folder)}
"""
