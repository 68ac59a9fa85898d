"""A table written in a format that we parse ourselves reads back the same, or if damaged is refused."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from cohortsplit import InputError, read_cohort
from cohortsplit.readers import read_matrix
from tests.readers.examples import for_examples


def names(starts, **size):
    """Names with spaces, separators and accents inside them. No two differ only in letter case."""
    inside = st.text("abc019 -_.,;|/'#é", max_size=5)
    name = st.builds("{}{}{}".format, st.sampled_from(starts), inside, st.integers(0, 99))
    return st.lists(name.map(lambda text: " ".join(text.split())), unique=True, **size)


@st.composite
def matrices(draw):
    """Samples by genes, with gaps but in the first gene."""
    samples, genes = draw(names("PS", min_size=2, max_size=5)), draw(names("GH", min_size=2, max_size=5))
    number = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-9, 10**6).map(float)
    rest = st.lists(number | st.just(np.nan), min_size=len(genes) - 1, max_size=len(genes) - 1)
    return pd.DataFrame([[draw(number), *draw(rest)] for _ in samples], samples, genes)


spellings = st.tuples(st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))


def read(reader, lines, spelling=("\n", "utf-8")):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "file")).write_bytes(spelling[0].join([*lines, ""]).encode(spelling[1]))
        return reader(path)


def cells(values, gap="NA"):
    return [gap if np.isnan(value) else repr(value).removesuffix(".0") for value in values.tolist()]


def tabbed(*rows):
    return ["\t".join(map(str, row)) for row in rows]


def classes(X):
    return [("yes", "no: never")[i % 2] for i in range(len(X))]


def gct(X):
    rows = ([gene, "na", *cells(X[gene], "")] for gene in X)
    return tabbed(["#1.2"], X.T.shape, ["Name", "Description", *X.index], *rows)


def gct13(X):
    rows = ([gene, *cells(X[gene], "NaN")] for gene in X)
    return tabbed(["#1.3"], [*X.T.shape, 0, 1], ["id", *X.index], ["class", *classes(X)], *rows)


def res(X):
    rows = (["a gene", gene, *(f"{cell}\tP" for cell in cells(X[gene]))] for gene in X)
    return tabbed(["Description", "Accession", "\t\t".join(X.index)], [""], [X.shape[1]], *rows)


def series(X):
    def quoted(label, values):
        return [label, *(f'"{value}"' for value in values)]

    return tabbed(
        quoted("!Series_title", ["A study"]),
        quoted("!Sample_geo_accession", X.index),
        quoted("!Sample_characteristics_ch1", [f"class: {level}" for level in classes(X)]),
        ["!series_matrix_table_begin"],
        quoted('"ID_REF"', X.index),
        *([f'"{gene}"', *cells(X[gene], "null")] for gene in X),
        ["!series_matrix_table_end"],
    )


def gds(X):
    lines = ["^DATASET = GDS1"]
    for sample, level in zip(X.index, classes(X), strict=True):
        lines += ["^SUBSET = 1", f"!subset_description = {level}", f"!subset_sample_id = {sample}"]
        lines += ["!subset_type = class"]
    rows = ([gene, "symbol", *cells(X[gene], "null")] for gene in X)
    table = tabbed(["ID_REF", "IDENTIFIER", *X.index], *rows)
    return [*lines, "!dataset_table_begin", *table, "!dataset_table_end"]


def for_format(write, X):
    return X.set_axis([f"GSM{i}" for i in range(len(X))]) if write is gds else X


def assert_same(found, X):
    assert (sorted(found.index), sorted(found.columns)) == (sorted(X.index), sorted(X.columns))
    np.testing.assert_array_equal(found.loc[X.index, X.columns], X)


@pytest.mark.parametrize("write", [gct, gct13, res, series, gds])
@for_examples(8, 40, X=matrices(), spelling=spellings)
def test_a_written_matrix_reads_back_the_same(write, X, spelling):
    found = read(read_matrix, write(X := for_format(write, X)), spelling)
    assert_same(found.X, X)
    if write not in (gct, res):
        assert list(found.annotations.loc[X.index, "class"]) == classes(X)


DAMAGE = {
    "cut short": lambda lines, i: lines[:i],
    "a cell too many": lambda lines, i: [*lines[:i], lines[i] + "\t1\t1\t1", *lines[i + 1 :]],
    "cells too few": lambda lines, i: [*lines[:i], lines[i].rsplit("\t", 2)[0], *lines[i + 1 :]],
    "two rows as one": lambda lines, i: [*lines[: i - 1], lines[i - 1] + lines[i], *lines[i + 1 :]],
}


@pytest.mark.parametrize("write", [gct, gct13, res, series, gds])
@for_examples(4, 20, X=matrices())
def test_a_damaged_matrix_is_refused(write, X):
    lines = write(for_format(write, X.fillna(1)))
    last = len(lines) - 1 - lines[-1].startswith("!")
    for damage in DAMAGE.values():
        with pytest.raises(InputError):
            read(read_matrix, damage(lines, last))


@for_examples(
    8,
    40,
    codes=st.lists(st.integers(0, 3), min_size=2, max_size=12).map(
        lambda codes: pd.factorize(np.array(codes))[0]
    ),
    by_name=st.booleans(),
    gap=st.sampled_from([" ", "\t", "  "]),
    spelling=spellings,
)
def test_a_cls_file_reads_back_the_same_and_is_refused_with_a_label_less(codes, by_name, gap, spelling):
    levels = np.array(["ALL", "Tumör", "ER+", "b_2"])[: codes.max() + 1]
    labels = list(levels[codes] if by_name else map(str, codes))
    head = [gap.join([str(len(codes)), str(len(levels)), "1"]), gap.join(["#", *levels])]
    cohort = read(read_cohort, [*head, gap.join(labels)], spelling)
    assert (list(cohort.samples["class"]), cohort.warnings) == (list(levels[codes]), ())
    with pytest.raises(InputError):
        read(read_cohort, [*head, gap.join(labels[1:])], spelling)


layouts = st.fixed_dictionaries(
    {
        "genes_in_rows": st.booleans(),
        "delimiter": st.sampled_from(",\t;"),
        "corner": st.sampled_from([[""], ["id"], []]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "title": st.sampled_from([[], ["# made by a pipeline"], ["Table S1", ""]]),
    }
)


def delimited(X, genes_in_rows, delimiter, corner, quoting, title):
    X, text = X.T if genes_in_rows else X, io.StringIO()
    rows = [[*corner, *X.columns], *([name, *cells(values)] for name, values in X.iterrows())]
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    return [*title, *text.getvalue().splitlines()]


@for_examples(40, 120, X=matrices(), layout=layouts, spelling=spellings)
def test_any_layout_of_a_plain_matrix_reads_back_the_same(X, layout, spelling):
    assert_same(
        read(lambda path: read_matrix(path, sample_ids=X.index), delimited(X, **layout), spelling).X, X
    )


@for_examples(8, 40, X=matrices(), layout=layouts, word=st.sampled_from(["n.d.", "inf", "1.2.3", "high"]))
def test_a_word_among_the_values_is_refused_in_any_layout(X, layout, word):
    X = X.fillna(1)
    X.iloc[-1, -1] = 123456789
    lines = [line.replace("123456789", word) for line in delimited(X, **layout)]
    with pytest.raises(InputError):
        read(lambda path: read_matrix(path, sample_ids=X.index), lines)
