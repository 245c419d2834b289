"""Build the sample home: a repository `shop`, its records, and six weeks of transcripts."""

import argparse
from datetime import UTC, date, datetime
from pathlib import Path

from sample.playing import play_story


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sample", description=__doc__)
    parser.add_argument("home", type=Path, metavar="DIR", help="must be absent or empty")
    parser.add_argument(
        "--today",
        type=date.fromisoformat,
        default=datetime.now(UTC).date(),
        metavar="DATE",
        help="the story ends the day before; one date always gives the same commits",
    )
    options = parser.parse_args()
    home = options.home.resolve()
    if home.exists() and (not home.is_dir() or any(home.iterdir())):
        parser.error(f"{home} is not an empty folder")
    sessions = play_story(home, options.today)
    print(f"Built a tea shop's repository and {sessions} agent sessions in {options.home}")  # noqa: T201


if __name__ == "__main__":
    main()
