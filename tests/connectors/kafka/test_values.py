import json

from termsieve.connectors.formats.codec import Codec
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.kafka.records import Partition, Run
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.values import documents_of


def decode(values, keys=None, headers=None, **choices):
    nothing = [None] * len(values)
    run = Run(Partition("in", 0), nothing, keys or nothing, values, headers or nothing, nothing)
    settings = KafkaSettings(brokers=("a:1",), input=("in",), output="out", **choices)
    return documents_of(run, Codec(Fields()).decode, settings, Fields())


def test_a_tombstone_is_neither_a_document_nor_rejected_but_an_empty_value_is_rejected():
    documents, rows, rejections = decode([None, b'{"text": "a"}', b""])
    assert (documents.texts, rows, list(rejections)) == (["a"], [1], [2])


def test_plain_text_stays_text_and_takes_its_label_from_the_key():
    values = [b'{"text": "x"}', b"", b"\xff", None]
    documents, rows, rejections = decode(
        values, [b'"', None, b"k", b"k"], value="text", label="key"
    )
    assert (documents.texts, documents.labels, rows) == (['{"text": "x"}', ""], ['"', None], [0, 1])
    assert [json.loads(each) for each in documents.others] == [{"label": '"'}, {}]
    assert "UTF-8" in rejections.pop(2).detail
    assert not rejections


def test_a_header_outranks_the_label_in_a_json_value_and_leaves_the_value_alone():
    headers = [[("class", b"old"), ("class", b"\xfe")], [("class", None)], None]
    documents, _, _ = decode([b'{"text":"a","label":1}'] * 3, None, headers, label="header:class")
    assert documents.labels == ["\\xfe", None, None]
    assert documents.others == [b'{"label":1}'] * 3
