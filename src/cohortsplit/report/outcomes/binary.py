"""The report's words and figures for two classes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cohortsplit.errors import counted
from cohortsplit.outcomes.binary.figures import plot_calibration_curve, plot_decision_curves, plot_roc
from cohortsplit.outcomes.binary.kind import TwoClasses
from cohortsplit.outcomes.binary.score import AtPrevalence, Score
from cohortsplit.outcomes.metric import Metric
from cohortsplit.report.blocks import Block, Details, Lines, Picture, Table
from cohortsplit.report.outcomes.base import Cite, Wording
from cohortsplit.report.outcomes.risks import (
    READING_NET_BENEFIT,
    VICKERS,
    calibration_figures,
    calibration_verdict,
    too_high_or_low,
)
from cohortsplit.report.tables import CLINICAL, COMBINED
from cohortsplit.report.wording import side_of_zero, with_interval
from cohortsplit.results import Estimate

if TYPE_CHECKING:
    from cohortsplit.records.formula import Formula
    from cohortsplit.records.scoring import ScoreRecord
    from cohortsplit.records.training import TrainRecord

_DELONG = (
    "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more correlated "
    "receiver operating characteristic curves: a nonparametric approach. Biometrics 44:837-845."
)
_NEWCOMBE = (
    "Newcombe RG (2006). Confidence intervals for an effect size measure based on the Mann-Whitney "
    "statistic. Part 2: asymptotic methods and evaluation. Stat Med 25:559-573."
)
CLOPPER = (
    "Clopper CJ, Pearson ES (1934). The use of confidence or fiducial limits illustrated in the case of the "
    "binomial. Biometrika 26:404-413."
)
_OBUCHOWSKI = (
    "Obuchowski NA (1997). Nonparametric analysis of clustered ROC curve data. Biometrics 53:567-578."
)


class TwoClassWording(Wording[TwoClasses, Score]):
    model = "classifier"
    achievement = "told the two classes apart"
    undefined_because = "only one class is present"
    paired_test = "paired DeLong test"

    @property
    def reading_directions(self) -> str:
        return f"Up means that more of the gene goes with ‘{self._positive}’."

    @property
    def _positive(self) -> str:
        return self.labels.of_class(self.kind.positive)

    @property
    def _negative(self) -> str:
        return self.labels.of_class(self.kind.negative)

    @property
    def leading(self) -> Sequence[Metric]:
        return replace(self.kind, positive=self._positive, negative=self._negative).leading

    @property
    def title(self) -> str:
        return f"{self._positive} against {self._negative}"

    @property
    def columns_to_send(self) -> str:
        return (
            "the columns `sample_id,probability`: the probability of the positive class (the value of "
            "`--positive` above)"
        )

    @property
    def positive_call(self) -> str:
        return f"‘{self._positive}’"

    @property
    def predictions(self) -> str:
        return f"the probability of ‘{self._positive}’"

    @property
    def counted_in_subgroups(self) -> str:
        return f"Of which ‘{self._positive}’"

    @property
    def effect(self) -> tuple[str, str]:
        return f"odds ratio for ‘{self._positive}’", "logistic regression with Firth’s penalty"

    @property
    def definition(self) -> str:
        return f"‘{self._positive}’ against ‘{self._negative}’"

    @property
    def default_call(self) -> str:
        return f"A sample is called {self.positive_call} above the default cut-off of 0.5."

    def unequal_classes(self, train: "TrainRecord") -> str:
        midway = " ccp cuts midway between the classes, whatever their sizes."
        return super().unequal_classes(train) + midway * ("ccp" in train.classifiers)

    def cutoff_fails(self, lead: Score) -> str:
        for share, name in ((lead.sensitivity, self._positive), (lead.specificity, self._negative)):
            if share.high < 0.5:
                some = f"only {share.estimate:.0%}" if share.estimate > 0.005 else "under 1%"
                return f"{some if share.estimate else 'none'} of the ‘{name}’ samples were called right."
        return ""

    def calls_hold(self, lead: Score) -> bool:
        """Youden's index is above 0, by Newcombe's sum of the two intervals."""
        shares = lead.sensitivity, lead.specificity
        return sum(one.estimate for one in shares) - 1 > math.hypot(
            *(one.estimate - one.low for one in shares)
        )

    def how_good(self, score: "ScoreRecord", lead: Score) -> str:
        if score.cutoff and "=" in score.cutoff.rule:  # Such a cut-off gives accuracy up on purpose.
            return ""
        right, n_samples = lead.confusion.tp + lead.confusion.tn, lead.n_samples
        commoner = max(lead.n_positive, n_samples - lead.n_positive)
        guess = "would do no worse, with" if commoner >= right else "would get"
        return (
            f"It called {right:,} of the {n_samples:,} test samples correctly, an accuracy of "
            f"{with_interval(lead.accuracy, '.0%')}. Always naming the commoner class {guess} "
            f"{commoner:,} ({commoner / n_samples:.0%})."
        )

    def test_intro(self, score: "ScoreRecord", samples: str) -> str:
        return (
            f"{samples} has {counted(score.n_samples, 'sample')}, of which {score.n_positive:,} are "
            f"‘{self._positive}’."
        )

    def reading_the_table(self, score: "ScoreRecord") -> str:
        return (
            "Read AUC, sensitivity and specificity first. Accuracy and the positive and negative predictive "
            "values (PPV, NPV) follow from sensitivity, specificity and the class counts, so they hold only "
            "for this mix of classes."
        )

    def test_lines(self, score: "ScoreRecord", lead: Score) -> Lines:
        yield self._confusion_table(score.primary, lead)
        if lead.at_prevalence:
            yield _at_prevalence(lead.at_prevalence)

    def test_blocks(self, score: "ScoreRecord", lead: Score, results: Mapping[str, Score]) -> Iterator[Block]:
        yield from self.test_lines(score, lead)
        yield Picture(
            "roc",
            f"ROC curves for ‘{self._positive}’. Each marker is the cut that its classifier uses, and the "
            "diagonal is chance.",
            partial(
                plot_roc, results, {name: one.roc for name, one in results.items()}, primary=score.primary
            ),
        )
        figures = calibration_figures(
            lead.calibration_slope, lead.observed_expected, lead.calibration_intercept
        )
        axes = f"Predicted probability of ‘{self._positive}’", "Observed share"
        verdict = calibration_verdict(
            score.primary, self.risk_level(lead), lead.calibration_slope, lead.observed_expected
        )
        yield Picture(
            "calibration",
            f"{verdict} {figures} "
            f"Its Brier score is {lead.brier:.3f} (lower is better); knowing only the class shares gives "
            f"{lead.brier_of_prevalence:.3f}.",
            partial(
                plot_calibration_curve,
                lead.calibration_curve,
                sides=(self._negative, self._positive),
                labels=axes,
            )
            if lead.calibration_curve
            else lead.plot_calibration,
        )
        shown = (score.primary, CLINICAL, COMBINED)
        if curves := {
            name: one.decision_curve for name, one in results.items() if name in shown and one.decision_curve
        }:
            share = f" at a prevalence of {lead.at_prevalence.prevalence:.3g}" if lead.at_prevalence else ""
            caption = f"Decision curve{share}. {READING_NET_BENEFIT}"
            picture = Picture(
                "decision-curve", caption, partial(plot_decision_curves, curves, primary=score.primary)
            )
            yield Details("Would acting on it do good? The decision curve", [picture])

    def calibration(self, lead: Score) -> Mapping[str, Estimate]:
        return {"Observed / expected": lead.observed_expected, "Calibration slope": lead.calibration_slope}

    def risk_level(self, lead: Score) -> str:
        observed, ratio = lead.n_positive / lead.n_samples, lead.observed_expected
        if observed in (0, 1):  # Any model's risks are too high for controls alone.
            return ""
        side = side_of_zero(lead.calibration_intercept) or int(ratio.low > 1) - int(ratio.high < 1)
        return too_high_or_low(lead.expected_risk, observed, side, lead.calibration_slope)

    def formula(self, formula: "Formula", cutoff: float | None) -> str:
        return (
            f"The probability of ‘{self._positive}’ is 1 / (1 + exp(−sum)), and a sample is called so "
            f"above {cutoff:.4g}."
        )

    def worked(self, formula: "Formula") -> str:
        called = self.labels.of_class(str(formula.called))
        return f"Its probability is {formula.probability[0]:.3f}, so it is called ‘{called}’."

    def outcome_methods(self, cite: Cite) -> Iterator[str]:
        yield f"The outcome had two classes: ‘{self._positive}’ (positive) and ‘{self._negative}’."

    def test_methods(self, score: "ScoreRecord", cite: Cite) -> Iterator[str]:
        text = (
            f"On the {score.n_samples:,} test samples, 95% intervals were Clopper-Pearson {cite(CLOPPER)} "
            "for proportions and "
        )
        if score.provenance.audited:
            text += (
                f"Newcombe’s score interval {cite(_NEWCOMBE)} for the AUC, widened where DeLong’s variance "
                f"{cite(_DELONG)} was larger"
            )
        else:  # As stored before format 3.
            text += f"DeLong’s {cite(_DELONG)}, on the logit scale and exact near 1, for the AUC"
        if score.has_repeated_patients:
            text += f", adjusted for several samples per patient {cite(_OBUCHOWSKI)}"
        yield f"{text}."
        if isinstance(lead := score.lead, Score) and lead.decision_curve:
            yield (
                "Calibration was measured by the slope, the intercept and observed over expected, and "
                f"clinical usefulness by net benefit {cite(VICKERS)}."
            )

    def _confusion_table(self, name: str, lead: Score) -> Table:
        counts, negative, positive = lead.confusion, self._negative, self._positive
        header = ("True class", f"Called {positive}", f"Called {negative}")
        rows: list[list[str | int]] = [[positive, counts.tp, counts.fn], [negative, counts.fp, counts.tn]]
        return Table("confusion", f"The confusion matrix of {name}.", header, rows)


def _at_prevalence(values: AtPrevalence) -> str:
    return (
        f"At a prevalence of {100 * values.prevalence:.3g}%, the PPV would be {with_interval(values.ppv)} "
        f"and the NPV {with_interval(values.npv)}."
    )
