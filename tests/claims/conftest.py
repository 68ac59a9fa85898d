import shutil
from types import SimpleNamespace

import pytest

from tests.claims.reading import Report
from tests.studies import command, side, small_cohort, write_inputs


def _without_figures(patch):
    """Drawing takes most of a small command's time, and the report's own tests cover it."""
    patch.setattr("cohortsplit.report.page.svg_file", lambda picture: "<svg></svg>")


@pytest.fixture(autouse=True, scope="module")
def _reports_without_figures():
    with pytest.MonkeyPatch.context() as patch:
        _without_figures(patch)
        yield


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """A finished study, to be read only. Of its 40 genes, g0000 to g0009 carry the signal."""
    folder = tmp_path_factory.mktemp("claims") / "study"
    sheet, X = small_cohort(90, 40, effect=0.9)
    inputs = write_inputs(folder / "inputs", sheet, X)
    plan = ["--plan-classifier", "ccp", "--metric", "accuracy", "--n-splits", 40]
    training = ["--classifier", "ccp,nsc", "--cv-folds", 3, "--cv-repeats", 2, "--clinical", "er,age"]
    with pytest.MonkeyPatch.context() as patch:
        _without_figures(patch)
        printed = command(
            "run", *inputs, "--balance", "er,age", *plan, *training, "--seed", 7, "--out", folder
        )
    train, test = (sheet.loc[side(folder, name)] for name in ("train", "test"))
    return SimpleNamespace(
        folder=folder, sheet=sheet, X=X, train=train, test=test, out=printed.out, report=Report(folder)
    )


@pytest.fixture
def study(whole, tmp_path):
    """The test's own copy of that study."""
    return shutil.copytree(whole.folder, tmp_path / "study")
