"""Turn arrays, lists and data frames into one checked matrix, and match genes by name."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, counted, name_some

# No measurement is this large, and somewhat larger numbers overflow the single precision of trees.
_LARGEST = 1e30


@dataclass(frozen=True, eq=False)
class Expression:
    """C-ordered values, samples by genes, with a data frame's labels if they came from one."""

    values: Floats
    samples: pd.Index | None = None
    genes: NDArray[np.object_] | None = None
    places: Ints | slice = field(default_factory=lambda: slice(None))  # of its genes among the training genes

    def locate(self, mask: NDArray[np.bool_]) -> str:
        """Name the first few marked cells: ``ESR1 in P014, PGR in P102 and 3 more``."""
        cells = []
        for row in np.flatnonzero(mask.any(axis=1))[:5]:
            sample = f"row {row}" if self.samples is None else self.samples[row]
            for column in np.flatnonzero(mask[row])[:5]:
                cells.append(
                    f"{f'column {column}' if self.genes is None else self.genes[column]} in {sample}"
                )
        n_more = int(mask.sum()) - 5
        return ", ".join(cells[:5]) + (f" and {n_more:,} more" if n_more > 0 else "")

    def name_samples(self, mask: ArrayLike) -> str:
        """Name the first few marked samples."""
        rows = np.flatnonzero(mask)
        return name_some([f"row {row}" for row in rows] if self.samples is None else self.samples[rows])

    def require_finite(self, *, allow_missing: bool = False) -> None:
        """Refuse infinite and absurd values, and missing ones unless they are allowed, by sample and gene."""
        with np.errstate(all="ignore"):
            if np.vdot(self.values, self.values) < _LARGEST**2:  # One quick pass clears nearly every matrix.
                return
        if (infinite := np.isinf(self.values)).any():
            raise InputError(
                f"The expression matrix has {counted(int(infinite.sum()), 'infinite value')}: "
                f"{self.locate(infinite)}.\nIf they are logs of zero, give the values before the log, "
                "with --transform log2 and --floor."
            )
        if (huge := (self.values < -_LARGEST) | (self.values > _LARGEST)).any():
            raise InputError(
                f"The expression matrix has {counted(int(huge.sum()), 'value')} beyond {_LARGEST:g}: "
                f"{self.locate(huge)}.\nIf that is a code for a missing value, leave those cells empty."
            )
        if not allow_missing and (missing := np.isnan(self.values)).any():
            raise InputError(
                f"The expression matrix has {counted(int(missing.sum()), 'missing value')} (NaN): "
                f"{self.locate(missing)}.\nRemove those genes or samples, or fill the gaps with training "
                "medians: --impute, or ExpressionTransformer(impute=True) in Python."
            )


def gene_names(X: Any) -> NDArray[np.object_] | None:
    """A frame's column names as text. Arrays have none, nor do frames with columns 0, 1, 2 and so on."""
    if not isinstance(X, pd.DataFrame):
        return None
    if X.columns.inferred_type == "string" or X.columns.empty:
        return np.asarray(X.columns, dtype=object)
    if X.columns.equals(pd.RangeIndex(X.shape[1])):
        return None
    return np.array([str(name) for name in X.columns], dtype=object)


def as_expression(X: Any) -> Expression:
    """Read a table of numbers. Missing and infinite values are left for ``require_finite``."""
    if not isinstance(X, pd.DataFrame):
        return Expression(_array_values(X))
    # scikit-learn's check visits every column of a frame, which takes longer than most of our fits.
    return Expression(_array_values(_frame_values(X)), X.index, gene_names(X))


def _array_values(X: Any) -> Floats:
    if type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size:
        return np.ascontiguousarray(X)
    from sklearn.utils import check_array  # A report describes steps, and loads no scikit-learn for that.

    try:
        return check_array(X, dtype=np.float64, order="C", ensure_all_finite=False, input_name="X")
    except ValueError as error:
        raise InputError(f"X must be a table of numbers, samples by genes. {error}") from error


def _frame_values(frame: pd.DataFrame) -> NDArray[Any]:
    values = frame.to_numpy()
    if values.dtype.kind in "biufc":
        return values
    others = frame.select_dtypes(exclude=["number", "bool"]).items()
    if text := [name for name, column in others if not _holds_numbers(column)]:
        raise InputError(
            f"X has {counted(len(text), 'column')} of something other than numbers: {name_some(text)}.\n"
            "Keep only the expression values, with the sample ids as the index."
        )
    return np.where(pd.isna(values), np.nan, values)


def _holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind == "O" and pd.to_numeric(column, errors="coerce").count() == column.count()


def remember_genes(estimator: Any, expression: Expression) -> None:
    """Set scikit-learn's ``n_features_in_`` and ``feature_names_in_``."""
    estimator.n_features_in_ = expression.values.shape[1]
    if expression.genes is None:
        vars(estimator).pop("feature_names_in_", None)
    else:
        estimator.feature_names_in_ = expression.genes


def find_genes(estimator: Any, X: Any) -> Ints | None:
    """The column of ``X`` that holds each training gene, or -1. None if columns go by position."""
    known, given = getattr(estimator, "feature_names_in_", None), gene_names(X)
    if known is None and given is not None and pd.api.types.is_integer_dtype(X.columns):
        known = np.arange(estimator.n_features_in_).astype(str).astype(object)
        if not np.array_equal(np.sort(X.columns), np.arange(len(known))):
            return None  # Otherwise these are a frame's default columns, reordered.
    if known is None or given is None:
        return None
    if known is given or np.array_equal(known, given):
        return np.arange(len(given))
    names, trained = pd.Index(given), pd.Index(known)
    repeated = names[names.duplicated()].intersection(trained).union(trained[trained.duplicated()].unique())
    if len(repeated):
        raise InputError(
            f"Genes cannot be matched by name, because some occur twice: {name_some(repeated)}.\n"
            "Keep one column for each gene."
        )
    first = np.flatnonzero(~names.duplicated())
    found = names[first].get_indexer(trained)
    return np.where(found >= 0, first[found], -1) if len(first) else found


def take_genes(
    estimator: Any, X: Any, wanted: Ints, *, allow_missing: bool = False, why: str = ""
) -> Expression:
    """The ``wanted`` training genes of new samples: by name from a frame, by position from an array."""
    columns = find_genes(estimator, X)
    if columns is None:
        whole = as_expression(X)
        whole.require_finite(allow_missing=allow_missing)
        if whole.values.shape[1] != estimator.n_features_in_:
            raise InputError(
                f"X has {whole.values.shape[1]} features, but {type(estimator).__name__} is expecting "
                f"{estimator.n_features_in_} features as input.\nGive the training columns in their order, "
                "or use data frames, whose genes are matched by name."
            )
        if len(wanted) == estimator.n_features_in_:
            return whole
        return Expression(whole.values.take(wanted, axis=1), whole.samples)
    columns = columns[wanted]
    if (columns < 0).any():
        absent = np.asarray(estimator.feature_names_in_)[wanted[columns < 0]]
        raise InputError(
            f"The new data lack {len(absent):,} of the {counted(len(wanted), 'gene')} that the model needs: "
            f"{name_some(absent)}.\n{why}Add them, or train a model on the genes that both data sets have."
        )
    if not len(columns):
        return Expression(np.empty((len(X), 0)), X.index)
    part = as_expression(X if np.array_equal(columns, np.arange(X.shape[1])) else X.iloc[:, columns])
    part.require_finite(allow_missing=allow_missing)
    return part
