"""An option that names the patient column brings no patient's id into what is shared."""

import re

import pytest

from tests.studies import command, refusal, small_cohort, snapshot, write_inputs

SMALL = ["--classifier", "ccp", "--cv-folds", 2, "--cv-repeats", 1]


def inputs(folder, column, per_patient):
    sheet, X = small_cohort(60, 20)
    sheet[column] = [f"pt{i // per_patient}zz" for i in range(60)]
    return [*write_inputs(folder, sheet, X), "--out", folder / "study"]


def with_ids(folder):
    shared = {
        k: v for k, v in snapshot(folder).items() if k.startswith(("report", "models", "final-models/"))
    }
    return [name for name, content in shared.items() if re.search(rb"pt\d+zz", content)]


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ("patient", ["--balance", "patient", "--site", "patient", "--train", 40]),
        ("who", ["--group", "WHO", "--hold-out", "who=pt1zz,pt2zz,pt3zz,pt4zz"]),
    ],
)
def test_the_report_names_no_patient(tmp_path, column, options):
    command("run", *inputs(tmp_path, column, 5), *options, *SMALL)
    assert with_ids(tmp_path / "study") == []


@pytest.mark.parametrize(("per_level", "shown"), [(3, False), (12, True)])
def test_levels_are_shown_unless_they_are_few_samples_each(tmp_path, per_level, shown):
    command("split", *inputs(tmp_path, "ward", per_level), "--balance", "ward")
    assert bool(with_ids(tmp_path / "study")) == shown


def test_ids_are_refused_as_a_clinical_column(tmp_path):
    said = refusal("run", *inputs(tmp_path, "patient", 3), "--clinical", "patient", "--train", 39, *SMALL)
    assert "which holds the patients' ids" in said
    assert not (tmp_path / "study" / "split.csv").exists()
