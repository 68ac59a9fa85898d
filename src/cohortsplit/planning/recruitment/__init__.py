"""How many patients a larger study needs, from a pilot."""

from cohortsplit.planning.recruitment.sample_size import Recruitment, plan_recruitment

__all__ = ["Recruitment", "plan_recruitment"]
