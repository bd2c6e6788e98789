"""The running command as text that repeats it."""

import shlex
from typing import Any

import click

# These change how an experiment is run or shown, and none of its results.
_NOT_QUOTED = ("jobs", "cluster", "as_json")


def command_line(**changed: object) -> str:
    """The arguments that were given and decide the results, with `changed` in place of some."""
    context = click.get_current_context()
    values: dict[str, Any] = context.params | changed
    words: list[object] = ["expander-designs", context.info_name]
    for option in context.command.params:
        name = option.name or ""
        is_given = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if not (is_given or name in changed) or name in _NOT_QUOTED or values[name] is None:
            continue
        items = values[name] if option.multiple or option.nargs == -1 else [values[name]]
        for item in items:
            text = (",".join(map(str, item)) or "none") if isinstance(item, list) else item
            if not isinstance(option, click.Option):
                words.append(text)
            elif option.is_flag:
                words.append((option.opts if item else option.secondary_opts)[0])
            else:
                words += [option.opts[0], text]
    return shlex.join(map(str, words))
