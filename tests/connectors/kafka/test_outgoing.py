import time

from hypothesis import given, settings
from hypothesis import strategies as st
from kafka.record.default_records import DefaultRecordBatchBuilder

from termsieve.connectors.formats.rejection import Rejection
from termsieve.connectors.kafka.outgoing import REASON, SOURCE, TIMESTAMP, TRUNCATED, route
from termsieve.connectors.kafka.records import UNREADABLE_HEADERS, Partition, Run
from termsieve.connectors.kafka.topics import Rules

BAD = Rejection("unreadable", "not JSON")


def run_of(keys, values, headers=None, timestamps=None):
    count = len(keys)
    offsets = range(98, 98 + count)
    return Run(
        Partition("in", 3),
        offsets,
        keys,
        values,
        headers or [None] * count,
        timestamps or [7] * count,
    )


def sized(most):
    return st.integers(0, most).map(bytes)


ROWS = st.tuples(
    st.none() | sized(1200),
    st.none() | sized(1200),
    st.none() | st.lists(st.tuples(st.text(max_size=5), st.none() | sized(700)), max_size=2),
    st.none() | st.just(BAD) | sized(1200),
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(ROWS, min_size=1, max_size=4))
def test_every_record_goes_to_one_topic_in_order_and_fits_it(rows):
    keys, values, headers, outcomes = zip(*rows, strict=True)
    outputs, letters, _ = route(run_of(keys, values, headers), outcomes, Rules(1000), Rules(800))
    sources = []
    for records, limit in ((outputs, 1000), (letters, 800)):
        offsets = [int(dict(each)[SOURCE].removeprefix(b"in:3:")) for each in records.headers]
        assert offsets == sorted(offsets)
        sources += offsets
        for key, value, marks, _ in zip(*records, strict=True):
            assert DefaultRecordBatchBuilder.estimate_size_in_bytes(key, value, marks) <= limit
    assert sorted(sources) == list(range(98, 98 + len(rows)))


def test_an_output_too_large_becomes_a_dead_letter_with_the_input_bytes():
    run = run_of([b"k"] * 3, [b"1", b"2", b"3"])
    routed = route(run, [b"a", b"b" * 1000, b"c"], Rules(1000), Rules(1000))
    assert (routed.outputs.values, routed.dead_letters.values) == ([b"a", b"c"], [b"2"])
    assert dict(routed.dead_letters.headers[0])[REASON] == b"oversized"
    assert TRUNCATED not in dict(routed.dead_letters.headers[0])
    assert [offset for offset, _ in routed.rejections] == [99]


def test_a_cut_dead_letter_keeps_its_key_and_headers_and_tells_its_length():
    run = run_of([b"k"], [b"x" * 5000], [[("own", b"1")]])
    (key,), (value,), (headers,), _ = route(run, [BAD], Rules(), Rules(1000)).dead_letters
    assert (key, dict(headers)["own"], dict(headers)[TRUNCATED]) == (b"k", b"1", b"5000")
    assert value == b"x" * len(value)
    assert len(value) > 700


def test_a_compacted_topic_gets_no_record_without_a_key():
    compacted = Rules(compacted=True)
    routed = route(run_of([None, b"k"], [b"1", b"2"]), [b"a", b"b"], compacted, compacted)
    assert (routed.outputs.keys, routed.dead_letters.keys) == ([b"k"], [b"in:3:98"])


def test_a_time_that_the_topic_would_refuse_or_soon_expire_moves_to_a_header():
    now, day = int(time.time() * 1000), 86_400_000
    times = [now - 30 * day, now - 4 * day, now - 3 * day, now, now + day, -1]
    run = run_of([None] * 6, [b""] * 6, timestamps=times)

    def replaced(rules):
        outputs = route(run, [b""] * 6, rules, Rules()).outputs
        kept = [int(dict(each).get(TIMESTAMP, 0)) for each in outputs.headers]
        assert [max(pair) for pair in zip(kept, outputs.timestamps, strict=True)][:5] == times[:5]
        return [row for row, stamp in enumerate(outputs.timestamps) if stamp == 0]

    assert replaced(Rules()) == [0, 1, 4]
    assert replaced(Rules(retention=None, latest=2 * day)) == []
    assert replaced(Rules(retention=None, earliest=-day)) == [0, 1, 2, 4]


def test_the_inputs_schema_id_stays_on_a_dead_letter_and_off_an_output():
    own = [("__value_schema_id", b"7"), ("own", b"1")]
    routed = route(run_of([None] * 2, [b""] * 2, [own, own]), [b"a", BAD], Rules(), Rules())
    assert routed.outputs.headers[0][:2] == [own[1], (SOURCE, b"in:3:98")]
    assert routed.dead_letters.headers[0][:2] == own
    assert TIMESTAMP not in dict(routed.dead_letters.headers[0])


def test_a_record_whose_headers_cannot_be_read_is_a_dead_letter():
    run = run_of([None] * 2, [b"first", b"second"], [None, UNREADABLE_HEADERS])
    outgoing = route(run, [b"1", b"2"], Rules(1000), Rules(1000))
    assert (outgoing.outputs.values, outgoing.dead_letters.values) == ([b"1"], [b"second"])
