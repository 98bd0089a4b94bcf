import json
import random

import pytest

from termsieve.connectors.formats.codec import Codec
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES
from tests.support.fuzz import SEEDS, mutated


def through(value, emit="features", **fields):
    codec = Codec(Fields(**fields), emit)
    documents = codec.decode([value])
    assert not documents.rejections
    return documents, codec.encode(documents, [b"{}"], "v")[0]


def test_other_fields_pass_through_byte_for_byte():
    others = rb'"id":123456789012345678901234567890,"x":1.10,"y":1e400,"z":{"a": ["\u00e9"]}'
    documents, output = through(b'{"text":"a\\nb",' + others + b',"label":1.0}')
    assert output == b"{" + others + b',"label":1.0,"features":{},"termsieve_model":"v"}'
    assert (documents.texts, documents.labels) == (["a\nb"], ["1.0"])


def test_paths_nest_and_join():
    value = b'{"post":{"title":"A","n":1},"tags":["b","c"],"meta.y":"spam","gone":null}'
    documents, output = through(value, text=("post.title", "gone", "tags"), label="meta.y")
    assert (documents.texts, documents.labels) == (["A\nb\nc"], ["spam"])
    assert json.loads(output).keys() == {"post", "meta.y", "features", "termsieve_model"}
    assert json.loads(output)["post"] == {"n": 1}


def test_keys_in_another_letter_case_are_found():
    documents, _ = through(b'{" Text":"a","LABEL":"b"}')
    assert (documents.texts, documents.labels) == (["a"], ["b"])


def test_the_nan_that_python_writes_is_null():
    documents, output = through(json.dumps({"text": 'a "NaN', "label": float("nan")}).encode())
    assert (documents.texts, documents.labels) == (['a "NaN'], [None])
    assert json.loads(output)["label"] is None


def test_a_byte_order_mark_before_a_record_makes_no_difference():
    assert (
        through(b'\xef\xbb\xbf{"text": "a", "id": 1}')[1] == through(b'{"text": "a", "id": 1}')[1]
    )


def test_the_text_can_be_kept():
    assert json.loads(through(b'{"text":"A"}', keep_text=True)[1])["text"] == "A"
    output = json.loads(through(b'{"text":"A"}', "text", keep_text=True)[1])
    assert output == {"text": "A", "filtered_text": {}, "termsieve_model": "v"}


def test_of_duplicate_keys_the_last_holds_and_no_text_stays_behind():
    documents, output = through(b'{"text":"secret","text":"b"}')
    assert documents.texts == ["b"]
    assert b"secret" not in output


@pytest.mark.parametrize(
    ("spelling", "time"),
    [('"1970-01-02T00:00:00Z"', 86400), ("1700000000.5", 1700000000.5), ('""', None)],
)
def test_times(spelling, time):
    assert through(f'{{"text":"","ts":{spelling}}}'.encode(), time="ts")[0].times == [time]


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b"", "unreadable"),
        (b"secret words", "unreadable"),
        (b'["secret"]', "unreadable"),
        (b'{"text":"secret', "unreadable"),
        (b'{"text":"secret \xff"}', "unreadable"),
        (b'{"text":"secret","other":"\xff"}', "unreadable"),
        (b'{"text":"secret \\ud83d"}', "unreadable"),
        (b'{"body":"secret"}', "missing_text"),
        (b'{"text":null}', "missing_text"),
        (b'{"text":{"a":"secret"}}', "missing_text"),
        (b'{"text":"secret","features":1}', "name_clash"),
        (b'{"text":"secret","termsieve_model":1}', "name_clash"),
        (b'{"text":"","ts":"secret"}', "bad_time"),
        (b'{"text":"","ts":[1]}', "bad_time"),
        pytest.param(
            b'{"text":"","a":' + b"[" * 10**5 + b"]" * 10**5 + b"}", "oversized", id="deep"
        ),
        pytest.param(b'{"text":"' + b"a" * MAX_RECORD_BYTES + b'"}', "oversized", id="long"),
    ],
)
def test_a_bad_record_is_rejected_alone_and_not_quoted(value, reason):
    documents = Codec(Fields(time="ts")).decode([b'{"text":"a"}', value, b'{"text":"b"}'])
    assert [(row, found.reason) for row, found in documents.rejections.items()] == [(1, reason)]
    assert "secret" not in documents.rejections[1].detail
    assert documents.accepted().texts == ["a", "b"]


def test_the_stated_depth_of_nesting_passes():
    nested = b"[" * 500 + b"]" * 500
    assert nested in through(b'{"text":"","label":' + nested + b"}")[1]


@pytest.mark.parametrize("keep_text", [False, True])
def test_a_record_decodes_alike_among_flawless_records_and_beside_a_bad_one(keep_text):
    rng, codec, accepted = random.Random(0), Codec(Fields(keep_text=keep_text)), 0
    plain = b'{"id":[1.50],"text":"a\\n\\u00e9","label":1.0}'
    seeds = [*SEEDS, plain, b'{"text":"","Label":"x","features":1}', b'{"text":"","LABEL":7}']
    for _ in range(3000):
        values = [plain, mutated(rng, rng.choice(seeds))]
        alone, mixed = codec.decode(values), codec.decode([*values, b"bad"])
        assert alone.accepted() == mixed.accepted()
        accepted += not alone.rejections
    assert accepted > 100
