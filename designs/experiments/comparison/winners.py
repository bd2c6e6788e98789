"""Who wins at what: the table with which a comparison opens."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from designs.experiments.comparison.results import MEASURE_NAMES, SAME, Entrant, Ranking
from designs.experiments.comparison.statistics import Statistics
from designs.simulation import intervals
from expanders._support.memory import format_bytes


def contests(
    designs: Sequence[Entrant], statistics: Statistics, titles: Mapping[str, str]
) -> Iterator[Ranking]:
    """The measured contests for each estimator, then those that are proved or counted."""
    for estimator in statistics.estimators:
        scope = f"({titles[estimator]}, {sparsity_span(statistics.sparsities(estimator))})"
        for rate in ("ranked_support", "exact_support"):
            yield _support(statistics, estimator, rate, f"{MEASURE_NAMES[rate]} {scope}")
        yield _error(statistics, estimator, f"ℓ₁ error {scope}")

    def exact(
        question: str, score: Callable[[Entrant], float], text: Callable[[Entrant], str]
    ) -> Ranking:
        best = max(map(score, designs))
        winners = tuple(design.name for design in designs if score(design) == best)
        return Ranking(question, {d.name: text(d) for d in designs}, winners, measured=False)

    yield exact("exact recovery proved", lambda d: d.recovery_s, proved_text)
    yield exact(
        f"bounds for every signal, s = {designs[0].oracle.s}",
        lambda d: d.oracle.certificate is not None,
        lambda d: "yes" if d.oracle.certificate else "no",
    )
    if len({design.n for design in designs}) > 1:
        yield exact("rows", lambda d: -d.n, lambda d: f"{d.n:,}")
    yield exact("storage", lambda d: -d.nbytes, storage_text)


def proved_text(design: Entrant) -> str:
    return f"s ≤ {design.recovery_s}" if design.recovery_s else "no"


def storage_text(design: Entrant) -> str:
    return format_bytes(design.nbytes) if design.nbytes else "none"


def sparsity_span(sparsities: Sequence[int]) -> str:
    first, last = sparsities[0], sparsities[-1]
    return f"s = {first}" if first == last else f"s = {first} to {last}"


def _error(statistics: Statistics, estimator: str, question: str) -> Ranking:
    errors = {name: statistics.mean_errors(name, estimator) for name in statistics.designs}
    means = {name: float(np.log(own).mean()) for name, own in errors.items()}

    def beats(one: str, other: str) -> bool:
        ratio = intervals.paired_ratio(errors[other], errors[one], statistics.sweep_risk)
        return ratio.low > 1 + SAME

    least = min(means.values())
    values = {name: _multiple(float(np.exp(mean - least))) for name, mean in means.items()}
    ranking = sorted(means, key=means.__getitem__)
    return Ranking(question, values, _unbeaten(ranking, beats), measured=True)


def _multiple(ratio: float) -> str:
    return f"× {ratio:.2f}" if ratio < 100 else f"× {ratio:.2g}"


def _support(statistics: Statistics, estimator: str, rate: str, question: str) -> Ranking:
    found = {name: statistics.sweep(name, estimator, rate) for name in statistics.designs}

    def beats(one: str, other: str) -> bool:
        # The fits of one trial share a draw of the design, so the trials must agree too. They alone
        # would not do, since a few trials with the same lead have no spread and look certain.
        risk, ours, theirs = statistics.sweep_risk, found[one], found[other]
        by_fit = intervals.paired_rate_difference(ours.ravel(), theirs.ravel(), risk)
        by_trial = intervals.mean((ours - theirs).mean(axis=0), risk)
        return min(by_fit.low, by_trial.low) > SAME

    values = {name: f"{own.mean():.0%}" for name, own in found.items()}
    ranking = sorted(found, key=lambda name: -found[name].mean())
    return Ranking(question, values, _unbeaten(ranking, beats), measured=True)


def _unbeaten(names: Sequence[str], beats: Callable[[str, str], bool]) -> tuple[str, ...]:
    return tuple(name for name in names if not any(beats(other, name) for other in names))
