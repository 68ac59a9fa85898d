"""Joining by id, and choosing the classes."""

import pandas as pd
import pytest

from cohortsplit import read_cohort
from tests.readers.examples import MATRIX, SHEET, VALUES, refusal, said


@pytest.fixture
def join(write):
    """Join a sheet with these ids to a matrix with those, whose one gene counts its samples from 0."""

    def join(ours, theirs, *, transposed=True, **options):
        sheet = pd.DataFrame({"id": ours, "n": [f"row {i}" for i in range(len(ours))]})
        matrix = pd.DataFrame({"g": range(len(theirs))}, theirs)
        matrix = matrix.T if transposed else matrix
        return read_cohort(
            write("s.csv", sheet.to_csv(index=False)), write("m.csv", matrix.to_csv()), **options
        )

    return join


def test_samples_are_joined_by_id_and_the_others_named(join):
    cohort = join(list("CABD"), list("ABCE"))
    assert cohort.X["g"].to_dict() == {"A": 0, "B": 1, "C": 2}
    assert cohort.samples["n"].to_dict() == {"A": "row 1", "B": "row 2", "C": "row 0"}
    assert cohort.excluded == {"D": "not in the expression matrix"}
    assert said(cohort.notes) == {
        "not_in_sheet": "The sheet has no row for 1 sample of the matrix.\nSamples: E."
    }


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("first", range(17))
def test_ids_are_text_and_survive_exactly(join, transposed, first):
    ids = [
        "007",
        "07",
        "7",
        "=1+1",
        "<b id=x>",
        "NA",
        "None",
        "1e3",
        "1.10",
        "1.1",
        "a,b",
        'q"r',
        "#4",
        "nan",
    ]
    ids += ["TRUE", "$m^$", "1-Mar"]
    ids = ids[first:] + ids[:first]
    cohort = join(ids[::-1], ids, transposed=transposed)
    assert cohort.X["g"].to_dict() == {name: i for i, name in enumerate(ids)}


def test_little_overlap_shows_ids_from_both_sides(join):
    assert refusal(join, list("ABCD"), list("AXYZ")) == (
        "s.csv and m.csv share only 1 sample id.\nOnly in the sheet: 'B', 'C', 'D'.\n"
        "Only in the matrix: 'X', 'Y', 'Z'.\n"
        "Name the sheet's id column with --id, or write the ids alike in both files."
    )
    assert refusal(join, list("AB"), list("XY")) == (
        "m.csv has none of the sheet's sample ids, such as 'A', 'B'.\nIts rows are 'g'.\n"
        "Its columns are 'X', 'Y'.\n"
        "Name the sheet's id column with --id, or write the ids alike in both files."
    )


def test_ids_that_r_rewrote_are_matched_only_on_request(join):
    assert refusal(join, ["7-T", "B"], ["B", "X7.T"]) == (
        "R seems to have rewritten 1 sample id: '7-T' and 'X7.T' (in s.csv and m.csv).\n"
        "Pass --match-ids r to apply the same rewriting before matching."
    )
    assert join(["7-T", "B"], ["B", "X7.T"], match_ids="r").X["g"].to_dict() == {"7-T": 1, "B": 0}
    assert refusal(join, ["7-T", "7 T"], ["X7.T", "X7.T.1"], match_ids="r") == (
        "--match-ids r cannot tell '7 T', '7-T' of s.csv apart: R writes each as 'X7.T'.\n"
        "Export the matrix again with check.names = FALSE, or rename these samples."
    )


def test_lost_zeros_are_named_and_never_guessed(join):
    assert refusal(join, ["7", "12"], ["007", "012"]) == (
        "2 sample ids of s.csv and m.csv differ only in leading zeros: '7' and '007', '12' and '012'.\n"
        "Excel drops such zeros. Ids are text, so write them alike in both files."
    )


def test_letter_case_is_bridged_only_where_it_tells_no_samples_apart(join):
    assert join(["p1", "p2"], ["P2", "P1"]).X["g"].to_dict() == {"p1": 1, "p2": 0}
    assert join(["a", "A"], ["A", "a"]).X["g"].to_dict() == {"a": 1, "A": 0}


def test_whole_numbers_are_the_same_id_with_or_without_a_decimal(join):
    assert join(["1.0", "2.0"], ["2", "1"]).X["g"].to_dict() == {"1": 1, "2": 0}


def test_the_id_column_is_the_one_that_matches_unless_two_do(write):
    matrix = write("m.csv", MATRIX)
    cohort = read_cohort(write("s.csv", "patient,array\n1,C\n2,A\n3,B\n"), matrix)
    assert (cohort.id_column, cohort.samples["patient"].tolist()) == ("array", [2, 3, 1])
    sheet = write("s.csv", "tumour,partner\nA,B\nB,C\nC,A\n")
    assert refusal(read_cohort, sheet, matrix) == (
        "Several columns of s.csv match the matrix's sample ids: 'tumour', 'partner'.\n"
        "Name the right one with --id."
    )
    assert read_cohort(sheet, matrix, id_column="Tumour").X.to_dict("list") == VALUES


def test_a_join_by_row_numbers_is_said(write):
    cohort = read_cohort(write("s.csv", ",id\n1,A\n2,B\n3,C\n"), write("m.csv", "gene,1,2,3\nESR1,4,5,6\n"))
    assert said(cohort.notes)["id_column"] == (
        "The samples were matched by the row numbers in 'column 1' of s.csv. --id names another column."
    )


def test_a_sample_with_no_values_is_excluded(write):
    cohort = read_cohort(write("s.csv", SHEET), write("m.csv", "gene,A,B,C\nESR1,1,,3\nPGR,4,,6\n"))
    assert cohort.excluded == {"B": "no expression values"}


def test_other_levels_are_pooled_or_excluded(write):
    sheet = write("s.csv", "id,ER Status\nA,pos\nB,neg\nC,weak\nD,\n")
    pooled = read_cohort(sheet, outcome="er_status", positive="POS")
    assert (pooled.y.to_dict(), pooled.negative) == ({"A": 1, "B": 0, "C": 0}, "not pos")
    assert list(said(pooled.warnings)) == ["levels_pooled"]
    chosen = read_cohort(sheet, outcome="er-status", positive="pos", negative="neg")
    assert chosen.excluded == {
        "C": "'ER Status' is 'weak', neither the positive nor the negative class",
        "D": "no value for 'ER Status'",
    }


def test_a_numeric_outcome_is_named_as_it_is_typed(write):
    sheet = write("s.csv", "id,dead\nA,1.0\nB,0.0\nC,\n")
    assert read_cohort(sheet, outcome="dead", positive="1").labels.tolist() == ["1", "0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"outcome": "er"},
            "--outcome names 'er', but the sheet has no such column.\nIts columns are: 'class'.",
        ),
        (
            {"outcome": "class", "positive": "1"},
            "--positive is '1', but no sample has that for 'class'.\nIts levels are: 'no', 'yes'.",
        ),
        (
            {"outcome": "class", "positive": "no", "negative": "NO"},
            "--positive and --negative are both 'no'.\nName two different levels.",
        ),
        ({"positive": "yes"}, "--positive names a level of the outcome.\nName its column with --outcome."),
        (
            {"layer": "raw"},
            "--layer is for h5ad files and R's containers, and m.csv is a text table.\nLeave it out.",
        ),
        ({"decimal": "dot"}, "--decimal is 'dot'.\nUse 'point' or 'comma'."),
    ],
)
def test_a_wrong_option_is_refused_with_the_choices(write, options, message):
    assert refusal(read_cohort, write("s.csv", SHEET), write("m.csv", MATRIX), **options) == message
