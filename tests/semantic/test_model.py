"""Getting the model, and doing without it."""

import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.meaning import ASK_PHOTOS, found, write_three

EXTRA = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")


class _Hub(BaseHTTPRequestHandler):
    def __init__(self, files, requests, *arguments):
        self.files, self.requests = files, requests
        super().__init__(*arguments)

    def do_HEAD(self):
        self.requests.append(self)
        # Only by a commit's id: a branch can move.
        name = re.sub(r"/Xenova/all-MiniLM-L6-v2/resolve/[0-9a-f]{40}/", "", self.path)
        body = self.files.get(name)
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body or b"")))
        self.send_header("ETag", f'"{len(body or b""):040x}"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        return body or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(machine, model):
    """A mirror on this machine, which HF_ENDPOINT names. It has `files` and notes `requests`."""
    names = ("tokenizer.json", "onnx/model_quantized.onnx")
    files, requests = {name: (model / name).read_bytes() for name in names}, []
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Hub, files, requests)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        machine.variables["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        server.files, server.requests = files, requests
        yield server
        server.shutdown()


def test_only_sync_semantic_fetches_the_model_and_only_into_afores_home(machine, project, hub):
    write_three(project)
    project.run("sync", "--semantic", "--dry-run")
    assert hub.requests == []

    project.spawn("sync", "--semantic", HF_TOKEN="hf_madeup")

    assert hub.requests
    assert not any("Authorization" in request.headers for request in hub.requests)
    assert all("/resolve/" in request.path for request in hub.requests)
    hub.requests.clear()
    assert "photos" in project.spawn("search", ASK_PHOTOS).stdout
    project.run("sync", "--semantic")
    shutil.rmtree(machine.home / ".afore/models")
    for command in (["sync"], ["search", "thumbnails"], ["context", "thumbnails"]):
        assert "`afore sync --semantic` fetches" in project.run(*command).stderr
    assert "`afore sync --semantic` fetches" in project.run("doctor").stdout
    assert hub.requests == []
    # ONNX Runtime's telemetry would have left a device id in ~/.cache.
    assert {path.name for path in machine.home.iterdir()} == {".afore", "shop"}


@pytest.mark.parametrize("served", [None, b"<html>Sign in to the proxy</html>"])
def test_a_failed_download_leaves_nothing_and_words_still_work(machine, project, hub, served):
    write_three(project)
    hub.files["onnx/model_quantized.onnx"] = served

    result = project.spawn("sync", "--semantic")

    assert "semantic search is off" in result.stderr
    assert list((machine.home / ".afore/models").iterdir()) == []
    assert found(project, "thumbnails") == ["photos"]


def test_a_damaged_model_is_reported_and_fetched_again(machine, project, hub):
    write_three(project)
    project.spawn("sync", "--semantic")
    machine.write(".afore/models/all-MiniLM-L6-v2/onnx/model_quantized.onnx", b"torn")

    result = project.run("search", "thumbnails")
    assert "photos" in result.stdout
    assert "could not be run" in result.stderr

    project.spawn("sync", "--semantic")
    assert found(project, ASK_PHOTOS) == ["photos"]


def test_another_model_gets_vectors_of_its_own_and_a_copy_does_not(machine, shop, model):
    write_three(shop)
    shop.run("sync")
    copy = shutil.copytree(model, machine.home / "my model")
    assert shop.json("sync", "--model", "~/my model")["semantic"]["records"] == 0

    (copy / "tokenizer.json").write_bytes((model / "tokenizer.json").read_bytes() + b"\n")

    assert shop.json("sync")["semantic"]["records"] == 3


def test_a_folder_without_a_model_is_refused(project):
    assert "has no onnx/" in project.run("sync", "--model", ".", status=2).stderr
    assert project.json("sync")["semantic"] is None


def test_without_the_extra_words_work_and_the_remedy_is_given(machine, project):
    write_three(project)
    for name in EXTRA:
        machine.write(f"bare/{name}.py", f"raise ModuleNotFoundError('No module named {name}')")
    bare = {"PYTHONPATH": str(machine.home / "bare")}

    asked = project.spawn("sync", "--semantic", **bare)
    machine.write(".afore/semantic-model", "models/all-MiniLM-L6-v2\n")
    searched = project.spawn("search", "thumbnails", **bare)

    assert "3 records" in asked.stdout
    assert "photos" in searched.stdout
    assert all('--force ".[semantic]"' in result.stderr for result in (asked, searched))


def test_while_it_is_off_a_search_loads_nothing_of_it(machine, project):
    write_three(project)
    program = """import sys, afore.recall.search as s, afore.base.environment as e
assert s.search(e.Environment.current(), "thumbnails").hits
print(*sys.modules)"""

    loaded = subprocess.check_output(
        [sys.executable, "-c", program], cwd=project.root, env=machine.variables, text=True
    )

    assert set(loaded.split()).isdisjoint([*EXTRA, "afore.semantic.cache"])
