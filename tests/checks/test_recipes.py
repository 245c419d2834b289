"""The recipes in the page on guards give what it says, in the agent and in CI."""

import shlex

import pytest

from support.hooks import hook, tool
from support.pages import blocks, read


@pytest.fixture
def branch(project):
    project.write("bun.lock", "tea 1\n")
    project.write("src/client/api.ts", "export {}\n")
    for block in blocks(read("docs/guards.md").partition("## Recipes")[2], "sh")[:2]:
        for line in block.strip().split("\n"):
            project.run(*shlex.split(line)[1:])
    project.commit()
    project.git("switch", "-qc", "work")
    return project


def is_denied(folder, name, **arguments):
    return hook(folder, "PreToolUse", **tool(name, **arguments)).startswith("DENIED")


def failing_files(folder):
    findings = folder.json("check", "--base", "main", status=None)["findings"]
    return {finding["file"] for finding in findings if finding["severity"] == "error"}


def test_npm_is_stopped_however_it_is_spelled(branch):
    stopped = ["npm i x", "npm add x", "npm ci", "npm --prefix web install", "cd a && npm -g i x"]
    allowed = ["pnpm install", "pnpm add x", "npm ls", "grep -r 'npm install' .", "bun add x"]

    assert [c for c in stopped + allowed if is_denied(branch, "Bash", command=c)] == stopped


def test_a_branch_that_brings_npm_fails(branch):
    branch.write("setup.sh", "cd web && npm install\n")
    branch.write("package.json", '{"scripts": {"a": "npm i x"}}\n')
    branch.write("web/package-lock.json", "{}\n")
    branch.write("good.sh", "pnpm install  # from the npm registry\n")

    assert failing_files(branch) == {"setup.sh", "package.json", "web/package-lock.json"}


def test_a_lock_file_may_change_and_generated_code_needs_a_waiver(branch):
    client = str(branch.root / "src/client/api.ts")
    assert is_denied(branch, "Write", file_path=client, content="x")
    branch.write("bun.lock", "tea 2\n")
    branch.write("src/client/api.ts", "export { tea }\n")
    assert failing_files(branch) == {"src/client/api.ts"}

    branch.commit("Renew\n\nafore-allow: the-api-client-is-generated ran make generate")

    assert failing_files(branch) == set()
