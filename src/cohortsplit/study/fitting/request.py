"""From a study's settings to the samples, transforms, models and gene sets that they name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from cohortsplit.data.cohort import Cohort
from cohortsplit.data.gene_matching import genes_among
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.evaluation.fitting import Part, Table, Work
from cohortsplit.evaluation.recipe import Recipe, cap_parameters
from cohortsplit.models.catalogue import DEFAULT_PRIMARY, family, find_entry
from cohortsplit.models.pathways.gene_sets import GeneSetMatch, match_gene_sets
from cohortsplit.options.settings import Settings
from cohortsplit.outcomes.cutoffs import CutoffRule, parse_cutoff
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import training_truth
from cohortsplit.outcomes.truth import Truth
from cohortsplit.preprocess.batch_offsets import large_levels
from cohortsplit.preprocess.registry import declared_steps
from cohortsplit.preprocess.transformer import Preprocessor
from cohortsplit.readers import read_gene_names, read_gene_sets
from cohortsplit.study.fitting.estimators import by_name, how_to_give
from cohortsplit.study.workspace import Workspace

BEST = "best"


@dataclass(frozen=True, eq=False)
class Training:
    """All that a stage needs to fit models, read once."""

    cohort: Cohort
    declared: OutcomeKind
    names: list[str]
    match: GeneSetMatch | None
    settings: Settings
    n_jobs: int
    notes: tuple[Notice, ...]
    own: Mapping[str, Any]

    def on(self, ids: Sequence[str]) -> "Training":
        return self if self.cohort.X.index.isin(ids).all() else replace(self, cohort=self.cohort.subset(ids))

    @cached_property
    def truth(self) -> Truth:
        cohort = self.cohort
        return training_truth(cohort.X, cohort.y, cohort.groups, self.declared).within(cohort.batches)

    @cached_property
    def recipe(self) -> Recipe:
        settings, sets = self.settings, self.match.sets if self.match else None
        transformer = new_transformer(settings, self.cohort)
        return Recipe(
            transformer, sets, settings.protocol, settings.max_genes, cutoff_rule(settings), self.own
        )

    def work(self) -> Work:
        """The samples and the unfitted models, as `evaluation` takes them."""
        cohort, kind = self.cohort, self.truth.kind
        return self.recipe.work(
            cohort.X, cohort.y, self.names, kind=kind, groups=cohort.groups, batches=cohort.batches
        )

    def work_on(self, ids: Sequence[str]) -> Work:
        """``on(ids).work()``, with no second copy of these samples in memory while the models are fitted."""
        work, X = self.on(ids).work(), self.cohort.X
        places = np.flatnonzero(X.index.isin(ids))
        return work if len(places) == len(X) else replace(work, X=Part(Table.of(X), places))

    @property
    def uncapped(self) -> list[str]:
        """The models that cannot keep to ``--max-genes``, if it is given."""
        names = self.names if self.settings.max_genes else []
        return [name for name in names if not cap_parameters(self.recipe.estimator(name, self.declared))]


def read_training(work: Workspace, names: Sequence[str] = ()) -> Training:
    """The whole cohort with these models, or else those asked for, or else all that the inputs allow."""
    settings, (cohort, kind) = work.settings, work.modelled_cohort()
    models, (cohort, notes) = family(kind).models, _within_genes(work, cohort)
    own = own_estimators(work, kind, names)
    if asked := names or settings.classifier:
        entries = {name: find_entry(name, kind) for name in asked if name not in own}
        chosen = [name for name in models if name in entries]
    else:
        models = {name: entry for name, entry in models.items() if entry.by_default}
        has_pathways = settings.gene_sets and not settings.max_genes
        chosen = [name for name in models if has_pathways or not models[name].needs_gene_sets]
        if (left_out := " and ".join(name for name in models if name not in chosen)) and settings.gene_sets:
            message = f"{left_out} were left out: they use whole pathways, and cannot keep to --max-genes."
            notes.append(Notice("max_genes_ignored", message))
        elif left_out:
            notes.append(
                Notice("no_gene_sets", f"{left_out} were left out: they need gene sets (--gene-sets).")
            )
    needing = " and ".join(name for name in chosen if models[name].needs_gene_sets)
    match = matched_gene_sets(work, cohort, needing) if needing else None
    notes += match.notes if match else ()
    return Training(cohort, kind, [*chosen, *own], match, settings, work.n_jobs, tuple(notes), own)


def fixed_primary(settings: Settings, kind: OutcomeKind) -> str | None:
    """The primary model, unless it is to be the best in cross-validation.

    That is so under ``--primary best``, and where ``--classifier`` leaves out the default.
    """
    if named := (settings.primary or "").strip().lower():
        return None if named == BEST and BEST not in by_name(settings.estimator) else named
    return DEFAULT_PRIMARY if DEFAULT_PRIMARY in (settings.classifier or family(kind).models) else None


def own_estimators(work: Workspace, kind: OutcomeKind, among: Sequence[str] = ()) -> dict[str, Any]:
    """The user's estimators that the study names, all of which this call must have been given."""
    named = {
        name: text for name, text in by_name(work.settings.estimator).items() if name in (among or [name])
    }
    for name, source in named.items():
        if name not in work.estimators:
            raise InputError(
                f"The study names the estimator '{name}', but code is run only if the command itself names "
                f"it.\nIf you trust it, {how_to_give(name, source)}. To do without it, give --estimator ''."
            )
        estimator, needed = work.estimators[name], family(kind).needs
        if not (hasattr(estimator, needed) or getattr(estimator, "final_estimator", 0) is None):
            raise InputError(
                f"The estimator '{name}' has no {needed}, which a study of {kind.title} needs.\nGive one "
                "that has. CalibratedClassifierCV gives probabilities to any classifier."
            )
    return {name: work.estimators[name] for name in named}


def cutoff_rule(settings: Settings) -> CutoffRule | None:
    return None if settings.cutoff is None else parse_cutoff(settings.cutoff)


def _within_genes(work: Workspace, cohort: Cohort) -> tuple[Cohort, list[Notice]]:
    """The cohort with only the genes of ``--genes-in``, of whose files nothing but gene names is used."""
    genes = cohort.X.columns
    gene_map = work.gene_map(genes) if work.settings.genes_in else None
    likely = {*genes, *(name for probe, names in (gene_map or {}).items() for name in (probe, *names))}
    for path in work.settings.genes_in:
        others = work.read(partial(read_gene_names, path, feature_ids=likely), "genes_in")
        if len(genes := genes_among(genes, others, gene_map)) < 2:
            raise InputError(
                f"{path} shares {counted(len(genes), 'gene')} with the matrix. It has "
                f"{name_some(others, 3)}, and the matrix {name_some(cohort.X.columns, 3)}.\nIf one side "
                "holds probes, give --gene-map."
            )
    if not work.settings.genes_in:
        return cohort, []
    message = f"--genes-in kept {len(genes):,} of the {counted(cohort.X.shape[1], 'gene')}."
    return replace(cohort, X=cohort.X[genes]), [Notice("genes_restricted", message)]


def new_transformer(settings: Settings, cohort: Cohort) -> Preprocessor:
    """The declared steps, unfitted. Of the sheet they are given only the columns that they name."""
    is_needed = cohort.batch and large_levels(cohort.samples[cohort.batch], cohort.groups)
    steps = declared_steps(vars(settings) | {"batch_columns": is_needed and (cohort.batch, cohort.group)})
    columns = [column for step in steps for column in step.columns]
    return Preprocessor(
        steps, cohort.samples.filter(columns) if columns else None, cohort.kind if is_needed else None
    )


def matched_gene_sets(work: Workspace, cohort: Cohort, needed_for: str = "") -> GeneSetMatch:
    """The gene sets in terms of the matrix's features."""
    if (sets := work.read_file("gene_sets", read_gene_sets)) is None:
        raise InputError(
            f"Gene sets are needed for {needed_for}.\n"
            "Give a GMT file with --gene-sets, and --gene-map if the matrix holds probes."
        )
    return match_gene_sets(sets, list(cohort.X.columns), work.gene_map(cohort.X.columns))
