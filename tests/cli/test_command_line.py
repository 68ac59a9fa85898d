"""Help, errors and progress."""

import io
import os
import subprocess
import sys

import pytest

from cohortsplit.cli.terminal import Terminal
from cohortsplit.study.stages.check import Check
from tests.studies import attempt, command, record, refusal, small_cohort, table, write_inputs

COMMANDS = (
    "demo",
    "run",
    "check",
    "simulate",
    "plan",
    "split",
    "seal",
    "train",
    "predict",
    "score",
    "compare",
)


def test_help_does_not_import_the_heavy_packages():
    script = (
        "import sys; from cohortsplit.cli import main; main(['--help']); main(['run', '--help']);"
        "sys.exit(' '.join({'sklearn', 'pandas', 'numba', 'matplotlib'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
    assert "cohortsplit demo --out demo" in done.stdout


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example(name):
    assert f"cohortsplit {name} --" in command(name, "--help").out


def repeat_a_sample(sheet, X):
    return sheet.iloc[[0, *range(len(sheet))]], X


def put_text_in_the_matrix(sheet, X):
    X = X.astype(object)
    X.loc["kqz004wv", "g0007"] = "n.d."
    return sheet, X


def leave_one_case(sheet, X):
    return sheet.assign(relapse=["yes", *["no"] * (len(sheet) - 1)]), X


@pytest.mark.parametrize(
    ("spoil", "options", "named"),
    [
        (None, ["--gene-sets", "absent.gmt"], ["absent.gmt"]),
        (None, ["--balance", "agee"], ["agee", "age"]),
        (None, ["--negative", "never"], ["never", "no"]),
        (None, ["--classifier", "lasso"], ["lasso", "ccp, nsc"]),
        (None, ["--classifier", "combiner"], ["--gene-sets"]),
        (None, ["--classifier", "ccp", "--primary", "nsc"], ["--primary", "ccp"]),
        (None, ["--train", "500"], ["500", "72"]),
        (None, ["--train", "most"], ["most"]),
        (None, ["--seed", "-1"], ["--seed"]),
        (None, ["--prevalence", "12"], ["--prevalence", "between 0 and 1"]),
        (None, ["--cv-folds", "1"], ["--cv-folds", "from 2 up"]),
        (None, ["--colour"], ["--colour", "--help"]),
        (
            lambda sheet, X: (sheet, X.rename(index=str.upper).add_prefix("A", axis=0)),
            [],
            ["kqz000wv", "AKQZ000WV"],
        ),
        (repeat_a_sample, [], ["kqz000wv"]),
        (put_text_in_the_matrix, [], ["expression.csv", "g0007", "kqz004wv", "n.d."]),
        (leave_one_case, [], ["yes"]),
    ],
)
def test_bad_input_exits_2_with_the_cause_and_writes_nothing(tmp_path, spoil, options, named):
    cohort = spoil(*small_cohort()) if spoil else small_cohort()
    message = refusal("run", *write_inputs(tmp_path, *cohort), *options, "--out", tmp_path / "out")

    assert [word for word in named if word not in message] == []
    assert not (tmp_path / "out").exists()


def test_the_positive_class_is_never_guessed(tmp_path):
    options = write_inputs(tmp_path, *small_cohort())[:-2]

    assert refusal("run", *options, "--out", tmp_path / "out") == (
        "The positive class is never guessed, and 'relapse' has the levels 'no', 'yes'.\n"
        "Name one with --positive."
    )


def test_a_bug_keeps_its_traceback(tmp_path, monkeypatch):
    monkeypatch.setattr(Check, "make", lambda self, work: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        attempt("check", *write_inputs(tmp_path, *small_cohort()), "--out", tmp_path / "out")


def test_check_without_an_outcome_lists_the_columns(tmp_path):
    options = write_inputs(tmp_path, *small_cohort())
    lines = command("check", *options[:4], "--out", tmp_path).out.splitlines()

    assert ["relapse", "categorical", "0", "no", "(40),", "yes", "(32)"] in [line.split() for line in lines]
    assert "By relapse: 40 ‘no’ and 32 ‘yes’" in command("check", *options[4:], "--out", tmp_path).out


def test_split_needs_only_a_sheet_and_takes_any_number_of_classes(tmp_path):
    sheet = small_cohort()[0].assign(subtype=["A", "B", "C"] * 24).rename(columns={"age": "age, years"})
    sheet.to_csv(tmp_path / "sheet.csv")
    options = ["--outcome", "subtype", "--balance", "er,age, years", "--out", tmp_path / "out"]
    outcome = command("split", "--samples", tmp_path / "sheet.csv", *options)

    assert table(tmp_path / "out/split.csv")["set"].value_counts().to_dict() == {"train": 48, "test": 24}
    assert "er is categorical, age, years is continuous" in outcome.out


@pytest.mark.parametrize(
    ("on_terminal", "quiet", "shown"), [(True, False, True), (True, True, False), (False, False, False)]
)
def test_progress_bars_are_for_terminals(monkeypatch, on_terminal, quiet, shown):
    stream = io.StringIO()
    stream.isatty = lambda: on_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    with Terminal(quiet=quiet).track("Planning", 2) as advance:
        advance()

    assert ("Planning" in stream.getvalue()) == shown


@pytest.mark.extended
def test_the_demo_runs_without_a_home_to_write_in(tmp_path):
    (tmp_path / "file").touch()  # Not even the superuser can make a folder inside a file.
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "MPL"))}
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "cohortsplit",
            "demo",
            "--classifier",
            "nsc",
            "--n-splits",
            "20",
            "--jobs",
            "1",
        ],
        cwd=tmp_path,
        env={**kept, "HOME": str(tmp_path / "file" / "home")},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    assert record(tmp_path / "demo", "score")["classifiers"]["nsc"]["auc"]["low"] > 0.5
    assert "Simulated data." in (tmp_path / "demo/report.html").read_text(encoding="utf-8")
