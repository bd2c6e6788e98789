"""The opening sentences of a comparison. Wins and losses come from the same words and rules."""

from collections.abc import Iterator

from designs.experiments.comparison.results import MEASURE_NAMES, Comparison, Contrast, Entrant
from designs.experiments.report.page import listed
from designs.experiments.trials import ESTIMATOR_NAMES

_OUTCOMES = ("worse", "better")


def answer(result: Comparison) -> Iterator[str]:
    yield " ".join(_proofs(result))
    for rival in result.designs[1:]:
        yield " ".join(_against(result, rival))
    if len(result.sparsities) > 1:
        yield _where_they_fail(result)
    yield f"Brackets hold 95% intervals, from {result.trials:,} paired trials at each point."
    if result.lam >= 1:
        yield (
            f"At this σ, λ = {result.lam:.3g} is above the signals' smallest entries, so no design "
            "can be expected to find them: lower σ to tell the designs apart."
        )
    if result.unconverged:
        yield f"Fits that did not converge: {result.unconverged:,}. The means include them."


def _proofs(result: Comparison) -> Iterator[str]:
    ours = result.designs[0]
    yield (
        f"The deterministic design has {ours.n:,} rows for {result.p:,} unknowns"
        f"{', so it does not compress' * (ours.n >= result.p)}. Without noise, it is proved to "
        f"recover every signal up to s = {ours.recovery_s}."
    )
    proved = [design.name for design in result.designs if design.oracle.certificate]
    unproved = [design.name for design in result.designs if design.name not in proved]
    checks = sum(check.trials for design in result.designs for check in design.oracle.checks)
    if proved:
        held = "" if result.violations else f", and held in all {checks:,} checks"
        yield f"The oracle inequalities at s = {result.s} are proved for {listed(proved)}{held}."
    if unproved:
        yield f"No proof of them was found for {listed(unproved)}."
    for design in result.designs:
        if design.oracle.violations:
            yield f"For {design.name}: {design.oracle.verdict} That is a bug."


def _against(result: Comparison, rival: Entrant) -> Iterator[str]:
    overall = [contrast for contrast in result.overall if contrast.rival == rival.name]
    outcomes = [word for word in _OUTCOMES if any(c.outcome == word for c in overall)]
    verdict = {
        0: "is not measurably better or worse",
        1: f"does {''.join(outcomes)}",
        2: "does worse with one estimator and better with the other",
    }[len(outcomes)]
    rows = f", which has {rival.n:,} rows" * (rival.n != result.designs[0].n)
    first, last = result.sparsities[0], result.sparsities[-1]
    span = f"at s = {first}" if first == last else f"over s = {first} to {last}"
    ratios = [f"{c.estimate} with the {ESTIMATOR_NAMES[c.estimator]}" for c in overall]
    yield (
        f"Against {rival.name}{rows}, the deterministic design {verdict} {span}: the ratio of its "
        f"ℓ₁ error to the rival's is {listed(ratios)}."
    )
    for outcome in _OUTCOMES:
        if found := result.select(result.contrasts, rival=rival.name, outcome=outcome):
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
    def rates(s: int) -> list[float]:
        cells = result.select(result.cells, estimator="lasso", s=s, sigma=result.sigma)
        return [cell.measures["ranked_support"].value for cell in cells]

    s = min(result.sparsities, key=lambda s: abs(sum(rates(s)) / len(result.designs) - 0.5))
    cells = result.select(result.cells, estimator="lasso", s=s, sigma=result.sigma)
    shown = listed([f"{cell.measures['ranked_support']} for {cell.design}" for cell in cells])
    return (
        f"On typical signals, the sweep comes nearest to even odds at s = {s}. There the Lasso's "
        f"largest entries are the true ones at a rate of {shown}."
    )
