"""Top-scoring pairs for time to an event."""

from typing import Any, ClassVar

from cohortsplit.arrays import Floats
from cohortsplit.models.pairs import PairVotes
from cohortsplit.models.survival.absolute_risk import LEAST_SLOPE, cox_slopes
from cohortsplit.models.survival.base import SurvivalModel, Training
from cohortsplit.outcomes.survival.cox import martingale_residuals
from cohortsplit.saved_state import Layout


class CoxGenePairs(PairVotes, SurvivalModel):
    """A risk score from the votes of rules "A above B", as in `cohortsplit.classifiers.GenePairs`.

    Parameters
    ----------
    n_pairs : int, optional
        The number of rules. By default inner cross-validation chooses from 1 to 25.
    n_folds : int
        At most this many inner folds, and no more than there are patients with the event.
    max_genes : int, optional
        The most genes that the model may use, in every inner fold too. A rule takes two.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    rules_ : list of (str, str)
        The genes A and B of each rule, best first. A above B is a vote for an earlier event.

    Notes
    -----
    Rules are chosen by how they part the martingale residuals, which is the numerator of the log-rank test.
    The sum of the votes is scaled to a log hazard ratio by a slope that is fitted to held-out votes.
    """

    _saved: ClassVar[Layout] = {**SurvivalModel._saved, **PairVotes._saved}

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

    def _fit(self, X: Floats, training: Training) -> None:
        times = training.times
        rules, held_out = self._find_rules(X, martingale_residuals(times)[:, None], training.folds)
        slope = LEAST_SLOPE if held_out is None else float(cox_slopes(times, held_out)[0][0])
        own = self._set_rules(X, rules, slope)
        self._fit_risk(times, own if held_out is None else slope * held_out[:, 0])
