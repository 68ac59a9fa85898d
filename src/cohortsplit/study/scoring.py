"""The stage that opens the test labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cohortsplit.cohort import Cohort, natural_key
from cohortsplit.errors import InputError, Notice, name_some
from cohortsplit.evaluation.scoring import compare_auc, score_predictions
from cohortsplit.readers import read_sheet
from cohortsplit.splitting import column_kind
from cohortsplit.study.formats import Record
from cohortsplit.study.looks import fingerprint, read_looks, with_look
from cohortsplit.study.provenance import require_current, status
from cohortsplit.study.sealing import already_released, read_keys
from cohortsplit.study.sides import Sides, checked_sides, read_assignment
from cohortsplit.study.submissions import (
    Submission,
    choose_primary,
    class_calls,
    read_submissions,
)
from cohortsplit.study.training import new_baseline
from cohortsplit.study.unsealing import unsealed
from cohortsplit.study.workspace import Product, Workspace

MAX_SUBGROUPS = 8


def score(work: Workspace) -> Product:
    """Every classifier's test metrics, and a line in the log of looks."""
    own = not work.settings.predictions
    if not (paths := work.paths("predictions")):
        raise InputError(
            f"There are no predictions in {work.folder}.\n"
            "Run `cohortsplit predict`, or name a file with --predictions."
        )
    if own:
        _refuse_unfit_own_predictions(work)
    keys = read_keys(work.folder)
    submissions = read_submissions(paths)
    primary = choose_primary(submissions, work.settings.primary)
    labelled = _with_id_column(work, submissions[0])
    labelled.require("outcome", "positive")
    whole = labelled.cohort()
    submissions, sides = unsealed(submissions, keys, checked_sides(work, whole), whole)
    test = whole.subset(sides.test)
    lead = next(submission for submission in submissions if submission.name == primary)
    scores = {
        submission.name: _score(submission, test, work.settings.prevalence) for submission in submissions
    }

    record = {
        "primary": primary,
        "positive": test.positive,
        "negative": test.negative,
        "n_samples": len(sides.test),
        "n_positive": int(pd.Series(test.y).sum()),
        "n_patients": None if test.groups is None else test.groups.nunique(),
        "n_train": len(sides.train) or None,
        "test_set": fingerprint(sides.test),
        "look": len(read_looks(work.folder)) + 1,
        "classifiers": scores,
        "subgroups": _subgroups(labelled, lead, test, whole),
        "clinical": _against_clinical(labelled, lead, test, whole, sides) if work.settings.clinical else None,
        "warnings": [
            *sides.warnings,
            *scores[primary]["warnings"],
            *already_released(keys, sides.test),
            *_primary_changed(submissions, primary),
        ],
    }
    look = with_look(
        work.folder,
        command="score",
        sha256=work.sha256(paths),
        files=[path.name for path in paths],
        **{key: record[key] for key in ("test_set", "n_samples", "primary")},
        classifiers={
            name: {m: s[m] for m in ("auc", "sensitivity", "specificity")} for name, s in scores.items()
        },
    )
    return Product(record, look, follows=("predict",) if own else ())


def _refuse_unfit_own_predictions(work: Workspace) -> None:
    if status(work, "predict").stale != "predictions.csv has been edited":
        made = require_current(work, "predict")
        if made and made["covers"] == "training_set":
            raise InputError(
                "These predictions are for the samples that the models were fitted on, so their score "
                "would flatter.\n"
                "Use the cross-validated figures in train.json, or hold out a test set with `cohortsplit "
                "split`."
            )


def _with_id_column(work: Workspace, submission: Submission) -> Workspace:
    """Without a matrix, the sheet's id column is the one that matches the split or the predictions."""
    settings = work.settings
    if settings.id or settings.expression or not settings.samples:
        return work
    sets = read_assignment(work)
    known = list((submission.probability if sets is None else sets).index)
    sheet = read_sheet(settings.samples, known_ids=known, sheet=settings.sheet, decimal=settings.decimal)
    return work.changed(id=sheet.id_column)


def _score(submission: Submission, test: Cohort, prevalence: float | None = None) -> Record:
    probability = submission.probability.loc[test.samples.index]
    calls = class_calls(submission, test)
    return score_predictions(
        test.y, probability, predicted=calls, groups=test.groups, prevalence=prevalence
    ).to_dict()


def _subgroups(work: Workspace, lead: Submission, test: Cohort, whole: Cohort) -> list[Record]:
    """The primary classifier within each level, or on each side of the median, of the named columns."""
    rows, calls = [], class_calls(lead, test)
    declared = {column: kind for kind in ("categorical", "continuous") for column in work.columns(kind)}
    for column in dict.fromkeys([*work.columns("balance"), *work.columns("clinical")]):
        values = whole.samples[column]
        if declared.get(column, column_kind(values)) == "continuous" and pd.api.types.is_numeric_dtype(
            values
        ):
            cut = values.median()
            levels = pd.Series(np.where(values > cut, f"> {cut:g}", f"≤ {cut:g}"), values.index)
        else:
            levels = values.map(lambda value: f"{value:g}" if isinstance(value, float) else str(value))
        levels = levels.where(values.notna(), "(missing)").loc[test.samples.index]
        if column == whole.outcome or levels.nunique() > MAX_SUBGROUPS:
            continue
        for level in sorted(
            set(levels), key=lambda text: (text == "(missing)", text.startswith(">"), natural_key(text))
        ):
            members = test.subset(list(levels.index[levels == level]))
            result = score_predictions(
                members.y,
                lead.probability.loc[members.samples.index],
                predicted=None if calls is None else calls.loc[members.samples.index],
                groups=members.groups,
            )
            rows.append(
                {
                    "column": column,
                    "level": level,
                    "n_samples": len(members.samples),
                    "n_positive": int(pd.Series(members.y).sum()),
                    **{metric: getattr(result, metric) for metric in ("auc", "sensitivity", "specificity")},
                }
            )
    return rows


def _against_clinical(work: Workspace, lead: Submission, test: Cohort, whole: Cohort, sides: Sides) -> Record:
    """The baseline is fitted here, on the training rows: analysts never see clinical test values."""
    if not sides.train:
        raise InputError(
            "The --clinical baseline is fitted on a training set, and there is no split.\n"
            "Name one with --split."
        )
    columns, training = work.columns("clinical"), whole.subset(sides.train)
    baseline = new_baseline(work, training).fit(training.samples[columns], training.y)
    probability = pd.Series(baseline.predict_proba(test.samples[columns])[:, 1], test.samples.index)
    return {
        "columns": columns,
        "test": score_predictions(test.y, probability, groups=test.groups),
        "comparison": compare_auc(
            test.y, lead.probability.loc[probability.index], probability, groups=test.groups
        ),
    }


def _primary_changed(submissions: Sequence[Submission], primary: str) -> list[Notice]:
    marked = [submission.name for submission in submissions if submission.primary]
    if not marked or primary in marked:
        return []
    message = (
        f"The predictions mark {name_some(marked)} as primary, but --primary names {primary}. "
        "If that choice followed a look at the test set, the result is optimistic."
    )
    return [Notice("primary_changed", message)]
