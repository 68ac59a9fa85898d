"""Small simulated cohorts and the stored R outputs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

REFERENCE = Path(__file__).parent / "reference"


def quick_only(cases, *places):
    """Cases of one code path, to parametrize by. All but those at these places are marked extended."""
    return [
        pytest.param(
            *(case if isinstance(case, tuple) else [case]), marks=[pytest.mark.extended] * (i not in places)
        )
        for i, case in enumerate(cases)
    ]


def reference(name):
    """A stored R output; reference/README.md gives each one's call, version and tolerance."""
    return json.loads((REFERENCE / f"{name}.json").read_text())


def reference_input(name):
    """X_train, y_train, X_test, y_test of a stored input."""
    table = pd.read_csv(REFERENCE / f"{name}.csv", index_col="sample")
    train, test = table[table["set"] == "train"], table[table["set"] == "test"]
    return train.iloc[:, 2:], train["class"], test.iloc[:, 2:], test["class"]


def simulate(n_samples=60, n_genes=200, *, n_informative=10, effect=1.0, share=0.5, seed=0):
    """Independent normal genes, the first few shifted in class 1."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n_samples) < round(share * n_samples)).astype(int)
    values = rng.normal(size=(n_samples, n_genes))
    values[:, :n_informative] += effect * y[:, None]
    ids = pd.Index([f"S{i:04d}" for i in range(n_samples)], name="sample_id")
    return pd.DataFrame(values, ids, [f"g{j:04d}" for j in range(n_genes)]), pd.Series(y, ids)
