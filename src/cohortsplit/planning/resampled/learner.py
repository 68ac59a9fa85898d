"""What a plan asks of a model."""

from typing import TypeAlias

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.outcomes.target import Predicted

# Predictions, and their margins: the scores on a linear scale.
Answer: TypeAlias = tuple[Predicted, Floats]


class Learner:
    """``batch`` splits are fitted at once, and ``least_splits`` are drawn before a plan may stop."""

    is_compiled = False
    batch = 1
    least_splits = 50
    stands_in = False  # whether it only resembles the model
    needs_common_start = False  # whether the splits of a batch must share their smallest training set

    @property
    def shares_work(self) -> bool:
        """Whether all the sizes of a split take hardly longer than a few."""
        return self.is_compiled

    def predict(self, train: Flags, copies: Ints | None, seeds: list[int]) -> Answer:
        """``train``, a bootstrap's ``copies`` and the answer have the axes (n_splits, n_sizes, n_samples).

        Each size's training set holds that of the size before. Only held-out samples' answers count.
        """
        raise NotImplementedError
