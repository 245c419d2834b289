import re

import pytest

from support.records import saved_record, store_files, write_record
from support.transcripts import ClaudeSession
from support.viewer import Viewer, words

RULE = "No, never use print for diagnostics. Always use the logging module."


@pytest.fixture
def suggested(project):
    for _ in range(2):
        ClaudeSession(project).prompt("Add a label").reply("Done.").prompt(RULE)


@pytest.mark.parametrize(("action", "status"), [("/accept", "active"), ("/dismiss", "retired")])
def test_a_candidate_is_answered_without_javascript(project, action, status):
    write_record(project, "cents", "Prices are integer cents", status="candidate")
    viewer = Viewer(project)

    viewer.submit(viewer.html("/review?wait=1"), action)

    assert saved_record(project, "cents").status == status
    assert "No candidate waits" in viewer.read("/review?wait=1")


def test_a_write_among_all_projects_reaches_the_record_that_was_shown(machine, project):
    write_record(project, "rule", "Prices are cents")
    write_record(blog := machine.repository("blog"), "rule", "Keep slugs", status="candidate")
    blog.run("list", "records")
    viewer = Viewer(project)

    viewer.submit(viewer.html("/review?scope=*&wait=1"), "/dismiss")

    assert saved_record(blog, "rule").status == "retired"
    assert saved_record(project, "rule").status == "active"


def test_among_all_projects_a_record_is_changed_and_its_namesake_kept(machine, project):
    ours, theirs = (write_record(at, "rule") for at in (project, machine.repository("blog")))
    for name in ("blog", "shop"):
        machine.at(name).run("list", "records")
    viewer = Viewer(machine)

    edited = viewer.submit(viewer.html("/edit?ref=shop/rule"), "/edit", text="# Cents\n")
    assert "<h1>Cents</h1>" in edited
    viewer.submit(viewer.html("/forget?ref=shop/rule"), "/forget")

    assert not ours.exists()
    assert theirs.read_text() == "# rule\n"


@pytest.mark.parametrize(("action", "records"), [("/accept", 1), ("/dismiss", 0)])
def test_a_suggestion_shows_its_quotes_and_leaves_once_answered(
    project, suggested, action, records
):
    viewer = Viewer(project)
    queue = viewer.html("/review?wait=1")

    viewer.submit(queue, action)

    assert words(queue).count(RULE) == 2
    assert RULE not in viewer.read("/review?wait=1")
    assert len(project.json("list", "records")["items"]) == records


def test_the_queue_follows_what_is_done_on_the_command_line(project, suggested):
    viewer = Viewer(project)
    assert RULE in viewer.read("/review?wait=1")

    project.run("suggest", "--dismiss", project.json("suggest")["items"][0]["id"])
    assert RULE not in viewer.read("/review?wait=1")
    write_record(project, "cents", "Prices are integer cents", status="candidate")
    assert "Prices are integer cents" in viewer.read("/review?wait=1")


def test_a_suggestion_is_accepted_in_other_words(project, suggested):
    viewer = Viewer(project)
    editor = viewer.html(re.search(r'href="(/reword[^"]+)"', viewer.html("/review?wait=1"))[1])

    refused = viewer.submit(editor, "/reword", 409, text="---\nkind: [\n---\n# Log everything")
    viewer.submit(refused, "/reword", text="---\r\nkind: lesson\r\n---\r\n# Log it\r\n")

    assert "# Log everything" in refused
    assert saved_record(project, "log-it").kind == "lesson"


@pytest.mark.parametrize(("action", "status"), [("/confirm", "active"), ("/retire", "retired")])
def test_a_stale_record_is_confirmed_or_retired(project, action, status):
    project.write("cart.py", "def total():\n    return 1\n")
    project.run("add", "Totals", "--evidence", "file:cart.py#total")
    viewer = Viewer(project)
    viewer.html("/review?wait=1")
    project.write("cart.py", "def total():\n    return 200\n")
    queue = viewer.html("/review?wait=1", **{"Cache-Control": "max-age=0"})

    viewer.submit(queue, action)

    assert "return 200" in queue
    assert saved_record(project, "totals").status == status
    assert "No active record cites code that has changed" in viewer.read("/review?wait=1")


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_an_edit_is_saved_as_the_file_was(project, encoding, newline):
    path = project.write(".afore/records/tea.md", f"# Hōjicha{newline}".encode(encoding))
    viewer = Viewer(project)

    viewer.submit(viewer.html("/edit?ref=tea"), "/edit", text="# Hōjicha\r\n\r\nRoasted.\r\n")

    assert path.read_bytes() == f"# Hōjicha{newline}{newline}Roasted.{newline}".encode(encoding)


@pytest.mark.parametrize("meanwhile", ["# Theirs\n", None])
def test_an_edit_is_refused_and_given_back_when_the_file_changed_meanwhile(project, meanwhile):
    path, viewer = write_record(project, "cents", "Cents"), Viewer(project)
    editor = viewer.html("/edit?ref=cents")
    path.write_text(meanwhile) if meanwhile else path.unlink()
    before = store_files(project)

    said = words(viewer.submit(editor, "/edit", 409, text="# Mine </textarea>"))

    assert "# Mine </textarea>" in said
    assert ("The file as it is now # Theirs" in said) == bool(meanwhile)
    assert store_files(project) == before


def test_forgetting_needs_the_preview_of_that_very_thing(project):
    write_record(project, "cents", "Cents")
    write_record(project, "vat", "VAT")
    before, viewer = store_files(project), Viewer(project)
    preview = viewer.html("/forget?ref=cents")

    viewer.submit(preview, "/forget", 409, previewed="")
    viewer.submit(preview.replace("ref=cents", "ref=vat"), "/forget", 409)

    assert store_files(project) == before


def test_a_preview_that_no_longer_holds_erases_nothing(project):
    path, viewer = write_record(project, "cents", "Cents"), Viewer(project)
    preview = viewer.html("/forget?ref=cents")
    write_record(project, "vat", "VAT", links={"depends_on": ["cents"]})

    viewer.submit(preview, "/forget", 409)

    assert path.exists()


@pytest.mark.parametrize(("event", "gone"), [("", "2 events"), ("@2", "1 event")])
def test_a_session_or_an_event_is_forgotten(project, event, gone):
    session = ClaudeSession(project).prompt("Name the project").reply("Tamarind.")
    viewer = Viewer(project)
    preview = viewer.html(f"/forget?ref={session.ref}{event}")
    assert project.json("search", "tamarind")["hits"]

    said = words(viewer.submit(preview, "/forget"))

    assert f"{gone} of claude" in words(preview)
    assert f"Forgot {gone}." in said
    assert not project.json("search", "tamarind")["hits"]
