import json
import random

import pytest

from termsieve.connectors.formats.batch import Batch, Rendered
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.json_values import parse
from termsieve.connectors.formats.output import Encoder
from termsieve.connectors.formats.records import Decoder
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES
from tests.support.fuzz import SEEDS, mutated


def decode(values, emit="features", **fields):
    return Decoder(Fields(**fields), emit, label_only="id" in fields).decode(values)


def through(value, emit="features", **fields):
    batch = decode([value], emit, **fields)
    assert not batch.rejections
    return batch, Encoder(Fields(**fields), emit).encode(batch, Rendered("v", [b"{}"]))[0]


def rejection(value, **fields):
    return decode([value], **fields).rejections[0].detail


def test_other_fields_pass_through_byte_for_byte():
    others = rb'"id":123456789012345678901234567890,"x":1.10,"y":1e400,"z":{"a": ["\u00e9"]}'
    documents, output = through(b'{"text":"a\\nb",' + others + b',"label":1.0}')
    assert output == b"{" + others + b',"label":1.0,"features":{},"termsieve_model":"v"}'
    assert (documents.texts, documents.labels) == (["a\nb"], [1.0])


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
    documents, output = through(
        json.dumps({"text": 'a "NaN', "label": float("nan"), "x": -float("inf")}).encode()
    )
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
        (b'{"body":"secret"}', "missing_text"),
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
    documents = decode([b'{"text":"a"}', value, b'{"text":"b"}'], time="ts")
    assert [(row, found.reason) for row, found in documents.rejections.items()] == [(1, reason)]
    assert "secret" not in documents.rejections[1].detail
    assert documents.accepted().texts == ["a", "b"]


def test_the_stated_depth_of_nesting_passes():
    nested = b"[" * 500 + b"]" * 500
    assert nested in through(b'{"text":"","label":' + nested + b"}")[1]


@pytest.mark.parametrize("keep_text", [False, True])
def test_a_record_decodes_alike_among_its_like_and_beside_a_bad_one(keep_text):
    rng, by_columns = random.Random(0), 0
    fields = {"text": ("text", "More"), "id": "id", "time": "ts", "keep_text": keep_text}
    plain = b'{"id":[1.50],"text":"a\\n\\u00e9","more":"b","label":1.0,"ts":1700000000}'
    seeds = [*SEEDS, plain, b'{"text":"","Label":"x","features":1}', b'{"text":"","LABEL":7}']

    def outcome(batch):
        batch = batch.accepted()
        lines = Encoder(Fields()).lines(batch, Rendered("v", [b"{}"] * len(batch)))
        return batch.texts, batch.labels, batch.ids, batch.times, batch.label_only, lines

    for _ in range(1000):
        seed = rng.choice(seeds)
        values = [seed, mutated(rng, seed)]
        alone, mixed = (decode(each, **fields) for each in (values, [*values, b"bad"]))
        assert outcome(alone) == outcome(mixed)
        by_columns += not isinstance(alone.others, list)
    assert by_columns > 50


def test_a_null_text_is_an_empty_one():
    assert decode([b'{"text":null}', b'{"text":["a",null,"b"]}']).documents().texts == ["", "a\nb"]


@pytest.mark.parametrize("half", [rb"\ud83d", rb"\uDC4D", rb"\ud83d\ud83d", rb"\\\ud83d"])
def test_half_an_emoji_costs_no_record_and_passes_through(half):
    value = rb'{"a":{"text":"so %b \ud83d\udc4d \\ud83d","n":"%b"},"b":"%b"}' % (half, half, half)
    batch, output = through(value, text=("a.text",))
    assert batch.texts[0].split()[::2] == ["so", "👍"]
    assert batch.texts[0].endswith(r" \ud83d")
    assert output.startswith(b'{"a":{"n":"%b"},"b":"%b",' % (half, half))


@pytest.mark.parametrize(
    ("after", "kind"), [(b'"{\\"body\\":1}"', "a string"), (b"[]", "a list"), (b"null", "null")]
)
def test_a_path_through_a_value_says_what_that_is(after, kind):
    detail = rejection(b'{"a":{"after":%b}}' % after, text=("a.after.body",))
    assert f"`a.after` is {kind}" in detail


def test_a_taken_name_has_a_way_out():
    value = b'{"text":"","features":1}'
    assert "fields.output" in rejection(value)
    assert json.loads(through(value, output='a"b')[1]).keys() == {
        "features",
        'a"b',
        "termsieve_model",
    }


def test_values_that_mean_no_label():
    labels = ["NULL", "\\N", "NA", -1, "-1.0", -1.0, 1, "3.10", 3.10, ["a", "NA", None, "NULL"]]
    values = [json.dumps({"text": "", "label": label}).encode() for label in labels]
    assert decode(values).labels == [None, None, *labels[2:-1], ["a", "NA"]]
    assert decode(values, no_label=("na", "-1")).labels == [None] * 6 + [1, "3.10", 3.1, ["a"]]
    assert decode(values[:4], no_label=(-1,)).labels == [None, None, "NA", None]


def test_a_label_with_an_id_needs_no_text():
    values = [b'{"id":7.0,"label":"a","features":1}', b'{"id":"8.0","text":"b"}', b'{"label":"c"}']
    batch = decode([b"bad", *values, b'{"id":9}'], id="id")
    assert (batch.label_only, sorted(batch.rejections)) == ({1}, [0, 3, 4])
    assert (batch.accepted().ids, batch.accepted().label_only) == ([7, "8"], {0})
    assert batch.documents().texts == ["b"]
    assert "set fields.id" in rejection(values[0])
    assert Decoder(Fields(id="id")).decode(parse(values)).rejections.keys() == {0, 2}


def test_a_field_that_no_record_has_is_named():
    decoder = Decoder(Fields(text=("title", "bdy", "rare"), time="ts"))
    decoder.decode(parse([b'{"title":"a","body":"b","ts":null}']))
    decoder.decode([{"title": "a", "Rare": "c"}])
    assert list(decoder.findings()) == ["no record has `bdy`; check fields.text"]


def test_examples_and_vectors():
    examples = Batch.of_examples([7, "x"], [["a b", 2.0, "2"], "1.0"])
    results = Rendered("v", [b"{}", b"{}"], [b"[0.5]", b"[]"])
    assert Encoder(Fields(), "vector").encode(examples, results)[1] == (
        b'{"id":"x","label":"1.0","features":{},"vector":[],"termsieve_model":"v"}'
    )
    lines = Encoder(Fields(), "vw").encode(examples, Rendered("v", [b" a:1.0", b""]))
    assert lines == [b"a%20b,2 'v| a:1.0", b"1 'v|"]
