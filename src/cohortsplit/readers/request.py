"""What the user asked of one input, and what the other inputs say about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cohortsplit.errors import InputError, require_count
from cohortsplit.readers.matrix.orientation import Clues
from cohortsplit.readers.sheet.records import Records

# The options that are a mistake with any other format, and the files that they are for.
_MEANT_FOR = {
    "layer": "h5ad files and R's containers",
    "header_row": "text tables and workbooks",
    "count_column": "files that hold one sample each",
}


@dataclass(frozen=True)
class Request:
    """The options of `read_cohort` for one input."""

    clues: Clues = field(default_factory=Clues)
    sheet: str | None = None
    optional_sheet: bool = False  # the name may be meant for the other input
    layer: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    header_flag: str = "--header-row"
    count_column: str | None = None
    names_only: bool = False  # the values need not be read
    of_samples: bool = False  # the table is a sheet, so its rows are limited
    one_sample: bool = False  # the file is one of a folder
    samples: Sequence[str] | None = None  # the matrix's ids in its own order, for a sheet that has none
    records: Records | None = None  # the sheet, which may say whose each file of a folder is

    def check(self, name: str, kind: str, obeyed: Sequence[str]) -> None:
        """Refuse the options that a file of this kind does not obey."""
        for option, meant in _MEANT_FOR.items():
            if getattr(self, option) is not None and option not in obeyed:
                flag = self.header_flag if option == "header_row" else "--" + option.replace("_", "-")
                raise InputError(f"{flag} is for {meant}, and {name} is {kind}.\nLeave it out.")
        if self.header_row is not None:
            require_count(self.header_row, self.header_flag, 1)
