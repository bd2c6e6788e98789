"""The options that `plan` and `build` share, and how they are written in a command."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from designs.cli.output import WIDTH
from designs.cli.scenario_options import scenario_options
from designs.guarantees.table import GUARANTEES
from designs.offers import offer

_GUARANTEES = "; ".join(f"{name}: {each.summary}" for name, each in GUARANTEES.items())


def plan_options(command: Callable[..., None]) -> Callable[..., None]:
    """Each option is None unless it is given, so that the library's default holds."""
    for option in (
        click.option("--cluster", metavar="ADDRESS", help="Run trials on this Dask scheduler."),
        click.option("--jobs", type=int, help="Run trials in this many local processes."),
        click.option(
            "--no-measure",
            "measure",
            flag_value=False,
            default=None,
            help="Estimate a typical plan by a formula, at once and without trials.",
        ),
        click.option("--success", type=float, help="The rate that a typical plan reaches (0.95)."),
        scenario_options,
        click.option("--sigma", type=float, help="The standard deviation of a reading's noise."),
        click.option("--shuffle", type=int, metavar="SEED", help="Scramble the columns' order."),
        click.option("--normalize", help="l1, l2 or binary; typical plans are binary, others l1."),
        click.option("--lost-rows", type=int, metavar="K", help="Prove it with any K rows lost."),
        click.option("--max-row-weight", type=int, help="The most non-zeros in a row."),
        click.option("--max-degree", type=int, help="The most non-zeros in a column."),
        click.option("--guarantee", help=f"{_GUARANTEES}."),
        click.option("--rows", type=int, help="In place of -s: the largest s within these rows."),
        click.option("-s", type=int, help="The most non-zeros in a signal."),
    ):
        command = option(command)
    return command


def flag(name: str) -> str:
    return f"-{name}" if name in ("n", "p", "s", "o") else f"--{name.replace('_', '-')}"


def print_command(name: str, options: Mapping[str, Any]) -> None:
    """Print a command that can be pasted into a shell, even where it takes several lines."""
    lines = [f"  expander-designs {name}"]
    for option, value in options.items():
        text = str(value).removesuffix(".0")
        words = offer(**{option: value}) if isinstance(value, bool) else f"{flag(option)} {text}"
        if len(f"{lines[-1]} {words} \\") > WIDTH:
            lines[-1] += " \\"
            lines.append("   ")
        lines[-1] += f" {words}"
    click.echo("\n".join(lines))


def size_text(size: float) -> str:
    return f"{size:,.0f}" if 100 <= size < 1e9 else f"{size:.3g}"
