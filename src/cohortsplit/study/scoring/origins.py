"""Where a file of predictions came from, and so what is known of its models' training samples."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cohortsplit.checks.fingerprints.record import Fingerprints
from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import InputError, Notice
from cohortsplit.records.scoring import PredictRecord, TrainingCheck
from cohortsplit.study.predicting.applying import read_models, samples_to_predict
from cohortsplit.study.scoring.seen import check_against_training, checked, together
from cohortsplit.study.scoring.submissions import Submission
from cohortsplit.study.sides import Sides
from cohortsplit.study.stages.predict import Predict
from cohortsplit.study.store.provenance import status
from cohortsplit.study.workspace import Workspace

_FOREIGN = "the predictions come with no record of what trained the model"


@dataclass(frozen=True, eq=False)
class Origin:
    """The folder in which `predict` wrote a file, and its record."""

    work: Workspace
    record: PredictRecord


def origin_of(path: Path, work: Workspace) -> Origin | None:
    """The study that holds the record of these very bytes: this one, or the file's own folder."""
    for folder in (work.folder, path.parent):
        with suppress(InputError):
            study = work if folder.resolve() == work.folder.resolve() else Workspace.open(folder)
            record = study.record(Predict())
            if record and record.provenance.outputs.get("predictions.csv") == work.sha256([path]):
                return Origin(study, record)
    return None


def check_submissions(
    submissions: Sequence[Submission],
    origins: dict[Path, Origin | None],
    whole: Cohort,
    sides: Sides,
    blind: bool,
    primary: str,
) -> tuple[TrainingCheck, list[Notice]]:
    """Every check that the files and the study allow. A doubt about one file is no doubt about another.

    ``blind`` says that no hand-off has given away a test label. Then a sealed test set is held out whoever
    made the predictions, but for copies of its samples on the training side.
    """
    checks, lead = [], next(one.path for one in submissions if one.name == primary)
    others = []
    for submission in {submission.path: submission for submission in submissions}.values():
        origin = origins[submission.path]
        found = TrainingCheck(doubt=_FOREIGN) if origin is None else _check_origin(origin, submission, whole)
        found = together([found, TrainingCheck(submission.marked_as_seen)])
        if submission.real_ids and blind:
            found = replace(found, doubt=None)
        if found.doubt and submission.path != lead:
            message = (
                f"It could not be checked that the model of {submission.path.name} never saw these samples "
                f"in training: {found.doubt}. If it did, its own figures flatter."
            )
            others.append(Notice("rival_unchecked", message))
        checks.append(found if submission.path == lead else replace(found, doubt=None))
    if sides.train and None in origins.values():
        train, test = whole.subset(sides.train), whole.subset(sides.test)
        checks.append(TrainingCheck(checked(Fingerprints.of(train.X).seen(test.X)).seen))
    return together(checks), others


def _check_origin(origin: Origin, submission: Submission, whole: Cohort) -> TrainingCheck:
    """What `predict` found. It had no sheet, so patients are checked here, while the models are at hand."""
    record = origin.record
    found = record.training_check or TrainingCheck(doubt=_FOREIGN)
    current = status(origin.work, Predict()).current is not None
    if current and record.covers == "test_set" and "train" in record.provenance.follows:
        return replace(found, doubt=None)  # The study's own split held these samples and patients out.
    if current and not submission.real_ids:
        with suppress(InputError):  # The models or the matrix have been moved away.
            models = read_models(origin.work)
            patients = whole.groups if whole.group else whole.samples.get(models[0].trained_on.group)
            if patients is not None or record.training_check is None:
                again = check_against_training(models, samples_to_predict(origin.work, models[0]).X, patients)
                found = together([TrainingCheck(found.seen), again])
    return replace(found, seen={submission.real_ids.get(name, name): why for name, why in found.seen.items()})
