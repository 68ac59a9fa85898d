"""Gene sets in GMT, and tables that map probes to gene symbols."""

import re
from collections.abc import Iterable

from cohortsplit.errors import InputError
from cohortsplit.readers.files import Input, Source
from cohortsplit.readers.formats.known import load, load_matrix
from cohortsplit.readers.lists import open_table, plain_rows
from cohortsplit.readers.matrix.orientation import Clues
from cohortsplit.readers.request import Request
from cohortsplit.readers.text.cells import is_missing, letters, quoted, whole_ids
from cohortsplit.readers.text.grid import UNIT, Table, cells_of, left_cells
from cohortsplit.readers.text.names import is_row_numbers, names_detail, names_ids

_SYMBOL = ("genesymbols?", "(hgnc|hugo|mgi)?symbols?", "(external)?genename", "genes?", "identifier")
_PROBE = re.compile(r"(affy|ilmn|agilent)?(probe|feature).*|id|idref|affy.*")


def read_gene_sets(path: Input) -> dict[str, tuple[str, ...]]:
    """Read a GMT file: on each line a set's name, a description, and its genes.

    Returns
    -------
    dict
        Each set's genes by its name, in the file's order and without repeats.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sets.gmt")
    ...     _ = path.write_text("ESTROGEN\\tearly response\\tESR1\\tPGR\\n")
    ...     read_gene_sets(path)
    {'ESTROGEN': ('ESR1', 'PGR')}
    """
    source = load(path)
    if source.name.lower().removesuffix(".gz").endswith(".gmx"):
        raise InputError(f"{source.name} is a GMX file, with a set in each column.\nUse the GMT format.")
    rows, delimiter = plain_rows(source)
    if (
        delimiter != UNIT
    ):  # Lines differ in length, so the commonest mark is a better guide than equal counts.
        counts = {mark: sum(text.count(mark) for _, text in rows) for mark in "\t,;"}
        delimiter = "\t" if counts["\t"] else max(counts, key=counts.__getitem__)
    sets: dict[str, tuple[str, ...]] = {}
    for number, text in rows:
        name, *cells = cells_of(text, delimiter)
        genes = tuple(dict.fromkeys(filter(None, cells[1:])))
        if genes and (not name or set(sets.setdefault(name, genes)) != set(genes)):
            problem = f"gives the set {quoted([name])} again, with other genes" if name else "has no name"
            raise InputError(f"Line {number:,} of {source.name} {problem}.\nGive each set a name of its own.")
    if not sets:
        raise InputError(
            f"{source.name} holds no gene sets.\n"
            "Use the GMT format: on each line a name, a description and the genes, separated by tabs."
        )
    return sets


def read_gene_map(path: Input, *, features: Iterable[str] | None = None) -> dict[str, tuple[str, ...]]:
    """Read a table of probes and their gene symbols, or a GEO platform's annotation.

    A probe may have several rows, or several symbols in one cell (``DDR1 /// MIR4640``).

    Parameters
    ----------
    path : path
        The table, or a SOFT file.
    features : iterable of str, optional
        The matrix's probes. They choose the platform where a family's SOFT file describes several. Without
        them all its platforms are read, and a probe to which they give different genes is an error.

    Returns
    -------
    dict
        Each probe's symbols, sorted. Probes with none are left out.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "probes.csv")
    ...     _ = path.write_text("probe_id,symbol\\n1007_s_at,DDR1 /// MIR4640\\n")
    ...     read_gene_map(path)
    {'1007_s_at': ('DDR1', 'MIR4640')}
    """
    source = load(path)
    if source.format.platforms is None:
        return _with_symbols(source.name, _probe_symbols(open_table(source)))
    platforms, errors = {}, []
    for name, table in source.format.platforms(source).items():
        try:
            platforms[name] = _probe_symbols(table)
        except InputError as error:
            # A platform that gives no symbols may still be the matrix's.
            platforms[name] = {probe: set() for probe in table.columns([0])[0]}
            errors.append(error)
    if len(errors) == len(platforms):
        raise errors[0]
    return _with_symbols(source.name, _of_matrix(source.name, platforms, features))


def _of_matrix(
    file: str, platforms: dict[str, dict[str, set[str]]], features: Iterable[str] | None
) -> dict[str, set[str]]:
    """The platform that has the matrix's probes, or all that are left where they agree."""
    wanted = set() if features is None else set(map(str, features))
    for fits in (wanted.__eq__, wanted.issubset, wanted.intersection):
        if wanted and (fitting := {name: found for name, found in platforms.items() if fits(set(found))}):
            platforms = fitting
            break
    merged: dict[str, set[str]] = {}
    for found in platforms.values():
        for probe, genes in found.items():
            if merged.setdefault(probe, genes) != genes and (not wanted or probe in wanted):
                raise InputError(
                    f"{file} describes the platforms {quoted(platforms)}, which give the probe '{probe}' "
                    "different genes, and the matrix does not show which is meant.\n"
                    "Download the annotation of the matrix's own platform, and give that as --gene-map."
                )
    return merged


def _with_symbols(file: str, found: dict[str, set[str]]) -> dict[str, tuple[str, ...]]:
    if not any(found.values()):
        raise InputError(f"{file} gives no probe a gene symbol.\nCheck that it is the right file.")
    return {name: tuple(sorted(genes)) for name, genes in found.items() if genes}


def _probe_symbols(table: Table) -> dict[str, set[str]]:
    header, used = table.header, table.used()
    if len(used) > 2 and is_row_numbers(header[used[0]], [row[used[0]].strip() for row in table.probe()]):
        del used[0]
    named = [j for pattern in _SYMBOL for j in used if re.fullmatch(pattern, letters(header[j]))]
    if len(used) < 2 or (not named and len(used) > 2):
        raise InputError(
            f"{table.name} has no column of gene symbols beside the probes; its columns are "
            f"{quoted(header, 20)}.\nPut the probes first, and call the column of symbols 'symbol'."
        )
    symbol = named[0] if named else used[1]
    others = [j for j in used if j != symbol]
    key = next((j for j in others if _PROBE.fullmatch(letters(header[j]))), others[0])
    probes, symbols = table.columns([key, symbol])
    if not named and not any(names_ids(header[j]) or names_detail(header[j]) for j in used):
        probes, symbols = [header[key], *probes], [header[symbol], *symbols]  # there is no header
    found: dict[str, set[str]] = {}
    for name, cell in zip(whole_ids(probes), symbols, strict=True):
        genes = {
            gene
            for gene in map(str.strip, re.split(r"///?|[;,|]", cell))
            if not is_missing(gene) and gene != "---"
        }
        if name:
            found.setdefault(name, set()).update(() if is_missing(cell) else genes)
    return found


def read_gene_names(
    path: Input,
    *,
    feature_ids: Iterable[str] | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    orientation: str | None = None,
) -> list[str]:
    """The genes of a plain list or of a matrix in any format, in the file's order and without repeats.

    ``feature_ids`` only help to tell the orientation and the id column. No value is used.
    """
    source = load_matrix(path)
    names = _listed_names(source) if source.format.rows and sheet is None else None
    if names is None:
        request = Request(Clues.of(None, feature_ids, orientation), sheet, layer=layer, names_only=True)
        names = source.as_matrix(request).features
    if not any(names):
        raise InputError(f"{source.name} has no gene names.\nWrite one gene a line.")
    return list(dict.fromkeys(filter(None, names)))


def _listed_names(source: Source) -> list[str] | None:
    """The names in one column or on one line; None for anything wider."""
    rows, delimiter = plain_rows(source)
    widths = [sum(map(bool, left_cells(text, delimiter))) for _, text in rows[-20:]]
    if len(rows) > 1 and 2 * sum(width > 1 for width in widths) >= len(widths):
        return None
    # In a column of names, a line of several words is a title or a remark.
    grid = [[cell for cell in cells_of(text, delimiter) if cell] for _, text in rows]
    names = [cell for cells in grid if len(cells) == 1 or len(grid) == 1 for cell in cells]
    names = [name for name in names if " " not in name or names_ids(name) or "///" in name]
    heads = [i for i, name in enumerate(names[:20]) if names_ids(name) or (name, i) == ("x", 0)]  # R's x
    return whole_ids(names[max(heads, default=-1) + 1 :])
