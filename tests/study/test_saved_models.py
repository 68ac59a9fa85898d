"""Models that outlive their study."""

import json
import shutil

import numpy as np
import pytest

import cohortsplit as cs
from cohortsplit.evaluation.final_models import fit_model
from cohortsplit.evaluation.recipe import Recipe
from cohortsplit.models.catalogue import CLASSIFIERS
from tests.studies import command, refusal, side, small_cohort, table, write_inputs
from tests.support import quick_only

TRANSFORMS = {
    "median-center": (["--median-center"], cs.ExpressionTransformer(median_center=True)),
    "logcpm": (["--transform", "logcpm"], cs.ExpressionTransformer("logcpm", reference="pooled")),
}

DEFAULTS = [name for name, entry in CLASSIFIERS.items() if entry.by_default]


@pytest.fixture(scope="module", params=quick_only(TRANSFORMS, 1))
def all_seven(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("seven")
    sheet, X = small_cohort(60, 60, effect=1.5)
    if request.param == "logcpm":
        rng = np.random.default_rng(0)
        X[:] = rng.poisson(2**X * rng.uniform(0.5, 2, (len(X), 1)))
    sets = {f"set{k}": list(X.columns[k::4][:8]) for k in range(4)}
    (folder / "sets.gmt").write_text(
        "".join("\t".join([k, "na", *genes]) + "\n" for k, genes in sets.items())
    )
    flags, transformer = TRANSFORMS[request.param]
    options = ["--gene-sets", folder / "sets.gmt", "--train", "2/3", "--cv-folds", 2, "--cv-repeats", 1]
    command("run", *write_inputs(folder, sheet, X), *flags, *options, "--out", folder / "study")
    return folder / "study", sheet, X, {"transformer": transformer, "gene_sets": sets}


def probabilities(folder):
    rows = table(folder / "predictions.csv")
    return rows.set_index(["sample_id", "classifier"])["probability"].map(float)


def test_one_patient_with_reversed_genes_gets_the_batch_probability(all_seven, tmp_path):
    study, _, X, _ = all_seven
    patient = side(study, "test")[3]
    X.loc[[patient], X.columns[::-1]].to_csv(tmp_path / "new.csv")
    outcome = command(
        "predict", "--models", study / "models", "--expression", tmp_path / "new.csv", "--out", tmp_path
    )

    alone, batch = probabilities(tmp_path)[patient], probabilities(study)[patient]
    assert list(alone.index) == DEFAULTS
    np.testing.assert_allclose(alone, batch, rtol=0, atol=1e-6)
    assert "other_scale" not in outcome.err


@pytest.mark.parametrize("name", DEFAULTS)
def test_a_reloaded_model_equals_the_fitted_one(all_seven, name):
    study, sheet, X, options = all_seven
    train, test = side(study, "train"), side(study, "test")
    y = (sheet.loc[train, "relapse"] == "yes").astype(int)
    fitted = fit_model(Recipe(**options).work(X.loc[train].astype(float), y, name), name).model

    loaded = cs.load_model(study / "models" / name)
    np.testing.assert_allclose(
        loaded.predict_proba(X.loc[test]), fitted.predict_proba(X.loc[test]), atol=1e-12
    )


def test_models_are_json_and_plain_arrays(all_seven):
    files = [path for path in (all_seven[0] / "models").rglob("*") if path.is_file()]

    assert {path.suffix for path in files} == {".json", ".npz", ".csv"}
    for path in (path for path in files if path.suffix == ".npz"):
        with np.load(path, allow_pickle=False) as arrays:
            assert all(array.dtype.kind in "biufU" for array in arrays.values())


def test_a_transform_over_all_genes_needs_all_genes(all_seven):
    study, _, X, _ = all_seven
    with pytest.raises(cs.InputError) as error:
        cs.load_model(study / "models/ccp").predict(X.drop(columns="g0055"))

    assert str(error.value) == (
        "The data lack 1 of the 60 genes that the ccp model needs: g0055.\nGive a matrix that has them "
        "under the same names, or train with --genes-in. --missing-genes mean does without them."
    )


def test_otherwise_the_panel_is_enough_and_an_absent_gene_is_named(study):
    model, (_, X) = cs.load_model(study / "models/ccp"), small_cohort()

    assert len(model.genes) < X.shape[1]
    np.testing.assert_array_equal(model.predict_proba(X[model.genes]), model.predict_proba(X))
    with pytest.raises(cs.InputError, match=f"model needs: {model.genes[0]}\\."):
        model.predict(X.drop(columns=model.genes[0]))


@pytest.mark.parametrize("rescale", [lambda X: 2**X, lambda X: X - X.mean(), lambda X: X * np.log(2)])
def test_new_data_on_another_scale_are_refused(study, tmp_path, rescale):
    X = rescale(small_cohort()[1]).iloc[:5]
    X.to_csv(tmp_path / "new.csv")
    message = refusal(
        "predict", "--models", study / "models", "--expression", tmp_path / "new.csv", "--out", tmp_path
    )

    assert "[other_scale]" in message
    with pytest.warns(cs.CohortWarning, match="another scale"):
        cs.load_model(study / "models").predict(X)


def test_a_series_is_one_patient(study):
    model, (_, X) = cs.load_model(study), small_cohort()

    assert model.primary
    assert list(model.predict(X.iloc[4])) == [model.predict(X)[4]]


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("arrays.npz", lambda data: data[:-40]),
        ("arrays.npz", lambda data: b""),
        ("model.json", lambda data: data[:100]),
        ("model.json", lambda data: data.replace(b'"positive": "yes"', b'"positive": "no"')),
        ("model.json", lambda data: b"[]"),
    ],
)
def test_a_damaged_model_is_refused(study, name, damage):
    path = study / "models/nsc" / name
    path.write_bytes(damage(path.read_bytes()))

    with pytest.raises(cs.InputError, match="is damaged"):
        cs.load_model(path.parent)


def test_a_model_of_a_newer_format_is_refused(study, tmp_path):
    path = study / "models/nsc/model.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "format": 4}))
    options = ["--expression", study / "inputs/expression.csv", "--out", tmp_path / "new"]

    assert refusal("predict", "--models", study / "models", *options) == (
        f"{path} has format 4, from a newer cohortsplit. This one reads up to format 3.\n"
        "Upgrade cohortsplit to open it."
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda X: X.to_numpy(),
            "Genes are matched by name, and an array has none.\nGive a data frame of samples by genes.",
        ),
        (
            lambda X: X.iloc[:, [0, *range(X.shape[1])]],
            "The data hold g0000 more than once.\nKeep one column for each gene.",
        ),
        (
            lambda X: X.assign(g0000="low"),
            "Expression must be numbers (could not convert string to float: 'low').\nMend that value.",
        ),
    ],
)
def test_data_that_are_not_numbers_by_gene_are_refused(study, spoil, message):
    with pytest.raises(cs.InputError) as refused:
        cs.load_model(study / "models/ccp").predict(spoil(small_cohort()[1]))
    assert str(refused.value) == message


def test_a_model_knows_its_classes(study):
    model = cs.load_model(study / "models")
    assert (model.positive, model.negative) == ("yes", "no")


def test_a_folder_without_a_primary_model_names_the_choices(study, tmp_path):
    other = next(name for name in ("ccp", "nsc") if not cs.load_model(study / "models" / name).primary)
    for name in "ab":
        shutil.copytree(study / "models" / other, tmp_path / "two" / name)
    with pytest.raises(cs.InputError, match=f"not exactly one is primary.\nName the folder of one: {other}"):
        cs.load_model(tmp_path / "two")
