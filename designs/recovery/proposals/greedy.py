"""Columns from scans of the residual, in stages. Each fit uncovers the next smaller entries.

Thousands of entries need only a few stages, unless they are of one size and crowd the rows.
"""

from designs.design import Design
from designs.recovery.fit.contest import Contest
from designs.recovery.fit.pool import is_few
from designs.recovery.proposals import message_passing
from designs.recovery.proposals.scans import most_correlated

_MOST_STAGES = 30
# Even a design for many entries has this many rows for each.
_ROWS_AN_ENTRY = 8


def serves(design: Design) -> bool:
    return design.can_scan


def is_promising(contest: Contest) -> bool:
    """Whether the design has room for many entries, and message passing has no advantage."""
    question, design = contest.question, contest.question.design
    if is_few(design, question.readings.count // _ROWS_AN_ENTRY):
        return False
    return not message_passing.goes_first(question)


def propose(contest: Contest) -> None:
    for _ in range(_MOST_STAGES):
        model = contest.best
        extra = 2 * max(model.count, min(contest.question.s or 0, model.freedom))
        if not contest.offer(most_correlated(model, model.weights * model.residual, extra)):
            contest.exhausted = contest.best
            return
        if contest.explained:
            return
