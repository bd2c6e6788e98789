"""The search for the λ at which the Lasso's residual is as long as basis pursuit's epsilon."""

from collections.abc import Iterator
from math import exp, log, sqrt

import numpy as np

from designs.solvers.lasso import LassoPath
from designs.solvers.pursuit_problem import PursuitProblem

_MAX_LASSOS = 60
_MAX_FACTOR = 20
_ROUGHEST = 0.05


class LambdaSearch:
    """Yields a λ and a precision, to which the caller must solve the `path` before it asks again.

    On log scales the residual's length rises with λ at a slope from 0 to 1. The secant method
    follows it, and bisection keeps that within what earlier Lassos have shown.
    """

    def __init__(self, problem: PursuitProblem, path: LassoPath) -> None:
        self._problem, self._path = problem, path
        self._slope, self._low, self._high = 1.0, 0.0, path.lam_max

    @property
    def is_levelling_off(self) -> bool:
        """Whether the residual has hardly shrunk of late, and has never been short enough."""
        return self._slope < 0.1 and not self._low

    def __iter__(self) -> Iterator[tuple[float, float]]:
        problem, path = self._problem, self._path
        lam, aim, length = path.scan.largest or path.lam_max, problem.epsilon, self._length()
        last_precision = 0.0
        for _ in range(_MAX_LASSOS):
            miss, last_lam, last_length = log(aim / length), lam, length
            lam = self._next(lam, miss)
            if lam < problem.rounding or lam == last_lam:
                return
            # Each Lasso is only as precise as the next step needs, and the last one as the aim.
            finest = min(problem.tol / 4, 1 - aim / problem.epsilon or 1)
            precision = min(max(min(miss**2, abs(miss) / 30), finest), _ROUGHEST)
            yield lam, precision
            aim, length = problem.aim(path.values, path.residual / lam), self._length()
            is_at_rounding = length == last_length and lam * precision < problem.rounding
            if is_at_rounding or not (aim and length):
                return
            if abs(log(aim / length)) > 10 * precision:
                self._low, self._high = (lam, self._high) if length < aim else (self._low, lam)
            # Across a step that is shorter than the error at its start, a slope means nothing.
            if abs(step := log(lam / last_lam)) > last_precision:
                self._slope = min(max(log(length / last_length) / step, 0.01), 1)
            last_precision = precision

    def _length(self) -> float:
        return float(np.linalg.norm(self._path.residual))

    def _next(self, lam: float, miss: float) -> float:
        # A λ that is too small is costly. From far above, a slope of 1 cannot overshoot.
        step, longest = miss if miss < -1 else miss / self._slope, log(_MAX_FACTOR)
        lam *= exp(min(max(step, -longest), longest))
        if self._low < lam < self._high:
            return lam
        return sqrt(max(self._low, self._high / _MAX_FACTOR**2)) * sqrt(self._high)
