"""The types of arguments that name a file which a command reads or writes."""

from pathlib import Path

import click

INPUT = click.Path(path_type=Path)
OUTPUT = click.Path(path_type=Path)
