"""Whatever has changed since the worker last answered, it says what a new process says."""

import os
import random
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from subprocess import PIPE, TimeoutExpired, run

import pytest

from support.hooks import failures, payload, tool, wait_for_indexer
from support.records import write_record
from support.transcripts import ClaudeSession
from support.worker import HAS_WORKER, serving, traced, warm, worker_of

pytestmark = HAS_WORKER

TOPICS = ("kettle", "samovar", "teapot")
ZONES = ("UTC", "Pacific/Auckland", "America/Los_Angeles")
COLD = {"AFORE_WORKER": "off"}


class World:
    """Two repositories, and seeded changes to all that an answer depends on."""

    def __init__(self, machine, seed):
        self.machine, self.seeded = machine, random.Random(seed)
        self.projects = [machine.repository(name) for name in ("shop", "mill")]
        self.sessions = []
        self.number = 0
        for project in self.projects:
            for topic in TOPICS:
                for change in (self.code, self.commit, self.cite, self.talk):
                    change(project, topic)

    def code(self, project, topic):
        project.write(f"src/{topic}.py", f"def pour():\n    return {self.seeded.randrange(3)}\n")

    def remove_code(self, project, topic):
        (project.root / f"src/{topic}.py").unlink(missing_ok=True)

    def commit(self, project, topic):
        project.commit(f"Descale the {topic}\n\nBecause round {self.number} clogged its spout.")

    def switch_branch(self, project, topic):
        project.commit()
        project.git("checkout", "-qB", topic, self.seeded.choice(("HEAD~1", "main")))

    def cite(self, project, topic):
        self.code(project, topic)
        (project.root / f".afore/records/{topic}.md").unlink(missing_ok=True)
        options = ("--id", topic, "--path", f"src/{topic}.py", "--kind", "constraint")
        evidence = f"file:src/{topic}.py#pour"
        project.run("add", f"The {topic} spout is narrow", *options, "--evidence", evidence)

    def reword(self, project, topic):
        fields = self.seeded.choice(
            [{"paths": [f"src/{topic}.py"]}, {"forbid": [topic]}, {"status": "retired"}]
        )
        where = self.seeded.choice((project, project, self.machine))
        title = f"The {topic} spout holds {self.number % 10} cups"  # Always of one length.
        write_record(where, topic, title, kind="constraint", triggers=[topic], **fields)

    def talk(self, project, topic):
        late_evening = datetime(2026, 3, 2, 22, tzinfo=UTC) + timedelta(days=len(self.sessions))
        session = ClaudeSession(project, at=late_evening).prompt(f"Mend the {topic} spout")
        session.command("pytest", f"ValueError: no {topic} spout", exit_code=1)
        session.edit(project.root / f"src/{topic}.py", "return None", "    return 1")
        self.sessions.append(session.command("pytest", "1 passed").reply(f"The {topic} pours."))

    def talk_on(self, _project, topic):
        self.sessions[-1].prompt(f"And the {topic} spout, round {self.number}?")

    def forget(self, project, _topic):
        project.run("sync")
        project.run("forget", self.sessions.pop(0).ref, "--yes")

    def configure(self, project, _topic):
        moment = self.seeded.choice(("files", "prompt", "fixes"))
        project.write(".afore/config.toml", f"[hooks]\n{moment} = false\n")

    def rebuild(self, project, _topic):
        project.run("sync", "--rebuild")

    def steps(self):
        """Makes every kind of change once, and yields where and on what."""
        changes = [self.code, self.remove_code, self.commit, self.switch_branch, self.cite]
        changes += [self.reword, self.reword, self.talk, self.talk_on, self.forget]
        changes += [self.configure, self.rebuild]
        for change in self.seeded.sample(changes, len(changes)):
            self.number += 1
            place = self.seeded.choice(self.projects), self.seeded.choice(TOPICS)
            yield *place, False
            change(*place)
            yield *place, True


def events(topic):
    edit = tool("Edit", file_path=f"src/{topic}.py", old_string="pour", new_string=topic)
    error = f"Exit code 1\nValueError: no {topic} spout"
    return [
        ("SessionStart", {"source": "startup"}),
        ("UserPromptSubmit", {"prompt": f"Why is the {topic} spout so narrow?"}),
        ("PreToolUse", edit),
        ("PreToolUse", tool("Bash", command=f"rm {topic}")),
        ("PostToolUseFailure", {**tool("Bash", command="pytest"), "error": error}),
    ]


@pytest.mark.parametrize("seed", range(int(os.environ.get("WORKER_SEEDS", "1"))))
def test_warm_and_cold_replies_are_equal(machine, seed):
    world, replies = World(machine, seed), []
    machine.run("sync")
    with serving(machine):
        for project, topic, has_changed in world.steps():
            choose = world.seeded.choice
            variables = {"TZ": choose(ZONES), choose(("FORCE_COLOR", "CLAUDECODE", "OTHER")): "1"}
            search = ("search", f"{topic} spout", *choose([(), ("--json",), ("--all-projects",)]))
            if not has_changed:  # Give the worker something to remember.
                calls = world.seeded.sample(events(topic), 2)
            for event, fields in calls:
                session = f"{world.number} {has_changed} {event} {len(replies)}"
                stdin = payload(event, f"{session} $try", **fields)
                got = warm(project, "hook", "claude", stdin=stdin, **variables)
                if has_changed:
                    cold = project.spawn("hook", "claude", stdin=stdin, **variables, **COLD)
                    assert got.stdout == cold.stdout
                replies.append(got.stdout)
            got = warm(project, *search, **variables)
            if has_changed:
                cold = project.spawn(*search, **variables, **COLD)
                assert (got.stdout, got.stderr) == (cold.stdout, cold.stderr)
                assert topic in got.stdout
    wait_for_indexer(machine)
    assert len(set(replies)) > 8
    assert failures(machine) == []


def on_a_terminal(project, columns, **variables):
    """What a search shows, and whether the worker gave it."""
    screen, terminal = os.openpty()
    pytest.importorskip("termios").tcsetwinsize(terminal, (40, columns))
    command = [sys.executable, "-X", "importtime", "-m", "afore", "search", "spout"]
    variables |= project.machine.variables
    done = run(command, cwd=project.root, env=variables, stdout=terminal, stderr=PIPE, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    return shown, b"afore.base.environment" not in done.stderr


def test_each_request_brings_its_own_circumstances(project):
    machine = project.machine
    ClaudeSession(project, at="2026-03-02T22:00:00Z").prompt("The spout, " + "très étroit " * 20)
    project.run("sync")
    with serving(machine, TZ="Asia/Tokyo", FORCE_COLOR="1"):
        assert "2026-03-02" in warm(project, "search", "spout").stdout
        assert "2026-03-03" in warm(project, "search", "spout", TZ="Pacific/Auckland").stdout
        assert "\x1b" not in warm(machine, "-C", "shop", "search", "spout").stdout
        failed = warm(machine, "-C", "nowhere", "search", "spout", status=2)
        assert "nowhere is not a folder" in failed.stderr

        screens = set()
        for columns, encoding in ((50, "utf-8"), (100, "utf-8"), (100, "ascii")):
            cold, _ = on_a_terminal(project, columns, PYTHONIOENCODING=encoding, **COLD)
            tries = (on_a_terminal(project, columns, PYTHONIOENCODING=encoding) for _ in range(20))
            assert next(shown for shown, was_warm in tries if was_warm) == cold
            screens.add(cold)
        assert len(screens) == 3


def test_what_the_worker_does_not_take_runs_in_process(project):
    write_record(project, "spout", "The spout is narrow", kind="constraint")
    with serving(project):
        filtered = traced(project, "search", "spout", "--kind", "constraint")
        assert "narrow" in filtered.stdout
        assert "Usage" in project.spawn("search", "--help").stdout

        huge = traced(project, "hook", "claude", stdin=payload("SessionStart", x="y" * 3_000_000))
        assert "narrow" in huge.stdout
        assert not huge.was_warm

        worker_of(project.machine)
        with project.start("hook", "claude") as slow_host:
            first, brace, rest = payload("SessionStart", "2", a={}, b=1).partition("}")
            slow_host.stdin.write((first + brace).encode())
            slow_host.stdin.flush()
            with pytest.raises(TimeoutExpired):
                slow_host.wait(0.5)
            slow_host.stdin.write(rest.encode())
            slow_host.stdin.flush()  # And it stays open.
            assert b"narrow" in slow_host.stdout.read()


def test_the_client_loads_next_to_nothing(project):
    write_record(project, "spout", kind="constraint")
    with serving(project):
        done = warm(project, "hook", "claude", stdin=payload("SessionStart", "$try"))
    assert "[spout]" in done.stdout
    assert len([name for name in done.loaded if name.startswith("afore")]) <= 5
    assert done.loaded.isdisjoint(["json", "typing", "socket", "sqlite3", "datetime"])
