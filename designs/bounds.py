"""The interval and verdict types, which belong to both packages."""

from expanders.bound import Bound, Verdict

__all__ = ["Bound", "Verdict"]
