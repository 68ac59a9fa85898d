"""Each stage's result as a typed record, which the study stores and the report reads."""

# Each stage's record, in the order of a study.
RECORDS = {
    "simulate": "simulation.json",
    "check": "check.json",
    "recruit": "recruit.json",
    "plan": "plan.json",
    "split": "split.json",
    "seal": "broker/seal.json",
    "train": "train.json",
    "adapt": "adapt.json",
    "predict": "predictions.json",
    "score": "score.json",
    "refit": "final-models.json",
    "signatures": "signatures.json",
    "compare": "comparison.json",
}
