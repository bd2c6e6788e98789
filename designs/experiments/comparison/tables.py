"""The tables of a comparison, for its report and for the terminal."""

from collections.abc import Callable

from designs.experiments.comparison.results import ERRORS, MEASURE_NAMES, Comparison, Entrant
from designs.experiments.comparison.trials import PATTERNS
from designs.experiments.comparison.winners import proved_text, storage_text
from designs.experiments.report.page import Table, listed
from designs.guarantees.kappa import EXPANDER_EPSILON


def setting(result: Comparison) -> str:
    kinds = [f"{result.signal} signals"] * (result.signal != "uniform")
    kinds += [f"{result.noise} noise"] * (result.noise != "gaussian")
    uses_common_lam = result.noise == "gaussian" and any(row["lam"] for row in result.rows)
    parts = [f"p = {result.p:,}", f"s = {result.tabulated_s}", *kinds, f"σ = {result.sigma:g}"]
    parts += [f"λ = {result.lam:.4g}"] * uses_common_lam
    return (
        f"{', '.join(parts)}, columns of unit ℓ₂ norm (l2), {result.trials:,} trials, "
        "95% intervals in brackets."
    )


def winners(result: Comparison) -> Table:
    names = [design.name for design in result.designs]
    rows, marked = [], set()
    for row, contest in enumerate(result.winners):
        is_tie = len(contest.winners) == len(names)
        best = listed(contest.winners, "or" if contest.measured else "and")
        if is_tie and len(names) > 1:
            best = "no clear winner" if contest.measured else "tie"
        rows.append([contest.question, best, *contest.values.values()])
        marked |= {(row, 2 + names.index(name)) for name in contest.winners if not is_tie}
    return Table(["", "winner", *names], rows, marked=marked)


def proofs(result: Comparison) -> Table:
    expander = f"({2 * result.s}, {EXPANDER_EPSILON})-expander"
    cells: dict[str, Callable[[Entrant], object]] = {
        "rows": lambda d: f"{d.n:,}",
        "non-zeros a column": lambda d: d.degree or "not a graph",
        "rank": lambda d: "not computed" if d.rank is None else f"{d.rank:,}",
        "storage": storage_text,
        "exact recovery proved": proved_text,
        expander: lambda d: d.expander if d.degree else "not a graph",
        f"oracle constants, s = {result.s}": _constants,
        "oracle inequalities": _oracle_verdict,
    }
    return _by_design(result, cells)


def provenance(result: Comparison) -> Table:
    cells: dict[str, Callable[[Entrant], object]] = {
        "family": lambda d: d.recipe["family"] if d.recipe else "given",
        "recovery proved by": lambda d: d.recovery_route if d.recovery_s else "",
        "oracle constants by": lambda d: d.oracle.certificate.route if d.oracle.certificate else "",
        "saved as": lambda d: d.file,
    }
    return _by_design(result, cells)


def errors(result: Comparison) -> Table:
    """Each measure at the σ that was asked for, and at the tabulated s."""
    first = result.designs[0].name
    ran = result.select(result.cells, design=first, s=result.tabulated_s, sigma=result.sigma)
    titles = {cell.estimator: result.estimators[cell.estimator] for cell in ran}

    def row(label: str, estimator: str, measure: str, scale: float = 1) -> list[str]:
        cells = (result.cell(design.name, estimator) for design in result.designs)
        found = (cell.measures.get(measure) for cell in cells)
        return [label, *(str(estimate.times(scale)) if estimate else "" for estimate in found)]

    rows = []
    for measure, label in MEASURE_NAMES.items():
        rows += [row(f"{label}, {title}", name, measure) for name, title in titles.items()]
        if measure in ERRORS:
            ideal = f"least_squares_{measure}"
            rows.append(row(f"{label}, least squares", ran[0].estimator, ideal))
    judging = [cell.estimator for cell in ran if "reliable" in cell.measures]
    rows += [row(f"called reliable, {titles[name]}", name, "reliable") for name in judging]
    rows += [row(f"ms a fit, {title}", name, "seconds", 1000) for name, title in titles.items()]
    return Table(["", *(design.name for design in result.designs)], rows)


def sweeps(result: Comparison) -> Table:
    rows = [
        [cell.design, cell.estimator, f"{cell.s}, {cell.sigma:g}"]
        + [str(cell.measures[measure]) for measure in MEASURE_NAMES]
        + [str(cell.measures["seconds"].times(1000))]
        for cell in result.select(result.cells)
    ]
    headers = ["design", "estimator", "s, σ", *MEASURE_NAMES.values(), "ms a fit"]
    return Table(headers, rows, "The sweeps in numbers")


def differences(result: Comparison) -> Table:
    rows: dict[tuple[str, str, str], list[str]] = {}
    for contrast in result.select(result.contrasts):
        key = contrast.rival, contrast.estimator, f"{contrast.s}, {contrast.sigma:g}"
        outcome = "" if contrast.outcome == "unresolved" else f", {contrast.outcome}"
        rows.setdefault(key, []).append(f"{contrast.estimate}{outcome}")
    headers = ["rival", "estimator", "s, σ", *MEASURE_NAMES.values()]
    return Table(headers, [[*key, *cells] for key, cells in rows.items()], "Every difference")


def order_effects(result: Comparison) -> Table:
    rows = [
        [effect.design, PATTERNS[effect.signal], str(effect.s)]
        + [str(measures["ranked_support"]) for measures in (effect.as_built, effect.shuffled)]
        + [f"{effect.error_ratio}{', much worse' * effect.much_worse}"]
        for effect in result.order_effects
    ]
    rates = ["support ranked first, as built", "the same, shuffled"]
    headers = ["design", "signal", "s", *rates, "ℓ₁ error: as built / shuffled"]
    return Table(headers, rows, "Runs and strides in numbers")


def _by_design(result: Comparison, cells: dict[str, Callable[[Entrant], object]]) -> Table:
    rows = [[label, *(str(cell(d)) for d in result.designs)] for label, cell in cells.items()]
    return Table(["", *(design.name for design in result.designs)], rows)


def _constants(design: Entrant) -> str:
    pair = design.oracle.certificate
    return pair.text(3) if pair else "none proved"


def _oracle_verdict(design: Entrant) -> str:
    checks = design.oracle.checks
    if not (judged := sum(check.trials for check in checks)):
        return "not claimed"
    if violations := design.oracle.violations:
        return f"violated in {violations} of {judged}"
    return f"held in {judged}; worst {max(c.worst_ratio or 0 for c in checks):.0%} of bound"
