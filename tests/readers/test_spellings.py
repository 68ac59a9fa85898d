"""One cohort, however it is saved, is the same cohort."""

import bz2
import gzip
import lzma
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from cohortsplit import read_cohort
from tests.readers.examples import cohort_tables, for_examples, workbook

SHEET, MATRIX = cohort_tables()
TITLES = [
    [],
    ["Breast cohort"],
    ["Breast cohort 2024", ""],
    ["Relapse, by site; second export", ""],
    ["# Exported: 2024-01-31", "# Source: core facility"],
    ["Table S1. Patient and sample data", "Exported 31/01/2024 by the core facility", ""],
]


@dataclass
class Spelling:
    separator: str = ","
    decimal: str = "."
    quoting: str = "needed"
    rows: str = "ids"
    title: int = 0
    padded_title: bool = False
    gaps: bool = False
    spaces: bool = False
    encoding: str = "utf-8"
    newline: str = "\n"
    seed: int = 0

    def grid(self, table):
        table = table.sample(frac=1, random_state=self.seed)
        header = [table.index.name, *table.columns]
        body = [[name, *row] for name, row in zip(table.index, table.to_numpy(object).tolist(), strict=True)]
        if self.rows.startswith("numbered"):
            header, body = ["", *header], [[str(i), *row] for i, row in enumerate(body, 1)]
        if self.rows != "ids":
            header = header[1:] if self.rows.endswith("short") or self.separator == " " else ["", *header[1:]]
        return [header, *body]

    def cell(self, value):
        text = value if isinstance(value, str) else repr(value).replace(".", self.decimal)
        wanted = self.quoting == "all" or (self.quoting == "text" and isinstance(value, str))
        if wanted or self.separator in text:
            return f'"{text}"'
        return f" {text} " if self.spaces else text

    def save(self, table):
        grid = self.grid(table)
        lines = [self.separator.join(map(self.cell, row)) for row in grid]
        if self.gaps:
            if self.separator != " " and not self.rows.endswith("short"):
                lines = [self.separator + line + 2 * self.separator for line in lines]
            lines = [*lines[:3], "", *lines[3:], self.separator * len(grid[0]), ""]
        title = TITLES[self.title]
        if self.padded_title:
            title = [self.cell(line) + self.separator * (len(grid[1]) - 1) for line in title]
        return (self.newline.join([*title, *lines]) + self.newline).encode(self.encoding)


spellings = st.builds(
    Spelling,
    separator=st.sampled_from(",\t; |"),
    decimal=st.sampled_from(".,"),
    quoting=st.sampled_from(["needed", "text", "all"]),
    rows=st.sampled_from(["ids", "unnamed", "short", "numbered", "numbered-short"]),
    title=st.integers(0, len(TITLES) - 1),
    padded_title=st.booleans(),
    gaps=st.booleans(),
    spaces=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    seed=st.integers(0, 9),
)


def assert_is_the_cohort(samples, matrix, **options):
    cohort = read_cohort(samples, matrix, outcome="relapse", positive="yes", **options)
    assert list(cohort.X.index) == list(cohort.samples.index) == list(SHEET.index)
    assert list(cohort.X.columns) == list(MATRIX.columns)
    np.testing.assert_array_equal(cohort.X, MATRIX)
    assert cohort.X.to_numpy().flags.c_contiguous  # sums, and so results, depend on the layout
    assert cohort.samples.to_dict("list") == SHEET.to_dict("list")
    assert cohort.y.tolist() == [1, 0, 0] * 4
    assert (cohort.excluded, cohort.warnings) == ({}, ())


@for_examples(60, 250, sheet=spellings, matrix=spellings, transposed=st.booleans())
def test_every_mixture_of_spellings_gives_the_same_cohort(write, sheet, matrix, transposed):
    table = MATRIX.T.rename_axis("gene") if transposed else MATRIX
    table = table.sample(frac=1, axis=1, random_state=sheet.seed)
    assert_is_the_cohort(write("s.txt", sheet.save(SHEET)), write("m.txt", matrix.save(table)))


@for_examples(30, 100, spelling=spellings)
def test_a_sheet_needs_no_matrix_to_be_understood(write, spelling):
    samples = read_cohort(write("s.txt", spelling.save(SHEET))).samples
    assert list(samples.index) == list(SHEET.index)
    assert samples.to_dict("list") == SHEET.to_dict("list")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_packing_is_told_from_the_content_not_the_extension(write, pack):
    assert_is_the_cohort(
        write("s.xls", pack(SHEET.to_csv().encode())), write("m", pack(MATRIX.to_csv().encode()))
    )


@pytest.mark.parametrize("transposed", [False, True])
def test_one_workbook_may_hold_both_tables(write, transposed):
    table = MATRIX.T.rename_axis("gene") if transposed else MATRIX
    sheet, matrix = ([["Title"], [], *([None, *row] for row in Spelling().grid(t))] for t in (SHEET, table))
    book = write("study.xlsx", workbook(clinical=sheet, counts=matrix))
    assert_is_the_cohort(book, book, sheet="Clinical,counts")


@pytest.mark.parametrize("arrange", [lambda t: t, lambda t: t.reset_index(), lambda t: t.T])
def test_parquet_gives_the_same_cohort(write, arrange):
    pytest.importorskip("pyarrow")
    assert_is_the_cohort(write("s", SHEET.to_parquet()), write("m", arrange(MATRIX).to_parquet()))


@pytest.mark.parametrize(
    ("above", "below"),
    [
        (",,years,cm,\n", ""),
        ("Units,-,years,cm,-\n", ""),
        ("", "Total,,600,40.5,\nMean,,50,3.4,\n"),
        ("", "\nER was assessed by staining\n"),
        ("", "* assessed centrally,,,,\nSource: the registry, 2024\n"),
        ("# second batch\nsample_id,relapse,age,size_cm,site\n", ""),
    ],
)
def test_rows_that_are_not_data_are_set_aside_and_listed(write, above, below):
    header, _, body = SHEET.to_csv(lineterminator="\n").partition("\n")
    sheet = write("s.csv", f"{header}\n{above}{body}{below}")
    assert_is_the_cohort(sheet, write("m.csv", MATRIX.to_csv()))
    assert "rows_set_aside" in [note.code for note in read_cohort(sheet).notes]


def test_a_matrix_may_have_units_totals_and_a_footnote(write):
    table = MATRIX.T.rename_axis("Hybridization REF").assign(Total=1.5)
    header, _, body = table.to_csv(sep="\t", lineterminator="\n").partition("\n")
    text = f"{header}\nComposite Element REF" + "\tlog2 signal" * 13 + f"\n{body}Sum" + "\t9.5" * 13
    assert_is_the_cohort(write("s.csv", SHEET.to_csv()), write("m.txt", text + "\n\nNormalised by RMA\n"))


@pytest.mark.parametrize("transposed", [False, True])
def test_the_ids_may_be_the_last_column(write, transposed):
    table = (MATRIX.T.rename_axis("gene") if transposed else MATRIX).reset_index().iloc[:, ::-1]
    sheet = SHEET.assign(sample_id=SHEET.index)
    assert_is_the_cohort(write("s.csv", sheet.to_csv(index=False)), write("m.csv", table.to_csv(index=False)))


@pytest.mark.parametrize("style", ["%r", "%.18e"])
def test_numbers_come_back_to_the_last_bit(write, style):
    values = np.random.default_rng(0).normal(size=(12, 50)) * 10.0 ** np.arange(-25, 25)
    table = pd.DataFrame(values, MATRIX.index).add_prefix("g").map(lambda value: style % float(value))
    np.testing.assert_array_equal(read_cohort(expression=write("m.csv", table.to_csv())).X, values)
