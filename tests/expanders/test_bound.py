from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from math import inf

import pytest

from expanders import Bound, Verdict
from expanders._support.budget import Budget
from expanders.bound import rounded

TWELFTH = Fraction(1, 12)


def test_verdicts_are_exact_at_the_boundary():
    bound = Bound(TWELFTH, TWELFTH, "")
    assert bound.at_most(TWELFTH) is bound.equal_to(TWELFTH) is Verdict.PROVED
    assert bound.below(TWELFTH) is bound.above(TWELFTH) is Verdict.REFUTED
    assert bound.at_most(1 / 12) is Verdict.REFUTED  # That float is a little smaller.


def test_only_a_proof_is_truthy():
    verdicts = [Bound(1, 3, "").at_most(limit) for limit in (0, 2, 3)]
    assert verdicts == [Verdict.REFUTED, Verdict.UNDECIDED, Verdict.PROVED]
    assert list(map(bool, verdicts)) == [False, False, True]


@pytest.mark.parametrize(
    ("lower", "upper", "tight"),
    [
        (1, 1 + 9e-7, True),
        (1, 1 + 2e-6, False),
        (0, 1e-20, False),
        (1, inf, False),
        (inf, inf, True),
    ],
)
def test_tight(lower, upper, tight):
    assert Bound(lower, upper, "").tight is tight


@pytest.mark.parametrize("lower", [2, float("nan")])
def test_an_empty_interval_is_refused(lower):
    with pytest.raises(ValueError, match="lower ≤ upper"):
        Bound(lower, 1, "")


def test_a_work_budget_is_shared_and_never_reads_the_clock(monkeypatch):
    monkeypatch.setattr("expanders._support.budget.monotonic", pytest.fail)
    budget = Budget(work=100)
    part = budget.share(0.5)
    assert part.take(30)
    assert not part.take(30)
    assert (part.remaining, budget.remaining) == (20, 70)


def test_printed_ends_are_rounded_outward():
    assert (rounded(0.20749, ROUND_CEILING, 3), rounded(0.20751, ROUND_FLOOR, 3)) == (
        "0.208",
        "0.207",
    )
    assert rounded(TWELFTH, ROUND_CEILING) == "1/12"
