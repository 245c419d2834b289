"""What is remembered between calls never makes an answer stale. All calls are in one process."""

import os
import shutil
import subprocess
import time
from datetime import UTC, datetime

import pytest

from afore.base.remembering import Remembered, saved
from support.hooks import hook, tool
from support.records import write_record
from support.transcripts import ClaudeSession

VAT = "def vat(net):\n    tax = net * 20\n    return tax // 100\n"
PAY = "def pay(card):\n    check(card)\n    return charge(card, retries=3)\n"


def settled(ask):
    """The answer, which is the same when it is worked out and when it is remembered."""
    at_once = ask()
    time.sleep(0.06)
    assert ask() == ask() == at_once
    return at_once


@pytest.fixture(params=["in memory", "on disk"])
def read(request, tmp_path):
    """Reads a file through what is remembered of it, and counts the real reads."""
    known = Remembered(2)

    def read(path):
        def work_out(watch):
            watch(path)
            read.count += 1
            return path.read_text() if path.exists() else ""

        if request.param == "on disk":
            return saved(tmp_path, "text", str(path), work_out)
        return known.get(path, work_out)

    read.count = 0
    return read


def test_an_unchanged_file_is_read_once(read, tmp_path):
    (path := tmp_path / "note").write_text("one")
    time.sleep(0.06)

    assert [read(path), read(path), read.count] == ["one", "one", 1]


def test_changes_within_one_tick_of_the_clock_are_seen(read, tmp_path):
    path = tmp_path / "note"
    assert read(path) == ""
    for number in range(100, 300):
        path.write_text(str(number))
        assert read(path) == str(number)


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps no time of the last change")
def test_a_change_that_puts_the_size_and_the_date_back_is_seen(read, tmp_path):
    (path := tmp_path / "note").write_text("one")
    assert settled(lambda: read(path)) == "one"
    before = path.stat()

    path.write_text("two")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert read(path) == "two"


def test_only_the_latest_answers_are_kept():
    known, asked = Remembered(2), []
    for key in "abacab":
        known.get(key, lambda _, key=key: asked.append(key) or key)

    assert asked == ["a", "b", "c", "b"]


def test_a_damaged_answer_is_worked_out_again(tmp_path):
    saved(tmp_path, "sum", 1, lambda _: 1234)
    [file] = (path for path in tmp_path.rglob("sum-*"))
    for damage in (file.read_bytes().replace(b"1234]", b"1235]"), b"", b"\xff\0", b"x 1"):
        file.write_bytes(damage)
        assert saved(tmp_path, "sum", 1, lambda _: 1234) == 1234


def standing(folder, **variables):
    [hit] = folder.json("search", "round vat", "--in", "records", **variables)["hits"]
    return hit["freshness"], hit["observation"]


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_citation_follows_the_file_the_index_and_the_head(project, is_linked):
    if is_linked:
        project.git("worktree", "add", "-qb", "side", "../side")
        project = project.at("../side")
    project.write("vat.py", VAT)
    project.run("add", "Round VAT down", "--evidence", "file:vat.py#vat")
    first = project.commit()

    def seen():
        return settled(lambda: standing(project))

    project.write("vat.py", VAT.replace("20", "21"))
    assert seen() == ("changed", "vat in vat.py has changed")
    project.write("vat.py", f"# Rates\n{VAT}")
    assert seen() == ("fresh", None)
    project.write("vat.py", VAT.replace("20", "22"))
    changed = project.commit()
    (project.root / "vat.py").rename(project.root / "tax.py")
    assert seen() == ("missing", "vat.py does not exist")
    project.git("add", "-A")
    assert seen() == ("changed", "vat in tax.py has changed (moved from vat.py)")
    project.commit()
    project.git("mv", "tax.py", "levy.py")
    project.commit()
    project.git("pack-refs", "--all")
    assert seen() == ("changed", "vat in levy.py has changed (moved from vat.py)")
    assert standing(project, PATH="") == seen()  # Git was not needed again.
    project.git("reset", "-q", changed)
    assert seen() == ("missing", "vat.py does not exist")
    project.git("reset", "-q", "--hard", first)
    assert seen() == ("fresh", None)


def test_the_fate_of_an_edit_follows_the_file_the_index_and_the_head(project):
    path = project.write("pay.py", PAY)
    session = ClaudeSession(project).prompt("marmalade").write(path, PAY)

    def fate(**variables):
        [hit] = project.json("search", "marmalade", **variables)["hits"]
        return [(file["state"], file["now"]) for file in hit["work"]["files"]]

    assert settled(fate) == [("present", None)]
    project.write("pay.py", PAY.replace("3", "4"))
    assert settled(fate) == [("changed", None)]
    session.edit(path, "retries=3", "retries=4")
    assert settled(fate) == [("present", None)]
    first = project.commit()
    project.git("mv", "pay.py", "bill.py")
    assert settled(fate) == [("present", "bill.py")]
    project.commit()
    assert settled(fate) == fate(PATH="") == [("present", "bill.py")]
    project.git("reset", "-q", first)
    assert settled(fate) == [("gone", None)]


def test_renames_are_found_in_order_across_many_commits(project):
    ClaudeSession(project).prompt("marmalade").write(project.write("0.py", PAY), PAY)
    branch, head = "refs/heads/main", project.commit()
    now = int(time.time())
    steps = "".join(
        f"commit {branch}\ncommitter dev <dev@example.com> {now} +0000\ndata 0\n"
        + (f"from {head}\n" if number == 0 else "")
        + f"R {number}.py {number + 1}.py\n"
        for number in range(400)
    )
    subprocess.run(
        ["git", "fast-import"],
        cwd=project.root,
        input=steps.encode(),
        check=True,
        env=project.machine.variables,
        capture_output=True,
    )
    project.git("reset", "-q", "--hard")

    def now_called():
        return project.json("search", "marmalade")["hits"][0]["work"]["files"][0]["now"]

    # On a busy machine patience runs out, and each search goes on where the last one stopped.
    assert any(now_called() == "400.py" for _ in range(10))


def test_hooks_follow_records_collections_settings_and_the_index(project, machine):
    sessions = iter(range(1000))

    def before_push(folder=project):
        call = tool("Bash", command="git push --force")
        return hook(folder, "PreToolUse", session=f"s{next(sessions)}", **call)

    def start():
        return hook(project, "SessionStart", session=f"s{next(sessions)}", source="startup")

    write_record(project, "push", "Never force a push", forbid=["push --force"])
    assert settled(before_push).startswith("DENIED")
    write_record(project, "push", "Never force a pull", forbid=["pull --force"])
    assert settled(before_push) == ""
    assert "Never force a pull" in settled(start)
    write_record(project.at("web/cart"), "push", "Carts are frozen", forbid=["push --force"])
    assert "Carts are frozen" in settled(start)
    shutil.rmtree(machine.home / ".afore/index")
    assert "Carts are frozen" in settled(start)
    shutil.rmtree(project.root / "web")
    assert "Carts" not in settled(start)
    project.run("sync", "--rebuild")
    assert "Never force a pull" in settled(start)
    project.write(".afore/config.toml", "[hooks]\nstart = false\n")
    assert settled(start) == ""
    project.write(".afore/config.toml", "")
    project.run("forget", "push", "--yes")
    assert "force" not in settled(start)


def test_a_forgotten_phrase_leaves_the_saved_answers(project, machine):
    ClaudeSession(project).prompt("marmalade").write(project.write("pay.py", PAY), PAY)
    ClaudeSession(project).prompt("Call it quincejelly")
    project.commit()
    project.git("mv", "pay.py", "quincejelly.py")
    project.commit()
    settled(lambda: project.json("search", "marmalade")["hits"])
    assert any(b"quincejelly" in f.read_bytes() for f in machine.home.glob(".afore/cache/*/*"))

    project.run("forget", "--phrase", "quincejelly", "--yes")

    assert b"quincejelly" not in machine.stored_bytes()


def test_the_recap_at_a_start_follows_history_the_zone_the_settings_and_forget(project, machine):
    sessions = iter(range(1000))

    def start(session=None):
        return hook(
            project, "SessionStart", session=session or f"s{next(sessions)}", source="startup"
        )

    ClaudeSession(project, at="2026-01-01T23:30:00Z").prompt("Polish the kettle")
    project.run("sync")
    assert "2026-01-01" in settled(start)
    machine.variables["TZ"] = "Asia/Tokyo"
    assert "2026-01-02" in start()
    later = ClaudeSession(project, at="2026-02-01T10:00:00Z").prompt("Descale the teapot")
    project.run("sync")
    assert "Descale the teapot" in settled(start)
    assert "Polish the kettle" in start(later.id)
    machine.now = datetime(2026, 1, 15, tzinfo=UTC)
    assert "Polish the kettle" in settled(start)
    machine.now = None
    machine.write(".afore/config.toml", f"[history]\nexclude = ['{project.root}']\n")
    assert settled(start) == ""
    machine.write(".afore/config.toml", "")
    assert "Descale the teapot" in settled(start)
    project.run("forget", later.ref, "--yes")
    assert b"teapot" not in machine.stored_bytes()
    assert "Polish the kettle" in settled(start)
