"""A linear model as a table that a lab can work through with plain arithmetic."""

import numpy as np
import pandas as pd

from cohortsplit.models.estimator import INTERCEPT
from cohortsplit.records.formula import Formula
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.store.formats import csv_file


def signature_of(model: SavedModel) -> pd.DataFrame | None:
    """The weights by term, in one column or in one for each class. None unless the model is linear."""
    if not hasattr(estimator := model._pipeline[-1], "signature"):
        return None
    signature = estimator.signature()
    return signature if signature.shape[1] == 1 else signature.set_axis(list(model.classes), axis=1)


def direction(weight: float) -> str:
    return "up" if weight > 0 else "down" if weight < 0 else ""


def signature_file(signature: pd.DataFrame) -> bytes:
    """``term,weight,direction``, and ``class`` if each has a sum of its own."""
    several = signature.shape[1] > 1
    rows = (
        [term, weight, "" if term == INTERCEPT else direction(weight), *[name] * several]
        for name, weights in signature.items()
        for term, weight in weights.items()
    )
    return csv_file(["term", "weight", "direction", *["class"] * several], rows)


def worked_formula(model: SavedModel) -> Formula | None:
    """The formula, worked through for the training mean."""
    if (signature := signature_of(model)) is None:
        return None
    assert model._summary
    genes, kind, estimator = list(signature.index[:-1]), model._kind, model._pipeline[-1]
    mean = pd.DataFrame([model._summary.mean], columns=model._panel).reindex(columns=model._features)
    predicted = kind.with_cutoff(kind.predict(estimator, mean.fillna(0.0)), model.cutoff)
    return Formula(
        model=model.name,
        genes=genes,
        sums=list(signature.columns),
        weights=signature.to_numpy(float),
        constants=kind.constants(estimator),
        values=mean[genes].to_numpy(float)[0],
        probability=np.ravel(np.asarray(predicted.probability)),
        called=model.classes[np.asarray(predicted.called)[0]],
    )
