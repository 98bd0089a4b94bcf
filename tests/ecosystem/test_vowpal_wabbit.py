"""`emit: vw`, as the real Vowpal Wabbit reads it."""

import subprocess
import sys
from urllib.parse import unquote

import pytest

from termsieve.connectors.formats.batch import Rendered
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.output import Encoder
from termsieve.connectors.formats.records import Decoder
from tests.support.ecosystem import corpus, daemon_features, run

vowpalwabbit = pytest.importorskip("vowpalwabbit")

TEXT = (
    "7 007 7 0 12:30 a|b |ns 'tag nan inf 1e5 0x10 4294967303 a_b a b"
    " café 東京の 😀 $ back\\slash\nend"
)
LABELS = [
    "very good",
    "a|b",
    "a:b",
    "a,b",
    "it's",
    "'a",
    "100%",
    "a%20b",
    "é",
    "7",
    "007",
    "a\nb\\",
]


def read(workspace, line):
    """The label's number, the tag, and each feature's slot and value."""
    example = workspace.parse(line)
    found = example.get_label().label, example.get_tag(), list(example.iter_features())
    workspace.finish_example(example)
    return found


def workspace_for(names):
    labels = ["--oaa", str(len(names)), "--named_labels", ",".join(names)]
    options = ["--quiet", "--strict_parse", "--noconstant", "-b", "26", "--sparse_weights"]
    return vowpalwabbit.Workspace(arg_list=labels + options)


@pytest.mark.parametrize("phrases", ["false", "true"])
def test_each_term_is_a_feature_of_its_own_with_its_value(phrases):
    options = [f"--set=tokenizer.phrases={phrases}", "--set=stoplist.method=none"]
    options.append("--set=weights.method=tfidf")
    texts, labels = [f"{TEXT * (n % 2)} w{n}" for n in range(30)], ["a"] * 30
    expected = daemon_features(texts, labels, *options)[-1]
    line = run(texts, labels, *options, "--set=emit=vw")[-1]
    label, tag, features = read(workspace_for(["a", "b"]), line)
    assert {"7", "007", "nan", "😀"} <= set(expected)
    assert ("a b" in expected) == (phrases == "true")
    assert (label, len(tag)) == (1, 12)
    assert [value for _, value in features] == pytest.approx(list(expected.values()))
    assert len({slot for slot, _ in features}) == len(expected)


def test_each_label_arrives_as_itself():
    *lines, unlabelled = run([""] * len(LABELS) + ["a"], [*LABELS, None], "--set=emit=vw")
    names = [line.partition(" ")[0] for line in lines]
    workspace = workspace_for(names)
    assert list(map(unquote, names)) == LABELS
    assert [read(workspace, line) for line in lines] == [
        (number, "warming", []) for number in range(1, len(LABELS) + 1)
    ]
    label, _, features = read(workspace, unlabelled)
    assert (label, len(features)) == (2**32 - 1, 1)


def test_the_command_learns_from_the_output(tmp_path):
    texts, labels = corpus(600, labels=("neg", "pos", "odd"))
    (tmp_path / "data").write_text("\n".join(run(texts, labels, "--set=emit=vw")) + "\n")
    options = "--quiet --oaa 3 --named_labels neg,pos,odd -d data -p predictions"
    subprocess.run(
        [sys.executable, "-m", "vowpalwabbit", *options.split()], cwd=tmp_path, check=True
    )
    predicted = [line.split()[0] for line in (tmp_path / "predictions").read_text().splitlines()]
    assert sum(a == b for a, b in zip(predicted, labels, strict=True)) > 550


def test_numbered_tags_are_vws_multilabels_and_named_ones_get_a_warning():
    decoder = Decoder(Fields(), "vw")
    batch = decoder.decode([{"text": "", "label": tags} for tags in ([0, 2.0], ["1.0"], [])])
    lines = Encoder(Fields(), "vw").encode(batch, Rendered("v", [b" a:1.0"] * 3))
    workspace = vowpalwabbit.Workspace("--multilabel_oaa 3 --quiet --strict_parse")
    examples = [workspace.parse(line.decode()) for line in lines]
    assert [example.get_label().labels for example in examples] == [[0, 2], [1], []]
    assert not list(decoder.findings())
    decoder.decode([{"text": "", "label": ["bug", "ui"]}])
    assert "number them" in str(*decoder.findings())
