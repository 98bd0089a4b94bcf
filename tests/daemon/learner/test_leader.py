"""The learner's decisions, on partitions too long to put on a broker in a quick test."""

import json
import math

import pytest
from msgspec.structs import replace

from termsieve.connectors.kafka.failures import Unavailable
from termsieve.connectors.kafka.publication import Index
from termsieve.connectors.kafka.records import Partition, Run
from termsieve.connectors.kafka.values import Values
from termsieve.daemon.config import load_config
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.learner import leader, offsets, reader
from termsieve.daemon.learner.handover import Handover, Piece
from termsieve.daemon.learner.history import models
from termsieve.daemon.learner.recovery import SavedState
from termsieve.daemon.learner.rows import Rows
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.health import Health
from termsieve.daemon.process.metrics import RECORDS_UNTIMELY
from termsieve.daemon.process.replica import Replica
from termsieve.models.text.tokenizer import tokenize

A, B, C = (Partition("in", number) for number in range(3))
LABELS = Partition("labels", 0)
RECORD = {A: ("neg", "the worst"), B: ("pos", "the best"), C: ("odd", "the zebra")}
SETTINGS = ["kafka.brokers=a:1", "kafka.input=in", "kafka.output=out", "window.documents=400"]


class Log:
    """Admin, client and model topic in one, over records that are made up as they are read."""

    def __init__(self, committed, labelled=math.inf):
        self.commits, self.labelled, self.end = committed, labelled, dict(committed)
        self.start, self.began, self.pace = {}, {}, {}
        self.served, self.published, self.examples, self.away = 0, [], [], False

    def record(self, partition, offset):
        """A key and a value."""
        label, text = RECORD[partition]
        text += f" w{offset}"  # Copies of one text would count as one.
        return None, {"text": text, "label": label if offset < self.labelled else None}

    def commit(self, committed):
        self.commits = committed
        self.end |= {p: max(committed[p], self.end.get(p, 0)) for p in committed}

    def partitions(self, topic):
        return [partition for partition in self.end if partition.topic == topic]

    def configuration(self, topic):
        return {"max.message.bytes": "1000"}

    def starts(self, partitions):
        return {partition: self.start.get(partition, 0) for partition in partitions}

    def ends(self, partitions):
        return {partition: self.end[partition] for partition in partitions}

    def committed(self, group, partitions):
        return self.commits

    def consumer(self, reading):
        return Consumer(self)

    def producer(self, *sizes):
        return Producer(self)

    def publish(self, publication):
        self.published.append(publication)

    @property
    def latest(self):
        return self.published[-1] if self.published else None

    @property
    def index(self):
        return Index(held=max((n for n, p in enumerate(self.published) if p.held), default=None))

    def at(self, offset):
        return None if offset is None else self.published[offset]

    def recent(self):
        return reversed(self.published)

    @property
    def snapshots(self):
        return [model.snapshot for model in models(self.published)]


class Consumer:
    def __init__(self, log):
        self.log, self.at, self.paused, self.jumped = log, {}, set(), {}

    def read_from(self, positions):
        self.at, self.paused = dict(positions), set()

    def pause(self, partitions):
        self.paused |= set(partitions)

    def resume(self, partitions):
        self.paused -= set(partitions)

    def positions(self):
        return dict(self.at)

    def expired(self):
        jumped, self.jumped = self.jumped, {}
        return jumped

    def poll(self, timeout):
        log, runs = self.log, []
        for p in sorted(self.at.keys() - self.paused):
            if (start := max(self.at[p], log.start.get(p, 0))) > self.at[p]:
                self.jumped[p] = start - self.at[p]
            if places := range(start, min(start + 100, log.end[p])):
                keys, bodies = zip(*(log.record(p, n) for n in places), strict=True)
                values = [body and json.dumps(body).encode() for body in bodies]
                times = [log.began.get(p, 1) + n * log.pace.get(p, 1) for n in places]
                runs.append(Run(p, places, keys, values, [None] * len(places), times))
                self.at[p], log.served = places.stop, log.served + len(places)
        return runs

    def close(self):
        pass


class Producer:
    def __init__(self, log):
        self.log, self.queued = log, []

    def send(self, topic, records):
        self.queued += records.values

    def flush(self, timeout):
        if not self.log.away:
            self.log.examples += map(json.loads, self.queued)
            self.queued = []
        return not self.log.away

    def close(self):
        pass


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    for name in ("_LOOK_BUSY", "_LOOK_IDLE", "HORIZON_SECONDS"):
        monkeypatch.setattr(leader, name, 0)
    monkeypatch.setattr(leader, "REFRESH_SHARE", math.inf)


def elect(log, *more, handover=None):
    config = load_config(None, [*SETTINGS, *more])
    replica = Replica(
        lambda: config, config.kafka, Health(), Filter(config), log, handover or Handover(), set()
    )
    elected = leader.Leader(replica, log, log)
    elected.connect(log, log.publish)
    return elected


def work(learner, steps=60):
    return all(learner.step() for _ in range(steps))


def value(metric):
    return metric._value.get()


def test_a_first_model_waits_for_the_quota_of_every_partition():
    log = Log({A: 0, B: 0})
    log.end = {A: 9000, B: 9000}
    learner = elect(log)
    work(learner, 2)
    log.commit({A: 500, B: 0})
    work(learner)
    assert all(each.cold for each in log.published), "more of one class would go out unfiltered"
    log.commit({A: 500, B: 500})
    work(learner)
    assert next(each for each in log.published if not each.cold).snapshot
    assert max(end for _, end in log.snapshots[-1].bounds.values()) <= 500


def test_without_labels_the_filters_are_told_to_go_on():
    log = Log({A: 500, B: 500}, labelled=0)
    work(elect(log))
    assert not log.latest.cold
    assert not log.snapshots


@pytest.mark.parametrize("written_by", ["this release", "the first release"])
def test_a_successor_rebuilds_the_same_window_without_reading_the_gaps(monkeypatch, written_by):
    monkeypatch.setattr(reader, "_WORTH_A_SEEK", 300)
    log = Log({A: 5000, B: 5000}, labelled=50)
    work(elect(log), 100)
    before = log.snapshots[-1]
    assert before.bounds == {"in:0": (0, 5000), "in:1": (0, 5000)}
    if written_by == "the first release":
        log.published = [replace(each, held=None, samples={}) for each in log.published]

    log.served, count = 0, len(log.snapshots)
    successor = elect(log)
    assert successor.published[0].version == before.version, "it holds the tuned recipe"
    work(successor)
    assert len(log.snapshots) == count + 1
    assert log.served < 1000
    for source, span in before.spans.items():
        assert log.snapshots[-1].spans[source].held.tolist() == span.held.tolist()


def test_an_overloaded_learner_skips_to_the_newest_window_and_says_so(monkeypatch):
    log = Log({A: 500, B: 500})
    learner = elect(log)
    work(learner)
    log.commit({A: 10**9, B: 10**9})
    work(learner, 5)
    assert log.snapshots[-1].bounds["in:0"][1] < 2000
    assert value(metrics.LEARNER_LAG) > 10**9

    skipped = value(metrics.LEARNER_SKIPPED)
    monkeypatch.setattr(leader, "OVERLOAD_SECONDS", 0)
    work(learner)
    assert log.snapshots[-1].bounds == dict.fromkeys(["in:0", "in:1"], (10**9 - 200, 10**9))
    assert value(metrics.LEARNER_SKIPPED) - skipped == pytest.approx(2e9, abs=5000)


@pytest.mark.parametrize(("behind", "settings"), [(2000, []), (9000, ["kafka.examples=x"])])
def test_a_busy_learner_skips_nothing_if_it_is_close_behind_or_owes_examples(
    monkeypatch, behind, settings
):
    log, skipped, now = Log({A: 500, B: 500}), value(metrics.LEARNER_SKIPPED), [0.0]
    monkeypatch.setattr(leader.time, "monotonic", lambda: now[0])
    learner = elect(log, *settings)
    work(learner)
    for step in range(60):  # A step reads 100 records of each partition.
        now[0] += 20 if settings else 1
        log.commit(dict.fromkeys([A, B], 500 + behind + 100 * step))
        work(learner, 1)
        assert value(metrics.LEARNER_LAG) > 1000
    assert value(metrics.LEARNER_SKIPPED) == skipped


def test_a_partition_that_is_far_ahead_is_not_buffered_without_bound(monkeypatch):
    monkeypatch.setattr(reader, "BUFFER_BYTES", 200_000)
    log = Log({A: 500, B: 500})
    learner = elect(log)
    work(learner)
    log.end = {A: 10**6, B: 10**6}
    log.commit({A: 500, B: 10**6})
    work(learner, 300)
    assert log.served < 3500
    log.commit({A: 3000, B: 10**6})
    work(learner)
    assert abs(log.snapshots[-1].bounds["in:1"][1] - 3000) < 100


def test_only_what_the_filter_has_not_handed_over_is_read_from_kafka():
    log, handover = Log({A: 0, B: 0}), Handover()
    learner = elect(log, "window.documents=2000", handover=handover)
    handover.reset(accept=True)
    log.end, config = {A: 700, B: 600}, load_config(None, SETTINGS)
    filters, values = Consumer(log), Values(config.kafka, config.fields, None)
    filters.read_from({A: 0})
    while runs := filters.poll(0):
        decoded = values.decode(run := runs[0])
        rows = Rows.of(run, decoded, tokenize(decoded.batch.texts))
        handover.put(A, Piece(run.offsets[0], run.end, rows))
    log.served = 0
    log.commit({A: 600, B: 600})
    work(learner)
    learner.finish()
    assert log.served == 600
    ends = SavedState.from_bytes(log.at(log.index.held).held).ends
    assert ends == {"in:0": 600, "in:1": 600}, "what is handed over is not yet committed"


def test_behind_a_backlog_a_routine_refresh_waits_but_not_once_caught_up(monkeypatch):
    monkeypatch.setattr(leader, "REFRESH_SHARE", 1e-9)
    log = Log({A: 1000, B: 1000})
    learner = elect(log)
    assert work(learner)
    log.end = {A: 1100, B: 1100}
    work(learner, 2)
    for committed, learnt in (1050, 1000), (1100, 1100):
        log.commit({A: committed, B: committed})
        work(learner)
        assert log.snapshots[-1].bounds["in:0"][1] == learnt


def test_after_a_rewind_only_what_is_behind_the_filters_is_learnt():
    log = Log({A: 3000, B: 3000})
    learner = elect(log)
    assert work(learner)
    log.commit({A: 1000, B: 1000})
    assert not learner.step()
    work(elect(log))
    assert log.snapshots[-1].bounds == dict.fromkeys(["in:0", "in:1"], (800, 1000))
    assert log.latest.horizon == {"in:0": 1000, "in:1": 1000}


def test_a_first_model_has_both_classes_though_one_was_written_long_before_the_other():
    log = Log({A: 0, B: 0})
    log.end, log.began[B] = {A: 9000, B: 9000}, 10**6
    learner = elect(log, "window.documents=1000")
    work(learner, 2)
    log.commit({A: 500, B: 500})
    work(learner)
    assert log.snapshots[-1].origin.classes == {"neg": 500, "pos": 500}


@pytest.mark.parametrize("at_election", [{A: 0, B: 0}, {A: 500, B: 100}])
def test_a_scarce_class_taken_early_for_a_first_model_is_still_there_in_its_turn(at_election):
    log = Log(at_election)
    log.end, log.pace[B] = {A: 5000, B: 100}, 50
    learner = elect(log, "window.documents=600")
    work(learner, 2)
    log.commit({A: 500, B: 100})
    work(learner)
    assert log.snapshots[-1].origin.classes == {"neg": 500, "pos": 100}
    log.commit({A: 5000, B: 100})
    work(learner, 100)
    assert log.snapshots[-1].bounds["in:0"][1] > 4800
    assert log.snapshots[-1].origin.classes["pos"] >= 8
    assert min(each.origin.documents for each in log.snapshots) == 600


def test_a_partition_that_is_added_at_any_moment_is_learnt(monkeypatch):
    monkeypatch.setattr(offsets, "METADATA_AGE", 0)
    for moment in ("with no snapshot", "during a restore"):
        log = Log({A: 3000, B: 3000})
        if moment == "during a restore":
            work(elect(log))
        learner = elect(log)
        work(learner, 1)
        log.began[C] = 10**6
        log.commit({A: 3000, B: 3000, C: 300})
        assert work(learner)
        assert "odd" in log.snapshots[-1].origin.classes


def test_a_topic_that_was_made_again_and_has_grown_is_not_resumed():
    log = Log({A: 600, B: 600})
    work(elect(log))
    assert elect(log).published[0]
    log.began = {A: 5, B: 5}
    assert not elect(log).published[0]


@pytest.mark.parametrize("age", [[], ["window.age=1d"]])
def test_sorted_records_on_two_partitions_are_timely_on_a_cold_start(age):
    log, untimely = Log({A: 0, B: 0}), value(RECORDS_UNTIMELY)
    log.end, log.pace = {A: 3000, B: 1500}, {A: 600_000, B: 1_200_000}
    learner = elect(log, "window.documents=5000", *age)
    for committed in [{A: 500, B: 500}, {A: 3000, B: 500}, {A: 3000, B: 1500}]:
        log.commit(committed)
        work(learner)
    assert log.snapshots[-1].bounds["in:0"][1] > 2500
    assert value(RECORDS_UNTIMELY) == untimely


class Tickets(Log):
    """Documents with keys and no labels. Label n is for document n, and tombstones come last."""

    def record(self, partition, offset):
        key, (label, text) = b"%d" % (offset % 2000), RECORD[(A, B)[offset % 2]]
        if partition == LABELS:
            return key, {"label": label}
        return key, {"text": f"{text} w{offset} pair{offset // 2}"} if offset < 2000 else None


JOINED = ["kafka.id=key", "kafka.learn_only=labels", "kafka.examples=x", "window.documents=3000"]


def test_waiting_documents_and_labels_outlive_a_learner_that_has_no_model():
    for first in ({A: 1200, LABELS: 0}, {A: 0, LABELS: 1200}):
        log = Tickets({A: first[A]})
        log.end[LABELS] = first[LABELS]
        learner = elect(log, *JOINED)
        work(learner)
        learner.finish()
        assert (log.snapshots, log.examples) == ([], [])
        log.end[LABELS] = 1200
        log.commit({A: 1200})
        work(elect(log, *JOINED))
        assert sorted(int(each["id"]) for each in log.examples) == list(range(1200))


def test_examples_that_could_not_be_written_are_sent_again_before_they_count_as_done():
    log = Tickets({A: 500})
    log.end[LABELS], log.away = 500, True
    learner = elect(log, *JOINED)
    with pytest.raises(Unavailable):
        work(learner)
    learner.disconnect()
    assert not log.snapshots
    log.away = False
    work(learner)
    assert [int(each["id"]) for each in log.examples] == list(range(500))


def test_a_cold_starts_model_gives_no_example_of_a_label_that_it_has_seen():
    log = Tickets({A: 1000})
    log.end = {A: 2000, LABELS: 2000}
    log.began[LABELS] = 10**6
    work(elect(log, *JOINED))
    (first,) = log.snapshots
    assert not log.examples, "the labels' turn has not come"
    log.commit({A: 2000})
    work(elect(log, *JOINED), 100)
    assert len(log.examples) == 2000
    assert first.version not in {each["termsieve_model"] for each in log.examples[:1000]}


def test_a_learner_that_may_have_missed_a_tombstone_forgets_its_window():
    log, skipped = Tickets({A: 1000}), value(metrics.LEARNER_SKIPPED)
    log.end[LABELS] = 1000
    learner = elect(log, *JOINED)
    work(learner)
    assert "pair3" in log.snapshots[-1].terms.tolist()
    log.start[A], log.end[LABELS] = 1000 + 1, 2000
    log.commit({A: 2000})
    work(learner)
    assert value(metrics.LEARNER_SKIPPED) - skipped == 1
    assert all(
        not len(held.window) or held.window[0] > 1000 for held in learner._learner.held().values()
    )


class Seeded(Log):
    """Unlabelled documents, and labelled texts of which every tenth repeats a late document."""

    def record(self, partition, offset):
        label, text = RECORD[(A, B)[offset % 2]]
        if partition != LABELS:
            return None, {"text": f"{text} doc{offset}"}
        own = f"DOC{5000 + offset}!" if offset % 10 == 9 else f"seed{offset}"
        return None, {"text": f"{text} {own}", "label": label}


@pytest.mark.parametrize("began", [1, 10**7])
def test_behind_a_backlog_every_label_is_used_that_repeats_no_waiting_document(began):
    log = Seeded({A: 1000})
    log.end, log.began = {A: 9000, LABELS: 300}, {A: 10**6, LABELS: began}
    learner = elect(log, "kafka.learn_only=labels", "window.documents=5000")
    work(learner)
    held = log.snapshots[-1].spans["labels:0"].held.tolist()
    assert held == [offset for offset in range(300) if offset % 10 != 9]
    log.commit({A: 9000})
    work(learner, 200)
    assert len(log.snapshots[-1].spans["labels:0"].held) == 300
