"""Which samples a set of predictions is for, under their real ids."""

from collections.abc import Sequence
from dataclasses import replace

from cohortsplit.data.cohort import Cohort, natural_key
from cohortsplit.errors import InputError, Notice, counted, naming
from cohortsplit.study.scoring.keys import Key
from cohortsplit.study.scoring.submissions import Submission, refuse_other_ids
from cohortsplit.study.sides import Sides, refuse_absent, shared_with

LARGEST_HELD_OUT_SHARE = 2 / 3


def unsealed(
    submissions: Sequence[Submission], keys: list[Key], sides: Sides | None, cohort: Cohort
) -> tuple[list[Submission], Sides]:
    """The predictions under real ids, and the split that they were made for."""
    advice = "Give exactly one prediction for each test sample."
    unlabelled = [sample for sample in submissions[0].rows.index if sample in cohort.excluded]
    if sides is None:
        sides = _without_a_split(submissions[0], cohort)
        if unlabelled:
            named = naming(f"{sample} ({cohort.excluded[sample]})" for sample in unlabelled)
            message = f"The sheet has no outcome for {counted(len(unlabelled), 'predicted sample')}.{named}"
            sides = replace(sides, warnings=(*sides.warnings, Notice("not_scored", message)))
        advice = (
            "The folder has no split. Predict every sample of the sheet, or name the test set with --split."
        )
    opened, targets = [], []
    for submission in submissions:
        key = next((key for key in keys if submission.rows.index.isin(list(key.real_ids)).any()), None)
        if key is None and not sides.train:
            submission = replace(submission, rows=submission.rows.drop(unlabelled, errors="ignore"))
        refuse_other_ids(submission, sides.test if key is None else sorted(key.real_ids), advice)
        targets.append(sides if key is None else _sides_of(key, sides, cohort))
        if key is not None:
            submission = replace(submission, rows=submission.rows.rename(key.real_ids), real_ids=key.real_ids)
        opened.append(submission)
    if any(target.test != targets[0].test for target in targets):
        raise InputError("These files are for hand-offs with different test sets.\nScore them one at a time.")
    refuse_absent(cohort, targets[0].test)
    return opened, targets[0]


def _without_a_split(submission: Submission, cohort: Cohort) -> Sides:
    """The whole sheet is the test set, unless the predictions are plainly for a held-out part of it."""
    ids = cohort.samples.index
    predicted = ids.isin(submission.rows.index)
    if not 0 < predicted.mean() <= LARGEST_HELD_OUT_SHARE:
        return Sides([], list(ids))
    message = (
        f"The folder has no split, so the {counted(int(predicted.sum()), 'predicted sample')} were taken as "
        f"the test set. The other {(~predicted).sum():,} of the sheet were not scored. Name the split with "
        f"--split to make sure that no test sample is missing.{naming(ids[~predicted], 'Not scored')}"
    )
    return Sides([], list(ids[predicted]), (Notice("test_set_assumed", message),))


def _sides_of(key: Key, current: Sides, cohort: Cohort) -> Sides:
    test = sorted(key.real_ids.values(), key=natural_key)
    if test == current.test:
        return current
    message = (
        f"The predictions are for an earlier hand-off (broker/{key.name}). They were scored on that "
        "hand-off's test set, which is not the test set of the folder's present split."
    )
    return Sides(key.train, test, (Notice("earlier_handoff", message),), shared_with(cohort, key.train, test))
