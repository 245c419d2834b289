"""Back, reload and restored forms. Browsers differ here, so each test runs in two."""

import pytest

from support.records import write_record
from support.transcripts import ClaudeSession

TOP = "Math.round(document.getElementById('{}').getBoundingClientRect().top)"


def test_an_editor_that_back_returns_to_does_not_overwrite_the_disk(project, tab):
    path = write_record(project, "cents", "Cents")
    tab.goto("/edit?ref=cents")
    tab.add("textarea", "Mine.")
    tab.save()
    tab.says("Saved cents.")
    path.write_text("# Cents\nTheirs.\n")

    tab.back("/edit")
    tab.add("textarea", " More.")
    tab.save()

    tab.says("changed while it was in the editor")
    assert path.read_text() == "# Cents\nTheirs.\n"
    assert tab.value("textarea") == "# Cents\nMine. More."


def test_unsaved_text_comes_back_with_the_file_that_it_began_from(project, tab):
    path = write_record(project, "cents", "Cents")
    tab.goto("/edit?ref=cents")
    tab.add("textarea", "Mine.")
    tab.click("nav a[href='/records']")
    tab.until("location.pathname == '/records'")
    tab.back("/edit")
    assert tab.value("textarea") == "# Cents\nMine."
    path.write_text("# Theirs\n")

    tab.reload()
    tab.save()

    tab.says("changed while it was in the editor")
    assert path.read_text() == "# Theirs\n"
    assert tab.value("textarea") == "# Cents\nMine."


def test_filters_outlast_each_other_and_menus_agree_with_the_page(machine, project, tab):
    blog = machine.repository("blog")
    for folder, name in ((project, "cents"), (blog, "slugs")):
        write_record(folder, name, kind="lesson", tags=["money"])
        write_record(folder, f"untagged-{name}", kind="lesson")
        folder.run("list", "records")
    titles = "[...document.querySelectorAll('.title')].map(it => it.innerText).join()"
    tab.goto("/records?tag=money")
    shop = tab.value("[name=scope]")

    tab.choose("[name=kind]", "lesson")
    tab.until("location.search.includes('kind=lesson')")
    assert tab.evaluate(titles) == "cents"
    tab.choose("select[name=scope]", "*")
    tab.until("location.search.includes('scope=')")
    assert sorted(tab.evaluate(titles).split(",")) == ["cents", "slugs"]
    assert tab.value("select[name=kind]") == "lesson"

    tab.back("/records")
    tab.until("!location.search.includes('scope=')")
    assert (tab.value("select[name=scope]"), tab.value("select[name=kind]")) == (shop, "lesson")
    tab.back("/records")
    tab.until("location.search == '?tag=money'")
    assert tab.value("select[name=kind]") == ""


def test_a_search_keeps_its_words_its_filter_and_all_that_was_shown(project, tab):
    for number in range(25):
        write_record(project, f"kelp-{number}", f"Kelp number {number}")
    hits = "document.querySelectorAll('#results [data-item]').length"
    tab.goto("/search")
    tab.click("[name=in][value=record]")
    tab.add("#q", "kelp")
    tab.until(f"{hits} == 10 && location.search.includes('q=kelp')")
    tab.click("[data-swap=results]")
    tab.until(f"{hits} == 20")

    tab.click("#results li:last-child .title")
    tab.until("location.pathname.startsWith('/record/')")
    tab.back("/search")

    assert tab.evaluate(hits) == 20
    assert (tab.value("#q"), tab.value("[name=in]:checked")) == ("kelp", "record")
    tab.choose("select[name=scope]", "*")
    tab.until("location.search.includes('scope=')")
    assert tab.value("[name=in]:checked") == "record"


@pytest.fixture
def long_session(project):
    """Turn N has the prompt 4N+1, a command, its output and a reply."""
    session = ClaudeSession(project)
    for turn in range(60):
        session.prompt(f"Task {turn}.").command("make", "line\n" * 400 + f"END {turn}")
        session.reply(f"Done {turn}.")
    return f"/session/{session.id}"


def test_the_place_in_a_session_outlasts_another_page_and_another_view(tab, long_session):
    tab.goto(f"{long_session}?offset=100")
    tab.click("#e162 summary")
    tab.click("#e162 [data-swap]")
    tab.says("END 40")
    tab.evaluate("document.getElementById('e181').scrollIntoView()")
    tab.until("location.hash == '#e181'")

    tab.click("#e181 .stamp")
    tab.until("location.pathname.startsWith('/event/')")
    tab.back(long_session)

    tab.says("END 40")
    tab.until(f"Math.abs({TOP.format('e181')}) < 200")
    tab.evaluate("document.querySelector('a[href*=\"view=talk\"]').click()")
    tab.until("location.search.includes('view=talk')")
    tab.until(f"Math.abs({TOP.format('e181')}) < 200")
