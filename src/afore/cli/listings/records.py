"""`afore list records`."""

from typing import Any

import click

from afore.actions.list_records import list_records
from afore.base.periods import parse_period
from afore.cli import options
from afore.cli.console import Console
from afore.index.records.filters import LIVE, RecordFilter
from afore.records.model import Importance, Kind, Status, Store
from afore.render.records import render_records


@click.command("records")
@click.option(
    "--status",
    type=options.one_of([*Status, "all"]),
    multiple=True,
    help="With this status. By default, active and candidate.",
)
@click.option("--kind", type=options.one_of(Kind), multiple=True, help="Of this kind.")
@click.option("--tag", metavar="TAG", multiple=True, help="With this tag; repeat to need several.")
@click.option(
    "--importance", type=options.one_of(Importance), multiple=True, help="Of this importance."
)
@click.option("--store", type=options.one_of(Store), multiple=True, help="In this store.")
@click.option("--collection", metavar="DIR", help="In the nested .afore of this folder.")
@click.option("--file", metavar="PATH", help="That apply to this file, or cite it.")
@options.since
@options.until
@options.project
@options.all_projects
@options.limit(None)
@options.reporting
def command(console: Console, /, **given: Any) -> None:  # noqa: ANN401 - click has checked them
    """List the records of the project, personal and global stores.

    \b
    Examples:
      afore list records --kind constraint --file src/config/loader.py
      afore list records --status candidate
    """  # noqa: D301 - click reads the \b
    statuses = () if "all" in given["status"] else tuple(map(Status, given["status"])) or LIVE
    wanted = RecordFilter(
        kinds=tuple(map(Kind, given["kind"])),
        tags=given["tag"],
        importances=tuple(map(Importance, given["importance"])),
        statuses=statuses,
        stores=tuple(map(Store, given["store"])),
        collection=given["collection"],
        file=given["file"],
        period=parse_period(given["since"], given["until"], console.env.today),
    )
    scope = {name: given[name] for name in ("project", "all_projects", "limit")}
    console.report(list_records(console.env, wanted, **scope), render_records, recalled=True)
