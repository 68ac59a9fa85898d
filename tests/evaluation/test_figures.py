from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from matplotlib.text import Text
from scipy.special import expit

from cohortsplit import nested_cv, score_predictions
from cohortsplit.evaluation.permutation import permutation_test
from cohortsplit.evaluation.recipe import Recipe
from cohortsplit.outcomes.binary.figures import plot_roc
from cohortsplit.outcomes.binary.kind import TwoClasses
from cohortsplit.plots.performance import plot_selection_frequency
from cohortsplit.report.figures import plot_cv_and_test
from tests.support import simulate

SCORE = score_predictions([1, 1, 1, 0, 0], [0.9, 0.8, 0.3, 0.4, 0.1])


def drawn_text(figure):
    figure.savefig(BytesIO(), format="png", dpi=20)
    return {text.get_text().replace(r"\$", "$").strip() for text in figure.findobj(Text)}


def test_the_roc_curve_encloses_the_auc_and_marks_the_classifiers_own_cut():
    _, curve, cut = SCORE.plot().axes[0].lines

    assert np.trapezoid(curve.get_ydata(), curve.get_xdata()) == pytest.approx(SCORE.auc.estimate)
    assert cut.get_xydata().tolist() == [[0, 2 / 3]]


def test_a_figure_shows_in_a_notebook_that_has_not_used_pyplot():
    assert SCORE.plot()._repr_png_().startswith(b"\x89PNG")


def test_users_names_stay_text_and_undefined_figures_can_be_drawn():
    scores = {"_team": SCORE, "$m^$": score_predictions([1, 1], [0.2, 0.3])}

    assert {"_team: AUC 0.83", "$m^$: no AUC"} <= drawn_text(
        plot_roc(scores, {name: one.roc for name, one in scores.items()}, primary="_team")
    )
    assert set(scores) <= drawn_text(plot_cv_and_test({"_team": SCORE}, scores, TwoClasses().leading))
    assert set(scores) <= drawn_text(plot_selection_frequency(dict.fromkeys(scores, 0.5)))


def test_results_draw_their_own_numbers():
    X, y = simulate(20, 20)
    cv, permuted = (
        nested_cv(X, y, classifier="ccp"),
        permutation_test(Recipe().work(X, y, "ccp"), n_permutations=2),
    )
    bars = cv.plot_selection(2).axes[0].patches

    assert list(cv.plot().axes[0].lines[0].get_xdata()) == cv.to_frame()["estimate"].tolist()
    assert [bar.get_width() for bar in bars] == list(cv.selection_frequency.values())[:2]
    assert permuted.plot().axes[0].lines[0].get_xdata()[0] == permuted.observed
    score = score_predictions(y, expit(X["g0000"]))
    smooth, binned = (
        one.plot_calibration().axes[0].lines[1] for one in (score, replace(score, calibration_curve=None))
    )
    assert list(smooth.get_ydata()) == list(score.calibration_curve.observed)
    assert list(binned.get_ydata()) == list(score.calibration.observed)
