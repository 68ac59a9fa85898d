"""Continuous outcomes: do the intervals cover, do the tests keep their size, and how good are the models?"""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import RidgeCV

from benchmarks.harness import Skipped, cpu_seconds, real_data, table
from cohortsplit import nested_cv
from cohortsplit.models.regression.foreign import ForeignRegressor
from cohortsplit.outcomes.continuous.kind import Continuous
from cohortsplit.outcomes.continuous.values import Values
from cohortsplit.outcomes.target import Predicted
from cohortsplit.outcomes.truth import Truth
from cohortsplit.regression import ComponentRegression, PenalizedLinear, RegressionForest, RidgeRegression


def lognormal(sigma):
    mean, sd = np.exp(sigma**2 / 2), np.sqrt(np.expm1(sigma**2) * np.exp(sigma**2))
    return lambda rng, n: (rng.lognormal(0, sigma, n) - mean) / sd


# Each has mean 0 and sd 1.
ERRORS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "t, 5 df": lambda rng, n: rng.standard_t(5, n) * np.sqrt(0.6),
    "log-normal, skew 1.8": lognormal(0.5),
    "exponential, skew 2": lambda rng, n: rng.exponential(size=n) - 1,
    "log-normal, skew 3.3": lognormal(0.75),
    "log-normal, skew 6.2": lognormal(1),
}
MODELS = {
    "enet": PenalizedLinear(random_state=0),
    "ridge": RidgeRegression(),
    "superpc": ComponentRegression(),
    "forest": RegressionForest(),
}
# Cohort, outcome, and the five-fold R² of cv.glmnet in one run.
COHORTS = [
    ("gdsc", "ic50_pd0325901", 0.33),
    ("riboflavin", "log_riboflavin", 0.66),
    ("liver_toxicity", "log2_alt", 0.88),
]
KIND, N_DRAWS = Continuous(0.0, 1.0), 2000


def measure() -> str:
    return "\n\n".join(
        ["## Continuous outcomes", intervals(), cross_validated(), sizes(), predictions(), noise(), cohorts()]
    )


def coverage(errors, n, r2, *, n_draws=N_DRAWS, copies=1, batches=None):
    """The share of test sets whose intervals hold the true R² and RMSE, and their median widths."""
    rng, patients, found = np.random.default_rng(n), np.repeat(np.arange(n), copies), []
    for _ in range(n_draws):
        predicted = np.sqrt(r2 / (1 - r2)) * rng.normal(size=n)[patients]
        y = predicted + ERRORS[errors](rng, n)[patients]
        if copies > 1:  # Four fifths of an error's variance are the patient's.
            y = predicted + np.sqrt(0.8) * (y - predicted) + np.sqrt(0.2) * ERRORS[errors](rng, len(y))
        truth = Truth(KIND, Values(y if batches is None else y + batches), patients, batches)
        shifted = Predicted(predicted if batches is None else predicted + batches)
        found.append([(one.low, one.high) for one in truth.estimates(shifted, KIND.metrics[:2]).values()])
    low, high = np.moveaxis(found, 2, 0)
    return np.mean((low <= [r2, 1]) & ([r2, 1] <= high), axis=0), np.median(high - low, axis=0)


def intervals() -> str:
    cases = [(errors, errors, n, {}) for errors in ERRORS for n in (30, 100)]
    skewed = "exponential, skew 2"
    cases += [("exponential, 3 samples each", skewed, 40, {"copies": 3})]
    cases += [("exponential, in 10 batches", skewed, 50, {"batches": np.arange(50) % 10})]
    rows = []
    for label, errors, n, options in cases:
        found = [coverage(errors, n, r2, **options) for r2 in (0.3, 0.8)]
        cells = [(shares[0], widths[0]) for shares, widths in found] + [(found[0][0][1], found[0][1][1])]
        rows.append((label, n, *(f"{share:.1%} ({width:.2f})" for share, width in cells)))
    return (
        "### Intervals on a test set\n\n"
        f"How often the 95% interval holds the truth in {N_DRAWS:,} test sets, and its median width. The "
        "target is 93%. The errors' sd is 1.\n\n"
        + table(["Errors", "Patients", "R² of 0.3", "R² of 0.8", "RMSE"], rows)
    )


def cross_validated() -> str:
    rows = []
    for errors in ("normal", "exponential, skew 2"):
        rng, covered = np.random.default_rng(0), []
        for _ in range(200):
            X, y = simulate(rng, 3060, errors, 1.5)
            found = nested_cv(X[:60], y[:60], classifier="ridge")
            error = np.mean((y[60:] - RidgeRegression().fit(X[:60], y[:60]).predict(X[60:])) ** 2)
            truths = {"r2": 1 - error / np.mean((y[60:] - y[:60].mean()) ** 2), "rmse": np.sqrt(error)}
            covered.append([found[key].low <= truth <= found[key].high for key, truth in truths.items()])
        rows.append((errors, *(f"{share:.1%}" for share in np.mean(covered, axis=0))))
    return (
        "### Intervals in cross-validation\n\nHow often they hold the true figure of `ridge` fitted on all "
        "60 "
        "patients, in 200 cohorts.\n\n" + table(["Errors", "R²", "RMSE"], rows)
    )


def false_alarms(errors, n, n_draws=N_DRAWS):
    """How often each test gives p <= 0.05 where there is nothing to find."""
    rng, found = np.random.default_rng(n), []
    for _ in range(n_draws):
        signal, first, second = rng.normal(size=(3, n))
        truth = Truth(KIND, Values(signal + ERRORS[errors](rng, n)))
        # Twice the signal has an R² of just 0, which is the hardest case.
        figure = KIND.headline.figure(truth.target, Predicted(2 * signal), truth.patients)
        paired = truth.compared(Predicted(signal + first / 2), Predicted(signal + second / 2))
        echo = truth.added_value_p(np.c_[signal, second], (signal + first)[:, None])
        found.append([figure.p_value(0) <= 0.05 and figure.value > 0, paired.p_value <= 0.05, echo <= 0.05])
    return np.mean(found, axis=0)


def sizes() -> str:
    rows = [
        (errors, n, *(f"{share:.1%}" for share in false_alarms(errors, n)))
        for errors in ("normal", "exponential, skew 2")
        for n in (30, 100)
    ]
    header = ["Errors", "Patients", "Beats chance (2.5%)", "Two models differ (5%)", "Genes add value (2.5%)"]
    return "### Tests\n\nHow often each claim is made where it is false, and should be.\n\n" + table(
        header, rows
    )


def simulate(rng, n, errors, effect):
    factor, X = rng.normal(size=n), rng.normal(size=(n, 100))
    X[:, :10] += factor[:, None]
    return X, effect * factor + ERRORS[errors](rng, n)


def held(model, errors, n, n_draws):
    """The share of new patients inside their prediction intervals. Half the training sets are noise."""
    rng, shares = np.random.default_rng(n), []
    for draw in range(n_draws):
        X, y = simulate(rng, n + 400, errors, 1.5 * (draw % 2))
        low, high = clone(model).fit(X[:n], y[:n]).predict_interval(X[n:]).T
        shares.append(np.mean((low <= y[n:]) & (y[n:] <= high)))
    return float(np.mean(shares))


def predictions() -> str:
    cases = [(errors, n) for errors in ("normal", "exponential, skew 2") for n in (30, 100)]
    models = MODELS | {"scikit-learn's RidgeCV": ForeignRegressor(RidgeCV([1, 10, 100, 1000]))}
    rows = [(name, *(f"{held(model, *case, 50):.1%}" for case in cases)) for name, model in models.items()]
    return (
        "### Prediction intervals\n\nThe share of new patients inside their 90% interval, as the mean over "
        "50 training sets of 100 genes, half of them without signal. The target is 87% to 93%.\n\n"
        + table(["Model", *(f"{errors.split(',')[0]}, {n} patients" for errors, n in cases)], rows)
    )


def on_noise(model, n_draws):
    """The mean cross-validated R², and the share of cohorts in which its interval is above 0."""
    rng = np.random.default_rng(0)
    found = [
        nested_cv(*simulate(rng, 60, "exponential, skew 2", 0), classifier=model).r2 for _ in range(n_draws)
    ]
    return np.mean([one.estimate for one in found]), np.mean([one.low > 0 for one in found])


def noise() -> str:
    rows = [
        (name, "{:.3f}".format(*(found := on_noise(model, 20))), f"{found[1]:.0%}")
        for name, model in MODELS.items()
    ]
    return "### Noise\n\nNested cross-validation on 20 cohorts of 60 patients without signal.\n\n" + table(
        ["Model", "Mean R²", "Interval above 0"], rows
    )


def read(name, outcome):
    folder = real_data() / "cohorts" / name
    y = pd.read_csv(folder / "samples.csv", index_col="sample_id")[outcome].dropna()
    return pd.read_csv(folder / "expression.csv.gz", index_col="sample_id").loc[y.index], y


def cohorts() -> str:
    rows = []
    for name, outcome, glmnet in COHORTS:
        try:
            X, y = read(name, outcome)
        except Skipped:
            return ""
        cells = [
            f"{nested_cv(X, y, classifier=model, n_repeats=2).r2.estimate:.2f} "
            f"({cpu_seconds(lambda: model.fit(X, y), 1):.2f} s)"  # noqa: B023
            for model in MODELS.values()
        ]
        rows.append((f"{name}, `{outcome}`", "{:,} × {:,}".format(*X.shape), glmnet, *cells))
    return (
        "### Public cohorts\n\nR² in two repeats of five-fold nested cross-validation, and the CPU time of "
        "one tuned fit. `cv.glmnet` is one five-fold run with alpha 0.5. Like that run, these folds ignore "
        "riboflavin's fermentations, whose samples are alike.\n\n"
        + table(["Cohort", "Size", "cv.glmnet", *MODELS], rows)
    )
