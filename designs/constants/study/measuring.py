"""Begin a study, and narrow one constant by itself."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

from designs.constants.study.base import Comparisons, Setting, Study
from designs.constants.study.constant import Constant
from designs.constants.study.cosines import measure_cosines
from designs.constants.study.graph_study import GraphStudy
from designs.constants.study.matrix_study import MatrixStudy
from designs.constants.study.rounding import CLAIMING, Rounding
from designs.constants.study.signed_study import SignedStudy
from designs.constants.study.sparse_study import SparseStudy, has_usable_pattern
from designs.design import DesignLike, moderately_scaled, with_exact_entries
from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders._support.threads import one_blas_thread
from expanders.neighborhoods.collisions import MAX_SET_SIZE, Collisions
from expanders.neighborhoods.overlap import bound_overlap

Kind = TypeVar("Kind", bound=Constant)


def begin_study(
    X: DesignLike,
    s: int,
    budget: Budget | Collection[str],
    set_size: int = 1,
    rounding: Rounding = CLAIMING,
    lost_rows: int = 0,
) -> Study:
    """Measure how close two columns come, which every closed form needs.

    In place of a budget, a check names the comparisons of all pairs that it must repeat.
    """
    design, comparisons = moderately_scaled(with_exact_entries(X)), Comparisons(budget)
    n, p = design.shape
    s = integer(f"s, with p = {p},", s, 1, min(p, MAX_SET_SIZE // 2))
    setting = Setting(design, s, rounding, integer(f"lost_rows, with n = {n},", lost_rows, 0, n))
    if design.pattern is None:
        if has_usable_pattern(design):
            return SparseStudy(setting, comparisons)
        cosines = measure_cosines(design, comparisons.budget("pairs", 1.0), rounding)
        return MatrixStudy(setting, cosines)
    overlap = bound_overlap(design.pattern, comparisons.budget("overlaps", 1.0))
    collisions = Collisions(design.pattern, min(p, max(2 * s, set_size)), overlap)
    if design.graph:
        return GraphStudy(setting, collisions)
    cosines = measure_cosines(design, comparisons.budget("pairs", 1.0), rounding)
    return SignedStudy(setting, collisions, cosines)


def measure(make: Callable[[Study], Kind], X: DesignLike, s: int, time_limit: float | None) -> Kind:
    """The constant that `make` gives, after all the searches that bear on it."""
    budget = Budget(time_limit)
    with one_blas_thread():
        study = begin_study(X, s, budget.share(0.6))
        constant = make(study)
        if is_quick := constant.closes_quickly:
            constant.search(budget)
        if constant.needs_kernel_vector():
            search = study.kernel_search
            kernel_budget = search.budget_from(budget, 0.5)
            search.seek_failure(kernel_budget, lambda: have_kernel_vectors([constant]))
            search.seek_shares(study.s, kernel_budget, lambda: have_kernel_vectors([constant]))
        constant.take_kernel_vector()
        if not is_quick:
            constant.search(budget)
        return constant


def have_kernel_vectors(constants: Sequence[Constant]) -> bool:
    """Hand the best kernel vectors to the constants, and say if none could use a better one."""
    for constant in constants:
        constant.take_kernel_vector()
    return not any(constant.needs_kernel_vector() for constant in constants)
