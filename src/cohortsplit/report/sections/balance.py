"""Which ones were held out, and how alike the two sides are."""

from datetime import date, timedelta
from functools import partial

from cohortsplit.plots.balance import plot_differences, plot_distributions
from cohortsplit.report.blocks import Block, Cell, Number, Picture, Section, Table
from cohortsplit.report.contents import Contents, Record


def balance(contents: Contents) -> Section | None:
    if not (split := contents.get("split")):
        return None
    blocks: list[Block] = [
        f"{sizes(split)} Balance makes the two sets comparable; it does not make a classifier better. "
        "No p-values are given: they would only test whether the draw was random.",
        *balance_tables(split),
        Picture(
            "balance-differences",
            "Standardised differences between the sets. The grey bars hold 95% of random splits that "
            "are stratified on the outcome.",
            partial(plot_differences, split),
        ),
    ]
    if split["continuous"]:
        caption = (
            "Each continuous variable’s distribution in both sets. The closer the two lines, the better."
        )
        blocks.append(Picture("balance-distributions", caption, partial(plot_distributions, split)))
    if seal := contents.get("seal"):
        blocks.append(handoff(seal))
    return Section("balance", "Which ones were held out", blocks)


def sizes(split: Record) -> str:
    """The size of each side."""
    train, test = (
        f"{split[f'n_{side}']:,} samples"
        + (f" from {split[f'n_{side}_patients']:,} patients" if split["group"] else "")
        for side in ("train", "test")
    )
    return f"The training set has {train}, and the test set {test}."


def handoff(seal: Record) -> str:
    """What sealing wrote."""
    return (
        f"The test set is sealed: handoff/ holds {seal['n_train']:,} training samples with their labels, "
        f"and {seal['n_test']:,} test profiles under opaque ids. The key, broker/{seal['key']}, stays with "
        "the broker."
    )


def balance_tables(split: Record) -> list[Table]:
    """Counts on each side, like Table 1 of Thakur et al., then the continuous variables."""
    counts: list[list[Cell]] = [
        [
            *(row["column"], row["level"], row["train"], row["test"], row["difference"]),
            *(Number(row["train_percent"], ".1f"), Number(row["test_percent"], ".1f")),
        ]
        for row in split["levels"]
    ]
    header = ("Variable", "Level", "Training", "Test", "Difference", "Training %", "Test %")
    tables = [
        Table(
            "balance-counts",
            "Samples in each set, by level. The difference is training minus test. Where the sets differ in "
            "size, compare the percentages.",
            header,
            counts,
        )
    ]
    if split["continuous"]:
        measures: list[list[Cell]] = [
            [
                row["column"],
                *(
                    cell
                    for side in ("train", "test")
                    for cell in (_mean(row, side), Number(row[side]["sd"], ".4g"))
                ),
                *(Number(row["smd"], "+.3f"), Number(row["ks"], ".3f")),
            ]
            for row in split["continuous"]
        ]
        caption = (
            "Continuous variables. SMD is the difference in means over the standard deviation, and KS the "
            "largest gap between the two distributions."
        )
        header = ("Variable", "Training mean", "Training SD", "Test mean", "Test SD", "SMD", "KS")
        tables.append(Table("balance-continuous", caption, header, measures))
    return tables


def _mean(row: Record, side: str) -> Cell:
    mean = row[side]["mean"]
    if row["is_date"] and mean is not None:
        return (date(1970, 1, 1) + timedelta(days=round(mean))).isoformat()
    return Number(mean, ",.0f" if abs(mean or 0) >= 1000 else ".4g")
