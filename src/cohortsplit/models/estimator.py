"""What our estimators share, whatever their outcome: checked inputs, its genes, and linear weights."""

import copy
from numbers import Integral, Real
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from cohortsplit.arrays import Floats, Ints
from cohortsplit.data.expression import as_expression, remember_genes, take_genes
from cohortsplit.errors import InputError
from cohortsplit.saved_state import Integers, Layout, Numbers, require

INTERCEPT = "(intercept)"


class GeneEstimator(BaseEstimator):
    """An estimator that selects its genes inside ``fit``, and is saved as the attributes in ``_saved``.

    ``fit`` starts with `_start_fit`, calls `_select_genes`, and sets ``tuning_``. Every prediction starts
    from `_scores`, for which a subclass writes `_score`.
    """

    _saved: ClassVar[Layout] = {
        "support_": Integers(("genes",), into="features"),
        "selected_features_": list,
        "tuning_": dict,
    }

    # Those of ``_saved`` that are made of single training samples. They stay out of a shared model.
    _private: ClassVar[tuple[str, ...]] = ()

    reads_order: ClassVar[bool] = False  # whether only the order of a sample's genes matters to it
    _takes_gaps: ClassVar[bool] = False

    # With metadata routing on, scikit-learn passes groups only to an estimator that asks for them.
    __metadata_request__fit: ClassVar = {"groups": True}

    random_state: Any
    max_genes: int | None
    support_: Ints
    selected_features_: list[str]
    tuning_: dict[str, Any]

    def _check_parameters(self) -> None:
        """Refuse parameters that make no sense."""

    def _start_fit(self, X: Any) -> tuple[Floats, Any]:
        """The checked values, and the table to line ``y`` up with: ``X`` itself if it has sample ids."""
        self._check_parameters()
        expression = as_expression(X)
        expression.require_finite(allow_missing=self._takes_gaps)
        self.__dict__.pop("support_", None)  # If this fit fails, no earlier one may answer for it.
        remember_genes(self, expression)
        return expression.values, X if isinstance(X, pd.DataFrame) else expression.values

    def _scores(self, X: Any) -> Floats:
        """`_score` of new samples. A frame's genes are matched by name."""
        check_is_fitted(self, "support_")
        return self._score(take_genes(self, X, self.support_, allow_missing=self._takes_gaps).values)

    def _score(self, X: Floats) -> Floats:
        """Score samples given as their ``support_`` columns alone, each row on its own."""
        raise NotImplementedError

    def _check_loaded(self) -> None:
        """Check what the layouts in ``_saved`` cannot express."""
        self._check_parameters()
        require((np.diff(self.support_) > 0).all(), "support_", "is not in rising order")

    def _for_sharing(self, kind: Any) -> Self:
        """The estimator as a shared model for this kind of outcome holds it."""
        shared = copy.copy(self)
        for name in self._private:
            delattr(shared, name)
        return shared

    def _generator(self) -> np.random.Generator:
        seed = self.random_state
        try:
            return np.random.default_rng(
                seed.randint(2**31) if isinstance(seed, np.random.RandomState) else seed
            )
        except (TypeError, ValueError):
            self._refuse("random_state", "a whole number from 0 up, a Generator or None", False)

    def _select_genes(self, best_first: Ints) -> None:
        """Set ``support_`` and ``selected_features_`` from these columns, of which there may be none."""
        self.support_ = np.sort(np.asarray(best_first, dtype=np.intp))
        self.selected_features_ = self._gene_names(np.asarray(best_first, dtype=np.intp))

    def _gene_names(self, columns: Ints) -> list[str]:
        names = getattr(self, "feature_names_in_", None)
        return [f"x{j}" for j in columns] if names is None else names[columns].tolist()

    def _require_count(self, name: str, *, least: int = 1, optional: bool = False) -> None:
        value = getattr(self, name)
        if not ((optional and value is None) or (isinstance(value, Integral) and int(value) >= least)):
            self._refuse(name, f"a whole number from {least} up", optional)

    def _require_number(
        self, name: str, *, most: float = np.inf, zero: bool = False, optional: bool = False
    ) -> None:
        value = getattr(self, name)
        number = float(value) if isinstance(value, Real) else np.nan
        if not ((optional and value is None) or 0 < number <= most or (zero and number == 0)):
            limit = "" if most == np.inf else f" and at most {most:g}"
            self._refuse(name, f"a number {'from 0 up' if zero else 'above 0'}{limit}", optional)

    def _require_max_genes(self) -> None:
        if not (self.max_genes is None or (isinstance(self.max_genes, Integral) and self.max_genes >= 1)):
            self._refuse("max_genes", "a whole number from 1 up, or None for no cap", False)

    def _refuse(self, name: str, wanted: str, optional: bool) -> NoReturn:
        tune = ", or None to tune it" if optional else ""
        raise InputError(f"{type(self).__name__}'s {name} is {getattr(self, name)!r}. Give {wanted}{tune}.")


class LinearModel(GeneEstimator):
    """An estimator whose score is a weighted sum of its genes. Several classes each have their own sum."""

    _saved: ClassVar[Layout] = {
        **GeneEstimator._saved,
        "weights_": Numbers(("genes",), per_class=True),
        "intercept_": Numbers(per_class=True),
    }

    weights_: Floats  # a row for each of ``support_``
    intercept_: Any

    @property
    def coef_(self) -> Floats:
        """The weight of every training gene, on its own scale: 0 unless it was selected."""
        check_is_fitted(self, "support_")
        coef = np.zeros((self.n_features_in_, *self.weights_.shape[1:]))
        coef[self.support_] = self.weights_
        return coef.T

    def signature(self) -> pd.DataFrame:
        """The model as a formula, on the values that ``fit`` was given.

        Returns
        -------
        DataFrame
            Indexed by ``term``: the genes, best first, and then ``(intercept)``. The one column is
            ``weight``. The intercept plus the sum of weight times value is the score, or for two classes the
            log odds of the positive one. For more, each class has a column, and the probabilities are the
            sums' softmax.
        """
        check_is_fitted(self, "support_")
        order = self._best_first()
        terms = pd.Index([*self._gene_names(self.support_[order]), INTERCEPT], name="term")
        intercept = np.reshape(self.intercept_, (1, *self.weights_.shape[1:]))
        rows = np.concatenate([self.weights_[order], intercept])
        return pd.DataFrame(rows, terms, ["weight"] if rows.ndim == 1 else self.classes_.tolist())

    def _score(self, X: Floats) -> Floats:
        return row_sums(X, self.weights_) + self.intercept_

    def _set_weights(self, X: Floats, best_first: Ints, weights: Floats, mean: Any = 0.0) -> Floats:
        """Keep these genes' weights, and return the training samples' scores, which are given this mean."""
        self._select_genes(best_first)
        self.weights_ = weights[np.argsort(best_first)]
        values = X.take(self.support_, axis=1)
        intercept = mean - values.mean(axis=0) @ self.weights_
        self.intercept_ = intercept if weights.ndim == 2 else float(intercept)
        return self._score(values)

    def _set_coef(self, X: Floats, coef: Floats, mean: Any) -> Floats:
        """`_set_weights` for the genes that have a weight, by their falling effect per standard deviation."""
        genes = np.flatnonzero(size := np.abs(coef).reshape(len(coef), -1).max(axis=1))
        genes = genes[np.argsort(-size[genes] * X[:, genes].std(axis=0), kind="stable")]
        return self._set_weights(X, genes, coef[genes], mean)

    def _best_first(self) -> Ints:
        """Positions in ``support_``, in the order of ``selected_features_``."""
        rank = {name: place for place, name in enumerate(self.selected_features_)}
        return np.argsort([rank[name] for name in self._gene_names(self.support_)], kind="stable")


def row_sums(X: Floats, weights: Floats) -> Floats:
    """``X @ weights``, but equal to the last bit for a row whatever batch it is in, which BLAS is not."""
    if weights.ndim == 2:
        return np.column_stack([row_sums(X, column) for column in weights.T])
    return np.multiply(X, weights, order="C").sum(axis=1)
