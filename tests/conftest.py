import gc
import io
import os
from pathlib import Path

import pytest
from hypothesis import settings
from PIL import Image

from cohortsplit.report.files import svg_file
from cohortsplit.report.render.artwork import Artwork

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spare the garbage collector all that is loaded by now, as the command line does."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True, scope="session")
def _without_waiting_for_the_disk():
    """Only a power cut could tell, and the wait is a fifth of a small command's time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


@pytest.fixture(scope="module")
def without_figures():
    """Drawing takes most of a small command's time, and the report's own tests cover it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cohortsplit.report.page.svg_file", lambda picture: "<svg></svg>")
        Image.new("RGB", (1, 1)).save(dot := io.BytesIO(), "png")
        blank = Artwork(b"", b"", dot.getvalue(), "")
        patch.setattr("cohortsplit.report.render.manuscript.artwork", lambda picture: blank)
        yield


@pytest.fixture(scope="module")
def with_few_resamples():
    """`adapt` learns the lab again 30 times to state its error, which few tests read."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cohortsplit.study.adapting.reference._N_RESAMPLES", 3)
        yield


@pytest.fixture
def with_figures(monkeypatch):
    """Draw the report's figures in one test of a module that does without."""
    monkeypatch.setattr("cohortsplit.report.page.svg_file", svg_file)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public cohorts, which is not part of the repository."""
    folder = Path(os.environ.get("COHORTSPLIT_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "cohorts").is_dir():
        pytest.skip("the public cohorts are absent; set COHORTSPLIT_DATA to their folder")
    return folder.resolve()
