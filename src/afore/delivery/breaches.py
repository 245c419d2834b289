"""Which active records a call goes against, in one checkout."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from afore.base.git import ask_git
from afore.base.paths import folding_in
from afore.base.values import replace
from afore.delivery.call_changes import Change, changes_of
from afore.delivery.hook_call import HookCall
from afore.records.forbid import Ban, any_file_in, broken_by_text, match_count, matches
from afore.records.model import ForbidTarget, LinkType, Record, Store
from afore.records.stores import RecordMeta

if TYPE_CHECKING:
    from afore.text.shell import Command

# ruff: noqa: PLC0415 - only a shell command needs the lexer, and only a folder's deletion git

_GIT_SECONDS = 5.0
# The programs that can put text into a file which their line does not spell out.
_MAKES_TEXT = r"(?i)\b(?:g?sed|perl|printf|cat|cp|mv|ln|rsync|install)\b"


class Hit(NamedTuple):
    """A record that the call goes against."""

    ref: str
    record: Record
    pattern: str
    """Empty if it is a change to a protected file."""
    subject: str
    """The simple command, or the file."""
    shared: str | None = None
    """The name of the shared store that the record is from."""


def bans_of(hook: HookCall, records: Mapping[str, Record]) -> list[tuple[RecordMeta, Ban]]:
    """Those of `records`, by their files, that are in force."""
    active = [meta for meta in hook.sources.metas if not meta.withheld]
    exceptions = [meta for meta in active if meta.links]
    folding = folding_in(hook.part.checkout.root if hook.part.checkout else hook.env.cwd)
    return [
        (m, Ban(records[m.file], m.shelf.collection, (*_lifting(m, exceptions),), folding))
        for m in active
        if m.file in records
    ]


def _lifting(ban: RecordMeta, exceptions: list[RecordMeta]) -> Iterator[Ban]:
    for meta in exceptions:
        # What a team has reviewed is not lifted by a file that only one person has.
        may_lift = meta.shelf.store is Store.PROJECT or ban.shelf.store is not Store.PROJECT
        if may_lift and (LinkType.EXCEPTION_TO, ban.ref) in meta.links:
            yield Ban(Record(meta.ref, "", paths=meta.paths), meta.shelf.collection)


def hits_of(hook: HookCall, bans: list[tuple[RecordMeta, Ban]]) -> list[Hit]:
    """One for each record and subject."""
    call = hook.request.call
    spelled = call.command + re.sub(r"""['"\\\n]""", "", call.command)
    spelled += _twins_in(call.command) if call.command else ""
    named = [pair for pair in bans if call.command and pair[1].may_be_about(spelled)]
    # Most commands end here, which spares them a closer reading.
    is_protecting = any(ban.record.protect for _, ban in bans)
    if not (named or call.edits or is_protecting or re.search(_MAKES_TEXT, spelled)):
        return []
    changes = changes_of(hook)
    listed = cache(partial(_files_in, hook))
    hits = list(_by_commands(hook, named)) if named else []
    for meta, ban in bans:
        for change in changes:
            if ban.record.protect and _is_protected(ban, change, listed):
                hits.append(Hit(meta.ref, ban.record, "", change.path or "."))
            elif pattern := _added_against(ban, change):
                hits.append(Hit(meta.ref, ban.record, pattern, change.path or pattern))
    shared = {meta.ref: meta.shelf.shared for meta, _ in bans}
    return [hit._replace(shared=shared[hit.ref]) for hit in hits]


def _twins_in(line: str) -> str:
    """The other words for what a line of PowerShell does. Its checkouts took lexing it already."""
    from afore.text.shell import commands_in

    found = (words for c in commands_in(line) for words in (c.written, c.twin, *c.originals))
    return "".join(f"\n{' '.join(words)}" for words in found)


def _by_commands(hook: HookCall, bans: list[tuple[RecordMeta, Ban]]) -> Iterator[Hit]:
    from afore.records.forbid_commands import broken_by_command

    for is_global in (False, True):
        # The ref stands in for the id, which two stores can share.
        some = [
            ban._replace(record=replace(ban.record, id=meta.ref))
            for meta, ban in bans
            if (meta.shelf.store is Store.GLOBAL) is is_global and ban.record.forbid
        ]
        folders = partial(_folders_of, hook, is_global=is_global)
        for breach in broken_by_command(some, hook.request.call.command, folders):
            yield Hit(breach.record.id, breach.record, breach.pattern, breach.text)


def _folders_of(hook: HookCall, command: "Command", *, is_global: bool) -> Iterator[str]:
    """Where a command runs in this checkout. A global record holds outside it too."""
    from afore.text.shell_folders import working_folders

    line = hook.request.call.command
    for written in working_folders(command, line):
        place = hook.sources.place(folder := hook.located(written or os.curdir))
        # What is not there yet may turn out to be a work tree of this repository.
        is_new = not os.path.isdir(folder) and "mkdir" not in line
        is_unknown = is_new or "$" in written or "`" in written
        if hook.runs_here(command) and (place or is_global or is_unknown):
            yield place.path if place else ""


def _added_against(ban: Ban, change: Change) -> str | None:
    """The pattern that a new line matches. A use that the file had is not held against the call."""
    if change.is_message or not change.added or ".git" in (change.path or "").split("/"):
        return None
    if change.path is None:
        # It could be any file, so it counts like a command, or like a file if that is any.
        is_wide = ForbidTarget.COMMANDS in (ban.record.forbid_in or ForbidTarget)
        new, old = "\n".join(change.added), "\n".join(change.removed)
        patterns = ban.patterns(ForbidTarget.FILES, new) if is_wide or not ban.record.paths else []
        return next((p for p in patterns if matches(p, new) and not matches(p, old)), None)
    breaches = broken_by_text([ban], change.path, "\n".join(change.added))
    for pattern in dict.fromkeys(breach.pattern for breach in breaches):
        new_counts = sorted(match_count(pattern, b.text) for b in breaches if b.pattern == pattern)
        old_counts = sorted(match_count(pattern, line) for line in change.removed)
        # A line may keep a use if it loses another, or if the edit is of another part of it.
        is_retyped = matches(pattern, change.typed)
        for count in reversed(new_counts):
            if not old_counts or old_counts.pop() < count + is_retyped:
                return pattern
    return None


def _is_protected(ban: Ban, change: Change, listed: Callable[[str], list[str]]) -> bool:
    if (path := change.path) is None:
        return False
    if not change.is_folder and ban.protects(path):
        return True
    if (change.is_folder or change.names) and ban.protects(any_file_in(path)):
        return True
    if not change.names:
        return False
    # The files that its patterns name outright may be ones that git ignores.
    named = (posixpath.join(ban.collection, each.strip("/")) for each in ban.record.paths)
    spelled = (re.sub(r"\*+|\?", "x", each) for each in named if "/" in each and "**/" not in each)
    within = (
        [each for each in spelled if each.startswith(f"{path}/")] if change.names == "*" else []
    )
    files = [*within, *(listed(path) if change.is_folder else ())]
    return any(fnmatchcase(posixpath.basename(f), change.names) and ban.protects(f) for f in files)


def _files_in(hook: HookCall, folder: str) -> list[str]:
    """Not those that git ignores: `*.lock` is not about what lies in `node_modules`."""
    if not (checkout := hook.part.checkout):
        return []
    listing = ("ls-files", "-z", "-co", "--exclude-standard", "--", f":(literal){folder or '.'}")
    if (answer := ask_git(hook.env, checkout.root, *listing, timeout=_GIT_SECONDS)) is not None:
        return answer.split("\0")[:-1]
    files = (checkout.root / folder).rglob("*")
    return [file.relative_to(checkout.root).as_posix() for file in files]
