"""Keep patients' ids out of the report where an option names their column, as ``--balance patient`` does."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from cohortsplit.checks.characteristics import FEWEST_TO_A_LEVEL
from cohortsplit.checks.patients import FEWEST_PATIENTS, names_patients
from cohortsplit.errors import Notice
from cohortsplit.report.contents import Contents

_MANY_LEVELS = 10
# The notices that list a column's levels, and what is left of each without them.
_UNNAMED = {
    "levels_off": "In some levels the training count is a sample or more from its share.",
    "level_on_one_side": "Some levels are on one side only.",
    "site_left_out": "The summary over sites leaves out some. Their samples still help to train.",
}


def without_patients(contents: Contents) -> Contents:
    """The same contents, with no level of a column that tells patients apart."""
    if not (private := private_columns(contents)):
        return contents
    records = {stage: _without(record, private) for stage, record in contents.records.items()}
    others = [_without(record, private) for record in contents.validations]
    return replace(contents, **records, validations=others, private=private)


def private_columns(contents: Contents) -> frozenset[str]:
    """The patient column, those that are named like one, and those with a few samples to each level."""
    split, train = contents.split and contents.split.result, contents.train
    # Each column's levels and samples. Where they are not known, its name alone decides.
    sizes: dict[str, tuple[int, float]] = {}
    if split:
        named = [*split.types, *([split.held_out.column] if split.held_out else [])]
        sizes |= dict.fromkeys(named, (FEWEST_PATIENTS, 0))
        counts = Counter(row.column for row in split.levels if split.types.get(row.column) == "categorical")
        sizes |= {name: (count, split.n_samples) for name, count in counts.items()}
    for score in contents.scorings.values():
        sizes = {row.column: (0, 0) for row in score.subgroups} | sizes
    if train and train.site:
        sizes[train.site] = (len(train.lead.sites), train.n_samples)
    if check := contents.check and contents.check.result:
        sizes |= {one.name: (one.n_levels or FEWEST_PATIENTS, check.n_samples) for one in check.columns}
    groups = {str(one.provenance.settings.get("group")).casefold() for one in contents.records.values()}
    found = {
        name
        for name, (n_levels, n_samples) in sizes.items()
        if name.casefold() in groups
        or (split and name == split.group)
        or (names_patients(name) and not 0 < n_levels < FEWEST_PATIENTS)
        or n_levels > max(_MANY_LEVELS, n_samples / FEWEST_TO_A_LEVEL)
    }
    # A split within batches balances a column of its own, whose levels hold the batches' names.
    return frozenset(found | {name for name in sizes if name.partition(" within ")[2] in found})


def _without(record: Any, private: frozenset[str]) -> Any:
    changes: dict[str, Any] = {}
    result, listed = getattr(record, "result", None), [getattr(record, "site", None)]
    if hasattr(record, "subgroups"):
        changes["subgroups"] = _others(record.subgroups, private)
    if hasattr(result, "table"):
        changes["result"] = replace(record.result, table=_others(record.result.table, private))
    if hasattr(result, "held_out"):
        split, held = record.result, record.result.held_out
        listed += split.types
        if held and held.column in private:
            held = replace(held, levels=(f"among the {len(held.levels):,} that the analyst named",))
            settings = {**record.provenance.settings, "hold_out": f"{held.column}=…"}
            changes["provenance"] = replace(record.provenance, settings=settings)
        rows = {name: _others(getattr(split, name), private) for name in ("levels", "continuous")}
        changes["result"] = replace(split, held_out=held, **rows)
    if private.intersection(listed):
        changes |= {name: tuple(map(_unnamed, getattr(record, name))) for name in ("notes", "warnings")}
    return replace(record, **changes)


def _others(rows: Iterable[Any], private: frozenset[str]) -> tuple[Any, ...]:
    return tuple(row for row in rows if row.column not in private)


def _unnamed(notice: Notice) -> Notice:
    return replace(notice, message=_UNNAMED.get(notice.code, notice.message))
