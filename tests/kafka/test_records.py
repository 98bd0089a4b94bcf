"""What becomes of each kind of record. One daemon on the three-key configuration sees them all."""

import json
import time
from types import SimpleNamespace

import pytest

from tests.support.kafka_pipeline import Pipeline
from tests.support.kafka_records import body, distinct_words, record
from tests.support.kafka_topics import Record

pytestmark = pytest.mark.xdist_group("kafka-records")

YESTERDAY = int(time.time() - 86_400) * 1000
LAST_MONTH = YESTERDAY - 29 * 86_400_000
YEAR_2099 = 4_070_908_800_000
HEADERS = (("trace", b"\x00\xff"), ("none", None), ("empty", b""), ("trace", b"again"))
EXACT = b'{"text": "a", "n": 123456789012345678901234567890, "x": 0.10000000000000000001}'
AHEAD = "message.timestamp.after.max.ms"
CODECS = ("gzip", "snappy", "lz4", "zstd")

EMITTED = {
    "before": record("good words", "neg"),
    "after": record("more words", "pos"),
    "dressed": record("words", "neg", key=b"\xfe key", headers=HEADERS, timestamp=YESTERDAY),
    "future": record("words", "neg", timestamp=YEAR_2099),
    "old": record("words", "neg", headers=HEADERS, timestamp=LAST_MONTH),
    "null key": record("words"),
    "empty key": record("words", key=b""),
    "empty text": record(""),
    "exact": Record(EXACT),
    "hindi": record("आधुनिक मानक हिन्दी"),
    "tombstone": Record(None, b"gone", HEADERS, YESTERDAY),
    "keyless tombstone": Record(None),
}
REJECTED = {
    "unreadable": (Record(b'{"text": "confidential', b"k", HEADERS, YESTERDAY), "unreadable"),
    "empty value": (Record(b"", b"k"), "unreadable"),
    "not UTF-8": (Record(b'{"text": "confidential \xff"}'), "unreadable"),
    "not an object": (Record(b'["confidential"]'), "unreadable"),
    "no text": (Record(b'{"body": "confidential"}'), "missing_text"),
    "clash": (Record(b'{"text": "confidential", "features": 1}'), "name_clash"),
    # The topics take 1 MB. The first fits as it came but not as features; the second never does.
    "large output": (record(" ".join(distinct_words(72_000)), key=b"k"), "oversized"),
}
TOO_LARGE = record(" ".join(distinct_words(250_000)), key=b"k", headers=HEADERS)


@pytest.fixture(scope="module")
def run(topics, client, tmp_path_factory):
    named = {"before": EMITTED["before"]}
    named |= {name: sent for name, (sent, _) in REJECTED.items()} | {"too large": TOO_LARGE}
    named |= EMITTED
    with Pipeline(topics, tmp_path_factory.mktemp("records"), {"kafka.client": client}) as pipeline:
        topics.configure(pipeline.input, max_message_bytes=2**24, retention_ms=-1)
        for topic in pipeline.input, pipeline.output:
            if AHEAD in topics.config(topic):  # Newer brokers take only an hour by default.
                topics.configure(topic, **{AHEAD: 2**63 - 1})
        pipeline.send(named.values())
        for codec in CODECS:
            named[codec] = record("squeezed " * 200)
            topics.send(pipeline.input, [named[codec]], topics.producer(compression_type=codec))
        replica = pipeline.start()
        pipeline.drain()
        pipeline.counted(replica, len(named))
        pipeline.wait(lambda: replica.metric("lag_records") == 0, "the lag to read 0")
        seen = SimpleNamespace(
            samples=replica.samples(),
            page=replica.get("/metrics"),
            probes=[replica.get(path) is not None for path in ("/healthz", "/readyz", "/other")],
            status=replica.stop(),
            log=replica.log,
            pipeline=pipeline,
        )
    seen.inputs = dict(zip(named, topics.read(pipeline.input), strict=True))
    names = {sent.position: name for name, sent in seen.inputs.items()}
    seen.order = [names[each.source] for each in topics.scan(pipeline.output)]
    seen.outputs = {names[each.source]: each for each in topics.scan(pipeline.output)}
    seen.letters = {names[each.source]: each for each in topics.scan(pipeline.dead_letters)}
    return seen


def own_headers(output):
    return tuple(header for header in output.headers if not header[0].startswith("termsieve."))


def test_good_records_come_out_once_and_in_order_around_the_bad(run):
    assert run.order == [*EMITTED, *CODECS]
    assert run.letters.keys() == {*REJECTED, "too large"}


@pytest.mark.parametrize("name", sorted(EMITTED.keys() - {"old"}))
def test_key_headers_and_timestamp_pass_through(run, name):
    sent, output = run.inputs[name], run.outputs[name]
    assert (output.key, output.timestamp) == (sent.key, sent.timestamp)
    assert own_headers(output) == sent.headers


def test_an_output_that_retention_would_delete_gets_the_present_time_and_keeps_its_own(run):
    output = run.outputs["old"]
    assert output.timestamp > YESTERDAY
    assert output.header("termsieve.timestamp") == str(LAST_MONTH)
    assert own_headers(output) == HEADERS


def test_the_text_is_replaced_and_marked_as_warming(run):
    output = body(run.outputs["before"])
    assert output.pop("features").keys() == {"good", "words"}
    assert output == {"id": None, "label": "neg", "termsieve_model": "warming"}


def test_numbers_keep_every_digit(run):
    output, sent = (json.loads(v, parse_float=str) for v in (run.outputs["exact"].value, EXACT))
    assert (output["n"], output["x"]) == (sent["n"], sent["x"])


def test_hindi_words_stay_whole(run):
    assert body(run.outputs["hindi"])["features"].keys() == {"आधुनिक", "मानक", "हिन्दी"}


def test_an_empty_text_has_empty_features(run):
    assert body(run.outputs["empty text"])["features"] == {}


def test_tombstones_stay_tombstones(run):
    assert run.outputs["tombstone"].value is None
    assert run.outputs["keyless tombstone"].value is None


@pytest.mark.parametrize("codec", CODECS)
def test_every_compression_is_read(run, codec):
    assert body(run.outputs[codec])["features"].keys() == {"squeezed"}


@pytest.mark.parametrize("name", REJECTED)
def test_a_dead_letter_has_its_bytes_and_reason(run, name):
    (sent, reason), letter = REJECTED[name], run.letters[name]
    assert (letter.value, letter.key, own_headers(letter)) == (sent.value, sent.key, sent.headers)
    assert letter.header("termsieve.reason") == reason
    assert letter.header("termsieve.detail")
    assert letter.header("termsieve.truncated") is None


def test_a_dead_letter_too_large_for_its_topic_is_cut_and_marked(run):
    letter = run.letters["too large"]
    assert letter.header("termsieve.reason") == "oversized"
    assert letter.header("termsieve.truncated")
    assert 0 < len(letter.value) < len(TOO_LARGE.value)
    assert TOO_LARGE.value.startswith(letter.value)


def test_the_metrics_agree_with_the_topics(run):
    def total(name, **labels):
        matching = (each for each in run.samples if each.name == f"termsieve_{name}")
        return sum(each.value for each in matching if labels.items() <= each.labels.items())

    assert total("records_in_total") == len(run.inputs)
    assert total("records_out_total") == len(run.outputs)
    reasons = [letter.header("termsieve.reason") for letter in run.letters.values()]
    for reason in reasons:
        assert total("records_rejected_total", reason=reason) == reasons.count(reason)


def test_no_text_reaches_the_log_or_the_metrics(run):
    assert "confidential" not in run.log + run.page


def test_probes_answer_and_sigterm_ends_cleanly(run):
    assert run.probes == [True, True, False]
    assert run.status == 0
    assert "Traceback" not in run.log


def test_the_model_topic_is_made_to_keep_its_latest_snapshot(run, topics):
    assert len(topics.partitions(run.pipeline.models)) == 1
    config = topics.config(run.pipeline.models)
    assert config["cleanup.policy"] == "compact" or config["retention.ms"] == "-1"
