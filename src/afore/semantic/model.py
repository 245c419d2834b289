"""A sentence model in ONNX: texts in, vectors of signed bytes out. Reach it through `loading`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from afore.base.processes import side_by_side
from afore.base.strings import storable

_MOST_TOKENS = 256
_MOST_CHARACTERS = 2000
_FATAL_ONLY = 4

Vector = NDArray[np.float32]


class Model:
    """Embeds on two threads at most, so that a long backlog leaves a large machine to its user."""

    def __init__(self, graph: Path, tokenizer: Path, identity: str) -> None:
        self.identity = identity
        self._tokenizer = Tokenizer.from_str(tokenizer.read_text("utf-8-sig"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        onnxruntime.disable_telemetry_events()  # For Windows, where the variable has no effect.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.width = len(self.vector("a"))

    def vector(self, text: str) -> Vector:
        """The mean over the tokens of the start of `text`, of length 1."""
        # One text at a time: an int8 graph scales by its batch, which would move each result.
        ids = np.array([self._tokenizer.encode(storable(text[:_MOST_CHARACTERS])).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        tokens = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        mean: Vector = tokens.mean(axis=0, dtype=np.float32)
        return mean / np.linalg.norm(mean)

    def packed(self, texts: Sequence[str]) -> bytes:
        """`width` bytes for each text. Only a direction is kept, so each has its own scale."""
        return self.packed_each([texts])[0]

    def packed_each(self, groups: Sequence[Sequence[str]]) -> list[bytes]:
        """`packed` of each group. A thread for each text is faster than two for one."""
        rows: dict[str, bytes] = {}

        def pack(text: str) -> None:
            vector = self.vector(text)
            rows[text] = (vector * (127 / np.abs(vector).max())).round().astype(np.int8).tobytes()

        # The longest first, so that the threads end together.
        texts = sorted({text for group in groups for text in group}, key=len, reverse=True)
        side_by_side([partial(pack, text) for text in texts])
        return [b"".join(rows[text] for text in group) for group in groups]

    def cosines(self, packed: bytes, question: Sequence[Vector]) -> list[float]:
        """For each packed vector, the cosine with the nearest of the sentences in `question`."""
        rows = np.frombuffer(packed, np.int8).reshape(-1, self.width).astype(np.float32)
        # Not `@`, for which BLAS would wake a thread on every core.
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
        products = np.einsum("ij,kj->ik", rows, np.array(question)).max(axis=1)
        cosines: list[float] = (products / lengths).tolist()
        return cosines
