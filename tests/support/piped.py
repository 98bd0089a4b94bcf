"""The installed command as a daemon on a pipe, which is the quickest way to have one running."""

import json
import os
import subprocess
from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families

from tests.support.broker import free_port
from tests.support.kafka_pipeline import TERMSIEVE
from tests.support.waiting import wait_until


def fetch(port, path, body=None, **headers):
    """The status and text of the answer; (None, "") while nothing listens."""
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    except ConnectionRefusedError:
        return None, ""
    finally:
        connection.close()


class Piped:
    def __init__(self, folder, *arguments, env=None, prefix=(), stdout=None):
        self.http, self.status = free_port(), free_port()
        self._log, self._output, self._sent = folder / "log", folder / "output", 0
        command = [*prefix, TERMSIEVE, "run", *map(str, arguments)]
        command += [f"--set=http.listen=127.0.0.1:{self.http}"]
        command += [f"--set=status.listen=127.0.0.1:{self.status}"]
        with self._log.open("w") as log, self._output.open("w") as output:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=stdout or output,
                stderr=log,
                env=os.environ | (env or {}),
            )

    def __enter__(self):
        self.wait(lambda: fetch(self.http, "/readyz")[0] == 200, "readiness")
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

    @property
    def log(self):
        return self._log.read_text()

    def wait(self, condition, what):
        def checked():
            assert self.process.poll() is None, self.log
            return condition()

        return wait_until(checked, what)

    def write(self, records):
        self.process.stdin.write("".join(f"{json.dumps(each)}\n" for each in records).encode())
        self.process.stdin.flush()
        self._sent += len(records)

    def send(self, records):
        """Returns the last output, once all of these have been dealt with."""
        self.write(records)
        self.wait(lambda: self.metric("records_in_total") == self._sent, "the records")
        return json.loads(self._output.read_text().splitlines()[-1])

    def samples(self, name):
        families = text_string_to_metric_families(fetch(self.http, "/metrics")[1])
        return [s for family in families for s in family.samples if s.name == f"termsieve_{name}"]

    def metric(self, name, **labels):
        return sum(s.value for s in self.samples(name) if labels.items() <= s.labels.items())
