"""The registry's REST API, through Confluent's client, with its failures in Kafka's words."""

import json
import os
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from uuid import UUID

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from termsieve.connectors.credentials import check_certificates, read_secret
from termsieve.connectors.kafka.failures import LoginFailed, Unavailable
from termsieve.connectors.registry.settings import RegistrySettings
from termsieve.errors import ConfigError

TIMEOUT = 5.0
_NOT_FOUND = {40401, 40402, 40403}  # The registry's own codes: no such subject, version or schema.
_UNCLEAR = {400, 404, 422}
_UNAUTHORIZED, _FORBIDDEN, _INCOMPATIBLE, _INVALID = 401, 403, 409, 422


class Definition(NamedTuple):
    kind: str  # AVRO, PROTOBUF or JSON.
    text: str
    references: dict[str, str]  # By name, each after those that it needs.


class UnknownSchemaError(Exception):
    pass


class _UnclearError(Unavailable):
    """A refusal that may come from a proxy or a wrong address, or be about the request."""


class Client:
    """Threads may share it."""

    def __init__(self, settings: RegistrySettings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._address = ", ".join(settings.url)
        self._rest = self._connect()

    def definition(self, identity: int | UUID) -> Definition:
        with suppress(_UnclearError):
            return self._definition(identity)
        # A damaged value may name an id that the registry cannot parse, or a GUID where it has no
        # such call. That must not pass for an outage, or one record would stop the stream.
        self.probe()
        try:
            return self._definition(identity)
        except _UnclearError:
            raise UnknownSchemaError from None

    def register(self, subject: str, schema: object) -> int:
        """The id of an Avro schema, which the registry adds to the subject unless it has it."""
        with self._asking() as rest:
            try:
                return int(rest.register_schema(subject, Schema(json.dumps(schema), "AVRO")))
            except SchemaRegistryError as error:
                if error.http_status_code not in (_INCOMPATIBLE, _INVALID):
                    raise
                raise ConfigError(
                    f"kafka.output_format: the schema registry refuses the output's schema under "
                    f"the subject {subject}; check that subject's compatibility level and mode "
                    f"({error.error_message})"
                ) from None

    def probe(self) -> None:
        with self._asking() as rest:
            try:
                rest.get_schema_types()
            except SchemaRegistryError as error:
                if error.http_status_code != _FORBIDDEN:  # A login may be allowed its schemas only.
                    raise

    def _definition(self, identity: int | UUID) -> Definition:
        with self._asking() as rest:
            schema = _schema(rest, identity, None)
            # Python has no parser for the text of a .proto file, so the registry compiles it.
            form = "serialized" if schema.schema_type == "PROTOBUF" else None
            if form:
                schema = _schema(rest, identity, form)
            references: dict[str, str] = {}
            if schema.schema_type != "JSON":
                _collect(rest, schema, form, references)
            return Definition(schema.schema_type or "AVRO", schema.schema_str or "", references)

    @contextmanager
    def _asking(self) -> Iterator[SchemaRegistryClient]:
        with self._lock:
            try:
                yield self._rest
            except ConfigError:
                raise
            except Exception as error:  # The client lets through whatever its HTTP library raises.
                if isinstance(error, SchemaRegistryError) and error.error_code in _NOT_FOUND:
                    raise UnknownSchemaError from None
                self._rest.close()
                self._rest = self._connect()  # The password or the certificate may have changed.
                raise self._failure(error) from None

    def _failure(self, error: Exception) -> Unavailable:
        registry, status = f"the schema registry at {self._address}", None
        if isinstance(error, SchemaRegistryError):
            status = error.http_status_code
        if status == _UNAUTHORIZED:
            return LoginFailed(
                f"{registry} refused the login: check kafka.registry.username and the password"
            )
        if status == _FORBIDDEN:
            return LoginFailed(
                f"{registry} forbids the request: let kafka.registry.username read the input's "
                "schemas, and for Avro output write the output's subject"
            )
        if "certificate verify failed" in str(error):
            return LoginFailed(
                f"the TLS certificate of {registry} is not trusted: check kafka.registry.ca_file "
                f"and the host name ({error})"
            )
        cause = f"HTTP {status}" if status else str(error) or type(error).__name__
        kind = _UnclearError if status in _UNCLEAR else Unavailable
        return kind(f"cannot reach {registry}: check kafka.registry.url ({cause})")

    def _connect(self) -> SchemaRegistryClient:
        settings, system = self._settings, ssl.get_default_verify_paths()
        key_password = os.environ.get(settings.key_password_env, "")
        files = settings.ca_file, settings.cert_file, settings.key_file
        if any(files):
            check_certificates("kafka.registry", *files, key_password)
        options: dict[str, Any] = {
            "url": ",".join(settings.url),
            "timeout": TIMEOUT,
            "max.retries": 0,  # The daemon's loops retry, and stay responsive meanwhile.
            "ssl.ca.location": settings.ca_file or system.cafile or system.capath,
            "ssl.certificate.location": settings.cert_file,
            "ssl.key.location": settings.key_file,
            "ssl.key.password": key_password if settings.cert_file else None,
        }
        if settings.username:
            key = "kafka.registry.password_file"
            password = read_secret(settings.password_file, settings.password_env, key)
            options["basic.auth.user.info"] = f"{settings.username}:{password}"
        return SchemaRegistryClient(options)


def _schema(rest: Any, identity: int | UUID, form: str | None) -> Any:
    rest.clear_caches()  # They would answer in whichever form was first asked for.
    if isinstance(identity, UUID):
        return rest.get_schema_by_guid(str(identity), form)
    return rest.get_schema(identity, fmt=form)


def _collect(rest: Any, schema: Any, form: str | None, found: dict[str, str]) -> None:
    for reference in schema.references or ():
        if reference.name not in found:
            # Old records may still use a version that has since been deleted.
            inner = rest.get_version(reference.subject, reference.version, True, form).schema
            _collect(rest, inner, form, found)
            found[reference.name] = inner.schema_str
