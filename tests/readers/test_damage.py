"""A damaged or oversized file gives our error, never another exception."""

import gzip
import io
import struct
import tracemalloc
import zipfile
from contextlib import suppress
from functools import partial

import openpyxl
import pytest
from hypothesis import strategies as st

from cohortsplit import InputError, read_cohort, read_gene_map, read_gene_sets
from cohortsplit.readers import limits, read_covariance, read_id_list, read_matrix, read_table
from tests.readers import examples as ex
from tests.readers.examples import for_examples, refusal, workbook

SHEET, MATRIX = ex.cohort_tables(5, 3)
BOOK = workbook(data=[line.split(",") for line in ex.MATRIX.splitlines()])
FILES = [
    *(text.encode() for text in (ex.SHEET, ex.MATRIX, ex.GCT, ex.GCT13, ex.RES, ex.CLS, ex.BROAD)),
    *(text.encode() for text in (ex.SERIES, ex.GDS, ex.ANNOT, ex.GMT, "2,0.5\n0.5,1\n")),
    SHEET.assign(day="31/01/2024").to_csv(sep=";", decimal=",").encode("utf-16"),
    MATRIX.to_csv(sep=" ", quoting=2).encode(),
    b"ESR1\t1\nPGR\t4\n__no_feature\t9\n",
    gzip.compress(ex.MATRIX.encode(), mtime=0),
]
PIECES = [
    b"",
    *(bytes([byte]) for byte in b'\t\n\r ,;"#!.-0A\0\x1f\xff'),
    b"9" * 30,
    "²\u2028".encode(),
    b"\n\n",
]
edits = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 12), st.sampled_from(PIECES)), max_size=4)


def damaged(data, changes, kept):
    for place, length, piece in changes:
        start = place % (len(data) + 1)
        data = data[:start] + piece + data[start + length :]
    return data[: len(data) * kept // 100]


def read_every_way(path, sheet, matrix):
    for read in (
        read_cohort,
        partial(read_cohort, expression=matrix, outcome="class", positive="yes"),
        partial(read_cohort, sheet),
        partial(read_cohort, None, outcome="class"),
        partial(read_matrix, orientation="samples-in-rows"),
        partial(read_table, required=["id"]),
        read_gene_sets,
        read_gene_map,
        read_id_list,
        read_covariance,
    ):
        with suppress(InputError):
            read(path)


@pytest.mark.parametrize("data", FILES, ids=range(len(FILES)))
@for_examples(6, 40, changes=edits, kept=st.just(100) | st.integers(0, 100))
def test_a_garbled_file_is_read_or_refused(write, data, changes, kept):
    read_every_way(write("x", damaged(data, changes, kept)), write("s", ex.SHEET), write("m", ex.MATRIX))


@pytest.mark.parametrize("text", [ex.GCT, ex.GCT13, ex.RES, ex.SERIES, ex.GDS])
def test_a_format_that_states_its_end_is_refused_wherever_it_is_cut(write, text):
    for end in range(text.rindex("-6")):
        with pytest.raises(InputError):
            read_matrix(write("x", text[:end]))


@pytest.mark.parametrize("kind", ["gzip", "xlsx", "parquet"])
def test_a_binary_file_cut_short_is_refused(write, kind):
    if kind == "parquet":
        pytest.importorskip("pyarrow")
    data = MATRIX.to_parquet() if kind == "parquet" else {"gzip": FILES[-1], "xlsx": BOOK}[kind]
    for end in range(8, len(data), len(data) // 20):
        assert (
            "cut short" in (message := refusal(read_matrix, write("x", data[:end])))
            or "cannot be read" in message
        )


def test_a_small_gzip_file_that_unpacks_to_gigabytes_is_refused_early(write):
    path = write("m.csv.gz", gzip.compress(b"0," * 2**22) * 1000)
    tracemalloc.start()
    message = refusal(read_matrix, path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert message == (
        "m.csv.gz unpacks to more than 250 times its size, which is past the limit.\n"
        "If you trust the file, unpack it yourself or save it as plain text."
    )
    assert peak < 100e6


def archive(members):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as file:
        for name, content in members.items():
            file.writestr(name, content)
    return saved.getvalue()


def test_a_workbook_with_one_far_cell_is_refused_before_it_is_laid_out(write):
    with zipfile.ZipFile(io.BytesIO(BOOK)) as book:
        members = {name: book.read(name).replace(b'r="D3"', b'r="XFD1000000"') for name in book.namelist()}
    assert refusal(read_cohort, write("s.xlsx", archive(members))).startswith(
        "s.xlsx has 16,384,000,000 cells in a worksheet; the limit is 100,000,000."
    )


@pytest.mark.parametrize(
    ("member", "advice"),
    [("content.xml", "Save it as .xlsx."), ("xl/workbook.bin", "Save it as .xlsx."), ("s.csv", "Unpack it")],
)
def test_an_archive_that_cannot_be_measured_first_is_refused(write, member, advice):
    assert advice in refusal(read_cohort, write("s", archive({member: ""})))


@pytest.mark.parametrize(
    ("read", "text", "start"),
    [
        (
            read_matrix,
            "#1.2\n100000\t90000\nName\n",
            "x has 9,000,000,000 values (100,000 x 90,000); the limit",
        ),
        (read_matrix, "a\n" * 5_000_001, "x has 5,000,001 lines; the limit is 5,000,000."),
        (read_matrix, "a," * 5_000_000 + "a\n", "x has 5,000,001 columns; the limit is 5,000,000."),
        (
            read_cohort,
            "id" + ",g" * 5000 + "\nA" + ",1" * 5000,
            "x has 5,001 columns; the limit for a sheet is",
        ),
    ],
    ids=["values", "lines", "columns", "sheet"],
)
def test_input_past_a_limit_is_refused(write, read, text, start):
    assert refusal(read, write("x", text)).startswith(start)


def test_the_limits_admit_20000_by_60000_where_memory_allows(monkeypatch):
    monkeypatch.setattr(limits, "memory", lambda: 64e9)
    limits.check_shape("m.csv", 20_000, 60_000)
    monkeypatch.setattr(limits, "memory", lambda: 8e9)
    assert refusal(limits.check_shape, "m.csv", 20_000, 60_000) == (
        "Reading m.csv needs about 19.2 GB of memory; this process may use 8.0 GB.\n"
        "Keep only the samples and genes that the study needs, or allow it more memory."
    )


def test_a_stray_cell_far_from_a_worksheets_table_is_refused_but_not_one_in_another_worksheet(write):
    book = openpyxl.load_workbook(io.BytesIO(BOOK))
    book.create_sheet("other")["CA1000000"] = "x"
    book.save(write("s.xlsx", ""))
    assert refusal(read_cohort, "s.xlsx", sheet="other").startswith(
        "The worksheet 'other' of s.xlsx reaches to row 1,000,000 and column 79, but is nearly empty."
    )
    assert len(read_cohort("s.xlsx", sheet="data").samples) == 2


def test_memory_that_runs_out_is_not_called_damage(write, monkeypatch):
    anndata = pytest.importorskip("anndata")

    def no_memory(*_):
        raise MemoryError

    frame = MATRIX.set_axis(MATRIX.index.astype(object)).set_axis(MATRIX.columns.astype(object), axis=1)
    anndata.AnnData(frame).write_h5ad(path := write("m.h5ad", ""))
    monkeypatch.setattr("anndata.io.read_elem", no_memory)
    assert refusal(read_matrix, path).startswith("Memory ran out while reading m.h5ad.")


def test_the_strings_of_an_r_file_take_little_memory(write):
    pytest.importorskip("rdata.parser._xdr")

    n = 20_000
    head = b"X\n" + struct.pack(">5i", 2, 0x40202, 0x20300, 16, n)
    path = write("s.rds", head + (struct.pack(">2i", 0x40009, 2) + b"ab") * n)
    tracemalloc.start()
    assert "holds no matrix" in refusal(read_cohort, path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * n


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (read_cohort, "id,age\n" + "".join(f"P{i},1,one cell too many\n" for i in range(5))),
        (read_matrix, "sample_id,ESR1,PGR\n" + "".join(f"P{i},1,{i or 'inf'}\n" for i in range(5))),
        (read_matrix, ex.GCT.replace("-6", "inf")),
        (read_matrix, ex.RES.replace("-6", "inf")),
        (read_matrix, ex.SERIES.replace("-6", "inf")),
        (read_matrix, ex.GDS.replace("-6", "inf")),
    ],
    ids=["sheet", "matrix", "GCT", "RES", "series", "GDS"],
)
def test_samples_are_counted_before_their_cells_are_read(write, monkeypatch, read, text):
    monkeypatch.setattr(limits, "MAX_SAMPLES", 2)
    assert "the limit is 2." in refusal(read, write("x", text))


def test_a_folders_files_are_counted_as_text(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SAMPLES", 2000)
    names = [f"s{i}.txt" for i in range(2001)]
    monkeypatch.setattr("os.walk", lambda folder, **_: [(str(folder), [], names)])
    monkeypatch.setattr("pathlib.PurePath.__lt__", None)  # Sorting 200,000 paths takes half a minute.
    assert refusal(read_matrix, ".").startswith(". has 2,001 files; the limit is 2,000.")
