"""Find the fewest rows that carry each guarantee."""

from dataclasses import asdict
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import click

from designs.cli.options import json_option
from designs.cli.output import print_json, print_paragraph, print_table, progress_bar
from designs.cli.plan_options import plan_options, print_command, size_text
from designs.guarantees.table import PROVED_GUARANTEES, RECOVERY, TYPICAL

if TYPE_CHECKING:
    from designs.planning.context import GuvSize
    from designs.planning.plans import Plan
    from designs.planning.surveys import Option, Survey
    from designs.planning.typical.estimate import TypicalEstimate

_DERIVED = ("compresses", "mean_row_weight", "sparse_nbytes", "statement")
_SCENARIO = ("amplitude", "success", "nonnegative", "signal", "noise", "spread")
_OF_TYPICAL = (*_SCENARIO, "measure")
# A design with this many columns is best kept as its recipe.
_TOO_MANY_TO_SAVE = 10**6


@click.command()
@click.option("-p", type=int, required=True, help="Columns: the number of unknowns.")
@plan_options
@click.option("--seed", type=int, help="Of a typical plan's trials; 0 by default.")
@click.option("--family", help="Only this family of graphs, such as reed-solomon.")
@click.option("--verbose", is_flag=True, help="Add the rows that other theories ask for.")
@json_option
def command(guarantee: str | None, verbose: bool, as_json: bool, **options: Any) -> None:
    """Find the fewest rows, with a proof or a measured success rate.

    \b
    For 10 non-zeros:  plan -p 1000000 -s 10
    For 48 pools:      plan -p 384 --rows 48 --max-degree 6
    By simulation:     plan -p 384 -s 4 --guarantee typical --sigma 1 --amplitude 5

    No file is written. `build` takes the same options, and writes the design.
    """
    from designs.planning import survey

    request = {name: value for name, value in options.items() if value is not None}
    if ("s" in request) == ("rows" in request):
        raise ValueError("give either -s, the number of non-zeros, or --rows, the most rows to use")
    estimate = None
    if guarantee is None:
        found = survey(
            **{name: value for name, value in request.items() if name not in _OF_TYPICAL}
        )
        estimate = None if request.get("lost_rows") else _estimate(request)
    elif guarantee == TYPICAL.name:
        with progress_bar("decoding trials") as progress:
            found = survey(guarantees=[guarantee], progress=progress, **request)
    else:
        found = survey(guarantees=[guarantee], **request)
    if as_json:
        plans = {name: _fields(option) for name, option in found.options.items()}
        others = {"refusals": found.refusals, "context": found.context}
        print_json({"p": request["p"], "plans": plans, **others, "typical_estimate": estimate})
        return
    if guarantee is None:
        _print_choice(found, estimate, request)
    caveat = " with no row lost" * bool(request.get("lost_rows"))
    _print_plans(found, request.get("sigma"), caveat)
    if option := found.options.get(TYPICAL.name):
        print_paragraph("\nThis writes the design without planning it again:")
        recipe = {**option.plan.recipe, "shuffle": option.plan.recipe["shuffle"][0]}
        print_command("build", {**recipe, "o": _file_name(option.plan.p)})
    if verbose:
        print_paragraph(f"\nFor context, at s = {found.context.s:,}{caveat}:")
        print_table(["", "rows", "what this figure is"], _context_rows(found))


def _estimate(request: dict[str, Any]) -> "TypicalEstimate":
    from designs.planning.limits import Limits
    from designs.planning.typical.estimate import estimate

    limits = Limits.checked(None, request.get("max_degree"), request.get("max_row_weight"))
    scenario = {
        name: request[name] for name in ("normalize", "sigma", *_SCENARIO) if name in request
    }
    return estimate(request["p"], request.get("s"), request.get("rows"), limits, **scenario)


def _print_choice(
    found: "Survey", estimate: "TypicalEstimate | None", request: dict[str, Any]
) -> None:
    """The two roads, each with its size and its commands. One that compresses comes first."""
    shared = {"p": request["p"], **{k: v for k, v in request.items() if k not in _OF_TYPICAL}}
    option = found.options.get(RECOVERY.name)
    if option and option.plan.compresses:
        _print_proved_road(option, shared)
        _print_typical_road(estimate, option, shared, request)
    else:
        _print_typical_road(estimate, option, shared, request)
        _print_proved_road(option, shared)
    print_paragraph()


def _print_proved_road(option: "Option | None", shared: dict[str, Any]) -> None:
    if option is None:
        print_paragraph("Proved, for every signal: nothing is within these limits.")
        return
    plan, largest = option.plan, option.largest_compressing_s
    if plan.compresses:
        print_paragraph(
            f"Proved, for every signal: {plan.n:,} rows recover up to {_non_zeros(plan.s)} among "
            f"{plan.p:,} without noise."
        )
        print_command("build", {**shared, "guarantee": RECOVERY.name, "o": _file_name(plan.p)})
    else:
        reach = f" for more than {_non_zeros(largest)}" if largest else ""
        print_paragraph(f"Proved, for every signal: no design compresses{reach}.")


def _print_typical_road(
    estimate: "TypicalEstimate | None",
    proved: "Option | None",
    shared: dict[str, Any],
    request: dict[str, Any],
) -> None:
    if estimate is None:
        print_paragraph("For typical signals: no plan covers lost rows.")
        return
    if estimate.rows is None or estimate.s is None:
        print_paragraph(f"For typical signals: {estimate.obstacle}.")
        return
    if estimate.rows >= request["p"]:
        print_paragraph("For typical signals: no design is expected to compress.")
        return
    if proved and estimate.s <= proved.plan.s and estimate.rows >= proved.plan.n:
        print_paragraph("For typical signals: no fewer rows are expected to do.")
        return
    ratio = estimate.amplitude / estimate.sigma if estimate.sigma else None
    noise = f"of at least {ratio:.3g} times the noise" if ratio else "without noise"
    print_paragraph(
        f"For typical signals: about {estimate.rows:,} rows for {_non_zeros(estimate.s)} {noise}, "
        "estimated."
    )
    options = {
        **{name: value for name, value in shared.items() if name != "family"},
        "guarantee": TYPICAL.name,
        "sigma": estimate.sigma,
        "amplitude": estimate.amplitude,
        **{name: request[name] for name in _SCENARIO if name in request},
    }
    print_command("build", {**options, "measure": False, "o": _file_name(request["p"])})
    if not estimate.obstacle:
        print_paragraph("  To measure the rate, which usually saves some rows:")
        print_command("plan", options)


def _file_name(p: int) -> str:
    return "design.json" if p >= _TOO_MANY_TO_SAVE else "design.npz"


def _non_zeros(s: int) -> str:
    return f"{s:,} non-zero{'s' * (s > 1)}"


def _fields(option: "Option") -> dict[str, Any]:
    fields = asdict(option)
    return {**fields.pop("plan"), **{key: getattr(option.plan, key) for key in _DERIVED}, **fields}


def _print_plans(found: "Survey", sigma: float | None, caveat: str) -> None:
    columns = [_cells(option) for option in found.options.values()]
    lines = ([label, *(cells[label] for cells in columns)] for label in columns[0])
    print_table(["guarantee", *found.options], lines)
    print_paragraph()
    for name, option in found.options.items():
        print_paragraph(f"{name}: {option.plan.statement}", indent="  ")
        if (s := option.largest_compressing_s) is not None:
            verdict = f"the largest s that does is {s:,}" if s else "no s does"
            print_paragraph(f"  No plan compresses (n < p) with this guarantee; {verdict}.")
    for name, reason in found.refusals.items():
        print_paragraph(f"{name}: {reason}", indent="  ")
    if found.options.keys() & PROVED_GUARANTEES:
        print_paragraph("These proofs hold in every normalisation.")
    if sigma:
        plan = next(iter(found.options.values())).plan
        hint = " --normalize binary finds smaller ones." * (plan.normalize != "binary")
        print_paragraph(
            f"With σ = {sigma:g}{caveat}, an entry must reach the table's size to be found.{hint}"
        )


def _cells(option: "Option") -> dict[str, str]:
    from expanders._support.memory import format_bytes

    plan = option.plan
    size = plan.entry_size
    return {
        "non-zeros s": f"{plan.s:,}",
        "rows n": f"{plan.n:,}",
        "compression p/n": _ratio(plan.p / plan.n) if plan.compresses else "none",
        **({f"entry size needed, {plan.normalize}": size_text(size)} if size else {}),
        "family": _family(plan),
        "parameters": _parameters(plan),
        "degree": f"{plan.degree:,}",
        "overlap at most": str(plan.overlap),
        "mean row weight": _ratio(plan.mean_row_weight),
        "row weight at most": f"{plan.max_row_weight:,}",
        "memory": format_bytes(plan.nbytes) if plan.nbytes else "no table",
        "as a float64 CSC matrix": format_bytes(plan.sparse_nbytes),
    }


def _family(plan: "Plan") -> str:
    if plan.overlap or plan.max_row_weight > 1:
        return plan.family
    return "identity" if plan.degree == 1 else f"identity, {plan.degree:,} times"


def _parameters(plan: "Plan") -> str:
    shown_apart = ("family", "degree", "n", "p")
    named = (item for item in plan.recipe.items() if item[0] not in shown_apart)
    return " ".join(f"{name}={value}" for name, value in named) or "-"


def _context_rows(found: "Survey") -> list[list[str]]:
    others, too_many = found.context, "over 2^63"
    guv, castro, random = others.guv_theorem, others.de_castro, others.random
    odds = random and (
        f"not a proof: at degree {random.degree}, by the union bound, a draw fails to be a "
        f"(2s, 1/12)-expander with probability at most {random.failure_probability:.2g}"
    )
    lines = [
        [
            "GUV by its theorem",
            _count(guv.n) if guv else too_many,
            f"a proved (2s, 1/12)-expander with all q seeds{_guv_parameters(guv)}",
        ],
        [
            "de Castro's recipe",
            _count(castro.n) if castro else "undefined",
            f"his section 5.2, never built{_guv_parameters(castro)}",
        ],
        ["random left-regular", _count(random.n) if random else too_many, odds or ""],
        [
            "Gaussian",
            _count(others.gaussian_rows),
            "not a proof: basis pursuit starts to recover typical signals (Donoho–Tanner)",
        ],
    ]
    for name, option in found.options.items():
        if option.overlap_floor is None:
            continue
        meaning = (
            f"no proof by overlap for s = {option.plan.s:,} can use fewer; "
            f"{option.packing_bound:,} at the plan's degree and overlap"
        )
        lines.append([f"packing bound, {name}", _count(option.overlap_floor), meaning])
    return lines


def _guv_parameters(size: "GuvSize | None") -> str:
    return f": q={_count(size.q)} k={size.k} m={size.m} h={_count(size.h)}" if size else ""


def _ratio(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _count(value: int) -> str:
    return f"{value:,}" if value < 2**63 else f"{Decimal(value):.1e}"
