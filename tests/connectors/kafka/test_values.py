import json

from termsieve.connectors.formats.batch import Rendered
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.output import Encoder
from termsieve.connectors.formats.records import Decoder
from termsieve.connectors.kafka.records import Partition, Run
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.values import Values


def decode(values, keys=None, headers=None, topic="in", fields=None, compacted=(), **choices):
    nothing = [None] * len(values)
    run = Run(Partition(topic, 0), nothing, keys or nothing, values, headers or nothing, nothing)
    topics = {"input": ("in",), "output": "out", "learn_only": ("labels",)}
    settings = KafkaSettings(brokers=("a:1",), **topics, **choices)
    return Values(settings, fields or Fields(), "features", compacted).decode(run)


def others(batch):
    outputs = Encoder(Fields()).encode(batch, Rendered("v", [b"{}"] * len(batch)))
    return [dict(list(json.loads(output).items())[:-2]) for output in outputs]


def test_a_tombstone_is_neither_a_document_nor_rejected_but_an_empty_value_is_rejected():
    batch, rows, rejections, erased = decode([None, b'{"text": "a"}', b""], [b"k"] * 3)
    assert (batch.texts, rows, list(rejections), erased) == (["a"], [1], [2], {})


def test_plain_text_stays_text_and_takes_its_label_from_the_key():
    values, keys = [b'{"text": "x"}', b"", b"\xff", None], [b'"', None, b"k", b"k"]
    batch, rows, rejections, _ = decode(values, keys, value="text", label="key")
    assert (batch.texts, batch.labels, rows) == (['{"text": "x"}', ""], ['"', None], [0, 1])
    assert others(batch) == [{"label": '"'}, {}]
    assert "UTF-8" in rejections.pop(2).detail
    assert not rejections


def test_a_header_outranks_the_label_in_a_json_value_and_leaves_the_value_alone():
    headers = [[("class", b"old"), ("class", b"\xfe")], [("class", None)], None, [("class", b"?")]]
    values, fields = [b'{"text":"a","label":1}'] * 4, Fields(no_label=("?",))
    batch = decode(values, None, headers, fields=fields, label="header:class").batch
    assert batch.labels == ["\\xfe", None, None, None]
    assert others(batch) == [{"label": 1}] * 4


def test_keys_are_ids_and_a_tombstone_erases_its_own():
    values = [b'{"text": "a", "id": 9}', None, None, b'{"text": "b"}']
    decoded = decode(values, [b"k", b"gone", None, None], fields=Fields(id="id"), id="key")
    assert (decoded.batch.ids, decoded.erased, decoded.rejections) == (["k", None], {1: "gone"}, {})


def test_only_a_learn_only_topic_takes_a_label_with_no_text_and_only_with_an_id():
    values = [b'{"label": "x"}', b'{"label": "x", "text": null}', b'{"label": "x"}', b"{}"]
    values.append(b'{"label": "x", "text": "a", "features": 1}')
    keys = [b"1", b"2", None, b"4", b"5"]
    batch, rows, rejections, _ = decode(values, keys, topic="labels", id="key")
    assert (rows, batch.label_only, batch.ids) == ([0, 1, 4], {0, 1}, ["1", "2", "5"])
    assert [why.reason for why in rejections.values()] == ["missing_text"] * 2
    assert decode(values, keys, id="key").rows == [1]
    assert "fields.id" in decode(values, keys, topic="labels").rejections[0].detail

    headers = [[("class", b"y")]]
    batch = decode([b"{}"], [b"1"], headers, "labels", id="key", label="header:class").batch
    assert (batch.labels, batch.label_only) == (["y"], {0})


def test_by_default_keys_are_ids_on_compacted_topics_and_labels_follow_them():
    values = [b'{"text": "a", "id": 1}', b'{"text": "a"}', b'{"label": "x"}', None]
    values += [b'{"text": "a", "id": 2}', b'{"text": "a"}']
    keys = [b"k0", b"k1", b"k2", b"k3", None, b"k" * 2000]

    def ids(topic, *compacted, **choices):
        decoded = decode(values, keys, None, topic, Fields(id="id"), compacted, **choices)
        return decoded.batch.ids[:-1], decoded.erased

    assert ids("in", "in") == (["k0", "k1", 2], {3: "k3"})
    assert (
        ids("in")
        == ids("in", "in", id="field")
        == ids("in", "in", label="key")
        == ([1, None, 2], {})
    )
    assert ids("labels", "in") == ([1, None, "k2", 2], {})
    assert ids("labels", "labels") == ([1, "k1", "k2", 2], {3: "k3"})


def test_a_topic_of_labels_is_not_warned_that_it_has_no_text(monkeypatch):
    topics = {"input": ("in",), "output": "out", "learn_only": ("labels",)}
    values = Values(KafkaSettings(brokers=("a:1",), **topics), Fields(id="id", time="at"), "tokens")
    decode = Decoder.decode

    def decode_while_another_thread_asks(*arguments):
        batch = decode(*arguments)
        assert not list(values.findings())
        return batch

    monkeypatch.setattr(Decoder, "decode", decode_while_another_thread_asks)
    for topic, value in ("labels", b'{"id": 1, "label": 2}'), ("in", b'{"id": 1, "text": "a"}'):
        values.decode(Run(Partition(topic, 0), [0], [None], [value], [None], [0]))
    assert list(values.findings()) == ["in: no record has `at`; check fields.time"]


def test_a_framed_value_with_no_registry_names_the_setting():
    values = [b"\0\0\0\0\7\x0ahello", b'\0\0\0\0\7{"text": "a"}', b"\x0ahello\xff", b"\0\0"]
    headers = [None, None, [("__value_schema_id", b"\1" + bytes(16))], None]
    for kind in "json", "text":
        rejections = decode(values, None, headers, value=kind).rejections.values()
        named = ["kafka.registry.url" in why.detail for why in rejections]
        assert named == [True, True, True, False]
