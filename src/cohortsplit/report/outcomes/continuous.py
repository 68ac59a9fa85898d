"""The report's words and figures for a continuous outcome."""

import math
from collections.abc import Iterator, Mapping
from functools import partial

from cohortsplit.outcomes.continuous.kind import Continuous, CrossValidatedAgreement
from cohortsplit.outcomes.continuous.score import ContinuousScore
from cohortsplit.outcomes.continuous.values import PREDICTION_LEVEL
from cohortsplit.plots.regression import plot_agreement, plot_residuals
from cohortsplit.records.checking import CheckRecord
from cohortsplit.records.formula import Formula
from cohortsplit.records.scoring import ScoreRecord
from cohortsplit.records.training import TrainRecord
from cohortsplit.report.blocks import Block, Lines, Picture
from cohortsplit.report.outcomes.base import Cite, Wording
from cohortsplit.report.outcomes.risks import CANNOT_TELL, wrong_spread
from cohortsplit.report.wording import side_of_zero, with_interval
from cohortsplit.results import Estimate

# Agreement is claimed if the slope is within this factor of 1, and the bias within this share of the RMSE.
_NEAR_SLOPE, _NEAR_BIAS = 1.5, 0.5
_WORTH_SAYING = 0.1  # of R², between the two means that it can be measured against
_GROUPS = (
    "Each mark is a group of patients with like predictions, so that none is shown alone. Single patients "
    "lie much further from the line."
)


class ContinuousWording(Wording[Continuous, ContinuousScore]):
    undefined_because = "the samples that are compared have one and the same outcome"
    paired_test = "paired jackknife test"
    added_value_test = "jackknife t-test"
    effect_is_ratio = False
    skill = "accuracy"
    counts_strata = False
    calls_verb = "predicts values"
    after_ranking = "the predicted values"
    batch_methods = (
        "outcomes and predictions were taken about their batch’s means for R², the correlation and the "
        "calibration slope. The RMSE and the MAE compare no samples, and are over all batches together."
    )
    reading_directions = "Up means that more of the gene goes with a higher outcome."

    @property
    def effect(self) -> tuple[str, str]:
        return "difference in means", "linear regression with the jackknife’s variance"

    @property
    def weak_under(self) -> float:
        """Its errors are then nine tenths of those of predicting the mean."""
        return 0.2

    @property
    def columns_to_send(self) -> str:
        return (
            "the columns `sample_id,predicted`, in the outcome’s unit. You may add `low` and `high`, the "
            "limits of a 90% prediction interval"
        )

    @property
    def predictions(self) -> str:
        return "the predicted value and its 90% prediction interval"

    @property
    def default_call(self) -> str:
        return "The prediction is a number with a 90% prediction interval, and no cut-off is applied."

    def unequal_classes(self, train: TrainRecord) -> str:
        return "The outcome has no classes. No built-in model draws or weights samples by their outcome."

    @property
    def _mean(self) -> str:
        return "the scored samples’ own mean" if self.kind.is_own_mean else "the training samples’ mean"

    def cohort_facts(self, check: CheckRecord) -> str:
        mean, sd = (check.result.facts[key] for key in ("mean", "sd"))
        spec = Continuous(mean, sd if sd > 0 else None).spec
        return f"The outcome has a mean of {mean:{spec}} and a standard deviation of {sd:{spec}}."

    def how_good(self, score: ScoreRecord, lead: ContinuousScore) -> str:
        spec = self.kind.spec
        text = (
            f"Its root mean squared error (RMSE) was {lead.rmse.estimate:{spec}}, against "
            f"{lead.null_rmse:{spec}} for predicting the same mean for everyone."
        )
        return f"{text} {self._coverage(lead)}".strip()

    def _coverage(self, lead: ContinuousScore) -> str:
        if math.isnan(lead.coverage.estimate):
            return ""
        narrow, wide = lead.coverage.high < PREDICTION_LEVEL, lead.coverage.low > PREDICTION_LEVEL
        return (
            f"Its 90% prediction intervals held {with_interval(lead.coverage, '.0%')} of the outcomes"
            f"{', so they are too narrow here' * narrow}{', so they are wider than needed here' * wide}."
        )

    def ranks(self, lead: ContinuousScore) -> bool:
        return lead.correlation.low > 0

    def calls_hold(self, lead: ContinuousScore) -> bool:
        return super().ranks(lead)

    def risk_level(self, lead: ContinuousScore) -> str:
        is_raised = lead.r2.estimate > 0 and lead.r2.estimate - lead.own_r2 >= _WORTH_SAYING
        raised = (
            " These samples’ mean differs from the training mean, which raises the R² over all of them: "
            f"against their own mean it is {lead.own_r2:.2f}."
        )
        return (self._faults(lead) + raised * is_raised).strip()

    def _faults(self, lead: ContinuousScore) -> str:
        slope, sentences = lead.calibration_slope, []
        if side := side_of_zero(lead.bias):
            sentences.append(
                f"Its predictions are too {'high' if side > 0 else 'low'}, by "
                f"{abs(lead.bias.estimate):{self.kind.spec}} on average."
            )
        if slope.low > 0 and (slope.high < 1 or slope.low > 1):
            sentences.append(f"{'They are also' if side else 'Its predictions are'} {wrong_spread(slope)}.")
        return " ".join(sentences)

    def _calibration(self, lead: ContinuousScore) -> str:
        """Only narrow intervals show agreement."""
        slope, bias, faults = lead.calibration_slope, lead.bias, self._faults(lead)
        if not slope.low > 0:
            return f"{faults} Higher predictions were not shown to go with higher outcomes.".strip()
        is_level = max(-bias.low, bias.high) <= _NEAR_BIAS * lead.rmse.estimate
        agrees = is_level and 1 / _NEAR_SLOPE <= slope.low <= slope.high <= _NEAR_SLOPE
        return faults or ("They agree, in level and in spread." if agrees else CANNOT_TELL)

    def reading_the_table(self, score: ScoreRecord) -> str:
        return (
            f"R² is the share of the squared error that the model saves, against predicting {self._mean} for "
            "everyone. It is negative if the model does worse. The RMSE and the mean absolute error (MAE) "
            "are in the outcome’s unit, and lower is better. The calibration slope is ideally 1."
        )

    def test_lines(self, score: ScoreRecord, lead: ContinuousScore) -> Lines:
        yield from filter(None, [self._coverage(lead)])

    def test_blocks(
        self, score: ScoreRecord, lead: ContinuousScore, results: Mapping[str, ContinuousScore]
    ) -> Iterator[Block]:
        caption = f"Observed against predicted, for {score.primary}. {self._calibration(lead)} {_GROUPS}"
        yield Picture(
            "predicted-observed", caption, partial(plot_agreement, lead.agreement, self.labels.outcome)
        )
        caption = (
            f"Residuals of {score.primary}, in the same groups. A trend or a bend shows a pattern that the "
            "model missed. If the bars lengthen to one side, its prediction intervals are too narrow there. "
            f"{self._coverage(lead)}"
        )
        yield Picture(
            "residuals", caption.strip(), partial(plot_residuals, lead.agreement, self.labels.outcome)
        )

    def calibration(self, lead: ContinuousScore) -> Mapping[str, Estimate]:
        return {"Predicted − observed": lead.bias, "Calibration slope": lead.calibration_slope}

    def cv_blocks(self, train: TrainRecord) -> Iterator[Block]:
        if isinstance(details := train.fold_details, CrossValidatedAgreement):
            yield Picture(
                "cross-validated-agreement",
                f"Observed against cross-validated predictions of {train.primary}, each from a model that "
                f"never saw that patient. {_GROUPS}",
                partial(plot_agreement, details.agreement, self.labels.outcome),
            )

    def formula(self, formula: Formula, cutoff: float | None) -> str:
        low, high = formula.constants["low"], formula.constants["high"]
        return f"The sum is the prediction, and its 90% interval lies {low:+.6g} to {high:+.6g} from it."

    def outcome_methods(self, cite: Cite) -> Iterator[str]:
        yield (
            f"The outcome, {self.labels.outcome}, was continuous. R² was one minus the squared error over "
            f"that of predicting {self._mean}."
        )

    def test_methods(self, score: ScoreRecord, cite: Cite) -> Iterator[str]:
        yield (
            f"On the {score.n_samples:,} test samples, R², the root mean squared and mean absolute errors, "
            "Pearson’s correlation and the calibration slope had jackknife 95% intervals over patients, the "
            "first three widened for skewed errors."
        )
