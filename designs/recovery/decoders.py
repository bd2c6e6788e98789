"""The one table of decoders. It loads none of them, so that `--help` can read it."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from designs.design import Design
    from designs.recovery.fit.contest import Contest
    from designs.solvers.fit import Fit
    from expanders.graph import Floats


@dataclass(frozen=True)
class Decoder:
    """One way to find columns that explain readings. Its code is a module of `proposals`."""

    title: str
    """The name in running text."""
    module: str
    takes_lam: bool = False
    is_estimator: bool = True
    """Whether it also gives an estimate of its own, without a refit."""
    scans: bool = True
    """Whether it reads every column."""
    needs: str = "a design of at most 10^11 columns, since it reads them all"
    """The designs that it serves, in words."""

    def serves(self, design: "Design") -> bool:
        return bool(self._code.serves(design))

    def is_promising(self, contest: "Contest") -> bool:
        """For one that scans and is no estimator: whether to try it before the estimators."""
        return bool(self._code.is_promising(contest))

    def propose(self, contest: "Contest") -> None:
        """Offer columns until the readings are explained, or the decoder has no more."""
        self._code.propose(contest)

    def estimated_work(self, design: "Design", s: int | None) -> float:
        """In `Budget` units, from the sizes alone. Only decoders that do not scan have one."""
        return float(self._code.estimated_work(design, s))

    def estimate(self, design: "Design", y: "Floats", lam: float) -> "Fit":
        """The estimator's own answer at this λ, with no refit. Only estimators have one."""
        fit: Fit = self._code.estimate(design, y, lam)
        return fit

    @property
    def _code(self) -> Any:
        return import_module(f"designs.recovery.proposals.{self.module}")


DECODERS = {
    "lasso": Decoder("Lasso", "lasso", takes_lam=True),
    "dantzig": Decoder("Dantzig selector", "dantzig", takes_lam=True),
    "basis-pursuit": Decoder("basis pursuit", "basis_pursuit"),
    "l0": Decoder(
        "ℓ₀ decoding",
        "l0",
        is_estimator=False,
        needs="a sparse design of at most 2^28 non-zeros",
    ),
    "greedy": Decoder("greedy pursuit", "greedy", is_estimator=False),
    "message-passing": Decoder(
        "message passing",
        "message_passing",
        is_estimator=False,
        needs="a left-regular graph, signed or not, of at most 10^11 columns",
    ),
    "list-recovery": Decoder(
        "list recovery",
        "list_recovery",
        is_estimator=False,
        scans=False,
        needs="a reed-solomon, shortened, guv or subsets graph, with its recipe",
    ),
}
