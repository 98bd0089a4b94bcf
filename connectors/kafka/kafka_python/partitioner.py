"""Each key's partition, as the Java client chooses it. The library hashes one key at a time."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from kafka.partitioner import murmur2

_SEED, _FACTOR = 0x9747B28C, 0x5BD1E995
_LONGEST = 256  # All keys are padded to the longest.


def placed(keys: Sequence[bytes | None], count: int) -> list[int]:
    """A record with no key goes anywhere."""
    if count == 1:
        return [0] * len(keys)
    present = [key for key in keys if key is not None]
    numbers: list[int] = ((_hashes(present) & 0x7FFFFFFF) % count).tolist()
    if len(present) == len(keys):
        return numbers
    keyed = iter(numbers)
    return [random.randrange(count) if key is None else next(keyed) for key in keys]


def _hashes(keys: list[bytes]) -> Any:
    """MurmurHash2 of all the keys, four bytes at a time."""
    lengths = np.fromiter(map(len, keys), np.uint32, len(keys))
    if (longest := int(lengths.max(initial=0))) > _LONGEST:
        return np.fromiter(map(murmur2, keys), np.uint32, len(keys))
    width, whole = longest // 4 + 1, lengths // 4
    words = np.array(keys, f"S{4 * width}").view("<u4").reshape(-1, width)
    mixed = words * np.uint32(_FACTOR)
    mixed = (mixed ^ mixed >> 24) * np.uint32(_FACTOR)
    hashes = lengths ^ np.uint32(_SEED)
    for column in range(width - 1):
        hashes = np.where(column < whole, hashes * np.uint32(_FACTOR) ^ mixed[:, column], hashes)
    tails = words[np.arange(len(keys)), whole]
    hashes = np.where(lengths % 4, (hashes ^ tails) * np.uint32(_FACTOR), hashes)
    hashes = (hashes ^ hashes >> 13) * np.uint32(_FACTOR)
    return hashes ^ hashes >> 15
