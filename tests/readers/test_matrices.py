"""Each format of matrix, and what can be wrong with one."""

import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cohortsplit import read_cohort
from cohortsplit.readers import read_matrix
from tests.readers import examples as ex
from tests.readers.examples import MATRIX, SHEET, VALUES, refusal, said

FEATURE_COUNTS = (
    '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"\n'
    "Geneid\tChr\tStart\tEnd\tStrand\tLength\tbam/A.sorted.bam\tbam/B.sorted.bam\tbam/C.sorted.bam\n"
    "ESR1\t6;6\t1;20\t9;29\t+;+\t19\t1\t2\t3\nPGR\t11\t5\t90\t-\t86\t4\t5\t6\n"
)


@pytest.fixture
def read(write):
    return lambda text, **options: read_cohort(write("s.csv", SHEET), write("m.txt", text), **options)


@pytest.mark.parametrize(
    "text",
    [
        ex.GCT,
        ex.GCT.replace("#1.2\n2\t3", "#1.2\t\t\t\t\n2\t3\t\t\t").replace("\n", "\r\n"),
        ex.GCT13,
        ex.RES,
        ex.BROAD,
        "Hugo_Symbol\tEntrez_Gene_Id\tA\tB\tC\nESR1\t2099\t1.5\t2.5\t3.5\nPGR\t5241\t4\t5\t-6\n",
        "A B C\nESR1 1.5 2.5 3.5\nPGR 4 5 -6\n",
        "        A    B    C\nESR1  1.5  2.5  3.5\nPGR   4.0  5.0 -6.0\n",
        "#gene\tA\tB\tC\nESR1\t1.5\t2.5\t3.5\nPGR\t4\t5\t-6\n",
        "gene,gc,biotype,A,B,C,note\nESR1,0.41,coding,1.5,2.5,3.5,ok\nPGR,0.38,coding,4,5,-6,ok\n",
        "gene,A.CEL.gz,B.CEL,C.cel\nESR1,1.5,2.5,3.5\nPGR,4,5,-6\n",
        "ID_REF,A,Detection Pval,B,Detection Pval,C,Detection Pval\nESR1,1.5,0,2.5,0,3.5,.1\n"
        "PGR,4,0,5,0,-6,1\n",
        ",tumour,,normal\ngene,A,B,C\nESR1,1.5,2.5,3.5\nPGR,4,5,-6\n",
        "sep=;\ngene;A;B;C\nESR1;1,5;2,5;3,5\nPGR;4;+5;\u22126\n",
        "gene,A,B,C\nESR1,15e-1,.25E1,\uff13.\uff15\nPGR,4.,5,-6\n",
    ],
)
def test_each_layout_gives_the_same_values(read, text):
    assert read(text).X.to_dict("list") == VALUES


@pytest.mark.parametrize("text", [ex.SERIES, ex.GDS, ex.GCT13])
def test_a_file_that_holds_both_needs_no_sheet(write, text):
    path = write("both.txt", text)
    for cohort in (read_cohort(sheet, path, outcome="Class", positive="YES") for sheet in (None, path)):
        assert cohort.X.to_dict("list") == VALUES
        assert cohort.y.tolist() == [1, 0, 1]
    assert read_cohort(path).samples["class"].tolist() == ["yes", "no", "yes"]


def test_each_geo_characteristic_is_read_by_its_own_key(write):
    samples = read_cohort(expression=write("m.txt", ex.SERIES)).samples
    assert samples["er"].tolist() == ["neg", "pos", "pos"]
    np.testing.assert_array_equal(samples["age"], [50, np.nan, 61])


def test_a_series_without_a_table_points_to_the_supplement_and_serves_as_its_sheet(write):
    series = write("GSE1.txt", ex.SERIES.replace('"ESR1"\t1.5\t2.5\t3.5\n"PGR"\t4\t5\t-6\n', ""))
    assert refusal(read_cohort, expression=series) == (
        "GSE1.txt describes 3 samples but holds no expression values. For RNA-seq, the counts are in GEO's "
        "supplementary files for the series.\nDownload them and pass them as --expression, with this file as "
        "--samples."
    )
    cohort = read_cohort(series, write("counts.csv", MATRIX))
    assert (cohort.id_column, cohort.X.to_dict("list")) == ("title", VALUES)


def test_featurecounts_columns_are_set_aside_and_listed(read):
    cohort = read(FEATURE_COUNTS)
    assert cohort.X.to_dict("list") == {"ESR1": [1, 2, 3], "PGR": [4, 5, 6]}
    assert said(cohort.notes)["columns_set_aside"] == (
        "Columns of m.txt that are not expression were set aside: Chr, Start, End, Strand, Length."
    )


def test_alignments_with_one_name_go_by_their_folders(read):
    text = "Geneid\tB/accepted.bam\tA/accepted.bam\tC/accepted.bam\nESR1\t2\t1\t3\n"
    assert read(text).X["ESR1"].tolist() == [1, 2, 3]


def test_htseq_counters_are_set_aside_and_listed(read, write):
    cohort = read("\tA\tB\tC\nESR1\t1\t2\t3\n__no_feature\t9\t9\t9\n__ambiguous\t1\t0\t0\n")
    assert list(cohort.X) == ["ESR1"]
    assert said(cohort.notes)["rows_set_aside"] == (
        "Rows of m.txt that count unassigned reads were set aside: __no_feature, __ambiguous."
    )
    alone = read_matrix(write("P7.counts", "ESR1\t1\nPGR\t4\n__no_feature\t9\n"))
    assert alone.X.to_dict("index") == {"P7": {"ESR1": 1, "PGR": 4}}


def test_cbioportal_genes_without_a_symbol_go_by_their_entrez_id(read):
    text = "Hugo_Symbol\tEntrez_Gene_Id\tA\tB\tC\nESR1\t2099\t1\t2\t3\n\t5241\t4\t5\t6\nTP53\t7157\t1\t1\t2\n"
    assert list(read(text).X) == ["5241", "ESR1", "TP53"]


@pytest.mark.parametrize("word", ["", "NA", "null", "NaN", "#N/A", "n/a", " "])
def test_words_for_a_missing_value(read, word):
    X = read(f"gene\tA\tB\tC\nESR1\t{word}\t{word}\t3.5\nPGR\t4\t5\t{word}\n").X
    np.testing.assert_array_equal(X, [[np.nan, 4], [np.nan, 5], [3.5, np.nan]])


@pytest.mark.parametrize("cell", ["n.d.", "inf", "-Inf", "1e999", "TRUE", "1_0", "0x1F", "2019-01-05", "<5"])
@pytest.mark.parametrize("text", [MATRIX, "id,ESR1,PGR\nA,1.5,4\nB,2.5,5\nC,3.5,-6\n", ex.GCT, ex.RES])
def test_what_is_not_a_number_is_named_by_file_gene_and_sample(read, text, cell):
    assert refusal(read, text.replace("2.5", cell)) == (
        f"m.txt has a value that is not a finite number: '{cell}' (gene ESR1, sample B).\n"
        "Correct it, or write NA for a missing value."
    )


def test_a_repeated_gene_is_the_mean_of_its_values_in_each_sample(read):
    cohort = read(MATRIX + "ESR1,2.5,NA,4.5\n")
    assert cohort.X["ESR1"].tolist() == [2, 2.5, 4]
    assert said(cohort.notes) == {
        "duplicate_genes": "m.txt has 1 gene more than once: ESR1. Each sample gets the mean of its own "
        "values for such a gene. To keep them apart, give them distinct names."
    }


def test_genes_without_a_symbol_are_not_averaged_into_one(read):
    cohort = read(MATRIX + "NA,1,2,3\nNA,7,8,9\n")
    assert (cohort.X.to_dict("list"), list(said(cohort.notes))) == (VALUES, ["unnamed_genes"])


def test_genes_that_excel_made_dates_are_named_and_kept(read):
    cohort = read(MATRIX + "1-Mar,1,2,3\n7-Sep,1,2,4\n")
    assert list(cohort.X) == ["1-Mar", "7-Sep", "ESR1", "PGR"]
    assert said(cohort.warnings) == {
        "date_genes": "m.txt has 2 gene names that Excel seems to have turned into dates: 1-Mar (row 4), "
        "7-Sep (row 5). They are kept as they are, for 1-Mar can be MARCH1 or MARC1. Export the matrix again "
        "from its source, with the gene column as text."
    }


@pytest.mark.parametrize("date", ["1-Mar", "2022-03-02", "02/03/2022"])
def test_two_genes_that_became_one_date_are_kept_apart(read, date):
    cohort = read(MATRIX + f"{date},1,2,3\n{date},7,9,8\n")
    assert cohort.X.to_dict("list") == {f"{date} (1)": [1, 2, 3], f"{date} (2)": [7, 9, 8], **VALUES}
    assert "kept apart" in said(cohort.warnings)["date_genes"]


@pytest.mark.parametrize("sheet", [None, "id,class\nA,1\nB,0\nC,1\n"])
def test_an_outcome_in_the_matrix_is_never_a_gene(write, sheet):
    matrix = write("m.csv", "sample_id,ESR1,PGR,Class\nA,1.5,4,1\nB,2.5,5,0\nC,3.5,-6,1\n")
    cohort = read_cohort(sheet and write("s.csv", sheet), matrix, outcome="class", positive="1")
    assert (cohort.X.to_dict("list"), cohort.y.tolist()) == (VALUES, [1, 0, 1])


def test_a_gene_may_share_the_outcomes_name(write):
    cohort = read_cohort(
        write("s.csv", SHEET.replace("class", "ESR1")), write("m.csv", MATRIX), outcome="ESR1"
    )
    assert cohort.X.to_dict("list") == VALUES


def test_a_clinical_column_among_the_genes_is_warned_of(read):
    assert said(read("id,age,ESR1\nA,50,1.5\nB,61,2.5\nC,47,3.5\n").warnings) == {
        "clinical_in_matrix": "m.txt has 'age' among its genes, and a classifier would use it. "
        "Move clinical columns to the sample sheet."
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "gene,A,B,A\nESR1,1,2,3\n",
            "m.txt has 1 sample id more than once: 'A'.\n"
            "Keep one of each, or give replicates their own ids and name the patient with --group.",
        ),
        (
            "A,B,C\n1,2,3\n4,5,6\n",
            "m.txt has no column of ids: its first column, 'A', holds values.\n"
            "Export it again with its row names.",
        ),
        (
            "id,age,sex,ESR1\nA,50,F,1.5\nB,61,M,2.5\nC,47,F,3.5\n",
            "m.txt has text among its numbers, in 'sex'.\n"
            "Keep only ids and expression in the matrix, and put clinical columns in the sample sheet.",
        ),
        (
            MATRIX + "TP53,1\n",
            "Line 4 of m.txt has 2 cells, but the header has 4.\n"
            "Check that the file is whole, and that any cell which holds the separator is in quotes.",
        ),
        (
            "gene\tA\tB\tC\nESR1\t1.5\t2,5\t3.5\n",
            "m.txt mixes decimal points and decimal commas: '2,5' (gene ESR1, sample B).\n"
            "Write all its numbers alike.",
        ),
        (
            "id,site\nA,x\nB,y\n",
            "m.txt has 2 rows but no column of numbers.\n"
            "Check that it is the expression matrix and not the sample sheet.",
        ),
        (
            ex.GCT.replace("2\t3\n", "5\t3\n"),
            "m.txt says that it has 5 genes and 3 samples, but it has 2 and 3.\n"
            "Copy it again if it is cut short, or correct its second line.",
        ),
        (ex.CLS, "m.txt is a CLS file, which holds only classes.\nPass it as --samples."),
        (
            b"%PDF-1.7",
            "m.txt is a PDF document, which cohortsplit does not read.\nSave the table as CSV.",
        ),
        ("\n", "m.txt is empty.\nExport or copy it again."),
    ],
)
def test_a_faulty_matrix_is_refused_with_the_cause(read, text, message):
    assert refusal(read, text) == message


def test_a_mark_that_may_group_thousands_is_asked_for(read):
    text = "gene;A;B;C\nESR1;1.046;342;12.500\n"
    assert refusal(read, text) == (
        "m.txt has numbers such as 1.046, which can mean 1.046 or 1046.\n"
        "Name the decimal mark: --decimal point or --decimal comma."
    )
    assert read(text, decimal="comma").X["ESR1"].tolist() == [1046, 342, 12500]
    assert read(text, decimal="point").X["ESR1"].tolist() == [1.046, 342, 12.5]
    assert read(text.replace("342", "3,5")).X["ESR1"].tolist() == [1046, 3.5, 12500]


def test_an_orientation_that_nothing_shows_is_asked_for(write):
    path = write("m.csv", MATRIX.replace("gene", ""))
    assert refusal(read_matrix, path) == (
        "The ids do not tell whether m.csv has its samples in rows or in columns.\n"
        "Its rows are 'ESR1', 'PGR'.\n"
        "Its columns are 'A', 'B', 'C'.\n"
        "Pass --orientation samples-in-rows or --orientation samples-in-columns."
    )
    assert read_matrix(path, orientation="samples-in-columns").X.to_dict("list") == VALUES
    assert read_matrix(path, feature_ids=["PGR"]).X.to_dict("list") == VALUES


def test_numbered_genes_are_not_taken_for_numbered_patients(write):
    sheet = write("s.csv", "id,order\nA,1\nB,2\nC,3\n")
    matrix = write("m.csv", ",X,Y,Z\n" + "".join(f"{i},1,2,3\n" for i in range(1, 2000)))
    assert refusal(read_cohort, sheet, matrix).startswith("s.csv and m.csv share no sample id.")


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad_is_read_dense_or_sparse_with_a_choice_of_layer(write, store):
    anndata = pytest.importorskip("anndata")
    values = pd.DataFrame(VALUES).to_numpy()
    obs = pd.DataFrame({"class": pd.Categorical.from_codes([1, 0, 1], pd.Index(["no", "yes"], dtype=object))})
    obs.index = pd.Index(list("ABC"), dtype=object)
    var = pd.DataFrame(index=pd.Index(list(VALUES), dtype=object))
    anndata.AnnData(store(values), obs, var, layers={"twice": store(2 * values)}).write_h5ad("m.h5ad")

    cohort = read_cohort(expression="m.h5ad", outcome="class", positive="yes")
    assert (cohort.X.to_dict("list"), cohort.y.tolist()) == (VALUES, [1, 0, 1])
    np.testing.assert_array_equal(read_cohort("m.h5ad", "m.h5ad", layer="twice").X, 2 * values)
    assert refusal(read_cohort, expression="m.h5ad", layer="counts") == (
        "m.h5ad has no layer 'counts'.\nName one of its matrices with --layer: 'X', 'twice'."
    )


@pytest.mark.parametrize(
    ("start", "module", "kind", "extra"),
    [
        (b"\x89HDF\r\n\x1a\n", "h5py", "an HDF5 file (h5ad or GCTX)", "anndata"),
        (b"X\n\0\0\0\3", "rdata.parser", "an R data file", "r"),
        (b"$FL2@(#) IBM SPSS", "pyreadstat", "an SPSS file", "spss"),
    ],
)
def test_a_missing_extra_names_the_command_that_installs_it(read, monkeypatch, start, module, kind, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert refusal(read, start) == (
        f"m.txt is {kind}, which needs the '{extra}' extra.\nInstall it: pip install 'cohortsplit[{extra}]'"
    )
