"""The pages that only read: the overview, health, search, records, sessions and the like."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from starlette.responses import RedirectResponse, Response

from afore.agents.events import EventKind
from afore.agents.registry import AGENTS
from afore.base.environment import Environment
from afore.base.errors import AforeError, NotFoundError, UsageError
from afore.base.projects import Project, Projects
from afore.base.refs import RecordRef, RunRef, SessionRef, parse_ref
from afore.curation.review import open_card
from afore.delivery.listing import list_deliveries
from afore.health.doctor import doctor
from afore.health.stats import stats
from afore.history.listing import SessionSelection, list_commits, list_sessions
from afore.history.recap import recap, recap_of
from afore.history.timeline import SessionPage, TimelineEvent, show_session
from afore.recall.hits import HitSource, SearchFilter
from afore.recall.in_commits import show_commit
from afore.recall.search import search
from afore.recall.why import DEFAULT_LIMIT, why
from afore.records.listing import list_records
from afore.records.model import LIVE, Kind, RecordFilter, Status
from afore.runs.replay import score_curves
from afore.runs.viewing import list_runs, show_run
from afore.web.charts import by_budget, by_day, link_picture, run_tree
from afore.web.slow_parts import ready
from afore.web.visit import Parts, Visit

_FIRST_HITS, _MOST_HITS = 10, 200

_RECORDS = 50
_DELIVERIES, _LATEST = 40, 8
_RECAPPED, _RECAP_TOKENS = 3, 6000

_SESSIONS, _EVENTS = 30, 100
_VIEWS: dict[str, Sequence[EventKind]] = {
    "talk": (EventKind.PROMPT, EventKind.REPLY, EventKind.SUMMARY),
    "edits": (EventKind.PROMPT, EventKind.EDIT),
}


def overview(visit: Visit) -> Response:
    if visit.absent_project:  # Without a checkout, a project is little but its sessions.
        return RedirectResponse(visit.url("/sessions"), 303)
    parts = Parts(visit)
    latest = parts.start("recap", partial(recap, limit=_RECAPPED, budget=_RECAP_TOKENS))
    recapped, found = parts.ready(latest, parts.start("stats", stats))
    if found is None:
        return visit.page("overview.html", recap=recapped, stats=None)
    sessions = [(each.day, each.agent, each.sessions) for each in found.activity.days]
    tokens = [(each.day, "tokens", each.tokens) for each in found.injected.days]
    charts = {"activity": by_day(sessions, found.today), "injected": by_day(tokens, found.today)}
    return visit.page("overview.html", recap=recapped, stats=found, **charts)


def health(visit: Visit) -> Response:
    """Any file may have been mended meanwhile, so an examination is shown once and never kept."""
    kept, key, patient = visit.site.slow_parts, ("doctor", visit.scope), bool(visit.text("wait"))
    if not patient:
        kept.drop(key)
    [found] = ready(kept.start(key, None, lambda: doctor(visit.env)), patient=patient)
    if found:
        kept.drop(key)
    return visit.page("health.html", health=found)


def run_list(visit: Visit) -> Response:
    lists = [(project, list_runs(env)) for project, env in _checkouts(visit)]
    shown = [pair for pair in lists if pair[1].total]
    warnings = [warning for _, runs in lists for warning in runs.warnings]
    return visit.page("runs.html", lists=shown, warnings=warnings)


def run(visit: Visit) -> Response:
    env = visit.env
    if visit.project is None:  # A search of all projects gives a run's ref, and not its project.
        places = (its for _, its in _checkouts(visit))
        env = next((its for its in places if _has_run(its, visit.subject)), env)
    shown = show_run(env, RunRef(visit.subject))
    curves = score_curves(env, shown.run.id)
    chart, tree = by_budget(curves), run_tree(shown.attempts)
    return visit.page("run.html", shown=shown, run=shown.run, curves=curves, chart=chart, tree=tree)


def commit(visit: Visit) -> Response:
    shown, own = show_commit(visit.env, visit.subject), []
    with suppress(AforeError):  # A commit can be read without history.
        sha, selection = shown.ref.removeprefix("commit:"), SessionSelection(project=shown.project)
        made = list_commits(visit.env, selection, text=sha).items
        own = [each for each in made if sha.startswith(each.sha)]
    return visit.page("commit.html", commit=shown, made=own)


def search_results(visit: Visit) -> Response:
    query = visit.text("q").replace("\r\n", "\n")
    limit = min(visit.number("limit", _FIRST_HITS), _MOST_HITS)
    result, error = None, None
    try:
        result = search(visit.env, query, _filters(visit), limit=limit) if query else None
    except UsageError as wrong:  # Shown under the form, where it can be put right.
        error = wrong
    return visit.page(
        "search.html",
        400 if error else 200,
        result=result,
        error=error,
        more=min(limit * 2, _MOST_HITS)
        if result and len(result.hits) == limit < _MOST_HITS
        else None,
        kinds=list(Kind),
        statuses=list(Status),
        agents=[agent.name for agent in AGENTS],
    )


def record_list(visit: Visit) -> Response:
    wanted = RecordFilter(
        kinds=visit.chosen("kind", Kind),
        tags=tuple(filter(None, [visit.text("tag")])),
        statuses=visit.chosen("status", Status) or LIVE,
    )
    offset = visit.number("offset")
    work = partial(list_records, project=visit.absent_project, limit=offset + _RECORDS)
    result = Parts(visit).start(("records", wanted, offset), work, wanted).result()
    choices = {"kinds": list(Kind), "statuses": list(Status)}
    return visit.page("records.html", result=result, offset=offset, size=_RECORDS, **choices)


def record(visit: Visit) -> Response:
    ref = parse_ref(visit.subject)
    if not isinstance(ref, RecordRef):
        raise UsageError(f"{ref} is not a record.")
    card = open_card(visit.env, ref)
    shown = card.record
    try:
        project = visit.absent_project
        logged = list_deliveries(visit.env, record=shown.ref, project=project, limit=_LATEST)
        warnings = shown.warnings
    except AforeError as error:
        logged, warnings = None, (*shown.warnings, error.message)
    return visit.page(
        "record.html",
        record=shown,
        card=card,
        boxes=link_picture(shown),
        deliveries=logged,
        warnings=warnings,
    )


def delivery_list(visit: Visit) -> Response:
    offset = visit.number("offset")
    result = list_deliveries(
        visit.env,
        session=visit.text("session") or None,
        record=visit.text("record") or None,
        project=visit.absent_project,
        limit=offset + _DELIVERIES,
    )
    return visit.page("deliveries.html", result=result, offset=offset, size=_DELIVERIES)


def why_of_file(visit: Visit) -> Response:
    path, limit = visit.text("path"), min(visit.number("limit", DEFAULT_LIMIT), 200)
    try:
        result = why(visit.env, path, limit=limit) if path else None
    except (UsageError, NotFoundError) as error:  # Shown under the form, to be put right.
        status = 400 if isinstance(error, UsageError) else 404
        return visit.page("why.html", status, result=None, error=error, limit=limit)
    return visit.page("why.html", result=result, error=None, limit=limit)


def session_list(visit: Visit) -> Response:
    offset, agents = visit.number("offset"), tuple(filter(None, [visit.text("agent")]))
    selection = SessionSelection(project=visit.absent_project, agents=agents)
    result = list_sessions(visit.env, selection, limit=_SESSIONS, offset=offset)
    names = [agent.name for agent in AGENTS]
    return visit.page("sessions.html", result=result, offset=offset, size=_SESSIONS, agents=names)


def timeline(visit: Visit) -> Response:
    kinds = _VIEWS.get(visit.text("view"), ())
    page = SessionPage(
        offset=visit.number("offset"), limit=_EVENTS, around=_EVENTS // 2, kinds=kinds
    )
    shown = show_session(visit.env, SessionRef(visit.subject, visit.number("at") or None), page)
    return visit.page(
        "session.html",
        timeline=shown,
        recap=recap_of(visit.env, SessionRef(shown.session.id)),
        steps=_steps(shown.events),
        opened={episode.ref: episode for episode in shown.episodes},
        closed={episode.verification: episode for episode in shown.episodes},
        size=_EVENTS,
    )


def event(visit: Visit) -> Response:
    ref = parse_ref(f"session:{visit.subject}")
    if not isinstance(ref, SessionRef) or ref.number is None:
        raise UsageError(f"{ref} names no event.")
    shown = show_session(visit.env, ref, SessionPage(around=0))
    return visit.page("event.html", session=shown.session, event=shown.events[0])


def _has_run(env: Environment, run_id: str) -> bool:
    return any(item.id == run_id for item in list_runs(env).items)


def _checkouts(visit: Visit) -> list[tuple[Project, Environment]]:
    """Runs are kept in a checkout."""
    if visit.project:
        return [(visit.project, visit.env)] if visit.has_checkout else []
    projects = Projects(visit.env)
    found = ((project, projects.checkout_of(project)) for project in visit.projects)
    return [(project, visit.env.at(checkout.root)) for project, checkout in found if checkout]


def _filters(visit: Visit) -> SearchFilter:
    return SearchFilter(
        sources=visit.chosen("in", HitSource),
        project=visit.absent_project,
        since=visit.text("since") or None,
        until=visit.text("until") or None,
        file=visit.text("file") or None,
        kinds=visit.chosen("kind", Kind),
        statuses=visit.chosen("status", Status) or LIVE,
        agents=tuple(filter(None, [visit.text("agent")])),
        with_commits=True,
    )


def _steps(events: Sequence[TimelineEvent]) -> list[list[TimelineEvent]]:
    """Each event on its own, but an output with its call when both are on the page."""
    steps: dict[str, list[TimelineEvent]] = {}
    for each in events:
        is_answer = each.kind is EventKind.OUTPUT and each.call in steps
        steps.setdefault(each.call if each.call and is_answer else each.ref, []).append(each)
    return list(steps.values())
