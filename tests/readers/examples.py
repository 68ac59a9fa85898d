"""One small cohort, and a small file in each format."""

import inspect
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings

from cohortsplit import InputError
from tests.support import quick_only

SHEET = "id,class\nA,yes\nB,no\nC,yes\n"
MATRIX = "gene,A,B,C\nESR1,1.5,2.5,3.5\nPGR,4,5,-6\n"
VALUES = {"ESR1": [1.5, 2.5, 3.5], "PGR": [4.0, 5.0, -6.0]}

GCT = "#1.2\n2\t3\nName\tDescription\tA\tB\tC\nESR1\tna\t1.5\t2.5\t3.5\nPGR\ta, b\t4\t5\t-6\n"
GCT13 = (
    "#1.3\n2\t3\t1\t2\nid\tsymbol\tA\tB\tC\nclass\tna\tyes\tno\tyes\nage\tna\t50\t-666\t61\n"
    "ESR1\tx\t1.5\t2.5\t3.5\nPGR\ty\t4\t5\t-6\n"
)
RES = (
    "Description\tAccession\tA\t\tB\t\tC\n\tscan 1\t\tscan 2\t\tscan 3\n2\n"
    "receptor\tESR1\t1.5\tP\t2.5\tA\t3.5\tM\nother\tPGR\t4\tP\t5\tP\t-6\tA\n"
)
CLS = "3 2 1\n# yes no\n0 1 0\n"
BROAD = (
    "Gene Description,Gene Accession Number,C,call,A,call,B,call\n"
    '"receptor, 1",ESR1,3.5,P,1.5,A,2.5,M\nother,PGR,-6,A,4,P,5,P\n'
)
SERIES = (
    '!Series_title\t"A study"\n\n!Sample_title\t"A"\t"B"\t"C"\n'
    '!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"\n'
    '!Sample_characteristics_ch1\t"class: yes"\t"class: no"\t"class: yes"\n'
    '!Sample_characteristics_ch1\t"age: 50"\t"er: pos"\t"age: 61"\n'
    '!Sample_characteristics_ch1\t"er: neg"\t""\t"er: pos"\n'
    '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\n'
    '"ESR1"\t1.5\t2.5\t3.5\n"PGR"\t4\t5\t-6\n!series_matrix_table_end\n'
)
GDS = (
    "^DATABASE = Geo\n^DATASET = GDS1\n^SUBSET = GDS1_1\n!subset_description = yes\n"
    "!subset_sample_id = GSM1,GSM3\n!subset_type = class\n^SUBSET = GDS1_2\n!subset_description = no\n"
    "!subset_sample_id = GSM2\n!subset_type = class\n^DATASET = GDS1\n#GSM1 = Value for GSM1: first\n"
    "!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM1\tGSM2\tGSM3\tGene title\n"
    "ESR1\tE\t1.5\t2.5\t3.5\treceptor\nPGR\tP\t4\t5\t-6\t\n!dataset_table_end\n"
)
ANNOT = (
    "^Annotation\n!Annotation_platform = GPL1\n#ID = the probe\n!platform_table_begin\n"
    "ID\tGene title\tGene symbol\n1_at\treceptor\tESR1\n2_at\ttwo\tDDR1///MIR4640\n3_at\t\t\n"
    "!platform_table_end\n"
)
GMT = "ESTROGEN\tearly, and late\tESR1\tPGR\nBASAL\tna\tKRT5\tTP53\tEGFR\n"


def cohort_tables(n_samples=12, n_genes=9, seed=0):
    """A sheet and a matrix with samples in rows."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"P{i:02d}" for i in range(n_samples)], name="sample_id")
    sheet = pd.DataFrame(
        {
            "relapse": np.resize(["yes", "no", "no"], n_samples),
            "age": rng.integers(30, 80, n_samples),
            "size_cm": rng.uniform(1, 5, n_samples).round(1) + 0.25,
            "site": np.resize(["Zürich", "Paris", "São Paulo", "New York"], n_samples),
        },
        ids,
    ).round(2)
    genes = [f"G{j}" for j in range(n_genes)]
    return sheet, pd.DataFrame(rng.normal(5, 4, (n_samples, n_genes)).round(4), ids, genes)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def refusal(read, *args, **options):
    """The whole message with which ``read`` refuses."""
    with pytest.raises(InputError) as error:
        read(*args, **options)
    return str(error.value)


def said(notices):
    return {notice.code: notice.message for notice in notices}


def for_examples(quick, extended, **strategies):
    """Hypothesis' ``given``, with so many examples among the quick tests and so many among the extended."""

    def decorate(test):
        def run(n_examples, **fixed):
            settings(max_examples=n_examples)(given(**strategies)(lambda **drawn: test(**fixed, **drawn)))()

        names = [name for name in inspect.signature(test).parameters if name not in strategies]
        kind = inspect.Parameter.KEYWORD_ONLY
        run.__signature__ = inspect.Signature(
            [inspect.Parameter(name, kind) for name in ["n_examples", *names]]
        )
        return pytest.mark.parametrize("n_examples", quick_only([quick, extended], 0))(run)

    return decorate
