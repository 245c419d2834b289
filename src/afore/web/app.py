"""The viewer's addresses, and how a page's failure becomes an error page."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from afore.base.environment import Environment
from afore.base.errors import AforeError, ChangedError, NotFoundError, UsageError
from afore.base.failures import explained
from afore.history.model import DamagedArchiveError
from afore.web import reading, writing
from afore.web.gate import Gate, Keys, is_same
from afore.web.visit import Site, Visit

Page = Callable[[Visit], Response]

READS: dict[str, Page] = {
    "/": reading.overview,
    "/health": reading.health,
    "/search": reading.search_results,
    "/records": reading.record_list,
    "/record/{id:path}": reading.record,
    "/deliveries": reading.delivery_list,
    "/why": reading.why_of_file,
    "/sessions": reading.session_list,
    "/session/{id:path}": reading.timeline,
    "/event/{id:path}": reading.event,
    "/review": writing.review_queue,
    "/runs": reading.run_list,
    "/run/{id}": reading.run,
    "/commit/{id}": reading.commit,
    "/edit": writing.open_record,
    "/reword": writing.open_suggestion,
    "/forget": writing.preview_forgetting,
}
WRITES: dict[str, Page] = {
    "/accept": writing.accept_item,
    "/dismiss": writing.dismiss_item,
    "/confirm": writing.confirm_record,
    "/retire": writing.retire_record,
    "/undo": writing.undo_write,
    "/edit": writing.save_record,
    "/reword": writing.save_suggestion,
    "/forget": writing.forget,
}


def create_app(env: Environment, keys: Keys) -> ASGIApp:
    site = Site(env, keys)

    def unrouted(request: Request, error: Exception) -> Response:
        status = error.status_code if isinstance(error, HTTPException) else 500
        seen = "There is no page at this address."
        seen = seen if status == 404 else f"This address does not take a {request.method} request."
        return Visit(site, request, {}).failed(AforeError(seen), status)

    routes = [
        *(_route(site, "GET", path, page) for path, page in READS.items()),
        *(_route(site, "POST", path, page) for path, page in WRITES.items()),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    return Gate(Starlette(routes=routes, exception_handlers={HTTPException: unrouted}), keys)


def _route(site: Site, method: str, path: str, page: Page) -> Route:
    async def endpoint(request: Request) -> Response:
        body = await request.body() if method == "POST" else b""
        form = dict(parse_qsl(body.decode("utf-8", "replace")))
        return await run_in_threadpool(_answer, Visit(site, request, form), page)

    return Route(path, endpoint, methods=[method])


def _answer(visit: Visit, page: Page) -> Response:
    is_write = visit.request.method == "POST"
    try:
        if is_write and not is_same(visit.form.get("proof"), visit.proof):
            return writing.refuse_unproven(visit)
        visit.enter_scope()
        return page(visit)
    except ChangedError as error:
        return writing.refuse_changed(visit, error)
    except Exception as error:  # noqa: BLE001 - the user never gets a traceback
        return visit.failed(explained(visit.env, "web", error), _status(error, is_write=is_write))


def _status(error: Exception, *, is_write: bool) -> int:
    """404 only for what was looked for and is not there, never for a look-up that failed."""
    if isinstance(error, UsageError):
        return 400
    if isinstance(error, DamagedArchiveError) or not isinstance(error, AforeError):
        return 500
    return 404 if isinstance(error, NotFoundError) and not is_write else 409
