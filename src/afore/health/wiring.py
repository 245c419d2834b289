"""Whether each agent is wired, by really running its hooks and its MCP server as it would."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Timer
from typing import IO, Any, cast

from afore import __version__
from afore.agents.contract import Agent
from afore.agents.settings.commands import Shell, serves_for
from afore.agents.settings.drafts import Draft, UneditableError
from afore.agents.settings.json_files import Hooks, Member, value_at
from afore.agents.settings.text_files import Plugin
from afore.agents.settings.toml_files import Table
from afore.agents.wiring import Placement, Site, Wiring
from afore.base.checkouts import find_checkout
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.processes import end_tree, find_program
from afore.base.strings import clip
from afore.base.worker_link import SWITCH
from afore.health.findings import Finding, Level
from afore.install.files import read
from afore.install.setup import setup
from afore.install.sites import is_in_use, site_at, wirings_at
from afore.text.secrets import mask

_PATIENCE_SECONDS = 20.0
_LONGEST_LINE = 1_000_000
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "afore doctor", "version": __version__},
}

_AREA = "wiring"
_SHORT_PATH = "/usr/bin:/bin"  # What an agent started from a desktop may have.

Probe = Callable[..., str]


def examine_wiring(env: Environment) -> Iterator[Finding]:
    checkout = find_checkout(env)
    sites = [site_at(env, None), *([site_at(env, checkout.root)] if checkout else [])]
    examiners = [_Examiner(site) for site in sites]
    for agent, own in examiners[0].wirings.items():
        findings = [finding for examiner in examiners for finding in examiner.examine(agent)]
        if not findings and is_in_use(env, own):
            remedy = f"Run `afore setup {agent.name}`."
            findings = [Finding(_AREA, Level.NOTE, f"{agent.title} is not wired.", remedy)]
        yield from findings


class _Examiner:
    """Examines one site, and runs each distinct command there once."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.wirings = wirings_at(site)
        self._answers: dict[str, tuple[bool, str]] = {}

    def examine(self, agent: Agent) -> Iterator[Finding]:
        wiring, root = self.wirings[agent], self.site.root
        who = f"{agent.title}, for {'this project' if root else 'you'}"
        try:
            hooks = self._text(wiring.hooks)
            server = self._text(wiring.server) if wiring.server else ""
            if not hooks and (not server or self._is_shared(wiring)):
                return
            if root and not shutil.which("afore", path=self.site.env.variables.get("PATH", "")):
                yield Finding(_AREA, Level.NOTE, f"{who}: wired, but afore is not on PATH.")
                return
            results = [*self._hooks(wiring, hooks)]
            results += [self._server(wiring.server, server)] if wiring.server else []
            obstacles = list(wiring.obstacles()) if hooks else []
        except UneditableError as error:
            yield Finding(_AREA, Level.PROBLEM, f"{who}: {error.message}.")
            return
        if all(level is Level.OK for level, _ in results):
            yield Finding(_AREA, Level.OK, f"{who}: {'; '.join(text for _, text in results)}.")
        for level, text in results:
            if level is not Level.OK:
                yield Finding(_AREA, level, f"{who}: {text}.", self._remedy(agent))
        yield from (Finding(_AREA, Level.NOTE, f"{who}: {o}", remedy) for o, remedy in obstacles)

    def _remedy(self, agent: Agent) -> str | None:
        """Setup, if that would change anything."""
        is_project = bool(self.site.root)
        if not setup(self.site.env, [agent.name], project=is_project).files:
            return None
        return f"Run `afore setup {agent.name}{' --project' if is_project else ''}`."

    def _is_shared(self, wiring: Wiring) -> bool:
        """Whether the server's entry may be there for another agent's sake."""
        places = [each.server.choices for each in self.wirings.values() if each.server]
        return wiring.server is not None and places.count(wiring.server.choices) > 1

    def _text(self, placement: Placement) -> str:
        """The text of the file that has this part; nothing if none has."""
        for path in placement.choices:
            text = ""
            try:
                text = Draft.of(read(path, self.site.root)).text
                if placement.part.is_in(text):
                    return text
            except UneditableError as error:
                if "afore" in text:
                    raise UneditableError(f"{path} {error.message}") from error
        return ""

    def _hooks(self, wiring: Wiring, text: str) -> Iterator[tuple[Level, str]]:
        if not text:
            yield Level.NOTE, "no hooks are configured"
            return
        part, fresh = wiring.hooks.part, Draft("")
        part.add(fresh)
        commands, expected = (self._commands(wiring, each) for each in (text, fresh.text))
        results = [
            self._run(f"the hook `{shown}`", _probe_hook, command, {})
            if not self.site.root or any(serves_for(shown, each) for each in expected)
            else (Level.NOTE, "a hook differs from the one that setup writes, and was not run")
            for shown, command in commands.items()
        ]
        if self.site.launcher.on_windows and (old := [c for c in commands if "||" in c]):
            unfit = f"the hook `{old[0]}` has `||`, which Windows PowerShell does not know"
            results.insert(0 if self.site.root else len(results), (Level.NOTE, unfit))
        faults = [result for result in results if result[0] is not Level.OK]
        yield faults[0] if faults else (Level.OK, "the hooks answer")
        if isinstance(part, Hooks):
            events = {keys[1] for keys in part.commands_in(text)}
            if missing := [event for event in part.entries if event not in events]:
                yield Level.NOTE, f"no hook is configured for {', '.join(missing)}"
            if unmatched := part.unmatched_in(text):
                tools = ", ".join(dict.fromkeys(t for each in unmatched.values() for t in each))
                yield Level.NOTE, f"the matcher of {', '.join(unmatched)} leaves out {tools}"

    def _commands(self, wiring: Wiring, text: str) -> dict[str, Sequence[str] | str]:
        part = wiring.hooks.part
        if isinstance(part, Hooks):
            lines = part.commands_in(text, on_windows=self.site.launcher.on_windows).values()
            return {line: _through_shell(self.site, wiring, line) for line in lines}
        words = (*(part.words_in(text) if isinstance(part, Plugin) else ()), "hook")
        words += (next(agent.name for agent, each in self.wirings.items() if each is wiring),)
        return {shlex.join(words): words}

    def _server(self, server: Placement, text: str) -> tuple[Level, str]:
        part = server.part
        if not (text and isinstance(part, Member | Table)):
            return Level.NOTE, "no MCP server is configured"
        words, variables = _launch(part.entry_in(text))
        if self.site.root and (words, variables) != _launch(part.value):
            return Level.NOTE, "the server differs from the one that setup writes, and was not run"
        if not words:
            return Level.PROBLEM, "the server's entry has no command"
        level, seen = self._run(f"the server `{shlex.join(words)}`", probe_server, words, variables)
        return level, f"the server {seen}" if level is Level.OK else seen

    def _run(
        self, name: str, probe: Probe, command: Sequence[str] | str, more: dict[str, str]
    ) -> tuple[Level, str]:
        env, key = self.site.env, repr((command, more))
        # A repository's commands name no install, so they depend on the user's own PATH.
        path = {} if self.site.root or os.name == "nt" else {"PATH": _SHORT_PATH}
        if key not in self._answers:
            try:
                self._answers[key] = (
                    True,
                    probe(command, {**env.variables, **path, **more}, env.home),
                )
            except ProbeError as error:
                self._answers[key] = False, error.message
        works, seen = self._answers[key]
        return (Level.OK, seen) if works else (Level.PROBLEM, f"{name} {seen}")


def _launch(entry: Any) -> tuple[tuple[str, ...], dict[str, str]]:  # noqa: ANN401
    """A server entry's command and variables, in any agent's spelling."""
    if not isinstance(entry, dict) or not entry.get("command"):
        return (), {}
    given = (entry["command"], entry.get("args") or [])
    words = [word for each in given for word in (each if isinstance(each, list) else [each])]
    variables = entry.get("env") or entry.get("environment")
    named = variables.items() if isinstance(variables, dict) else ()
    return tuple(map(str, words)), {name: str(value) for name, value in named}


# Really running a hook's command and an MCP server, as an agent would.


class ProbeError(AforeError):
    """A program did not answer as it should. The message follows its name."""


def _through_shell(site: Site, wiring: Wiring, command: str) -> Sequence[str] | str:
    """`command` in the shell that this agent would pick on this machine."""
    env = site.env
    if not site.launcher.on_windows:
        powershell = site.login_powershell if wiring.uses_login_shell else None
    elif wiring.windows_shell is Shell.POSIX and (bash := _git_bash(env)):
        return (bash, "-c", command)
    elif wiring.windows_shell is Shell.CMD or not (
        powershell := find_program(env.variables, "pwsh")
        or find_program(env.variables, "powershell")
    ):
        return f'cmd /d /s /c "{command}"'  # As one text: cmd does not read a list's quoting.
    if powershell:
        return (powershell, "-NoProfile", "-NonInteractive", "-Command", command)
    return ("/bin/sh", "-c", command)


def _git_bash(env: Environment) -> str | None:
    """Not the `bash` on PATH, which may be the way into WSL."""
    git = find_program(env.variables, "git")
    beside = [folder / "bin" / "bash.exe" for folder in Path(git).parents[1:3]] if git else []
    choices = (env.variables.get("CLAUDE_CODE_GIT_BASH_PATH", ""), *map(str, beside))
    return next(filter(os.path.isfile, choices), None)


def _probe_hook(command: Sequence[str] | str, variables: Mapping[str, str], folder: Path) -> str:
    with _running(command, {**variables, "AFORE_HOOK_PROBE": "1"}, folder) as (stdin, stdout):
        stdin.close()
        if (answer := stdout.read(_LONGEST_LINE).strip()) != b"afore-ok":
            raise ProbeError(f"answered {_shown(answer)!r}" if answer else "gave no answer")
    return "answers"


def probe_server(
    command: Sequence[str] | str,
    variables: Mapping[str, str],
    folder: Path,
    seconds: float = _PATIENCE_SECONDS,
) -> str:
    with _running(command, {**variables, SWITCH: "off"}, folder, seconds) as (stdin, stdout):
        _send(stdin, id=1, method="initialize", params=_HELLO)
        _result(stdout, 1)
        _send(stdin, method="notifications/initialized")
        _send(stdin, id=2, method="tools/list")
        tools = value_at(_result(stdout, 2), "tools")
        if not (tools and isinstance(tools, list)):
            raise ProbeError("lists no tools")
    return f"lists {len(tools)} tools"


def _send(stdin: IO[bytes], **message: object) -> None:
    with suppress(OSError):  # It has ended, which reading its answer will show.
        stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        stdin.flush()


def _result(stdout: IO[bytes], request: int) -> Any:  # noqa: ANN401
    while line := stdout.readline(_LONGEST_LINE):
        try:
            message = json.loads(line)
        except ValueError:
            raise ProbeError(f"printed {_shown(line)!r}, which is not JSON") from None
        if value_at(message, "id") == request:
            if "result" not in message:
                raise ProbeError(f"answered {_shown(line)}")
            return message["result"]
    raise ProbeError("ended without an answer")


@contextmanager
def _running(
    command: Sequence[str] | str,
    variables: Mapping[str, str],
    folder: Path,
    seconds: float = _PATIENCE_SECONDS,
) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """A process's stdin and stdout. It ends with the block or the deadline, with its children."""
    with tempfile.TemporaryFile() as errors:
        process, late = _start(command, variables, folder, errors), Event()

        def give_up() -> None:
            late.set()
            end_tree(process)

        deadline = Timer(seconds, give_up)
        deadline.start()
        try:
            yield cast("IO[bytes]", process.stdin), cast("IO[bytes]", process.stdout)
        except ProbeError as error:
            errors.seek(0)
            last = errors.read(_LONGEST_LINE).strip().rpartition(b"\n")[2]
            seen = f"gave no answer in {seconds:g} s" if late.is_set() else error.message
            raise ProbeError(f"{seen} ({_shown(last)})" if last else seen) from None
        finally:
            deadline.cancel()
            end_tree(process)
            with suppress(OSError), process:  # Closes the pipes, and waits.
                pass


def _start(
    command: Sequence[str] | str, variables: Mapping[str, str], folder: Path, errors: IO[bytes]
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            command,
            cwd=folder,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise ProbeError(f"cannot be started ({getattr(error, 'strerror', error)})") from error


def _shown(output: bytes) -> str:
    return clip(mask(output[:2000].decode("utf-8", "replace")), 200)
