"""The patients of several sets, side by side."""

from collections.abc import Iterable, Mapping

from cohortsplit.checks.characteristics import Characteristic
from cohortsplit.data.labels import Labels
from cohortsplit.report.blocks import UNDEFINED, Cell, Table


def characteristics_table(
    table: str, caption: str, sets: Mapping[str, Iterable[Characteristic]], labels: Labels
) -> Table | None:
    """A column for each set, and rows for the variables that the first has."""
    columns = [{one.column: one for one in found} for found in sets.values()]
    rows: list[list[Cell]] = []
    for name in columns[0]:
        found, label = [column.get(name) for column in columns], labels.column(name)
        if any(one and one.quartiles for one in found):
            rows.append([label, "median (quartiles)", *(_quartiles(one) for one in found)])
        spellings = {level.casefold(): level for one in reversed(found) if one for level in one.levels}
        for key in {level.casefold(): None for one in found if one for level in one.levels}:
            rows.append([label, labels.level(name, spellings[key]), *(_count(one, key) for one in found)])
        if any(one and one.n_missing for one in found):
            rows.append([label, "missing", *(f"{one.n_missing:,}" if one else UNDEFINED for one in found)])
    return Table(table, caption, ("Variable", "Level", *sets), rows) if rows else None


def _quartiles(one: Characteristic | None) -> str:
    return "{1:.4g} ({0:.4g} to {2:.4g})".format(*one.quartiles) if one and one.quartiles else UNDEFINED


def _count(one: Characteristic | None, key: str) -> str:
    if one is None or not (count := sum(n for level, n in one.levels.items() if level.casefold() == key)):
        return UNDEFINED
    return f"{count:,} ({count / sum(one.levels.values()):.0%})"
