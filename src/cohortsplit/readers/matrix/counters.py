"""HTSeq and STAR count the unassigned reads as if they were genes."""

import re
from collections.abc import Iterable

from cohortsplit.errors import Notice, name_some
from cohortsplit.readers.text.cells import file_name

# R puts an X before a name that starts with an underscore.
COUNTER = re.compile(
    r"(?:X?__)?(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(?:unmapped|multimapping|noFeature|ambiguous)",
    re.IGNORECASE,
)


def counters_note(file: str, names: Iterable[str]) -> Notice:
    message = f"Rows of {file_name(file)} that count unassigned reads were set aside: {name_some(names, 9)}."
    return Notice("rows_set_aside", message)
