"""The estimators of a comparison behind one interface: the decoders, `recover`, and the user's."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.linalg import lsqr

from designs.design import Design, dense, real_array
from designs.experiments.comparison.names import DEFAULT_ESTIMATORS, ESTIMATORS, RECOVER
from designs.recovery import Recovery, recover
from designs.recovery.decoders import DECODERS
from designs.simulation.signals import Signal
from designs.solvers.basis_pursuit import NoisyDataError
from designs.solvers.fit import Fit
from expanders._support.arguments import choice
from expanders.graph import Floats

EstimatorFunction = Callable[[Design, Floats], Any]
"""A user's decoder, from (X, y) to a vector of p entries, a `Fit` or a `Recovery`."""
EstimatorChoice = str | Iterable[str] | Mapping[str, str | EstimatorFunction]


class Outcome(NamedTuple):
    estimate: Signal
    fit: Fit | None = None
    reliable: bool | None = None
    """What a `Recovery` says of itself. Other results say nothing."""


@dataclass(frozen=True)
class Estimator:
    name: str
    method: str | EstimatorFunction
    """A name in `ESTIMATORS`, or the user's function."""

    @property
    def title(self) -> str:
        is_decoder = self.method == self.name and self.name in DECODERS
        return DECODERS[self.name].title if is_decoder else self.name

    @property
    def takes_lam(self) -> bool:
        return self.method in DEFAULT_ESTIMATORS

    def __call__(self, design: Design, y: Floats, lam: float, sigma: float | None) -> Outcome:
        """`sigma` is the noise level that `recover` is told, or None if it must estimate it."""
        if callable(self.method):
            # The next estimator gets the same readings, whatever this one does to its copy.
            result = self.method(design, y.copy())
        elif self.method == RECOVER:
            result = recover(design, y, sigma=sigma)
        else:
            result = _estimate(self.method, design, y, lam)
        return _outcome(result, design.shape[1])


def chosen_estimators(asked: EstimatorChoice | None) -> dict[str, Estimator]:
    if asked is None:
        asked = DEFAULT_ESTIMATORS
    if not isinstance(asked, Mapping):
        names = [asked] if isinstance(asked, str) or callable(asked) else list(asked)
        if any(map(callable, names)):
            raise ValueError('give your own estimators by name, as in {"mine": function}')
        asked = {choice("an estimator", name, ESTIMATORS): name for name in names}
    if not asked:
        raise ValueError("estimators must not be empty")
    for name, method in asked.items():
        if not isinstance(name, str) or not name:
            raise ValueError(f"the name of an estimator must be text, got {name!r}")
        if not callable(method):
            choice(f"the estimator {name}, if it is no function,", method, ESTIMATORS)
    return {name: Estimator(name, method) for name, method in asked.items()}


def _estimate(decoder: str, design: Design, y: Floats, lam: float) -> Fit:
    try:
        return DECODERS[decoder].estimate(design, y, lam)
    except NoisyDataError:
        # Noise lies partly outside the range of a design with dependent rows. Basis pursuit then
        # gets the nearest readings that some signal can give.
        nearest = design @ lsqr(design, y, atol=1e-14, btol=1e-14)[0]
        return DECODERS[decoder].estimate(design, nearest, lam)


def _outcome(result: Any, p: int) -> Outcome:
    if isinstance(result, Fit | Recovery):
        if result.p != p:
            raise ValueError(f"its result must have {p:,} unknowns, got {result.p:,}")
        estimate = Signal(result.support, result.values)
        if isinstance(result, Fit):
            return Outcome(estimate, result)
        return Outcome(estimate, reliable=result.reliable)
    shape = getattr(result, "shape", (len(result),) if isinstance(result, list | tuple) else None)
    if shape not in ((p,), (p, 1), (1, p)):
        found = type(result).__name__ if shape is None else f"shape {shape}"
        raise ValueError(f"it must return {p:,} numbers, a Fit or a Recovery, got {found}")
    vector = real_array("its result", dense(result) if hasattr(result, "toarray") else result)
    vector = vector.ravel()
    if not np.isfinite(vector).all():
        raise ValueError("its result must be finite")
    support = np.flatnonzero(vector)
    return Outcome(Signal(support, vector[support]))
