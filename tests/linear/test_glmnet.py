"""The solver against glmnet, run to a tight tolerance by tests/reference/glmnet.R and glmnet_gaussian.R."""

import numpy as np
import pytest
from scipy.special import expit, log_softmax, logsumexp, softmax

from cohortsplit.models.linear import Binomial, Cox, Gaussian, Multinomial, elastic_net
from tests.support import reference

REFERENCE, GAUSSIAN = reference("glmnet"), reference("glmnet_gaussian")
CASES = REFERENCE["cases"] + GAUSSIAN["cases"]


def name(case):
    return "{data}-{outcome}-{alpha}".format(**case) + "-weighted" * case["weighted"]


class Problem:
    def __init__(self, case):
        self.case, self.outcome = case, case["outcome"]
        self.data = {key: np.array(values) for key, values in REFERENCE["data"][case["data"]].items()}
        self.X = self.data["x"]
        self.weights = self.data["weights"] if case["weighted"] else np.ones(len(self.X))
        self.data["gaussian"], self.unit = np.array(GAUSSIAN["outcomes"][case["data"]]), 1.0
        if self.outcome == "gaussian":
            self.unit = np.sqrt(np.cov(self.data["gaussian"], aweights=self.weights, ddof=0))

    def fit(self, **options):
        if self.outcome == "cox":
            likelihood = Cox(self.data["time"], self.data["event"], self.weights)
        else:
            kind = {"multinomial": Multinomial, "gaussian": Gaussian}.get(self.outcome, Binomial)
            likelihood = kind(self.data[self.outcome], self.weights)
        fixed = {"l1_ratio": self.case["alpha"], "unpenalized": self.case["unpenalized"]}
        return elastic_net(self.X, likelihood, **fixed, **options)

    def losses(self, eta):
        if self.outcome == "gaussian":
            return (self.data["gaussian"] - eta[:, 0]) ** 2 / 2
        if self.outcome == "cox":
            at_risk = self.data["time"] >= self.data["time"][:, None]
            shares = at_risk * self.weights / self.weights.mean()
            return self.data["event"] * (logsumexp(eta.T, b=shares, axis=1) - eta[:, 0])
        full = eta if self.outcome == "multinomial" else np.column_stack([0 * eta, eta])
        return -log_softmax(full, axis=1)[np.arange(len(eta)), self.data[self.outcome]]

    def objective(self, coef, intercept, penalty):
        centred = self.X - np.average(self.X, 0, self.weights)
        b = coef * np.sqrt(np.average(centred**2, 0, self.weights))[:, None]
        b = np.delete(b, self.case["unpenalized"], axis=0)
        size = self.case["alpha"] * np.abs(b).sum() + (1 - self.case["alpha"]) * (b**2).sum() / (
            2 * self.unit
        )
        loss = np.average(self.losses(self.X @ coef + intercept), weights=self.weights)
        return loss + penalty * size * len(coef) / len(b)

    def probabilities(self, coef, intercept):
        """For Cox, that of failing before the average sample. For a number, its prediction in sds."""
        eta = self.X @ coef + intercept
        if self.outcome == "gaussian":
            return eta / self.unit
        if self.outcome == "multinomial":
            return softmax(eta, axis=1)
        return expit(eta - eta.mean() if self.outcome == "cox" else eta)


@pytest.mark.parametrize("case", CASES, ids=name)
def test_fits_match_glmnet(case):
    problem = Problem(case)
    for penalty, terms in zip(case["lambda"], np.array(case["terms"]), strict=True):
        net = problem.fit(penalty=penalty)
        ours, theirs = (net.coef, net.intercept), (terms[1:], terms[0])

        assert net.converged
        assert problem.objective(*ours, penalty) == pytest.approx(problem.objective(*theirs, penalty), 1e-4)
        assert problem.probabilities(*ours) == pytest.approx(problem.probabilities(*theirs), abs=0.005)
        assert not net.coef[6].any()  # The constant gene.
    assert net.penalties[0] == pytest.approx(case["highest"], 1e-4)


@pytest.mark.parametrize("case", [case for case in CASES if "cv" in case], ids=name)
@pytest.mark.parametrize("rule", ["min", "1se"])
def test_cross_validation_matches_glmnet(case, rule):
    problem = Problem(case)
    fold = problem.data["fold"]
    folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(5)]

    net = problem.fit(folds=folds, rule=rule)

    path = np.geomspace(1, 0.01 if case["data"] == "wide" else 1e-4, 100) * case["highest"]
    taken = np.abs(np.log(path / net.penalties[:, None])).argmin(axis=1)
    assert net.penalties == pytest.approx(path[taken], 1e-4)
    assert net.penalty == pytest.approx(case["cv"][rule], 1e-4)
    assert net.deviance == pytest.approx(np.take(case["cv"]["deviance"], taken), 0.002)
    assert net.deviance_se == pytest.approx(np.take(case["cv"]["se"], taken), abs=0.002 * problem.unit**2)


@pytest.mark.parametrize("data", REFERENCE["data"].values())
def test_the_reference_times_have_ties_and_zeros(data):
    times = np.array(data["time"])[np.array(data["event"]) == 1]

    assert np.count_nonzero(times == 0) > 1
