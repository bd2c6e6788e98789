"""The fewest rows that carry a proof. Planning builds nothing and loads no compiled code."""

from designs.planning.plans import Plan
from designs.planning.search import FAMILIES, NoPlanError, plan
from designs.planning.surveys import Survey, survey

__all__ = ["FAMILIES", "NoPlanError", "Plan", "Survey", "plan", "survey"]
