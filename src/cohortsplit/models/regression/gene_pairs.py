"""Top-scoring pairs for a continuous outcome."""

from typing import Any, ClassVar

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.models.pairs import PairVotes
from cohortsplit.models.regression.base import Regressor, Training
from cohortsplit.saved_state import Layout

_LEAST_SLOPE = 0.01  # of the slope in the training samples. Above 0, predictions keep their order.


class GenePairRegression(PairVotes, Regressor):
    """A prediction from the votes of rules "A above B", as in `cohortsplit.classifiers.GenePairs`.

    Parameters
    ----------
    n_pairs : int, optional
        The number of rules. By default inner cross-validation chooses from 1 to 25.
    n_folds : int
        At most this many inner folds.
    max_genes : int, optional
        The most genes that the model may use, in every inner fold too. A rule takes two.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    rules_ : list of (str, str)
        The genes A and B of each rule, best first. A above B is a vote for a higher outcome.

    Notes
    -----
    Rules are chosen by their covariance with the outcome. The sum of the votes is scaled to the outcome's
    unit by a slope that is fitted to held-out votes.
    """

    _saved: ClassVar[Layout] = {**Regressor._saved, **PairVotes._saved}

    def __init__(
        self,
        n_pairs: int | None = None,
        *,
        n_folds: int = 5,
        max_genes: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_pairs = n_pairs
        self.n_folds = n_folds
        self.max_genes = max_genes
        self.random_state = random_state

    def _fit(self, X: Floats, training: Training) -> Floats | None:
        y = training.y
        rules, held_out = self._find_rules(X, y[:, None], training.folds)
        own = rules.scores(X)[:, 0]
        slope = _slope(own, y)
        if held_out is not None:
            slope = max(_slope(held_out[:, 0], y), _LEAST_SLOPE * slope)
        offset = y.mean() - slope * own.mean()
        self._set_rules(X, rules, slope, offset)
        return None if held_out is None else offset + slope * held_out[:, 0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # A few votes cannot follow one feature's exact value.
        return tags


def _slope(scores: Floats, y: Floats) -> float:
    centred = scores - scores.mean()
    return float(centred @ y / (np.sum(centred**2) or np.inf))
