"""Begin a study, and narrow one constant by itself."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from designs.constants.study.base import Study
from designs.constants.study.constant import Constant
from designs.constants.study.cosines import measure_cosines
from designs.constants.study.graph_study import GraphStudy
from designs.constants.study.matrix_study import MatrixStudy
from designs.constants.study.rounding import CLAIMING, Rounding
from designs.design import DesignLike, moderately_scaled, with_exact_entries
from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders._support.threads import one_blas_thread
from expanders.neighborhoods.collisions import MAX_SET_SIZE, Collisions
from expanders.neighborhoods.overlap import bound_overlap

Kind = TypeVar("Kind", bound=Constant)


def begin_study(
    X: DesignLike, s: int, budget: Budget, set_size: int = 1, rounding: Rounding = CLAIMING
) -> Study:
    """Measure how close two columns come, which every closed form needs."""
    design = moderately_scaled(with_exact_entries(X))
    p = design.shape[1]
    s = integer(f"s, with p = {p},", s, 1, min(p, MAX_SET_SIZE // 2))
    if design.graph is None:
        return MatrixStudy(design, s, rounding, measure_cosines(design, budget, rounding))
    size = min(p, max(2 * s, set_size))
    collisions = Collisions(design.graph, size, bound_overlap(design.graph, budget))
    return GraphStudy(design, s, rounding, collisions)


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
            search.seek_shares(kernel_budget, lambda: have_kernel_vectors([constant]))
        constant.take_kernel_vector()
        if not is_quick:
            constant.search(budget)
        return constant


def have_kernel_vectors(constants: Sequence[Constant]) -> bool:
    """Hand the best kernel vectors to the constants, and say if none could use a better one."""
    for constant in constants:
        constant.take_kernel_vector()
    return not any(constant.needs_kernel_vector() for constant in constants)
