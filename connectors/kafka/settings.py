"""The `kafka` section of the configuration."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from termsieve.schema import Seconds, Section


class Security(Section):
    protocol: Annotated[
        Literal["plaintext", "ssl", "sasl_plaintext", "sasl_ssl"],
        Meta(description="How to reach the brokers. TLS verifies certificates and host names."),
    ] = "plaintext"
    ca_file: Annotated[
        str | None, Meta(description="PEM authorities to trust; by default the system's.")
    ] = None
    cert_file: Annotated[str | None, Meta(description="PEM client certificate, for mTLS.")] = None
    key_file: Annotated[str | None, Meta(description="PEM client key, for mTLS.")] = None
    mechanism: Annotated[
        Literal["plain", "scram-sha-256", "scram-sha-512"], Meta(description="SASL mechanism.")
    ] = "scram-sha-512"
    username: Annotated[str | None, Meta(description="SASL user.")] = None
    password_file: Annotated[str | None, Meta(description="File with the SASL password.")] = None
    password_env: Annotated[
        str, Meta(description="Variable with the SASL password, where there is no file.")
    ] = "TERMSIEVE_KAFKA_PASSWORD"


class KafkaSettings(Section):
    brokers: Annotated[tuple[str, ...], Meta(description="Bootstrap servers, as `host:port`.")]
    input: Annotated[tuple[str, ...], Meta(description="Topics to filter and learn from.")]
    output: Annotated[str, Meta(description="Topic for the filtered documents.")]
    learn_only: Annotated[
        tuple[str, ...], Meta(description="Topics that are learnt from and never emitted.")
    ] = ()
    group: Annotated[
        str | None, Meta(description="Consumer group; by default `termsieve.<output>`.")
    ] = None
    models: Annotated[
        str | None, Meta(description="Topic for snapshots; by default `<output>.models`.")
    ] = None
    dead_letters: Annotated[
        str | None, Meta(description="Topic for bad records; by default `<output>.dead-letters`.")
    ] = None
    client: Annotated[
        Literal["kafka-python", "librdkafka"],
        Meta(description="Client library. `librdkafka` needs the extra of that name."),
    ] = "kafka-python"
    exactly_once: Annotated[
        bool, Meta(description="Write output, dead letters and offsets in transactions.")
    ] = False
    session_timeout: Annotated[
        Seconds, Meta(description="How long a silent replica keeps its partitions.")
    ] = Seconds(10)
    value: Annotated[
        Literal["json", "text"], Meta(description="What a record's value is: an object, or text.")
    ] = "json"
    label: Annotated[
        str | None,
        Meta(description="Take the label from the `key` or a `header:NAME`, not the value."),
    ] = None
    security: Security = Security()
    consumer: Annotated[
        dict[str, Any], Meta(description="Other consumer settings, in the client's own names.")
    ] = {}
    producer: Annotated[
        dict[str, Any], Meta(description="Other producer settings, in the client's own names.")
    ] = {}
