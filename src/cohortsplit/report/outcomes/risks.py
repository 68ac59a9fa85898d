"""Words on whether predicted risks can be taken at face value."""

import math

from cohortsplit.report.wording import apart, with_interval
from cohortsplit.results import Estimate

READING_NET_BENEFIT = (
    "Choose the risk at which you would treat. The model does good there if its line is above those of "
    "treating all and of treating none."
)
VICKERS = (
    "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for evaluating prediction models. "
    "Med Decis Making 26:565-574."
)
CANNOT_TELL = "No miscalibration was shown, but these samples cannot rule it out."
_NEAR_RATIO, _NEAR_SLOPE = 1.25, 1.5  # the factors within which an interval must lie about 1
_WORTH_SAYING = 0.08  # a gap between predicted and observed risk that matters even if it may be chance


def too_high_or_low(expected: float, observed: float, side: int, slope: Estimate, what: str = "") -> str:
    """``side`` is 1 if more was shown to happen than was expected, -1 if less, and else 0."""
    sentences = []
    if side or abs(expected - observed) >= _WORTH_SAYING:
        way = "high" if expected > observed else "low"
        figures = f"{expected:.0%} on average{what}, where {observed:.0%} was observed"
        sentences.append(
            f"Its risks are too {way}: {figures}."
            if side
            else f"Its risks may be too {way}: {figures}, though chance could explain that."
        )
    if slope.estimate > 0 and (slope.high < 1 or slope.low > 1):
        sentences.append(f"{'They are also' if side else 'Its risks are'} {wrong_spread(slope)}.")
    return " ".join(sentences)


def wrong_spread(slope: Estimate) -> str:
    """What a calibration slope that differs from 1 says of the predictions."""
    way = "too extreme" if slope.high < 1 else "too close to their average"
    return f"{way} (calibration slope {slope.estimate:.2f})"


def calibration_verdict(name: str, faults: str, slope: Estimate, ratio: Estimate) -> str:
    """How a caption begins. ``faults`` is from `too_high_or_low`. Only narrow intervals show agreement."""
    if slope.estimate <= 0 and slope.high < 1:
        faults = f"{faults} Higher risks did not go with more events.".strip()
    pairs = ((ratio, _NEAR_RATIO), (slope, _NEAR_SLOPE))
    if all(1 / near <= found.low <= 1 <= found.high <= near for found, near in pairs):
        otherwise = "Its risks agree with those observed, in level and in spread."
    else:
        otherwise = CANNOT_TELL
    return f"Calibration of {name}. {faults or otherwise}"


def calibration_figures(slope: Estimate, ratio: Estimate, intercept: Estimate | None = None) -> str:
    """The three figures, and what each would ideally be."""
    parts = [
        f"{name} {with_interval(value, apart('.2f', [value.low, value.high], ideal))}, ideally {ideal}"
        for name, value, ideal in (
            ("Observed over expected is", ratio, 1),
            ("the calibration intercept", intercept, 0),
            ("the calibration slope", slope, 1),
        )
        if value and not math.isnan(value.estimate)
    ]
    return "; ".join(parts) + "." * bool(parts)
