"""S3 and SFTP as places, through fsspec. Only the extra `exchange` makes this importable."""

import logging
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import paramiko
import s3fs
from botocore.exceptions import BotoCoreError, ClientError
from fsspec.implementations.sftp import SFTPFileSystem
from paramiko.hostkeys import HostKeyEntry, InvalidHostKey

from afore.base.environment import Environment
from afore.base.files import draft_in
from afore.base.strings import decode_saved
from afore.exchange.addresses import Address
from afore.exchange.places import TOP

_CONNECT_SECONDS, _SILENT_SECONDS = 10, 60
_IN_ONE_PIECE = 1 << 30
_KEY_FILES = ("id_ed25519", "id_ecdsa", "id_rsa")

# Without a handler, logging would print paramiko's tracebacks.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError:
        raise
    except (BotoCoreError, ClientError, paramiko.SSHException, EOFError, ValueError) as error:
        raise OSError(str(error) or type(error).__name__) from error


class _Remote:
    """What the two have in common."""

    def __init__(self, files: Any, root: str) -> None:  # noqa: ANN401 - fsspec has no types
        self._files = files
        self._root = root

    def names(self, folder: str) -> list[str]:
        with _as_os_errors(), suppress(FileNotFoundError):
            found = self._files.ls(self._path(folder), detail=False)
            return [posixpath.basename(path.rstrip("/")) for path in found]
        return []

    def _path(self, name: str) -> str:
        return posixpath.join(self._root, TOP, name).rstrip("/")


class Bucket(_Remote):
    """A folder in an S3 bucket. What the URL and the environment leave open, botocore looks up."""

    def __init__(self, env: Environment, address: Address) -> None:
        options, variable = dict(address.options), env.variables.get
        given = {
            "endpoint_url": options.get("endpoint_url")
            or variable("AWS_ENDPOINT_URL_S3")
            or variable("AWS_ENDPOINT_URL"),
            "profile": options.get("profile"),
        }
        if address.password:
            given |= {"key": address.user, "secret": address.password}
        elif "profile" not in options:
            given["key"] = variable("AWS_ACCESS_KEY_ID")
            given["secret"] = variable("AWS_SECRET_ACCESS_KEY")
            given["token"] = variable("AWS_SESSION_TOKEN")
        region = options.get("region") or variable("AWS_REGION")
        with _as_os_errors():
            files = s3fs.S3FileSystem(
                skip_instance_cache=True,
                use_listings_cache=False,
                client_kwargs={"region_name": region} if region else {},
                config_kwargs={
                    "connect_timeout": _CONNECT_SECONDS,
                    "read_timeout": _SILENT_SECONDS,
                    "retries": {"total_max_attempts": 1},
                },
                **{name: value for name, value in given.items() if value},
            )
        files.retries = 2
        super().__init__(files, address.host + address.path)

    def exists(self) -> bool:
        bucket, _, prefix = self._root.partition("/")
        with _as_os_errors(), suppress(FileNotFoundError):
            top = posixpath.join(prefix, TOP, "")
            self._files.call_s3("list_objects_v2", Bucket=bucket, Prefix=top, MaxKeys=1)
            return True
        return False

    def create(self) -> None:
        raise OSError("there is no such bucket")

    def read(self, name: str, limit: int) -> bytes | None:
        with _as_os_errors(), suppress(FileNotFoundError):
            path = self._path(name)
            size = min(limit, self._files.size(path))
            return bytes(self._files.cat_file(path, start=0, end=size)) if size else b""
        return None

    def write(self, name: str, data: bytes) -> None:
        # An upload in parts that is cut off would leave parts that no listing shows.
        with _as_os_errors():
            self._files.pipe_file(self._path(name), data, chunksize=_IN_ONE_PIECE)

    def remove(self, name: str) -> None:
        with _as_os_errors(), suppress(FileNotFoundError):
            self._files.rm_file(self._path(name))

    def close(self) -> None:
        """s3fs closes its connections when it is collected."""


class _Connected(SFTPFileSystem):  # type: ignore[misc]
    """fsspec's own connection would accept any host key."""

    cachable = False

    def _connect(self) -> None:
        self.client = self.ssh_kwargs["client"]
        self.ftp = self.client.open_sftp()
        self.ftp.get_channel().settimeout(_SILENT_SECONDS)


class SshFolder(_Remote):
    """A folder on a host whose key the user's `known_hosts` has."""

    def __init__(self, env: Environment, address: Address) -> None:
        self._client = paramiko.SSHClient()
        try:
            with _as_os_errors():
                _log_in(self._client, env, address)
                files = _Connected(address.host, client=self._client)
                path = address.path or "/~"
                if path.split("/")[1] == "~":
                    path = files.ftp.normalize(".") + path[2:]
        except OSError:
            self.close()
            raise
        super().__init__(files, path)
        self._made: set[str] = set()

    def exists(self) -> bool:
        with _as_os_errors():
            return bool(self._files.isdir(self._root))

    def create(self) -> None:
        with _as_os_errors():
            self._make(self._root)

    def _make(self, folder: str) -> None:
        """Another machine may be making it too, and SFTP has no error of its own for that."""
        try:
            self._files.ftp.mkdir(folder, 0o700)
        except OSError:
            if not self._files.isdir(folder):
                raise

    def read(self, name: str, limit: int) -> bytes | None:
        with (
            _as_os_errors(),
            suppress(FileNotFoundError),
            self._files.open(self._path(name), "rb") as file,
        ):
            size = min(limit, file.stat().st_size)
            file.prefetch(size)
            return bytes(file.read(size))
        return None

    def write(self, name: str, data: bytes) -> None:
        path = self._path(name)
        folder = posixpath.dirname(path)
        draft = posixpath.join(folder, draft_in(Path()).name)
        with _as_os_errors():
            for each in (self._path(""), folder):
                if each not in self._made:
                    self._make(each)
                self._made.add(each)
            with self._files.open(draft, "wb") as file:
                file.chmod(0o600)
                file.set_pipelined()
                file.write(data)
            # Pipelined writes do not report a full disk.
            if self._files.size(draft) != len(data):
                self._files.ftp.remove(draft)
                raise OSError(f"the host kept only a part of {name}")
            self._files.ftp.rename(draft, path)

    def remove(self, name: str) -> None:
        with _as_os_errors(), suppress(FileNotFoundError):
            self._files.ftp.remove(self._path(name))

    def close(self) -> None:
        self._client.close()


def _log_in(client: paramiko.SSHClient, env: Environment, address: Address) -> None:
    folder = env.home / ".ssh"
    settings = paramiko.SSHConfig.from_text(_text_of(folder / "config")).lookup(address.host)
    lists = settings.get("userknownhostsfile", "~/.ssh/known_hosts").split()
    _trust(client, [env.path(each) for each in lists] + [Path("/etc/ssh/ssh_known_hosts")])
    client.set_missing_host_key_policy(_Refusal())
    named = [env.path(each) for each in settings.get("identityfile", ())]
    keys = named or [folder / name for name in _KEY_FILES]
    try:
        client.connect(
            settings["hostname"],
            address.port or int(settings.get("port", 22)),
            address.user or settings.get("user"),
            address.password or None,
            key_filename=[str(key) for key in keys if key.is_file()],
            look_for_keys=False,
            allow_agent="SSH_AUTH_SOCK" in env.variables,
            timeout=_CONNECT_SECONDS,
            channel_timeout=_SILENT_SECONDS,
        )
    except paramiko.BadHostKeyException as error:
        shown = error.key.fingerprint
        raise OSError(f"its host key, {shown}, is not the one in known_hosts") from error
    except paramiko.SSHException as error:
        # paramiko reports only its last try, which may be to read a key as another kind.
        transport = client.get_transport()
        if transport and transport.is_active():
            raise OSError("the host accepted no key or password that afore has") from error
        raise


def _trust(client: paramiko.SSHClient, lists: list[Path]) -> None:
    """Line by line, since paramiko gives up on a file at its first marked line."""
    lines = [line.split() for path in lists for line in _text_of(path).splitlines()]
    revoked = {word for words in lines if words[:1] == ["@revoked"] for word in words[3:4]}
    for words in lines:
        if len(words) > 2 and words[0][0] not in "#@" and words[2] not in revoked:
            with suppress(InvalidHostKey, paramiko.SSHException, ValueError):
                entry = HostKeyEntry.from_line(" ".join(words))
                for name in entry.hostnames if entry else ():
                    client.get_host_keys().add(name, entry.key.get_name(), entry.key)


class _Refusal(paramiko.MissingHostKeyPolicy):  # type: ignore[misc]
    def missing_host_key(self, _client: object, hostname: str, key: paramiko.PKey) -> None:
        raise OSError(
            f"known_hosts has no key for {hostname}, which shows {key.fingerprint}."
            " Connect once with ssh to check and add it"
        )


def _text_of(path: Path) -> str:
    try:
        return decode_saved(path.read_bytes()).text
    except FileNotFoundError:
        return ""
