"""The declared transforms of an expression matrix, as one scikit-learn transformer."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from cohortsplit.arrays import Floats, Ints
from cohortsplit.data.expression import Expression, as_expression, find_genes, remember_genes, take_genes
from cohortsplit.errors import InputError, counted
from cohortsplit.preprocess import tmm
from cohortsplit.saved_state import ABOVE_ZERO, Layout, Numbers, require

METHODS = ("none", "log2", "logcpm")
_REFERENCES = {"sample": tmm.choose_reference, "pooled": tmm.pooled_reference}


class ExpressionTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Floor, log, centre and fill an expression matrix, in that order. No step uses labels.

    A frame comes back as a frame, with its genes matched by name and put in the training order. Genes
    that training did not have are left out. Genes that the frame lacks are refused if ``needs_all_genes``,
    and otherwise stay absent. A sample's values never depend on the other samples of its batch.

    Parameters
    ----------
    method : {"none", "log2", "logcpm"}
        ``"logcpm"`` is for RNA-seq counts: log2 counts per million with TMM scaling. The reference sample,
        the factors' geometric mean and the mean library size are those of the training set.
    floor : float, optional
        Raise lower values to this, before the log.
    median_center : bool
        Subtract each sample's median over all genes, after the log.
    impute : bool
        Fill missing values with the gene's median in the transformed training set. Otherwise they are
        refused.
    reference : {"sample", "pooled"}
        What TMM compares each sample with: one training sample, as in edgeR, whose counts the transformer
        then holds; or the mean of all, as in a study's models.

    References
    ----------
    Robinson and Oshlack (2010), Genome Biology 11:R25, for TMM.

    Examples
    --------
    >>> ExpressionTransformer("log2", floor=2, median_center=True).fit_transform([[-5, 8, 64]])
    array([[-2.,  0.,  3.]])
    """

    _saved: ClassVar[Layout] = {
        "medians_": Numbers(("imputed",)),
        "reference_counts_": Numbers(("counted",), least=0),
        "mean_factor_": Numbers(least=ABOVE_ZERO),
        "mean_library_size_": Numbers(least=ABOVE_ZERO),
    }

    n_features_in_: int

    def __init__(
        self,
        method: str = "none",
        *,
        floor: float | None = None,
        median_center: bool = False,
        impute: bool = False,
        reference: str = "sample",
    ) -> None:
        self.method = method
        self.floor = floor
        self.median_center = median_center
        self.impute = impute
        self.reference = reference

    @property
    def needs_all_genes(self) -> bool:
        """Whether one gene's transformed value depends on the sample's other genes."""
        return bool(self.median_center) or self.method == "logcpm"

    @property
    def learns(self) -> bool:
        """Whether a sample's transformed values depend on the training samples."""
        return bool(self.impute) or self.method == "logcpm"

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what the transforms need from training samples, of shape (n_samples, n_genes)."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return the training samples transformed."""
        self._check_parameters()
        expression = as_expression(X)
        expression.require_finite(allow_missing=bool(self.impute))
        remember_genes(self, expression)
        self.reference_counts_ = np.empty(0)
        self.mean_factor_ = self.mean_library_size_ = 1.0
        values = self._rescale(expression, learn=True)
        self.medians_ = _gene_medians(values) if self.impute else np.empty(0)
        return self._finish(values, np.arange(self.n_features_in_), X, getattr(X, "columns", None))

    def transform(self, X: Any) -> Any:
        """Transform new samples with what was learned from the training set."""
        check_is_fitted(self)
        wanted = np.arange(self.n_features_in_)
        found = find_genes(self, X)
        if found is not None and not self.needs_all_genes and (found >= 0).any():
            wanted = wanted[found >= 0]
        step = "log-CPM" if self.method == "logcpm" else "median-centring"
        why = f"It needs every gene, because {step} depends on all of them. " if self.needs_all_genes else ""
        expression = take_genes(self, X, wanted, allow_missing=bool(self.impute), why=why)
        columns = getattr(X, "columns", None) if found is None else X.columns[found[wanted]]
        return self._finish(self._rescale(expression, learn=False), wanted, X, columns)

    def _check_parameters(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"There is no transform {self.method!r}. Choose from {', '.join(METHODS)}.")
        if self.reference not in _REFERENCES:
            raise InputError(
                f"There is no reference {self.reference!r}. Choose from {', '.join(_REFERENCES)}."
            )
        if self.floor is not None and not (isinstance(self.floor, Real) and np.isfinite(float(self.floor))):
            raise InputError(f"The floor is {self.floor!r}. Give --floor a finite number.")

    def _check_loaded(self) -> None:
        self._check_parameters()
        for name, used in (("medians_", self.impute), ("reference_counts_", self.method == "logcpm")):
            require(
                len(getattr(self, name)) == (self.n_features_in_ if used else 0),
                name,
                "does not fit the genes",
            )

    def _rescale(self, expression: Expression, *, learn: bool) -> Floats:
        values = expression.values
        if self.impute and (empty := np.isnan(values).all(axis=1)).any():
            raise InputError(
                f"There are no expression values at all for {expression.name_samples(empty)}.\n"
                "A whole sample cannot be imputed: remove it."
            )
        if self.floor is not None:
            values = np.maximum(values, self.floor)
        if self.method == "log2":
            _require_positive(values, expression)
            values = np.log2(values, out=None if values is expression.values else values)
        elif self.method == "logcpm":
            _require_counts(values, expression)
            values = self._log_cpm(values, learn=learn)
        if self.median_center:
            medians = np.array([np.median(row[~np.isnan(row)]) for row in values])
            values = np.subtract(
                values, medians[:, None], out=None if values is expression.values else values
            )
        return values

    def _log_cpm(self, counts: Floats, *, learn: bool) -> Floats:
        if learn:
            self.reference_counts_ = _REFERENCES[self.reference](counts)
        factors = np.array([tmm.tmm_factor(row, self.reference_counts_) for row in counts])
        if learn:
            self.mean_factor_ = float(np.exp(np.log(factors).mean()))
        sizes = np.array([np.nansum(row) for row in counts]) * factors / self.mean_factor_
        if learn:
            self.mean_library_size_ = float(sizes.mean())
        return tmm.log_cpm(counts, sizes, self.mean_library_size_)

    def _finish(self, values: Floats, genes: Ints, X: Any, columns: pd.Index | None) -> Any:
        if self.impute:
            values = np.where(np.isnan(values), self.medians_[genes], values)
        if isinstance(X, pd.DataFrame):
            return pd.DataFrame(values, X.index, columns, copy=False)
        return values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = bool(self.impute)
        return tags


def _gene_medians(values: Floats) -> Floats:
    """Each gene's median. A gene never observed gets 0: it is then constant, and no classifier uses it."""
    medians = np.zeros(values.shape[1])
    for start in range(0, len(medians), 1024):
        block = np.sort(values[:, start : start + 1024].T, axis=1)  # NaN sorts last.
        n_observed = np.count_nonzero(~np.isnan(block), axis=1)
        middle = np.take_along_axis(block, np.column_stack([(n_observed - 1) // 2, n_observed // 2]), axis=1)
        medians[start : start + 1024] = np.nan_to_num(middle.mean(axis=1))
    return medians


def _require_positive(values: Floats, expression: Expression) -> None:
    if (bad := values <= 0).any():
        raise InputError(
            f"log2 needs positive numbers, but the matrix has {counted(int(bad.sum()), 'value')} of 0 or "
            f"less: {expression.locate(bad)}.\nGive a positive --floor to raise them to. If the data are "
            "already logs, use --transform none."
        )


def _require_counts(values: Floats, expression: Expression) -> None:
    if (bad := values < 0).any():
        raise InputError(
            f"logcpm needs counts, but the matrix has {counted(int(bad.sum()), 'negative value')}: "
            f"{expression.locate(bad)}.\nIf the data are already logs, use --transform none."
        )
    if (empty := ~(values > 0).any(axis=1)).any():
        raise InputError(
            f"Every count is 0 in {expression.name_samples(empty)}.\nRemove such empty libraries."
        )
