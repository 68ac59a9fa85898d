"""``--align genes``: move each gene's mean and sd in a new batch onto the training set's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, column_blocks
from cohortsplit.data.expression import Expression
from cohortsplit.errors import InputError, counted
from cohortsplit.preprocess.step import Sheet, Step

FEWEST_TO_ALIGN = 20


@dataclass
class AlignGenes(Step):
    """A sample's values depend on its batch, so this follows a model's own steps only when it is asked for.

    A gene that is constant in either set gets the training mean. Gaps stay gaps, and no label is read.
    """

    tag = "align"

    mean: Floats
    sd: Floats

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        if len(X.values) < FEWEST_TO_ALIGN:
            raise InputError(
                f"--align genes takes each gene's mean and sd from the new batch, which has only "
                f"{counted(len(X.values), 'sample')}.\nGive at least {FEWEST_TO_ALIGN}, or use --align none."
            )
        mean, sd = means_and_sds(X.values)
        return self.mean + self.sd * ((X.values - mean) / np.where(sd > 0, sd, np.inf))


def means_and_sds(values: Floats) -> tuple[Floats, Floats]:
    """Of each column. Gaps are skipped, and a column with no values gets NaN."""
    mean, sd = np.hstack([_means_and_sds(values[:, part]) for part in column_blocks(values)])
    return mean, sd


def _means_and_sds(values: Floats) -> tuple[Floats, Floats]:
    masked = np.ma.masked_invalid(np.asarray(values, dtype=float))
    if not len(masked):
        return np.full(masked.shape[1], np.nan), np.full(masked.shape[1], np.nan)
    mean, counts = masked.mean(axis=0).filled(np.nan), masked.count(axis=0)
    sd = np.sqrt(((masked - mean) ** 2).sum(axis=0).filled(np.nan) / np.maximum(counts - 1, 1))
    return mean, np.where(sd <= 1e-12 * np.abs(mean), 0.0, sd)


def aligned_to(known: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """``new`` with each gene's mean and sd moved onto those of ``known``."""
    moved = AlignGenes(*means_and_sds(known.to_numpy())).transform(Expression(new.to_numpy()), None)
    return pd.DataFrame(moved, new.index, new.columns)
