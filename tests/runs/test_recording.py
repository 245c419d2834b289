"""Starting, trying, scoring and finishing."""

import json
import os
import socket
import sys

import pytest

from support.machine import finish
from support.runs import RUNS, attempts, files, python, run_errors

TOKEN = "ghp_" + "R8x2Lq9ZtV4mK7wB1nC6yH3jD5fS0aGpE2uT"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and process groups")


@pytest.fixture
def shop(project):
    project.run("run", "start", "Speed up search", "--id", "speed", "--evaluator", "bench")
    return project


def tried(shop, *arguments):
    return shop.run("run", "try", "An idea", "--json", *arguments).json["attempt"]["evaluation"]


@pytest.mark.parametrize(
    ("options", "code", "expected"),
    [
        ((), "print('warming up'); print('-6.5e1\\r\\n')", (-65, True, "success", 1)),
        ((), """print('{"score": 3, "cost": 0.5}')""", (3, True, "success", 0.5)),
        (("--cost=4",), """print('{"score": 3, "cost": 2}')""", (3, True, "success", 4)),
        ((), """print('{"score": 9, "correct": false}')""", (9, False, "failure", 1)),
        ((), """print('{"correct": false}')""", (None, False, "failure", 1)),
        ((), """print('{"score": 9, "correct": true}'); raise OSError""", (9, False, "failure", 1)),
        ((), "print('\\x1b[32m7\\x1b[0m')", (7, True, "success", 1)),
        ((), "print('x' * 3_000_000); print(1)", (1, True, "success", 1)),
        ((), "raise ValueError", (None, False, "failure", 1)),
        (("--timeout=0.2",), "import time; time.sleep(99)", (None, False, "error", 1)),
        (
            ("--score-pattern=(\\S+) rps",),
            "print('1 rps, 1,250.5 rps')",
            (1250.5, True, "success", 1),
        ),
    ],
)
def test_one_command_runs_the_evaluator_and_records_the_result(shop, options, code, expected):
    result = tried(shop, *options, *python(code))

    assert (result["score"], result["correct"], result["outcome"], result["cost"]) == expected
    assert attempts(shop)[0]["evaluation"] == result
    assert len(result["diagnostics"] or "") < 4100
    assert run_errors(shop) == []


def test_the_score_can_be_the_duration(shop):
    result = tried(shop, "--score", "duration", *python("pass"))

    assert result["score"] == pytest.approx(result["duration_ms"] / 1000, abs=0.0011)


@pytest.mark.parametrize("line", ["", "done", "nan", "1e999", '{"score": "3"}', '{"score": true}'])
def test_a_command_that_gives_no_score_leaves_the_proposal_waiting(shop, line):
    refused = shop.run("run", "try", "An idea", "--id=a", *python(f"print({line!r})"), status=1)

    assert "run:speed/a is kept" in refused.stderr
    assert shop.json("run", "score", "run:speed/a", "--score=2")["attempt"]["evaluation"]["correct"]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (("try", "Idea", "--", "no-such-program"), 1),
        (("try", "Idea", "echo", "1"), 2),
        (("try", " "), 2),
        (("try", f"Use the token {TOKEN}"), 1),
        (("try", "Idea", "--parent=nothing"), 1),
        (("try", "Idea", "--score=inf"), 2),
        (("try", "Idea", "--score=1", "--cost=-1"), 2),
        (("try", "Idea", "--score-pattern=(", *python("pass")), 2),
        (("try", "Idea", "--id=root"), 2),
        (("try", "Idea", "--id=../../x"), 2),
        (("try", "Idea", "--run=../runs/speed"), 2),
        (("try", "Idea", "--run=.."), 1),
        (("start", "Task", "--id=../x"), 2),
        (("start", "Task", "--id=nul"), 2),
        (("start", "Task", "--id=SPEED"), 1),
        (("finish",), 1),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(shop, arguments, status):
    before = files(shop)

    assert TOKEN not in shop.run("run", *arguments, status=status).stderr
    assert files(shop) == before


def test_diagnostics_hold_no_secret_and_no_path_of_this_machine(shop):
    code = f"import os; print({TOKEN!r}, os.path.abspath('a.py'), os.path.expanduser('~/b'), 1 / 1)"

    result = tried(shop, "--score=duration", *python(code), shop.machine.home)

    stored = b"".join(files(shop).values()).decode()
    assert result["diagnostics"].replace("\\", "/") == "[masked:github-token] ./a.py ~/b 1.0"
    assert TOKEN not in stored
    assert shop.machine.home.as_posix() not in stored


def test_an_attempt_is_evaluated_once_and_a_finished_run_never_changes(shop):
    shop.run("run", "try", "An idea", "--id=a")
    shop.run("run", "score", "a", "--outcome=failure", "--diagnostics=Stale prices")
    assert "evaluated already" in shop.run("run", "score", "a", "--score=1", status=1).stderr
    shop.run("run", "finish")
    before = files(shop)

    for arguments in (("try", "More", "--score=1"), ("score", "a", "--score=1"), ("finish",)):
        assert "is finished" in shop.run("run", *arguments, "--run=speed", status=1).stderr
    assert files(shop) == before


def test_a_dry_run_writes_nothing_and_starts_no_command(shop):
    shop.run("run", "try", "Waiting", "--id=a")
    before, marking = files(shop), python("open('ran', 'w')")

    for arguments in (("start", "Other"), ("try", "Idea"), ("score", "a", "--score=1")):
        assert "+++ .afore/runs/" in shop.json("run", *arguments, "--dry-run")["diff"]
    shop.run("run", "try", "Idea", "--dry-run", *marking)
    shop.run("run", "score", "a", "--dry-run", *marking)

    assert files(shop) == before
    assert not (shop.root / "ran").exists()
    shop.run("run", "score", "a", "--score=1")
    assert "finished.json" in shop.run("run", "finish", "--dry-run").stdout
    assert not (shop.root / RUNS / "speed/finished.json").exists()


def test_the_run_has_to_be_named_when_several_are_open(shop):
    shop.run("run", "start", "Shrink the image", "--id=size")

    assert "2 runs are open" in shop.run("run", "try", "Idea", status=1).stderr
    assert shop.json("run", "try", "Idea", "--run=si")["run"]["id"] == "size"


def test_32_workers_lose_nothing(shop):
    workers = [shop.start("run", "try", "Same idea", *python(f"print({n})")) for n in range(32)]
    for worker in workers:
        finish(worker)

    found = attempts(shop)
    assert sorted(each["evaluation"]["score"] for each in found) == list(range(32))
    assert [each["order"] for each in found] == list(range(1, 33))
    shop.run("run", "finish")
    assert run_errors(shop) == []


@posix
@pytest.mark.parametrize("ending", ["exit", "kill -9"])
def test_the_evaluator_runs_outside_the_lock_and_leaves_no_child(shop, ending):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        # The evaluator's child holds a connection for as long as it lives.
        code = (
            f"import os, socket, time; s = socket.create_connection({server.getsockname()})\n"
            "os.fork() or time.sleep(90); s.send(b'!'); s.recv(1); print(5)"
        )
        worker = shop.start("run", "try", "Slow", "--id=slow", *python(code))
        with server.accept()[0] as line:
            line.settimeout(60)
            assert line.recv(1) == b"!"
            shop.run("run", "try", "Quick", "--score=1")
            assert "no evaluation: slow" in shop.run("run", "finish", status=1).stderr
            line.send(b"!") if ending == "exit" else worker.kill()
            finish(worker, status=0 if ending == "exit" else -9)
            assert line.recv(1) == b""

    assert [bool(each["evaluation"]) for each in attempts(shop)] == [ending == "exit", True]
    assert run_errors(shop) == []


@posix
def test_a_crash_is_an_error(shop):
    result = tried(shop, *python("import os; print(3, flush=True); os.kill(os.getpid(), 9)"))

    assert (result["outcome"], result["score"]) == ("error", None)
    assert result["ending"] == "killed by signal 9"


def test_a_stored_command_is_never_run(shop):
    tried(shop, *python("open('ran', 'w'); print(1)"))
    os.remove(shop.root / "ran")

    shop.run("run", "try", "Another", "--id=b")
    shop.run("run", "score", "b", status=2)
    shop.run("run", "score", "b", "--score=1")
    shop.run("run", "finish")
    shop.run("run", "replay", "speed", "--policy=depth", "--budget=2")

    assert not (shop.root / "ran").exists()


def test_two_branches_add_to_one_run_and_merge(shop):
    shop.commit()
    for branch in ("left", "right"):
        shop.git("switch", "-qc", branch, "main")
        first = shop.json("run", "try", "Same idea", "--score=1")["ref"]
        shop.run("run", "try", f"Go {branch}", "--parent", first, "--score=2")
        shop.run("run", "start", "Same task")
        shop.commit()

    shop.git("merge", "-q", "--no-edit", "left")

    assert len(attempts(shop)) == 4
    shop.run("run", "finish", "speed")
    assert run_errors(shop) == []


def test_a_clock_that_is_behind_does_not_break_causal_order(shop):
    shop.machine.now = shop.environment().now.replace(year=2020, day=1)

    shop.run("run", "try", "Idea", *python("print(1)"))
    shop.run("run", "finish")

    assert run_errors(shop) == []


def test_scoring_keeps_the_keys_that_a_person_added(shop):
    shop.run("run", "try", "Idea", "--id=a")
    name = f"{RUNS}/speed/attempts/a.json"
    shop.write(name, json.dumps(json.loads(shop.read(name)) | {"ticket": "SHOP-7"}))

    shop.run("run", "score", "a", "--score=1")

    assert json.loads(shop.read(name))["ticket"] == "SHOP-7"
