"""The kinds of outcome that there are, and which one a declaration or a caller's ``y`` means."""

from typing import Any

from cohortsplit.errors import InputError
from cohortsplit.outcomes.binary.kind import TwoClasses
from cohortsplit.outcomes.continuous.kind import Continuous
from cohortsplit.outcomes.declaration import Declaration
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.multiclass.kind import SeveralClasses
from cohortsplit.outcomes.survival.kind import Survival
from cohortsplit.outcomes.truth import Truth
from cohortsplit.resampling.alignment import first_index, patient_numbers

# A later kind is asked first, so two classes take whatever no other claims.
KINDS: dict[str, type[OutcomeKind]] = {
    kind.name: kind for kind in (TwoClasses, SeveralClasses, Survival, Continuous)
}


def declared_kind(declaration: Declaration) -> type[OutcomeKind] | None:
    """The kind that these options ask for, if they ask for one."""
    return next((kind for kind in reversed(KINDS.values()) if kind.is_declared(declaration)), None)


def recognised_kind(y: Any, scores: Any = None) -> OutcomeKind:
    """The kind of a caller's ``y``."""
    if y is None:
        raise InputError(
            "A classifier requires y to be passed, but the target y is None.\n"
            "A cohort has labels once it is read with an outcome and its positive level."
        )
    return next(found for kind in reversed(KINDS.values()) if (found := kind.recognise(y, scores)))


def truth_of(X: Any, y: Any, groups: Any = None, kind: OutcomeKind | None = None) -> Truth:
    """Check ``y`` and ``groups``, and line them up with the rows of ``X``, whose values are not looked at."""
    kind = kind or recognised_kind(y)
    ids, n_samples = first_index(X, y), X.shape[0] if hasattr(X, "shape") else len(X)
    target = kind.target(y, n_samples, ids)
    return Truth(kind.settled(target), target, patient_numbers(groups, n_samples, ids))


def training_truth(X: Any, y: Any, groups: Any = None, kind: OutcomeKind | None = None) -> Truth:
    """`truth_of`, for samples that models are to be cross-validated on."""
    truth = truth_of(X, y, groups, kind)
    truth.kind.require_trainable(truth.target, truth.patients)
    return truth
