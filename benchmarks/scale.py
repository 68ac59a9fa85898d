"""Start-up time, the gain from a second core, and growth with samples and genes."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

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


def second_core(cohorts: dict[tuple[int, int], list[object]], out: list[object]) -> str:
    jobs = {
        "`plan`, 2,400 × 22,000": ["plan", *cohorts[2_400, 22_000]],
        "`plan --variance bootstrap`, 240 × 22,000": [
            "plan",
            *cohorts[240, 22_000],
            "--variance",
            "bootstrap",
        ],
        "`train`, five classifiers, 240 × 22,000": ["train", *cohorts[240, 22_000]],
    }
    rows = []
    for number, (title, words) in enumerate(jobs.items()):
        one, two = (command(*words, "--jobs", n, "--out", out[1] / f"{number}-{n}").seconds for n in (1, 2))
        rows.append([title, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}", "at least 1.6"])
    return table(["Command", "One core, s", "Two cores, s", "Speed-up", "Target"], rows)


def measure() -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        out: list[object] = ["--out", folder / "study", "--force"]
        command("demo", "--out", folder / "demo")  # Compiles the inner loops, once for each installation.
        shapes = [(240, 2_200), (240, 22_000), (2_400, 22_000)]
        cohorts = {shape: write_cohort(folder, *shape) for shape in shapes}
        sheet = [*cohorts[240, 2_200][:2], "--outcome", "relapse", "--balance", "er,age"]
        start = {
            "`--help`": ["--help"],
            "`split` of 240 rows, with its report": ["split", *sheet, "--out", folder / "split", "--force"],
        }
        rows = [
            [title, f"{min(command(*words).seconds for _ in range(3)):.2f}"] for title, words in start.items()
        ]
        return f"""
## Scale

Whole commands by the clock, from start-up to the report, on simulated cohorts in plain CSV files.

### Start-up

{table(["Command", "Seconds, best of 3"], rows)}

### Ten times the genes, and ten times the samples

`run --classifier ccp,nsc --jobs 1`. The ratio is to the middle row.

{growth(cohorts, out)}

### A second core

{second_core(cohorts, out)}
"""
