"""The clinical baseline, the combined model, and whether the genes add anything."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from cohortsplit.arrays import Floats
from cohortsplit.checks.patients import FEWEST_PATIENTS, names_patients
from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import InputError, Notice, counted, name_some, naming
from cohortsplit.evaluation.clinical import clinical_baseline, combined_model, with_gene_score
from cohortsplit.evaluation.cutoffs import fit_with_cutoff
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.outcomes.target import Predicted
from cohortsplit.outcomes.truth import Truth
from cohortsplit.records.scoring import AddedValue, AgainstClinical
from cohortsplit.study.fitting.request import cutoff_rule
from cohortsplit.study.models.combined import Regression
from cohortsplit.study.stages import stage_named
from cohortsplit.study.store.provenance import status
from cohortsplit.study.workspace import Workspace

# A baseline that cannot read more of the samples than this is too easy to beat.
_MOST_UNREAD = 0.1


def clinical_columns(work: Workspace, kind: OutcomeKind) -> list[str]:
    """The ``--clinical`` columns, none of which may be the outcome or the patient."""
    columns = work.columns("clinical")
    if {work.cohort().outcome, *kind.other_columns.values()} & set(columns):
        raise InputError(
            "--clinical names the outcome itself.\nName the clinical columns that might predict it."
        )
    cohort = work.cohort()
    for name in columns:
        if name == cohort.group or (
            names_patients(name) and cohort.samples[name].nunique() >= FEWEST_PATIENTS
        ):
            raise InputError(
                f"--clinical names '{name}', which holds the patients' ids. They say nothing of a new "
                "patient, and the saved model would carry them.\nLeave it out of --clinical."
            )
    return columns


def new_baseline(work: Workspace, training: Cohort, kind: OutcomeKind) -> Any:
    """The unfitted regression on the ``--clinical`` columns."""
    columns = clinical_columns(work, kind)
    types = {name: [c for c in work.columns(name) if c in columns] for name in ("categorical", "continuous")}
    return clinical_baseline(training.samples[columns], kind, **types)


def fit_regression(
    work: Workspace, training: Cohort, kind: OutcomeKind, out_of_fold: Floats | None = None
) -> Regression:
    """The baseline or, given the gene model's out-of-fold scores, the combined model."""
    columns, model = clinical_columns(work, kind), new_baseline(work, training, kind)
    sheet, settings = training.samples[columns], work.settings
    if out_of_fold is not None:
        model, sheet = combined_model(model, out_of_fold), with_gene_score(sheet, out_of_fold)
    truth = truth_of(sheet, training.y, training.groups, kind)
    fitted, cutoff = fit_with_cutoff(model, sheet, truth, cutoff_rule(settings), settings.seed)
    return Regression(columns, fitted["design"], fitted["regress"], cutoff)


def out_of_fold_scores(study: Workspace, name: str, training: Cohort) -> Floats | None:
    """What that study stored for this model, if it was fitted on just these samples."""
    final = status(study, stage_named("refit")).current
    if final and (final.primary, final.n_samples) == (name, len(training.samples)):
        return final.out_of_fold
    record = status(study, stage_named("train")).current
    if record is None or name not in record.classifiers or record.samples != list(training.samples.index):
        return None
    return record.classifiers[name].out_of_fold


def against_clinical(
    study: Workspace,
    training: Cohort,
    sheet: pd.DataFrame,
    truth: Truth,
    genes: Predicted,
    out_of_fold: Floats | None,
    accept: Collection[str],
) -> tuple[dict[str, Any], list[Notice]]:
    """A score's fields. Both regressions are fitted here, since analysts never see clinical test values."""
    kind = truth.kind
    baseline = fit_regression(study, training, kind)
    clinic, design = baseline.apply(kind, sheet), baseline.design
    notices = _new_levels(design.new_levels(sheet), len(sheet), accept)
    if any(notice.answer == "mend" for notice in notices):
        return {}, notices
    if out_of_fold is None:
        both = kind.from_link(_equal_weights(kind, clinic, genes))
    else:
        both = fit_regression(study, training, kind, out_of_fold).apply(kind, sheet, genes)
    added = AddedValue(
        combined=truth.tested(kind.headline, both),
        difference=truth.compared(both, clinic).difference,
        p_value=truth.added_value_p(design.transform(sheet), kind.link(genes)),
        test=None if out_of_fold is None else truth.score(both),
    )
    alone = AgainstClinical(baseline.columns, truth.score(clinic), truth.compared(genes, clinic))
    return {"clinical": alone, "added_value": added}, notices


def _new_levels(new: pd.DataFrame, n_samples: int, accept: Collection[str]) -> list[Notice]:
    if not (count := new["row"].nunique()):
        return []
    message = (
        f"The training set lacks the level of {name_some(new['column'].unique())} of {count:,} of the "
        f"{counted(n_samples, 'scored sample')}"
    )
    if unfair := count > _MOST_UNREAD * n_samples and "new_clinical_levels" not in accept:
        message += ", so the genes were not set against the clinical baseline."
    else:
        message += ". The clinical baseline gives such samples the average."
    message += " If those are other spellings of its levels, spell them alike."
    message += naming(new["level"].unique(), "Levels")
    return [Notice("new_clinical_levels", message, "mend" if unfair else None)]


def _equal_weights(kind: OutcomeKind, clinic: Predicted, genes: Predicted) -> Floats:
    """A bare score has no unit, so it takes the clinical one's spread. No label is read."""
    theirs, ours = kind.link(clinic), kind.link(genes)
    if genes.probability is None and ours.std() > 0 and theirs.std() > 0:
        ours = ours * theirs.std() / ours.std()
    return theirs + ours
