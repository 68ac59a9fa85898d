"""Sample sheets: their formats, and the types and levels of their columns."""

import datetime

import numpy as np
import pandas as pd
import pytest

from cohortsplit import read_cohort
from tests.readers import examples as ex
from tests.readers.examples import refusal, said, workbook


@pytest.fixture
def column(write):
    """Read cells as the column x of a sheet."""

    def column(cells, separator="\t", **options):
        rows = "".join(f"P{i}{separator}{cell}\n" for i, cell in enumerate(cells))
        return read_cohort(write("s.txt", f"id{separator}x\n{rows}"), **options)

    return column


def test_spellings_of_a_level_are_one_level_with_a_note(column):
    cohort = column(["ER+", "er+ ", " ER+", "ER +", "ER-", "ER\u2212", "ER-"])
    assert cohort.samples["x"].tolist() == ["ER+"] * 4 + ["ER-"] * 3
    assert said(cohort.notes) == {
        "levels_merged": "In 'x', spellings of one level were merged.\nMerged: 'ER +', 'er+' as 'ER+', "
        "'ER\u2212' as 'ER-'."
    }


def test_none_is_a_level_and_na_is_missing(column):
    levels = column(["None", "tamoxifen", "NA", "", "[Not Available]"]).samples["x"]
    assert levels.fillna("missing").tolist() == ["None", "tamoxifen", "missing", "missing", "missing"]


def test_a_column_that_starts_with_1200_blanks_is_numeric(column):
    values = column([""] * 1200 + ["1.5", "7"]).samples["x"]
    np.testing.assert_array_equal(values, [np.nan] * 1200 + [1.5, 7])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "2", "1,000"], [1234.5, 2, 1000]),
        (["1.234,5", "2", "1.000"], [1234.5, 2, 1000]),
        (["1\xa0234,5", "\u22122", ",5"], [1234.5, -2, 0.5]),
        (["1'234.5", "1E3", "#DIV/0!"], [1234.5, 1000, np.nan]),
        (["10%", "12.5 %"], [10, 12.5]),
        ([f"{i},5 cm" for i in range(6)] + ["7cm", "unknown"], [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 7, np.nan]),
        (["1 year", *(f"{i} years" for i in range(2, 7))], [1, 2, 3, 4, 5, 6]),
    ],
)
def test_other_spellings_of_numbers(column, cells, numbers):
    np.testing.assert_array_equal(column(cells).samples["x"].to_numpy(float), numbers)


@pytest.mark.parametrize(
    "cells", [["007", "07"], ["10 mg", "20 mg"], ["1a", "2b", "3"], ["1", "2", "unknown"]]
)
def test_codes_and_doses_stay_levels(column, cells):
    assert column(cells).samples["x"].tolist() == cells


@pytest.mark.parametrize(("unit", "odd"), [("", ">89"), (" cm", "8 mm")])
def test_a_stray_cell_among_numbers_is_noted(column, unit, odd):
    assert said(column([f"{i}{unit}" for i in range(1, 8)] + [odd]).notes) == {
        "text_among_numbers": f"'x' is mostly numbers, but is read as text because of 1 cell. "
        f"To use it as a number, correct or empty them.\nCells: '{odd}' (P7)."
    }


@pytest.mark.parametrize(
    "style",
    ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y",
     "%d %B %Y", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%A, %B %d, %Y"],
)  # fmt: skip
def test_other_spellings_of_dates(column, style):
    dates = [datetime.datetime(2019, 1, 31), datetime.datetime(1962, 5, 4)]
    read = column([date.strftime(style) for date in dates] + ["unknown"]).samples["x"]
    assert read.tolist() == [*dates, pd.NaT]


def test_a_year_of_two_digits_has_a_fixed_century_and_a_note(column):
    cohort = column(["31/01/29", "28/02/30", "01/03/00"])
    assert cohort.samples["x"].dt.year.tolist() == [2029, 1930, 2000]
    assert "1930 to 2029" in said(cohort.notes)["two_digit_years"]


@pytest.mark.parametrize(
    "cells",
    [["31/01/2024", "01/31/2024"], ["1-Mar", "7-Sep"], ["May 2020", "June 2021"], ["1.2.3", "4.5.6"],
     ["today", "now"], ["12 mon 20", "13 sat 21"], ["45-10-12", "46-11-12"], ["2020-13-01", "2020-01-02"]],
)  # fmt: skip
def test_what_is_not_a_whole_date_in_one_order_stays_text(column, cells):
    assert column(cells).samples["x"].tolist() == cells


@pytest.mark.parametrize("cell", ["2019-02-03", "2019年2月3日", "3. 2. 2019", "3rd Feb. 2019", "03-FEB-2019"])
def test_a_spelling_that_shows_its_order_needs_no_other_cell(column, cell):
    assert column([cell, cell]).samples["x"].tolist() == [datetime.datetime(2019, 2, 3)] * 2


def test_dates_that_fit_either_order_are_not_guessed(column):
    cohort = column(["01/02/2024", "03/04/2024"])
    assert cohort.samples["x"].tolist() == ["01/02/2024", "03/04/2024"]
    assert list(said(cohort.notes)) == ["ambiguous_dates"]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1252", word) for word in ("é", "récidive", "Größe", "œdème ±5 µm €")]
    + [
        (code, word) for code in ("utf-8", "utf-16") for word in ("é", "рецидив", "再発", "재발", "نعم", "✅")
    ],
)
def test_accents_and_other_scripts(write, encoding, word):
    text = f"{word} id,{word}\n{word}1,{word}\nB,no\n"
    cohort = read_cohort(write("s.csv", text.encode(encoding)), outcome=word, positive=word)
    assert cohort.y.to_dict() == {f"{word}1": 1, "B": 0}


def test_an_accent_is_the_same_however_it_is_composed(column):
    assert column(["re\u0301cidive", "récidive", "non"], outcome="x", positive="RÉCIDIVE").y.tolist() == [
        1,
        1,
        0,
    ]


def test_quoted_cells_may_hold_separators_quotes_and_line_breaks(write):
    text = 'id,"size,\ncm",note\nA,1,"said ""no"", twice"\nB,2,"one\n\ntwo"\nC,3,5" disk\n'
    samples = read_cohort(write("s.csv", text)).samples
    assert samples["note"].tolist() == ['said "no", twice', "one two", '5" disk']


def test_cbioportal_headers_are_skipped(write):
    text = (
        "#Patient\tSample\tAge\n#Patient id\tSample id\tAge at diagnosis\n#STRING\tSTRING\tNUMBER\n#1\t1\t1\n"
        "PATIENT_ID\tSAMPLE_ID\tAGE\nP1\tP1-01\t50\nP1\tP1-02\t[Not Available]\n"
    )
    samples = read_cohort(write("data_clinical_sample.txt", text)).samples
    assert samples.fillna(0).to_dict("index") == {
        "P1-01": {"PATIENT_ID": "P1", "AGE": 50},
        "P1-02": {"PATIENT_ID": "P1", "AGE": 0},
    }


def test_a_workbooks_typed_cells_read_as_text_would(write):
    day = datetime.datetime(2020, 1, 2)
    book = workbook(data=[["id", "dead", "day", "size"], [7, True, day, 1.234], [12, False, None, "2.5"]])
    samples = read_cohort(write("s.xlsx", book), outcome="dead", positive="TRUE").samples
    assert samples.to_dict("index") == {
        "7": {"dead": "True", "day": day, "size": 1.234},
        "12": {"dead": "False", "day": pd.NaT, "size": 2.5},
    }


def test_one_of_several_worksheets_must_be_named(write):
    path = write(
        "s.xlsx", workbook(old=[["id", "x"], ["A", 1]], new=[["id", "x"], ["B", 2]], notes=[["Hello"]])
    )
    assert refusal(read_cohort, path) == (
        "s.xlsx has several worksheets with a table: 'old', 'new'.\nName one with --sheet."
    )
    assert refusal(read_cohort, path, sheet="2") == (
        "s.xlsx has no worksheet '2'.\nName one of these with --sheet: 'old', 'new', 'notes'."
    )
    assert list(read_cohort(path, sheet="NEW").samples.index) == ["B"]


@pytest.mark.parametrize("labels", ["0 1 1", "yes no no", "1\t2\t2"])
def test_cls_labels_follow_the_matrix_files_own_order(write, labels):
    cohort = read_cohort(write("s.cls", f"3 2 1\n# yes no\n{labels}\n"), write("m.csv", ex.BROAD))
    assert cohort.samples["class"].to_dict() == {"C": "yes", "A": "no", "B": "no"}
    assert "matched_by_position" in said(cohort.notes)
    assert not cohort.warnings


def test_cls_labels_that_programs_read_differently_are_warned_of(write):
    cohort = read_cohort(write("s.cls", "3 2 1\n# yes no\n1 0 0\n"), write("m.gct", ex.GCT))
    assert cohort.samples["class"].tolist() == ["no", "yes", "yes"]
    assert said(cohort.warnings) == {
        "cls_order": "The labels of s.cls do not appear in order, and programs differ on what that means. "
        "They were read so: 1 as 'no', 0 as 'yes'. To be sure, write the class names in place of the numbers."
    }


def test_a_cls_file_for_another_matrix_is_refused(write):
    assert refusal(read_cohort, write("s.cls", "2 2 1\n# a b\n0 1\n"), write("m.gct", ex.GCT)) == (
        "s.cls has 2 labels, but the matrix has 3 samples.\n"
        "A CLS file is matched by position: use the one made for this matrix."
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "id,x\nA,1\nB,2\nA,3\n",
            "The column 'id' of s.csv has 1 id more than once: 'A'.\n"
            "Keep one row for each sample, or name the right id column with --id.",
        ),
        (
            "id,er,size\nA,pos,1,5\nB,pos,2,5\nC,neg,3,5\n",
            "Line 2 of s.csv has 4 cells, but the header has 3.\n"
            "Check that the file is whole, and that any cell which holds the separator is in quotes.",
        ),
        (
            'id,x\nA,"open\nB,2\nC,3\n',
            "Line 2 of s.csv opens a quote that it does not close.\n"
            "Remove the stray quote, or copy the file again if it is cut short.",
        ),
        ("id,x\n", "s.csv has a header of 2 columns and no rows.\nExport or copy it again."),
    ],
)
def test_a_faulty_sheet_is_refused_with_the_cause(write, text, message):
    assert refusal(read_cohort, write("s.csv", text)) == message


def test_a_path_that_is_no_file_is_refused(write):
    assert refusal(read_cohort, "s.csv") == "There is no file s.csv.\nCheck the path and its spelling."
    assert refusal(read_cohort, ".") == ". is a folder.\nName the file inside it."


def test_a_name_that_two_different_columns_share_means_neither(write):
    sheet = write("s.csv", "id,dead,er,dead,er\nA,yes,pos,no,pos\nB,no,neg,yes,neg\n")

    assert refusal(read_cohort, sheet, outcome="dead") == (
        "--outcome 'dead' fits several columns: 'dead (column 2)', 'dead (column 4)'.\nSpell it exactly."
    )
    assert read_cohort(sheet, outcome="dead (column 4)", positive="yes").y.tolist() == [0, 1]
    assert read_cohort(sheet, outcome="er", positive="pos").y.tolist() == [1, 0]
