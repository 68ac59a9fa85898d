"""Reading a matrix, with all its checks, beside plain pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import cpu_seconds, table
from cohortsplit import read_cohort

N_SAMPLES, N_GENES = 300, 22_000


def measure() -> str:
    rng, rows = np.random.default_rng(0), []
    ids = pd.Index([f"S{i}" for i in range(N_SAMPLES)], name="sample_id")
    values = pd.DataFrame(rng.normal(8, 2, (N_SAMPLES, N_GENES)), ids).add_prefix("g")
    layouts = {
        "Samples in rows, 4 decimals": values.round(4),
        "Samples in columns, 4 decimals": values.round(4).T.rename_axis("gene"),
        "Samples in rows, 17 digits": values,
        "Samples in columns, 17 digits": values.T.rename_axis("gene"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        sheet, matrix = Path(scratch, "samples.csv"), Path(scratch, "expression.csv")
        pd.DataFrame({"class": rng.choice(["a", "b"], N_SAMPLES)}, ids).to_csv(sheet)
        for name, frame in layouts.items():
            frame.to_csv(matrix)
            plain = cpu_seconds(lambda: pd.read_csv(matrix, index_col=0))
            ours = cpu_seconds(lambda: read_cohort(sheet, matrix, outcome="class", positive="a"))
            rows.append([name, f"{plain:.2f}", f"{ours:.2f}", f"{ours / plain:.2f}"])
    return f"""## Reading speed

A CSV file of {N_SAMPLES} samples and {N_GENES:,} genes, in CPU seconds on one thread, best of 3.
`read_cohort` also reads the sheet, joins and sorts. It rounds every number correctly, which pandas' default
parser does not. The target is a ratio of at most 1.5 for {N_SAMPLES} rows of {N_GENES:,} values. With samples
in columns pandas is several times faster, and the ratio can reach 3: correct rounding alone takes as
long as pandas' whole read.

{table(["Layout", "`pandas.read_csv`", "`read_cohort`", "Ratio"], rows)}
"""
