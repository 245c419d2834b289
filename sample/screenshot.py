"""Take the README's picture of the viewer, on the sample. Needs Playwright, and Chromium on PATH.

python -m sample.screenshot
"""

import os
import shutil
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

from playwright.sync_api import sync_playwright

from sample.playing import play_story

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "viewer.png"
PAGE = "/search?q=why+did+we+stop+using+floats+for+prices%3F"
TODAY = date(2026, 6, 15)


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        play_story(home, TODAY)
        clean = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "TZ": "UTC"}
        web = [sys.executable, "-m", "afore", "web", "--port", "0", "--no-browser"]
        with subprocess.Popen(web, cwd=home / "shop", env=clean, stdout=subprocess.PIPE) as server:
            try:
                url = server.stdout.readline().decode().strip() if server.stdout else ""
                _capture(chromium, url.replace("/?", f"{PAGE}&"))
            finally:
                server.terminate()


def _capture(chromium: str, url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": 960, "height": 586})
        page.goto(url)
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
