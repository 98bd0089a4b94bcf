"""What we do with kafka-python's private parts, beyond what the contract tests reach."""

import ast
import subprocess
import sys
import time
from pathlib import Path

import pytest
from kafka import TopicPartition
from kafka.record.memory_records import MemoryRecordsBuilder
from msgspec.structs import replace

from termsieve.connectors.kafka.client import Reading
from termsieve.connectors.kafka.connect import client_for
from termsieve.connectors.kafka.kafka_python import internals
from termsieve.connectors.kafka.records import Partition, Records
from tests.support.waiting import wait_until

on_kafka_python = pytest.mark.parametrize("settings", ["kafka-python"], indirect=True)

UNTOUCHED = """
import logging, sys
import kafka, kafka.record.default_records

def state():
    modules = [module for name, module in sys.modules.items() if name.split(".")[0] == "kafka"]
    classes = {each for module in modules for each in vars(module).values() if type(each) is type}
    classes |= {kafka.record.default_records.DefaultRecordBatch}
    log = logging.getLogger("kafka")
    return {each: dict(vars(each)) for each in classes}, log.propagate, log.level, log.handlers[:]

before = state()
from termsieve.connectors.kafka.connect import client_for
from termsieve.connectors.kafka.settings import KafkaSettings
client_for(KafkaSettings(brokers=("127.0.0.1:9",), input=("in",), output="out"))
after = state()
assert before[0].items() <= after[0].items() and before[1:] == after[1:]
"""


def test_other_users_of_the_library_in_the_process_are_untouched():
    subprocess.run([sys.executable, "-c", UNTOUCHED], check=True)


def test_no_other_module_reaches_into_the_library():
    for path in Path(internals.__file__).parent.glob("*.py"):
        nodes = (each for each in ast.walk(ast.parse(path.read_text())) if hasattr(each, "attr"))
        private = {ast.unparse(n.value) for n in nodes if n.attr[0] == "_" != n.attr[1]}
        assert path.name == "internals.py" or private <= {"self"}, path


@on_kafka_python
def test_a_batch_too_large_for_its_topic_is_split_and_arrives_in_order(
    client, closed, topics, settings
):
    topics.create(settings.output, max_message_bytes=3000)
    values = [b"%1000d" % number for number in range(20)]
    producer = closed(client.producer(10**6, 10**6))
    producer.send(settings.output, Records([None] * 20, values, [[]] * 20, [0] * 20))
    assert producer.flush(30)
    assert [record.value for record in topics.read(settings.output)] == values


@on_kafka_python
@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_batches_go_out_and_come_back_with_the_brokers_time(
    closed, topics, settings, codec
):
    topics.create(settings.output, message_timestamp_type="LogAppendTime")
    client = client_for(replace(settings, producer={"compression_type": codec}))
    values, began = [b"%100d" % number for number in range(20)], time.time() * 1000
    producer = closed(client.producer(10**6, 10**6))
    producer.send(settings.output, Records([None] * 20, values, [[]] * 20, range(1, 21)))
    assert producer.flush(30)
    consumer = closed(client.consumer(Reading()))
    consumer.read_from({Partition(settings.output, 0): 7})
    (run,) = wait_until(lambda: consumer.poll(1), "the records")
    assert (run.offsets[0], run.values) == (7, values[7:])
    assert min(run.timestamps) >= began - 1


def test_the_format_from_before_headers_is_read():
    builder = MemoryRecordsBuilder(1, 0, 2**20)
    for number in range(3):
        builder.append(1000 + number, None, b"%d" % number)
    builder.close()
    part = internals._Fetcher.PartitionRecords(1, TopicPartition("in", 0), builder.records())
    runs = [record.value for record in part.take()]
    assert [(*run.offsets, *run.values, *run.timestamps) for run in runs] == [
        (1, b"1", 1001),
        (2, b"2", 1002),
    ]
