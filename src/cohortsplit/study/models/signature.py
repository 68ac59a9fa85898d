"""A linear model as a table that a lab can work through with plain arithmetic."""

import numpy as np
import pandas as pd

from cohortsplit.models.estimator import INTERCEPT
from cohortsplit.records.formula import Formula
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.store.formats import csv_file


def signature_of(model: SavedModel) -> pd.DataFrame | None:
    """The weights by term, in one column or in one for each class. The terms are genes, or rules."""
    if (signature := model.predictor.formula()) is None:
        signature = model.predictor.rules()
    if signature is None or signature.shape[1] == 1:
        return signature
    return signature.set_axis(list(model.classes), axis=1)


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
    """The formula, worked through for the training mean if its terms are genes."""
    if (signature := signature_of(model)) is None:
        return None
    assert model.trained_on.panel
    genes, kind = list(signature.index[:-1]), model.kind
    if model.predictor.formula() is None:
        weights, constants, none = signature.to_numpy(float), model.predictor.constants(kind), np.empty(0)
        return Formula(
            model.name, genes, list(signature.columns), weights, constants, none, none, "", of_rules=True
        )
    mean = pd.DataFrame([model.trained_on.panel.mean], columns=model.panel)
    predicted = kind.with_cutoff(model.predictor.predict(mean, None, kind), model.cutoff)
    return Formula(
        model=model.name,
        genes=genes,
        sums=list(signature.columns),
        weights=signature.to_numpy(float),
        constants=model.predictor.constants(kind),
        values=mean[genes].to_numpy(float)[0],
        probability=np.ravel([] if predicted.probability is None else predicted.probability),
        called="" if predicted.called is None else model.classes[predicted.called[0]],
        step_constants={k: v for step in model.steps.steps_ for k, v in step.constants().items()} or None,
    )
