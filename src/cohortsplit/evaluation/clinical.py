"""The baseline that expression has to beat: a regression on the sample sheet's own columns."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import Pipeline

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError
from cohortsplit.models.catalogue import TWO_CLASSES, family
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.results import plain
from cohortsplit.splitting.columns import MISSING, Factor, Measure, read_covariates, read_factor, read_measure
from cohortsplit.splitting.sheet import as_list, require_columns


@dataclass(frozen=True)
class _Levels:
    """An indicator for each training level, missing included. A new level gets the training shares."""

    labels: tuple[str, ...]
    shares: tuple[float, ...]

    @classmethod
    def learn(cls, factor: Factor) -> "_Levels":
        return cls(factor.labels, tuple(factor.totals / len(factor.codes)))

    def places(self, series: pd.Series) -> tuple[Ints, tuple[str, ...], list[int]]:
        """Each sample's level, the levels, and the place of each among the training levels, or -1."""
        factor, own = read_factor(str(series.name), series), [label.casefold() for label in self.labels]
        places = [own.index(key) if (key := label.casefold()) in own else -1 for label in factor.labels]
        return factor.codes, factor.labels, places

    def encode(self, series: pd.Series) -> Floats:
        codes, _, places = self.places(series)
        known = np.array(places)[codes]
        return np.where(known[:, None] < 0, self.shares, known[:, None] == np.arange(len(self.labels)))


@dataclass(frozen=True)
class _Scale:
    """A z-score, with the training median in its gaps, and an indicator of the gaps."""

    median: float
    sd: float

    @classmethod
    def learn(cls, measure: Measure) -> "_Scale":
        seen = measure.values[measure.observed]
        varies = len(seen) and np.ptp(seen) > 0
        return cls(float(np.median(seen)), float(seen.std(ddof=1))) if varies else cls(0.0, np.inf)

    def encode(self, series: pd.Series) -> Floats:
        measure = read_measure(str(series.name), series)
        return np.column_stack([np.nan_to_num((measure.values - self.median) / self.sd), ~measure.observed])


@dataclass(frozen=True)
class _Score:
    """A gene score in its own unit, held near the range that the regression saw it in."""

    low: float
    high: float

    @classmethod
    def learn(cls, series: pd.Series) -> "_Score":
        margin = (series.max() - series.min()) / 2
        return cls(float(series.min() - margin), float(series.max() + margin))

    def encode(self, series: pd.Series) -> Floats:
        return np.clip(series.to_numpy(float), self.low, self.high)[:, None] - (self.low + self.high) / 2


_ENCODERS: dict[str, Any] = {"levels": _Levels, "scale": _Scale, "score": _Score}


class ClinicalDesign(TransformerMixin, BaseEstimator):
    """The named columns of a data frame as numbers, by levels, medians and scales learned in ``fit``."""

    def __init__(
        self,
        categorical: Sequence[Hashable] = (),
        continuous: Sequence[Hashable] = (),
        scores: Sequence[str] = (),
    ) -> None:
        self.categorical = categorical
        self.continuous = continuous
        self.scores = scores

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        names = [*self.categorical, *self.continuous]
        require_columns(X, names, "--clinical")
        covariates = read_covariates(X, names, list(self.categorical), list(self.continuous))
        self.encoders_: dict[Hashable, Any] = {
            name: _Levels.learn(covariate) if isinstance(covariate, Factor) else _Scale.learn(covariate)
            for name, covariate in zip(names, covariates, strict=True)
        } | {name: _Score.learn(X[name]) for name in self.scores}
        return self

    def stored(self) -> list[dict[str, Any]]:
        """What `fit` learned, as JSON holds it."""
        types = {made: name for name, made in _ENCODERS.items()}
        return [{"column": name, "type": types[type(e)], **plain(e)} for name, e in self.encoders_.items()]

    @classmethod
    def restored(cls, stored: Sequence[Mapping[str, Any]]) -> Self:
        """The reverse of `stored`. JSON's null is the infinite sd of a column that did not vary."""
        design = cls()
        design.encoders_ = {
            one["column"]: _ENCODERS[one["type"]](
                **{k: np.inf if v is None else v for k, v in one.items() if k not in ("column", "type")}
            )
            for one in stored
        }
        return design

    def transform(self, X: pd.DataFrame) -> Floats:
        require_columns(X, self.encoders_, "--clinical")
        return np.hstack([encoder.encode(X[name]) for name, encoder in self.encoders_.items()])

    def new_levels(self, X: pd.DataFrame) -> pd.DataFrame:
        """The ``column``, ``row`` and ``level`` of each cell of ``X`` whose level training did not have."""
        cells = []
        for name, encoder in self.encoders_.items():
            if isinstance(encoder, _Levels):
                codes, labels, places = encoder.places(X[name])
                cells += [
                    (name, row, labels[code])
                    for row, code in enumerate(codes)
                    if places[code] < 0 and labels[code] != MISSING
                ]
        return pd.DataFrame(cells, columns=["column", "row", "level"])


def clinical_baseline(
    samples: pd.DataFrame,
    kind: OutcomeKind = TWO_CLASSES,
    *,
    categorical: Sequence[Hashable] = (),
    continuous: Sequence[Hashable] = (),
) -> Pipeline:
    """An unfitted regression on every column of ``samples``, the training rows of a sample sheet.

    Only the columns' types are settled here, so that all folds agree on them.

    Examples
    --------
    >>> sheet = pd.DataFrame({"er": ["+", "+", None, "-"], "age": [41, 48, 66, 70]})
    >>> clinical_baseline(sheet)[0]
    ClinicalDesign(categorical=('er',), continuous=('age',))
    """
    names, categorical, continuous = list(samples.columns), as_list(categorical), as_list(continuous)
    if not names:
        raise InputError("The clinical baseline has no columns.\nName some with --clinical.")
    require_columns(samples, [*names, *categorical, *continuous], "--clinical")
    covariates = dict(zip(names, read_covariates(samples, names, categorical, continuous), strict=True))
    design = ClinicalDesign(
        categorical=tuple(name for name in names if isinstance(covariates[name], Factor)),
        continuous=tuple(name for name in names if isinstance(covariates[name], Measure)),
    )
    return Pipeline([("design", design), ("regress", family(kind).baseline.estimator())])


def with_gene_score(sheet: pd.DataFrame, link: Floats) -> pd.DataFrame:
    """The sheet with a model's `OutcomeKind.link` as further columns."""
    return sheet.assign(**dict(zip(_score_names(link), link.T, strict=True)))


def combined_model(baseline: Pipeline, link: Floats) -> Pipeline:
    """The unfitted baseline with the gene score among its columns.

    Fit it on out-of-fold scores (Tibshirani and Efron, 2002). A model's scores of its own training samples
    are too good, and would drown the clinical columns.
    """
    return clone(baseline).set_params(design__scores=_score_names(link))


def _score_names(link: Floats) -> tuple[str, ...]:
    return tuple(f"(gene score {k + 1})" for k in range(link.shape[1]))
