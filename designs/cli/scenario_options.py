"""The options that describe simulated signals and noise, for `assess`, `plan` and `build`."""

from collections.abc import Callable
from pkgutil import resolve_name

import click


class NameInTable(click.types.StringParamType):
    """A name that the library checks. Its table is imported only to list the names in the help."""

    def __init__(self, table: str) -> None:
        self._table = table

    def get_metavar(self, param: click.Parameter, ctx: click.Context | None = None) -> str:
        return f"[{'|'.join(resolve_name(self._table))}]"


def scenario_options(command: Callable[..., None]) -> Callable[..., None]:
    """Each option is None unless it is given, so that the library's default holds."""
    for option in (
        click.option(
            "--noise",
            type=NameInTable("designs.simulation.noises:NOISES"),
            help="The kind of noise; gaussian by default.",
        ),
        click.option(
            "--signal",
            type=NameInTable("designs.simulation.signals:SIGNALS"),
            help="Where the entries lie; by default the first three in turn.",
        ),
        click.option("--nonnegative", is_flag=True, default=None, help="All entries are positive."),
        click.option(
            "--amplitude", type=float, help="Entries have sizes from this (1) to twice this."
        ),
    ):
        command = option(command)
    return command
