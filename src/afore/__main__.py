"""The `afore` program."""

import sys


def main() -> None:
    # Imported here so that a front end can be chosen before any of them is paid for.
    from afore.cli.main import run_process  # noqa: PLC0415

    sys.exit(run_process(sys.argv[1:]))


if __name__ == "__main__":
    main()
