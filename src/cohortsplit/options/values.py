"""Turn what a user typed into a setting's value. A ValueError says what was wanted."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple


def path(value: Any) -> Path:
    return Path(value).expanduser().absolute()


def paths(value: Any) -> tuple[Path, ...]:
    """Several files, also with commas between them. A file whose own name has a comma is that file."""
    found: list[Path] = []
    for item in items(value):
        pieces = [path(piece.strip()) for piece in str(item).split(",") if piece.strip()]
        is_list = not os.path.exists(path(item)) and any(map(os.path.isfile, pieces))  # noqa: PTH110
        found += pieces if is_list else [path(item)]
    return tuple(found)


class Source(NamedTuple):
    """One of several cohorts. A matrix that describes its samples needs no sheet."""

    name: str
    sheet: Path | None
    matrix: Path


def sources(value: Any) -> tuple[Source, ...]:
    found = tuple(
        Source(name, path(sheet) if sheet else None, path(matrix))
        for name, sheet, matrix in as_triples(value)
    )
    if len(found) == 1 or len({one.name.casefold() for one in found}) < len(found):
        raise ValueError("it once for each of two or more cohorts, under different names")
    return found


def as_triples(value: Any) -> Iterable[tuple[str, Any, Any]]:
    """From ``NAME=SHEET,MATRIX``, or those three in a list, or a dict of the files by name."""
    for item in (
        [(name, *items(own)) for name, own in value.items()] if isinstance(value, Mapping) else items(value)
    ):
        name, *files = (
            (item.partition("=")[0], *item.partition("=")[2].split(",")) if isinstance(item, str) else item
        )
        if not (re.fullmatch(r"\w[\w.+-]{0,39}", str(name)) and len(files) in (1, 2) and files[-1]):
            raise ValueError(
                "each cohort as NAME=SHEET,MATRIX, with a short name of letters, digits and hyphens"
            )
        yield str(name), files[0] if len(files) == 2 else None, files[-1]


class NamedPath(NamedTuple):
    name: str
    path: Path


def named_paths(value: Any) -> tuple[NamedPath, ...]:
    found = tuple(NamedPath(name, path(file)) for name, file in as_pairs(value))
    if len({one.name.casefold() for one in found}) < len(found):
        raise ValueError("each file another name")
    return found


def as_pairs(value: Any) -> Iterable[tuple[str, Any]]:
    """From ``NAME=FILE``, or those two in a list, or a dict of the files by name."""
    for item in value.items() if isinstance(value, Mapping) else filter(None, items(value)):
        name, file = str(item).partition("=")[::2] if isinstance(item, str | Path) else item
        if not (re.fullmatch(r"\w([\w .+-]{0,38}[\w+])?", str(name)) and file):
            raise ValueError("NAME=FILE, with a short name of letters, digits and hyphens")
        yield str(name), file


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def number(value: Any) -> float:
    text = str(value).strip()
    try:
        return float(Fraction(text[:-1]) / 100 if text.endswith("%") else Fraction(text))
    except (ArithmeticError, ValueError):
        raise ValueError("a number") from None


def above_zero(value: Any) -> float:
    if not (parsed := number(value)) > 0:
        raise ValueError("a number above 0")
    return parsed


def share(value: Any) -> float:
    if not 0 < (parsed := number(value)) < 1:
        raise ValueError("a number between 0 and 1")
    return parsed


def share_from_zero(value: Any) -> float:
    if not 0 <= (parsed := number(value)) < 1:
        raise ValueError("a share from 0 up and below 1, such as 0.3 or 30%")
    return parsed


def whole(least: int) -> Callable[[Any], int]:
    def convert(value: Any) -> int:
        text = str(value).strip()
        if not text.isdecimal() or int(text) < least:
            raise ValueError(f"a whole number from {least} up")
        return int(text)

    return convert


def word(value: Any) -> str:
    return str(value).strip().lower()


class OneOf:
    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def __call__(self, value: Any) -> str:
        if word(value) not in self.choices:
            raise ValueError(f"one of {', '.join(self.choices)}")
        return word(value)


def items(value: Any) -> Iterable[Any]:
    return [value] if isinstance(value, str | Path | Real) else value


def joined(value: Any) -> str:
    """One name or several, as one text. Only the sheet can tell which commas belong to a name."""
    return ",".join(
        map(str, value if isinstance(value, Iterable) and not isinstance(value, str) else [value])
    )


def texts(value: Any) -> tuple[str, ...]:
    """One text or several, which may hold commas."""
    return tuple(text for item in items(value) if (text := str(item).strip()))


def pairs(value: Any) -> tuple[str, ...]:
    """``NAME=TEXT`` once or several times, or a dict."""
    return texts([f"{name}={text}" for name, text in value.items()] if isinstance(value, Mapping) else value)


def listed(convert: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    """Accept ``"a,b"``, ``["a", "b"]`` and mixtures of the two."""

    def convert_all(value: Any) -> tuple[Any, ...]:
        pieces = [piece.strip() for item in items(value) for piece in str(item).split(",")]
        return tuple(convert(piece) for piece in pieces if piece)

    return convert_all
