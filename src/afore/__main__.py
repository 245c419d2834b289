"""The `afore` program."""

import gc
import os
import sys


def main() -> None:
    # Most runs are over in a tenth of a second. Collecting cycles while modules load, and taking
    # them apart again at exit, would each add a tenth to that.
    gc.set_threshold(100_000)
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        from afore.hooks.main import run_hook_process  # noqa: PLC0415 - it must not pay for click

        run_hook_process(sys.argv[2:])
    from afore.cli.running import run_process  # noqa: PLC0415 - after the lines above

    os._exit(run_process(sys.argv[1:]))


if __name__ == "__main__":
    main()
