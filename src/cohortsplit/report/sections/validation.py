"""How the models did in other cohorts, and at sites that they were not trained on."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from cohortsplit.errors import counted
from cohortsplit.evaluation.pooling import FEW, Pooled, pool, scale_of, takes_prior
from cohortsplit.outcomes.metric import Metric, Precision
from cohortsplit.records.training import TrainRecord
from cohortsplit.records.validating import ValidationRecord
from cohortsplit.report.blocks import (
    Block,
    Bullets,
    Cell,
    Details,
    Interval,
    Number,
    Picture,
    Section,
    Table,
    changed,
)
from cohortsplit.report.contents import Contents
from cohortsplit.report.figures import plot_forest
from cohortsplit.report.outcomes import wording
from cohortsplit.report.patients import characteristics_table
from cohortsplit.report.sections.scoring import score_blocks
from cohortsplit.report.verdicts import carried_over, cutoff_reached, headline_of, risk_level
from cohortsplit.report.wording import listed, with_interval, within_batches
from cohortsplit.results import Estimate


def validation(contents: Contents) -> Section:
    cohorts = contents.validations
    blocks: list[Block] = [
        "The models were applied as they were saved: nothing was refitted or tuned on these cohorts."
        + " An adapted model had first learned from its lab’s reference. Samples whose outcomes "
        "it had read are not scored." * any(one.transfer and one.transfer.adapted for one in cohorts),
        *([which_fit(cohorts)] if contents.refit else []),
        Bullets([_verdict(one) for one in cohorts]),
        _results_table(cohorts),
    ]
    if len(pooled := comparable(cohorts)) > 1:
        metric = pooled[0].kind.headline
        estimates = {one.name: one.lead[metric.key] for one in pooled}
        blocks += _forest("validation-forest", metric, estimates, over_cohorts(pooled), "cohort")
    if others := [one.name for one in cohorts if one not in pooled]:
        blocks.append(
            f"No summary over cohorts includes {listed(others)}. It takes each cohort’s first scoring, and "
            f"only those with the model and the outcome of {pooled[0].name}."
        )
    sets = {"Training set": [found for one in cohorts for found in one.training_characteristics]}
    sets |= {one.name: one.characteristics for one in cohorts}
    patients = characteristics_table(
        "validation-characteristics",
        "The cohorts’ patients, side by side.",
        sets,
        wording(cohorts[0].kind, contents.labels).table_labels,
    )
    blocks.append(
        Details("The cohorts’ genes and patients", [_genes_table(cohorts), *filter(None, [patients])])
    )
    for one in cohorts:
        own = changed(list(score_blocks(one, one.name)), partial(_renamed, prefix_of(one, contents)))
        notes = [Bullets([note.shared for note in one.notes])] if one.notes else []
        blocks.append(Details(f"{one.name} in detail: every model, figures and notes", [*own, *notes]))
    return Section("validation", "Other cohorts", blocks)


_CENTRED = ", and its genes centred on the training means without reading its labels"


def which_fit(cohorts: Sequence[ValidationRecord]) -> str:
    """Which fit of the primary model each cohort met."""
    names: dict[str, list[str]] = {}
    for one in cohorts:
        fit = "the final model, fitted on all" if one.final_model else "a fit on"
        names.setdefault(f"{fit} {counted(one.n_train or 0, 'sample')}", []).append(one.name)
    text = " ".join(f"In {listed(own)} the primary is {fit}." for fit, own in names.items())
    others = {name: None for one in cohorts if one.final_model for name in one.genes if name != one.primary}
    return f"{text} The training set alone was used for {listed(others)}." if others else text


def _precision(one: ValidationRecord) -> Precision:
    """Format 2 stored only the interval."""
    return one.lead.precision or Precision.read(one.lead[one.kind.headline.key], one.n_samples)


def over_cohorts(cohorts: Sequence[ValidationRecord]) -> Pooled:
    metric = cohorts[0].kind.headline
    return pool(((one.lead[metric.key], _precision(one)) for one in cohorts), metric.bounds)


def over_sites(train: TrainRecord) -> Pooled:
    metric = train.kind.headline
    one = train.lead.sites_pooled[metric.key]
    left_out = len(train.lead.sites) - one.n_sites
    has_prior = train.provenance.audited and takes_prior(one.n_sites, metric.bounds)  # Not before format 3.
    figures = one.mean, one.prediction, one.tau, one.i_squared
    return Pooled(*figures, one.n_sites, left_out, scale_of(metric.bounds), has_prior)


def comparable(cohorts: Sequence[ValidationRecord]) -> list[ValidationRecord]:
    """Those that may be pooled: each set of samples once, under the first one's model and level of chance."""
    terms = [
        (
            one.primary,
            one.provenance.inputs.get("models"),
            one.final_model,
            one.kind.name,
            one.kind.headline.chance,
        )
        for one in cohorts
    ]
    first: dict[str, ValidationRecord] = {}
    for one, own in zip(cohorts, terms, strict=True):
        if own == terms[0]:
            first.setdefault(one.test_set, one)
    return list(first.values())


def sites(contents: Contents) -> Section | None:
    if not (train := contents.train) or not train.lead.sites:
        return None
    metric, metrics, unit = train.kind.headline, train.kind.leading, _unit(train)
    own = {train.labels.level(str(train.site), site): one for site, one in train.lead.sites.items()}
    rows: list[list[Cell]] = [
        [site, one.n_samples, *(Interval(one.estimates[m.key]) for m in metrics)] for site, one in own.items()
    ]
    pooled: list[list[Cell]] = [
        [name, Interval(summary.mean), Interval(summary.prediction), Number(summary.i_squared, ".0%")]
        for name, entry in train.classifiers.items()
        if (summary := entry.sites_pooled.get(metric.key))
    ]
    blocks: list[Block] = [
        f"Each level of {_site(train)} was left out in turn, and predicted by models that were selected, "
        f"tuned and fitted on the other {unit}s alone."
        + " Its genes were first centred on the training means, without its labels, so its calls and risks "
        "are not those of a model that is used as it is." * train.sites_centred,
    ]
    each: list[Block] = [
        Table(
            "sites",
            f"{train.primary} at each "
            f"{unit}{within_batches(train.batch, train.labels) * (train.batch != train.site)}, with 95% "
            "intervals.",
            (unit.capitalize(), "Samples", *(m.title for m in metrics)),
            rows,
        ),
        *_forest(
            "sites-forest",
            metric,
            {site: one.estimates[metric.key] for site, one in own.items()},
            over_sites(train),
            unit,
        ),
    ]
    blocks += [
        *(["They are patients, so none is shown alone."] if train.site in contents.private else each),
        Table(
            "sites-pooled",
            f"Every model’s {metric.noun} over the {unit}s.",
            (
                wording(train.kind).model.capitalize(),
                "Mean (95% CI)",
                f"At a new {unit} (95% range)",
                f"Variance between {unit}s",
            ),
            pooled,
            folded=True,
        ),
    ]
    return Section("sites", f"From {unit} to {unit}", blocks)


def elsewhere(contents: Contents) -> str:
    """For the summary: the other cohorts, and the sites."""
    sentences = []
    if cohorts := contents.validations:
        sentences += [which_fit(cohorts)] if contents.refit else []
        sentences += [carried_over(one, one.name) for one in cohorts]
        if aligned := [one.name for one in cohorts if one.align != "none"]:
            sentences.append(
                f"In {listed(aligned)} the genes were first aligned, so a patient’s score depends on the "
                "batch."
            )
    if (train := contents.train) and train.lead.sites:
        sentences.append(across_sites(train))
    return " ".join(sentences)


def across_sites(train: TrainRecord) -> str:
    """The primary model's headline metric over the sites."""
    return (
        f"Each {_site(train)} was left out in turn{_CENTRED * train.sites_centred}. "
        f"{spread(over_sites(train), train.kind.headline, _unit(train))}"
    )


def _site(train: TrainRecord) -> str:
    return train.labels.column(str(train.site))


def _unit(train: TrainRecord) -> str:
    return "cohort" if train.across_cohorts else "site"


def spread(pooled: Pooled, metric: Metric, unit: str) -> str:
    """The random-effects summary in words."""
    if pooled.n_pooled < 2:
        return f"Fewer than two {unit}s have an interval, so there is no summary."
    text = (
        f"Over {counted(pooled.n_pooled, unit)}, the mean {metric.noun} is {with_interval(pooled.summary)}."
    )
    if pooled.n_left_out:
        text += f" That leaves out {counted(pooled.n_left_out, unit)} without an interval."
    if not math.isnan(pooled.prediction.low):
        span = Interval(pooled.prediction).span
        text += f" At a new {unit} it should lie from {span} (95% prediction interval)."
    if pooled.n_pooled <= FEW:
        text += f" So few cannot show how far {unit}s differ, " + (
            "so moderate differences were assumed." if pooled.has_prior else "which widens the limits."
        )
    return text


def gene_overlap(record: ValidationRecord) -> str:
    """How many of the genes the cohort has."""
    own = record.genes[record.primary]
    return (
        f"{record.name} has {record.n_shared_genes:,} of the {record.n_training_genes:,} training genes, and "
        f"{own.n_genes - len(own.missing):,} of the {own.n_genes:,} that {record.primary} uses."
    )


def _verdict(one: ValidationRecord) -> str:
    headline = headline_of(one, one.is_held_out, f" of {one.name}")
    return " ".join(filter(None, [headline, cutoff_reached(one), risk_level(one)]))


def _forest(
    name: str, metric: Metric, estimates: Mapping[str, Estimate], pooled: Pooled, unit: str
) -> Iterator[Block]:
    yield spread(pooled, metric, unit)
    yield Picture(
        name,
        f"The primary model’s {metric.noun} in each {unit}, with 95% intervals and the random-effects "
        "summary.",
        partial(plot_forest, estimates, pooled, label=metric.title, chance=metric.chance, unit=unit),
    )


def _results_table(cohorts: Sequence[ValidationRecord]) -> Table:
    figures = [
        {metric.title: one.lead[metric.key] for metric in one.kind.leading}
        | dict(wording(one.kind).calibration(one.lead))
        | (
            {f"Clinical {one.kind.headline.noun}": one.clinical.test[one.kind.headline.key]}
            if one.clinical
            else {}
        )
        for one in cohorts
    ]
    titles = list({title: None for own in figures for title in own})
    rows: list[list[Cell]] = [
        [one.name, one.n_samples, *(Interval(own.get(title)) for title in titles)]
        for one, own in zip(cohorts, figures, strict=True)
    ]
    skill = wording(cohorts[0].kind).skill
    caption = f"The primary model’s {skill} and calibration in each cohort, with 95% intervals."
    if names := [one.name for one in cohorts if one.batch]:
        caption += f" In {listed(names)}, {skill} is within batches, and calibration over all samples."
    return Table("validation", caption, ("Cohort", "Samples", *titles), rows)


def _genes_table(cohorts: Sequence[ValidationRecord]) -> Table:
    rows: list[list[Cell]] = []
    for one in cohorts:
        own = one.genes[one.primary]
        shift = (own.shift.distance, own.shift.scale) if own.shift else (None, None)
        rows.append(
            [
                *(one.name, f"{one.n_shared_genes:,} of {one.n_training_genes:,}"),
                *(f"{own.n_genes - len(own.missing):,} of {own.n_genes:,}", Number(own.share_lost, ".0%")),
                *(Number(size, ".2f") for size in shift),
                "adapted" if own.adapted and not own.aligned else one.align,
            ]
        )
    header = ("Cohort", "Training genes", "Model’s genes", "Model lost", "Shift", "Spread", "Aligned")
    caption = (
        "The genes that each cohort has. Shift is how far the primary model’s typical gene lay from its "
        "training mean, and spread its standard deviation, both in training standard deviations and before "
        "any alignment."
    ) + " An adapted model is compared with its reference instead." * (
        any(one.genes[one.primary].adapted for one in cohorts)
    )
    return Table("validation-genes", caption, header, rows)


def prefix_of(one: ValidationRecord, contents: Contents) -> str:
    """How the names of this cohort's own tables and pictures begin."""
    return f"validation-{contents.validations.index(one) + 1}-"


def _renamed(prefix: str, block: Block) -> Block:
    return replace(block, name=prefix + block.name) if isinstance(block, Table | Picture) else block
