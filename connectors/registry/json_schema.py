"""JSON payloads. Their schema is not enforced; it only gives Avro output its fields."""

import json
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from termsieve.connectors.formats import json_values
from termsieve.connectors.formats.batch import Record
from termsieve.connectors.formats.rejection import Rejection
from termsieve.connectors.registry.avro import NAME, Type, Typed, optional
from termsieve.connectors.registry.client import Definition

REST = "other_fields"
_RECORD = "Document"
_SCALARS: dict[str, tuple[Type, Any]] = {
    "string": ("string", str),
    "integer": ("long", Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]),
    "number": ("double", float),
    "boolean": ("boolean", bool),
}


class JsonSchema:
    """Declared scalars and lists of them become fields. The rest is one JSON object, `REST`."""

    def __init__(self, definition: Definition | None = None) -> None:
        schema = json.loads(definition.text) if definition else {}
        properties = schema.get("properties", {}) if isinstance(schema, dict) else {}
        types = {
            name: found
            for name, declared in properties.items()
            if NAME.fullmatch(name) and name != REST and (found := _types(declared))
        }
        self._parsers = {
            name: msgspec.json.Decoder(python | None).decode for name, (_, python) in types.items()
        }
        fields = [*(optional(n, avro) for n, (avro, _) in types.items()), optional(REST, "string")]
        self.named = {_RECORD: {"type": "record", "name": _RECORD, "fields": fields}}

    def read(self, payload: bytes) -> Record | Rejection:
        return json_values.parse([payload])[0]

    def typed(self, payload: bytes) -> None:
        return None

    def split(self, others: Record) -> Typed:
        """From the fields that pass through, still unparsed."""
        fields = {}
        for name in self._parsers.keys() & others.keys():
            with suppress(msgspec.DecodeError):  # It is not as declared, and stays with the rest.
                fields[name] = self._parsers[name](others[name])
                del others[name]
        fields[REST] = msgspec.json.encode(others).decode() if others else None
        return Typed((_RECORD,), _RECORD, fields)


def _types(declared: Any) -> tuple[Type, Any] | None:
    """The Avro and Python types of a property that is a scalar or a list of them, or else null."""
    if not isinstance(declared, dict):
        return None
    if choices := declared.get("oneOf") or declared.get("anyOf"):
        choices = [c for c in choices if not (isinstance(c, dict) and c.get("type") == "null")]
        return _types(choices[0]) if len(choices) == 1 else None
    kinds = declared.get("type", [])
    kind = " ".join(k for k in ([kinds] if isinstance(kinds, str) else kinds) if k != "null")
    if kind == "array" and (items := _types(declared.get("items"))):
        return {"type": "array", "items": items[0]}, list[items[1]]  # type: ignore[valid-type]
    return _SCALARS.get(kind)
