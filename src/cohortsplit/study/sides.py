"""The stored split, checked against the cohort that it is about to be used on."""

from dataclasses import dataclass

import pandas as pd

from cohortsplit.data.cohort import Cohort, natural_key
from cohortsplit.errors import InputError, Notice, counted, name_some, naming
from cohortsplit.readers import read_table
from cohortsplit.study.workspace import Workspace

SETS = ("train", "test", "excluded")


@dataclass(frozen=True)
class Sides:
    """The ids on each side of a split, in the cohort's order.

    ``seen`` are the test samples with a copy or a patient on the training side, which no figure may use.
    """

    train: list[str]
    test: list[str]
    warnings: tuple[Notice, ...] = ()
    seen: tuple[str, ...] = ()


def read_assignment(work: Workspace) -> pd.Series | None:
    """Each sample's set, by id, or None if the study has no split."""
    if not (paths := work.paths("split")):
        return None
    table = work.read(lambda: read_table(paths[0], required=("sample_id", "set")), "split")
    sets = pd.Series(table["set"].str.lower().to_numpy(), index=table["sample_id"].to_numpy())
    if len(repeated := sets.index[sets.index.duplicated()].unique()):
        raise InputError(
            f"{paths[0]} lists {name_some(repeated)} more than once.\nKeep one row for each sample."
        )
    if len(unknown := sets[~sets.isin(SETS)]):
        raise InputError(
            f"{paths[0]} puts {unknown.index[0]} in the set '{unknown.iloc[0]}'.\n"
            "Use train, test or excluded."
        )
    return sets.loc[sorted(sets.index, key=natural_key)]


def checked_sides(work: Workspace, cohort: Cohort) -> Sides | None:
    """The split's two sides. Refused if the cohort lacks one of their samples, or it parts a --group."""
    if (sets := read_assignment(work)) is None:
        return None
    train, test = list(sets.index[sets == "train"]), list(sets.index[sets == "test"])
    if not (train and test):
        raise InputError(
            f"{work.paths('split')[0]} has no {'test' if train else 'training'} sample.\n"
            "Make a new split with `cohortsplit split --force`."
        )
    refuse_absent(cohort, [*train, *test])
    stated = work.as_read()
    if stated.groups is not None and (both := set(stated.groups.loc[train]) & set(stated.groups.loc[test])):
        raise InputError(
            f"The split has samples of {counted(len(both), 'patient')} on both sides: "
            f"{name_some(sorted(both, key=natural_key))}.\n"
            f"Make a new one with `cohortsplit split --group {stated.group} --force`."
        )
    unassigned = cohort.samples.index.difference(sets.index, sort=False)
    message = (
        f"The split does not list {counted(len(unassigned), 'sample')} of the inputs, which are not used. "
        f"To include them, make a new split.{naming(unassigned)}"
    )
    warnings = (Notice("not_in_split", message),) if len(unassigned) else ()
    return Sides(train, test, warnings, shared_with(cohort, train, test))


def shared_with(cohort: Cohort, train: list[str], test: list[str]) -> tuple[str, ...]:
    """The test samples whose patient has a training sample."""
    if (patients := cohort.groups) is None:
        return ()
    theirs = patients[patients.index.isin(test)]
    return tuple(theirs.index[theirs.isin(patients[patients.index.isin(train)].dropna())])


def refuse_absent(cohort: Cohort, ids: list[str]) -> None:
    """Refuse a split whose samples the inputs lack."""
    present = set(cohort.samples.index)
    absent = [sample for sample in ids if sample not in present]
    if absent and all(cohort.excluded.get(sample, "").startswith("no value") for sample in absent):
        raise InputError(
            f"The sheet has no outcome for {counted(len(absent), 'sample')} of the split: "
            f"{name_some(absent)}.\nFill in their '{cohort.outcome}'. To do without them, give a copy of "
            "the split in which they are 'excluded' with --split, and predict again."
        )
    if absent:
        named = (f"{s} ({cohort.excluded[s]})" if s in cohort.excluded else s for s in absent)
        raise InputError(
            f"The inputs lack {counted(len(absent), 'sample')} of the split: {name_some(named)}.\n"
            "Give the files that the split was made from, or make a new one with `cohortsplit split --force`."
        )
