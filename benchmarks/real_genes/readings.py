"""What plans see in their cohorts. It does not depend on the rule's constants, so it is worked out once."""

from typing import Any

import numpy as np

from benchmarks.harness import remembered
from benchmarks.real_genes.tasks import Task
from benchmarks.real_genes.truth import Judge, draw, generator
from cohortsplit.parallel import child_seeds
from cohortsplit.planning.resampled.inputs import Inputs
from cohortsplit.planning.resampled.stability import Stability
from cohortsplit.planning.resampled.stability_rule import StabilityRule

N_SPLITS = 50


def read(X: np.ndarray, y: Any, model: str, seed: int) -> dict[str, dict[str, Any]]:
    """For each metric that a plan reports."""
    inputs = Inputs.of(X, y, None, model)
    experiment = inputs.experiment(inputs.truth.kind.planned, child_seeds(seed, 2), 1)[0]
    splits, found = Stability(experiment.run(range(N_SPLITS), 1), experiment), {}
    rule, chance = StabilityRule(splits, splits.headline, None), splits.chance
    tests = zip(1 - rule.fit.error, 1 - splits.sizes / len(X), strict=True)
    shows = np.array([chance.p_value(*test) < 0.05 for test in tests])
    for key, metric in experiment.metrics.items():
        found[key] = {"sizes": splits.sizes, "n_samples": len(X), "signal": splits.signal()}
        found[key] |= {"mean": splits.mean(metric), "variance": splits.sample_variance(metric)}
        found[key] |= {"instability": splits.instability(), "usable": rule.usable, "shows": shows}
    return found


@remembered
def one_reading(task: Task, model: str, n: int, number: int) -> dict[str, dict[str, Any]]:
    judge = Judge(task, model)
    return read(*judge.cohort(draw(judge.labels, n, generator(task, n, 1, number))), model, number)
