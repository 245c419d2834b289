"""Which checkouts have runs. Where none has, a search loads no code for them."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from afore.actions.history import Scope
from afore.base.checkouts import STORE_FOLDER, find_checkout
from afore.base.environment import Environment
from afore.base.projects import Project, Projects

if TYPE_CHECKING:
    from afore.actions.finding.in_runs import RunSearch


def open_runs(env: Environment, scope: Scope, besides: Project | None = None) -> "RunSearch | None":
    if not (roots := roots_with_runs(env, scope, besides)):
        return None
    from afore.actions.finding.in_runs import RunSearch  # noqa: PLC0415

    return RunSearch(env, roots)


def roots_with_runs(
    env: Environment, scope: Scope, besides: Project | None = None
) -> list[tuple[str, Path]]:
    """For each project in `scope` that has runs, its name and the root of a checkout."""
    if scope.folder is not None:
        return []
    projects, here = Projects(env), find_checkout(env)
    roots = []
    for project in [scope.project] if scope.project else projects.known:
        if besides and project.id == besides.id:
            continue
        # Of a project's work trees, the one that the caller is in counts.
        is_here = here is not None and str(here.root) in project.folders
        checkout = here if is_here else projects.checkout_of(project)
        if checkout and os.path.lexists(checkout.root / STORE_FOLDER / "runs"):
            roots.append((project.name, checkout.root))
    return roots
