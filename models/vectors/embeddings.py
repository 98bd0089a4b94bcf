"""Word vectors that outlive a refresh, since training costs far more than counting."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from termsieve.models.jit import Array
from termsieve.models.text.index import index_of, rows_of

if TYPE_CHECKING:
    from termsieve.models.window.evidence import Evidence


class Vectors(NamedTuple):
    """`values[i]` is the vector of the window's term number `terms[i]`. Other terms have none."""

    terms: Array
    values: Array


Trainer = Callable[["Evidence"], Vectors]


class _Trained(NamedTuple):
    slots: Array  # By key, because the window renumbers its terms as it slides.
    values: Array
    stale_at: int


class Embeddings:
    def __init__(self) -> None:
        self._trained: dict[Trainer, _Trained] = {}

    def forget(self) -> None:
        self._trained.clear()

    def of(self, evidence: "Evidence", train: Trainer) -> Vectors:
        """Vectors for the window, trained anew once it has doubled or half has turned over."""
        trained = self._trained.get(train)
        if trained is None or evidence.arrived >= trained.stale_at:
            terms, values = train(evidence)
            life = min(evidence.size, evidence.settings.window.documents // 2)
            trained = _Trained(
                index_of(evidence.terms.keys[terms]), values, evidence.arrived + life
            )
            self._trained[train] = trained
        rows = rows_of(trained.slots, evidence.terms.keys)
        terms = (rows >= 0).nonzero()[0]
        return Vectors(terms, trained.values[rows[terms]])
