"""termsieve on a kafka-python that lies: an output is acknowledged a second before it is sent.

The daemon then commits ahead of the real acknowledgements, which is the mistake that the fault
run's checker has to catch. Left alone it loses nothing. Takes the arguments of `termsieve`.
"""

import queue
import threading
import time

from kafka import KafkaProducer
from kafka.future import Future

from termsieve.connectors.kafka.kafka_python.producer import Producer
from termsieve.daemon.cli import main

DELAY_SECONDS = 1.0

# Not the library's `close`: the collector calls that on any thread, the one that delivers included.
real_send, real_close = KafkaProducer.send, Producer.close
held: queue.Queue = queue.Queue()


def send(producer, topic, *record):
    if not topic.endswith(".out"):
        return real_send(producer, topic, *record)
    held.put((time.monotonic() + DELAY_SECONDS, producer, topic, record))
    return Future().success(None)


def close(producer):
    held.join()
    KafkaProducer.flush(producer._producer, 30)
    real_close(producer)


def deliver():
    while True:
        due, producer, topic, record = held.get()
        time.sleep(max(due - time.monotonic(), 0))
        real_send(producer, topic, *record)
        held.task_done()


if __name__ == "__main__":
    KafkaProducer.send, Producer.close = send, close
    threading.Thread(target=deliver, daemon=True).start()
    main()
