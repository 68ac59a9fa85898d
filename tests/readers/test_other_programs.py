"""The files of R, SPSS, Stata and SAS, and GCTX. r_files/make.R made R's."""

import datetime
import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cohortsplit import read_cohort
from cohortsplit.readers import limits, read_gene_names, read_matrix
from tests.readers.examples import SHEET, VALUES, refusal, said

CLINICAL = {
    "class": ["yes", "no", "yes"],
    "age": [50, "missing", 61],
    "dead": ["TRUE", "missing", "FALSE"],
    "day": [datetime.datetime(2020, 1, 2), "missing", datetime.datetime(1962, 5, 4)],
    "site": ["Zürich", "missing", "São Paulo"],
}


def cells(samples):
    return {name: ["missing" if pd.isna(x) else x for x in samples[name]] for name in CLINICAL}


@pytest.fixture
def r_file(write):
    pytest.importorskip("rdata")
    return lambda name: write(name, (Path(__file__).parent / "r_files" / name).read_bytes())


@pytest.mark.parametrize("name", ["matrix", "transposed", "ascii", "sparse", "frame", "eset", "se"])
def test_r_matrices(write, r_file, name):
    cohort = read_cohort(write("s.csv", SHEET), r_file(f"{name}.rds"))
    assert (list(cohort.X.index), cohort.X.to_dict("list")) == (list("ABC"), VALUES)
    assert read_gene_names(f"{name}.rds", feature_ids=["PGR"]) == ["ESR1", "PGR"]


def test_an_integer_na_of_r_is_missing(r_file):
    np.testing.assert_array_equal(read_matrix(r_file("counts.rds")).X, [[1, 4], [2, np.nan], [3, 6]])


@pytest.mark.parametrize("name", ["eset", "getgeo", "se", "dgelist"])
def test_a_container_of_r_describes_its_samples(r_file, name):
    path = r_file(f"{name}.rds")
    for cohort in (read_cohort(expression=path), read_cohort(path), read_cohort(path, path)):
        assert (list(cohort.samples.index), cells(cohort.samples)) == (list("ABC"), CLINICAL)
    assert read_matrix(path).X["ESR1"].tolist() == VALUES["ESR1"]


def test_r_data_frames_as_sheets(r_file):
    assert cells(read_cohort(r_file("clinical.rds")).samples) == CLINICAL
    assert read_cohort(r_file("subset.rds")).samples["age"].to_dict() == {"1": 50, "3": 61}


def test_havens_codes_for_missing_are_missing(r_file):
    samples = read_cohort(r_file("haven.rds")).samples

    np.testing.assert_array_equal(samples["age"], [50, np.nan, 61, 47, 72, 58, 66, 39])
    np.testing.assert_array_equal(samples["size"], [12, 20, np.nan, 31, np.nan, 18, 25, 40])
    assert samples["nodes"].tolist() == [0, 1, 0, 2, 3, 5, 8, 13]
    assert samples["site"].dropna().tolist() == list("abababa")
    assert samples["dead"].dropna().tolist() == ["yes", "no", "yes", "no", "yes", "no", "yes"]


@pytest.mark.parametrize("kind", ["sav", "dta"])
@pytest.mark.parametrize(
    ("code", "label", "read"),
    [
        (0, "None", 0),
        (0, "No positive nodes", 0),
        (9, "9 or more", 9),
        (0, "Not done", "missing"),
        (99, "Unknown", "missing"),
        (9, "Lost", "Lost"),
        (-1, "Skipped", "Skipped"),
    ],
)
def test_a_label_on_one_value_of_a_count(write, kind, code, label, read):
    frame = pd.DataFrame({"id": list("abcdefghi"), "nodes": [code, *range(1, 9)], "drug": [0, 1, 2] * 3})
    labels = {"nodes": {code: label}, "drug": {0: "None", 1: "A", 2: "B"}}
    if kind == "dta":
        frame.to_stata("s", write_index=False, value_labels=labels)
    else:
        pytest.importorskip("pyreadstat").write_sav(frame, "s", variable_value_labels=labels)
    samples = read_cohort("s").samples

    assert ("missing" if pd.isna(found := samples["nodes"].iloc[0]) else found) == read
    assert samples["drug"].tolist() == ["None", "A", "B"] * 3


def test_one_of_several_assays_must_be_named(r_file):
    path = r_file("ranged.rds")
    assert refusal(read_matrix, path) == (
        "ranged.rds has 2 assays.\nName one of these with --layer: 'first', 'second'."
    )
    matrix = read_matrix(path, layer="second")
    assert (matrix.X / 2).to_dict("list") == VALUES
    assert "'treatments'" in said(matrix.notes)["columns_set_aside"]


def test_a_workspace_may_hold_both_tables_and_its_functions_are_left_alone(r_file):
    path = r_file("workspace.RData")
    assert refusal(read_matrix, path) == (
        "workspace.RData has several tables.\nName one of these with --sheet: 'values', 'clinical'."
    )
    cohort = read_cohort(path, path, sheet="clinical,values")
    assert (cohort.X.to_dict("list"), cells(cohort.samples)) == (VALUES, CLINICAL)


def test_r_files_that_cannot_be_used_are_refused(write, r_file):
    assert "lacks row names or column names" in refusal(read_matrix, r_file("unnamed.rds"))
    assert "kept as 'lgCMatrix', which is not read" in refusal(read_matrix, r_file("lgc.rds"))
    assert refusal(read_matrix, r_file("long.rds")).startswith("long.rds has 2,000,000,000 rows or columns")
    data = gzip.decompress(Path(r_file("se.rds")).read_bytes())
    for end in range(8, len(data), len(data) // 10):
        assert "cannot be read as an R data file" in refusal(read_matrix, write("x", data[:end]))


def save_statistical(kind):
    frame = pd.DataFrame({"id": [7.0, 8, 9], "dead": [1.0, 2, 1], "age": [50, 999, 61.5]})
    frame["day"] = pd.to_datetime(["2020-01-02", None, "1962-05-04"])
    labels = {"dead": {1: "yes", 2: "no"}}
    if kind.startswith("stata"):
        frame.assign(age=[50, np.nan, 61.5]).to_stata(
            "s", write_index=False, value_labels=labels, version=int(kind[5:])
        )
    elif kind == "xport":
        frame = frame.assign(age=[50, np.nan, 61.5], dead=["yes", "no", "yes"])
        pytest.importorskip("pyreadstat").write_xport(frame, "s")
    else:
        pytest.importorskip("pyreadstat").write_sav(
            frame, "s", variable_value_labels=labels, missing_ranges={"age": [999]}, compress=kind == "zsav"
        )
    return "s"


STATISTICAL = ["sav", "zsav", "stata114", "stata118", "xport"]


@pytest.mark.parametrize("kind", STATISTICAL)
def test_spss_stata_and_sas_sheets_have_their_labels_and_missing_codes(write, kind):
    cohort = read_cohort(save_statistical(kind), outcome="dead", positive="yes")
    assert cohort.y.to_dict() == {"7": 1, "8": 0, "9": 1}
    np.testing.assert_array_equal(cohort.samples["age"], [50, np.nan, 61.5])
    assert cohort.samples["day"].tolist() == [pd.Timestamp("2020-01-02"), pd.NaT, pd.Timestamp("1962-05-04")]


@pytest.mark.parametrize("kind", STATISTICAL)
def test_the_limits_hold_for_their_sheets(write, kind, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 11)
    assert refusal(read_cohort, save_statistical(kind)).startswith("s has 12 cells; the limit is 11.")


@pytest.fixture
def gctx(write):
    with pytest.importorskip("h5py").File("m.gctx", "w") as file:
        file["0/DATA/0/matrix"] = pd.DataFrame(VALUES).to_numpy(np.float32)
        file["0/META/ROW/id"] = np.array([b"ESR1", b"PGR"])
        file["0/META/COL/id"] = np.array([b"A", b"B", b"C"])
        file["0/META/COL/age"] = [50.0, -666, 61]
    return "m.gctx"


def test_gctx(gctx):
    assert read_matrix(gctx).X.to_dict("list") == VALUES
    for cohort in (read_cohort(gctx), read_cohort(expression=gctx)):
        assert cohort.samples["age"].fillna(0).to_dict() == {"A": 50, "B": 0, "C": 61}


def test_the_limits_hold_for_the_matrices_of_r_and_gctx(r_file, gctx, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 5)
    for path in (gctx, *map(r_file, ["matrix.rds", "sparse.rds", "frame.rds", "eset.rds"])):
        assert "the limit is 5." in refusal(read_matrix, path)


@pytest.mark.extended
def test_a_csv_sheet_is_read_without_the_heavy_packages(write):
    heavy = ["sklearn", "scipy.stats", "matplotlib", "h5py", "rdata", "pyreadstat", "anndata"]
    program = (
        "import sys, cohortsplit.readers as r; r.read_cohort('s.csv', outcome='class', positive='yes'); "
        f"print([name for name in {heavy} if name in sys.modules])"
    )
    write("s.csv", SHEET)
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
