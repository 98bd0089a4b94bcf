"""The weight surface over the reference plane, with its knots and spread curves."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array
from termsieve.models.methods.registry import Weights
from termsieve.models.window.cells import Value, best_by_term, cells_of
from termsieve.models.window.evidence import Evidence

ZONES = 8
ALPHA = 0.05  # The share of a zone's terms under the low spread curve.
BETA = 0.30  # The share over the high spread curve.
MU = 5.0  # The paper's value is lost; 1 to 10 do about equally well. Its γ only scales.


class Surface(NamedTuple):
    knots: Array
    low: Array
    high: Array

    def curves(self, x: Array) -> tuple[Array, Array]:
        """l(x) and h(x), held flat past the outer knots."""
        return np.interp(x, self.knots, self.low), np.interp(x, self.knots, self.high)

    def weight(self, x: Array, y: Array) -> Array:
        """F(x) up to the low curve, falling linearly to 0 at the high one."""
        low, high = self.curves(x)
        # The curves can coincide; a term on both is still under the low one.
        falling = np.clip((high - y) / np.maximum(high - low, 1e-12), 0, 1)
        height: Array = np.log1p(MU * x / 100) / np.log1p(MU)
        return height * np.where(y <= low, 1, falling)


def fit(x: Array, y: Array, rows: Array, sizes: Array) -> Surface:
    """The surface of the categories whose cells `rows` delimits."""
    return _average(((x[a:b], y[a:b]) for a, b in pairwise(rows)), sizes)


def _average(categories: Iterable[tuple[Array, Array]], sizes: Array) -> Surface:
    """Average the knots and curves of the categories, given the x and y of each one's terms.

    The paper's are of one size. Ours count by theirs, since every word of a two-document
    category rescales to 450 or more, which would drag all the knots after it.
    """
    fits = {row: _fit_one(x, y) for row, (x, y) in enumerate(categories) if len(x)}
    if not fits:
        return Surface(*np.zeros((3, ZONES)))
    return Surface(*np.average(list(fits.values()), axis=0, weights=sizes[list(fits)]))


def _fit_one(x: Array, y: Array) -> Array:
    order = np.argsort(x)
    x, y = x[order], y[order]
    edges = x[np.linspace(0, len(x) - 1, 2 * ZONES + 1).astype(int)]
    # Half of all terms have the least x. A zone takes in every term that ties with its edges.
    starts, ends = np.searchsorted(x, edges[:-1:2]), np.searchsorted(x, edges[2::2], "right")
    zones = list(zip(starts, ends, strict=True))
    spreads = {(a, b): np.quantile(y[a:b], [ALPHA, 1 - BETA]) for a, b in set(zones)}
    return np.vstack([edges[1::2], np.transpose([spreads[zone] for zone in zones])])


def cell_weights(evidence: Evidence, counts: csr_array) -> Value:
    """The weight of a term in a category, for cells of `counts`."""
    place, sizes = evidence.placer(counts), evidence.sizes
    fitted = _average((place(cells_of(counts, row, row + 1)) for row in range(len(sizes))), sizes)
    return lambda cells: fitted.weight(*place(cells))


def over_documents(evidence: Evidence) -> Weights:
    return Weights(best_by_term(evidence.df, cell_weights(evidence, evidence.df)).values)


def over_terms(evidence: Evidence) -> Weights:
    return Weights(best_by_term(evidence.tf, cell_weights(evidence, evidence.tf)).values)
