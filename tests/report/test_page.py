"""What the report says, and the files beside it."""

import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from cohortsplit.outcomes.binary.kind import TwoClasses
from cohortsplit.report.outcomes import wording
from cohortsplit.results import Estimate
from tests.studies import QUICK, command, record, side, small_cohort, table, write_inputs

MARKUP = ["<b id=x>", "$m^$", "[/red]", "=1+1"]


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.sections, self._pieces = [], [], []
        self.feed((folder / "report.html").read_text(encoding="utf-8"))
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag == "section":
            self.sections.append(dict(attributes)["id"])

    def handle_data(self, data):
        self._pieces.append(data)


def figure_text(path):
    return "".join(ElementTree.parse(path).getroot().itertext())


def test_it_opens_with_the_answer(full_study):
    folder = full_study[0]
    score, page = record(folder, "score"), Page(folder)
    auc, n_test = score["classifiers"][score["primary"]]["auc"], len(side(folder, "test"))
    opening = page.text[: page.text.index("Table 1.")]

    assert f"AUC {auc['estimate']:.2f} (95% CI {auc['low']:.2f} to {auc['high']:.2f})" in opening
    assert f"{n_test} of 71 samples were held out" in opening
    assert [name for name in page.sections if name != "warnings"] == [
        *("summary", "test", "comparison", "cross-validation", "genes", "signature"),
        *("plan", "balance", "cohort", "looks", "methods", "manuscript", "provenance"),
    ]


def test_every_figure_and_table_is_also_a_file(full_study):
    folder, page = full_study[0] / "report_files", Page(full_study[0])

    assert len(list(folder.glob("*.svg"))) == page.tags.count("figure") > 10
    assert len(list(folder.glob("*.csv"))) == page.tags.count("table") > 10
    ccp = table(folder / "test.csv").iloc[0]
    assert ccp["AUC low"] == format(record(full_study[0], "score")["classifiers"]["ccp"]["auc"]["low"], ".2f")


def test_users_text_is_shown_as_typed(full_study):
    folder, outcome, _ = full_study
    page = Page(folder)

    assert "b" not in page.tags
    for text in MARKUP:
        assert text in page.text
        assert text in outcome.out
        assert text in figure_text(folder / "report_files/balance-differences.svg")
        assert text in figure_text(folder / "report_files/selection-frequency.svg")
    assert "$m^$" in figure_text(folder / "report_files/plan-scaling.svg")


def test_no_cell_of_the_reports_tables_is_a_formula(full_study):
    tables = [table(path) for path in (full_study[0] / "report_files").glob("*.csv")]
    cells = {cell for frame in tables for cell in (*frame.columns, *frame.to_numpy().ravel())}

    assert "'=1+1" in cells
    assert not [cell for cell in cells if re.match(r"[=+@]|-(?!\d[\d.e-]*$)", cell)]


def test_files_for_programs_keep_ids_and_levels_but_for_an_apostrophe_before_a_formula(full_study):
    folder, _, ids = full_study
    predictions = table(folder / "predictions.csv")

    assert set(table(folder / "split.csv")["sample_id"]) == {
        f"'{one}" if one[0] == "=" else one for one in ids
    }
    assert set(predictions["sample_id"]) == set(side(folder, "test"))
    assert set(predictions["predicted"]) == {"<b id=x>", "$m^$"}


@pytest.mark.extended
def test_the_methods_follow_the_settings(tmp_path):
    options = ["--median-center", "--floor", 6, "--method", "strata", "--balance", "age", "--train", 50]
    inputs = write_inputs(tmp_path, *small_cohort())
    command("run", *inputs, *options, *QUICK, "--primary", "nsc", "--seed", 7, "--out", tmp_path)
    text = Page(tmp_path).text

    for phrase in (
        "were floored at 6 and median-centred within each sample",
        "(n = 50) and a test set (n = 22), within crossed strata of relapse and age (age cut at the median)",
        "(1 repeat of 3 folds)",
        "The primary classifier (shrunken centroids) was specified by the analyst",
        "with seed 7",
        "Tibshirani R",
    ):
        assert phrase in text
    assert "resampling method" not in text
    assert "Breiman" not in text


@pytest.mark.parametrize(
    ("sizes", "figure"), [("60", "simulation-error.svg"), ("60,100", "simulation-grid.svg")]
)
def test_a_lone_simulation_has_a_report(tmp_path, sizes, figure):
    model = ["--informative", 5, "--effect", 1.5, "--n-genes", 200, "--n-replicates", 20]
    command("simulate", "--n-samples", sizes, *model, "--out", tmp_path)

    assert "simulation" in Page(tmp_path).sections
    assert (tmp_path / "report_files" / figure).is_file()


@pytest.mark.parametrize(
    ("auc", "words"),
    [
        ((0.96, 0.90, 0.99), "told the two classes apart better than chance:"),
        ((0.82, 0.55, 0.94), "better than chance, though perhaps only weakly"),
        ((0.58, 0.52, 0.63), "better than chance, but only weakly"),
        ((0.62, 0.5004, 0.74), "AUC 0.6200 (95% CI 0.5004 to 0.7400)"),
        ((0.72, 0.48, 0.88), "the evidence is weak, and the classifier was not shown to beat chance"),
        ((0.30, 0.20, 0.45), "worse than chance"),
    ],
)
def test_a_weak_result_reads_as_weak(auc, words):
    assert words in wording(TwoClasses()).verdict(Estimate(*(float("nan") if a is None else a for a in auc)))


@pytest.mark.parametrize("auc", [(0.33, 0.17, 0.53), (0.67, 0.47, 0.83)])
def test_an_interval_that_holds_chance_is_never_said_to_differ_from_it(auc):
    verdict = wording(TwoClasses()).verdict(Estimate(*auc), 0.04)
    assert "not shown to beat chance" in verdict and "p = 0.04" in verdict


def test_no_verdict_turns_on_the_estimate():
    verdicts = (wording(TwoClasses()).verdict(Estimate(auc / 100, 0.55, 0.95)) for auc in range(56, 95))
    assert len({verdict.partition(":")[0] for verdict in verdicts}) == 1


def test_no_two_parts_of_the_page_share_an_id(full_study):
    ids = re.findall(r' id="([^"]*)"', (full_study[0] / "report.html").read_text(encoding="utf-8"))
    assert len(ids) == len(set(ids)) > 10
