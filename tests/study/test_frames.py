"""A study of data frames is the study of their files."""

import hashlib
import json
import shutil

import pandas as pd
import pytest

from cohortsplit import InputError, Study
from tests.outcomes.test_every_kind import CASES, FOLDS
from tests.studies import command, files, record, side, small_cohort, snapshot, table
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures", "with_few_resamples")
SHEET, X = small_cohort(150, 30)
RELAPSE = {"outcome": "relapse", "positive": "yes"}
QUICK = {"classifier": "ccp", "cv_folds": 3, "cv_repeats": 1}


def copies(folder):
    return sorted((folder / "private" / "inputs").glob("*"))


def as_keywords(words):
    groups = " ".join(map(str, words)).split("--")[1:]
    return {
        key.replace("-", "_"): value or True for key, _, value in (g.strip().partition(" ") for g in groups)
    }


@pytest.mark.parametrize("kind", quick_only([name for name in CASES if name != "dose"], 3))
def test_every_kind_gives_the_numbers_of_its_files(kind, tmp_path):
    cohort, declaration, model, _ = CASES[kind]
    (sheet, matrix), options = cohort(), [*declaration, *FOLDS, "--classifier", model, "--train", "2/3"]
    command("run", *files(tmp_path, sheet, matrix), *options, "--out", tmp_path / "files")

    Study(tmp_path / "frames").run(samples=sheet[::-1], expression=matrix.T, **as_keywords(options))

    ours, theirs = tmp_path / "frames", tmp_path / "files"
    for name in ("split.csv", "predictions.csv"):
        assert (ours / name).read_bytes() == (theirs / name).read_bytes()
    for name in ("train", "score"):
        assert record(ours, name)["classifiers"] == record(theirs, name)["classifiers"]


def test_the_command_line_goes_on_even_after_a_move(tmp_path):
    stored = Study(tmp_path / "a").split(samples=SHEET, expression=X, **RELAPSE)
    hashes = {hashlib.sha256(path.read_bytes()).hexdigest() for path in copies(tmp_path / "a")}
    assert set(stored["provenance"]["inputs"].values()) == hashes
    shutil.move(tmp_path / "a", moved := tmp_path / "b")

    command("train", "--classifier", "ccp", *FOLDS, "--out", moved)
    Study(moved).predict(expression=X.copy())
    command("score", "--out", moved)
    command("run", "--config", moved / "study.toml", "--out", tmp_path / "again")

    assert record(moved, "predictions")["covers"] == "test_set"
    assert record(tmp_path / "again", "score")["classifiers"] == record(moved, "score")["classifiers"]
    assert not any(b"kqz" in content for name, content in snapshot(moved).items() if "report" in name)


def test_a_changed_frame_is_noticed_and_only_the_copies_in_use_stay(tmp_path):
    study, changed = Study(tmp_path), SHEET.assign(age=SHEET["age"] + 1)
    first = study.split(samples=SHEET, expression=X, **RELAPSE)
    before = snapshot(tmp_path, but=("report",))
    assert study.split(samples=SHEET.convert_dtypes(), expression=X.copy()) == first

    with pytest.raises(InputError, match="the sample sheet has changed"):
        study.split(samples=changed)
    assert snapshot(tmp_path, but=("report",)) == before

    (tmp_path / "private/inputs/samples-0123456789ab.snapshot").write_text("the user's")
    study.split(samples=changed, force=True)
    assert len(copies(tmp_path)) == 3
    assert sum(name.startswith("private") and (tmp_path / name).exists() for name in before) == 1


def test_a_refused_study_leaves_no_folder(tmp_path):
    with pytest.raises(InputError, match="no such column"):
        Study(tmp_path / "a").run(samples=SHEET, expression=X, outcome="grade", positive="3")
    with pytest.raises(InputError, match="An array needs its names"):
        Study(tmp_path / "a").run(samples=SHEET, expression=X.to_numpy(), **RELAPSE)
    assert not (tmp_path / "a").exists()


@pytest.mark.extended
def test_cohorts_validation_adaptation_and_new_samples(tmp_path):
    data = pytest.importorskip("anndata").AnnData(X.to_numpy(), SHEET.copy(), pd.DataFrame(index=X.columns))
    study = Study(tmp_path / "a")
    study.train(cohort={"one": (SHEET[:50], X[:50]), "two": data[50:100]}, **RELAPSE, **QUICK)
    assert record(study.folder, "train")["provenance"]["settings"]["cohort_names"] == ["one", "two"]

    from_frames = study.validate("frames", samples=SHEET[100:], expression=X[100:])
    command("validate", "--name", "files", *files(tmp_path, SHEET[100:], X[100:]), "--out", study.folder)
    assert from_frames["classifiers"] == record(study.folder, "validation/files/score")["classifiers"]
    command("validate", "--name", "frames", "--out", study.folder)

    lab = Study(tmp_path / "lab")
    lab.adapt(models=study.folder / "models", expression=X[100:] + 2)
    Study(tmp_path / "one").predict(models=lab.folder / "models", expression=X[-1:] + 2)
    assert list(table(tmp_path / "one/predictions.csv")["sample_id"]) == [X.index[-1]]


def test_a_hand_off_holds_no_test_label_and_its_scoring_is_a_look(tmp_path):
    broker, analyst = Study(tmp_path / "broker"), Study(tmp_path / "analyst")
    broker.split(samples=SHEET, expression=X, **RELAPSE)
    broker.seal()
    sent = snapshot(broker.folder / "handoff")
    frames = {name: pd.read_csv(broker.folder / "handoff" / name) for name in sent if ".csv" in name}
    assert b"snapshot" not in sent["README.md"]
    assert not any(
        one in frame.to_csv() for frame in frames.values() for one in side(broker.folder, "test")[:3]
    )

    analyst.train(
        samples=frames["train_samples.csv"], expression=frames["train_expression.csv.gz"], **RELAPSE, **QUICK
    )
    analyst.predict(expression=frames["test_expression.csv.gz"])
    scored = broker.score(predictions=pd.read_csv(analyst.folder / "predictions.csv"))

    assert scored["classifiers"]["ccp"]["auc"]["estimate"] > 0.8
    assert len([json.loads(line) for line in (broker.folder / "looks.jsonl").read_text().splitlines()]) == 1
