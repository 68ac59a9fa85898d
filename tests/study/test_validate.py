import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cohortsplit as cs
from tests.claims.reading import Report, auc, cells, rounded, says, triple
from tests.studies import (
    QUICK,
    codes,
    command,
    files,
    predictions,
    record,
    refusal,
    results,
    side,
    small_cohort,
    write_inputs,
)
from tests.support import quick_only


def drawn(n_samples, seed):
    """Patients of one population: `small_cohort` alone gives each cohort gene means of its own."""
    sheet, X = small_cohort(n_samples, 80, effect=0.9, seed=seed)
    X = (X - X[sheet["relapse"] == "no"].mean() + 8).round(3)
    return [frame.rename(lambda name: f"c{seed}{name}") for frame in (sheet, X)]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    out = tmp_path_factory.mktemp("validated") / "study"
    cohorts = {
        name: drawn(size, seed) for name, size, seed in (("own", 90, 0), ("oslo", 50, 3), ("lund", 70, 6))
    }
    options = ["--train", "2/3", "--primary", "nsc", "--clinical", "er,age", *QUICK]
    command("run", *write_inputs(out / "inputs", *cohorts["own"]), *options, "--out", out)
    before = results(out)
    for name in ("oslo", "lund"):
        command("validate", "--name", name, *files(out / "inputs" / name, *cohorts[name]), "--out", out)
    return SimpleNamespace(out=out, cohorts=cohorts, before=before, report=Report(out))


@pytest.fixture
def study(whole, tmp_path):
    return shutil.copytree(whole.out, tmp_path / "study")


def validate(study, sheet, X, *options, name="new"):
    command("validate", "--name", name, *files(study.parent / name, sheet, X), *options, "--out", study)
    folder = study / "validation" / name
    return record(folder, "score"), predictions(folder, "nsc")


def test_each_cohorts_figures_are_its_predictions(whole):
    shown, summary = whole.report.table("validation", "Cohort"), whole.report.section("summary")
    for name in ("oslo", "lund"):
        result, rows = (
            record(whole.out / "validation" / name, "score"),
            predictions(whole.out / "validation" / name, "nsc"),
        )
        y = whole.cohorts[name][0]["relapse"] == "yes"
        expected, lead = auc(y, rows["probability"]), result["classifiers"]["nsc"]

        assert lead["auc"]["estimate"] == pytest.approx(expected)
        assert cells(shown.loc[name], "AUC") == rounded(triple(lead["auc"]))
        assert shown.loc[name, "Observed / expected"] == rounded(y.mean() / rows["probability"].mean())
        assert shown.loc[name, "Clinical AUC"] == rounded(result["clinical"]["test"]["auc"]["estimate"])
        assert says(summary, f"In {name}", f"{expected:.2f}")
        assert result["added_value"]["test"]["auc"]["estimate"] > 0.8
        assert codes(result) == []
    assert says(whole.report.section("validation"), "Over 2 cohorts", "mean AUC")
    assert says(whole.report.section("methods"), "applied to lund (n = 70)")


def test_the_cohorts_patients_stand_side_by_side(whole):
    shown = whole.report.table("validation-characteristics", "Variable", "Level")
    sheets = {
        "Training set": whole.cohorts["own"][0].loc[side(whole.out, "train")],
        "lund": whole.cohorts["lund"][0],
    }
    for name, sheet in sheets.items():
        assert (
            shown.loc[("er", "pos"), name]
            == f"{(sheet['er'] == 'pos').sum()} ({(sheet['er'] == 'pos').mean():.0%})"
        )
        assert shown.loc[("age", "median (quartiles)"), name].startswith(f"{sheet['age'].median():.4g} (")


def test_the_study_itself_is_left_as_it_was(whole, study):
    assert {
        name: content for name, content in results(study).items() if "validation" not in name
    } == whole.before
    assert command("run", "--out", study).out.count("already done") == 6
    assert says(whole.report.section("summary"), "test set has been looked at once")


@pytest.mark.parametrize("align", quick_only(["none", "genes"], 1))
def test_flipped_labels_change_no_prediction(whole, study, align):
    sheet, X = drawn(40, 9)
    flipped = sheet.rename(columns={"relapse": "Recurred"}).replace({"yes": "N", "no": "Y"})
    straight, rows = validate(study, sheet, X, "--align", align)
    reverse, same = validate(
        study, flipped, X, "--align", align, "--outcome", "recurred", "--positive", "Y", name="b"
    )

    pd.testing.assert_frame_equal(rows, same)
    assert sum(one["classifiers"]["nsc"]["auc"]["estimate"] for one in (straight, reverse)) == pytest.approx(
        1
    )


@pytest.mark.extended
def test_a_shifted_cohort_keeps_its_ranking_but_not_its_cut_off(study):
    sheet, X = drawn(60, 9)
    shifted, _ = validate(study, sheet, X - 2)
    assert "cohort_shifted" in codes(shifted)
    assert "The ranking holds, but the cut-off does not: none of the ‘yes’" in Report(study).section(
        "validation"
    )
    assert Report(study).table("validation-genes", "Cohort").loc["new", "Shift"] == pytest.approx(
        1.8, abs=0.3
    )

    command("validate", "--name", "new", "--align", "genes", "--out", study)
    aligned, report = record(study / "validation" / "new", "score"), Report(study)
    assert aligned["classifiers"]["nsc"]["sensitivity"]["estimate"] > 0.7
    assert aligned["look"] == 2
    assert says(report.section("summary"), "In new", "aligned", "depends on the batch")
    assert says(report.section("summary"), "cohort new has been scored twice")
    assert "cohort_shifted" not in codes(aligned)


@pytest.mark.extended
def test_a_cohort_is_pooled_once_and_strangers_numbered_alike_are_two(whole, study):
    validate(study, *whole.cohorts["oslo"], "--align", "genes", name="again")
    sheet, X = drawn(50, 12)
    validate(study, *(frame.set_axis(whole.cohorts["oslo"][0].index) for frame in (sheet, X)), name="twin")
    validate(study, *drawn(40, 9), "--models", study / "models" / "ccp", name="other")
    report = Report(study)

    assert says(report.section("validation"), "Over 3 cohorts")
    assert says(report.section("validation"), "No summary", "again and other")
    assert says(report.section("summary"), "cohort oslo or again has been scored twice")
    assert says(report.section("summary"), "In other (40 samples), for ccp,")


def test_aligning_needs_a_batch(study, tmp_path):
    drawn(40, 9)[1].iloc[:2].to_csv(tmp_path / "two.csv")
    assert "--align" in refusal(
        "predict", "--expression", tmp_path / "two.csv", "--align", "genes", "--force", "--out", study
    )


@pytest.mark.extended
def test_missing_genes_are_refused_or_filled_with_the_loss_stated(study):
    sheet, X = drawn(40, 9)
    lost = record(study, "final-models")["selected_features"][:2]
    inputs = files(study.parent / "new", sheet, X.drop(columns=lost))
    assert "--missing-genes mean" in refusal("validate", "--name", "new", *inputs, "--out", study)

    result, rows = validate(study, sheet, X.drop(columns=lost), "--missing-genes", "mean")
    training = pd.read_csv(study / "inputs" / "expression.csv", index_col=0)
    _, filled = validate(study, sheet, X.assign(**training[lost].mean()), name="filled")
    weight = pd.read_csv(study / "final-models" / "nsc" / "signature.csv", index_col="term")["weight"][:-1]
    share = (weight.abs() * training.std()).dropna()

    np.testing.assert_allclose(rows["probability"], filled["probability"])
    assert result["transfer"]["share_lost"] == pytest.approx(share[lost].sum() / share.sum())
    assert "genes_missing" in codes(result)


def test_a_gap_is_refused_with_remedies_that_work(study):
    sheet, X = drawn(40, 9)
    gene = record(study, "final-models")["selected_features"][0]
    X.loc[X.index[3], gene] = np.nan
    inputs = files(study.parent / "new", sheet, X)
    message = refusal("validate", "--name", "new", *inputs, "--out", study)

    assert f"made without --impute: {gene} in {X.index[3]}.\n" in message
    assert "--impute to `train`, `run` or `adapt`" in message
    assert len(validate(study, sheet, X.drop(columns=gene), "--missing-genes", "mean")[1]) == 40


def test_a_frame_with_genes_in_rows_is_named_as_such(whole):
    with pytest.raises(cs.InputError, match="genes are in the rows"):
        cs.load_model(whole.out / "final-models" / "nsc").predict(drawn(40, 9)[1].T)


@pytest.mark.extended
def test_probes_are_matched_through_a_map(study, tmp_path):
    sheet, X = drawn(40, 9)
    probes = pd.concat([(X + 0.5).add_suffix("_at"), (X - 0.5).add_suffix("_s_at")], axis=1)
    pd.Series([*X, *X], probes.columns, name="symbol").rename_axis("probe").to_csv(tmp_path / "map.csv")
    _, plain = validate(study, sheet, X)
    _, mapped = validate(study, sheet, probes, "--gene-map", tmp_path / "map.csv", name="probes")
    np.testing.assert_allclose(mapped["probability"], plain["probability"])


def test_genes_in_reads_the_other_matrixs_names(study, tmp_path):
    drawn(40, 9)[1].iloc[:, 5:30].T.to_csv(tmp_path / "other.csv")
    command("train", "--genes-in", tmp_path / "other.csv", "--force", "--out", study)
    trained = record(study, "train")
    assert trained["n_features"] == 25
    assert all("g0005" <= gene < "g0030" for gene in trained["classifiers"]["ccp"]["selected_features"])


def test_keeping_the_studys_own_test_set_in_a_cohort_is_a_look(whole, study):
    result, _ = validate(study, *whole.cohorts["own"], "--accept", "test_set_in_cohort")
    assert result["n_samples"] == 30
    assert {"seen_in_training", "test_set_in_cohort"} <= set(codes(result))
    assert says(Report(study).section("summary"), "test set has been looked at twice")


def test_new_models_put_the_validations_out_of_date(study):
    command("train", "--seed", 3, "--force", "--out", study)
    assert "validation/oslo/score.json" in Report(study).classed("alarm")
    assert "Other cohorts" not in Report(study).section("manuscript")


@pytest.mark.parametrize("name", ["../up", "a/b", " "])
def test_a_name_is_a_folder_inside_validation(study, name):
    assert refusal("validate", "--name", name, "--out", study).startswith("--name is")


def test_a_moved_project_keeps_its_inputs(tmp_path):
    project = tmp_path / "project"
    command("split", *write_inputs(project / "data", *drawn(60, 0)), "--out", project / "study")
    moved = project.rename(tmp_path / "elsewhere")
    command("train", *QUICK, "--out", moved / "study")
    assert record(moved / "study", "train")["n_samples"] == 40


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """The genes point the wrong way at 'odd', and 'pure' has one class."""
    out, (sheet, X) = tmp_path_factory.mktemp("sites") / "study", drawn(160, 0)
    sheet["site"] = ["tiny"] * 3 + list(np.resize(["a", "b", "c", "odd", "a", "b", "c"], 157))
    sheet.loc[sheet.index[sheet["relapse"] == "no"][-8:], "site"] = "pure"
    odd = sheet["site"] == "odd"
    sheet.loc[odd, "relapse"] = sheet["relapse"][odd].map({"yes": "no", "no": "yes"})
    X.iloc[3] = X.iloc[4]
    inputs = write_inputs(out / "inputs", sheet, X)
    command("train", *inputs, "--site", "site", *QUICK, "--primary", "ccp", "--out", out)
    return SimpleNamespace(
        out=out, sheet=sheet, inputs=inputs, trained=record(out, "train"), report=Report(out)
    )


def test_each_site_is_predicted_by_the_others(sites, tmp_path):
    by_site = sites.trained["classifiers"]["ccp"]["sites"]
    command("run", *sites.inputs, "--hold-out", "site=c", *QUICK, "--primary", "ccp", "--out", tmp_path)

    assert side(tmp_path, "test") == list(sites.sheet.index[sites.sheet["site"] == "c"])
    held_out = record(tmp_path, "score")["classifiers"]["ccp"]["auc"]["estimate"]
    assert by_site["c"]["auc"]["estimate"] == pytest.approx(held_out, abs=0.05)
    assert by_site["odd"]["auc"]["estimate"] < 0.3 < 0.7 < by_site["a"]["auc"]["estimate"]
    assert by_site["a"]["n_samples"] == (sites.sheet["site"] == "a").sum()
    assert says(Report(tmp_path).section("methods"), "whose site was c")


def test_the_spread_between_sites_is_shown(sites):
    pooled = sites.trained["classifiers"]["ccp"]["sites_pooled"]["auc"]
    low, high = triple(pooled["prediction"])[1:]

    assert pooled["n_sites"] == 4
    assert low < pooled["low"] < pooled["high"] < high
    assert says(sites.report.section("summary"), "new site", f"{low:.2f} to {high:.2f}")
    assert sites.report.table("sites", "Site").loc["odd", "AUC"] < 0.3


def test_sites_that_cannot_count_are_named(sites):
    warnings = sites.report.section("warnings")
    assert says(warnings, "tiny (only 3 samples)", "pure")


def test_a_site_given_as_the_patient_points_to_hold_out(sites, tmp_path):
    assert (
        "--hold-out site="
        in command(
            "split", *sites.inputs, "--group", "site", "--accept", "near_duplicates", "--out", tmp_path
        ).err
    )
