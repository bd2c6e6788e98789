"""The tables of a comparison, for its report and for the terminal."""

from collections.abc import Callable, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR
from functools import partial
from math import inf, nextafter

from designs.experiments.comparison.results import (
    BOUNDED_LOSSES,
    ERRORS,
    MEASURE_NAMES,
    Comparison,
    Contrast,
    Entrant,
)
from designs.experiments.comparison.trials import PATTERNS
from designs.experiments.comparison.winners import proved_text, storage_text
from designs.experiments.report.page import listed
from designs.experiments.report.table import Interval, ReportTable
from designs.guarantees.kappa import EXPANDER_EPSILON, ORACLE_KAPPA
from designs.simulation.intervals import Estimate
from expanders.bound import Number, rounded

# The values of more designs than this are too wide for a terminal.
_DESIGNS_ON_A_SCREEN = 5
# A fraction with more characters is harder to compare than its decimals.
_SHORT_FRACTION = 5


def setting(result: Comparison) -> str:
    kinds = [f"{result.signal} signals"] * (result.signal != "uniform")
    kinds += [f"{result.noise} noise"] * (result.noise != "gaussian")
    has_one_lam = result.lam_given or result.noise == "gaussian"
    parts = [f"p = {result.p:,}", f"s = {result.tabulated_s}", *kinds, f"σ = {result.sigma:g}"]
    parts += [f"λ = {result.lam:.4g}"] * (has_one_lam and any(row["lam"] for row in result.rows))
    trials = f"{result.trials:,} trial{'s' * (result.trials > 1)}"
    return f"{', '.join(parts)}, columns of unit ℓ₂ norm (l2), {trials}."


def winners(result: Comparison) -> ReportTable:
    names = [design.name for design in result.designs]
    rows, marked = [], set()
    for row, contest in enumerate(result.winners):
        is_tie = len(contest.winners) == len(names)
        best = listed(contest.winners, "or" if contest.measured else "and")
        losers = [name for name in names if name not in contest.winners]
        if losers and len(losers) + 1 < len(contest.winners):
            best = f"{'any' if contest.measured else 'all'} but {listed(losers)}"
        if is_tie and len(names) > 1:
            best = "no clear winner" if contest.measured else "tie"
        rows.append([contest.question, best, *contest.values.values()])
        marked |= {(row, 2 + names.index(name)) for name in contest.winners if not is_tie}
    return ReportTable(["", "winner", *names], rows, marked=marked, name="winners")


def winners_on_a_screen(result: Comparison) -> ReportTable:
    """The same in fewer columns: winners get a star, and each estimator's lines share a heading."""
    full, count = winners(result), len(result.designs)
    is_wide, rows, heading = count > _DESIGNS_ON_A_SCREEN, [], ""
    for row, contest in enumerate(result.winners):
        label, _, scope = contest.question.partition(" (")
        if scope and scope != heading:
            rows.append([(heading := scope).removesuffix(")")])
        values = enumerate(contest.values.values(), 2)
        starred = [text + " *" * ((row, place) in full.marked) for place, text in values]
        cells = [str(full.rows[row][1])] if is_wide else starred
        rows.append([f"{'- ' * bool(scope)}{label}", *cells])
    headers = full.headers[:2] if is_wide else ["winner: *", *full.headers[2:]]
    return ReportTable(headers, [row + [""] * (len(headers) - len(row)) for row in rows])


def proofs(result: Comparison) -> ReportTable:
    expander = f"({2 * result.s}, {EXPANDER_EPSILON})-expander"
    cells: dict[str, Callable[[Entrant], str]] = {
        "family": lambda d: d.recipe["family"] if d.recipe else "given",
        "rows": lambda d: f"{d.n:,}",
        "non-zeros a column": lambda d: str(d.degree or "not a graph"),
        "rank": lambda d: "not computed" if d.rank is None else f"{d.rank:,}",
        "storage": storage_text,
        "exact recovery proved": proved_text,
        "recovery proved by": lambda d: d.recovery_route if d.recovery_s else "",
        expander: lambda d: "not a graph" if d.expander is None else d.expander,
        f"oracle constants, s = {result.s}": _oracle_constants,
        "oracle constants by": lambda d: d.oracle.certificate.route if d.oracle.certificate else "",
        "bounds for every signal": _oracle_verdict,
        "saved as": lambda d: d.file,
    }
    return _by_design(result, cells, "proofs")


def constants(result: Comparison) -> ReportTable:
    s = result.s
    labels = {
        "expansion": f"expansion ε({min(2 * s, result.p)})",
        "rip1": f"RIP₁ δ₁({s})",
        "nullspace": f"null space α({s})",
        "udp": f"UDP Δ({s}) at κ = {ORACLE_KAPPA}",
        "compatibility": f"compatibility φ({s}) at c₀ = 1",
    }
    cells = {label: partial(_constant, name) for name, label in labels.items()}
    return _by_design(result, cells, "constants")


def errors(result: Comparison) -> ReportTable:
    """Each measure at the σ that was asked for, and at the tabulated s."""
    first = result.designs[0].name
    ran = result.select(result.cells, design=first, s=result.tabulated_s, sigma=result.sigma)
    titles = {cell.estimator: result.estimators[cell.estimator] for cell in ran}

    def row(label: str, estimator: str, measure: str, scale: float = 1) -> list[str | Estimate]:
        cells = (result.cell(design.name, estimator) for design in result.designs)
        found = (cell.measures.get(measure) for cell in cells)
        return [label, *(estimate.times(scale) if estimate else "" for estimate in found)]

    rows = []
    for measure, label in MEASURE_NAMES.items():
        rows += [row(f"{label}, {title}", name, measure) for name, title in titles.items()]
        if measure in ERRORS:
            ideal = f"least_squares_{measure}"
            rows.append(row(f"{label}, least squares", ran[0].estimator, ideal))
    judging = [cell.estimator for cell in ran if "reliable" in cell.measures]
    rows += [row(f"called reliable, {titles[name]}", name, "reliable") for name in judging]
    rows += [row(f"ms a fit, {title}", name, "seconds", 1000) for name, title in titles.items()]
    return ReportTable(["", *(design.name for design in result.designs)], rows, name="errors")


def sweeps(result: Comparison) -> ReportTable:
    rows: list[list[str | Estimate]] = [
        [
            *(cell.design, cell.estimator, str(cell.s), f"{cell.sigma:g}"),
            *(cell.measures[measure] for measure in MEASURE_NAMES),
            cell.measures["seconds"].times(1000),
        ]
        for cell in result.select(result.cells)
    ]
    headers = ["design", "estimator", "s", "σ", *MEASURE_NAMES.values(), "ms a fit"]
    return ReportTable(headers, rows, "The sweeps in numbers", name="sweeps")


def signal_bounds(result: Comparison) -> ReportTable:
    rows: list[list[str | Estimate]] = [
        [
            *(cell.design, cell.estimator, str(cell.s), f"{cell.sigma:g}"),
            *map(str, (tally.proved, tally.judged, tally.violations)),
            *(m.get(loss, "") for loss in BOUNDED_LOSSES for m in (tally.bounds, tally.ratios)),
        ]
        for cell in result.select(result.cells)
        if (tally := cell.bounds)
    ]
    headers = ["design", "estimator", "s", "σ", "proved", "judged", "violated"]
    for loss in BOUNDED_LOSSES:
        error = MEASURE_NAMES[f"{loss}_error"]
        headers += [f"bound on {error}", f"{error} / bound"]
    return ReportTable(headers, rows, "The bounds in numbers", name="signal-bounds")


def overall(result: Comparison) -> ReportTable:
    rows: dict[tuple[str, str], list[Interval]] = {}
    for contrast in (*result.overall, *result.against_baselines):
        rows.setdefault((contrast.design, contrast.rival), []).append(_judged(contrast))
    ran = dict.fromkeys(contrast.estimator for contrast in result.overall)
    headers = ["design", "rival", *(f"ℓ₁ error ratio, {result.estimators[name]}" for name in ran)]
    return ReportTable(headers, [[*pair, *cells] for pair, cells in rows.items()], name="ratios")


def differences(result: Comparison) -> ReportTable:
    rows: dict[tuple[str, ...], list[Interval]] = {}
    for contrast in result.select(result.contrasts):
        key = contrast.rival, contrast.estimator, str(contrast.s), f"{contrast.sigma:g}"
        rows.setdefault(key, []).append(_judged(contrast))
    headers = ["rival", "estimator", "s", "σ", *MEASURE_NAMES.values()]
    lines: list[list[str | Interval]] = [[*key, *cells] for key, cells in rows.items()]
    return ReportTable(headers, lines, "Every difference", name="differences")


def order_effects(result: Comparison) -> ReportTable:
    rows: list[list[str | Estimate | Interval]] = [
        [
            *(effect.design, PATTERNS[effect.signal], str(effect.s)),
            *(measures["ranked_support"] for measures in (effect.as_built, effect.shuffled)),
            _remarked(effect.error_ratio, "much worse" * effect.much_worse),
        ]
        for effect in result.order_effects
    ]
    rates = ["support ranked first, as built", "the same, shuffled"]
    headers = ["design", "signal", "s", *rates, "ℓ₁ error: as built / shuffled"]
    return ReportTable(headers, rows, "Runs and strides in numbers", name="runs-and-strides")


def _judged(contrast: Contrast) -> Interval:
    return _remarked(contrast.estimate, contrast.outcome * (contrast.outcome != "unresolved"))


def _remarked(estimate: Estimate, remark: str) -> Interval:
    return Interval(f"{estimate}, {remark}" if remark else str(estimate), **vars(estimate))


def _by_design(
    result: Comparison, cells: Mapping[str, Callable[[Entrant], str | Interval]], name: str
) -> ReportTable:
    rows = [[label, *map(cell, result.designs)] for label, cell in cells.items()]
    return ReportTable(["", *(design.name for design in result.designs)], rows, name=name)


def _constant(name: str, design: Entrant) -> str | Interval:
    if (bound := design.constants.get(name)) is None:
        return "not a graph"
    low, high = _outward(bound.lower, -inf), _outward(bound.upper, inf)
    ends = [
        rounded(end if len(str(end)) <= _SHORT_FRACTION else number, direction, 3)
        for end, number, direction in (
            (bound.lower, low, ROUND_FLOOR),
            (bound.upper, high, ROUND_CEILING),
        )
    ]
    text = (ends[0] if ends[0] == ends[1] else f"[{ends[0]}, {ends[1]}]").replace("inf", "∞")
    return Interval(text, text, low, high)


def _outward(end: Number, side: float) -> float:
    """The nearest float on that side of the end, which may be a fraction."""
    number = float(end)
    return number if (number <= end if side < 0 else number >= end) else nextafter(number, side)


def _oracle_constants(design: Entrant) -> str:
    pair = design.oracle.certificate
    return pair.text(3) if pair else "none proved"


def _oracle_verdict(design: Entrant) -> str:
    checks = design.oracle.checks
    if not (judged := sum(check.trials for check in checks)):
        return "not claimed"
    if violations := design.oracle.violations:
        return f"violated in {violations} of {judged}"
    return f"held in {judged}; worst {max(c.worst_ratio or 0 for c in checks):.0%} of bound"
