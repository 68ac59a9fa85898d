"""The stages alone and together, and what they write."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics

import cohortsplit as cs
from tests.studies import (
    QUICK,
    RUN,
    command,
    record,
    refusal,
    results,
    side,
    small_cohort,
    snapshot,
    table,
    write_inputs,
)
from tests.support import quick_only


def test_stages_one_at_a_time_equal_run(study, inputs, tmp_path):
    out = ["--out", tmp_path / "steps"]
    command("check", *inputs, "--balance", "er,age", *out)
    command("plan", "--classifier", "ccp", "--metric", "accuracy", "--n-splits", 40, *out)
    command("split", *out)
    command("train", *QUICK, *out)
    command("predict", *out)
    command("score", *out)
    command("train", "--all-samples", *out)

    plans = [record(folder, "plan") for folder in (tmp_path / "steps", study)]
    # Only `run` knew the models when it planned.
    assert [plan["provenance"]["settings"].pop("classifier") for plan in plans] == [[], ["ccp", "nsc"]]
    assert results(tmp_path / "steps") | {"plan.json": plans[0]} == results(study) | {"plan.json": plans[1]}


def test_python_equals_the_command_line(study, tmp_path):
    records = cs.Study(tmp_path / "python").run(
        samples=study / "inputs/samples.csv",
        expression=study / "inputs/expression.csv",
        outcome="relapse",
        positive="yes",
        balance=["er", "age"],
        classifier=["ccp", "nsc"],
        plan_classifier="ccp",
        metric="accuracy",
        n_splits=40,
        cv_folds=3,
        cv_repeats=1,
    )

    assert results(tmp_path / "python") == results(study)
    assert records["score"] == record(study, "score")


def test_the_library_functions_give_the_studys_plan_and_split(study):
    cohort = cs.read_cohort(
        study / "inputs/samples.csv", study / "inputs/expression.csv", outcome="relapse", positive="yes"
    )
    plan = cs.plan_split(cohort.X, cohort.y, n_splits=40, rng=0)
    split = cs.balanced_split(
        cohort.samples, outcome="relapse", balance=["er", "age"], train_size=plan.recommended_n_train, rng=0
    )

    assert list(plan.curve.mse) == record(study, "plan")["curve"]["mse"]
    assert list(cohort.X.index[split.test]) == side(study, "test")


def test_config_repeats_a_study_elsewhere(study, tmp_path):
    command("run", "--config", study / "study.toml", "--out", tmp_path / "again")

    again = results(tmp_path / "again")

    assert again == results(study) | {"score.json": again["score.json"]}
    assert record(tmp_path / "again", "score") == record(study, "score") | {"look": 2}


def test_config_repeats_stages_that_had_seeds_of_their_own(inputs, tmp_path):
    first = ["--out", tmp_path / "first"]
    command("split", *inputs, "--train", "1/2", "--seed", 5, *first)
    command("train", *QUICK, "--seed", 6, *first)
    command("run", "--config", tmp_path / "first/study.toml", "--out", tmp_path / "again")

    made = results(tmp_path / "first")
    assert {name: results(tmp_path / "again")[name] for name in made} == made


@pytest.mark.extended
def test_two_workers_give_the_same_files(study, inputs, tmp_path):
    command("run", *inputs, *RUN, "--jobs", 2, "--out", tmp_path / "two")

    assert results(tmp_path / "two") == results(study)


def test_another_seed_gives_another_split(study, inputs, tmp_path):
    n_train = len(side(study, "train"))
    command("split", *inputs, "--balance", "er,age", "--train", n_train, "--seed", 1, "--out", tmp_path / "b")

    assert side(tmp_path / "b", "train") != side(study, "train")


def test_score_can_be_recomputed_from_the_predictions_and_the_sheet(study):
    sheet = pd.read_csv(study / "inputs/samples.csv", index_col="sample_id")
    predictions = pd.read_csv(study / "predictions.csv", converters={"probability": float})
    scores = record(study, "score")["classifiers"]

    assert list(scores) == ["ccp", "nsc"]
    for name, rows in predictions.groupby("classifier"):
        truth, called = (sheet.loc[rows["sample_id"], "relapse"] == "yes"), rows["predicted"] == "yes"
        tn, fp, fn, tp = metrics.confusion_matrix(truth, called).ravel()
        assert list(called) == list(rows["probability"] > 0.5)
        assert scores[name]["confusion"] == {"tp": tp, "fp": fp, "tn": tn, "fn": fn}
        assert scores[name]["auc"]["estimate"] == pytest.approx(
            metrics.roc_auc_score(truth, rows["probability"])
        )
        assert scores[name]["brier"] == pytest.approx(metrics.brier_score_loss(truth, rows["probability"]))
        counts = {
            "accuracy": (tp + tn, fp + fn),
            "sensitivity": (tp, fn),
            "specificity": (tn, fp),
            "ppv": (tp, fp),
            "npv": (tn, fn),
        }
        for metric, (right, wrong) in counts.items():
            test = binomtest(int(right), int(right + wrong))
            expected = dict(
                zip(("estimate", "low", "high"), (test.statistic, *test.proportion_ci()), strict=True)
            )
            assert scores[name][metric] == pytest.approx(expected)


def test_files_have_the_documented_keys(study):
    plan, train = record(study, "plan"), record(study, "train")
    predictions = table(study / "predictions.csv")

    assert {record(study, name)["format"] for name in ("check", "plan", "split", "train", "score")} == {3}
    assert record(study, "check")["classes"] == {"no": 40, "yes": 32}
    assert len(side(study, "train")) == plan["recommended_n_train"]
    assert set(plan["excess_rmse"]) == {"1/2", "2/3"}
    assert set(train["classifiers"]["nsc"]["cv"]["npv"]) == {"estimate", "low", "high"}
    assert list(predictions) == ["sample_id", "classifier", "probability", "predicted", "primary"]
    assert sorted(set(predictions["sample_id"])) == side(study, "test")
    assert set(predictions["classifier"][predictions["primary"] == "true"]) == {train["primary"]}
    assert train["primary"] == max(
        ("ccp", "nsc"), key=lambda c: train["classifiers"][c]["cv"]["auc"]["estimate"]
    )


def test_test_samples_change_nothing_that_train_writes(study, tmp_path):
    sheet, X = small_cohort()
    test = side(study, "test")
    written = []
    for name in ("as-is", "changed"):
        options = [
            *write_inputs(tmp_path / name, sheet, X),
            "--split",
            study / "split.csv",
            "--median-center",
        ]
        extras = ["--clinical", "er,age", "--permutations", 2, "--impute"]
        command("train", *options, *QUICK, *extras, "--out", tmp_path / name / "out")
        trained = record(tmp_path / name / "out", "train")
        del trained["provenance"]["inputs"]
        written.append((trained, snapshot(tmp_path / name / "out/models")))
        sheet.loc[test, "relapse"] = sheet.loc[test, "relapse"].map({"yes": "no", "no": "yes"})
        sheet.loc[test, "age"] += 30
        X.loc[test] = np.random.default_rng(0).normal(20, 5, X.loc[test].shape)

    assert written[0] == written[1]


@pytest.mark.slow
def test_shuffled_labels_score_at_chance(tmp_path):
    sheet, X = small_cohort(80)
    aucs = []
    for seed in range(12):
        shuffled = sheet.assign(relapse=np.random.default_rng(seed).permutation(sheet["relapse"]))
        options = write_inputs(tmp_path / str(seed), shuffled, X)
        command("run", *options, *QUICK, "--train", "1/2", "--out", tmp_path / str(seed) / "out")
        score = record(tmp_path / str(seed) / "out", "score")
        aucs.append(score["classifiers"][score["primary"]]["auc"]["estimate"])

    # One AUC on 18 and 22 samples has a standard error of 0.093, so this is three of the mean's.
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.08)


@pytest.mark.extended
@pytest.mark.parametrize(
    "save",
    quick_only(
        [
            lambda frame, path: frame.to_csv(
                path, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
            ),
            lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16"),
            lambda frame, path: frame.to_csv(path, sep=" ", index_label=False, quoting=2),
            lambda frame, path: frame.to_csv(path, compression="gzip"),
            lambda frame, path: frame.to_excel(path, startrow=2, startcol=1, engine="openpyxl"),
        ],
        0,
    ),
    ids=["continental", "unicode-text", "write.table", "gzip", "excel"],
)
def test_spelling_and_order_of_the_files_change_no_result(study, tmp_path, save):
    sheet, X = small_cohort()
    for name, frame in {"a": sheet, "b": X.sample(frac=1, random_state=2).T.rename_axis("gene")}.items():
        with (tmp_path / name).open("wb") as stream:
            save(frame.sample(frac=1, random_state=1), stream)
    files = ["--samples", tmp_path / "a", "--expression", tmp_path / "b"]
    command("run", *files, "--outcome", "Relapse", "--positive", "YES", *RUN, "--out", tmp_path / "out")

    for name in ("split.csv", "predictions.csv"):
        assert (tmp_path / "out" / name).read_bytes() == (study / name).read_bytes()


def test_every_row_of_the_sheet_is_in_the_split_with_its_reason(tmp_path):
    sheet, X = small_cohort()
    sheet.loc["kqz003wv", "relapse"] = ""
    options = write_inputs(tmp_path, sheet, X.drop("kqz005wv"))
    outcome = command("split", *options, "--out", tmp_path / "out")

    assert list(table(tmp_path / "out/split.csv")["sample_id"]) == list(sheet.index)
    assert side(tmp_path / "out", "excluded") == ["kqz003wv", "kqz005wv"]
    assert sorted(record(tmp_path / "out", "split")["excluded"]) == ["kqz003wv", "kqz005wv"]
    assert "kqz003wv" in outcome.out
    assert "kqz005wv" in outcome.out


@pytest.mark.extended
def test_run_undersamples_before_it_plans(inputs, tmp_path):
    command("run", *inputs, *RUN, "--per-class", 30, "--out", tmp_path / "out")

    assert record(tmp_path / "out", "plan")["n_samples"] == 60
    assert len(side(tmp_path / "out", "excluded")) == 12


@pytest.mark.extended
def test_run_warns_and_goes_on_when_the_cohort_is_too_small(tmp_path):
    outcome = command("run", *write_inputs(tmp_path, *small_cohort(36)), *RUN, "--out", tmp_path / "out")

    assert "[too_small]" in outcome.err
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert page.index("too_small") < page.index('id="cohort"')
    assert (tmp_path / "out/score.json").is_file()


def test_patients_stay_whole_through_a_run(tmp_path):
    sheet, X = small_cohort()
    sheet["patient"] = sheet["relapse"] + (sheet.groupby("relapse").cumcount() // 2).astype(str)
    command("run", *write_inputs(tmp_path, sheet, X), *RUN, "--group", "patient", "--out", tmp_path / "out")

    train, test = (set(sheet.loc[side(tmp_path / "out", name), "patient"]) for name in ("train", "test"))
    assert not train & test
    assert record(tmp_path / "out", "score")["n_patients"] == len(test)


def test_train_uses_every_sample_without_a_split_and_score_refuses_their_predictions(inputs, tmp_path):
    out = ["--out", tmp_path / "out"]
    command("train", *inputs, *QUICK, *out)
    command("predict", *out)

    assert record(tmp_path / "out", "train")["n_samples"] == 72
    assert refusal("score", *out).startswith(
        "These predictions are for the samples that the models were fitted"
    )


def test_train_refuses_a_split_whose_samples_the_inputs_lack(study, tmp_path):
    sheet, X = small_cohort()
    lost = side(study, "train")[0]
    options = write_inputs(tmp_path / "less", sheet.drop(lost), X.drop(lost))

    assert refusal("train", *options, "--split", study / "split.csv", "--out", tmp_path / "out") == (
        f"The inputs lack 1 sample of the split: {lost}.\n"
        "Give the files that the split was made from, or make a new one with `cohortsplit split --force`."
    )


def test_refit_waits_for_the_score_and_then_uses_every_sample(study, inputs, tmp_path):
    command("split", *inputs, "--out", tmp_path / "early")
    assert "has not been scored" in refusal("train", "--all-samples", "--out", tmp_path / "early")

    before = results(study)
    command("train", "--all-samples", "--out", study)

    model = cs.load_model(study / "final-models")
    assert (model.name, model.n_train) == (record(study, "train")["primary"], 72)
    assert {name: results(study)[name] for name in before} == before
    assert "Its expected AUC" in (study / "report.html").read_text(encoding="utf-8")


def test_compare_is_a_look(inputs, tmp_path):
    design = ["--balance", "er,age", "--per-class", 30, "--train", "1/2", "--repeats", 2]
    outcome = command("compare", *inputs, *design, *QUICK, "--out", tmp_path / "out")

    comparison = record(tmp_path / "out", "comparison")
    assert (comparison["n_train"], comparison["n_test"], comparison["n_pairs"]) == (30, 30, 2)
    assert len((tmp_path / "out/looks.jsonl").read_text().splitlines()) == 1
    assert "Over 2 pairs of splits" in outcome.out


def test_training_without_a_split_names_the_samples_that_it_leaves_out(tmp_path):
    sheet, X = small_cohort()
    sheet.iloc[4, 0] = ""
    printed = command("train", *write_inputs(tmp_path / "in", sheet, X), *QUICK, "--out", tmp_path).out

    assert f"Excluded 1 sample (no value for 'relapse'): {sheet.index[4]}" in printed
    assert list(table(tmp_path / "report_files" / "excluded.csv")["Samples"]) == ["1"]


def test_a_column_with_a_comma_in_its_name_can_be_balanced(tmp_path):
    sheet, X = small_cohort()
    inputs = write_inputs(tmp_path, sheet.rename(columns={"age": "age, years"}), X)
    printed = command("split", *inputs, "--balance", "er,age, years", "--out", tmp_path / "study").out

    assert "er is categorical, age, years is continuous" in printed
