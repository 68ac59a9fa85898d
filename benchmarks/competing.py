"""Competing risks: whether predicted risks are the true incidences, and whether intervals and tests hold."""

import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import command, real_data, remembered, table
from benchmarks.survival import inputs
from cohortsplit.models.catalogue import SURVIVAL
from cohortsplit.outcomes.survival import calibration, concordance, horizon, inference
from cohortsplit.outcomes.survival.kaplan_meier import kaplan_meier
from cohortsplit.outcomes.survival.times import Times

HORIZON, N_TRAIN, N_GENES, N_COHORTS, N_TEST_SETS = 1.0, 200, 100, 60, 1000
# The other cause's log hazard: its level, and its slope in the event's own.
OTHER_CAUSES = {
    "rare, unrelated": (-2.0, 0.0),
    "common, unrelated": (0.0, 0.0),
    "common, in the same patients": (0.0, 0.7),
    "common, in other patients": (0.0, -0.7),
}
COHORTS = {
    "metabric": ("--outcome dss_event --positive 1 --time os_months --horizon 180", "--competing os_event=1"),
    "bladder_dyrskjot": ("--outcome event --positive 1 --time months --impute", "--competing 2"),
}


def measure() -> str:
    real_data()
    return "\n\n".join(["## Competing risks", predicted_risks(), intervals(), real_cohorts()])


def hazards(risk, other_cause):
    level, slope = OTHER_CAUSES[other_cause]
    return 0.6 * np.exp(risk), np.exp(level + slope * risk)


def incidence(risk, other_cause):
    own, other = hazards(risk, other_cause)
    return own / (own + other) * -np.expm1(-(own + other) * HORIZON)


def followed(risk, other_cause, rng):
    """Times are rounded up to twentieths of the horizon, so that many tie."""
    own, other = rng.exponential(1 / np.array(hazards(risk, other_cause)))
    first, lost = (np.ceil(20 * one) / 20 for one in (np.minimum(own, other), rng.uniform(0, 3, len(risk))))
    seen = first <= lost
    return Times(seen & (own < other), np.minimum(first, lost), competing=seen & (other < own))


def patients(n_samples, rng):
    risk = rng.normal(size=n_samples)
    return risk, rng.normal(size=(n_samples, N_GENES)) + 0.7 * risk[:, None] * (np.arange(N_GENES) < 10)


@remembered
def errors(other_cause, model, declared=True):
    """Predicted less true risk in new patients: in all, in the high-risk group and in the low."""
    found = []
    for rng in np.random.default_rng(0).spawn(N_COHORTS):
        (risk, X), (new_risk, new_X) = patients(N_TRAIN, rng), patients(2000, rng)
        y = followed(risk, other_cause, rng).frame(None)
        fitted = SURVIVAL[model].estimator().set_params(random_state=0)
        fitted.fit(X, y if declared else y[["event", "time"]])
        error = fitted.predict_risk(new_X, HORIZON) - incidence(new_risk, other_cause)
        high = fitted.predict_group(new_X) == "high"
        found.append(
            [error.mean(), *(error[rows].mean() if rows.any() else np.nan for rows in (high, ~high))]
        )
    return np.nanmean(found, axis=0)


def predicted_risks() -> str:
    rows, risk = [], np.random.default_rng(0).normal(size=10**6)
    for name in OTHER_CAUSES:
        found = np.array([errors(name, model) for model in SURVIVAL])
        cells = [*found[:, 0], max(found[:, 1:].flat, key=abs), errors(name, "ccp", declared=False)[0]]
        rows.append((name, f"{incidence(risk, name).mean():.3f}", *(f"{one:+.3f}" for one in cells)))
    models = (f"`{model}`" for model in SURVIVAL)
    return (
        "### Predicted risks\n\n"
        f"The mean predicted risk less the true incidence, in new patients (target: within 0.02). Each model "
        f"is trained on {N_COHORTS} cohorts of {N_TRAIN} patients and {N_GENES} genes, with tied times, so a "
        "cell has a standard error of about 0.004, which a row shares. Each cause has proportional hazards, "
        "so Fine and Gray's model does not hold exactly.\n\n"
        + table(["Other cause", "Truth", *models, "Worst risk group", "`ccp`, other cause censored"], rows)
    )


def _figures(times, risk, probability):
    each = np.arange(len(times))
    return [
        concordance.harrell_interval(times, risk, each),
        concordance.uno_interval(times, risk, HORIZON, each),
        horizon.auc_interval(times, risk, HORIZON, each),
        horizon.brier_interval(times, probability, HORIZON, each),
        kaplan_meier(times).risk_by(HORIZON),
        calibration.calibration_slope(times, probability, HORIZON, each),
        inference.hazard_ratio(times, risk > 0, each),
    ]


def _drawn(other_cause, n_samples, rng):
    risk = rng.normal(size=n_samples)
    return followed(risk, other_cause, rng), risk, incidence(risk, other_cause)


@remembered
def true_figures(other_cause):
    return [one.estimate for one in _figures(*_drawn(other_cause, 200_000, np.random.default_rng(1)))]


@remembered
def coverage(other_cause, n_samples):
    """The share of intervals that cover, and of tests that reject although the groups are random."""
    truth, found, each = true_figures(other_cause), [], np.arange(n_samples)
    for rng in np.random.default_rng(2).spawn(N_TEST_SETS):
        times, risk, probability = _drawn(other_cause, n_samples, rng)
        covers = (
            not (true < one.low or true > one.high) if not np.isnan([one.low, one.high]).all() else np.nan
            for one, true in zip(_figures(times, risk, probability), truth, strict=True)
        )
        noise = rng.normal(size=n_samples)
        tests = (
            inference.log_rank_p(times, noise > 0, each),
            inference.added_value_p(times, risk, noise, each),
        )
        found.append([*covers, *(p <= 0.05 for p in tests)])
    return np.nanmean(found, axis=0)


def intervals() -> str:
    rows = [
        (name, size, *(f"{share:.1%}" for share in coverage(name, size)))
        for name in OTHER_CAUSES
        for size in (60, 200)
    ]
    figures = ["C", "Uno's C", "AUC", "Brier", "Incidence", "Calibration slope", "Hazard ratio"]
    return (
        "### Intervals and tests\n\n"
        f"How often each 95% interval covers the value in 200,000 patients, in {N_TEST_SETS:,} test sets "
        "(target for C: at least 93%). The last two columns are false alarms at 5%, for a score that is "
        "noise. The standard error is 0.7 points, and rows of one size share their random numbers.\n\n"
        + table(["Other cause", "Patients", *figures, "Gray's test", "Added value"], rows)
    )


def real_cohorts() -> str:
    rows = []
    for name, (outcome, competing) in COHORTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            options = [*f"{outcome} {competing}".split(), "--jobs", 1, "--out", scratch]
            command("run", *inputs(name), *options, watch_memory=False)
            rows.append((name, f"`{outcome} {competing}`", *held_out(Path(scratch))))
    header = ["Cohort", "`run` with", "Horizon", "C", "Predicted", "Aalen-Johansen", "Observed / expected"]
    return "### Real cohorts\n\nThe primary model in the test set.\n\n" + table(header, rows)


def held_out(study: Path) -> list[str]:
    score = json.loads((study / "score.json").read_bytes())
    lead, shown = score["classifiers"][score["primary"]], "{estimate:.2f} ({low:.2f} to {high:.2f})".format
    risks = f"{lead['expected_risk']:.3f}", f"{lead['observed_risk']['estimate']:.3f}"
    return [f"{lead['horizon']:g}", shown(**lead["c_index"]), *risks, shown(**lead["observed_expected"])]
