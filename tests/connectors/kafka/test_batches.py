"""Our reading and writing of record batches, against kafka-python's own."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder

from termsieve.connectors.kafka.kafka_python.batches import pack, unpack
from termsieve.connectors.kafka.records import Partition, Run

FRAME = DefaultRecordBatch.HEADER_STRUCT.size
DATA = st.none() | st.binary(max_size=8) | st.sampled_from([63, 64, 8191, 8192]).map(bytes)
HEADERS = st.lists(st.tuples(st.text(max_size=4), DATA), max_size=3)
ROWS = st.lists(st.tuples(DATA, DATA, HEADERS, st.integers(1, 2**62)), min_size=1, max_size=6)


def their_records(rows):
    builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, 2**30)
    for offset, (key, value, headers, timestamp) in enumerate(rows):
        builder.append(offset, timestamp, key, value, headers)
    return bytes(builder.build()[FRAME:])


def empty_run():
    return Run(Partition("in", 0), [], [], [], [], [])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(ROWS, st.sampled_from([1, 200, 2**20]))
def test_batches_are_the_librarys_byte_for_byte_and_read_back(rows, limit):
    for packed in pack(rows, limit):
        part, rows = rows[: packed.records], rows[packed.records :]
        assert packed.data == their_records(part)
        assert len(packed.data) <= limit or packed.records == 1
        assert packed.latest_time == max(row[3] for row in part)

        run = empty_run()
        assert unpack(packed.data, 0, 2**30, len(part), run, 50, packed.first_time) == len(
            packed.data
        )
        headers = [each or [] for each in run.headers]
        assert list(zip(run.keys, run.values, headers, run.timestamps, strict=True)) == part
        assert run.offsets == list(range(50, 50 + len(part)))
    assert not rows


def test_a_cut_record_is_never_read_as_a_shorter_one():
    data = their_records([(b"key", b"value", [("name", b"content")], 5)])
    for length in range(len(data)):
        with pytest.raises((ValueError, IndexError)):
            unpack(data[:length], 0, 100, 1, empty_run(), 0, 0)
