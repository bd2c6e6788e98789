"""The report on Figures 1 to 3 of Dossal et al."""

from collections.abc import Callable, Sequence
from math import isclose

from designs.experiments.records import where
from designs.experiments.report.page import Page, ReportTable, Section, listed
from designs.experiments.report.plots import Plot, Series
from designs.guarantees.support_recovery import Thresholds, thresholds
from designs.simulation.folder import Record
from designs.simulation.intervals import RISK, Estimate, rate


def page(curves: list[Record], sizes: Sequence[tuple[int, int]], alpha: float, beta: float) -> Page:
    answer, sections = [_agreement_with_the_law(curves)], []
    for n, p in sizes:
        rows, limits = where(curves, p=p), thresholds(1, n, p, alpha, beta)
        at_gamma0 = [row for row in where(rows, figure=1) if isclose(row["gamma"], limits.gamma)]
        answer.append(f"At {n:,} × {p:,}: {_who_wins(at_gamma0, round(limits.k / beta))}")
        graph = where(rows, design="deterministic")[0]
        sections.append(
            Section(
                f"{n:,} × {p:,}",
                f"Theorem 1 with α = {alpha} and β = {beta} gives k = {limits.k:.1f}, "
                f"γ₀ = {limits.gamma:.4f} and T = {limits.T:.4f}. The deterministic design is a "
                f"Reed–Solomon graph with {graph['n']:,} rows and degree {graph['degree']}, and "
                "the random left-regular one has its shape. Bars are 95% intervals.",
                [_table(at_gamma0)],
                _plots(rows, limits, beta, n, p),
            )
        )
    method = [
        f"Each point has {curves[0]['trials']:,} trials: a random support with entries ±T, and "
        "noise uniform on the unit sphere. All designs and all points share them, so the points "
        "of a curve are not independent of each other.",
        "Each random design is drawn once, and the Clopper–Pearson intervals are for that draw. "
        "Gaussian entries are N(0, 1/n), and the graphs have columns of unit ℓ₂ norm (l2).",
        "Figure 1 counts the trials that meet both (C₁) and (C₂), where the Lasso finds the "
        "support and signs. Figure 2 counts (C₂), since T is infinite, and Figure 3 counts (C₁). "
        "The paper's text has these two the other way round.",
        "The law is that of (C₂) alone. In Figure 1 at γ = T/2, (C₁) can fail too, so there it "
        "is an upper bound.",
        "Equality in (C₂) is counted apart, and not as a success. It occurred "
        f"{sum(row['ties'] for row in curves):,} times.",
    ]
    return Page("Support recovery by the Lasso, after Dossal et al.", answer, sections, method)


def _agreement_with_the_law(curves: list[Record]) -> str:
    rows = [row for row in curves if row["law"] is not None]
    intervals = [rate(row["c2"], row["trials"], RISK / len(rows)) for row in rows]
    pairs = list(zip(intervals, (row["law"] for row in rows), strict=True))
    outside = sum(not rate.low <= law <= rate.high for rate, law in pairs)
    return (
        f"The Gaussian trials differ from the exact law of (C₂) by at most "
        f"{max(abs(rate.value - law) for rate, law in pairs):.3f} over {len(rows)} points, and "
        f"{outside or 'none'} of these lie outside their simultaneous 95% intervals."
    )


def _who_wins(rows: list[Record], k: int) -> str:
    rates = {row["design"]: _rate(row) for row in where(rows, k=k)}
    shown = listed([f"{estimate} for {design}" for design, estimate in rates.items()])
    ours = where(rows, design="deterministic")
    verdicts = []
    for rival in ("gaussian", "random"):
        theirs = where(rows, design=rival)
        found = [
            f"{word} often than {rival} at k = {listed(places)}"
            for word, places in (("less", _behind(ours, theirs)), ("more", _behind(theirs, ours)))
            if places
        ]
        verdicts += found or [f"as often as {rival}, as far as these trials can tell"]
    return (
        f"at k = {k}, where the paper puts the transition, the Lasso finds the support and signs "
        f"at a rate of {shown}. Along Figure 1, the deterministic design succeeds "
        f"{'; '.join(verdicts)}."
    )


def _behind(one: list[Record], other: list[Record]) -> list[int]:
    """Where the simultaneous intervals are apart, which holds however the trials are paired."""
    lower, higher = (
        [rate(row["successes"], row["trials"], RISK / (2 * len(one))) for row in rows]
        for rows in (one, other)
    )
    return [row["k"] for row, a, b in zip(one, lower, higher, strict=True) if a.high < b.low]


def _rate(row: Record) -> Estimate:
    return Estimate(row["successes"] / row["trials"], row["low"], row["high"])


def _table(rows: list[Record]) -> ReportTable:
    designs = list(dict.fromkeys(row["design"] for row in rows))
    lines = [
        [str(row["k"]), *(str(_rate(r)) for r in where(rows, k=row["k"])), f"{row['law']:.3f}"]
        for row in where(rows, design="gaussian")
    ]
    return ReportTable(["k", *designs, "exact law"], lines, "Figure 1 at γ = γ₀, in numbers")


def _curves(rows: list[Record], x: Callable[[Record], float]) -> list[Series]:
    series = []
    for colour, design in enumerate(dict.fromkeys(row["design"] for row in rows)):
        own = where(rows, design=design)
        series.append(Series(design, list(map(x, own)), list(map(_rate, own)), colour))
    if lawful := [row for row in rows if row["law"] is not None]:
        series.append(Series("exact law", list(map(x, lawful)), [row["law"] for row in lawful]))
    return series


def _plots(rows: list[Record], limits: Thresholds, beta: float, n: int, p: int) -> list[Plot]:
    size, shape = f"{n}x{p}", f"{n:,} × {p:,}"
    first = [
        Plot(
            f"figure-1{letter}-{size}",
            f"Figure 1, {shape}: γ = T/{limits.T / gamma:.2g}",
            "non-zeros k",
            "rate of exact support and signs",
            _curves(where(rows, figure=1, gamma=gamma), lambda row: row["k"]),
            marks=[(f"β = {mark:g}", limits.k * mark / beta) for mark in (0.7, 0.8, 0.9, 1)],
        )
        for letter, gamma in zip(
            "abc", sorted({row["gamma"] for row in where(rows, figure=1)}), strict=True
        )
    ]
    k = round(limits.k)
    second = Plot(
        f"figure-2-{size}",
        f"Figure 2, {shape}: k = {k}, T infinite",
        "γ / γ₀",
        "rate of (C₂)",
        _curves(where(rows, figure=2), lambda row: row["gamma"] / limits.gamma),
        marks=[("γ₀", 1)],
    )
    third = Plot(
        f"figure-3-{size}",
        f"Figure 3, {shape}: k = {k}, γ = γ₀",
        "T / γ₀ (the theorem asks for 5.5)",
        "rate of (C₁)",
        _curves(where(rows, figure=3), lambda row: row["T"] / limits.gamma),
    )
    return [*first, second, third]
