"""``--signature``: fixed rivals, scored in the same look."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import stdtrit
from sklearn.metrics import roc_auc_score

import cohortsplit as cs
from cohortsplit.data.signature import Signature
from cohortsplit.evaluation.multiplicity import holm
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.outcomes.target import Predicted
from cohortsplit.study.scoring.rivals import against_rivals
from cohortsplit.study.scoring.signatures import Published
from tests.studies import (
    DEATHS,
    DOSES,
    command,
    dose_cohort,
    files,
    predictions,
    record,
    refusal,
    side,
    small_cohort,
    survival_cohort,
    write_inputs,
)
from tests.support import reference

pytestmark = pytest.mark.usefixtures("without_figures")
QUICK = ["--train", "2/3", "--n-splits", "2", "--classifier", "ccp", "--cv-folds", "2", "--cv-repeats", "1"]
SHEET, X = small_cohort(120, 40, effect=0.9)
TEXTS = {
    "good": "gene;weight\nG0000;0,5\ng0001;0,25\nabsent;0,25\n",
    "wrong": "up: g0020\ndown: g0002, g0003\n",
}


def sums(X):
    return {"good": X["g0000"] / 2 + X["g0001"] / 4, "wrong": X["g0020"] - (X["g0002"] + X["g0003"]) / 2}


def named(folder, *names):
    for name in names:
        (folder / f"{name}.txt").write_text(TEXTS[name])
    return [word for name in names for word in ("--signature", f"{name}={folder / name}.txt")]


def n_looks(study):
    return len((study / "looks.jsonl").read_text().splitlines())


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rivals")
    command("run", *write_inputs(folder, SHEET, X), *QUICK, *named(folder, *TEXTS), "--out", folder / "study")
    return folder


@pytest.fixture
def moved(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


def compared(y):
    given = pd.DataFrame(reference("rivals")["input"])
    ours, theirs = given["ours"].to_numpy(), given["theirs"].to_numpy()
    rival = Published(Signature(pd.Series({"a": 1.0})), pd.Index(["a"]), theirs)
    return against_rivals(truth_of(given, given[y]), Predicted(ours), ours, {"theirs": rival})["theirs"]


def test_the_difference_in_auc_is_procs():
    found, theirs = compared("y"), reference("rivals")["auc"]

    assert [*vars(found.difference).values(), found.p_value] == pytest.approx(
        [theirs["difference"], *theirs["interval"], theirs["p"]], rel=1e-8
    )


def test_the_difference_in_c_is_concordances():
    found, theirs = compared(["event", "time"]).difference, reference("rivals")["c"]
    error = (found.high - found.estimate) / stdtrit(sum(reference("rivals")["input"]["event"]) - 1, 0.975)

    assert found.estimate == pytest.approx(theirs["difference"], rel=1e-8)
    # R's jackknife is the infinitesimal one, which is smaller by about 2 / n.
    assert 1 < error / theirs["error"] < 1.03


def test_holms_adjustment_is_rs():
    assert holm([0.04, 0.01, 0.03, 0.5, 0.01]) == pytest.approx(reference("rivals")["holm"])
    assert holm([np.nan, 0.02]) == pytest.approx([np.nan, 0.04], nan_ok=True)


def test_rivals_are_scored_as_written_in_the_one_look(finished):
    study = finished / "study"
    score, test = record(study, "score"), side(study, "test")
    ours = score["classifiers"]["ccp"]["auc"]["estimate"]

    for name, values in sums(X.loc[test]).items():
        auc, found = roc_auc_score(SHEET["relapse"][test] == "yes", values), score["comparisons"][name]
        assert found["figure"]["estimate"] == pytest.approx(auc)
        assert score["classifiers"][name]["auc"]["estimate"] == pytest.approx(auc)
        assert found["difference"]["estimate"] == pytest.approx(ours - auc)
        assert predictions(study, name)["probability"].rank().equals(values.rank())
    good, wrong = score["comparisons"].values()
    assert (good["n_found"], good["share_found"], good["missing"]) == (2, 0.75, ["absent"])
    assert wrong["figure"]["estimate"] < 0.5
    assert np.ptp(predictions(study, "wrong")["probability"]) < 0.01
    assert wrong["p_value"] == pytest.approx(2 * wrong["unadjusted_p"])
    assert n_looks(study) == 1


def test_the_report_names_each_rivals_handicap_and_no_path(finished):
    page = (finished / "study/report.html").read_text("utf-8")

    assert "good (with 2 of its 3 genes)" in page
    assert "wrong (whose score points the wrong way)" in page
    assert str(finished) not in page


def test_a_rivals_risks_ignore_the_test_labels(moved):
    study = moved / "study"
    before, test = predictions(study, "good"), SHEET.index.isin(side(study, "test"))
    flipped = SHEET.assign(
        relapse=SHEET["relapse"].mask(test, SHEET["relapse"].map({"yes": "no", "no": "yes"}))
    )
    inputs = write_inputs(moved / "flipped", flipped, X)
    command(
        "run",
        *inputs,
        *QUICK[2:],
        "--split",
        study / "split.csv",
        *named(moved, "good"),
        "--out",
        moved / "new",
    )

    assert predictions(moved / "new", "good").equals(before)


@pytest.mark.parametrize("how", ["run", "score"])
def test_other_rivals_are_a_further_look_and_train_nothing(moved, how):
    study = moved / "study"
    trained = (study / "train.json").stat().st_mtime_ns
    command(how, *named(moved, "wrong"), "--out", study)

    assert list(record(study, "score")["classifiers"]) == ["ccp", "wrong"]
    assert (n_looks(study), (study / "train.json").stat().st_mtime_ns) == (2, trained)
    assert record(study, "final-models")["is_frozen"]


def test_a_moved_study_keeps_its_rivals_until_one_is_edited(moved):
    command("run", "--out", moved / "study")
    assert n_looks(moved / "study") == 1

    (moved / "good.txt").write_text("g0000,1\n")
    page = cs.Study(moved / "study").report().read_text("utf-8")
    assert "the set of signatures has changed" in page


def test_a_validation_scores_them_on_any_scale(moved):
    sheet, other = (one.rename(lambda name: f"b{name}") for one in small_cohort(60, 40, effect=0.9, seed=3))
    other = other.rename(columns=str.upper).assign(G0000=other["g0000"] + 200)
    command("validate", "--name", "oslo", *files(moved / "oslo", sheet, other), "--out", moved / "study")
    found = record(moved / "study/validation/oslo", "score")["comparisons"]

    for name, values in sums(other.rename(columns=str.lower)).items():
        assert found[name]["figure"]["estimate"] == pytest.approx(
            roc_auc_score(sheet["relapse"] == "yes", values)
        )
    assert len(predictions(moved / "study/validation/oslo", "good")) == 60


def test_a_bad_file_is_refused_before_any_work(tmp_path):
    (tmp_path / "bad.txt").write_text("ESR1,1\n")
    options = [*write_inputs(tmp_path, SHEET, X), "--signature", f"bad={tmp_path / 'bad.txt'}"]

    assert "no gene of the signature bad" in refusal("run", *options, "--out", tmp_path / "study")
    assert not list(tmp_path.glob("study/*.json"))


@pytest.mark.parametrize(
    ("cohort", "outcome", "metric", "how"),
    [
        (survival_cohort, DEATHS, "c_index", ["validate"]),
        (dose_cohort, DOSES, "correlation", ["run", "--classifier", "none"]),
    ],
)
def test_signatures_alone_are_judged_by_their_order(tmp_path, cohort, outcome, metric, how):
    sheet, X = cohort()
    printed = command(
        *how, *files(tmp_path, sheet, X), *outcome, *named(tmp_path, *TEXTS), "--out", tmp_path / "s"
    )
    good, wrong = record(tmp_path / "s", "signatures")["comparisons"].values()
    y = (
        sheet["dose"]
        if "dose" in sheet
        else pd.DataFrame({"event": sheet["dead"] == 2, "time": sheet["months"]})
    )

    assert good["figure"] == pytest.approx(vars(cs.score_predictions(y, sums(X)["good"])[metric]))
    assert wrong["is_reversed"] and wrong["p_value"] == wrong["unadjusted_p"] < 0.001
    assert "ranked the patients better than chance" in printed.out
    assert n_looks(tmp_path / "s") == 1 and not (tmp_path / "s/models").exists()


def test_probes_are_matched_and_transformed_as_the_study_says(tmp_path):
    probes = (2**X).rename(columns=lambda name: f"{name}_at")
    (tmp_path / "map.csv").write_text("probe,symbol\n" + "".join(f"{gene}_at,{gene}\n" for gene in X))
    options = [
        *write_inputs(tmp_path, SHEET, probes),
        "--gene-map",
        tmp_path / "map.csv",
        "--transform",
        "log2",
    ]
    command("run", *options, "--classifier", "none", *named(tmp_path, "good"), "--out", tmp_path / "s")
    scores = pd.read_csv(tmp_path / "s/signature-scores.csv", index_col=0)["good"]

    assert np.allclose(scores, sums(X)["good"])
