"""The TRIPOD+AI checklist and the captions of calibration speak of this very study."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.claims.reading import Report, limits, redrawn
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

pytestmark = pytest.mark.usefixtures("without_figures")
FOLDS = ["--cv-folds", 2, "--cv-repeats", 1]


def answers(folder):
    return Report(folder).table("tripod-ai", "Item")["Where it is answered"]


def caption(report):
    return re.search(r"Calibration of .*", report.text)[0]


@pytest.mark.extended
def test_item_16_says_where_the_test_data_came_from(tmp_path):
    sheet, X = small_cohort(60, 30)
    inputs = write_inputs(tmp_path / "in", sheet.assign(site=np.resize(["Leeds", "Oslo", "Graz"], 60)), X)
    other = write_inputs(
        tmp_path / "other", *(t.rename(lambda s: f"b{s}") for t in small_cohort(40, 30, seed=4))
    )
    train = ["train", *inputs, *FOLDS, "--classifier", "ccp", "--force", "--out", tmp_path]

    command(*train)
    assert answers(tmp_path)["16"] == "There are no test data, only cross-validation."
    command("split", "--out", tmp_path)
    command(*train)
    assert "drawn from one cohort" in answers(tmp_path)["16"]
    command("split", "--hold-out", "site=Oslo", "--force", "--out", tmp_path)
    command(*train)
    command("validate", "--name", "b", *other, "--align", "genes", "--out", tmp_path)
    found = answers(tmp_path)
    assert "one cohort" not in found["16"]
    assert "‘site’ is Oslo" in found["16"] and "Other cohorts" in found["16"]
    assert "aligned" in found["12f"]


@pytest.mark.parametrize("cutoff", [None, "0.3", "sensitivity=0.9"])
def test_items_15_and_8a_give_the_cutoff_and_the_classes(tmp_path, cutoff):
    inputs = write_inputs(tmp_path / "in", *small_cohort(60, 30))
    command(
        "train",
        *inputs,
        *FOLDS,
        "--classifier",
        "nsc",
        *["--cutoff", cutoff] * bool(cutoff),
        "--out",
        tmp_path,
    )
    found = answers(tmp_path)

    assert f"of {record(tmp_path, 'train')['classifiers']['nsc']['cutoff']:.3g}" in found["15"]
    assert ("default" in found["15"]) == (cutoff is None)
    assert "‘relapse’: ‘yes’ against ‘no’" in found["8a"]
    assert found["13"] == "No built-in model draws samples to make the classes equal."


@pytest.fixture(scope="module")
def deaths(tmp_path_factory, without_figures):
    out = tmp_path_factory.mktemp("deaths")
    inputs = files(out / "in", *survival_cohort())
    command(
        "run", *inputs, *DEATHS, *FOLDS, "--horizon", 48, "--train", 60, "--classifier", "ccp", "--out", out
    )
    return out


def test_items_15_and_8a_give_the_horizon(deaths):
    found = answers(deaths)

    assert "by 48 months" in found["8a"] and "by 48 months" in found["15"]
    assert "median risk" in found["15"]


@pytest.mark.parametrize(("model", "undersample"), [("forest", False), ("nsc", True)])
def test_item_13_names_each_way_in_which_classes_were_made_equal(tmp_path, model, undersample):
    inputs = [*files(tmp_path / "in", *subtype_cohort()), *SUBTYPES, *["--undersample"] * undersample]
    command("run", *inputs, *FOLDS, "--train", "2/3", "--classifier", model, "--out", tmp_path)
    found = answers(tmp_path)["13"]

    assert ("forest draws equal classes" in found) == (model == "forest")
    assert ("drawn before the split" in found) == undersample
    assert "too low" in caption(redrawn(tmp_path, "score", {f"classifiers/{model}/confidence": 0.2}))


@pytest.mark.parametrize(
    ("size", "shift", "scale", "verdict"),
    [
        (100, 2, 1, "Its risks are too high"),
        (100, -2, 1, "Its risks are too low"),
        (100, 0, 3, "Its risks are too extreme"),
        (100, 0, -1, "Higher risks did not go with more events"),
        (100, 0, 1, "Its risks agree with those observed"),
        (8, 0, 1, "No miscalibration was shown, but these samples cannot rule it out"),
    ],
)
def test_the_caption_of_calibration_gives_the_verdict_of_the_data(tmp_path, size, shift, scale, verdict):
    log_odds = np.repeat([-2, -1, 0, 1, 2], size)
    y = np.tile(np.arange(size), 5) + 0.5 < size * expit(log_odds)
    rows = pd.DataFrame({"y": y.astype(int), "probability": expit(scale * log_odds + shift)})
    rows.rename(lambda i: f"s{i}").rename_axis("sample_id").to_csv(path := tmp_path / "p.csv")
    command(
        "score",
        "--samples",
        path,
        "--predictions",
        path,
        "--outcome",
        "y",
        "--positive",
        1,
        "--out",
        tmp_path,
    )

    assert re.match(rf"Calibration of \S+ {verdict}[.,: ]", caption(Report(tmp_path)))


@pytest.mark.parametrize(
    ("expected", "ratio", "verdict"),
    [
        (0.95, limits(0.24, 0.1, 0.4), "are too high"),
        (None, limits(1, 0.9, 1.1), "agree with those observed"),
    ],
)
def test_so_does_that_of_survival(deaths, expected, ratio, verdict):
    observed = record(deaths, "score")["classifiers"]["ccp"]["observed_risk"]["estimate"]
    changes = {"expected_risk": expected or observed, "observed_expected": ratio}
    changes["calibration_slope"] = limits(1, 0.8, 1.2)

    assert verdict in caption(
        redrawn(deaths, "score", {f"classifiers/ccp/{k}": v for k, v in changes.items()})
    )
