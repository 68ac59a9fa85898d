"""A model's steps as another lab's samples need them."""

import copy
from contextlib import suppress

import numpy as np
import pandas as pd

from cohortsplit.arrays import Ints
from cohortsplit.checks.shift import GeneSummary
from cohortsplit.checks.survey import survey
from cohortsplit.errors import InputError
from cohortsplit.preprocess.floor import Floor
from cohortsplit.preprocess.impute import Impute
from cohortsplit.preprocess.log2 import Log2
from cohortsplit.preprocess.log_cpm import LogCPM
from cohortsplit.preprocess.soft_log import SoftLog
from cohortsplit.preprocess.step import Step
from cohortsplit.preprocess.transformer import Preprocessor


def with_logarithm(steps: Preprocessor, transform: str | None, floor: float | None) -> Preprocessor:
    """The lab's own floor and logarithm in place of the training set's, if it states either."""
    if transform is None and floor is None:
        return steps
    if transform not in (None, "none", "log2"):
        raise InputError(f"--transform is '{transform}'.\nTo adapt, give none or log2, or leave it out.")
    replaced = (Floor,) if transform is None else (Floor, Log2, LogCPM)
    stated = {"transform": transform, "floor": floor}
    own: list[Step] = [step for made in (Floor, Log2) if (step := made.from_settings(stated))]
    kept = [step for step in steps.steps_ if not isinstance(step, replaced)]
    return Preprocessor.of_fitted([*own, *kept], steps.feature_names_in_)


def with_imputing(steps: Preprocessor) -> Preprocessor:
    """For a lab that has gaps where the training set had none. `for_reference` finds the medians."""
    if any(step.fills_gaps for step in steps.steps_):
        return steps
    impute = Impute()
    impute.medians_ = np.zeros(steps.n_features_in_)
    return Preprocessor.of_fitted([*steps.steps_, impute], steps.feature_names_in_)


def looks_unlogged(genes: GeneSummary) -> bool:
    typical = np.array([genes.mean, genes.mean + genes.sd])[:, np.isfinite(genes.mean)]
    return bool(typical.size) and survey(pd.DataFrame(typical)).looks_unlogged


def transformed(steps: Preprocessor, X: pd.DataFrame, needed: Ints) -> pd.DataFrame:
    """``X``, which has the training genes, after the steps.

    Those beyond the ``needed`` show what all genes have in common, and are read if the steps can take them.
    """
    values = X.to_numpy()
    for more in (np.isfinite(values).all(axis=0), (np.isfinite(values) & (values > 0)).all(axis=0)):
        with suppress(InputError):
            return steps.transform_genes(X, np.union1d(needed, np.flatnonzero(more)), None).reindex(
                columns=X.columns
            )
    return steps.transform_genes(X, needed, None).reindex(columns=X.columns)


def for_reference(steps: Preprocessor, X: pd.DataFrame, needed: Ints, *, reads_order: bool) -> Preprocessor:
    """The steps, now filling gaps in the lab's units. A model that ``reads_order`` gets logarithms."""

    def values(own: list[Step]) -> pd.DataFrame:
        return transformed(Preprocessor.of_fitted(own, steps.feature_names_in_), X, needed)

    own = copy.deepcopy(steps.steps_)
    if reads_order and looks_unlogged(GeneSummary.of(values(own).to_numpy())):
        own.insert(0, SoftLog())
    for place, step in enumerate(own):
        if isinstance(step, Impute):
            medians, step.medians_ = step.medians_, np.full(X.shape[1], np.nan)
            theirs = values(own[: place + 1]).median().to_numpy()
            step.medians_ = np.where(np.isnan(theirs), medians, theirs)
    return Preprocessor.of_fitted(own, steps.feature_names_in_)
