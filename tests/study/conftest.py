import shutil

import pytest

from tests.studies import RUN, command, small_cohort, write_inputs


@pytest.fixture(autouse=True, scope="module")
def _reports_without_figures(without_figures):
    pass


@pytest.fixture(scope="module")
def _finished(tmp_path_factory, without_figures):
    """Made once for all the modules."""
    folder = tmp_path_factory.getbasetemp() / "finished" / "study"
    if not (folder / "final-models.json").exists():
        command("run", *write_inputs(folder / "inputs", *small_cohort()), *RUN, "--out", folder)
    return folder


@pytest.fixture
def study(_finished, tmp_path):
    """A finished study of the test's own. Its inputs lie inside it, so they come along."""
    return shutil.copytree(_finished, tmp_path / "study")


@pytest.fixture
def inputs(tmp_path):
    """Options that name the files of the same cohort."""
    return write_inputs(tmp_path / "data", *small_cohort())
