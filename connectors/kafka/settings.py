"""The `kafka` section of the configuration."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from termsieve.connectors.kafka.security import Security
from termsieve.connectors.registry.settings import RegistrySettings
from termsieve.schema import Seconds, Section

# Client settings that may not pass through, in either client's spelling, and why not.
_RESERVED = {
    "the delivery guarantee depends on it": (
        "acks request.required.acks enable.idempotence retries message.send.max.retries "
        "partitioner enable.auto.commit auto.commit.enable auto.offset.reset isolation.level "
        "allow.auto.create.topics partition.assignment.strategy group.protocol "
        "enable.partition.eof delivery.report.only.error default.topic.config "
        "key.serializer value.serializer key.deserializer value.deserializer"
    ),
    "use kafka.brokers": "bootstrap.servers metadata.broker.list",
    "use kafka.group": "group.id",
    "use kafka.exactly_once": "transactional.id",
    "use kafka.session_timeout": "session.timeout.ms",
    "it follows the topic's max.message.bytes": "max.request.size message.max.bytes",
    "use kafka.security, which keeps secrets out of the configuration": (
        "security.protocol sasl.password sasl.plain.password ssl.password ssl.key.password "
        "sasl.oauthbearer.client.secret sasl.oauthbearer.client.credentials.client.secret "
        "ssl.key.pem ssl.keystore.password"
    ),
}


class KafkaSettings(Section, frozen=True):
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
    examples: Annotated[
        str | None, Meta(description="Topic for training examples; by default none are written.")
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
    model_wait: Annotated[
        Seconds, Meta(description="How long a filter on a cold start waits for a silent learner.")
    ] = Seconds(30)
    keep_models: Annotated[
        Annotated[int, Meta(ge=2)] | None,
        Meta(description="Snapshots to keep; by default all used within the input's retention."),
    ] = None
    value: Annotated[
        Literal["json", "text"], Meta(description="What a record's value is: an object, or text.")
    ] = "json"
    label: Annotated[
        str | None,
        Meta(description="Take the label from the `key` or a `header:NAME`, not the value."),
    ] = None
    id: Annotated[
        Literal["key", "field"] | None,
        Meta(
            description="Take a document's id from the `key`, or the `field` that `fields.id` "
            "names; by default the key on a compacted topic."
        ),
    ] = None
    output_format: Annotated[
        Literal["json", "avro"], Meta(description="How outputs are encoded. Avro needs a registry.")
    ] = "json"
    security: Security = Security()
    registry: RegistrySettings = RegistrySettings()
    consumer: Annotated[
        dict[str, Any], Meta(description="Other consumer settings, in the client's own names.")
    ] = field(default_factory=dict)
    producer: Annotated[
        dict[str, Any], Meta(description="Other producer settings, in the client's own names.")
    ] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.servers or not self.input:
            raise ValueError("brokers and input must not be empty")
        for server in self.servers:
            if not re.fullmatch(r"(\[.+\]|[^:/\s]+)(:\d{1,5})?", server):
                raise ValueError(f"brokers: {server!r} is not host:port")
        if self.label is not None and not re.fullmatch(r"key|header:.+", self.label):
            raise ValueError("label must be `key` or `header:NAME`")
        if self.id == self.label == "key":
            raise ValueError("kafka.id and kafka.label cannot both be the key")
        if self.output_format == "avro" and not self.registry.url:
            raise ValueError("kafka.output_format is avro, which needs kafka.registry.url")
        self._check_topics()
        for side, options in (("consumer", self.consumer), ("producer", self.producer)):
            for name in options:
                for why, names in _RESERVED.items():
                    if name.replace("_", ".").removeprefix("topic.") in names.split():
                        raise ValueError(f"{side}.{name} cannot be set: {why}")

    def _check_topics(self) -> None:
        seen: dict[str, str] = {}
        for key, topic in self.topics:
            if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", topic):
                raise ValueError(f"{key}: {topic!r} is not a legal topic name")
            if topic in seen:
                raise ValueError(f"kafka.{seen[topic]} and kafka.{key} are one topic, {topic!r}")
            seen[topic] = key

    @property
    def servers(self) -> list[str]:
        """The brokers, which Kafka's own tools list with commas."""
        return [part.strip() for entry in self.brokers for part in entry.split(",") if part.strip()]

    @property
    def group_id(self) -> str:
        return self.group or f"termsieve.{self.output}"

    @property
    def election_group(self) -> str:
        return f"{self.group_id}.learner"

    @property
    def model_topic(self) -> str:
        return self.models or f"{self.output}.models"

    @property
    def dead_letter_topic(self) -> str:
        return self.dead_letters or f"{self.output}.dead-letters"

    @property
    def topics(self) -> list[tuple[str, str]]:
        """Every topic, after the key that names it."""
        return [
            *(("input", topic) for topic in self.input),
            *(("learn_only", topic) for topic in self.learn_only),
            ("output", self.output),
            ("models", self.model_topic),
            ("dead_letters", self.dead_letter_topic),
            *([("examples", self.examples)] if self.examples is not None else []),
        ]
