"""Taking the records out of another git repository.

Nothing is checked out. Git fetches into an empty bare repository and afore reads the blobs, so no
hook, filter, link or submodule of the other repository has any effect.
"""

import hashlib
import os
import posixpath
import re
import shutil
import stat
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from afore.base.checkouts import STORE_FOLDER
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.files import make_private_folder, new_file
from afore.base.processes import end_tree, find_program
from afore.base.settings import SIZE_LIMIT as SETTINGS_LIMIT
from afore.base.settings import Settings, parse_toml
from afore.base.strings import clip, decode_saved, storable
from afore.records.shared import PROTOCOLS, Source
from afore.records.stores import CONFIG_FILE, records_folder, require_known_version
from afore.text.escapes import without_controls
from afore.text.secrets import mask

_MOST_FILES, _MOST_BYTES = 20_000, 200_000_000
_LONGEST_COMPLAINT = 400
_WANTED = "refs/afore/wanted"
_COMMIT = r"[0-9a-fA-F]{7,64}"
# A git hook that calls afore has these set, and they would send objects to its repository.
_OF_A_REPOSITORY = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
)
# An empty GIT_ASKPASS also switches off core.askPass and SSH_ASKPASS.
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_SETTINGS = (
    *(f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "credential.interactive=false"),
    *("gc.auto=0", "maintenance.auto=false", "log.showSignature=false"),
)


class Tip(NamedTuple):
    """What a source's ref means now."""

    name: str
    """The whole name of the branch or tag. Empty for a commit."""
    id: str
    is_sha256: bool


class Blob(NamedTuple):
    """One entry of a tree."""

    mode: str
    id: str
    size: int
    path: str


class Fetched(NamedTuple):
    """A commit, and its record files by their paths from the records folder."""

    commit: str
    time: int
    files: list[Blob]
    warnings: list[str]

    @property
    def content(self) -> str:
        listing = "".join(f"{file.id} {file.path}\0" for file in self.files)
        return hashlib.sha256(listing.encode()).hexdigest()


class Remote:
    """One visit to a source, within its time limit. `scratch` is an empty folder to work in."""

    def __init__(self, env: Environment, source: Source, scratch: Path) -> None:
        self._env, self._source, self._scratch = env, source, scratch
        self._url = env.expanded(source.url)
        self._deadline = time.monotonic() + source.seconds

    def tip(self) -> Tip:
        ref = self._source.ref or "HEAD"
        listing = self._git("ls-remote", "--", self._url, "HEAD", ref).decode(errors="replace")
        ids = {name: value for value, name in re.findall(r"(?m)^(\w+)\t(\S+)", listing)}
        is_sha256 = any(len(value) == 64 for value in ids.values())
        # A pin to a whole commit id holds even if somebody gives a branch that name.
        is_pinned = re.fullmatch(_COMMIT, ref) and len(ref) in (40, 64)
        for name in () if is_pinned else (ref, f"refs/tags/{ref}", f"refs/heads/{ref}"):
            if name in ids:
                return Tip(name, ids[name], is_sha256)
        if re.fullmatch(_COMMIT, ref):
            return Tip("", ref.lower(), is_sha256)
        wanted = f"branch or tag {ref}" if self._source.ref else "default branch with a commit"
        raise AforeError(f"It has no {wanted}.")

    def fetch(self, tip: Tip) -> Fetched:
        kind = ["--object-format=sha256"] if tip.is_sha256 else []
        self._git("init", "--quiet", "--bare", "--template=", *kind)
        fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
        one, wanted = f"+{tip.name or tip.id}:{_WANTED}", _WANTED
        try:
            self._git(*fetch, "--depth=1", "--", self._url, one)
        except AforeError:
            # Some servers give no shallow history, and none finds a commit by a part of its id.
            everything = ("+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*")
            self._git(*fetch, "--", self._url, *([one] if tip.name else everything))
            wanted = _WANTED if tip.name else tip.id
        found = self._git("rev-list", "-1", "--timestamp", "--ignore-missing", wanted, "--").split()
        if not found:
            raise AforeError(f"It has no commit {self._source.ref}.")
        commit, warnings = found[1].decode(), list[str]()
        files = list(self._records(commit, warnings))
        if len(files) > _MOST_FILES or sum(file.size for file in files) > _MOST_BYTES:
            raise AforeError(f"It has over {_MOST_FILES:,} records or {_MOST_BYTES:,} bytes.")
        return Fetched(commit, int(found[0]), files, warnings)

    def write(self, fetched: Fetched, folder: Path) -> None:
        """Make `folder`, with a read-only file for each record, dated as its commit is."""
        from afore.records.parsing import SIZE_LIMIT  # noqa: PLC0415 - YAML, for few syncs

        make_private_folder(folder)
        asked = "".join(f"{file.id}\n" for file in fetched.files).encode()
        answer, end = self._git("cat-file", "--batch", stdin=asked), -1
        for file in fetched.files:
            start = answer.index(b"\n", end + 1) + 1
            end, path = start + file.size, folder / file.path
            make_private_folder(path.parent)
            with new_file(path, 0o400) as stream:
                stream.write(answer[start : min(end, start + SIZE_LIMIT + 1)])
            with suppress(OSError, OverflowError):
                os.utime(path, (min(fetched.time, self._env.now.timestamp()),) * 2)

    def _records(self, commit: str, warnings: list[str]) -> Iterator[Blob]:
        folder = posixpath.normpath(records_folder(self._settings(commit)).replace("\\", "/"))
        if folder.startswith("/") or ".." in folder.split("/"):
            raise AforeError("Its records folder leads outside the repository.")
        seen = set()
        for blob in self._tree(commit, folder):
            path = blob.path.removeprefix(f"{folder}/")
            if any(part.startswith(".") for part in path.split("/")) and path != folder:
                continue
            shown = without_controls(storable(blob.path))
            if not blob.mode.startswith("100"):
                warnings.append(f"{shown} is a link or a submodule, and is left out.")
            elif not path.lower().endswith(".md"):
                continue
            elif re.search(r'[\\:*?"<>|]|^/|//', path) or not path.isprintable():
                warnings.append(f"{shown} is left out: not every system can store its name.")
            elif path.casefold() in seen:
                warnings.append(f"{shown} is left out: another name differs only in case.")
            else:
                seen.add(path.casefold())
                yield blob._replace(path=path)
        if not seen:
            warnings.append(f"It has no records in {without_controls(folder)}.")

    def _settings(self, commit: str) -> Settings:
        name = f"{STORE_FOLDER}/{CONFIG_FILE}"
        values = {}
        for blob in self._tree(commit, name):
            if blob.path == name and blob.mode.startswith("100") and blob.size <= SETTINGS_LIMIT:
                try:
                    values = parse_toml(decode_saved(self._git("cat-file", "blob", blob.id)).text)
                except ValueError as error:
                    raise AforeError(f"Its {name} is not valid TOML: {error}.") from error
        return require_known_version(Settings(Path(name), values))

    def _tree(self, commit: str, path: str) -> Iterator[Blob]:
        listing = self._git("--literal-pathspecs", "ls-tree", "-rlz", commit, "--", path)
        for entry in filter(None, listing.decode(errors="surrogateescape").split("\0")):
            facts, _, name = entry.partition("\t")
            mode, _, blob, size = facts.split()
            yield Blob(mode, blob, int(size) if size.isdigit() else 0, name)

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        if not (program := find_program(self._env.variables, "git")):
            raise AforeError("git is not on PATH.")
        options = [word for setting in _SETTINGS for word in ("-c", setting)]
        # Files and not pipes: an SSH master or a credential cache outlives git, and keeps them.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as complaint:
            # In a session of its own, ssh has no terminal on which to ask for a passphrase.
            with subprocess.Popen(
                [program, *options, f"--git-dir={self._scratch}", *arguments],
                cwd=self._scratch,
                env=self._variables(),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=complaint,
                start_new_session=True,
            ) as process:
                try:
                    process.communicate(stdin, max(0, self._deadline - time.monotonic()))
                except subprocess.TimeoutExpired:
                    limit = f"{self._source.seconds:g} s"
                    raise AforeError(f"git did not finish within the limit of {limit}.") from None
                finally:
                    if process.returncode is None:
                        end_tree(process)
            output.seek(0)
            complaint.seek(0)
            if process.returncode:
                said = self._without_credentials(complaint.read().decode(errors="replace"))
                raise AforeError(f"git says: {said or f'exit status {process.returncode}'}")
            return output.read()

    def _variables(self) -> dict[str, str]:
        own = {k: v for k, v in self._env.variables.items() if k not in _OF_A_REPOSITORY}
        # This also holds for a URL that `insteadOf` or a redirect leads to.
        allowed = own.get("GIT_ALLOW_PROTOCOL", ":".join(PROTOCOLS)).split(":")
        protocols = ":".join(each for each in allowed if each in PROTOCOLS)
        return own | _NO_PROMPTS | {"GIT_ALLOW_PROTOCOL": protocols}

    def _without_credentials(self, said: str) -> str:
        said = re.sub(r"(?<=://)[^/\s]*@", "", said)
        for secret in self._source.credentials:
            said = said.replace(secret, "…").replace(unquote(secret), "…")
        return without_controls(clip(mask(said), _LONGEST_COMPLAINT))


def remove(path: Path) -> None:
    """Delete a file or folder as far as that can be done. Windows keeps a read-only file."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    for file in path.rglob("*") if os.name == "nt" else ():
        with suppress(OSError):
            file.chmod(stat.S_IWRITE)
    shutil.rmtree(path, ignore_errors=True)
