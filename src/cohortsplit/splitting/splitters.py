"""Balanced splits as scikit-learn cross-validators."""

import warnings
from collections.abc import Iterator
from copy import deepcopy
from fractions import Fraction
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator

from cohortsplit.errors import CohortWarning, InputError, counted, name_some
from cohortsplit.parallel import child_seeds
from cohortsplit.resampling.alignment import aligned, warn_of_positions
from cohortsplit.splitting.columns import (
    Factor,
    Ints,
    Mask,
    column_kind,
    is_blank,
    read_covariates,
    read_factor,
    read_measure,
)
from cohortsplit.splitting.drawing import draw_split
from cohortsplit.splitting.lottery import deal_folds
from cohortsplit.splitting.margins import Margins, build_margins
from cohortsplit.splitting.quotas import Size, read_share
from cohortsplit.splitting.sheet import as_list, order_by_id, require_columns


class _BalancedSplitter(BaseCrossValidator):
    """What both splitters share: lining up their inputs, and scikit-learn's protocol."""

    # With metadata routing on, scikit-learn passes groups only to a splitter that asks for them.
    __metadata_request__split: ClassVar = {"groups": True}
    _fewest_splits: ClassVar[int]

    def __init__(
        self, n_splits: int, covariates: Any, categorical: Any, continuous: Any, random_state: Any
    ) -> None:
        if not isinstance(n_splits, Integral) or n_splits < self._fewest_splits:
            raise InputError(f"n_splits is {n_splits}. Give a whole number from {self._fewest_splits} up.")
        self.n_splits: int = n_splits
        self.covariates: Any = covariates
        self.categorical: Any = categorical
        self.continuous: Any = continuous
        self.random_state: Any = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training and test positions of each split.

        Parameters
        ----------
        X : array or DataFrame of shape (n_samples, n_features)
            Only its length and index are used.
        y : array of shape (n_samples,), optional
            Classes to stratify on. A regression target is balanced as a continuous covariate.
        groups : array of shape (n_samples,), optional
            Each sample's patient. Patients stay whole.
        """
        n_samples = X.shape[0] if hasattr(X, "shape") else len(X)
        ids = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
        order = np.arange(n_samples) if ids is None else order_by_id(ids)
        if (
            ids is not None
            and isinstance(y, pd.DataFrame | pd.Series)
            and not y.index.equals(ids)
            and len(y) == n_samples
            and y.index.isin(ids).all()
        ):
            warn_of_positions()  # The folds must suit the labels that scikit-learn will fit on.
            y = y.set_axis(ids)
        known = ids
        if ids is None and isinstance(y, pd.Series) and np.shape(self.covariates)[:1] != (n_samples,):
            known = y.index  # A pipeline has made an array of a subset, and only the labels still have ids.
        covariates, labels, patients = (
            _line_up(table, name, index, n_samples).iloc[order]
            for table, name, index in (
                (self.covariates, "covariates", known),
                (y, "y", ids),
                (groups, "groups", ids),
            )
        )
        if ids is not None and isinstance(y, pd.DataFrame | pd.Series) and not y.index.equals(ids):
            message = (
                "y is not in the order of X, so the folds follow its labels by id. scikit-learn pairs them "
                "by position.\nPass y.loc[X.index], or y.to_numpy() if it was shuffled on purpose."
            )
            warnings.warn(message, CohortWarning, stacklevel=2)
        for in_test in self._test_sets(self._margins(covariates, labels, patients)):
            yield np.sort(order[~in_test]), np.sort(order[in_test])

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of splits."""
        return self.n_splits

    def _test_sets(self, margins: Margins) -> Iterator[Mask]:
        raise NotImplementedError

    def _margins(self, frame: pd.DataFrame, labels: pd.DataFrame, patients: pd.DataFrame) -> Margins:
        categorical, continuous = as_list(self.categorical), as_list(self.continuous)
        require_columns(frame, [*frame.columns, *categorical, *continuous], "covariates")
        covariates = read_covariates(frame, frame.columns, categorical, continuous)
        classes = Factor("y", np.zeros(len(frame), dtype=np.int64), ("all",))
        for _, target in labels.items():
            if not _holds_classes(target):
                covariates.append(read_measure("y", target))
            elif labels.shape[1] == 1:
                classes = read_factor("y", target)
            else:
                covariates.append(read_factor("y", target))
        if patients.empty:
            return build_margins(classes, covariates, np.arange(len(frame)))
        if (blank := is_blank(patients.iloc[:, 0])).any():
            raise InputError(
                f"groups is empty for {counted(int(blank.sum()), 'sample')}: "
                f"{name_some(patients.index[blank])}.\n"
                "Give every sample a patient."
            )
        return build_margins(classes, covariates, read_factor("", patients.iloc[:, 0]).codes)

    def _generators(self, count: int) -> list[np.random.Generator]:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = int(seed.randint(2**31 - 1))
        return [np.random.default_rng(child) for child in child_seeds(seed, count)]

    def __sklearn_clone__(self) -> Self:
        return deepcopy(self)

    def __repr__(self) -> str:
        shown = {
            name: repr(value) for name, value in vars(self).items() if value is not None and name[0] != "_"
        }
        if self.covariates is not None:
            shown["covariates"] = f"<{name_some(pd.DataFrame(self.covariates).columns)}>"
        return f"{type(self).__name__}({', '.join(f'{name}={value}' for name, value in shown.items())})"


class BalancedKFold(_BalancedSplitter):
    """K folds that are alike in the outcome and the covariates, for any scikit-learn ``cv=``.

    Parameters
    ----------
    n_splits : int
        The number of folds.
    covariates : DataFrame, Series or array, optional
        The columns to balance. They are matched on the index of ``X``, or failing that of ``y``, so they may
        cover more samples, as in nested cross-validation.
        Otherwise they need one row for each row of ``X``.
    categorical, continuous : list of str, optional
        Covariates whose type should not be inferred.
    random_state : int, RandomState, Generator or None
        The seed.

    Examples
    --------
    >>> import pandas as pd
    >>> sheet = pd.DataFrame({"relapse": [0, 1] * 15, "er": ["+", "+", "-"] * 10})
    >>> cv = BalancedKFold(5, covariates=sheet[["er"]], random_state=0)
    >>> [int((sheet["er"].iloc[test] == "-").sum()) for _, test in cv.split(sheet, sheet["relapse"])]
    [2, 2, 2, 2, 2]
    """

    _fewest_splits = 2

    def __init__(
        self,
        n_splits: int = 5,
        *,
        covariates: Any = None,
        categorical: Any = None,
        continuous: Any = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(n_splits, covariates, categorical, continuous, random_state)

    def _test_sets(self, margins: Margins) -> Iterator[Mask]:
        if margins.n_units < self.n_splits:
            units = counted(margins.n_units, "patient" if margins.grouped else "sample")
            raise InputError(
                f"Cannot make {self.n_splits} folds from {units}.\nAsk for fewer folds (n_splits)."
            )
        folds = deal_folds(margins, self.n_splits, self._generators(1)[0])
        absent = (margins.counts(folds)[:, margins.classes] == 0).any(axis=0)
        if absent.any():
            names = name_some(sorted(margins.factors[1].labels[code] for code in np.flatnonzero(absent)))
            message = (
                f"Some of the {self.n_splits} folds have no sample of class {names}. Ask for fewer folds."
            )
            warnings.warn(message, CohortWarning, stacklevel=3)
        yield from folds[:, margins.unit]


class BalancedShuffleSplit(_BalancedSplitter):
    """Independent draws of `balanced_split`'s method, for any scikit-learn ``cv=``.

    Parameters
    ----------
    n_splits : int
        The number of splits.
    train_size, test_size : float, Fraction, str or int, optional
        A share or a count of samples. Every sample is on one side, so one of the two is enough. With neither,
        two thirds train.
    covariates, categorical, continuous, random_state
        As for `BalancedKFold`.

    Examples
    --------
    >>> import pandas as pd
    >>> sheet = pd.DataFrame({"relapse": [0, 1] * 15, "er": ["+", "+", "-"] * 10})
    >>> cv = BalancedShuffleSplit(3, test_size=0.2, covariates=sheet[["er"]], random_state=0)
    >>> [len(test) for _, test in cv.split(sheet, sheet["relapse"])]
    [6, 6, 6]
    """

    _fewest_splits = 1

    def __init__(
        self,
        n_splits: int = 10,
        *,
        train_size: Size | None = None,
        test_size: Size | None = None,
        covariates: Any = None,
        categorical: Any = None,
        continuous: Any = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(n_splits, covariates, categorical, continuous, random_state)
        self.train_size = train_size
        self.test_size = test_size

    def _test_sets(self, margins: Margins) -> Iterator[Mask]:
        share, nobody = self._share(len(margins.unit)), np.zeros(len(margins.unit), dtype=bool)
        for rng in self._generators(self.n_splits):
            yield ~draw_split(margins, share, nobody, nobody, rng)

    def _share(self, n_samples: int) -> Fraction:
        shares = set()
        if self.train_size is not None:
            shares.add(read_share(self.train_size, n_samples, "train_size"))
        if self.test_size is not None:
            shares.add(1 - read_share(self.test_size, n_samples, "test_size"))
        if len({round(share * n_samples) for share in shares}) > 1:
            raise InputError(
                f"train_size={self.train_size} and test_size={self.test_size} do not add up to all "
                f"{counted(n_samples, 'sample')}.\nGive only one of them."
            )
        return min(shares, default=Fraction(2, 3))


def _line_up(table: Any, name: str, ids: pd.Index | None, n_samples: int) -> pd.DataFrame:
    """A row of ``table`` for each row of X: by id where both have ids, else by position."""
    if table is None:
        return pd.DataFrame(index=range(n_samples))
    frame = pd.DataFrame(aligned(table, name, ids, lookup=True))
    if len(frame) != n_samples:
        raise InputError(
            f"X has {counted(n_samples, 'row')} and {name} has {len(frame):,}, and they share no index "
            "to match them on.\nGive both as data frames indexed by sample id, or give equal lengths."
        )
    return frame


def _holds_classes(target: pd.Series) -> bool:
    return column_kind(target) == "categorical" or bool(target.value_counts().min() > 1)
