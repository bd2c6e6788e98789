"""A comparison in sentences. Wins and losses come from the same words and rules."""

from collections.abc import Iterator
from itertools import groupby

from designs.experiments.comparison.results import MEASURE_NAMES, Comparison, Contrast
from designs.experiments.comparison.trials import PATTERNS, SHUFFLE_SEED
from designs.experiments.comparison.winners import sparsity_span
from designs.experiments.report.page import listed

_OUTCOMES = ("worse", "better")


def answer(result: Comparison) -> Iterator[str]:
    yield from findings(result)
    yield from cautions(result)


def findings(result: Comparison) -> Iterator[str]:
    yield " ".join(_proofs(result))
    yield from signal_bounds_in_words(result)
    contrasts = (*result.overall, *result.against_baselines)
    for _, overall in groupby(contrasts, lambda contrast: (contrast.design, contrast.rival)):
        yield " ".join(_against(result, list(overall)))
    if len(result.sparsities) > 1:
        yield _where_they_fail(result)
    yield f"Brackets hold 95% intervals, from {result.trials:,} paired trials at each point."


def cautions(result: Comparison) -> Iterator[str]:
    """What a reader must know even if they read nothing but the opening."""
    for design in result.designs:
        if design.oracle.violations:
            yield f"For {design.name}: {design.oracle.verdict} That is a bug."
        cells = result.select(result.cells, design=design.name)
        if violations := sum(cell.bounds.violations for cell in cells if cell.bounds):
            yield (
                f"For {design.name}: a bound for the signal at hand was violated in {violations:,} "
                "fits, which trials.csv marks. That is a bug."
            )
    yield from _order_warnings(result)
    if result.left_out:
        yield (
            f"Left out to keep to the budget: {'; '.join(result.left_out)}. To have more, raise "
            "the budget, or ask by name for the baselines, or for the estimators and sparsities."
        )
    takes_lam = any(row["lam"] for row in result.rows)
    if takes_lam and result.lam >= result.amplitude and "signal" not in result.functions:
        yield (
            f"λ = {result.lam:.3g} is above the signals' smallest entries, so no design can be "
            f"expected to find them: lower {'λ' if result.lam_given else 'σ'} to tell the designs "
            "apart."
        )
    if result.unconverged:
        yield f"Fits that did not converge: {result.unconverged:,}. The means include them."


def signal_bounds_in_words(result: Comparison) -> Iterator[str]:
    sought = [(cell.s, cell.bounds) for cell in result.cells if cell.bounds]
    proved = [(s, tally) for s, tally in sought if tally.proved]
    if proved:
        tallies = [tally for _, tally in sought]
        judged = sum(tally.judged for tally in tallies)
        held = judged - sum(tally.violations for tally in tallies)
        yield (
            f"Bounds for the signal at hand were proved for {sum(t.proved for t in tallies):,} of "
            f"{sum(t.trials for t in tallies):,} fits, up to s = {max(s for s, _ in proved)}, and "
            f"held in {'all' if held == judged else f'{held:,} of the'} {judged:,} that converged "
            "on the noise's event."
        )
    elif sought:
        yield "No bound for the signal at hand was found in any trial."


def in_text(result: Comparison, estimator: str) -> str:
    """An estimator's title after a preposition: "the Lasso", but "basis pursuit" and "recover"."""
    title = result.estimators[estimator]
    return f"the {title}" if title != estimator and title[0].isupper() else title


def _order_warnings(result: Comparison) -> Iterator[str]:
    sentences = []
    for design in result.designs:
        harmed = [
            e for e in result.select(result.order_effects, design=design.name) if e.much_worse
        ]
        if not harmed:
            continue
        certain = [effect for effect in harmed if effect.error_ratio.low > 1]
        shown = certain or harmed
        worst = max(
            shown,
            key=lambda e: e.shuffled["ranked_support"].value - e.as_built["ranked_support"].value,
        )
        kinds = [title for name, title in PATTERNS.items() if any(e.signal == name for e in shown)]
        built, shuffled = (m["ranked_support"].value for m in (worst.as_built, worst.shuffled))
        sentences.append(
            f"As built, {design.name} {'is' if certain else 'looks'} much worse on {listed(kinds)}"
            f"{'' if certain else ', though the trials are too few to be sure'}: at s = {worst.s} "
            f"it ranks the support first in {built:.0%} of trials, and in {shuffled:.0%} once "
            "shuffled."
        )
    if sentences:
        yield (
            f"{' '.join(sentences)} If your non-zeros may lie together and share a sign, shuffle "
            f"the columns with build --shuffle {SHUFFLE_SEED} or X.shuffled(). That keeps every "
            "proof."
        )


def _proofs(result: Comparison) -> Iterator[str]:
    ours = result.designs[0]
    yield (
        f"The {ours.name} design has {ours.n:,} rows for {result.p:,} unknowns"
        f"{', so it does not compress' * (ours.n >= result.p)}."
    )
    if ours.recovery_s:
        yield f"Without noise, it is proved to recover every signal up to s = {ours.recovery_s}."
    proved = [design.name for design in result.designs if design.oracle.certificate]
    unproved = [design.name for design in result.designs if design.name not in proved]
    checks = sum(check.trials for design in result.designs for check in design.oracle.checks)
    subject = f"oracle inequalities for every signal at s = {result.s}"
    if proved:
        violated = any(design.oracle.violations for design in result.designs)
        held = "" if violated else f", and held in all {checks:,} checks"
        yield f"The {subject} are proved for {listed(proved)}{held}."
    if unproved:
        claim = "them" if proved else f"the {subject}"
        yield f"No proof of {claim} was found for {listed(unproved)}."


def _against(result: Comparison, overall: list[Contrast]) -> Iterator[str]:
    """`overall` has one pair of designs, with each estimator."""
    designs = {design.name: design for design in result.designs}
    ours, rival = designs[overall[0].design], designs[overall[0].rival]
    outcomes = [word for word in _OUTCOMES if any(c.outcome == word for c in overall)]
    verdict = {
        0: "is not measurably better or worse",
        1: f"does {''.join(outcomes)}",
        2: "does worse with one estimator and better with another",
    }[len(outcomes)]
    rows = f", which has {rival.n:,} rows" * (rival.n != ours.n)
    span = f"{'over' if len(result.sparsities) > 1 else 'at'} {sparsity_span(result.sparsities)}"
    ratios = [
        f"{c.estimate} with {in_text(result, c.estimator)}"
        + f" (up to s = {c.s})" * (c.s < result.sparsities[-1])
        for c in overall
    ]
    yield (
        f"Against {rival.name}{rows}, the {ours.name} design {verdict} {span}: the ratio of its "
        f"ℓ₁ error to the rival's is {listed(ratios)}."
    )
    for outcome in _OUTCOMES:
        wanted = {"design": ours.name, "rival": rival.name, "outcome": outcome}
        if found := result.select(result.contrasts, **wanted):
            yield f"At single points it is {outcome} in {_places(result, found)}."


def _places(result: Comparison, contrasts: list[Contrast]) -> str:
    phrases = []
    for measure, name in MEASURE_NAMES.items():
        own = result.select(contrasts, measure=measure)
        places = {
            "s": dict.fromkeys(str(c.s) for c in own if c.sigma == result.sigma),
            "σ": dict.fromkeys(f"{c.sigma:g}" for c in own if c.sigma != result.sigma),
        }
        if at := [f"{axis} = {', '.join(some)}" for axis, some in places.items() if some]:
            phrases.append(f"{name} ({'; '.join(at)})")
    return listed(phrases)


def _where_they_fail(result: Comparison) -> str:
    estimator = next(iter(result.estimators))
    cells = result.select(result.cells, estimator=estimator, sigma=result.sigma)
    if all(cell.measures["ranked_support"].value == 1 for cell in cells):
        return f"With {in_text(result, estimator)}, every fit ranked the support first."

    def distance_from_even(s: int) -> float:
        rates = [cell.measures["ranked_support"].value for cell in cells if cell.s == s]
        return abs(sum(rates) / len(rates) - 0.5)

    s = min((cell.s for cell in cells), key=distance_from_even)
    shown = [f"{c.measures['ranked_support']} for {c.design}" for c in cells if c.s == s]
    return (
        f"The sweep comes nearest to even odds at s = {s}. There the largest entries of "
        f"{in_text(result, estimator)} are the true ones at a rate of {listed(shown)}."
    )
