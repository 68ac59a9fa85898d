"""The primary model on the training and test samples together, once the test set has been scored."""

from dataclasses import replace

from cohortsplit.errors import InputError, Notice
from cohortsplit.evaluation.final_models import fit_model
from cohortsplit.models.catalogue import family
from cohortsplit.options.option import flag
from cohortsplit.options.settings import TRANSFORMS
from cohortsplit.records.training import RefitRecord
from cohortsplit.report.blocks import Lines
from cohortsplit.report.wording import figure, titled
from cohortsplit.results import plain
from cohortsplit.study.fitting.estimators import by_name
from cohortsplit.study.fitting.request import read_training
from cohortsplit.study.models.files import load_model, model_files, saved_models
from cohortsplit.study.models.own import refitted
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
    products = ("final-models",)

    @property
    def command(self) -> str:
        return "train --all-samples"

    def make(self, work: Workspace) -> Product[RefitRecord]:
        if (scored := require_current(work, Score())) is None:
            raise InputError(
                f"The study in {work.folder} has not been scored, and a refit on all samples would use up "
                "its test set.\nRun `cohortsplit score` first."
            )
        kind, name = scored.kind, scored.primary.rpartition("/")[2]
        if name not in {*family(kind).models, *by_name(work.settings.estimator)}:
            raise InputError(
                f"The scored classifier, '{scored.primary}', is not one of cohortsplit's, so it cannot be "
                "refitted here.\nRefit it with the program that made it."
            )
        _require_the_scored_recipe(work, name)
        training = read_training(work, [name])
        training = replace(training, declared=training.declared.as_declared(kind))
        if sides := checked_sides(work, training.cohort):
            training = training.on([*sides.train, *sides.test])
        cohort = training.cohort
        fitted = fit_model(training.work(), name, rng=work.settings.seed, n_jobs=work.n_jobs)
        record = RefitRecord(
            kind=kind,
            primary=name,
            n_samples=len(cohort.X),
            n_positive=training.truth.target.n_positive,
            n_features=cohort.X.shape[1],
            selected_features=list(fitted.model[-1].selected_features_ or ()),
            test=scored.lead,
            warnings=(_MADE_OUTSIDE,) if work.settings.predictions else (),
        )
        files = model_files(saved_models({name: fitted}, training, name), "final-models")
        return Product(record, files, follows=("score",))

    def summary(self, record: RefitRecord) -> Lines:
        outside = any(warning.code == _MADE_OUTSIDE.code for warning in record.warnings)
        its = "If the scored model was made in the same way, its" if outside else "Its"
        yield (
            f"final-models/ holds {titled(record.primary, record.kind)}, refitted on all "
            f"{record.n_samples:,} samples. {its} estimate is the test result: "
            f"{figure(record.kind.headline, record.test)}."
        )


def _as_typed(option: str, value: object) -> str:
    if isinstance(value, bool):
        return flag(option) if value else flag(f"no_{option}")
    text = ",".join(value) if isinstance(value, list) else value
    return f"{flag(option)} {repr('') if text in (None, '') else text}"


def _require_the_scored_recipe(work: Workspace, name: str) -> None:
    """The test result speaks for the refit only if that is made in the same way."""
    origin = next(filter(None, (origin_of(path, work) for path in work.paths("predictions"))), None)
    if origin is None or "train" not in origin.record.provenance.follows:
        return
    trained = status(origin.work, stage_named("train")).current
    if trained is None or name not in trained.classifiers:
        return
    for option in ("max_genes", "cutoff", *TRANSFORMS):
        then, now = made_with(trained.provenance, option), plain(getattr(work.settings, option))
        if then != now and not all(value in (None, "none") for value in (then, now)):
            raise InputError(
                f"The scored model was trained with another {flag(option)}, so its test result would not "
                f"describe this refit.\nGive {_as_typed(option, then)}."
            )
    if name in work.estimators:
        refitted(load_model(origin.work.folder / "models" / name), work.estimators[name], work)
