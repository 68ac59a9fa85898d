"""Several cohorts in one study."""

import shutil

import numpy as np
import pandas as pd
import pytest

import cohortsplit as cs
from cohortsplit.study.workspace import Workspace
from tests.studies import (
    DEATHS,
    DOSES,
    codes,
    command,
    dose_cohort,
    files,
    predictions,
    record,
    refusal,
    small_cohort,
    survival_cohort,
)
from tests.support import quick_only

RELAPSE = ["--outcome", "relapse", "--positive", "yes"]
QUICK = ["--classifier", "ccp", "--cv-folds", "3", "--cv-repeats", "1"]


def on_platforms(sheet, X):
    """Three cohorts, each with its own level for every gene."""
    rng = np.random.default_rng(0)
    return {
        name: [sheet.iloc[k::3], X.iloc[k::3] + rng.normal(size=X.shape[1])] for k, name in enumerate("abc")
    }


def given(folder, parts):
    named = {name: files(folder / name, *part)[1::2] for name, part in parts.items()}
    return [word for name, (sheet, X) in named.items() for word in ("--cohort", f"{name}={sheet},{X}")]


def checked(folder, parts, *words):
    command("check", *given(folder, parts), *(words or RELAPSE), "--out", folder / "study")
    return Workspace.open(folder / "study").cohort(), record(folder / "study", "check")


@pytest.fixture
def parts():
    return on_platforms(*small_cohort(150, 80))


def test_each_cohort_has_its_own_scale_and_gene_names(parts, tmp_path):
    wanted = pd.concat([X for _, X in parts.values()]).sort_index().iloc[:, 5:]
    parts["a"][1] = parts["a"][1].iloc[:, 5:]
    parts["b"][1] = (2 ** parts["b"][1] - 1).rename(columns=str.upper)
    parts["c"][1] = pd.concat([(parts["c"][1] + k).add_suffix(f"_{k + 1}_at") for k in (-1, 1)], axis=1)
    probes = parts["c"][1].columns
    pd.DataFrame({"probe": probes, "symbol": probes.str[:5]}).to_csv(tmp_path / "map.csv", index=False)
    cohort, stored = checked(tmp_path, parts, *RELAPSE, "--gene-map", tmp_path / "map.csv")

    pd.testing.assert_frame_equal(
        cohort.X, wanted, check_names=False, check_index_type=False, check_column_type=False
    )
    assert list(cohort.batches[:3]) == ["a", "b", "c"]
    assert "cohort_logged" in codes(stored)
    assert (
        "That leaves out 5 of the 80 in b, 5 of the 80 in c. In c, a gene is" in stored["notes"][0]["message"]
    )


def test_an_unlogged_cohort_is_left_alone_on_request(parts, tmp_path):
    parts["b"][1] = 2 ** (parts["b"][1] + 3)
    words = [*given(tmp_path, parts), *RELAPSE, "--accept", "cohort_logged", "--out", tmp_path / "study"]
    assert "[mixed_scales]" in refusal("train", *words)


def test_ids_that_clash_stay_apart(parts, tmp_path):
    parts["b"] = [one.set_axis(parts["a"][0].index) for one in parts["b"]]
    cohort, stored = checked(tmp_path, parts)

    assert len(cohort.X) == 150 and cohort.groups is None
    assert cohort.X.loc["b:kqz000wv"].tolist() == pytest.approx(parts["b"][1].iloc[0].tolist())
    assert "ids_in_several_cohorts" in codes(stored)


def test_patients_in_several_cohorts_are_said_to_be(parts, tmp_path):
    for name in "ab":  # The third has no such column.
        parts[name][0] = parts[name][0].assign(donor=["both", *(f"{name}{k}" for k in range(49))])
    cohort, stored = checked(tmp_path, parts, *RELAPSE, "--group", "donor")

    assert cohort.groups.nunique() == 149
    assert "ids_in_several_cohorts" in codes(stored)


def test_a_copy_on_another_platform_is_the_same_patient(tmp_path):
    sheet, X = small_cohort(150, 300)
    noise = np.random.default_rng(1).normal(size=(3, 300))
    X.iloc[1] = X.iloc[0] + 0.2 * noise[0]
    parts = on_platforms(sheet, X)
    parts["b"][1] = parts["b"][1] * np.exp(0.3 * noise[1]) / 3 + 2 * noise[2]
    cohort = checked(tmp_path, parts)[0]

    assert cohort.groups.nunique() == 149
    assert cohort.groups.iloc[0] == cohort.groups.iloc[1]


def test_a_cohort_may_lack_a_class_or_a_column(parts, tmp_path):
    sheet, X = parts["c"]
    parts["c"] = [
        sheet[sheet["relapse"] == "no"].drop(columns="age").rename(columns=str.upper).assign(cohort="x"),
        X,
    ]
    command("train", *given(tmp_path, parts), *RELAPSE, *QUICK, "--out", tmp_path / "study")
    sheet = Workspace.open(tmp_path / "study").cohort().samples

    assert set(sheet) == {"relapse", "er", "age", "cohort", "cohort (in the sheet)"}
    assert "Leaving out 2 of the 3 cohorts" in (tmp_path / "study/report.html").read_text("utf-8")


@pytest.mark.extended
def test_a_batch_within_the_cohorts_is_crossed_with_them(parts, tmp_path):
    for part in parts.values():
        is_case = (part[0]["relapse"] == "yes") ^ (np.arange(50) % 5 == 0)
        part[0] = part[0].assign(plate=np.where(is_case, "one", "two"))
    assert checked(tmp_path / "found", parts)[0].batch == "cohort x plate"
    assert checked(tmp_path / "named", parts, *RELAPSE, "--batch", "er")[0].batches.nunique() == 6
    assert checked(tmp_path / "none", parts, *RELAPSE, "--batch", "none")[0].batch is None


@pytest.mark.parametrize(
    ("make", "words", "key", "least"),
    quick_only(
        [
            (lambda: small_cohort(150, 80), [*RELAPSE, "--classifier", "nsc"], "auc", 0.85),
            (survival_cohort, [*DEATHS, "--classifier", "ccp"], "c_index", 0.65),
            (dose_cohort, [*DOSES, "--classifier", "ridge"], "r2", 0.3),
        ],
        0,
    ),
)
def test_leaving_a_cohort_out_is_the_headline(make, words, key, least, tmp_path):
    parts = on_platforms(*make())
    parts["c"][1] += 12  # Probabilities would saturate.
    printed = command("train", *given(tmp_path, parts), *words, *QUICK[2:], "--out", tmp_path / "study").out
    model = record(tmp_path / "study", "train")["classifiers"][words[-1]]
    page = (tmp_path / "study/report.html").read_text("utf-8")
    headline = page.partition('class="headline')[2].partition("</p>")[0]

    assert list(model["sites"]) == ["a", "b", "c"]
    assert model["sites_pooled"][key]["estimate"] > least
    assert "Leaving out each of the 3 cohorts" in headline
    assert f"{model['sites_pooled'][key]['estimate']:.2f}" in headline
    assert "headline is that of" in printed
    assert str(tmp_path) not in page


def test_gaps_in_a_cohort_that_is_left_out_are_not_moved_with_it(parts, tmp_path):
    X = parts["c"][1] + 12
    parts["c"][1] = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
    command("train", *given(tmp_path, parts), *RELAPSE, *QUICK, "--impute", "--out", tmp_path / "study")
    assert record(tmp_path / "study", "train")["classifiers"]["ccp"]["sites"]["c"]["auc"]["estimate"] > 0.85


def test_times_in_different_units_stop_the_study(tmp_path):
    parts = on_platforms(*survival_cohort())
    parts["b"][0] = parts["b"][0].assign(months=parts["b"][0]["months"] * 30)
    assert "[unlike_time_units]" in refusal(
        "train", *given(tmp_path, parts), *DEATHS, "--out", tmp_path / "s"
    )


@pytest.mark.extended
def test_a_whole_study_moves_with_its_inputs_and_notices_a_change(parts, tmp_path):
    given(home := tmp_path / "home", parts)
    sources = {name: (home / name / "samples.csv", home / name / "expression.csv") for name in parts}
    options = {"outcome": "relapse", "positive": "yes", "classifier": "ccp", "cv_repeats": 1, "train": "2/3"}
    first = cs.Study(home / "study").run(cohort=sources, **options)
    study = shutil.move(home, tmp_path / "moved") / "study"

    assert cs.Study(study).run() == first
    assert first["score"]["batch"] == "cohort"
    assert predictions(study, "ccp")["probability"].notna().all()
    command("seal", "--out", study)
    command("train", "--all-samples", "--out", study)
    other = files(tmp_path / "d", *(one.rename(index="new{}".format) for one in small_cohort(60, 80, seed=5)))
    command("validate", "--name", "d", *other, "--out", study)
    assert record(study / "validation/d", "score")["n_samples"] == 60
    assert cs.Study(study).run()["train"] == first["train"]

    (parts["b"][1] + 1).to_csv(study.parent / "b/expression.csv")
    assert "has changed" in refusal("predict", "--out", study)


def test_without_a_split_the_training_samples_are_predicted(parts, tmp_path):
    command("train", *given(tmp_path, parts), *RELAPSE, *QUICK, "--out", tmp_path / "study")
    command("predict", "--out", tmp_path / "study")
    assert record(tmp_path / "study", "predictions")["covers"] == "training_set"


def test_a_cohort_left_out_is_measured_against_the_others_mean(tmp_path):
    parts = on_platforms(*dose_cohort(150, 40, effect=0))
    for gap, part in zip((0, 0.8, -0.8), parts.values(), strict=True):
        part[0] = part[0].assign(dose=part[0]["dose"] + gap * part[0]["dose"].std())
    words = [*given(tmp_path, parts), *DOSES, "--classifier", "enet", *QUICK[2:]]
    command("train", *words, "--out", tmp_path / "study")

    sites = record(tmp_path / "study", "train")["classifiers"]["enet"]["sites"]
    assert [site["r2"]["estimate"] for site in sites.values()] == pytest.approx([0, 0, 0], abs=0.15)


def test_a_cohort_whose_outcome_is_in_another_unit_is_a_stop(tmp_path):
    parts = on_platforms(*dose_cohort(150, 40))
    parts["b"][0] = parts["b"][0].assign(dose=parts["b"][0]["dose"] * 1000)
    message = refusal("train", *given(tmp_path, parts), *DOSES, "--out", tmp_path / "study")

    assert "In b: " in message
    assert "[outcome_unit]" in message


def test_validate_withholds_calls_for_a_cohort_that_has_no_offset(tmp_path):
    (sheet, X), study = small_cohort(200, 80), tmp_path / "study"
    command("train", *given(tmp_path, on_platforms(sheet[:150], X[:150])), *RELAPSE, *QUICK, "--out", study)
    command("validate", "--name", "d", *files(tmp_path / "d", sheet[150:], X[150:]), "--out", study)

    assert set(predictions(study / "validation" / "d", "ccp")["withheld"]) == {"unknown_batch"}
    assert "with no batch’s offset" in (study / "report.html").read_text("utf-8")
