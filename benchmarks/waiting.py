"""Where the user waits: the start of a quick command."""

import compileall
import subprocess
import sys
import tempfile
from pathlib import Path
from timeit import timeit

import numpy as np
import pandas as pd

import cohortsplit
from benchmarks.harness import command, real_data, table

COLUMNS = ["--outcome", "er_status", "--balance", "age_at_diagnosis,her2_status,nhg"]
BASELINE = "import pandas, scipy.stats"
TRIES = 15


def start_up(cohort: Path, scratch: Path) -> str:
    pd.read_csv(cohort / "samples.csv")[:300].to_csv(scratch / "samples.csv", index=False)

    def turn(number: int) -> tuple[float, float]:
        words = ["--samples", scratch / "samples.csv", *COLUMNS, "--out", scratch / f"split-{number}"]
        plain = timeit(lambda: subprocess.run([sys.executable, "-c", BASELINE], check=True), number=1)
        return plain, command("split", *words, watch_memory=False).seconds

    turn(TRIES)
    plain, ours = np.median([turn(number) for number in range(TRIES)], axis=0)
    header = [f'`python -c "{BASELINE}"`', "`split`", "Ratio", "Target"]
    return table(header, [[f"{plain:.2f}", f"{ours:.2f}", f"{ours / plain:.2f}", "at most 1.5"]])


def measure() -> str:
    cohort = real_data() / "cohorts" / "scanb"
    compileall.compile_dir(Path(cohortsplit.__file__).parent, quiet=1)  # as installing it does
    with tempfile.TemporaryDirectory() as scratch:
        return f"""
## Start-up

Seconds by the clock for `split` of 300 rows of the scanb sheet, balanced on three columns. The two sides take
turns. The median of {TRIES}.

{start_up(cohort, Path(scratch))}
"""
