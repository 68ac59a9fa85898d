"""A data frame or an AnnData is read as its file would be."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cohortsplit import read_cohort
from cohortsplit.readers import read_gene_map, read_gene_names, read_id_list, read_matrix, read_table
from cohortsplit.readers.formats.snapshot import snapshot
from tests.readers.examples import cohort_tables, refusal

SHEET, X = cohort_tables()
RELAPSE = {"outcome": "relapse", "positive": "yes"}


def shuffled(frame):
    return frame.sample(frac=1, random_state=1)


def annotated(X=X, values=np.asarray, **more):
    return pytest.importorskip("anndata").AnnData(
        values(X.to_numpy()), SHEET.copy(), pd.DataFrame(index=X.columns), **more
    )


FORMS = {
    "indexed": lambda: (shuffled(SHEET), X),
    "unnamed": lambda: (SHEET.rename_axis(None), shuffled(X).rename_axis(None)),
    "ids in columns": lambda: (shuffled(SHEET.reset_index()), X[::-1].reset_index()),
    "ids in both": lambda: (
        SHEET.assign(sample_id=SHEET.index),
        X.reset_index().set_index("sample_id", drop=False),
    ),
    "ids last": lambda: (SHEET.reset_index().iloc[:, ::-1], X.reset_index().iloc[:, ::-1]),
    "leftover numbers": lambda: (
        SHEET.reset_index().set_axis(range(5, 17)),
        shuffled(X).reset_index().set_axis(range(5, 17)),
    ),
    "genes in rows": lambda: (SHEET, shuffled(X).T),
    "genes in a column": lambda: (SHEET, X.T.reset_index(names="gene")),
    "categorical": lambda: (SHEET.reset_index().astype("category"), X.set_axis(pd.CategoricalIndex(X.index))),
    "nullable": lambda: (SHEET.convert_dtypes(), X.convert_dtypes()),
    "arrow": lambda: (
        SHEET.convert_dtypes(dtype_backend="pyarrow"),
        X.convert_dtypes(dtype_backend="pyarrow"),
    ),
    "sparse": lambda: (SHEET, X.astype(pd.SparseDtype(float, 0))),
    "objects": lambda: (SHEET.astype(object), X.astype(object)),
    "text": lambda: (SHEET.astype(str), X.astype(str)),
    "single precision sheet": lambda: (SHEET.astype({"size_cm": "float32"}), X),
    "AnnData": lambda: (None, annotated()),
    "sparse AnnData": lambda: (None, annotated(values=sparse.csr_matrix)),
    "view": lambda: (SHEET, annotated()[::-1]),
    "AnnData as the sheet": lambda: (annotated(), X),
}


@pytest.mark.parametrize("form", FORMS)
def test_frames_give_their_files_cohort_and_are_left_as_they_were(form, write):
    expected = read_cohort(write("s.csv", SHEET.to_csv()), write("x.csv", X.to_csv()), **RELAPSE)
    given = FORMS[form]()

    cohort = read_cohort(*given, **RELAPSE)

    pd.testing.assert_frame_equal(cohort.X, expected.X, check_exact=True, check_names=False)
    pd.testing.assert_frame_equal(cohort.samples[SHEET.columns], expected.samples, check_names=False)
    assert cohort.y.tolist() == expected.y.tolist()
    cohort.X.iloc[:] = 0
    for used, fresh in zip(given, FORMS[form](), strict=True):
        if used is not None:
            used, fresh = (getattr(one, "obs", one) for one in (used, fresh))
            pd.testing.assert_frame_equal(used, fresh)


def test_gaps_of_every_type_are_missing():
    sheet, matrix = SHEET.convert_dtypes().astype({"relapse": "category"}), X.convert_dtypes()
    sheet.loc["P00", "relapse"], sheet.loc["P01", "age"], matrix.loc["P02", "G1"] = None, pd.NA, pd.NA
    cohort = read_cohort(sheet, matrix, **RELAPSE)
    assert list(cohort.excluded) == ["P00"]
    assert cohort.samples["age"].isna().sum() == cohort.X.isna().sum().sum() == 1


@pytest.mark.parametrize("first", [0, 1, 10**17])
def test_numbers_may_be_ids(first):
    ids = pd.Index(range(first, first + len(X)), name="sample_id")
    cohort = read_cohort(shuffled(SHEET.set_axis(ids)), X.set_axis(ids).T, **RELAPSE)
    assert cohort.X["G0"].to_dict() == dict(zip(map(str, ids), X["G0"], strict=True))


@pytest.mark.filterwarnings("ignore:Transforming to str index")
@pytest.mark.parametrize(
    "matrix",
    [
        lambda: X.reset_index(drop=True),
        lambda: shuffled(X.reset_index(drop=True)).round().astype(int),
        lambda: X.reset_index(drop=True).T,
        lambda: pytest.importorskip("anndata").AnnData(X.to_numpy()),
    ],
)
def test_nothing_is_joined_by_position(matrix):
    numbered = SHEET.set_axis(pd.Index(range(1, 13), name="id"))
    assert "nothing is joined by position" in refusal(read_cohort, numbered, matrix())
    refusal(read_cohort, SHEET.reset_index(drop=True), matrix())


def test_one_frame_may_hold_both_and_a_series_is_a_sheet():
    both = X.assign(relapse=SHEET["relapse"])
    for given in [(both, both), (None, both), (SHEET["relapse"], X)]:
        cohort = read_cohort(*given, **RELAPSE)
        assert (list(cohort.X), cohort.y.sum()) == (list(X), 4)
    assert read_matrix(X.loc["P03"], feature_ids=X.columns).X.loc["P03"].equals(X.loc["P03"])


def test_layers_and_backed_files(tmp_path):
    data = annotated(values=sparse.csr_matrix, layers={"counts": X.abs().round().to_numpy(np.float32)})
    data.raw = annotated(X.assign(extra=1.0))
    data.write_h5ad(tmp_path / "a.h5ad")
    backed = pytest.importorskip("anndata").read_h5ad(tmp_path / "a.h5ad", backed="r")
    for layer in (None, "raw", "counts"):
        for given in (data, backed):
            assert read_matrix(given, layer=layer).X.equals(read_matrix(tmp_path / "a.h5ad", layer=layer).X)
    backed.file.close()
    assert "'X', 'raw', 'counts'" in refusal(read_matrix, data, layer="tpm")


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (X.to_numpy(), "is of type ndarray"),
        (X.iloc[:0], "is empty"),
        (pd.concat({"a": X}, axis=1), "a header of 2 rows"),
        (X.iloc[[0, 0, *range(1, 12)]], "more than once: 'P00'"),
        (X.assign(G3=np.inf), "gene G3, sample P00"),
        (X.astype(object).assign(G3=["n.d.", *X["G3"][1:]]), "gene G3, sample P00"),
    ],
)
def test_a_bad_frame_is_refused_with_the_cause(matrix, cause):
    assert cause in refusal(read_cohort, SHEET, matrix)


def test_the_bytes_follow_the_values_and_not_the_types():
    same = [X, X.convert_dtypes(), X.astype(object), X.T.copy().T, X.astype(pd.SparseDtype(float))]
    assert len({snapshot(one, "") for one in same}) == 1
    assert snapshot(X + np.eye(*X.shape) * 1e-12, "") != snapshot(X, "")


def test_lists_and_tables_may_be_frames():
    assert read_id_list(SHEET[:2]) == read_id_list(SHEET[:2][[]]) == ["P00", "P01"]
    assert read_gene_names(pd.Series(["ESR1", "PGR"])) == ["ESR1", "PGR"]
    assert read_gene_names(X, feature_ids=["G1"]) == list(X)
    assert read_gene_map(pd.DataFrame({"probe": ["1_at"], "symbol": ["ESR1"]})) == {"1_at": ("ESR1",)}
    assert list(read_table(SHEET, required=["sample_id"])["sample_id"]) == list(SHEET.index)
