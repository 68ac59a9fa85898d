"""The stages of a study as methods: the Python twin of the command line."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from cohortsplit.errors import InputError
from cohortsplit.options.settings import MATRIX_READING, Settings
from cohortsplit.parallel import count_workers, one_blas_thread
from cohortsplit.readers.files import Input
from cohortsplit.report.render.notebook import answer_parts
from cohortsplit.results import Part, Shown
from cohortsplit.study.contents import gather_contents
from cohortsplit.study.demo import demo_inputs
from cohortsplit.study.execution import execute, redraw, run_all
from cohortsplit.study.labelling import with_labels
from cohortsplit.study.repeating import repetition
from cohortsplit.study.stages import stage_named
from cohortsplit.study.store import settings_file
from cohortsplit.study.store.folder import claimed
from cohortsplit.study.store.formats import Stored
from cohortsplit.study.store.ownership import PAGE, Place, report_place
from cohortsplit.study.store.provenance import status
from cohortsplit.study.store.snapshots import as_files, unused_removed
from cohortsplit.study.workspace import Workspace

_NO_NEW_MATRIX = {f"new_{name}": "" for name in ("expression", *MATRIX_READING)} | {"clinical_sheet": ""}


class Study(Shown):
    """A study folder, with a method for each command.

    Methods take the command's options as keywords (``--median-center`` is ``median_center=True``), inherit
    the rest from the folder's ``study.toml``, write the same files, and return the stage's JSON record.
    ``force=True`` replaces a finished result. ``estimator`` also takes an object, or a dict of them by name.
    A data frame or an AnnData may stand for a file, and is then copied to ``private/inputs/``.

    Parameters
    ----------
    folder : path
        Where the results go, like ``--out``.
    config : path, optional
        Another study's ``study.toml``, to repeat here.
    n_jobs : int, default 1
        Local workers, or -1 for all cores. Results do not depend on it.

    Examples
    --------
    >>> study = cs.Study("study")  # doctest: +SKIP
    >>> results = study.run(  # doctest: +SKIP
    ...     samples="samples.csv", expression="expression.csv.gz", outcome="relapse", positive="yes"
    ... )
    >>> results["plan"]["recommended_n_train"]  # doctest: +SKIP
    """

    def __init__(
        self, folder: str | PathLike[str], *, config: str | PathLike[str] | None = None, n_jobs: int = 1
    ) -> None:
        self.folder = Path(folder).expanduser()
        self._config = None if config is None else Path(config).expanduser()
        self._n_jobs = count_workers(n_jobs)

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def run(self, *, force: bool = False, **options: Any) -> dict[str, Stored]:
        """Check, plan, split, train, predict, score and refit, keeping what is done. Returns each record.

        With ``config``, the stages are those of that study, unless it is given another cohort or a test set.
        """
        with self._opened(options) as work:
            is_same = work.repeats and not any(
                _is_given(options.get(name)) for name in ("train", "hold_out", "split")
            )
            if self._config and is_same and (repeated := repetition(work, self._config)):
                return run_all(*repeated, force=force)
            if work.settings.predictions and work.holds("score") and not force:
                return _keep_outside_score(work, options)
            if work.settings.classifier == ("none",):
                return run_all(work, [stage_named("check"), stage_named("signatures")], force=force)
            return run_all(work.changed(models="", predictions="", **_NO_NEW_MATRIX), force=force)

    def demo(self, *, force: bool = False, kind: str | None = None, **options: Any) -> dict[str, Stored]:
        """Write a simulated cohort to ``inputs/``, and run the study on it."""
        label = options.pop("label", None)
        with self._opened(options) as work:
            return run_all(with_labels(demo_inputs(work, kind, force=force), label), force=force)

    def check(self, *, force: bool = False, **options: Any) -> Stored:
        """Say what was read, and what endangers the study."""
        return self._stage("check", options, force)

    def simulate(self, *, force: bool = False, **options: Any) -> Stored:
        """Find the best training size under a model, before any data exist."""
        return self._stage("simulate", options, force)

    def plan(self, *, force: bool = False, classifier: str | None = None, **options: Any) -> Stored:
        """Find the best training size for this cohort and one classifier."""
        return self._stage("plan", {"plan_classifier": classifier, **options}, force)

    def recruit(self, *, force: bool = False, classifier: str | None = None, **options: Any) -> Stored:
        """Say from this pilot what more patients would give, and how many to recruit."""
        return self._stage("recruit", {"plan_classifier": classifier, **options}, force)

    def split(self, *, force: bool = False, **options: Any) -> Stored:
        """Assign each sample to the training set or the test set."""
        return self._stage("split", {**options, "split": ""}, force)

    def seal(self, *, force: bool = False, **options: Any) -> Stored:
        """Write ``handoff/`` for the analysts, and keep the key in ``broker/``."""
        return self._stage("seal", options, force)

    def train(self, *, force: bool = False, all_samples: bool = False, **options: Any) -> Stored:
        """Cross-validate and fit on the training set or, once scored, refit the primary on all samples."""
        if all_samples:
            return self._stage("refit", options, force)
        return self._stage("train", {**options, "models": ""}, force)

    def predict(self, *, force: bool = False, expression: Input | None = None, **options: Any) -> Stored:
        """Apply the saved models to the test set, or to every sample of another matrix."""
        reading = {f"new_{name}": options.pop(name, None) for name in MATRIX_READING}
        sheet = options.pop("clinical_sheet", None)

        def choose_matrix(work: Workspace) -> Workspace:
            if expression is None:
                return work.changed(**_NO_NEW_MATRIX) if work.paths("split") else work.changed(**reading)
            own = work.sha256(work.paths("expression"))
            work = work.changed(**_NO_NEW_MATRIX)
            new = work.changed(
                new_expression=as_files(self.folder, {"expression": expression})["expression"], **reading
            )
            return work if own and own == work.sha256(new.paths("new_expression")) else new

        def choose_inputs(work: Workspace) -> Workspace:
            return choose_matrix(work).changed(**as_files(self.folder, {"clinical_sheet": sheet}))

        return self._stage("predict", options, force, choose_inputs, remember_estimators=False)

    def score(self, *, force: bool = False, **options: Any) -> Stored:
        """Score predictions against the test labels. Every call is logged as a look, and needs no force."""
        if self._has_only_signatures(options):
            return self.run(force=force, classifier="none", **options)["signatures"]

        def choose_predictions(work: Workspace) -> Workspace:
            own = not _is_given(options.get("predictions")) and (work.folder / "predictions.csv").is_file()
            return work.changed(predictions="") if own else work

        return self._stage("score", options, force, choose_predictions)

    def validate(self, name: str | None = None, *, force: bool = False, **options: Any) -> Stored:
        """Score the saved models on another cohort. The options are that cohort's, and change no others.

        Every call is logged as a look, and needs no force.
        """
        from cohortsplit.study.stages.validate import Validate

        if self._has_only_signatures(options):
            self._require_no_other_cohort(options)
            return self.run(force=force, classifier="none", **options)["signatures"]
        label = options.pop("label", None)
        with self._opened({"estimator": options.pop("estimator", None)}, remember_estimators=False) as study:
            given = as_files(self.folder, {k: v for k, v in options.items() if v is not None})
            stage = Validate.asked(study, name, given)
            stage = replace(stage, study=with_labels(stage.study, label, stage.view(stage.study)))
            record = execute(stage.study, stage, force=force)
            redraw(stage.study)
            return record

    def adapt(
        self, *, force: bool = False, models: str | PathLike[str] | None = None, **options: Any
    ) -> Stored:
        """Write frozen models for another lab to ``models/``, from that lab's reference samples."""
        if (self.folder / "train.json").is_file():
            raise InputError(
                f"{self.folder} holds trained models, which the adapted ones would replace.\n"
                "Give the lab a folder of its own with --out."
            )
        if models and self.folder.resolve().is_relative_to(Path(models).expanduser().resolve()):
            raise InputError(
                "--out is inside --models, which is made to be shared, and adapting writes private files.\n"
                "Give the lab a folder of its own with --out."
            )
        own = {f"lab_{name}": options.pop(name, None) for name in ("transform", "floor", "impute", "cutoff")}
        return self._stage("adapt", {**options, **own, "original_models": models}, force)

    def compare(self, *, force: bool = False, **options: Any) -> Stored:
        """Compare random with balanced splitting. It reads all labels, so it is logged as a look."""
        return self._stage("compare", options, force)

    def report(self, *, label: Any = None) -> Path:
        """Draw ``report.html`` again from what the folder holds, and return its path."""
        self._require_study()
        with self._opened({"label": label}) as work:
            redraw(work)
        return self.folder / PAGE

    def export(self, *, label: Any = None, force: bool = False) -> Path:
        """Write ``manuscript/manuscript.docx`` and return its path. The figures are beside it.

        It is no look. It replaces an earlier export, but never a file that was edited, even with ``force``.
        """
        from cohortsplit.study.export import export

        self._require_study()
        with self._opened({"label": label}) as work:
            return export(work)

    def _parts(self) -> list[Part]:
        """From the stored results alone: nothing is locked, scored or written."""
        try:
            self._require_study()
            return list(answer_parts(gather_contents(Workspace.open(self.folder))))
        except InputError as error:
            return [repr(self), str(error).partition("\n")[0]]

    def _require_study(self) -> None:
        if not (self.folder / settings_file.NAME).is_file():
            raise InputError(f"{self.folder} holds no study.\nName a study's folder with --out.")

    def _has_only_signatures(self, options: Mapping[str, Any]) -> bool:
        """Whether there is nothing else to score, and no test set to keep sealed."""
        is_begun = any((self.folder / name).exists() for name in ("split.csv", "models", "predictions.csv"))
        has_some = options.get("signature") or Workspace(self.folder).holds("signatures")
        return bool(has_some) and not (is_begun or options.get("models") or options.get("predictions"))

    def _require_no_other_cohort(self, options: Mapping[str, Any]) -> None:
        """Signatures alone are scored on the study's own cohort, whose place a second one would take."""
        files = {role: options.get(role) for role in ("samples", "expression")}
        with self._opened(files) as work:
            for stage in map(stage_named, filter(work.holds, ("signatures", "plan", "recruit"))):
                then = stored.provenance.inputs if (stored := work.record(stage)) else {}
                if any(work.sha256(work.paths(role)) not in (then.get(role, ""), None) for role in files):
                    raise InputError(
                        f"{self.folder} holds a {stage.file} of other files, and a study with no model has "
                        "only one cohort.\nGive this cohort a folder of its own with --out, and name each "
                        "--signature there."
                    )

    def _stage(
        self,
        stage: str,
        options: Mapping[str, Any],
        force: bool,
        adjust: Callable[[Workspace], Workspace] = lambda work: work,
        remember_estimators: bool = True,
    ) -> Stored:
        with self._opened(options, remember_estimators=remember_estimators) as opened:
            work = adjust(opened)
            if self._config is not None:
                work = work.changed(**work.pins.get(stage, {}))
            record = execute(work, stage_named(stage), force=force)
            redraw(work)
            return record

    @contextmanager
    def _opened(self, options: Mapping[str, Any], *, remember_estimators: bool = True) -> Iterator[Workspace]:
        given = {name: value for name, value in options.items() if value is not None}
        label = given.pop("label", None)
        estimators: dict[str, Any] = {}
        if "estimator" in given:
            from cohortsplit.study.fitting.estimators import load_estimators

            estimators, recorded = load_estimators(given.pop("estimator"))
            given |= recorded if remember_estimators else {}
        with claimed(self.folder), unused_removed(self.folder), one_blas_thread:
            given = as_files(self.folder, given)
            work = Workspace(self.folder, n_jobs=self._n_jobs, estimators=estimators)
            own = self.folder / settings_file.NAME
            if source := self._config or (own if own.is_file() else None):
                work = work.under(settings_file.read_settings(source))
            # A study.toml typed by hand is the study's own only if it is what sets up this command.
            is_read = own.is_file() and own.samefile(source or own) and work.settings != Settings()
            kept = frozenset([own.name] if is_read or settings_file.is_ours(own) else [])
            Place(self.folder, frozenset(), kept).require_free([own.name])
            report_place(self.folder)
            _refuse_a_stray_time(work.settings, given)
            if codes := Settings().updated({"accept": given.get("accept")}).accept:
                given["accept"] = tuple(dict.fromkeys((*work.settings.accept, *codes)))
            unasked = {
                stage: {name: value for name, value in pinned.items() if name not in given}
                for stage, pinned in work.pins.items()
            }
            asked = replace(work.changed(**given), pins=unasked)
            if self._config is not None and _share_a_cohort(work, asked):
                asked = replace(asked, repeats=self._config.parent)
            if self._config is not None:  # A file that was typed is checked as the option is.
                asked = with_labels(asked.changed(label=""), asked.settings.label)
            yield with_labels(asked, label)


def _keep_outside_score(work: Workspace, options: Mapping[str, Any]) -> dict[str, Stored]:
    """`run` would put its own models' result in the place of the analysts', at the cost of a look."""
    scoring = stage_named("score")
    if any(map(_is_given, options.values())) or not status(work, scoring).current:
        raise InputError(
            f"{work.folder} was scored on predictions that were made elsewhere. `run` would train here, and "
            "look at the test set again.\nAdd --force to do so, or redraw the report with `cohortsplit "
            "report`."
        )
    return run_all(work, [scoring], force=False)


def _is_given(value: Any) -> bool:
    """A data frame is neither true nor false."""
    return hasattr(value, "shape") or bool(value)


def _refuse_a_stray_time(stored: Settings, given: Mapping[str, Any]) -> None:
    """Under a remembered time, any new outcome column would be modelled as an event."""
    is_new = str(given.get("outcome", stored.outcome)).casefold() != str(stored.outcome).casefold()
    if is_new and stored.time and "time" not in given:
        raise InputError(
            f"The study's --time '{stored.time}' was given for '{stored.outcome}', and --outcome is now "
            f"'{given['outcome']}'.\nIf that is an event too, give --time again. If not, give --time ''."
        )


def _share_a_cohort(one: Workspace, other: Workspace) -> bool:
    """Unless both the sheet and the matrix are known to be others, earlier looks were at these samples."""
    hashes = [[work.sha256(work.paths(role)) for work in (one, other)] for role in ("samples", "expression")]
    is_none = not any(one for pair in hashes for one in pair)  # as in a simulation
    return is_none or any(ours != "" and (ours is None or ours == theirs) for ours, theirs in hashes)
