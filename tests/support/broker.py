"""Real Apache Kafka on loopback. `python -m tests.support.broker` runs one until interrupted."""

import contextlib
import fcntl
import itertools
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.kafka_install import install
from tests.support.kafka_topics import Topics
from tests.support.waiting import wait_until

# The optimising compiler costs more than it saves in a broker that lives for a minute.
LIGHT_JVM = ("-XX:TieredStopAtLevel=1",)


# A port lies unbound while its server starts, so no two workers, and no two calls, get the same.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw21").removeprefix("gw")) % 22
_turns = itertools.count(random.SystemRandom().randrange(1000))


def free_port():
    """A loopback port below the ephemeral range, where no client can take it during a restart."""
    while True:
        port = 10_000 + 1000 * _WORKER + next(_turns) % 1000
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class Cluster:
    """A fresh ZooKeeper and `size` brokers, numbered from 0, for the length of a `with` block."""

    def __init__(self, size=1, jvm=LIGHT_JVM):
        self.size = size
        self.jvm = jvm
        self.home = install()
        self.zookeeper_port = free_port()
        self.ports = [free_port() for _ in range(size)]
        self.address = ",".join(f"127.0.0.1:{port}" for port in self.ports)
        self._scratch = tempfile.TemporaryDirectory(prefix="termsieve-kafka-")
        self.folder = Path(self._scratch.name)
        self._servers = {}

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self._start_zookeeper()
            self.start(*range(self.size))
            on_failure.pop_all()
        return self

    def __exit__(self, *_):
        for server in self._servers.values():
            server.kill()
            server.wait()
        self._scratch.cleanup()

    def settings(self, node):
        return {
            "broker.id": node,
            "listeners": f"PLAINTEXT://127.0.0.1:{self.ports[node]}",
            "log.dirs": f"data-{node}",
            "zookeeper.connect": f"127.0.0.1:{self.zookeeper_port}",
            "zookeeper.connection.timeout.ms": 30_000,
            "default.replication.factor": self.size,
            "min.insync.replicas": self.size // 2 + 1,
            "offsets.topic.replication.factor": self.size,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": self.size,
            "transaction.state.log.min.isr": self.size // 2 + 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 2000,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 8 * 2**20,
            "log.cleaner.backoff.ms": 1000,
            "log.index.size.max.bytes": 2**20,
        }

    def start(self, *nodes):
        """Start brokers, or restart them with their data, and wait until they have joined."""
        for node in nodes:
            # A killed broker's registration outlives it, and would turn its successor away.
            wait_until(lambda node=node: not self._registered(node), "the old session to expire")
            self._launch(f"kafka-{node}", "kafka.Kafka", self.settings(node))
        for node in nodes:
            self._await(f"kafka-{node}", lambda node=node: self._registered(node))
            view = Topics(f"127.0.0.1:{self.ports[node]}")
            wait_until(lambda v=view: len(v.metadata().brokers) == self.size, "a whole cluster")

    def stop(self, node, how=signal.SIGKILL):
        server = self._servers[f"kafka-{node}"]
        server.send_signal(how)
        server.wait()

    def java(self, main, *arguments):
        options = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:-UsePerfData", *self.jvm]
        options += ["-Dzookeeper.sasl.client=false", "-Dzookeeper.jmx.log4j.disable=true"]
        return [self.home / "jdk/bin/java", *options, "-cp", self.home / "libs/*", main, *arguments]

    def _start_zookeeper(self):
        settings = {
            "dataDir": "zookeeper",
            "clientPort": self.zookeeper_port,
            "clientPortAddress": "127.0.0.1",
            "tickTime": 500,
            "forceSync": "no",
        }
        self._launch("zookeeper", "org.apache.zookeeper.server.ZooKeeperServerMain", settings)
        self._await("zookeeper", lambda: "Sessions" in self._zookeeper_dump())

    def _launch(self, name, main, settings):
        properties = self.folder / f"{name}.properties"
        properties.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        with (self.folder / f"{name}.log").open("a") as log:
            self._servers[name] = subprocess.Popen(
                self.java(main, properties), cwd=self.folder, stdout=log, stderr=log
            )

    def _await(self, name, ready):
        server = self._servers[name]
        wait_until(lambda: server.poll() is not None or ready(), f"{name} to start")
        if server.poll() is not None:
            log = (self.folder / f"{name}.log").read_text()
            raise RuntimeError(f"{name} did not start:\n{log[-3000:]}")

    def _registered(self, node):
        return f"/brokers/ids/{node}\n" in self._zookeeper_dump()

    def _zookeeper_dump(self):
        """ZooKeeper's list of live sessions and what they hold; empty while it is not up."""
        try:
            with socket.create_connection(("127.0.0.1", self.zookeeper_port), 5) as connection:
                connection.sendall(b"dump")
                return connection.makefile().read()
        except OSError:
            return ""


@contextlib.contextmanager
def shared_broker(folder):
    """One broker for all processes that name `folder`. Its starter stays until the rest leave."""
    address = folder / "broker.address"
    with (folder / "broker.users").open("w") as users, contextlib.ExitStack() as cleanup:
        fcntl.flock(users, fcntl.LOCK_SH)
        with (folder / "broker.start").open("w") as starting:
            fcntl.flock(starting, fcntl.LOCK_EX)
            if not address.exists():
                address.write_text(cleanup.enter_context(Cluster()).address)
                cleanup.callback(address.unlink)
                cleanup.callback(fcntl.flock, users, fcntl.LOCK_EX)
        yield address.read_text()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Cluster() as cluster, contextlib.suppress(KeyboardInterrupt):
        print(cluster.address, flush=True)
        signal.pause()
