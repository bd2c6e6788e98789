"""Find the fewest rows that carry each guarantee, without building anything."""

from dataclasses import asdict
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import click

from designs.cli.options import json_option
from designs.cli.output import print_json, print_table
from designs.guarantees.table import PROVED_GUARANTEES

if TYPE_CHECKING:
    from designs.planning.context import GuvSize
    from designs.planning.plans import Plan
    from designs.planning.surveys import Option, Survey

_DERIVED = ("compresses", "mean_row_weight", "sparse_nbytes", "statement")


@click.command()
@click.option("-p", type=int, required=True, help="Columns: the number of unknowns.")
@click.option("-s", type=int, help="The most non-zeros in a signal.")
@click.option("--rows", type=int, help="In place of -s: find the largest s within this many rows.")
@click.option("--guarantee", help="Only one of recovery, oracle and expander.")
@click.option("--family", help="Only one of reed-solomon, shortened, packing, subsets and guv.")
@click.option("--max-degree", type=int, help="The most non-zeros in a column.")
@click.option("--max-row-weight", type=int, help="The most non-zeros in a row.")
@json_option
def command(p: int, guarantee: str | None, as_json: bool, **request: Any) -> None:
    """Find the fewest rows that carry a proof.

    \b
    For 10 non-zeros:  plan -p 1000000 -s 10
    For 48 pools:      plan -p 384 --rows 48 --max-degree 6

    Nothing is built. `build` takes the same options, and writes the design.
    """
    from designs.planning import survey

    if (request["s"] is None) == (request["rows"] is None):
        raise ValueError("give either -s, the number of non-zeros, or --rows, the most rows to use")
    found = survey(
        p, guarantees=list(PROVED_GUARANTEES) if guarantee is None else [guarantee], **request
    )
    if as_json:
        plans = {name: _fields(option) for name, option in found.options.items()}
        print_json({"p": p, "plans": plans, "refusals": found.refusals, "context": found.context})
        return
    _print_plans(found)
    click.echo(f"\nFor context, at s = {found.context.s:,}:")
    print_table(["", "rows", "what this figure is"], _context_rows(found))


def _fields(option: "Option") -> dict[str, Any]:
    fields = asdict(option)
    return {**fields.pop("plan"), **{key: getattr(option.plan, key) for key in _DERIVED}, **fields}


def _print_plans(found: "Survey") -> None:
    columns = [_cells(option) for option in found.options.values()]
    lines = ([label, *(cells[label] for cells in columns)] for label in columns[0])
    print_table(["guarantee", *found.options], lines)
    click.echo()
    for name, option in found.options.items():
        click.echo(f"{name}: {option.plan.statement}")
        if (s := option.largest_compressing_s) is not None:
            verdict = f"the largest s that does is {s:,}" if s else "no s does"
            click.echo(f"  No plan compresses (n < p) with this guarantee; {verdict}.")
    for name, reason in found.refusals.items():
        click.echo(f"{name}: {reason}")
    click.echo("These hold in every normalisation.")


def _cells(option: "Option") -> dict[str, str]:
    from expanders._support.memory import format_bytes

    plan = option.plan
    return {
        "non-zeros s": f"{plan.s:,}",
        "rows n": f"{plan.n:,}",
        "compression p/n": _ratio(plan.p / plan.n) if plan.compresses else "none",
        "family": "identity" if plan.degree == 1 and plan.n == plan.p else plan.family,
        "parameters": _parameters(plan),
        "degree": f"{plan.degree:,}",
        "overlap at most": str(plan.overlap),
        "mean row weight": _ratio(plan.mean_row_weight),
        "row weight at most": f"{plan.max_row_weight:,}",
        "memory": format_bytes(plan.nbytes) if plan.nbytes else "no table",
        "as a float64 CSC matrix": format_bytes(plan.sparse_nbytes),
    }


def _parameters(plan: "Plan") -> str:
    named = (item for item in plan.recipe.items() if item[0] not in ("family", "degree", "p"))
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
