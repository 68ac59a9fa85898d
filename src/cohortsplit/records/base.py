"""What every record has, and how a record is turned into JSON's types and back."""

import math
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, TypeVar

import numpy as np
from cattrs import Converter
from cattrs.gen import make_dict_structure_fn
from cattrs.preconf.json import make_converter

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.data.labels import Labels
from cohortsplit.errors import Notice
from cohortsplit.outcomes.how_to_score import FoldDetails
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import KINDS
from cohortsplit.outcomes.scored import Scored
from cohortsplit.parallel import setting
from cohortsplit.results import plain

Typed = TypeVar("Typed")
_kind: ContextVar[OutcomeKind | None] = ContextVar("kind", default=None)  # of the record being read


def inline() -> Any:
    """A field whose own keys are stored beside the record's, not under its name."""
    return field(metadata={"inline": True})


@dataclass(frozen=True)
class Provenance:
    """The settings and input hashes that a result was made with, and the stages that it goes stale with."""

    settings: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, str | None] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    follows: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    accept: tuple[str, ...] = ()
    audited: bool = False  # Before format 3, dangers were at most warned of.
    labels: tuple[str, ...] = ()  # Those that the sheet carried. A report adds those of --label.
    outcome_column: str = ""  # as the sheet spells it


@dataclass(frozen=True, eq=False, kw_only=True)
class Flat:
    """A dataclass that may have `inline` fields."""

    def to_dict(self) -> dict[str, Any]:
        stored: dict[str, Any] = {}
        for part in sorted(fields(self), key=lambda part: not part.metadata):
            value = plain(getattr(self, part.name))
            stored |= (value or {}) if part.metadata else {part.name: value}
        return stored

    @classmethod
    def _unpack(cls, stored: Mapping[str, Any], kind: OutcomeKind | None) -> dict[str, Any]:
        return {**stored, **{part.name: stored for part in fields(cls) if part.metadata}}


@dataclass(frozen=True, eq=False, kw_only=True)
class Record(Flat):
    """A stage's result. A field that a released format lacks has a default, or is filled by `upgrade`."""

    notes: tuple[Notice, ...] = ()
    warnings: tuple[Notice, ...] = ()
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def labels(self) -> Labels:
        """What to call the columns and levels that this result names."""
        made = self.provenance
        return Labels(made.labels, made.outcome_column or made.settings.get("outcome") or "")


def stored_kind(stored: Mapping[str, Any]) -> OutcomeKind | None:
    """The kind of outcome that a record or a saved model is about."""
    return _converter().structure(stored, KINDS[stored["kind"]]) if "kind" in stored else None


def from_plain(stored: Mapping[str, Any], into: type[Typed]) -> Typed:
    """The reverse of `plain`. Wrong content raises a KeyError, a TypeError or a ValueError."""
    kind = stored_kind(stored)
    types = () if kind is None else (kind.score_type, kind.fold_details_type)
    with setting(_kind, kind):
        return _converter(*types).structure(stored, into)


@cache
def _converter(*types: Any) -> Converter:
    """Scores are of the type that the kind of outcome names. JSON's null is NaN where a float belongs."""
    converter = make_converter(detailed_validation=False)
    register = converter.register_structure_hook_func
    converter.register_structure_hook(float, lambda value, _: math.nan if value is None else value + 0)
    for hint, dtype in ((Floats, np.float64), (Ints, np.intp), (Flags, np.bool_)):
        register(lambda found, hint=hint: found == hint, lambda value, _, dtype=dtype: np.array(value, dtype))  # type: ignore[misc]
    register(lambda hint: hint is OutcomeKind, lambda *_: _kind.get())
    for base, own in zip((Scored, FoldDetails), types, strict=False):
        register(lambda hint, base=base: hint is base, lambda v, _, own=own: converter.structure(v, own))  # type: ignore[misc]

    def unpacking(cls: Any) -> Any:
        by_fields = make_dict_structure_fn(cls, converter)
        return lambda stored, _: by_fields(cls._unpack(stored, _kind.get()), cls)

    converter.register_structure_hook_factory(lambda hint: hasattr(hint, "_unpack"), unpacking)
    return converter
