"""Where there is nothing to find, the tests seldom find it. benchmarks/comparisons.py has more designs."""

import pytest

from benchmarks.comparisons import KINDS, interaction_rejections, paired_rejections

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("kind", KINDS)]


def test_two_equally_good_signatures_seldom_differ(kind):
    assert paired_rejections(kind, "200 patients") <= 0.07


def test_a_prognostic_score_is_seldom_called_predictive(kind):
    assert interaction_rejections(kind, "200 patients", 0.0, 500) <= 0.07
    assert interaction_rejections(kind, "200 patients", -0.7, 100) > 0.25
