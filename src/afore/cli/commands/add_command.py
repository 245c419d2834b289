"""`afore add`."""

import sys
from typing import Any

import click

from afore.actions.add import add
from afore.base.errors import UsageError
from afore.base.text import decode_saved
from afore.cli import options
from afore.cli.console import Console
from afore.records.model import Importance, Kind, Store
from afore.records.parsing import SIZE_LIMIT
from afore.render.writes import render_added


@click.command("add")
@click.argument("text")
@click.option("--body", default="", help="Markdown below the title; - reads it from stdin.")
@click.option("--kind", type=options.one_of(Kind), default="note", help="Default: note.")
@click.option(
    "--importance",
    type=options.one_of(Importance),
    default="normal",
    help="The cost of missing it. Default: normal.",
)
@click.option("--path", "paths", multiple=True, metavar="PATTERN", help="Files that it applies to.")
@click.option("--tag", "tags", multiple=True, metavar="WORD", help="A word to find it by.")
@click.option("--task", "tasks", multiple=True, metavar="NAME", help="A task that it applies to.")
@click.option("--subject", metavar="KEY", help="What it settles, such as celery/version-policy.")
@click.option(
    "--evidence", multiple=True, metavar="SOURCE", help="user, file:PATH, commit:SHA, a ref or URL."
)
@click.option(
    "--forbid", multiple=True, metavar="REGEX", help="Commands or code that it rules out."
)
@click.option("--review-by", metavar="DATE", help="When to look at it again.")
@click.option("--id", "record_id", metavar="ID", help="Default: made from the title.")
@click.option("--store", type=options.one_of(Store), help="Default: project, or else global.")
@click.option("--candidate", is_flag=True, help="Save it for review, not as a rule.")
@click.option("--user-approved", is_flag=True, help="For agents: the user agreed to this record.")
@options.dry_run
@options.reporting
def command(console: Console, /, text: str, body: str, **fields: Any) -> None:  # noqa: ANN401 - click's
    """Save a fact as a record.

    The first line of TEXT is the title; - reads TEXT from stdin. Repeat --path, --tag, --task,
    --evidence or --forbid for several values.

    \b
    Examples:
      afore add "Prices are integer cents" --kind decision --body "Floats lost a cent."
      afore add "Never edit a merged migration" --kind constraint --path "migrations/**"
    """  # noqa: D301 - click reads the \b
    if text == body == "-":
        raise UsageError("Only one of TEXT and --body can be read from stdin.")
    text, body = (_standard_input() if value == "-" else value for value in (text, body))
    console.report(add(console.env, text, body=body, **fields), render_added)


def _standard_input() -> str:
    data = sys.stdin.buffer.read(SIZE_LIMIT + 1) if sys.stdin else b""
    if len(data) > SIZE_LIMIT:
        raise UsageError(f"The text on stdin is over the limit of {SIZE_LIMIT:,} bytes.")
    return decode_saved(data).text
