"""Which decoders propose columns, and in what order."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from designs.recovery.decoders import DECODERS
from designs.recovery.fit.contest import Contest
from designs.recovery.proposals.distant import Distant, look_far
from designs.recovery.proposals.scans import complete
from designs.recovery.question import Question
from expanders._support.budget import WORK_PER_SECOND
from expanders.graph import Ints

_SCANS_OF_AN_EASY_DECODING = 3
# A scan that takes longer than this is not made for an answer that already has its s entries.
_LONG_SCAN = 0.7 * WORK_PER_SECOND


@dataclass(frozen=True)
class Search:
    contest: Contest
    method: str
    scanned: bool
    suspects: Ints
    """The ascending columns, the listed ones among them, on which the answer is checked."""
    distant: Distant


def search(question: Question) -> Search:
    """Let decoders propose in turn until the readings are explained, then look for weak entries."""
    contest, method, scanned = Contest(question), "", True
    for name in [question.method] if question.method else _default_decoders(contest):
        if method and contest.explained:
            break
        DECODERS[method := name].propose(contest)
        if not DECODERS[name].scans and (question.method or not _is_worth_scanning(contest)):
            scanned = False
            break

    def find_suspects() -> Ints:
        return complete(contest) if scanned else np.union1d(contest.offered, contest.best.support)

    for _ in range(2):
        suspects, before = find_suspects(), contest.best
        distant = look_far(contest, suspects, scanned)
        if contest.best.has_terms_of(before):
            break
    else:
        suspects = find_suspects()
    return Search(contest, method, scanned, suspects, distant)


def _default_decoders(contest: Contest) -> Iterator[str]:
    """One that is cheaper than a scan, those that suit the readings, and then an estimator."""
    question, design = contest.question, contest.question.design
    others = {name: d for name, d in DECODERS.items() if not (d.is_estimator or question.lam)}
    for name, decoder in sorted(others.items(), key=lambda item: item[1].scans):
        if not decoder.serves(design):
            continue
        if decoder.scans:
            is_worth_trying = decoder.is_promising(contest)
        else:
            scans = _SCANS_OF_AN_EASY_DECODING * design.scan_work
            work = decoder.estimated_work(design, question.s)
            is_worth_trying = not design.can_scan or work < scans
        if is_worth_trying:
            yield name
    estimator = "basis-pursuit" if question.sigma == 0 and question.lam is None else "lasso"
    known = {"constant", *contest.best.amounts}
    yield estimator
    if contest.best.amounts.keys() - known:
        # It has worked without a shape that the readings have since shown.
        yield estimator


def _is_worth_scanning(contest: Contest) -> bool:
    design, model = contest.question.design, contest.best
    if not design.can_scan or (model.is_exact and contest.explained):
        return False
    has_all = contest.explained and model.count == contest.question.s
    return not (has_all and design.scan_work > _LONG_SCAN)
