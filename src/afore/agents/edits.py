"""An edit as one searchable text, and what it does to a file's content."""

import json
from collections.abc import Iterable, Iterator, Sequence

from afore.agents.events import Change, Operation

NOT_APPLIED = "not applied: refused or failed"
"""How an edit is marked wherever it is shown, if its result was a refusal or an error."""
NO_RESULT = "no result recorded"
"""How an edit is marked if the transcript does not say whether it was applied."""


def join_changes(changes: Sequence[Change]) -> tuple[str, str]:
    """Each change's path, old text and new text, verbatim; and the layout that parts them."""
    parts = [part for change in changes for part in (change.path, change.old, change.new) if part]
    layout = [(c.operation, len(c.path), len(c.old), len(c.new)) for c in changes]
    return "\n".join(parts), layout_text(layout)


def layout_text(layout: Sequence[Sequence[object]]) -> str:
    """For each change: its operation, and the lengths of its path, old text and new text."""
    return json.dumps(layout, separators=(",", ":"))


def split_changes(text: str, layout: str) -> tuple[Change, ...]:
    changes, at = [], 0
    for operation, *lengths in json.loads(layout):
        parts = []
        for length in lengths:
            parts.append(text[at : at + length])
            at += length + 1 if length else 0
        changes.append(Change(parts[0], Operation(operation), parts[1], parts[2]))
    return tuple(changes)


def after_changes(content: str | None, changes: Iterable[Change]) -> str | None:
    """A file's content after `changes`. None stands for unknown, as it is when one does not fit."""
    for change in changes:
        content = _after(content, change)
    return content


def _after(content: str | None, change: Change) -> str | None:
    if change.operation is Operation.WRITE:
        return change.new
    if content is None or change.operation in (Operation.DELETE, Operation.OTHER):
        return None
    if change.operation is Operation.MOVE:
        return content
    if change.operation is Operation.PATCH:
        return _patched(content, change.new)
    old, new = change.old, change.new
    if old not in content and "\r\n" in content:
        # Agents match an edit against the file whatever its line ends are.
        old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
    if old not in content or (content and not old):
        return None
    return content.replace(old, new, -1 if change.operation is Operation.REPLACE_ALL else 1)


def _hunks(patch: str) -> Iterator[tuple[str, list[str]]]:
    """Each hunk's `@@` line and its other lines."""
    header, lines = "", list[str]()
    for line in patch.removesuffix("\n").split("\n"):
        if line.startswith("@@"):
            if lines:
                yield header, lines
            header, lines = line, []
        elif line[:1] in ("", " ", "-", "+"):
            lines.append(line or " ")
    if lines:
        yield header, lines


def _patched(content: str, patch: str) -> str | None:
    lines = content.removesuffix("\n").split("\n") if content else []
    done = shift = 0
    for header, hunk in _hunks(patch):
        old = [line[1:] for line in hunk if line[0] != "+"]
        new = [line[1:] for line in hunk if line[0] != "-"]
        at = _hunk_position(lines, old, header, done, shift)
        if at is None:
            return None
        lines[at : at + len(old)] = new
        done, shift = at + len(new), shift + len(new) - len(old)
    ends_open = content and not content.endswith("\n")
    return "\n".join(lines) + ("" if ends_open or not lines else "\n")


def _hunk_position(
    lines: list[str], old: list[str], header: str, done: int, shift: int
) -> int | None:
    stated = header.removeprefix("@@ -").partition(" ")[0].partition(",")[0]
    if not old:
        return min(int(stated) + shift, len(lines)) if stated.isdecimal() else len(lines)
    fits = [
        at
        for at in range(done, len(lines) - len(old) + 1)
        if lines[at] == old[0] and lines[at : at + len(old)] == old
    ]
    if stated.isdecimal():
        return min(fits, key=lambda at: abs(at + 1 - int(stated) - shift), default=None)
    # Without numbers, the header may quote a line that comes before the hunk.
    landmark = header.removeprefix("@@").strip()
    after = next((i for i, line in enumerate(lines) if landmark and line.strip() == landmark), 0)
    return next((at for at in fits if at >= after), fits[0] if fits else None)


def diff_lines(change: Change) -> list[str]:
    """The change in the manner of a unified diff, without a header."""
    if change.operation is Operation.PATCH:
        return change.new.removesuffix("\n").split("\n")
    if change.operation is Operation.MOVE:
        return [f"moved to {change.new}"]
    if change.operation is Operation.DELETE:
        return ["deleted"]
    old, new = (
        text.removesuffix("\n").split("\n") if text else [] for text in (change.old, change.new)
    )
    # An edit is small, and quotes its surroundings at either end.
    same = min(len(old), len(new))
    head = next((i for i in range(same) if old[i] != new[i]), same)
    tail = next((i for i in range(same - head) if old[-1 - i] != new[-1 - i]), same - head)
    return [
        *(f" {line}" for line in old[:head]),
        *(f"-{line}" for line in old[head : len(old) - tail]),
        *(f"+{line}" for line in new[head : len(new) - tail]),
        *(f" {line}" for line in new[len(new) - tail :]),
    ]


def diff_text(changes: Iterable[Change]) -> str:
    """The changes one after another, each under a line that names its file."""
    return "\n".join(line for c in changes for line in (f"=== {c.path}", *diff_lines(c)))


def in_context(change: Change, content: str | None) -> Change:
    """`change` as a replacement of whole lines of `content`, with a neighbour on each side.

    It comes back as it was when `content` is unknown or it does not fit.
    """
    if content is None or change.operation in (Operation.PATCH, Operation.MOVE):
        return change
    after = _after(content, change)
    if after is None:
        return change
    start, end = 0, len(content)
    if change.operation is Operation.REPLACE and (at := content.find(change.old)) >= 0:
        start = content.rfind("\n", 0, max(content.rfind("\n", 0, at), 0)) + 1
        line_end = content.find("\n", at + len(change.old.removesuffix("\n"))) + 1 or end
        end = content.find("\n", line_end) + 1 or end
    new = after[start : len(after) - (len(content) - end)]
    return Change(change.path, Operation.PATCH, new=_as_hunk(content[start:end], new))


def _as_hunk(old: str, new: str) -> str:
    lines = diff_lines(Change("", Operation.REPLACE, old, new))
    changed = [index for index, line in enumerate(lines) if line[0] != " "] or [0]
    return "\n".join(["@@", *lines[max(changed[0] - 3, 0) : changed[-1] + 4], ""])


def diff_hunks(change: Change) -> list[list[str]]:
    """The change's runs of lines, each line behind a space, `-` or `+`."""
    if change.operation in (Operation.MOVE, Operation.DELETE):
        return []
    if change.operation is Operation.PATCH:
        return [lines for _, lines in _hunks(change.new)]
    return [diff_lines(change)]
