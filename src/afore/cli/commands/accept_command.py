"""`afore accept`."""

from typing import Any

import click

from afore.actions.lifecycle import accept
from afore.actions.list_records import CANDIDATES, list_records
from afore.cli import options, record_options
from afore.cli.console import Console
from afore.render.labels import render_candidates
from afore.render.writes import render_revised


@click.command("accept")
@click.argument("refs", metavar="[ID]...", nargs=-1)
@record_options.consent
@options.reporting
def command(console: Console, /, refs: tuple[str, ...], **consent: Any) -> None:  # noqa: ANN401 - click's
    """Make candidates active, and retire what they supersede.

    With no ID, list the candidates.

    \b
    Examples:
      afore accept
      afore accept retries-stop-after-three-attempts
    """  # noqa: D301 - click reads the \b
    if refs:
        console.report(accept(console.env, refs, **consent), render_revised)
    else:
        console.report(list_records(console.env, CANDIDATES), render_candidates, recalled=True)
