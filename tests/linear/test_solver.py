"""What the solver promises beyond glmnet's numbers: optimality, honest folds, caps and clear failures."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from cohortsplit.errors import InputError
from cohortsplit.models.linear import Binomial, Cox, Multinomial, elastic_net, screening
from cohortsplit.resampling.folds import inner_folds

every_kind = pytest.mark.parametrize("kind", ["binomial", "multinomial", "cox"])


class Cohort:
    """Correlated genes, of which the first three carry the outcome."""

    def __init__(self, kind, n=80, n_genes=600, seed=0):
        rng = np.random.default_rng(seed)
        self.kind = kind
        self.X = rng.normal(size=(n, n_genes)) + rng.normal(size=(n, 2)) @ rng.normal(size=(2, n_genes))
        noisy = 2 * self.X[:, :3] + rng.gumbel(size=(n, 3))
        self.time = np.round(np.exp(-noisy[:, 0] / 4), 1)
        choices = {
            "binomial": noisy[:, 0] > 1,
            "multinomial": noisy.argmax(axis=1),
            "cox": rng.random(n) < 0.7,
        }
        self.y = choices[kind].astype(int)
        self.folds = inner_folds(self.y, None, 4, 0)

    def fit(self, rows=slice(None), weights=None, l1_ratio=0.5, **options):
        if self.kind == "cox":
            likelihood = Cox(self.time[rows], self.y[rows], weights)
        else:
            likelihood = (Binomial if self.kind == "binomial" else Multinomial)(self.y[rows], weights)
        return elastic_net(self.X[rows], likelihood, l1_ratio=l1_ratio, **options)

    def scores(self, net):
        return self.X @ net.coef + net.intercept

    def residuals(self, eta):
        if self.kind == "multinomial":
            return np.eye(3)[self.y] - softmax(eta, axis=1)
        if self.kind == "binomial":
            return self.y[:, None] - expit(eta)
        shares = softmax(np.where(self.time >= self.time[:, None], eta.T, -np.inf), axis=1)
        return (self.y - self.y @ shares)[:, None]


def n_genes(net):
    return np.count_nonzero(net.coef.any(axis=1))


@every_kind
@pytest.mark.parametrize(("l1_ratio", "penalty"), [(1, 0.01), (0.5, 0.1), (0.05, 0.2), (0, 0.5)])
def test_every_gene_meets_the_conditions_for_an_optimum(kind, l1_ratio, penalty):
    cohort = Cohort(kind)
    net = cohort.fit(l1_ratio=l1_ratio, penalty=penalty)

    sd = cohort.X.std(axis=0)[:, None]
    slopes = cohort.X.T @ cohort.residuals(cohort.scores(net)) / len(cohort.X) / sd
    slopes -= penalty * (1 - l1_ratio) * net.coef * sd
    lasso = penalty * l1_ratio
    gaps = np.where(net.coef == 0, np.abs(slopes) - lasso, np.abs(slopes - lasso * np.sign(net.coef)))
    assert net.converged
    assert gaps.max() < 1e-3 * penalty


def test_screening_finds_a_violator_that_the_known_slopes_hide():
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(500, 64)).astype(np.float32)
    Z /= Z.std(axis=1, keepdims=True)
    Z -= Z.mean(axis=1, keepdims=True)
    known = (rng.normal(size=(2, 1, 64)) / 64).astype(np.float32)
    slopes = known @ Z.T
    hidden = np.abs(slopes[0, 0] - 0.24).argmin()
    now = known[0] + np.float32(0.1 / 64) * Z[hidden]
    pulls, nothing = np.zeros((1, 500), np.float32), np.arange(0)

    n_over, n_read = screening.screen(
        Z, np.ones(500, np.float32), np.full(64, 64.0), now, known, slopes, nothing, np.zeros(1), 0.3, pulls
    )

    assert np.array_equal(pulls > 0.3, np.abs(now @ Z.T) > 0.3)
    assert pulls[0, hidden] > 0.3
    assert n_over == np.count_nonzero(pulls > 0.3)
    assert n_read < 100


@every_kind
@pytest.mark.parametrize("options", [{}, {"max_selected": 3}, {"unpenalized": [9]}], ids=str)
def test_held_out_scores_are_those_of_a_fit_that_never_saw_the_fold(kind, options):
    cohort = Cohort(kind)
    train, held_out = cohort.folds[0]
    cohort.X[held_out, :2] += 3  # Would change the standardising, if it leaked.
    cohort.X[train, 5] = 1.5

    together = cohort.fit(penalty=0.15, folds=cohort.folds, **options)
    alone = cohort.fit(train, penalty=0.15, **options)

    expected = cohort.scores(alone)[held_out]
    if kind == "multinomial":
        expected -= expected.mean(axis=1, keepdims=True)
    assert together.held_out[held_out] == pytest.approx(expected, abs=0.02)


@every_kind
def test_whole_weights_are_repeated_samples(kind):
    cohort = Cohort(kind)
    weights = np.arange(80) % 3

    weighted = cohort.fit(weights=weights, penalty=0.1)
    repeated = cohort.fit(np.repeat(np.arange(80), weights), penalty=0.1)

    assert cohort.scores(weighted) == pytest.approx(cohort.scores(repeated), abs=1e-3)


@every_kind
def test_the_genes_units_do_not_matter(kind):
    cohort = Cohort(kind)
    before = cohort.scores(cohort.fit(penalty=0.1))
    cohort.X = (cohort.X + 1e6) * np.geomspace(1e-30, 1e30, 600)

    assert cohort.scores(cohort.fit(penalty=0.1)) == pytest.approx(before, abs=1e-3)


@every_kind
@pytest.mark.parametrize("cap", [1, 7, 20])
def test_a_cap_is_filled_and_the_penalty_says_where(kind, cap):
    cohort = Cohort(kind)
    net = cohort.fit(penalty=0.001, max_selected=cap)

    assert n_genes(net) == cap
    assert cohort.scores(cohort.fit(penalty=net.penalty)) == pytest.approx(cohort.scores(net), abs=1e-3)
    assert 0 < n_genes(cohort.fit(folds=cohort.folds, max_selected=cap)) <= cap


def test_stopping_early_keeps_the_choice_of_the_whole_path():
    cohort = Cohort("cox")
    early, whole = (cohort.fit(folds=cohort.folds, stop_early=stop) for stop in (True, False))

    assert len(early.penalties) < len(whole.penalties) == 100
    assert np.array_equal(early.coef, whole.coef)


def test_with_no_folds_the_penalty_is_a_tenth_of_the_highest():
    net = Cohort("binomial").fit()

    assert net.penalty == pytest.approx(net.penalties[0] / 10, 1e-4)
    assert net.held_out is net.deviance is None


@pytest.mark.parametrize("options", [{"penalty": 0}, {"unpenalized": [0, 1, 2, 3]}], ids=str)
@pytest.mark.parametrize("kind", ["binomial", "multinomial"])
def test_no_penalty_is_maximum_likelihood(kind, options):
    cohort = Cohort(kind, n=300, n_genes=4)
    net = cohort.fit(**options)

    free = {"alpha": 1e-12} if "alpha" in LogisticRegression().get_params() else {"C": 1e12}  # C until 1.9
    peer = LogisticRegression(**free, tol=1e-10, max_iter=1000).fit(cohort.X, cohort.y)
    assert net.converged
    assert cohort.scores(net).squeeze() == pytest.approx(peer.decision_function(cohort.X), abs=0.005)


@every_kind
def test_no_penalty_on_more_genes_than_samples_does_not_converge(kind):
    cohort = Cohort(kind, n=30, n_genes=60)
    cohort.time = cohort.time + np.arange(30) / 1000
    net = cohort.fit(penalty=0)

    assert not net.converged
    assert np.isfinite(net.coef).all()


@every_kind
def test_constant_genes_give_the_empty_model(kind):
    cohort = Cohort(kind, n_genes=5)
    cohort.X[:] = 0.1
    net = cohort.fit(folds=cohort.folds)

    assert net.converged
    assert not net.coef.any()
    assert np.isfinite(net.held_out).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Binomial([0, 2]), "y holds values other than 0 and 1."),
        (lambda: Binomial([0, 1], [1, 0]), "No sample with a weight above 0 is of class 1."),
        (lambda: Binomial([0, 1], [1, -1]), "The weights do not suit 2 samples."),
        (lambda: Multinomial([0, 0, 2]), "No sample with a weight above 0 is of class 1."),
        (lambda: Multinomial([0, 1, -1]), "The classes are not coded 0, 1, 2 and so on."),
        (lambda: Cox([1, np.nan], [1, 1]), "Some times are missing or negative."),
        (lambda: Cox([1, 2], [0, 0]), "No sample has an event."),
        (
            lambda: elastic_net([[1], [np.inf]], Binomial([0, 1]), l1_ratio=1),
            "X has missing or infinite values.",
        ),
        (
            lambda: elastic_net([[1]], Binomial([0, 1]), l1_ratio=1),
            "X has shape (1, 1), and the outcome has 2 samples.",
        ),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError) as refusal:
        call()

    assert str(refusal.value).splitlines()[0] == message
