"""Only files that we wrote are ever replaced or removed."""

import shutil
import tomllib
from pathlib import Path

import pytest

import cohortsplit as cs
from tests.studies import QUICK, command, record, refusal, small_cohort, snapshot, write_inputs

MINE = b"a year of my work\n"
FOLDERS = (
    *("", "report_files", "models", "models/ccp", "models/nsc", "final-models", "final-models/ccp"),
    *("handoff", "broker", "inputs", "validation", "validation/a", "private", "private/models"),
    *("private/models/nsc", "private/final-models", ".draft", ".ready", ".replaced"),
)


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(MINE)
    return dict.fromkeys(names, MINE)


def test_every_command_leaves_the_users_files_and_removes_our_outdated_ones(inputs, tmp_path):
    out = tmp_path / "out"
    other = write_inputs(tmp_path / "other", *(t.rename(lambda s: f"b{s}") for t in small_cohort(seed=5)))
    mine = put(out, *(str(Path(folder, "notes.txt")) for folder in FOLDERS), "report_files/roc-edited.svg")
    for force, models in (([], "ccp,nsc"), (["--force"], "ccp")):
        command("run", *inputs, "--train", "2/3", "--n-splits", 4, *QUICK[2:], "--classifier", models,
                "--primary", "ccp", *force, "--out", out)  # fmt: skip
        for words in (["seal"], ["train", "--all-samples"], ["validate", "--name", "a", *other]):
            command(*words, *force, "--out", out)
        assert snapshot(out).items() >= mine.items()
        assert (out / "report_files/features-nsc.csv").exists() == ("nsc" in models)

    assert {name for name in snapshot(out) if "/nsc" in name} == {name for name in mine if "/nsc" in name}


def test_a_model_that_is_no_longer_trained_leaves_no_folder(study):
    command("train", "--classifier", "ccp", "--force", "--out", study)

    assert not list(study.rglob("nsc"))
    assert not (study / "report_files/roc.svg").exists()


@pytest.mark.parametrize(
    ("stage", "name"),
    [
        ("check", "report.html"),
        ("check", "report_files"),
        ("check", "report_files/roc.svg"),
        ("check", "check.json"),
        ("check", ".lock"),
        ("split", "split.csv"),
        ("run", "predictions.csv"),
        ("run", "score.json"),
        ("run", "looks.jsonl"),
        ("run", "models"),
        ("run", "models/ccp/signature.csv"),
        ("seal", "handoff/README.md"),
    ],
)
def test_a_users_file_at_one_of_our_names_is_refused_before_any_work(inputs, tmp_path, stage, name):
    put(out := tmp_path / "out", name)

    assert f"already holds {'a ' * (name == '.lock')}{name}" in refusal(
        stage, *inputs, "--force", "--out", out
    )
    assert (out / name).read_bytes() == MINE
    assert set(snapshot(out)) <= {name}


@pytest.mark.parametrize("name", ["report.html", "report_files/roc.svg", "report_files/test.csv"])
def test_a_part_of_the_report_that_the_user_edited_is_not_drawn_over(study, name):
    (study / name).write_bytes((study / name).read_bytes() + MINE)
    before = snapshot(study)

    assert refusal("score", "--out", study) == (
        f"{study} already holds {name}. cohortsplit replaces only what it wrote itself, even with --force.\n"
        "Rename or move it, or choose another --out."
    )
    assert snapshot(study) == before


@pytest.mark.parametrize("gone", ["report.html", "report_files", "report_files/.written"])
def test_a_report_is_drawn_again_when_part_of_it_is_gone(study, gone):
    before = snapshot(study)
    shutil.rmtree(study / gone) if (study / gone).is_dir() else (study / gone).unlink()
    cs.Study(study).report()

    assert snapshot(study) == before


@pytest.mark.parametrize("name", ["models", "report_files", "predictions.csv"])
def test_nothing_is_written_through_a_link(study, tmp_path, name):
    (tmp_path / "elsewhere").mkdir()
    (study / name).symlink_to((study / name).rename(tmp_path / "elsewhere" / name))
    before = snapshot(tmp_path / "elsewhere")

    assert f"already holds {name} (" in refusal("run", "--seed", 3, "--force", "--out", study)
    assert snapshot(tmp_path / "elsewhere") == before


def test_a_copy_of_a_model_is_neither_removed_nor_left_to_predict_beside_new_ones(study):
    shutil.copytree(study / "models/ccp", study / "models/ccp-monday")

    assert "models/ccp-monday/model.json" in refusal("train", "--force", "--out", study)


def test_our_own_edited_predictions_give_way_to_force(study):
    before = (study / "predictions.csv").read_bytes()
    (study / "predictions.csv").write_bytes(before + b"\n")
    command("predict", "--force", "--out", study)

    assert (study / "predictions.csv").read_bytes() == before


def test_the_demo_keeps_the_users_inputs_even_with_force(study):
    before = snapshot(study)

    assert "already holds inputs/samples.csv" in refusal("demo", "--force", "--out", study)
    assert snapshot(study) == before


def test_a_study_typed_by_hand_has_todays_defaults_and_its_text_is_kept(inputs, tmp_path):
    typed = "# for the grant\nsamples = 'samples.csv'\nexpression = 'expression.csv'\noutcome = 'relapse'\n"
    (out := tmp_path / "data").joinpath("study.toml").write_text(typed + "positive = 'yes'\n")
    command("plan", "--n-splits", 4, "--out", out)
    command("check", "--out", out)

    assert record(out, "plan")["provenance"]["settings"]["variance"] == "stability"
    assert "catalogue" not in tomllib.loads((out / "study.toml").read_text())
    assert [path.read_text() for path in out.glob("study.original*")] == [typed + "positive = 'yes'\n"]


def test_a_study_toml_that_the_command_does_not_read_is_not_replaced(study, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "study.toml").write_text("seed = 4\n")

    assert "already holds study.toml" in refusal("check", "--config", study / "study.toml", "--out", out)


def test_a_report_without_checksums_loses_its_own_files_and_no_other(study):
    """As formats 1 and 2 drew it."""
    figures = study / "report_files"
    (figures / ".written").unlink(missing_ok=True)
    shutil.copy(figures / "roc.svg", figures / "roc-edited.svg")
    shutil.copy(figures / "features-nsc.csv", figures / "features-nsc-edited.csv")
    command("train", "--classifier", "ccp", "--force", "--out", study)

    left = {path.name for path in figures.iterdir() if path.name.startswith(("roc", "features"))}
    assert left == {"roc-edited.svg", "features-nsc-edited.csv", "features-ccp.csv"}


@pytest.mark.parametrize("old", ["format_1", "format_2/survival"])
def test_the_models_of_an_earlier_format_are_ours(tmp_path, old):
    out = shutil.copytree(Path(__file__).parent / old, tmp_path / "old")
    mine = put(out, "models/ccp/notes.txt")
    command("train", "--classifier", "ccp", "--clinical", "", "--force", "--out", out)

    assert {path.name for path in (out / "models").iterdir()} == {"ccp"}
    assert snapshot(out).items() >= mine.items()
