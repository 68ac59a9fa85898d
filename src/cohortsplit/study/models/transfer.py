"""Carry a model's genes over to another cohort: fill in those that it lacks, and align the rest."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats
from cohortsplit.checks.shift import GeneSummary
from cohortsplit.errors import Notice, counted, name_some, naming
from cohortsplit.records.scoring import Transfer
from cohortsplit.study.models.scale import Mismatch


def share_lost(estimator: Any, genes: list[str], absent: Flags, summary: GeneSummary) -> float:
    """The absent genes' share of a linear model's weight per standard deviation, or else of the genes."""
    weight: Floats = np.ones(len(genes))
    if hasattr(estimator, "signature"):
        weight = estimator.signature().loc[genes].abs().sum(axis=1).to_numpy() * summary.sd
    return float(weight[absent].sum() / weight.sum()) if weight.sum() else 0.0


def transfer_notices(transfer: Mapping[str, Transfer], lead: str) -> tuple[list[Notice], list[Notice]]:
    """The notes and the warnings."""
    notes, warnings = [], []
    if lost := {name: one for name, one in transfer.items() if one.missing}:
        shares = (
            f"{name} lost {len(one.missing):,} of {counted(one.n_genes, 'gene')}, {one.share_lost:.0%} of "
            "the model"
            for name, one in lost.items()
        )
        genes = dict.fromkeys(gene for one in lost.values() for gene in one.missing)
        message = (
            f"The data lack {name_some(genes)}, so the training mean stood in: {'; '.join(shares)}. "
            "To avoid that, train with --genes-in."
        )
        warnings.append(Notice("genes_missing", message))
    if transfer[lead].aligned:
        message = (
            "Each gene's mean and sd in this batch were moved onto the training set's. No label was read, "
            "but a patient's score now depends on the batch, which should have a like mix of patients."
        )
        notes.append(Notice("genes_aligned", message))
    return notes, warnings


def mismatch_notices(found: Mismatch, ids: pd.Index, consequence: str) -> Iterator[Notice]:
    """What is wrong with the batch as a whole, and with single samples of it."""
    if found.other_scale:
        yield Notice(
            "other_scale",
            "The expression is on another scale than the training data: its genes typically lie "
            f"{found.distance:,.1f} standard deviations from the training mean, at {found.size:,.2f} times "
            f"the magnitude. {consequence} Give the data in the training matrix's units, logarithm and "
            "normalisation, or for another platform use --align genes.",
        )
    elif found.shifted:
        yield Notice(
            "cohort_shifted",
            f"The whole cohort is shifted: its genes' {'means' if found.moved else 'spreads'} differ from "
            "the training set's by more than another mix of patients explains. The ranking of its samples "
            f"may survive that. {consequence} Normalise the data as the training set was, or use --align "
            "genes.",
        )
    if found.odd.any():
        yield Notice(
            "other_scale",
            f"The expression of {found.odd.sum():,} of {counted(len(ids), 'sample')} is on another scale "
            f"than the training data and the other samples. {consequence}{naming(ids[found.odd])}",
        )
