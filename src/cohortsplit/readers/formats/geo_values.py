"""GEO lets a sample give one characteristic several times."""

from collections.abc import Mapping, Sequence

from cohortsplit.errors import Notice, counted, naming
from cohortsplit.readers.sheet.column_types import level_key
from cohortsplit.readers.text.cells import file_name, is_missing


def one_value_each(file: str, key: str, given: Mapping[str, Sequence[str]]) -> tuple[list[str], list[Notice]]:
    """A cell for each sample. A value said twice counts once, and values that differ are named."""
    distinct = {
        sample: list({level_key(value): value for value in values if not is_missing(value)}.values())
        for sample, values in given.items()
    }
    cells = ["; ".join(values) for values in distinct.values()]
    several = {sample: values for sample, values in distinct.items() if len(values) > 1}
    if not several:
        return cells, []
    # If no sample has just one, the key is a list, such as the drugs given. Otherwise they contradict.
    listed = all(len(values) != 1 for values in distinct.values())
    shown = naming(f"{sample} ({'; '.join(values)[:80]})" for sample, values in several.items())
    message = (
        f"{file_name(file)} gives {counted(len(several), 'sample')} different values for '{key}'. "
        f"{'They were joined into one level' if listed else 'It counts as missing for them'}. "
        "To choose a value, give that column in a sheet of your own as --samples."
    )
    if not listed:
        cells = [values[0] if len(values) == 1 else "" for values in distinct.values()]
    return cells, [Notice("conflicting_values", message + shown)]
