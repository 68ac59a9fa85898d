"""The formula in ``train.json``."""

from dataclasses import dataclass

from cohortsplit.arrays import Floats


@dataclass(frozen=True, eq=False)
class Formula:
    """A linear model, and one training sample's transformed values and prediction under it.

    ``weights`` has a row for each gene and then the intercept's, and a column for each of ``sums``.
    """

    model: str
    genes: list[str]
    sums: list[str]
    weights: Floats
    constants: dict[str, float]
    sample: str
    values: Floats
    probability: Floats
    called: str
