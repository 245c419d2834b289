"""The route table: which kinds of record each task loads, and which profiles there are."""

from collections.abc import Iterable, Sequence

from afore.base.errors import AforeError, UsageError
from afore.base.settings import Settings, plain_key
from afore.base.values import frozen, replace
from afore.records.model import Importance, Kind, Record
from afore.records.vocabulary import KINDS, plain

DEFAULT_TASK = "implementation"
DEFAULT_BUDGET = 2000
_START_BUDGET = 1000
_EVERY_TASK = (Kind.BRIEF, Kind.CONSTRAINT)


@frozen
class Route:
    """A task, or a profile, which adds to a task's pack only when it is named."""

    name: str
    aliases: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = ()
    budget: int = DEFAULT_BUDGET
    needs_paths: bool = False
    """True if the task works on files, so that a pack for no path may lack some of its rules."""
    is_profile: bool = False

    def answers_to(self, name: str) -> bool:
        return plain_key(name) in map(plain_key, (self.name, *self.aliases))

    def loads(self, kind: Kind, importance: Importance, tasks: Sequence[str]) -> bool:
        """Whether it takes a record with these fields, wherever the record applies."""
        if tasks:
            return any(map(self.answers_to, tasks))
        is_standing = kind in _EVERY_TASK or importance is Importance.CRITICAL
        return kind in self.kinds or (is_standing and not self.is_profile)


_REASONS = (Kind.DECISION, Kind.REJECTED, Kind.LESSON, Kind.NOTE)
_TASKS = (
    Route("general"),
    Route("planning", ("architecture", "refactoring"), _REASONS, needs_paths=True),
    Route(DEFAULT_TASK, ("execution", "debugging"), (*_REASONS, Kind.PREFERENCE), needs_paths=True),
    Route("review", (), (Kind.DECISION, Kind.REJECTED, Kind.PREFERENCE), needs_paths=True),
    Route("artifact", ("output", "writing"), (Kind.REJECTED, Kind.PREFERENCE)),
    Route("preferences", (), (Kind.PREFERENCE,)),
    Route("history", ("recap", "status"), (Kind.DECISION, Kind.LESSON)),
    Route("maintenance", ("compact", "forget"), (Kind.REJECTED,)),
)


@frozen
class Routes:
    """A project's table."""

    tasks: tuple[Route, ...] = _TASKS
    profiles: tuple[Route, ...] = ()
    budget: int = DEFAULT_BUDGET
    start_budget: int = _START_BUDGET
    exclusive: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Named groups of folders. One piece of work belongs in at most one folder of a group."""

    def task(self, name: str, in_records: Iterable[str] = ()) -> Route:
        """The task called `name`. A name that only records give, in `tasks`, is known too."""
        return self._called(name, in_records, is_profile=False)

    def profile(self, name: str, in_records: Iterable[str] = ()) -> Route:
        return self._called(name, in_records, is_profile=True)

    def declares(self, name: str) -> bool:
        return any(route.answers_to(name) for route in (*self.tasks, *self.profiles))

    def reaching(self, record: Record) -> tuple[Route, ...]:
        """The tasks and profiles of the table that load `record`, where its paths apply."""
        fields = record.kind, record.importance, record.tasks
        return tuple(route for route in (*self.tasks, *self.profiles) if route.loads(*fields))

    def _called(self, name: str, in_records: Iterable[str], *, is_profile: bool) -> Route:
        undeclared = sorted({each for each in in_records if not self.declares(each)})
        known = [
            *(self.profiles if is_profile else self.tasks),
            *(Route(each, budget=self.budget, is_profile=is_profile) for each in undeclared),
        ]
        if found := next((route for route in known if route.answers_to(name)), None):
            return found
        noun, other = ("profile", "task") if is_profile else ("task", "profile")
        names = [f"{r.name} ({', '.join(r.aliases)})" if r.aliases else r.name for r in known]
        raise UsageError(
            f'There is no {noun} "{name}". Known {noun}s: {", ".join(names) or "none"}.',
            hint=f"{name} is a {other}: use --{other}." if self.declares(name) else None,
        )


def read_routes(settings: Settings) -> Routes:
    """The default table, changed by `[context]`, `[tasks.NAME]` and `[profiles.NAME]`."""
    context = _with_keys(settings.table("context"), "budget", "start_budget", "exclusive")
    budget = _tokens(context, "budget", DEFAULT_BUDGET)
    tasks = _routes(settings.table("tasks"), _TASKS, Route("", budget=budget))
    profiles = _routes(settings.table("profiles"), (), Route("", budget=budget, is_profile=True))
    _refuse_shared_names(settings, (*tasks, *profiles))
    groups = context.table("exclusive")
    exclusive = tuple(
        (name, tuple(map(_folder, groups.texts(name) or ()))) for name in groups.names()
    )
    start_budget = _tokens(context, "start_budget", _START_BUDGET)
    return Routes(tasks, profiles, budget, start_budget, exclusive)


def _routes(table: Settings, defaults: Sequence[Route], blank: Route) -> tuple[Route, ...]:
    routes = {route.name: replace(route, budget=blank.budget) for route in defaults}
    for written in table.names():
        key = plain_key(written)
        before = routes.get(key) or replace(blank, name=written.strip().lower())
        routes[key] = _changed(before, table.table(written))
    return tuple(routes.values())


def _changed(route: Route, table: Settings) -> Route:
    _with_keys(table, "aliases", "kinds", *(() if route.is_profile else ("budget", "needs_paths")))
    aliases, kinds = table.texts("aliases"), _kinds(table)
    return replace(
        route,
        aliases=route.aliases if aliases is None else tuple(a.strip().lower() for a in aliases),
        kinds=route.kinds if kinds is None else kinds,
        budget=_tokens(table, "budget", route.budget),
        needs_paths=table.flag("needs_paths", default=route.needs_paths),
    )


def _kinds(table: Settings) -> tuple[Kind, ...] | None:
    if (written := table.texts("kinds")) is None:
        return None

    if not all(plain(word) in KINDS for word in written):
        raise table.wrong("kinds", f"a list out of {', '.join(Kind)}")
    return tuple(KINDS[plain(word)] for word in written)


def _tokens(table: Settings, key: str, default: int) -> int:
    number = table.number(key, default)
    if number < 1 or number != int(number):
        raise table.wrong(key, "a whole number of tokens, 1 or more")
    return int(number)


def _with_keys(table: Settings, *keys: str) -> Settings:
    for name in table.names():
        if plain_key(name) not in keys:
            raise AforeError(
                f"{table.path}: {table.prefix}{name} is not a setting. Known: {', '.join(keys)}."
            )
    return table


def _refuse_shared_names(settings: Settings, routes: Sequence[Route]) -> None:
    owners: dict[str, Route] = {}
    for route in routes:
        for name in (route.name, *route.aliases):
            if (owner := owners.setdefault(plain_key(name), route)) is not route:
                first, second = (
                    f"the {'profile' if each.is_profile else 'task'} {each.name}"
                    for each in (owner, route)
                )
                raise AforeError(f"{settings.path}: {name} names both {first} and {second}.")


def _folder(written: str) -> str:
    parts = written.strip().replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", "**"))
