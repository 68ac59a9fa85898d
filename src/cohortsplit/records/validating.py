"""``validation/NAME/score.json``."""

from dataclasses import dataclass

from cohortsplit.records.scoring import ScoreRecord, Transfer


@dataclass(frozen=True, eq=False, kw_only=True)
class ValidationRecord(ScoreRecord):
    """``genes`` is by model. ``n_shared_genes`` counts all training features that the cohort has.

    ``final_model`` is the hash of the study's final model, if that stood in for the primary's first fit.
    """

    name: str
    align: str
    genes: dict[str, Transfer]
    n_training_genes: int
    n_shared_genes: int
    final_model: str | None = None
