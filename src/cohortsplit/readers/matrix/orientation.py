"""Tell whether a table has its samples in rows or in columns."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from cohortsplit.errors import InputError, Notice
from cohortsplit.readers.barcodes import beginnings, id_key
from cohortsplit.readers.ids import loose, some_ids
from cohortsplit.readers.text.cells import file_name, letters, quoted
from cohortsplit.readers.text.names import COUNTER, names_genes, names_samples

ROWS, COLUMNS = "samples-in-rows", "samples-in-columns"

_GENE_ID = re.compile(r"ENS[A-Z]*[GT]\d{6}|ILMN_\d|A_\d\d_P\d|.*_at$")
_SAMPLE_ID = re.compile(r"GSM\d|TCGA[-.]|[SED]RR\d")
_NUMBERED_GENE = re.compile(r"(g|gene|probe)[-_. ]?\d+$", re.IGNORECASE)
_NUMBERED_SAMPLE = re.compile(r"(s|p|pt|sample|patient)[-_. ]?\d+$", re.IGNORECASE)
# Symbols that nearly every whole transcriptome or cancer panel has some of.
_COMMON_GENES = frozenset(
    "A1BG A2M ACTB B2M BCL2 CCND1 CD4 CD8A EGFR ERBB2 ESR1 GAPDH KRAS MKI67 MYC PGR PTEN TP53".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Clues:
    """What is known from outside a matrix file. ``samples`` has each column that may hold the sheet's ids."""

    samples: Sequence[Collection[str]] = ()
    features: Collection[str] = ()
    orientation: str | None = None
    by_patient: bool = False  # the sheet's ids are patients, with which the samples' ids begin

    def __post_init__(self) -> None:
        if self.orientation not in (None, ROWS, COLUMNS):
            raise InputError(f"--orientation is '{self.orientation}'.\nUse '{ROWS}' or '{COLUMNS}'.")

    @classmethod
    def of(
        cls, samples: Iterable[str] | None, features: Iterable[str] | None, orientation: str | None
    ) -> Self:
        known = [] if samples is None else [set(map(str, samples))]
        return cls(known, set() if features is None else set(map(str, features)), orientation)

    def knows(self, name: str) -> bool:
        return name in self.features or any(name in ids for ids in self.samples)

    def like_samples(self, names: Sequence[str]) -> float:
        """How nearly the names are the sheet's ids, from 0 to 1."""
        if not self.samples:
            return 0.0
        if self.by_patient:
            some = names[:: max(1, len(names) // 200)]
            keys = {id_key(name) for ids in self.samples[:1] for name in ids}
            return sum(not keys.isdisjoint(beginnings(name)) for name in some) / max(1, len(some))
        exact = set(names)
        best = max(_likeness(exact, set(ids)) for ids in self.samples)
        if best < 0.1 and len(names) > 1000 and all(map(str.isdecimal, names)):
            return 0.0  # a long run of numbers, such as Entrez ids, holds any small numbers by chance
        if best > 0.5 or len(names) > 20 * max(map(len, self.samples)):
            return best
        ours = loose(names)
        return max(best, *(0.99 * _likeness(ours, loose(ids)) for ids in self.samples))

    def like_features(self, names: Sequence[str]) -> float:
        return len(set(self.features).intersection(names)) / max(1, len(self.features))


def _likeness(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(1, len(first | second))


def find_orientation(
    name: str, corner: str, header: Sequence[str], labels: Sequence[str], clues: Clues
) -> tuple[str, list[Notice]]:
    """Go by the option, then by known ids, then by the names in the file, and last by an extreme shape."""
    if clues.orientation:
        return clues.orientation, []
    known = clues.like_samples(labels), clues.like_samples(header)
    for rows, columns in (
        known,
        (clues.like_features(header), clues.like_features(labels)),
        [any(map(COUNTER.fullmatch, [*names[:5], *names[-5:]])) for names in (header, labels)],
        (
            _most(_GENE_ID, header) or _most(_SAMPLE_ID, labels),
            _most(_GENE_ID, labels) or _most(_SAMPLE_ID, header),
        ),
        (False, names_genes(corner)),
        _under_sample_corner(corner, header, labels) if names_samples(corner) else (False, False),
    ):
        if max(rows, columns) > 2 * min(rows, columns):
            return (ROWS if rows > columns else COLUMNS), []
    if not names_samples(corner) and (_far_more(labels, header) or _far_more(header, labels)):
        axis = "rows" if len(labels) < len(header) else "columns"
        message = (
            f"The {min(len(labels), len(header)):,} {axis} of {file_name(name)} were taken for samples, "
            "since there are far fewer of them. If that is wrong, pass --orientation."
        )
        return f"samples-in-{axis}", [Notice("orientation", message)]
    shown = f"Its rows are {quoted(labels)}.\nIts columns are {quoted(header)}.\n"
    if clues.samples and not any(known):
        raise InputError(
            f"{name} has none of the sheet's sample ids, such as {some_ids(clues.samples[0])}.\n{shown}"
            "Name the sheet's id column with --id, or write the ids alike in both files."
        )
    if clues.features and not clues.like_features([*header, *labels]):
        shown += f"None is an expected gene, such as {quoted(sorted(clues.features))}.\n"
    raise InputError(
        f"The ids do not tell whether {name} has its samples in rows or in columns.\n{shown}"
        f"Pass --orientation {ROWS} or --orientation {COLUMNS}."
    )


def _under_sample_corner(corner: str, header: Sequence[str], labels: Sequence[str]) -> tuple[bool, bool]:
    """The evidence for rows and for columns. In Xena's tables ``sample`` names the header row."""
    across, down = (len(_COMMON_GENES.intersection(map(str.upper, names))) for names in (header, labels))
    if across or down:
        return across > down, down > across
    rows = _most(_NUMBERED_GENE, header) or _most(_NUMBERED_SAMPLE, labels) or _far_more(header, labels)
    columns = _most(_NUMBERED_GENE, labels) or _most(_NUMBERED_SAMPLE, header)
    if rows or columns:
        return rows, columns
    return letters(corner) not in ("sample", "samples") and not _far_more(labels, header), False


def _far_more(names: Sequence[str], others: Sequence[str]) -> bool:
    return len(names) >= max(1000, 10 * len(others))


def names_a_gene(name: str, clues: Clues) -> bool:
    """Whether a corner cell is a gene's id or symbol, and not a word for the column below it."""
    symbol = re.fullmatch(r"[A-Z][A-Za-z]*\d[A-Za-z\d.-]*", name) and not re.fullmatch(
        r"(X|V|Var|Column)\d", name
    )
    return bool(symbol or _GENE_ID.match(name)) or name in clues.features or name.upper() in _COMMON_GENES


def _most(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    some = names[:: max(1, len(names) // 200)]
    return 2 * sum(bool(pattern.match(name)) for name in some) > len(some)
