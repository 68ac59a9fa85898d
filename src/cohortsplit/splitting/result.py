"""A split and the evidence of its balance."""

from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

import pandas as pd

from cohortsplit.errors import InputError, Notice
from cohortsplit.results import Part, Shown, in_brief, plain
from cohortsplit.splitting.columns import Ints
from cohortsplit.splitting.imbalance import ContinuousBalance, LevelBalance

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class HeldOut:
    """The levels of a column whose samples are the test set, spelled as the sheet spells them."""

    column: str
    levels: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Balance(Shown):
    """How a split was drawn, and how alike its two sides are.

    Attributes
    ----------
    excluded : dict
        The reason for each excluded sample, by id.
    method, outcome : str
        How the split was drawn, and the class column.
    group : str or None
        The patient column.
    n_samples, n_train, n_test : int
        Counts of samples. ``n_samples`` leaves out the excluded ones.
    n_train_patients, n_test_patients : int or None
        Counts of patients, if there is a patient column.
    types : dict
        ``categorical`` or ``continuous`` for each covariate.
    cuts : dict
        The median at which ``method="strata"`` cut each continuous covariate.
    levels : tuple of LevelBalance
        Counts for each class, each level of a covariate, and the gaps of each continuous covariate.
    continuous : tuple of ContinuousBalance
        Each continuous covariate's distribution on both sides. With ``time``, the times under each label of
        the outcome come first, named like ``years (dead = 1)``.
    max_deviation : float
        The largest distance of a level's training count from its share. Under 1 means floor or ceiling.
    max_smd, max_ks : float
        The largest absolute standardised mean difference and Kolmogorov-Smirnov distance of a continuous
        covariate. NaN if there is none.
    warnings, notes : tuple of Notice
        What may change how the split should be read, and what was decided on the way.
    time : str or None
        The follow-up column of a survival outcome. ``outcome`` is then the event column.
    held_out : HeldOut or None
        The column and levels that make up the test set, if ``method`` is ``hold_out``.
    n_fixed : int or None
        How many samples had their side fixed beforehand. The other ``n_samples - n_fixed`` were drawn.
        None in a stored record that does not say.
    """

    excluded: dict[Any, str]
    method: str
    outcome: str
    group: str | None
    n_samples: int
    n_train: int
    n_test: int
    n_train_patients: int | None
    n_test_patients: int | None
    types: dict[str, str]
    cuts: dict[str, float]
    levels: tuple[LevelBalance, ...]
    continuous: tuple[ContinuousBalance, ...]
    max_deviation: float
    max_smd: float
    max_ks: float
    warnings: tuple[Notice, ...]
    notes: tuple[Notice, ...]
    time: str | None = None
    held_out: HeldOut | None = None
    n_fixed: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """Everything but the assignment, as strict JSON holds it."""
        return {field.name: plain(getattr(self, field.name)) for field in fields(Balance)}

    def balance_table(self) -> pd.DataFrame:
        """Both sides and their difference, column by column, like Table 1 of Thakur et al.

        A level's row holds counts, and ``expected`` is its share of the training set. A continuous column has
        rows for its ``mean``, ``sd`` and ``median``. ``smd`` is the standardised difference.
        """
        rows = [asdict(level) for level in self.levels]
        for measure in self.continuous:
            for statistic in ("mean", "sd", "median"):
                train, test = getattr(measure.train, statistic), getattr(measure.test, statistic)
                row = {"column": measure.column, "level": statistic, "train": train, "test": test}
                distances = {"smd": measure.smd, "ks": measure.ks} if statistic == "mean" else {}
                rows.append({**row, "difference": train - test, **distances})
        # The times of a survival outcome are no covariates, and stay with the outcome at the top.
        places = {name: place for place, name in enumerate(self.types)}
        rows.sort(key=lambda row: places.get(row["column"], -1))
        return pd.DataFrame(
            rows, columns=["column", "level", "train", "test", "difference", "expected", "smd", "ks"]
        )

    def plot(self) -> "Figure":
        """Draw the standardised differences against the range that random splits give."""
        from cohortsplit.plots.balance import plot_differences

        return plot_differences(self.to_dict())

    def plot_distributions(self) -> "Figure":
        """Draw each continuous covariate's distribution function on both sides."""
        from cohortsplit.plots.balance import plot_distributions

        if not self.continuous:
            raise InputError(
                "This split has no continuous covariate to draw.\nUse plot() or balance_table()."
            )
        return plot_distributions(self.to_dict())

    def _parts(self) -> list[Part]:
        sizes = (
            f"{self.n_train:,} for training, {self.n_test:,} for testing, {len(self.excluded):,} excluded."
        )
        rows = [
            [str(row.column), str(row.level), f"{row.train:.5g}", f"{row.test:.5g}"]
            for row in self.balance_table().itertuples()
        ]
        return ["Split", sizes, [["Column", "Level", "Training", "Test"], *rows], *in_brief(self.warnings)]

    def __repr__(self) -> str:
        distances = f", SMD {self.max_smd:.3f}, KS {self.max_ks:.3f}" if self.continuous else ""
        head = (
            f"{type(self).__name__}({self.method}: {self.n_train:,} train, {self.n_test:,} test, "
            f"{len(self.excluded):,} excluded; levels within {self.max_deviation:.2f} of their share"
            f"{distances})"
        )
        return "\n".join([head, *(f"  Warning: {warning.message}" for warning in self.warnings)])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Split(Balance):
    """Which samples train and which test. It also has every attribute of `Balance`.

    Attributes
    ----------
    train, test : ndarray of int
        Row positions in the frame that was split, ascending.
    assignment : Series
        ``train``, ``test`` or ``excluded`` for every row, by sample id.
    """

    train: Ints
    test: Ints
    assignment: pd.Series

    def to_frame(self) -> pd.DataFrame:
        """The columns ``sample_id`` and ``set``, with a row for every row of the sheet."""
        return self.assignment.reset_index()
