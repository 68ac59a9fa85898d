"""The peak memory of a whole study on a matrix as wide as a methylation array's."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import command, table
from benchmarks.scale import write_cohort

N_SAMPLES, N_GENES = 300, 450_000


def measure() -> str:
    with tempfile.TemporaryDirectory() as scratch:
        # This compiles the inner loops, once for each installation.
        command("demo", "--out", Path(scratch) / "demo")
        inputs, out = write_cohort(Path(scratch), N_SAMPLES, N_GENES), Path(scratch) / "study"
        peak = command("run", *inputs, "--cv-repeats", 1, "--jobs", 1, "--out", out).gigabytes
        n_train = (pd.read_csv(out / "split.csv")["set"] == "train").sum()
    size = 8 * N_SAMPLES * N_GENES / 1e9
    row = [n_train, f"{size:.2f}", f"{peak:.2f}", f"{peak / size:.2f}", "under 3"]
    return f"""
## Memory

`run --jobs 1` with every default model, on {N_SAMPLES} simulated samples of {N_GENES:,} features in a CSV
file. Cross-validation is not repeated, since repeats take time and no more memory. The peak is resident
memory, with Python and its libraries.

{table(["Training samples", "Matrix, GB", "Peak, GB", "Ratio", "Target"], [row])}

The peak comes in the elastic net's last fit, which holds the cohort, the training set, and that once more in
single precision. Each further worker needs room for a fit of its own.
"""
