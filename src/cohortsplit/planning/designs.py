"""What a plan measures for each kind of outcome, and with which model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from cohortsplit.models.catalogue import FAMILIES, TWO_CLASSES, family, make_classifier, resolve_classifier
from cohortsplit.models.classification.base import Classifier
from cohortsplit.outcomes.binary.kind import TwoClasses
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.multiclass.kind import SeveralClasses
from cohortsplit.outcomes.survival.kind import Survival
from cohortsplit.planning.learners import (
    Reader,
    fixed_alpha,
    read_risk,
    read_several_classes,
    read_two_classes,
)
from cohortsplit.planning.outcome import Outcome, class_outcome, survival_outcome

PLANNING_ALPHA = 0.001


def planning_classifier(
    name: str,
    kind: OutcomeKind = TWO_CLASSES,
    *,
    seed: int = 0,
    gene_sets: Mapping[str, Sequence[str]] | None = None,
) -> Any:
    """The built-in classifier as a plan uses it: ``ccp`` has a fixed alpha; the others tune themselves."""
    classifier = make_classifier(name, kind, seed=seed, gene_sets=gene_sets)
    return classifier.set_params(alpha=PLANNING_ALPHA) if name == "ccp" else classifier


def planned_estimator(classifier: Any, kind: OutcomeKind) -> Any:
    """The estimator for a caller's ``classifier``, which may be a name or None."""
    if classifier is None:
        classifier = family(kind).planned
    if isinstance(classifier, str):
        classifier = planning_classifier(classifier, kind)
    estimator = resolve_classifier(classifier, kind)
    if isinstance(estimator, Classifier) and "probability" in estimator.get_params():
        # The map from score to probability changes neither the class nor the AUC.
        return clone(estimator).set_params(probability=False)
    return estimator


def describe(estimator: Any) -> str:
    """A name for the model that is the same in every process."""
    alpha = fixed_alpha(estimator)
    for entry in (entry for one in FAMILIES.values() for entry in one.models.values()):
        if type(estimator) is entry.estimator:
            return entry.title + (f" (alpha = {alpha:g})" if alpha else "")
    return type(estimator).__name__


@dataclass(frozen=True)
class Design:
    """The first of ``metrics`` is a plan's default. Every plan describes those ``shown``.

    Signal is judged by ``headline``, which is also what recruitment is planned for by default.
    """

    metrics: tuple[str, ...]
    shown: tuple[str, ...]
    headline: str
    outcome: Callable[[Any, Any, Any, Any], Outcome]
    read: Reader
    has_classes: bool = True
    has_released_rules: bool = False


DESIGNS = {
    TwoClasses.name: Design(
        ("accuracy", "auc", "balanced_accuracy"), ("accuracy", "auc"), "auc", class_outcome, read_two_classes,
        has_released_rules=True,
    ),
    SeveralClasses.name: Design(
        ("balanced_accuracy", "accuracy"), ("balanced_accuracy", "accuracy"), "balanced_accuracy",
        class_outcome, read_several_classes,
    ),
    Survival.name: Design(("c_index",), (), "c_index", survival_outcome, read_risk, has_classes=False),
}  # fmt: skip
