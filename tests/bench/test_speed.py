import subprocess
import sys
import time
from pathlib import Path

import pytest

from bench.speed.corpus import lay_out
from bench.speed.memory import CAN_WATCH
from bench.speed.records import measure_records
from bench.speed.tables import Row, Table, render
from bench.speed.timing import running_time_until
from bench.speed.tools import BenchError, Tool
from bench.speed.workshop import REPOSITORY, Workshop

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the benchmark needs wait4")

# Each process holds 60 MB until the watcher has had time to see it.
HOG = """
import subprocess, sys, time
held = b"x" * 60_000_000
if len(sys.argv) == 1:
    subprocess.run([sys.executable, __file__, "child"])
else:
    time.sleep(1)
"""


@pytest.fixture
def python(machine):
    return Tool(Path(sys.executable), machine.home)


@pytest.mark.skipif(not CAN_WATCH, reason="there is no /proc")
def test_peak_memory_is_summed_over_a_process_and_its_children(machine, python):
    machine.write("hog.py", HOG)

    assert python.run("hog.py", watch_memory=True).peak_memory > 120_000_000


def test_a_tool_sees_its_own_home_and_no_variable_of_ours(machine, python, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/elsewhere")
    monkeypatch.setenv("HOME", "/elsewhere")

    seen = python.run("-c 'import os; print(input(), os.environ)'", stdin="hello").stdout

    assert seen.startswith("hello")
    assert str(machine.home) in seen
    assert "/elsewhere" not in seen


def test_a_failed_command_is_never_taken_for_a_fast_one(python):
    with pytest.raises(BenchError, match="exited with 3"):
        python.run("-c 'raise SystemExit(3)'")


def test_a_ratio_above_one_always_favours_afore():
    time = Row("Time", "s", {"afore": 2.0, "peer": 6.0})
    found = Row("Found", "", {"afore": 30, "peer": 15}, more_is_better=True)

    text = render(Table("Corpus", [time, found]))

    assert "6.00 s (3.00x)" in text
    assert "15 (2.00x)" in text


def test_a_folder_with_other_files_is_refused_as_the_work_folder(machine):
    kept = machine.write("homes/afore/notes.txt", "mine")

    with pytest.raises(BenchError, match="neither empty nor"):
        Workshop(machine.home).prepare(mb=1, records=0)

    assert kept.exists()


def test_afore_is_measured_alone_when_the_peers_are_missing(tmp_path, capsys):
    workshop = Workshop(tmp_path / "work", peers=tmp_path / "nothing")
    corpus = workshop.corpus("records", 3)
    generate = [sys.executable, "-m", "bench.make_corpus", corpus, "--mb=0", "--records=3"]
    subprocess.run(generate, cwd=REPOSITORY, check=True)
    (workshop.root / "venvs").mkdir()
    (workshop.root / "venvs" / "afore").symlink_to(sys.prefix)

    rows = {row.label: row.values for row in measure_records(workshop, 3, queries=1).rows}

    assert rows["Needles in the top hit, of 3"] == {"afore": 3}
    assert "oldhand was not found" in capsys.readouterr().err


def test_time_spent_looking_is_not_counted_and_the_command_stands_still_meanwhile(machine, python):
    machine.write("tick.py", "while True: print(end='x', file=open('ticks', 'a'), flush=True)")
    ticks, sizes = machine.write("ticks", ""), []

    def look():
        time.sleep(0.1)  # For the signal to arrive.
        before = ticks.stat().st_size
        time.sleep(0.05)
        sizes.append((before, ticks.stat().st_size))
        return before > 0

    began = time.perf_counter()
    seconds = running_time_until(python, "tick.py", look, step=0.05)

    assert all(before == after for before, after in sizes)
    assert seconds <= time.perf_counter() - began - 0.15 * len(sizes)


def test_a_real_home_gives_its_transcripts_and_none_of_an_agents_other_files(machine, tmp_path):
    machine.write(".codex/sessions/2026/a.jsonl", "{}")
    machine.write(".codex/config.toml", "")

    lay_out(machine.home, tmp_path / "scratch")

    assert [path.name for path in (tmp_path / "scratch").rglob("*.*")] == [".codex", "a.jsonl"]
