"""The options that describe simulated signals and noise, for `assess`, `plan` and `build`."""

from collections.abc import Callable

import click

from designs.simulation.noises import NOISES
from designs.simulation.signals import SIGNALS


def scenario_options(command: Callable[..., None]) -> Callable[..., None]:
    """Each option is None unless it is given, so that the library's default holds."""
    for option in (
        click.option("--noise", help=f"One of {', '.join(NOISES)}; the first by default."),
        click.option(
            "--signal", help=f"One of {', '.join(SIGNALS)}; by default the first three in turn."
        ),
        click.option("--nonnegative", is_flag=True, default=None, help="All entries are positive."),
        click.option(
            "--spread",
            type=float,
            help="Sizes run up to this many times the amplitude. By default assess takes 2, and a "
            "plan meets its rate for each of 1, 2 and 100.",
        ),
        click.option("--amplitude", type=float, help="The size of the smallest entries."),
    ):
        command = option(command)
    return command
