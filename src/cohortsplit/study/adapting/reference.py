"""What a model learns from a lab's reference samples, and how much of that is chance."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Ints
from cohortsplit.checks.shift import GeneSummary
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.models.predictor import Predictor
from cohortsplit.outcomes.cutoffs import CutoffRule
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.target import Predicted, Target
from cohortsplit.records.scoring import Adaptation, LockedCutoff
from cohortsplit.resampling.alignment import per_sample
from cohortsplit.study.adapting.adapted import Adapted
from cohortsplit.study.adapting.class_mix import Mix, TrainingClasses
from cohortsplit.study.adapting.lab import find_mix, in_lab
from cohortsplit.study.adapting.lab_steps import looks_unlogged

FEWEST_IN_REFERENCE = 8
# A reference is large enough once it moves a probability, or else a score in its sds, by no more than this.
PROBABILITY_AIM, SCORE_AIM = 0.03, 0.1
_N_RESAMPLES, _MOST_PROBED, _MOST_GENES = 30, 100, 2000
_FLAT = 0.2  # of the model's own slope
_UNSURE_MIX = 0.1  # the sd of a class's share


@dataclass(frozen=True, eq=False)
class Reference:
    """A lab's samples after the model's steps, by training genes, with NaN for those that it lacks."""

    values: pd.DataFrame
    patients: Ints
    target: Target | None

    def resampled(self, rng: np.random.Generator) -> "Reference":
        count = self.patients.max() + 1
        drawn = [np.flatnonzero(self.patients == patient) for patient in rng.integers(count, size=count)]
        rows, patients = np.concatenate(drawn), np.repeat(np.arange(count), list(map(len, drawn)))
        target = None if self.target is None else self.target.take(rows)
        return Reference(self.values.iloc[rows], patients, target)

    def summary(self) -> GeneSummary:
        """A patient's samples count as one."""
        own = GeneSummary.of(self.values.to_numpy())
        return replace(own, n=int(self.patients.max() + 1))


@dataclass(frozen=True, eq=False)
class Learned:
    """``genes`` describes every training gene in the lab."""

    predictor: Adapted
    locked: LockedCutoff | None
    genes: GeneSummary
    mix: Mix | None


@dataclass(frozen=True, eq=False)
class Original:
    """The parts of a model that adapting reads. ``genes`` are all training genes after the steps.

    A model of format 2 has no ``classes``, and knows only the genes that are ``in_panel``.
    """

    predictor: Predictor
    kind: OutcomeKind
    locked: LockedCutoff | None
    rule: CutoffRule | None
    genes: GeneSummary
    in_panel: Flags
    classes: TrainingClasses | None

    def learn(self, reference: Reference) -> Learned:
        kind, target, summary, mix = self.kind, reference.target, reference.summary(), None
        if self.classes and target is not None and kind.mixed_classes:
            shares = np.bincount(target.strata, minlength=len(self.classes.shares)) / len(target)
            mix = Mix(shares, np.zeros(len(shares)))
        elif self.classes:
            mix = find_mix(self.classes, reference.values.to_numpy(), summary)
        lab = in_lab(self.genes, summary, self.classes, mix.shares if mix else None).genes
        panel = reference.values.columns[self.in_panel]
        predictor = Adapted.between(
            self.predictor, panel, self.genes.take(self.in_panel), lab.take(self.in_panel)
        )
        if target is None:
            return Learned(predictor, self.locked, lab, mix)
        predicted, ranking = predictor.uncalibrated(self._panel(reference), None, kind)
        line = kind.recalibration.fit(kind, target, predicted, ranking, reference.patients)
        chosen = line.cutoff(kind, self.rule, target, line.apply(predicted, ranking), reference.patients)
        if chosen and math.isnan(chosen[1]):
            raise InputError(
                f"The reference has too few outcomes to place the cut-off {chosen[0]}.\n"
                "Add patients, or give a probability with --cutoff."
            )
        locked = LockedCutoff(str(chosen[0]), chosen[1]) if chosen else None
        return Learned(replace(predictor, calibration=line), locked, lab, mix)

    def adaptation(self, reference: Reference, learned: Learned, seed: int) -> Adaptation:
        """How far its predictions move when the reference's patients are resampled."""
        probe = self._panel(reference).iloc[:: -(-len(reference.values) // _MOST_PROBED)]

        def predictions(one: Learned) -> Predicted:
            predicted = one.predictor.predict(probe, None, self.kind)
            return self.kind.with_cutoff(predicted, one.locked.value if one.locked else None)

        own, others = predictions(learned), []
        thinned, fewer = self._on_fewer_genes(reference)
        for rng in np.random.default_rng(seed).spawn(_N_RESAMPLES):
            with suppress(InputError):  # A resample may lack a class.
                others.append(predictions(thinned.learn(fewer.resampled(rng))))
        others = others or [own]
        if own.probability is None:
            moves = [np.abs(one.score - own.score).mean() / (own.score.std() or 1) for one in others]
        else:
            gaps = (np.abs(np.asarray(one.probability) - own.probability) for one in others)
            moves = [gap.reshape(len(probe), -1).max(axis=1).mean() for gap in gaps]
        n, error = int(reference.patients.max() + 1), float(np.mean(moves))
        aim = SCORE_AIM if own.probability is None else PROBABILITY_AIM
        line, mix = learned.predictor.calibration, learned.mix
        return Adaptation(
            n_reference=n,
            labelled=line is not None,
            error=error,
            error_of="score" if own.probability is None else "probability",
            calls_changed=None
            if own.called is None
            else float(np.mean([one.called != own.called for one in others])),
            n_enough=10 * max(math.ceil(n * (error / aim) ** 2 / 10), 1),
            mix_is_known=line is not None or bool(mix and mix.sd.max() <= _UNSURE_MIX),
            training_mix=self.classes.shares.round(3).tolist() if self.classes else [],
            mix=mix.shares.round(3).tolist() if mix else [],
            mix_sd=mix.sd.round(3).tolist() if mix else [],
            intercept=line.intercept.tolist() if line else [],
            slope=line.slope if line else None,
        )

    def stops(self, reference: Reference) -> Iterator[Notice]:
        """A shift and a scale cannot stand in for a logarithm."""
        known = reference.values.notna().any().to_numpy() & (self.genes.sd > 0)
        if not known.any():
            return
        was_raw, is_raw = (looks_unlogged(one.take(known)) for one in (self.genes, reference.summary()))
        if was_raw != is_raw:
            message = (
                "The reference looks unlogged, and the model was trained on logarithms, which no shift and "
                "scale can mend. Give --transform log2, with a positive --floor if there are zeros."
                if is_raw
                else "The reference looks like logarithms, and the model was trained on unlogged values, "
                "which no shift and scale can mend. Give the unlogged values."
            )
            yield Notice("reference_scale", message, "stop")

    def _panel(self, reference: Reference) -> pd.DataFrame:
        panel = reference.values.loc[:, self.in_panel]
        return panel.fillna(dict.fromkeys(panel.columns[panel.isna().all()], 0.0))  # Their factors are 0.

    def _on_fewer_genes(self, reference: Reference) -> tuple["Original", Reference]:
        """The model's genes and the markers, and enough others to show what the genes have in common."""
        if self.classes is None:
            return self, reference
        kept = self.in_panel.copy()
        kept[self.classes.markers] = True
        present = np.flatnonzero(reference.values.notna().any())
        kept[present[:: -(-len(present) // _MOST_GENES) or 1]] = True
        markers = np.flatnonzero(kept).searchsorted(self.classes.markers)
        classes = replace(self.classes, genes=self.classes.genes.take(kept), markers=markers)
        thinned = replace(self, genes=self.genes.take(kept), in_panel=self.in_panel[kept], classes=classes)
        return thinned, replace(reference, values=reference.values.loc[:, kept])


def target_of(kind: OutcomeKind, y: Any, ids: pd.Index) -> Target:
    """Of two classes, the positive one goes by its name, and not by how the names sort."""
    if isinstance(y, Target):
        return y
    negative, positive = kind.sides
    if kind.mixed_classes and positive and negative:
        labels = pd.Series(per_sample(y, "y", len(ids), ids))
        names, ours = labels.astype(str), [positive, *positive.split(" or ")]
        if not len(others := names[~names.isin([*ours, negative, *negative.split(" or ")])].unique()):
            labels = names.isin(ours)
        elif not labels.isin([0, 1]).all():
            raise InputError(
                f"y has {name_some(others)}, but the model knows {kind.description}.\n"
                "Give those names, or True for the positive class."
            )
        y = labels.to_numpy(np.intp)
    return kind.target(y, len(ids), ids)


def require_enough(n_patients: int) -> None:
    if n_patients < FEWEST_IN_REFERENCE:
        raise InputError(
            f"The reference has {counted(n_patients, 'usable patient')}, too few to show a lab's shift and "
            f"scale.\nGive at least {FEWEST_IN_REFERENCE}, and better 20 or more."
        )


def cautions(found: Adaptation, idle: pd.Index) -> Iterator[Notice]:
    """``idle`` are the model's genes that the reference could not place."""
    if not found.mix_is_known:
        yield Notice(
            "mix_unknown",
            "The reference's mix of outcomes cannot be told from the lab's shift, or only roughly. If the "
            "mix that was assumed is wrong, the predictions are too high or too low for every patient, "
            "and more unlabelled samples may not help. Choose a reference with a mix like the training "
            "set's, or give its outcomes with --samples.",
        )
    if found.slope is not None and found.slope < _FLAT:
        yield Notice(
            "reference_not_ranked",
            "The model hardly ranks the reference's patients, or ranks them the wrong way round, so the "
            "adapted model says nearly the same of everyone. Check that the sheet's outcomes are coded as "
            "in training.",
        )
    if len(idle):
        yield Notice(
            "genes_missing",
            f"The reference lacks {counted(len(idle), 'gene')} of the model, or has one value for all "
            f"samples: {name_some(idle)}. The adapted model takes the training mean for them, for every "
            "patient.",
        )
