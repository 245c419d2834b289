"""Connect the agents to afore: hooks, the MCP server, a block of instructions and a skill."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from enum import StrEnum
from pathlib import Path

from afore.agents.contract import Agent
from afore.agents.registry import agent_named
from afore.agents.settings.drafts import UneditableError
from afore.agents.wiring import Site, Wiring
from afore.base.checkouts import STORE_FOLDER, find_checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError, UsageError
from afore.base.locks import exclusive
from afore.base.values import field, frozen
from afore.curation.suggestions.suggest import suggest
from afore.history.capture.reading import Progress
from afore.history.opening import open_history
from afore.history.twins import sessions_elsewhere
from afore.install.files import (
    Editor,
    PlannedFile,
    Receipts,
    Target,
    snippet,
    targets_to_unwire,
    targets_to_wire,
)
from afore.install.first_step import FirstStep, first_step
from afore.install.ignored import ignored_files
from afore.install.sites import is_in_use, site_at, wirings_at
from afore.semantic.switch import can_be_turned_on
from afore.sharing.recommended import open_recommendations
from afore.syncing import SyncReport, sync

_WAIT_SECONDS = 60.0


class Action(StrEnum):
    """What happens to a file."""

    CREATE = "create"
    CHANGE = "change"
    DELETE = "delete"


@frozen
class ChangedFile:
    """A file that was written, or would be."""

    path: Path
    action: Action
    agents: tuple[str, ...]
    diff: str
    """Afore's own entries, and none of their neighbours."""


@frozen
class RefusedFile:
    """A file that was left as it is."""

    path: Path
    reason: str
    agents: tuple[str, ...]
    snippet: str
    """What to add by hand; after `undo`, what to look for and remove."""


@frozen
class SetUpAgent:
    """One agent that setup was asked about, or found."""

    agent: str
    title: str
    allowed: str | None
    """What it may do without asking, once it is wired."""


@frozen(kw_only=True)
class SetupReport:
    """What setup did, or would do."""

    project: Path | None
    undo: bool
    dry_run: bool
    agents: tuple[SetUpAgent, ...]
    files: tuple[ChangedFile, ...]
    refused: tuple[RefusedFile, ...]
    history: SyncReport | None
    history_error: str | None
    suggestions: int | None
    """How many the history already holds. Counted as `first_step` is, also outside a project."""
    next_steps: tuple[str, ...]
    warnings: tuple[str, ...]
    home: Path = field(repr=False)
    semantic_available: bool = False
    """True if the extra for semantic search is installed, and that is still off."""
    first_step: FirstStep | None = None
    """Given when setup has changed a file, or the repository has no store yet."""

    @property
    def failed(self) -> bool:
        return bool(self.refused or self.history_error)


def setup(
    env: Environment,
    agents: Sequence[str] = (),
    *,
    project: bool = False,
    undo: bool = False,
    apply: bool = False,
    progress: Progress | None = None,
) -> SetupReport:
    """Wire `agents`, by default those that are installed, and read their history.

    Nothing is written without `apply`. A file that cannot be edited safely costs only that file.
    """
    site = site_at(env, _root(env) if project else None)
    wirings = wirings_at(site)
    chosen = _named(agents, wirings) or [*(wirings if undo else _detected(site, wirings))]
    with exclusive(env.afore_home, "setup", wait=_WAIT_SECONDS) if apply else nullcontext():
        targets = (targets_to_unwire if undo else targets_to_wire)(wirings, chosen, site.root)
        edits, refused = _edit(Editor(site, Receipts(env), undo), targets, apply=apply)
    changed = [_changed(target, edit) for target, edit in edits if edit.before != edit.after]
    notes = [f"{target.path} {note}." for target, edit in edits for note in edit.notes]
    if project and not undo and (checkout := find_checkout(env)):
        ignored = ignored_files(env, checkout, [target.path for target in targets])
        notes += [f"{each.message} {each.remedy}" for each in ignored]
    notes += [] if undo else [f"{r.message} {r.remedy}" for r in open_recommendations(env)]
    history, error = _backfill(env, progress) if apply and not undo else (None, None)
    suggestions = suggest(env, limit=0).total if history and changed else None
    checkout, step = find_checkout(env), None
    if history and checkout and (changed or not (checkout.root / STORE_FOLDER).is_dir()):
        suggestions = suggest(env, limit=0).total if suggestions is None else suggestions
        step = first_step(env, checkout, suggestions)
        with open_history(env, as_is=True) as stored:
            notes += sessions_elsewhere(stored, stored.projects.of(checkout))
    return SetupReport(
        project=site.root,
        undo=undo,
        dry_run=not apply,
        agents=tuple(
            SetUpAgent(a.name, a.title, None if undo else wirings[a].allowed) for a in chosen
        ),
        files=tuple(changed),
        refused=tuple(refused),
        history=history,
        history_error=error,
        suggestions=suggestions,
        next_steps=() if undo else tuple(_next_steps(site, [wirings[a] for a in chosen], changed)),
        warnings=(*notes, *(history.warnings if history else ())),
        home=env.home,
        semantic_available=not undo and can_be_turned_on(env.afore_home),
        first_step=step,
    )


def _root(env: Environment) -> Path:
    if checkout := find_checkout(env):
        return checkout.root
    raise AforeError(
        f"{env.cwd} is not in a project.", hint="Run this in a repository, or without --project."
    )


def _named(names: Sequence[str], wirings: Mapping[Agent, Wiring]) -> list[Agent]:
    hint = f"These can be set up: {', '.join(agent.name for agent in wirings)}."
    agents = []
    for name in names:
        try:
            agents.append(agent_named(name))
        except UsageError:
            raise UsageError(f"No agent is called {name!r}.", hint=hint) from None
    if other := next((agent for agent in agents if agent not in wirings), None):
        raise UsageError(
            f"afore reads {other.title}'s history, but has no hooks or server for it.",
            hint=hint,
        )
    return list(dict.fromkeys(agents))


def _detected(site: Site, wirings: Mapping[Agent, Wiring]) -> Iterator[Agent]:
    own = wirings_at(site_at(site.env, None)) if site.root else wirings
    return (a for a in wirings if is_in_use(site.env, wirings[a]) or is_in_use(site.env, own[a]))


def _edit(
    editor: Editor, targets: list[Target], *, apply: bool
) -> tuple[list[tuple[Target, PlannedFile]], list[RefusedFile]]:
    edits, refused = [], []
    for target in targets:
        try:
            edits.append((target, editor.apply(target) if apply else editor.plan(target)))
        except UneditableError as error:
            agents = tuple(target.agents)
            refused.append(RefusedFile(target.path, error.message, agents, snippet(target)))
    return edits, refused


def _changed(target: Target, edit: PlannedFile) -> ChangedFile:
    kept = Action.DELETE if edit.after is None else Action.CHANGE
    action = Action.CREATE if edit.before is None else kept
    return ChangedFile(target.path, action, tuple(target.agents), "\n".join(edit.diff))


def _backfill(env: Environment, progress: Progress | None) -> tuple[SyncReport | None, str | None]:
    try:
        return sync(env, progress=progress, fetch=False), None
    except AforeError as error:
        return None, " ".join(filter(None, [error.message, error.hint]))


def _steps_for(wiring: Wiring) -> Iterator[str]:
    yield from wiring.next_steps
    with suppress(UneditableError):  # Such a file is among the refused.
        for seen, remedy in wiring.obstacles():
            if remedy not in " ".join(wiring.next_steps):
                yield f"{seen} {remedy}"


def _next_steps(site: Site, wirings: list[Wiring], changed: list[ChangedFile]) -> Iterator[str]:
    if not wirings:
        return
    yield from (step for wiring in wirings for step in _steps_for(wiring))
    if site.root:
        if changed:
            yield "Commit these files. Their hooks do nothing where afore is not on PATH."
        created = {file.path.name for file in changed if file.action is Action.CREATE}
        if "AGENTS.md" in created and (site.root / "CLAUDE.md").is_file():
            yield "AGENTS.md is new. An agent that fell back on CLAUDE.md now reads it instead."
    elif site.env.variables.get("AFORE_HOME"):
        yield "Hooks take AFORE_HOME from the agent: set it wherever you start one."
    if changed:
        yield "Restart running agents, then check the wiring with `afore doctor`."
