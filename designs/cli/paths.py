"""The types of arguments that name a file which a command reads or writes.

While a command runs, no file given as an `INPUT` can be replaced. An `OUTPUT` that would replace
one is refused as the arguments are parsed, and so before any work.
"""

from pathlib import Path
from typing import Any

import click

from designs.files.atomic import protecting, refuse_inputs


class _File(click.Path):
    def __init__(self, is_input: bool) -> None:
        super().__init__(path_type=Path)
        self._is_input = is_input

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(str(super().convert(value, param, ctx)))
        if ctx:
            outputs = ctx.meta.setdefault(__name__, [])
            if self._is_input:
                # Unlike the command's own context, the root is closed even if parsing fails.
                ctx.find_root().with_resource(protecting(path))
            else:
                outputs.append(path)
            # Arguments arrive in any order, so each one checks all that came before it.
            refuse_inputs(*outputs)
        return path


INPUT = _File(is_input=True)
OUTPUT = _File(is_input=False)
