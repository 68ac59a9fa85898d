"""What is said about cross-validation, the choice of primary, chance, genes and the final model."""

import numpy as np
import pytest

from tests.claims.reading import Report, cells, limits, redrawn, rounded, says, shown, triple
from tests.studies import command, record, small_cohort, write_inputs

TITLES = {"ccp": "compound covariate predictor", "nsc": "shrunken centroids"}
METRICS = ("AUC", "Sensitivity", "Specificity", "Accuracy", "PPV", "NPV")
FOLDS = ["--cv-folds", 2, "--cv-repeats", 1]


def trained(folder, sheet, X, *options):
    printed = command("train", *write_inputs(folder, sheet, X), *FOLDS, *options, "--out", folder)
    return Report(folder), printed.out


def test_the_table_has_each_classifiers_cross_validation(whole):
    train, table = record(whole.folder, "train"), whole.report.table("cross-validation", "Classifier")
    entries = {**train["classifiers"], "clinical baseline": train["clinical"]}
    for name, entry in entries.items():
        label = f"{name} (primary)" if name == train["primary"] else name
        for title in METRICS:
            assert cells(table.loc[label], title) == rounded(triple(entry["cv"][title.lower()]))
        assert says(whole.out, label, *shown(triple(entry["cv"]["auc"])))
    assert table.loc["clinical baseline", "AUC"] < 0.7 < table["AUC"].drop("clinical baseline").min()
    assert says(whole.report.section("cross-validation"), f"{len(whole.train)} training samples")
    assert says(whole.out, "cross-validation on", f"{len(whole.train)} samples")


def test_the_primary_is_the_best_in_cross_validation_and_is_called_optimistic(whole):
    aucs = {
        name: entry["cv"]["auc"]["estimate"]
        for name, entry in record(whole.folder, "train")["classifiers"].items()
    }
    best, summary = max(aucs, key=aucs.get), whole.report.section("summary")
    assert says(summary, "primary classifier is", TITLES[best])
    assert says(summary, "2 classifiers", "best cross-validated AUC", "optimistic")
    assert says(summary, "test set had no part")
    assert says(whole.report.section("cross-validation"), best, "best of 2", "optimistic")
    assert says(whole.out, "best of 2", "optimistic")
    assert says(whole.report.section("methods"), "highest cross-validated AUC", TITLES[best], "primary")


@pytest.mark.parametrize("primary", ["ccp", "nsc"])
def test_a_named_primary_is_put_down_to_the_analyst(tmp_path, primary):
    report, out = trained(tmp_path, *small_cohort(40, 20), "--classifier", "ccp,nsc", "--primary", primary)
    figure = shown(triple(record(tmp_path, "train")["classifiers"][primary]["cv"]["auc"]))
    assert says(report.classed("headline"), "In cross-validation", "no test set", *figure)
    assert says(report.section("summary"), "primary classifier is", TITLES[primary], "analyst chose")
    assert says(report.section("summary"), "nested cross-validation on 40 samples")
    assert says(report.section("methods"), TITLES[primary], "specified by the analyst")
    assert says(report.section("methods"), "all 40 samples", "20 features")
    assert says(report.section("cross-validation"), "the 40 samples")
    for absent in ("best of", "no part in", "looked at", "not been checked"):
        assert absent not in report.text + out


@pytest.mark.parametrize("option", [[], ["--primary", "best"]])
def test_the_blend_is_primary_though_it_loses_unless_the_best_is_asked_for(tmp_path, option):
    sheet, X = small_cohort(80, 2, effect=0.0)
    sheet["relapse"] = np.where(X.rank().sub(40.5).prod(axis=1) > 0, "yes", "no")  # No line parts them.
    report, out = trained(tmp_path, sheet, X, "--classifier", "blend,forest", *option)
    assert record(tmp_path, "train")["primary"] == ("forest" if option else "blend")
    assert says(report.section("methods"), "fixed in advance") != bool(option)
    assert says(report.section("summary"), "fixed in advance") != bool(option)
    assert ("best of" in out) == bool(option)


@pytest.mark.parametrize("signal", [True, False])
def test_only_a_real_signal_beats_shuffled_labels(tmp_path, signal):
    sheet, X = small_cohort(40, 12, effect=2.0)
    if not signal:  # Each profile occurs once in either class.
        sheet["relapse"] = ["yes", "no"] * 20
        X[:] = np.repeat(X.to_numpy()[:20], 2, axis=0) + np.random.default_rng(0).normal(0, 0.3, X.shape)
    report, out = trained(tmp_path, sheet, X, "--classifier", "ccp", "--permutations", 19)
    test = record(tmp_path, "train")["permutation"]
    p = (1 + sum(value >= test["observed"] - 1e-12 for value in test["null"])) / 20
    assert (p == 0.05) == signal
    verdict = "it beat shuffled labels" if signal else "did not clearly beat shuffled labels"
    assert says(report.section("summary"), verdict, f"p = {p:.2g}")
    for text in (out, report.section("cross-validation")):
        assert says(text, "19 permutations", f"{test['observed']:.2f}", f"p = {p:.2g}")
        assert "allowing for the choice" not in text and "best of" not in text
    assert says(report.section("methods"), "tested against 19 permutations")
    assert says(report.classed("headline"), "apart") == signal
    assert "analyst" not in report.text
    report = redrawn(tmp_path, "train", {"permutation/p_value": 0.051})
    assert says(report.section("summary"), "did not clearly beat", "p = 0.051")


def test_the_permutation_test_allows_for_the_choice_of_classifier(tmp_path):
    report, out = trained(tmp_path, *small_cohort(40, 12), "--classifier", "ccp,nsc", "--permutations", 2)
    for text in (out, report.text):
        assert says(text, "2 permutations", "choice among 2 classifiers")
    assert "no part in" not in report.text


def test_the_gene_tables_give_each_models_panel(whole):
    train, panels = record(whole.folder, "train"), whole.report.table("panels", "Classifier")
    for name, entry in train["classifiers"].items():
        genes, panel = whole.report.table(f"features-{name}", "Gene"), entry["selected_features"]
        assert genes["Rank in the trained model"].dropna().to_dict() == {
            g: i + 1 for i, g in enumerate(panel)
        }
        chosen = genes["Folds that chose it"]
        assert chosen[chosen > 0].to_dict() == rounded(entry["cv"]["selection_frequency"])
        assert chosen.tolist() == rounded(((6 * chosen).round() / 6).tolist())
        assert panel[0] in whole.X.columns[:10] and chosen[panel[0]] > 0.5
        expected = ["genes", len(panel), entry["cv"]["median_n_selected"]]
        assert panels.loc[name, ["Selects", "Trained model", "Median fold"]].tolist() == expected
    assert says(
        panels.loc["nsc", "Also tuned"],
        "threshold",
        f"{train['classifiers']['nsc']['tuning']['threshold']:.3g}",
    )
    assert says(whole.report.section("genes"), "genes that", train["primary"], "most often")


def test_matched_gene_sets_are_counted(tmp_path):
    sheet, X = small_cohort(48, 20, effect=1.5)
    sets = {
        "signal": [*X.columns[:8], "absent0"],
        "noise": X.columns[12:19],
        "other": [f"x{i}" for i in range(6)],
    }
    (tmp_path / "sets.gmt").write_text(
        "".join("\t".join([name, "", *genes]) + "\n" for name, genes in sets.items())
    )
    report, out = trained(
        tmp_path, sheet, X, "--classifier", "combiner", "--gene-sets", tmp_path / "sets.gmt"
    )
    for text in (out, report.section("genes")):
        assert says(text, "2 of 3 gene sets", 15, "22 genes")
    assert report.table("panels")["Selects"].tolist() == ["pathways"]
    assert report.table("features-combiner", "Pathway").loc["signal", "Rank in the trained model"] == 1


def test_the_final_model_has_its_own_estimate_and_the_test_result_stays_the_headline(whole, study):
    printed = command("train", "--all-samples", "--out", study)
    score, report = record(study, "score"), Report(study)
    tested, summary = score["classifiers"][score["primary"]]["auc"], report.section("summary")
    figure = shown(triple(record(study, "final-models")["expected"]))
    assert says(printed.out, TITLES[score["primary"]], "all 90 samples")
    assert says(printed.out, "expected AUC", *figure) and says(summary, "expected AUC", *figure)
    assert says(summary, "refitted on all 90") and says(report.section("methods"), "refitted on all 90")
    assert says(summary, "test result is of", f"{len(whole.train)} training samples")
    assert says(report.classed("headline"), *shown(triple(tested)))
    report = redrawn(study, "final-models", {"test/auc": limits(0.7, 0.6, 0.8), "expected": None, "cv": None})
    assert says(report.text, "estimate is the test result", "0.70", "0.60", "0.80")


def test_predictions_for_new_patients_are_not_called_a_test(whole, tmp_path):
    whole.X.iloc[:7].to_csv(tmp_path / "new.csv")
    models = ["--models", whole.folder / "models"]
    printed = command("predict", *models, "--expression", tmp_path / "new.csv", "--out", tmp_path)
    report = Report(tmp_path)
    assert says(report.classed("headline"), "Predictions", "7 samples")
    assert says(printed.out, "probability of ‘yes’ for 7 samples")
    assert says(report.text, "not been scored") and "not been scored" not in whole.report.text
