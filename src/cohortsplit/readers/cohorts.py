"""Join several cohorts, each read by itself, into one on the genes that they share."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.checks.survey import survey
from cohortsplit.data.cohort import COHORT, Cohort, natural_key
from cohortsplit.data.gene_matching import GeneMap, under_training_names
from cohortsplit.errors import InputError, Notice, counted, name_some, naming
from cohortsplit.options.values import Source
from cohortsplit.outcomes.declaration import Declaration
from cohortsplit.outcomes.survival.units import MOST_RATIO
from cohortsplit.readers.join import read_cohort
from cohortsplit.readers.outcome import check_declaration, outcome_fields, read_outcome
from cohortsplit.readers.sheet.column_types import Typist, frame_as_text
from cohortsplit.readers.sheet.records import find_column
from cohortsplit.readers.text.cells import fold


def read_cohorts(
    sources: Sequence[Source],
    gene_map: Callable[[pd.Index], GeneMap | None],
    *,
    may_log: bool = True,
    group: str | None = None,
    **options: Any,
) -> Cohort:
    """``options`` are those of `read_cohort`. The outcome is read once, so a cohort may lack a class."""
    declared = {field.name: options.pop(field.name) for field in fields(Declaration)}
    declaration = Declaration(**{name: None if one is False else one for name, one in declared.items()})
    check_declaration(declaration)
    parts = {source.name: _read(source, declaration.outcome, options) for source in sources}
    parts = _with_own_ids(_on_shared_genes(_on_log_scale(parts, may_log), gene_map))
    first = next(iter(parts.values()))
    outcome, text = first.outcome, _joined_sheets(parts)
    if group := (find_column(text, group, option="--group") if group else first.group):
        text[group] = text[group].mask(text[group] == "", text.index.to_series())
    typist = Typist("the cohorts' sheets", ",", "point")
    text, found = read_outcome(text, outcome, declaration, typist)
    frame = typist.convert(text, as_levels=(outcome, group, COHORT)).assign(**found.columns)
    frame[COHORT] = text[COHORT]  # Names such as NA are not gaps.
    if emptied := [name for name in parts if name not in set(frame[COHORT])]:
        raise InputError(
            f"No sample of the cohort {name_some(emptied)} is left once the outcome is read.\nGive its sheet "
            "the columns and levels that the others have, or leave it out."
        )
    cohort = Cohort(
        X=pd.concat([part.X for part in parts.values()]).loc[frame.index],
        samples=frame,
        outcome=outcome,
        group=group,
        id_column=first.id_column,
        batch=COHORT,
        cohorts=tuple(parts),
        column_labels=first.column_labels,
        notes=(*(one for part in parts.values() for one in part.notes), *found.notes),
        **outcome_fields(found, {key: why for part in parts.values() for key, why in part.excluded.items()}),
    )
    own = [one for part in parts.values() for one in part.warnings]
    between = (*_shared_patients(cohort), *_unlike_times(cohort), *_unlike_outcomes(cohort))
    return replace(cohort, warnings=(*own, *found.warnings, *between))


def _read(source: Source, outcome: str | None, options: Mapping[str, Any]) -> Cohort:
    try:
        part = read_cohort(source.sheet, source.matrix, outcome=outcome, **options)
    except InputError as error:
        raise InputError(f"In the cohort {source.name}: {error}") from None

    def named(notices: Sequence[Notice]) -> tuple[Notice, ...]:
        return tuple(replace(one, message=f"In {source.name}: {one.message}") for one in notices)

    return replace(part, notes=named(part.notes), warnings=named(part.warnings))


def _on_log_scale(parts: dict[str, Cohort], may_log: bool) -> dict[str, Cohort]:
    """Log raw cohorts if others are logged, each sample by itself. If all are raw, --transform says how."""
    surveys = {name: survey(part.X) for name, part in parts.items()}
    raw, parts = [name for name, found in surveys.items() if found.looks_unlogged], dict(parts)
    for name in raw if len(raw) < len(parts) else ():
        X, how = parts[name].X.clip(lower=0), "log2(value + 1)"
        if surveys[name].looks_like_counts:
            X, how = X.div(X.sum(axis=1).clip(lower=1) / 1e6, axis=0), "log2(counts per million + 1)"
        elif np.nanmin(surveys[name].low) < 0:
            how += ", with negative values taken as 0"
        done = f"They were replaced by {how}, as new samples of that kind must be." if may_log else ""
        message = f"The values of {name} look unlogged, and those of other cohorts do not. {done}".strip()
        notice = Notice("cohort_logged", message, "mend")
        parts[name] = replace(
            parts[name],
            X=np.log2(X + 1) if may_log else parts[name].X,
            warnings=(*parts[name].warnings, notice),
        )
    return parts


def _on_shared_genes(
    parts: dict[str, Cohort], gene_map: Callable[[pd.Index], GeneMap | None]
) -> dict[str, Cohort]:
    """Genes are spelled as in the first cohort, or as the map has them."""
    matrices = {name: _by_symbol(part.X, gene_map(part.X.columns) or {}) for name, part in parts.items()}
    totals, genes = {name: X.shape[1] for name, X in matrices.items()}, next(iter(matrices.values())).columns
    for name, X in matrices.items():
        matrices[name] = under_training_names(X, genes, None)[0]
        before, genes = genes, genes[genes.isin(matrices[name].columns)]
        if len(genes) < 2:
            raise InputError(
                f"The cohort {name} shares {counted(len(genes), 'gene')} with those before it. It has "
                f"{name_some(X.columns, 3)}, and they {name_some(before, 3)}.\nIf a cohort holds probes, "
                "give --gene-map: one table from the probes of every platform to gene symbols."
            )
    genes = pd.Index(sorted(genes, key=natural_key))
    lost = [f"{n - len(genes):,} of the {n:,} in {name}" for name, n in totals.items() if n > len(genes)]
    mapped = [name for name, part in parts.items() if not part.X.columns.isin(matrices[name].columns).all()]
    message = (
        f"The cohorts {name_some(parts, 20)} were joined on the {counted(len(genes), 'gene')} that all have."
        + f" That leaves out {name_some(lost, 20)}." * bool(lost)
        + f" In {name_some(mapped, 20)}, a gene is the mean of its probes in the gene map." * bool(mapped)
    )
    joined = {name: replace(part, X=matrices[name][genes]) for name, part in parts.items()}
    name, first = next(iter(joined.items()))
    return joined | {name: replace(first, notes=(Notice("cohorts_joined", message), *first.notes))}


def _by_symbol(X: pd.DataFrame, gene_map: GeneMap) -> pd.DataFrame:
    """Each gene as the mean of its probes. A feature that the map lacks keeps its name."""
    if not X.columns.isin(list(gene_map)).any():
        return X
    probes = defaultdict(list)
    for place, name in enumerate(X.columns):
        for symbol in gene_map.get(name, (name,)):
            probes[symbol].append(place)
    values, seen = X.fillna(0).to_numpy(), X.notna().to_numpy()
    with np.errstate(invalid="ignore"):
        means = [values[:, places].sum(axis=1) / seen[:, places].sum(axis=1) for places in probes.values()]
    return pd.DataFrame(np.column_stack(means), X.index, list(probes))


def _with_own_ids(parts: dict[str, Cohort]) -> dict[str, Cohort]:
    """An id that several cohorts use becomes NAME:ID in each."""
    counts = Counter(key for part in parts.values() for key in (*part.samples.index, *part.excluded))
    if not (shared := sorted((key for key, count in counts.items() if count > 1), key=natural_key)):
        return parts
    message = (
        f"Several cohorts use the same {counted(len(shared), 'sample id')}, so those now start with the "
        "cohort's name and a colon. They count as different patients, unless their profiles are nearly the "
        "same or a patient column (--group) joins them."
    )
    notice = Notice("ids_in_several_cohorts", message + naming(shared))
    renamed: dict[str, Cohort] = {}
    for name, part in parts.items():
        new = {key: f"{name}:{key}" for key in shared}
        renamed[name] = replace(
            part,
            X=part.X.rename(index=new),
            samples=part.samples.rename(index=new),
            excluded={new.get(key, key): why for key, why in part.excluded.items()},
            warnings=part.warnings if renamed else (*part.warnings, notice),
        )
    return _with_own_ids(renamed)


def _joined_sheets(parts: Mapping[str, Cohort]) -> pd.DataFrame:
    """As text, sorted by id. Columns match whatever their case, and are empty where a sheet lacks them."""
    first, sheets = next(iter(parts.values())), []
    spellings = {COHORT: f"{COHORT} (in the sheet)"}
    if fold(first.outcome or "") == COHORT:
        raise InputError(
            f"--cohort adds a column '{COHORT}', which is the outcome's name.\nRename the outcome."
        )
    for name, part in parts.items():
        text = frame_as_text(part.samples).set_axis(part.samples.index)
        text = text.rename(columns={part.outcome: first.outcome, part.group: first.group})
        if text.columns.map(fold).is_unique:
            text = text.rename(columns=lambda column: spellings.setdefault(fold(column), column))
        sheets.append(text.assign(**{COHORT: name}))
    joined = pd.concat(sheets).fillna("").astype(object).rename_axis(first.samples.index.name)
    return joined.loc[sorted(joined.index, key=natural_key)]


def _shared_patients(cohort: Cohort) -> Iterator[Notice]:
    if cohort.groups is None:
        return
    n_cohorts = cohort.samples[COHORT].groupby(cohort.groups).nunique()
    if len(shared := n_cohorts.index[n_cohorts > 1]):
        message = (
            f"Several cohorts have the same {counted(len(shared), 'value')} of '{cohort.group}', and each "
            "counts as one patient. If they are different people, give them different codes."
        )
        yield Notice("ids_in_several_cohorts", message + naming(shared, "Patients"))


def _unlike_times(cohort: Cohort) -> Iterator[Notice]:
    """One column has one unit, or else risks by a horizon are wrong."""
    if not isinstance(cohort.y, pd.DataFrame) or "time" not in cohort.y:
        return
    usual = cohort.y["time"].groupby(cohort.samples[COHORT]).quantile(0.9)
    if usual.max() > MOST_RATIO * usual.min():
        message = (
            f"Follow-up is over {MOST_RATIO} times longer in {usual.idxmax()} than in {usual.idxmin()}, so "
            "their times look to be in different units. Give every sheet's times in one unit."
        )
        yield Notice("unlike_time_units", message, "stop")


def _unlike_outcomes(cohort: Cohort) -> Iterator[Notice]:
    """Each cohort's outcome is held against the largest one's, as another cohort's is against training's."""
    if cohort.kind is None or cohort.y is None:
        return
    ids = cohort.samples.index.groupby(cohort.samples[COHORT])
    largest = max(ids, key=lambda name: len(ids[name]))
    target = cohort.kind.target(cohort.y, len(cohort.y), None)
    kind = cohort.kind.with_baseline(target.take(cohort.y.index.get_indexer(ids[largest])))
    for name in ids:
        for notice in kind.unlike_training(cohort.subset(ids[name])):
            yield replace(
                notice, message=f"In {name}: {notice.message.replace('in training', f'in {largest}')}"
            )
