import pytest


@pytest.fixture(autouse=True, scope="module")
def _without_figures(without_figures):
    pass
