"""The quick ways through a large file give exactly what the general ones give."""

import numpy as np
import pytest

from cohortsplit.readers import read_matrix
from tests.readers.examples import refusal


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr("cohortsplit.readers.text.values._BLOCK", 500)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("separator", "mark"), [",.", ";,", "\t.", " ."])
def test_a_file_of_many_pieces_is_read_alike(write, newline, separator, mark):
    X = np.random.default_rng(0).normal(0, 9, (300, 4)).round(4)
    X[290, 3] = np.nan
    rows = [["gene", *(f"S{i}" for i in range(4))], *([f"G{j}", *map(str, row)] for j, row in enumerate(X))]
    text = newline.join(separator.join(row) for row in rows).replace(".", mark)
    np.testing.assert_array_equal(read_matrix(write("m.txt", text)).X.T, X)
    assert "'n/d' (gene G290, sample S3)" in refusal(read_matrix, write("m.txt", text.replace("nan", "n/d")))


def test_a_decimal_mark_may_first_show_in_the_last_piece(write):
    start = "gene;A;B;C\nG0;.;5;6\n" + "".join(f"G{j};4;5;6\n" for j in range(1, 250))
    assert list(read_matrix(write("m", start + "last;1,5;2;3\n")).X["last"]) == [1.5, 2, 3]
    assert "--decimal" in refusal(read_matrix, write("m", start + "last;1.500;2.500;3.500\n"))


def test_a_quoted_separator_does_not_make_up_for_an_absent_cell(write):
    text = 'gene,description,A,B\nESR1,receptor,1,2\nPGR,other,3,4\n"MYC,1",5,6\n'
    assert refusal(read_matrix, write("m", text)).startswith("Line 4 of m has 3 cells")
