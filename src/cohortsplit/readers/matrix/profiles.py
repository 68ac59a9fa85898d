"""A matrix as its file holds it, and how it becomes a sorted frame with one column for each gene."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.data.cohort import natural_key
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.outcomes.column_names import names_no_gene
from cohortsplit.readers import limits
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import as_text, file_name, is_missing, quoted, whole_ids
from cohortsplit.readers.text.grid import Table
from cohortsplit.readers.text.names import COUNTER
from cohortsplit.readers.text.values import no_values, not_numbers, read_values

_MONTH = "(jan|feb|mar|mrz|mär|apr|may|jun|jul|aug|sep|sept|oct|okt|nov|dec|dez)"
_DATE = re.compile(
    rf"\d\d?(-|\. ?|/| ){_MONTH}(-\d{{2,4}})?|{_MONTH}[- ]\d\d|\d{{4}}-\d\d-\d\d( 00:00:00)?"
    r"|\d\d?[/.]\d\d?[/.]\d{4}",
    re.IGNORECASE,
)


@dataclass
class Profiles:
    """Values of shape (samples, features) in the file's order. Annotations are text, a row per sample."""

    name: str
    values: NDArray[np.float64]
    samples: list[str]
    features: list[str]
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)
    feature_lines: Sequence[int] = ()
    notes: list[Notice] = field(default_factory=list)
    count_column: tuple[int, str] | None = None  # its position and name, in a table of one sample

    def __post_init__(self) -> None:
        if counters := [
            j for j, name in enumerate(self.features) if len(name) > 8 and COUNTER.fullmatch(name)
        ]:
            self.notes = [*self.notes, counters_note(self.name, [self.features[j] for j in counters])]
            self._drop(counters)
        self.samples, self.features = whole_ids(self.samples), whole_ids(self.features)
        # One gene may be called NA, but several are genes that have no symbol.
        nameless = {
            name
            for name, n in Counter(self.features).items()
            if name == "#N/A" or (n > 1 and (is_missing(name) or name in ("---", "-", "?")))
        }
        if nameless:
            self.features = ["" if name in nameless else name for name in self.features]
        if not self.samples or not any(self.features):
            lacking = "gene names" if self.samples else "samples"
            raise InputError(f"{self.name} has no {lacking}.\nExport or copy it again.")
        limits.check_samples(self.name, len(self.samples))
        if unnamed := [i for i, sample in enumerate(self.samples, 1) if not sample]:
            raise InputError(
                f"{self.name} has {counted(len(unnamed), 'sample')} with no id, at position "
                f"{name_some(unnamed)}.\nGive each sample an id, or remove it."
            )
        if repeated := [sample for sample, count in Counter(self.samples).items() if count > 1]:
            is_long = len(self.samples) > 2 * len(repeated) and len(self.features) < len(repeated)
            raise InputError(
                f"{self.name} has {counted(len(repeated), 'sample id')} more than once: {quoted(repeated)}.\n"
                "Keep one of each, or give replicates their own ids and name the patient with --group."
                + " If it has a row for each sample and gene, call its columns sample, gene and value."
                * is_long
            )
        self.describe(self.annotations)

    def describe(self, text: pd.DataFrame) -> None:
        """Take a table with a row for each sample, in their order, as the annotations."""
        self.annotations = text.set_axis(self.samples) if text.shape[1] else pd.DataFrame(index=self.samples)

    def _drop(self, positions: Sequence[int]) -> None:
        kept = np.delete(np.arange(len(self.features)), positions).tolist()
        self.values, self.features = self.values[:, kept], [self.features[j] for j in kept]
        self.feature_lines = [self.feature_lines[j] for j in kept] if self.feature_lines else ()

    def own_records(self) -> Records:
        """The sheet that a matrix file carries, which may be only its ids."""
        key = "sample_id" if "sample_id" not in self.annotations.columns else "matrix_id"
        frame = self.annotations.rename_axis(key).reset_index(allow_duplicates=True).astype(object)
        return Records(self.name, frame, id_column=key)

    def finite(self) -> Self:
        """Typed values may be infinite. Text is checked as it is parsed."""
        rows, columns = np.nonzero(np.isinf(self.values))
        if len(rows):
            cells = zip(rows[:5], columns[:5], strict=True)
            found = [(str(self.values[i, j]), place(self.features[j], self.samples[i])) for i, j in cells]
            raise not_numbers(self.name, found, len(rows))
        return self

    def annotate_with(self, position: int) -> None:
        """Move a column of numbers, such as a class coded 0 and 1, from the genes to the annotations."""
        name, cells = self.features[position], [as_text(value) for value in self.values[:, position]]
        self.annotations = self.annotations.assign(**{name: cells}).astype(object)
        self._drop([position])
        if not any(self.features):
            raise no_values(self.name, len(self.samples))
        message = f"'{name}' in {file_name(self.name)} is a clinical variable, so it is not used as a gene."
        self.notes.append(Notice("columns_set_aside", message))

    def blank_samples(self) -> set[str]:
        """The samples that have no value at all."""
        suspects = np.flatnonzero(np.isnan(self.values[:, 0]))
        return {self.samples[i] for i in suspects if np.isnan(self.values[i]).all()}

    def to_frame(self, samples: Sequence[str], index: pd.Index) -> pd.DataFrame:
        """The named samples in one C-contiguous block, genes sorted. A repeated gene is averaged."""
        places, rows = self._places(), pd.Index(self.samples).get_indexer(samples)
        names = sorted(places, key=natural_key)
        block = _take(self.values, rows, np.array([places[name][0] for name in names]))
        repeated = {j: name for j, name in enumerate(names) if len(places[name]) > 1}
        for j, name in repeated.items():
            block[:, j] = _mean(self.values[rows[:, None], places[name]])
        if repeated:
            message = (
                f"{file_name(self.name)} has {counted(len(repeated), 'gene')} more than once: "
                f"{name_some(repeated.values())}. Each sample gets the mean of its own values for such a "
                "gene. To keep them apart, give them distinct names."
            )
            self.notes.append(Notice("duplicate_genes", message))
        return pd.DataFrame(block, index, pd.Index(names), copy=False)

    def _places(self) -> dict[str, list[int]]:
        """Where each gene stands. Two rows that Excel has given one date are two, as MARCH1 and MARC1 are."""
        places = defaultdict(list)
        for j, name in enumerate(self.features):
            places[name].append(j)
        if unnamed := len(places.pop("", ())):
            message = (
                f"{counted(unnamed, 'gene')} of {file_name(self.name)} had no name, and could not be used."
            )
            self.notes.append(Notice("unnamed_genes", message))
        for name in (
            {self.features[j] for j in self._date_genes()} if len(places) < len(self.features) else ()
        ):
            if len(places[name]) > 1:
                places.update({f"{name} ({number})": [j] for number, j in enumerate(places.pop(name), 1)})
        return places

    def warnings(self) -> list[Notice]:
        found, file = [], file_name(self.name)
        if clinical := [name for name in dict.fromkeys(self.features) if names_no_gene(name)]:
            message = (
                f"{file} has {quoted(clinical)} among its genes, and a classifier would use "
                f"{'them' if len(clinical) > 1 else 'it'}. Move clinical columns to the sample sheet."
            )
            found.append(Notice("clinical_in_matrix", message))
        if dates := self._date_genes():
            lines = self.feature_lines
            shown = (self.features[j] + (f" (row {lines[j]:,})" if lines else "") for j in dates)
            is_shared = len({self.features[j] for j in dates}) < len(dates)
            apart = "Those of one name are kept apart, and numbered in the file's order. " * is_shared
            message = (
                f"{file} has {counted(len(dates), 'gene name')} that Excel seems to have turned into "
                f"dates: {name_some(shown)}. They are kept as they are, for 1-Mar can be MARCH1 or MARC1. "
                f"{apart}Export the matrix again from its source, with the gene column as text."
            )
            found.append(Notice("date_genes", message))
        return found

    def _date_genes(self) -> list[int]:
        numbers = [j for j, name in enumerate(self.features) if name.isdecimal()]
        # Among symbols, and with no other numbers, 44621 is a date that lost its format.
        serial = 10 * len(numbers) < len(self.features) and all(
            re.fullmatch("3[6-9]...|4....", self.features[j]) for j in numbers
        )
        dates = [j for j, name in enumerate(self.features) if not name.isalnum() and _DATE.fullmatch(name)]
        return sorted(dates + (numbers if serial else []))


def counters_note(file: str, names: Iterable[str]) -> Notice:
    message = f"Rows of {file_name(file)} that count unassigned reads were set aside: {name_some(names, 9)}."
    return Notice("rows_set_aside", message)


def place(gene: str, sample: str) -> str:
    return f"gene {gene[:60]}, sample {sample[:60]}"


def genes_in_rows(
    table: Table, gene_column: int, columns: Sequence[int], decimal: str | None = "."
) -> Profiles:
    """Read a table whose layout its format fixes: a gene in each row, and a sample in each of ``columns``."""
    table.require_rows()
    if not columns:
        raise no_values(table.name, len(table.rows))
    limits.check_samples(table.name, len(columns))
    (genes,) = table.columns([gene_column])
    samples = [table.header[j] for j in columns]
    values = read_values(table, columns, lambda i, j: place(genes[i], samples[j]), decimal)
    return Profiles(table.name, values.T, samples, genes, feature_lines=[number for number, _ in table.rows])


def _take(
    values: NDArray[np.float64], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Select in pieces along the array's own layout, which needs no second copy and spares the cache."""
    block = np.empty((len(rows), len(columns)))
    if values.strides[1] == values.itemsize:
        for i, row in enumerate(rows):
            block[i] = values[row].take(columns)
    else:
        for j in range(0, len(columns), 64):
            block[:, j : j + 64] = values.T[columns[j : j + 64]].T[rows]
    return block


def _mean(copies: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each row's mean of the values present, added in sorted order so that file order leaves no trace."""
    total = np.nancumsum(np.sort(copies, axis=1), axis=1)[:, -1]
    count = (~np.isnan(copies)).sum(axis=1)
    return np.divide(total, count, out=np.full(len(copies), np.nan), where=count > 0)
