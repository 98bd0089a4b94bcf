"""The checker that the other tests rely on must itself notice each kind of fault."""

import json

import pytest

from tests.support.kafka_audit import compare
from tests.support.kafka_records import record
from tests.support.kafka_topics import Record

GOOD = [record("text", "a", n, key=b"k", topic="in", partition=0, offset=n) for n in range(3)]
BAD = Record(b"{", b"k", topic="in", partition=0, offset=3)


def output(source, **changes):
    document = {"id": source.offset, "label": "a", "features": {}, "termsieve_model": "v"}
    value = json.dumps(document | changes).encode()
    return Record(value, source.key, (("termsieve.source", source.position.encode()),))


def letter(source):
    return source._replace(headers=(("termsieve.source", source.position.encode()),))


A, B, C = map(output, GOOD)


def test_a_faithful_output_is_sound():
    warming = output(GOOD[0], termsieve_model="warming")
    result = compare([*GOOD, BAD], [warming, B, C], [letter(BAD)])
    assert result.sound(exactly_once=True)
    assert (result.emitted, result.filtered, result.dead_letters) == (3, 2, 1)


def test_a_replay_is_sound_only_at_least_once():
    result = compare(GOOD, [A, B, A, B, C], [])
    assert result.duplicates == 2
    assert result.sound()
    assert not result.sound(exactly_once=True)


@pytest.mark.parametrize(
    ("outputs", "letters", "fault"),
    [
        ([A, C], [letter(BAD)], "lost"),
        ([A, B, C], [], "lost"),
        ([A, C, B], [letter(BAD)], "misordered"),
        ([A, B, C, output(GOOD[0], id=9)], [letter(BAD)], "wrong"),
        ([A, B, C._replace(key=b"other")], [letter(BAD)], "wrong"),
        ([A, B], [letter(BAD), letter(GOOD[2])], "wrong"),
        ([A, B, C], [letter(BAD)._replace(value=b"")], "wrong"),
    ],
)
def test_each_fault_is_noticed(outputs, letters, fault):
    result = compare([*GOOD, BAD], outputs, letters)
    assert getattr(result, fault)
    assert not result.sound()
