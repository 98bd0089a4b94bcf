"""Kafka records as documents: JSON or plain text, labelled in the value, the key or a header."""

from collections.abc import Callable, Sequence

import msgspec

from termsieve.connectors.formats.codec import Documents
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.rejection import Rejection
from termsieve.connectors.kafka.records import Run
from termsieve.connectors.kafka.settings import KafkaSettings

_NOT_TEXT = Rejection("unreadable", "kafka.value is text, and the record is not UTF-8")


def documents_of(
    run: Run,
    decode: Callable[[Sequence[bytes]], Documents],
    settings: KafkaSettings,
    fields: Fields,
) -> tuple[Documents, Sequence[int], dict[int, Rejection]]:
    """The documents in a run, the row of each, and the rejected rows. The rest are tombstones."""
    labels = _labels(run, settings.label) if settings.label else None
    values: Sequence[bytes | None] = run.values
    if settings.value == "text":
        values = list(map(_as_object(fields), values, labels or [None] * len(values)))
    tombstones = {row for row, v in enumerate(values) if v is None} if None in values else set()

    documents = decode([v or b"" for v in values] if tombstones else values)  # type: ignore[arg-type]
    if labels:
        documents.labels[:] = labels
    if not documents.rejections:
        return documents, range(len(values)), {}
    rejections = {
        row: _NOT_TEXT if settings.value == "text" and not values[row] else rejection
        for row, rejection in documents.rejections.items()
        if row not in tombstones
    }
    rows = [row for row in range(len(values)) if row not in documents.rejections]
    return documents.take(rows), rows, rejections


def _labels(run: Run, place: str) -> list[str | None]:
    found = run.keys
    if place != "key":
        name = place.removeprefix("header:")
        found = [dict(headers or ()).get(name) for headers in run.headers]
    # Escapes keep labels that are not UTF-8 distinct.
    return [None if raw is None else raw.decode(errors="backslashreplace") for raw in found]


def _as_object(fields: Fields) -> Callable[[bytes | None, str | None], bytes | None]:
    """Wrap plain text in the object that the rest of the pipeline expects; b"" if it is no text."""

    def wrap(value: bytes | None, label: str | None) -> bytes | None:
        if value is None:
            return None
        try:
            record = {fields.text[0]: value.decode()}
        except UnicodeDecodeError:
            return b""
        return msgspec.json.encode(record if label is None else {fields.label: label} | record)

    return wrap
