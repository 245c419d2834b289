"""The Python API. Each name is also an attribute of `afore`."""

from afore.actions.add import add
from afore.actions.doctor import doctor
from afore.actions.finding.hits import Filters, HistoryHit, Hit, RecordHit, Source
from afore.actions.init import init
from afore.actions.list_records import list_records
from afore.actions.list_sessions import Selection, list_sessions
from afore.actions.search import SearchResult, search
from afore.actions.show_record import show_record
from afore.actions.show_session import Page, show_session
from afore.actions.sync import sync
from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.base.refs import RecordRef, SessionRef, parse_ref
from afore.history.events import EventKind
from afore.index.records.filters import RecordFilter
from afore.records.model import Importance, Kind, Status, Store

__all__ = [
    "AforeError",
    "Environment",
    "EventKind",
    "Filters",
    "HistoryHit",
    "Hit",
    "Importance",
    "Kind",
    "Page",
    "RecordFilter",
    "RecordHit",
    "RecordRef",
    "SearchResult",
    "Selection",
    "SessionRef",
    "Source",
    "Status",
    "Store",
    "UsageError",
    "add",
    "doctor",
    "init",
    "list_records",
    "list_sessions",
    "parse_ref",
    "search",
    "show_record",
    "show_session",
    "sync",
]
