"""The fewest rows that carry a guarantee. Only a typical plan builds designs and runs trials."""

from designs.planning.limits import NoPlanError
from designs.planning.planner import plan
from designs.planning.plans import Plan, TypicalPlan
from designs.planning.proved import FAMILIES
from designs.planning.surveys import Survey, survey

__all__ = ["FAMILIES", "NoPlanError", "Plan", "Survey", "TypicalPlan", "plan", "survey"]
