"""Text that a spreadsheet would run as a formula is stored behind an apostrophe, and read without it."""

import re
from typing import Any

# A signed number is no formula, and nor are signs alone, such as - and +/-.
_FORMULA = re.compile(r"\s*(=.|[-+@](?![\d.,]+([eE][-+]?\d+)?%?$).*\w)", re.DOTALL)


def as_inert(cell: Any) -> Any:
    """The cell as it is to be written."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def as_meant(cell: str) -> str:
    """The text that `as_inert` was given."""
    return bare if _FORMULA.match(bare := cell.lstrip("'")) else cell
