"""R's objects as rdata parses them. They are only looked into: no function or promise is ever evaluated."""

import re
import struct
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.readers import limits
from cohortsplit.readers.files import Source, import_extra
from cohortsplit.readers.formats.typed_files import with_labels

_LATIN1 = 1 << 2  # among the flags of a string
_STRINGS = 16  # the type of a character vector
_NARROW = 20  # columns; a wider matrix inside a frame holds expression
_TWO_INTS = struct.Struct(">ii")


def parse(source: Source) -> "RValue":
    library = import_extra(source, "rdata.parser", "r")

    def bounded(expand: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def checked(state: Any) -> Any:  # R stores 1:n as three numbers, however large n is
            limits.check_count(source.name, int(state.value[0]), limits.MAX_LINES, "rows or columns")
            return expand(state)

        return checked

    expanders = {
        name: bounded(expand) if name.startswith(b"compact") else expand
        for name, expand in library.DEFAULT_ALTREP_MAP.items()
    }
    data = source.data()
    with warnings.catch_warnings(action="ignore"):  # about the extension, and parts that are not used
        if start := re.match(rb"(RDX[23]\n)?X\n", data):
            body = memoryview(data)[start.end() :]
            parser = _binary_parser(source.name)(body, expand_altrep=True, altrep_constructor_dict=expanders)
            return RValue.of(parser.parse_all().object)
        return RValue.of(library.parse_data(data, altrep_constructor_dict=expanders).object)


def _binary_parser(name: str) -> Any:
    """rdata's parser, which by itself takes 50 microseconds and a kilobyte for each string of a vector."""
    from rdata.parser._parser import RObject, parse_r_object_info
    from rdata.parser._xdr import ParserXDR

    info_of = cache(parse_r_object_info)

    class Parser(ParserXDR):
        def parse_R_object(self, *lists: Any, **named: Any) -> Any:
            start, read = self.file.tell(), self.file.read
            flags = int.from_bytes(read(4))
            self.file.seek(start)
            if flags & 0xFF != _STRINGS or len(lists) > 2 or named.get("info_int") is not None:
                return super().parse_R_object(*lists, **named)
            length = _TWO_INTS.unpack(read(8))[1]
            limits.check_count(name, length, limits.MAX_VALUES, "values")
            strings = []
            for _ in range(length):
                kind, size = _TWO_INTS.unpack(read(8))
                strings.append(_String(info_of(kind), read(size) if size > 0 else None))
            info = info_of(flags)
            return RObject(info, strings, self.parse_R_object(*lists, **named) if info.attributes else None)

    return Parser


class _String(NamedTuple):
    info: Any
    value: bytes | None


@dataclass
class RValue:
    """One object. A slot, an attribute or an item that is absent is R's NULL, which is false."""

    node: Any = None

    @staticmethod
    def of(node: Any) -> "RValue":
        return RValue(node and (node.referenced_object or node))

    @property
    def type(self) -> str:
        return self.node.info.type.name if self.node else "NIL"

    def __bool__(self) -> bool:
        return self.type not in ("NIL", "NILVALUE", "SYM")  # an S4 slot holds NULL as a symbol

    @cached_property
    def attributes(self) -> dict[str, "RValue"]:
        return RValue.of(self.node and self.node.attributes).items()

    def slot(self, *path: str) -> "RValue":
        return self.attributes.get(path[0], RValue()).slot(*path[1:]) if path else self

    @property
    def classes(self) -> list[str]:
        return self.slot("class").strings()

    def strings(self) -> list[str]:
        """A character vector, with ``""`` for NA."""
        return list(map(_text, self.node.value)) if self.type == "STR" else []

    def elements(self) -> list["RValue"]:
        return list(map(RValue.of, self.node.value)) if self.type == "VEC" else []

    def pairs(self) -> list[tuple[str, "RValue"]]:
        """The named contents of a list, a pair list or an environment. One with no name goes by its place."""
        if self.type == "ENV":
            chains = [RValue.of(self.node.value.frame), *RValue.of(self.node.value.hash_table).elements()]
            return sorted((pair for chain in chains for pair in chain.pairs()), key=lambda pair: pair[0])
        if self.type == "VEC":
            names = self.slot("names").strings() or [""] * len(self.node.value)
            named = enumerate(zip(names, self.elements(), strict=True), 1)
            return [(name or str(i), item) for i, (name, item) in named]
        found, link = [], self
        while link.type == "LIST":
            item, rest = link.node.value
            found.append(
                (_text(RValue.of(link.node.tag).node.value) if link.node.tag else "", RValue.of(item))
            )
            link = RValue.of(rest)
        return found

    def items(self) -> dict[str, "RValue"]:
        return dict(self.pairs())

    def numbers(self) -> NDArray[np.float64]:
        return np.ma.filled(self.node.value.astype(np.float64, copy=False), np.nan)

    @property
    def shape(self) -> tuple[int, ...]:
        dim = self.slot("dim") or self.slot("Dim")
        return tuple(map(int, dim.numbers())) if dim else ()

    def columns(self, name: str) -> list[tuple[str, Any]]:
        """A frame's column, or those of a narrow matrix such as ``Surv``, named as by ``write.csv``."""
        names = [*self.slot("dimnames").elements(), RValue(), RValue()][1].strings()
        if self.type in ("INT", "REAL") and len(self.shape) == 2 and 1 < len(names) <= _NARROW:
            parts = self.numbers().reshape(self.shape, order="F").T
            return [(f"{name}.{own}", part) for own, part in zip(names, parts, strict=True)]
        return [(name, self.column())]

    def column(self) -> Any:
        """A vector as pandas would hold it, or None if it is a list, a matrix or the like."""
        if self.type not in ("STR", "INT", "REAL", "LGL") or self.shape[1:] not in ((), (1,)):
            return None
        if self.type == "STR":
            absent = set(self.slot("na_values").strings())
            return np.array(["" if text in absent else text for text in self.strings()], dtype=object)
        values, classes = self.numbers(), self.classes
        # haven keeps SPSS's codes for a missing value as they are, and lists them.
        if codes := self.slot("na_values"):
            values = np.where(np.isin(values, codes.numbers()), np.nan, values)
        if ends := self.slot("na_range"):
            values = np.where((ends.numbers()[0] <= values) & (values <= ends.numbers()[1]), np.nan, values)
        if "factor" in classes or self.type == "LGL":
            levels = ["", *self.slot("levels").strings()] if self.type == "INT" else ["FALSE", "TRUE"]
            return np.array(["" if code != code else levels[int(code)] for code in values], dtype=object)
        if "Date" in classes or "POSIXct" in classes:
            moments = pd.to_datetime(
                values, unit="D" if "Date" in classes else "s", errors="coerce", utc=True
            )
            with suppress(LookupError, ValueError):  # With no zone of its own, or an unknown one, it is UTC.
                moments = moments.tz_convert(ZoneInfo(self.slot("tzone").strings()[0]))
            return moments.tz_localize(None).to_numpy()
        if "integer64" in classes:  # bit64 keeps its integers in the bits of doubles
            whole = values.view(np.int64)
            return np.where(whole == np.iinfo(np.int64).min, np.nan, whole)
        if labels := self.slot("labels"):  # haven's, for what it read from SPSS or Stata
            meaning = dict(zip(labels.column(), labels.slot("names").strings(), strict=True))
            return np.array(with_labels(values, meaning), dtype=object)
        return values


def _text(node: Any) -> str:
    encoding = "cp1252" if node.info.gp & _LATIN1 else "utf-8"
    return (node.value or b"").decode(encoding, errors="replace")
