"""Explanations that differ from the best one in many entries, so that no local search finds them.

Between unrelated real values such a tie has probability 0. It takes two sets of columns with the
same sum, or one set whose sum is a constant. Reed–Solomon and greedy graphs have the latter: a run
of neighbouring columns meets every row about once.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from designs.design import Design
from designs.guarantees.transition import gaussian_transition
from designs.recovery.design_facts import design_facts
from designs.recovery.fit.contest import Contest
from designs.recovery.fit.model import BACKGROUNDS, Model
from designs.recovery.fit.pool import Candidates, Pool, is_few
from designs.recovery.proposals.scans import is_small, most_correlated
from designs.recovery.proposals.view import largest_first, view_problem
from designs.recovery.tuning import CLEAR, FALSE_ALARMS
from designs.solvers.fit import Fit
from designs.solvers.lasso import LassoPath
from expanders.graph import Floats, Ints

_MOST_MULTIPLES = 4
_LONGEST_RUN = 1000


class Distant(NamedTuple):
    models: list[Model]
    """The best model before the search, and those from the distant starts."""
    cheaper_column: int | None = None
    """One that is not listed, of a signal with the same readings and no larger ℓ₁ norm."""


def run_length(design: Design) -> int:
    n, p = design.shape
    return min(p, max(1, round(n * p / max(1, design.nnz))))


def has_equal_sums(design: Design) -> bool:
    """Whether the sets of columns that users pick, such as runs, may have the sum of other sets."""
    graph = design.graph
    if graph is None:
        return is_small(design) and design.nnz < design.shape[0] * design.shape[1]
    return graph.unshuffled is graph and (is_small(design) or graph.overlap_bound < graph.degree)


def look_far(contest: Contest, suspects: Ints, scanned: bool) -> Distant:
    """Fit from runs, and from the columns of least ℓ₁ norm. The fits also enter the contest."""
    model, question, design = contest.best, contest.question, contest.question.design
    hypothesis, cheaper = model.hypothesis, None
    if question.lam or not is_few(design, model.count) or run_length(design) > _LONGEST_RUN:
        return Distant([])
    if model.has_background and question.background is None:
        others = {k: shape for k, shape in hypothesis.shapes.items() if k not in BACKGROUNDS}
        hypothesis = hypothesis._replace(shapes=others)
        starts = _in_place_of_the_background(contest, scanned)
    else:
        starts, cheaper = _in_place_of_equal_entries(contest, scanned)
    if question.background is False and scanned and not contest.explained:
        # The ℓ₁ norm cannot tell one run from another. What is left beside a constant can.
        y, usable = question.readings.y, question.readings.usable
        starts += _likeliest_runs(
            design, most_correlated(model, (y - y[usable].mean()) * usable, 0)
        )
    if not starts:
        return Distant([])
    columns = np.unique(np.concatenate([*starts, model.support, suspects]))
    pool = Pool(question, Candidates.of(design, columns), hypothesis)
    models = [pool.search(pool.places(np.append(start, model.support)), 0) for start in starts]
    for other in models:
        if other.count <= (question.s or other.count):
            contest.enter(other, model)
    return Distant([model, *models], cheaper)


def _in_place_of_the_background(contest: Contest, scanned: bool) -> list[Ints]:
    """Enough entries imitate any background. Beyond s, the listed ones must point to a run."""
    model, design, s = contest.best, contest.question.design, contest.question.s
    # Faint entries may be false here, as they can come from the differences within a run.
    clear = model.support[model.strengths > CLEAR * contest.question.threshold]
    clustered = _are_clustered(design, clear) or _are_clustered(design, model.support)
    is_within_s = s is not None and 2 * (model.count + s) >= run_length(design)
    if not (is_within_s or clustered):
        return []
    starts = _likeliest_runs(design, np.append(model.support, clear))
    if is_within_s and scanned and is_small(design):
        starts.append(largest_first(_least_norm_fit(contest, []), design))
    return starts


def _in_place_of_equal_entries(contest: Contest, scanned: bool) -> tuple[list[Ints], int | None]:
    """The starts, and a column that the ℓ₁ norm prefers where a coincidence is to be expected."""
    model, design = contest.best, contest.question.design
    (n, p), alike = design.shape, _most_alike(model)
    if alike < 2 or model.is_unique:
        return [], None
    # A run leaves far fewer rows empty than the share exp(−count/length) of scattered entries.
    fills_rows = 2 * (model.signal == 0).mean() < np.exp(-model.count / run_length(design))
    is_like_a_run = 2 * alike >= model.count and (
        fills_rows or _are_clustered(design, model.support)
    )
    is_regular = is_like_a_run or are_multiples(model.values, model.errors)
    may_fill_a_run = is_regular and 2 * model.count >= run_length(design)
    starts = _likeliest_runs(design, model.support) if may_fill_a_run else []
    expects_ties = is_regular and has_equal_sums(design)
    is_in_reach = is_small(design) or gaussian_transition(p, model.count) < n
    if not (scanned and (expects_ties or (is_in_reach and 3 * alike >= 2 * model.count))):
        return starts, None
    fit = _least_norm_fit(contest, list(model.amounts))
    is_new = (fit.support < p) & ~np.isin(fit.support, model.support)
    # The Lasso's shrinkage alone gives other columns a little.
    if abs(fit.values[is_new]).sum() <= abs(model.values).min() / 5:
        return starts, None
    largest = int(fit.support[is_new][abs(fit.values[is_new]).argmax()])
    return [*starts, largest_first(fit, design)], largest if expects_ties else None


def _are_clustered(design: Design, listed: Ints) -> bool:
    """Whether most of these ascending columns, if there are any, lie within two runs' length."""
    reach = np.minimum(2 * run_length(design), design.shape[1] - listed)
    together = listed.searchsorted(listed + reach) - np.arange(listed.size)
    return bool(not listed.size or 2 * together.max() > listed.size)


def _most_alike(model: Model) -> int:
    """The most entries that may have one size."""
    sizes, errors = abs(model.values), model.errors
    alike = abs(sizes - sizes[:, None]) <= 2 * np.hypot(errors, errors[:, None])
    return int(alike.sum(axis=1).max(initial=0))


def are_multiples(values: Floats, errors: Floats) -> bool:
    """Whether all the values could be small whole multiples of one number."""
    sizes, weights = abs(values), errors**-2
    for unit in (sizes.min(), sizes.min() / 2):
        multiples = np.rint(sizes / unit)
        fitted = multiples * (weights @ (multiples * sizes)) / (weights @ multiples**2)
        fits = chdtrc(max(1, sizes.size - 1), weights @ (sizes - fitted) ** 2) > FALSE_ALARMS
        # Multiples that lie within a few errors of each other would fit any values.
        resolved = multiples.max() == 1 or unit > 12 * errors.max()
        if fits and resolved and multiples.max() <= _MOST_MULTIPLES:
            return True
    return False


def _likeliest_runs(design: Design, listed: Ints) -> list[Ints]:
    """The three aligned runs that hold the most listed columns, and the family's first two."""
    length, p = run_length(design), design.shape[1]
    numbers, counts = np.unique(listed // length, return_counts=True)

    def run(number: int) -> Ints:
        return number * length + np.arange(max(0, min(length, p - number * length)))

    runs = [run(int(number)) for number in numbers[np.argsort(-counts, kind="stable")[:3]]]
    graph = design.graph
    return runs + [graph.from_unshuffled(run(i)) if graph else run(i) for i in (0, 1)]


def _least_norm_fit(contest: Contest, shapes: list[str]) -> Fit:
    """The least ℓ₁ explanation of the best fit, where a tie goes against the listed columns."""
    model, design = contest.best, contest.question.design
    scales = design_facts(design).column_scales
    factors = np.ones(design.shape[1]) if scales is None else scales.copy()
    factors[model.support] *= 0.99
    y = model.signal + model.background
    path = LassoPath(view_problem(model, y, model.used, shapes, factors))
    fit = path.solve(path.lam_max / 300 or 1, tol=1e-7)
    contest.converged &= fit.converged
    return fit
