"""Warnings and notes about a split and the columns that it balances."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse

import numpy as np
import pandas as pd

from cohortsplit.errors import Notice, counted, name_some, naming
from cohortsplit.splitting.columns import MISSING, Covariate, Factor, Measure, as_numbers, factor_of
from cohortsplit.splitting.imbalance import Sides
from cohortsplit.splitting.sheet import Sheet

FEWEST_TO_JUDGE = 12
# A side of so few groups, which are this large on average, is more likely of sites than of patients.
FEW_GROUPS, LARGE_GROUP = 5, 5


def covariate_warnings(covariates: Sequence[Covariate]) -> Iterator[Notice]:
    """Warn of columns that are probably not what the user means to balance."""
    for covariate in covariates:
        name = covariate.name
        if isinstance(covariate, Measure) and covariate.n_infinite:
            n_values = counted(covariate.n_infinite, "infinite value")
            yield Notice(
                "infinite_values", f"'{name}' has {n_values}, balanced as missing. Check the column."
            )
        if isinstance(covariate, Factor) and (text := _text_among_numbers(covariate)):
            yield Notice(
                "text_among_numbers",
                f"'{name}' is balanced as {len(covariate.labels):,} separate levels because it holds text. "
                "Replace the text with numbers or empty cells to balance it as continuous."
                + naming(text, "Text"),
            )
        elif _looks_like_id(covariate):
            yield Notice(
                "covariate_like_id",
                f"'{name}' looks like an id: few samples share a value. Balancing it does little. Leave it "
                "out of --balance, and name it with --group if it identifies patients.",
            )


def exclusion_warnings(sheet: Sheet) -> Iterator[Notice]:
    """Name the rows that lack an outcome or a time."""
    for reason in dict.fromkeys(sheet.excluded.values()):
        names = [name for name, own in sheet.excluded.items() if own == reason]
        yield Notice(
            "missing_outcome", f"Excluded {counted(len(names), 'sample')} with {reason}.{naming(names)}"
        )


def group_warning(sheet: Sheet, sides: Sides) -> Iterator[Notice]:
    """Warn of a patient column that leaves a side with a handful of large groups."""
    n_train, n_test = (len(np.unique(sides.unit[side])) for side in (sides.train, ~sides.train))
    if min(n_train, n_test) < FEW_GROUPS and len(sides.unit) >= LARGE_GROUP * (n_train + n_test):
        yield Notice(
            "few_groups",
            f"'{sheet.group}' (--group) has only {n_train + n_test:,} values: {n_train:,} in training "
            f"and {n_test:,} in the test set. Each counts as one patient, which is too few for folds and "
            f"intervals. If they are sites or batches, use --hold-out {sheet.group}=LEVEL and not --group.",
        )


def draw_warnings(sheet: Sheet, sides: Sides, factors: Sequence[Factor], n_wanted: int) -> Iterator[Notice]:
    """Say where a draw missed its size, or the share of a level that it was to balance."""
    if (n_train := sides.train.sum()) != n_wanted:
        message = f"{n_train:,} samples train, not {n_wanted:,}, because patients stay whole."
        yield Notice("size_not_met", message)
    if sheet.named.any():
        cause = "The samples on fixed sides limit the balance."
    elif sheet.group is not None:
        cause = "Keeping patients whole limits the balance."
    else:
        cause = "No split was found that fits every level. Balance fewer columns, or pool rare levels."
    yield from level_warning(sides, factors, cause)


def level_warning(sides: Sides, factors: Sequence[Factor], cause: str) -> Iterator[Notice]:
    """Name the levels that are not at the floor or ceiling of their share, worst first."""
    off = []
    for factor in factors:
        deviations, counts = sides.deviations(factor), factor.count(sides.train)
        for code in np.flatnonzero(np.abs(deviations) >= 1):
            gap = deviations[code]
            text = f"{factor.name} = {factor.labels[code]} has {counts[code]:,} for {counts[code] - gap:,.1f}"
            off.append((-round(abs(gap), 9), f"{text} ({gap:+.1f})"))
    if off:
        yield Notice(
            "levels_off",
            f"The training count is a sample or more from its share in {counted(len(off), 'level')}: "
            f"{name_some(text for _, text in sorted(off))}. {cause}",
        )


def one_sided_note(sides: Sides, covariates: Sequence[Covariate]) -> Iterator[Notice]:
    """Name the levels that one side lacks."""
    names = []
    for factor in filter(None, map(factor_of, filterfalse(_looks_like_id, covariates))):
        totals, counts = factor.totals, factor.count(sides.train)
        for code in np.flatnonzero((counts == 0) | (counts == totals)):
            side = "training" if counts[code] else "test"
            names.append(
                f"{factor.name} = {factor.labels[code]} ({counted(int(totals[code]), 'sample')}, {side})"
            )
    if names:
        yield Notice("level_on_one_side", f"On one side only: {name_some(sorted(names))}.")


def small_class_note(sides: Sides) -> Iterator[Notice]:
    """Name the classes whose share of one side is under one sample."""
    share = min(sides.train.sum(), (~sides.train).sum()) / len(sides.train)
    if small := [
        sides.classes.labels[code] for code in np.flatnonzero(sides.classes.totals * share < 1 - 1e-9)
    ]:
        yield Notice(
            "small_class",
            "Too small for a share of both sides, and given a sample on each anyway: "
            f"{name_some(sorted(small))}. Chances of training therefore differ between classes.",
        )


def _text_among_numbers(factor: Factor) -> list[str]:
    labels = pd.Series([label for label in factor.labels if label != MISSING], dtype=object)
    is_text = np.isnan(as_numbers(labels))
    return sorted(labels[is_text]) if (~is_text).sum() > max(10, 2 * is_text.sum()) else []


def is_like_id(n_levels: int, n_samples: int) -> bool:
    return n_levels > max(10, n_samples / 3)


def _looks_like_id(covariate: Covariate) -> bool:
    if isinstance(covariate, Factor):
        return is_like_id(len(covariate.labels), len(covariate.codes))
    values = np.sort(covariate.values[covariate.observed])
    return not covariate.is_date and len(values) >= FEWEST_TO_JUDGE and bool((np.diff(values) == 1).all())
