"""How a split treats its outcome: as classes, as follow-up, or as a distribution."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pandas.api import types

from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.outcomes.target import Stratification, Target
from cohortsplit.splitting.columns import (
    Factor,
    Floats,
    Ints,
    Mask,
    Measure,
    as_numbers,
    holds_dates,
    is_blank,
    read_factor,
    require_columns,
)

FEWEST_TEST_SAMPLES = 3
RARE_CLASS_CHOICES = "Pool such a class with another, leave it out with --classes, or add samples."


@dataclass(frozen=True, eq=False)
class SplitOutcome:
    """The column ``name``, whose levels are the strata. ``frame`` is always some of the sheet's rows."""

    name: Any
    # Whether a split fails if some stratum cannot be on both sides.
    needs_every_stratum: ClassVar[bool] = False

    @property
    def columns(self) -> tuple[Any, ...]:
        return (self.name,)

    def gaps(self, frame: pd.DataFrame) -> dict[Any, Mask]:
        """By column: the rows that have no value in it."""
        if (blank := is_blank(frame[self.name])).all():
            raise InputError(
                f"No sample has a value for '{self.name}'.\nName the class column with --outcome."
            )
        return {self.name: blank}

    def strata(self, frame: pd.DataFrame, rows: Ints) -> Factor:
        return read_factor(str(self.name), frame[self.name])

    def measures(self, frame: pd.DataFrame, rows: Ints) -> list[Measure]:
        """The continuous columns to balance. ``rows`` are the frame's places in the whole sheet."""
        return []

    def allow_undersampling(self) -> None:
        """Refuse to make the strata equal, unless they are classes."""

    def require_trainable(self, strata: Factor, train: Mask) -> None:
        """Refuse a held-out set that leaves nothing to learn."""

    def warnings(self, strata: Factor, train: Mask) -> Iterator[Notice]:
        """Warn of strata that a side lacks."""
        for side, members, verb in (("training", train, "learned"), ("test", ~train, "scored")):
            if absent := sorted(strata.labels[code] for code in np.flatnonzero(strata.count(members) == 0)):
                lacks = f"The {side} set has no sample with {strata.name} = {name_some(absent)}."
                yield Notice("class_on_one_side", f"{lacks} {self._if_absent(strata, verb)}")

    def _if_absent(self, strata: Factor, verb: str) -> str:
        return f"That part of the outcome's range cannot be {verb}."


class ByClass(SplitOutcome):
    needs_every_stratum = True

    def require_trainable(self, strata: Factor, train: Mask) -> None:
        if len(present := np.flatnonzero(strata.count(train))) == 1 < len(strata.labels):
            raise InputError(
                f"--hold-out leaves only one class of '{strata.name}' to train on: "
                f"{strata.labels[present[0]]}.\nHold out other levels."
            )

    def warnings(self, strata: Factor, train: Mask) -> Iterator[Notice]:
        if len(strata.labels) == 1:
            message = (
                f"Every sample has the same '{strata.name}'. A classifier needs two classes; check --outcome."
            )
            yield Notice("one_class", message)
        yield from super().warnings(strata, train)
        n_test = strata.count(~train)
        few = np.flatnonzero((n_test > 0) & (n_test < FEWEST_TEST_SAMPLES))
        if len(strata.labels) > 2 and len(few):
            names = sorted(f"{strata.labels[c]} ({n_test[c]} of {strata.totals[c]:,})" for c in few)
            yield Notice(
                "small_test_class",
                f"Fewer than {FEWEST_TEST_SAMPLES} samples are in the test set for "
                f"{counted(len(few), 'class', 'classes')}: {name_some(names)}. So few say almost nothing of "
                f"a class, yet each class counts equally in the balanced accuracy. {RARE_CLASS_CHOICES}",
            )

    def _if_absent(self, strata: Factor, verb: str) -> str:
        if len(strata.labels) > 2:
            return f"Such a class cannot be {verb}. Hold out other levels, or leave it out with --classes."
        return "There will be no AUC. Hold out more levels, or others."


@dataclass(frozen=True, eq=False)
class ByFollowUp(SplitOutcome):
    """A Kaplan-Meier curve depends on the share of events, their times and the times of censoring alone."""

    time: Any

    @property
    def columns(self) -> tuple[Any, ...]:
        return self.name, self.time

    def gaps(self, frame: pd.DataFrame) -> dict[Any, Mask]:
        gaps = super().gaps(frame)
        require_columns(frame, [self.time], "--time")
        if self.time == self.name:
            raise InputError(
                f"--outcome and --time both name '{self.time}'.\n"
                "Name the column that tells events from censoring with --outcome, and the follow-up with "
                "--time."
            )
        if ((blank := is_blank(frame[self.time])) | gaps[self.name]).all():
            raise InputError(
                f"No sample has a value for both '{self.name}' and '{self.time}'.\nName the follow-up with "
                "--time."
            )
        return gaps | {self.time: blank}

    def measures(self, frame: pd.DataFrame, rows: Ints) -> list[Measure]:
        status = self.strata(frame, rows)
        if len(status.labels) > 3:  # The third is a competing event, which is balanced as the others are.
            raise InputError(
                f"With --time, '{status.name}' must tell events from censoring, but it has "
                f"{len(status.labels):,} levels: {name_some(sorted(status.labels))}.\n"
                "Pool them into censoring, the event and any competing event."
            )
        values = _read_durations(frame[self.time])
        return [
            Measure(f"{self.time} ({status.name} = {label})", np.where(status.codes == code, values, np.nan))
            for label, code in sorted((label, code) for code, label in enumerate(status.labels))
        ]

    def allow_undersampling(self) -> None:
        raise InputError(
            "Drawing as many events as censored samples would distort every survival curve.\n"
            "With --time, leave out --undersample and --per-class."
        )

    def _if_absent(self, strata: Factor, verb: str) -> str:
        return f"That is harmless if it means censored. If it is the event, nothing can be {verb}."


@dataclass(frozen=True, eq=False)
class ByDistribution(SplitOutcome):
    """A target's own strata and measures, which have a row for each row of the sheet."""

    own: Stratification

    def strata(self, frame: pd.DataFrame, rows: Ints) -> Factor:
        return read_factor(str(self.name), pd.Series(np.array(self.own.names)[self.own.codes[rows]]))

    def measures(self, frame: pd.DataFrame, rows: Ints) -> list[Measure]:
        return [
            Measure(f"{self.name} {key}".strip(), values[rows]) for key, values in self.own.measures.items()
        ]

    def allow_undersampling(self) -> None:
        raise InputError(
            f"'{self.name}' has no classes to make equal.\nLeave out --undersample and --per-class."
        )


def split_outcome(samples: Any, name: Any, time: Any = None, target: Target | None = None) -> SplitOutcome:
    """What the arguments of `balanced_split` ask for."""
    if time is not None:
        return ByFollowUp(name, time)
    if target is None or not target.stratification.measures:
        return ByClass(name)
    if len(target) != len(samples):
        raise InputError(
            f"The target has {counted(len(target), 'row')}, for {counted(len(samples), 'sample')}.\n"
            "Give one for each row of the sheet, in its order."
        )
    return ByDistribution(name, target.stratification)


def _read_durations(column: pd.Series) -> Floats:
    if holds_dates(column):
        raise InputError(
            f"'{column.name}' (--time) holds dates.\n"
            "Give the time from each patient's entry to the event or the last contact, as a number."
        )
    values = as_numbers(column)
    if (bad := ~np.isfinite(values) | (values < 0) | types.is_bool_dtype(column)).any():
        raise InputError(
            f"'{column.name}' (--time) is not a number from 0 up for {counted(int(bad.sum()), 'sample')}: "
            f"{name_some(f'{name} ({cell})' for name, cell in column[bad].items())}.\n"
            "Correct these times, or empty them to exclude the samples."
        )
    return values
