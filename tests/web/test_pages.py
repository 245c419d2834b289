import json
import re
import shutil
from importlib.resources import files

import pytest

import afore
from afore.runs.replay import score_curves
from support.records import write_record
from support.transcripts import ClaudeSession, CodexSession
from support.viewer import Viewer

LISTS = ["/", "/health", "/search", "/search?q=tea", "/review", "/records", "/sessions", "/runs"]


@pytest.mark.parametrize("in_project", [True, False])
def test_every_page_opens_on_an_empty_machine_with_no_inline_code(machine, project, in_project):
    viewer = Viewer(project if in_project else machine)

    for path in [*LISTS, "/why"]:
        html = viewer.html(f"{path}{'&' if '?' in path else '?'}wait=1")
        assert not re.search(r"<style| style=|<script>| on\w+=|(src|href)=\"(http|//)", html), path
    assert "No records yet" in viewer.read("/records")


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("/absent", 404, "no page at this address"),
        ("/record/absent", 404, "No record is called absent"),
        ("/session/absent", 404, "no session absent"),
        ("/run/absent", 404, "no run absent"),
        ("/records?scope=absent", 404, "No project is called"),
        ("/records?offset=-1", 400, "a whole number is needed"),
        ("/search?q=tea&kind=absent", 400, "Use brief, constraint"),
        ("/search?q=tea&since=absent", 400, "absent"),
        ("/event/absent", 400, "names no event"),
        ("/forget", 400, "has no id"),
    ],
)
def test_a_bad_address_gets_a_page_that_says_what_is_wrong(project, path, status, said):
    assert said in Viewer(project).read(path, status)


def test_search_highlights_and_filters_without_javascript(project):
    write_record(project, "cents", "Prices are integer cents")
    session = CodexSession(project).prompt("Why are prices in cents?")
    viewer = Viewer(project)

    everything, sessions = (
        viewer.html("/search?q=prices"),
        viewer.html("/search?q=prices&in=history"),
    )

    assert "<mark>Prices</mark> are integer cents" in everything
    assert f"/session/{session.id}?at=1#e1" in sessions
    assert "/record/cents" not in sessions


def test_a_scope_shows_one_project_or_all_and_links_stay_in_it(machine, project):
    write_record(project, "cents", "Prices are integer cents")
    write_record(blog := machine.repository("blog"), "slugs", "Slugs never change")
    blog.run("list", "records")
    viewer = Viewer(project)

    assert "Slugs" not in viewer.read("/records")
    assert "Prices" not in viewer.read("/records?scope=blog")
    assert "/record/slugs?scope=blog" in viewer.html("/records?scope=blog")
    assert re.search("Prices.*Slugs|Slugs.*Prices", viewer.read("/records?scope=*"))


def test_a_project_whose_checkout_is_gone_keeps_its_sessions(machine, project):
    ClaudeSession(blog := machine.repository("blog")).prompt("Shorten the slugs")
    ClaudeSession(project).prompt("Round the prices")
    machine.run("sync")
    shutil.move(blog.root, machine.home.parent / "elsewhere")
    viewer = Viewer(project)

    for path in LISTS:
        assert "Round" not in viewer.read(f"{path}{'&' if '?' in path else '?'}scope=blog&wait=1")
    assert "Shorten the slugs" in viewer.read("/?scope=blog")


def test_a_record_shows_its_changed_code_its_links_and_its_deliveries(project):
    project.write("cart.py", "def total():\n    return 1\n")
    write_record(project, "floats", "Prices are floats")
    write_record(project, "vat", "Round VAT once", links={"depends_on": ["cents"]})
    options = ["--evidence", "file:cart.py#total", "--supersedes", "floats", "--kind", "brief"]
    project.run("add", "Cents", "--body", "## Why\n\nFloats **drift**.", *options)
    start = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(project.root)}
    project.spawn("hook", "claude", stdin=json.dumps(start | {"source": "startup"}))
    project.write("cart.py", "def total():\n    return 200\n")
    viewer = Viewer(project)

    html, said = viewer.html("/record/cents"), viewer.read("/record/cents")

    assert '<h2 id="s-why">Why</h2>\n<p>Floats <strong>drift</strong>' in html
    assert "total in cart.py has changed" in said
    assert "return 200" in said
    assert "Start hook: the session started sent In full claude" in said
    assert re.search(r'(?s)<svg class="links".*/record/vat.*this record.*/record/floats', html)
    assert "What holds today: Cents" in viewer.read("/record/floats")


def test_a_session_has_diffs_and_episodes_and_a_file_its_why(project):
    path = project.write("cart.py", "total = 2\n")
    session = ClaudeSession(project).prompt("Mend the total")
    session.command("pytest", "ValueError: bad total", exit_code=1)
    session.edit(path, "total = 1", "total = 2").command("pytest", "1 passed")
    viewer = Viewer(project)

    html = viewer.html(f"/session/{session.id}")

    assert '<span class="removed">-total = 1' in html
    assert '<span class="added">+total = 2' in html
    assert "Episode fixed the same command then passed" in viewer.read(f"/session/{session.id}")
    assert "Asked Mend the total" in viewer.read("/why?path=cart.py:1")


def test_a_long_session_is_paged_and_a_long_output_is_fetched_on_demand(project):
    session = ClaudeSession(project).prompt("Begin").command("cat log", "line\n" * 2000 + "END")
    for number in range(4, 251):
        session.reply(f"Step {number}.")
    viewer, url = Viewer(project), f"/session/{session.id}"

    first = viewer.read(url)

    assert "1–100 of 250" in first
    assert "Step 101." not in first
    assert "END" not in first
    assert "END" in viewer.read(f"/event/{session.id}@3")
    assert "Step 250." in viewer.read(f"{url}?offset=200")
    assert "Step 180." in viewer.read(f"{url}?at=180")


def test_the_last_page_of_sessions_has_the_earliest(project):
    for day in range(1, 32):
        ClaudeSession(project, at=f"2026-03-{day:02}T09:00:00Z").prompt(f"Day {day}.")

    said = Viewer(project).read("/sessions?offset=30")

    assert re.findall(r"Day \d+", said) == ["Day 1"]


def test_a_run_has_its_tree_and_curves_that_agree_with_replays(project):
    project.run("run", "start", "Be faster", "--id", "fast", "--goal", "minimize", "--workers", 2)
    for name, score, parent in [("a", 9, ""), ("b", 7, ""), ("c", 8, ""), ("d", 3, "b")]:
        under = ["--parent", parent] * bool(parent)
        project.run("run", "try", f"Plan {name}", "--id", name, "--score", score, *under)
    project.run("run", "finish", "fast")
    env = project.environment()

    said = Viewer(project).read("/run/fast?scope=*")

    assert "9 Plan a 8 Plan c 7 Plan b 3 best Plan d" in said
    assert "as run 3 4 breadth 3 4 depth 3 3 score-greedy 3 3" in said
    for curve in score_curves(env, "fast")[1:]:
        for budget in range(1, 5):
            replayed = afore.replay_run(env, "fast", curve.policy, afore.ReplayTerms(budget))
            assert replayed.best_score == min(score for at, score in curve.gains if at <= budget)


def test_the_overview_charts_sessions_and_follows_new_ones(project):
    for _ in range(2):
        ClaudeSession(project).prompt("Test").command("make", "KeyError: 'sencha'", exit_code=1)
    viewer = Viewer(project)
    assert "Mar 2: 2 claude" in viewer.read("/?wait=1")

    CodexSession(project).prompt("Hello")

    said = viewer.read("/?wait=1")
    assert "Mar 2: 1 codex" in said
    assert "KeyError: 'sencha' 2 sessions" in said


@pytest.mark.parametrize("theme", [0, 1])
def test_text_has_aa_contrast_in_both_themes(theme):
    css = (files("afore.web") / "static" / "viewer.css").read_text("utf-8")
    named = re.findall(r"--([\w-]+): light-dark\(#(\w{6}), #(\w{6})\)", css)
    light = {name: _luminance(colours[theme]) + 0.05 for name, *colours in named}
    tones, grounds = ["accent", "good", "warn", "bad"], ["page", "card", "well", "accent-well"]
    pairs = [(ink, ground) for ink in ["ink", "soft", *tones] for ground in grounds]
    pairs += [("ink", "mark"), *((tone, f"{tone}-well") for tone in tones)]

    ratios = {(a, b): max(light[a] / light[b], light[b] / light[a]) for a, b in pairs}

    assert not {pair: ratio for pair, ratio in ratios.items() if ratio < 4.5}


def _luminance(colour):
    channels = (value / 255 for value in bytes.fromhex(colour))
    linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return sum(c * weight for c, weight in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))


def test_review_says_when_a_suggested_rule_was_later_reversed(project):
    ClaudeSession(project).prompt("Always use tabs, not spaces.").prompt(
        "From now on use spaces, not tabs."
    )

    assert Viewer(project).read("/review?wait=1").count("you later said the opposite") == 1
