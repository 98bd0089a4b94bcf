"""What termsieve is compared with through Kafka. Each runs until SIGTERM.

    python kafka_peers.py PEER BROKERS INPUT OUTPUT [STOP_WORD]...

This file imports nothing of the project, so that it runs in an environment of its own:
Quix Streams pins an older confluent-kafka.
"""

import re
import signal
import sys
import threading

# The batching that the Kafka clients' manuals advise for throughput.
LINGER_MS, BATCH_BYTES = 20, 2**18
PRODUCER = {"linger.ms": LINGER_MS, "batch.size": BATCH_BYTES}
POLL_RECORDS = 4000
CONSUMER = {"fetch.queue.backoff.ms": 10}


def quix(brokers, source, sink, transform=None):
    from quixstreams import Application

    app = Application(
        brokers,
        consumer_group=sink,
        auto_offset_reset="earliest",
        consumer_extra_config=CONSUMER,
        producer_extra_config=PRODUCER,
        loglevel="WARNING",
    )
    form = "json" if transform else "bytes"
    stream = app.dataframe(app.topic(source, value_deserializer=form))
    if transform:
        stream = stream.update(transform)
    stream.to_topic(app.topic(sink, value_serializer=form))
    app.run()


def quix_tfidf(brokers, source, sink):
    from river.feature_extraction import TFIDF

    tfidf = TFIDF()

    def weigh(document):
        text = document.pop("text")
        document["features"] = tfidf.transform_one(text)
        tfidf.learn_one(text)

    quix(brokers, source, sink, weigh)


def quix_stoplist(brokers, source, sink, *stop_words):
    stopped, words = frozenset(stop_words), re.compile(r"\w+").findall

    def sift(document):
        document["tokens"] = [w for w in words(document.pop("text").lower()) if w not in stopped]

    quix(brokers, source, sink, sift)


def copy_kafka_python(brokers, source, sink):
    from kafka import KafkaConsumer, KafkaProducer

    stop = _on_sigterm()
    producer = KafkaProducer(bootstrap_servers=brokers, batch_size=BATCH_BYTES)
    consumer = KafkaConsumer(bootstrap_servers=brokers, group_id=sink, auto_offset_reset="earliest")
    consumer.partitions_for_topic(source)  # Without the metadata, a first join can get nothing.
    consumer.subscribe([source])
    while not stop.is_set():
        for records in consumer.poll(500, POLL_RECORDS).values():
            for record in records:
                origin = f"{source}:{record.partition}:{record.offset}".encode()
                producer.send(sink, record.value, record.key, [("termsieve.source", origin)])
    producer.close()
    consumer.close()


def copy_librdkafka(brokers, source, sink):
    from confluent_kafka import Consumer, Producer

    stop = _on_sigterm()
    producer = Producer({"bootstrap.servers": brokers})
    group = {"group.id": sink, "auto.offset.reset": "earliest"}
    consumer = Consumer({"bootstrap.servers": brokers} | group | CONSUMER)
    consumer.subscribe([source])
    while not stop.is_set():
        # The first call waits for one record, and the second takes what else has arrived.
        for record in consumer.consume(1, 0.5) + consumer.consume(POLL_RECORDS, 0):
            if not record.error():
                origin = {"termsieve.source": f"{source}:{record.partition()}:{record.offset()}"}
                producer.produce(sink, record.value(), record.key(), headers=origin)
        producer.poll(0)
        if len(producer) > 10 * POLL_RECORDS:
            producer.flush()
    producer.flush()
    consumer.close()


def _on_sigterm():
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    return stop


PEERS = {
    "quix-tfidf": quix_tfidf,
    "quix-stoplist": quix_stoplist,
    "quix-copy": quix,
    "copy-kafka-python": copy_kafka_python,
    "copy-librdkafka": copy_librdkafka,
}

if __name__ == "__main__":
    PEERS[sys.argv[1]](*sys.argv[2:])
