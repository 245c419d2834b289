"""`afore list`: one subcommand for each sort of thing."""

import click

from afore.cli.listings import records, sessions


@click.group("list")
def command() -> None:
    """List records, sessions and more."""


command.add_command(records.command)
command.add_command(sessions.command)
