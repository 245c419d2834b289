"""Everything at once, in one home."""

import shutil

from support.faults import ON_LINUX, indexed_prompts, seen_history, wait_until_alone, write_history
from support.hooks import failures, payload
from support.machine import finish
from support.mcp_clients import handshake, replies, tool_call
from support.records import store_files, write_record

pytestmark = ON_LINUX


def test_twenty_hooks_a_sync_a_rebuild_and_the_server_end_as_a_clean_run(project, machine):
    sessions = write_history(project)
    write_record(project, "cups", "Cups are warmed first", importance="critical")
    clean = seen_history(project), indexed_prompts(machine)
    shutil.rmtree(machine.home / ".afore")
    events = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd") * 5
    about = {"prompt": "Mend the kettle", "transcript_path": str(sessions[0].path)}
    calls = tool_call(1, "search", query="spout") + tool_call(2, "remember", text="Lids get lost")
    crowd = [(["mcp"], handshake() + calls), (["sync"], ""), (["sync", "--rebuild"], "")]
    crowd += [(["hook", "claude"], payload(e, f"s{n}", **about)) for n, e in enumerate(events)]

    processes = [project.start(*arguments) for arguments, _ in crowd]
    for process, (_, stdin) in zip(processes, crowd, strict=True):
        process.stdin.write(stdin.encode())
        process.stdin.flush()
    # The server's stdin stays open until the others are done, as an agent's would.
    *_, served = [finish(process) for process in reversed(processes)]
    wait_until_alone(machine)

    assert [replies(served.stdout)[n]["result"].get("isError") for n in (1, 2)] == [False] * 2
    assert any(b"Lids get lost" in data for data in store_files(project).values())
    assert (seen_history(project), indexed_prompts(machine)) == clean
    assert set(failures(machine)) <= {"DeadlineError"}  # A hook gives up rather than be late.
