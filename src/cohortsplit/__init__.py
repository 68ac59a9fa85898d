"""How many samples to hold out, which ones, and how good the classifier really is."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Public names load on first use, so that `cohortsplit --help` does not wait for scikit-learn.
_HOMES = {
    "BalancedKFold": "splitting",
    "BalancedShuffleSplit": "splitting",
    "Cohort": "cohort",
    "CohortWarning": "errors",
    "ExpressionTransformer": "features.transforms",
    "InputError": "errors",
    "Study": "study",
    "balanced_split": "splitting",
    "check_cohort": "evaluation.checks",
    "load_model": "study.models",
    "nested_cv": "evaluation.cross_validation",
    "plan_split": "planning",
    "read_cohort": "readers",
    "read_gene_map": "readers",
    "read_gene_sets": "readers",
    "score_predictions": "evaluation.scoring",
    "simulate_split": "planning",
    "use_cluster": "cluster",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
