"""The prompt hook's scores, with meaning added to the words."""

from collections.abc import Container, Mapping, Sequence
from contextlib import closing
from heapq import nlargest
from pathlib import Path

from afore.index.records.gate import best_matches, sentences_of
from afore.index.records.shelf_index import ShelfIndex
from afore.index.semantic.cache import open_cache
from afore.index.semantic.fusion import applicability
from afore.index.semantic.loading import load_model
from afore.index.semantic.prose import is_prose
from afore.index.semantic.record_vectors import RecordVectors

_FEW_RECORDS, _FEW_VECTORS = 3, 12
_MOST_SCORED = 8
_WAIT_SECONDS = 0.05


def with_meaning(
    afore_home: Path,
    model_folder: Path,
    prompt: str,
    by_words: Mapping[str, float],
    allowed: Container[str],
    indexes: Sequence[ShelfIndex],
) -> dict[str, float]:
    """`by_words` scored anew, best first. A record that is not embedded keeps its score."""
    sentences = [sentence for sentence in sentences_of(prompt) if is_prose(sentence)]
    if not sentences:
        return dict(by_words)
    model = load_model(model_folder)
    with closing(open_cache(afore_home, model.identity, wait=_WAIT_SECONDS)) as database:
        vectors = RecordVectors(database, model, indexes)
        if len(vectors.waiting) <= _FEW_RECORDS:
            vectors.embed(_FEW_VECTORS)
        near = vectors.nearness([model.vector(sentence) for sentence in sentences])
    scores = {**by_words, **applicability(by_words, {p: near[p] for p in near if p in allowed})}
    others = "\n\n".join(text for text in sentences_of(prompt) if text not in sentences)
    for path, score in best_matches(others, allowed, indexes).items():
        scores[path] = max(scores.get(path, 0.0), score)
    return dict(nlargest(_MOST_SCORED, scores.items(), key=lambda pair: (pair[1], pair[0])))
