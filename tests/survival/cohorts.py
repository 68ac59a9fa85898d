"""Simulated survival data."""

import numpy as np
import pandas as pd

from cohortsplit.outcomes.survival.times import Times


def follow(log_hazard, rng, longest=3.0):
    """Exponential times to the event, censored uniformly up to ``longest``."""
    onset = rng.exponential(np.exp(-log_hazard))
    lost = rng.uniform(0, longest, len(onset))
    return Times(onset <= lost, np.minimum(onset, lost))


def compete(log_hazard, other, rng, longest=3.0):
    """The same, with a competing event whose log hazard is ``other``."""
    first, ended = follow(log_hazard, rng, longest), rng.exponential(np.exp(-other))
    competing = ended < first.time
    return Times(first.event & ~competing, np.minimum(first.time, ended), competing=competing)


def incidence(log_hazard, other, horizon):
    """Each patient's true chance of the event by the horizon, under `compete`."""
    both = np.exp(log_hazard) + np.exp(other)
    return np.exp(log_hazard) / both * -np.expm1(-both * horizon)


def cohort(n_samples=120, n_genes=60, effect=1.0, seed=0):
    """Genes on unlike scales. The first three rise with a hidden risk, and the next two fall with it."""
    rng = np.random.default_rng(seed)
    hidden, X = rng.normal(size=n_samples), rng.normal(size=(n_samples, n_genes))
    X[:, :5] += hidden[:, None] * [1, 1, 1, -1, -1]
    X = 8 + X * np.linspace(0.5, 2, n_genes)
    times, ids = follow(effect * hidden, rng), [f"P{i}" for i in range(n_samples)]
    y = pd.DataFrame({"event": times.event, "time": times.time}, ids)
    return pd.DataFrame(X, ids, [f"G{j}" for j in range(n_genes)]), y
