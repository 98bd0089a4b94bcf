"""Avro payloads, and the parts of Avro schemas that the output's schema is made of."""

import json
import re
from io import BytesIO
from typing import Any, NamedTuple

from fastavro import parse_schema, schemaless_reader

from termsieve.connectors.registry.client import Definition

Type = Any  # An Avro schema as JSON: a name, a list for a union, or an object.
Named = dict[str, Type]  # Records, enums and fixed types, by full name.
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Typed(NamedTuple):
    """A value as an Avro record, which is what Avro output is made from."""

    choices: tuple[str, ...]  # The record types that values like it can have.
    name: str
    fields: dict[str, Any]


class Avro:
    def __init__(self, definition: Definition) -> None:
        self.named: Named = {}
        for text in definition.references.values():
            parse_schema(json.loads(text), self.named)
        schema = whole(parse_schema(json.loads(definition.text), self.named), self.named)
        self._schema = prepared(schema)
        branches = schema if isinstance(schema, list) else [schema]
        names = (
            branch.get("name", "") if isinstance(branch, dict) else branch for branch in branches
        )
        self._records = tuple(name for name in names if "fields" in self.named.get(name, ()))
        self._only = None if isinstance(schema, list) else next(iter(self._records), None)

    def read(self, payload: bytes) -> Any:
        stream = BytesIO(payload)
        record: Any = schemaless_reader(stream, self._schema, None)
        if stream.read(1):
            raise ValueError("bytes are left over")
        return record["value"]

    def typed(self, payload: bytes) -> Typed | None:
        # A named type in a union comes as (name, value), and so is written as the same type.
        record: Any = schemaless_reader(
            BytesIO(payload), self._schema, None, return_named_type=True
        )
        value = record["value"]
        name, fields = value if type(value) is tuple else (self._only, value)
        return Typed(self._records, name, fields) if name in self._records else None


def prepared(schema: Type) -> Type:
    """A record whose one field, `value`, has this type. Its bytes are those of the value alone.

    fastavro would parse any other kind of schema again for every payload.
    """
    fields = [{"name": "value", "type": schema}]
    return parse_schema({"type": "record", "name": "TermsievePayload", "fields": fields})


def whole(schema: Type, named: Named) -> Type:
    """A schema that needs no other: each named type is defined where it is first used."""
    defined = set()

    def written(part: Type) -> Type:
        if isinstance(part, list):
            return list(map(written, part))
        if isinstance(part, str):
            return written(named[part]) if part in named else part
        if name := part.get("name"):
            if name in defined:
                return name
            defined.add(name)
        copy = {key: value for key, value in part.items() if not key.startswith("__")}
        if name and "." not in name:
            copy["namespace"] = ""  # Or it would take the namespace of the record around it.
        for key in {"items", "values"} & copy.keys():
            copy[key] = written(copy[key])
        if "fields" in copy:
            copy["fields"] = [field | {"type": written(field["type"])} for field in copy["fields"]]
        return copy

    return written(schema)


def optional(name: str, kind: Type) -> dict[str, Any]:
    """A field that a later version of the schema may add or drop and stay compatible."""
    return {"name": name, "type": ["null", kind], "default": None}
