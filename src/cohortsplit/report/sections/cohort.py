"""What was read."""

from cohortsplit.errors import counted
from cohortsplit.report.blocks import Block, Cell, Number, Section, Table
from cohortsplit.report.contents import Contents, Record
from cohortsplit.report.wording import amount_read, listed


def cohort(contents: Contents) -> Section | None:
    check = contents.get("check")
    excluded = {**check.get("excluded", {}), **contents.get("split").get("excluded", {})}
    blocks: list[Block] = []
    if check:
        blocks += [what_was_read(check), *filter(None, [columns_table(check, folded=bool(check["classes"]))])]
    elif "train" in contents.records:
        blocks.append(
            "The inputs have not been checked for duplicates, outliers or confounding: run cohortsplit check."
        )
    if excluded:
        caption = f"{counted(len(excluded), 'sample')} left out, and why."
        blocks.append(
            Table("excluded", caption, ("Sample", "Reason"), list(excluded.items()), folded=len(excluded) > 8)
        )
    return Section("cohort", "Cohort", blocks) if blocks else None


def what_was_read(check: Record) -> str:
    """The cohort's size and classes, in a sentence or two."""
    text = f"Read {amount_read(check)}."
    if check["classes"]:
        counts = (f"{count:,} {level}" for level, count in check["classes"].items())
        text += f" By {check['outcome']}: {listed(counts)}."
    return text


def columns_table(check: Record, *, folded: bool = False) -> Table | None:
    """The sheet's columns with their types and levels."""
    rows: list[list[Cell]] = [
        [column["name"], column["kind"], column["n_missing"], _values(column)] for column in check["columns"]
    ]
    header = ("Column", "Type", "Missing", "Values")
    return Table("columns", "The sample sheet’s columns.", header, rows, folded=folded) if rows else None


def _values(column: Record) -> str:
    if not column["levels"]:
        low, high = (
            end if isinstance(end, str) else Number(end, ".6g") for end in (column["low"], column["high"])
        )
        return "" if column["low"] is None else f"{low} to {high}"
    shown = ", ".join(f"{_clipped(level)} ({count:,})" for level, count in column["levels"].items())
    more = column["n_levels"] - len(column["levels"])
    return f"{shown} and {more:,} more" if more > 0 else shown


def _clipped(text: str, limit: int = 60) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
