"""A study that 862fa51 finished on copies of patients. Never regenerate it."""

import re
import shutil
from pathlib import Path

import pytest

import cohortsplit as cs
from tests.claims.reading import Report
from tests.studies import command, results, snapshot

STORED = Path(__file__).parents[1] / "study"


@pytest.mark.parametrize("has_inputs", [True, False])
def test_its_results_stand_beside_the_danger_and_its_report_names_nobody(tmp_path, has_inputs):
    study = shutil.copytree(STORED / "format_2_with_dangers", tmp_path / "study")
    before = results(study)
    if has_inputs:
        assert "Danger: By 'patient_id'" in command("run", "--out", study).err
    else:
        shutil.rmtree(study / "inputs")
        cs.Study(study).report()

    assert results(study) == before
    assert "made without allowing for this" in (summary := Report(study).section("summary"))
    assert "repeated_patients" in summary
    shared = b"".join(content for name, content in snapshot(study).items() if name.startswith("report"))
    assert not re.findall(rb"kqz\d+wv|pt\d+zx|/data/|trial/", shared)


def test_an_old_study_without_a_danger_has_none_stated(tmp_path):
    command("run", "--out", study := shutil.copytree(STORED / "format_2/two_classes", tmp_path / "study"))

    assert Report(study).classed("alarm") == ""
