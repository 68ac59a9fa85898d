"""The report's words and figures for several classes."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

from cohortsplit.data.labels import Labels
from cohortsplit.errors import counted, name_some
from cohortsplit.outcomes.binary.figures import plot_calibration_curve
from cohortsplit.outcomes.multiclass.figures import plot_confusion
from cohortsplit.outcomes.multiclass.kind import SeveralClasses
from cohortsplit.outcomes.multiclass.score import ClassesScore
from cohortsplit.report.blocks import UNDEFINED, Block, Cell, Details, Interval, Lines, Number, Picture, Table
from cohortsplit.report.outcomes.base import Cite, Wording
from cohortsplit.report.outcomes.binary import CLOPPER
from cohortsplit.report.outcomes.risks import CANNOT_TELL
from cohortsplit.report.wording import listed
from cohortsplit.results import Estimate

if TYPE_CHECKING:
    from cohortsplit.records.scoring import ScoreRecord
    from cohortsplit.records.training import Formula, TrainRecord

_ZOU = (
    "Zou GY, Donner A (2008). Construction of confidence limits about effect measures: a general approach. "
    "Stat Med 27:1693-1702."
)
_EQUAL_PRIORS = (
    "A model that is tuned for balanced accuracy may take the classes as equally common, and then overstates "
    "a rare class’s probability."
)
_CLASSES_ALIKE = {
    "nsc": "nsc’s probabilities keep the training shares.",
    "svm": "svm weights each class equally with the rest, and takes the classes as equally common.",
    "forest": "The forest draws equal classes for each tree, and takes them as equally common.",
    "enet": "enet’s probabilities take the classes as equally common.",
}
_N_CONFUSIONS, _N_MARKERS = 3, 8
_NEAR = 0.08  # how near the calls' mean probability the whole interval of their accuracy must lie


class SeveralClassWording(Wording[SeveralClasses, ClassesScore]):
    model = "classifier"
    achievement = "told the classes apart"
    undefined_because = "only one class is present"
    reading_directions = "The direction names the class that the gene sets apart most."

    def _named(self, name: str) -> str:
        return self.labels.of_class(name)

    def direction(self, mark: str) -> str:
        way, _, name = mark.partition(" in ")
        return f"{way} in {self._named(name)}" if name else mark

    @property
    def title(self) -> str:
        return f"{len(self.kind.class_names)} classes"

    @property
    def columns_to_send(self) -> str:
        return f"the columns `sample_id,{','.join(f'probability_{name}' for name in self.kind.class_names)}`"

    @property
    def predictions(self) -> str:
        return "the probability of each class"

    @property
    def definition(self) -> str:
        return f"the classes {listed(f'‘{self._named(name)}’' for name in self.kind.class_names)}"

    @property
    def default_call(self) -> str:
        return "The likeliest class is called, so there is no cut-off."

    def unequal_classes(self, train: "TrainRecord") -> str:
        done = [text for name, text in _CLASSES_ALIKE.items() if name in train.classifiers]
        if len(self.kind.class_names) < 3 or not done:
            return super().unequal_classes(train)
        return f"The classes weigh alike when a built-in model is tuned. {' '.join(done)}"

    def headline_figure(self, estimate: Estimate) -> str:
        return f"{super().headline_figure(estimate)}, where guessing gets {self.kind.headline.chance:.2f}"

    def how_good(self, score: "ScoreRecord", lead: ClassesScore) -> str:
        right = sum(row[name] for name, row in lead.confusion.items())
        text = f"It called {right:,} of the {lead.n_samples:,} test samples correctly."
        tested = {name: one for name, one in lead.per_class.items() if one.n_samples}
        name, worst = min(tested.items(), key=lambda item: item[1].sensitivity.estimate)
        if right == lead.n_samples:
            return text
        return (
            f"{text} It did worst on ‘{self._named(name)}’, of which it found {lead.confusion[name][name]:,} "
            f"of {worst.n_samples:,}."
        )

    def ranks(self, lead: ClassesScore) -> bool:
        return lead.auc.low > 0.5 or super().ranks(lead)

    def calls_hold(self, lead: ClassesScore) -> bool:
        return super().ranks(lead)

    def risk_level(self, lead: ClassesScore) -> str:
        sentences, accuracy = [], _share_right(lead)
        if not accuracy.low <= lead.confidence <= accuracy.high:
            sentences.append(
                f"Its probabilities are too {'high' if lead.confidence > accuracy.estimate else 'low'}: its "
                f"calls have a mean probability of {lead.confidence:.0%}, and {accuracy.estimate:.0%} are "
                "right."
            )
        name, most = max(lead.per_class.items(), key=lambda item: item[1].expected - item[1].observed.high)
        if most.expected > most.observed.high:
            sentences.append(
                f"It overstates ‘{self._named(name)}’, whose mean probability is {most.expected:.0%} among "
                f"samples of which {most.observed.estimate:.0%} are of it."
            )
        return " ".join(sentences)

    def test_intro(self, score: "ScoreRecord", samples: str) -> str:
        n_classes = len(self.kind.class_names) - len(self.kind.absent)
        return (
            f"{samples} has {counted(score.n_samples, 'sample')} of {counted(n_classes, 'class', 'classes')}."
        )

    def reading_the_table(self, score: "ScoreRecord") -> str:
        return (
            "Read balanced accuracy first: it is the mean of the classes’ sensitivities, so a rare class "
            "counts like a common one. Accuracy and log loss (lower is better) hold only for this mix of "
            "classes."
        )

    def test_lines(self, score: "ScoreRecord", lead: ClassesScore) -> Lines:
        rows: list[list[Cell]] = [
            [self._named(name), one.n_samples, *map(Interval, (one.sensitivity, one.ppv, one.auc))]
            for name, one in lead.per_class.items()
        ]
        caption = (
            f"{score.primary} by class, with 95% intervals. Sensitivity is the share of a class that is "
            "found, and PPV the share of its calls that are right."
        )
        yield Table("per-class", caption, ("Class", "Samples", "Sensitivity", "PPV", "AUC"), rows)
        yield _commonest_confusions(lead, self.labels)

    def test_blocks(
        self, score: "ScoreRecord", lead: ClassesScore, results: Mapping[str, ClassesScore]
    ) -> Iterator[Block]:
        caption = f"The confusion matrix of {score.primary}. Right calls are blue, and wrong ones red."
        names = list(map(self._named, lead.confusion))
        yield Picture("confusion", caption, partial(plot_confusion, lead.confusion, names))
        yield from self.test_lines(score, lead)
        rows: list[list[Cell]] = [[self._named(name), *row.values()] for name, row in lead.confusion.items()]
        header = ("True class", *(f"Called {name}" for name in names))
        yield Table("confusion", "The confusion matrix as a table.", header, rows, folded=True)
        right, agrees = _share_right(lead), "On average, a call’s probability is how often it is right."
        is_near = lead.confidence - _NEAR <= right.low and right.high <= lead.confidence + _NEAR
        verdict = self.risk_level(lead) or (agrees if is_near else CANNOT_TELL)
        caption = f"Calibration of {score.primary}. {verdict}"
        if right.low <= lead.confidence <= right.high:  # Otherwise the verdict has these figures.
            caption += (
                f" The calls’ mean probability is {lead.confidence:.0%}, and {right.estimate:.0%} are right."
            )
        labels = ("Probability of the class called", "Share of calls that are right")
        draw = partial(
            plot_calibration_curve, lead.calibration_curve, sides=("Wrong", "Right"), labels=labels
        )
        shares: list[list[Cell]] = [
            [self._named(name), Number(one.expected, ".0%"), Interval(one.observed, ".0%")]
            for name, one in lead.per_class.items()
        ]
        by_class = Table(
            "class-shares",
            f"Expected and observed shares. {_EQUAL_PRIORS}",
            ("Class", "Mean probability", "Observed"),
            shares,
        )
        yield Details(
            "Can its probabilities be trusted? Calibration", [Picture("calibration", caption, draw), by_class]
        )

    def calibration(self, lead: ClassesScore) -> Mapping[str, Estimate]:
        return {"Log loss": lead.log_loss}

    def gene_blocks(self, train: "TrainRecord") -> Iterator[Block]:
        if not (directions := train.lead.directions) or len(self.kind.class_names) < 3:
            return
        marks = list(zip(train.lead.selected_features, directions, strict=True))
        rows: list[list[Cell]] = [
            [
                self._named(name),
                *(
                    name_some((gene for gene, mark in marks if mark == f"{way} in {name}"), _N_MARKERS)
                    or UNDEFINED
                    for way in ("up", "down")
                ),
            ]
            for name in self.kind.class_names
        ]
        caption = f"The genes of {train.primary}, best first, under the class that each sets apart most."
        yield Table("markers", caption, ("Class", "Higher", "Lower"), rows)

    def formula(self, formula: "Formula", cutoff: float | None) -> str:
        if len(formula.sums) == 1:
            return f"The probability of ‘{self._named(self.kind.class_names[-1])}’ is 1 / (1 + exp(−sum))."
        return (
            "Each class has its own sum. Its probability is exp(its sum) over the total of exp(sum) for all "
            f"classes, and the likeliest class is called. {_EQUAL_PRIORS}"
        )

    def worked(self, formula: "Formula") -> str:
        called = self._named(str(formula.called))
        return f"It is called ‘{called}’, with a probability of {formula.probability.max():.3f}."

    def outcome_methods(self, cite: Cite) -> Iterator[str]:
        yield f"The outcome had the classes {listed(map(self._named, self.kind.class_names))}."

    def test_methods(self, score: "ScoreRecord", cite: Cite) -> Iterator[str]:
        yield (
            f"On the {score.n_samples:,} test samples, each class’s sensitivity and PPV had Clopper-Pearson "
            f"95% intervals {cite(CLOPPER)}, from which that of the balanced accuracy was derived "
            f"{cite(_ZOU)}; it was tested against chance by permuting the patients’ classes."
        )


def _share_right(lead: ClassesScore) -> Estimate:
    """Over all batches together, as the mean probability is."""
    return (lead.pooled or lead)["accuracy"]


def _commonest_confusions(lead: ClassesScore, labels: Labels) -> str:
    wrong = [
        (count, true, called)
        for true, row in lead.confusion.items()
        for called, count in row.items()
        if count and called != true
    ]
    if not wrong:
        return "No sample was taken for another class."
    each = [
        f"{count:,} of {lead.per_class[true].n_samples:,} ‘{labels.of_class(true)}’ "
        f"called ‘{labels.of_class(called)}’"
        for count, true, called in sorted(wrong, key=lambda one: -one[0])[:_N_CONFUSIONS]
    ]
    which = "only" if len(wrong) <= _N_CONFUSIONS else "commonest"
    return f"The {which} {'confusion was' if len(each) == 1 else 'confusions were'} {listed(each)}."
