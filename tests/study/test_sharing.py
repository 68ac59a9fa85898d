"""What is made to be shared holds nothing about one patient, and the study still knows its own."""

import json
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cohortsplit as cs
from cohortsplit.models.catalogue import FAMILIES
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
    side,
    small_cohort,
    snapshot,
    subtype_cohort,
    survival_cohort,
    table,
)
from tests.study.test_formats import HERE
from tests.support import quick_only

# No other axis has these lengths.
N_TRAIN, N_SAMPLES, N_GENES = 67, 89, 60
FOLDS = ["--cv-folds", 2, "--cv-repeats", 1]
KINDS = {
    "two_classes": (lambda: small_cohort(N_SAMPLES, N_GENES), ["--outcome", "relapse", "--positive", "yes"]),
    "several_classes": (lambda: subtype_cohort((35, 30, 24), N_GENES), SUBTYPES),
    "survival": (lambda: survival_cohort(N_SAMPLES, N_GENES), DEATHS),
    "continuous": (lambda: dose_cohort(N_SAMPLES, N_GENES), DOSES),
}
TRANSFORMS = {
    "none": ["--transform", "none"],
    "log2": ["--transform", "log2", "--floor", 1, "--median-center", "--impute"],
    "logcpm": ["--transform", "logcpm"],
}
# Every model of every kind is searched under one transform, and a model of each kind under the others.
WITH_EVERY_MODEL = {
    "two_classes": "none",
    "several_classes": "log2",
    "survival": "none",
    "continuous": "none",
}
every_study = pytest.mark.parametrize(
    ("kind", "transform"),
    [
        pytest.param(kind, name, marks=[pytest.mark.extended] * (name != WITH_EVERY_MODEL[kind]))
        for kind in KINDS
        for name in TRANSFORMS
    ],
)
OWN = """from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tests.support import quick_only

def make():
    return make_pipeline(LogisticRegression(max_iter=1000))
"""


def finished(folder, kind, transform):
    (sheet, X), rng = KINDS[kind][0](), np.random.default_rng(5)
    X += rng.uniform(-1e-3, 1e-3, X.shape)  # Long numbers do not turn up by chance.
    sheet["patient"] = [f"pt{7919 * (i + 20)}zz" for i in range(N_SAMPLES)]
    for column in {"months", "dose"} & set(sheet):
        sheet[column] += rng.uniform(1e-3, 9e-3, N_SAMPLES)
    if transform != "none":
        X = (1000 * 2**X).round()
    options = [*KINDS[kind][1], *TRANSFORMS[transform], "--group", "patient", "--clinical", "er,age", *FOLDS]
    names = list(FAMILIES[kind].models) if WITH_EVERY_MODEL[kind] == transform else ["enet"]
    if "pathifier" in names:
        sets = ("\t".join([f"set{k}", "", *X.columns[k::4][:8]]) for k in range(4))
        (folder / "sets.gmt").write_text("\n".join(sets))
        (folder / "mine.py").write_text(OWN)
        options += ["--gene-sets", folder / "sets.gmt", "--estimator", f"mine={folder / 'mine.py'}:make"]
    out, chosen = folder / "study", ["--classifier", ",".join(names), "--primary", "enet"]
    command("run", *files(folder, sheet, X), *options, *chosen, "--train", N_TRAIN, "--out", out)
    command("train", "--all-samples", "--out", out)
    return SimpleNamespace(out=out, sheet=sheet, X=X, names=names, inputs=files(folder, sheet, X))


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    made = {}

    def study(kind, transform=None):
        if (key := (kind, transform or WITH_EVERY_MODEL[kind])) not in made:
            made[key] = finished(tmp_path_factory.mktemp("shared"), *key)
        return made[key]

    return study


def nested(value):
    yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from nested(item)


def contents(folder, *starts):
    """Each file's text, its numbers, and the lengths of its arrays and lists."""
    for name, content in snapshot(folder).items():
        if not name.startswith(starts):
            continue
        if name.endswith(".npz"):
            with np.load(folder / name) as arrays:
                for key, array in arrays.items():
                    text = key + array.tobytes().decode("latin-1")
                    yield f"{name}: {key}", text, array.astype(float).ravel(), set(array.shape)
        else:
            text = content.decode()
            lists = nested(json.loads(text)) if name.endswith(".json") else ()
            numbers = np.array(re.findall(r"(?<![\w.])-?\d+\.\d+(?:e-?\d+)?", text), dtype=float)
            yield name, text, numbers, {len(one) for one in lists if isinstance(one, list | dict)}


def among(values, numbers):
    """Which values are among the numbers, to single precision."""
    numbers = np.sort(np.r_[-1e300, numbers[np.isfinite(numbers)], 1e300])
    after = np.searchsorted(numbers, values)
    return np.minimum(numbers[after] - values, values - numbers[after - 1]) <= 1e-7 * np.abs(values)


def leaks(folder, sheet, X, sizes, starts=("models/", "final-models/")):
    ids = [*sheet.index, *sheet.get("patient", ())]
    views = [X.to_numpy(), ((X - X.mean()) / X.std()).to_numpy()]
    for model in folder.glob("models/*/model.json"):
        views.append(cs.load_model(model.parent).steps.transform(X).to_numpy())
        break
    for name, text, numbers, lengths in contents(folder, *starts):
        if any(one in text for one in ids) or "fingerprints.salt" in text:
            yield f"{name} has an id, or a hash of one"
        if folder.parent.name in text:
            yield f"{name} has a path"
        if lengths & sizes:
            yield f"{name} has an entry for each sample"
        # A median, or a threshold midway between two values, may be someone's: but not many of one person's.
        if any(among(view, numbers).sum(axis=1).max() > 6 for view in views):
            yield f"{name} has one patient's values"
        if "months" in sheet and "models/" in name and among(sheet["months"].to_numpy(), numbers).any():
            yield f"{name} has one patient's time"
        if "dose" in sheet and among(sheet["dose"].to_numpy(), numbers).any():
            yield f"{name} has one patient's outcome"


@every_study
def test_the_models_hold_nothing_of_one_patient(studies, kind, transform):
    study = studies(kind, transform)
    assert {path.name for path in (study.out / "models").iterdir()} >= {*study.names, "combined"}
    assert list(leaks(study.out, study.sheet, study.X, {N_TRAIN, N_SAMPLES})) == []


@every_study
def test_the_report_holds_nothing_of_one_patient(studies, kind, transform):
    study = studies(kind, transform)
    assert list(leaks(study.out, study.sheet, study.X, set(), ("report",))) == []


def test_the_report_holds_no_one_patients_prediction_or_residual(studies):
    study = studies("continuous")
    predicted = predictions(study.out, "enet")["predicted"]
    own = np.r_[predicted, study.sheet["dose"][predicted.index] - predicted]
    assert not any(among(own, numbers).any() for _, _, numbers, _ in contents(study.out, "report"))
    assert "one patient's outcome" in "".join(
        leaks(study.out.parent, study.sheet, study.X, set(), ("samples",))
    )


def test_the_search_finds_what_is_private(studies):
    found = "\n".join(
        leak
        for study in map(studies, ("two_classes", "survival"))
        for leak in leaks(study.out, study.sheet, study.X, {N_TRAIN}, ("private/", "train.json"))
    )
    for fault in ("an id", "a path", "an entry for each sample", "one patient's time"):
        assert fault in found


@pytest.mark.parametrize("kind", KINDS)
def test_sent_alone_the_models_predict_the_same_and_say_what_is_unchecked(studies, kind, tmp_path):
    study = studies(kind)
    sent = shutil.copytree(study.out / "models", tmp_path / "mail" / "models")
    sheet, matrix = study.inputs[1::2]
    for models, out in ((sent, tmp_path / "alone"), (study.out / "models", tmp_path / "home")):
        command(
            "predict", "--models", models, "--expression", matrix, "--clinical-sheet", sheet, "--out", out
        )

    alone, home = (table(tmp_path / name / "predictions.csv") for name in ("alone", "home"))
    assert set(home["sample_id"][home["seen_in_training"] != ""]) == set(side(study.out, "train"))
    assert set(alone["classifier"]) == {*study.names, "combined"} - {"gp", "pathifier"}
    for name in set(alone["classifier"]):
        expected = predictions(tmp_path / "home", name).drop(columns="seen_in_training")
        pd.testing.assert_frame_equal(predictions(tmp_path / "alone", name), expected, rtol=0, atol=1e-12)
    assert "training_unchecked" in codes(record(tmp_path / "alone", "predictions"))
    assert "training_unchecked" not in codes(record(tmp_path / "home", "predictions"))


@pytest.mark.parametrize("name", ["gp", "pathifier"])
def test_a_model_that_is_made_of_its_samples_says_what_it_lacks(studies, name, tmp_path):
    study = studies("two_classes")
    sent = shutil.copytree(study.out / "models" / name, tmp_path / "mail" / "models" / name)
    assert "private/" in refusal("predict", "--models", sent, *study.inputs[2:], "--out", tmp_path / "new")
    with pytest.raises(cs.InputError, match="private/"):
        cs.load_model(sent).predict(study.X)

    shutil.copytree(study.out / "private", tmp_path / "mail" / "private")
    expected = cs.load_model(study.out / "models" / name).predict_proba(study.X)
    np.testing.assert_array_equal(cs.load_model(sent).predict_proba(study.X), expected)


def test_the_private_part_of_a_later_training_is_not_taken_for_a_models_own(study, tmp_path):
    earlier = shutil.copytree(study / "models", tmp_path / "earlier")
    small_cohort()[1].iloc[::-1].to_csv(tmp_path / "new.csv")
    new = ["--expression", tmp_path / "new.csv", "--force", "--out", study]
    command("predict", "--models", earlier, *new)
    assert set(record(study, "predictions")["training_check"]["seen"]) == set(side(study, "train"))

    command("split", "--seed", 8, "--train", len(side(study, "train")), "--force", "--out", study)
    command("train", "--force", "--out", study)
    shutil.copytree(earlier, study / "models", dirs_exist_ok=True)
    command("predict", "--models", study / "models", *new)
    assert record(study, "predictions")["training_check"]["seen"] == {}
    assert "training_unchecked" in codes(record(study, "predictions"))


def test_sent_alone_a_survival_model_gives_nearly_the_same_risks_by_another_horizon(studies, tmp_path):
    study = studies("survival")
    sent = shutil.copytree(study.out / "models" / "enet", tmp_path / "mail" / "enet")
    alone, home = (cs.load_model(path).predictor.estimator for path in (sent, study.out / "models" / "enet"))
    times = np.linspace(5, 100, 20)

    # Late on, one death is a step of about 0.1 in the exact curve, and a line passes through its middle.
    gaps = (alone.predict_survival(study.X, times) - home.predict_survival(study.X, times)).mean(axis=0)
    assert 0 < np.abs(gaps).max() < 0.1


def test_the_formula_is_worked_on_the_training_mean(studies):
    study = studies("two_classes")
    shown = pd.read_csv(study.out / "report_files" / "signature.csv", index_col="Term")["Training mean"][:-1]
    mean = study.X.mean()

    np.testing.assert_allclose(shown.astype(float), mean[shown.index], rtol=1e-4)
    expected = cs.load_model(study.out / "final-models" / "enet").predict_proba(mean)[0, 1]
    assert record(study.out, "final-models")["formula"]["probability"] == pytest.approx([expected])


@pytest.fixture(params=quick_only(["two_classes", "several_classes", "survival"], 2))
def old(request, tmp_path):
    out = shutil.copytree(HERE / "format_2" / request.param, tmp_path / "old")
    sheet, X = (
        pd.read_csv(out / "inputs" / f"{name}.csv", index_col=0) for name in ("samples", "expression")
    )
    return SimpleNamespace(out=out, sheet=sheet, X=X)


def test_an_old_studys_report_is_redrawn_without_its_patient(old):
    formula, page = record(old.out, "train")["formula"], cs.Study(old.out).report().read_text("utf-8")
    ((_, text, numbers, _),) = contents(old.out, "report_files/signature.csv")

    assert formula["sample"] not in page + text
    assert not among(np.array(formula["values"]), numbers).any()


def test_an_old_studys_formula_is_worked_on_the_training_mean(old):
    cs.Study(old.out).report()
    shown = pd.read_csv(old.out / "report_files" / "signature.csv", index_col="Term")["Training mean"][:-1]
    np.testing.assert_allclose(shown, old.X.loc[side(old.out, "train"), shown.index].mean(), rtol=1e-4)


def test_an_old_model_is_made_safe_by_training_it_again(old, tmp_path):
    safe, sizes = tmp_path / "safe", {len(side(old.out, "train")), len(old.X)} - {old.X.shape[1]}
    sheet = old.sheet.drop(columns="months", errors="ignore")  # Its times are short, and some are round.
    assert list(leaks(old.out, sheet, old.X, sizes))

    command("train", "--config", old.out / "study.toml", "--split", old.out / "split.csv", "--out", safe)
    command("train", "--all-samples", "--force", "--out", old.out)

    # Values of two decimals are often midway between two others.
    assert [leak for leak in leaks(safe, sheet, old.X, sizes) if "split_values_" not in leak] == []
    assert list(leaks(old.out, sheet, old.X, sizes, ("final-models/",))) == []
    for name in record(old.out, "train")["classifiers"]:
        now, then = (
            cs.load_model(folder / "models" / name).predict_proba(old.X) for folder in (safe, old.out)
        )
        np.testing.assert_allclose(now, then, rtol=0, atol=1e-5)  # The elastic net is solved to a tolerance.
