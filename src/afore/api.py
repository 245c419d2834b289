"""The Python API. Each name is also an attribute of `afore`."""

from afore.actions.add import add
from afore.actions.bundles import export_history, import_bundle
from afore.actions.check import CheckResult, check
from afore.actions.context import ContextPack, PackRequest, context
from afore.actions.curation.changes import Changes
from afore.actions.doctor import doctor
from afore.actions.edit import edit
from afore.actions.file_at import file_at
from afore.actions.finding.hits import Filters, HistoryHit, Hit, RecordHit, Source
from afore.actions.forget import Unwanted, forget
from afore.actions.forget_phrase import forget_phrase
from afore.actions.forget_records import UnwantedRecords, forget_records
from afore.actions.init import init
from afore.actions.lifecycle import accept, retire
from afore.actions.list_labels import list_collections, list_subjects, list_tags
from afore.actions.list_projects import list_projects
from afore.actions.list_records import list_records
from afore.actions.list_sessions import Selection, list_sessions
from afore.actions.list_work import list_commits, list_episodes, list_plans
from afore.actions.recap import recap
from afore.actions.search import SearchResult, search
from afore.actions.setup import setup
from afore.actions.show_record import show_record
from afore.actions.show_session import Page, show_session
from afore.actions.sync import sync
from afore.actions.why import why
from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.base.refs import RecordRef, SessionRef, parse_ref
from afore.history.events import EventKind
from afore.index.records.filters import RecordFilter
from afore.records.model import Importance, Kind, Status, Store

__all__ = [
    "AforeError",
    "Changes",
    "CheckResult",
    "ContextPack",
    "Environment",
    "EventKind",
    "Filters",
    "HistoryHit",
    "Hit",
    "Importance",
    "Kind",
    "PackRequest",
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
    "Unwanted",
    "UnwantedRecords",
    "UsageError",
    "accept",
    "add",
    "check",
    "context",
    "doctor",
    "edit",
    "export_history",
    "file_at",
    "forget",
    "forget_phrase",
    "forget_records",
    "import_bundle",
    "init",
    "list_collections",
    "list_commits",
    "list_episodes",
    "list_plans",
    "list_projects",
    "list_records",
    "list_sessions",
    "list_subjects",
    "list_tags",
    "parse_ref",
    "recap",
    "retire",
    "search",
    "setup",
    "show_record",
    "show_session",
    "sync",
    "why",
]
