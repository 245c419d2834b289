"""The worker is killed or frozen, and the agent still gets all that it would have got."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from support.faults import ON_LINUX, processes_of, some, wait_until_alone
from support.hooks import failures, payload, raw_hook, tool, wait_for_indexer
from support.records import write_record
from support.transcripts import ClaudeSession
from support.worker import address, is_alive, serving, traced, wait_for, warm, worker_of

pytestmark = ON_LINUX

# The worker runs unchanged. The file `strike` names a signal, which it sends itself just before it
# opens its Nth database, or else before it answers.
_STRIKING = """
import os, sys
def audit(event, details, path=os.path.join(os.environ["HOME"], "strike"), opened=[0]):
    is_answer = event == "marshal.dumps" and isinstance(details[0], tuple)
    if (is_answer or event == "sqlite3.connect") and os.path.exists(path):
        opened[0] += 1
        with open(path) as file:
            signal, number = map(int, file.read().split())
        if is_answer or opened[0] == number:
            os.unlink(path)
            os.kill(os.getpid(), signal)
if "afore.worker.serving" in sys.orig_argv:
    sys.addaudithook(audit)
"""
LAST = 99
# A suite that a shell runs in the background inherits an ignored Ctrl-C.
_HEEDING = (
    "import os, sys, signal as s; s.signal(2, s.SIG_DFL); os.execv(sys.argv[1], sys.argv[1:])"
)
INTERRUPTIBLE = (sys.executable, "-S", "-c", _HEEDING)
EDIT = tool("Write", file_path="db/a.sql", content="x")
GEMINI_CALL = tool("run_shell_command", command="make deploy")
CALLS = {
    "the start pack": [("claude", "SessionStart", {"source": "startup"})],
    "a rule for a prompt": [("claude", "UserPromptSubmit", {"prompt": "Descale the samovar"})],
    "a denial that comes once": [("claude", "PreToolUse", EDIT)],
    "a ban": [("claude", "PreToolUse", tool("Bash", command="git push --force"))],
    "a warning kept for later": [("gemini", f"{t}Tool", GEMINI_CALL) for t in ("Before", "After")],
}
STRIKES = [(each, number) for each in (signal.SIGKILL, signal.SIGSTOP) for number in (1, 2, 3, 4)]


@pytest.fixture
def rules(project):
    write_record(project, "always", kind="constraint")
    write_record(project, "undo", paths=["db/**"], importance="critical")
    write_record(project, "no-force", forbid=["push --force"])
    write_record(project, "deploys", forbid=["make deploy"], enforce="warn")
    write_record(project, "samovar", "Descale the samovar with lemon", triggers=["samovar"])
    project.run("sync")
    return project


@pytest.fixture
def strike(rules, tmp_path):
    """Runs afore while the worker gets a signal in the middle of that request."""
    (tmp_path / "sitecustomize.py").write_text(_STRIKING)

    def struck(signal_number, database, *arguments, before=lambda _: ""):
        order = rules.machine.home / "strike"
        for attempt in range(20):  # On a busy machine, a client may not wait for the worker.
            stdin = before(attempt)
            worker = worker_of(rules.machine)
            order.write_text(f"{signal_number:d} {database}")
            done = rules.spawn(*arguments, stdin=stdin)
            if not order.exists():
                wait_for(lambda pid=worker: not is_alive(pid))
                return done, attempt
        raise AssertionError("the worker never got the request")

    with serving(rules, PYTHONPATH=str(tmp_path)):
        yield struck
    wait_until_alone(rules.machine)


def parent_of(pid):
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def deliveries(project, session):
    path = project.machine.home / ".afore/logs/deliveries.db"
    with closing(sqlite3.connect(path)) as log:
        query = "SELECT moment, tokens, reason FROM deliveries WHERE session = ?"
        return log.execute(query, (session,)).fetchall()


def test_a_worker_that_dies_or_freezes_in_a_request_loses_no_delivery_and_no_denial(rules, strike):
    for name, (*earlier, (agent, event, fields)) in CALLS.items():

        def prepared(session, earlier=earlier, event=event, fields=fields):
            for its_agent, its_event, its_fields in earlier:
                raw_hook(rules, payload(its_event, session, **its_fields), its_agent)
            return payload(event, session, **fields)

        expected = raw_hook(rules, prepared(name), agent)
        assert expected, name
        for each in [(signal.SIGKILL, LAST), *some([*STRIKES, (signal.SIGSTOP, LAST)], 1, name)]:
            label = f"{name} {each} "
            done, attempt = strike(
                *each, "hook", agent, before=lambda n, s=label: prepared(f"{s}{n}")
            )
            assert done.stdout == expected, label
            assert deliveries(rules, f"{label}{attempt}") == deliveries(rules, name), label
    assert failures(rules.machine) == []


def test_the_last_turn_is_captured_though_the_agent_kills_all_below_its_server(rules):
    machine, session = rules.machine, ClaudeSession(rules).prompt("marmalade")
    with serving(rules) as server:
        warm(rules, "hook", "claude", stdin=payload("SessionEnd", session.id))
        family = [server.pid]
        for pid in family:
            family += [each for each in processes_of(machine) if parent_of(each) == pid]
        for pid in family:
            os.kill(pid, signal.SIGKILL)
    wait_until_alone(machine)
    with closing(sqlite3.connect(machine.home / ".afore/history/archive.db")) as archive:
        assert archive.execute("SELECT name FROM sessions").fetchall() == [(session.id,)]


def test_a_search_outlives_its_worker(rules, strike):
    for signal_number in (signal.SIGKILL, signal.SIGSTOP):
        done, _ = strike(signal_number, LAST, "search", "samovar")
        assert done.stdout == rules.run("search", "samovar").stdout


def test_a_frozen_worker_is_waited_for_once_and_does_nothing_behind_the_clients_back(rules):
    machine, stdin = rules.machine, payload("PreToolUse", **EDIT)
    with serving(rules):
        worker = worker_of(machine)
        os.kill(worker, signal.SIGSTOP)
        done = traced(rules, "hook", "claude", stdin=stdin)
        assert ("deny" in done.stdout, done.was_warm) == (True, False)
        assert not address(machine).exists()
        logged = deliveries(rules, "session-1")

        os.kill(worker, signal.SIGCONT)
        assert worker_of(machine) == worker
        assert deliveries(rules, "session-1") == logged


def test_a_socket_that_a_killed_worker_left_is_passed_over(rules):
    with serving(rules) as server:
        worker = worker_of(rules.machine)
        os.kill(worker, signal.SIGSTOP)
        server.kill()
        server.wait()
        os.kill(worker, signal.SIGKILL)
    wait_until_alone(rules.machine)
    assert address(rules.machine).exists()
    assert "deny" in rules.spawn("hook", "claude", stdin=payload("PreToolUse", **EDIT)).stdout
    with serving(rules):
        assert "samovar" in warm(rules, "search", "samovar").stdout


def test_the_deadline_holds_in_the_worker_and_is_not_begun_again(rules):
    machine = rules.machine
    rules.write(".afore/config.toml", "[hooks]\ndeadline = 1.5\n")
    write_record(rules, "another")
    (path,) = machine.home.glob(".afore/index/records/*.db")
    with serving(rules), closing(sqlite3.connect(path)) as index:
        worker = worker_of(machine)
        index.execute("BEGIN IMMEDIATE")
        assert warm(rules, "hook", "claude", stdin=payload("SessionStart", "$try")).stdout == ""
        index.rollback()
        worker_of(machine, other_than=worker)
    wait_for_indexer(machine)
    assert set(failures(machine)) == {"DeadlineError"}


def test_a_retry_later_than_the_usual_deadline_still_denies(rules):
    rules.write(".afore/config.toml", "[hooks]\ndeadline = 8\n")
    late = "from afore.hooks.main import run_hook_process as run; run(['claude'], spent=3.5)"
    stdin = payload("PreToolUse", **tool("Bash", command="git push --force"))
    options = {"cwd": rules.root, "env": rules.machine.variables, "text": True}

    assert "deny" in subprocess.check_output([sys.executable, "-c", late], input=stdin, **options)


def test_a_worker_stops_work_that_nobody_waits_for(rules):
    machine = rules.machine
    write_record(rules, "another")
    (path,) = machine.home.glob(".afore/index/records/*.db")

    def has_opened(pid):
        links = (f"/proc/{pid}/fd/{name}" for name in os.listdir(f"/proc/{pid}/fd"))
        return any(os.path.realpath(link) == str(path) for link in links)

    with serving(rules), closing(sqlite3.connect(path)) as index:
        worker = worker_of(machine)
        index.execute("BEGIN IMMEDIATE")
        with rules.start("search", "samovar", prefix=INTERRUPTIBLE) as search:
            wait_for(lambda: has_opened(worker) or has_opened(search.pid))
            was_asked = has_opened(worker)
            search.send_signal(signal.SIGINT)
            assert (search.wait(), search.stderr.read()) == (130, b"afore: Interrupted.\n")
        wait_for(lambda: not (was_asked and is_alive(worker)))
