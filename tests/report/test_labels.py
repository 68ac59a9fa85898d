"""``--label``, and the labels that statistical files carry."""

import shutil

import pandas as pd
import pytest

import cohortsplit as cs
from tests.claims.reading import Report
from tests.studies import command, refusal, small_cohort, snapshot


@pytest.fixture(scope="module")
def study(survival_study, tmp_path_factory):
    return shutil.copytree(survival_study, tmp_path_factory.mktemp("labels") / "study")


@pytest.mark.extended
def test_new_labels_redraw_the_report_and_change_no_result(study):
    before = snapshot(study)
    labels = ["months=Months since surgery", "dead.2=Died <b>", "AGE=Age in $x$"]
    command("run", *(word for label in labels for word in ("--label", label)), "--out", study)
    after, report = snapshot(study), Report(study)

    assert {name for name in after if after[name] != before[name] and "report" not in name} <= {
        "study.toml",
        ".written",
    }
    for name in ("kaplan-meier", "cross-validated-curves"):
        assert b"Months since surgery" in after[f"report_files/{name}.svg"]
    assert set(report.table("balance-counts")["Level"]) >= {"Died <b>", "1 (censored)"}
    assert "Age in $x$" in report.section("methods") and "<b>" not in report.markup


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ("dad=Death", "no column of the sheet"),
        ("dead.3=Lost", "Its levels are: '1', '2'"),
        ("dead", "has no '='"),
        ("age.old=Old", "It holds measurements"),
        ("er=dead", "could not tell them apart"),
    ],
)
def test_a_label_that_fits_nothing_is_refused(study, label, cause):
    assert cause in refusal("run", "--label", label, "--out", study)


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_a_files_own_labels_are_used_unless_overruled(tmp_path, suffix):
    sheet, path = small_cohort()[0].reset_index(), tmp_path / f"sheet.{suffix}"
    labels = {"relapse": "Relapse in 5 years", "age": "Age at diagnosis"}
    if suffix == "dta":
        sheet.to_stata(path, write_index=False, variable_labels=labels)
    else:
        pytest.importorskip("pyreadstat").write_sav(sheet, path, column_labels=labels)
    study = cs.Study(tmp_path / "study")
    study.split(samples=path, outcome="relapse", balance="age")
    assert "balanced on Relapse in 5 years and Age at diagnosis" in Report(study.folder).text

    study.report(label={"age": "Age"})
    assert list(pd.read_csv(study.folder / "report_files/balance-continuous.csv")["Variable"]) == ["Age"]
