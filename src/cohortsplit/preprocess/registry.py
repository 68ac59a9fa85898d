"""The steps that a study can declare, in the order in which they are applied."""

from collections.abc import Mapping, Sequence
from typing import Any

from cohortsplit.preprocess.batch_offsets import BatchOffsets
from cohortsplit.preprocess.floor import Floor
from cohortsplit.preprocess.housekeeping import Housekeeping, HousekeepingCounts
from cohortsplit.preprocess.impute import Impute
from cohortsplit.preprocess.keep_gaps import KeepGaps
from cohortsplit.preprocess.log2 import Log2
from cohortsplit.preprocess.log_cpm import LogCPM
from cohortsplit.preprocess.max_missing import MaxMissing
from cohortsplit.preprocess.median_center import MedianCenter
from cohortsplit.preprocess.rank import Rank
from cohortsplit.preprocess.soft_log import SoftLog
from cohortsplit.preprocess.step import Step

STEPS: dict[str, type[Step]] = {
    step.tag: step
    for step in (
        Floor,
        Log2,
        LogCPM,
        SoftLog,
        Rank,
        MedianCenter,
        Housekeeping,
        HousekeepingCounts,
        MaxMissing,
        BatchOffsets,  # A median over batches that differ would fill a gap with another batch's level.
        Impute,
        KeepGaps,
    )
}


def for_order_alone(steps: Sequence[Step]) -> list[Step] | None:
    """What is left of the steps for a model that reads only the order of a sample's genes, and takes gaps.

    Those that keep the order go, and gaps are not filled: either would tie it to this lab's units, or to
    other genes. None if a step changes the order, for then all must stay.
    """
    left = [KeepGaps() if step.fills_gaps else step for step in steps if not step.keeps_order]
    return left if all(step.ignores_units for step in left) else None


def declared_steps(settings: Mapping[str, Any]) -> list[Step]:
    """The unfitted steps that these settings ask for."""
    return [step for made in STEPS.values() if (step := made.from_settings(settings))]
