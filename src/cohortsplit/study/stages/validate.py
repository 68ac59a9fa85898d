"""The study's frozen models on another cohort."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import pandas as pd

from cohortsplit.checks.patients import known_patients
from cohortsplit.data.cohort import Cohort
from cohortsplit.data.gene_matching import under_training_names
from cohortsplit.errors import InputError, Notice, name_some
from cohortsplit.options.settings import COHORT_FILES, COVARIATES, READING, Settings
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.records.looks import Look
from cohortsplit.records.scoring import TrainingCheck
from cohortsplit.records.validating import ValidationRecord
from cohortsplit.report.blocks import Lines
from cohortsplit.report.sections import rivals, treatment
from cohortsplit.report.sections.cohort import exclusions
from cohortsplit.report.sections.scoring import score_lines
from cohortsplit.report.sections.validation import gene_overlap, which_fit
from cohortsplit.report.verdicts import carried_over
from cohortsplit.report.wording import times
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.predicting.applying import Applied, apply_models, read_models
from cohortsplit.study.predicting.batches import without_unknown_batches
from cohortsplit.study.predicting.final_model import final_model_hash, has_final_model, with_final_model
from cohortsplit.study.scoring.arms import Arms, read_arms
from cohortsplit.study.scoring.judging import Judged, look_at, other_levels, received, side_by_side
from cohortsplit.study.scoring.own_samples import (
    among_test_samples,
    fitted_on,
    own_samples,
    without_test_samples,
)
from cohortsplit.study.scoring.seen import check_against_training, unseen_ids
from cohortsplit.study.scoring.signatures import in_another_cohort, unfit_scale, with_signatures
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.store.looks import fingerprint
from cohortsplit.study.store.provenance import status
from cohortsplit.study.workspace import Workspace, column_like

FOLDER = "validation"
_NAME = re.compile(r"\w([\w .+-]{0,58}\w)?")
# These describe the study's own files, so another cohort starts without them.
_NOT_INHERITED = dict.fromkeys(
    (*COHORT_FILES, "id", "group", "batch", *READING, "gene_map", "models", "align", "missing_genes"), ""
) | {"convert_time": "", "accept": ""}


@dataclass(frozen=True, eq=False)
class Validate(Stage[ValidationRecord]):
    """``study`` is the workspace under the study's own settings, which a validation leaves as they are."""

    record_type = ValidationRecord
    beside = "--name"

    cohort: str
    study: Workspace

    @classmethod
    def asked(cls, study: Workspace, name: object, given: Mapping[str, Any]) -> "Validate":
        """The validation of that name, with these options over its earlier ones unless the files are new."""
        if not isinstance(name, str) or not _NAME.fullmatch(name := name.strip()):
            raise InputError(
                f"--name is {'missing' if name is None else repr(name)}.\nGive the cohort a short name of "
                "letters, digits and hyphens, which its folder under validation/ will have."
            )
        name = next((known for known in study.validations if known.casefold() == name.casefold()), name)
        earlier = {} if {"samples", "expression"} <= given.keys() else study.validations.get(name, {})
        if "classes" in given and "positive" not in given:
            earlier = {
                **earlier,
                **dict.fromkeys(("positive", "negative", "time", "horizon", "competing"), ""),
            }
        elif {"outcome", "positive"} & given.keys():
            earlier = {**earlier, "negative": ""}
        own = {**earlier, **given}
        if given.get("accept"):
            codes = (study.changed(accept=one.get("accept", "")).settings.accept for one in (earlier, given))
            own["accept"] = tuple(dict.fromkeys(chain(*codes)))
        checked = study.changed(**own).settings.pick(own)
        table = {key: "" if value is None else value for key, value in checked.items()}
        return cls(name, replace(study, validations={**study.validations, name: table}))

    @property
    def file(self) -> str:
        return f"{FOLDER}/{self.cohort}/score.json"

    @property
    def command(self) -> str:
        return f"validate --name {self.cohort}"

    def needs_no_force(self, work: Workspace) -> bool:
        """Scoring the same files again is one more look. Other files would replace a cohort's result."""
        stored, view = status(work, self).record, self.view(work)
        made_from = stored.provenance.inputs if stored else {}
        return all(
            view.sha256(view.paths(role)) in (made_from[role], None)
            for role in COHORT_FILES
            if role in made_from
        )

    def view(self, work: Workspace) -> Workspace:
        # A class that the study left out or never had is read too, so that it can be reported.
        every_class = {"classes": "all"} if work.settings.classes else {}
        return (
            super()
            .view(work)
            .changed(**_NOT_INHERITED, **every_class)
            .changed(**work.validations.get(self.cohort, {}))
        )

    def dangers(self, work: Workspace) -> Sequence[Notice]:
        try:
            lead = _lead(self._models(work), work)
        except InputError:  # `run` may be about to train them. If not, `make` says what is wrong.
            return super().dangers(work)
        cohort = self._as_read(work, lead)[0]
        asked_anew = any(map(work.validations.get(self.cohort, {}).get, ("positive", "negative")))
        return [
            *work.audit(cohort).dangers,
            *lead.kind.unlike_training(cohort),
            *(() if asked_anew else other_levels(cohort, lead.kind, own_samples(self.study)[0])),
            *(unfit_scale(work, cohort) if work.settings.models else ()),
        ]

    def make(self, work: Workspace) -> Product[ValidationRecord]:
        settings, models, is_final = work.settings, self._models(work), self._takes_final_model(work)
        lead = _lead(models, work)
        as_read, notes = self._as_read(work, lead)
        whole = work.audit(as_read).cohort
        X, renamed = under_training_names(whole.X, lead.trained_on.features, work.gene_map(whole.X.columns))
        sheet = as_read.samples  # A batch that the audit makes here is not training's, whatever its name.
        frozen = apply_models(models, X, sheet, settings)
        kind = lead.kind.as_declared(work.kind())
        applied = frozen if kind == lead.kind else _in_other_terms(frozen, kind, X, sheet, settings)
        written = without_unknown_batches(applied, sheet, settings.accept, is_own=False)
        found = check_against_training(models, X, known_patients(whole))
        test, looks = _independent_part(whole, X, self._at_home(lead), kind, found, settings, is_final)
        rows = X.index.get_indexer(test.samples.index)
        predicted = {name: one.take(rows) for name, one in applied.predicted.items()}
        truth = truth_of(test.samples, test.y, test.groups, test.kind)
        own = fitted_on(lead, self.study)
        published, unfair = in_another_cohort(work, self.study, kind, own, replace(whole, samples=sheet))
        arms, untested = self._arms(work, whole)
        judged = Judged(
            *(test, truth, predicted, lead.name, frozen.predicted[lead.name].take(rows), settings.accept),
            rivals={name: one.take(rows) for name, one in published.items()},
            ranking=applied.ranking[lead.name][rows],
            arms=arms,
        )

        fields = judged.fields(settings.prevalence)
        fields["test_set"] = _cohort_fingerprint(whole.X.loc[test.samples.index])
        study = self.study.changed(**settings.pick(("clinical", *COVARIATES)))
        clinical, doubts = _against_clinical(study, judged, own, is_own=not settings.models)
        record = ValidationRecord(
            **fields,
            name=self.cohort,
            align=settings.align,
            n_train=lead.n_train,
            look=sum(look.test_set == fields["test_set"] for look in work.looks() if look.cohort) + 1,
            subgroups=[],
            **clinical,
            **side_by_side(self.study, own_samples(self.study)[0], test),
            cutoff=lead.locked if applied is frozen else None,
            training_check=found,
            transfer=applied.transfer[lead.name],
            genes=applied.transfer,
            n_training_genes=len(lead.trained_on.features),
            n_shared_genes=int(lead.trained_on.features.isin(X.columns).sum()),
            final_model=final_model_hash(work) if is_final else None,
            excluded=dict(test.excluded),
            notes=(*whole.notes, *notes, *renamed, *applied.notes, *test.notes),
            warnings=(
                *test.warnings,
                *written.warnings,
                *doubts,
                *unfair,
                *(arms.warnings(test.samples.index) if arms else untested),
                *fields["classifiers"][lead.name].warnings,
            ),
        )
        look = look_at(record, self.name, cohort=self.cohort, align=settings.align)
        return Product(
            record,
            {f"{FOLDER}/{self.cohort}/predictions.csv": with_signatures(written, published).csv(found.seen)},
            follows=() if settings.models else ("train", "refit") if is_final else ("train",),
            looks=[look, *looks],
        )

    def overtaken(self, work: Workspace, record: ValidationRecord) -> str | None:
        return None if record.final_model in (None, final_model_hash(work)) else "the final model has changed"

    def summary(self, record: ValidationRecord) -> Lines:
        if record.final_model:
            yield which_fit([record])
        yield gene_overlap(record)
        yield from exclusions(record.excluded)
        yield from score_lines(record, f" of {record.name}")
        yield from rivals.verdicts(record, record.name)
        yield from treatment.verdict(record, record.name)
        yield carried_over(record, record.name)
        if record.look > 1:
            yield f"These samples have now been scored {times(record.look)}."

    def _as_read(self, work: Workspace, lead: SavedModel) -> tuple[Cohort, list[Notice]]:
        """The study's patient and batch columns serve here too, if this sheet has them."""
        work.require("expression", "outcome")
        cohort = work.as_read()
        cohort = replace(cohort, batch=cohort.batch or column_like(cohort, self.study.settings.batch))
        column = None if cohort.group else column_like(cohort, lead.trained_on.group)
        if column is None or cohort.samples[column].isna().any():
            return cohort, []
        message = f"'{column}' was taken as the patient column, as in the study's own sheet."
        return replace(cohort, group=column), [Notice("group_inherited", message)]

    def _arms(self, work: Workspace, cohort: Cohort) -> tuple[Arms | None, list[Notice]]:
        """The study's own ``--treatment`` serves where it fits this sheet."""
        try:
            return read_arms(work.settings.treatment, cohort), []
        except InputError as error:
            if "treatment" in self.study.validations.get(self.cohort, {}):
                raise
            problem = str(error).splitlines()[0]
            return None, [Notice("no_arms", f"Who benefits was not tested in this cohort. {problem}")]

    def _at_home(self, model: SavedModel) -> SavedModel:
        """An adapted model lies in its lab's folder, but the test set to keep out is this study's."""
        if not model.adaptation:
            return model
        folder = self.study.folder.resolve() / "models" / model.name
        return replace(model, trained_on=replace(model.trained_on, folder=folder))

    def _models(self, work: Workspace) -> list[SavedModel]:
        study = replace(work, settings=self.study.changed(models=work.settings.models or "").settings)
        models = read_models(study)
        return with_final_model(models, study) if self._takes_final_model(work) else models

    def _takes_final_model(self, work: Workspace) -> bool:
        """Only the fit on the training set can be scored on a cohort that keeps the study's test samples."""
        is_open = not work.settings.models and "test_set_in_cohort" not in work.settings.accept
        return is_open and has_final_model(self.study)


def stored_validations(work: Workspace) -> list[Validate]:
    """Those that the folder holds, in the order in which they were first made."""
    stages = (Validate(name, work) for name in work.validations if _NAME.fullmatch(name))
    return [stage for stage in stages if (work.folder / stage.file).is_file()]


def _independent_part(
    whole: Cohort,
    X: pd.DataFrame,
    lead: SavedModel,
    kind: OutcomeKind,
    found: TrainingCheck,
    settings: Settings,
    is_final: bool,
) -> tuple[Cohort, list[Look]]:
    """The samples that the study has neither trained nor tested on, and the look that keeping any takes."""
    # The final model has seen the test samples too, but they are left out under their own name.
    asked = X if is_final else X.drop(index=list(found.seen), errors="ignore")
    of_test = among_test_samples(lead, asked, known_patients(whole), found) if len(asked) else []
    trained = {sample: why for sample, why in found.seen.items() if sample not in of_test}
    unseen, cautions = unseen_ids(list(X.index), replace(found, seen=trained))
    unseen, peeks, looks = without_test_samples(unseen, of_test, settings.accept)
    test = received(whole.subset(unseen), kind, lead.trained_on.outcome, settings.convert_time)
    left_out = {sample: "of the study's own test set" for sample in of_test if sample not in unseen}
    warnings = (*cautions, *peeks, *whole.warnings, *test.warnings)
    return replace(test, excluded={**whole.excluded, **test.excluded, **left_out}, warnings=warnings), looks


def _in_other_terms(
    frozen: Applied, kind: OutcomeKind, X: pd.DataFrame, sheet: pd.DataFrame, settings: Settings
) -> Applied:
    """Such as risks by another horizon. Who is called what stays as it was locked."""
    again = apply_models([replace(model, kind=kind) for model in frozen.models], X, sheet, settings)
    calls = {
        name: replace(one, called=frozen.predicted[name].called) for name, one in again.predicted.items()
    }
    return replace(frozen, models=again.models, predicted=calls)


def _cohort_fingerprint(X: pd.DataFrame) -> str:
    """Two cohorts may number their samples alike, but will not also order them alike by expression."""
    return fingerprint(f"{sample} {rank}" for sample, rank in X.mean(axis=1).rank().items())


def _lead(models: Sequence[SavedModel], work: Workspace) -> SavedModel:
    if (lead := next((model for model in models if model.primary), None)) is None:
        raise InputError(
            f"None of the models in {work.settings.models} is primary.\nName one's folder with --models."
        )
    return lead


def _against_clinical(
    study: Workspace, judged: Judged, training: Cohort | None, *, is_own: bool
) -> tuple[dict[str, Any], list[Notice]]:
    """The baseline of the study's training set, if this sheet has its columns in the same terms."""
    if not study.settings.clinical:
        return {}, []
    if training is None:
        problem = "the study's own inputs, which it is fitted on, are not at hand"
    else:
        theirs = {name: column_like(judged.cohort, name) for name in study.columns("clinical")}
        if absent := [name for name, column in theirs.items() if column is None]:
            problem = f"this sheet has no column {name_some(absent)}"
        else:
            sheet = judged.cohort.samples[list(theirs.values())].set_axis(list(theirs), axis=1)
            try:
                return judged.against_clinical(study, training, sheet, study if is_own else None)
            except InputError as error:
                problem = str(error).splitlines()[0].rstrip(".")
    return {}, [Notice("no_clinical_baseline", f"There is no clinical baseline for this cohort: {problem}.")]
