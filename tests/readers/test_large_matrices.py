"""The quick ways through a large file give exactly what the general ones give."""

import numpy as np
import pytest

from cohortsplit.readers import read_matrix
from tests.readers.examples import refusal


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("separator", "mark"), [",.", ";,", "\t."])
def test_a_file_of_many_pieces_is_read_alike(write, newline, separator, mark):
    X = np.random.default_rng(0).normal(0, 9, (3000, 40)).round(4)
    X[2900, 3] = np.nan
    rows = [["gene", *(f"S{i}" for i in range(40))], *([f"G{j}", *map(str, row)] for j, row in enumerate(X))]
    text = newline.join(separator.join(row) for row in rows).replace(".", mark)
    np.testing.assert_array_equal(read_matrix(write("m.txt", text)).X.T, X)
    assert "'n/d' (gene G2900, sample S3)" in refusal(read_matrix, write("m.txt", text.replace("nan", "n/d")))
