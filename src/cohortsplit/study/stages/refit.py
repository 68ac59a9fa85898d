"""The primary model on the training and test samples together, once the test set has been scored."""

import json
from dataclasses import replace

from cohortsplit.errors import InputError, Notice
from cohortsplit.evaluation.expectation import expected, fit_on_everyone
from cohortsplit.evaluation.final_models import Trained
from cohortsplit.models.catalogue import family
from cohortsplit.options.option import flag
from cohortsplit.options.settings import TRANSFORMS
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.records.scoring import ScoreRecord
from cohortsplit.records.training import RefitRecord, TrainRecord
from cohortsplit.report.blocks import Lines
from cohortsplit.report.sections.signature import what_to_expect
from cohortsplit.report.wording import titled
from cohortsplit.results import plain
from cohortsplit.study.fitting.clinical import clinical_columns, fit_regression
from cohortsplit.study.fitting.description import mean_link
from cohortsplit.study.fitting.estimators import by_name
from cohortsplit.study.fitting.request import Training, read_training
from cohortsplit.study.models.files import combined_files, load_model, model_files, saved_models
from cohortsplit.study.models.own import refitted
from cohortsplit.study.models.signature import worked_formula
from cohortsplit.study.predicting.final_model import FOLDER
from cohortsplit.study.scoring.origins import origin_of
from cohortsplit.study.sides import checked_sides
from cohortsplit.study.stages import stage_named
from cohortsplit.study.stages.score import Score
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.store.provenance import made_with, require_current, status
from cohortsplit.study.workspace import Workspace

_MADE_OUTSIDE = Notice(
    "refit_of_outside_predictions",
    "The scored predictions were made outside this folder. Their test result describes the refitted model "
    "only if they came from the same transforms, gene sets, --max-genes and --cutoff.",
)


class Refit(Stage[RefitRecord]):
    record_type = RefitRecord
    products = (FOLDER,)
    decides_nothing = True

    @property
    def command(self) -> str:
        return "train --all-samples"

    def make(self, work: Workspace) -> Product[RefitRecord]:
        if (scored := require_current(work, Score())) is None:
            raise InputError(
                f"The study in {work.folder} has not been scored, and a refit on all samples would use up "
                "its test set.\nRun `cohortsplit score` first."
            )
        first = _scored_training(work, _primary_of(scored))
        training = _on_everyone(work, scored, first)
        cohort, kind, (name,) = training.cohort, training.truth.kind, training.names
        trained = _fitted(work, training)
        model = saved_models({name: trained}, training, name)[name]

        tested = scored.lead[kind.headline.key]
        cv = None if _holds_out_levels(work) else trained.cv[kind.headline.key]
        record = RefitRecord(
            kind=kind,
            primary=name,
            n_samples=len(cohort.X),
            n_positive=training.truth.target.n_positive,
            n_features=cohort.X.shape[1],
            selected_features=list(trained.model[-1].selected_features_ or ()),
            batch=cohort.batch,
            offsets_removed=training.recipe.transformer.corrects_batches,
            test=scored.lead,
            expected=tested if cv is None else expected(cv, tested, scored.n_samples / len(cohort.X)),
            cv=cv,
            is_frozen=_is_frozen(work),
            was_picked=bool(first and first[1].picked_the_best and first[1].primary == name),
            cutoff=kind.usual_cutoff if trained.cutoff is None else trained.cutoff,
            formula=worked_formula(model),
            clinical=clinical_columns(work, kind),
            out_of_fold=mean_link(trained, model),
            warnings=(_MADE_OUTSIDE,) if work.settings.predictions else (),
        )
        files = model_files({name: model}, FOLDER)
        if record.clinical:
            files |= combined_files(fit_regression(work, cohort, kind, record.out_of_fold), model, FOLDER)
        return Product(record, files, follows=("score",))

    def overtaken(self, work: Workspace, record: RefitRecord) -> str | None:
        scored = work.record(Score())
        if scored is None or _primary_of(scored) == record.primary:
            return None
        return f"the primary model was {record.primary} and is now {_primary_of(scored)}"

    def needs_no_force(self, work: Workspace) -> bool:
        """It follows whatever the earlier stages have come to."""
        return status(work, self).stale is not None

    def summary(self, record: RefitRecord) -> Lines:
        yield (
            f"{FOLDER}/ holds {titled(record.primary, record.kind)}, refitted on all "
            f"{record.n_samples:,} samples. {what_to_expect(record)}"
        )


def _primary_of(scored: ScoreRecord) -> str:
    return scored.primary.rpartition("/")[2]


def _scored_training(work: Workspace, name: str) -> tuple[Workspace, TrainRecord] | None:
    """The study that trained the scored model, and its record, if they are at hand."""
    origin = next(filter(None, (origin_of(path, work) for path in work.paths("predictions"))), None)
    if origin is None or "train" not in origin.record.provenance.follows:
        return None
    trained = status(origin.work, stage_named("train")).current
    return (origin.work, trained) if trained and name in trained.classifiers else None


def _on_everyone(
    work: Workspace, scored: ScoreRecord, first: tuple[Workspace, TrainRecord] | None
) -> Training:
    """The scored model's recipe, with the samples of both sides."""
    if (name := _primary_of(scored)) not in {*family(scored.kind).models, *by_name(work.settings.estimator)}:
        raise InputError(
            f"The scored classifier, '{scored.primary}', is not one of cohortsplit's, so it cannot be "
            "refitted here.\nRefit it with the program that made it."
        )
    if first:
        _require_the_scored_recipe(work, name, *first)
    training = read_training(work, [name])
    training = replace(training, declared=training.declared.as_declared(scored.kind))
    sides = checked_sides(work, training.cohort)
    return training.on([*sides.train, *sides.test]) if sides else training


def _fitted(work: Workspace, training: Training) -> Trained:
    """With no more folds and repeats than `train` was given."""
    first = status(work, stage_named("train")).current
    counts = {"n_folds": first.lead.cv.n_folds, "n_repeats": first.lead.cv.n_repeats} if first else {}
    return fit_on_everyone(training.work(), rng=work.settings.seed, n_jobs=work.n_jobs, **counts)


def _holds_out_levels(work: Workspace) -> bool:
    """A test on a site of its own asks a harder question than folds that mix the sites can answer."""
    split = None if work.settings.split else status(work, stage_named("split")).current
    return bool(split and made_with(split.provenance, "hold_out"))


def _is_frozen(work: Workspace) -> bool:
    """Whether the latest scoring was of the first one's predictions, with the same primary."""
    if not (scorings := [look for look in work.looks() if look.cohort is None and look.primary]):
        return True
    first, last = scorings[0], scorings[-1]
    # Another --signature changes the file's other rows, and leaves the primary's figures as they were.
    figures = {json.dumps(plain(look.classifiers.get(str(look.primary)))) for look in (first, last)}
    has_other_rivals = first.classifiers.keys() != last.classifiers.keys() and len(figures) == 1
    return first.primary == last.primary and (first.sha256 == last.sha256 or has_other_rivals)


def _as_typed(option: str, value: object) -> str:
    if isinstance(value, bool):
        return flag(option) if value else flag(f"no_{option}")
    text = ",".join(value) if isinstance(value, list) else value
    return f"{flag(option)} {repr('') if text in (None, '') else text}"


def _require_the_scored_recipe(work: Workspace, name: str, origin: Workspace, trained: TrainRecord) -> None:
    """The test result speaks for the refit only if that is made in the same way."""
    for option in ("max_genes", "cutoff", "protocol", *TRANSFORMS):
        then, now = made_with(trained.provenance, option), plain(getattr(work.settings, option))
        if then != now and not all(value in (None, "none") for value in (then, now)):
            raise InputError(
                f"The scored model was trained with another {flag(option)}, so its test result would not "
                f"describe this refit.\nGive {_as_typed(option, then)}."
            )
    for role in _files_in_recipe(work, trained.kind, name):
        then, now = trained.provenance.inputs.get(role, ""), work.sha256(work.paths(role))
        if now not in (then, None):
            raise InputError(
                f"The scored model was trained with another {flag(role)}, so its test result would not "
                f"describe this refit.\nGive {'the same files' if then else _as_typed(role, None)}."
            )
    if trained.provenance.audited and trained.batch != work.cohort().batch:
        # Another --batch here would put the test result out of date too.
        theirs = _as_typed("batch", trained.batch or "none")
        raise InputError(
            f"The scored model was trained with {theirs}, and this study was not, so its test result would "
            f"not describe this refit.\nRun `cohortsplit train` on all samples with {theirs}, and a new "
            "--out."
        )
    if name in work.estimators:
        refitted(load_model(origin.folder / "models" / name), work.estimators[name], work)


def _files_in_recipe(work: Workspace, kind: OutcomeKind, name: str) -> list[str]:
    """The gene map bears on a model only through its gene sets, or through --genes-in."""
    entry = family(kind).models.get(name)
    if entry and entry.needs_gene_sets:
        return ["genes_in", "gene_sets", "gene_map"]
    return ["genes_in", "gene_map"] if work.settings.genes_in else ["genes_in"]
