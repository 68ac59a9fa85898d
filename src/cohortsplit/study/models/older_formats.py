"""Formats 1 and 2 saved one transformer with flags and one estimator. They become steps and a predictor."""

import numpy as np

from cohortsplit.models.predictor import TAG
from cohortsplit.preprocess.registry import declared_steps
from cohortsplit.saved_state import State
from cohortsplit.study.models.scale import TrainingScale


def upgraded_model(state: State) -> State:
    if "predictor" in state:
        return state
    if "regress" in state:
        return {**state, "predictor": {**state, TAG: "combined", "estimator": _flat(state, "regress")}}
    transform, scale = (
        _flat(state, "transform"),
        TrainingScale.restored(state["scale"], state["n_train"]).genes,
    )
    steps = declared_steps({**transform["parameters"], "transform": transform["parameters"]["method"]})
    learned = {**transform, "classes_": None, "means_": scale.mean}  # The scale was measured after centring.
    if own := state.get("own"):
        predictor = {
            **own,
            TAG: "own",
            "name": state["classifier"],
            "first_links": np.array(own["first_links"]),
        }
    else:
        predictor = {**_flat(state, "classify"), TAG: "built_in", "name": state["classifier"]}
    # Format 1 has only the scale, which serves for the panel unless it was measured before a step.
    is_as_scale = any(step.needs_all_genes for step in steps) or all(step.fills_gaps for step in steps)
    if "panel" not in state and is_as_scale:
        state["panel"] = {"mean": scale.mean[predictor["support_"]], "sd": scale.sd[predictor["support_"]]}
    stored = [{**learned, "step_type": step.tag, "parameters": step.get_params()} for step in steps]
    return {**state, "steps": stored, "predictor": predictor}


def _flat(state: State, part: str) -> State:
    return {"pooled_": False, "classes_": state["fitted_classes"], **state[part], **state[part]["fitted"]}
