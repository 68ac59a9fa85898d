import numpy as np
import pytest
from scipy.interpolate import make_smoothing_spline
from scipy.optimize import brentq

from cohortsplit.errors import InputError
from cohortsplit.models.pathways.spline import smoothing_spline
from tests.support import reference

R_FITS = [
    (name, series, fit)
    for name, series in reference("spline").items()
    for fit in series["fits"]
    if fit["mode"] == "df"
]


@pytest.mark.parametrize(("name", "series", "fit"), R_FITS)
def test_spline_matches_r_inside_and_beyond_the_data(name, series, fit):
    t = np.array(series["t"])

    spline = smoothing_spline(t, series["error"], weights=1 / t, df=fit["df_requested"])

    assert spline.df == pytest.approx(fit["df"], abs=2e-3)
    assert spline(t) == pytest.approx(fit["fitted"], abs=2e-4)
    assert spline(series["n"]) == pytest.approx(fit["at_n"], abs=2e-4)


def test_spline_matches_r_at_the_df_that_its_gcv_chose():
    series = reference("spline")["long"]
    (fit,), t = [fit for fit in series["fits"] if fit["mode"] == "gcv"], np.array(series["t"])

    spline = smoothing_spline(t, series["error"], weights=1 / t, df=fit["df"])

    assert spline([*t, series["n"]]) == pytest.approx([*fit["fitted"], fit["at_n"]], abs=5e-4)


def test_spline_matches_scipy_between_uneven_knots():
    rng = np.random.default_rng(0)
    x, y, weights = np.sort(rng.uniform(0, 9, 12)), rng.normal(size=12), rng.uniform(0.5, 2, 12)

    def scipy_fit(values, log_penalty):
        return make_smoothing_spline(x, values, w=weights, lam=np.exp(log_penalty))

    log_penalty = brentq(lambda at: sum(scipy_fit(e, at)(x) @ e for e in np.eye(12)) - 5, -9, 9)
    between = np.linspace(x[0], x[-1], 50)

    spline = smoothing_spline(x, y, weights=weights, df=5)

    assert spline(between) == pytest.approx(scipy_fit(y, log_penalty)(between), abs=1e-6)


def test_near_ties_give_the_fit_of_exact_ties():
    rng = np.random.default_rng(0)
    x, y = np.repeat(np.arange(10.0), 3), rng.normal(size=30)

    tied = smoothing_spline(x, y, df=5)
    nearly = smoothing_spline(x + rng.normal(scale=1e-12, size=30), y, df=5)

    assert nearly(x) == pytest.approx(tied(x), abs=1e-6)


def test_df_runs_from_a_line_to_an_interpolant():
    x, y = np.array([3.0, 1, 2, 7]), np.array([0.2, 0.9, 0.1, 0.4])

    assert smoothing_spline(x, y, df=2)(x) == pytest.approx(np.polyval(np.polyfit(x, y, 1), x), abs=1e-5)
    assert smoothing_spline(x, y, df=4)(x) == pytest.approx(y, abs=1e-5)


def test_more_df_than_points_is_refused():
    with pytest.raises(InputError) as error:
        smoothing_spline([1, 2, 2, 3], [1, 2, 3, 4], df=4)

    assert str(error.value) == (
        "A spline through 3 distinct points cannot have 4 degrees of freedom. "
        "Give at least 2, and no more than there are points."
    )
