"""Files that a careless reader would read wrongly and in silence, or refuse with the wrong advice."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from cohortsplit import check_cohort, read_cohort, read_gene_map
from cohortsplit.readers import read_matrix
from tests.readers import examples as ex
from tests.readers.examples import MATRIX, SHEET, VALUES, refusal, said, workbook


@pytest.fixture
def classes(write):
    return lambda names, labels: read_cohort(write("s.cls", f"4 2 1\n# {names}\n{labels}\n"))


@pytest.mark.parametrize("labels", ["tumor tumor normal normal", "TUMOR Tumor normal NORMAL"])
def test_a_cls_label_that_names_a_class_means_that_class(classes, labels):
    assert classes("Normal Tumor", labels).samples["class"].tolist() == ["Tumor"] * 2 + ["Normal"] * 2


@pytest.mark.parametrize(
    ("names", "first", "second"),
    [("Normal Tumor", "T", "N"), ("Normal Tumor", "tumour", "healthy"), ("Control Case", "ca", "ctrl"),
     ("ER_neg ER_pos", "pos", "neg"), ("ER- ER+", "+", "-"), ("Responder NonResponder", "NR", "R"),
     ("wild_type mutant", "mut", "WT"), ("ER- ER+", "pos", "neg"), ("Normal Tumor", "cancer", "healthy"),
     ("Benign Malignant", "case", "control")],
)  # fmt: skip
def test_cls_labels_whose_sense_is_against_their_order_are_refused(classes, names, first, second):
    assert refusal(classes, names, f"{first} {first} {second} {second}").startswith("By the order of")
    in_order = classes(names, f"{second} {first} {second} {first}")
    assert in_order.samples["class"].tolist() == names.split() * 2


def test_cls_labels_that_resemble_no_class_are_warned_of(classes):
    assert "'bad' as 'Normal'" in said(classes("Normal Tumor", "bad bad ok ok").warnings)["cls_order"]


@pytest.mark.parametrize("corner", ["sample", "Sample", "sampleID"])
@pytest.mark.parametrize(
    ("genes", "samples"),
    [(["ESR1", "XYZ"], "A B C"), (["ENSG00000000003.1", "ENSG00000000005.2"], "A B C"),
     (["AAA", "BBB"], "TCGA-ZZ-0001-01 TCGA-ZZ-0002-01 TCGA-ZZ-0003-01"), (["G1", "G2"], "A B C")],
)  # fmt: skip
def test_a_xena_matrix_has_its_genes_in_rows(write, corner, genes, samples):
    text = f"{corner} {samples}\n{genes[0]} 1 2 3\n{genes[1]} 4 5 6\n".replace(" ", "\t")
    assert list(read_matrix(write("m.tsv", text)).X.columns) == genes


def test_a_sample_corner_alone_does_not_tell_the_orientation(write):
    assert "--orientation" in refusal(read_matrix, write("m", "sample,A,B\nFOO,1,2\nBAR,3,4\n"))
    tall = "sample_id,A,B\n" + "".join(f"Q{i}X,1,2\n" for i in range(1000))
    assert "--orientation" in refusal(read_matrix, write("m", tall))
    assert list(read_matrix(write("m", "sample,ESR1,BAR\nA,1,2\nB,3,4\n")).X.index) == ["A", "B"]


@pytest.mark.parametrize("counter", ["__no_feature", "X__no_feature", "N_unmapped"])
@pytest.mark.parametrize("kind", ["rows", "parquet", "tall parquet", "h5ad", "gct"])
def test_counters_are_set_aside_in_every_format(write, kind, counter):
    frame = pd.DataFrame({"ESR1": VALUES["ESR1"], counter: 9.0, "PGR": VALUES["PGR"]}, list("ABC"))
    if kind == "h5ad":
        frame.index, frame.columns = frame.index.astype(object), frame.columns.astype(object)
        pytest.importorskip("anndata").AnnData(frame).write_h5ad("m")
    elif kind == "gct":
        write("m", ex.GCT.replace("2\t3\n", "3\t3\n") + f"{counter}\tna\t9\t9\t9\n")
    else:
        write("m", frame.to_csv() if kind == "rows" else (frame.T if "tall" in kind else frame).to_parquet())
    matrix = read_matrix("m")
    assert matrix.X.to_dict("list") == VALUES
    assert counter in said(matrix.notes)["rows_set_aside"]


@pytest.mark.parametrize("tail", ["__no_feature\t\t9\n", "__no_feature\t9\n", ""])
def test_a_headerless_file_with_a_name_column_keeps_its_first_gene(write, tail):
    path = write("P7.counts", f"ENSG00000000003\tTSPAN6\t1\nENSG00000000005\tTNMD\t4\n{tail}")
    assert read_matrix(path).X.to_dict("index") == {"P7": {"ENSG00000000003": 1, "ENSG00000000005": 4}}


def test_a_headerless_file_of_symbols_keeps_its_first_gene(write):
    assert read_matrix(write("P7.txt", "TNMD\t10\nFGR\t4\n")).X.loc["P7"].to_dict() == {"FGR": 4, "TNMD": 10}


def test_a_gene_called_cpm_is_not_a_unit(write):
    assert list(read_matrix(write("m", "id,CPM,FGR\nA,1,2\nB,3,4\n"), sample_ids="AB").X) == ["CPM", "FGR"]


def test_a_first_row_of_counts_is_not_taken_for_sample_ids(write):
    path = write("m.txt", "TSPAN6\t10\t20\nESR1\t1\t2\n")
    assert refusal(read_matrix, path) == (
        "m.txt has 2 columns of counts and no header.\nAdd a first row that names the samples, after a cell "
        "'gene'. If these numbers are the names, pass --expression-header-row 1."
    )
    named = read_matrix(path, expression_header_row=1, orientation="samples-in-columns")
    assert named.X.to_dict() == {"ESR1": {"10": 1, "20": 2}}


def series_with(line):
    return ex.SERIES.replace("!series_matrix_table_begin", f"{line}\n!series_matrix_table_begin")


def test_a_geo_key_given_twice_is_one_value_and_values_that_differ_are_named(write):
    text = series_with('!Sample_characteristics_ch1\t"er: pos"\t"ER: pos"\t"er: NA"')
    cohort = read_cohort(expression=write("m.txt", text))
    assert cohort.samples["er"].fillna("missing").tolist() == ["missing", "pos", "pos"]
    assert said(cohort.notes) == {
        "conflicting_values": "m.txt gives 1 sample different values for 'er'. It counts as missing for "
        "them. To choose a value, give that column in a sheet of your own as --samples.\nSamples: GSM1 "
        "(neg; pos)."
    }


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("cell", ["one\rtwo", 'a needle of 5"', 'the "best" one', '"quoted"'])
def test_a_geo_cell_may_hold_a_carriage_return_or_a_quote(write, cell, newline):
    text = series_with(f'!Sample_description\t"{cell}"\t"plain"\t"{cell}"').replace("\n", newline)
    cohort = read_cohort(expression=write("m.txt", text))
    cell = cell.replace("\r", " ")
    assert (cohort.samples["description"].tolist(), cohort.X.to_dict("list")) == (
        [cell, "plain", cell],
        VALUES,
    )


def family(*platforms):
    return "^DATABASE = GeoMiame\n^SERIES = GSE1\n" + "".join(
        f"^PLATFORM = GPL{i}\n!platform_table_begin\nID\tGene Symbol\n{rows}!platform_table_end\n"
        for i, rows in enumerate(platforms, 1)
    )


def test_a_family_file_gives_every_platform_where_they_agree(write):
    path = write("f.soft", family("1_at\tESR1\n", "2_at\tPGR\n"))
    assert read_gene_map(path) == {"1_at": ("ESR1",), "2_at": ("PGR",)}
    assert read_gene_map(path, features=["1_at"]) == {"1_at": ("ESR1",)}


def test_platforms_that_number_their_probes_alike_are_told_apart_by_the_matrix(write):
    path = write("f.soft", family("1\tESR1\n2\tPGR\n", "1\tTP53\n2\tMYC\n3\tCD4\n"))
    assert read_gene_map(path, features=["1", "2"])["1"] == ("ESR1",)
    assert read_gene_map(path, features=["1", "3"])["1"] == ("TP53",)
    for features in (None, ["1"]):
        assert "'GPL1', 'GPL2', which give the probe '1'" in refusal(read_gene_map, path, features=features)


def merged(rows, *ranges):
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=rows)))
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_a_merged_value_fills_its_range_but_a_title_or_a_footnote_does_not(write):
    rows = [["Table 1"], [], ["id", "class", "er", "pr"], ["A", "yes", "pos"], ["B", None, "neg", "pos"],
            ["C", "no", "neg", "neg"], [], ["Note: made up"]]  # fmt: skip
    book = merged([[None, *row] for row in rows], "B1:E1", "C4:C5", "D4:E4", "B8:E8")
    assert read_cohort(write("s.xlsx", book)).samples.to_dict("list") == {
        "class": ["yes", "yes", "no"],
        "er": ["pos", "neg", "neg"],
        "pr": ["pos", "pos", "neg"],
    }


def test_a_header_of_two_rows_with_merged_cells_is_one_header(write):
    rows = [["Patient", "Receptors"], [None, "er", "pr"], ["A", "pos", "neg"], ["B", "neg", "neg"]]
    samples = read_cohort(write("s.xlsx", merged(rows, "A1:A2", "B1:C1"))).samples
    assert samples.to_dict("index") == {"A": {"er": "pos", "pr": "neg"}, "B": {"er": "neg", "pr": "neg"}}


def test_formulas_that_failed_or_were_never_computed_are_named(write):
    book = workbook(data=[["id", "x"], ["A", "#DIV/0!"], ["B", "=1+1"], ["C", "#N/A"], ["D", 2]])
    cohort = read_cohort(write("s.xlsx", book))
    np.testing.assert_array_equal(cohort.samples["x"], [np.nan, np.nan, np.nan, 2])
    assert [note.message for note in cohort.notes][:2] == [
        "Formulas of s.xlsx failed, so these cells have no value: B2 (#DIV/0!). Correct them.",
        "s.xlsx has formulas with no stored value, which count as missing: B3. "
        "Open it in Excel and save it, so that they are computed.",
    ]
    matrix = write("m.xlsx", workbook(data=[["gene", "A", "B"], ["ESR1", 1, "#DIV/0!"], ["PGR", 2, 3]]))
    assert "'#DIV/0!' (gene ESR1, sample B)" in refusal(read_matrix, matrix)


@pytest.mark.parametrize(
    ("titles", "warned"),
    [
        ("109-33/129046 109-33/129047 1504-39/129039 1602-41/129013 801-06/119016", True),
        ("pt1_1 pt1_2 pt2_1 pt3_1 pt4_1", True),
        ("12T 12N 13T 14T 15T", True),
        ("plate1_1 plate1_2 plate1_3 plate2_1 plate2_2", False),
        ("TCGA-A1-0001 TCGA-A1-0002 TCGA-A2-0003 TCGA-A3-0004 TCGA-A4-0005", False),
    ],
)
def test_titles_that_share_a_patient_are_warned_of(write, titles, warned):
    rows = "".join(f"GSM{i},{title},{'ab'[i % 2]}\n" for i, title in enumerate(titles.split()))
    cohort = read_cohort(write("s.csv", f"id,title,class\n{rows}"), outcome="class", positive="a")
    assert ("repeated_patients" in said(check_cohort(cohort).warnings)) == warned


@pytest.mark.parametrize("style", ["{sample}.{field}", "{field}-{sample}", "{sample}:{field}"])
def test_of_illuminas_export_the_signal_columns_are_read(write, style):
    fields = {"MIN_Signal": 1, "AVG_Signal": None, "BEAD_STDERR": 0.5, "Avg_NBEADS": 20, "Detection Pval": 0}
    table = pd.DataFrame({"TargetID": list(VALUES), "ProbeID": [6450255, 2570615]})
    for sample, signal in pd.DataFrame(VALUES, list("ABC")).iterrows():
        for field, value in fields.items():
            table[style.format(sample=sample, field=field)] = signal.to_numpy() if value is None else value
    top = "[Header]\nGSGX Version\t1.9.0\nNormalization\tnone\n[Sample Probe Profile]\n"
    path = write("m.txt", top + table.assign(PROBE_START=[5, 6]).to_csv(sep="\t", index=False))
    for sheet in (None, write("s.csv", SHEET)):
        assert read_cohort(sheet, path).X.to_dict("index") == pd.DataFrame(VALUES, list("ABC")).to_dict(
            "index"
        )


@pytest.mark.parametrize("sheet", [None, SHEET])
@pytest.mark.parametrize("separator", "\t,;")
def test_an_r_header_may_end_in_a_separator(write, sheet, separator):
    text = "A B C \nESR1 1.5 2.5 3.5\nPGR 4 5 -6\n".replace(" ", separator)
    cohort = read_cohort(sheet and write("s.csv", sheet), write("m", text), orientation="samples-in-columns")
    assert (list(cohort.X.index), cohort.X.to_dict("list")) == (list("ABC"), VALUES)


def test_a_header_that_may_or_may_not_be_one_short_is_not_guessed(write):
    assert "may head the first column or" in refusal(read_matrix, write("m", "my genes,A,B,\nESR1,1,2,3\n"))
    assert list(read_cohort(write("s", "class,age,\nA,yes,50\nB,no,61\n")).samples["age"]) == [50, 61]
    assert list(said(read_cohort(write("s", "er,pr,\nA,pos,neg\nB,neg,neg\n")).warnings)) == [
        "unnamed_column"
    ]


@pytest.mark.parametrize("as_book", [False, True])
def test_the_header_row_can_be_named(write, as_book):
    def save(name, text):
        return write(name, workbook(data=[line.split(",") for line in text.split("\n")]) if as_book else text)

    sheet, matrix = save("s", "id,cohort one\n\n" + SHEET), save("m", "gene,x,y,z\n" + MATRIX)
    cohort = read_cohort(sheet, matrix, header_row=3, expression_header_row=2)
    assert (list(cohort.samples), cohort.X.to_dict("list")) == (["class"], VALUES)
    assert refusal(read_cohort, sheet, header_row=2) == (
        "--header-row is 2, but that line of s is empty.\nCount the lines from 1, empty ones included."
    )


@pytest.mark.parametrize(
    "text",
    ["gene,A,B,C\nESR1,#N/A,#N/A,3.5\nPGR,#N/A,5,-6\n", "gene;A;B;C\nESR1;#N/A;#N/A;3,5\nPGR;#N/A;5;-6\n",
     "gene A B C\nESR1 #N/A #N/A 3.5\nPGR #N/A 5 -6\n", "id,ESR1,PGR\nA,#N/A,#N/A\nB,#N/A,5\nC,3.5,-6\n"],
)  # fmt: skip
def test_excels_word_for_missing_is_missing(write, text):
    X = read_matrix(write("m", text), sample_ids="ABC").X
    np.testing.assert_array_equal(X, [[np.nan, np.nan], [np.nan, 5], [3.5, -6]])


def test_an_h5ad_from_before_anndata_0_7_gets_a_message(write):
    with pytest.importorskip("h5py").File("old.h5ad", "w") as file:
        file["X"] = np.ones((2, 1))
        file["obs"] = np.array([(b"A",), (b"B",)], dtype=[("index", "S1")])
        file["var"] = np.array([(b"ESR1",)], dtype=[("index", "S4")])
    assert refusal(read_matrix, "old.h5ad").startswith("old.h5ad was written by anndata before version 0.7")
