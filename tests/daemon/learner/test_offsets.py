from termsieve.connectors.kafka.records import Partition
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.daemon.learner.offsets import STALL_SECONDS, GroupOffsets

INPUT, LABELS = Partition("in", 0), Partition("labels", 0)


class Cluster:
    """An admin whose answers the test sets."""

    def __init__(self):
        self.start, self.end, self.commits = {INPUT: 0, LABELS: 0}, {INPUT: 0, LABELS: 0}, {}
        settings = KafkaSettings(
            brokers=("a:1",), input=("in",), output="out", learn_only=("labels",)
        )
        self.offsets = GroupOffsets(settings)

    def partitions(self, topic):
        return [Partition(topic, 0)]

    def starts(self, partitions):
        return {partition: self.start[partition] for partition in partitions}

    def ends(self, partitions):
        return {partition: self.end[partition] for partition in partitions}

    def committed(self, group, partitions):
        return self.commits

    def look(self, *, inputs, labels=0, committed=None, now=0):
        self.end = {INPUT: inputs, LABELS: labels}
        self.commits = {} if committed is None else {INPUT: committed}
        self.offsets.look(self, now)
        return self.offsets


def test_a_late_label_waits_for_the_input_that_existed_with_it_and_for_no_more():
    cluster = Cluster()
    assert cluster.look(inputs=100, labels=5).allowed == {INPUT: 0, LABELS: 0}
    assert cluster.look(inputs=200, labels=9, committed=99).allowed == {INPUT: 99, LABELS: 0}
    assert cluster.look(inputs=300, labels=12, committed=100).allowed[LABELS] == 5
    assert cluster.look(inputs=400, labels=15, committed=299).allowed[LABELS] == 5
    assert cluster.look(inputs=400, labels=15, committed=400).allowed[LABELS] == 15


def test_input_that_has_expired_unread_holds_no_label_back():
    cluster = Cluster()
    cluster.start[INPUT] = 100
    assert cluster.look(inputs=100, labels=5).allowed[LABELS] == 5


def test_a_filter_is_awaited_only_while_it_is_behind_and_alive():
    cluster = Cluster()
    assert cluster.look(inputs=100, committed=100).pending() == []
    assert cluster.look(inputs=200, committed=100, now=500).pending() == [], "it has only just come"
    assert cluster.look(inputs=200, committed=100, now=501).pending() == [INPUT]
    assert cluster.look(inputs=200, committed=100, now=501 + STALL_SECONDS).pending() == []
    assert cluster.look(inputs=200, committed=101, now=600).pending() == [INPUT]


def test_a_rewind_and_a_deleted_group_are_noticed():
    cluster = Cluster()
    horizon = cluster.look(inputs=100, committed=50).horizon()
    assert not cluster.look(inputs=100, committed=50).rewound(horizon)
    assert cluster.look(inputs=100, committed=49).rewound(horizon)
    assert cluster.look(inputs=100).rewound(horizon)


def test_a_late_label_waits_for_an_input_partition_that_has_just_been_added():
    cluster, added = Cluster(), Partition("in", 1)
    cluster.look(inputs=0)
    cluster.partitions = lambda topic: [INPUT, added] if topic == "in" else [LABELS]
    cluster.start[added], cluster.end = 0, {INPUT: 0, added: 1, LABELS: 1}
    cluster.offsets.look(cluster, 1)
    assert cluster.offsets.allowed[LABELS] == 0


def test_a_forgotten_offset_stands_until_a_commit_and_its_loss_is_then_noticed():
    cluster = Cluster()
    cluster.offsets.forgotten = {INPUT: 40}
    assert cluster.look(inputs=100).horizon() == {"in:0": 40}
    assert cluster.look(inputs=100, committed=10).horizon() == {"in:0": 10}
    assert cluster.look(inputs=100).rewound({"in:0": 10})
