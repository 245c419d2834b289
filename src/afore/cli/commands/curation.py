"""`afore add`, `edit`, `retire` and `init`."""

from typing import Any

import click

from afore.base.errors import UsageError
from afore.base.strings import decode_saved
from afore.cli import completing, options
from afore.cli.console import Console
from afore.cli.editor import from_editor, standard_input
from afore.cli.options import Function, consent
from afore.curation.add import add
from afore.curation.drafting import add_drafts
from afore.curation.edit import CLEARABLE, RecordChanges, edit, file_of
from afore.curation.feedback import clear_feedback, give_feedback, reject
from afore.curation.lifecycle import retire
from afore.records.init import init
from afore.records.model import RECORD_FIELDS, Status
from afore.render.curation import (
    render_added,
    render_drafted,
    render_initialised,
    render_marked,
    render_revised,
)

# ruff: noqa: ANN401 - click has checked the values of the options
# ruff: noqa: D301 - click reads the \b in a docstring

_VERDICTS = ("helpful", "harmful", "reject", "clear_feedback")
_FLAGS = {f.name: options.flag_of(f) for f in RECORD_FIELDS if f.editable and f.is_list}


@click.command("add")
@click.argument("text", required=False)
@options.fields
@click.option("--from", "source", metavar="REF", help="Make it from this event or attempt.")
@click.option(
    "--supersedes",
    multiple=True,
    metavar="ID",
    help="A record that this one replaces.",
    shell_complete=completing.records,
)
@click.option("--id", "record_id", metavar="ID", help="Default: made from the title.")
@click.option("--candidate", is_flag=True, help="Save it for review, not as a rule.")
@click.option("--quote", metavar="WORDS", help="For agents: the user's own words that say this.")
@click.option("--drafts", metavar="FILE", help="For agents: candidates as JSON; - reads stdin.")
@click.option("--relearn", is_flag=True, help="Add it even though it was forgotten.")
@options.consent
@options.reporting
def add_command(console: Console, /, text: str | None, body: str | None, **fields: Any) -> int:
    """Save a fact as a record.

    The first line of TEXT is the title; - reads TEXT from stdin, and with none your editor opens.
    By default it is a note of normal importance, or takes after the record that it supersedes.
    Repeat an option that fills a list, such as --path, --trigger or --link, for several values.

    \b
    Examples:
      afore add "Prices are integer cents" --kind decision --body "Floats lost a cent."
      afore add "Never edit a merged migration" --kind constraint --path "migrations/**"
      afore add "Prices are decimals" --supersedes prices-are-integer-cents
      afore add --from session:20cf0c8f@7
    """
    if (drafts := fields.pop("drafts")) is not None:
        return _add_drafts(console, drafts, {**fields, "text": text, "body": body})
    if text == body == "-":
        raise UsageError("Only one of TEXT and --body can be read from stdin.")
    fields["body"] = standard_input() if body == "-" else body or ""
    if text is not None or fields["source"] is not None:
        added = add(console.env, standard_input() if text == "-" else text or "", **fields)
    elif console.is_interactive:
        with from_editor(console.env, b"", dry_run=fields["dry_run"]) as typed:
            added = add(console.env, decode_saved(typed).text, **fields)
    else:
        raise UsageError("No TEXT was given.", hint="Give it as an argument, or - to read stdin.")
    console.report(added, render_added)
    return 0


def _add_drafts(console: Console, file: str, given: dict[str, Any]) -> int:
    taken = {name: given.pop(name) for name in ("store", "user_approved", "dry_run")}
    if any(given.values()):
        raise UsageError(
            "--drafts takes no TEXT, and no option but --store, --user-approved and --dry-run."
        )
    saved = (
        standard_input() if file == "-" else decode_saved(console.env.path(file).read_bytes()).text
    )
    drafted = add_drafts(console.env, saved, **taken)
    console.report(drafted, render_drafted)
    return 1 if drafted.refused else 0


def _list_options(function: Function) -> Function:
    for name, flag in _FLAGS.items():
        for verb in ("add", "remove"):
            option = click.option(f"--{verb}-{flag}", f"{verb}_{name}", multiple=True, hidden=True)
            function = option(function)
    return function


@click.command("edit")
@click.argument("ref", metavar="ID", shell_complete=completing.records)
@click.argument("more", metavar="[ID]...", nargs=-1, shell_complete=completing.records)
@click.option("--title", help="The heading. The id stays.")
@click.option("--summary", help="The first paragraph.")
@options.fields
@_list_options
@click.option("--unlink", "unlinks", multiple=True, metavar="TYPE:ID", help="Remove a link.")
@click.option("--status", type=options.one_of(Status), help="Also to bring a retired one back.")
@click.option("--created", metavar="DATE", help="When it was decided or learned.")
@click.option(
    "--clear",
    type=options.FieldName(CLEARABLE),
    multiple=True,
    metavar="FIELD",
    help="Empty a field, such as tags or review-by.",
)
@click.option("--rename", metavar="ID", help="A new id. The old one still opens it.")
@click.option("--confirm", is_flag=True, help="It still holds: stamp it again. Takes many ids.")
@click.option("--helpful", is_flag=True, help="Mark it as having helped. Kept out of git.")
@click.option("--harmful", is_flag=True, help="Mark it as having misled. Kept out of git.")
@click.option("--reject", is_flag=True, help="Supersede it by a rejected record, with the reasons.")
@click.option("--reason", metavar="TEXT", help="With --helpful, --harmful or --reject: why.")
@click.option("--clear-feedback", is_flag=True, help="Remove its marks.")
@options.consent
@options.reporting
def edit_command(console: Console, /, ref: str, more: tuple[str, ...], **given: Any) -> None:
    """Change a record. With no option, open it in your editor.

    An option that fills a list, such as --path or --trigger, replaces it. To change one value, use
    --add-path, --remove-path, --add-tag, --remove-tag and so on, also for alias.

    \b
    Examples:
      afore edit prices-are-integer-cents --importance high --add-tag money
      afore edit prices-are-integer-cents --link depends_on:vat-rounding --dry-run
      afore edit prices-are-integer-cents --rename cents
      afore edit prices-are-integer-cents --harmful --reason "Yen have no cents"
    """
    consent = {name: given.pop(name) for name in ("user_approved", "dry_run", "plan")}
    verdicts = [name for name in _VERDICTS if given.pop(name)]
    reason = given.pop("reason")
    changes = _changes(given)
    if changes == RecordChanges(confirm=True) and not verdicts and reason is None:
        from afore.transfer.following import confirm  # noqa: PLC0415 - it loads every importer

        console.report(confirm(console.env, [ref, *more], **consent), render_revised)
        return
    if more:
        raise UsageError("Only --confirm, with no other change, takes more than one ID.")
    if verdicts or reason is not None:
        if len(verdicts) != 1 or changes != RecordChanges():
            flags = "--helpful, --harmful, --reject or --clear-feedback"
            raise UsageError(f"Feedback takes one of {flags}, and no change to the record.")
        _judge(console, ref, verdicts[0], reason, consent)
        return
    if changes == RecordChanges() and console.is_interactive:
        opened = file_of(console.env, ref)
        with from_editor(console.env, opened, dry_run=consent["dry_run"]) as saved:
            result = edit(console.env, ref, RecordChanges(rewrite=(opened, saved)), **consent)
    else:
        result = edit(console.env, ref, changes, **consent)
    console.report(result, render_revised)


@click.command("retire")
@click.argument("refs", metavar="ID...", nargs=-1, required=True, shell_complete=completing.records)
@click.option("--reason", metavar="TEXT", help="Why. It is kept in the file.")
@click.option(
    "--by",
    metavar="ID",
    help="The active record that replaces them.",
    shell_complete=completing.records,
)
@consent
@options.reporting
def retire_command(console: Console, /, refs: tuple[str, ...], **given: Any) -> None:
    """Take records out of searches and packs. Their files stay.

    \b
    Examples:
      afore retire use-celery-4 --reason "We moved to RQ."
      afore retire retry-twice retry-in-jobs --by retry-policy
    """
    console.report(retire(console.env, refs, **given), render_revised)


@click.command("init")
@click.option("--here", is_flag=True, help="Make this subfolder a collection with its own records.")
@options.dry_run
@options.reporting
def init_command(console: Console, *, here: bool, dry_run: bool) -> None:
    """Create .afore/ at the project's root. Safe to repeat.

    \b
    Examples:
      afore init
      afore -C services/billing init --here
    """
    console.report(init(console.env, here=here, dry_run=dry_run), render_initialised)


def _judge(
    console: Console, ref: str, verdict: str, reason: str | None, consent: dict[str, Any]
) -> None:
    env, dry_run = console.env, consent["dry_run"]
    if verdict == "reject":
        console.report(reject(env, ref, reason=reason, **consent), render_added)
        return
    if verdict == "clear_feedback":
        marked = clear_feedback(env, ref, user_approved=consent["user_approved"], dry_run=dry_run)
    else:
        helpful = verdict == "helpful"
        marked = give_feedback(env, ref, helpful=helpful, reason=reason, dry_run=dry_run)
    console.report(marked, render_marked)


def _changes(given: dict[str, Any]) -> RecordChanges:
    added, removed = (
        {name: values for name in _FLAGS if (values := given.pop(f"{verb}_{name}"))}
        for verb in ("add", "remove")
    )
    given["clear"] = tuple(name.replace("-", "_") for name in given["clear"])
    given["body"] = standard_input() if given["body"] == "-" else given["body"]
    return RecordChanges(added=added, removed=removed, **given)
