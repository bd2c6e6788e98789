"""From a question to a model that has been through the table of checks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import isinf

import numpy as np

from designs.recovery.checks import residuals, rivals
from designs.recovery.checks.detection_limit import Limit, unscanned_limit, widened, window_limit
from designs.recovery.checks.windows import windows
from designs.recovery.fit.model import Model
from designs.recovery.question import Question
from designs.recovery.search import Search, search
from expanders.graph import Floats, Mask

_SAY_BACKGROUND = "say whether there is a background"


@dataclass(frozen=True)
class Judgement:
    search: Search
    doubts: tuple[str, ...]
    errors: Floats
    """The standard errors of the model's values, from the windows."""
    replaceable: Mask
    """Marks the entries that a rival does without."""
    too_faint: Mask
    """Marks the entries that a reliable answer leaves to its detection limit."""
    limit: Limit
    notes: tuple[str, ...] = ()

    @property
    def model(self) -> Model:
        return self.search.contest.best


def judge(question: Question) -> Judgement:
    """The checked model. The tail of a compressible signal may add to a given sigma."""
    judgement = _checked(search(question))
    strengths = judgement.model.strengths
    spans_many_sizes = strengths.size >= 3 and strengths.max() > 8 * strengths.min()
    if question.sigma is None or question.lam or not (judgement.doubts and spans_many_sizes):
        return judgement
    other = _checked(search(replace(question, sigma=None)))
    strengths = other.model.strengths
    if other.doubts or strengths.size < 3:
        return judgement
    if strengths.min() >= min(3 * question.threshold, strengths.max() / 4):
        return judgement
    note = (
        "the entries fall off towards the detection limit, and the smaller ones were treated as "
        f"noise: with them it is {other.model.sigma:.3g}, and sigma is {question.sigma:g}"
    )
    return replace(other, notes=(*other.notes, note))


def _checked(found: Search) -> Judgement:
    """Rivals are sought only for a model whose residuals are sound."""
    model, question = found.contest.best, found.contest.question
    doubts = tuple(doubt for check in FIRST_CHECKS for doubt in check(found))
    errors, replaceable, limit = model.errors.copy(), np.zeros(model.count, bool), Limit(0.0)
    for window in windows(model, found.suspects):
        np.maximum.at(errors, *window.standard_errors(model))
        limit = max(limit, window_limit(window, model))
        if not doubts:
            replaceable[model.support.searchsorted(rivals.replaceable_in(window, model))] = True
        question.tick()
    if isinf(limit.size) and model.noise_grows:
        # Weights of very different sizes can make columns seem dependent that are not.
        variances = np.full_like(model.signal, model.hypothesis.variances.max())
        loud = replace(model, hypothesis=model.hypothesis._replace(variances=variances))
        limit = max(window_limit(window, loud) for window in windows(loud, found.suspects))
    notes: tuple[str, ...] = ()
    if not found.scanned:
        limit = Limit(unscanned_limit(model, partners=model.may_miss_a_pair))
        if isinf(limit.size) and not isinf(alone := unscanned_limit(model, partners=0)):
            limit, notes = Limit(alone), ("the limit covers one missed entry here, and no pair",)
        replaceable |= not doubts and rivals.replaceable_without_a_scan(model)
    faint = residuals.too_faint(model, replaceable) & (not doubts)
    # If every column is listed, the limit is the size at which one would not have been.
    size = limit.size or (question.threshold + question.quantile(2)) * errors.max(initial=0)
    unlisted = abs(model.values[faint]) + question.quantile(2) * errors[faint]
    limit = limit._replace(size=widened(unlisted.max(initial=size), model))
    judgement = Judgement(found, doubts, errors, replaceable, faint, limit, notes)
    for check in LATER_CHECKS:
        if not judgement.doubts:
            judgement = replace(judgement, doubts=tuple(check(judgement)))
    return judgement if judgement.doubts else _covering_runs(judgement)


def _covering_runs(judgement: Judgement) -> Judgement:
    """Little speaks for a run beside the listed entries, so the limit covers it."""
    model = judgement.model
    sizes = [
        abs(rival.values[~np.isin(rival.support, model.support)]).max()
        for rival in rivals.distant_rivals(judgement.search, beyond_s=True)
        if model.has_background and not rival.has_background
    ]
    # Entries of more than twice that size are unlikely to belong to the same cluster.
    if not sizes or abs(model.values).max(initial=0) > 2 * max(sizes):
        return judgement
    note = f"the background could also be a run of entries of about {max(sizes):.3g}"
    return replace(
        judgement, notes=(*judgement.notes, note), limit=Limit(max(sizes) + judgement.limit.size)
    )


def background_is_certain(found: Search) -> Iterator[str]:
    model, question = found.contest.best, found.contest.question
    if not model.has_background or question.background is not None:
        return
    level = f"{model.background[question.readings.usable].mean():.3g}"
    if question.sigma == 0:
        yield (
            f"exact readings need a background of {level}, which too many entries could also "
            f"give: {_SAY_BACKGROUND}"
        )
    elif rivals.cancel_the_background(model) or any(
        not rival.has_background and (question.s or rivals.takes_in_listed(rival, model))
        for rival in rivals.distant_rivals(found)
    ):
        yield (
            f"other entries explain the readings as well, without the background of {level}: "
            f"{_SAY_BACKGROUND}"
        )


def every_column_shows(judgement: Judgement) -> Iterator[str]:
    if not isinf(judgement.limit.size):
        return
    names = [judgement.model.question.name_column(column) for column in judgement.limit.columns]
    if len(names) == 1:
        yield f"other entries explain the readings as well: an entry in {names[0]} would not show"
    elif names:
        yield (
            f"other entries explain the readings as well: entries in {' and '.join(names)} could "
            "hide each other, unless s or their signs rule that out"
        )
    else:
        yield "without a scan, so many entries or lost readings could hide an entry of any size"


def something_stands_out(judgement: Judgement) -> Iterator[str]:
    model = judgement.model
    if model.question.sigma is None and not model.is_exact and judgement.too_faint.all():
        yield (
            "nothing stands out from the estimated noise, and too many non-zeros would look the "
            "same as none: give sigma to tell them apart"
        )


def beats_chance(judgement: Judgement) -> Iterator[str]:
    if residuals.most_by_chance(judgement.model) > judgement.too_faint.sum():
        count = judgement.model.question.readings.count
        yield f"so many entries could fit {count} readings this well by chance"


def has_no_near_rival(judgement: Judgement) -> Iterator[str]:
    yield from _without(judgement, judgement.replaceable)


def has_no_distant_rival(judgement: Judgement) -> Iterator[str]:
    lacking = rivals.complement_a_run(judgement.model)
    for rival in rivals.distant_rivals(judgement.search):
        lacking |= ~np.isin(judgement.model.support, rival.support)
    yield from _without(judgement, lacking)
    if (column := judgement.search.distant.cheaper_column) is not None and not lacking.any():
        name = judgement.model.question.name_column(column)
        yield f"other entries explain the readings as well, such as {name}"


def _without(judgement: Judgement, lacking: Mask) -> Iterator[str]:
    if (columns := judgement.model.support[lacking & ~judgement.too_faint]).size:
        name = judgement.model.question.name_column(columns[0])
        yield f"other entries explain the readings as well, without {name}"


def sigma_hides_nothing(judgement: Judgement) -> Iterator[str]:
    model, question = judgement.model, judgement.model.question
    if not question.sigma or question.lam or model.is_exact or not residuals.is_much_quieter(model):
        return
    other = search(replace(question, sigma=None)).contest.best
    further = np.setdiff1d(other.support, model.support)
    if 2 * other.sigma < question.sigma and further.size:
        yield (
            f"the readings are much quieter than sigma = {question.sigma:g}, and further entries "
            f"stand out from their own noise, such as {question.name_column(further[0])}: lower "
            "sigma, or leave it out"
        )


FIRST_CHECKS: list[Callable[[Search], Iterator[str]]] = [
    background_is_certain,
    residuals.converged,
    residuals.are_sums,
    residuals.few_entries,
    residuals.few_wrong_readings,
    residuals.keeps_to_sigma,
    residuals.replicates_agree,
]
"""These cost little, and all their doubts are reported."""
LATER_CHECKS: list[Callable[[Judgement], Iterator[str]]] = [
    every_column_shows,
    something_stands_out,
    beats_chance,
    has_no_near_rival,
    has_no_distant_rival,
    sigma_hides_nothing,
]
"""These rest on the windows, and end at the first doubt."""
