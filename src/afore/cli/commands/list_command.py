"""`afore list`: one subcommand for each sort of thing."""

import click

from afore.cli.listings import deliveries, labels, records, runs, sessions, work


@click.group("list")
def command() -> None:
    """List records, sessions and more."""


command.add_command(records.command)
command.add_command(records.candidates)
command.add_command(labels.tags)
command.add_command(labels.subjects)
command.add_command(labels.collections)
command.add_command(sessions.command)
command.add_command(work.episodes)
command.add_command(work.commits)
command.add_command(work.plans)
command.add_command(work.projects)
command.add_command(runs.command)
command.add_command(deliveries.command)
