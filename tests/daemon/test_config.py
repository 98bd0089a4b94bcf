from pathlib import Path

import pytest

from termsieve.daemon.config import load_config
from termsieve.errors import ConfigError

KAFKA = "kafka:\n  brokers: 127.0.0.1:9092\n  input: documents\n  output: documents.features\n"


@pytest.fixture
def load(tmp_path):
    def load(text, *overrides):
        (path := tmp_path / "config.yaml").write_bytes(text.encode())
        return load_config(path, overrides)

    return load


def test_three_keys_are_a_complete_configuration(load):
    kafka = load(KAFKA).kafka
    assert (kafka.brokers, kafka.input) == (("127.0.0.1:9092",), ("documents",))
    assert load("").kafka is load(KAFKA, "kafka=null").kafka is None


def test_set_overrides_any_key(load):
    config = load(
        KAFKA + "window: {age: 7d}",
        "kafka.input=[a, b]",
        "kafka.producer.linger.ms=5",
        "window.age=null",
        "tokenizer.phrases=true",
        "fields.label=a: b",
    )
    assert (config.kafka.input, config.kafka.producer) == (("a", "b"), {"linger.ms": 5})
    assert (config.window.age, config.tokenizer.phrases, config.fields.label) == (
        None,
        True,
        "a: b",
    )


def test_values_as_people_type_them(load):
    config = load(
        "\ufeffwindow.documents: 20_000\r\nemit: Tokens\r\nrefresh: {interval: 1.5 h}\r\n"
        "tokenizer: {phrases: Yes}\r\nstoplist:\r\n"
        "  {fraction: 90%, always_stop: [no, on, 007, null]}\r\n"
    )
    assert (config.window.documents, config.emit, config.refresh.interval) == (
        20000,
        "tokens",
        5400,
    )
    assert (config.tokenizer.phrases, config.stoplist.fraction) == (True, 0.9)
    assert config.stoplist.always_stop == ("no", "on", "007", "null")


def test_a_fixed_list_is_read(load, tmp_path):
    (words := tmp_path / "words.txt").write_bytes(
        b"\xef\xbb\xbfThe\r\n\r\n# articles\r\na # too\r\ni | subject\r\n"
    )
    config = load("", "stoplist.method=fixed", f"stoplist.file={words}")
    assert config.stoplist.always_stop == ("The", "a", "i")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "window: {documnets: 5}",
            r"window.documnets: unknown key, did you mean window.documents\?",
        ),
        ("windw: {documents: 5}", r"did you mean window\?"),
        ("brokers: a", r"did you mean kafka.brokers\?"),
        ("window: 5", "window: expected keys under it"),
        ("window: {documents: 0}", "window.documents: expected int >= 1"),
        ("window: {documents: 2.5}", "window.documents: expected int"),
        ("refresh: {interval: soon}", "refresh.interval: expected a positive duration"),
        ("stoplist: {fraction: 90}", "stoplist.fraction: expected float < 1"),
        ("stoplist: {method: hyperplan}", "stoplist.method: .* did you mean hyperplane"),
        ("stoplist: {method: fixed}", "stoplist.file"),
        ("stoplist: {file: missing.txt}", "stoplist.file: cannot read missing.txt"),
        ("kafka: {brokers: a, input: b}", "kafka.output: this key is required"),
        ("kafka: {brokers: a, input: b, output: }", "kafka.output"),
        ("kafka:", "kafka"),
        ("emit: text\nemit: vw", "emit: this key is given twice"),
        ("emit: a\nfields: {txt: b}", "emit: .*; fields.txt"),
        ("fields: {text: [text, label]}", "leak"),
        ("window: {age: 1d}", "fields.time"),
        ("window:\n\tdocuments: 5", "line 2: not valid YAML"),
        ("just words", "key: value"),
    ],
)
def test_an_error_names_the_key(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


@pytest.mark.parametrize("line", ["  security: {pasword: hunter2}", "  security: {a: [hunter2"])
def test_an_error_quotes_no_value(load, line):
    with pytest.raises(ConfigError) as error:
        load(KAFKA + line)
    assert "hunter2" not in str(error.value)


def test_the_papers_example_is_the_papers_pipeline():
    config = load_config(Path(__file__).parents[2] / "examples/papers.yaml")
    chosen = config.stoplist.method, config.stoplist.fraction, config.weights.method
    assert chosen == ("hyperplane", 0.9, "surface")


def test_a_no_break_space_is_named(tmp_path):
    (path := tmp_path / "pasted.yaml").write_text("window:\n  age:\xa07d\n  documents: 9", "utf-8")
    with pytest.raises(ConfigError, match="no-break spaces"):
        load_config(path)


def test_one_character_stands_for_itself():
    files = load_config(None, ["files.quote='", "files.separator=\t"]).files
    assert (files.quote, files.separator) == ("'", "\t")
