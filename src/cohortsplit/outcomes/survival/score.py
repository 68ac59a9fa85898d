"""Everything that a test set says about a risk score."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.errors import Notice, counted
from cohortsplit.outcomes.intervals import UNDEFINED
from cohortsplit.outcomes.scored import Scored
from cohortsplit.outcomes.stratified import each_batch, weighted_share
from cohortsplit.outcomes.survival.calibration import (
    CalibrationCurve,
    NetBenefit,
    calibration_curve,
    calibration_slope,
    net_benefit,
    observed_expected,
)
from cohortsplit.outcomes.survival.concordance import harrell_pairs, uno_interval
from cohortsplit.outcomes.survival.horizon import (
    AucOverTime,
    auc_interval,
    auc_over_time,
    brier_interval,
    called_rightly,
    cases,
    horizon_pairs,
    null_brier,
)
from cohortsplit.outcomes.survival.inference import hazard_ratio, log_rank_p, proportional_hazards_p
from cohortsplit.outcomes.survival.kaplan_meier import Curve, kaplan_meier, median_follow_up
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.results import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEW_EVENTS = 20
_FEW_AT_HORIZON = 10


@dataclass(frozen=True, eq=False, repr=False)
class SurvivalScore(Scored):
    """A risk score's performance on a test set. An undefined number is NaN.

    Attributes
    ----------
    c_index, uno_c, auc : Estimate
        Harrell's C, Uno's C up to the horizon, and the AUC at the horizon.
    brier, calibration_slope, observed_expected : Estimate
        At the horizon. They need probabilities.
    hazard_ratio, sensitivity, specificity : Estimate
        Of the high against the low risk group, the last two at the horizon. They need groups.
    observed_risk : Estimate
        The risk by the horizon, to set beside ``expected_risk``, the mean probability.
    null_brier : float
        The Brier score of giving everyone the observed risk.
    p_value, log_rank_p, proportional_hazards_p : float
        Two-sided, for C against one half, a difference between the groups, and a drift in the score's effect.
    curves : dict of str to Curve
        Kaplan-Meier curves of ``"high"`` and ``"low"``, where they have samples, or without groups ``"all"``.
    auc_over_time : AucOverTime
    calibration, net_benefit : CalibrationCurve, NetBenefit, or None without probabilities
    n_samples, n_events, n_competing, n_patients : int
    horizon, median_follow_up : float
    warnings : tuple of Notice

    Notes
    -----
    With competing events, risks and curves are Aalen and Johansen's, the hazard ratio is Fine and Gray's,
    and ``log_rank_p`` is Gray's test.
    """

    TITLES: ClassVar[Mapping[str, str]] = {
        "c_index": "C-index",
        "auc": "AUC",
        "uno_c": "Uno’s C",
        "brier": "Brier score",
        "hazard_ratio": "Hazard ratio",
    }

    c_index: Estimate
    uno_c: Estimate
    auc: Estimate
    p_value: float
    proportional_hazards_p: float
    observed_risk: Estimate
    null_brier: float
    auc_over_time: AucOverTime
    curves: dict[str, Curve]
    n_samples: int
    n_events: int
    n_patients: int
    horizon: float
    median_follow_up: float
    warnings: tuple[Notice, ...]
    brier: Estimate = UNDEFINED
    calibration_slope: Estimate = UNDEFINED
    observed_expected: Estimate = UNDEFINED
    expected_risk: float = math.nan
    calibration: CalibrationCurve | None = None
    net_benefit: NetBenefit | None = None
    hazard_ratio: Estimate = UNDEFINED
    log_rank_p: float = math.nan
    sensitivity: Estimate = UNDEFINED
    specificity: Estimate = UNDEFINED
    n_competing: int = 0

    @property
    def titles(self) -> Mapping[str, str]:
        return (
            {**self.TITLES, "hazard_ratio": "Subdistribution hazard ratio"}
            if self.n_competing
            else self.TITLES
        )

    def plot(self) -> "Figure":
        """The groups' curves, with bands and numbers at risk."""
        from cohortsplit.outcomes.survival.figures import plot_kaplan_meier

        return plot_kaplan_meier(self.curves, horizon=self.horizon)

    def _shows(self, key: str) -> bool:
        return not math.isnan(self[key].estimate)

    def _heading(self) -> str:
        patients = "" if self.n_patients == self.n_samples else f" from {counted(self.n_patients, 'patient')}"
        events = counted(self.n_events, "event") + f", {self.n_competing:,} competing" * bool(
            self.n_competing
        )
        return f"Score on {counted(self.n_samples, 'sample')}{patients}, {events}, horizon {self.horizon:g}"


def score_risks(
    times: Times,
    risk: Floats,
    *,
    probability: Floats | None = None,
    high: Flags | None = None,
    horizon: float,
    patients: Ints,
) -> SurvivalScore:
    """Score checked predictions. Groups must come with them: none is ever cut on the test set."""
    # Sums in one fixed order make the result the same for any order of the rows.
    keys = high, probability, risk, times.competing, times.event, times.time
    order = np.lexsort([key for key in keys if key is not None])
    times, risk, patients = times.take(order), risk[order], pd.factorize(patients[order])[0]
    high = None if high is None else high[order]
    if probability is not None and np.isnan(probability).any():  # The horizon is past training follow-up.
        probability = None
    of_groups = {} if high is None else _of_groups(times, high, horizon, patients)
    ranking = harrell_pairs(times).ranked_by(risk)
    return SurvivalScore(
        c_index=ranking.interval(patients),
        uno_c=uno_interval(times, risk, horizon, patients),
        auc=auc_interval(times, risk, horizon, patients),
        p_value=_two_sided(ranking.p_above_chance(patients)),
        proportional_hazards_p=proportional_hazards_p(times, risk, patients),
        observed_risk=kaplan_meier(times, patients).risk_by(horizon),
        null_brier=null_brier(times, horizon),
        auc_over_time=auc_over_time(times, risk, horizon, patients),
        curves=group_curves(times, high, patients),
        n_samples=len(times),
        n_events=times.n_events,
        n_competing=times.n_competing,
        n_patients=int(patients.max()) + 1,
        horizon=float(horizon),
        median_follow_up=median_follow_up(times),
        warnings=(
            *_follow_up_cautions(times, horizon, patients),
            *_score_cautions(times, risk, high, of_groups.get("hazard_ratio", UNDEFINED)),
        ),
        **({} if probability is None else _of_probabilities(times, probability[order], horizon, patients)),
        **of_groups,
    )


def group_curves(times: Times, high: Flags | None, patients: Ints) -> dict[str, Curve]:
    """The curve of each risk group that has samples, or without groups that of all."""
    groups = {"all": np.ones(len(times), dtype=bool)} if high is None else {"low": ~high, "high": high}
    return {
        name: kaplan_meier(times.take(rows), patients[rows]) for name, rows in groups.items() if rows.any()
    }


def _two_sided(p: float) -> float:
    return 2 * min(p, 1 - p)


def _of_probabilities(times: Times, probability: Floats, horizon: float, patients: Ints) -> dict[str, Any]:
    return {
        "brier": brier_interval(times, probability, horizon, patients),
        "calibration_slope": calibration_slope(times, probability, horizon, patients),
        "observed_expected": observed_expected(times, probability, horizon, patients),
        "expected_risk": float(probability.mean()),
        "calibration": calibration_curve(times, probability, horizon, patients),
        "net_benefit": net_benefit(times, probability, horizon),
    }


def _of_groups(times: Times, high: Flags, horizon: float, patients: Ints) -> dict[str, Any]:
    sensitivity, specificity = called_rightly(times, high, horizon, patients)
    return {
        "hazard_ratio": hazard_ratio(times, high, patients),
        "log_rank_p": log_rank_p(times, high, patients),
        "sensitivity": sensitivity,
        "specificity": specificity,
    }


def groups_within(times: Times, high: Flags, horizon: float, patients: Ints, batches: Ints) -> dict[str, Any]:
    """The risk groups' figures within batches. Cases and controls weigh as in the AUC's pairs."""
    as_case, as_control = np.zeros((2, len(times)))
    for rows in each_batch(batches):
        as_case[rows], as_control[rows] = horizon_pairs(times.take(rows), horizon).totals()
    return {
        "hazard_ratio": hazard_ratio(times, high, patients, batches),
        "log_rank_p": log_rank_p(times, high, patients, batches),
        "sensitivity": weighted_share(high, as_case, patients).interval,
        "specificity": weighted_share(~high, as_control, patients).interval,
    }


def _follow_up_cautions(times: Times, horizon: float, patients: Ints) -> list[Notice]:
    def count(rows: Flags) -> int:
        return len(np.unique(patients[rows]))

    if not (n_events := count(times.event)):
        return [Notice("few_events", "No test sample had the event, so no ranking of risks can be judged.")]
    notices = []
    if n_events < FEW_EVENTS:
        message = f"Only {counted(n_events, 'test patient')} had the event, so the intervals are wide."
        notices.append(Notice("few_events", message))
    case = cases(times, horizon)
    before, beyond = count(case), count(~case & (times.time >= horizon))
    if horizon > times.time.max():
        message = (
            f"The horizon, {horizon:g}, is past the last follow-up, {times.time.max():g}, so the figures at "
            "the horizon are undefined. Choose an earlier --horizon, in the time column's unit."
        )
        notices.append(Notice("horizon_past_follow_up", message))
    elif beyond < _FEW_AT_HORIZON or before < _FEW_AT_HORIZON <= n_events:
        message = (
            f"The figures at the horizon ({horizon:g}) are unsteady: {counted(before, 'test patient')} had "
            f"the event by then, and {beyond:,} remained in follow-up."
        )
        notices.append(Notice("few_at_horizon", message))
    return notices


def _score_cautions(times: Times, risk: Floats, high: Flags | None, ratio: Estimate) -> list[Notice]:
    if np.ptp(risk) == 0:
        return [Notice("constant_risk", "Every test sample has the same risk score, so it ranks nobody.")]
    notices = []
    if high is not None and times.n_events and math.isnan(ratio.estimate):
        cause = (
            f"Every test sample is in the {'high' if high.all() else 'low'} risk group"
            if high.all() or not high.any()
            else "One risk group had no event while the other was being followed"
        )
        notices.append(Notice("no_hazard_ratio", f"{cause}, so the hazard ratio has no estimate."))
    return notices
