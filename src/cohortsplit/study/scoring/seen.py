"""Which of the samples to be scored trained the models, and how far that can be known."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import pandas as pd

from cohortsplit.checks.fingerprints.record import Fingerprints, Seen
from cohortsplit.errors import InputError, Notice, counted, naming
from cohortsplit.records.scoring import TrainingCheck
from cohortsplit.study.models.saved import SavedModel, by_training
from cohortsplit.study.sides import read_assignment
from cohortsplit.study.stages import stage_named
from cohortsplit.study.store.provenance import status
from cohortsplit.study.workspace import Workspace

_REASONS = {
    "profile": "a copy of a training profile",
    "id": "the id of a training sample",
    "patient": "another sample of a training patient",
    "overlap": "in a cohort that shares specimens with the training set, by too few genes to tell which",
}
_STAGE_OF_FOLDER = {"models": ("train", ["train"]), "final-models": ("refit", ["train", "test"])}


def check_against_training(
    models: Sequence[SavedModel], X: pd.DataFrame, patients: pd.Series | None
) -> TrainingCheck:
    """Check once for each training set among the models."""
    checks = []
    for model, *_ in by_training(models):
        if (fingerprints := model.trained_on.fingerprints or _from_its_study(model)) is None:
            checks.append(
                TrainingCheck(doubt="the model came without its study, which alone has a record of them")
            )
        else:
            checks.append(checked(fingerprints.seen(X, patients)))
        if reference := model.trained_on.reference:
            checks.append(checked(reference.seen(X, patients)))
    return together(checks)


def checked(found: Seen) -> TrainingCheck:
    """What fingerprints found, and why that leaves a doubt, if it does."""
    doubt = None
    if found.undecided:
        doubt = (
            f"{counted(len(found.undecided), 'sample')} share an id or a patient id with them, which may be "
            f"chance{naming(found.undecided)}"
        )
    elif found.profiles != "full":
        doubt = f"with {counted(found.n_genes, 'gene')} to compare, a renamed copy could be missed"
    return TrainingCheck(dict(found.reasons), doubt)


def together(checks: Iterable[TrainingCheck]) -> TrainingCheck:
    """Whatever any of these found or doubts."""
    checks = list(checks)
    seen = {sample: why for check in checks for sample, why in check.seen.items()}
    return TrainingCheck(seen, next((check.doubt for check in checks if check.doubt), None))


def seen_notice(seen: Mapping[str, str], consequence: str) -> Notice:
    """Count the samples that trained the model, by what gave them away."""
    by_reason: dict[str, list[str]] = {}
    for sample, reason in seen.items():
        by_reason.setdefault(_REASONS.get(reason, "marked in the predictions"), []).append(sample)
    counts = "; ".join(
        f"{len(samples):,}, each {reason}" if len(by_reason) > 1 else f"each is {reason}"
        for reason, samples in by_reason.items()
    )
    message = f"The model has seen {counted(len(seen), 'sample')} in training: {counts}. {consequence}"
    return Notice("seen_in_training", message + naming(seen), "mend")


def unchecked_notices(check: TrainingCheck) -> list[Notice]:
    """Why samples that trained the model may have gone unnoticed, if they may."""
    if not check.doubt:
        return []
    doubt, line_break, names = check.doubt.partition("\n")
    message = (
        "It could not be checked in full that the model never saw these samples or their patients in "
        f"training: {doubt}. If it did, the result flatters.{line_break}{names}"
    )
    return [Notice("training_unchecked", message)]


def unseen_ids(ids: Sequence[str], check: TrainingCheck) -> tuple[list[str], list[Notice]]:
    """The samples that may be scored, and what there is to say of the others. Refused if none is left."""
    seen = {sample: check.seen[sample] for sample in ids if sample in check.seen}
    if len(seen) == len(ids):
        notice = seen_notice(seen, "None is left to score, for a score on them would flatter.")
        raise InputError(
            f"{notice.message} [{notice.code}]\n"
            "Score samples that the model has not seen, or use the cross-validated figures in train.json."
        )
    warnings = [seen_notice(seen, "They are left out of every figure.")] if seen else []
    return [sample for sample in ids if sample not in seen], [*warnings, *unchecked_notices(check)]


def _from_its_study(model: SavedModel) -> Fingerprints | None:
    """A format-1 model has no fingerprints, but the study around it may still know its training samples."""
    if model.trained_on.digest is not None:  # Its private part would have been found in its own study.
        return None
    folder = model.trained_on.folder
    if folder is None or (made_by := _STAGE_OF_FOLDER.get(folder.parent.name)) is None:
        return None
    fingerprints = None
    with suppress(InputError):
        study = Workspace.open(folder.parents[1])
        if (record := status(study, stage_named(made_by[0])).record) is None:
            return None
        inputs = record.provenance.inputs
        unchanged = {role: (study.sha256(study.paths(role)) or None) == inputs.get(role) for role in inputs}
        sets = read_assignment(study) if unchanged.get("split") else None
        ids = None if sets is None else list(sets.index[sets.isin(made_by[1])])
        if ids is not None and len(ids) == model.n_train:
            fingerprints = Fingerprints.of_ids(ids)
        if unchanged["expression"] and (ids is not None or "split" not in inputs):
            cohort = study.cohort() if ids is None else study.cohort().subset(ids)
            if len(cohort.X) == model.n_train:
                fingerprints = Fingerprints.of(cohort.X, cohort.groups, panel=list(model.panel))
    return fingerprints
