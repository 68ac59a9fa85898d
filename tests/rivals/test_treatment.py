"""``--treatment``: the test of score by arm, on held-out samples."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit, ndtri

from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.study.scoring.arms import Arms
from cohortsplit.study.scoring.treatment import who_benefits
from tests.rivals.test_published import QUICK, n_looks
from tests.studies import (
    DOSES,
    command,
    dose_cohort,
    files,
    predictions,
    record,
    refusal,
    side,
    small_cohort,
    write_inputs,
)
from tests.support import reference

pytestmark = pytest.mark.usefixtures("without_figures")
R = reference("rivals")
TRIAL = pd.DataFrame(R["input"])
OUTCOMES = ["y", "value", ["event", "time"]]


def interaction(y, sheet=TRIAL, patients=None, batches=None):
    arms = Arms("arm", ["0"], ["1"], sheet["arm"].map({0: "control", 1: "treated"}))
    truth, score = truth_of(sheet, sheet[y], patients).within(batches), sheet["ours"].to_numpy()
    return who_benefits(arms, sheet.index, truth, score, {"high": score > 0})


def error(found):
    return (found.high - found.estimate) / ndtri(0.975)


def test_the_interaction_in_survival_is_coxphs():
    found, sd = interaction(["event", "time"]), TRIAL["ours"].std(ddof=0)

    assert [found.estimate / sd, error(found) / sd, found.p_value] == pytest.approx(R["cox"], rel=1e-6)
    assert found.detectable == pytest.approx(2.8016 * error(found), rel=1e-4)


def test_within_batches_it_is_the_stratified_one():
    found = interaction(["event", "time"], batches=TRIAL["site"])

    assert found.p_value == pytest.approx(R["cox_by_site"][2], rel=1e-6)


def test_the_interaction_in_a_number_is_lms_with_the_jackknifes_error():
    found, sd = interaction("value"), TRIAL["ours"].std(ddof=0)

    # 1.9806 is Student's quantile for 116 degrees of freedom.
    assert [found.estimate / sd, (found.high - found.estimate) / 1.9806 / sd] == pytest.approx(
        R["line"], rel=1e-4
    )


def test_an_odds_ratio_is_that_of_the_table_with_a_half_added():
    """Which is what Firth's penalty comes to in a table of two by two."""
    high, found = TRIAL[TRIAL["ours"] > 0], interaction("y").groups["high"]
    (a, b), (c, d) = counts = pd.crosstab(high["arm"], high["y"]).to_numpy()

    assert found.effect.estimate == pytest.approx(np.log((a + 0.5) * (d + 0.5) / (b + 0.5) / (c + 0.5)))
    assert (found.n_samples, found.n_positive) == (list(counts.sum(axis=1)), [b, d])


@pytest.mark.parametrize("y", OUTCOMES)
def test_the_line_along_the_score_has_the_interaction_as_its_slope(y):
    found = interaction(y)

    assert np.diff([one.estimate for one in found.along]) / np.diff(found.scores) == pytest.approx(
        found.estimate, abs=1e-5
    )


@pytest.mark.parametrize("y", OUTCOMES)
def test_copies_of_a_patient_add_no_certainty(y):
    copies = pd.concat([TRIAL] * 4, ignore_index=True)

    assert error(interaction(y, copies, copies.index % len(TRIAL))) == pytest.approx(
        error(interaction(y)), rel=0.05
    )


@pytest.mark.parametrize("y", OUTCOMES)
def test_a_batchs_offset_in_the_score_changes_nothing(y):
    moved = TRIAL.assign(ours=TRIAL["ours"] + 5 * TRIAL["site"])

    assert interaction(y, moved, batches=TRIAL["site"]).p_value == pytest.approx(
        interaction(y, batches=TRIAL["site"]).p_value
    )


@pytest.mark.parametrize("y", OUTCOMES)
@pytest.mark.parametrize("change", [{"arm": 1}, {"ours": 0.3}, {"ours": TRIAL["ours"] * TRIAL["arm"]}])
def test_what_cannot_be_told_has_no_p_value(y, change):
    found = interaction(y, TRIAL.assign(**change))

    assert np.isnan([found.estimate, found.p_value]).all() and not found.along


def trial(gain, seed=0):
    """The first genes follow a risk, whose slope under the drug is greater by ``gain``."""
    (sheet, X), rng = small_cohort(360, 20, effect=0, seed=seed), np.random.default_rng(seed + 5)
    risk, drug = rng.normal(size=360), rng.random(360) < 0.6
    X.iloc[:, :5] += 2 * risk[:, None]
    relapse = logit(rng.random(360)) < risk * (1 - gain / 3 + gain * drug) - 0.8 * drug
    return sheet.assign(relapse=np.where(relapse, "yes", "no"), arm=np.where(drug, "drug", "Placebo")), X


def run(folder, sheet, X):
    options = [*QUICK[2:], "--train", "1/3", "--treatment", "ARM = placebo", "--out", folder / "study"]
    return command("run", *write_inputs(folder, sheet, X), *options)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    run(folder := tmp_path_factory.mktemp("trial"), *trial(gain=3))
    return folder


def test_a_real_interaction_is_called_predictive_in_the_one_look(finished):
    found = record(finished / "study", "score")["interaction"]
    page = (finished / "study/report.html").read_text("utf-8")
    calls, sheet = predictions(finished / "study", "ccp")["predicted"], trial(gain=3)[0]

    assert found["low"] > 0 and found["p_value"] < 0.001
    assert "was predictive" in page and "only if the arms were randomised" in page
    assert found["groups"]["high"]["n_samples"][1] == ((calls == "yes") & (sheet["arm"] == "drug")).sum()
    assert n_looks(finished / "study") == 1


def test_the_split_balances_the_arms_and_their_outcomes(finished):
    cells = trial(gain=3)[0][["arm", "relapse"]]

    assert (
        cells.loc[side(finished / "study", "train")].value_counts() - cells.value_counts() / 3
    ).abs().max() <= 1


def test_a_prognostic_score_is_not(finished, tmp_path):
    study = shutil.copytree(finished, tmp_path / "copy") / "study"
    sheet, X = (one.rename(lambda name: f"b{name}") for one in trial(gain=0, seed=1))
    sheet["group"] = sheet.pop("arm").map({"Placebo": 0, "drug": 1}).mask(np.arange(360) < 7)
    printed = command(
        "validate", "--name", "b", *files(tmp_path, sheet, X), "--treatment", "group=0", "--out", study
    )
    found = record(study / "validation/b", "score")["interaction"]

    assert "was not shown to tell who benefits" in printed.out and "was predictive" not in printed.out
    assert "group = 1 against group = 0" in " ".join(printed.out.split())
    assert sum(found["overall"]["n_samples"]) == 353 and "leaves out 7 samples" in printed.err


def test_a_bad_column_is_refused_before_any_work(tmp_path):
    inputs = write_inputs(tmp_path, *trial(gain=0))

    assert "'Placebo', 'drug'" in refusal(
        "run", *inputs, "--treatment", "arm=control", "--out", tmp_path / "s"
    )
    assert not list(tmp_path.glob("s/*.json"))


def test_a_report_gains_no_word_until_it_is_asked(tmp_path):
    study = tmp_path / "study"
    command(
        "run",
        *files(tmp_path, *dose_cohort()),
        *DOSES,
        *QUICK[:4],
        *QUICK[6:],
        "--classifier",
        "ridge",
        "--out",
        study,
    )
    page = (study / "report.html").read_text("utf-8").lower()
    assert not [
        word for word in ("who benefits", "interaction", "random signature", "published sig") if word in page
    ]

    command("score", "--treatment", "er=neg", "--out", study)
    assert "difference in means" in (study / "report.html").read_text("utf-8")
    assert list(record(study, "score")["interaction"]["groups"]) == ["low", "high"]
    assert n_looks(study) == 2
