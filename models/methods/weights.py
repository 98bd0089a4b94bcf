"""Plain counts, and the weight-surface paper's TF-IDF weightings (its Eq. 3.3 and 3.4)."""

import numpy as np

from termsieve.models.methods.registry import Weights
from termsieve.models.window.cells import Value, best_by_term, sum_by_term
from termsieve.models.window.evidence import Evidence


def counts(evidence: Evidence) -> Weights:
    return Weights(np.ones(len(evidence.terms.keys)), rescale=0.0)


def log_idf(evidence: Evidence) -> Weights:
    return Weights(np.log(evidence.size / evidence.documents))


def sqrt_idf(evidence: Evidence) -> Weights:
    return Weights(np.sqrt(evidence.size / evidence.documents))


def boosts(evidence: Evidence) -> Value:
    """Eq. 3.4's factor for cells of `tf`.

    The paper divides by the frequency in the other categories, which is 0 for half of all terms.
    The category's share of the total orders terms alike, and is always defined.
    """
    sizes = evidence.sizes
    totals = sum_by_term(evidence.tf, lambda cells: cells.counts / sizes[cells.classes])
    return lambda cells: cells.counts / sizes[cells.classes] / totals[cells.terms]


def boosted_idf(evidence: Evidence) -> Weights:
    """The paper's results boost the square-root IDF. A term takes its best category's factor."""
    return Weights(sqrt_idf(evidence).values * best_by_term(evidence.tf, boosts(evidence)).values)
