"""What every write to a record store shares: where it goes, who may make it, and the lock."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from afore.agents.registry import calling_agent
from afore.base.checkouts import Checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError, NotFoundError, UsageError
from afore.base.plans import Plan, writing
from afore.base.projects import Project
from afore.base.refs import RecordRef, parse_ref
from afore.base.values import frozen
from afore.records.catalog import open_catalog
from afore.records.model import Store
from afore.records.stores import (
    Shelf,
    enclosing_collections,
    global_shelf,
    personal_shelves,
    project_shelf,
)


@frozen
class Author:
    """Who makes a write. An agent's is a candidate unless the user approved it."""

    agent: str | None
    user_approved: bool

    @property
    def is_trusted(self) -> bool:
        return self.agent is None or self.user_approved

    @property
    def origin(self) -> str:
        if self.agent is None:
            return "user"
        return f"{self.agent}, user-approved" if self.user_approved else self.agent

    def require_trust(self, action: str) -> None:
        if not self.is_trusted:
            raise AforeError(
                f"{action} is a person's call, and {self.agent} is calling. Nothing was written.",
                hint="Ask the user. If they agree, repeat the command with --user-approved.",
            )

    def check_evidence(self, evidence: Iterable[str]) -> None:
        """Refuse an agent's claim that the user said so. Only afore may find that out."""
        if not self.is_trusted and any(cited.strip().lower() == "user" for cited in evidence):
            raise UsageError(
                "An agent's `evidence` cannot name the user. Nothing was written.",
                hint="Leave it out. A new record cites the user when afore finds their words from"
                " `quote`.",
            )


def author_of(env: Environment, *, user_approved: bool) -> Author:
    return Author(calling_agent(env), user_approved)


@contextmanager
def planning(
    env: Environment, warnings: list[str], *, dry_run: bool
) -> Iterator[Callable[[Plan], None]]:
    """Read and plan inside this block, then call what it yields. A dry run touches nothing."""
    if dry_run:
        yield lambda _plan: None
        return
    with writing(env) as writer:
        warnings += writer.recovered
        yield writer.apply


def shelf_for(
    env: Environment, checkout: Checkout | None, project: Project | None, store: Store | None
) -> Shelf:
    """Where a new record goes: by default the nearest collection, or outside a project, global."""
    if store is Store.GLOBAL or (store is None and checkout is None):
        return global_shelf(env)
    if checkout is None or project is None:
        raise AforeError(
            f"{env.cwd} is in no project, so it has no {store} store.",
            hint="Run this in a git repository or after `afore init`, or use the global store.",
        )
    if store is Store.PERSONAL:
        return personal_shelves(env, checkout, project)[0]
    return project_shelf(checkout, project, next(iter(enclosing_collections(env, checkout)), ""))


def home_of(env: Environment, written: str) -> tuple[Environment, str]:
    """An environment in a record's checkout, and a ref that no namesake there answers to.

    Reads see every project from outside one, but a write sees only the checkout that it is in.
    """
    ref = parse_ref(written)
    with open_catalog(env) as catalog:
        entry = catalog.find(ref) if isinstance(ref, RecordRef) else None
        if entry is None:
            raise NotFoundError(f"No record is called {ref}. Nothing was written.")
        shelf, name = entry.shelf, catalog.full_name(entry)
    if shelf.project and shelf.root is None:
        raise AforeError(
            f"{ref} is of the project {shelf.project}, of which no checkout was found.",
            hint="Run afore in a clone of that project.",
        )
    return env.at(shelf.root or env.cwd), str(RecordRef(name, store=shelf.owner))
