"""The genes and pathways that the classifiers use."""

from collections.abc import Iterator
from functools import partial

from cohortsplit.errors import counted
from cohortsplit.models.catalogue import family
from cohortsplit.plots.performance import STABLE, plot_selection_frequency
from cohortsplit.records.training import GeneSetCounts, TrainedModel, TrainRecord
from cohortsplit.report.blocks import UNDEFINED, Block, Cell, Number, Picture, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.figures import plot_panel_sizes
from cohortsplit.report.outcomes import wording


def genes(contents: Contents) -> Section | None:
    if not (train := contents.train):
        return None
    entries = {
        name: entry for name, entry in train.classifiers.items() if entry.selected_features or not entry.own
    }
    if not entries:
        return None
    primary = train.primary if train.primary in entries else next(iter(entries))
    rows: list[list[Cell]] = [
        [
            name,
            _unit(name, train) if _selects(name, train) else "nothing",
            len(entry.selected_features),
            Number(entry.cv.median_n_selected, ",g"),
            _tuning(entry),
        ]
        for name, entry in entries.items()
    ]
    blocks: list[Block] = [
        "Correlated genes stand in for each other, so a panel is one of many that would predict as well. "
        "A gene or pathway that most folds choose is the firmer finding."
        + (f" {matched(train.gene_sets)}" if train.gene_sets else ""),
        Table(
            "panels",
            "What each trained model uses, and the median number that a cross-validation fold chose.",
            (wording(train.kind).model.capitalize(), "Selects", "Trained model", "Median fold", "Also tuned"),
            rows,
            lead=list(entries).index(primary),
        ),
        *_selection([primary, *entries], train),
        *wording(train.kind, train.labels).gene_blocks(train),
        *_panel_sizes(train),
        *(_features_table(name, train) for name in entries),
    ]
    return Section("genes", "Genes and pathways" if train.gene_sets else "Genes", blocks)


def matched(counts: GeneSetCounts) -> str:
    """How much of the gene sets the matrix holds."""
    return (
        f"{counts.n_sets_matched:,} of {counts.n_sets:,} gene sets and {counts.n_genes_matched:,} "
        f"of their {counts.n_genes:,} genes matched the matrix."
    )


def _selects(name: str, train: TrainRecord) -> bool:
    entry = family(train.kind).models.get(name)
    return entry is None or entry.selects or bool(train.provenance.settings.get("max_genes"))


def _singles_out(name: str, train: TrainRecord) -> bool:
    """A model that keeps every gene, or a thousand, has many in every fold, which says nothing of any."""
    entry = family(train.kind).models.get(name)
    is_broad = entry and entry.is_broad and not train.provenance.settings.get("max_genes")
    return _selects(name, train) and not is_broad


def _selection(names: list[str], train: TrainRecord) -> Iterator[Block]:
    """Of the first of these models that singles genes out."""
    if name := next((name for name in names if _singles_out(name, train)), None):
        yield Picture(
            "selection-frequency",
            f"The {_unit(name, train)} that {name} chose most often in cross-validation. Blue ones are "
            f"stable: at least {STABLE:.0%} of the folds chose them.",
            partial(plot_selection_frequency, train.classifiers[name].cv.selection_frequency),
        )


def _panel_sizes(train: TrainRecord) -> Iterator[Block]:
    if not (sizes := train.panel_sizes):
        return
    metric, cap = train.kind.headline, train.provenance.settings["max_genes"]
    figures = {size.max_genes: size.headline.estimate for size in sizes}
    yield Picture(
        "panel-size",
        f"The cross-validated {metric.noun} of {train.primary} by the cap on its panel, from one repeat of "
        f"the folds: {figures[cap]:.2f} with at most {counted(cap, 'gene')}, and {figures[None]:.2f} with no "
        "cap.",
        partial(plot_panel_sizes, sizes, metric, chosen=cap),
    )


def _unit(name: str, train: TrainRecord) -> str:
    entry = family(train.kind).models.get(name)
    return "pathways" if entry and entry.needs_gene_sets else "genes"


def _tuning(entry: TrainedModel) -> str:
    """The tuned values, without the counts that the other columns give."""
    tuned = {
        name: value
        for name, value in entry.tuning.items()
        if not name.startswith("n_") and type(value) in (int, float)
    }
    return (
        ", ".join(f"{name.replace('_', ' ')} {Number(value, '.3g')}" for name, value in tuned.items())
        or UNDEFINED
    )


def _features_table(name: str, train: TrainRecord) -> Table:
    entry, unit = train.classifiers[name], _unit(name, train)
    frequency, selected = entry.cv.selection_frequency, entry.selected_features
    rank = {feature: i for i, feature in enumerate(selected, start=1)}
    words = wording(train.kind, train.labels)
    directions = (
        dict(zip(selected, map(words.direction, entry.directions), strict=True)) if entry.directions else {}
    )
    rows: list[list[Cell]] = [
        [
            *(feature, Number(rank.get(feature), ",d"), Number(frequency.get(feature, 0.0), ".0%")),
            "stable" if frequency.get(feature, 0.0) >= STABLE and _singles_out(name, train) else UNDEFINED,
            *([directions.get(feature, UNDEFINED)] if directions else []),
        ]
        for feature in {**rank, **frequency}
    ]
    header = [
        unit.capitalize().removesuffix("s"),
        "Rank in the trained model",
        "Folds that chose it",
        "Stable",
    ]
    caption = f"The {unit} of {name}."
    if directions:
        header, caption = [*header, "Direction"], f"{caption} {words.reading_directions}"
    if "rules" in entry.tuning:  # Its genes come as A and B of each rule in turn.
        pairs = list(zip(selected[::2], selected[1::2], strict=True))
        rules = {gene: f"{a} above {b}" for a, b in pairs for gene in (a, b)}
        header, rows = [*header, "Rule"], [[*row, rules.get(str(row[0]), UNDEFINED)] for row in rows]
    return Table(f"features-{name}", caption, header, rows, folded=True, most_rows=25)
