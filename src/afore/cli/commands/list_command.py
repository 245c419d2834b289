"""`afore list`: one subcommand for each sort of thing."""

import click

from afore.cli.lazy import LazyCommands

_LISTINGS = {
    "records": "records.command",
    "candidates": "records.candidates",
    "tags": "labels.tags",
    "subjects": "labels.subjects",
    "collections": "labels.collections",
    "sessions": "sessions.command",
    "episodes": "work.episodes",
    "commits": "work.commits",
    "plans": "work.plans",
    "projects": "work.projects",
    "runs": "runs.command",
    "deliveries": "deliveries.command",
}


@click.group("list", commands=LazyCommands("afore.cli.listings", _LISTINGS))
def command() -> None:
    """List records, sessions and more.

    \b
    Examples:
      afore list records
      afore list sessions --since 7d
    """  # noqa: D301 - click reads the \b
