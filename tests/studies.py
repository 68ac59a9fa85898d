"""Small studies on disk, and the command line run in this process."""

import contextlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cohortsplit.cli import main
from tests.support import simulate

QUICK = ["--classifier", "ccp,nsc", "--cv-folds", "3", "--cv-repeats", "1"]
RUN = ["--balance", "er,age", "--plan-classifier", "ccp", "--metric", "accuracy", "--n-splits", 40, *QUICK]


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str


def attempt(*words):
    """Run a command, and return its exit status and what it printed."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    jobs = [] if "--jobs" in words or "--help" in words else ["--jobs", "1"]
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([*map(str, words), *jobs])
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, out.getvalue(), err.getvalue())


def command(*words):
    """Run a command that must succeed."""
    outcome = attempt(*words)
    assert outcome.status == 0, outcome.err
    return outcome


def refusal(*words):
    """The message of a command that must exit with status 2."""
    outcome = attempt(*words)
    assert outcome.status == 2, outcome.out
    return outcome.err.removeprefix("Error: ").rstrip("\n")


def small_cohort(n_samples=72, n_genes=120, *, effect=1.0, seed=0):
    """A sheet and a matrix on a log2 scale. No id can turn up in a file by chance."""
    X, y = simulate(n_samples, n_genes, effect=effect, share=0.45, seed=seed)
    rng = np.random.default_rng(seed + 1)
    ids = pd.Index([f"kqz{i:03d}wv" for i in range(n_samples)], name="sample_id")
    sheet = {
        "relapse": np.where(y, "yes", "no"),
        "er": rng.choice(["pos", "neg"], n_samples),
        "age": rng.normal(60, 10, n_samples).round(1),
    }
    return pd.DataFrame(sheet, ids), (X + rng.uniform(6, 11, n_genes)).round(3).set_axis(ids)


def write_inputs(folder, sheet, X, *, outcome="relapse", positive="yes"):
    """Save both files, and return the options that name them."""
    folder.mkdir(parents=True, exist_ok=True)
    sheet.to_csv(folder / "samples.csv")
    # The same text, but pandas writes Python's floats sooner than NumPy's.
    (X.astype(object) if set(X.dtypes) == {np.dtype(float)} else X).to_csv(folder / "expression.csv")
    files = ["--samples", folder / "samples.csv", "--expression", folder / "expression.csv"]
    return [*files, "--outcome", outcome, "--positive", positive]


def files(folder, sheet, X):
    """Save both files, and return the two options that name them."""
    return write_inputs(folder, sheet, X)[:4]


def codes(stored):
    """The codes of a stored result's warnings."""
    return [warning["code"] for warning in stored["warnings"]]


def predictions(folder, name):
    """One model's rows of predictions.csv."""
    rows = pd.read_csv(folder / "predictions.csv", index_col="sample_id", engine="pyarrow")
    return rows[rows["classifier"] == name]


def subtype_cohort(sizes=(36, 27, 18), n_genes=40, *, effect=1.6, seed=0):
    """Each class has five genes of its own raised: g0000 to g0004 the first, and so on."""
    sheet, X = small_cohort(sum(sizes), n_genes, effect=0, seed=seed)
    classes = np.random.default_rng(seed).permutation(np.repeat(range(len(sizes)), sizes))
    X += effect * (classes[:, None] == np.arange(n_genes) // 5)
    names = np.array(["lumA", "basal", "her2", "normal", "claudin"])
    return sheet.drop(columns="relapse").assign(subtype=names[classes]), X.round(3)


def survival_cohort(n_samples=120, n_genes=40, *, effect=1.2, seed=0):
    """More of g0000 to g0004 brings death sooner."""
    sheet, X = small_cohort(n_samples, n_genes, effect=0, seed=seed)
    rng = np.random.default_rng(seed + 2)
    risk = rng.normal(size=n_samples)
    X.iloc[:, :5] += risk[:, None]
    death, left = 70 * rng.exponential(np.exp(-effect * risk)), rng.uniform(20, 160, n_samples)
    outcome = {"dead": np.where(death <= left, 2, 1), "months": np.minimum(death, left).round(2)}
    return sheet.drop(columns="relapse").assign(**outcome), X.round(3)


def dose_cohort(n_samples=120, n_genes=40, *, effect=1.5, seed=0):
    """More of g0000 to g0004 goes with a higher dose, whose errors have an sd of 10."""
    sheet, X = small_cohort(n_samples, n_genes, effect=0, seed=seed)
    rng = np.random.default_rng(seed + 2)
    need = rng.normal(size=n_samples)
    X.iloc[:, :5] += need[:, None]
    dose = 100 + 10 * (effect * need + rng.normal(size=n_samples))
    return sheet.drop(columns="relapse").assign(dose=dose.round(2)), X.round(3)


DOSES = ["--outcome", "dose", "--numeric"]
SUBTYPES = ["--outcome", "subtype", "--classes", "all"]
DEATHS = ["--outcome", "dead", "--positive", "2", "--time", "months"]


def record(folder, name):
    """A stored result. Anything but strict JSON fails."""

    def refuse(constant):
        raise ValueError(constant)

    return json.loads((Path(folder) / f"{name}.json").read_bytes(), parse_constant=refuse)


def table(path):
    """A CSV file with every cell as text."""
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def side(folder, name):
    """The ids in one set of a study's split."""
    split = table(folder / "split.csv")
    return list(split["sample_id"][split["set"] == name])


def snapshot(folder, *, but=()):
    """The content of every file in a folder, by relative name."""
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith((".lock", *but))}


def results(folder):
    """The files that hold neither a time nor a path."""
    return snapshot(folder, but=("looks.jsonl", "report", "study.toml", "inputs"))
