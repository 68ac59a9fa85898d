"""A model that subtracts batches' offsets cannot stand behind a sample of a batch that it does not know."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from cohortsplit.errors import Notice, counted, name_some, naming
from cohortsplit.preprocess.batch_offsets import BatchOffsets
from cohortsplit.preprocess.step import Sheet
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.predicting.applying import Applied

CODE = "unknown_batch"
_ADVICE = (
    "If they are of those batches, give a sheet with that column as --clinical-sheet. For a new batch or "
    "lab, run `cohortsplit adapt` first."
)


def with_own_batches(given: pd.DataFrame, own: Sheet, models: Sequence[SavedModel]) -> pd.DataFrame:
    """The given sheet with the study's batch column, which the audit may have made, if it lacks that."""
    steps = (step for model in models for step in model.steps.steps_ if isinstance(step, BatchOffsets))
    lacking = sorted({step.column for step in steps} - set(given))
    return given if own is None else given.join(own.filter(lacking))


def without_unknown_batches(
    applied: Applied, sheet: Sheet, accept: Collection[str], *, is_own: bool
) -> Applied:
    """A study's own samples are predicted to be scored, so none of them is withheld."""
    withheld, warnings = dict(applied.withheld), list(applied.warnings)
    for model in applied.models:
        step = next((one for one in model.steps.steps_ if isinstance(one, BatchOffsets)), None)
        if step is None or applied.transfer[model.name].aligned:
            continue
        if not (unknown := model.steps.unplaced(applied.ids, sheet)).any():
            continue
        problem = (
            f"The model has an offset for each '{step.column}' that it trained on "
            f"({name_some(step.levels_)}), and cannot place {counted(int(unknown.sum()), 'sample')} in any "
            "of those."
        )
        message = f"{problem} They may still be ranked within their own batch."
        if is_own or CODE in accept:
            answer = "accepted" if CODE in accept else None
            warnings.append(Notice(CODE, f"{message} Their {model.kind.answers} may be far off.", answer))
            continue
        own = withheld[model.name]
        stops = [replace(stop, message=f"{stop.message} {problem} {_ADVICE}") for stop in own.stops]
        withheld[model.name] = replace(own, reasons=own.reasons.mask(unknown, CODE), stops=stops)
        message += f" Their {model.kind.answers} are withheld. {_ADVICE}"
        warnings.append(Notice("unknown_batch", message + naming(applied.ids[unknown]), "mend"))
    return replace(applied, withheld=withheld, warnings=list(dict.fromkeys(warnings)))
