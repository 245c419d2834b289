"""The worker lives and dies with `afore mcp`, and only its own install and user reach it."""

import shutil
import stat
import subprocess
from pathlib import Path

import pytest

import afore
from support.faults import ON_LINUX, processes_of, wait_until_alone
from support.hooks import payload
from support.machine import finish
from support.records import write_record
from support.transcripts import ClaudeSession
from support.worker import HAS_WORKER, address, is_alive, serving, traced, wait_for, warm, worker_of

pytestmark = HAS_WORKER

START = payload("SessionStart", "$try")


def said_by_doctor(folder, **variables):
    findings = folder.json("doctor", status=None, **variables)["findings"]
    (message,) = (each["message"] for each in findings if each["area"] == "worker")
    return message


@pytest.mark.parametrize("end", [finish, subprocess.Popen.kill])
def test_it_ends_with_the_server_and_doctor_says_which_way_hooks_go(project, end):
    with serving(project) as server:
        worker = worker_of(project.machine)
        assert f"process {worker}" in said_by_doctor(project)
        assert "AFORE_WORKER is off" in said_by_doctor(project, AFORE_WORKER="off")
        end(server)
        wait_for(lambda: not is_alive(worker))

    assert not address(project.machine).exists()
    assert "no worker of this install is listening" in said_by_doctor(project)


@ON_LINUX
def test_of_two_servers_one_has_the_worker_and_the_other_takes_over(project):
    write_record(project, "rule", kind="constraint")
    with serving(project) as first, serving(project):
        worker = worker_of(project.machine)
        wait_for(lambda: len(processes_of(project.machine)) == 4)
        assert worker_of(project.machine) == worker
        first.kill()
        worker_of(project.machine, other_than=worker)
        assert "[rule]" in warm(project, "hook", "claude", stdin=START).stdout
    wait_until_alone(project.machine)


def test_the_socket_is_private_also_under_a_long_path(project):
    machine = project.machine
    machine.variables["AFORE_HOME"] = str(machine.home / ("deep/" * 30))
    write_record(project, "rule", kind="constraint")
    with serving(project):
        path = address(machine)
        assert [stat.S_IMODE(p.stat().st_mode) for p in (path, path.parent)] == [0o600, 0o700]
        assert "[rule]" in warm(project, "hook", "claude", stdin=START).stdout

        path.parent.chmod(0o777)
        done = traced(project, "hook", "claude", stdin=START)
        assert ("[rule]" in done.stdout, done.was_warm) == (True, False)
        assert "open to other users" in said_by_doctor(project)


def test_a_sandbox_with_its_own_view_of_the_files_does_not_reach_it(project):
    sandbox = ("unshare", "--map-current-user", "--mount")
    if not shutil.which("unshare") or subprocess.call([*sandbox, "true"]):
        pytest.skip("there are no namespaces here")
    write_record(project, "rule", kind="constraint")
    with serving(project):
        done = traced(project, "hook", "claude", stdin=START, prefix=sandbox)
    assert ("[rule]" in done.stdout, done.was_warm) == (True, False)


@pytest.mark.parametrize("place", ["site-packages", "src"])
def test_old_code_never_answers_after_an_upgrade(project, tmp_path, place):
    package = shutil.copytree(Path(afore.__file__).parent, tmp_path / place / "afore")
    install = {"PYTHONPATH": str(package.parent)}
    write_record(project, "spout", "The spout is narrow")

    def tries():
        return traced(project, "search", "spout", **install)

    with project.start("mcp", **install) as server:
        wait_for(lambda: tries().was_warm)
        assert not traced(project, "search", "spout").was_warm  # That is another install.

        console = package / "cli/console.py"
        console.write_text(console.read_text().replace('write(text + "', 'write(text + " NEW'))
        if place == "site-packages":
            shutil.copy(package / "__init__.py", tmp_path / "new")
            (tmp_path / "new").replace(package / "__init__.py")
        assert "NEW" in tries().stdout
        assert "NEW" in wait_for(lambda: (done := tries()).was_warm and done.stdout)
        finish(server)


def test_the_server_works_where_no_worker_can(project):
    project.machine.write(".afore/run", "not a folder")
    hello = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
    assert project.spawn("mcp", stdin=hello).json["id"] == 1


@pytest.mark.parametrize("what", [("spout",), ("--phrase", "narrow")])
def test_a_worker_that_may_hold_what_was_forgotten_is_replaced(project, machine, what):
    write_record(project, "spout", "The spout is narrow")
    ClaudeSession(project).prompt("Is the spout narrow?")
    project.run("sync")

    with serving(project):
        assert "The spout is narrow" in warm(project, "search", "spout").stdout
        before = worker_of(machine)
        project.run("forget", *what, "--yes")

        assert worker_of(machine) != before
        assert "The spout is narrow" not in warm(project, "search", "spout").stdout


def test_an_index_that_is_kept_open_follows_transcripts_and_a_rebuild(project):
    session = ClaudeSession(project).prompt("Is the spout narrow?")
    project.run("sync")

    def found(word):
        return [hit["text"] for hit in warm(project, "search", word, "--json").json["hits"]]

    with serving(project):
        assert [found("spout"), found("lid")] == [["Is the spout narrow?"], []]
        session.prompt("Is the lid loose?")
        project.run("sync")
        assert found("lid") == ["Is the lid loose?"]
        session.prompt("Is the handle hot?")
        assert found("handle") == ["Is the handle hot?"]
        project.run("sync", "--rebuild")
        assert found("lid") == ["Is the lid loose?"]
