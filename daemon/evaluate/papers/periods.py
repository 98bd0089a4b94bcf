"""Cutting a corpus into a readable number of periods."""

import numpy as np

from termsieve.daemon.evaluate.corpus import Corpus
from termsieve.models.jit import Array

FEWEST = 4
UNDATED = "undated"


def periods(corpus: Corpus) -> tuple[list[str], Array]:
    """Their names and each document's: by the longest UTC unit that gives several, or by tenths."""
    times = np.array([document.time for document in corpus.documents], float)
    dated = ~np.isnan(times)
    if not dated.any():
        names = [f"{tenth}–{tenth + 10}%" for tenth in range(0, 100, 10)]
        return names, np.arange(len(times)) * 10 // len(times)
    moments = times[dated].astype("datetime64[s]")
    for unit in "YMDhm":
        starts, numbers = np.unique(moments.astype(f"datetime64[{unit}]"), return_inverse=True)
        if len(starts) >= FEWEST:
            break
    assigned = np.full(len(times), len(starts))
    assigned[dated] = numbers
    return [*map(str, starts), *([] if dated.all() else [UNDATED])], assigned
