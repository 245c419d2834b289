"""The `afore` program."""

import gc
import os
import sys
import time

# ruff: noqa: PLC0415 - what the worker answers needs none of the rest, and a hook needs no click


def main() -> None:
    # Most runs are over in a tenth of a second. Collecting cycles while modules load, and taking
    # them apart again at exit, would each add a tenth to that.
    gc.set_threshold(100_000)
    if os.name == "nt" and (line := " ".join(sys.argv[1:])).endswith(" ; exit 0"):
        # Started by cmd, pip's launcher takes a quoted space in its own path for that path's end.
        sys.argv[1:] = line.rpartition("afore.exe ")[2].split()
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        _hook(arguments[1:])
    os._exit(_command(arguments))


def _hook(arguments: list[str]) -> None:
    began = time.monotonic()
    try:
        from afore.worker.client import relay_hook

        stdin, asked_at = relay_hook(arguments)
        from afore.hooks.main import run_hook_process
    except KeyboardInterrupt:
        os._exit(0)
    run_hook_process(arguments, spent=time.monotonic() - began, stdin=stdin, asked_at=asked_at)


def _command(arguments: list[str]) -> int:
    if "search" in arguments[:3]:
        from afore.worker.client import relay_search

        if (status := relay_search(arguments)) is not None:
            return status
    from afore.cli.running import run_process

    return run_process(arguments)


if __name__ == "__main__":
    main()
