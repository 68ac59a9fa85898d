"""What shows itself in a notebook gives its own figures, names no sample, and changes nothing."""

import html
import re
import shutil

import pytest

import cohortsplit as cs
from tests.report.test_export import FINISHED, STORED
from tests.studies import record, small_cohort, snapshot, table

pytestmark = pytest.mark.usefixtures("without_figures")


def shown(result):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", result._repr_html_())).split())


@pytest.mark.parametrize("name", [name for name in FINISHED if "format_2" not in name])
def test_a_study_and_its_model_show_themselves_without_a_look(name, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / "study")
    before, score = snapshot(folder), record(folder, "score")
    model = cs.load_model(folder / "models" / score["primary"])
    study, saved = shown(cs.Study(folder)), shown(model)
    headline = score["classifiers"][score["primary"]][model.kind.headline.key]

    assert "{estimate:.2f} (95% CI {low:.2f} to {high:.2f})".format_map(headline) in study
    assert f"fitted on {score['n_train']} samples" in saved
    assert not any(one in study + saved for one in table(folder / "split.csv")["sample_id"])
    assert snapshot(folder) == before


def test_a_study_that_is_not_begun_says_so(tmp_path):
    assert "holds no study" in shown(cs.Study(tmp_path / "new"))
    assert not (tmp_path / "new").exists()


def test_a_stage_shows_its_summary_with_users_text_as_text_and_is_still_its_dict(tmp_path):
    sheet, X = small_cohort(n_genes=20)
    sheet["relapse"] = sheet["relapse"].map({"yes": "<b>", "no": "$x$"})
    checked = cs.Study(tmp_path).check(samples=sheet, expression=X, outcome="relapse", positive="<b>")

    assert checked == record(tmp_path, "check")
    assert "<b>" in shown(checked)
    assert "<b>" not in checked._repr_html_()
    assert "mathjax_ignore" in checked._repr_html_()


def test_results_on_arrays_show_their_figures():
    sheet, X = small_cohort(n_genes=20)
    y = sheet["relapse"] == "yes"
    score = cs.score_predictions(y, X.iloc[:, 0].rank() / (len(X) + 1))
    plan = cs.plan_split(X, y, n_splits=10, rng=0, n_jobs=1)

    assert f"AUC {score.auc!r}" in shown(score)
    assert plan.advice in shown(plan)
