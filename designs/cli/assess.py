"""Measure how often a design decodes."""

import click

command = click.Command("assess")
