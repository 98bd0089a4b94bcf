"""Output records as lines: JSON objects, or examples for Vowpal Wabbit."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import repeat
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Raw

from termsieve.connectors.formats.batch import Batch, Columns, Rendered, extended
from termsieve.connectors.formats.cells import without_point
from termsieve.connectors.formats.fields import MODEL_FIELD, VECTOR_FIELD, Fields

_json = msgspec.json.Encoder(decimal_format="number")
_VW_SYNTAX = re.compile(r"""[\s\x00-\x1f|:,'%\\]""")
_SINGLE = (str, int, float, Decimal)


class Encoder:
    def __init__(self, fields: Fields, emit: str = "features") -> None:
        self.name = next(iter(fields.added(emit)), None)  # Of the result's field. VW has none.

    def encode(self, batch: Batch, results: Rendered) -> list[bytes]:
        """Each row with its result, and the version of the snapshot that gave it."""
        if self.name is not None:
            return list(map(_json.encode, _completed(batch, results, self.name)))
        tag = f" '{results.version}|".encode()
        rows = zip(_vw_labels(batch.labels), results.values, strict=True)
        return [label + tag + features for label, features in rows]

    def lines(self, batch: Batch, results: Rendered) -> bytes:
        """The same, each with a line feed."""
        if self.name is not None:
            return _json.encode_lines(_completed(batch, results, self.name))
        return b"\n".join([*self.encode(batch, results), b""])


def _completed(batch: Batch, results: Rendered, name: str) -> list[Any]:
    columns: dict[str, Iterable[Any]] = {name: map(Raw, results.values)}
    if results.vectors is not None:
        columns[VECTOR_FIELD] = map(Raw, results.vectors)
    columns[MODEL_FIELD] = repeat(results.version)
    others = batch.others
    return others.extended(columns) if isinstance(others, Columns) else extended(others, columns)


def _vw_labels(labels: list[object]) -> Iterator[bytes]:
    """Tags are separated by commas, as `--multilabel_oaa` takes them."""
    spell = lru_cache(None, typed=True)(_vw_label)
    for label in labels:
        if isinstance(label, list):
            tags = (spell(tag) for tag in label if isinstance(tag, _SINGLE))
            yield b",".join(dict.fromkeys(filter(None, tags)))
        else:
            yield spell(label) if isinstance(label, _SINGLE) else b""


def _vw_label(label: object) -> bytes:
    """VW has no escapes, so what it would read as syntax is percent-encoded. It refuses 1.0."""
    text = str(label).lower() if isinstance(label, bool) else without_point(str(label).strip())
    return _VW_SYNTAX.sub(lambda match: quote(match[0], safe=""), text).encode()
