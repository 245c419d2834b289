"""`afore list`: one subcommand for each sort of thing."""

import click


@click.group("list")
def command() -> None:
    """List records, sessions and more."""
