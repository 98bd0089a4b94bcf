import threading
import time

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from termsieve.connectors.formats.batch import Batch
from termsieve.connectors.kafka.records import Partition, Run
from termsieve.connectors.kafka.values import Decoded
from termsieve.daemon.learner import handover as handover_module
from termsieve.daemon.learner.handover import Handover, Piece
from termsieve.daemon.learner.merge import Merge
from termsieve.daemon.learner.rows import Rows
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.window.observations import TOMBSTONE

A, B = Partition("in", 0), Partition("in", 1)
ALL = {A: 10**6, B: 10**6}


def text_at(partition, offset):
    """Every seventh record is a tombstone, and some others are empty."""
    return None if offset % 7 == 3 else f"p{partition.number} größe{offset} " * (offset % 3)


def rows_of(partition, offsets, times):
    texts = [text_at(partition, offset) for offset in offsets]
    places = [row for row, text in enumerate(texts) if text is not None]
    ids = [f"{partition}:{offset}" for offset in offsets]
    kept = [[column[row] for row in places] for column in (texts, ids, ids)]
    erased = {row: ids[row] for row, text in enumerate(texts) if text is None}
    run = Run(partition, offsets, [], [], [], [1000 * (time + 2e8) for time in times])
    return Rows.of(run, Decoded(Batch(*kept), places, {}, erased), tokenize(kept[0]))


def merge_of(a, b):
    merge = Merge()
    for partition, times in ((A, list(a)), (B, list(b))):
        merge.lanes[partition].extend(rows_of(partition, range(len(times)), times))
    return merge


def take(merge, allowed, awaited, most=10**6):
    """The places of the rows, each of which must still have its own terms, label and id."""
    rows = merge.take(allowed, awaited, most)
    if not rows:
        return []
    seen, partitions = rows.observations(), {str(A): A, str(B): B}
    places = [(partitions[source], offset) for source, offset in zip(*seen.positions, strict=True)]
    texts = [text_at(*place) for place in places]
    assert seen.tokens.lists() == tokenize([text or "" for text in texts]).lists()
    assert seen.ids == [f"{partition}:{offset}" for partition, offset in places]
    assert seen.labels == [None if t is None else i for t, i in zip(texts, seen.ids, strict=True)]
    assert (seen.kinds == TOMBSTONE).tolist() == [text is None for text in texts]
    assert len(places) <= most
    twice = Rows.joined([rows, rows], np.arange(2 * len(rows))[::-3])
    assert twice.tokens.lists() == (2 * seen.tokens.lists())[::-3]
    return places


def counts(rows):
    return [sum(partition == each for partition, _ in rows) for each in (A, B)]


def about(found, expected):
    """The ends of what is in hand are smoothed, which moves a turn by a few records."""
    return all(abs(x - y) <= 4 for x, y in zip(found, expected, strict=True))


def test_partitions_of_different_density_come_out_in_order_of_time():
    times = {A: range(1000), B: range(0, 1000, 10)}
    rows = take(merge_of(*times.values()), ALL, [])
    merged = [times[partition][offset] for partition, offset in rows]
    middle = [time for time in merged if 50 < time < 950]
    assert (len(rows), middle) == (1100, sorted(middle))


def test_a_fast_partition_waits_for_a_slow_one_but_not_for_an_idle_one():
    merge = merge_of(range(1000), range(100))
    assert about(counts(take(merge, ALL, [B])), [100, 100])
    assert take(merge, ALL, [B]) == []
    take(merge, ALL, [])
    assert not merge.lanes[A]


def test_nothing_passes_the_allowed_offset_and_the_others_wait_there():
    merge = merge_of(range(1000), range(1000))
    assert counts(take(merge, {A: 1000, B: 300}, [B])) == [301, 300]
    assert merge.lanes[B].offsets[0] == 300


def test_records_from_the_future_do_not_hold_their_partition_back():
    times = [4e9 if 20 <= time < 50 else time for time in range(1000)]
    assert about(counts(take(merge_of(times, range(500)), ALL, [B])), [500, 500])


def test_a_record_from_the_past_does_not_pull_its_partition_ahead():
    times = [-1e8 if time == 900 else time for time in range(1000)]
    assert about(counts(take(merge_of(times, range(100)), ALL, [B])), [100, 100])


STEPS = st.tuples(st.sampled_from([A, B]), st.lists(st.floats(0, 1e9), max_size=12), st.booleans())


@settings(derandomize=True, deadline=None)
@given(st.lists(STEPS, max_size=12))
def test_whatever_the_times_each_record_comes_once_in_the_order_of_its_partition(steps):
    merge, ends, rows = Merge(), {A: 0, B: 0}, []
    for partition, times, wait in steps:
        offsets = range(ends[partition], ends[partition] + len(times))
        if times:
            merge.lanes[partition].extend(rows_of(partition, offsets, times))
        ends[partition] += len(times)
        rows += take(merge, ALL, [A, B] if wait else [partition], 5)
    rows += take(merge, ALL, [])
    for partition, end in ends.items():
        assert [offset for each, offset in rows if each == partition] == list(range(end))


def test_a_handover_gives_each_record_once_in_small_parts_and_stops_at_a_gap():
    handover, offset, taken = Handover(), 50, []
    handover.put(A, Piece(0, 1000, rows_of(A, range(1000), range(1000))))
    assert not handover.take(A, 0, 10**9), "nobody was learning"
    handover.reset(accept=True)
    for start, end in [(0, 40), (40, 300), (40, 200), (300, 400), (500, 600)]:
        handover.put(A, Piece(start, end, rows_of(A, range(start, end), range(start, end))))
    while piece := handover.take(A, offset, 10_000):
        assert piece.rows.nbytes < 11_000
        taken += [each for each in piece.rows.offsets.tolist() if each >= offset]
        offset = piece.end
    assert taken == list(range(50, 400))
    assert handover.take(A, 550, 10**9).end == 600


def test_a_filter_waits_for_room_only_behind_a_backlog_and_no_longer_than_it_has_run(monkeypatch):
    monkeypatch.setattr(handover_module, "MAX_BYTES", 1)
    handover = Handover()

    def wait_of_a_turn(backlog, ran=0.2):
        handover.put(A, Piece(0, 1))
        time.sleep(ran)
        began = time.monotonic()
        handover.begin_turn(backlog)
        return time.monotonic() - began

    handover.reset(accept=True)
    assert 0.2 <= wait_of_a_turn([A]) < 1.5
    assert not handover.wanted
    assert wait_of_a_turn([A]) < 0.2, "the learner must first read the turn that was left out"

    handover.reset(accept=True)
    assert wait_of_a_turn([]) < 0.2
    assert not handover.wanted

    handover.reset(accept=True)
    threading.Timer(0.1, handover.take, (A, 0, 1)).start()
    wait_of_a_turn([A], ran=0)
    assert handover.wanted


def test_a_full_handover_turns_the_filter_to_what_the_learner_lacks_but_not_for_long(monkeypatch):
    monkeypatch.setattr(handover_module, "MAX_BYTES", 2000)
    handover = Handover()
    handover.reset(accept=True)
    time.sleep(0.1)
    handover.lack([B])
    assert handover.begin_turn([A, B]) == []
    handover.put(A, Piece(0, 1))
    assert (handover.begin_turn([A, B]), handover.wanted) == ([A], True)
    time.sleep(handover._allowance)  # B brings nothing, as behind an open transaction.
    assert (handover.begin_turn([A, B]), handover.wanted) == ([], False)


def test_one_long_turn_cannot_overfill_a_handover(monkeypatch):
    monkeypatch.setattr(handover_module, "MAX_BYTES", 4000)
    handover = Handover()
    handover.reset(accept=True)
    for offset in range(10):
        handover.put(A, Piece(offset, offset + 1))
    assert [offset for offset in range(10) if handover.take(A, offset, 1)] == [0, 1, 2, 3]
