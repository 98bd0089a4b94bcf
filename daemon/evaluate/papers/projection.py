"""Words, centroids and the hyperplane in two dimensions."""

from typing import NamedTuple

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.methods.hyperplane import planes
from termsieve.models.window.evidence import Evidence

OUTLIERS = 0.01  # The share of words that have no say in the picture's axes.


class Projection(NamedTuple):
    """Points are (signed distance from the plane, first principal component along it).

    The paper draws two principal components. Ours keeps distances true, so the plane is a line.
    """

    sides: tuple[str, str]  # The classes at positive and at negative distances.
    centroid: Array  # The first one's. The other is its mirror image.
    words: list[str]
    points: Array
    documents: Array


def project(evidence: Evidence) -> Projection:
    """For the largest class against the rest."""
    vectors, own = evidence.embeddings.skipgram(evidence), int(evidence.sizes.argmax())
    fitted = planes(evidence, vectors)
    normal, points = fitted.normals[own], np.vstack([fitted.centroids[own], vectors.values])
    along = points - np.outer(points @ normal, normal)
    along -= np.median(along, axis=0)
    # A few stray words would otherwise choose a direction in which the others hardly differ.
    lengths = np.linalg.norm(along, axis=1)
    usual = along[lengths <= np.quantile(lengths, 1 - OUTLIERS)]
    component = np.linalg.eigh(usual.T @ usual).eigenvectors[:, -1]
    flat = np.c_[points @ normal + fitted.intercepts[own], along @ component]
    other = evidence.classes[1 - own] if len(evidence.classes) == 2 else "the rest"
    words = evidence.terms.take(vectors.terms).tolist()
    documents = evidence.documents[vectors.terms]
    return Projection((evidence.classes[own], other), flat[0], words, flat[1:], documents)
