"""From readings to a checked model, weighing the explanations that one search cannot compare."""

from dataclasses import dataclass, replace

import numpy as np

from designs.design import Design
from designs.recovery.background import (
    explanations_by_entries,
    takes_in_listed,
    through_a_background,
)
from designs.recovery.checks import doubts_about
from designs.recovery.evidence import Evidence
from designs.recovery.model import Model, Settings
from designs.recovery.readings import Readings
from designs.recovery.search import Search, search

# Entries up to this many times those of a run could belong to the same cluster.
_LIKE_A_RUN = 2


@dataclass(frozen=True)
class Judgement:
    evidence: Evidence
    doubts: tuple[str, ...]
    notes: tuple[str, ...] = ()
    least_limit: float = 0.0
    """The size of entries that could be hidden in the background, or in readings of 0."""

    def doubted(self, doubt: str) -> "Judgement":
        return replace(self, doubts=(*self.doubts, doubt))


def decide(design: Design, data: Readings, settings: Settings, method: str | None) -> Judgement:
    """The checked model. A given sigma that the readings contradict gets a second opinion."""
    verdict = _checked(design, data, settings, method)
    model, sigma = verdict.evidence.model, settings.sigma
    if sigma is None:
        return _with_estimated_noise(verdict, method)
    if settings.lam or (verdict.evidence.refit.is_exact and not verdict.doubts):
        return verdict
    may_have_tail = bool(verdict.doubts) and _spans_many_sizes(model)
    if not (may_have_tail or (not verdict.doubts and _is_much_quieter(model, sigma))):
        return verdict
    estimated = _checked(design, data, replace(settings, sigma=None), method)
    other = estimated.evidence.model
    if may_have_tail:
        if estimated.doubts or not _falls_to_the_limit(other, settings.quantile(design.shape[1])):
            return verdict
        note = (
            "the entries fall off towards the detection limit, and the smaller ones were treated "
            f"as noise: with them it is {other.sigma:.3g}, and sigma is {sigma:g}"
        )
        return replace(estimated, notes=(*estimated.notes, note))
    further = np.setdiff1d(other.support, model.support)
    if 2 * other.sigma < sigma and further.size:
        return verdict.doubted(
            f"the readings are much quieter than sigma = {sigma:g}, and further entries stand out "
            f"from their own noise, such as {verdict.evidence.name_column(further[0])}: lower "
            "sigma, or leave it out"
        )
    return verdict


def _checked(design: Design, data: Readings, settings: Settings, method: str | None) -> Judgement:
    found = search(design, data, settings, method)
    if settings.background is False and not found.refit.explained:
        found = through_a_background(found)
    model, hidden = found.refit.model, 0.0
    level = model.background[data.usable].mean()
    for plain in explanations_by_entries(found):
        rival = plain.refit.model
        if settings.s or takes_in_listed(rival, model):
            # A background that saves no entries was only a detour of the search.
            if rival.support.size <= model.support.size:
                return _examined(plain)
            doubt = (
                f"a background of {level:.3g} with fewer entries explains the readings as well: "
                "say whether there is a background"
            )
            return _examined(plain, doubt)
        hidden = max(
            hidden, abs(rival.values[~np.isin(rival.support, model.support)]).max(initial=0)
        )
    verdict = _examined(found)
    if not hidden or abs(model.values).max(initial=0) > _LIKE_A_RUN * hidden:
        return verdict
    # Little speaks for such entries, so the background stands, and the limit covers them.
    note = f"the background could also be a run of entries of about {hidden:.3g}"
    return replace(verdict, notes=(note,), least_limit=hidden + verdict.evidence.limit[0])


def _examined(found: Search, *known_doubts: str) -> Judgement:
    evidence = Evidence(found)
    return Judgement(evidence, tuple(doubts_about(evidence, known_doubts)))


def _with_estimated_noise(verdict: Judgement, method: str | None) -> Judgement:
    """Readings that are rounded, or reported as 0 below some level, look quieter than they are."""
    evidence = verdict.evidence
    data, model = evidence.data, evidence.model
    if evidence.refit.is_exact and not model.outliers.size:
        return verdict
    if model.sigma < data.step / 3:
        verdict = _checked(evidence.design, data.as_rounded(), evidence.settings, method)
    sizes, design = abs(data.y[data.usable]), evidence.design
    if evidence.refit.is_exact or 5 * (sizes == 0).sum() < sizes.size:
        return verdict
    faintest = sizes[sizes > 0].min() * design.max_column_sum / design.max_column_norm**2
    return replace(verdict, least_limit=max(verdict.least_limit, faintest))


def _spans_many_sizes(model: Model) -> bool:
    return bool(model.support.size >= 3 and model.strengths.max() > 8 * model.strengths.min())


def _falls_to_the_limit(model: Model, threshold: float) -> bool:
    """Whether the entries look like the head of a compressible signal."""
    strengths = model.strengths
    return bool(strengths.size >= 3 and strengths.min() < min(3 * threshold, strengths.max() / 4))


def _is_much_quieter(model: Model, sigma: float) -> bool:
    """Whether a quarter of the readings without signal agree far better than sigma suggests."""
    quiet = np.sort(model.residual[model.used & (model.signal == 0)])
    if quiet.size < 8:
        return 3 * model.scatter < sigma
    # The middle quarter of normal noise spans 0.64σ.
    span = max(4, quiet.size // 4)
    return bool((quiet[span:] - quiet[:-span]).min() < 0.08 * sigma)
