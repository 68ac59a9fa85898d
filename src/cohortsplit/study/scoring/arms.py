"""The arms that ``--treatment COLUMN=CONTROL`` names."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortsplit.data.cohort import Cohort, natural_key
from cohortsplit.errors import InputError, Notice, counted, name_some, naming
from cohortsplit.outcomes.column_names import split_at_commas
from cohortsplit.readers import find_column
from cohortsplit.readers.text.cells import NO_ANSWER, fold
from cohortsplit.splitting.columns import MISSING, read_factor

CONTROL, TREATED = "control", "treated"
_MOST_ARMS = 20
_UNKNOWN = {word for word in NO_ANSWER if len(word) > 1 or word == "?"} - {"none"}  # The rest may be an arm.


@dataclass(frozen=True, eq=False)
class Arms:
    """The levels on either side, and by sample `CONTROL`, `TREATED` or `MISSING`."""

    column: str
    control: list[str]
    treated: list[str]
    of: pd.Series

    def warnings(self, ids: pd.Index) -> list[Notice]:
        """What the test on these samples leaves out, or pools."""
        found = []
        if len(unknown := ids[self.of[ids] == MISSING]):
            message = (
                f"The test of who benefits leaves out {counted(len(unknown), 'sample')} with no value for "
                f"'{self.column}'."
            )
            found.append(Notice("arm_unknown", message + naming(unknown)))
        if len(self.treated) > 1:
            message = (
                f"The levels {name_some(map(repr, self.treated), _MOST_ARMS)} of '{self.column}' are pooled "
                "as the treated arm. If one is a control, add it after a comma in --treatment. To leave one "
                "out, empty its cells."
            )
            found.append(Notice("arms_pooled", message))
        return found


def read_arms(text: str | None, cohort: Cohort) -> Arms | None:
    """Every level that is not named as a control counts as treated."""
    if text is None:
        return None
    if cohort.kind:
        cohort.kind.require_one_score("--treatment")
    name, _, asked = text.partition("=")
    column = find_column(cohort.samples, name.strip(), option="--treatment")
    if column in (cohort.outcome, *(cohort.kind.other_columns.values() if cohort.kind else ())):
        raise InputError(f"--treatment names '{column}', which is the outcome.\nName the column of arms.")
    cells = cohort.samples[column]
    factor = read_factor(column, cells.mask(cells.map(str).map(fold).isin(_UNKNOWN)))
    levels = {fold(one): one for one in sorted(factor.labels, key=natural_key) if one != MISSING}
    shown = name_some(map(repr, levels.values()), _MOST_ARMS)
    if not 2 <= len(levels) <= _MOST_ARMS:
        raise InputError(
            f"--treatment names '{column}', which has {counted(len(levels), 'level')}.\nName a column of "
            f"arms, with 2 to {_MOST_ARMS} levels."
        )
    control = dict.fromkeys(fold(one) for one in split_at_commas(asked, levels.values()))
    if not (asked.strip() and control.keys() < levels.keys()):
        raise InputError(
            f"--treatment is '{text}', and '{column}' has {shown}.\n"
            f"After '{column}=' name the control arm. The others count as treated."
        )
    sides = [one if one == MISSING else CONTROL if fold(one) in control else TREATED for one in factor.labels]
    of = pd.Series(np.array(sides)[factor.codes], cohort.samples.index)
    if cohort.batches is not None and of[of != MISSING].groupby(cohort.batches).nunique().max() < 2:
        raise InputError(
            f"No level of '{cohort.batch}' has both arms of '{column}', so the treatment cannot be told from "
            "the batch.\nName another column, or give --treatment ''."
        )
    treated = [one for key, one in levels.items() if key not in control]
    return Arms(column, [levels[key] for key in control], treated, of)
