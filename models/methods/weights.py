"""Plain counts, and the weight-surface paper's TF-IDF weightings (its Eq. 3.3 and 3.4)."""

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.methods.registry import Weights
from termsieve.models.window.evidence import Evidence


def counts(evidence: Evidence) -> Weights:
    return Weights(np.ones(len(evidence.terms.keys)), rescale=0.0)


def log_idf(evidence: Evidence) -> Weights:
    return Weights(np.log(evidence.size / evidence.documents))


def sqrt_idf(evidence: Evidence) -> Weights:
    return Weights(np.sqrt(evidence.size / evidence.documents))


def boosts(evidence: Evidence) -> Array:
    """Eq. 3.4's factor for each cell of `tf`.

    The paper divides by the frequency in the other categories, which is 0 for half of all terms.
    The category's share of the total orders terms alike, and is always defined.
    """
    x, _ = evidence.plane(evidence.tf)
    shares: Array = x / evidence.sum_by_term(x)[evidence.tf.indices]
    return shares


def boosted_idf(evidence: Evidence) -> Weights:
    """The paper's results boost the square-root IDF. A term takes its best category's factor."""
    return Weights(sqrt_idf(evidence).values * evidence.max_by_term(boosts(evidence)))
