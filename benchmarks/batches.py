"""What removing batches' offsets does to noise, and what it costs a real signal."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from benchmarks.harness import table
from cohortsplit.models.catalogue import TWO_CLASSES, make_classifier
from cohortsplit.preprocess.batch_offsets import BatchOffsets
from cohortsplit.preprocess.transformer import Preprocessor

N_TRAIN, N_TEST, N_GENES = 160, 600, 1000
# Informative genes, their effect in sds, and how often the batch agrees with the class.
CASES = [(0, 0.0, 0.9), (20, 0.6, 0.7), (20, 0.8, 0.8), (20, 0.8, 0.9), (200, 0.3, 0.8)]


def aucs(n_informative: int, effect: float, agreement: float, name: str, seed: int) -> list[float]:
    """Within batches: with no batch effect, with it ignored, and with it removed. Then the last, pooled."""
    rng, y = np.random.default_rng(seed), np.arange(N_TRAIN + N_TEST) % 2
    batch = np.where(rng.random(len(y)) < agreement, y, 1 - y)
    clean = pd.DataFrame(rng.normal(size=(len(y), N_GENES))).rename(columns=str)
    clean.iloc[:, :n_informative] += effect * y[:, None]
    shifted = clean + rng.normal(size=(2, N_GENES))[batch]
    removal = Preprocessor([BatchOffsets("batch")], pd.DataFrame({"batch": batch}), TWO_CLASSES)
    found, labels, batches = [], y[N_TRAIN:], batch[N_TRAIN:]
    for X, steps in ((clean, Preprocessor()), (shifted, Preprocessor()), (shifted, removal)):
        model = make_pipeline(steps, make_classifier(name)).fit(X[:N_TRAIN], y[:N_TRAIN])
        score = model.decision_function(X[N_TRAIN:])
        found.append(np.mean([roc_auc_score(labels[batches == k], score[batches == k]) for k in (0, 1)]))
    return [*found, roc_auc_score(labels, score)]


def measure(n_cohorts: int = 10) -> str:
    rows = [
        [
            f"{case[0]} genes of {case[1]} sd" if case[0] else "None",
            f"{case[2]:.0%}",
            name,
            *(
                f"{one:.3f}"
                for one in np.mean([aucs(*case, name, seed) for seed in range(n_cohorts)], axis=0)
            ),
        ]
        for case in CASES
        for name in ("ccp", "nsc")
    ]
    header = ["Signal", "Agreement", "Model", "No batch effect", "Ignored", "Removed", "Removed, pooled"]
    return f"""## Batches

The mean AUC within batches on {N_TEST} new samples, over {n_cohorts} training sets of {N_TRAIN} samples and
{N_GENES:,} genes. Each of two batches moves every gene by N(0, 1) sd, and agrees with the class in the stated
share of samples. The first two figures are of models that are not told the batch. With `--batch`, a cohort
with no batch effect gets exactly the figure under "Removed".

{table(header, rows)}
"""
