"""How many samples to hold out, which ones, and how good the classifier really is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cohortsplit.version import __version__ as __version__

if TYPE_CHECKING:
    from cohortsplit.checks import check_cohort
    from cohortsplit.cluster import use_cluster
    from cohortsplit.data.cohort import Cohort
    from cohortsplit.errors import CohortWarning, InputError
    from cohortsplit.evaluation.cross_validation import nested_cv
    from cohortsplit.evaluation.scoring import score_predictions
    from cohortsplit.planning import plan_recruitment, plan_split, simulate_split
    from cohortsplit.preprocess.transformer import ExpressionTransformer
    from cohortsplit.readers import read_cohort, read_gene_map, read_gene_sets
    from cohortsplit.splitting import BalancedKFold, BalancedShuffleSplit, balanced_split
    from cohortsplit.study import Study
    from cohortsplit.study.models.files import load_model


__all__ = [
    "BalancedKFold",
    "BalancedShuffleSplit",
    "Cohort",
    "CohortWarning",
    "ExpressionTransformer",
    "InputError",
    "Study",
    "balanced_split",
    "check_cohort",
    "load_model",
    "nested_cv",
    "plan_recruitment",
    "plan_split",
    "read_cohort",
    "read_gene_map",
    "read_gene_sets",
    "score_predictions",
    "simulate_split",
    "use_cluster",
]

# Public names load on first use, so that `cohortsplit --help` does not wait for scikit-learn.
_HOMES = {
    "cluster": ["use_cluster"],
    "data.cohort": ["Cohort"],
    "errors": ["CohortWarning", "InputError"],
    "checks": ["check_cohort"],
    "evaluation.cross_validation": ["nested_cv"],
    "evaluation.scoring": ["score_predictions"],
    "preprocess.transformer": ["ExpressionTransformer"],
    "planning": ["plan_recruitment", "plan_split", "simulate_split"],
    "readers": ["read_cohort", "read_gene_map", "read_gene_sets"],
    "splitting": ["BalancedKFold", "BalancedShuffleSplit", "balanced_split"],
    "study": ["Study"],
    "study.models.files": ["load_model"],
}


def __getattr__(name: str) -> Any:
    if name in ("classifiers", "regression", "survival"):
        return import_module(f"{__name__}.{name}")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
