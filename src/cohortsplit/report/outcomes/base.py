"""Words that suit any kind of outcome. A subclass says more."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from cohortsplit.data.labels import Labels
from cohortsplit.errors import counted
from cohortsplit.models.catalogue import family
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.scored import Measured, Scored
from cohortsplit.report.blocks import Block, Lines
from cohortsplit.report.wording import apart, p_value, with_interval
from cohortsplit.results import Estimate

if TYPE_CHECKING:
    from cohortsplit.records.checking import CheckRecord
    from cohortsplit.records.scoring import ScoreRecord
    from cohortsplit.records.training import Formula, TrainRecord

Kind = TypeVar("Kind", bound=OutcomeKind)
Result = TypeVar("Result", bound=Scored)
Cite = Callable[[str], str]


@dataclass(frozen=True)
class Wording(Generic[Kind, Result]):
    """One kind of outcome's sentences, tables and figures, with the sheet's names as ``labels`` has them."""

    model: ClassVar[str] = "model"
    achievement: ClassVar[str] = "predicted the outcome"
    undefined_because: ClassVar[str] = "these samples do not differ enough in their outcome"
    paired_test: ClassVar[str] = "paired bootstrap test"
    added_value_test: ClassVar[str] = "likelihood-ratio test"
    effect_is_ratio: ClassVar[bool] = True
    skill: ClassVar[str] = "discrimination"  # what the leading metrics measure, as against calibration
    counts_strata: ClassVar[bool] = True  # whether their sizes tell anything of the cohort
    calls_verb: ClassVar[str] = "classifies patients"
    after_ranking: ClassVar[str] = "the cut-off"  # what a shift of the genes harms more than their ranking
    batch_methods: ClassVar[str] = (
        "rankings counted only pairs of samples from one batch, calls were weighted by each batch’s pairs, "
        "and tests were stratified. The 95% intervals were Clopper-Pearson’s, at the effective sample size "
        "that those pairs give. Calibration was measured over all batches together."
    )

    kind: Kind
    labels: Labels

    @property
    def title(self) -> str:
        return self.kind.description

    @property
    def positive_call(self) -> str:
        """What a sample above the cut-off is called."""
        return "positive"

    @property
    def reading_directions(self) -> str:
        """What the words of `OutcomeKind.directions` mean."""
        return ""

    @property
    def weak_under(self) -> float:
        """Under this headline figure a model is weak. By default it is graded as an AUC of 0.65 is."""
        chance, best = self.kind.headline.chance or 0.0, self.kind.headline.bounds[1]
        return round(chance + 0.3 * (best - chance), 10)

    @property
    def leading(self) -> Sequence[Metric]:
        """The metrics of the summary's tiles."""
        return self.kind.leading

    @property
    def table_labels(self) -> Labels:
        """The labels, and the kind's own for levels whose codes say nothing."""
        return self.labels

    @property
    def columns_to_send(self) -> str:
        """What the hand-off asks of another program."""
        return "the columns of `analysis/predictions.csv`"

    @property
    def predictions(self) -> str:
        """What predictions.csv holds for a sample."""
        return "a prediction"

    @property
    def counted_in_subgroups(self) -> str | None:
        """The heading of the column for ``n_positive``, if the kind counts any."""
        return None

    @property
    def regression(self) -> str:
        """What the clinical baseline is called."""
        return family(self.kind).baseline.title

    @property
    def effect(self) -> tuple[str, str]:
        """What a treatment's effect is measured by, and in which model."""
        return "effect", "a regression"

    @property
    def definition(self) -> str:
        """The outcome, with the time by which it is judged if it has one."""
        return self.title

    @property
    def default_call(self) -> str:
        """The sentence on how a prediction becomes a call without ``--cutoff``."""
        return ""

    def unequal_classes(self, train: "TrainRecord") -> str:
        """The sentences on what the built-in models did about classes of unequal size."""
        return "No built-in model draws samples to make the classes equal."

    def against_chance(self, estimate: Estimate, p: float = math.nan) -> int:
        """1 if shown to beat chance, -1 if shown to be worse, else 0. Interval and test must both show it."""
        chance = self.kind.headline.chance or 0.0
        return 0 if p > 0.05 else int(estimate.low > chance) - int(estimate.high < chance)

    def is_weak(self, estimate: Estimate, p: float = math.nan) -> bool:
        return self.against_chance(estimate, p) < 1 or not self._shown(estimate.low) >= self.weak_under

    def verdict(self, estimate: Estimate, p: float = math.nan) -> str:
        """What the headline figure shows, as the end of a sentence. The estimate itself gets no grade."""
        metric, side = self.kind.headline, self.against_chance(estimate, p)
        if math.isnan(estimate.estimate):
            return f"the {metric.noun} is undefined, because {self.undefined_because}."
        figure = self.headline_figure(estimate)
        if side == 0 and (p <= 0.05 or self.against_chance(estimate)):  # They disagree.
            figure += f", with {p_value(p)} in the test against chance"
        if side < 0:
            return f"the {self.model} did worse than chance: {figure}."
        if side == 0:
            return f"the evidence is weak, and the {self.model} was not shown to beat chance: {figure}."
        doubt = ""
        if self._shown(estimate.high) < self.weak_under:
            doubt = ", but only weakly"
        elif self.is_weak(estimate, p):
            doubt = ", though perhaps only weakly"
        return f"the {self.model} {self.achievement} better than chance{doubt}: {figure}."

    def _shown(self, limit: float) -> float:
        """Two intervals that read the same get the same verdict."""
        return float(format(limit, self.kind.headline.spec))

    def headline_figure(self, estimate: Estimate) -> str:
        return f"{self.kind.headline.noun} {self.beside_chance(estimate)}"

    def beside_chance(self, estimate: Estimate) -> str:
        """The headline figure with its interval, in enough digits to show on which side of chance it ends."""
        metric = self.kind.headline
        return with_interval(
            estimate, apart(metric.spec, [estimate.low, estimate.high], metric.chance or 0.0)
        )

    def cutoff_fails(self, lead: Result) -> str:
        """How the calls go wrong although the ranking holds, if they plainly do. The end of a sentence."""
        return ""

    def ranks(self, lead: Result) -> bool:
        """Whether it is shown to order the patients better than chance, whatever its calls."""
        return self.against_chance(lead[self.kind.headline.key], lead.p_value) > 0

    def calls_hold(self, lead: Result) -> bool:
        """Whether its calls, or its predicted values, are shown to be better than chance too."""
        return self.ranks(lead)

    def direction(self, mark: str) -> str:
        """One of `OutcomeKind.directions`, as it is shown."""
        return mark

    def cohort_facts(self, check: "CheckRecord") -> str:
        """What follows the cohort's size and its classes."""
        return ""

    def how_good(self, score: "ScoreRecord", lead: Result) -> str:
        """The test result in plain words, after the sentence that names the primary model."""
        return ""

    def test_intro(self, score: "ScoreRecord", samples: str) -> str:
        """What the scored samples are. ``samples`` begins the sentence."""
        return f"{samples} has {counted(score.n_samples, 'sample')}."

    def reading_the_table(self, score: "ScoreRecord") -> str:
        return ""

    def test_lines(self, score: "ScoreRecord", lead: Result) -> Lines:
        """For the terminal, under the table of metrics."""
        return iter(())

    def test_blocks(
        self, score: "ScoreRecord", lead: Result, results: Mapping[str, Result]
    ) -> Iterator[Block]:
        """Tables and figures under the table of metrics. ``results`` includes the clinical baseline.

        The first picture is the result's own, and stands on the first screen.
        """
        return iter(())

    def calibration(self, lead: Result) -> Mapping[str, Estimate]:
        """The figures of calibration that a table of several cohorts shows, by title."""
        return {}

    def risk_level(self, lead: Result) -> str:
        """For the summary: that the probabilities are too high or too low, if they seem so."""
        return ""

    def reached(self, result: Measured) -> Mapping[str, Estimate]:
        """What a cut-off can aim at, by the rule's name."""
        return {m.key: result[m.key] for m in self.kind.metrics if m.key in ("sensitivity", "specificity")}

    def formula(self, formula: "Formula", cutoff: float | None) -> str:
        """How the sums of a linear model become its prediction."""
        return ""

    def worked(self, formula: "Formula") -> str:
        """The end of the sentence on one sample's sums."""
        return f"It is called {self.labels.of_class(str(formula.called))}."

    def gene_blocks(self, train: "TrainRecord") -> Iterator[Block]:
        """What else there is to show of the primary model's genes."""
        return iter(())

    def cv_lines(self, train: "TrainRecord") -> Lines:
        """For the terminal, under the table of cross-validation."""
        return iter(())

    def cv_blocks(self, train: "TrainRecord") -> Iterator[Block]:
        """Tables and figures from ``train.fold_details``."""
        return iter(())

    def outcome_methods(self, cite: Cite) -> Iterator[str]:
        """Sentences for the methods paragraph on the outcome itself."""
        return iter(())

    def test_methods(self, score: "ScoreRecord", cite: Cite) -> Iterator[str]:
        """Sentences for the methods paragraph on how the test set was scored."""
        yield f"On the {score.n_samples:,} test samples, 95% intervals were from a bootstrap of patients."
