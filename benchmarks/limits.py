"""How soon input past each limit is refused, and how a study of each kind grows with its input."""

import contextlib
import gzip
import io
import multiprocessing
import resource
import struct
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import anndata
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
from scipy import sparse

from benchmarks.harness import table
from cohortsplit.cli import main

CAP, MANY, WIDE = 2 * 10**9, 200_001, 5_001
USUAL = (200, 2_000)
KINDS = {
    "Two classes": "--outcome er --positive yes",
    "Several classes": "--outcome subtype --classes all",
    "Survival": "--outcome cause --positive 1 --negative rest --time months",
    "Competing risks": "--outcome cause --positive 1 --competing 2 --time months",
    "Continuous": "--outcome dose --numeric",
}


def run(words: list[str], cap: int | None = None) -> tuple[float, float, str]:
    """CPU seconds, the peak of resident gigabytes, and the first line of the error if there is one."""
    if cap:
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    start, said = time.process_time(), io.StringIO()
    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(said),
        contextlib.suppress(SystemExit),
    ):
        main([*words, "--jobs", "1", "--quiet"])
    error = said.getvalue().partition("Error: ")[2].partition("\n")[0]
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, error


def apart(work: Callable, *arguments: object):
    """In a process of its own, which starts with the libraries that this one has loaded."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(work, *arguments).result()


def _ids(n: int) -> list[str]:
    return [f"GSM{i}" for i in range(n)]


def _frame(n_rows: int, n_columns: int) -> pd.DataFrame:
    values = pd.DataFrame(np.ones((n_rows, n_columns)), columns=[f"g{j}" for j in range(n_columns)])
    return pd.concat([pd.Series(_ids(n_rows), name="sample_id", dtype=object), values], axis=1)


def _text(make: Callable[[], str]) -> Callable[[Path], object]:
    return lambda path: path.write_text(make())


def _rows(n_rows: int, n_columns: int) -> str:
    header = ",".join(["sample_id", *(f"g{j}" for j in range(n_columns))])
    return "\n".join([header, *(name + ",1" * n_columns for name in _ids(n_rows))])


def _stray(cell: str, path: Path) -> None:
    book = openpyxl.Workbook()
    book.active.append(["sample_id", "age"]), book.active.append(["A", 1])
    book.active[cell] = "x"
    book.save(path)


def _long_workbook(path: Path) -> None:
    _stray("B2", path)
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    rows = (
        f'<row r="{i}"><c r="A{i}"><v>{i}</v></c><c r="B{i}"><v>1</v></c></row>' for i in range(3, 250_003)
    )
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b"</sheetData>", "".join([*rows, "</sheetData>"]).encode())
    with zipfile.ZipFile(path, "w") as book:
        for name, content in parts.items():
            book.writestr(name, content)


def _rds(path: Path, n_rows: int = 250_000) -> None:
    """A data frame of two columns of text, as saveRDS lays it out."""

    def ints(*values: int) -> bytes:
        return struct.pack(f">{len(values)}i", *values)

    def strings(*texts: str) -> bytes:
        return ints(16, len(texts)) + b"".join(ints(0x40009, len(t)) + t.encode() for t in texts)

    attributes = {
        "names": strings("sample_id", "site"),
        "class": strings("data.frame"),
        "row.names": ints(13, 2, -(2**31), -n_rows),
    }
    tagged = b"".join(ints(0x402, 1) + strings(key)[8:] + value for key, value in attributes.items())
    path.write_bytes(
        b"X\n" + ints(2, 0x40202, 0x20300, 0x313, 2) + 2 * strings(*_ids(n_rows)) + tagged + ints(254)
    )


def _h5ad(n_samples: int, n_genes: int, path: Path) -> None:
    obs, var = (pd.DataFrame(index=pd.Index(_ids(n), dtype=object)) for n in (n_samples, n_genes))
    anndata.AnnData(sparse.csr_matrix((n_samples, n_genes)), obs, var).write_h5ad(path)


def _gctx(path: Path) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("0/DATA/0/matrix", (50_000, 50_000), "f4", chunks=True)


def _folder(path: Path) -> None:
    path.mkdir()
    for name in _ids(MANY):
        (path / f"{name}.txt").touch()


def _huge(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(41 * 10**9)  # It takes no room on disk.


def _line(first: str, cells: list[str]) -> str:
    return "\t".join([first, *cells]) + "\n"


def _series(n: int) -> str:
    return (
        _line("!Sample_geo_accession", _ids(n))
        + _line("!Sample_characteristics_ch1", [f"{key}: 1" for key in _ids(n)])
        + f"!series_matrix_table_begin\n{_line('ID_REF', _ids(n))}{_line('1_at', ['1'] * n)}"
        + "!series_matrix_table_end\n"
    )


def _gds() -> str:
    rows = _line("ID_REF", _ids(MANY)) + _line("1_at", ["1"] * MANY)
    return f"^DATASET = GDS1\n!dataset_table_begin\n{rows}!dataset_table_end\n"


def _res() -> str:
    header = _line("Description\tAccession", [f"{name}\t" for name in _ids(MANY)])
    return header + "\n1\n" + _line("a\tESR1", ["1\tP"] * MANY)


SHEET, MATRIX = "--samples", "--expression"
CASES: list[tuple[str, str, Callable[[Path], object]]] = [
    ("CSV sheet, 200,001 × 90", SHEET, _text(partial(_rows, MANY, 90))),
    ("CSV sheet, 4 million rows", SHEET, _text(partial(_rows, 4_000_000, 1))),
    ("CSV sheet, 5,001 columns", SHEET, _text(partial(_rows, 100, WIDE))),
    ("CSV sheet, 21 million cells", SHEET, _text(partial(_rows, 7_000, 3_000))),
    ("CSV matrix, 200,001 × 200", MATRIX, _text(partial(_rows, MANY, 200))),
    ("CSV matrix, 5,000,001 lines", MATRIX, _text(lambda: "gene,1\n" * 5_000_002)),
    ("CSV matrix, 5,000,001 columns", MATRIX, _text(lambda: ("1," * 5_000_000 + "1\n") * 3)),
    ("A file of 41 GB", MATRIX, _huge),
    ("gzip that unpacks to 8 GB", MATRIX, lambda path: path.write_bytes(gzip.compress(b"0," * 2**22) * 1000)),
    ("A folder of 200,001 files", MATRIX, _folder),
    ("xlsx, a stray cell at CA1000000", SHEET, partial(_stray, "CA1000000")),
    ("xlsx, a stray cell at XFD1000000", MATRIX, partial(_stray, "XFD1000000")),
    ("xlsx sheet, 250,000 rows", SHEET, _long_workbook),
    ("rds sheet, 250,000 rows", SHEET, _rds),
    ("Parquet sheet, 200,001 rows", SHEET, lambda path: _frame(MANY, 20).to_parquet(path)),
    ("Parquet matrix, 200,001 samples", MATRIX, lambda path: _frame(MANY, 20).to_parquet(path)),
    ("Stata sheet, 200,001 rows", SHEET, lambda path: _frame(MANY, 5).to_stata(path)),
    ("SPSS sheet, 200,001 rows", SHEET, lambda path: pyreadstat.write_sav(_frame(MANY, 1), path)),
    ("SAS transport sheet, 200,001 rows", SHEET, lambda path: pyreadstat.write_xport(_frame(MANY, 1), path)),
    ("h5ad sheet, 200,001 samples", SHEET, partial(_h5ad, MANY, 2)),
    ("h5ad, 2.5 billion values", MATRIX, partial(_h5ad, 50_000, 50_000)),
    ("h5ad, 400 million values", MATRIX, partial(_h5ad, 20_000, 20_000)),
    ("GCTX, 2.5 billion values", MATRIX, _gctx),
    ("GCT, 2.5 billion values", MATRIX, _text(lambda: "#1.2\n50000\t50000\nName\tDescription\tA\n")),
    ("RES, 200,001 samples", MATRIX, _text(_res)),
    ("CLS, 200,001 samples", SHEET, _text(lambda: f"{MANY} 2 1\n# a b\n{'0 1 ' * (MANY // 2)}0\n")),
    ("GEO series matrix, 200,001 samples", MATRIX, _text(partial(_series, MANY))),
    ("GEO series matrix, 5,001 characteristics", SHEET, _text(partial(_series, WIDE))),
    ("GEO data set, 200,001 samples", MATRIX, _text(_gds)),
]


def _write(case: int, path: Path) -> None:
    CASES[case][2](path)


def refusals(folder: Path) -> Iterator[list[str]]:
    for case, (title, option, _) in enumerate(CASES):
        apart(_write, case, path := folder / f"input-{case}")
        seconds, gigabytes, error = apart(run, ["check", option, str(path), "--out", f"{path}-study"], CAP)
        if path.is_file():
            path.unlink()
        yield [title, f"{seconds:.1f}", f"{gigabytes:.2f}", error.replace(str(path), "It") or "NOT REFUSED"]


def write_cohort(folder: Path, n_samples: int, n_genes: int) -> list[str]:
    """Thirty genes follow one hidden risk, and so does each kind of outcome."""
    rng, ids = np.random.default_rng(0), pd.Index([f"S{i}" for i in range(n_samples)], name="sample_id")
    risk = rng.normal(size=n_samples)
    X = rng.normal(rng.uniform(6, 10, n_genes) + 0.5 * risk[:, None] * (np.arange(n_genes) < 30))
    times = rng.exponential([60, 30, 90], (n_samples, 3)) * np.exp(-risk[:, None] * [0, 1, 0])
    dose = risk + rng.normal(size=n_samples)
    sheet = {
        "er": np.where(dose > 0.3, "yes", "no"),
        "subtype": pd.qcut(dose, 4, labels=list("abcd")),
        "cause": times.argmin(axis=1),
        "months": times.min(axis=1).round(2) + 0.01,
        "dose": dose.round(3),
    }
    paths = [folder / f"{name}-{n_samples}x{n_genes}" for name in ("samples", "expression")]
    pd.DataFrame(sheet, ids).to_csv(paths[0])
    pd.DataFrame(X.round(3), ids).add_prefix("g").to_parquet(paths[1])
    return [SHEET, str(paths[0]), MATRIX, str(paths[1])]


def growth(folder: Path) -> Iterator[list[str]]:
    n, p = USUAL
    cohorts = [apart(write_cohort, folder, *shape) for shape in ((100, 60), (n, p), (10 * n, p), (n, 10 * p))]
    for kind, declaration in KINDS.items():
        small, *commands = (
            ["run", *inputs, *declaration.split(), "--out", f"{inputs[1]}-{kind}"] for inputs in cohorts
        )
        run(small)  # Loads the libraries and the compiled loops.
        usual, *larger = runs = [apart(run, words) for words in commands]
        if errors := [error for *_, error in runs if error]:
            raise RuntimeError(errors[0])
        ratios = (f"{one[0] / usual[0]:.1f} × time, {one[1] / usual[1]:.1f} × memory" for one in larger)
        yield [kind, f"{usual[0]:.1f} s, {usual[1]:.2f} GB", *ratios]


def measure() -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run(["check", SHEET, str(folder / "absent"), "--out", str(folder / "study")])  # Loads the libraries.
        return page(refusals(folder), growth(folder))


def page(refused: Iterable[list[str]], grown: Iterable[list[str]]) -> str:
    usual = "{:,} samples × {:,} genes".format(*USUAL)
    return f"""
## Limits

### Input past a limit

`check`, with its address space capped at 2 GB. The target is a refusal within 5 CPU seconds.
The seconds leave out the loading of libraries, and the memory includes it.

{table(["Input", "CPU seconds", "Peak GB", "What is said"], refused)}

### Ten times the size

`run --jobs 1` with the default models, on simulated cohorts, from the plan to the report, in CPU seconds
with the libraries already loaded. The target is a ratio of at most 10.

{table(["Outcome", usual, "Ten times the samples", "Ten times the genes"], grown)}
"""
