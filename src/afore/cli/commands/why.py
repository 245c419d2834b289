"""`afore why`."""

import click

from afore.base.errors import UsageError
from afore.cli import completing, options
from afore.cli.console import Console
from afore.history.provenance.file_at import file_at
from afore.recall.why import DEFAULT_LIMIT, split_lines, why
from afore.render.why import render_why

# ruff: noqa: D301 - click reads the \b in a docstring


@click.command("why")
@click.argument("path", metavar="PATH[:LINE[-LINE]]", shell_complete=completing.files)
@click.option(
    "--at", metavar="REF", help="Print the file as it was at this event, or this session's end."
)
@options.limit(DEFAULT_LIMIT)
@options.reporting
def why_command(console: Console, /, path: str, at: str | None, limit: int) -> None:
    """Show the records, sessions and commits behind a file or a line.

    \b
    Examples:
      afore why shop/cart.py
      afore why shop/cart.py:4
      afore why shop/cart.py --at session:20cf0c8f@11
    """
    if at is None:
        console.report(why(console.env, path, limit=limit), render_why, recalled=True)
    else:
        _print_file(console, path, at)


def _print_file(console: Console, path: str, at: str) -> None:
    if split_lines(console.env, path)[1]:
        raise UsageError("--at prints a whole file, so the path takes no line number.")
    result = file_at(console.env, path, at)
    console.report(result, lambda _result, _style: "")
    if not console.wants_json:
        console.write_bytes(result.content.encode())
