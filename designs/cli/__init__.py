"""The `expander-designs` command. Its modules import the library late, so `--help` is quick."""

import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from designs.cli.output import Status

COMMANDS = (
    "plan",
    "build",
    "info",
    "convert",
    "verify",
    "check",
    "recover",
    "assess",
    "pool",
    "oracle",
    "compare",
    "reproduce",
)


class _Commands(click.Group):
    """Each command is `command` in the module of its name. Bad input ends in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            _stop(error.format_message())
        except BrokenPipeError:
            raise  # click ends quietly.
        except OSError as error:
            _stop(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except ValueError as error:
            _stop(str(error))
        except MemoryError:
            _stop("this input needs more memory than is free")
        except KeyboardInterrupt:
            _stop("interrupted", Status.INTERRUPTED)


def _stop(message: str, status: Status = Status.BAD_INPUT) -> NoReturn:
    click.echo(f"error: {message}", err=True)
    sys.exit(status)


@click.group(cls=_Commands)
@click.version_option(package_name="expander-designs")
def main() -> None:
    """Deterministic sparse measurement designs, with proofs of what they guarantee.

    Exit status: 0 done; 1 refuted, violated or rejected; 2 bad input; 3 undecided or unreliable.
    """
