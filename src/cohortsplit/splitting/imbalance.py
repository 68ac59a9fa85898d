"""Measure how alike the two sides of a split are."""

from dataclasses import dataclass

import numpy as np

from cohortsplit.data.cohort import natural_key
from cohortsplit.splitting.columns import MISSING, Factor, Floats, Ints, Mask, Measure, standardise

# A column with more levels is tabulated by its commonest, with the rest in one row.
MOST_LEVELS = 50
PERCENTILES = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class LevelBalance:
    """One level's counts. ``expected`` is its total times the training share.

    ``smd`` is the training proportion less the test proportion, over the cohort's standard deviation. About
    95% of random splits that are stratified on the outcome have an ``smd`` within ± ``random_smd``.
    """

    column: str
    level: str
    total: int
    train: int
    test: int
    difference: int
    expected: float
    train_percent: float
    test_percent: float
    smd: float
    random_smd: float


@dataclass(frozen=True)
class Summary:
    """A continuous column's observed values on one side. ``percentiles`` runs from 0 to 100."""

    n: int
    mean: float
    sd: float
    median: float
    percentiles: tuple[float, ...]


@dataclass(frozen=True)
class ContinuousBalance:
    """One continuous column on both sides. ``ks`` is the largest gap between their distribution functions."""

    column: str
    is_date: bool
    train: Summary
    test: Summary
    smd: float
    random_smd: float
    ks: float


@dataclass(frozen=True, eq=False)
class Sides:
    """A split, with the classes and patients that a random one would also have to respect."""

    train: Mask
    classes: Factor
    unit: Ints

    def deviations(self, factor: Factor) -> Floats:
        """Each level's training count less its share of the training set."""
        return factor.count(self.train) - factor.totals * self.train.sum() / len(self.train)

    def level_balance(self, factor: Factor) -> list[LevelBalance]:
        """A row for each level, in natural order with missing last."""
        by_name = sorted(range(len(factor.labels)), key=lambda code: _level_key(factor.labels[code]))
        common = set(sorted(by_name, key=(-factor.totals).__getitem__)[:MOST_LEVELS])
        rows = [self._level(factor.name, factor.labels[c], factor.codes == c) for c in by_name if c in common]
        if n_others := len(by_name) - len(common):
            rows.append(
                self._level(factor.name, f"({n_others:,} more)", ~np.isin(factor.codes, list(common)))
            )
        return rows

    def continuous_balance(self, measure: Measure) -> ContinuousBalance:
        """Compare the observed values of the two sides."""
        train, test = (np.sort(measure.values[side & measure.observed]) for side in (self.train, ~self.train))
        smd = random_smd = ks = np.nan
        if len(train) and len(test):
            smd, random_smd = self._standardised(measure.values)
            points = np.concatenate([train, test])
            below = [np.searchsorted(side, points, side="right") / len(side) for side in (train, test)]
            ks = float(np.abs(below[0] - below[1]).max())
        summaries = _summarise(train), _summarise(test)
        return ContinuousBalance(measure.name, measure.is_date, *summaries, smd, random_smd, ks)

    def _level(self, column: str, level: str, inside: Mask) -> LevelBalance:
        total, train = int(inside.sum()), int(inside[self.train].sum())
        n_train, n_samples, test = int(self.train.sum()), len(inside), total - train
        return LevelBalance(
            column, level, total, train, test, train - test, total * n_train / n_samples,
            100 * train / n_train, 100 * test / (n_samples - n_train),
            *self._standardised(inside.astype(float)),
        )  # fmt: skip

    def _standardised(self, values: Floats) -> tuple[float, float]:
        """The standardised difference, and its 95% limit in random splits by the normal approximation."""
        observed, z = ~np.isnan(values), standardise(values)
        smd = z[self.train & observed].mean() - z[~self.train & observed].mean()
        codes, share = self.classes.codes, self.train.mean()
        residual = z - (np.bincount(codes, z) / self.classes.totals)[codes]
        variance = np.sum(np.bincount(self.unit, residual) ** 2) / (share * (1 - share))
        return float(smd), float(1.96 * np.sqrt(variance) / observed.sum())


def _level_key(label: str) -> tuple[bool, object]:
    return label == MISSING, natural_key(label)


def _summarise(values: Floats) -> Summary:
    if not len(values):
        return Summary(0, np.nan, np.nan, np.nan, ())
    scale = float(np.abs(values).max()) or 1.0
    sd = float((values / scale).std(ddof=1)) * scale if len(values) > 1 else np.nan
    percentiles = np.quantile(values, PERCENTILES, method="inverted_cdf")
    return Summary(
        len(values), float(values.mean()), sd, float(np.median(values)), tuple(percentiles.tolist())
    )
