"""Options that the commands which write records have in common."""

import click

from afore.cli import completing, options
from afore.cli.options import Function
from afore.records.model import Importance, Kind, Store

LISTS = {
    "paths": ("path", "PATTERN", "Files that it applies to."),
    "tags": ("tag", "WORD", "A word to find it by."),
    "tasks": ("task", "NAME", "A task that it applies to."),
    "evidence": ("evidence", "SOURCE", "user, file:PATH, commit:SHA, a ref or URL."),
    "forbid": ("forbid", "REGEX", "Commands or code that it rules out."),
}
"""For each list of a record: its flag, what a value is called, and its help."""


def fields(function: Function) -> Function:
    """Add an option for each field, passed on under the field's name."""
    listed = [
        click.option("--body", help="Markdown below the title; - reads it from stdin."),
        click.option("--kind", type=options.one_of(Kind), help="What sort of fact it is."),
        click.option(
            "--importance", type=options.one_of(Importance), help="The cost of missing it."
        ),
        *(
            click.option(f"--{flag}", name, multiple=True, metavar=value, help=text)
            for name, (flag, value, text) in LISTS.items()
        ),
        click.option("--subject", metavar="KEY", help="What it settles, such as celery/version."),
        click.option("--review-by", metavar="DATE", help="When to look at it again."),
        click.option("--link", "links", multiple=True, metavar="TYPE:ID", help="Link to a record."),
        click.option("--store", type=options.one_of(Store), help="Keep it in this store."),
        click.option(
            "--collection",
            metavar="DIR",
            help="Keep it in this folder's .afore.",
            shell_complete=completing.folders,
        ),
    ]
    for option in reversed(listed):
        function = option(function)
    return function


def consent(function: Function) -> Function:
    """Add `--user-approved`, `--dry-run` and `--plan`."""
    approved = click.option("--user-approved", is_flag=True, help="For agents: the user agreed.")
    plan = click.option("--plan", metavar="ID", help="Only if this is what --dry-run showed.")
    return approved(options.dry_run(plan(function)))
