"""Whether another explanation, which lacks a listed entry, fits the readings as well.

A rival may have up to two more entries than the answer, within s, and a background. They cost it
nothing, and so count only for what they explain of the entry: the rival stands if putting the entry
back gains less than one share of η allows. Other listed entries that it must move far count as
extra ones too, since it is then a coincidence among them, and no split of this entry.
"""

from collections.abc import Iterator

import numpy as np

from designs.recovery.checks.kernels import least_gains
from designs.recovery.checks.windows import Window
from designs.recovery.fit.model import Model
from designs.recovery.fit.stepwise import Sweep, Terms, descend, empty_sweep, fitted, room, score
from designs.recovery.proposals.distant import are_multiples, has_equal_sums, run_length
from designs.recovery.proposals.scans import is_small
from designs.recovery.search import Search
from designs.recovery.tuning import FAINT, LOOKAHEAD
from expanders.graph import Ints, Mask

_LOW_DEGREE = 8
# Looking ahead from each entry costs the cube of their number.
_MANY_ENTRIES = 40
# So many entries go to one call of the kernel, between which Ctrl-C is heard.
_BANS_A_CALL = 64


def replaceable_in(window: Window, model: Model) -> Ints:
    """The window's entries that a rival among its columns can do without."""
    question, design, terms = model.question, model.question.design, window.pool.terms
    chosen = window.fit.chosen[: window.fit.size[0]]
    penalties = terms.penalties.copy()
    penalties[: terms.first_shape] = 0
    if "constant" in window.pool.hypothesis.shapes and question.sigma != 0:
        penalties[terms.first_shape] = 0
    most = int((chosen < terms.first_shape).sum()) + question.spare_entries(model.count)
    free_terms = terms._replace(penalties=penalties, most_entries=most)
    # Several columns can stand in for as many others only if they have few rows.
    has_few_rows = design.nnz < _LOW_DEGREE * design.shape[1] or is_small(design)
    lookahead = LOOKAHEAD if has_few_rows else 2
    if model.count > _MANY_ENTRIES or model.is_unique:
        lookahead = 0
    gains, rival = np.empty(window.listed.size), empty_sweep(*window.fit.loadings.shape)
    for first in range(0, gains.size, _BANS_A_CALL):
        part = slice(first, first + _BANS_A_CALL)
        gains[part] = least_gains(
            terms, free_terms, window.fit, rival, window.listed[part], lookahead
        )
    stands = gains < question.quantile(2) ** 2
    if model.may_miss_a_pair and model.count <= _MANY_ENTRIES:
        stands |= _have_a_fresh_rival(window, free_terms, rival)
    return window.pool.columns[window.listed[stands]]


def _have_a_fresh_rival(window: Window, free_terms: Terms, rival: Sweep) -> Mask:
    """Marks the faint entries that a rival can do without, if it starts with no faint term.

    A missed pair can be shared out among faint entries and wrong readings. While the others stay,
    they hide it from the search for a rival of any one. A faint entry has also been picked for
    fitting the noise, so it may still gain much beside the truth: the usual scores decide here.
    """
    terms, fit, size = window.pool.terms, window.fit, window.fit.size[0]
    chosen, stands = fit.chosen[:size], np.zeros(window.listed.size, bool)
    squares = fit.beta[:size] ** 2 / fit.covariance.diagonal()[:size]
    is_faint = squares < FAINT**2 * terms.penalties[chosen]
    for at in np.flatnonzero(np.isin(window.listed, chosen[is_faint])):
        entry = window.listed[[at]]
        start = fitted(terms, np.append(chosen[~is_faint], entry), fit.chosen.size)
        least_gains(terms, free_terms, start, rival, entry, 0)
        banned = np.arange(terms.penalties.size) == entry
        usual_score = descend(terms, rival, banned, fit.chosen.size)
        stands[at] = usual_score < score(terms, fit) and room(free_terms, rival)[0] >= 0
    return stands


def replaceable_without_a_scan(model: Model) -> Mask:
    """Marks the entries that some column of a graph could take over, judged without reading any.

    Another column differs from the entry's own in at least d − ω rows. So the entry is safe if it
    is too strong for noise to favour any of p such columns. It is also safe if even its lowest
    readings stand well above the highest of all other rows.
    """
    question, graph = model.question, model.question.design.graph
    assert graph is not None
    apart = max(1, graph.degree - graph.overlap_bound)
    seen_apart = max(0, apart - graph.most_rows_among(np.flatnonzero(~model.used)))
    strengths = model.strengths * model.sigma / model.sigma_bound
    unsure: Mask = strengths * np.sqrt(seen_apart / (2 * graph.degree)) <= question.threshold
    variance = model.sigma_bound**2 * model.hypothesis.variances[model.used].max()
    for entry in np.flatnonzero(unsure):
        value, own = model.values[entry] * question.design.scale, np.zeros(graph.n, bool)
        own[graph.neighbors(model.support[[entry]])[0]] = True
        # What each row gains, in the score, from holding the entry. A rival may set any row aside.
        without = model.residual + value * own
        losses = np.array([without, without - value]) ** 2 / variance
        losses = np.minimum(losses, question.outlier_threshold**2)
        gains = question.readings.usable * (losses[0] - losses[1])
        given_up, taken = np.sort(gains[own]), -np.sort(-gains[~own])[: graph.degree]
        costs = np.cumsum(given_up[: taken.size] - taken)
        unsure[entry] = costs[apart - 1 :].min(initial=np.inf) <= question.margin
    return unsure


def distant_rivals(search: Search, beyond_s: bool = False) -> Iterator[Model]:
    """Those of the distant models that stand. Only s limits one that does without a background."""
    model, question = search.contest.best, search.contest.question
    for rival in search.distant.models:
        most = model.count + question.spare_entries(model.count)
        if model.has_background and not rival.has_background:
            most = rival.count if beyond_s else question.s or rival.count
        wrong_readings = (rival.outliers.size - model.outliers.size) * question.outlier_threshold**2
        misfit = (rival.used / model.hypothesis.variances / model.sigma**2) @ rival.residual**2
        # Faint entries of a run are left out of the rival, each with less than one threshold.
        fits = misfit + wrong_readings <= model.misfit + 2 * question.threshold**2
        if fits and rival.count <= most and not np.isin(rival.support, model.support).all():
            yield rival


def takes_in_listed(rival: Model, model: Model) -> bool:
    """Whether the rival drops a listed entry or changes several. Any one lies in some run."""
    kept = np.isin(model.support, rival.support)
    shifts = abs(rival.values[np.isin(rival.support, model.support)] - model.values[kept])
    return bool(not kept.all() or (shifts > 3 * model.errors[kept]).sum() > 1)


def complement_a_run(model: Model) -> Mask:
    """Marks the entries that oppose a background, and may be the gaps in a run of others.

    That run must fit within s, or else the values must suggest it: without s by being equal, and
    beyond s by dividing the background.
    """
    design, s, level = model.question.design, model.question.s, model.background.mean()
    opposed: Mask = model.values * design.scale * level < 0
    if not (opposed.any() and design.graph and has_equal_sums(design)):
        return np.zeros(model.count, bool)
    if s and s >= run_length(design) + model.count - 2 * opposed.sum():
        return opposed
    values, errors = model.values, model.errors
    if s:
        values, errors = np.append(values, level / design.scale), np.append(errors, errors[0])
    return opposed & bool(opposed.all() and are_multiples(values, errors))


def cancel_the_background(model: Model) -> bool:
    """If some columns add up to a constant, a part of them looks like it less the other part."""
    design, level = model.question.design, model.background.mean()
    if not design.graph or abs(level) <= model.sigma:
        return False
    value = level / design.scale
    cancelling = (abs(model.values + value) < 4 * model.errors).sum()
    if cancelling >= max(2, run_length(design) / 3):
        return True
    if not has_equal_sums(design):
        return False
    if cancelling and abs(value) > 12 * model.errors.max():
        return True
    # Several such parts leave multiples of one value, in the entries and in the background.
    values, errors = np.append(model.values, value), np.append(model.errors, model.errors[:1])
    return model.count > 1 and not model.is_unique and are_multiples(values, errors)
