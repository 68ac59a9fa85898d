"""Which ones were held out, and how alike the two sides are."""

from collections import Counter
from dataclasses import replace
from datetime import date, timedelta

from cohortsplit.errors import counted
from cohortsplit.records.splitting import SealRecord
from cohortsplit.report.blocks import Block, Cell, Number, Picture, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.outcomes import wording
from cohortsplit.report.wording import listed
from cohortsplit.splitting.cautions import is_like_id
from cohortsplit.splitting.imbalance import Summary
from cohortsplit.splitting.result import Balance

_WHAT_BALANCE_DOES = (
    " Balance makes the two sets comparable; it does not make a model better. No p-values are given: "
    "they would only test whether the draw was random."
)


def balance(contents: Contents) -> Section | None:
    if not contents.split:
        return None
    split, drawn = labelled_split(contents), not contents.split.nothing_was_drawn
    blocks: list[Block] = [
        sizes(split) + (_WHAT_BALANCE_DOES if drawn else " Nothing was drawn, so nothing was balanced."),
        *balance_tables(split),
        Picture(
            "balance-differences",
            "Standardised differences between the sets. The grey bars hold 95% of random splits that "
            "are stratified on the outcome.",
            split.plot,
        ),
    ]
    if hidden := [name for name in contents.split.result.types if name in contents.private]:
        blocks.append(f"Not shown, since they would single out patients: the levels of {listed(hidden)}.")
    if split.continuous:
        caption = (
            "Each continuous variable’s distribution in both sets. The closer the two lines, the better."
        )
        blocks.append(Picture("balance-distributions", caption, split.plot_distributions))
    if seal := contents.seal:
        blocks.append(handoff(seal))
    return Section("balance", "Which ones were held out", blocks)


def labelled_split(contents: Contents) -> Balance:
    """The split, with its columns and levels as the report calls them."""
    assert contents.split
    split, kind = contents.split.result, contents.kind or (contents.check and contents.check.kind)
    labels = wording(kind, contents.labels).table_labels if kind else contents.labels
    held, crossed = split.held_out, f"{split.outcome} within "

    def other(name: str) -> str:
        """The batch or the arm, if the split crossed it with the outcome and gave that this name."""
        return name.removeprefix(crossed) if name.startswith(crossed) else ""

    def column(name: str) -> str:
        return (
            f"{labels.column(split.outcome)} within {labels.column(other(name))}"
            if other(name)
            else labels.column(name)
        )

    def level(name: str, value: str) -> str:
        if not other(name) or ", " not in value:
            return labels.level(name, value)
        first, _, last = value.rpartition(", ")
        return f"{labels.level(other(name), first)}, {labels.level(split.outcome, last)}"

    times = {
        f"{split.time} ({split.outcome} = {row.level})": (
            f"{column(split.time)} ({column(split.outcome)} = {level(split.outcome, row.level)})"
        )
        for row in split.levels
        if split.time and row.column == split.outcome
    }
    return replace(
        split,
        outcome=column(split.outcome),
        time=split.time and column(split.time),
        types={column(name): one for name, one in split.types.items()},
        cuts={column(name): cut for name, cut in split.cuts.items()},
        levels=tuple(
            replace(r, column=column(r.column), level=level(r.column, r.level)) for r in split.levels
        ),
        continuous=tuple(replace(r, column=times.get(r.column, column(r.column))) for r in split.continuous),
        held_out=held
        and replace(
            held, column=column(held.column), levels=tuple(level(held.column, one) for one in held.levels)
        ),
    )


def sizes(split: Balance) -> str:
    """The size of each side."""
    train, test = (
        f"{samples:,} samples" + (f" from {counted(patients, 'patient')}" if patients else "")
        for samples, patients in (
            (split.n_train, split.n_train_patients),
            (split.n_test, split.n_test_patients),
        )
    )
    return f"The training set has {train}, and the test set {test}."


def handoff(seal: SealRecord) -> str:
    """What sealing wrote."""
    return (
        f"The test set is sealed: handoff/ holds {seal.n_train:,} training samples with their labels, "
        f"and {seal.n_test:,} test profiles under opaque ids. The key, broker/{seal.key}, stays with "
        "the broker."
    )


def balance_tables(split: Balance) -> list[Table]:
    """Counts on each side, like Table 1 of Thakur et al., then the continuous variables."""
    n_levels = Counter(row.column for row in split.levels)
    counts: list[list[Cell]] = [
        [
            *(row.column, row.level, row.train, row.test),
            *(Number(row.train_percent, ".1f"), Number(row.test_percent, ".1f")),
        ]
        for row in split.levels
        if not is_like_id(n_levels[row.column], split.n_samples)
    ]
    header: tuple[str, ...] = ("Variable", "Level", "Training", "Test", "Training %", "Test %")
    tables = [
        Table(
            "balance-counts",
            "Samples in each set, by level. Where the sets differ in size, compare the percentages.",
            header,
            counts,
        )
    ]
    if split.continuous:
        measures: list[list[Cell]] = [
            [
                row.column,
                *(
                    cell
                    for side in (row.train, row.test)
                    for cell in (_mean(side, is_date=row.is_date), Number(side.sd, ".4g"))
                ),
                *(Number(row.smd, "+.3f"), Number(row.ks, ".3f")),
            ]
            for row in split.continuous
        ]
        caption = (
            "Continuous variables. SMD is the difference in means over the standard deviation, and KS the "
            "largest gap between the two distributions."
        )
        header = ("Variable", "Training mean", "Training SD", "Test mean", "Test SD", "SMD", "KS")
        tables.append(Table("balance-continuous", caption, header, measures))
    return tables


def _mean(side: Summary, *, is_date: bool) -> Cell:
    if is_date and side.n:
        return (date(1970, 1, 1) + timedelta(days=round(side.mean))).isoformat()
    return Number(side.mean, ",.0f" if abs(side.mean) >= 1000 else ".4g")
