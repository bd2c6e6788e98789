"""The report of a comparison: who wins at what and one figure, then the detail."""

from collections.abc import Iterator, Mapping

from designs.design import Design
from designs.experiments.comparison import figures, tables
from designs.experiments.comparison.answer import cautions, findings, in_text
from designs.experiments.comparison.results import BOUNDED_LOSSES, Comparison
from designs.experiments.comparison.trials import SHUFFLE_SEED
from designs.experiments.report.page import Page, Section, listed

_SIGNAL_PLACES = {
    "uniform": "at random places",
    "runs": "in consecutive columns",
    "strided": "at equal distances",
    "compressible": "at random places, beside a tail of small ones",
}


def page(result: Comparison, designs: Mapping[str, Design]) -> Page:
    opening = Section(
        "Who wins at what",
        f"Support and error are measured in {result.trials:,} paired trials at each s, and a "
        "design wins only by more than chance. The support is ranked first if a fit's s largest "
        "entries are the true ones, and exact if the fit has no other non-zero. The proofs here "
        "hold for every signal.",
        [tables.winners(result)],
        [figures.overview(result)],
    )
    title = f"{len(designs)} designs compared" if len(designs) > 1 else "One design measured"
    return Page(
        f"{title}, for p = {result.p:,} and s = {result.s}",
        list(cautions(result)),
        list(_sections(result, designs)),
        list(_method(result)),
        opening,
    )


def _sections(result: Comparison, designs: Mapping[str, Design]) -> Iterator[Section]:
    def swept(**fixed: object) -> list[str]:
        """The estimators that ran at several points with these attributes."""
        cells = result.select(result.cells, design=result.designs[0].name, **fixed)
        return [name for name in result.estimators if len(result.select(cells, estimator=name)) > 1]

    yield Section("In words", "\n".join(findings(result)))
    yield Section(
        "What is proved for every signal",
        "These proofs are about the saved matrix only. Where none was found, the design may still "
        "be good. The bounds are tested at each design's own λ.",
        [tables.proofs(result)],
    )
    yield Section(
        "The constants",
        "Each interval is proved to hold the constant of the saved matrix. Smaller is better, "
        "except for φ. Basis pursuit recovers every signal exactly when α < 1/2, and Δ is infinite "
        "when α > κ. A larger budget, or verify on the saved file, may narrow them.",
        [tables.constants(result)],
    )
    if any(cell.bounds for cell in result.cells):
        yield _signal_bounds(result)
    yield Section(
        f"Errors at s = {result.tabulated_s}",
        f"{tables.setting(result)} Brackets hold 95% intervals. Least squares is told the true "
        "support.",
        [tables.errors(result)],
    )
    if len(result.sparsities) > 1:
        plots = [
            figures.sweep(result, "s", measure, estimator)
            for measure in ("ranked_support", "exact_support", "l1_error", "prediction_error")
            for estimator in swept(sigma=result.sigma)
        ]
        text = f"Bars are 95% intervals. Least squares is that of {result.designs[0].name}."
        yield Section("As s grows", text, [tables.sweeps(result)], plots)
    if estimators := swept(s=result.s):
        plots = [figures.sweep(result, "sigma", "l1_error", name) for name in estimators]
        text = f"At s = {result.s}, with λ in proportion to the noise."
        yield Section("As the noise grows", text, plots=plots)
    if result.order_effects:
        yield _runs_and_strides(result)
    if result.contrasts:
        ran = dict.fromkeys(cell.estimator for cell in result.cells)
        yield Section(
            "Paired differences",
            f"The error of {result.designs[0].name} over each rival's in the same trial, as a "
            "geometric mean: above 1 it is worse. Rates are subtracted. The intervals of one "
            "measure hold all at once with 95% confidence. The first table averages each "
            "trial's ratios over s, which resolves smaller differences. It also sets every other "
            "deterministic design against its own baselines.",
            [tables.overall(result), tables.differences(result)],
            [figures.ratios(result, estimator) for estimator in ran],
        )
    yield Section(
        "The matrices",
        f"Up to {figures.PICTURE_SIDE} rows and columns of each saved matrix, from its first "
        "corner.",
        plots=[figures.picture(entrant, designs[entrant.name]) for entrant in result.designs],
    )


def _signal_bounds(result: Comparison) -> Section:
    cells = result.select(result.cells, sigma=result.sigma)
    drawn = {c.estimator for c in cells if c.bounds and 2 * c.bounds.proved >= c.bounds.trials}
    return Section(
        "Bounds for the signal at hand",
        "Each trial's signal gets bounds of its own, from a dual vector for its support and signs. "
        "They reach about as far as basis pursuit recovers the signal, and hold on an event of the "
        "noise that has a probability of at least 99%. Only converged fits on that event are "
        "judged. The Dantzig selector has no bound at a λ below the noise level.\n"
        "The figures show medians over the trials with a bound, wherever those are half or more. "
        "A bound says something only where it lies below the error of answering zero.",
        [tables.signal_bounds(result)],
        [
            figures.signal_bounds(result, loss, estimator)
            for loss in BOUNDED_LOSSES
            for estimator in result.estimators
            if estimator in drawn
        ],
    )


def _runs_and_strides(result: Comparison) -> Section:
    effects = result.order_effects
    harmed = list(dict.fromkeys(effect.design for effect in effects if effect.much_worse))
    return Section(
        "Runs and strides",
        "Real non-zeros often lie in neighbouring columns, or at equal distances, and have one "
        "sign. In a deterministic design such columns can add up to a constant, which others "
        "explain as well. Here each design that is not redrawn meets such signals, with positive "
        f"entries and {in_text(result, effects[0].estimator)}, as built and with its columns "
        f"shuffled by seed {SHUFFLE_SEED}.\n"
        "Much worse means that at some s the ℓ₁ error is at least 1.5 times that of the shuffled "
        "design, and the rate of ranking the support first is lower by 0.25 or more. That was so "
        f"for {listed(harmed) if harmed else 'no design'}.",
        [tables.order_effects(result)],
        [
            figures.order(result, design)
            for design in result.designs
            if result.select(effects, design=design.name)
        ],
    )


def _method(result: Comparison) -> Iterator[str]:
    signals = f"Signals come from the function {result.signal}."
    if "signal" not in result.functions:
        signals = (
            f"A signal has s entries {_SIGNAL_PLACES.get(result.signal, f'({result.signal})')}, "
            f"{'positive' if result.nonnegative else 'of either sign'} and of size "
            f"{result.amplitude:g} to {2 * result.amplitude:g}."
        )
    noise = f"The noise is of the kind {result.noise}."
    if "noise" in result.functions:
        noise = f"The noise comes from the function {result.noise}."
    elif result.noise == "gaussian":
        noise = "The noise is independent and Gaussian." if result.sigma else "There is no noise."
    yield f"{signals} {noise} In each trial all designs get the same signal and random numbers."
    if redrawn := [design.name for design in result.designs if design.redrawn]:
        yield f"Each trial has a new draw of {listed(redrawn)}."
    if result.noise != "gaussian":
        yield "Bounds for the signal at hand are only for independent Gaussian noise."
    if result.lam_given:
        yield f"The Lasso and the Dantzig selector are not refitted, and use λ = {result.lam:g}."
    elif any(row["lam"] for row in result.rows):
        yield (
            "The Lasso and the Dantzig selector are not refitted, and use λ = σ·Q(0.01/2p). "
            + (
                "The noise's correlations exceed that in at most 1% of trials."
                if result.noise == "gaussian"
                else "Where the root mean square of a trial's noise is above σ, it takes σ's place."
            )
        )
    yield (
        "Errors are means with Student's intervals, rates have Clopper–Pearson intervals, and "
        "times are medians. Paired intervals are Student's on log ratios and Bonett–Price for "
        "rates, with Bonferroni's correction. In a figure, markers and bars stand slightly to the "
        "left and right of their true place, so that they stay apart."
    )
    yield (
        "In the opening table, a rate is the share of all fits, and the error is a multiple of the "
        "least, as a geometric mean. The winners are the designs that no other beats by more than "
        "the paired interval."
    )
    yield (
        "trials.csv and runs-and-strides.csv hold every trial, and summary.json every number on "
        "this page."
    )
