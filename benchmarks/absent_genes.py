"""What it costs a normalisation to do without a tenth of the genes."""

import numpy as np
import pandas as pd

from benchmarks.harness import real_data, table
from cohortsplit import ExpressionTransformer

N_SAMPLES = 130
CASES = [
    ("montpick_counts", "`logcpm`", {"method": "logcpm", "reference": "pooled"}),
    ("golub", "floor 100, log2, centring", {"method": "log2", "floor": 100, "median_center": True}),
    ("scanb", "centring", {"median_center": True}),
    ("metabric", "centring of z-scores", {"median_center": True}),
]


def row(name: str, title: str, options: dict) -> list[str]:
    X = pd.read_csv(real_data() / "cohorts" / name / "expression.csv.gz", index_col=0, nrows=N_SAMPLES)
    training, new, n_genes = X[::2], X[1::2].astype(float), X.shape[1]
    steps = ExpressionTransformer(**options).fit(training)
    whole, errors = steps.transform(new), []
    for order in np.random.default_rng(0).permutation(n_genes), np.argsort(-training.mean().to_numpy()):
        present = np.sort(order[n_genes // 10 :])
        found = steps.transform_genes(new, present, None)
        errors.append(f"{(found - whole[found.columns]).abs().to_numpy().mean():.3f}")
    return [name, title, f"{n_genes:,}", *errors, f"{whole.std().median():.2f}"]


def measure() -> str:
    header = ["Cohort", "Steps", "Genes", "Absent at random", "The highest absent", "A gene's median sd"]
    return f"""
## Absent genes

The mean absolute error of a transformed value when a tenth of the genes is absent. The steps are fitted on
every other one of a cohort's first {N_SAMPLES} samples, and applied to the rest.

{table(header, (row(*case) for case in CASES))}
"""
