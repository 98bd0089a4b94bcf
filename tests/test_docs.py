"""The manual's links, settings and commands. Its Python examples run in tests/ecosystem."""

import gzip
import re
import shlex
import subprocess

import pandas as pd

from termsieve.daemon.cli import app
from termsieve.daemon.config import load_config
from tests.support.ecosystem import ROOT, WITH_COMMAND, corpus
from tools import config_page

PAGES = {path.name: path for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
KAFKA = ["kafka.brokers=localhost:1", "kafka.input=in", "kafka.output=out"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text("utf-8"), re.S | re.M)


def test_the_configuration_reference_is_the_schemas():
    assert PAGES["configuration.md"].read_text("utf-8") == config_page.page()


def test_every_link_leads_somewhere():
    links = [
        (path, target)
        for path in PAGES.values()
        for target in re.findall(r"\]\((?!http)([^)#]+)", path.read_text("utf-8"))
    ]
    assert not [(path, target) for path, target in links if not (path.parent / target).exists()]
    assert {target.removeprefix("docs/") for path, target in links if path.parent == ROOT} >= (
        PAGES.keys() - {"README.md"}
    )


def test_every_yaml_example_is_valid(tmp_path):
    examples = [block for page in PAGES for block in blocks(page, "yaml")]
    assert len(examples) > 5
    for example in examples:
        (tmp_path / "example.yaml").write_text(example)
        load_config(tmp_path / "example.yaml", KAFKA if "kafka" in example else [])


def test_every_command_has_its_options():
    commands, seen = app.commands, 0
    for page, path in PAGES.items():
        text = path.read_text("utf-8").replace("\\\n", "")
        for verb, rest in re.findall(r"(?m)(?:^|[`$|] *|^  )termsieve (\w+) ([^`|\n<]*)", text):
            if verb in commands:
                known = {name for option in commands[verb].params for name in option.opts}
                assert set(re.findall(r"--[\w-]+", rest)) <= known, f"{page}: {verb} {rest}"
                seen += 1
    assert seen > 20


def test_the_commands_on_files_run(tmp_path):
    texts, labels = corpus(300)
    table = pd.DataFrame({"text": texts, "label": labels})
    table.to_json(tmp_path / "corpus.jsonl", orient="records", lines=True)
    table.columns = ["review", "sentiment"]
    (tmp_path / "reviews.csv.gz").write_bytes(gzip.compress(table.to_csv().encode()))
    scripts = [
        blocks("README.md", "sh")[1],
        blocks("evaluate.md", "sh")[0],
        blocks("files.md", "sh")[0],
        blocks("output.md", "sh")[-1],
    ]
    for script in scripts:
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=WITH_COMMAND, check=True)
        words = shlex.split(script)
        for option in {"--output", "--report", "--save-model"}.intersection(words):
            assert (tmp_path / words[words.index(option) + 1]).stat().st_size
