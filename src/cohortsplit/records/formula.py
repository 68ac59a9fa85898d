"""The formula in ``train.json``."""

from dataclasses import dataclass

from cohortsplit.arrays import Floats


@dataclass(frozen=True, eq=False)
class Formula:
    """A linear model, and its prediction for ``values``: each gene's training mean, after the transforms.

    ``weights`` has a row for each gene and then the intercept's, and a column for each of ``sums``.
    ``constants`` are the predictor's, and ``step_constants`` those of the transforms.
    If it is ``of_rules``, ``genes`` holds terms such as "A above B", and nothing is worked through.
    Format 2 has the values of a training ``sample`` instead, which the report must not show.
    """

    model: str
    genes: list[str]
    sums: list[str]
    weights: Floats
    constants: dict[str, float]
    values: Floats
    probability: Floats
    called: str
    sample: str | None = None
    step_constants: dict[str, float] | None = None
    of_rules: bool = False
