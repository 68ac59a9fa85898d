"""What all results share: estimates with intervals, and their plain JSON form."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

METRICS = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "ppv": "PPV",
    "npv": "NPV",
}


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. An undefined number is NaN."""

    estimate: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"{self.estimate:.3f} (95% CI {self.low:.3f} to {self.high:.3f})"


def plain(value: Any) -> Any:
    """Turn dataclasses, arrays and NumPy scalars into what strict JSON holds. NaN becomes None."""
    if type(value) in (str, int):  # Lists of genes are long.
        return value
    if is_dataclass(value) and hasattr(value, "to_dict"):
        return value.to_dict()
    if is_dataclass(value):
        return plain_fields(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def plain_fields(result: Any) -> dict[str, Any]:
    """The plain form of a dataclass's fields, leaving out those that start with an underscore."""
    return {f.name: plain(getattr(result, f.name)) for f in fields(result) if not f.name.startswith("_")}
