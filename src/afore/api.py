"""The Python API. Each name is also an attribute of `afore`."""

from afore.agents.events import EventKind, Relation
from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.base.refs import RecordRef, RunRef, SessionRef, parse_ref
from afore.checks.bans import Waiver
from afore.checks.branch import Touched
from afore.checks.check import CheckResult, Fixes, check
from afore.checks.findings import Finding as CheckFinding
from afore.checks.findings import Severity
from afore.curation.add import AddedRecord, add
from afore.curation.digest import Digest, digest
from afore.curation.drafting import DraftedRecords, RefusedDraft, add_drafts
from afore.curation.edit import RecordChanges, edit
from afore.curation.excerpts import Quote
from afore.curation.feedback import MarkedRecord, clear_feedback, give_feedback, reject
from afore.curation.lifecycle import accept, retire
from afore.curation.revise import Amendment, revise
from afore.curation.revision import RevisedRecord, RevisedRecords, Similar
from afore.curation.suggestions.suggest import (
    DismissedSuggestions,
    Suggestions,
    accept_suggestion,
    dismiss_suggestions,
    suggest,
)
from afore.curation.suggestions.wording import Suggestion
from afore.delivery.listing import DeliveryList, DeliverySummary, list_deliveries
from afore.exchange.exchanging import Exchanged, ExchangeRequest
from afore.forgetting.history import HistoryForgetting, Remains, UnwantedHistory, forget_history
from afore.forgetting.leftovers import Leftover
from afore.forgetting.phrases import PhraseForgetting, forget_phrase
from afore.forgetting.records import (
    CutLink,
    ForgetMode,
    ForgottenRecord,
    RecordsForgetting,
    UnwantedRecords,
    forget_records,
)
from afore.health.activity import (
    Activity,
    AgentDay,
    Injected,
    InjectedDay,
    Miss,
    RecurringFailure,
    Searching,
)
from afore.health.doctor import DoctorReport, doctor
from afore.health.evaluation import (
    Answer,
    Comparison,
    EvalReport,
    EvalThresholds,
    GatheredQuestions,
    Move,
    Scores,
    evaluate,
    questions_from_misses,
)
from afore.health.evaluation import Outcome as QuestionOutcome
from afore.health.findings import Finding as DoctorFinding
from afore.health.findings import Level
from afore.health.record_stats import Health, RecordUse, Recurrence
from afore.health.stats import RecordTotals, Stats, stats
from afore.history.bundles import ImportedBundle
from afore.history.capture.retention import LargeExpiry
from afore.history.checkup import AgentHealth
from afore.history.failures.episodes import Ending
from afore.history.failures.episodes import Outcome as EpisodeOutcome
from afore.history.failures.reports import Attempt as EpisodeAttempt
from afore.history.failures.reports import EpisodeBrief, EpisodeCommit, EpisodeReport, Fix
from afore.history.listing import (
    CommitSummary,
    Listing,
    PlanSummary,
    ProjectList,
    ProjectSummary,
    SessionList,
    SessionSelection,
    SessionSummary,
    UnplacedFolder,
    list_commits,
    list_episodes,
    list_plans,
    list_projects,
    list_sessions,
)
from afore.history.model import AgentTotals, Conclusion, Counts, Loss, Skipped
from afore.history.opening import NotIndexed
from afore.history.plans import PlanItem
from afore.history.provenance.commits import Commit
from afore.history.provenance.fate import Fate as EditFate
from afore.history.provenance.file_at import FileAt, Origin, file_at
from afore.history.provenance.inquiry import Line, Writer
from afore.history.provenance.motives import ReasonSource
from afore.history.provenance.work import FileWork, Work
from afore.history.recap import OpenFailure, Recap, RecapCommit, SessionRecap, recap
from afore.history.timeline import ChildSession, SessionPage, ShownPlan, Timeline, TimelineEvent
from afore.install.first_step import FirstStep
from afore.install.setup import Action, ChangedFile, RefusedFile, SetUpAgent, SetupReport, setup
from afore.packs.context import (
    ContextPack,
    Doubt,
    Fault,
    HistoryItem,
    PackRequest,
    Reason,
    Worker,
    context,
)
from afore.packs.packing import Pack, PackItem, RecordItem
from afore.recall.commit_views import Reverted, ShownCommit
from afore.recall.hits import (
    Basis,
    CommitHit,
    HistoryHit,
    Hit,
    HitSource,
    LaterRecord,
    RecordHit,
    RunHit,
    SearchFilter,
)
from afore.recall.search import Dates, Searched, SearchResult, search
from afore.recall.show import SectionSummary, ShownCitation, ShownRecord, show
from afore.recall.why import Why, why
from afore.records.citations import Lines
from afore.records.feedback import Feedback
from afore.records.freshness import Freshness
from afore.records.init import InitReport, init
from afore.records.listing import (
    Label,
    LabelList,
    ListedRecord,
    RecordList,
    list_collections,
    list_records,
    list_subjects,
    list_tags,
)
from afore.records.model import (
    Enforcement,
    ForbidTarget,
    Importance,
    Kind,
    Link,
    LinkType,
    Record,
    RecordFilter,
    Status,
    Store,
)
from afore.records.relations import LinkEnd, Successor
from afore.regrouping import ProjectHoldings, Regrouping, claim_record, join_project, part_project
from afore.runs.evaluating import EvaluatorCommand, ManualVerdict
from afore.runs.model import RUN_ROOT, AttemptOutcome, Evaluation, Goal
from afore.runs.model import Attempt as RunAttempt
from afore.runs.recording import (
    Precedent,
    RunUpdate,
    finish_run,
    score_attempt,
    start_run,
    try_proposal,
)
from afore.runs.replay import (
    Policy,
    PolicyComparison,
    PolicyView,
    Replay,
    ReplayTerms,
    RevealedAttempt,
    Standing,
    compare_policies,
    replay_run,
)
from afore.runs.viewing import ListedRun, RunList, RunSummary, ShownRun, list_runs
from afore.sharing.copies import SharedStore
from afore.syncing import Embedded, SemanticRequest, SyncReport, sync
from afore.text.dates import Period
from afore.text.query import Query, Term
from afore.transfer.bundles import ExportedBundle, export_bundle, import_bundle
from afore.transfer.exporting import ExportedRecords, export_jsonl, export_vault
from afore.transfer.following import confirm
from afore.transfer.importing import find_importable, import_project, import_records
from afore.transfer.report import (
    Contradiction,
    FoundSource,
    FoundSources,
    ImportedExtra,
    ImportedItem,
    ImportReport,
    LeftPassage,
    ProjectImport,
)
from afore.transfer.report import Outcome as ImportOutcome
from afore.transfer.rule_export import ExportedRules, RuleFile, RuleFileState, export_rules
from afore.usage.deliveries import Considered, Moment
from afore.usage.deliveries import Fate as DeliveryFate
from afore.usage.marks import Snapshot

__all__ = [
    "RUN_ROOT",
    "Action",
    "Activity",
    "AddedRecord",
    "AforeError",
    "AgentDay",
    "AgentHealth",
    "AgentTotals",
    "Amendment",
    "Answer",
    "AttemptOutcome",
    "Basis",
    "ChangedFile",
    "CheckFinding",
    "CheckResult",
    "ChildSession",
    "Commit",
    "CommitHit",
    "CommitSummary",
    "Comparison",
    "Conclusion",
    "Considered",
    "ContextPack",
    "Contradiction",
    "Counts",
    "CutLink",
    "Dates",
    "DeliveryFate",
    "DeliveryList",
    "DeliverySummary",
    "Digest",
    "DismissedSuggestions",
    "DoctorFinding",
    "DoctorReport",
    "Doubt",
    "DraftedRecords",
    "EditFate",
    "Embedded",
    "Ending",
    "Enforcement",
    "Environment",
    "EpisodeAttempt",
    "EpisodeBrief",
    "EpisodeCommit",
    "EpisodeOutcome",
    "EpisodeReport",
    "EvalReport",
    "EvalThresholds",
    "Evaluation",
    "EvaluatorCommand",
    "EventKind",
    "ExchangeRequest",
    "Exchanged",
    "ExportedBundle",
    "ExportedRecords",
    "ExportedRules",
    "Fault",
    "Feedback",
    "FileAt",
    "FileWork",
    "FirstStep",
    "Fix",
    "Fixes",
    "ForbidTarget",
    "ForgetMode",
    "ForgottenRecord",
    "FoundSource",
    "FoundSources",
    "Freshness",
    "GatheredQuestions",
    "Goal",
    "Health",
    "HistoryForgetting",
    "HistoryHit",
    "HistoryItem",
    "Hit",
    "HitSource",
    "ImportOutcome",
    "ImportReport",
    "Importance",
    "ImportedBundle",
    "ImportedExtra",
    "ImportedItem",
    "InitReport",
    "Injected",
    "InjectedDay",
    "Kind",
    "Label",
    "LabelList",
    "LargeExpiry",
    "LaterRecord",
    "LeftPassage",
    "Leftover",
    "Level",
    "Line",
    "Lines",
    "Link",
    "LinkEnd",
    "LinkType",
    "ListedRecord",
    "ListedRun",
    "Listing",
    "Loss",
    "ManualVerdict",
    "MarkedRecord",
    "Miss",
    "Moment",
    "Move",
    "NotIndexed",
    "OpenFailure",
    "Origin",
    "Pack",
    "PackItem",
    "PackRequest",
    "Period",
    "PhraseForgetting",
    "PlanItem",
    "PlanSummary",
    "Policy",
    "PolicyComparison",
    "PolicyView",
    "Precedent",
    "ProjectHoldings",
    "ProjectImport",
    "ProjectList",
    "ProjectSummary",
    "Query",
    "QuestionOutcome",
    "Quote",
    "Reason",
    "ReasonSource",
    "Recap",
    "RecapCommit",
    "Record",
    "RecordChanges",
    "RecordFilter",
    "RecordHit",
    "RecordItem",
    "RecordList",
    "RecordRef",
    "RecordTotals",
    "RecordUse",
    "RecordsForgetting",
    "Recurrence",
    "RecurringFailure",
    "RefusedDraft",
    "RefusedFile",
    "Regrouping",
    "Relation",
    "Remains",
    "Replay",
    "ReplayTerms",
    "RevealedAttempt",
    "Reverted",
    "RevisedRecord",
    "RevisedRecords",
    "RuleFile",
    "RuleFileState",
    "RunAttempt",
    "RunHit",
    "RunList",
    "RunRef",
    "RunSummary",
    "RunUpdate",
    "Scores",
    "SearchFilter",
    "SearchResult",
    "Searched",
    "Searching",
    "SectionSummary",
    "SemanticRequest",
    "SessionList",
    "SessionPage",
    "SessionRecap",
    "SessionRef",
    "SessionSelection",
    "SessionSummary",
    "SetUpAgent",
    "SetupReport",
    "Severity",
    "SharedStore",
    "ShownCitation",
    "ShownCommit",
    "ShownPlan",
    "ShownRecord",
    "ShownRun",
    "Similar",
    "Skipped",
    "Snapshot",
    "Standing",
    "Stats",
    "Status",
    "Store",
    "Successor",
    "Suggestion",
    "Suggestions",
    "SyncReport",
    "Term",
    "Timeline",
    "TimelineEvent",
    "Touched",
    "UnplacedFolder",
    "UnwantedHistory",
    "UnwantedRecords",
    "UsageError",
    "Waiver",
    "Why",
    "Work",
    "Worker",
    "Writer",
    "accept",
    "accept_suggestion",
    "add",
    "add_drafts",
    "check",
    "claim_record",
    "clear_feedback",
    "compare_policies",
    "confirm",
    "context",
    "digest",
    "dismiss_suggestions",
    "doctor",
    "edit",
    "evaluate",
    "export_bundle",
    "export_jsonl",
    "export_rules",
    "export_vault",
    "file_at",
    "find_importable",
    "finish_run",
    "forget_history",
    "forget_phrase",
    "forget_records",
    "give_feedback",
    "import_bundle",
    "import_project",
    "import_records",
    "init",
    "join_project",
    "list_collections",
    "list_commits",
    "list_deliveries",
    "list_episodes",
    "list_plans",
    "list_projects",
    "list_records",
    "list_runs",
    "list_sessions",
    "list_subjects",
    "list_tags",
    "parse_ref",
    "part_project",
    "questions_from_misses",
    "recap",
    "reject",
    "replay_run",
    "retire",
    "revise",
    "score_attempt",
    "search",
    "setup",
    "show",
    "start_run",
    "stats",
    "suggest",
    "sync",
    "try_proposal",
    "why",
]
