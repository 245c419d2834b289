"""One call of a hook: its place, its settings, and its context's part of the delivery log."""

import os
import sqlite3
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING

from afore.agents.hooks import Answer, Dialect, Request
from afore.base.checkouts import Checkout, find_checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.failures import record_failure
from afore.base.projects import Project, Projects
from afore.base.settings import Settings, plain_key, read_settings
from afore.base.strings import CHARACTERS_PER_TOKEN, token_cost
from afore.base.values import frozen
from afore.delivery.splitting import Part, Split, checkout_heading, with_full_refs
from afore.packs.wording import QUOTING_TOKENS
from afore.records.model import SHARED, Store
from afore.records.stores import CONFIG_FILE, RecordMeta, global_shelf, project_settings
from afore.text.ranking import IN_FULL_FROM
from afore.usage.deliveries import (
    PART_OF,
    Considered,
    Delivery,
    DeliveryLog,
    Fate,
    Moment,
    NewerLogError,
    discard_if_damaged,
    open_log,
    scores_key,
)

if TYPE_CHECKING:
    from afore.packs.packing import Pack
    from afore.packs.sources import PackSources
    from afore.text.shell import Command

MOST_LOGGED = 40
OPENED = "opened/"
"""The key of a context that has had a project's opening."""
_WORKPLACES = "workplaces of "
_SHARE_AWAY = 0.9
"""Of a budget. The rest is for the name of the checkout, above the text and in its refs."""
_UNNAMED = "unnamed"
"""The subagent of a host that names none. Its context has keys only while it is at work."""


# The least and the most. Hosts stop waiting after ten seconds, and take 10,000 characters.
_NUMBERS = {
    "start_budget": (50, 2_000),
    "prompt_budget": (50, 2_000),
    "files_budget": (50, 2_000),
    "threshold": (0.05, 1.0),
    "deadline": (0.2, 8.0),
}


@frozen
class HookSettings:
    """The table `[hooks]`. Budgets are in tokens, and the deadline is in seconds."""

    off: frozenset[Moment] = frozenset()
    start_budget: float | None = None
    """None is the one under `[context]`."""
    prompt_budget: float = 400
    files_budget: float = 600
    threshold: float = IN_FULL_FROM
    deadline: float = 3.0
    faults: tuple[str, ...] = ()
    """A sentence on each setting that is wrong, and so was passed over."""


class RebuiltRecordIndexError(Exception):
    """An index of records was found damaged, and was built again."""


class HookCall(ExitStack):
    """What each moment works with. Nothing is opened until a moment asks for it.

    A call can reach several checkouts. It is turned to one at a time, and `env`, `request`,
    `settings`, `project` and `sources` are then that one's. The answer is the same for all.
    """

    def __init__(
        self, env: Environment, dialect: Dialect, request: Request, settings: HookSettings
    ) -> None:
        super().__init__()
        self.split = Split(env, request)
        self.part = self.split.home
        self.env = env
        self.dialect = dialect
        self.request = request
        self.settings = settings
        self.texts: list[str] = []
        """What the agent is to get."""
        self.denies = False
        self.questions: list[str] = []
        """Why the user has to approve the call."""
        self.notices: list[str] = []
        """What the user is to be told."""
        self.enforced: set[str] = set()
        """The files of the records that the guard has acted on. A global one is in each part."""
        self.failures: list[Exception] = []
        self.on_verdict: Callable[[Answer], None] = lambda _: None
        """Takes the answer that is to be given should time run out."""
        self.is_retry = False
        """True until the log has forgotten an earlier try of this call, whose answer was lost."""
        self._settings = {self.part.checkout: settings}
        self._projects: dict[Checkout, Project] = {}
        self._sources: dict[Checkout | None, PackSources] = {}
        self._speaker = self.part.checkout
        self._moment_began = 0
        self._log: DeliveryLog | None = None
        self.callback(self._close_log)

    def turn_to(self, part: Part) -> None:
        if part.checkout not in self._settings:
            self._settings[part.checkout] = hook_settings(part.env)
        self.part, self.env, self.request = part, part.env, part.request
        self.settings = self._settings[part.checkout]

    def begin_moment(self) -> None:
        """From here on, the checkouts draw on one budget."""
        self._moment_began = len(self.texts)

    def holds(self, written: str) -> bool:
        """Whether a file of the call's is this checkout's to judge."""
        return self.part is self.split.home or self.part.checkout in self.split.holders(written)

    def runs_here(self, command: "Command") -> bool:
        """Whether one simple command of the line is this checkout's to judge."""
        return self.part is self.split.home or self.part.checkout in self.split.runners(command)

    @property
    def answer(self) -> Answer:
        questions, notices = ("\n".join(dict.fromkeys(x)) for x in (self.questions, self.notices))
        return Answer("\n".join(self.texts), self.denies, questions, notices)

    @property
    def time(self) -> int:
        """As the log has it, in milliseconds."""
        return int(self.env.now.timestamp() * 1000)

    def is_on(self, moment: Moment) -> bool:
        return moment not in self.settings.off

    def budget(self, wanted: float) -> int:
        """What other checkouts left of `wanted` tokens, or as many as the host has room for."""
        costs = [token_cost(f"{text}\n") for text in self.texts]
        left = int(wanted) - sum(costs[self._moment_began :])
        room = min(left, self.dialect.cap // CHARACTERS_PER_TOKEN - sum(costs))
        return int(room * _SHARE_AWAY) if self.part.is_away else room

    def located(self, written: str) -> str:
        """A path of the call's, made absolute."""
        return str(self.split.located(written))

    @property
    def project(self) -> Project | None:
        return self._project_of(self.part.checkout)

    def _project_of(self, checkout: Checkout | None) -> Project | None:
        if checkout and checkout not in self._projects:
            self._projects[checkout] = Projects(self.env).of(checkout)
        return self._projects[checkout] if checkout else None

    @property
    def is_in_another_project(self) -> bool:
        """Another work tree of the session's repository is none."""
        own, home = self.project, self._project_of(self.split.home.checkout)
        return own is not None and not (home and (home.id in own.ids or own.id in home.ids))

    @property
    def sources(self) -> "PackSources":
        return self._opened(for_bans=False)

    @contextmanager
    def ban_sources(self) -> Iterator["PackSources"]:
        """Sources that wait for no index. They may be partial, and so last only for the block."""
        sources = self._opened(for_bans=True)
        try:
            yield sources
        finally:
            if sources.catalog.is_partial:
                del self._sources[self.part.checkout]

    def _opened(self, *, for_bans: bool) -> "PackSources":
        if self.part.checkout not in self._sources:
            from afore.packs.sources import open_sources  # noqa: PLC0415 - some need no record

            sources = self.enter_context(open_sources(self.env, for_bans=for_bans))
            self._sources[self.part.checkout] = sources
            self.callback(self._note_damage, sources)
        return self._sources[self.part.checkout]

    def loaded_refs(self, metas: Iterable[RecordMeta]) -> set[str]:
        """Those of the records whose text the agent gets from its own instruction files."""
        checkout, how = self.part.checkout, self.dialect.instructions
        if not (checkout and how):
            return set()
        if not ((sketches := self.sources.catalog.sketches()) or self.sources.has_exports):
            return set()
        from afore.delivery.loaded import loaded_refs  # noqa: PLC0415 - most stores end above

        return loaded_refs(self.split.home.env, checkout.root, how, metas, sketches)

    def global_refs(self, *, if_open: bool = False) -> set[str]:
        """The refs that mean a global or shared record here."""
        is_unread = if_open and self.part.checkout not in self._sources
        folders = global_shelf(self.env).folder, self.env.afore_home / SHARED
        if is_unread or not any(map(os.path.isdir, folders)):
            return set()
        return {meta.ref for meta in self.sources.metas if meta.shelf.store is Store.GLOBAL}

    def placed(self, text: str) -> str:
        """`text` behind the name of its checkout, with refs that open in the session's folder."""
        checkout = self.part.checkout
        if self.is_in_another_project and checkout in self._sources:
            text = with_full_refs(text, self.sources.metas)
        if checkout == self._speaker:
            return text
        self._speaker = checkout
        return f"{checkout_heading(checkout, self.split.home.env)}\n{text}"

    def _note_damage(self, sources: "PackSources") -> None:
        if sources.catalog.was_damaged:
            record_failure(self.env, "hook", RebuiltRecordIndexError())

    def attempt(self, step: Callable[["HookCall"], None]) -> None:
        """A step that fails leaves a trace, and costs the agent only that step."""
        try:
            step(self)
        except Exception as error:  # noqa: BLE001 - damaged history must not take the rules along
            self.failures.append(error)
            record_failure(self.env, "hook", error)

    @contextmanager
    def sent_log(self) -> Iterator["SentLog"]:
        """What the context has been sent, which no other hook can change until the block ends."""
        project = self.project
        with ExitStack() as opened:
            log, lasts = self._lasting_log(opened), bool(self.request.session)
            if log is None:
                database = sqlite3.connect(":memory:", isolation_level=None)
                log, lasts = opened.enter_context(closing(DeliveryLog(database))), False
            try:
                if self.is_retry and lasts:
                    log.take_back(self.request.session, self.time)
                    self.is_retry = False
                yield SentLog(self, log, project, lasts=lasts)
            except sqlite3.Error as error:
                opened.close()
                self._close_log()
                discard_if_damaged(self.env.afore_home, error)
                raise

    def _lasting_log(self, opened: ExitStack) -> DeliveryLog | None:
        for _ in range(2):
            try:
                log = self._log = self._log or open_log(self.env.afore_home)
                opened.enter_context(log.alone())
            except (OSError, sqlite3.Error, NewerLogError) as error:
                self._close_log()
                record_failure(self.env, "hook", error)
                with suppress(OSError):
                    if discard_if_damaged(self.env.afore_home, error):
                        continue
                return None
            return log
        return None

    def _close_log(self) -> None:
        log, self._log = self._log, None
        if log:
            log.close()


class SentLog:
    """What one context has been sent."""

    def __init__(
        self, hook: HookCall, log: DeliveryLog, project: Project | None, *, lasts: bool
    ) -> None:
        self._hook = hook
        self._log = log
        self._project = project
        # Not by agent: one host can run the hooks that were set up for two.
        self._unnamed = f"{hook.request.session}/{_UNNAMED}"
        is_delegated = not hook.dialect.names_subagents and log.sent(self._unnamed)
        self._subagent = _UNNAMED if is_delegated else hook.request.subagent
        self._context = f"{hook.request.session}/{self._subagent}"
        self.now = hook.time
        self.lasts = lasts
        """Whether the next hook will know what this one sends."""
        self.is_noting = True
        """False while it is not sure that the text will arrive."""
        # Two projects can use one id, so each has a list of its own. Global records are on both.
        self._list = f"{self._context}{PART_OF}{project.id}" if project else self._context
        self.sent = log.sent(self._list) if lasts else {}
        if lasts and project:
            self._add_global(log.sent(self._context))

    def _add_global(self, everywhere: dict[str, int]) -> None:
        if others := [key for key in everywhere.keys() - self.sent if not key.endswith("/")]:
            refs = self._hook.global_refs()
            self.sent |= {key: everywhere[key] for key in others if _is_about(key, refs)}

    def mark(self, *keys: str) -> None:
        self.sent |= dict.fromkeys(keys, self.now)
        if self.lasts and self.is_noting:
            self._log.mark(self._list, keys, self.now)
            refs = self._hook.global_refs(if_open=True) if keys else set()
            self._log.mark(self._context, [key for key in keys if _is_about(key, refs)], self.now)

    def unmark(self, *keys: str) -> None:
        self._log.unmark(self._list, keys)
        self._log.unmark(self._context, keys)

    @property
    def is_opened_elsewhere(self) -> bool:
        """Whether the context began in another project, or in none."""
        return any(each != self._list for each in self._log.lists_with(self._context, OPENED))

    @property
    def workplaces(self) -> list[str]:
        """Where the context last worked. This outlasts a compaction."""
        return list(self._log.sent(_WORKPLACES + self._context))

    def set_workplaces(self, keys: list[str]) -> None:
        if self.lasts:
            self._log.reset(_WORKPLACES + self._context)
            self._log.mark(_WORKPLACES + self._context, keys, self.now)

    def set_delegated(self, *, is_delegated: bool) -> None:
        """Have the next hooks take their calls for a new subagent's, or for the session's own."""
        self._log.reset(self._unnamed)
        self._log.mark(self._unnamed, ["at work/"] if is_delegated else [], self.now)

    def prompt_scores(self) -> dict[str, float]:
        """How closely the session's prompts matched each record. Its subagents share them."""
        return self._log.scores(self._scores_key)

    def set_prompt_scores(self, scores: Mapping[str, float]) -> None:
        self._log.set_scores(self._scores_key, scores)

    @property
    def _scores_key(self) -> str:
        return scores_key(self._hook.request.session, self._project)

    def reset(self) -> None:
        self.sent = {}
        self._log.reset(self._context)

    def deliver(
        self, moment: Moment, reason: str, text: str = "", considered: Iterable[Considered] = ()
    ) -> None:
        """Hand `text` over, if there is any, and log the decision."""
        hook, weighed = self._hook, tuple(considered)
        self.mark(*(each.ref for each in weighed if each.fate.is_delivered))
        text = hook.placed(text) if text else ""
        quoting = 0 if hook.texts else QUOTING_TOKENS
        delivery = Delivery(
            time=self.now,
            agent=hook.env.agent or "",
            session=hook.request.session,
            subagent=self._subagent,
            project=self._project.id if self._project else None,
            moment=moment,
            tokens=token_cost(text) + quoting if text else 0,
            reason=reason,
            considered=weighed[:MOST_LOGGED],
        )
        self._log.add(delivery)
        if text:
            hook.texts.append(text)
        hook.denies |= any(each.fate is Fate.DENIED for each in weighed)


def _is_about(key: str, refs: Container[str]) -> bool:
    """A key is a ref, or ends in one after a slash."""
    return key.rpartition("/")[2] in refs or key in refs


def fates(pack: "Pack", fate: Fate = Fate.SENT) -> list[Considered]:
    taken = [Considered(item.ref, fate) for item in pack.items]
    return taken + [Considered(ref, Fate.CUT) for ref in pack.omitted]


def hook_settings(env: Environment) -> HookSettings:
    """Either file can switch a moment off. Of two numbers, the project's holds."""
    off: set[Moment] = set()
    numbers: dict[str, float] = {}
    faults: list[str] = []
    for table in _tables(env, faults):
        for key in map(plain_key, table.names()):
            try:
                if key in _NUMBERS:
                    least, most = _NUMBERS[key]
                    numbers[key] = min(max(table.number(key, least), least), most)
                else:
                    off |= _switched_off(table, key)
            except AforeError as error:
                faults.append(error.message)
    return HookSettings(frozenset(off), **numbers, faults=tuple(faults))


def _tables(env: Environment, faults: list[str]) -> list[Settings]:
    tables, checkout = [], find_checkout(env)
    for place in (None, checkout.root) if checkout else (None,):
        try:
            own = env.afore_home / CONFIG_FILE
            tables.append((project_settings(place) if place else read_settings(own)).table("hooks"))
        except AforeError as error:
            faults.append(error.message)
    return tables


def _switched_off(table: Settings, key: str) -> set[Moment]:
    with suppress(ValueError):
        moments = set(Moment) if key == "enabled" else {Moment(key)}
        return set() if table.flag(key, default=True) else moments
    known = ", ".join(["enabled", *Moment, *_NUMBERS])
    raise AforeError(f"{table.path}: hooks.{key} is not a setting. Known: {known}.")
