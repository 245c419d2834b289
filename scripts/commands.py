"""Walking the command line's definition."""

from collections.abc import Iterator

import click

from afore.cli.main import afore


def every_command(parent: click.Context | None = None) -> Iterator[click.Context]:
    """A context for each command, groups before their members."""
    context = parent or click.Context(afore, info_name="afore")
    yield context
    if isinstance(context.command, click.Group):
        for name, command in context.command.commands.items():
            yield from every_command(click.Context(command, context, info_name=name))
