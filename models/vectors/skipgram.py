"""Skip-gram vectors as the hyperplane paper trains them: five negatives, every word kept."""

import numpy as np

from termsieve.models.vectors.embeddings import Vectors
from termsieve.models.window.evidence import Evidence

_LONGEST_SENTENCE = 10_000  # gensim ignores the rest of a longer one.


def skipgram(evidence: Evidence) -> Vectors:
    """Train from nothing on the newest documents: a gensim vocabulary can grow but not slide."""
    from gensim.models import Word2Vec

    settings = evidence.settings.skipgram
    names = np.arange(len(evidence.terms.keys)).astype(str).astype(object)
    # Phrases double a document's terms, and take no part here.
    budget = settings.tokens * (1 + evidence.settings.tokenizer.phrases)
    sentences = []
    for document in evidence.newest(budget):
        terms = evidence.tokens[evidence.offsets[document] : evidence.offsets[document + 1]]
        words = names[terms[~evidence.phrases[terms]]].tolist()
        for start in range(0, len(words), _LONGEST_SENTENCE):
            sentences.append(words[start : start + _LONGEST_SENTENCE])
    if not sentences:
        return Vectors(np.empty(0, np.int64), np.empty((0, settings.dimensions), np.float32))
    # One worker and a seed make the vectors reproducible.
    model = Word2Vec(
        sentences,
        vector_size=settings.dimensions,
        epochs=settings.epochs,
        sg=1,
        negative=5,
        min_count=1,
        workers=1,
        seed=1,
    )
    return Vectors(np.array(model.wv.index_to_key, np.int64), model.wv.vectors)
