"""The real model, fetched once by afore itself into a folder that outlives the scratch homes."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.machine import clean_variables

# Read now: the variables are gone by the time that a test runs.
_IS_CI = os.environ.get("CI", "").lower() in ("true", "1")
_NETWORK = {
    name: value
    for name, value in os.environ.items()
    if name.upper() in ("HF_ENDPOINT", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "CURL_CA_BUNDLE")
}


@pytest.fixture(scope="session")
def model(request, tmp_path_factory):
    """The model's folder. Parallel workers take turns by afore's own lock."""
    missing = pytest.fail if _IS_CI else pytest.skip
    if not all(map(importlib.util.find_spec, ("onnxruntime", "tokenizers", "numpy"))):
        missing('the extra is not installed: pip install ".[semantic]"')
    cache = getattr(request.config, "cache", None)
    home = Path(cache.mkdir("model") if cache else tmp_path_factory.mktemp("model")).resolve()
    done = subprocess.run(
        [sys.executable, "-m", "afore", "sync", "--semantic"],
        cwd=tmp_path_factory.mktemp("nowhere"),
        env=clean_variables(home) | _NETWORK,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        check=False,
    )
    folder = home / ".afore/models/all-MiniLM-L6-v2"
    if not folder.is_dir():
        missing(f"the model could not be fetched: {done.stderr.strip()}")
    return folder


@pytest.fixture
def shop(project, model):
    """A project on a machine with semantic search on."""
    project.run("sync", "--model", model)
    return project
