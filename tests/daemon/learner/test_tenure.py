"""The learner's decisions, on partitions too long to put on a broker in a quick test."""

import json
import math
from types import SimpleNamespace

import pytest

from termsieve.connectors.kafka.records import Partition, Run
from termsieve.daemon.config import load_config
from termsieve.daemon.learner import leader as tenure
from termsieve.daemon.learner import reader as intake
from termsieve.daemon.learner.history import models, newest
from termsieve.daemon.learner.offsets import Progress
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.runtime import Runtime

A, B = Partition("in", 0), Partition("in", 1)
RECORD = {A: ("neg", "the worst"), B: ("pos", "the best")}
SETTINGS = ["kafka.brokers=a:1", "kafka.input=in", "kafka.output=out", "window.documents=400"]


class Log:
    """Admin, client and consumer in one, over records that are made up as they are read."""

    def __init__(self, committed, labelled=math.inf):
        self.commits, self.labelled, self.began = committed, labelled, {A: 1, B: 1}
        self.pace = {A: 1, B: 1}
        self.end, self.at, self.paused, self.served = dict(committed), {}, set(), 0

    def partitions(self, topic):
        return [A, B]

    def starts(self, partitions):
        return dict.fromkeys(partitions, 0)

    def ends(self, partitions):
        return {partition: self.end[partition] for partition in partitions}

    def committed(self, group, partitions):
        return self.commits

    def consumer(self, reading):
        return self

    def read_from(self, offsets):
        self.at, self.paused = dict(offsets), set()

    def pause(self, partitions):
        self.paused |= partitions

    def resume(self, partitions):
        self.paused -= partitions

    def positions(self):
        return dict(self.at)

    def poll(self, timeout):
        runs = []
        for partition in sorted(self.at.keys() - self.paused):
            start, (label, text) = self.at[partition], RECORD[partition]
            if offsets := range(start, min(start + 100, self.end[partition])):
                bodies = (
                    {"text": text, "label": label if n < self.labelled else None} for n in offsets
                )
                values, nothing = [json.dumps(x).encode() for x in bodies], [None] * len(offsets)
                times = [self.began[partition] + n * self.pace[partition] for n in offsets]
                runs.append(Run(partition, offsets, nothing, values, nothing, times))
                self.at[partition], self.served = offsets.stop, self.served + len(offsets)
        return runs

    def close(self):
        pass

    def commit(self, offsets):
        self.commits, self.end = offsets, {p: max(offsets[p], self.end[p]) for p in offsets}


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(tenure, "_LOOK_BUSY", 0)


def elect(log, published):
    runtime = Runtime(lambda: load_config(None, SETTINGS))
    progress, writer = (
        Progress(log, runtime.config.kafka),
        SimpleNamespace(publish=published.append),
    )
    return tenure.Tenure(runtime, log, progress, writer, *newest(published))


def work(learner, steps=60):
    return all(learner.step() for _ in range(steps))


def bounds(published):
    return newest(published)[1].snapshot.bounds


def test_a_first_model_waits_for_the_quota_of_every_partition():
    log, published = Log({A: 0, B: 0}), []
    log.end = {A: 9000, B: 9000}
    learner = elect(log, published)
    work(learner, 2)
    log.commit({A: 500, B: 0})
    work(learner)
    assert not published, "more of the one class would go out unfiltered"
    log.commit({A: 500, B: 500})
    work(learner)
    assert published[0].snapshot
    assert max(end for _, end in bounds(published).values()) <= 500


def test_without_labels_the_filters_are_told_to_go_on():
    log, published = Log({A: 500, B: 500}, labelled=0), []
    work(elect(log, published))
    assert [(each.snapshot, each.limits) for each in published] == [(None, None)]


def test_a_successor_rebuilds_the_same_window_without_reading_the_gaps(monkeypatch):
    monkeypatch.setattr(intake, "_WORTH_A_SEEK", 300)
    log, published = Log({A: 5000, B: 5000}, labelled=50), []
    work(elect(log, published), 100)
    before = newest(published)[1].snapshot
    assert before.bounds == {"in:0": (0, 5000), "in:1": (0, 5000)}

    log.served, count = 0, len(published)
    work(elect(log, published))
    after = newest(published)[1].snapshot
    assert len(published) == count + 1
    assert log.served < 1000
    for source, span in before.spans.items():
        assert after.spans[source].held.tolist() == span.held.tolist()


def test_an_overloaded_learner_skips_to_the_newest_window_and_says_so(monkeypatch):
    log, published = Log({A: 500, B: 500}), []
    learner = elect(log, published)
    work(learner)
    log.commit({A: 10**9, B: 10**9})
    work(learner, 5)
    assert bounds(published)["in:0"][1] < 2000
    assert metrics.LEARNER_LAG._value.get() > 10**9

    skipped = metrics.LEARNER_SKIPPED._value.get()
    monkeypatch.setattr(tenure, "OVERLOAD_SECONDS", 0)
    work(learner)
    assert bounds(published) == dict.fromkeys(["in:0", "in:1"], (10**9 - 200, 10**9))
    assert metrics.LEARNER_SKIPPED._value.get() - skipped == pytest.approx(2e9, abs=5000)


def test_a_partition_that_is_far_ahead_is_not_buffered_without_bound(monkeypatch):
    monkeypatch.setattr(intake, "BUFFER_BYTES", 200_000)
    log, published = Log({A: 500, B: 500}), []
    learner = elect(log, published)
    work(learner)
    log.end = {A: 10**6, B: 10**6}
    log.commit({A: 500, B: 10**6})
    work(learner, 300)
    assert max(log.at.values()) < 2500
    log.commit({A: 3000, B: 10**6})
    work(learner)
    assert abs(bounds(published)["in:1"][1] - 3000) < 100


def test_after_a_rewind_only_what_is_behind_the_filters_is_learnt():
    log, published = Log({A: 3000, B: 3000}), []
    learner = elect(log, published)
    assert work(learner)
    log.commit({A: 1000, B: 1000})
    assert not learner.step()
    work(elect(log, published))
    assert bounds(published) == dict.fromkeys(["in:0", "in:1"], (800, 1000))
    assert published[-1].horizon == {"in:0": 1000, "in:1": 1000}


def test_a_first_model_has_both_classes_though_one_was_written_long_before_the_other():
    log, published = Log({A: 0, B: 0}), []
    log.end, log.began[B] = {A: 9000, B: 9000}, 10**6
    learner = elect(log, published)
    work(learner, 2)
    log.commit({A: 150, B: 150})
    work(learner)
    assert newest(published)[1].snapshot.origin.classes == {"neg": 150, "pos": 150}


@pytest.mark.parametrize("at_election", [{A: 0, B: 0}, {A: 200, B: 100}])
def test_a_scarce_class_taken_early_for_a_first_model_is_still_there_in_its_turn(at_election):
    log, published = Log(at_election), []
    log.end, log.pace[B] = {A: 5000, B: 100}, 50
    learner = elect(log, published)
    work(learner, 2)
    log.commit({A: 200, B: 100})
    work(learner)
    assert newest(published)[1].snapshot.origin.classes == {"neg": 200, "pos": 100}
    first = len(published)
    log.commit({A: 5000, B: 100})
    work(learner, 100)
    last = newest(published)[1].snapshot
    assert last.bounds["in:0"][1] > 4900
    assert last.origin.classes["pos"] >= 8
    assert min(each.origin.documents for each, _ in models(published[first:])) >= 300
