"""Values from Confluent's own serializers, read and written again, with no broker."""

import json
import random
import ssl
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, header_schema_id_serializer

from termsieve.connectors.formats.batch import Rendered
from termsieve.connectors.formats.output import Encoder
from termsieve.connectors.kafka.failures import LoginFailed, Unavailable
from termsieve.connectors.kafka.records import Partition, Run
from termsieve.connectors.kafka.values import Values
from termsieve.connectors.registry.schemas import schemas_at
from termsieve.daemon.config import load_config
from termsieve.errors import ConfigError
from tests.support.registry import Registry, messages, record_of

OURS = {"features": {"wörd": 1.25}, "termsieve_model": "v1"}
PLAIN = record_of("Review", text="string", label="string")
REVIEW = {"text": "a secret text", "label": "x"}
NOON = datetime(2024, 2, 29, 12, 0, 0, 123000, UTC)


@pytest.fixture
def registry():
    schemas_at.cache_clear()
    with Registry() as registry:
        yield registry


class Pipe:
    """The way of a run through the daemon, with a made-up result."""

    def __init__(self, url, *settings):
        topics = "kafka.brokers=unused:1", "kafka.input=in", "kafka.output=out"
        self.config = config = load_config(None, [*topics, f"kafka.registry.url={url}", *settings])
        self.values = Values(config.kafka, config.fields, config.emit)

    def __call__(self, *values, keys=None, headers=None, result=OURS["features"], vectors=None):
        nothing = [None] * len(values)
        run = Run(Partition("in", 0), nothing, keys or nothing, values, headers or nothing, nothing)
        self.batch, rows, self.rejections, self.erased = self.values.decode(run)
        rendered = Rendered("v1", [json.dumps(result).encode()] * len(rows), vectors)
        outputs = Encoder(self.config.fields, self.config.emit).encode(self.batch, rendered)
        return self.values.encode(run, rows, outputs)


def both_outputs(registry, values, *settings):
    """The batch, its JSON output, and its Avro output as Confluent's deserializer reads it."""
    pipe = Pipe(registry.url, *settings)
    avro = Pipe(registry.url, "kafka.output_format=avro", *settings)(*values)
    outputs = list(map(json.loads, pipe(*values)))
    assert not pipe.rejections
    return pipe.batch, outputs, list(map(registry.avro_reader("out"), avro))


def test_avro_with_nested_fields_unions_logical_types_and_references(registry):
    person = record_of(
        "acme.Person", name="string", tier={"type": "enum", "name": "Tier", "symbols": ["A"]}
    )
    post = record_of("acme.Post", body=["null", "string"], by="acme.Person")
    client = registry.client()
    client.register_schema("person", Schema(json.dumps(person)))
    needs = [SchemaReference("acme.Person", "person", 1)]
    client.register_schema("post", Schema(json.dumps(post), "AVRO", needs))
    schema = record_of(
        "shop.Review",
        title="string",
        post=["null", "acme.Post"],
        quoted=["null", "acme.Post"],
        tags={"type": "array", "items": "string"},
        at={"type": "long", "logicalType": "timestamp-millis"},
        day={"type": "int", "logicalType": "date"},
        price={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        key={"type": "string", "logicalType": "uuid"},
        blob="bytes",
        parent=["null", "shop.Review"],
    )
    write = registry.avro(schema, [SchemaReference("acme.Post", "post", 1)])
    by = {"name": "Zoë", "tier": "A"}
    rest = {
        "quoted": {"body": "kept", "by": by},
        "tags": ["x", "y"],
        "at": NOON,
        "day": date(2024, 2, 29),
    }
    rest |= {"price": Decimal("3.10"), "key": UUID(int=7), "blob": b"\xff", "parent": None}
    old = {"title": "old", "post": None} | rest
    new = {"title": "new", "post": {"body": "text", "by": by}} | rest | {"parent": old}
    settings = "fields.text=title,post.body", "fields.label=tags", "fields.time=at", "fields.id=key"
    batch, outputs, avro = both_outputs(registry, [write(new), write(old)], *settings)

    assert (batch.texts, batch.labels) == (["new\ntext", "old"], [["x", "y"]] * 2)
    assert (batch.times, batch.ids) == ([NOON.timestamp()] * 2, [str(UUID(int=7))] * 2)
    spelt = {"at": "2024-02-29T12:00:00.123000Z", "day": "2024-02-29", "price": 3.1}
    assert (
        outputs[1] == rest | spelt | {"post": None, "key": str(UUID(int=7)), "blob": "/w=="} | OURS
    )
    assert outputs[0]["post"] == {"by": by}
    assert avro == [
        rest | {"post": {"body": "", "by": by}, "parent": old} | OURS,
        rest | {"post": None} | OURS,
    ]


def test_a_union_of_event_types_keeps_each_records_type(registry):
    point = record_of("Point", x="int")
    asked = record_of("Asked", text="string", here=point, there="Point")
    answered = record_of("Answered", text="string", here="Point", there="Point")
    write, place = registry.avro([asked, answered, "string"]), {"here": {"x": 1}, "there": {"x": 2}}
    values = [write((name, {"text": name} | place)) for name in ("Answered", "Asked")]
    pipe = Pipe(registry.url, "kafka.output_format=avro")
    outputs = map(
        registry.avro_reader("out", return_record_name=True), pipe(*values, write("bare"))
    )
    assert list(outputs) == [
        ("AnsweredFiltered", place | OURS),
        ("AskedFiltered", place | OURS),
        {"other_fields": None} | OURS,
    ]
    assert pipe.batch.texts == ["Answered", "Asked", "bare"]


PROTO_FILES = (
    """name: "person.proto" package: "acme"
    message_type {name: "Person" field {name: "name" number: 1 type: TYPE_STRING}}""",
    """name: "review.proto" package: "shop"
    dependency: ["person.proto", "google/protobuf/timestamp.proto",
                 "google/protobuf/wrappers.proto", "google/protobuf/struct.proto"]
    enum_type {name: "Mood" value {name: "SAD" number: 0} value {name: "GLAD" number: 1}}
    message_type {name: "Other" field {name: "body_text" number: 1 type: TYPE_STRING}}
    message_type {name: "Outer" nested_type {name: "Unused"} nested_type {name: "Review"
      nested_type {name: "VotesEntry" options {map_entry: true}
        field {name: "key" number: 1 type: TYPE_INT32}
        field {name: "value" number: 2 type: TYPE_INT64}}
      oneof_decl {name: "source"}
      field {name: "body_text" number: 1 type: TYPE_STRING}
      field {name: "label" number: 2 type_name: ".shop.Mood"}
      field {name: "by" number: 3 type_name: ".acme.Person"}
      field {name: "at" number: 4 type_name: ".google.protobuf.Timestamp"}
      field {name: "stars" number: 5 type_name: ".google.protobuf.Int32Value"}
      field {name: "extra" number: 6 type_name: ".google.protobuf.Struct"}
      field {name: "votes" number: 7 label: LABEL_REPEATED
             type_name: ".shop.Outer.Review.VotesEntry"}
      field {name: "replies" number: 8 label: LABEL_REPEATED type_name: ".shop.Outer.Review"}
      field {name: "hash" number: 9 type: TYPE_UINT64}
      field {name: "raw" number: 10 type: TYPE_BYTES oneof_index: 0}
      field {name: "url" number: 11 type: TYPE_STRING oneof_index: 0}}}""",
)


def test_protobuf_with_nested_messages_references_and_values_that_are_zero(registry):
    review, other = map(messages(*PROTO_FILES), ("shop.Outer.Review", "shop.Other"))
    full = review(body_text="good", label=1, by={"name": "Zoë"}, at=NOON, stars={"value": 0})
    full.MergeFrom(review(extra={"a": [True]}, votes={7: 2**40}, hash=2**64 - 1, raw=b"\xff"))
    full.replies.add(body_text="reply")
    write = registry.protobuf(review)
    values = write(full), write(review()), registry.protobuf(other)(other(body_text="first"))
    batch, outputs, avro = both_outputs(registry, values, "fields.text=body_text", "fields.time=at")

    assert (batch.texts, batch.labels) == (["good", "", "first"], ["GLAD", "SAD", None])
    assert batch.times == [pytest.approx(NOON.timestamp()), None, None]
    zeros = {"label": "SAD", "votes": {}, "replies": [], "hash": "0"}
    same = {"label": "GLAD", "by": {"name": "Zoë"}, "at": "2024-02-29T12:00:00.123Z", "stars": 0}
    same |= {"votes": {"7": 2**40}, "hash": str(2**64 - 1)} | OURS
    reply = zeros | {"body_text": "reply"}
    first = same | {"extra": {"a": [True]}, "raw": "/w==", "replies": [reply]}
    assert outputs == [first, zeros | OURS, OURS]
    unset = dict.fromkeys(["by", "at", "stars", "extra", "raw", "url"])
    first = unset | same | {"extra": '{"a":[true]}', "raw": b"\xff", "replies": [unset | reply]}
    assert avro == [first, unset | zeros | OURS, OURS]


def test_json_loses_no_field_in_avro_whatever_its_schema_declares(registry):
    declared = {
        "label": {"oneOf": [{"type": "null"}, {"type": "string"}]},
        "n": {"type": ["integer", "null"]},
        "tags": {"type": "array", "items": {"type": "string"}},
        "odd name": {"type": "string"},
        "post": {"type": "object"},
    }
    write = registry.json({"properties": declared})
    record = {
        "post": {"body": "text", "n": 1},
        "label": "x",
        "n": 3,
        "tags": ["t"],
        "odd name": "o",
    }
    values = write(record), write(record | {"n": 2**70}), json.dumps(record).encode()
    values += (json.dumps(record | {"label": "half an emoji: \ud83d"}).encode(),)
    batch, outputs, avro = both_outputs(registry, values, "fields.text=post.body")
    assert batch.texts == ["text"] * 4
    assert outputs[0] == outputs[2] == record | {"post": {"n": 1}} | OURS
    rests = [json.loads(each.pop("other_fields")) for each in avro]
    assert [each | rest for each, rest in zip(avro, rests, strict=True)] == outputs
    assert avro[0] == {"label": "x", "n": 3, "tags": ["t"]} | OURS


def test_a_schema_may_change_mid_stream_and_each_is_fetched_once(registry):
    newer = record_of("Review", stars="int", text="string", label="string")
    old, new = registry.avro(PLAIN)(REVIEW), registry.avro(newer)(REVIEW | {"stars": 5})
    pipe, before = Pipe(registry.url, "kafka.output_format=avro"), registry.requests
    outputs = [*pipe(old, new, old), *pipe(new)]
    assert registry.requests - before == 4 and len(registry.subjects["out-value"]) == 2
    stars = [each.get("stars") for each in map(registry.avro_reader("out"), outputs)]
    assert stars == [None, 5, None, 5]


@pytest.mark.parametrize(
    ("settings", "result", "expected"),
    [
        (["emit=tokens"], ["a"], {"tokens": ["a"]}),
        (["emit=text"], "a", {"text": "a"}),
        (["emit=text", "fields.keep_text=true"], "a", REVIEW | {"filtered_text": "a"}),
        (["fields.output=terms"], {}, {"terms": {}}),
    ],
)
def test_avro_holds_what_is_emitted(registry, settings, result, expected):
    pipe = Pipe(registry.url, "kafka.output_format=avro", *settings)
    (output,) = pipe(registry.avro(PLAIN)(REVIEW), result=result)
    assert registry.avro_reader("out")(output) == {"label": "x", "termsieve_model": "v1"} | expected


def test_a_schema_may_be_named_in_a_header_and_a_key_may_be_framed(registry):
    headers = []
    value = registry.avro(PLAIN, **{"schema.id.serializer": header_schema_id_serializer})(
        REVIEW, headers
    )
    keys = [
        registry.avro({"type": "string"})("k1"),
        registry.avro(record_of("Key", n="int"))({"n": 2}),
    ]
    pipe = Pipe(registry.url, "kafka.id=key")
    pipe(value, None, value, keys=[*keys, (65).to_bytes(8)], headers=[headers, None, headers])
    assert (pipe.batch.texts, pipe.erased) == ([REVIEW["text"]] * 2, {1: '{"n":2}'})
    assert pipe.batch.ids == ["k1", "\0" * 7 + "A"]


def test_unknown_schemas_and_damaged_values_are_rejected_without_quoting_them(registry):
    good, pipe = registry.avro(PLAIN)(REVIEW), Pipe(registry.url)
    unknown = b"\0\0\0\0\3" + good[5:]
    registry.client().register_schema("bad", Schema('{"type": "nonsense"}'))
    damaged = good[:-1], good + b"x", good[:5], good.replace(b"a ", b"\xff ")
    assert len(pipe(good, unknown, b"\0\0\0\0\2", *damaged, good)) == 2
    details = [rejection.detail for rejection in pipe.rejections.values()]
    assert "no schema 3" in details[0] and "schema 2 is unusable" in details[1]
    assert ["does not match" in detail for detail in details[2:]] == [True] * 4
    assert "secret" not in repr(details)
    registry.avro(PLAIN | {"doc": "Registered later."})(REVIEW)
    assert len(pipe(unknown)) == 1


def test_every_mangled_value_gets_an_output_or_a_rejection(registry):
    review, chance = messages(*PROTO_FILES)("shop.Outer.Review"), random.Random(0)
    schema = record_of("R", body_text="string", m={"type": "map", "values": ["null", "long"]})
    seeds = [
        registry.avro(schema)({"body_text": "text", "m": {"a": 1, "b": None}}),
        registry.protobuf(review)(review(body_text="text", at=NOON, extra={"a": 1}, votes={1: 2})),
        registry.json({"properties": {"n": {"type": "integer"}}})({"body_text": "text", "n": 1}),
    ]
    values = [bytearray(chance.choice(seeds)) for _ in range(3000)]
    for value in values:
        value[chance.randrange(5, len(value))] = chance.randrange(256)
    pipe = Pipe(registry.url, "kafka.output_format=avro", "fields.text=body_text")
    outputs = pipe(*map(bytes, values))
    assert len(outputs) + len(pipe.rejections) == 3000 and 300 < len(outputs) < 2700
    written = [output for output in outputs if isinstance(output, bytes)]
    assert all(OURS.items() <= each.items() for each in map(registry.avro_reader("out"), written))


@pytest.mark.parametrize(
    "answer",
    [None, (503, {}), (429, {}), (404, b"<html>"), (404, {"error_code": 404}), (200, b"<html>")],
)
def test_a_registry_that_is_away_rejects_nothing_and_known_schemas_still_serve(registry, answer):
    known, new = (registry.avro(PLAIN | {"doc": doc})(REVIEW) for doc in "ab")
    pipe = Pipe(registry.url)
    pipe(known)
    registry.answer = answer
    registry.__exit__()
    if answer:
        registry.__enter__()
    assert len(Pipe(registry.url)(known)) == 1
    with pytest.raises(Unavailable, match=r"kafka\.registry\.url"):
        pipe(known, new)
    registry.answer = None
    if not answer:
        registry.__enter__()
    assert len(pipe(known, new)) == 2


def test_an_id_that_a_healthy_registry_has_no_answer_for_is_no_outage(registry, monkeypatch):
    respond, bare = registry.respond, (404, {"error_code": 404, "message": "HTTP 404 Not Found"})
    monkeypatch.setattr(
        registry, "respond", lambda path, *rest: respond(path, *rest) if "types" in path else bare
    )
    pipe = Pipe(registry.url)
    assert not pipe(b"\0\xff\xff\xff\xffnoise", b"\1" + bytes(range(20)))
    assert ["has no schema" in each.detail for each in pipe.rejections.values()] == [True] * 2


def test_a_second_address_serves_while_the_first_is_away(registry):
    with Registry() as failing:
        failing.answer = 503, {}
        assert len(Pipe(f"{failing.url},{registry.url}")(registry.avro(PLAIN)(REVIEW))) == 1


def test_an_output_schema_that_is_refused_stops_the_run(registry):
    value = registry.avro(PLAIN)(REVIEW)
    Pipe(registry.url)(value)
    registry.answer = 409, {"error_code": 409, "message": "incompatible with an earlier schema"}
    with pytest.raises(ConfigError, match=r"out-value.*compatibility.*earlier schema"):
        Pipe(registry.url, "kafka.output_format=avro")(value)


def test_the_password_comes_from_a_variable_or_a_file_that_may_change(
    registry, tmp_path, monkeypatch
):
    registry.login, user = "ann:pa:ss", "kafka.registry.username=ann"
    with pytest.raises(ConfigError, match="TERMSIEVE_REGISTRY_PASSWORD"):
        Pipe(registry.url, user)
    monkeypatch.setenv("TERMSIEVE_REGISTRY_PASSWORD", "pa:ss")
    assert registry.url in Pipe(registry.url, user).values.check()[0]

    (file := tmp_path / "password").write_text("stale\n")
    values = Pipe(registry.url, user, f"kafka.registry.password_file={file}").values
    file.write_text("pa:ss\n")
    with pytest.raises(LoginFailed, match=r"kafka\.registry\.username") as refusal:
        values.check()
    assert "stale" not in str(refusal.value)
    assert values.check()


def test_tls_verifies_the_registry_and_shows_a_client_certificate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TERMSIEVE_REGISTRY_KEY_PASSWORD", "made-up")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=test"
    make += " -addext subjectAltName=IP:127.0.0.1 -passout pass:made-up -keyout key -out cert"
    subprocess.run(make.split(), check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile="cert")
    tls.load_cert_chain("cert", "key", "made-up")
    tls.verify_mode = ssl.CERT_REQUIRED
    trust, *identity = (
        f"kafka.registry.{s}" for s in ("ca_file=cert", "cert_file=cert", "key_file=key")
    )
    with Registry(tls) as registry:
        assert Pipe(registry.url, trust, *identity).values.check()
        with pytest.raises(LoginFailed, match=r"not trusted.*kafka\.registry\.ca_file"):
            Pipe(registry.url, *identity).values.check()
        with pytest.raises(Unavailable):
            Pipe(registry.url, trust).values.check()


@pytest.mark.parametrize(
    ("url", "settings", "message"),
    [
        ("https://ann:hunter2@127.0.0.1", [], "may not hold a login"),
        ("127.0.0.1:8081", [], "must be like"),
        ("http://127.0.0.1", ["kafka.registry.ca_file=a"], "need an https"),
        ("https://127.0.0.1", ["kafka.registry.ca_file=missing"], "ca_file cannot be loaded"),
        ("http://127.0.0.1", ["kafka.output_format=avro", "emit=vw"], "cannot hold"),
        ("http://127.0.0.1", ["kafka.output_format=avro", "fields.output=a-b"], "fields.output"),
    ],
)
def test_settings_that_cannot_work_are_refused(url, settings, message):
    with pytest.raises(ConfigError, match=message) as refusal:
        Pipe(url, *settings)
    assert "hunter2" not in str(refusal.value)


def test_a_missing_extra_gets_the_command_that_installs_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "termsieve.connectors.registry.output", raising=False)
    monkeypatch.setitem(sys.modules, "fastavro", None)
    with pytest.raises(ConfigError, match=r"pip install 'termsieve\[registry\]'"):
        Pipe("http://127.0.0.1")
