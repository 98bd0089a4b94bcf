"""What can be checked of the image and the compose file with no container engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.command import corpus, termsieve
from tests.support.kafka_pipeline import TERMSIEVE
from tests.support.tools import DEPLOY, call


def test_the_compose_file_is_valid_and_publishes_on_loopback_only():
    stack = call("docker-compose", "-f", DEPLOY / "compose.yaml", "config", "--format=json")
    services = json.loads(stack)["services"]
    assert {"kafka", "termsieve", "prometheus", "grafana"} <= services.keys()
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        assert all(Path(volume["source"]).exists() for volume in service.get("volumes", ()))
    build, (_, *options) = services["termsieve"]["build"], services["termsieve"]["command"]
    assert Path(build["context"], build["dockerfile"]).exists()
    assert all("=[::]:" in option for option in options if ".listen=" in option)
    assert termsieve("check", "--offline", *options).returncode == 0


def test_the_image_compiles_the_kernels_that_a_run_calls():
    def kernels(*command, stdin=b""):
        env = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
        done = subprocess.run(command, input=stdin, capture_output=True, env=env, check=True)
        return set(re.findall(rb"data (?:loaded from|saved to) '(.*)'", done.stdout))

    compiled = kernels(sys.executable, DEPLOY / "container/compile_kernels.py")
    run = TERMSIEVE, "run", "--set=window.documents=500", f"--output={os.devnull}"
    called = kernels(*run, stdin=corpus(2000))
    assert called and called <= compiled


def test_the_entrypoint_replaces_the_cache_or_says_that_it_cannot(tmp_path):
    for folder in ("bin", "kernels", "cache"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"from-{folder}").touch()
    entrypoint = shutil.copy(DEPLOY / "container/entrypoint", tmp_path / "bin")

    def start(cache):
        env = {"PATH": f"{Path(TERMSIEVE).parent}:{os.defpath}", "NUMBA_CACHE_DIR": str(cache)}
        return subprocess.run([entrypoint, "--help"], env=env, capture_output=True, text=True)

    assert "inspect" in start(tmp_path / "cache").stdout
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["from-kernels"]
    refused = start(tmp_path / "missing/cache")
    assert refused.returncode == 78 and "must be writable" in refused.stderr
