"""Continuous outcomes that are not what they seem, or that squared errors suit badly."""

import math
from collections.abc import Iterator

import pandas as pd

from cohortsplit.errors import Notice, counted, naming
from cohortsplit.outcomes.continuous.inference import skewness

_CODES = (-9, -99, -999, -9999, 99, 999, 9999)
_FEW_VALUES, _SKEWED, _PILED = 5, 3.0, 0.25
# Another cohort's outcome may lie this many sds away, and be this many times as spread, besides by chance.
_FAR, _STRETCHED = 2.0, 2.5


def missing_codes(y: pd.Series) -> Iterator[Notice]:
    """A row of nines that is further from the other values than they are from one another."""
    others = y[~y.isin(_CODES)]
    reach = others.max() - others.min()
    if len(coded := y[(y > others.max() + reach) | (y < others.min() - reach)]):
        yield Notice(
            "outcome_codes",
            f"'{y.name}' is {coded.iloc[0]:g} for {counted(int((coded == coded.iloc[0]).sum()), 'sample')}, "
            "far from every other value. If that is a code for a missing value, empty those cells."
            + naming(coded.index),
            "stop",
        )


def awkward_shape(y: pd.Series) -> Iterator[Notice]:
    """At most one warning: of few values, of many at a limit, or of a long tail."""
    at_limit = max((y == y.min()).mean(), (y == y.max()).mean())
    if (count := y.nunique()) <= _FEW_VALUES:
        yield Notice(
            "few_values",
            f"The outcome has only {count} different values, and the steps between them count as equal "
            "amounts. If they are classes, declare them with --classes in place of --numeric.",
        )
    elif at_limit >= _PILED and at_limit * len(y) > _FEW_VALUES:
        yield Notice(
            "outcome_at_limit",
            f"{at_limit:.0%} of the samples share the outcome's lowest or highest value, as at an assay's "
            "limit. It counts as their true value, and predictions and their intervals may go past it.",
        )
    elif skewness(y.to_numpy(float)) > _SKEWED:
        yield Notice(
            "skewed_outcome",
            "The outcome has a long tail, so a few samples decide the fit, R² and the RMSE, and the "
            "intervals may be too narrow. Look for slips of the pen, and consider a column of its logarithm.",
        )


def other_unit(y: pd.Series, mean: float, sd: float) -> Iterator[Notice]:
    """Another cohort's outcome, against the training outcome's mean and sd."""
    if len(y) < 3 or not sd > 0:
        return
    allowance, ratio = math.exp(2 / math.sqrt(len(y) - 1)), y.std() / sd
    stretched = len(y) >= 10 and not 1 / (_STRETCHED * allowance) < ratio < _STRETCHED * allowance
    if stretched or abs(y.mean() - mean) > (_FAR + 2 / math.sqrt(len(y))) * sd:
        yield Notice(
            "outcome_unit",
            f"The outcome here has a mean of {y.mean():.3g} and an sd of {y.std():.3g}, against {mean:.3g} "
            f"and {sd:.3g} in training. If it is in another unit or on another scale, convert it in the "
            "sheet.",
            "stop",
        )
