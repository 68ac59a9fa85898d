"""The Word file has the study's own numbers, and exporting loses, reveals and looks at nothing."""

import re
import shutil
import zipfile
from pathlib import Path

import docx
import pytest

import cohortsplit as cs
from cohortsplit.report.sections.manuscript import flow_of_samples
from cohortsplit.study.contents import gather_contents
from cohortsplit.study.workspace import Workspace
from tests.studies import (
    QUICK,
    command,
    files,
    record,
    refusal,
    small_cohort,
    snapshot,
    table,
    write_inputs,
)
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures")
STORED = Path(__file__).parents[1] / "study"
FINISHED = [
    "format_1",
    "format_2/survival",
    *sorted(f"format_3/{one.name}" for one in STORED.glob("format_3/*")),
]
WORD = "manuscript/manuscript.docx"
KEYS = {
    "AUC": "auc",
    "Sensitivity": "sensitivity",
    "Specificity": "specificity",
    "Accuracy": "accuracy",
    "PPV": "ppv",
    "NPV": "npv",
    "Balanced accuracy": "balanced_accuracy",
    "Log loss": "log_loss",
    "C-index": "c_index",
    "Uno’s C": "uno_c",
    "Brier score": "brier",
    "R²": "r2",
    "RMSE": "rmse",
    "MAE": "mae",
    "Correlation": "correlation",
    "Calibration slope": "calibration_slope",
}


class Manuscript:
    """The Word file, as Word's own objects."""

    def __init__(self, folder):
        self.document = docx.Document(folder / WORD)
        self.tables = []  # each with its caption
        lines, caption = [], ""
        for part in self.document.iter_inner_content():
            if hasattr(part, "rows"):
                rows = [[cell.text for cell in row.cells] for row in part.rows]
                self.tables.append((caption, rows))
                lines += map(" | ".join, rows)
            else:
                caption = part.text or caption
                lines.append(part.text)
        self.text = "\n".join(lines)

    def styled(self, style):
        return [one.text for one in self.document.paragraphs if one._p.style == style.replace(" ", "")]

    def numbers(self, series):
        return [int(number) for number in re.findall(rf"^{series} (\d+)\. ", self.text, re.MULTILINE)]


def copy(name, tmp_path):
    return shutil.copytree(STORED / name, tmp_path / "study")


def exported(folder, *options):
    command("export", "--out", folder, *options)
    return Manuscript(folder)


@pytest.fixture(scope="module", params=quick_only(FINISHED, 1, 3, 4))
def finished(request, tmp_path_factory):
    folder = copy(request.param, tmp_path_factory.mktemp("somewhere"))
    return folder, snapshot(folder), exported(folder)


@pytest.fixture
def study(tmp_path):
    """The smallest study that has a figure."""
    inputs = write_inputs(tmp_path / "data", *small_cohort(n_genes=20))
    command("split", *inputs, "--balance", "er,age", "--out", tmp_path / "study")
    return tmp_path / "study"


def assert_shows(cell, estimate):
    """To the last digit shown, of which there are at least two."""
    if estimate["estimate"] is None:
        assert cell == "–"
        return
    shown = re.findall(r"(-?\d[\d,]*\.?\d*)(%?)", cell)
    for (text, percent), key in zip(shown, ("estimate", "low", "high"), strict=True):
        scale, decimals = 100 if percent else 1, len(text.partition(".")[2])
        assert percent or len(re.findall(r"\d", text)) >= 2
        assert abs(float(text.replace(",", "")) - scale * estimate[key]) <= 0.5001 * 10**-decimals


def test_its_figures_are_those_of_score_json(finished):
    folder, _, word = finished
    score, compared = record(folder, "score"), set()
    caption = next(caption for caption, _ in word.tables if "Test performance" in caption)
    for header, *rows in (rows for title, rows in word.tables if title == caption):
        for name, *cells in rows:
            assert name.endswith(" (primary)") == name.startswith(score["primary"])
            if stored := score["classifiers"].get(name := name.split()[0]):
                for title, cell in zip(header[1:], cells, strict=True):
                    key = KEYS[title.removesuffix(", pooled")]
                    assert_shows(cell, stored["pooled"][key] if "pooled" in title else stored[key])
                    compared.add((name, key))

    assert {name for name, _ in compared} == set(score["classifiers"])
    assert len(compared) >= 4 * len(score["classifiers"])
    for line in word.styled("List Bullet")[:3]:
        title, _, cell = line.replace("95% CI", "").partition(": ")
        assert_shows(cell, score["classifiers"][score["primary"]][KEYS[title.partition(",")[0]]])


def test_it_has_the_parts_of_a_paper_and_a_file_for_each_figure(finished):
    folder, _, word = finished
    figures, n_figures = word.numbers("Figure"), len(word.document.inline_shapes)
    methods = word.text.partition("\nMethods\n")[2].partition("\nResults\n")[0]

    parts = ["Summary", "Methods", "Results", "References", "Appendix", "TRIPOD+AI checklist"]
    assert word.styled("Heading 1") == parts
    assert figures == list(range(1, n_figures + 1))
    assert word.numbers("Table") == list(range(1, len({caption for caption, _ in word.tables}) + 1))
    assert {path.name for path in (folder / "manuscript").glob("figure*")} == {
        f"figure-{number}.{kind}" for number in figures for kind in ("pdf", "tiff")
    }
    assert set(re.findall(r"\[\d+\]", methods)) == {one.split()[0] for one in word.styled("Bibliography")}
    assert len(word.tables[-1][1]) == 1 + 52  # TRIPOD+AI's items
    scored, checklist = record(folder, "score"), {row[0]: row[2] for row in word.tables[-1][1]}
    for item, key in (("6c", "interaction"), ("25", "comparisons")):
        assert (checklist[item] == "Only the authors can say.") == (not scored.get(key))
    assert all((folder / name).is_file() for name in re.findall(r"report_files/\S+\.csv", word.text))


def test_a_legend_says_whose_result_it_is(finished):
    folder, _, word = finished
    cohorts = {one.name: record(one, "score") for one in folder.glob("validation/*")}
    legends = word.styled("Caption")

    assert legends[0].endswith(f"Test set, n = {record(folder, 'score')['n_samples']}.")
    for name, score in cohorts.items():
        assert any(one.endswith(f" {name}, n = {score['n_samples']}.") for one in legends)
    assert not any("Test set, n" in one for one in legends if "Cross-validated" in one)


@pytest.mark.extended
def test_the_flow_diagram_puts_each_cohort_under_the_model_that_it_tested(tmp_path):
    sheet, X = small_cohort(140, 20)
    out = ["--out", tmp_path / "study"]
    command("split", *write_inputs(tmp_path / "in", sheet[:80], X[:80]), "--train", 50, *out)
    for words in (["train", *QUICK], ["predict"], ["score"]):
        command(*words, *out)
    command("validate", "--name", "early", *files(tmp_path / "a", sheet[80:110], X[80:110]), *out)
    command("train", "--all-samples", *out)
    command("validate", "--name", "late", *files(tmp_path / "b", sheet[110:], X[110:]), *out)

    boxes = flow_of_samples(gather_contents(Workspace.open(tmp_path / "study")))
    assert {
        box.lines[1]: " ".join(boxes[box.source].lines) for box in boxes if "Other cohorts" in box.lines
    } == {
        "early: 30": "Nested cross-validation of 2 models",
        "late: 30": "Final model, refitted on all 80",
    }


@pytest.mark.extended
def test_rivals_and_a_treatment_reach_the_results_and_the_checklist(tmp_path):
    (tmp_path / "smith.csv").write_text("gene,weight\ng0001,1\ng0002,1\n")
    inputs = write_inputs(tmp_path / "in", *small_cohort(120, 20))
    asked = ["--signature", f"smith={tmp_path / 'smith.csv'}", "--treatment", "er=neg"]
    command("run", *inputs, *asked, "--train", "1/2", *QUICK, "--out", tmp_path / "study")
    word = exported(tmp_path / "study")
    answers = {row[0]: row[2] for row in word.tables[-1][1]}

    for item, title in (("25", "Against published signatures"), ("6c", "Who benefits from the treatment")):
        answer = re.search(rf"^{title}\. (.*)", word.text, re.MULTILINE)[1]
        assert f"\n{title}\n{answer}\n" in word.text.partition("\nResults\n")[2]
        assert answers[item].startswith(title)


def test_it_is_no_look_and_changes_no_result(finished):
    folder, before, _ = finished
    assert "looks.jsonl" in before
    assert snapshot(folder, but=("manuscript/", "report")) == {
        name: content for name, content in before.items() if not name.startswith("report")
    }


def test_it_holds_no_id_path_author_or_date(finished):
    folder, _, word = finished
    with zipfile.ZipFile(folder / WORD) as package:
        parts = {name: package.read(name).decode("latin-1") for name in package.namelist()}
        assert {part.date_time[0] for part in package.infolist()} == {1980}
    ids, properties = table(folder / "split.csv")["sample_id"], word.document.core_properties

    for secret in (*ids, folder.parent.name, "inputs/"):
        assert not any(secret in text for text in parts.values())
    assert not any([properties.author, properties.last_modified_by, properties.created, properties.comments])
    for figure_of_patients in ("multidimensional scaling", "distribution in both sets"):
        assert figure_of_patients not in word.text


def test_a_danger_of_an_older_study_stands_in_the_summary(tmp_path):
    folder = copy("format_2_with_dangers", tmp_path)
    said = command("export", "--out", folder)
    summary = Manuscript(folder).text.partition("\nMethods\n")[0]

    assert "several samples of 22 patients" in said.err
    assert re.search("without allowing for this, and may be wrong.*several samples of 22 patients", summary)
    assert "Nothing was done about it" in summary
    assert "count as one" not in summary
    assert "pt00zx" not in summary


def test_it_needs_no_input_file_and_gives_the_same_bytes_anywhere(study, tmp_path):
    command("export", "--out", study)
    first = snapshot(study / "manuscript")
    shutil.rmtree(tmp_path / "data")
    shutil.rmtree(study / "manuscript")

    assert cs.Study(moved := study.rename(tmp_path / "moved")).export() == moved / WORD
    assert snapshot(moved / "manuscript") == first


def test_an_unfinished_study_exports_what_it_has_and_no_test_result(study):
    assert "held out for testing" in exported(study).text
    command("train", *QUICK, "--out", study)
    command("predict", "--out", study)
    word = exported(study)

    assert "In cross-validation, with no test set scored" in word.text
    assert "Test performance" not in word.text
    assert not (study / "looks.jsonl").exists()


def test_a_folder_with_no_study_or_no_current_result_is_refused(study, tmp_path):
    assert "holds no study" in refusal("export", "--out", tmp_path / "typo")
    assert not (tmp_path / "typo").exists()

    (study / "split.json").unlink()
    assert "holds no result to export" in refusal("export", "--out", study)
    assert not (study / "manuscript").exists()


@pytest.mark.parametrize("name", [WORD, "manuscript/figure-1.pdf"])
def test_an_edited_file_is_never_replaced(study, name):
    command("export", "--out", study)
    (study / name).write_bytes(edited := (study / name).read_bytes() + b"my edits")
    before = snapshot(study)

    assert refusal("export", "--force", "--label", "age=Age", "--out", study) == (
        f"{name} in {study} changed after the export, and cohortsplit never replaces your edits, even with "
        "--force.\nRename or move it, and export again."
    )
    assert snapshot(study) == before

    (study / name).rename(study / "manuscript" / "mine")
    command("export", "--out", study)
    assert snapshot(study) == {**before, name: edited.removesuffix(b"my edits"), "manuscript/mine": edited}


@pytest.mark.parametrize("name", ["manuscript", WORD, "manuscript/figure-1.tiff"])
def test_a_file_that_was_there_first_is_never_replaced(study, name):
    (study / name).parent.mkdir(exist_ok=True)
    (study / name).write_text("mine")
    before = snapshot(study)

    assert f"already holds {name}" in refusal("export", "--force", "--out", study)
    assert snapshot(study) == before


def test_a_shorter_manuscript_leaves_no_figure_of_the_longer_one(study):
    command("train", *QUICK, "--out", study)
    more = exported(study).numbers("Figure")
    (study / "manuscript" / "figure-99.pdf").write_text("mine")
    command("split", "--balance", "er", "--force", "--out", study)
    fewer = exported(study).numbers("Figure")

    assert len(fewer) < len(more)
    assert "leaves it out until redone" in Manuscript(study).text.partition("\nMethods\n")[0]
    assert sorted(int(path.stem[7:]) for path in (study / "manuscript").glob("*.pdf")) == [*fewer, 99]
    assert len(list((study / "manuscript").glob("*.tiff"))) == len(fewer)


def test_users_text_stays_text(study):
    text = "=1+1 <b>x</b> &amp; $x$ {PAGE} 雌激素受体 a\x07b"
    word = exported(study, "--label", f"relapse={text}", "--label", f"er.pos={text}")
    shown = text.replace("\x07", r"\x07")

    assert shown in word.styled("Title")[0]
    assert any(shown in row for _, rows in word.tables for row in rows)
