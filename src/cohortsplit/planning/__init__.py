"""How many samples to train on: Dobbin & Simon's model-based and resampling methods, and recruitment."""

from cohortsplit.planning.recruitment import Recruitment, plan_recruitment
from cohortsplit.planning.resampled.inputs import planning_classifier
from cohortsplit.planning.resampled.plan import plan_split
from cohortsplit.planning.results import Plan, Simulation, SimulationGrid
from cohortsplit.planning.simulated.simulation import simulate_split

__all__ = [
    "Plan",
    "Recruitment",
    "Simulation",
    "SimulationGrid",
    "plan_recruitment",
    "plan_split",
    "planning_classifier",
    "simulate_split",
]
