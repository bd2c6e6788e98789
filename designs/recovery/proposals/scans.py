"""The scans that look for weak entries, and for the columns on which an answer is checked."""

from math import ceil

import numpy as np
from scipy import sparse

from designs.design import Design, from_graph
from designs.recovery.design_facts import design_facts
from designs.recovery.fit.contest import Contest
from designs.recovery.fit.model import Model
from designs.recovery.proposals.view import View
from designs.solvers.problem import Problem
from expanders.graph import Floats, Ints

_FEW_COLUMNS, _FEW_ENTRIES = 2500, 50_000
_KEPT_COLUMNS = 96
_ROUNDS = 12
_MOST_GROUPS = 8
# A scan finds the columns that resemble any one of a group, if there are this many rows for each.
_ROWS_PER_GROUPED_COLUMN = 40


def is_small(design: Design) -> bool:
    """Whether a fit can consider all the columns at once."""
    return design.shape[1] <= _FEW_COLUMNS and design.nnz <= _FEW_ENTRIES


def is_tall(design: Design) -> bool:
    """Whether a fit can even start from all the columns, as in a regression."""
    return 2 * design.shape[1] <= min(design.shape[0], _FEW_COLUMNS)


def complete(contest: Contest) -> Ints:
    """Look for weaker entries until there are none, and return the columns to check the answer on.

    Those are the likeliest to have been missed, and the hardest to tell from the listed ones.
    """
    question, may_add = contest.question, contest.question.lam is None
    if is_small(question.design) or is_tall(question.design):
        everything = np.arange(question.design.shape[1])
        if may_add and contest.offered.size < everything.size:
            contest.offer(everything)
        return everything
    for _ in range(_ROUNDS):
        model, missed = contest.best, contest.best.support
        if not model.is_exact:
            missed = most_correlated(model, model.weights * model.residual, model.count)
            if may_add and contest.offer(missed):
                if _is_hopeless(contest.best, model):
                    return contest.best.support
                continue
        suspects = np.union1d(missed, _hardest_to_see(contest.best))
        if not (may_add and contest.offer(suspects)):
            return np.union1d(suspects, contest.best.support)
    contest.converged = False
    return contest.best.support


def _is_hopeless(model: Model, before: Model) -> bool:
    """Whether it has too many entries already, and the last scan has not even halved its misfit."""
    return (
        model.count > (model.question.s or model.freedom)
        and 2 * model.scatter**2 > before.scatter**2 > 2 * model.sigma**2
    )


def _hardest_to_see(model: Model) -> Ints:
    """Columns whose rows are mostly shared with listed entries or each other, lost or noisy."""
    question, design, count = model.question, model.question.design, model.count
    facts = design_facts(design)
    found: list[Ints] = [np.empty(0, np.int64)]
    if count:
        listed = design.columns(model.support)
        lengths = np.sqrt((listed * listed).sum(axis=0))
        groups = ceil(_ROWS_PER_GROUPED_COLUMN * count / question.readings.count)
        for group in range(groups := min(count, groups, _MOST_GROUPS)):
            together = listed @ ((np.arange(count) % groups == group) / lengths)
            found.append(most_correlated(model, together - together.mean(), 2 * count // groups))
    lost = 1 - model.weights / model.weights.max()
    if lost.max() > 0.1:
        found.append(most_correlated(model, lost, 0, unsigned=True))
    if facts.column_scales is not None:
        found.append(np.argsort(-facts.column_scales)[: _kept_columns(design)])
        found.append(np.flatnonzero(facts.column_scales == 0)[:1])
    if model.may_miss_a_pair:
        found.append(facts.closest_columns)
    return np.concatenate(found)


def _kept_columns(design: Design) -> int:
    """How many columns of a scan go to the fit. Long columns cost it more, and are less alike."""
    return _KEPT_COLUMNS if design.nnz < 64 * design.shape[1] else _KEPT_COLUMNS // 6


def most_correlated(model: Model, r: Floats, extra: int, unsigned: bool = False) -> Ints:
    """The usual number of columns and `extra` more, with the largest cosines to `r`."""
    design, n = model.question.design, r.size
    count = _kept_columns(design) + extra
    if unsigned and design.pattern:
        design = from_graph(design.pattern)
    elif (factors := design_facts(design).column_scales) is not None:
        design = View(design, np.ones(n, bool), factors, sparse.csc_array((n, 0)))
    scan = Problem(design, model.question.readings.y).scan(r, count)
    model.question.tick()
    return scan.columns if scan.columns.size else np.zeros(1, np.int64)
