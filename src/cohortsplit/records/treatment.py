"""What a scoring finds of who benefits from a treatment."""

from dataclasses import dataclass

from cohortsplit.results import Estimate


@dataclass(frozen=True, eq=False)
class Effect:
    """The treatment's effect in some samples. The counts are of the control arm, and then the treated."""

    n_samples: list[int]
    n_positive: list[int | None]
    effect: Estimate


@dataclass(frozen=True, eq=False, kw_only=True)
class Interaction:
    """The change in the treatment's effect for each sd of the score. Every ratio is its logarithm.

    ``detectable`` is the size that the test had 80% power for. ``groups`` are the locked risk groups, and
    ``along`` has the fitted effect at each of ``scores``, which are in sds from the mean.
    """

    estimate: float
    low: float
    high: float
    p_value: float
    detectable: float
    column: str
    control: list[str]
    treated: list[str]
    overall: Effect
    groups: dict[str, Effect]
    scores: list[float]
    along: list[Estimate]
