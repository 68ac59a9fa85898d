"""From a study's settings to the samples, transforms, models and gene sets that they name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from cohortsplit.data.cohort import Cohort
from cohortsplit.data.gene_matching import genes_among
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.evaluation.training import cap_parameters
from cohortsplit.models.catalogue import family, find_entry
from cohortsplit.models.pathways.gene_sets import GeneSetMatch, match_gene_sets
from cohortsplit.options.settings import Settings
from cohortsplit.outcomes.cutoffs import CutoffRule, parse_cutoff
from cohortsplit.outcomes.kind import OutcomeKind, Truth
from cohortsplit.outcomes.kinds import training_truth
from cohortsplit.preprocess.transformer import ExpressionTransformer
from cohortsplit.readers import read_gene_names, read_gene_sets
from cohortsplit.study.fitting.estimators import by_name, how_to_give
from cohortsplit.study.workspace import Workspace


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
        return replace(self, cohort=self.cohort.subset(ids))

    @property
    def truth(self) -> Truth:
        cohort = self.cohort
        return training_truth(cohort.X, cohort.y, cohort.groups, self.declared).within(cohort.batches)

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that every function of `evaluation` that fits named models takes."""
        return {
            "kind": self.truth.kind,
            "groups": self.cohort.groups,
            "batches": self.cohort.batches,
            "transformer": new_transformer(self.settings),
            "gene_sets": self.match and self.match.sets,
            "protocol": self.settings.protocol,
            "max_genes": self.settings.max_genes,
            "cutoff": cutoff_rule(self.settings),
            "own": self.own,
            "rng": self.settings.seed,
            "n_jobs": self.n_jobs,
        }

    @property
    def uncapped(self) -> list[str]:
        """The models that cannot keep to ``--max-genes``, if it is given."""
        return [
            name
            for name in (self.names if self.settings.max_genes else ())
            if not cap_parameters(
                self.own[name] if name in self.own else find_entry(name, self.declared).estimator()
            )
        ]


def read_training(work: Workspace, names: Sequence[str] = ()) -> Training:
    """The whole cohort with these models, or else those asked for, or else all that the inputs allow."""
    settings, (cohort, kind) = work.settings, work.modelled_cohort()
    models, (cohort, notes) = family(kind).models, _within_genes(work, cohort)
    own = own_estimators(work, kind, names)
    if asked := names or settings.classifier:
        entries = {name: find_entry(name, kind) for name in asked if name not in own}
        chosen = [name for name in models if name in entries]
    else:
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


def new_transformer(settings: Settings) -> ExpressionTransformer:
    """The declared transforms, unfitted. A model is made to be shared, so its reference is no one sample."""
    options = settings.pick(("floor", "median_center", "impute"))
    return ExpressionTransformer(settings.transform, reference="pooled", **options)


def matched_gene_sets(work: Workspace, cohort: Cohort, needed_for: str = "") -> GeneSetMatch:
    """The gene sets in terms of the matrix's features."""
    if (sets := work.read_file("gene_sets", read_gene_sets)) is None:
        raise InputError(
            f"Gene sets are needed for {needed_for}.\n"
            "Give a GMT file with --gene-sets, and --gene-map if the matrix holds probes."
        )
    return match_gene_sets(sets, list(cohort.X.columns), work.gene_map(cohort.X.columns))
