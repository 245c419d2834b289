"""A machine with some history, what a user can see of it, and ways to make it fail."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import tantivy

from support.machine import finish
from support.transcripts import ClaudeSession, CodexSession

ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc and Linux's limits")
THOROUGH = "KILLS_EACH" in os.environ
"""`make faults` tries every case. The usual run tries a seeded few."""
ONLY_THOROUGH = pytest.mark.skipif(not THOROUGH, reason="`make faults` runs it")
WORDS = ("samovar", "call project", "kettle3")

# Runs afore unchanged, and says when it opens the file $BEGIN and when it removes the file $END.
_WATCHED = """
import os, sys
def audit(event, details, marks=[("open", os.environ["BEGIN"]), ("os.remove", os.environ["END"])]):
    if marks and event == marks[0][0] and str(details[0]).endswith(marks[0][1]):
        del marks[0]
        os.write(int(os.environ["PIPE"]), b".")
sys.addaudithook(audit)
from afore.__main__ import main
main()
"""


def some(cases, count, seed):
    return list(cases) if THOROUGH else random.Random(seed).sample(list(cases), count)


def write_history(project, *, megabytes=0):
    """Sessions of two agents, with a fork and a subagent. Repeats are cheap bulk."""
    seeded, sessions = random.Random(1), []
    for n, agent in enumerate((ClaudeSession, CodexSession) * 2):
        session = agent(project, at=f"2026-03-0{n + 1}T09:00:00Z").prompt(f"Mend kettle{n}")
        for step in range(6):
            session.command(f"cat {step}.log", seeded.randbytes(3000).hex(" ", 3))
        session.command("pytest", f"ValueError: no spout {n}", exit_code=1)
        session.edit(project.root / "tea.py", f"cups = {n}", f"cups = {n + 1}")
        sessions.append(session.command("pytest", "1 passed").reply("It pours."))
    bulk = "the water is not boiling yet\n" * 8000
    for step in range(megabytes * 2):
        sessions[2].command(f"watch {step}", bulk).reply(f"Still waiting, round {step}.")
    sessions[1].prompt("Call it project tamarind")
    sessions.append(sessions[0].fork().prompt("Try the samovar"))
    sessions.append(sessions[0].subagent().prompt("Find the lid"))
    return sessions


def seen_history(project):
    """Every ref with its text, what searches find, and how many passages the index has."""
    seen = {}
    for item in project.json("list", "sessions")["items"]:
        events = project.json("show", item["ref"], "--event", "all")["events"]
        seen[item["ref"]] = [
            (e["number"], e["kind"], zlib.crc32(e["text"].encode())) for e in events
        ]
    for word in WORDS:
        seen[word] = [hit["ref"] for hit in project.json("search", word, status=None)["hits"]]
    return seen


def indexed_prompts(machine):
    shards = (machine.home / ".afore/index/history").glob("*/meta.json")
    indexes = [tantivy.Index.open(str(meta.parent)) for meta in shards]
    queries = [(i, tantivy.Query.term_query(i.schema, "labels", "kind:prompt")) for i in indexes]
    return sum(index.searcher().search(query, 1).count for index, query in queries)


class Snapshot:
    """afore's home and the project's store as they are now, to go back to."""

    def __init__(self, project, keep):
        places = (project.machine.home / ".afore", project.root / ".afore")
        self._copies = {place: keep / str(n) for n, place in enumerate(places)}
        for place, copy in self._copies.items():
            if place.exists():
                shutil.copytree(place, copy)

    def restore(self):
        for place, copy in self._copies.items():
            shutil.rmtree(place, ignore_errors=True)
            if copy.exists():
                shutil.copytree(copy, place)


def processes_of(machine):
    """The ids of the live processes that have this machine's home, other than the test's own."""
    found = []
    for environ in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if os.fsencode(f"\0HOME={machine.home}\0") in b"\0" + environ.read_bytes():
                found.append(int(environ.parent.name))
    return [pid for pid in found if pid != os.getpid()]


def wait_until_alone(machine):
    for _ in range(1200):
        if not processes_of(machine):
            return
        time.sleep(0.05)
    raise AssertionError(f"still running: {processes_of(machine)}")


@contextmanager
def at_work(project, arguments, begin, end):
    """Yields afore's process once it has opened `begin`, and a wait for the end of that work."""
    reading, writing = os.pipe()
    variables = project.machine.variables | {"BEGIN": begin, "END": end, "PIPE": str(writing)}
    process = subprocess.Popen(
        [sys.executable, "-c", _WATCHED, *map(str, arguments)],
        cwd=project.root,
        env=variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        pass_fds=[writing],
    )
    os.close(writing)
    with process, open(reading, "rb", buffering=0) as marks:
        assert marks.read(1), finish(process, status=None)
        yield process, lambda: marks.read(1)


def kill_helper(process):
    """Kill the process that works ahead of this sync. Returns whether there was one."""
    for child in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split():
        with suppress(OSError):
            if b"afore.base.helper" in Path(f"/proc/{child}/cmdline").read_bytes():
                os.kill(int(child), signal.SIGKILL)
                return True
    return False


def limited(**limits):
    """The `prefix` that runs afore under these limits of `setrlimit`."""
    calls = [f"r.setrlimit(r.RLIMIT_{name}, ({most}, {most}))" for name, most in limits.items()]
    # Under a limit on files, Python saves a module's bytecode cut short, and then cannot load it.
    calls.append("os.environ['PYTHONDONTWRITEBYTECODE'] = '1'")
    code = ";".join(
        ["import os, sys, resource as r", *calls, "os.execv(sys.argv[1], sys.argv[1:])"]
    )
    return (sys.executable, "-S", "-c", code)


def on_a_full_disk(project, arguments, room, scratch):
    """Run afore with `room` bytes free in its home: on a tmpfs, or else with files that short."""
    home, unshare = project.machine.home / ".afore", ("unshare", "--map-root-user", "--mount")
    home.mkdir(mode=0o700, exist_ok=True)
    scratch.mkdir(exist_ok=True)
    probe = [*unshare, "mount", "-t", "tmpfs", "none", scratch]
    if not shutil.which("unshare") or subprocess.call(probe, stderr=subprocess.DEVNULL):
        return project.spawn(*arguments, prefix=limited(FSIZE=room), status=None)
    script = f"""set -e; home=$1 disk=$2; shift 2
        mount -t tmpfs none "$disk"; cp -a "$home/." "$disk"
        mount -o remount,size=$(($(du -sk "$disk" | cut -f1) + {room // 1024} + 4))k "$disk"
        mount --bind "$disk" "$home"; status=0; "$@" || status=$?; umount -l "$home"
        rm -r "$home"; cp -a "$disk" "$home"; exit $status"""
    prefix = (*unshare, "sh", "-c", script, "sh", home, scratch)
    return project.spawn(*arguments, prefix=prefix, status=None)
