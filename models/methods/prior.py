"""The default's prior: hyperplanes in embedding space let unlabelled documents vote on terms."""

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array
from termsieve.models.vectors.lsa import incidence, sample
from termsieve.models.window.evidence import Evidence

LEAST_UNLABELLED = 0.1  # A smaller share of the window does not repay training the embeddings.
HALF_STRENGTH_VOTES = 10  # So many votes on a term count as half of the prior's strength.
_BLOCK_CELLS = 2**22


def votes(evidence: Evidence, strength: float) -> csr_array | None:
    """Classes by terms: documents to add to the counts, fewer than `strength` for any term."""
    labelled = evidence.known
    if not strength or 1 - labelled.mean() < LEAST_UNLABELLED:
        return None
    known, voters = (sample(evidence, np.flatnonzero(mask)) for mask in (labelled, ~labelled))
    matrix = incidence(evidence, np.r_[known, voters])
    points = _points(evidence, matrix)
    classes, normals = _normals(points[: len(known)], evidence.members[known])
    sides, distances = _farthest(points[len(known) :], normals)
    if not distances.any():
        return None

    # Every class gets a like share of the vote, as the counts give each a like size.
    matrix = matrix[len(known) :]
    distances /= distances.mean()
    shares = np.bincount(sides, distances * np.sqrt(np.diff(matrix.indptr)), len(classes))
    ballots = distances / (shares / max(shares.mean(), 1e-9) + 0.1)[sides]
    shape = len(evidence.classes), len(voters)
    cast = csr_array((ballots, (classes[sides], np.arange(len(voters)))), shape) @ matrix
    cast.data *= (strength / (cast.sum(axis=0) + HALF_STRENGTH_VOTES))[cast.indices]
    return cast


def _points(evidence: Evidence, matrix: csr_array) -> Array:
    """Each document's direction in embedding space, measured from their mean."""
    vectors = evidence.embeddings.of(evidence)
    points = _unit(matrix[:, vectors.terms] @ vectors.values)
    placed = points.any(axis=1)  # A document with no embedded word stays on every plane.
    points[placed] -= points.sum(axis=0) / max(1, placed.sum())
    return points


def _normals(points: Array, members: csr_array) -> tuple[Array, Array]:
    """The classes that have points, and the normal of the plane between each and the others."""
    classes = np.unique(members.indices)
    centroids = _unit((members.T @ points)[classes])
    return classes, centroids - centroids.mean(axis=0)


def _farthest(points: Array, normals: Array) -> tuple[Array, Array]:
    """For each point, the plane that it lies farthest beyond, and by how much."""
    sides, distances = np.empty(len(points), np.int64), np.empty(len(points))
    block = max(1, _BLOCK_CELLS // len(normals))
    for start in range(0, len(points), block):
        part = slice(start, start + block)
        signed = points[part] @ normals.T
        sides[part], distances[part] = signed.argmax(axis=1), signed.max(axis=1)
    return sides, np.maximum(distances, 0)


def _unit(rows: Array) -> Array:
    scaled: Array = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return scaled
