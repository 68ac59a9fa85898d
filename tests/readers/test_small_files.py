"""Gene sets, gene maps, lists of ids, covariances and predictions."""

import numpy as np
import pytest

from cohortsplit import read_gene_map, read_gene_sets
from cohortsplit.readers import parse_numbers, read_covariance, read_id_list, read_table
from tests.readers.examples import ANNOT, GMT, refusal, workbook


@pytest.mark.parametrize(
    "content",
    [
        GMT,
        ("My sets\n\n" + GMT.replace("PGR", "PGR\tESR1\t\t")).encode("utf-16"),
        GMT.replace("\t", ";"),
        workbook(sets=[line.split("\t") for line in GMT.splitlines()]),
    ],
    ids=["plain", "padded", "semicolons", "workbook"],
)
def test_gene_sets(write, content):
    assert read_gene_sets(write("sets", content)) == {
        "ESTROGEN": ("ESR1", "PGR"),
        "BASAL": ("KRT5", "TP53", "EGFR"),
    }


def test_faulty_gene_sets_are_refused(write):
    assert refusal(read_gene_sets, write("a.gmt", GMT + "BASAL\tna\tKRT14\n")) == (
        "Line 3 of a.gmt gives the set 'BASAL' again, with other genes.\nGive each set a name of its own."
    )
    assert refusal(read_gene_sets, write("a.gmt", "BASAL\tKRT14\n")) == (
        "a.gmt holds no gene sets.\n"
        "Use the GMT format: on each line a name, a description and the genes, separated by tabs."
    )


@pytest.mark.parametrize(
    "text",
    [
        ANNOT,
        "probe_id,symbol\n1_at,ESR1\n2_at,DDR1 /// MIR4640\n3_at,---\n",
        "1_at\tESR1\n2_at\tMIR4640\n2_at\tDDR1\n",
        '"","PROBEID","SYMBOL"\n"1","1_at","ESR1"\n"2","2_at","DDR1"\n"3","2_at","MIR4640"\n"4","3_at",NA\n',
        "#ID = probe\n#Gene Symbol = symbol\nID\tGB_ACC\tGene Symbol\n1_at\tX1\tESR1\n"
        "2_at\tU4\tDDR1 /// MIR4640\n",
        "Gene name;AFFY HG U133A probe\nESR1;1_at\nDDR1;2_at\nMIR4640;2_at\nTP53;\n",
    ],
)
def test_gene_maps(write, text):
    assert read_gene_map(write("map.txt", text)) == {"1_at": ("ESR1",), "2_at": ("DDR1", "MIR4640")}


@pytest.mark.parametrize(
    "content",
    [
        "007\nP 2\nNA\n",
        "\ufeff007 \r\n\r\nP 2\r\nNA\r\n007",
        "# fixed in 2024\n007\nP 2\nNA\n",
        "Kept samples\n\nSample ID\n007\nP 2\nNA\n",
        "remark,sample_id\nok,007\n,P 2\nok,NA\n",
        '"x"\n"007"\n"P 2"\n"NA"\n',
        '"","x"\n"1","007"\n"2","P 2"\n"3","NA"\n',
        '"x"\n"1" "007"\n"2" "P 2"\n"3" "NA"\n',
        "007, P 2, NA\n",
        pytest.param(workbook(ids=[["007"], ["P 2"], ["NA"]]), id="workbook"),
    ],
)
def test_lists_of_ids(write, content):
    assert read_id_list(write("ids.txt", content)) == ["007", "P 2", "NA"]


def test_a_list_with_several_unnamed_columns_is_refused(write):
    assert refusal(read_id_list, write("ids.txt", "A,train\nB,test\n")) == (
        "Line 1 of ids.txt has several cells, and no column is sample_id.\n"
        "Write one id a line, or add a header."
    )


@pytest.mark.parametrize(
    "text",
    [
        "2,0.5\n0.5,1\n",
        "Covariance\n\n2;0,5\n0,5;1\n",
        "2.0e+00 5.0e-01\n5.0e-01 1.0e+00\n",
        "a,b\n2,0.5\n0.5,1\n",
        "0,1\n2,0.5\n0.5,1\n",
        ",0,1\n0,2,0.5\n1,0.5,1\n",
        ",2099,5241\n2099,2,0.5\n5241,0.5,1\n",
        '"V1" "V2"\n"1" 2 0.5\n"2" 0.5 1\n',
        "a,2,0.5\nb,0.5,1\n",
        "b,a,gene,remark\n0.5,2,a,ok\n1,0.5,b,ok\n",
    ],
)
def test_covariances(write, text):
    np.testing.assert_array_equal(read_covariance(write("c.csv", text)), [[2, 0.5], [0.5, 1]])


def test_a_covariance_with_a_hole_is_refused(write):
    assert refusal(read_covariance, write("c.csv", ",0.5,0.1\n0.5,1,0.2\n0.1,0.2,1\n")) == (
        "c.csv has no value in row 1, column 1.\nFill in every covariance."
    )
    assert refusal(read_covariance, write("c.csv", "2,0.5,\n0.5,1,\n0.1,0.2,\n")) == (
        "c.csv has 3 rows and 2 columns of numbers, but a covariance matrix is square.\n"
        "Give it one row and one column for each gene."
    )


@pytest.mark.parametrize(
    "text",
    [
        "sample_id,probability\n007,0.25\nNA,1e-3\n",
        "Team B\n\nProbability;Sample ID\n0,25;007\n0,001;NA\n",
        '"sample_id" "probability"\n"1" "007" 0.25\n"2" "NA" 0.001\n',
    ],
)
def test_predictions(write, text):
    table = read_table(write("p.csv", text), required=("sample_id", "probability"))
    assert table["sample_id"].tolist() == ["007", "NA"]
    assert parse_numbers(table["probability"]).tolist() == [0.25, 0.001]


def test_a_table_without_a_required_column_is_refused(write):
    assert refusal(
        read_table, write("p.csv", "sample_id,p\nA,1\n"), required=("sample_id", "probability")
    ) == (
        "p.csv has no column 'probability'; its columns are 'sample_id', 'p'.\n"
        "Give it a header with sample_id, probability."
    )
