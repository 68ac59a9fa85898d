"""How many samples train: in all, in each class, and in each level."""

from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral

import numpy as np

from cohortsplit.errors import InputError, counted, name_some
from cohortsplit.splitting.columns import Factor, Floats, Ints, Mask
from cohortsplit.splitting.margins import Margins

Size = int | float | str | Fraction

# The most that a level's chance of training may move so that its count also fits the share as it was typed.
MOST_SHIFT = 0.02


@dataclass(frozen=True, eq=False)
class Quotas:
    """For each level of the margins, its expected training count and the least and most that it may get."""

    expected: Floats
    low: Floats
    high: Floats

    def excess(self, counts: Floats) -> Floats:
        """How far each count lies outside its range."""
        return np.abs(counts - np.clip(counts, self.low, self.high))


def read_share(size: Size, n_samples: int, option: str = "training size (--train)") -> Fraction:
    """The share of the samples that a share or a count asks for."""
    if isinstance(size, str) and size.strip().isdecimal():
        size = int(size)
    if isinstance(size, Integral) and not isinstance(size, bool):
        if not 0 < int(size) < n_samples:
            raise InputError(
                f"The {option} is {size}, but there are {counted(n_samples, 'sample')} to split.\n"
                "Give a count that leaves samples on both sides, or a share such as 2/3."
            )
        return Fraction(int(size), n_samples)
    try:
        share = Fraction(str(size).replace(" ", "")).limit_denominator(10**6)
    except (ValueError, ZeroDivisionError):
        share = Fraction(0)
    if not 0 < share < 1:
        raise InputError(
            f"The {option} is {size}, which is neither a share between 0 and 1 nor a whole count.\n"
            "Give a share such as 2/3 or 0.7, or a count such as 150."
        )
    return share


def class_limits(classes: Factor, in_train: Mask, in_test: Mask) -> tuple[Ints, Ints]:
    """The fewest and most training samples of each class that leave it on both sides."""
    low = np.maximum(classes.count(in_train), 1)
    high = classes.totals - np.maximum(classes.count(in_test), 1)
    if (low > high).any():
        raise InputError(
            f"--keep-train or --keep-test puts a whole class of '{classes.name}' on one side: "
            f"{name_some(sorted(classes.labels[code] for code in np.flatnonzero(low > high)))}.\n"
            "Each class is needed on both sides. Take some of its samples off the list."
        )
    return low, high


def require_reachable(n_train: int, classes: Factor, in_train: Mask, in_test: Mask) -> None:
    """Refuse a training size that cannot keep the fixed sides and have every class on both."""
    low, high = (int(limit.sum()) for limit in class_limits(classes, in_train, in_test))
    if not low <= n_train <= high:
        kept = f", and {in_train.sum():,} are kept for training and {in_test.sum():,} for testing"
        raise InputError(
            f"Cannot train on {n_train:,} of {counted(len(in_train), 'sample')}: each class is needed on "
            f"both sides{kept if (in_train | in_test).any() else ''}.\n"
            f"Give a training size (--train) from {low:,} to {high:,}."
        )


def set_quotas(margins: Margins, share: Fraction, in_train: Mask, in_test: Mask) -> Quotas:
    """Give each level its part of the training set, as far as the samples on fixed sides allow."""
    n_train = round(share * len(margins.unit))
    parts = []
    for factor in margins.factors:
        expected, low, high = _proportional(factor.totals, n_train, None if margins.grouped else share)
        is_outcome = factor is margins.factors[1]
        least, most = (
            class_limits(factor, in_train, in_test)
            if is_outcome
            else (factor.count(in_train), factor.count(~in_test))
        )
        if ((expected < least) | (expected > most)).any():
            expected = spread(n_train, expected, factor.totals, least, most)
            low, high = np.floor(expected + 1e-9), np.ceil(expected - 1e-9)
        parts.append((expected, low, high))
    return Quotas(*map(np.concatenate, zip(*parts, strict=True)))


def spread(total: float, start: Floats, rates: Ints, low: Floats | Ints, high: Floats | Ints) -> Floats:
    """Move all of ``start`` at their ``rates``, each within its limits, until they sum to ``total``."""
    # The sum is linear in the step, between the steps at which some value meets a limit.
    steps = np.union1d([0], np.clip((np.array([low, high]) - start) / np.maximum(rates, 1), -1, 1))
    sums = np.array([np.clip(start + step * rates, low, high).sum() for step in steps])
    return np.clip(start + np.interp(total, sums, steps) * rates, low, high)


def _proportional(totals: Ints, n_train: int, typed: Fraction | None) -> tuple[Floats, Floats, Floats]:
    """Two thirds of 418 is 279, a little more. Fit both shares where that costs next to no fairness."""
    n_samples = int(totals.sum())
    expected = totals * n_train / n_samples
    low, high = np.floor(expected), np.ceil(expected)
    if typed is None:
        return expected, low, high
    as_typed = totals * typed.numerator / typed.denominator
    both = np.maximum(low, np.floor(as_typed)), np.minimum(high, np.ceil(as_typed))
    if ((both[0] <= expected) & (expected <= both[1])).all():
        return expected, *both
    shifted = spread(n_train, expected, totals, *both)
    if abs(shifted.sum() - n_train) < 1e-6 and (np.abs(shifted - expected) / totals).max() <= MOST_SHIFT:
        return shifted, *both
    return expected, low, high
