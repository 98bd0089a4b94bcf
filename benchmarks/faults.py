"""Deal seeded faults to replicas and brokers while records flow, then audit the topics.

    python -m benchmarks.faults --client librdkafka --exactly-once
    python -m benchmarks.faults --hasty --faults 10     # must fail: see hasty.py

The seed fixes the records and the order of the faults. Their timing is the machine's.
"""

import argparse
import itertools
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.support.broker import Cluster
from tests.support.kafka_audit import Audit, audit
from tests.support.kafka_feed import feeding
from tests.support.kafka_pipeline import CLIENTS, TERMSIEVE, Pipeline
from tests.support.kafka_records import reviews, spoil
from tests.support.kafka_topics import Record, Topics

HASTY = (sys.executable, str(Path(__file__).with_name("hasty.py")))
SETTINGS = {"kafka.session_timeout": 4, "window.documents": 5000, "refresh.documents": 2000}
PARTITIONS = 6
RECORDS_PER_SECOND = 400

# A hand of faults, dealt again and again in a new order. Scaling ends each hand where it began.
HAND = (
    *("kill", "kill", "kill_learner", "pause", "pause_learner"),
    *("scale_up", "scale_down", "restart_broker", "kill_leader"),
    "kill",
)


@dataclass
class Outcome:
    faults: Counter[str]
    audit: Audit
    slowest_recovery_seconds: float
    seconds: float


class Storm:
    """Each fault is a method, which returns once whatever it broke has been put back."""

    def __init__(self, cluster: Cluster, pipeline: Pipeline, chance: random.Random) -> None:
        self.cluster = cluster
        self.pipeline = pipeline
        self.chance = chance

    def kill(self) -> None:
        self.chance.choice(self.pipeline.running).kill()
        self.pipeline.start()

    def kill_learner(self) -> None:
        self.pipeline.learner().kill()
        self.pipeline.start()

    def kill_writer(self) -> None:
        """Kill a replica that has only just committed."""

        def counts() -> dict:
            return {each: each.metric("records_out_total") or 0 for each in self.pipeline.running}

        def writer():
            before = counts()
            time.sleep(0.1)
            return next((each for each, count in counts().items() if count > before[each]), None)

        self.pipeline.wait(writer, "a replica to write").kill()
        self.pipeline.start()

    def pause(self) -> None:
        self._pause(self.chance.choice(self.pipeline.running))

    def pause_learner(self) -> None:
        self._pause(self.pipeline.learner())

    def scale_up(self) -> None:
        self.pipeline.start()

    def scale_down(self) -> None:
        replica = self.chance.choice(self.pipeline.running)
        self.pipeline.wait(lambda: replica.get("/readyz"), "the replica to be ready")
        if status := replica.stop():
            raise RuntimeError(f"SIGTERM ended a replica with {status}:\n{replica.log[-4000:]}")

    def restart_broker(self) -> None:
        self._bounce(self.chance.randrange(self.cluster.size), signal.SIGTERM)

    def kill_leader(self) -> None:
        pipeline = self.pipeline
        topic = self.chance.choice([pipeline.input, pipeline.output, pipeline.models])
        self._bounce(self.chance.choice(pipeline.topics.leaders(topic)), signal.SIGKILL)

    def recover(self) -> None:
        """Wait until every partition has been committed past what had arrived by now."""
        try:
            self.pipeline.drain(timeout=180)
        except TimeoutError:
            for replica in self.pipeline.running:
                replica.stop(signal.SIGABRT)  # It then logs where each thread is.
            raise

    def _pause(self, replica) -> None:
        """Freeze a replica until the group has given up on it and the others have moved on."""
        replica.process.send_signal(signal.SIGSTOP)
        time.sleep(SETTINGS["kafka.session_timeout"] + 1)
        if len(self.pipeline.running) > 1:
            self.recover()
        replica.process.send_signal(signal.SIGCONT)

    def _bounce(self, node: int, how: signal.Signals) -> None:
        self.cluster.stop(node, how)
        self.cluster.start(node)
        self.pipeline.wait(self._replicated, "the restarted broker to catch up")

    def _replicated(self) -> bool:
        topics = self.pipeline.topics.metadata().topics.values()
        partitions = [partition for topic in topics for partition in topic.partitions.values()]
        return all(len(partition.isrs) == self.cluster.size for partition in partitions)


def deal(count: int, seed: int) -> list[str]:
    chance = random.Random(seed)
    hands = (chance.sample(HAND, len(HAND)) for _ in itertools.count())
    return list(itertools.islice(itertools.chain.from_iterable(hands), count))


def stream(seed: int) -> Iterator[Record]:
    """Endless records under 50 keys, 1% of them unreadable."""
    for part in itertools.count(seed * 10**6):
        for number, record in enumerate(spoil(reviews(1000, seed=part), 0.01, part)):
            yield record._replace(key=b"%d" % (number % 50))


def run(
    cluster: Cluster,
    folder: Path,
    faults: Sequence[str],
    settings: dict[str, object],
    seed: int = 1,
    program: Sequence[str] = (TERMSIEVE,),
) -> Outcome:
    """A replica that exits by itself, or a partition that stays stuck, raises."""
    topics = Topics(cluster.address)
    started, slowest = time.monotonic(), 0.0
    with Pipeline(topics, folder, SETTINGS | settings, PARTITIONS, program) as pipeline:
        storm = Storm(cluster, pipeline, random.Random(seed))
        pipeline.start()
        pipeline.start()
        pipeline.settle(2)
        with feeding(topics, pipeline.input, stream(seed), RECORDS_PER_SECOND):
            pipeline.wait(
                lambda: pipeline.learner().metric("snapshots_published_total"), "a model", 300
            )
            for number, fault in enumerate(faults, 1):
                time.sleep(storm.chance.random())  # Strike at any phase of the daemon's cycle.
                getattr(storm, fault)()
                mended = time.monotonic()
                storm.recover()
                recovery = time.monotonic() - mended
                slowest = max(slowest, recovery)
                print(f"{number:3} {fault}: flowing after {recovery:.1f} s", flush=True)
        storm.recover()
        # Zombies get their chance to write, and open transactions end, before the audit.
        for replica in pipeline.running:
            pipeline.wait(lambda replica=replica: replica.get("/readyz"), "readiness")
            replica.stop()
        seconds = round(time.monotonic() - started)
        return Outcome(Counter(faults), audit(pipeline), round(slowest, 1), seconds)


def run_hasty(cluster: Cluster, folder: Path, faults: Sequence[str], seed: int = 1) -> Outcome:
    """The same run, on a daemon that commits while its output has not yet been sent."""
    return run(cluster, folder, faults, {"kafka.client": "kafka-python"}, seed, HASTY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--client", choices=CLIENTS, default=CLIENTS[0])
    parser.add_argument("--exactly-once", action="store_true")
    parser.add_argument("--hasty", action="store_true", help="commit before acknowledgements")
    parser.add_argument("--logs", type=Path, help="an existing folder to keep the daemons' logs in")
    arguments = parser.parse_args()
    faults = deal(arguments.faults, arguments.seed)
    settings = {"kafka.client": arguments.client, "kafka.exactly_once": arguments.exactly_once}
    with Cluster(3) as cluster, tempfile.TemporaryDirectory() as scratch:
        folder = arguments.logs or Path(scratch)
        if arguments.hasty:
            outcome = run_hasty(cluster, folder, faults, arguments.seed)
        else:
            outcome = run(cluster, folder, faults, settings, arguments.seed)
    passed = outcome.audit.sound(arguments.exactly_once)
    print("passed" if passed else "FAILED", outcome)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
