"""The matrix's values: their scale, their gaps, and genes that never vary."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cohortsplit.arrays import Ints
from cohortsplit.checks.association import Outcome
from cohortsplit.checks.danger import Case, Stated
from cohortsplit.checks.survey import LARGEST_LOG, Survey
from cohortsplit.errors import Notice, counted, name_some, naming

UNLOGGED_BY = 10  # A sample is plainly unlogged once it reaches this many times the largest logarithm.


def wrong_scale(case: Case) -> Iterator[Notice]:
    """On a raw scale a model learns each sample's overall level, which may go with the outcome."""
    matrix, stated = case.matrix, case.stated
    if matrix is None or np.isnan(matrix.typical).any():
        return
    counts, floor = matrix.looks_like_counts and np.nanmin(matrix.low) == 0, stated.floor or 0
    if stated.transform == "rank" and stated.floor is None:
        return  # Ranks are the same on any scale, even one that differs by sample.
    if not matrix.whole and len(raw := _unlogged_among_logged(matrix)):
        yield Notice(
            "mixed_scales",
            f"The values of {counted(len(raw), 'sample')} look unlogged, and those of others look like "
            f"logarithms. Put all samples on one scale in the matrix.{naming(raw, 'Unlogged')}",
            "stop",
        )
    elif stated.transform == "none" and matrix.looks_unlogged:
        positive = max(np.nanmin(matrix.low), floor) > 0
        option = "logcpm" if counts else "log2" if positive else "log2 with a positive --floor"
        yield Notice(
            "looks_unlogged",
            f"The values look like raw {'counts' if counts else 'intensities or abundances'}, so a model may "
            f"learn each sample's overall level and not its biology. Give --transform {option}, or "
            "--transform none to use them as they are.",
            "stop",
        )
    elif stated.transform == "log2" and counts and not stated.removes_level and _depth_matters(case):
        yield Notice(
            "looks_like_counts",
            f"The values look like raw counts, and sequencing depth goes with '{case.cohort.outcome}'. "
            "--transform log2 leaves depth in, for a model to learn. Give --transform logcpm.",
            "stop",
        )


def _unlogged_among_logged(matrix: Survey) -> pd.Index:
    highest = matrix.panel.max(axis=1)
    logged = highest.between(0, LARGEST_LOG, inclusive="right")
    return highest.index[(highest > UNLOGGED_BY * LARGEST_LOG) & logged.any() & _is_parted(highest)]


def _is_parted(highest: pd.Series) -> bool:
    """Raw samples of unequal depth fill the range between the two scales."""
    return not highest.between(LARGEST_LOG, 3 * LARGEST_LOG, inclusive="right").any()


def _depth_matters(case: Case) -> bool:
    outcome, depth = Outcome.of(case.cohort), case.cohort.X.sum(axis=1)
    return outcome is not None and outcome.association((depth > depth.median()).to_numpy()).is_clear


def transform_warning(matrix: Survey, stated: Stated) -> Iterator[Notice]:
    """Warn when the declared transform would refuse the values, or only weaken the model."""
    if stated.transform in ("none", "rank") or np.isnan(matrix.typical).any():
        return
    low = np.nanmin(matrix.low)
    lowest = low if stated.floor is None else max(low, stated.floor)
    if matrix.looks_logged:
        yield Notice(
            "looks_logged",
            f"The values look like logarithms already, so --transform {stated.transform} would take the "
            "logarithm twice. If they are, use --transform none.",
        )
    elif stated.transform == "logcpm" and lowest < 0:
        yield Notice(
            "not_counts",
            "Some values are negative, but --transform logcpm needs counts. For array intensities use "
            "--transform log2 with a positive --floor.",
        )
    elif stated.transform == "log2" and lowest <= 0:
        genes = matrix.genes[matrix.low <= 0]
        step = "use --transform logcpm" if matrix.looks_like_counts else "give a positive --floor"
        yield Notice(
            "needs_floor",
            f"--transform log2 needs positive values, but there are some of 0 or less in "
            f"{counted(len(genes), 'gene')}: {name_some(genes)}. To go on, {step}.",
        )


def gaps(matrix: Survey, stated: Stated) -> Iterator[Notice]:
    """Say how many values are missing, and where most are."""
    if n_gaps := int(matrix.gaps_by_gene.sum()):
        genes, samples = (
            _worst(matrix.genes, matrix.gaps_by_gene),
            _worst(matrix.samples, matrix.gaps_by_sample),
        )
        step = (
            "--impute fills each with its gene's training median."
            if stated.impute
            else "Classifiers refuse gaps. Remove those genes or samples, or fill the gaps with --impute."
        )
        if stated.impute and stated.max_missing is not None:
            n_sparse = int(np.sum(matrix.gaps_by_gene / len(matrix.samples) > stated.max_missing))
            step = (
                f"--max-missing leaves out about {counted(n_sparse, 'gene')}, judged anew on each training "
                "set, and --impute fills the other gaps with training medians."
            )
        yield Notice(
            "missing_values",
            f"The matrix lacks {counted(n_gaps, 'value')}, in {counted(len(genes), 'gene')} "
            f"({name_some(genes)}) and {counted(len(samples), 'sample')}. {step}{naming(samples)}",
        )


def constant_genes(matrix: Survey) -> Iterator[Notice]:
    constant = matrix.genes[matrix.low == matrix.high]
    if len(constant) and len(matrix.samples) > 1:
        yield Notice(
            "constant_genes",
            f"Every sample has the same value in {len(constant):,} of {counted(len(matrix.genes), 'gene')}: "
            f"{name_some(constant)}. The models ignore such genes.",
        )


def _worst(names: pd.Index, gaps: Ints) -> pd.Index:
    return names[np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]]
