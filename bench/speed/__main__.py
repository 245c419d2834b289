"""Time afore beside agentsview, oldhand and rg, on a generated corpus or a real home.

Every tool runs in a scratch home of its own, with a clean environment and loopback only.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from bench.speed.both import measure_both
from bench.speed.corpus import transcript_folders
from bench.speed.history import measure_history
from bench.speed.records import measure_records
from bench.speed.tables import Table, render
from bench.speed.tools import BenchError, note
from bench.speed.workshop import REPOSITORY, Workshop

_JAIL = REPOSITORY / "bench" / "jail.sh"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.speed", description=__doc__)
    add = parser.add_argument
    history = parser.add_mutually_exclusive_group().add_argument
    history("--mb", type=int, default=200, help="megabytes of transcripts (200); 0 for none")
    history("--home", type=Path, metavar="DIR", help="take the transcripts in this home instead")
    add("--records", type=int, default=0, metavar="N", help="also measure this many records")
    add("--queries", type=int, default=20, metavar="N", help="runs behind each median (20)")
    add("--work", type=Path, default=REPOSITORY / ".bench", metavar="DIR", help="cache (.bench)")
    add(
        "--peers",
        type=Path,
        metavar="DIR",
        help="install no peer, and take those in DIR/*/bin or DIR/bin",
    )
    add("--json", type=Path, metavar="FILE", help="also write the figures there")
    add("--prepared", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.home:
        options.mb, options.home = 0, options.home.resolve()
    if min(options.mb, options.records) < 0 or not (options.mb or options.records or options.home):
        parser.error("--mb or --records must be above 0, and neither below")
    if options.queries < 1:
        parser.error("--queries is 1 or more")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"{options.json.parent} is not a folder")
    if sys.platform == "win32":
        parser.error("this benchmark runs on Linux and macOS")
    return options


def measure(workshop: Workshop, options: argparse.Namespace) -> None:
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    machine += f", Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start"
    print(machine)
    tables: list[Table] = []
    for table in _tables(workshop, options):
        tables.append(table)
        print(f"\n{render(table)}", flush=True)
    print("\nA ratio above 1 means that afore does better. Times are wall time unless stated.")
    if options.json:
        figures = {"version": 1, "machine": machine, "tables": [asdict(table) for table in tables]}
        options.json.write_text(json.dumps(figures, indent=1) + "\n", "utf-8")


def _tables(workshop: Workshop, options: argparse.Namespace) -> Iterator[Table]:
    mb, records, queries = options.mb, options.records, options.queries
    if mb or options.home:
        history = options.home or workshop.corpus("mb", mb)
        yield measure_history(workshop, history, queries)
        if records:
            yield from measure_both(workshop, history, workshop.corpus("records", records), queries)
    if records:
        yield measure_records(workshop, records, queries)


def enter_jail(home: Path) -> None:
    """Start over inside the jail, where a daemon and its clients can share one loopback."""
    refusal = "unshare is not installed"
    if shutil.which("unshare"):
        trial = subprocess.run([_JAIL, home, "true"], capture_output=True, text=True, check=False)
        if trial.returncode == 0:
            again = [sys.executable, "-m", "bench.speed", *sys.argv[1:], "--prepared"]
            os.execv(_JAIL, [str(_JAIL), str(home), *again])  # noqa: S606
        refusal = trial.stderr.strip()
    note(f"The network is not cut off ({refusal}). Tools get only the clean environment.")


def main() -> None:
    options = parse_options()
    workshop = Workshop(options.work.resolve(), options.peers and options.peers.resolve())
    try:
        if options.home:
            transcript_folders(options.home)
        if not options.prepared:
            workshop.prepare(options.mb, options.records, has_home=bool(options.home))
            enter_jail(workshop.fresh_home("jail"))
        measure(workshop, options)
    except BenchError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
