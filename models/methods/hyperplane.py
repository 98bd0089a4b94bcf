"""The hyperplane stoplist: stop the words nearest the plane midway between class centroids."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array
from termsieve.models.methods.registry import Ranking
from termsieve.models.vectors.table import Vectors
from termsieve.models.window.evidence import Evidence

_BLOCK_CELLS = 2**22


class Planes(NamedTuple):
    """One plane for each class against the rest. With two classes, both are the paper's plane."""

    centroids: Array
    normals: Array  # Of length 1, pointing to the class.
    intercepts: Array

    def sides(self, vectors: Array) -> Array:
        """Signed distances, vectors by classes."""
        sides: Array = vectors @ self.normals.T + self.intercepts
        return sides


def planes(evidence: Evidence, vectors: Vectors) -> Planes:
    """A centroid is the mean vector of the *distinct* words of a class, or of all the others."""
    df = evidence.df
    present = csr_array((np.ones(df.nnz, np.float32), df.indices, df.indptr), df.shape)
    present = present[:, vectors.terms]
    spread = present.sum(axis=0)
    alone, labelled = present * (spread == 1), (spread > 0).astype(np.float32)
    own = present @ vectors.values / np.maximum(present.sum(axis=1), 1)[:, None]
    rest = labelled @ vectors.values - alone @ vectors.values
    rest /= np.maximum(labelled.sum() - alone.sum(axis=1), 1)[:, None]
    normals = own - rest
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    return Planes(own, normals, -(normals * (own + rest) / 2).sum(axis=1))


def ranking(evidence: Evidence) -> Ranking:
    """Each term's largest distance. A stem or a phrase takes that of its farthest word."""
    vectors = evidence.embeddings.skipgram(evidence)
    fitted = planes(evidence, vectors)
    distances = np.zeros(len(evidence.terms.keys))
    block = max(1, _BLOCK_CELLS // len(evidence.classes))
    for start in range(0, len(vectors.terms), block):
        part = slice(start, start + block)
        distances[vectors.terms[part]] = abs(fitted.sides(vectors.values[part])).max(axis=1)
    if evidence.embeddings.pretrained:
        # Skip-gram leaves a word that is rare here near the plane, and the method relies on that.
        distances *= np.sqrt(evidence.documents)

    # The tokenizer puts each stem after its word, and each phrase between its two words.
    tokens, of_words = evidence.tokens, distances.copy()
    if evidence.settings.tokenizer.stems:
        places = np.flatnonzero(evidence.stems)
        np.maximum.at(distances, tokens[places], of_words[tokens[places - 1]])
        tokens = tokens[~evidence.stems]
    if evidence.settings.tokenizer.phrases:
        places = np.flatnonzero(evidence.phrases[tokens[1:-1]]) + 1
        farther = np.maximum(of_words[tokens[places - 1]], of_words[tokens[places + 1]])
        distances[tokens[places]] = farther
    return Ranking(distances)
