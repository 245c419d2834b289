import pytest

from afore.history.events import Change, Operation
from support.readings import reading_of
from support.transcripts import ClaudeSession


@pytest.fixture
def session(machine):
    return ClaudeSession(machine, cwd="/work/shop")


@pytest.mark.parametrize(
    ("content", "typed"),
    [
        ("  as typed \n", ["  as typed \n"]),
        ("<system-reminder>\nrules\n</system-reminder>\nfix the heron", ["fix the heron"]),
        ("fix it<ide_opened_file>a.py</ide_opened_file>", ["fix it"]),
        (["<ide_selection>x</ide_selection>", "fix it", {"type": "image"}], ["fix it\n[image]"]),
        ("why `<system-reminder>x</system-reminder>`?", None),
        ("what is a <system-reminder> for?", None),
        ("<command-name>/clear</command-name><command-args></command-args>", []),
        ("<command-name>/fix</command-name>\n<command-args>tax</command-args>", ["/fix tax"]),
        ("<local-command-stdout>Done</local-command-stdout>", []),
        ("<task-notification>Done</task-notification>", []),
        ("[Request interrupted by user for tool use]", []),
        (["[Request interrupted by user]", "use tabs"], ["use tabs"]),
    ],
)
def test_a_prompt_is_only_what_the_user_typed(session, content, typed):
    prompts = reading_of(session.prompt(content)).of_kind("prompt")

    assert [prompt.text for prompt in prompts] == ([content] if typed is None else typed)


def test_queued_words_are_the_users_and_hook_text_is_not(session):
    reading = reading_of(session.queued("leave the lockfile").hook("from a hook").thinking(""))

    assert reading.said == [("prompt", "leave the lockfile"), ("context", "from a hook")]


def test_words_typed_in_refusing_a_tool_are_the_users(session):
    refusal = (
        "The user doesn't want to proceed with this tool use. "
        "To tell you how to proceed, the user said:\nuse make clean"
    )
    reading = reading_of(session.tool("Bash", {"command": "rm -r build"}, refusal, failed=True))

    assert reading.said[-1] == ("prompt", "use make clean")
    assert reading.events[1].exit_code is None


@pytest.mark.parametrize(
    ("written", "failed", "details", "text", "exit_code"),
    [
        ("Exit code 9 is odd", False, {"stdout": ""}, "Exit code 9 is odd", 0),
        ("Exit code 2\nboom", True, "Error", "boom", 2),
        ("Exit code 137\n[Request interrupted by user]", True, "Error", None, None),
        ("partial", False, {"stdout": "", "interrupted": True}, None, None),
        ("started", False, {"stdout": "", "backgroundTaskId": "b1"}, None, None),
    ],
)
def test_an_exit_code_is_given_when_known(session, written, failed, details, text, exit_code):
    session.tool("Bash", {"command": "make"}, written, failed=failed, details=details)

    call, output = reading_of(session).events

    assert (output.call, output.failed) == (call.key, failed)
    assert (output.text, output.exit_code) == (text or written, exit_code)


def test_edits_carry_their_changes_and_the_file_before(session):
    edits = [{"old_string": "a", "new_string": "b", "replace_all": True}]
    session.edit("a.py", "x", "y", before="x = 1\n")
    session.tool("MultiEdit", {"file_path": "/b.py", "edits": edits})
    session.tool("NotebookEdit", {"notebook_path": "/c.ipynb", "new_source": "z"})

    reading = reading_of(session)

    assert [edit.changes for edit in reading.of_kind("edit")] == [
        (Change("/work/shop/a.py", Operation.REPLACE, "x", "y"),),
        (Change("/b.py", Operation.REPLACE_ALL, "a", "b"),),
        (Change("/c.ipynb", Operation.OTHER, new="z"),),
    ]
    assert reading.events[1].before == "x = 1\n"


def test_other_tools_keep_their_arguments_readably(session):
    session.tool("Read", {"file_path": "/a.py", "note": 'say "é"\nnow', "todos": [{"x": "é"}]})

    call = reading_of(session).events[0]

    assert call.text == 'file_path: /a.py\nnote: say "é"\nnow\ntodos: [{"x": "é"}]'
    assert call.path == "/a.py"


def test_a_side_file_is_read_only_from_the_sessions_own_folder(session, machine):
    outside = machine.write("private.txt", "private")
    machine.write(session.path.with_suffix("") / "tool-results" / "big.txt", "the whole")
    for path in ("/old/home/tool-results/big.txt", outside, "../../../../../private.txt"):
        session.command("dump", f"<persisted-output>\nFull output saved to: {path}\nPreview")

    whole, *others = reading_of(session).of_kind("output")

    assert whole.text == "the whole"
    assert [other.text.endswith("Preview") for other in others] == [True, True]


def test_a_fork_of_a_fork_names_the_nearer_parent(session):
    child = session.prompt("one").reply("1").fork().prompt("two").reply("2")
    grandchild = child.fork().prompt("three").reply("3")

    parents = [reading_of(each).facts[0].parent for each in (session, child, grandchild)]

    assert parents == [None, session.id, child.id]


def test_unknown_blocks_and_attachments_are_kept_and_known_noise_is_not(session):
    session.block(type="song", tune="la").row("attachment", attachment={"type": "aura"})
    session.row("attachment", attachment={"type": "todo_reminder", "content": [{"id": 1}]})
    session.raw({"type": "file-history-snapshot"}).raw({"type": "progress", "message": 3})

    reading = reading_of(session)

    assert [event.tool for event in reading.events] == ["song", "aura"]
    assert (reading.events[0].text, reading.problems) == ('{"type": "song", "tune": "la"}', [])


def test_rows_without_ids_or_times_are_all_kept(session):
    for kind in ("user", "assistant", "user"):
        session.raw({"type": kind, "message": {"content": "go"}})

    assert reading_of(session).said == [("prompt", "go"), ("reply", "go"), ("prompt", "go")]
