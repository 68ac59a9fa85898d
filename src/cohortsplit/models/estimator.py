"""What every estimator of ours shares, whatever its outcome: checked parameters, a seed, and its genes."""

from numbers import Integral, Real
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError
from cohortsplit.saved_state import Integers, Layout, require

INTERCEPT = "(intercept)"


class GeneEstimator(BaseEstimator):
    """An estimator that selects its genes inside ``fit``, and is saved as the attributes in ``_saved``."""

    _saved: ClassVar[Layout] = {
        "support_": Integers(("genes",), into="features"),
        "selected_features_": list,
        "tuning_": dict,
    }

    # Those of ``_saved`` that are made of single training samples. They stay out of a shared model.
    _private: ClassVar[tuple[str, ...]] = ()

    # With metadata routing on, scikit-learn passes groups only to an estimator that asks for them.
    __metadata_request__fit: ClassVar = {"groups": True}

    random_state: Any
    max_genes: int | None
    support_: Ints
    selected_features_: list[str]
    tuning_: dict[str, Any]

    def _check_parameters(self) -> None:
        raise NotImplementedError

    def _check_loaded(self) -> None:
        """Check what the layouts in ``_saved`` cannot express."""
        self._check_parameters()
        require((np.diff(self.support_) > 0).all(), "support_", "is not in rising order")

    def _for_sharing(self, horizon: float | None) -> Self:
        """The estimator as a shared model holds it. It must predict as this one does, by that horizon."""
        return self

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

    def _best_first(self) -> Ints:
        """Positions in ``support_``, in the order of ``selected_features_``."""
        rank = {name: place for place, name in enumerate(self.selected_features_)}
        return np.argsort([rank[name] for name in self._gene_names(self.support_)], kind="stable")

    def _signature(
        self, weights: Floats, intercept: Floats | float, columns: Any = ("weight",)
    ) -> pd.DataFrame:
        """A formula as a table, best gene first. ``weights`` has a row for each of ``support_``."""
        order = self._best_first()
        terms = pd.Index([*self._gene_names(self.support_[order]), INTERCEPT], name="term")
        rows = np.concatenate([weights[order], np.asarray(intercept)[None]])
        return pd.DataFrame(rows, index=terms, columns=list(columns))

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


def row_sums(X: Floats, weights: Floats) -> Floats:
    """``X @ weights``, but equal to the last bit for a row whatever batch it is in, which BLAS is not."""
    if weights.ndim == 2:
        return np.column_stack([row_sums(X, column) for column in weights.T])
    return np.multiply(X, weights, order="C").sum(axis=1)
