"""Kafka records as documents: JSON, plain text or a schema registry's formats, and back again."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from termsieve.connectors.formats import json_values
from termsieve.connectors.formats.batch import MAX_ID_LENGTH, Batch, Id
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.records import Decoder
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES, OVERSIZED, Rejection
from termsieve.connectors.kafka.client import Admin
from termsieve.connectors.kafka.records import Run
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.topics import rules_of
from termsieve.connectors.registry.frames import framed, framed_key
from termsieve.extras import needs
from termsieve.paths import MISSING, find

_NOT_TEXT = Rejection("unreadable", "kafka.value is text, and the record is not UTF-8")
_NO_REGISTRY = Rejection(
    "unreadable", "the value is in a schema registry's wire format; set kafka.registry.url"
)
_NO_RECORD = Rejection("unreadable", "the value is neither a record nor text")
_TOMBSTONE = Rejection("unreadable", "a tombstone")  # Only ever holds a row's place.


class Decoded(NamedTuple):
    """What a run holds. A row of the run that is neither accepted nor rejected is a tombstone."""

    batch: Batch  # The accepted records.
    rows: Sequence[int]  # The row in the run of each.
    rejections: dict[int, Rejection]
    erased: dict[int, Id]  # The tombstones' ids, if keys are ids.


def compacted_topics(admin: Admin, settings: KafkaSettings) -> set[str]:
    return {t for t in settings.input + settings.learn_only if rules_of(admin, t).compacted}


class Values:
    """One for each loop. While a registry that it needs is away, it raises `Unavailable`."""

    def __init__(
        self,
        settings: KafkaSettings,
        fields: Fields,
        emit: str | None,
        compacted: Collection[str] = (),
    ) -> None:
        self._settings, self._fields, self._emit = settings, fields, emit
        self.keyed: set[str] = set()  # The topics whose keys are ids.
        if settings.id == "key":
            self.keyed = {*settings.input, *settings.learn_only}
        elif settings.id is None and settings.label != "key":
            self.keyed = set(compacted)
        self._input_keyed = not self.keyed.isdisjoint(settings.input)
        self._decoders: dict[str, Decoder] = {}
        self._findings: dict[str, list[str]] = {}
        self._schemas = self._output = None
        if settings.registry.url:
            with needs("registry", "kafka.registry"):
                from termsieve.connectors.registry.output import AvroOutput
                from termsieve.connectors.registry.schemas import schemas_at
            self._schemas = schemas_at(settings.registry)
            if emit and settings.output_format == "avro":
                self._output = AvroOutput(self._schemas, settings.output, fields, emit)

    def check(self) -> list[str]:
        """Ask the registry, if there is one, whether it takes our login."""
        if not self._schemas:
            return []
        self._schemas.client.probe()
        return [f"kafka.registry: reached {', '.join(self._settings.registry.url)}"]

    def findings(self) -> Iterator[str]:
        """Warnings about all the records so far. Any thread may ask, even during a `decode`."""
        for topic, findings in self._findings.copy().items():
            yield from (f"{topic}: {finding}" for finding in findings)

    def decode(self, run: Run) -> Decoded:
        topic, labels = run.partition.topic, self._labels(run) if self._settings.label else None
        records, learn_only = self._records(run, labels), topic in self._settings.learn_only
        ids = None
        if topic in self.keyed or (learn_only and self._input_keyed):
            keys = list(map(_short, self._keys(run)))
            stated = [None] * len(keys)
            if self._fields.id:
                records = json_values.parse(records) if bytes in map(type, records[:1]) else records
                stated = list(map(self._stated_id, records))
            # A topic of labels may be keyed by something else, so there the field comes first.
            choices = (
                zip(stated, keys, strict=True) if learn_only else zip(keys, stated, strict=True)
            )
            ids = [second if first is None else first for first, second in choices]
        given = labels and [MISSING if label is None else label for label in labels]
        batch = (decoder := self._decoder(topic)).decode(records, ids, given)
        if batch.label_only:  # A topic of labels needs no text and no time.
            decoder.absent = {p: key for p, key in decoder.absent.items() if key == "id"}
        self._findings[topic] = list(decoder.findings())
        if learn_only and batch.ids:
            for row, (text, label) in enumerate(zip(batch.texts, batch.labels, strict=True)):
                # A schema may give each record a text. An empty one must not replace a document.
                if not text and label is not None and batch.ids[row] is not None:
                    batch.label_only.add(row)
                elif ids and topic not in self.keyed and row not in batch.label_only:
                    batch.ids[row] = None if stated[row] is None else batch.ids[row]
        if not batch.rejections:
            return Decoded(batch, range(len(batch)), {}, {})

        rejections = {}
        erased: dict[int, Id] = {}
        for row, rejection in sorted(batch.rejections.items()):
            if (value := run.values[row]) is not None:
                unread = not self._schemas and rejection.reason == "unreadable"
                is_framed = unread and framed(value, run.headers[row])
                rejections[row] = _NO_REGISTRY if is_framed else rejection
            elif topic in self.keyed and batch.ids and (key := batch.ids[row]) is not None:
                erased[row] = key
        rows = [row for row in range(len(batch)) if row not in batch.rejections]
        return Decoded(batch.take(rows), rows, rejections, erased)

    def encode(
        self, run: Run, rows: Sequence[int], outputs: Sequence[bytes]
    ) -> Sequence[bytes | Rejection]:
        """The JSON outputs of these rows, in `kafka.output_format`."""
        if not self._output:
            return outputs
        sources = [framed(run.values[row] or b"", run.headers[row]) for row in rows]
        return list(map(self._output.encode, sources, outputs))

    def _decoder(self, topic: str) -> Decoder:
        if topic not in self._decoders:
            if topic in self._settings.learn_only:  # Nothing is added, so no field can clash.
                has_ids = bool(self._fields.id) or self._input_keyed or topic in self.keyed
                decoder = Decoder(self._fields, None, label_only=has_ids)
            else:
                decoder = Decoder(self._fields, self._emit)
            self._decoders[topic] = decoder
        return self._decoders[topic]

    def _records(self, run: Run, labels: list[str | None] | None) -> list[Any]:
        if not self._schemas and self._settings.value == "json" and None not in run.values:
            return list(run.values)  # The decoder is quickest when it parses them itself.
        records: list[Any] = [_TOMBSTONE] * len(run.values)
        plain = {row: value for row, value in enumerate(run.values) if value is not None}
        if self._schemas:
            frames = {row: f for row, v in plain.items() if (f := framed(v, run.headers[row]))}
            for row, value in zip(frames, self._schemas.read([*frames.values()]), strict=True):
                records[row] = value
                del plain[row]
        parse = json_values.parse if self._settings.value == "json" else _texts
        for row, value in zip(plain, parse([*plain.values()]), strict=True):
            records[row] = value
        for row, value in enumerate(records):
            if type(value) is str:
                label = {self._fields.label: labels[row]} if labels and labels[row] else {}
                records[row] = label | {self._fields.text[0]: value}
            elif type(value) not in (dict, Rejection):
                records[row] = _NO_RECORD
        return records

    def _stated_id(self, record: Any) -> Any:
        found = find(record, self._fields.id or "", False, json_values.opened)
        return None if found is MISSING else json_values.values_of([found])[0]

    def _labels(self, run: Run) -> list[str | None]:
        if self._settings.label == "key":
            return self._keys(run)
        name = str(self._settings.label).removeprefix("header:")
        return [_spelt(dict(headers or ()).get(name)) for headers in run.headers]

    def _keys(self, run: Run) -> list[str | None]:
        """A key in the wire format stands for its value, whichever schema wrote it."""
        keys = list(map(_spelt, run.keys))
        if self._schemas:
            frames = {row: f for row, key in enumerate(run.keys) if (f := framed_key(key))}
            for row, key in zip(frames, self._schemas.read([*frames.values()]), strict=True):
                if type(key) is not Rejection:
                    keys[row] = key if type(key) is str else msgspec.json.encode(key).decode()
        return keys


def _short(key: str | None) -> str | None:
    """Any key is legal in Kafka, so one that is too long for an id gives way to its digest."""
    return hashlib.sha256(key.encode()).hexdigest() if key and len(key) > MAX_ID_LENGTH else key


def _texts(values: Sequence[bytes]) -> list[Any]:
    texts: list[Any] = [_NOT_TEXT] * len(values)
    for row, value in enumerate(values):
        if len(value) > MAX_RECORD_BYTES:
            texts[row] = OVERSIZED
        elif value[:2] != b"\0\0":  # That begins a frame, and never text.
            with suppress(UnicodeDecodeError):
                texts[row] = value.decode()
    return texts


def _spelt(raw: bytes | None) -> str | None:
    """Escapes keep values that are not UTF-8 distinct."""
    return None if raw is None else raw.decode(errors="backslashreplace")
