"""Whether every sample trains as often as the share says, an extreme outlier included."""

import numpy as np

from benchmarks.harness import table
from benchmarks.sheets import Table, simulate_table, unfairness
from cohortsplit.parallel import run_tasks

N_SAMPLES, N_SEEDS, OUTLIER = 180, 500, 12
COUNTS = (120, 126, 137)


def draw(sheet: Table, task: tuple[int, int]) -> np.ndarray:
    count, seed = task
    return sheet.mark(sheet.split(train_size=count, rng=seed).train)


def measure() -> str:
    sheet, rows = simulate_table(N_SAMPLES, outlier=OUTLIER, seed=21), []
    for count in COUNTS:
        tasks = [(count, seed) for seed in range(N_SEEDS)]
        trained = np.array(run_tasks(draw, sheet, tasks, label="Splitting", n_jobs=-1))
        spread, worst = unfairness(trained, count / N_SAMPLES)
        exact = np.mean([sheet.imbalance(train)[0] < 1 for train in trained])
        shares = f"{count / N_SAMPLES:.3f}", f"{trained[:, 0].mean():.3f}"
        rows.append([count, *shares, f"{spread:.2f}", f"{worst:.1f}", f"{exact:.0%}"])
    header = [
        "Training size",
        "Share",
        "The outlier's frequency",
        "Spread",
        "Worst sample",
        "Floor or ceiling",
    ]
    return f"""## Fairness

A simulated table of {N_SAMPLES} rows, three categorical and two continuous covariates, with one value
{OUTLIER} standard deviations out, split with {N_SEEDS} seeds. Each sample's frequency in training is compared
with the share, in standard errors. The spread is their root mean square, which is near 1 for a fair draw.

{table(header, [*rows, ["Target", "", "", "at most 1.15", "at most 4.5", ""]])}
"""
