"""How far the default trusts thin evidence when one class dominates.

Naive Bayes gives each term that it has hardly seen to the smallest class. In raw text the common
words outvote those; once they are stopped, a document's rare terms alone would overturn the prior.
"""

from typing import NamedTuple

import numpy as np

from termsieve.models.evidence import Evidence


class Caution(NamedTuple):
    doubt: float  # The weight of a term of which nothing is known.
    votes: float  # What the prior's votes count for.
    mean: float  # The mean value of a document's terms: the less, the more the class sizes decide.


def caution(evidence: Evidence) -> Caution:
    largest = evidence.sizes.max() / evidence.sizes.sum()
    dominance = float(np.interp(largest, [0.5, 0.7], [0, 1]))
    # As many terms as a labelled document has to itself, the next one will bring unseen.
    strays = dominance * float((evidence.labelled == 1).sum() / evidence.sizes.sum())
    mean = min(np.clip(0.3 / largest, 0.4, 1), np.interp(strays, [0, 6, 15], [1, 0.5, 0.2]))
    return Caution(1 / (1 + strays / 8), 1 - 0.6 * dominance, round(float(mean), 1))
