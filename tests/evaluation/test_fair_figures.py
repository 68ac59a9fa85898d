"""A figure that would mislead is withheld, and copies of a patient count once."""

import numpy as np
import pandas as pd
import pytest

from tests.studies import (
    DEATHS,
    SUBTYPES,
    command,
    files,
    record,
    small_cohort,
    subtype_cohort,
    survival_cohort,
    write_inputs,
)
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures")
FAST = ["--classifier", "ccp", "--cv-folds", "3", "--cv-repeats", "1"]
RELAPSE = ["--outcome", "relapse", "--positive", "yes"]


def answers(stored):
    return {notice["code"]: notice.get("answer") for notice in stored["warnings"]}


def thrice(sheet, X):
    """Three near-identical samples of each patient."""
    rows = np.arange(len(sheet)).repeat(3)
    ids = pd.Index([f"s{i:03d}" for i in range(len(rows))], name="sample_id")
    noise = np.random.default_rng(0).normal(0, 0.02, (len(rows), X.shape[1]))
    return sheet.iloc[rows].assign(patient=rows).set_axis(ids), (X.iloc[rows] + noise).round(3).set_axis(ids)


@pytest.mark.extended
@pytest.mark.parametrize(
    ("cohort", "outcome", "key"),
    quick_only(
        [
            (small_cohort(60, 40, effect=0), [*RELAPSE, *FAST], "auc"),
            (
                subtype_cohort((20, 20, 20), effect=0),
                [*SUBTYPES, "--classifier", "nsc", *FAST[2:]],
                "balanced_accuracy",
            ),
            (survival_cohort(60, effect=0), [*DEATHS, *FAST], "c_index"),
        ],
        0,
    ),
)
def test_three_copies_of_each_patient_do_not_narrow_the_intervals(cohort, outcome, key, tmp_path):
    widths = []
    for name, own, more in (("once", cohort, []), ("thrice", thrice(*cohort), ["--group", "patient"])):
        out = tmp_path / name / "study"
        command("run", *files(tmp_path / name, *own), *outcome, *more, "--train", "1/2", "--out", out)
        (trained,), (tested,) = (record(out, stage)["classifiers"].values() for stage in ("train", "score"))
        widths.append([one[key]["high"] - one[key]["low"] for one in (trained["cv"], tested)])

    assert (np.divide(*widths[::-1]) > 0.8).all()  # Counting samples would give 0.58.


def test_leaving_out_a_site_leaves_out_its_patients_other_samples(tmp_path):
    sheet, X = thrice(*small_cohort(60, 200, effect=0))
    # Half the patients have a sample at each of three sites.
    sheet["centre"] = np.where(sheet["patient"] < 30, np.arange(180), sheet["patient"]) % 3
    inputs = write_inputs(tmp_path, sheet, X)
    command("train", *inputs, *FAST, "--group", "patient", "--site", "centre", "--out", tmp_path / "s")
    pooled = record(tmp_path / "s", "train")["classifiers"]["ccp"]["sites_pooled"]["auc"]

    assert pooled["low"] < 0.5 < pooled["high"]


@pytest.mark.extended
def test_the_genes_are_not_set_against_a_baseline_that_cannot_read_the_cohort(tmp_path):
    sheet, X = small_cohort(160, 40)
    sheet["er"] = np.where((sheet["relapse"] == "yes") == (np.arange(160) % 10 > 0), "neg", "pos")
    out, other = tmp_path / "study", sheet[80:].replace({"er": {"neg": "ER-", "pos": "ER+"}})
    command("train", *write_inputs(tmp_path, sheet[:80], X[:80]), *FAST, "--clinical", "er", "--out", out)
    command("validate", *files(tmp_path / "a", other, X[80:]), "--name", "a", "--out", out)
    other["er"] = ["unsure", *sheet["er"][81:]]
    command("validate", *files(tmp_path / "b", other, X[80:]), "--name", "b", "--out", out)
    respelled, one_odd = (record(out / "validation" / name, "score") for name in "ab")

    assert (respelled["clinical"], respelled["added_value"]) == (None, None)
    assert answers(respelled)["new_clinical_levels"] == "mend"
    assert one_odd["clinical"]["test"]["auc"]["estimate"] > 0.8
    assert answers(one_odd)["new_clinical_levels"] is None


def test_risks_by_an_unknown_time_are_not_judged_by_the_default_one(tmp_path):
    sheet, X = survival_cohort()
    risks = {"risk_score": X["g0000"], "probability": X["g0000"].rank(pct=True) * 0.9}
    pd.DataFrame(risks).to_csv(tmp_path / "theirs.csv")
    inputs = [*files(tmp_path, sheet, X)[:2], *DEATHS, "--predictions", tmp_path / "theirs.csv"]
    command("score", *inputs, "--out", tmp_path / "unknown")
    command("score", *inputs, "--horizon", "24", "--out", tmp_path / "known")
    unknown, known = (record(tmp_path / name, "score") for name in ("unknown", "known"))
    (without,), (stated,) = unknown["classifiers"].values(), known["classifiers"].values()

    assert without["observed_expected"]["estimate"] is None and stated["observed_expected"]["estimate"] > 0
    assert without["c_index"] == stated["c_index"]
    assert answers(unknown)["horizon_assumed"] == "mend" and "horizon_assumed" not in answers(known)
