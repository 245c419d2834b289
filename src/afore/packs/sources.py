"""What packs are made from: the records of this place, and its route table."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from afore.base.checkouts import project_path
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.settings import Settings, read_settings
from afore.base.strings import storable
from afore.packs.routes import DEFAULT_TASK, Routes, read_routes
from afore.packs.selection import Place, Verdict
from afore.records.catalog import Catalog, open_catalog
from afore.records.model import Store
from afore.records.stores import CONFIG_FILE, RecordMeta, project_settings

if TYPE_CHECKING:
    from afore.records.matching import Match
    from afore.records.similarity import Subjects


class PackSources:
    """The records and settings for one request. Wrong settings cost a warning and are ignored."""

    def __init__(self, env: Environment, catalog: Catalog) -> None:
        self.env = env
        self.catalog = catalog
        self.warnings = list(catalog.warnings)
        self.wrong_settings: AforeError | None = None
        self.routes = Routes()
        self._root = root = catalog.checkout.root if catalog.checkout else None
        self._settings = Settings(env.afore_home / CONFIG_FILE)
        try:
            self._settings = project_settings(root) if root else read_settings(self._settings.path)
            self.routes = read_routes(self._settings)
        except AforeError as error:
            self._note(error, "The default routes are used.")

    @cached_property
    def metas(self) -> list[RecordMeta]:
        return self.catalog.metas()

    @cached_property
    def working_folder(self) -> Place:
        return self.place(os.curdir) or Place("", is_folder=True)

    def place(self, written: str) -> Place | None:
        """A path as typed. None if it lies outside the project."""
        written = storable(written).replace("\\", "/")
        if self._root is None:
            path = Path(os.path.realpath(self.env.path(written)))
            root = Path(os.path.realpath(self.env.cwd))
        else:
            path, root = self._root / project_path(self.env, written), self._root
            if not path.is_relative_to(root):
                path = Path(os.path.realpath(path))  # It may be a link to the root itself.
        if not path.is_relative_to(root):
            return None
        is_folder = written.endswith("/") or os.path.isdir(path)
        return Place("/".join(path.relative_to(root).parts), is_folder)

    def settled(self, verdicts: list[Verdict]) -> list[Verdict]:
        """Drop the overruled: on one subject, the store that has precedence wins."""
        if len({v.meta.shelf.owner for v in verdicts if v.applies and v.meta.subject}) < 2:
            return verdicts
        from afore.packs.rivals import with_overruled  # noqa: PLC0415 - it loads hashlib

        return with_overruled(verdicts, self.subjects())

    def standing(self, matches: "Sequence[Match]") -> "Sequence[Match]":
        """Those of `matches` that no record in force overrules."""
        if not any(match.meta.subject for match in matches):
            return matches
        verdicts = [Verdict(meta, "", applies=not meta.withheld) for meta in self.metas]
        standing = {verdict.meta.ref for verdict in self.settled(verdicts) if verdict.applies}
        return [match for match in matches if match.meta.ref in standing]

    def is_routed(self, meta: RecordMeta) -> bool:
        """False for a record that is only meant for other tasks than the default one."""
        return not meta.tasks or any(map(self.routes.task(DEFAULT_TASK).answers_to, meta.tasks))

    @property
    def has_exports(self) -> bool:
        """Whether the project's records are also written as agents' own rule files."""
        return bool(self._settings.find("export"))

    def subjects(self) -> "Subjects":
        from afore.records.similarity import Subjects, read_subjects  # noqa: PLC0415 - as above

        try:
            return read_subjects(self._settings)
        except AforeError as error:
            self._note(error, "Aliases of subjects are not used.")
            return Subjects()

    def _note(self, error: AforeError, consequence: str) -> None:
        self.wrong_settings = error
        if not any(warning.startswith(error.message) for warning in self.warnings):
            self.warnings.append(f"{error.message} {consequence}")


@contextmanager
def open_sources(
    env: Environment, stores: Sequence[Store] = tuple(Store), *, for_bans: bool = False
) -> Iterator[PackSources]:
    """Unlike a search, a pack never reaches into other projects, even from outside any."""
    with open_catalog(env, stores=stores, for_bans=for_bans) as catalog:
        yield PackSources(env, catalog)
