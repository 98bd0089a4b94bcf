"""A set of topics, and copies of the installed `termsieve` command that work on them."""

import os
import signal
import subprocess
import sysconfig
import urllib.request
import uuid
from pathlib import Path

import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.broker import free_port
from tests.support.kafka_records import body, record, reviews
from tests.support.waiting import wait_until

TERMSIEVE = str(Path(sysconfig.get_path("scripts")) / "termsieve")
CLIENTS = ("kafka-python", "librdkafka")
QUICK = {"kafka.session_timeout": 4, "window.documents": 1000, "refresh.documents": 200}


class Endpoint:
    """A daemon's HTTP listener."""

    def __init__(self, port):
        self.port = port

    def get(self, path):
        """The page, or None where the daemon does not answer 200."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://127.0.0.1:{self.port}{path}", timeout=30) as response:
                return response.read().decode()
        except OSError:
            return None

    def samples(self):
        families = text_string_to_metric_families(self.get("/metrics") or "")
        return [sample for family in families for sample in family.samples]

    def metric(self, name, **labels):
        """The sum of the matching `termsieve_` series, or None if there are none."""
        values = [
            sample.value
            for sample in self.samples()
            if sample.name == f"termsieve_{name}" and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None


class Replica(Endpoint):
    """One running daemon."""

    def __init__(self, command, port, log_path, env):
        super().__init__(port)
        self.log_path = log_path
        self.expected_to_run = True
        env = {"PYTHONFAULTHANDLER": "1"} | env
        with log_path.open("w") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=os.environ | env
            )

    @property
    def log(self):
        return self.log_path.read_text()

    @property
    def crashed(self):
        return self.expected_to_run and self.process.poll() is not None

    def stop(self, how=signal.SIGTERM):
        """Signal the daemon and return its exit status."""
        self.expected_to_run = False
        self.process.send_signal(how)
        try:
            return self.process.wait(90)
        except subprocess.TimeoutExpired:
            self.stop(signal.SIGABRT)  # It then logs where each thread is.
            raise TimeoutError(f"a replica did not stop:\n{self.log[-12000:]}") from None

    def kill(self):
        self.stop(signal.SIGKILL)


class Pipeline:
    """Topics with fresh names. Settings are given as {"dotted.key": value}."""

    def __init__(self, topics, folder, settings, partitions=1, program=(TERMSIEVE,)):
        self.topics = topics
        self.folder = folder
        self.program = program
        self.name = f"t{uuid.uuid4().hex[:10]}"
        self.input = settings.get("kafka.input", f"{self.name}.in")
        self.output = f"{self.name}.out"
        self.group = f"termsieve.{self.output}"
        self.models = f"{self.output}.models"
        self.dead_letters = f"{self.output}.dead-letters"
        self.replicas = []
        self.settings = {
            "kafka.brokers": topics.address.split(","),
            "kafka.input": self.input,
            "kafka.output": self.output,
            "http.listen": "127.0.0.1:0",
            "status.listen": "127.0.0.1:0",
        } | settings
        if "kafka.input" not in settings:
            topics.create(self.input, partitions)
        topics.create(self.output, partitions)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for replica in self.replicas:
            replica.kill()

    @property
    def running(self):
        return [replica for replica in self.replicas if replica.expected_to_run]

    def command(self, verb, *arguments, settings=None):
        tree = {}
        for key, value in (self.settings | (settings or {})).items():
            *sections, name = key.split(".")
            section = tree
            for part in sections:
                section = section.setdefault(part, {})
            section[name] = value
        config = self.folder / f"{uuid.uuid4().hex[:10]}.yaml"
        config.write_text(yaml.safe_dump(tree))
        return [*self.program, verb, "--config", str(config), *map(str, arguments)]

    def start(self, *arguments, settings=None, env=None):
        port = free_port()
        listen = ("--set", f"http.listen=127.0.0.1:{port}")
        command = self.command("run", *listen, *arguments, settings=settings)
        log = self.folder / f"{self.name}-{len(self.replicas)}.log"
        self.replicas.append(Replica(command, port, log, env or {}))
        return self.replicas[-1]

    def call(self, verb, *arguments, settings=None, env=None):
        """Run a command that should end by itself."""
        return subprocess.run(
            self.command(verb, *arguments, settings=settings),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=os.environ | (env or {}),
            timeout=90,
        )

    def wait(self, condition, what, timeout=120):
        """Like `wait_until`, but give up at once if a replica has died."""

        def checked():
            for replica in self.replicas:
                if replica.crashed:
                    raise RuntimeError(f"a replica died before {what}:\n{replica.log[-4000:]}")
            return condition()

        return wait_until(checked, what, timeout)

    def send(self, records):
        self.topics.send(self.input, records)

    def committed(self):
        return self.topics.committed(self.group, self.input)

    def drain(self, topic=None, timeout=120):
        """Wait until all that is in an input topic now has been committed."""
        topic = topic or self.input
        ends = self.topics.ends(topic)
        self.wait(
            lambda: all(map(int.__ge__, self.topics.committed(self.group, topic), ends)),
            f"{topic} to be committed up to {ends}",
            timeout,
        )

    def ask(self, text):
        """Send one unlabelled document through, and return its output."""
        question = uuid.uuid4().hex
        self.send([record(text, id=question)])
        self.drain()
        outputs = map(body, self.topics.scan(self.output))
        return next(output for output in outputs if output["id"] == question)

    def ask_until(self, text, satisfied, what):
        """Ask again and again, as a new model takes a moment to reach the filters."""

        def answer():
            output = self.ask(text)
            return output if output["termsieve_model"] != "warming" and satisfied(output) else None

        return self.wait(answer, what)

    def counted(self, replica, records):
        """Wait for its metrics, which follow a moment after the commit, to hold so many records."""

        def ended():
            return replica.metric("records_out_total") + replica.metric("records_rejected_total")

        self.wait(lambda: ended() >= records, f"{records} records to be counted")

    def warm(self):
        """Send labelled reviews, and return the first output that shows them learnt."""
        self.send(reviews(600))
        return self.ask_until(
            "the worst", lambda output: list(output["features"]) == ["worst"], "a first model"
        )

    def learner(self):
        """Wait until exactly one replica says that it is the learner, and return it."""

        def elected():
            learners = [replica for replica in self.running if replica.metric("learner")]
            return learners[0] if len(learners) == 1 else None

        return self.wait(elected, "one learner")

    def settle(self, members):
        """Wait until the group has that many members and has shared out the input."""
        self.wait(lambda: len(self.topics.members(self.group)) == members, f"a group of {members}")

    def refusal(self, verb="run", *arguments, settings=None, env=None):
        """The message of a command that must fail, and do so without a traceback."""
        done = self.call(verb, *arguments, settings=settings, env=env)
        message = done.stdout + done.stderr
        assert done.returncode > 0, message
        assert "Traceback" not in message, message
        return message

    def logs(self):
        return "".join(f"--- {each.log_path.name}\n{each.log[-6000:]}" for each in self.replicas)
