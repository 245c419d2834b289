"""Which folder a Cursor chat ran in. Neither store simply says."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import unquote, urlsplit

from afore.agents.contract import entries
from afore.agents.decoding import ANYTHING, MISSHAPEN, decode
from afore.agents.paths import absolute

_NOT_IN_SLUG = re.compile(r"[^a-z0-9]+")
_DEEPEST = 24


def folder_in(uri: object) -> str | None:
    """The path of a URI, as text or as the editor's object. It may be on a remote machine."""
    if isinstance(uri, dict):
        uri = uri.get("fsPath") or uri.get("external") or uri.get("path")
    if not isinstance(uri, str) or not uri:
        return None
    return unquote(urlsplit(uri).path) if uri.startswith("vscode-remote:") else absolute(uri, None)


def workspace_folder(storage: Path) -> str | None:
    """The folder that a workspace has open or, if it has several, the one that holds its file."""
    try:
        described = decode((storage / "workspace.json").read_bytes(), ANYTHING)
        file = folder_in(described.get("workspace"))
        return folder_in(described.get("folder")) or (file and os.path.dirname(file)) or None
    except (OSError, *MISSHAPEN):
        return None


def folder_of_slug(slug: str, paths: Iterable[str]) -> str | None:
    """The folder that a slug stands for: one above a path in the chat, or else one on disk."""
    wanted = _slug(slug)
    for path in paths:
        pure = PurePosixPath(path) if path.startswith("/") else PureWindowsPath(path)
        for folder in (pure, *pure.parents) if pure.is_absolute() else ():
            if _slug(str(folder)) == wanted:
                return str(folder)
    if os.name == "nt":
        return _on_disk(f"{wanted[:1]}:\\", wanted[2:], _DEEPEST)
    return _on_disk("/", wanted, _DEEPEST)


def _on_disk(folder: str, rest: str, depth: int) -> str | None:
    for entry in sorted(entries(folder) if depth else (), key=lambda entry: entry.name):
        name = _slug(entry.name)
        if not (name and f"{rest}-".startswith(f"{name}-") and os.path.isdir(entry.path)):
            continue
        if name == rest:
            return entry.path
        if found := _on_disk(entry.path, rest[len(name) + 1 :], depth - 1):
            return found
    return None


def _slug(path: str) -> str:
    return _NOT_IN_SLUG.sub("-", path.lower()).strip("-")
