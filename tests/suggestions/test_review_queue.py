"""The review queue, through a real terminal."""

import os
import select
import shlex
import subprocess
import sys
from functools import partial

import pytest

from support.records import write_record
from support.transcripts import ClaudeSession

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

RULES = ("Never force push.", "Always sign commits.", "Never mock databases.", "Always pin images.")


def review(folder, command, keys, meanwhile=lambda: None, **variables):
    """Press each key once the queue waits for one, and return all that it printed."""
    import termios  # noqa: PLC0415 - not on Windows

    ours, theirs = os.openpty()
    env = folder.machine.variables | {"TERM": "xterm", "NO_COLOR": "1"} | variables
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    line = [sys.executable, "-m", "afore", command]
    output, pressed = b"", 0
    with subprocess.Popen(line, cwd=folder.root, env=env, **streams) as process:
        while (is_ready := select.select([ours], [], [], 0.02)[0]) or process.poll() is None:
            output += os.read(ours, 4096) if is_ready else b""
            is_raw = not termios.tcgetattr(theirs)[3] & termios.ICANON
            if is_raw and output.count(b"[q]uit") > pressed:
                meanwhile()
                os.write(ours, keys[pressed : pressed + 1].encode() or b"\x03")
                pressed += 1
        output += os.read(ours, 4096) if select.select([ours], [], [], 0)[0] else b""
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 0, output
    return output.decode()


def titles(folder):
    return [item["title"] for item in folder.json("list", "records", "--status", "active")["items"]]


def test_each_key_settles_one_suggestion(project):
    for rule in RULES:
        ClaudeSession(project).prompt(rule)
    offered = project.json("suggest")["items"]

    output = review(project, "suggest", "adsq")

    assert "1 accepted, 1 dismissed, 2 left." in output
    assert titles(project) == [offered[0]["draft"]]
    assert project.json("suggest")["items"] == offered[2:]


def test_a_candidate_that_was_rewritten_while_it_was_read_is_not_accepted(project):
    write_record(project, "rule", "Prices are cents", status="candidate")
    rewrite = partial(write_record, project, "rule", "Prices are floats", status="candidate")

    output = review(project, "accept", "a", meanwhile=rewrite)

    assert "rule has changed since it was shown" in output
    assert "0 accepted, 0 dismissed, 1 left." in output
    assert titles(project) == []


def test_an_edit_changes_the_wording_and_keeps_the_quote(project):
    ClaudeSession(project).prompt(RULES[0])
    draft = "---\nimportance: high\n---\n# History is append-only\n"
    script = f"import sys; open(sys.argv[1], 'w').write({draft!r})"

    review(project, "suggest", "e", EDITOR=shlex.join([sys.executable, "-c", script]))

    text = project.read(".afore/records/history-is-append-only.md")
    assert "importance: high" in text
    assert f"> {RULES[0]}" in text


def test_a_candidate_is_shown_with_what_it_would_do_and_its_quotes(project):
    project.run("add", "Push as you like")
    fields = ("--supersedes", "push-as-you-like", "--forbid", "push -f", "--when", "pushing")
    project.run("add", "No force", "--body", f"It hurts.\n\n> {RULES[0]}", "--candidate", *fields)

    output = review(project, "accept", "q")

    shown = ("supersedes: push-as-you-like", "when: pushing", "forbids: push -f", f"> {RULES[0]}")
    assert [each for each in shown if each not in output] == []


def test_accept_offers_candidates_first_and_asks_again_after_a_failure(project):
    ClaudeSession(project).prompt(RULES[0])
    project.run("add", "Tea is weighed in grams", "--candidate")

    output = review(project, "accept", "eas", EDITOR="false")

    assert "exited with status 1" in output
    assert "1 accepted, 0 dismissed, 1 left." in output
    assert titles(project) == ["Tea is weighed in grams"]
