"""The primary model against published signatures, on the same samples."""

from collections.abc import Mapping

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.evaluation.multiplicity import holm
from cohortsplit.outcomes.target import Predicted
from cohortsplit.outcomes.truth import Truth
from cohortsplit.records.rivals import Adjusted, Rival
from cohortsplit.study.scoring.signatures import Published


def against_rivals(
    truth: Truth, ours: Predicted, linear: Floats, rivals: Mapping[str, Published]
) -> dict[str, Rival]:
    """``linear`` is our score as a regression takes it. A bare score is judged only by how it ranks."""
    kind, is_bare = truth.kind, any(one.predicted is None for one in rivals.values())
    metric = next(one for one in kind.metrics if one.ranks) if is_bare else kind.headline
    theirs = {
        name: Predicted(one.score) if metric.ranks or one.predicted is None else one.predicted
        for name, one in rivals.items()
    }
    differences = [truth.compared(ours, one, metric) for one in theirs.values()]
    added = [truth.added_value_p(one.score[:, None], linear[:, None]) for one in rivals.values()]
    adjusted = zip(holm([one.p_value for one in differences]), holm(added), strict=True)
    found = {}
    for (name, rival), compared, adds, (p, added_p) in zip(
        rivals.items(), differences, added, adjusted, strict=True
    ):
        sizes, figure = rival.signature.weights.abs(), truth.tested(metric, theirs[name])
        found[name] = Rival(
            n_genes=len(sizes),
            n_found=len(rival.found),
            share_found=float(sizes[rival.found].sum() / sizes.sum()),
            missing=list(sizes.index.drop(rival.found)),
            is_reversed=rival.is_reversed or (metric.ranks and figure.high < (metric.chance or 0.0)),
            metric=metric.key,
            figure=figure,
            difference=compared.difference,
            p_value=p,
            unadjusted_p=compared.p_value,
            added_value=Adjusted(added_p, adds),
        )
    return found


def as_models(rivals: Mapping[str, Published]) -> dict[str, Predicted]:
    """The rivals that can be scored in full. Far from training, probabilities may round to a tie."""
    return {
        name: one.predicted
        for name, one in rivals.items()
        if one.predicted and len(np.unique(one.predicted.score)) == len(np.unique(one.score))
    }
