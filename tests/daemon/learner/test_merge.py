import math

from hypothesis import given, settings
from hypothesis import strategies as st

from termsieve.connectors.kafka.records import Partition
from termsieve.daemon.learner.merge import Merge

A, B = Partition("in", 0), Partition("in", 1)
ALL = {A: 10**6, B: 10**6}


def merge_of(a, b):
    merge = Merge()
    for partition, times in ((A, list(a)), (B, list(b))):
        offsets = range(len(times))
        merge.add(partition, offsets, times, [(partition, offset) for offset in offsets])
    return merge


def counts(rows):
    return [sum(partition == each for partition, _ in rows) for each in (A, B)]


def about(found, expected):
    """The ends of what is in hand are smoothed, which moves a turn by a few records."""
    return all(abs(x - y) <= 4 for x, y in zip(found, expected, strict=True))


def test_partitions_of_different_density_come_out_in_order_of_time():
    times = {A: range(1000), B: range(0, 1000, 10)}
    rows = merge_of(*times.values()).take(ALL, [])
    merged = [times[partition][offset] for partition, offset in rows]
    middle = [time for time in merged if 50 < time < 950]
    assert (len(rows), middle) == (1100, sorted(middle))


def test_a_fast_partition_waits_for_a_slow_one_but_not_for_an_idle_one():
    merge = merge_of(range(1000), range(100))
    assert about(counts(merge.take(ALL, [B])), [100, 100])
    assert merge.take(ALL, [B]) == []
    assert about(counts(merge.take(ALL, [B], slack=50)), [50, 0])
    merge.take(ALL, [])
    assert merge.held(A) == 0


def test_nothing_passes_the_allowed_offset_and_the_others_wait_there():
    merge = merge_of(range(1000), range(1000))
    assert counts(merge.take({A: 1000, B: 300}, [B])) == [301, 300]
    assert merge.head(B) == 300
    assert counts(merge.take({A: 1000, B: 300}, [B], slack=math.inf)) == [699, 0]


def test_records_from_the_future_do_not_hold_their_partition_back():
    times = [4e9 if 20 <= time < 50 else time for time in range(1000)]
    assert about(counts(merge_of(times, range(500)).take(ALL, [B])), [500, 500])


def test_a_record_from_the_past_does_not_pull_its_partition_ahead():
    times = [-1e9 if time == 900 else time for time in range(1000)]
    assert about(counts(merge_of(times, range(100)).take(ALL, [B])), [100, 100])


STEPS = st.tuples(st.sampled_from([A, B]), st.lists(st.floats(0, 1e9), max_size=12), st.booleans())


@settings(derandomize=True, deadline=None)
@given(st.lists(STEPS, max_size=12))
def test_whatever_the_times_each_record_comes_once_in_the_order_of_its_partition(steps):
    merge, ends, rows = Merge(), {A: 0, B: 0}, []
    for partition, times, wait in steps:
        offsets = range(ends[partition], ends[partition] + len(times))
        merge.add(partition, offsets, times, [(partition, offset) for offset in offsets])
        ends[partition] += len(times)
        rows += merge.take(ALL, [A, B] if wait else [partition])
    rows += merge.take(ALL, [])
    for partition, end in ends.items():
        assert [offset for each, offset in rows if each == partition] == list(range(end))
