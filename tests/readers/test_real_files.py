"""Public files, byte for byte as their makers saved them."""

import numpy as np
import pandas as pd
import pytest

from cohortsplit import check_cohort, read_cohort, read_gene_map, read_gene_sets
from tests.readers.examples import refusal, said
from tests.support import quick_only

GSE14520 = "geo/GSE14520-GPL571_series_matrix.txt.gz"
GCT = "genepattern/all_aml_train.cls", "genepattern/all_aml_train.gct"
RES = "genepattern/all_aml_test.cls", "genepattern/all_aml_test.res"
BROAD = "broad/actual.csv", "broad/data_set_ALL_AML_train.csv"


@pytest.fixture
def read(real_data):
    return lambda *names, **options: read_cohort(*(n and real_data / "formats" / n for n in names), **options)


@pytest.mark.parametrize(
    ("sheet", "matrix", "shape", "column"),
    [
        (None, GSE14520, (43, 22_268), "Individual"),
        (None, "geo/GSE51280_series_matrix.txt.gz", (24, 123), "bestresponse"),
        (None, "geo/GDS507.soft.gz", (17, 22_645), "disease state"),
        (None, "gct13/test_p100.gct", (96, 96), "pert_iname"),
        (None, "h5ad/example.h5ad", (50, 100), "leiden"),
        (
            "cbioportal/data_clinical_samples.txt",
            "cbioportal/data_expression_median.txt",
            (526, 6),
            "SUBTYPE",
        ),
        ("cbioportal/data_clinical_patients.txt", None, (841, 0), "OS_MONTHS"),
        ("geo/GSE99709_series_matrix.txt.gz", None, (12, 0), "treated with"),
        ("excel/Table1_ClinicalData_Table.xls", None, (295, 0), "EVENTmeta"),
        ("excel/sample_info.xlsx", None, (9, 0), "sample_geo_accession"),
        ("csv/GSE2034-PI.csv", None, (286, 0), "Brain relapses (1=yes, 0=no)"),
    ],
)
def test_each_file_is_read_whole(read, sheet, matrix, shape, column):
    if matrix and matrix.endswith("h5ad"):
        pytest.importorskip("anndata")
    cohort = read(sheet, matrix)
    assert cohort.X.shape == shape
    assert column in cohort.samples


@pytest.mark.parametrize(
    ("files", "outcome", "n_samples", "n_aml"),
    [(GCT, "class", 38, 11), (RES, "class", 35, 14), (BROAD, "cancer", 38, 11)],
)
def test_golub_in_three_formats(read, files, outcome, n_samples, n_aml):
    cohort = read(*files, outcome=outcome, positive="AML")
    assert (cohort.X.shape, cohort.y.sum()) == ((n_samples, 7129), n_aml)
    if outcome == "class":  # these samples' names hold their class
        assert cohort.y.tolist() == [int("AML" in name) for name in cohort.y.index]


def test_gse14520_gives_two_classes(read):
    cohort = read(
        None, GSE14520, outcome="tissue", positive="Liver Tumor Tissue", negative="Liver Non-Tumor Tissue"
    )
    assert (cohort.y.sum(), len(cohort.y), len(cohort.excluded)) == (22, 41, 2)


def test_gse51280s_titles_show_its_repeated_patients(read):
    cohort = read(None, "geo/GSE51280_series_matrix.txt.gz", outcome="clinicalbenefit", positive="1")
    assert "Patients: 106-09, 109-33." in said(check_cohort(cohort).warnings)["repeated_patients"]


def test_cbioportals_patients_reach_their_samples_by_either_way(read, real_data):
    patients, matrix = "cbioportal/data_clinical_patients.txt", "cbioportal/data_expression_median.txt"
    direct = read(patients, matrix, match_ids="patient")
    both = read("cbioportal/data_clinical_samples.txt", matrix, patients=real_data / "formats" / patients)
    for cohort in (direct, both):
        assert (len(cohort.X), cohort.group) == (526, "PATIENT_ID")
        assert cohort.samples.loc["TCGA-A1-A0SK-01", "OS_MONTHS"] == 31.77


def test_an_rna_seq_series_points_to_its_supplement(read):
    assert "supplementary files" in refusal(read, None, "geo/GSE99709_series_matrix.txt.gz")


@pytest.mark.parametrize(
    "name",
    quick_only(
        [
            "golub",
            "khan_srbct",
            "montpick_counts",
            "nki",
            "rosenwald",
            "scanb",
            "wang_121x966",
            "wang_286x300",
        ],
        1,
        7,
    ),
)
def test_each_cohort_has_the_values_that_pandas_reads(real_data, name):
    folder = real_data / "cohorts" / name
    cohort = read_cohort(folder / "samples.csv", folder / "expression.csv.gz")
    head = pd.read_csv(folder / "expression.csv.gz", index_col=0, nrows=3)
    assert cohort.X.shape == (len(pd.read_csv(folder / "samples.csv")), head.shape[1])
    np.testing.assert_allclose(
        cohort.X.loc[head.index, head.columns], head, rtol=1e-14
    )  # pandas may be an ulp off
    assert (cohort.excluded, cohort.warnings) == ({}, ())


def test_gene_sets_and_maps(real_data):
    assert len(read_gene_sets(real_data / "genesets/h.all.v7.0.symbols.gmt")) == 50
    assert read_gene_map(real_data / "formats/geo/GPL97.annot.gz")["200000_s_at"] == ("PRPF8",)
    assert read_gene_map(real_data / "genesets/GPL96_HG-U133A_probe_to_symbol.csv")["1053_at"] == ("RFC2",)
