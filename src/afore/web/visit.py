"""One request as a page sees it: its scope, its parameters, and the ways to answer it."""

import secrets
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from afore.agents.registry import calling_agent
from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.base.projects import Project, Projects
from afore.base.refs import RecordRef, SessionRef, commit_id, parse_ref
from afore.base.remembering import Watch, watch_erasures
from afore.base.values import frozen
from afore.curation.review import memory_version
from afore.records.writes import home_of
from afore.web.gate import Keys
from afore.web.slow_parts import SlowParts, ready
from afore.web.templating import load_templates

Choice = TypeVar("Choice", bound=StrEnum)

_EVERYWHERE = "*"
_MOST_KEPT = 100
_PASSING = ("token", "said", "wait", "open", "shut")
"""Parameters that no link from the page inherits."""
QUEUES = ("candidates", "suggestions", "stale")
_PAGING = ("offset", "limit", "at", *QUEUES)
_LISTS = {
    "record": "/records",
    "edit": "/records",
    "session": "/sessions",
    "event": "/sessions",
    "reword": "/review",
    "run": "/runs",
    "commit": "/",
    "forget": "/",
}
"""For each page about one thing of one project, where the like of it is found."""

Value = TypeVar("Value")


@frozen
class Notice:
    """What a write did."""

    text: str
    undo: str | None
    """Its key in `Site.undos`."""


@frozen
class Undo:
    """How to take a write back, and the page to show then."""

    action: Callable[[], None]
    url: str
    erasures: Watch
    """The earlier bytes may hold what was forgotten since."""


class Site:
    """What outlives a request."""

    def __init__(self, env: Environment, keys: Keys) -> None:
        self.env = env
        self.keys = keys
        self.templates = load_templates()
        self.slow_parts = SlowParts()
        self.notices: dict[str, Notice] = {}
        """What a write did, for the next page. Kept here, so that no link can put words in it."""
        self.undos: dict[str, Undo] = {}


class Visit:
    """Templates know this as `visit`."""

    def __init__(self, site: Site, request: Request, form: Mapping[str, str]) -> None:
        self.site = site
        self.request = request
        self.form = form
        self.env = replace(site.env, now=datetime.now(UTC))
        self.agent = calling_agent(self.env)
        self.proof = site.keys.sign("form")
        self.scope = ""
        """As the address has it. Empty for where the server was started."""
        self.project: Project | None = None
        self.projects: list[Project] = []
        self.has_checkout = False

    def enter_scope(self) -> None:
        """Act as if started in the scope's checkout; or outside any, where actions see all."""
        projects, scope = Projects(self.env), self.text("scope")
        here = projects.current()
        self.projects = sorted(projects.known, key=lambda project: project.name.casefold())
        self.project = None if scope == _EVERYWHERE else projects.required(scope) if scope else here
        self.scope, self.has_checkout = scope, self.project is not None
        if self.project != here:
            checkout = projects.checkout_of(self.project) if self.project else None
            self.has_checkout = checkout is not None
            self.env = self.env.at(checkout.root if checkout else Path(self.env.home.anchor))

    @property
    def absent_project(self) -> str | None:
        """The id of the scope's project if it has no checkout, so that it has to be named."""
        return self.project.id if self.project and not self.has_checkout else None

    def reach(self, ref: str) -> tuple[Environment, str]:
        """From where, and by what ref, a write reaches the record that this scope calls `ref`."""
        return (self.env, ref) if self.has_checkout else home_of(self.env, ref)

    @property
    def subject(self) -> str:
        """The id in the path."""
        return str(self.request.path_params["id"])

    @property
    def given(self) -> set[str]:
        """The names of the parameters that have a value."""
        return {name for name, value in self.request.query_params.items() if value}

    @property
    def filters(self) -> dict[str, str]:
        """What the address asks for, less the page of the answer that it is on."""
        given = self.request.query_params.items()
        return {name: value for name, value in given if value and name not in _PASSING + _PAGING}

    @property
    def in_any_project(self) -> str:
        """The path to which the menu of projects leads."""
        path = self.request.scope["path"]
        is_page = self.request.method == "GET" and "endpoint" in self.request.scope
        return _LISTS.get(path.split("/")[1], path if is_page else "/")

    def short(self, path: Path | str) -> str:
        """A path from `~`, if it is in the home folder."""
        home, whole = self.env.home, Path(path)
        return str("~" / whole.relative_to(home) if whole.is_relative_to(home) else whole)

    def text(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def number(self, name: str, default: int = 0) -> int:
        written = self.text(name)
        if written and not (written.isascii() and written.isdigit() and len(written) < 10):
            raise UsageError(f"`{name}` is {written!r}, and a whole number is needed.")
        return int(written or default)

    def chosen(self, name: str, choices: type[Choice]) -> tuple[Choice, ...]:
        """The one value that is given, if any is."""
        written = self.text(name)
        if written and written not in list(choices):
            raise UsageError(f"`{name}` is {written!r}.", hint=f"Use {', '.join(choices)}.")
        return (choices(written),) if written else ()

    def url(self, path: str, /, **values: object) -> str:
        """An address in the same scope."""
        query = urlencode({k: v for k, v in {"scope": self.scope, **values}.items() if v})
        return f"{quote(path, safe='/:@', errors='replace')}" + (f"?{query}" if query else "")

    def here(self, **changes: object) -> str:
        """This address, with some parameters changed."""
        kept = {k: v for k, v in self.request.query_params.items() if k not in _PASSING}
        return self.url(self.request.scope["path"], **{**kept, **changes})

    def link(self, written: str) -> str:
        """The page of a ref."""
        if sha := commit_id(written):
            return self.url(f"/commit/{sha}")
        ref = parse_ref(written)
        if isinstance(ref, RecordRef):
            section = f"#s-{quote(ref.section)}" if ref.section else ""
            return self.url(f"/record/{replace(ref, section=None)}") + section
        if isinstance(ref, SessionRef):
            event = f"#e{ref.number}" if ref.number else ""
            return self.url(f"/session/{ref.id}", at=ref.number) + event
        return self.url(f"/run/{ref.id}") + (f"#a-{quote(ref.attempt)}" if ref.attempt else "")

    def page(self, template: str, status: int = 200, /, **values: object) -> Response:
        notice = self.site.notices.pop(self.text("said"), None)
        text = self.site.templates.get_template(template).render(values, visit=self, notice=notice)
        return HTMLResponse(text.encode("utf-8", "replace"), status)

    def done(
        self, text: str, url: str, undo: Callable[[], None] | None = None, **more: object
    ) -> Response:
        """After a write: say what it did, at `url`. A script that asks for JSON gets `more` too."""
        site, url = self.site, url.partition("#")[0]
        kept = undo and Undo(undo, url, watch_erasures(self.env.afore_home))
        notice = Notice(text, _keep(site.undos, kept) if kept else None)
        site.slow_parts.clear()
        url += f"{'&' if '?' in url else '?'}said={_keep(site.notices, notice)}"
        if self.request.headers.get("accept") == "application/json":
            html = site.templates.get_template("notice.html").render(visit=self, notice=notice)
            return JSONResponse({"notice": text, "next": url, "html": html, **more})
        return RedirectResponse(url, 303)

    def failed(self, error: AforeError, status: int) -> Response:
        return self.page("error.html", status, error=error, status=status)


def _keep(kept: dict[str, Value], value: Value) -> str:
    """Add to the latest values, under a new key."""
    for old in list(kept)[:-_MOST_KEPT]:
        kept.pop(old, None)
    kept[key := secrets.token_hex(4)] = value
    return key


class Parts:
    """The slow parts of one request, which hold for as long as history and records stay put."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._version = memory_version(visit.env)
        if visit.request.headers.get("cache-control") in ("max-age=0", "no-cache"):
            visit.site.slow_parts.clear()  # The person pressed reload.

    def start(
        self, name: Hashable, action: Callable[..., Value], *values: object, lasting: bool = False
    ) -> Future[Value]:
        """Begin `action(env, *values)`, unless its result is still kept."""
        visit = self._visit
        key, work = (name, visit.scope), partial(action, visit.env, *values)
        return visit.site.slow_parts.start(key, self._version, work, lasting=lasting)

    def ready(self, *parts: Future[Any]) -> list[Any]:
        return ready(*parts, patient=bool(self._visit.text("wait")))
