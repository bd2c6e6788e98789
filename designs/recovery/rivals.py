"""Other signals with the same readings, which no short sequence of moves leads to.

If the values are unrelated real numbers, such a rival would be a coincidence of probability 0. If
many of them are equal, a set of columns with the same sum as another set is enough.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from designs.recovery.evidence import Evidence
from designs.recovery.model import Model
from designs.recovery.runs import likeliest_runs, run_length
from designs.recovery.scans import is_small
from designs.recovery.view import evening_factors, strongest_first, view_problem
from designs.solvers.fit import Fit
from designs.solvers.lasso import LassoPath

_MOST_MULTIPLES = 4


def no_distant_rival(evidence: Evidence) -> Iterator[str]:
    model, design, graph = evidence.model, evidence.design, evidence.design.graph
    if not evidence.count or evidence.is_unique:
        return
    # Small and algebraic designs have many such sets. There, whole multiples of one value, and
    # similar entries that fill the rows as a run does, are trusted only if the ℓ₁ norm singles
    # them out.
    is_algebraic, alike = bool(graph and graph.overlap_bound < graph.degree), _most_alike(model)
    fills_rows = 2 * alike >= evidence.count and _fills_the_rows(evidence, is_algebraic)
    strict = (is_algebraic or is_small(design)) and (fills_rows or _are_multiples(model))
    if not strict and alike < max(2, 0 if is_small(design) else 2 * evidence.count / 3):
        return
    fit = _least_norm_fit(evidence)
    if not fit.converged:
        yield "the solver did not converge in its search for another explanation"
    elif (column := _rival_column(evidence, fit, strict)) is not None:
        yield f"other entries explain the readings as well, such as {evidence.name_column(column)}"


def _rival_column(evidence: Evidence, fit: Fit, strict: bool) -> int | None:
    model, design = evidence.model, evidence.design
    others = (fit.support < design.shape[1]) & ~np.isin(fit.support, model.support)
    if strict and abs(fit.values[others]).sum() > 0.2 * abs(model.values).min():
        return int(fit.support[others][abs(fit.values[others]).argmax()])
    starts = [strongest_first(evidence.refit, fit.support, fit.values)] * bool(others.any())
    if 2 * evidence.count >= run_length(design):
        starts += likeliest_runs(design, model.support)
    for start in starts:
        stepwise = evidence.among(start)
        rival = stepwise.best_from(stepwise.fresh_places(np.append(start, model.support)), 0)
        new = np.setdiff1d(rival.support, model.support)
        replaces = new.size and np.setdiff1d(model.support, rival.support).size
        if replaces and rival.score < model.score + evidence.margin:
            return int(new[0])
    return None


def _fills_the_rows(evidence: Evidence, is_algebraic: bool) -> bool:
    """Whether the entries leave fewer rows empty than scattered ones would."""
    runs = evidence.count / run_length(evidence.design)
    share = (evidence.model.signal == 0).mean() / np.exp(-runs)
    return bool(evidence.design.graph and runs > 0.7 and share < (0.85 if is_algebraic else 0.4))


def _most_alike(model: Model) -> int:
    sizes, errors = abs(model.values), model.errors
    return int((abs(sizes - sizes[:, None]) <= 2 * np.hypot(errors, errors[:, None])).sum(1).max())


def _are_multiples(model: Model) -> bool:
    """Whether all the values could be small whole multiples of one number."""
    sizes, weights = abs(model.values), model.errors**-2
    for unit in (sizes.min(), sizes.min() / 2):
        multiples = np.rint(sizes / unit)
        fitted = multiples * (weights @ (multiples * sizes)) / (weights @ multiples**2)
        fits = chdtrc(max(1, sizes.size - 1), weights @ (sizes - fitted) ** 2) > 0.01
        # With large errors, finer steps would fit any values.
        resolved = multiples.max() == 1 or unit > 12 * model.errors.max()
        if fits and resolved and multiples.max() <= _MOST_MULTIPLES:
            return True
    return False


def _least_norm_fit(evidence: Evidence) -> Fit:
    """The least ℓ₁ explanation of the fitted signal, where a tie goes against the listed ones."""
    model, design = evidence.model, evidence.design
    factors = evening_factors(design)
    factors = np.ones(design.shape[1]) if factors is None else factors
    factors[model.support] *= 0.99
    backgrounds = evidence.refit.backgrounds[model.background_terms]
    nonnegative = evidence.settings.nonnegative
    path = LassoPath(
        view_problem(design, model.signal, model.used, backgrounds, factors, nonnegative)
    )
    return path.solve(path.lam_max / 300 or 1, tol=1e-7)
