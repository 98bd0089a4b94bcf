"""The tutorial's commands, taken from its page, print what the page shows."""

import contextlib
import os
import re
import signal
import subprocess
import uuid

from tests.support.ecosystem import ROOT, WITH_COMMAND
from tests.support.waiting import wait_until

# Other tests share the machine's ports, and the log goes to a file here.
AS_ON_A_TERMINAL = "--set http.listen=off --set status.listen=127.0.0.1:0 --set log.format=text"
# Versions, times, ports and measured figures.
VARYING = r"\b[0-9a-f]{12}\b|\d\d:\d\d:\d\d|(?<=:)9732|\b\d\.\d{3}\b"


def pattern(shown):
    """An ellipsis stands for anything, and a line may wrap at any space."""
    parts = re.split(r"\n?…\n?", shown.strip())
    exact = ("[0-9a-f.:]+".join(map(re.escape, re.split(VARYING, part))) for part in parts)
    return ".*".join(exact).replace(r"\ ", r"\s+")


def follow(commands, shown, output, env, cleanup):
    """Run a step as a reader would: wait for a background job, and look at a topic again."""

    def run():
        with output.open("w") as file:
            shell = subprocess.Popen(
                ["bash", "-eo", "pipefail", "-c", commands],
                cwd=output.parent,
                env=env,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        if commands.endswith("&\n"):
            cleanup.callback(os.killpg, shell.pid, signal.SIGKILL)
        assert shell.wait() == 0

    def printed():
        if re.search(pattern(shown), output.read_text(), re.S):
            return True
        if "kafka.consumer" in commands:
            run()
        else:
            assert commands.endswith("&\n"), f"the page shows:\n{shown}"
        return False

    cleanup.callback(lambda: print(commands, output.read_text(), sep=""))
    run()
    wait_until(printed, shown)


def test_the_tutorial_runs_as_it_is_shown(broker, tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    page = page.replace("films.", f"t{uuid.uuid4().hex[:10]}.")
    page = page.replace("termsieve run", f"termsieve run {AS_ON_A_TERMINAL}")
    # Which of the weakest words a model keeps depends on when the labels came.
    page = page.replace('{"tedious"', '{…"tedious"')
    steps = re.findall(r"^```sh\n(.*?)^```\n\n```text\n(.*?)^```", page, re.S | re.M)
    assert len(steps) == page.count("```sh") > 0
    (tmp_path / "examples").symlink_to(ROOT / "examples")

    with contextlib.ExitStack() as cleanup:
        for number, (commands, shown) in enumerate(steps):
            output = tmp_path / f"step-{number}.txt"
            follow(commands, shown, output, WITH_COMMAND | {"BROKER": broker}, cleanup)

    printed = "".join(path.read_text() for path in tmp_path.glob("step-*.txt"))
    assert float(re.search(r"2000 documents, accuracy (.*)", printed)[1]) > 0.8
