"""A table that holds one sample: its columns are ways to measure it, and it may have no header."""

import re
from collections.abc import Sequence

from cohortsplit.errors import InputError, Notice, counted
from cohortsplit.readers.matrix.orientation import names_a_gene
from cohortsplit.readers.request import Request
from cohortsplit.readers.text.cells import is_missing, letters, quoted
from cohortsplit.readers.text.grid import Table, cells_of
from cohortsplit.readers.text.names import names_ids
from cohortsplit.readers.text.numbers import to_number

# STAR's three columns, by the names that the GDC gives them.
STRANDS = ("unstranded", "stranded_first", "stranded_second")
# The read counts of Salmon, RSEM and kallisto.
_COUNTS = ("numreads", "expectedcount", "estcounts")
_MEASURE = re.compile(
    r"(tpm|fpkm|fpkmuq)?unstranded|stranded(first|second)|numreads|(posteriormean|pme)?(tpm|fpkm|rpkm|cpm)"
    r"|(raw|read|expected|est|normali[sz]ed|posteriormean)?counts?|scaledestimate|isopct.*|coverage"
    r"|posteriorstandarddeviationofcount|(tpm|fpkm)(ci|conf|coefficient).*"
)
_ENDING = re.compile(r"(\.(txt|tsv|csv|tab|xlsx?|parquet|rds|sf))?(\.(gz|bz2|xz))?$", re.IGNORECASE)
_PROGRAM = re.compile(
    r"([._-]?(ReadsPerGene\.out|(genes|isoforms)\.results|rna_seq\.augmented_star_gene_counts)"
    r"|(^|[._-])(quant(\.genes)?|abundance|htseq|rsem|star|salmon|kallisto|(raw|gene|feature)?[._-]?counts?))+$",
    re.IGNORECASE,
)


def file_stem(name: str) -> str:
    """A file's name without its extensions and what the counting program adds. It may be empty."""
    return _PROGRAM.sub("", _ENDING.sub("", name))


def measure_of(name: str) -> str | None:
    """What a column holds, if its name says so and is not the sample's."""
    key = letters(name)
    return key.removesuffix("s") if _MEASURE.fullmatch(key) else None


def is_one_sample(names: Sequence[str], labels: Sequence[str], request: Request) -> bool:
    """Whether these columns of numbers are measures, such as ``NumReads`` and ``TPM``, and not samples."""
    if request.one_sample or request.count_column is not None:
        return True
    if any(map(request.clues.knows, names)):
        return False
    measures = sum(bool(measure_of(name)) for name in names[:50])
    # CPM is also a gene.
    return 2 * measures >= len(names) and request.clues.like_samples(labels) < 0.3


def choose_count(file: str, names: Sequence[str], wanted: str | None) -> tuple[int, Notice]:
    """The position of the column to read: the one asked for, the only one, or the program's read count."""
    keys = [letters(name) for name in names]
    if wanted is not None:
        found = [j for j, key in enumerate(keys) if key == letters(wanted)]
        if len(found) != 1:
            raise InputError(
                f"--count-column is '{wanted}', but {file} has no single column of numbers so named.\n"
                f"Name one of these: {quoted(names, 12)}."
            )
    else:
        found = [j for j, key in enumerate(keys) if key in _COUNTS or len(keys) == 1]
    if len(found) != 1:
        stranded = set(keys) & set(map(letters, STRANDS))
        raise InputError(
            f"{file} holds one sample, measured in several ways: {quoted(names, 12)}.\n"
            "Name the column to read with --count-column."
            + (" The right strand depends on how the library was prepared." if stranded else "")
        )
    others = " --count-column names another." if len(names) > 1 and wanted is None else ""
    # A column that names no measure may be named after the sample.
    column = f"'{names[found[0]]}'" if wanted or measure_of(names[found[0]]) else "its column of values"
    return found[0], Notice("count_column", f"Each file holds one sample, in {column}.{others}")


def supply_header(table: Table, request: Request, counters: Sequence[str]) -> None:
    """If the first row is a gene like the others, put it back among them and name the columns."""
    cells = cells_of(table.header_row[1], table.delimiter)
    filled = [cell for cell in cells if cell]
    numbers = [j for j, cell in enumerate(cells) if to_number(cell) is not None and cell != filled[0]]
    if not numbers and request.one_sample and len(filled) > 1 and is_missing(filled[-1]):
        numbers = [cells.index(filled[-1])]
    if not numbers or request.header_row or len(cells) != len(table.header) or names_ids(filled[0]):
        return
    if any(to_number(cell) is None and not is_missing(cell) for cell in cells[numbers[0] :]):
        return
    if not cells[0] and table.probe()[0][0].strip():
        return  # an empty corner above the ids
    clues, values = request.clues, [cells[j] for j in numbers]
    if not (request.one_sample or filled[0] in counters):
        known = sum(any(value in ids for ids in clues.samples[:1]) for value in values)
        unlike_ids = len(values) == 1 or len(set(values)) < len(values)
        gene = names_a_gene(filled[0], clues) or (unlike_ids and filled[0].isupper())
        if 2 * known > len(values) or not (counters or gene):
            return
        if clues.like_samples(table.columns([cells.index(filled[0])])[0]) > 0.3:
            return
    star = len(numbers) == 3 and any(name.upper().startswith("N_") for name in counters)
    if len(numbers) > 1 and not star:
        raise InputError(
            f"{table.name} has {counted(len(numbers), 'column')} of counts and no header.\n"
            "Add a first row that names the samples, after a cell 'gene'. If these numbers are the names, "
            f"pass {request.header_flag} {table.header_row[0]}."
        )
    names = dict(zip(numbers, STRANDS if star else ["count"], strict=True))
    table.header = [names.get(j) or ("gene name" if cell else "") for j, cell in enumerate(cells)]
    table.header[cells.index(filled[0])] = "gene id"
    table.rows.insert(0, table.header_row)
