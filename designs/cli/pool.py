"""Pooled testing."""

import click

command = click.Group("pool")
