"""The `expander-designs` command. Its modules import the library late, so `--help` is quick."""

import atexit
import gc
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import click

from designs.cli.output import Status
from designs.cli.streams import tolerant_streams
from designs.offers import offering_flags

COMMANDS = (
    "plan",
    "build",
    "info",
    "convert",
    "verify",
    "check",
    "diff",
    "recover",
    "assess",
    "pool",
    "oracle",
    "compare",
    "reproduce",
)
_TRACEBACK_VARIABLE = "EXPANDER_DESIGNS_TRACEBACK"


class _Commands(click.Group):
    """Each command is `command` in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def main(self, *arguments: Any, **options: Any) -> Any:
        # Python's last search for garbage, through all of numba and SciPy, takes a quarter of a
        # short command's time. Frozen objects are left out of it.
        atexit.register(gc.freeze)
        with tolerant_streams(), offering_flags():
            return super().main(*arguments, **options)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _errors_as_statuses():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _errors_as_statuses():
            return super().invoke(ctx)


@contextmanager
def _errors_as_statuses() -> Iterator[None]:
    """End every failure with a message. Python and click would exit with 1, which means refuted."""
    try:
        yield
    except (click.exceptions.Exit, click.exceptions.NoArgsIsHelpError):
        raise
    except (KeyboardInterrupt, click.Abort):
        _stop("interrupted", Status.INTERRUPTED)
    except click.ClickException as error:
        _stop(error.format_message())
    except OSError as error:
        _stop(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ValueError as error:
        _stop(str(error))
    except OverflowError:
        _stop("a number in this input is too large to compute with")
    except MemoryError:
        _stop("this input needs more memory than is free")
    except Exception as error:
        if os.environ.get(_TRACEBACK_VARIABLE):
            traceback.print_exc()
        _stop(
            f"unexpected {type(error).__name__}: {error}\n"
            f"This is no verdict on the input. Set {_TRACEBACK_VARIABLE}=1 to see where it arose.",
            Status.UNEXPECTED_ERROR,
        )


def _stop(message: str, status: Status = Status.BAD_INPUT) -> NoReturn:
    click.echo(f"error: {message}", err=True)
    sys.exit(status)


@click.group(cls=_Commands)
@click.version_option(package_name="expander-designs")
def main() -> None:
    """Deterministic sparse measurement designs, with proofs of what they guarantee.

    Exit status: 0 done; 1 refuted, violated or rejected; 2 bad input; 3 undecided or unreliable;
    4 an unexpected error; 130 interrupted.
    """
