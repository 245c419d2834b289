"""What the tests of `import` share."""

import shutil

from support.machine import FIXTURES

SAMPLES = FIXTURES / "import"


def copied(sample, folder):
    """A sample store, copied into `folder` so that it can be changed."""
    shutil.copytree(SAMPLES / sample, folder.root, dirs_exist_ok=True)
    return folder.root


def records(folder, *options):
    """Every record within reach, by its ref."""
    listed = folder.json("list", "records", "--status", "all", "-n", 1000, *options)
    return {item["ref"]: item for item in listed["items"]}


def counts(report):
    return tuple(report[outcome] for outcome in ("imported", "updated", "unchanged", "skipped"))


def skipped(report):
    return {item["file"]: item["reason"] for item in report["items"] if item["reason"]}


def errors(folder):
    findings = folder.json("check", status=None)["findings"]
    return [finding for finding in findings if finding["severity"] == "error"]


def snapshot(root):
    paths = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path: path.read_bytes() for path in paths}
