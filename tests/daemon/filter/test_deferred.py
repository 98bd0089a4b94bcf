from hypothesis import given, settings
from hypothesis import strategies as st

from termsieve.connectors.kafka.records import Partition, Run
from termsieve.daemon.filter import deferred

PARTITIONS = [Partition("in", number) for number in range(3)]
OFFSETS = [offset for offset in range(60) if offset % 10 < 6]  # As compaction leaves them.


class Consumer:
    def __init__(self):
        self.fetched = 0
        self.read_from(dict.fromkeys(PARTITIONS, 0))

    def read_from(self, positions):
        self.at, self.paused = dict(positions), set()

    def pause(self, partitions):
        self.paused |= partitions

    def resume(self, partitions):
        self.paused -= partitions

    def poll(self, size):
        runs = []
        for partition in self.at.keys() - self.paused:
            if offsets := [each for each in OFFSETS if each >= self.at[partition]][:size]:
                runs.append(Run(partition, offsets, *[[b"x"] * len(offsets)] * 4))
                self.at[partition], self.fetched = offsets[-1] + 1, self.fetched + len(offsets)
        return runs


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 40), st.sampled_from([10, 1000]))
def test_records_wait_at_a_limit_and_then_come_once_each(limit, size, most, room):
    consumer, positions = Consumer(), dict.fromkeys(PARTITIONS, 0)
    held, emitted = deferred.Deferred(consumer, room), {partition: [] for partition in PARTITIONS}
    for limits, end in (dict.fromkeys(PARTITIONS, limit), limit), ({}, 60):
        for _ in range(200):
            held.fetch_again(positions, limits)
            runs, ends = held.share_out(consumer.poll(size), limits, most)
            positions |= ends
            for run in runs:
                assert len(run.offsets) <= most
                emitted[run.partition] += run.offsets
        assert list(emitted.values()) == 3 * [[each for each in OFFSETS if each < end]]
        assert not limits or min(positions.values()) >= limit, "the learner must see them wait"
    assert room == 10 or consumer.fetched == 3 * len(OFFSETS)
