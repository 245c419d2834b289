"""`afore show`."""

from functools import partial
from typing import Any

import click

from afore.actions.runs.viewing import show_run
from afore.actions.show_record import show_record
from afore.actions.show_session import AROUND_EVENTS, PAGE_EVENTS, SessionPage, show_session
from afore.actions.usage_log import note_open
from afore.base.refs import RecordRef, SessionRef, parse_ref
from afore.cli import options
from afore.cli.console import Console
from afore.history.events import EventKind
from afore.render.records import render_record
from afore.render.runs import render_run
from afore.render.sessions import render_timeline


@click.command("show")
@click.argument("ref")
@click.option(
    "--event",
    "--kind",
    "kinds",
    type=options.one_of([*EventKind, "all"]),
    multiple=True,
    help="Only events of this kind. By default, all but context and snapshot.",
)
@click.option(
    "--offset", type=int, default=0, metavar="N", help="Pass over N events; -N shows the last N."
)
@options.limit(PAGE_EVENTS)
@click.option(
    "--around",
    type=click.IntRange(min=0),
    default=AROUND_EVENTS,
    metavar="N",
    show_default=True,
    help="Events to show on each side of session:ID@N.",
)
@click.option("--full", is_flag=True, help="Do not fold long texts.")
@options.all_projects
@options.reporting
def command(console: Console, /, ref: str, *, full: bool, all_projects: bool, **page: Any) -> None:  # noqa: ANN401
    """Open any ref that afore prints: a record, a section, a session, an event or a run.

    \b
    Examples:
      afore show prices-are-integer-cents
      afore show session:20cf0c8f --event prompt --event reply
      afore show session:20cf0c8f@14 --around 5
      afore show run:search-speed
    """  # noqa: D301 - click reads the \b
    parsed = parse_ref(ref)
    if isinstance(parsed, RecordRef):
        record = show_record(console.env, parsed, all_projects=all_projects)
        note_open(console.env, record.ref)
        console.report(record, render_record, recalled=True)
    elif isinstance(parsed, SessionRef):
        page["kinds"] = tuple(
            EventKind if "all" in page["kinds"] else map(EventKind, page["kinds"])
        )
        timeline = show_session(console.env, parsed, SessionPage(**page))
        note_open(console.env, timeline.ref)
        console.report(timeline, partial(render_timeline, whole=full), recalled=True)
    else:
        console.report(show_run(console.env, parsed), render_run, recalled=True)
