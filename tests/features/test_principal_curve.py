import numpy as np
import pytest

from cohortsplit.models.pathways.principal_curve import fit_principal_curve, project
from tests.support import reference

R_CURVES = reference("princurve")


@pytest.mark.parametrize("name", R_CURVES)
@pytest.mark.parametrize(("run", "max_iterations"), [("default", 10), ("one_iteration", 1)])
def test_curve_matches_princurve_in_either_direction(name, run, max_iterations):
    expected = R_CURVES[name][run]

    curve = fit_principal_curve(R_CURVES[name]["x"], max_iterations=max_iterations)

    directions = np.array([curve.positions, curve.positions.max() - curve.positions])
    assert np.abs(directions - expected["lambda"]).max(axis=1).min() < 2e-3
    assert curve.residual == pytest.approx(expected["dist"], rel=1e-3)
    assert curve.n_iterations == expected["iterations"]


@pytest.mark.parametrize("name", R_CURVES)
def test_new_points_project_as_in_princurve(name):
    case = R_CURVES[name]
    vertices = np.array(case["default"]["s"])[np.argsort(case["default"]["lambda"])]

    projections, _ = project(case["new_x"], vertices)

    assert projections == pytest.approx(np.array(case["new_projected_stretch0"]), abs=1e-9)


@pytest.mark.parametrize(("n_vertices", "width"), [(2, 1), (3, 2), (57, 3), (200, 9)])
def test_pruned_search_finds_the_nearest_point_of_a_tangled_line(n_vertices, width):
    rng = np.random.default_rng(0)
    vertices = rng.normal(size=(n_vertices, width)).cumsum(axis=0)
    points = vertices.mean(axis=0) + 5 * rng.normal(size=(100, width))
    steps, offsets = np.diff(vertices, axis=0), points[:, None] - vertices[:-1]
    fractions = np.clip((offsets * steps).sum(axis=2) / (steps**2).sum(axis=1), 0, 1)
    nearest = np.linalg.norm(offsets - fractions[..., None] * steps, axis=2).min(axis=1)

    projections, _ = project(points, np.repeat(vertices, 2, axis=0))

    assert np.linalg.norm(points - projections, axis=1) == pytest.approx(nearest, abs=1e-9)


def test_position_is_the_share_of_the_length():
    _, positions = project([[-1, 0], [1.5, -1], [4, 0.5], [3, 9]], [[0, 0], [3, 0], [3, 1]])

    assert positions.tolist() == [0, 0.375, 0.875, 1]


@pytest.mark.parametrize("n_distinct", [1, 2, 3, 5])
def test_few_distinct_points_give_a_finite_curve(n_distinct):
    points = np.repeat(np.random.default_rng(0).normal(size=(n_distinct, 3)), 4, axis=0)

    curve = fit_principal_curve(points)

    assert np.isfinite(curve.projections).all()
    assert curve.residual <= ((points - points.mean(axis=0)) ** 2).sum() + 1e-12
