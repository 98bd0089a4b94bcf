"""On Kafka, a document that comes again is filtered by a snapshot that has not seen its label."""

from collections.abc import Sequence

import numpy as np

from termsieve.connectors.formats.batch import Batch
from termsieve.daemon.filter.filter import Filter
from termsieve.models.snapshot.past import Seen, digests, first_unseen
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.tokenizer import Tokens
from termsieve.models.window.observations import keys_of, only


def outputs_of(
    filter: Filter, batch: Batch, tokens: Tokens, history: Sequence[Seen]
) -> list[bytes]:
    """`history` is empty, or begins with the filter's own snapshot."""
    if not (batch.ids and history and len(history[0].ids)):
        return filter.apply(batch, tokens)
    places = first_unseen(history, digests(keys_of(batch.ids)))
    if not places.any():
        return filter.apply(batch, tokens)
    snapshots = [*(each.snapshot for each in history), Snapshot.warming(filter.snapshot.tokenizer)]
    outputs = np.empty(len(batch), object)
    for place in np.unique(places):
        rows = places == place
        part = batch.take(np.flatnonzero(rows).tolist())
        outputs[rows] = np.array(filter.apply(part, only(tokens, rows), snapshots[place]), object)
    return list(outputs)
