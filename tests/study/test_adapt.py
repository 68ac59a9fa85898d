"""`adapt`: a frozen model for another lab, for every kind of outcome."""

import shutil
import warnings
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import cohortsplit as cs
from benchmarks.transfer import accuracy, simulated, trained
from cohortsplit.models.catalogue import FAMILIES
from cohortsplit.study.adapting.reference import _N_RESAMPLES
from tests.studies import (
    DEATHS,
    DOSES,
    SUBTYPES,
    codes,
    command,
    dose_cohort,
    files,
    predictions,
    record,
    refusal,
    small_cohort,
    snapshot,
    subtype_cohort,
    survival_cohort,
)
from tests.support import quick_only

pytestmark = [
    pytest.mark.filterwarnings("ignore:The reference's mix"),
    pytest.mark.usefixtures("with_few_resamples"),
]

RELAPSE = ["--outcome", "relapse", "--positive", "yes"]
FOLDS = ["--cv-folds", 2, "--cv-repeats", 1]
KINDS = {
    "two_classes": (lambda: small_cohort(400, 80, effect=1.2), RELAPSE),
    "several_classes": (lambda: subtype_cohort((160, 130, 110), 80), SUBTYPES),
    "survival": (lambda: survival_cohort(400, 80), DEATHS),
    "continuous": (lambda: dose_cohort(400, 80), DOSES),
}
every_kind = pytest.mark.parametrize("kind", KINDS)
REFERENCE, OTHERS = slice(100, 160), slice(160, None)


def in_another_lab(X):
    rng = np.random.default_rng(7)
    shifts = rng.normal(0, 1.5, X.shape[1]) + 3 * (np.arange(X.shape[1]) < 5)
    return (X * rng.uniform(1.1, 1.6, X.shape[1]) + shifts).round(3)


@pytest.fixture(scope="module")
def labs(tmp_path_factory):
    @cache
    def lab(kind):
        (sheet, X), folder = KINDS[kind][0](), tmp_path_factory.mktemp(kind)
        study, theirs = folder / "study", in_another_lab(X)
        ours = files(folder / "ours", sheet[:100], X[:100])
        command("train", *ours, *KINDS[kind][1], "--classifier", "enet", *FOLDS, "--out", study)
        reference = files(folder / "reference", sheet[REFERENCE], theirs[REFERENCE])
        command("adapt", "--models", study / "models", *reference[2:], "--out", folder / "unlabelled")
        command("adapt", "--models", study / "models", *reference, "--out", folder / "labelled")
        others = files(folder / "others", sheet[OTHERS], theirs[OTHERS])
        model = cs.load_model(study / "models")
        return SimpleNamespace(**locals())

    return lab


def answers(model, X):
    predicted = model.apply(X, None).predicted
    return predicted.score if predicted.probability is None else predicted.probability


@every_kind
def test_a_patient_gets_about_the_result_that_the_first_lab_would_have_given(labs, kind):
    lab = labs(kind)
    wanted = answers(lab.model, lab.X[OTHERS])
    adapted, unadapted = (
        np.abs(answers(model, lab.theirs[OTHERS]) - wanted).mean() / wanted.std()
        for model in (cs.load_model(lab.folder / "unlabelled"), lab.model)
    )
    assert adapted < 0.25 < 0.5 < unadapted


@every_kind
@pytest.mark.parametrize("how", ["unlabelled", "labelled"])
def test_a_patient_is_predicted_alike_alone_and_in_a_batch_and_is_not_withheld(labs, kind, how, tmp_path):
    lab = labs(kind)
    lab.theirs[OTHERS][:1].to_csv(tmp_path / "one.csv")
    for name, matrix in (("one", tmp_path / "one.csv"), ("all", lab.others[3])):
        command(
            "predict",
            "--models",
            lab.folder / how / "models",
            "--expression",
            matrix,
            "--out",
            tmp_path / name,
        )
    one, every = (predictions(tmp_path / name, "enet") for name in ("one", "all"))

    assert "withheld" not in every
    pd.testing.assert_frame_equal(one, every.loc[one.index], rtol=0, atol=1e-9)


@every_kind
@pytest.mark.parametrize("how", ["unlabelled", "labelled"])
def test_the_signature_is_in_the_labs_units(labs, kind, how):
    lab = labs(kind)
    rows, X = pd.read_csv(lab.folder / how / "models/enet/signature.csv"), lab.theirs[OTHERS]
    weights = rows.assign(own=rows.get("class", "")).pivot(index="term", columns="own", values="weight")
    sums = X.assign(**{"(intercept)": 1.0})[weights.index] @ weights
    model, constants = (
        cs.load_model(lab.folder / how),
        record(lab.folder / how, "adapt")["formula"]["constants"],
    )
    by_hand = {
        "two_classes": lambda: expit(sums[""]),
        "several_classes": lambda: softmax(sums[list(model.classes)], axis=1),
        "survival": lambda: 1 - constants["baseline_survival"] ** np.exp(constants["slope"] * sums[""]),
        "continuous": lambda: sums[""],
    }
    np.testing.assert_allclose(by_hand[kind](), answers(model, X), atol=1e-8)


@pytest.mark.extended
@pytest.mark.parametrize("kind", quick_only(KINDS, 0))
def test_the_report_says_which_of_three_things_was_shown(labs, kind, tmp_path):
    lab, study = labs(kind), shutil.copytree(labs(kind).study, tmp_path / "study")
    same = files(tmp_path, lab.sheet[OTHERS], lab.X[OTHERS])
    printed = command("validate", "--name", "raw", *lab.others, "--out", study).out
    command("validate", "--name", "same", *same, "--out", study)
    command("validate", "--name", "new", *lab.others, "--models", lab.folder / "labelled", "--out", study)
    page = " ".join((study / "report.html").read_text().split())

    assert "adapt" in printed and predictions(study / "validation/raw", "enet")["withheld"].notna().all()
    assert "ranks patients in raw, but was not shown to give the right" in page
    assert "better than chance in same without adapting." in page
    assert "better than chance in new after adapting to 60 labelled reference patients." in page
    assert "adapting it to 60 reference patients of that lab, whose outcomes recalibrated it" in page
    assert "better than chance in raw" not in page and "ranks patients in new" not in page


def test_a_shift_from_an_adapted_model_is_one_from_its_reference(labs):
    lab = labs("two_classes")
    with pytest.warns(cs.CohortWarning) as caught:
        cs.load_model(lab.folder / "labelled/models/enet").predict(lab.X[OTHERS])
    said = str(caught[0].message)
    assert "reference" in said and "adapt the original model" in said and "training" not in said


def test_neither_ranking_nor_calls_are_claimed_for_unrelated_outcomes(labs, tmp_path):
    lab, study = labs("two_classes"), shutil.copytree(labs("two_classes").study, tmp_path / "study")
    unrelated = files(tmp_path, lab.sheet[OTHERS].assign(relapse=["yes", "no"] * 120), lab.theirs[OTHERS])
    command("validate", "--name", "x", *unrelated, "--models", lab.folder / "unlabelled", "--out", study)

    assert "was not shown to rank patients in x." in " ".join((study / "report.html").read_text().split())


def test_an_adapted_model_withholds_the_samples_of_a_lab_that_has_drifted(labs):
    lab = labs("two_classes")
    model = cs.load_model(lab.folder / "unlabelled")

    assert (
        model.mismatch(lab.theirs[OTHERS] + 1.5, None).shifted and model.mismatch(lab.X[OTHERS], None).shifted
    )


@pytest.mark.parametrize(("how", "n_scored", "n_train"), [("labelled", 240, 160), ("unlabelled", 300, 100)])
def test_a_labelled_reference_counts_as_training_samples_even_if_renamed(
    labs, how, n_scored, n_train, tmp_path
):
    lab, study = labs("two_classes"), shutil.copytree(labs("two_classes").study, tmp_path / "study")
    sheet, X = (one.rename(index=lambda name: name[::-1]) for one in (lab.sheet, lab.theirs))
    command(
        "validate",
        "--name",
        "x",
        *files(tmp_path, sheet[100:], X[100:]),
        "--models",
        lab.folder / how,
        "--out",
        study,
    )
    scored = record(study / "validation/x", "score")

    assert (scored["n_samples"], scored["n_train"]) == (n_scored, n_train)
    assert ("seen_in_training" in codes(scored)) == (how == "labelled")


def test_labels_outside_the_reference_change_nothing(labs, tmp_path):
    lab = labs("two_classes")
    sheet = lab.sheet.copy()
    sheet.loc[sheet.index[OTHERS], "relapse"] = sheet["relapse"][OTHERS].map({"yes": "no", "no": "yes"})
    given = files(tmp_path, sheet, lab.theirs[REFERENCE])
    command("adapt", "--models", lab.study, *given, "--out", tmp_path / "lab")

    assert snapshot(tmp_path / "lab/models") == snapshot(lab.folder / "labelled/models")
    assert "kqz" not in (tmp_path / "lab/report.html").read_text()


@every_kind
def test_nothing_shared_names_a_reference_sample_or_is_as_long_as_the_reference(labs, kind):
    out = labs(kind).folder / "labelled"
    shared = (
        snapshot(out / "models") | snapshot(out / "report_files") | {"": (out / "report.html").read_bytes()}
    )
    with np.load(out / "models/enet/arrays.npz") as arrays:
        assert not [name for name in arrays if {60, 100, 160} & set(arrays[name].shape)]
    assert not [
        name for name, content in shared.items() if b"kqz" in content or str(out.parent).encode() in content
    ]


def test_python_and_the_command_agree_and_the_original_is_left_as_it_was(labs):
    lab = labs("two_classes")
    before, X = answers(lab.model, lab.X), lab.theirs[OTHERS]
    model = lab.model.adapt(lab.theirs[REFERENCE][::-1], lab.sheet["relapse"][REFERENCE])

    np.testing.assert_allclose(
        answers(model, X), answers(cs.load_model(lab.folder / "labelled"), X), atol=1e-6
    )
    np.testing.assert_array_equal(answers(lab.model, lab.X), before)


def test_labels_calibrate_to_a_rarer_class_and_the_cutoff_still_calls_it(labs):
    lab = labs("two_classes")
    y = (lab.sheet["relapse"] == "yes")[100:]
    kept = y.index[~y | (y.cumsum() % 4 == 0)]
    model = lab.model.adapt(lab.theirs.loc[kept[:100]], y[kept[:100]])
    assert abs(answers(model, lab.theirs.loc[kept[:100]]).mean() - y[kept[:100]].mean()) < 0.01
    X, y = lab.theirs.loc[kept[100:]], y[kept[100:]]

    assert model.cutoff < 0.5 and accuracy(model, X, y) > 0.85


def test_too_few_events_leave_the_slope_alone(labs):
    lab = labs("two_classes")
    y = (lab.sheet["relapse"] == "yes")[REFERENCE]
    few = y.index[~y | (y.cumsum() <= 3)]

    assert lab.model.adapt(lab.theirs.loc[few], y[few]).adaptation.slope == 1
    assert lab.model.adapt(lab.theirs[REFERENCE], y).adaptation.slope != 1


def test_labels_follow_a_lab_whose_patients_die_sooner(labs):
    lab = labs("survival")
    y = pd.DataFrame({"event": lab.sheet["dead"] == 2, "time": lab.sheet["months"]})[100:]
    y["time"] = np.where(y["event"], y["time"] / 3, np.inf)
    y = y.assign(time=y["time"].clip(upper=500))
    risks = answers(lab.model.adapt(lab.theirs[100:], y), lab.theirs[100:])
    observed = (y["time"] <= lab.model.kind.at).mean()

    assert abs(risks.mean() - observed) < 0.03 < abs(answers(lab.model, lab.X[100:]).mean() - observed)


def test_labels_follow_a_lab_with_higher_outcomes_and_its_intervals_cover(labs):
    lab = labs("continuous")
    y = 1.3 * lab.sheet["dose"]
    low, high = lab.model.adapt(lab.theirs[REFERENCE], y[REFERENCE]).predict_interval(lab.theirs[OTHERS]).T

    assert 0.82 < np.mean((low <= y[OTHERS]) & (y[OTHERS] <= high)) < 0.97


@pytest.mark.slow
def test_the_stated_error_is_about_the_true_one_and_falls_with_the_reference(labs, monkeypatch):
    monkeypatch.setattr("cohortsplit.study.adapting.reference._N_RESAMPLES", _N_RESAMPLES)
    lab = labs("survival")
    wanted, found = answers(lab.model.adapt(lab.theirs[100:]), lab.theirs[:100]), {}
    for size in (12, 50):
        models = [lab.model.adapt(lab.theirs[100 + size * k :][:size]) for k in range(6)]
        true = np.mean([np.abs(answers(model, lab.theirs[:100]) - wanted).mean() for model in models])
        found[size] = np.mean([model.adaptation.error for model in models])
        assert 0.5 < found[size] / true < 2
    assert found[50] < found[12]


@pytest.mark.slow
def test_another_class_mix_costs_under_half_of_what_it_costs_plain_alignment():
    _, aligned, adapted, _ = np.mean([simulated(10, 1.0, 0.0, 1.0, 30, seed) for seed in range(4)], axis=0)
    assert aligned > 0.04 and adapted < aligned / 2


@pytest.mark.parametrize(("effect", "warned"), [(0.4, True), (2.0, False)])
def test_it_says_so_only_where_it_cannot_tell_mix_from_shift(effect, warned):
    sheet, X = small_cohort(140, 80, effect=effect)
    model = trained(X[:100], sheet["relapse"][:100] == "yes")
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.adapt(in_another_lab(X[100:]))
    assert any("cannot be told from the lab's shift" in str(one.message) for one in caught) == warned


def test_a_lab_with_unlogged_values_states_its_logarithm(labs, tmp_path):
    lab = labs("two_classes")
    (2 ** lab.theirs[REFERENCE]).to_csv(tmp_path / "raw.csv")
    asked = ["adapt", "--models", lab.study, "--expression", tmp_path / "raw.csv", "--out", tmp_path / "lab"]
    assert "[reference_scale]" in refusal(*asked)
    command(*asked, "--transform", "log2")
    raw, logged = cs.load_model(tmp_path / "lab"), cs.load_model(lab.folder / "unlabelled")

    np.testing.assert_allclose(
        raw.predict_proba(2 ** lab.theirs[OTHERS]), logged.predict_proba(lab.theirs[OTHERS]), atol=1e-6
    )


def test_gaps_are_filled_in_the_labs_units_and_the_panel_alone_is_enough(labs):
    lab = labs("two_classes")
    theirs, gene = lab.theirs[lab.model.genes] + 10, lab.model.genes[0]
    model, X = lab.model.adapt(theirs[REFERENCE], impute=True), theirs[OTHERS]

    np.testing.assert_allclose(
        answers(model, X.assign(**{gene: np.nan})),
        answers(model, X.assign(**{gene: theirs[gene][REFERENCE].median()})),
    )
    assert accuracy(model, X, lab.sheet["relapse"][OTHERS] == "yes") > 0.85


def test_a_model_that_was_sent_alone_is_adapted_and_its_folder_predicts_by_the_adapted_one(labs, tmp_path):
    lab = labs("survival")
    sent = shutil.copytree(lab.study / "models", tmp_path / "sent")
    command("adapt", "--models", sent, *lab.reference, "--out", tmp_path / "lab")
    command("predict", *lab.others[2:], "--out", tmp_path / "lab")
    wanted = answers(cs.load_model(lab.folder / "labelled"), lab.theirs[OTHERS])

    np.testing.assert_allclose(predictions(tmp_path / "lab", "enet")["probability"], wanted)
    assert "training_unchecked" in codes(record(tmp_path / "lab", "predictions"))


@pytest.mark.extended
@pytest.mark.parametrize("kind", quick_only(KINDS, 0))
def test_every_model_is_adapted_and_gives_one_result_in_any_batch(kind, tmp_path):
    sheet, X = KINDS[kind][0]()
    sets = ("\t".join([f"set{k}", "", *X.columns[k::4][:8]]) for k in range(4))
    (tmp_path / "sets.gmt").write_text("\n".join(sets))
    names = list(FAMILIES[kind].models)
    chosen = [
        "--classifier",
        ",".join(names),
        *["--gene-sets", tmp_path / "sets.gmt"] * ("pathifier" in names),
    ]
    ours, theirs = files(tmp_path, sheet[:50], 2 ** X[:50]), 2 ** in_another_lab(X)
    command(
        "train", *ours, *KINDS[kind][1], "--transform", "log2", *chosen, *FOLDS, "--out", tmp_path / "study"
    )
    reference = files(tmp_path / "reference", sheet[REFERENCE], theirs[REFERENCE])
    command("adapt", "--models", tmp_path / "study", *reference, "--out", tmp_path / "lab")
    for name in names:
        model = cs.load_model(tmp_path / "lab/models" / name)
        together = answers(model, theirs[OTHERS])
        np.testing.assert_allclose(answers(model, theirs[OTHERS][5:6])[0], together[5], rtol=0, atol=1e-9)
        first = answers(cs.load_model(tmp_path / "study/models" / name), 2 ** X[OTHERS])
        assert np.corrcoef(first.ravel(), together.ravel())[0, 1] > 0.8, name
        assert not model.mismatch(theirs[OTHERS], None).shifted, name


def test_a_model_with_batch_offsets_is_adapted_without_them(labs, tmp_path):
    lab = labs("two_classes")
    sheet = lab.sheet[:100].assign(plate=["a", "b"] * 50)
    ours = files(tmp_path, sheet, lab.X[:100].add(2.0 * (sheet["plate"] == "a"), axis=0))
    command(
        "train",
        *ours,
        *RELAPSE,
        "--batch",
        "plate",
        "--classifier",
        "ccp",
        *FOLDS,
        "--out",
        tmp_path / "study",
    )
    command("adapt", "--models", tmp_path / "study", *lab.reference[2:], "--out", tmp_path / "lab")
    command("predict", "--models", tmp_path / "lab/models", *lab.others[2:], "--out", tmp_path / "new")
    rows = predictions(tmp_path / "new", "ccp")

    assert "withheld" not in rows and (rows["predicted"] == lab.sheet["relapse"][OTHERS]).mean() > 0.85


@pytest.mark.parametrize(
    "option", quick_only([["--transform", "rank"], ["--housekeeping", "g0070,g0071"], ["--median-center"]], 0)
)
def test_a_model_that_normalises_each_sample_is_adapted_too(labs, option, tmp_path):
    lab = labs("two_classes")
    command("train", *lab.ours, *RELAPSE, *option, "--classifier", "ccp", *FOLDS, "--out", tmp_path)
    model, X = cs.load_model(tmp_path).adapt(lab.theirs[REFERENCE]), lab.theirs[OTHERS]

    assert accuracy(model, X, lab.sheet["relapse"][OTHERS] == "yes") > 0.75
    assert answers(model, X[:1])[0] == pytest.approx(answers(model, X)[0], abs=1e-9)


def test_learning_a_labs_mean_outcome_earns_no_r2(tmp_path):
    sheet, X = dose_cohort(240, 60, effect=0)
    sheet.loc[sheet.index[100:], "dose"] += 1.8 * sheet["dose"].std()
    ours, reference, others = (
        files(tmp_path / str(rows.start), sheet[rows], X[rows]) for rows in (slice(0, 100), REFERENCE, OTHERS)
    )
    study, lab = tmp_path / "study", tmp_path / "lab"
    command("train", *ours, *DOSES, "--classifier", "enet", *FOLDS, "--out", study)
    command("adapt", "--models", study / "models", *reference, "--accept", "outcome_unit", "--out", lab)
    command("validate", "--name", "b", "--models", lab / "models", *others, "--out", study)

    assert record(study, "validation/b/score")["classifiers"]["enet"]["r2"]["estimate"] < 0.1


def test_a_reference_with_reversed_outcomes_is_pointed_out(labs, tmp_path):
    lab = labs("two_classes")
    swapped = lab.sheet[REFERENCE].replace({"relapse": {"yes": "no", "no": "yes"}})
    reference = files(tmp_path, swapped, lab.theirs[REFERENCE])
    command("adapt", "--models", lab.study / "models", *reference, "--out", tmp_path / "lab")

    assert "reference_not_ranked" in codes(record(tmp_path / "lab", "adapt"))
    assert "reference_not_ranked" not in codes(record(lab.folder / "labelled", "adapt"))


def test_private_files_are_not_written_among_the_shared_models(labs):
    lab = labs("two_classes")
    models = lab.study / "models"

    assert "made to be shared" in refusal("adapt", "--models", models, *lab.reference, "--out", models / "b")
