"""The largest sparsity at which basis pursuit recovers every signal, bounded from both sides."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil

import numpy as np

from designs.constants.definitions.nullspace import Nullspace
from designs.constants.study import column_duals
from designs.constants.study.base import Study
from designs.constants.study.constant import Constant
from designs.constants.study.measuring import begin_study
from designs.constants.study.proof import Proof
from designs.constants.study.witness import Witness
from designs.design import DesignLike, with_exact_entries
from designs.guarantees.kappa import RECOVERY_EPSILON, RECOVERY_KAPPA, set_size
from designs.solvers.basis_pursuit import basis_pursuit
from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders._support.memory import require_memory
from expanders._support.threads import one_blas_thread
from expanders.bound import Bound, Number, Verdict
from expanders.graph import Floats
from expanders.neighborhoods.exact_search import MAX_SEARCH_SIZE

# A longer search for a failing signal seldom finds one that is smaller by more than this factor.
_GAIN_OF_LONGER_SEARCH = 1.1
# Basis pursuit takes a few seconds at most on a design with this many non-zeros.
_MAX_DECODED_ENTRIES = 2**25


def recovery_threshold(
    X: DesignLike, time_limit: float | None = None, *, lost_rows: int = 0
) -> Bound[int]:
    """Bound the largest s at which basis pursuit recovers every signal with s non-zeros.

    To recover a signal is to have it as the only solution of least ℓ₁ norm. That holds for every
    s-sparse signal exactly when the null space constant α(s) is below ½ [1]_. Typical signals are
    recovered far beyond this threshold, which `assess` measures.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design.
    time_limit : float, optional
        Seconds to search. By default the work is fixed: a few seconds' worth, or up to half a
        minute's for a design with thousands of rows.
    lost_rows : int, default 0
        Ask for recovery whichever rows, up to this many, are lost and left out of the decoding.

    Returns
    -------
    Bound of int
        Recovery is proved up to ``lower``, and proved to fail at ``upper + 1`` unless ``upper`` is
        p. The witness is a sparse vector γ with Xγ = 0 whose ``support`` of ``upper + 1`` columns
        holds at least half of its ℓ₁ norm, so ``witness.signal(p)`` is a signal that fails. The
        witness is None if none was found, and the upper end then comes from the shape alone.
        ``witness.lost_rows`` names the rows without which the signal fails.

    Raises
    ------
    ValueError
        If `X` is not a finite real matrix, or another argument is out of range.

    See Also
    --------
    failing_signal, nullspace, assess

    References
    ----------
    .. [1] S. Foucart and H. Rauhut, *A Mathematical Introduction to Compressive Sensing*,
       Birkhäuser, 2013, Theorem 4.5.

    Examples
    --------
    >>> X = designs.from_graph(expanders.reed_solomon(5, 2))
    >>> threshold = designs.recovery_threshold(X)
    >>> threshold.lower, threshold.upper, threshold.witness.support
    (4, 4, (0, 1, 2, 3, 4))
    >>> damaged = designs.recovery_threshold(X, lost_rows=5)
    >>> damaged.upper, damaged.witness.support, damaged.witness.lost_rows
    (0, (0,), (0, 5, 10, 15, 20))
    """
    return searched_threshold(X, None, time_limit, lost_rows).bound()


def failing_signal(X: DesignLike, s: int, time_limit: float | None = None) -> Floats | None:
    """Find a signal with at most s non-zeros that basis pursuit is proved not to recover.

    Another vector has the same readings and no larger ℓ₁ norm, and so it is for every signal with
    the same support and signs. Where s allows, the other norm is strictly smaller. If the norms are
    equal, a solver may return either vector.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design.
    s : int
        The most non-zeros, from 1 to p.
    time_limit : float, optional
        Seconds to search, in place of the fixed work of `recovery_threshold`.

    Returns
    -------
    ndarray of shape (p,), or None
        The signal, whose largest entry has size 1. None means that none was found, which proves
        nothing: `recovery_threshold` says up to which s there is none.

    Raises
    ------
    ValueError
        If s is out of range, or if a vector of length p would not fit in memory. The witness of
        `recovery_threshold` holds such a signal at any p.

    Examples
    --------
    >>> X = designs.from_graph(expanders.reed_solomon(5, 2))
    >>> beta = designs.failing_signal(X, 6)
    >>> found = designs.basis_pursuit(X, X @ beta).coef
    >>> float(abs(beta).sum()), round(float(abs(found).sum()), 6)
    (6.0, 4.0)
    >>> designs.failing_signal(X, 4) is None
    True
    """
    threshold = searched_threshold(X, s, time_limit)
    if (witness := threshold.failure(s)) is None:
        return None
    design = threshold.study.design
    signal = _dense_signal(witness, design.shape[1])
    rival = threshold.study.kernel.by_failing_size()[0].tied_rival(witness)
    if rival and design.nnz <= _MAX_DECODED_ENTRIES:
        # Both halves of a tie are proved to fail. The one that our solver misses shows it best.
        found = basis_pursuit(design, design @ signal).support
        return (
            _dense_signal(rival, design.shape[1]) if set(found) == set(witness.support) else signal
        )
    return signal


def _dense_signal(witness: Witness, p: int) -> Floats:
    advice = "use the sparse `recovery_threshold(X).witness.signal(p)`"
    require_memory(8 * p, f"a signal of {p:,} entries", advice)
    signal = np.zeros(p)
    signal[list(witness.support)] = witness.support_values
    return signal


def searched_threshold(
    X: DesignLike, goal: int | None, time_limit: float | None, lost_rows: int = 0
) -> "Threshold":
    """Narrow the threshold until it is known, or until recovery at s = `goal` is decided."""
    budget, design = Budget(time_limit), with_exact_entries(X)
    if goal is not None:
        goal = integer(f"s, with p = {design.shape[1]},", goal, 1, design.shape[1])
    with one_blas_thread():
        study = begin_study(design, 1, budget.share(0.5), MAX_SEARCH_SIZE, lost_rows=lost_rows)
        threshold = Threshold(study)
        threshold.lower_the_upper_end(budget, 0.7, goal)
        threshold.raise_the_lower_end(budget, goal)
    return threshold


class Threshold:
    """What a study, and the constants that are known of it, prove about exact recovery."""

    def __init__(self, study: Study, constants: Sequence[Constant] = ()) -> None:
        self.study, self._constants = study, constants
        self.enumeration: Nullspace | None = None
        """The null space constant of the largest order that was enumerated for the lower end."""

    @property
    def kept_rows(self) -> int:
        return self.study.design.shape[0] - self.study.lost_rows

    def proof(self) -> Proof:
        """The largest sparsity at which recovery is proved."""
        p = self.study.design.shape[1]
        best = max(self._proofs(), key=lambda proof: min(proof.limit, p))
        return Proof(min(best.limit, p), best.source, best.duals)

    def failure(self, s: int) -> Witness | None:
        """The witness of a signal with at most s non-zeros that is proved to fail."""
        vectors = self.study.kernel.by_failing_size()
        return vectors[0].failure(s) if vectors else None

    def bound(self) -> Bound[int]:
        n, p, proof = self.kept_rows, self.study.design.shape[1], self.proof()
        # Any n + 1 columns are dependent, and the larger half of their weights fails.
        upper, source = (n // 2, "more columns than rows") if p > n else (p, "always")
        size, witness = self.study.kernel.failing_size, None
        if size and size <= upper + 1:
            upper, source, witness = size - 1, "a signal that fails", self.failure(size)
        return Bound.between(int(proof.limit), proof.source or "always", upper, source, witness)

    def obstacle(self, s: int) -> str:
        """Why more time would not decide recovery at s, or "" if it may."""
        bound = self.bound()
        is_near_failure = bound.witness and bound.upper + 1 <= _GAIN_OF_LONGER_SEARCH * s
        return "" if is_near_failure else Nullspace(self.study, s=s).obstacle(RECOVERY_KAPPA)

    def lower_the_upper_end(self, budget: Budget, share: float, goal: int | None = None) -> None:
        """Look for a failing signal, with `share` of a time limit or with the search's own work."""
        search = self.study.kernel_search
        own = search.budget_from(budget, share, thorough=True)
        search.seek_failure(own, lambda: self.is_settled(goal))

    def raise_the_lower_end(self, budget: Budget, goal: int | None = None) -> None:
        """Try dual vectors for the columns, then expansion and enumeration at each s in turn."""
        study, tried = self.study, 0
        if not self.is_settled(goal):
            study.improve_pairs(budget.share(0.6))
        while not self.is_settled(goal) and not budget.exhausted:
            if (s := self.bound().lower + 1) <= tried:
                return
            size, tried = set_size(study.design.shape[1], s), s
            study.narrow_expansion(size, budget.share(0.3), below=RECOVERY_EPSILON)
            if self.bound().lower < s:
                alpha = Nullspace(study, s=s)
                alpha.compare_with(RECOVERY_KAPPA, budget)
                if alpha.bound().below(RECOVERY_KAPPA):
                    self.enumeration = alpha

    def is_settled(self, goal: int | None = None) -> bool:
        """Whether the threshold is known, or with `goal`, whether recovery at that s is."""
        bound = self.bound()
        if bound.witness is None:  # A failure is not settled before a signal shows it.
            return bound.lower >= (goal or self.study.design.shape[1])
        return bound.exact if goal is None else bound.at_least(goal) is not Verdict.UNDECIDED

    def _proofs(self) -> Iterator[Proof]:
        study, p = self.study, self.study.design.shape[1]

        def reach(s: int, alpha: Number) -> int:
            # For j ≥ s, α(j) ≤ (j/s)·α(s), as the s largest of j entries hold s/j of their sum.
            if alpha >= RECOVERY_KAPPA:
                return 0
            return ceil(s * RECOVERY_KAPPA / Fraction(alpha)) - 1 if alpha else p

        yield Proof(0, "")
        for pair in study.closed_form_pairs(1, None):
            yield Proof(reach(1, pair.kappa), pair.route)
        yield from study.recovery_proofs()
        for duals in study.duals:
            largest = max(reach(1, duals.kappas[0]), int((duals.kappas < 0.5).sum()))
            yield Proof(largest, column_duals.ROUTE, duals)
        for constant in (*self._constants, self.enumeration):
            if constant and (proved := constant.proved_pair()):
                yield Proof(reach(proved.s, proved.kappa), proved.route)
            if isinstance(constant, Nullspace):
                yield Proof(reach(constant.s, constant.bound().upper), "the null space constant")
        for pair, source in study.pairs():
            yield Proof(reach(pair.s, pair.kappa), pair.route, source)
