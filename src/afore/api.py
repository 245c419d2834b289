"""The Python API. Each name is also an attribute of `afore`."""

from afore.actions.add import add
from afore.actions.bundles import export_bundle, import_bundle
from afore.actions.check import CheckResult, check
from afore.actions.context import ContextPack, PackRequest, context
from afore.actions.curation.changes import RecordChanges
from afore.actions.doctor import doctor
from afore.actions.edit import edit
from afore.actions.evaluate import EvalThresholds, evaluate, questions_from_misses
from afore.actions.export_records import export_jsonl, export_vault
from afore.actions.file_at import file_at
from afore.actions.finding.hits import Filters, HistoryHit, Hit, RecordHit, RunHit, Source
from afore.actions.forget import UnwantedHistory, forget_history
from afore.actions.forget_phrase import forget_phrase
from afore.actions.forget_records import UnwantedRecords, forget_records
from afore.actions.give_feedback import clear_feedback, give_feedback, reject
from afore.actions.import_records import import_records
from afore.actions.importing.finding import find_importable
from afore.actions.init import init
from afore.actions.lifecycle import accept, retire
from afore.actions.list_labels import list_collections, list_subjects, list_tags
from afore.actions.list_projects import list_projects
from afore.actions.list_records import list_records
from afore.actions.list_sessions import SessionSelection, list_sessions
from afore.actions.list_work import list_commits, list_episodes, list_plans
from afore.actions.meaning.syncing import SemanticRequest
from afore.actions.recap import recap
from afore.actions.revise import Amendment, revise
from afore.actions.runs.evaluating import EvaluatorCommand, ManualVerdict
from afore.actions.runs.recording import finish_run, score_attempt, start_run, try_proposal
from afore.actions.runs.replaying import compare_policies, replay_run
from afore.actions.runs.viewing import list_runs, show_run
from afore.actions.search import SearchResult, search
from afore.actions.setup import setup
from afore.actions.show_record import show_record
from afore.actions.show_session import SessionPage, show_session
from afore.actions.stats import stats
from afore.actions.suggest import accept_suggestion, dismiss_suggestions, suggest
from afore.actions.sync import sync
from afore.actions.why import why
from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.base.refs import RecordRef, RunRef, SessionRef, parse_ref
from afore.history.events import EventKind
from afore.index.records.filters import RecordFilter
from afore.records.model import Importance, Kind, Status, Store
from afore.runs.model import RUN_ROOT, AttemptOutcome, Goal
from afore.runs.policies import Policy, PolicyView, RevealedAttempt
from afore.runs.replay import ReplayTerms

__all__ = [
    "RUN_ROOT",
    "AforeError",
    "Amendment",
    "AttemptOutcome",
    "CheckResult",
    "ContextPack",
    "Environment",
    "EvalThresholds",
    "EvaluatorCommand",
    "EventKind",
    "Filters",
    "Goal",
    "HistoryHit",
    "Hit",
    "Importance",
    "Kind",
    "ManualVerdict",
    "PackRequest",
    "Policy",
    "PolicyView",
    "RecordChanges",
    "RecordFilter",
    "RecordHit",
    "RecordRef",
    "ReplayTerms",
    "RevealedAttempt",
    "RunHit",
    "RunRef",
    "SearchResult",
    "SemanticRequest",
    "SessionPage",
    "SessionRef",
    "SessionSelection",
    "Source",
    "Status",
    "Store",
    "UnwantedHistory",
    "UnwantedRecords",
    "UsageError",
    "accept",
    "accept_suggestion",
    "add",
    "check",
    "clear_feedback",
    "compare_policies",
    "context",
    "dismiss_suggestions",
    "doctor",
    "edit",
    "evaluate",
    "export_bundle",
    "export_jsonl",
    "export_vault",
    "file_at",
    "find_importable",
    "finish_run",
    "forget_history",
    "forget_phrase",
    "forget_records",
    "give_feedback",
    "import_bundle",
    "import_records",
    "init",
    "list_collections",
    "list_commits",
    "list_episodes",
    "list_plans",
    "list_projects",
    "list_records",
    "list_runs",
    "list_sessions",
    "list_subjects",
    "list_tags",
    "parse_ref",
    "questions_from_misses",
    "recap",
    "reject",
    "replay_run",
    "retire",
    "revise",
    "score_attempt",
    "search",
    "setup",
    "show_record",
    "show_run",
    "show_session",
    "start_run",
    "stats",
    "suggest",
    "sync",
    "try_proposal",
    "why",
]
