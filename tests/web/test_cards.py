"""What a card shows of changed code, and answers without JavaScript."""

import re
from html import unescape

import pytest

import afore
from support.records import saved_record, store_files, write_record
from support.transcripts import ClaudeSession
from support.viewer import Viewer, words

RULE = "No, never use print for diagnostics. Always use the logging module."
CART = "import tax\n\n\ndef total():\n    net = 10\n    return net + 1\n"


def marked(html):
    return [unescape(row) for row in re.findall(r'class="(?:added|removed)">(.*)', html)]


def cite(project, *citations):
    project.run("add", "Totals", *(f"--evidence=file:{each}" for each in citations))


def say(project, text, times=2):
    for _ in range(times):
        ClaudeSession(project).prompt("Add a label").reply("Done.").prompt(text)


@pytest.mark.parametrize("citation", ["cart.py", "cart.py#total", "cart.py:4-6"])
def test_the_old_code_is_that_of_the_stamp_however_many_commits_ago(project, citation):
    project.write("cart.py", CART.replace("\n", "\r\n"))
    project.commit()
    cite(project, citation)
    for number in range(2, 14):
        project.write("cart.py", CART.replace("+ 1", f"+ {number}"))
        project.commit()
    viewer = Viewer(project)

    for url in ("/review?wait=1", "/record/totals"):
        assert marked(viewer.html(url)) == ["-    return net + 1", "+    return net + 13"]
        assert "net = 10" in viewer.read(url)
        assert ("moved out of them" in viewer.read(url)) == (":" in citation)


def test_a_recaps_commit_opens_though_the_repository_does_not_have_it(project):
    session = ClaudeSession(project).prompt("Commit the rates")
    session.command("git commit -am x", "[tax 1a2b3c4] Add rates\n 1 file changed").reply("Done.")
    viewer = Viewer(project)

    (link,) = re.findall(r'href="([^"]+)"><code>1a2b3c4', viewer.html("/?wait=1"))

    assert "Add rates" in viewer.read(link.replace("&amp;", "&"))


def test_the_old_code_is_found_after_a_rename_and_though_the_rest_was_never_committed(project):
    project.write("cart.py", CART)
    project.commit()
    project.write("cart.py", "# Unsaved.\n" + CART)
    cite(project, "cart.py#total")
    project.git("mv", "cart.py", "basket.py")
    project.write("basket.py", CART.replace("+ 1", "+ 2"))

    html = Viewer(project).html("/review?wait=1")

    assert marked(html) == ["-    return net + 1", "+    return net + 2"]
    assert "@@ -4,3 +4,3 @@" in html


def test_a_long_function_shows_only_the_places_that_changed(project):
    code = "import tax\n\n\ndef total():\n" + "".join(f"    step({n})\n" for n in range(5, 205))
    project.write("cart.py", code)
    project.commit()
    cite(project, "cart.py#total")
    project.write("cart.py", "import os\n" + code.replace("(100)", "(-1)"))

    html = Viewer(project).html("/review?wait=1")

    assert "@@ -97,7 +98,7 @@" in html
    assert "step(50)" not in html
    assert "/confirm" in html


def test_code_that_is_gone_is_shown_and_cannot_be_confirmed(project):
    project.write("cart.py", CART)
    project.commit()
    cite(project, "cart.py#total")
    project.write("cart.py", "import tax\n")

    html = Viewer(project).html("/review?wait=1")

    assert marked(html)[0] == "-def total():"
    assert "/confirm" not in html


def test_all_that_confirm_would_stamp_is_shown_also_without_git(project):
    project.write("cart.py", CART)
    project.write("tax.py", "RATE = 19\n")
    cite(project, "cart.py")
    write_record(
        project, "totals", evidence=[*saved_record(project, "totals").evidence, "file:tax.py"]
    )
    project.write("cart.py", CART.replace("+ 1", "+ 2"))
    viewer = Viewer(project)
    queue = viewer.html("/review?wait=1")
    project.write("tax.py", "RATE = 20\n")

    refusal = words(viewer.submit(queue, "/confirm", 409))

    assert all(each in words(queue) for each in ("not found in git", "net + 2", "RATE = 19"))
    assert "The code that totals cites has changed" in refusal


def test_a_change_beside_the_cited_code_does_not_stop_confirm(project):
    project.write("cart.py", CART)
    cite(project, "cart.py#total")
    project.write("cart.py", CART.replace("+ 1", "+ 2"))
    viewer = Viewer(project)
    queue = viewer.html("/review?wait=1")
    project.write("cart.py", "import os\n" + CART.replace("+ 1", "+ 2"))

    assert "Confirmed totals." in viewer.submit(queue, "/confirm")


def test_neither_side_of_a_change_shows_a_secret(project):
    old, new = ("ghp_" + letters * 6 for letters in ("aB3xY9", "Qw7Zk2"))
    project.write("keys.py", f'TOKEN = "{old}"\n')
    project.commit()
    cite(project, "keys.py")
    project.write("keys.py", f'TOKEN = "{new}"\n')

    html = Viewer(project).html("/review?wait=1")

    assert "differs only in a value that is masked" in html
    assert old not in html
    assert new not in html


def test_a_card_that_is_cut_leaves_the_answer_to_the_page_that_shows_all(project):
    project.write("cart.py", CART)
    project.commit()
    cite(project, "cart.py")
    project.write("cart.py", "".join(f"step_{number}()\n" for number in range(300)))
    write_record(project, "essay", body="Words. " * 1000 + "THE END", status="candidate")
    viewer = Viewer(project)

    queue = viewer.html("/review?wait=1")

    assert not re.search("/confirm|/accept", queue)
    assert "+step_299()" in (whole := viewer.html("/record/totals"))
    assert "Confirmed totals." in viewer.submit(whole, "/confirm")
    assert "THE END" in (whole := viewer.html("/record/essay"))
    assert "Accepted essay." in viewer.submit(whole, "/accept")


@pytest.mark.parametrize("action", ["/accept", "/dismiss"])
def test_a_change_to_a_field_alone_is_refused_and_a_caller_without_a_version_is_not(
    project, action
):
    write_record(project, "cents", status="candidate", forbid=["aaa"])
    viewer = Viewer(project)
    queue = viewer.html("/review?wait=1")
    write_record(project, "cents", status="candidate", forbid=["git"])

    assert "Show it as it is now" in viewer.submit(queue, action, 409)
    assert saved_record(project, "cents").status == "candidate"
    viewer.submit(queue.replace('name="version"', 'name="other"'), action)
    assert saved_record(project, "cents").status != "candidate"


@pytest.mark.parametrize("action", ["/accept", "/dismiss"])
def test_a_suggestion_that_later_sessions_changed_is_refused(project, action):
    say(project, RULE)
    viewer = Viewer(project)
    queue = viewer.html("/review?wait=1")
    say(project, RULE, times=1)

    assert "has changed since it was shown" in viewer.submit(queue, action, 409)
    assert RULE in [item["text"] for item in project.json("suggest")["items"]]


def test_a_session_that_grew_after_its_preview_is_not_erased(project):
    session = ClaudeSession(project).prompt("Name the project")
    viewer = Viewer(project)
    preview = viewer.html(f"/forget?ref={session.ref}")
    session.reply("Tamarind.")

    assert "changed since the preview" in viewer.submit(preview, "/forget", 409)
    assert project.json("search", "tamarind")["hits"]


def test_undo_restores_every_file_of_a_write_or_none_and_only_once(project):
    old = write_record(project, "floats")
    write_record(project, "cents", status="candidate", links={"supersedes": ["floats"]})
    before, viewer = store_files(project), Viewer(project)
    accepted = viewer.submit(viewer.html("/review?wait=1"), "/accept")
    retired = old.read_bytes()

    old.write_bytes(retired + b"More.\n")
    viewer.submit(accepted, "/undo", 409)
    assert saved_record(project, "cents").status == "active"
    old.write_bytes(retired)
    viewer.submit(accepted, "/undo")

    assert store_files(project) == before
    assert "no longer has that write" in viewer.submit(accepted, "/undo", 409)


def test_no_undo_brings_back_what_may_have_been_forgotten_since(project):
    write_record(project, "cents", status="candidate")
    ClaudeSession(project).prompt("Call it tamarind")
    viewer = Viewer(project)
    accepted = viewer.submit(viewer.html("/review?wait=1"), "/accept")

    project.run("forget", "--phrase", "tamarind", "--yes")

    assert "no longer has that write" in viewer.submit(accepted, "/undo", 409)


def test_undo_keeps_a_new_record_that_another_now_links_to(project):
    say(project, RULE)
    viewer = Viewer(project)
    added = viewer.submit(viewer.html("/review?wait=1"), "/accept")
    [record] = project.json("list", "records")["items"]
    write_record(project, "levels", links={"depends_on": [record["ref"]]})

    assert "levels now links to" in viewer.submit(added, "/undo", 409)


def test_without_javascript_text_outlives_a_restart_and_a_repeated_conflict(project):
    path = write_record(project, "cents", "Cents")
    editor = Viewer(project).html("/edit?ref=cents")
    path.write_text("# Theirs\n")
    viewer = Viewer(project)

    for status in (403, 409, 409):
        editor = viewer.submit(editor, "/edit", status, text="# Mine\n")
        assert marked(editor) == ["-# Cents", "+# Theirs", "-# Theirs", "+# Mine"]
    assert path.read_text() == "# Theirs\n"


@pytest.mark.parametrize(
    ("field", "said"),
    [
        ("status: retired", "cannot be retired"),
        ("origin: someone", "afore fills it in"),
        ("aliases: [taken]", "already has this id"),
        ("created: soon", "soon"),
    ],
)
def test_a_field_that_a_new_record_cannot_have_is_refused_in_words(project, field, said):
    say(project, RULE)
    write_record(project, "taken")
    before, viewer = store_files(project), Viewer(project)
    editor = viewer.html(f"/reword?suggestion={project.json('suggest')['items'][0]['id']}")

    refused = viewer.submit(editor, "/reword", 409, text=f"---\n{field}\n---\n# Log it\n")

    assert said in words(refused).partition("This is the text")[0]
    assert store_files(project) == before


@pytest.mark.parametrize(("mode", "left"), [("soft", 1), ("hard", 1), ("purge", 2)])
def test_forgetting_a_retitled_record_ends_its_suggestion_and_no_other(project, mode, left):
    say(project, "Never use print for diagnostics. Always pin dependency versions in lock files.")
    first, _ = afore.suggest(project.environment()).items
    ref = project.json("accept", first.id)["ref"]
    project.run("edit", ref, "--title", "Keep things tidy")

    project.run("forget", ref, "--mode", mode, "--yes")

    ids = [item["id"] for item in project.json("suggest")["items"]]
    assert (len(ids), first.id in ids) == (left, mode == "purge")
