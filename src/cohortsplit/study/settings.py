"""A study's inputs and settings."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from numbers import Real
from pathlib import Path
from typing import Any

from cohortsplit.errors import InputError


def _path(value: Any) -> Path:
    return Path(value).expanduser().absolute()


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _number(value: Any) -> float:
    try:
        return float(Fraction(str(value)))
    except (ArithmeticError, ValueError):
        raise ValueError("a number") from None


def _whole(least: int) -> Callable[[Any], int]:
    def convert(value: Any) -> int:
        text = str(value).strip()
        if not text.isdecimal() or int(text) < least:
            raise ValueError(f"a whole number from {least} up")
        return int(text)

    return convert


def _share(value: Any) -> float:
    if not 0 < (number := _number(value)) < 1:
        raise ValueError("a number between 0 and 1")
    return number


def _word(value: Any) -> str:
    return str(value).strip().lower()


def _one_of(*choices: str) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        if _word(value) not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return _word(value)

    return convert


_orientation = _one_of("samples-in-rows", "samples-in-columns")


def _items(value: Any) -> Iterable[Any]:
    return [value] if isinstance(value, str | Path | Real) else value


def _listed(convert: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    """Accept ``"a,b"``, ``["a", "b"]`` and mixtures of the two."""

    def convert_all(value: Any) -> tuple[Any, ...]:
        pieces = [piece.strip() for item in _items(value) for piece in str(item).split(",")]
        return tuple(convert(piece) for piece in pieces if piece)

    return convert_all


def _paths(value: Any) -> tuple[Path, ...]:
    return tuple(_path(item) for item in _items(value))


def _option(convert: Callable[[Any], Any], default: Any = None) -> Any:
    return field(default=default, metadata={"convert": convert})


@dataclass(frozen=True)
class Settings:
    """Every option that a study remembers. Each is named after its flag."""

    samples: Path | None = _option(_path)
    expression: Path | None = _option(_path)
    outcome: str | None = _option(str)
    positive: str | None = _option(str)
    negative: str | None = _option(str)
    id: str | None = _option(str)
    group: str | None = _option(str)
    sheet: str | None = _option(str)
    layer: str | None = _option(str)
    match_ids: str = _option(_one_of("exact", "r"), "exact")
    decimal: str | None = _option(str)
    orientation: str | None = _option(_orientation)

    transform: str = _option(_one_of("none", "log2", "logcpm"), "none")
    floor: float | None = _option(_number)
    median_center: bool = _option(_flag, False)
    impute: bool = _option(_flag, False)

    plan_classifier: str = _option(_word, "ccp")
    n_splits: int = _option(_whole(2), 1000)
    variance: str = _option(_one_of("corrected", "bootstrap"), "corrected")
    df: float | None = _option(_number)

    balance: tuple[str, ...] = _option(_listed(str), ())
    categorical: tuple[str, ...] = _option(_listed(str), ())
    continuous: tuple[str, ...] = _option(_listed(str), ())
    train: str | None = _option(str)
    method: str = _option(_one_of("balanced", "strata", "random"), "balanced")
    undersample: bool = _option(_flag, False)
    per_class: int | None = _option(_whole(1))
    keep_train: Path | None = _option(_path)
    keep_test: Path | None = _option(_path)
    split: Path | None = _option(_path)

    classifier: tuple[str, ...] = _option(_listed(_word), ())
    primary: str | None = _option(str)
    gene_sets: Path | None = _option(_path)
    gene_map: Path | None = _option(_path)
    protocol: str = _option(_one_of("default", "paper"), "default")
    cv_folds: int | None = _option(_whole(2))
    cv_repeats: int | None = _option(_whole(1))
    permutations: int = _option(_whole(0), 0)
    clinical: tuple[str, ...] = _option(_listed(str), ())
    repeats: int = _option(_whole(1), 1)

    models: Path | None = _option(_path)
    # What `predict --expression` named, when that is not the study's own matrix, and how to read it.
    new_expression: Path | None = _option(_path)
    new_sheet: str | None = _option(str)
    new_layer: str | None = _option(str)
    new_decimal: str | None = _option(str)
    new_orientation: str | None = _option(_orientation)
    predictions: tuple[Path, ...] = _option(_paths, ())
    prevalence: float | None = _option(_share)

    n_samples: tuple[int, ...] = _option(_listed(_whole(1)), ())
    informative: tuple[int, ...] = _option(_listed(_whole(0)), ())
    effect: tuple[float, ...] = _option(_listed(_number), ())
    n_genes: int | None = _option(_whole(1))
    positive_share: float = _option(_share, 0.5)
    correlation: float = _option(_number, 0.0)
    block_size: int | None = _option(_whole(1))
    covariance: Path | None = _option(_path)
    n_replicates: int = _option(_whole(2), 1000)

    seed: int = _option(_whole(0), 0)
    simulated: bool = _option(_flag, False)

    def updated(self, given: Mapping[str, Any]) -> "Settings":
        """These settings under the given ones. None keeps a setting, and an empty text resets it."""
        return replace(
            self, **{name: _convert(name, value) for name, value in given.items() if value is not None}
        )

    def pick(self, names: Iterable[str]) -> dict[str, Any]:
        """The named settings, as they are."""
        return {name: getattr(self, name) for name in names}


_FIELDS = {option.name: option for option in fields(Settings)}


def flag(name: str) -> str:
    """A setting's name on the command line."""
    return "--" + name.replace("_", "-")


def _convert(name: str, value: Any) -> Any:
    if name not in _FIELDS:
        near = difflib.get_close_matches(name, _FIELDS, n=1)
        hint = f"Did you mean '{near[0]}'?" if near else "Settings are named after the flags in --help."
        raise InputError(f"There is no setting called '{name}'.\n{hint}")
    if isinstance(value, str) and not value:
        return _FIELDS[name].default
    try:
        return _FIELDS[name].metadata["convert"](value)
    except ValueError as wanted:
        raise InputError(f"{flag(name)} is '{value}'.\nGive {wanted}.") from None
    except TypeError:
        raise InputError(f"{flag(name)} cannot be {value!r}.\nSee --help for what it takes.") from None


def paths_from(start: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """The same settings, with relative paths taken from ``start``."""
    located = dict(given)
    for name, value in given.items():
        convert = _FIELDS[name].metadata["convert"] if name in _FIELDS else None
        if convert in (_path, _paths) and value:
            paths = [start / Path(str(item)).expanduser() for item in _items(value)]
            located[name] = paths if convert is _paths else paths[0]
    return located
