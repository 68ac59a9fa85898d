"""The panel, the formula, the cut-off, added value and calibration, on studies whose truth is known."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cohortsplit as cs
from tests.claims.reading import Report, auc, cells, limits, redrawn, rounded, says, share, triple
from tests.studies import (
    QUICK,
    codes,
    command,
    predictions,
    record,
    refusal,
    side,
    small_cohort,
    write_inputs,
)

FOLDS = ["--cv-folds", 3, "--cv-repeats", 1]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """Raw intensities, of which g0000 to g0004 are up in relapse and g0005 to g0009 down."""
    out, (sheet, X) = tmp_path_factory.mktemp("signature") / "study", small_cohort(150, 40, effect=0.8)
    X.iloc[:, 5:10] = 16 - X.iloc[:, 5:10]
    sheet.iloc[:2, 0], X = "", (2**X).round(2)
    options = ["--transform", "log2", "--max-genes", 6, "--cutoff", "sensitivity=90%", "--clinical", "er,age"]
    models = ["--classifier", "ccp,nsc,enet", "--primary", "nsc", "--train", 90, *FOLDS]
    command("run", *write_inputs(out / "inputs", sheet, X), *options, *models, "--out", out)
    rows = predictions(out, "nsc")
    return SimpleNamespace(
        out=out,
        sheet=sheet,
        X=X,
        rows=rows,
        y=sheet["relapse"][rows.index] == "yes",
        trained=record(out, "train"),
        scored=record(out, "score"),
        report=Report(out),
    )


@pytest.fixture
def study(whole, tmp_path):
    return shutil.copytree(whole.out, tmp_path / "study")


def by_hand(folder, values):
    weights = pd.read_csv(folder / "signature.csv", index_col="term")["weight"]
    return values.assign(**{"(intercept)": 1.0})[weights.index] @ weights


@pytest.mark.parametrize("name", ["ccp", "nsc", "enet"])
def test_a_capped_model_is_its_signature_and_needs_no_other_gene(whole, tmp_path, name):
    folder, rows = whole.out / "models" / name, predictions(whole.out, name)
    signature, model = pd.read_csv(folder / "signature.csv")[:-1], whole.trained["classifiers"][name]
    whole.X.loc[rows.index, signature["term"]].to_csv(tmp_path / "assay.csv")
    command("predict", "--models", folder, "--expression", tmp_path / "assay.csv", "--out", tmp_path)

    np.testing.assert_allclose(
        expit(by_hand(folder, np.log2(whole.X.loc[rows.index]))), rows["probability"], atol=1e-9
    )
    assert predictions(tmp_path, name).iloc[:, :3].equals(rows.iloc[:, :3])
    assert max(len(signature), model["cv"]["median_n_selected"]) <= 6
    assert list(signature["direction"]) == ["up" if gene < "g0005" else "down" for gene in signature["term"]]
    assert list(whole.report.table(f"features-{name}")["Direction"][: len(signature)]) == list(
        signature["direction"]
    )


@pytest.mark.extended
def test_every_linear_model_has_a_signature_and_every_model_directions(tmp_path):
    sheet, X = small_cohort(60, 30)
    (tmp_path / "sets.gmt").write_text(
        "".join(f"set{k}\t-\t" + "\t".join(X.columns[k::3]) + "\n" for k in range(3))
    )
    options = [
        "--gene-sets",
        tmp_path / "sets.gmt",
        "--classifier",
        "svm,combiner,gp,pathifier",
        "--cv-folds",
        2,
    ]
    command(
        "run",
        *write_inputs(tmp_path / "in", sheet, X),
        *options,
        "--cv-repeats",
        1,
        "--train",
        40,
        "--out",
        tmp_path,
    )

    assert sorted(path.parent.name for path in tmp_path.glob("models/*/signature.csv")) == ["combiner", "svm"]
    for name in ("svm", "combiner"):
        rows = predictions(tmp_path, name)
        np.testing.assert_allclose(
            expit(by_hand(tmp_path / "models" / name, X.loc[rows.index])), rows["probability"]
        )
    assert {model["directions"][0] for model in record(tmp_path, "train")["classifiers"].values()} == {"up"}

    command("train", "--max-genes", 3, "--classifier", "ccp,combiner", "--force", "--out", tmp_path)
    assert record(tmp_path, "train")["primary"] == "ccp"
    assert says(Report(tmp_path).section("warnings"), "combiner cannot keep to --max-genes")


def test_the_worked_mean_adds_up(whole):
    mean, shown = (
        np.log2(whole.X[2:]).mean(),  # The first two have no outcome.
        whole.report.table("signature", "Term"),
    )
    total = by_hand(whole.out / "final-models" / "nsc", mean.to_frame().T).iloc[0]
    called = "yes" if expit(total) > record(whole.out, "final-models")["cutoff"] else "no"
    text = whole.report.section("signature")

    assert shown["Weight × value"].sum() == pytest.approx(total, abs=len(shown) * 5e-5)
    assert shown["Training mean"].iloc[0] == float(f"{mean[shown.index[0]]:.5g}")
    assert says(text, "training mean", f"{total:.4f}")
    assert says(text, f"{expit(total):.3f}", f"‘{called}’")
    assert says(text, f"nsc weighs {len(shown) - 1} genes", "log2-transformed")


def test_the_report_shows_what_the_cap_costs_and_the_stable_genes(whole):
    sizes, genes = whole.trained["panel_sizes"], whole.report.table("features-nsc")
    figures = {size["max_genes"]: size["headline"]["estimate"] for size in sizes}

    assert list(figures) == [1, 2, 5, 6, 10, 20, None]
    assert all(size["n_genes"] <= size["max_genes"] for size in sizes[:-1])
    assert figures[1] < figures[6] == whole.trained["classifiers"]["nsc"]["cv"]["auc"]["estimate"]
    assert says(
        whole.report.section("genes"), f"{figures[6]:.2f}", "6 genes", f"{figures[None]:.2f}", "no cap"
    )
    assert list(genes["Stable"] == "stable") == list(genes["Folds that chose it"] >= 0.8)
    assert says(whole.report.section("methods"), "Every model was limited to 6 genes")


def test_the_cut_off_is_locked_on_out_of_fold_scores_and_used(whole):
    model = whole.trained["classifiers"]["nsc"]
    cases = expit(np.ravel(model["out_of_fold"]))[whole.sheet["relapse"][whole.trained["samples"]] == "yes"]
    called = whole.rows["probability"] > model["cutoff"]
    reached = share(called[whole.y])

    assert model["cutoff"] == pytest.approx(np.quantile(cases, 0.1, method="median_unbiased"))
    assert model["cutoff"] == cs.load_model(whole.out / "models").cutoff != 0.5
    assert list(called) == list(whole.rows["predicted"] == "yes")
    assert triple(whole.scored["classifiers"]["nsc"]["sensitivity"]) == pytest.approx(reached)
    assert says(
        whole.report.section("summary"), "aimed at a sensitivity of 90%", "reached", f"{reached[0]:.0%}"
    )
    assert says(
        whole.report.section("methods"), f"{model['cutoff']:.3g}", "out-of-fold", "sensitivity of 90%"
    )
    assert "the cut-off does not" not in whole.report.classed("headline")


def test_a_hand_offs_cut_off_is_known_when_only_the_predictions_come_back(whole, study, tmp_path):
    command("seal", "--out", study)
    command(
        "predict",
        "--models",
        study / "models",
        "--expression",
        study / "handoff" / "test_expression.csv.gz",
        "--out",
        tmp_path / "a",
    )
    command(
        "score",
        "--predictions",
        shutil.copy(tmp_path / "a" / "predictions.csv", tmp_path / "sent.csv"),
        "--out",
        study,
    )

    assert "--max-genes 6" in (study / "handoff" / "README.md").read_text()
    assert says(Report(study).section("summary"), "hand-off asked for", "aimed at a sensitivity of 90%")
    assert (
        record(study, "score")["classifiers"]["nsc"]["confusion"]
        == whole.scored["classifiers"]["nsc"]["confusion"]
    )


def test_a_panel_that_needs_every_gene_says_so(study):
    command("train", "--median-center", "--cutoff", "", "--force", "--out", study)
    assert "panel_needs_all_genes" in codes(record(study, "train"))
    assert "takes all of the matrix’s genes" in Report(study).section("signature")


def test_a_missed_aim_reaches_the_headline(study):
    report = redrawn(study, "score", {"classifiers/nsc/sensitivity": limits(0.6, 0.4, 0.8)})
    assert says(report.classed("headline"), "cut-off does not", "90%", "reached 60%")


@pytest.mark.extended
def test_a_fixed_cut_off_and_a_refit_keep_theirs(study):
    smaller = refusal("train", "--all-samples", "--max-genes", 2, "--force", "--out", study)
    assert smaller.endswith("Give --max-genes 6.")
    command("train", "--all-samples", "--out", study)
    assert 0 < cs.load_model(study / "final-models").cutoff < 0.5
    command("run", "--cutoff", 0.7, "--force", "--out", study)
    rows = predictions(study, "enet")
    assert list(rows["probability"] > 0.7) == list(rows["predicted"] == "yes")
    assert "was fixed in advance" in Report(study).section("methods")


def test_the_combined_model_is_saved_and_is_the_one_that_was_scored(whole, study, tmp_path):
    X, added = whole.X.loc[whole.rows.index], whole.scored["added_value"]
    probability = cs.load_model(study / "models" / "combined").predict_proba(X, whole.sheet[::-1])[:, 1]
    command("predict", "--clinical-sheet", study / "inputs" / "samples.csv", "--force", "--out", study)
    clinic, shown = (
        whole.scored["clinical"]["test"]["auc"]["estimate"],
        whole.report.table("added-value", "Model"),
    )

    np.testing.assert_allclose(predictions(study, "combined")["probability"], probability)
    assert added["difference"]["estimate"] == pytest.approx(auc(whole.y, probability) - clinic)
    assert list(shown["AUC"]) == rounded(
        [clinic, auc(whole.y, whole.rows["probability"]), auc(whole.y, probability)]
    )
    assert cells(shown.loc["Combined"], "Gain on clinical") == rounded(triple(added["difference"]))
    assert added["p_value"] < 0.001
    assert "The genes do add" in whole.report.section("summary")
    with pytest.raises(cs.InputError, match=X.index[0]):
        cs.load_model(study / "models" / "combined").predict(X, whole.sheet.drop(X.index[0]))


@pytest.mark.extended
def test_genes_that_echo_a_clinical_column_add_nothing(tmp_path):
    sheet, X = small_cohort(200, 30, effect=0)
    sheet["size"] = (np.random.default_rng(8).normal(size=200) + 1.5 * (sheet["relapse"] == "yes")).round(2)
    X.iloc[:, :10] += sheet["size"].to_numpy()[:, None]
    command(
        "run",
        *write_inputs(tmp_path / "in", sheet, X),
        "--clinical",
        "size",
        "--train",
        100,
        *QUICK,
        "--out",
        tmp_path,
    )

    assert record(tmp_path, "score")["classifiers"]["ccp"]["auc"]["low"] > 0.6
    assert "The genes were not shown to add" in Report(tmp_path).section("summary")


@pytest.mark.parametrize(("shift", "words"), [(2, "risks are too high"), (-2, "risks are too low"), (0, "")])
def test_the_summary_says_when_risks_are_off(tmp_path, shift, words):
    log_odds = np.repeat([-2, -1, 0, 1, 2], 100)
    y = np.tile(np.arange(100), 5) < 100 * expit(log_odds)
    rows = pd.DataFrame({"y": y.astype(int), "probability": expit(log_odds + shift)}).rename(
        lambda i: f"s{i}"
    )
    rows.rename_axis("sample_id").to_csv(path := tmp_path / "p.csv")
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
        tmp_path / "s",
    )
    lead, summary = (
        record(tmp_path / "s", "score")["classifiers"]["p"],
        Report(tmp_path / "s").section("summary"),
    )

    assert lead["calibration_intercept"]["estimate"] == pytest.approx(-shift, abs=0.06)
    assert lead["calibration_slope"]["estimate"] == pytest.approx(1, abs=0.06)
    assert (
        says(summary, words, f"{rows['probability'].mean():.0%}", f"{y.mean():.0%}")
        if words
        else "risks" not in summary
    )


@pytest.mark.parametrize(
    ("slope", "words"), [(limits(0.4, 0.2, 0.6), "extreme"), (limits(3, 2, 4), "too close to their average")]
)
def test_the_summary_says_when_risks_are_too_spread(study, slope, words):
    assert words in redrawn(study, "score", {"classifiers/nsc/calibration_slope": slope}).section("summary")


def test_the_manuscripts_parts_are_this_studys(whole, monkeypatch):
    from cohortsplit.report.sections.manuscript import flow_of_samples
    from cohortsplit.study.contents import gather_contents
    from cohortsplit.study.workspace import Workspace

    boxes = ["; ".join(box.lines) for box in flow_of_samples(gather_contents(Workspace.open(whole.out)))]
    patients, checklist = (
        whole.report.table("characteristics", "Variable", "Level"),
        whole.report.table("tripod-ai", "Item"),
    )
    cases = (whole.sheet["relapse"][side(whole.out, "train")] == "yes").sum()

    assert boxes == [
        *("150 samples in all", "2 excluded", "148 samples analysed"),
        *(f"Training set: 90; Of which ‘yes’: {cases}", "Nested cross-validation; of 3 models"),
        *("Test set: 58", f"58 scored; Of which ‘yes’: {whole.y.sum()}"),
        "Final model,; refitted on all 148",
    ]
    assert list(patients.loc[("relapse", "yes")]) == [
        f"{cases} ({cases / 90:.0%})",
        f"{whole.y.sum()} ({whole.y.mean():.0%})",
    ]
    assert list(patients) == ["Training set (n = 90)", "Test set (n = 58)"]
    assert len(checklist) == 52
    assert list(checklist["Where it is answered"][["17", "12d", "22", "23a"]]) == [
        *("Only the authors can say.", "Not done: --site would."),
        *("The formula, and its signature.csv.", "Test set."),
    ]


def test_warnings_that_say_one_thing_are_merged(tmp_path):
    command(
        "run", *write_inputs(tmp_path / "in", *small_cohort(24)), "--train", 16, *QUICK, "--out", tmp_path
    )
    said = [code for stage in ("check", "split", "score") for code in codes(record(tmp_path, stage))]
    shown = Report(tmp_path).section("warnings")
    assert {"classes_too_small", "few_test_samples"} <= set(said)
    assert sum(code in shown for code in ("classes_too_small", "few_test_samples", "small_test_class")) == 1


def test_a_bad_rule_is_refused_before_any_stage(tmp_path):
    inputs = write_inputs(tmp_path / "in", *small_cohort())
    assert "is not a rule" in refusal("run", *inputs, "--cutoff", "recall", "--out", tmp_path / "s")
    assert not (tmp_path / "s" / "split.csv").exists()
