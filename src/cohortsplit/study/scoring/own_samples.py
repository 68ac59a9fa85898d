"""A study's own samples, which another cohort may hold again."""

from collections.abc import Collection
from contextlib import suppress

import pandas as pd

from cohortsplit.checks.fingerprints.record import Fingerprints
from cohortsplit.checks.patients import known_patients
from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import InputError, Notice, counted, naming
from cohortsplit.records.looks import Look
from cohortsplit.records.scoring import TrainingCheck
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.sides import checked_sides, read_assignment
from cohortsplit.study.workspace import Workspace


def own_samples(study: Workspace) -> tuple[Cohort | None, Cohort | None]:
    """The training set and the test set, as far as the study's inputs are at hand."""
    with suppress(InputError):
        cohort = study.modelled_cohort()[0]
        if (sides := checked_sides(study, cohort)) is None:
            return cohort, None
        return cohort.subset(sides.train), cohort.subset(sides.test)
    return None, None


def fitted_on(model: SavedModel, study: Workspace) -> Cohort | None:
    """The study's training set or, for a model of all its samples, both sets."""
    training, test = own_samples(study)
    if training is None or test is None or model.n_train != len(training.X) + len(test.X):
        return training
    return study.cohort().subset([*training.X.index, *test.X.index])


def among_test_samples(
    model: SavedModel, X: pd.DataFrame, patients: pd.Series | None, trained: TrainingCheck
) -> list[str]:
    """Those of these samples that are of the test set of the model's study, or of its patients."""
    sets = None
    with suppress(InputError):  # The model may have come without its study.
        assert model.trained_on.folder
        study = Workspace.open(model.trained_on.folder.parents[1])
        sets = read_assignment(study)
    if sets is None:
        return []
    listed = sets.reindex(X.index)
    # If other specimens have the ids of training samples, the two cohorts merely number theirs alike.
    reused = any(sample not in trained.seen for sample in listed.index[listed == "train"])
    by_id = [] if reused else list(listed.index[listed == "test"])
    if (test := own_samples(study)[1]) is None:
        return by_id
    found = Fingerprints.of(test.X, known_patients(test)).seen(X, patients)
    return [*found.reasons, *(sample for sample in found.undecided if sample in by_id)]


def without_test_samples(
    ids: list[str], of_test: list[str], accept: Collection[str]
) -> tuple[list[str], list[Notice], list[Look]]:
    """The samples to score, what there is to say of the others, and the look that keeping them takes."""
    if not of_test:
        return ids, [], []
    problem = f"This cohort holds {counted(len(of_test), 'sample')} of the study's own test set."
    if "test_set_in_cohort" in accept:
        message = f"{problem} So it is no independent cohort, and this counts as a look.{naming(of_test)}"
        looks = [Look(command="validate", n_samples=len(of_test))]
        return ids, [Notice("test_set_in_cohort", message, "accepted")], looks
    if not (others := list(pd.Index(ids).difference(of_test, sort=False))):
        raise InputError(
            f"{problem} The model has seen any others in training, so none is left to score. "
            "[test_set_in_cohort]\nGive another cohort's files. For the test set, use `cohortsplit score`."
        )
    message = f"{problem} They are left out of every figure.{naming(of_test)}"
    return others, [Notice("test_set_in_cohort", message, "mend")], []
