"""The wire format: each value names its schema, which is fetched once and then reads it."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, Protocol
from uuid import UUID

from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES, OVERSIZED, Rejection
from termsieve.connectors.registry.avro import Avro, Named, Typed
from termsieve.connectors.registry.client import Client, UnknownSchemaError
from termsieve.connectors.registry.frames import Framed
from termsieve.connectors.registry.json_schema import JsonSchema
from termsieve.connectors.registry.protobuf import Protobuf
from termsieve.connectors.registry.settings import RegistrySettings

KEPT = 1000  # Schemas in memory.


class Schema(Protocol):
    named: Named

    def read(self, payload: bytes) -> Any:
        """The value, in plain Python types. A damaged payload may raise any exception."""

    def typed(self, payload: bytes) -> Typed | None:
        """A payload that has been read. None where the JSON output serves instead."""


class Schemas:
    """Threads may share it. It raises `Unavailable` if it needs the registry and that is away."""

    def __init__(self, settings: RegistrySettings) -> None:
        self.client = Client(settings)
        self.schema = lru_cache(KEPT)(self._fetch)

    def read(self, values: Sequence[Framed]) -> list[Any]:
        """Each value, or a rejection."""
        schemas: dict[bytes, Schema | Rejection] = {}
        for frame in {frame for frame, _ in values}:
            try:
                schemas[frame] = self.schema(frame)
            except UnknownSchemaError:  # Not remembered: it may be registered a moment later.
                detail = f"the registry has no schema {_identity(frame)}; check kafka.registry.url"
                schemas[frame] = Rejection("unreadable", detail)
        return [_read(schemas[frame], frame, payload) for frame, payload in values]

    def _fetch(self, frame: bytes) -> Schema | Rejection:
        definition = self.client.definition(_identity(frame))
        try:
            readers: dict[str, Any] = {"AVRO": Avro, "PROTOBUF": Protobuf, "JSON": JsonSchema}
            schema: Schema = readers[definition.kind](definition)
        except Exception as error:  # Each library has exceptions of its own.
            detail = f"the {definition.kind} schema {_identity(frame)} is unusable: {error!r}"
            return Rejection("unreadable", detail)
        return schema


@cache
def schemas_at(settings: RegistrySettings) -> Schemas:
    """One for the process, so that a loop which reconnects keeps the schemas that it had."""
    return Schemas(settings)


def _identity(frame: bytes) -> int | UUID:
    return UUID(bytes=frame[1:]) if frame[0] else int.from_bytes(frame[1:])


def _read(schema: Schema | Rejection, frame: bytes, payload: bytes) -> Any:
    if isinstance(schema, Rejection):
        return schema
    if len(payload) > MAX_RECORD_BYTES:
        return OVERSIZED
    try:
        return schema.read(payload)
    except Exception as error:  # Its message is left out, since it may quote the document.
        detail = f"the value does not match its schema, {_identity(frame)} ({type(error).__name__})"
        return Rejection("unreadable", detail)
