"""Finding, fetching and loading the model. Nothing heavy is imported until one is needed."""

import os
import shutil
import zlib
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from afore.base.errors import AforeError
from afore.base.files import make_private_folder
from afore.base.remembering import Remembered, Watch
from afore.semantic.switch import MODEL_NAME

if TYPE_CHECKING:
    from afore.semantic.model import Model

_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""The commit of the model that was measured. Its branch could come to hold any other weights."""
_TOKENIZER = "tokenizer.json"
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")

_SAMPLE_BYTES = 1_000_000
_IDENTITIES = Remembered[str](1)


class MissingExtraError(AforeError):
    """The libraries of `afore[semantic]` cannot be imported."""

    def __init__(self, error: ImportError) -> None:
        super().__init__(
            f"The extra afore[semantic] could not be loaded: {str(error).strip().rstrip('.')}.",
            hint='In your clone of afore, run `uv tool install --force ".[semantic]"`, '
            "or install that with pipx or pip if afore came from there.",
        )


class UnusableModelError(AforeError):
    """A folder holds no model that can be run."""

    def __init__(self, message: str) -> None:
        hint = "`afore sync --semantic` fetches the model, and `--model DIR` names your own copy."
        super().__init__(message, hint=hint)


def load_model(folder: Path) -> "Model":
    _model_class()
    graph = find_graph(folder)
    try:
        files = graph, folder / _TOKENIZER
        return _loaded(*files, _IDENTITIES.get(files, partial(_identity, *files)))
    except Exception as error:  # Both libraries raise classes that derive from nothing narrower.
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise UnusableModelError(f"The model in {folder} could not be run: {reason}.") from error


def find_graph(folder: Path) -> Path:
    graph = next((folder / name for name in _GRAPHS if os.path.isfile(folder / name)), None)
    if graph is None or not os.path.isfile(folder / _TOKENIZER):
        raise UnusableModelError(f"{folder} has no {_TOKENIZER if graph else _GRAPHS[0]}.")
    return graph


def download_model(folder: Path, endpoint: str | None) -> None:
    """Put a model that runs in `folder`, or leave it as it was. One caller at a time.

    This fetches from Hugging Face.
    """
    draft = make_private_folder(folder.parent) / f"{folder.name}.partial"
    try:
        for name in (_TOKENIZER, _GRAPHS[0]):
            _fetch(name, make_private_folder(draft), endpoint)
        load_model(draft)
    except AforeError:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    shutil.rmtree(draft / ".cache", ignore_errors=True)
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)


def _model_class() -> "type[Model]":
    # Unless this is set when it is imported, ONNX Runtime reports to Microsoft and stores an id.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        from afore.semantic.model import Model  # noqa: PLC0415 - optional, and slow
    except ImportError as error:
        raise MissingExtraError(error) from error
    return Model


@lru_cache(maxsize=1)
def _loaded(graph: Path, tokenizer: Path, identity: str) -> "Model":
    return _model_class()(graph, tokenizer, identity)


def _identity(graph: Path, tokenizer: Path, watch: Watch) -> str:
    """The same for every copy of a model. Any other weights differ in the part that is read."""
    watch(graph, tokenizer)
    size = graph.stat().st_size
    with graph.open("rb") as file:
        file.seek(size // 2)
        return f"{size}:{zlib.crc32(file.read(_SAMPLE_BYTES) + tokenizer.read_bytes()):08x}"


def _fetch(name: str, folder: Path, endpoint: str | None) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        from huggingface_hub import hf_hub_download  # noqa: PLC0415 - optional, and slow
    except ImportError as error:
        raise MissingExtraError(error) from error
    try:
        # The model is public, so no token of the user's is sent.
        hf_hub_download(
            MODEL_NAME, name, revision=_REVISION, local_dir=folder, endpoint=endpoint, token=False
        )
    except Exception as error:  # Its errors and those of its HTTP client share no other base.
        reason = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise AforeError(
            f"{name} of {MODEL_NAME} could not be fetched: {reason or type(error).__name__}.",
            hint="Try again, or name a copy of the model: `afore sync --model DIR`.",
        ) from error
