"""The one table of decoders. It loads none of them, so that `--help` can read it."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from designs.design import Design
    from designs.solvers.fit import Fit
    from expanders.graph import Floats


@dataclass(frozen=True)
class Decoder:
    """One way to find columns that explain readings. Its code is a module of `proposals`."""

    title: str
    """The name in running text."""
    module: str
    takes_lam: bool = False

    def estimate(self, design: "Design", y: "Floats", lam: float) -> "Fit":
        """The estimator's own answer at this λ, with no refit. Only decoders that scan have one."""
        fit: Fit = self._code.estimate(design, y, lam)
        return fit

    @property
    def _code(self) -> Any:
        return import_module(f"designs.recovery.proposals.{self.module}")


DECODERS = {
    "lasso": Decoder("Lasso", "lasso", takes_lam=True),
    "dantzig": Decoder("Dantzig selector", "dantzig", takes_lam=True),
    "basis-pursuit": Decoder("basis pursuit", "basis_pursuit"),
}
