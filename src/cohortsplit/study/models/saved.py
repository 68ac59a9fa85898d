"""A fitted model, applied to new samples whose genes are found by name."""

import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.checks.fingerprints.record import Fingerprints
from cohortsplit.checks.shift import GeneSummary, measure_shift
from cohortsplit.data.expression import Expression
from cohortsplit.errors import CohortWarning, InputError, Notice, counted, name_some, past_stops
from cohortsplit.models.predictor import Predictor
from cohortsplit.outcomes.cutoffs import parse_cutoff
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.target import Predicted
from cohortsplit.preprocess.align import AlignGenes
from cohortsplit.preprocess.step import Sheet
from cohortsplit.preprocess.transformer import Preprocessor
from cohortsplit.records.scoring import Adaptation, LockedCutoff, Transfer
from cohortsplit.resampling.alignment import patient_numbers, per_sample
from cohortsplit.results import Part, Shown
from cohortsplit.study.adapting.class_mix import TrainingClasses
from cohortsplit.study.adapting.lab_steps import for_reference, transformed, with_imputing, with_logarithm
from cohortsplit.study.adapting.reference import Original, Reference, cautions, require_enough, target_of
from cohortsplit.study.models.needed_genes import NeededGenes, gap_notices
from cohortsplit.study.models.scale import Mismatch, TrainingScale, mismatch_notices
from cohortsplit.study.store.formats import digest


@dataclass(frozen=True, eq=False)
class TrainedOn:
    """What a model knows of its training set. Models of format 1 lack what may be None."""

    n_samples: int
    features: pd.Index
    scale: TrainingScale
    panel: GeneSummary | None  # after the steps
    fingerprints: Fingerprints | None  # private, and so absent too from a model that was sent alone
    digest: str | None  # equal for models of one training set
    outcome: str | None
    group: str | None
    folder: Path | None = None  # from which the model was loaded
    classes: TrainingClasses | None = None
    # Of an adapted model, whose ``scale`` and ``panel`` are its lab's. Only a labelled reference has prints.
    reference: Fingerprints | None = None
    adaptation: Adaptation | None = None


@dataclass(frozen=True, eq=False)
class Application:
    """``n_absent`` also counts the genes that only the steps read.

    A sample is ``mostly_missing`` if its gaps are in genes that make up over half of the model.
    """

    predicted: Predicted
    ranking: Floats
    transfer: Transfer
    n_absent: int
    mostly_missing: Flags


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel(Shown):
    """Steps, a predictor and a cut-off in a row. It takes expression as it was read, and finds genes by name.

    Attributes
    ----------
    name : str
        The classifier, such as ``"nsc"``.
    classes : tuple of str
        What the columns of `predict_proba` stand for.
    positive, negative : str
        The names of two classes.
    primary : bool
        Whether it is its study's primary classifier.
    n_train : int
        How many samples it was fitted on.
    cutoff : float or None
        The probability above which a sample is called positive, if ``--cutoff`` locked one.
    adaptation : Adaptation or None
        For an adapted model, what it learned and how sure that is.
    """

    name: str
    primary: bool
    kind: OutcomeKind
    steps: Preprocessor
    predictor: Predictor
    locked: LockedCutoff | None
    trained_on: TrainedOn

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.kind.calls)

    @property
    def negative(self) -> str | None:
        return self.kind.sides[0]

    @property
    def positive(self) -> str | None:
        return self.kind.sides[1]

    @property
    def n_train(self) -> int:
        return self.trained_on.n_samples

    @property
    def cutoff(self) -> float | None:
        return self.locked.value if self.locked else None

    @property
    def adaptation(self) -> Adaptation | None:
        return self.trained_on.adaptation

    @property
    def genes(self) -> list[str]:
        """The genes that new data must have: the panel, and whatever the steps read, which may be all."""
        return list(self.trained_on.features[self._needed.places])

    @property
    def panel(self) -> pd.Index:
        """The predictor's own genes, in the training matrix's order."""
        return self.trained_on.features[self._places]

    @cached_property
    def _places(self) -> Ints:
        return np.flatnonzero(self.trained_on.features.isin(self.predictor.genes))

    @cached_property
    def _needed(self) -> NeededGenes:
        summary = self.trained_on.panel if self.adaptation else None
        idle = self._places[summary.sd == 0] if summary else self._places[:0]
        return NeededGenes(self.name, self.trained_on.features, self.steps, self._places, idle)

    def predict_proba(self, X: pd.DataFrame | pd.Series, samples: Sheet = None) -> Floats:
        """Each sample's probability of each class: of two, the negative and then the positive one.

        For survival the second column is the risk of the event by the horizon. ``X`` is a frame of samples
        by genes, or one sample as a series. ``samples`` is a sheet indexed by id, for a model that reads one.
        Data that are shifted, or on another scale than the training set, raise a `CohortWarning`.
        ``cohortsplit predict`` would withhold what this then returns.
        """
        if (probability := self._warned(X, samples).probability) is None:
            raise InputError(f"A model of {self.kind.title} gives no probabilities.\nUse predict.")
        return np.column_stack([1 - probability, probability]) if probability.ndim == 1 else probability

    def predict(self, X: pd.DataFrame | pd.Series, samples: Sheet = None) -> Any:
        """Each sample's class by name or, for an outcome without classes, its score."""
        return self.kind.present(self._warned(X, samples))

    def predict_interval(self, X: pd.DataFrame | pd.Series, samples: Sheet = None) -> Floats:
        """For a continuous outcome, each sample's low and high limits of a 90% prediction interval."""
        if not {"low", "high"} <= (arrays := self._warned(X, samples).arrays).keys():
            raise InputError(f"A model of {self.kind.title} gives no prediction intervals.\nUse predict.")
        return np.column_stack([arrays["low"], arrays["high"]])

    def adapt(self, X: pd.DataFrame, y: Any = None, groups: Any = None, **options: Any) -> Self:
        """A new frozen model for the lab that measured these reference samples.

        Parameters
        ----------
        X : DataFrame of samples by genes
            The reference, as it was read. Genes beyond the model's own help to tell a shift from a class mix.
        y : Series or DataFrame, optional
            The outcomes, to recalibrate by: classes by name, numbers, or ``event`` and ``time``.
        groups : Series, optional
            Each sample's patient.
        **options
            ``transform``, ``floor``, ``impute``, ``cutoff``, ``missing_genes``, ``accept`` and ``seed``, as
            for the command.
        """
        model, notices = self.adapted(X, y, groups, **options)
        for notice in notices:
            warnings.warn(notice.message, CohortWarning, stacklevel=2)
        return model

    def adapted(
        self,
        X: pd.DataFrame,
        y: Any,
        groups: Any,
        *,
        transform: str | None = None,
        floor: float | None = None,
        impute: bool = False,
        cutoff: str | float | None = None,
        missing_genes: str = "refuse",
        accept: Collection[str] = (),
        seed: int = 0,
    ) -> tuple[Self, list[Notice]]:
        """`adapt`, with its warnings as notices."""
        original, known = self._as_original(cutoff, labelled=y is not None), self.trained_on
        model = replace(self, steps=with_logarithm(self.steps.for_another_lab(), transform, floor))
        given, present, _ = model._needed.find(X, may_lack=missing_genes == "mean")
        patients = np.arange(len(X)) if groups is None else patient_numbers(groups, len(X), X.index)
        assert patients is not None
        require_enough(len(np.unique(patients)))
        steps = with_imputing(model.steps) if impute else model.steps
        steps = for_reference(steps, given, present, reads_order=known.scale.on_ranks)
        values = transformed(steps, given, present)
        reference = Reference(values, patients, None if y is None else target_of(self.kind, y, X.index))
        accepted = past_stops(original.stops(reference), accept)
        learned = original.learn(reference)
        panel = learned.genes.take(original.in_panel)
        is_idle = (panel.sd == 0) & (original.genes.sd[self._places] > 0)
        lost = self._share_lost(is_idle, original.genes.take(original.in_panel))
        found = replace(original.adaptation(reference, learned, seed), share_lost=lost)

        scale = known.scale.in_lab(learned.genes, values.to_numpy(float))
        people = None if groups is None else pd.Series(per_sample(groups, "groups", len(X), X.index), X.index)
        measured = given.dropna(axis=1, how="all")
        trained_on = replace(
            known,
            n_samples=known.n_samples + len(X) * found.labelled,
            scale=scale,
            panel=panel,
            digest=digest(f"{known.digest} {found.labelled}".encode() + scale.genes.mean.tobytes())[:16],
            classes=None,
            reference=Fingerprints.of(measured, people, panel=self.panel) if found.labelled else None,
            adaptation=found,
        )
        kind = self.kind if reference.target is None else self.kind.with_baseline(reference.target)
        adapted = replace(
            self,
            kind=kind,
            steps=steps,
            predictor=learned.predictor,
            locked=learned.locked,
            trained_on=trained_on,
        )
        return adapted, [*accepted, *cautions(found, self.panel[is_idle])]

    def _as_original(self, cutoff: str | float | None, *, labelled: bool) -> Original:
        known = self.trained_on
        if self.adaptation:
            raise InputError(f"The {self.name} model is already adapted.\nAdapt the one that was trained.")
        if known.panel is None:
            raise InputError(
                f"The {self.name} model was saved without the means and sds of its transformed genes, which "
                "adapt needs.\nTrain it again, with `cohortsplit train --force`."
            )
        if refusal := self.predictor.not_adaptable or self.predictor.lacks:
            raise InputError(refusal)
        self.kind.refuse_others({"cutoff": cutoff})
        if cutoff is not None and not labelled:
            raise InputError("A new --cutoff needs the reference's outcomes.\nGive them with --samples.")
        in_panel = np.isin(np.arange(len(known.features)), self._places)
        mean, sd = np.zeros((2, len(in_panel)))
        mean[in_panel], sd[in_panel] = known.panel.mean, known.panel.sd
        genes = known.classes.genes if known.classes else GeneSummary(mean, sd, known.n_samples)
        rule = cutoff if cutoff is not None else self.locked.rule if self.locked else None
        parsed = None if rule is None else parse_cutoff(rule)
        return Original(self.predictor, self.kind, self.locked, parsed, genes, in_panel, known.classes)

    def _parts(self) -> Iterator[Part]:
        yield f"Saved model: {self.name}"
        yield (
            f"Outcome: {self.kind.description}. It was fitted on {counted(self.n_train, 'sample')}, and "
            f"needs {counted(len(self.genes), 'gene')}."
        )
        if self.cutoff is not None:
            yield f"Its cut-off is locked at {self.cutoff:.3g}."
        if self.adaptation:
            yield f"It was adapted to a lab’s {counted(self.adaptation.n_reference, 'reference patient')}."
        if self.predictor.lacks:
            yield self.predictor.lacks.partition("\n")[0]
        elif len(self.panel):
            yield f"Its panel: {name_some(self.panel, 10)}."

    def __repr__(self) -> str:
        return (
            f"SavedModel({self.name}: {self.kind.description}, fitted on {counted(self.n_train, 'sample')}, "
            f"needs {counted(len(self.genes), 'gene')})"
        )

    def apply(
        self, X: pd.DataFrame, samples: Sheet, align: str = "none", missing: str = "refuse"
    ) -> Application:
        """The steps, ``--align`` and ``--missing-genes``, the predictor, and the cut-off."""
        if self.predictor.lacks:
            raise InputError(self.predictor.lacks)
        if (summary := self.trained_on.panel) is None and (align, missing) != ("none", "refuse"):
            raise InputError(
                f"The {self.name} model was saved without the means and sds of its transformed genes, which "
                "--align and --missing-genes need.\nTrain it again, with `cohortsplit train --force`."
            )
        known, present, absent = self._needed.find(X, may_lack=missing == "mean")
        self._needed.refuse_gaps(known, present)
        values = (
            self.steps.transform_genes(known, present, samples).reindex(columns=self.panel).to_numpy(float)
        )
        values = np.asfortranarray(values)  # Sums over samples then round alike, whatever the steps.
        lacking, shift, lost = np.isin(self._places, absent), None, 0.0
        if summary:
            shift, lost = measure_shift(summary, values), self._share_lost(lacking, summary)
            if align == "genes":
                values = AlignGenes(summary.mean, summary.sd).transform(Expression(values), samples)
            if not self.trained_on.scale.on_ranks:  # Else the units may be others, and its rules abstain.
                values = np.where(lacking, summary.mean, values)
        panel = pd.DataFrame(values, X.index, self.panel, copy=False)
        predicted = self.predictor.predict(panel, samples, self.kind)
        return Application(
            self.kind.with_cutoff(predicted, self.cutoff),
            self.predictor.ranking(panel, predicted, self.kind),
            Transfer(len(lacking), list(self.panel[lacking]), lost, shift, align == "genes", self.adaptation),
            len(absent),
            (np.isnan(known.to_numpy()[:, self._places]) & ~lacking) @ self._shares(summary) > 0.5,
        )

    def mismatch(self, X: pd.DataFrame, samples: Sheet) -> Mismatch:
        """How these samples, which `apply` has accepted, differ from the training set."""
        known, present, _ = self._needed.find(X, may_lack=True)
        if self.adaptation:  # A few reference samples cannot show the long tails of unlogged values.
            known = transformed(self.steps, known, present)
        elif self.steps.normalises:
            known = self.steps.transform_genes(known, present, samples).reindex(columns=known.columns)
        found = self.trained_on.scale.mismatch(known.to_numpy(float), self._places)
        if self.trained_on.scale.on_ranks and self.predictor.vouches_for(known.loc[~found.odd, self.panel]):
            return replace(found, other_scale=False, moved=False, rescaled=False)
        return replace(found, adapted=bool(self.adaptation))

    def _warned(self, X: pd.DataFrame | pd.Series, samples: Sheet) -> Predicted:
        X = X.to_frame().T if isinstance(X, pd.Series) else X
        applied, consequence = self.apply(X, samples), f"Do not use these {self.kind.answers}."
        for notice in (
            *mismatch_notices(self.mismatch(X, samples), X.index, consequence),
            *gap_notices({self.name: applied.mostly_missing}, X.index, consequence),
        ):
            warnings.warn(notice.message, CohortWarning, stacklevel=3)
        if n_unplaced := int(self.steps.unplaced(X.index, samples).sum()):
            message = (
                f"The model has no offset for the batch of {counted(n_unplaced, 'sample')}. Do not use their "
                "probabilities or calls. Give their sheet as `samples`, or for a new batch use `adapt`."
            )
            warnings.warn(message, CohortWarning, stacklevel=3)
        return applied.predicted

    def _shares(self, summary: GeneSummary | None) -> Floats:
        """Each panel gene's share of a linear model's weight per standard deviation, or else an equal one."""
        weight: Floats = np.ones(len(self.panel))
        if summary and (formula := self.predictor.formula()) is not None:
            weight = formula.loc[self.panel].abs().sum(axis=1).to_numpy() * summary.sd
        return weight / (weight.sum() or 1.0)

    def _share_lost(self, lacking: Flags, summary: GeneSummary) -> float:
        share = min(float(self._shares(summary)[lacking].sum()), 1.0)
        # Genes that an adapted model's reference lacked have no weight left to lose.
        earlier = self.adaptation.share_lost if self.adaptation and lacking.any() else 0.0
        return earlier + (1 - earlier) * share


def by_training(models: Iterable[SavedModel]) -> list[list[SavedModel]]:
    """The models of each training set, the primary first."""
    sets: dict[str | bytes, list[SavedModel]] = {}
    for model in sorted(models, key=lambda model: not model.primary):
        known = model.trained_on
        sets.setdefault(known.digest or known.scale.genes.mean.tobytes(), []).append(model)
    return list(sets.values())
