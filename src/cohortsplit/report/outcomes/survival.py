"""The report's words and figures for survival."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from cohortsplit.data.labels import Labels
from cohortsplit.errors import counted
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.scored import Measured
from cohortsplit.outcomes.survival import figures as plots
from cohortsplit.outcomes.survival.kind import CrossValidatedCurves, Survival
from cohortsplit.outcomes.survival.score import SurvivalScore
from cohortsplit.outcomes.survival.units import unit_of
from cohortsplit.report.blocks import Block, Cell, Details, Interval, Lines, Picture, Table
from cohortsplit.report.outcomes.base import Cite, Wording
from cohortsplit.report.outcomes.competing import Terms, terms
from cohortsplit.report.outcomes.risks import (
    READING_NET_BENEFIT,
    VICKERS,
    calibration_figures,
    calibration_verdict,
    too_high_or_low,
)
from cohortsplit.report.wording import p_value, with_interval
from cohortsplit.results import Estimate

if TYPE_CHECKING:
    from cohortsplit.records.checking import CheckRecord
    from cohortsplit.records.scoring import ScoreRecord
    from cohortsplit.records.training import Formula, TrainRecord

_HARRELL = (
    "Harrell FE, Califf RM, Pryor DB, Lee KL, Rosati RA (1982). Evaluating the yield of medical tests. JAMA "
    "247:2543-2546."
)
_UNO = (
    "Uno H, Cai T, Pencina MJ, D’Agostino RB, Wei LJ (2011). On the C-statistics for evaluating overall "
    "adequacy of risk prediction procedures with censored survival data. Stat Med 30:1105-1117."
)
_GRAMBSCH = (
    "Grambsch PM, Therneau TM (1994). Proportional hazards tests and diagnostics based on weighted "
    "residuals. Biometrika 81:515-526."
)


class SurvivalWording(Wording[Survival, SurvivalScore]):
    achievement = "ranked patients by risk"
    undefined_because = "no patient was seen to outlive another’s event"
    paired_test = "paired jackknife test"
    positive_call = "high risk"
    calls_verb = "sorts patients into risk groups"
    reading_directions = "Up means that more of the gene goes with an earlier event."

    @property
    def _time(self) -> str:
        return self.labels.column(self.kind.time)

    @property
    def _timed(self) -> Survival:
        """The kind, with the unit of time that a label states."""
        return replace(self.kind, time=self._time) if unit_of(self._time) else self.kind

    @property
    def _axis(self) -> str:
        unit = unit_of(self._time)
        return f"Time ({unit}s)" if unit and self._time == self.kind.time else self._time

    @property
    def _by(self) -> str:
        return f"by {self._timed.spelled(self.kind.at)}"

    @property
    def _terms(self) -> Terms:
        return terms(self.kind)

    @property
    def title(self) -> str:
        event = self.labels.of_class(self.kind.positive)
        return "time to the event" + f" ‘{event}’" * (event != self.kind.positive)

    @property
    def weak_under(self) -> float:
        """Even a perfect model cannot order events that are close in time, so C runs lower than an AUC."""
        return 0.6

    @property
    def leading(self) -> Sequence[Metric]:
        return self._timed.leading

    @property
    def table_labels(self) -> Labels:
        roles = {self.kind.positive: "event", self.kind.negative: "censored"}
        if self.kind.competing and not self.kind.competing_column:
            roles[self.kind.competing] = "competing"
        own = (
            f"{self.labels.outcome_column}.{k}={k} ({role})" for k, role in roles.items() if k[:1].isdigit()
        )
        return replace(self.labels, entries=(*own, *self.labels.entries))

    @property
    def regression(self) -> str:
        return self._terms.regression

    @property
    def columns_to_send(self) -> str:
        return (
            "the columns `sample_id,risk_score`, where higher is worse. You may add `probability` (the "
            f"{self._terms.risk} of the event {self._by}) and `predicted` (`high` or `low`)"
        )

    @property
    def predictions(self) -> str:
        return f"the risk score, the {self._terms.risk} of the event {self._by} and the risk group"

    @property
    def counted_in_subgroups(self) -> str:
        return "Events"

    @property
    def effect(self) -> tuple[str, str]:
        return self.kind.ratio_name, "Fine and Gray’s model" if self.kind.competing else "Cox’s model"

    @property
    def definition(self) -> str:
        return f"an event, timed by ‘{self._time}’, with risks {self._by} (the horizon)"

    @property
    def default_call(self) -> str:
        return "A patient is of high risk above the default cut-off, the training set’s median risk score."

    def unequal_classes(self, train: "TrainRecord") -> str:
        return "No built-in model draws or weights samples by their events."

    def cohort_facts(self, check: "CheckRecord") -> str:
        facts = check.result.facts
        median = facts["median_follow_up"]
        length = "is not reached" if math.isnan(median) else f"is {self._timed.spelled(round(median, 2))}"
        events = counted(int(facts["n_events"]), "event")
        if "n_competing" in facts:
            events += f" and {counted(int(facts['n_competing']), 'competing event')}"
        verb = "was" if facts["n_events"] == 1 else "were"
        return f"There {verb} {events}. The median follow-up, by the reverse Kaplan-Meier curve, {length}."

    def cutoff_fails(self, lead: SurvivalScore) -> str:
        only = next(iter(lead.curves))
        return (
            f"every patient fell in the {only}-risk group."
            if lead.curves.keys() in ({"low"}, {"high"})
            else ""
        )

    def calls_hold(self, lead: SurvivalScore) -> bool:
        """The high-risk group does worse than the low-risk one."""
        return lead.log_rank_p <= 0.05 and not lead.hazard_ratio.estimate <= 1

    def how_good(self, score: "ScoreRecord", lead: SurvivalScore) -> str:
        if math.isnan(lead.c_index.estimate):
            return ""
        text = (
            f"Of two patients, it gave the higher risk to the one with the earlier event "
            f"{lead.c_index.estimate:.0%} of the time; a coin would get 50%."
        )
        return f"{text} {self._groups(lead)}".strip()

    def _groups(self, lead: SurvivalScore) -> str:
        if lead.curves.keys() != {"low", "high"} or math.isnan(lead.log_rank_p):
            return ""
        high, low = (lead.curves[name].risk_by(lead.horizon).estimate for name in ("high", "low"))
        ratio = (
            ""
            if math.isnan(lead.hazard_ratio.estimate)
            else f"{self.kind.ratio_name} {with_interval(lead.hazard_ratio)}, "
        )
        test = f"{ratio}{self._terms.test} {p_value(lead.log_rank_p)}"
        unsure = "" if lead.log_rank_p <= 0.05 else " Chance could explain that difference."
        if math.isnan(high + low):
            return f"High against low risk: {test}.{unsure}"
        return (
            f"{self._by.capitalize()}, {high:.0%} of its high-risk group had the event, against {low:.0%} of "
            f"its low-risk group: {test}.{unsure}"
        )

    def risk_level(self, lead: SurvivalScore) -> str:
        ratio = lead.observed_expected
        side = int(ratio.low > 1) - int(ratio.high < 1)
        observed = lead.observed_risk.estimate
        return too_high_or_low(lead.expected_risk, observed, side, lead.calibration_slope, f" {self._by}")

    def test_intro(self, score: "ScoreRecord", samples: str) -> str:
        events = counted(score.n_positive or 0, "event")
        if isinstance(lead := score.lead, SurvivalScore) and self.kind.competing is not None:
            events += f" and {counted(lead.n_competing, 'competing event')}"
        return f"{samples} has {counted(score.n_samples, 'sample')}, with {events}."

    def reading_the_table(self, score: "ScoreRecord") -> str:
        return (
            "The C-index is the share of pairs of patients that are ranked in the order of their events. The "
            f"AUC, Uno’s C and the Brier score (lower is better) are for events {self._by}, and allow for "
            f"censoring.{self._terms.reading_figures}"
        )

    def test_lines(self, score: "ScoreRecord", lead: SurvivalScore) -> Lines:
        if "all" in lead.curves:
            return
        rows: list[list[Cell]] = [
            [
                name,
                int(curve.at_risk[0]),
                int(curve.events.sum()),
                Interval(curve.risk_by(lead.horizon), ".0%"),
            ]
            for name, curve in lead.curves.items()
        ]
        caption = f"The risk groups of {score.primary}, whose cut was fixed before these samples were seen."
        yield Table("risk-groups", caption, ("Risk group", "Samples", "Events", f"Event {self._by}"), rows)
        yield from filter(None, [self._groups(lead)])

    def test_blocks(
        self, score: "ScoreRecord", lead: SurvivalScore, results: Mapping[str, SurvivalScore]
    ) -> Iterator[Block]:
        axis: dict[str, Any] = {"horizon": lead.horizon, "time_label": self._axis}
        by_group = "" if "all" in lead.curves else f" by the risk groups of {score.primary}"
        words = self._terms
        caption = f"{words.curves}{by_group}. A tick is a patient who left follow-up.{words.reading_curves}"
        yield Picture(words.picture, caption, partial(plots.plot_kaplan_meier, lead.curves, **axis))
        yield from self.test_lines(score, lead)
        drift = lead.proportional_hazards_p
        steady = "changes over time" if drift < 0.05 else "was not shown to change over time"
        caption = "How well the score tells who has had the event by each time." + (
            ""
            if math.isnan(drift)
            else f" Its effect {steady} (test of proportional hazards, {p_value(drift)})."
        )
        picture = Picture(
            "auc-over-time", caption, partial(plots.plot_auc_over_time, lead.auc_over_time, **axis)
        )
        yield picture if drift < 0.05 else Details("Does it hold over time? The AUC at each time", [picture])
        if lead.calibration and lead.net_benefit:
            figures = lead.calibration_slope, lead.observed_expected
            verdict = calibration_verdict(
                f"{score.primary}’s risks {self._by}", self.risk_level(lead), *figures
            )
            caption = f"{verdict} {calibration_figures(*figures)}" + (
                f" Giving everyone one risk has a Brier score of {lead.null_brier:.3f}."
                * (lead.null_brier > 0)
            )
            draw = partial(plots.plot_risk_calibration, lead.calibration, by=self._by)
            yield Picture("calibration", caption, draw)
            draw = partial(plots.plot_net_benefit, lead.net_benefit, by=self._by)
            picture = Picture("decision-curve", f"Decision curve. {READING_NET_BENEFIT}", draw)
            yield Details("Would acting on it do good? The decision curve", [picture])

    def calibration(self, lead: SurvivalScore) -> Mapping[str, Estimate]:
        return {
            self.kind.ratio_name.capitalize(): lead.hazard_ratio,
            "Observed / expected": lead.observed_expected,
            "Calibration slope": lead.calibration_slope,
        }

    def cv_lines(self, train: "TrainRecord") -> Lines:
        chosen = (
            ""
            if train.provenance.settings.get("horizon")
            else " That is the default horizon; --horizon sets another."
        )
        yield f"Risks, the AUC and Uno’s C are for events {self._by}.{chosen}"

    def cv_blocks(self, train: "TrainRecord") -> Iterator[Block]:
        yield from self.cv_lines(train)
        if isinstance(details := train.fold_details, CrossValidatedCurves):
            yield Picture(
                "cross-validated-curves",
                f"Cross-validated {self._terms.curves}, by the risk groups of {train.primary}. Each "
                "patient’s group comes from a model that never saw them. The folds share training samples, "
                "so the bands are somewhat too narrow, and a test of these curves would not be valid.",
                partial(plots.plot_kaplan_meier, details.curves, horizon=self.kind.at, time_label=self._axis),
            )

    def reached(self, result: Measured) -> Mapping[str, Estimate]:
        """Only a test set has them."""
        if not isinstance(result, SurvivalScore):
            return {}
        return {"sensitivity": result.sensitivity, "specificity": result.specificity}

    def formula(self, formula: "Formula", cutoff: float | None) -> str:
        free, slope, cut = (formula.constants[key] for key in ("baseline_survival", "slope", "cut"))
        high = f"the score is above {cut:.5g}" if cutoff is None else f"that risk is above {cutoff:.4g}"
        return (
            f"The sum is the risk score. The risk of the event {self._by} is 1 − {free:.6g} ^ "
            f"exp({slope:.6g} × score), and a patient is of high risk if {high}."
        )

    def worked(self, formula: "Formula") -> str:
        return f"Its risk {self._by} is {formula.probability[0]:.3f}, and its group is {formula.called} risk."

    def outcome_methods(self, cite: Cite) -> Iterator[str]:
        yield (
            f"The outcome was the time ({self._time}) to the event ({self.labels.outcome}: "
            f"‘{self.labels.of_class(self.kind.positive)}’), and absolute risks were of the event {self._by}."
        )
        yield from self._terms.outcome_methods(cite)

    def test_methods(self, score: "ScoreRecord", cite: Cite) -> Iterator[str]:
        yield (
            f"On the {score.n_samples:,} test samples, discrimination was measured by Harrell’s C "
            f"{cite(_HARRELL)} and Uno’s C {cite(_UNO)}, and by the AUC weighted for censoring, with "
            "jackknife 95% intervals over "
            f"patients{' (for the AUC, in a score interval)' * score.provenance.audited}; proportional "
            f"hazards were tested {cite(_GRAMBSCH)}."
        )
        lead = score.lead
        assert isinstance(lead, SurvivalScore)
        if "all" not in lead.curves:
            yield (
                "Risk groups, cut before the test set was seen, were compared by "
                f"{self._terms.group_methods(cite)}."
            )
        if lead.calibration:
            yield (
                "Calibration was measured by the slope and by observed over expected, and clinical "
                f"usefulness by net benefit {cite(VICKERS)}."
            )
