"""`afore sync`, and its progress on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from afore.base.strings import counted
from afore.cli import completing, options
from afore.cli.console import Console
from afore.exchange.exchanging import ExchangeRequest
from afore.render.sync import render_sync
from afore.sharing.recommended import agree_to_store
from afore.syncing import SemanticRequest, SyncReport, sync

# ruff: noqa: D301 - click reads the \b in a docstring

_WORTH_A_BAR_BYTES = 2_000_000
_MANY_VECTORS, _MANY_COMMITS = 100, 1000
_SECONDS_BETWEEN_LINES = 10


@click.command("sync")
@click.option("--rebuild", is_flag=True, help="Read every transcript again and make new indexes.")
@click.option(
    "--semantic/--no-semantic",
    default=None,
    help="Search by meaning too from now on, or stop. It fetches a model of 23 MB, once.",
)
@click.option(
    "--model",
    metavar="DIR",
    help="Turn that on with the model in this folder.",
    shell_complete=completing.folders,
)
@click.option("--yes", is_flag=True, help="Let retention_days erase unusually many sessions.")
@click.option("--agree", metavar="NAME", help="Take the shared store that this repository names.")
@click.option(
    "--with",
    "add",
    metavar="PLACE",
    help="Exchange with your other machines from now on: a folder, s3:// or sftp://.",
    shell_complete=completing.folders,
)
@click.option("--without", "remove", metavar="PLACE", help="Stop exchanging through this place.")
@click.option(
    "--user-approved", is_flag=True, help="For agents: the user agreed to that store or place."
)
@options.dry_run
@options.reporting
def sync_command(
    console: Console,
    *,
    semantic: bool | None,
    model: str | None,
    agree: str | None,
    **flags: Any,  # noqa: ANN401 - click has checked them
) -> None:
    """Bring the archive and the indexes up to date.

    It reads only what is new, and can be interrupted and run again. A rebuild drops no session
    and changes no ref. It also fetches the shared stores that your config.toml names.

    \b
    Examples:
      afore sync
      afore sync --semantic
      afore sync --with ~/Sync/afore
    """
    consent = {"user_approved": flags.pop("user_approved"), "dry_run": flags["dry_run"]}
    for line in agree_to_store(console.env, agree, **consent) if agree else ():
        console.warn(line)
    exchange = ExchangeRequest(
        add=flags.pop("add"),
        remove=flags.pop("remove"),
        user_approved=consent["user_approved"],
        announce=console.warn,
    )
    report = run_sync(console, semantic=semantic, model=model, exchange=exchange, **flags)
    held = report.held_expiry
    may_ask = console.is_interactive and not flags["dry_run"]
    if held and may_ask and click.confirm(f"Erase {counted(len(held.refs), 'session')} now?"):
        run_sync(console, semantic=None, yes=True)


def run_sync(
    console: Console,
    *,
    semantic: bool | None,
    model: str | None = None,
    exchange: ExchangeRequest | None = None,
    **flags: bool,
) -> SyncReport:
    """Sync with progress bars, and print the report."""
    with ExitStack() as showing:
        progress = showing.enter_context(progress_bar("Reading transcripts"))

        def counter(label: str, worth_telling: int) -> Callable[[int, int], None]:
            count = None

            def update(done: int, total: int) -> None:
                nonlocal count
                if count is None and total >= worth_telling:
                    showing.close()  # One bar at a time.
                    count = showing.enter_context(_counting(label))
                if count:
                    count(done, total)

            return update

        embedding = counter("Embedding, newest first", _MANY_VECTORS)
        report = sync(
            console.env,
            progress=progress,
            commit_progress=counter("Reading commits, newest first", _MANY_COMMITS),
            semantic=SemanticRequest(on=semantic, model=model, progress=embedding),
            exchange=exchange,
            **flags,
        )
    console.report(report, render_sync)
    return report


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None] | None]:
    """Yields a function to call with the bytes done and the total; None off a terminal.

    The bar appears only if the work is long enough to need one.
    """
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress  # noqa: PLC0415 - rich is slow to import, and only for terminals

    bar = progress.Progress(
        progress.SpinnerColumn(finished_text="·"),
        "{task.description}",
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
    )
    task = bar.add_task(label)
    with ExitStack() as shown:

        def update(done: int, total: int) -> None:
            if total >= _WORTH_A_BAR_BYTES and not bar.live.is_started:
                shown.enter_context(bar)
            bar.update(
                task,
                completed=done,
                total=total,
                description="Indexing" if done == total else label,
            )

        yield update


@contextmanager
def _counting(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the items done and the total, for work that can take hours.

    A terminal gets one line, rewritten. A log or an agent gets a new one every few seconds.
    """
    at_terminal, due, shown = sys.stderr.isatty(), 0.0, ""

    def update(done: int, total: int) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            shown = f"{label}: {done:,} of {total:,}. Stopping loses nothing.".ljust(
                len(shown) if at_terminal else 0
            )
            sys.stderr.write(f"\r{shown}" if at_terminal else f"afore: {shown}\n")
            sys.stderr.flush()
            due = time.monotonic() + (0.2 if at_terminal else _SECONDS_BETWEEN_LINES)

    try:
        yield update
    finally:
        if at_terminal and shown:
            sys.stderr.write(f"\r{' ' * len(shown)}\r")
