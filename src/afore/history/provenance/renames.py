"""The renames that git knows of. Finding them is slow, so what was found is kept by commit."""

import re
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from afore.base.checkouts import Checkout
from afore.base.environment import Environment
from afore.base.git import Depends, ask_git, recall_git
from afore.base.remembering import Watch, saved

_RENAMES = ("-M", "-l1000", "--diff-filter=R", "--name-status", "-z")
_STAGED = ("diff", "--cached", *_RENAMES)
_PAIR = r"R\d+\0([^\0]+)\0([^\0]+)\0"
_PATIENCE_SECONDS, _STAGED_PATIENCE_SECONDS = 1.0, 5.0
_WINDOW_SECONDS = 1 << 20
"""Twelve days. Questions about nearly the same time share one answer."""
_USUAL_BATCH = 128


def renames_since(env: Environment, checkout: Checkout, since: int) -> list[tuple[str, str]] | None:
    """Old and new names, earliest first and staged ones last. None if git gave no answer."""
    seconds = since // 1000
    start = seconds - seconds % _WINDOW_SECONDS
    key = str(checkout.root), start
    committed = saved(env.afore_home, "renames", key, partial(_committed, env, checkout, start))
    if committed is None:
        return None
    staged = recall_git(env, checkout, Depends.ON_INDEX, *_STAGED, timeout=_STAGED_PATIENCE_SECONDS)
    return [(old, new) for at, old, new in committed if at >= seconds] + _pairs(staged)


def staged_name(env: Environment, root: Path, name: str) -> str | None:
    """The name that the file has in the last commit, if a rename of it is staged."""
    return next((old for old, new in _pairs(ask_git(env, root, *_STAGED)) if new == name), None)


def _committed(
    env: Environment, checkout: Checkout, start: int, watch: Watch
) -> list[tuple[int, str, str]] | None:
    """Each with its commit's time. When patience runs out, the next call goes on from there."""
    checkout.watch_head(watch)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    window = (f"--since=@{start} +0000",) if start > 0 else ()
    listing = ("rev-list", "--reverse", "--no-merges", "--timestamp", *window, "HEAD", "--")
    if (listed := ask_git(env, checkout.root, *listing, timeout=_PATIENCE_SECONDS)) is None:
        return None
    times = {sha: int(at) for at, sha in map(str.split, listed.splitlines())}
    found = []
    for shas in _batches(list(times)):
        ask = partial(_in_commits, env, checkout, shas, deadline)
        renames = saved(env.afore_home, "batch", (str(checkout.root), shas), ask)
        if renames is None:
            return None
        found += [(times[sha], old, new) for sha, old, new in renames]
    return found


def _batches(shas: Sequence[str]) -> Iterator[Sequence[str]]:
    """The ids decide where a batch ends, so a new commit leaves the earlier batches as they are."""
    start = 0
    for end, sha in enumerate(shas, 1):
        if int(sha[-4:], 16) % _USUAL_BATCH == 0 or end == len(shas):
            yield shas[start:end]
            start = end


def _in_commits(
    env: Environment, checkout: Checkout, shas: Sequence[str], deadline: float, watch: Watch
) -> list[tuple[str, str, str]] | None:
    checkout.watch_commits(watch)
    if time.monotonic() > deadline:
        return None
    question, stdin = ("diff-tree", "--stdin", "-r", *_RENAMES), "\n".join([*shas, ""]).encode()
    listing = ask_git(env, checkout.root, *question, stdin=stdin, timeout=_PATIENCE_SECONDS)
    if listing is None:
        return None
    found, commit = [], ""
    for sha, old, new in re.findall(rf"(?:([0-9a-f]+)\0)?{_PAIR}", listing):
        found.append((commit := sha or commit, old, new))
    return found


def _pairs(listing: str | None) -> list[tuple[str, str]]:
    return re.findall(_PAIR, listing or "")
