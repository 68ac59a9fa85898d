"""Which samples to hold out: balanced splits that are still fair draws."""

from cohortsplit.splitting.columns import column_kind
from cohortsplit.splitting.holdout import balanced_split, draw_equal_classes
from cohortsplit.splitting.result import Split
from cohortsplit.splitting.splitters import BalancedKFold, BalancedShuffleSplit

__all__ = [
    "BalancedKFold",
    "BalancedShuffleSplit",
    "Split",
    "balanced_split",
    "column_kind",
    "draw_equal_classes",
]
