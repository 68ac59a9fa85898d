"""The time to an event, which some patients left follow-up without having."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.data.cohort import COHORT, Cohort
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.outcomes.columns import line_up
from cohortsplit.outcomes.cutoffs import CutoffRule
from cohortsplit.outcomes.declaration import Declaration, OutcomeSheet, Reading
from cohortsplit.outcomes.how_to_predict import PredictionRows
from cohortsplit.outcomes.how_to_score import FoldDetails
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.regression import uncorrelated
from cohortsplit.outcomes.survival.cox import fit_cox, martingale_residuals
from cohortsplit.outcomes.survival.dangers import cohort_without_competing
from cohortsplit.outcomes.survival.horizon import risk_cutoff
from cohortsplit.outcomes.survival.inference import added_value_p, cox_coefficient
from cohortsplit.outcomes.survival.kaplan_meier import Curve, median_follow_up
from cohortsplit.outcomes.survival.labels import read_follow_up
from cohortsplit.outcomes.survival.metrics import Brier, FollowUp, HarrellC, HorizonAuc, UnoC
from cohortsplit.outcomes.survival.recalibration import Hazards
from cohortsplit.outcomes.survival.score import SurvivalScore, group_curves, groups_within, score_risks
from cohortsplit.outcomes.survival.times import (
    Times,
    as_times,
    default_horizon,
    is_survival,
    risk_scores,
    round_time,
)
from cohortsplit.outcomes.survival.units import conversion, require_same_unit, unit_of
from cohortsplit.outcomes.target import LEAST_PROBABILITY, HeldOut, Predicted
from cohortsplit.outcomes.wald import Wald
from cohortsplit.resampling.alignment import first_index

FEW_EVENTS = 50  # A third of them gives a test C-index an interval of about 0.15 to each side.
_FEWEST_TO_TEST = 10


@dataclass(frozen=True, eq=False)
class CrossValidatedCurves(FoldDetails):
    """Each sample is in the risk group that a model which never saw it put it in."""

    curves: dict[str, Curve]


@dataclass(frozen=True)
class Survival(OutcomeKind):
    """``positive`` is the event's level, and ``time`` the column of follow-up times.

    Nine in ten training times are under ``usual_time``, and none is over ``longest_time``. ``competing`` is
    the level of the events that rule this one out, in the outcome's column or else in ``competing_column``.
    ``is_any_death`` if the sheet's names say that nothing could.
    """

    name: ClassVar[str] = "survival"
    title: ClassVar[str] = "survival"
    recalibration: ClassVar[type[Hazards]] = Hazards
    score_type: ClassVar[type[SurvivalScore]] = SurvivalScore
    fold_details_type: ClassVar[type[FoldDetails]] = CrossValidatedCurves
    positive_call: ClassVar[int] = 1
    options: ClassVar[tuple[str, ...]] = ("cutoff", "convert_time")

    positive: str = "event"
    negative: str = "censored"
    time: str = "time"
    horizon: float | None = None
    usual_time: float | None = None
    longest_time: float | None = None
    competing: str | None = None
    competing_column: str | None = None
    is_any_death: bool = False
    _horizon_is_default: bool = field(default=False, compare=False)

    @property
    def at(self) -> float:
        """The horizon, once it is settled."""
        return math.nan if self.horizon is None else self.horizon

    def spelled(self, time: float) -> str:
        """``5 years`` if the column's name gives the unit, and else ``time 5``."""
        unit = unit_of(self.time)
        return f"{time:,.5g} {unit}{'s' * (time != 1)}" if unit else f"time {time:,.5g}"

    @property
    def description(self) -> str:
        risk = "risk" if self.competing is None else "cumulative incidence"
        return f"the {risk} of the event by {self.spelled(self.at)}"

    @property
    def ratio_name(self) -> str:
        """What a regression's ratio is called."""
        return "subdistribution " * (self.competing is not None) + "hazard ratio"

    @property
    def competing_label(self) -> str | None:
        """The competing events as ``--competing`` names them."""
        return f"{self.competing_column}={self.competing}" if self.competing_column else self.competing

    def for_sharing(self) -> Self:
        usual, longest = self.usual_time, self.longest_time
        return replace(
            self,
            usual_time=usual and round_time(usual),
            longest_time=longest and round_time(longest, self.horizon or 0),
        )

    @classmethod
    def is_declared(cls, declaration: Declaration) -> bool:
        return declaration.time is not None

    @classmethod
    def read(cls, sheet: OutcomeSheet, declaration: Declaration) -> Reading:
        names, reading = read_follow_up(sheet, declaration)
        reading.kind = cls(**names, horizon=declaration.horizon)
        return reading

    def label(self, y: pd.DataFrame) -> pd.Series:
        labels = y["event"].map({True: self.positive, False: self.negative})
        name = "competing" if self.competing_column else self.competing
        return labels.mask(y["competing"], name) if "competing" in y else labels

    column = label

    @property
    def sides(self) -> tuple[str, str]:
        return self.negative, self.positive

    def declaration(self, outcome: str) -> Declaration:
        return Declaration(
            outcome, self.positive, time=self.time, horizon=self.horizon, competing=self.competing_label
        )

    @property
    def other_columns(self) -> dict[str, str]:
        return {"time": self.time} | ({"competing": self.competing_column} if self.competing_column else {})

    def check(self, cohort: Cohort) -> Iterable[Notice]:
        times, groups = as_times(cohort.y), cohort.groups
        if (count := times.n_events if groups is None else groups[times.event].nunique()) < FEW_EVENTS:
            yield Notice(
                "few_events",
                f"Only {counted(count, 'patient')} had the event. Events, not samples, are what a model "
                "learns from and a test set measures with, so expect a weak model and wide intervals. "
                "Consider cross-validation on all samples, and a test in another cohort.",
            )
        if cohort.cohorts:
            yield from cohort_without_competing(
                cohort.samples[COHORT][~times.event], times.competed[~times.event]
            )

    def as_numbers(self, y: pd.DataFrame) -> Floats:
        return martingale_residuals(as_times(y))[:, None]

    def facts(self, y: pd.DataFrame) -> dict[str, float]:
        times = as_times(y)
        competing = {} if times.competing is None else {"n_competing": times.n_competing}
        return {"n_events": times.n_events, **competing, "median_follow_up": median_follow_up(times)}

    @classmethod
    def recognise(cls, y: Any, scores: Any = None) -> Self | None:
        if not is_survival(y):
            return None
        has_competing = (
            y.competing is not None if isinstance(y, Times) else "competing" in getattr(y, "columns", ())
        )
        return cls(competing="competing" if has_competing else None)

    def target(self, y: Any, n_samples: int, ids: pd.Index | None) -> FollowUp:
        return FollowUp(as_times(y, n_samples, ids), isinstance(y, np.ndarray))

    def settled(self, training: FollowUp) -> Self:
        if self.longest_time is not None:
            return self
        times = training.times
        usual, longest = np.quantile(times.time, [0.9, 1]).tolist()
        default = default_horizon(times) if self.horizon is None else math.nan
        horizon = self.horizon or (longest if math.isnan(default) else default)
        return replace(
            self,
            horizon=horizon,
            usual_time=usual,
            longest_time=longest,
            _horizon_is_default=not self.horizon,
        )

    def with_baseline(self, samples: FollowUp) -> Self:
        """Risks that are recalibrated on samples with competing events become cumulative incidences."""
        if self.competing is None and samples.times.n_competing:
            return replace(self, competing="competing", is_any_death=False)
        return self

    def require_trainable(self, target: FollowUp, patients: Ints) -> None:
        times = target.times
        if (count := len(np.unique(patients[times.event]))) < 2:
            raise InputError(
                f"{counted(count, 'training patient')} had the event, and cross-validation needs at least "
                "2.\n"
                "Check which value is the event (--positive), or train on more of the cohort."
            )
        self._require_followed()
        if self.at < (first := times.time[times.event].min()):
            raise InputError(
                f"--horizon is {self.at:g}, but the first training event is at {first:g}.\n"
                f"Give a later one, in the unit of '{self.time}'."
            )

    def _require_followed(self) -> None:
        if self.longest_time is not None and self.at > self.longest_time:
            raise InputError(
                f"--horizon is {self.at:g}, but no training patient was followed past "
                f"{self.longest_time:g}.\n"
                f"Give an earlier one, in the unit of '{self.time}'."
            )

    def rarest_stratum(self, target: FollowUp) -> tuple[str, str]:
        rarer = "with an event" if 2 * target.strata.sum() <= len(target) else "without an early event"
        return f"The group {rarer}", "some of them"

    def score_given(self, y: Any, scores: Any, **options: Any) -> SurvivalScore:
        ids = first_index(y, scores)
        times = as_times(y, None, ids)
        time = times.time if ids is None else pd.Series(times.time, ids)
        columns = line_up(y=time, risk_score=scores, predicted=options["predicted"], groups=options["groups"])
        given = columns.values.get("predicted")
        predicted = Predicted(columns.numbers("risk_score"), None if given is None else _groups(given))
        kind = replace(self, horizon=options["horizon"]).settled(FollowUp(times))
        return kind.score(FollowUp(times), predicted, columns.patients())

    @property
    def calls(self) -> tuple[str, str]:
        return "low", "high"

    def predict(self, model: Any, X: Any) -> Predicted:
        score, last = np.asarray(model.predict(X), dtype=float), model
        while hasattr(last, "steps"):
            last = last[-1]
        if not hasattr(last, "risk_of"):
            return Predicted(score)
        # A fold's follow-up may end just short of the horizon. Its hazard then stays where it was.
        probability = last.risk_of(score, min(self.at, last.follow_up_))
        return Predicted(score, (score > last.cut_).astype(np.intp), probability)

    def decide(self, model: Any, X: Any) -> tuple[Predicted, Floats]:
        risk = risk_scores(model, X)
        return Predicted(risk), risk

    def constants(self, model: Any) -> dict[str, float]:
        free = 1 - float(model.risk_of(np.zeros(1), self.at)[0])
        return {"baseline_survival": free, "slope": model.slope_, "cut": model.cut_}

    def present(self, predicted: Predicted) -> Floats:
        return predicted.score

    def tabulate(self, predicted: Predicted, primary: str) -> dict[str, Any]:
        return {
            "risk_score": predicted.score,
            "probability": predicted.probability,
            "predicted": super().present(predicted),
            "primary": primary,
        }

    def read_predictions(self, rows: PredictionRows) -> Predicted:
        given = rows.text("predicted")
        return Predicted(
            rows.numbers("risk_score"),
            None if given is None else _groups(given.to_numpy()),
            None if rows.text("probability") is None else rows.probabilities("probability"),
        )

    def choose_cutoff(
        self, rule: CutoffRule, target: FollowUp, out_of_fold: Predicted, patients: Ints
    ) -> float:
        if rule.kind == "fixed":
            return float(rule.value or 0)
        risks, copies = np.asarray(out_of_fold.probability), len(patients) / len(np.unique(patients))
        return risk_cutoff(target.times, risks, self.at, rule.kind, rule.value or math.nan, copies)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        by = self.spelled(self.at)
        return (
            HarrellC("c_index", "C-index", "0.5 is chance, 1 is perfect", chance=0.5),
            HorizonAuc("auc", "AUC", f"for the event by {by}", chance=0.5, horizon=self.at),
            UnoC("uno_c", "Uno’s C", f"up to {by}, allowing for censoring", chance=0.5, horizon=self.at),
            Brier("brier", "Brier score", spec=".3f", horizon=self.at),
        )

    def score(
        self, target: FollowUp, predicted: Predicted, patients: Ints, *, prevalence: float | None = None
    ) -> SurvivalScore:
        return score_risks(
            target.times,
            predicted.score,
            probability=predicted.probability,
            high=None if predicted.called is None else predicted.is_called(1),
            horizon=self.at,
            patients=patients,
        )

    def vouched_for(self, predicted: Predicted) -> tuple[Predicted, list[Notice]]:
        if predicted.probability is None or not self._horizon_is_default:
            return predicted, []
        message = (
            "The predictions do not say by what time their probabilities are, so their calibration was not "
            f"scored. Give the time with --horizon, whose default is {self.at:g}."
        )
        return replace(predicted, probability=None), [Notice("horizon_assumed", message, "mend")]

    def score_within(
        self, pooled: SurvivalScore, target: FollowUp, predicted: Predicted, patients: Ints, batches: Ints
    ) -> dict[str, Any]:
        if predicted.called is None:
            return {}
        return groups_within(target.times, predicted.is_called(1), self.at, patients, batches)

    def fold_details(
        self, target: FollowUp, folds: Sequence[HeldOut], patients: Ints
    ) -> CrossValidatedCurves:
        held = HeldOut.pooled(folds)
        times = target.times.take(held.rows)
        return CrossValidatedCurves(group_curves(times, held.predicted.is_called(1), patients[held.rows]))

    def directions(self, X: Floats, target: FollowUp) -> list[str]:
        """By the sign of Cox's score test."""
        return np.where(martingale_residuals(target.times) @ X > 0, "up", "down").tolist()

    def link(self, predicted: Predicted) -> Floats:
        """The log cumulative hazard, which unlike a risk score means the same in every fold."""
        if predicted.probability is None:
            return predicted.score[:, None]
        risks = np.clip(predicted.probability, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        return np.log(-np.log1p(-risks))[:, None]

    def coefficient(self, target: FollowUp, columns: Floats, patients: Ints, batches: Ints | None) -> Wald:
        if target.times.n_events < _FEWEST_TO_TEST or uncorrelated(columns, batches) is None:
            return Wald()
        return cox_coefficient(target.times, columns, patients, batches)

    def added_value_p(self, target: FollowUp, clinical: Floats, link: Floats, patients: Ints) -> float:
        return self.added_value_p_within(target, clinical, link, patients, None)

    def added_value_p_within(
        self, target: FollowUp, clinical: Floats, link: Floats, patients: Ints, batches: Ints | None
    ) -> float:
        """By Cox's model, stratified on the batch. 1 if the score points the wrong way."""
        if len(np.unique(patients[target.times.event])) < _FEWEST_TO_TEST:
            return math.nan
        p = added_value_p(target.times, clinical, link, patients, batches)
        both = np.hstack([clinical, link])
        return p if math.isnan(p) or fit_cox(target.times, both, batches=batches).coef[-1] > 0 else 1.0

    def as_declared(self, other: object) -> Self:
        asked = other.horizon if isinstance(other, Survival) else None
        kind = replace(self, horizon=asked or self.horizon)
        kind._require_followed()
        return kind

    def unlike_training(self, cohort: Cohort) -> Iterable[Notice]:
        if self.competing is not None and isinstance(cohort.kind, Survival) and cohort.kind.competing is None:
            yield Notice(
                "no_competing_events",
                f"The models' risks allow for competing events ({self.competing_label}), but none is named "
                "here. If this sheet counts such patients as censored, its own risks are too high: name them "
                "with --competing.",
                "stop",
            )

    def receive(self, cohort: Cohort, convert_time: str | None = None) -> Reading:
        reading, theirs = super().receive(cohort), cohort.kind
        assert isinstance(theirs, Survival) and isinstance(cohort.y, pd.DataFrame)
        if theirs.horizon not in (None, self.horizon):
            raise InputError(
                f"--horizon is {theirs.at:g}, but the predictions are risks by {self.at:g}.\nGive --horizon "
                f"{self.at:g}, or train again with the other."
            )
        if theirs.competing is not None:  # Otherwise the models' own name for them stays.
            reading.kind = replace(self, competing=theirs.competing, competing_column=theirs.competing_column)
        if convert_time is None:
            require_same_unit(theirs.time, cohort.y["time"].quantile(0.9), self.time, self.usual_time or 0)
        elif (factor := conversion(convert_time)) != 1:
            reading.y = cohort.y.assign(time=cohort.y["time"] * factor)
            message = (
                f"'{theirs.time}' was multiplied by {factor:.6g}, to be in the unit of the training times."
            )
            reading.notes.append(Notice("times_converted", message))
        return reading


def _groups(calls: Any) -> Ints:
    words = pd.Series(calls).astype(str).str.strip().str.casefold()
    known = words.map({"low": 0, "0": 0, "false": 0, "high": 1, "1": 1, "true": 1})
    if known.isna().any():
        raise InputError(
            f"'predicted' holds {name_some(words[known.isna()].unique())}.\n"
            "Give each sample's risk group as high or low, or leave it out."
        )
    return known.to_numpy(np.intp)
