"""Avro output: the input's record without its text and with our fields, under a derived schema."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import msgspec
from fastavro import schemaless_writer

from termsieve.connectors.formats import json_values
from termsieve.connectors.formats.fields import MODEL_FIELD, VECTOR_FIELD, Fields
from termsieve.connectors.formats.rejection import Rejection
from termsieve.connectors.registry.avro import NAME, Named, Type, prepared, whole
from termsieve.connectors.registry.frames import Framed, frame_of
from termsieve.connectors.registry.json_schema import JsonSchema
from termsieve.connectors.registry.schemas import Schema, Schemas
from termsieve.errors import ConfigError
from termsieve.paths import key_of

_FEATURES = {"type": "map", "values": "double"}
_RESULTS: dict[str, Type] = {
    "features": _FEATURES,
    "vector": _FEATURES,
    "tokens": {"type": "array", "items": "string"},
    "text": "string",
}
_SUFFIX = "Filtered"  # Or a consumer might take the derived record for the input's own class.


class AvroOutput:
    def __init__(self, schemas: Schemas, topic: str, fields: Fields, emit: str) -> None:
        if emit not in _RESULTS:
            raise ConfigError(f"kafka.output_format is avro, which cannot hold emit: {emit}")
        name = fields.added(emit)[0]
        if not NAME.fullmatch(name):
            raise ConfigError("fields.output: an Avro field's name has only letters, digits and _")
        self._ours: dict[str, Type] = {name: _RESULTS[emit]}
        if emit == "vector":
            self._ours[VECTOR_FIELD] = {"type": "array", "items": "float"}
        self._ours[MODEL_FIELD] = "string"
        self._schemas, self._subject = schemas, f"{topic}-value"
        self._text = () if fields.keep_text else fields.text
        self._nested = [path for path in self._text if "." in path]
        # It skips the other fields, which is quicker than parsing them.
        self._parse = msgspec.json.Decoder(msgspec.defstruct("Ours", [*self._ours])).decode
        self._schemaless = JsonSchema()
        self._registered: dict[tuple[bytes, tuple[str, ...]], tuple[bytes, Type]] = {}

    def encode(self, source: Framed | None, output: bytes) -> bytes | Rejection:
        """From the input's value, if it was framed, and the JSON output."""
        frame, payload = source or (b"", b"")
        schema: Any = self._schemas.schema(frame) if source else self._schemaless
        if typed := schema.typed(payload):
            ours = msgspec.structs.asdict(self._parse(output))
        else:
            if not isinstance(schema, JsonSchema):
                frame, schema = b"", self._schemaless
            # The input's JSON passes through as it came, so it may need the lenient parser.
            if isinstance(others := json_values.parse([output])[0], Rejection):
                return others
            ours = {name: msgspec.json.decode(others.pop(name)) for name in self._ours}
            typed = schema.split(others)
        if (key := (frame, typed.choices)) not in self._registered:
            self._registered[key] = self._register(schema, typed.choices)
        prefix, derived = self._registered[key]
        for path in self._nested:
            _empty(typed.fields, path)
        record = typed.fields | ours
        value = (typed.name + _SUFFIX, record) if len(typed.choices) > 1 else record
        stream = BytesIO()
        try:
            schemaless_writer(stream, derived, {"value": value})
        except Exception as error:  # Its message is left out, since it may quote the document.
            detail = f"the record does not fit the output's Avro schema ({type(error).__name__})"
            return Rejection("unreadable", detail)
        return prefix + stream.getvalue()

    def _register(self, schema: Schema, choices: Sequence[str]) -> tuple[bytes, Type]:
        records = [self._derived(schema.named, name) for name in choices]
        derived = whole(records if len(records) > 1 else records[0], schema.named)
        return frame_of(self._schemas.client.register(self._subject, derived)), prepared(derived)

    def _derived(self, named: Named, name: str) -> Type:
        fields = {field["name"]: field for field in named[name]["fields"]}
        dropped = {key_of(fields, path) for path in self._text} | self._ours.keys()
        kept = [field for key, field in fields.items() if key not in dropped]
        ours = [{"name": key, "type": kind} for key, kind in self._ours.items()]
        return {"type": "record", "name": name + _SUFFIX, "fields": kept + ours}


def _empty(record: Any, path: str) -> None:
    """Text in a nested record is emptied. Its field stays, as other fields may share the type."""
    record = record[1] if type(record) is tuple else record
    if not isinstance(record, dict):
        return
    head, dot, rest = path.partition(".")
    if (key := key_of(record, path)) is not None:
        if isinstance(record[key], str | bytes | list):
            record[key] = record[key][:0]
    elif dot and (key := key_of(record, head)) is not None:
        _empty(record[key], rest)
