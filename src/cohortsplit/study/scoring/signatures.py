"""The signatures that ``--signature`` names, applied to samples. None of their labels is read here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.checks.audit import audit
from cohortsplit.checks.values import wrong_scale
from cohortsplit.data.cohort import Cohort
from cohortsplit.data.gene_matching import GeneMap, under_training_names
from cohortsplit.data.signature import Signature
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.evaluation.calibrated_score import calibrated
from cohortsplit.models.catalogue import family
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.outcomes.target import Predicted
from cohortsplit.preprocess.align import aligned_to
from cohortsplit.readers.signature import read_signature
from cohortsplit.study.fitting.estimators import COMBINED, by_name
from cohortsplit.study.fitting.request import cutoff_rule, new_transformer
from cohortsplit.study.predicting.applying import Applied
from cohortsplit.study.sides import checked_sides
from cohortsplit.study.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Published:
    """A signature's sum over the genes that were ``found``, and its predictions if it was calibrated."""

    signature: Signature
    found: pd.Index
    score: Floats
    predicted: Predicted | None = None
    is_reversed: bool = False

    def take(self, rows: Ints) -> "Published":
        return replace(self, score=self.score[rows], predicted=self.predicted and self.predicted.take(rows))


def read_signatures(work: Workspace, kind: OutcomeKind, features: Sequence[str]) -> dict[str, Signature]:
    """By name, in the order in which they were given."""
    if named := work.settings.signature:
        kind.require_one_score("--signature")
    taken = {COMBINED, *family(kind).models, *by_name(work.settings.estimator)}
    if clash := [name for name, _ in named if name.casefold() in taken]:
        raise InputError(f"A signature cannot be called '{clash[0]}', as a model is.\nGive it another name.")
    return {
        name: work.read(partial(read_signature, path, features=features), "signature") for name, path in named
    }


def check_signatures(work: Workspace) -> dict[str, Signature]:
    """Those of a study, each of which must have a gene in its matrix."""
    if not work.settings.signature:
        return {}
    cohort, kind = work.modelled_cohort()
    features = cohort.X.columns
    signatures, gene_map = read_signatures(work, kind, list(features)), work.gene_map(features)
    for name, signature in signatures.items():
        if _own_genes(cohort.X.iloc[:1], signature, gene_map).columns.empty:
            raise InputError(
                f"The matrix has no gene of the signature {name}, which has "
                f"{name_some(signature.weights.index, 3)}. The matrix has {name_some(features, 3)}.\n"
                "If one side holds probes, give --gene-map."
            )
    return signatures


def unfit_scale(work: Workspace, cohort: Cohort) -> list[Notice]:
    """A saved model brings its own transforms, but a signature gets only those that the study states."""
    return list(audit(work.case(cohort), (wrong_scale,)).dangers) if work.settings.signature else []


def apply_signatures(
    work: Workspace,
    signatures: dict[str, Signature],
    kind: OutcomeKind,
    training: Cohort | None,
    new: Cohort,
    align: str = "none",
) -> tuple[dict[str, Published], list[Notice]]:
    """Each signature on the ``new`` samples, after the study's steps, and the warnings.

    The steps and the calibration are fitted on the genes that both cohorts have. Without ``training``
    samples the steps are fitted on the new ones, and there is no calibration.
    """
    if not signatures:
        return {}, []
    known, values = _prepared(work, training, new)
    gene_map, applied = work.gene_map(values.columns), {}
    warnings: list[Notice] = []
    for name, signature in signatures.items():
        own = _own_genes(values, signature, gene_map)
        warnings += _genes_absent(name, signature, own.columns)
        if own.columns.empty:
            continue
        if training is None:
            applied[name] = Published(signature, own.columns, signature.score(own))
            continue
        learned = _own_genes(known, signature, gene_map)
        own = aligned_to(learned, own) if align == "genes" else own
        truth, score = truth_of(training.samples, training.y, training.groups, kind), signature.score(own)
        predicted, is_reversed = calibrated(
            signature.score(learned), truth, score, cutoff_rule(work.settings), work.settings.seed
        )
        applied[name] = Published(signature, own.columns, score, predicted, is_reversed)
        warnings += [_reversed(name)] * is_reversed
    return applied, warnings


def in_another_cohort(
    work: Workspace, study: Workspace, kind: OutcomeKind, training: Cohort | None, new: Cohort
) -> tuple[dict[str, Published], list[Notice]]:
    """`apply_signatures` for a validation. Beside another folder's models, they get no training samples."""
    if not work.settings.signature:
        return {}, []
    training = None if work.settings.models else training
    X = new.X if work.settings.impute else new.X.dropna(axis=1)
    if training is not None:
        X = under_training_names(X, training.X.columns, work.gene_map(X.columns))[0]
        work = work.changed(gene_map=work.settings.gene_map or study.settings.gene_map)
    signatures = read_signatures(work, kind, list(X.columns))
    return apply_signatures(work, signatures, kind, training, replace(new, X=X), work.settings.align)


def with_signatures(applied: Applied, published: dict[str, Published]) -> Applied:
    """The models' predictions and the signatures', which are withheld where the primary's are."""
    lead = next((model for model in applied.models if model.primary), applied.models[0])
    own = {name: one.predicted for name, one in published.items() if one.predicted}
    scores = {name: published[name].score for name in own}
    return replace(
        applied,
        predicted=applied.predicted | own,
        ranking=applied.ranking | scores,
        cutoffs=applied.cutoffs | dict.fromkeys(own),
        withheld=applied.withheld | dict.fromkeys(own, applied.withheld[lead.name]),
    )


def with_rivals_rows(applied: Applied, work: Workspace) -> Applied:
    """`with_signatures`, for the study's own test set."""
    if not (signatures := check_signatures(work)):
        return applied
    cohort = work.cohort()
    sides = checked_sides(work, cohort)
    assert sides
    training, test = cohort.subset(sides.train), cohort.subset(applied.ids)
    published = apply_signatures(
        work, signatures, applied.models[0].kind, training, test, work.settings.align
    )[0]
    rows = test.X.index.get_indexer(applied.ids)
    return with_signatures(applied, {name: one.take(rows) for name, one in published.items()})


def _prepared(work: Workspace, training: Cohort | None, new: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The values of the samples that the steps were fitted on, and those of the new ones."""
    if training is None:
        values = new_transformer(work.settings, replace(new, batch=None)).fit_transform(new.X)
        return values, values
    shared = training.X.columns[training.X.columns.isin(new.X.columns)]
    steps = new_transformer(work.settings, training)
    known = steps.fit_transform(training.X[shared], training.y)
    return known, steps.transform_genes(new.X[shared], np.arange(len(shared)), new.samples)


def _own_genes(X: pd.DataFrame, signature: Signature, gene_map: GeneMap | None) -> pd.DataFrame:
    genes = signature.weights.index
    X = under_training_names(X, genes, gene_map)[0]
    return X[genes[genes.isin(X.columns)]]


def _genes_absent(name: str, signature: Signature, found: pd.Index) -> Iterator[Notice]:
    if len(missing := signature.weights.index.drop(found)):
        fate = "It was scored without them, which may understate it" if len(found) else "It was not scored"
        yield Notice(
            "signature_incomplete",
            f"The data lack {len(missing):,} of the {counted(len(signature.weights), 'gene')} of the "
            f"signature {name}: {name_some(missing)}. {fate}. If they go by other names, rename them in its "
            "file.",
        )


def _reversed(name: str) -> Notice:
    return Notice(
        "signature_reversed",
        f"In the training samples a higher score of {name} goes with less of the outcome. It was not turned "
        "round, so it predicts nearly the same for everyone. If its authors score the other way, reverse the "
        "signs in its file.",
    )
