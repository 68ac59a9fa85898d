"""Steps in a row as one scikit-learn transformer, which a pipeline fits anew in every fold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.data.expression import Expression, as_expression, find_genes, remember_genes, take_genes
from cohortsplit.errors import InputError, name_some
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.preprocess.keep_gaps import KeepGaps
from cohortsplit.preprocess.log_cpm import REFERENCES, LogCPM
from cohortsplit.preprocess.registry import declared_steps, for_order_alone
from cohortsplit.preprocess.step import Sheet, Step

METHODS = ("none", "log2", "logcpm", "rank")
_NO_GENES = np.empty(0, dtype=np.intp)


class Preprocessor(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Copies of ``steps``, fitted in turn. Those that read the sheet get the rows of ``samples`` by id.

    With a ``kind``, the steps that correct batches are fitted beside the training samples' outcome.
    """

    steps_: list[Step]
    n_features_in_: int
    feature_names_in_: Any
    samples: Sheet = None
    kind: OutcomeKind | None = None

    def __init__(
        self, steps: Sequence[Step] = (), samples: Sheet = None, kind: OutcomeKind | None = None
    ) -> None:
        self.steps = steps
        self.samples = samples
        self.kind = kind

    @classmethod
    def of_fitted(cls, steps: list[Step], features: Sequence[str]) -> Self:
        fitted = cls(steps)
        fitted.steps_, fitted.n_features_in_ = steps, len(features)
        fitted.feature_names_in_ = np.array(features, dtype=object)
        return fitted

    def _unfitted(self) -> Sequence[Step]:
        return self.steps

    @property
    def needs_all_genes(self) -> bool:
        """Whether one gene's transformed value depends on all of the sample's other genes."""
        return any(step.needs_all_genes for step in self._unfitted())

    @property
    def learns(self) -> bool:
        """Whether a sample's transformed values depend on the training samples."""
        return any(step.learns for step in self._unfitted())

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what the steps need from training samples, of shape (n_samples, n_genes)."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return the training samples transformed."""
        self.steps_ = clone(list(self._unfitted()))
        expression = as_expression(X)
        expression.require_finite(allow_missing=self.fills_gaps)
        self._require_values(expression)
        remember_genes(self, expression)
        outcome = None if y is None or self.kind is None else self.kind.as_numbers(_as_column(y))
        for step in self.steps_:
            values = step.fit_beside(expression, _rows_for(step, self.samples, expression), outcome)
            expression = replace(expression, values=values)
        return _like(X, expression.values, getattr(X, "columns", None))

    def transform(self, X: Any) -> Any:
        """Transform new samples with what was learned from the training set."""
        check_is_fitted(self, "n_features_in_")
        found, wanted = find_genes(self, X), np.arange(self.n_features_in_)
        if found is not None and (found >= 0).any():
            wanted = self.genes_for(wanted[found >= 0])
        noun = next((step.noun for step in self.steps_ if step.needs_all_genes), None)
        why = f"It needs every gene, because {noun} depends on all of them. " if noun else ""
        expression = take_genes(self, X, wanted, allow_missing=self.fills_gaps, why=why)
        self._require_values(expression)
        columns = getattr(X, "columns", None) if found is None else X.columns[found[wanted]]
        return _like(X, self._applied(expression, wanted, self.samples), columns)

    def transform_genes(self, X: pd.DataFrame, wanted: Ints, samples: Sheet) -> pd.DataFrame:
        """Only these of the training genes, which are the columns of ``X``. See `stopped_without`."""
        if not len(wanted):
            return X.iloc[:, wanted]
        self._require_values(Expression(X.to_numpy(), X.index))
        expression = take_genes(self, X, wanted, allow_missing=self.fills_gaps)
        return _like(X, self._applied(expression, wanted, samples), X.columns[wanted])

    def genes_for(self, panel: Ints) -> Ints:
        """The genes that are read to give those of the panel, as places among the training genes."""
        for step in reversed(self.steps_):
            panel = np.union1d(panel, step.needs(panel, self.n_features_in_))
        return panel

    def stopped_without(self, absent: Ints) -> Step | None:
        """The first step that cannot do without these genes, whatever the panel."""
        for step in self.steps_:
            needed = step.needs(_NO_GENES, self.n_features_in_)
            if np.isin(needed, absent).sum() > step.most_absent * len(needed):
                return step
        return None

    @property
    def expects_absent(self) -> bool:
        """Whether the steps do without a few of the genes that only they read, unasked."""
        return any(step.expects_absent for step in self.steps_)

    def for_order_alone(self) -> "Preprocessor":
        """An unfitted copy for a model that reads only the order of a sample's genes."""
        steps = for_order_alone(self._unfitted())
        return clone(self) if steps is None else Preprocessor(steps)

    @property
    def ignores_units(self) -> bool:
        """Whether the steps leave the values of every gene that a model can use as they are."""
        return all(step.ignores_units for step in self._unfitted())

    @property
    def normalises(self) -> bool:
        """Whether it sets a sample's level by other genes or its batch, so that only its values matter."""
        return bool(len(self.genes_for(_NO_GENES))) or self.corrects_batches

    @property
    def corrects_batches(self) -> bool:
        return any(step.of_own_lab for step in self._unfitted())

    def for_another_lab(self) -> "Preprocessor":
        """The fitted steps without those that correct this lab's batches. The units stay the same."""
        steps = [step for step in self.steps_ if not step.of_own_lab]
        return Preprocessor.of_fitted(steps, list(self.feature_names_in_))

    def without_batches(self) -> "Preprocessor":
        """Unfitted: the steps that do not correct batches."""
        return Preprocessor([step for step in self._unfitted() if not step.of_own_lab], self.samples)

    def parted(self) -> tuple["Preprocessor", "Preprocessor"]:
        """Unfitted: the steps before batches are corrected, and the rest."""
        steps = list(self._unfitted())
        first = [step.of_own_lab for step in steps].index(True)
        before, after = [*steps[:first], *[KeepGaps()] * self.fills_gaps], steps[first:]
        return Preprocessor(before, self.samples), Preprocessor(after, self.samples, self.kind)

    def unplaced(self, ids: pd.Index, samples: Sheet) -> Flags:
        """The samples whose batch it has no correction for."""
        found = [step.unplaced(_known(samples, ids, step.columns)) for step in self.steps_ if step.of_own_lab]
        return np.any([np.zeros(len(ids), dtype=bool), *found], axis=0)

    @property
    def fills_gaps(self) -> bool:
        return any(step.fills_gaps for step in self._unfitted())

    def _require_values(self, expression: Expression) -> None:
        if self.fills_gaps and (empty := np.isnan(expression.values).all(axis=1)).any():
            raise InputError(
                f"There are no expression values at all for {expression.name_samples(empty)}.\n"
                "A whole sample cannot be imputed: remove it."
            )

    def _applied(self, expression: Expression, places: Ints, samples: Sheet) -> Floats:
        expression = replace(expression, places=places)
        for step in self.steps_:
            values = step.transform(expression, _rows_for(step, samples, expression))
            expression = replace(expression, values=values)
        return expression.values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.fills_gaps
        return tags


class ExpressionTransformer(Preprocessor):
    """Floor, log, centre and fill an expression matrix, in that order. No step uses labels.

    A frame comes back as a frame, with its genes matched by name and put in the training order. Genes
    that training did not have are left out. Genes that the frame lacks are refused if ``needs_all_genes``,
    and otherwise stay absent. A sample's values never depend on the other samples of its batch.

    Parameters
    ----------
    method : {"none", "log2", "logcpm", "rank"}
        ``"logcpm"`` is for RNA-seq counts: log2 counts per million with TMM scaling. The reference sample,
        the factors' geometric mean and the mean library size are those of the training set. ``"rank"`` is
        each value's rank within its sample, over the number of training genes.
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

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return the training samples transformed."""
        for name, value, known in (
            ("transform", self.method, METHODS),
            ("reference", self.reference, REFERENCES),
        ):
            if value not in known:
                raise InputError(f"There is no {name} {value!r}. Choose from {', '.join(known)}.")
        transformed = super().fit_transform(X)
        self.medians_ = self.reference_counts_ = np.empty(0)
        self.mean_factor_ = self.mean_library_size_ = 1.0
        for step in self.steps_:
            self.__dict__.update({name: getattr(step, name) for name in step._saved})
        return transformed

    def _unfitted(self) -> Sequence[Step]:
        steps = declared_steps({**self.get_params(), "transform": self.method})
        return [LogCPM(self.reference) if isinstance(step, LogCPM) else step for step in steps]


def _rows_for(step: Step, samples: Sheet, expression: Expression) -> Sheet:
    if not (columns := list(step.columns)):
        return None
    ids = expression.samples
    if step.of_own_lab:
        return _known(samples, pd.RangeIndex(len(expression.values)) if ids is None else ids, columns)
    if samples is None or ids is None or {*columns} - {*samples} or len(ids.difference(samples.index)):
        raise InputError(
            f"The model's {step.noun} needs {name_some(columns)} for every sample.\n"
            "Give a sheet that has that under the matrix's ids: to `predict`, with --clinical-sheet."
        )
    return samples.loc[ids, columns]


def _known(samples: Sheet, ids: pd.Index, columns: Sequence[str]) -> pd.DataFrame:
    """These cells of the sheet, with gaps for those that it lacks."""
    return (pd.DataFrame() if samples is None else samples).reindex(ids, columns=columns)


def _as_column(y: Any) -> Any:
    """`Target.for_fit` in the form that a cohort has it."""
    return pd.Series(y) if isinstance(y, np.ndarray) and y.dtype.names is None else y


def _like(X: Any, values: Floats, columns: pd.Index | None) -> Any:
    return pd.DataFrame(values, X.index, columns, copy=False) if isinstance(X, pd.DataFrame) else values
